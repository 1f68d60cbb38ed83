/* A reply is one line, which may be a gigabyte long. So the text is first cut by its brackets, and
 * each job is parsed on its own, without the objects and arrays that it holds. */
#include "connectors/flux/jobs.h"

#include <ctype.h>

#define DEFAULT_COUNT 1000 /* at which `flux jobs` stops, and says nothing in JSON */

/* These are returned beside -1, which stands for a failure of the input or the sink. */
enum {
    END = -2,     /* of the input, in place of a byte */
    DAMAGED = -3, /* the text is not JSON */
};

struct reader {
    struct input *in;
    struct job_sink sink;
    bool is_saved;
    size_t found; /* jobs, and replies without any */
    bool is_damaged, has_exact_ids;

    struct slice unread;
    int last;             /* the byte that was last taken */
    size_t offset;        /* how many were taken */
    size_t line_offset;   /* where their last line starts */
    bool has_host_prefix; /* each line of this document starts as pdsh writes it */
};

static inline int take_byte(struct reader *r, struct error *err)
{
    if (r->unread.size == 0) {
        const int more = input_chunk(r->in, &r->unread, err);
        if (more <= 0)
            return r->last = more < 0 ? -1 : END;
    }
    if (r->last == '\n') {
        r->line_offset = r->offset;
        r->in->line++;
    }
    r->offset++;
    r->unread.size--;
    return r->last = (unsigned char)*r->unread.data++;
}

static int take_nonblank(struct reader *r, struct error *err)
{
    int c;
    while ((c = take_byte(r, err)) > 0 && c <= ' ')
        if (c == '\n' && r->has_host_prefix)
            while ((c = take_byte(r, err)) > 0 && c != ':')
                continue;
    return c;
}

static bool is_one_of(int c, const char *bytes)
{
    return c > 0 && strchr(bytes, c);
}

/* What to return for a byte that has no place where it stands. */
static int unexpected(int c)
{
    return c < 0 ? c : DAMAGED;
}

/* Cutting. */

static void keep(struct out *text, int c)
{
    if (text && text->next - text->buffer <= FLUX_MAX_JOB_BYTES)
        out_char(text, (char)c);
}

/* Takes the rest of a string. */
static int take_string(struct reader *r, struct out *text, struct error *err)
{
    for (bool is_escaped = false;;) {
        const int c = take_byte(r, err);
        if (c < ' ')
            return unexpected(c);
        keep(text, c);
        if (c == '"' && !is_escaped)
            return 0;
        is_escaped = !is_escaped && c == '\\';
    }
}

/* Where a reply was cut and another appended, strings and structure may change places, and a job's
 * name would pass for structure. These few rules of JSON fail at the first string after the cut. */
static bool may_follow(int previous, int c)
{
    if (is_one_of(previous, "\"]}"))
        return is_one_of(c, ",:]}");
    return !is_one_of(c, "\"[{") || is_one_of(previous, ",:[") || (previous == '{' && c == '"');
}

/* Whether the array that comes next is a reply's jobs, and not those of a nested instance. */
static bool is_before_jobs(struct out *text)
{
    const struct slice start = out_contents(text);
    return (slice_ends(start, "{\"jobs\":") || slice_ends(start, ",\"jobs\":")) &&
           !slice_cut(start, "id\":", NULL, NULL);
}

/* Copies an object's plain values into `text`, with null in place of each other value, from just
 * after the byte `previous`. Returns 1 on stopping at a reply's jobs, if it `may_be_reply`. */
static int copy_object(struct reader *r, int previous, bool may_be_reply, struct out *text,
                       struct error *err)
{
    for (size_t depth = 1; depth > 0;) {
        const int c = take_nonblank(r, err);
        if (c <= 0 || !may_follow(previous, c))
            return unexpected(c);
        previous = c;
        if (c == '[' && depth == 1 && may_be_reply && is_before_jobs(text))
            return 1;
        const bool opens = c == '[' || c == '{';
        struct out *kept = depth == 1 ? text : NULL;
        for (const char *null = "null"; opens && *null; null++)
            keep(kept, *null);
        if (!opens)
            keep(kept, c);
        const int status = c == '"' ? take_string(r, kept, err) : 0;
        if (status < 0)
            return status;
        depth += opens;
        depth -= c == ']' || c == '}';
    }
    return 0;
}

/* Jobs and replies. */

static int take_job(struct reader *r, struct arena *arena, struct slice text, struct error *err)
{
    struct job_record record = { 0 };
    struct error why;
    if (text.size > FLUX_MAX_JOB_BYTES) {
        error_set(&why, EFBIG, "a job has more than %d MiB of JSON",
                  (int)(FLUX_MAX_JOB_BYTES / MIB));
    } else {
        const struct json_value *job = json_parse(arena, text, &why);
        if (!job)
            return DAMAGED;
        if (flux_job_record(arena, job, &r->has_exact_ids, &record, &why) == 0) {
            r->found++;
            return r->sink.take(r->sink.context, &record, err);
        }
    }
    input_reject(r->in, "%s", why.text);
    r->in->has_lost_records = true;
    return record.id && r->sink.skip
               ? r->sink.skip(r->sink.context, job_id_of(record.id).number, err)
               : 0;
}

static int read_object(struct reader *r, bool may_be_reply, struct error *err);

/* Reads a list of jobs, from the byte `c` that follows its opening bracket. */
static int read_list(struct reader *r, int c, struct error *err)
{
    size_t count = 0;
    for (; c != ']'; count++) {
        if (count > 0 && c != ',')
            return unexpected(c);
        c = count > 0 ? take_nonblank(r, err) : c;
        const int status = c == '{' ? read_object(r, false, err) : unexpected(c);
        if (status < 0)
            return status;
        c = take_nonblank(r, err);
    }
    r->found += count == 0;
    if (r->is_saved && count == DEFAULT_COUNT)
        input_note_loss(
            r->in, "a reply has exactly 1,000 jobs, so Flux's default limit has probably cut it; "
                   "save the output of `flux jobs -A -a -c 0 --json`");
    return 0;
}

/* Reads a job or a reply whose opening brace has been taken. */
static int read_object(struct reader *r, bool may_be_reply, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out text = out_to_memory(&arena);
    out_char(&text, '{');
    int status = copy_object(r, '{', may_be_reply, &text, err);
    if (status <= 0)
        return status < 0 ? status : take_job(r, &arena, out_contents(&text), err);
    status = read_list(r, take_nonblank(r, err), err);
    return status < 0 ? status : copy_object(r, ']', false, NULL, err);
}

/* Between documents. */

static bool starts_line(const struct reader *r)
{
    return r->offset == r->line_offset + 1;
}

/* Takes a byte-order mark or the "host: " of pdsh, and returns the byte after it. */
static int take_line_prefix(struct reader *r, int c, struct error *err)
{
    if (c == 0xef && take_byte(r, err) == 0xbb && take_byte(r, err) == 0xbf) {
        r->line_offset = r->offset;
        take_byte(r, err);
    }
    if (r->last <= 0 || !isalnum(r->last))
        return r->last;
    while ((c = take_byte(r, err)) > 0 && (isalnum(c) || is_one_of(c, "-_.")))
        continue;
    if (c != ':' || take_byte(r, err) != ' ')
        return r->last;
    r->has_host_prefix = true;
    return take_byte(r, err);
}

/* A line that is no document, such as the date or a warning, or what is left of a damaged one. */
static int skip_line(struct reader *r, bool has_text, struct error *err)
{
    bool has_json = false;
    for (int c = r->last; c != '\n'; c = take_byte(r, err)) {
        if (c < 0)
            return c == END && !has_json ? 0 : c;
        has_text |= c > ' ';
        has_json |= c == '"' || c == '{';
    }
    if (has_text)
        input_reject(r->in, "the line is not Flux's JSON");
    r->in->has_lost_records |= has_json;
    r->is_damaged |= has_json;
    return 0;
}

/* Reads a document, or else a line, of which the first byte has been taken. After damage, only the
 * start of a line is trusted, or the indented parts of a job would be read as jobs. */
static int read_next(struct reader *r, struct error *err)
{
    const size_t offset = r->offset;
    const bool is_at_start = starts_line(r);
    r->has_host_prefix = false;
    const int c = is_at_start ? take_line_prefix(r, r->last, err) : r->last;
    if (c > 0 && c <= ' ' && !r->has_host_prefix && r->offset <= MAX(offset, r->line_offset + 1))
        return 0;
    if (!is_one_of(c, "{[") || (r->is_damaged && !is_at_start))
        return skip_line(r, r->offset > offset, err);
    if (c == '{')
        return read_object(r, true, err);
    const int first = take_nonblank(r, err);
    return first < 0 || is_one_of(first, "{]") ? read_list(r, first, err) : skip_line(r, true, err);
}

static void reject_damage(struct reader *r, const char *reason)
{
    input_reject(r->in, "%s", reason);
    r->in->has_lost_records = r->is_damaged = true;
}

static int read_all(struct reader *r, struct error *err)
{
    take_byte(r, err);
    if (r->last == 0xff || r->last == 0xfe)
        return fail(err, EIO, "%s: is UTF-16 text; convert it with `iconv -f UTF-16 -t UTF-8`",
                    r->in->name);
    while (r->last >= 0) {
        const size_t offset = r->offset, line = r->in->line;
        int status = read_next(r, err);
        if (status == DAMAGED) {
            reject_damage(r, "the JSON is damaged or cut short");
            if (starts_line(r) && r->offset > offset)
                continue;
            status = skip_line(r, false, err);
        }
        if (status == END) {
            reject_damage(r, "the JSON is cut short");
            r->in->unfinished.size = r->offset - offset + 1;
            r->in->line = line - 1;
            return 0;
        }
        if (status == 0 && r->last >= 0)
            take_byte(r, err);
        if (status == -1)
            return -1;
    }
    return r->last == END ? 0 : -1;
}

int flux_read_saved(struct input *in, struct job_sink sink, struct out *state, struct error *err)
{
    const struct slice before = out_contents(state);
    struct reader r = { in, sink, .is_saved = true, .has_exact_ids = slice_is(before, "exact"),
                        .last = '\n' };
    if (read_all(&r, err) < 0)
        return -1;
    if (r.found == 0 && before.size == 0)
        return input_fail_empty(in, "output of `flux jobs --json`", err);
    state->next = state->buffer;
    out_str(state, r.has_exact_ids ? "exact" : "begun");
    return 1;
}

int flux_read_reply(struct input *in, struct job_sink sink, struct error *err)
{
    struct reader r = { in, sink, .has_exact_ids = true, .last = '\n' };
    if (read_all(&r, err) < 0)
        return -1;
    if (r.is_damaged)
        return fail(err, EIO, "%s: its JSON is damaged or cut short", in->name);
    return r.found > 0 ? 0 : input_fail_empty(in, "JSON of jobs", err);
}
