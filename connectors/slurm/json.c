/* A day of `sacct --json` can be gigabytes, and one job can have tens of thousands of steps. So
 * the text is first cut by its brackets, and each step and job is parsed on its own. What is left
 * of the document is parsed last. */
#include "connectors/slurm/json.h"

#define NO_JOBS_FOUND 9003 /* up to 22.05, an empty answer is listed as this error */
#define END (-2)           /* of the input, in place of a byte */

enum level {
    DOCUMENT,
    JOB,
    STEP
};

struct reader {
    struct input *in;
    struct job_sink sink;
    struct slice unread;
    size_t records;

    struct arena *job_arena;
    VEC(struct sacct_row) steps; /* of the job that is being read */
};

/* The next byte, END, or -1 on failure. */
static inline int next_byte(struct reader *r, struct error *err)
{
    if (r->unread.size == 0) {
        const int more = input_chunk(r->in, &r->unread, err);
        if (more <= 0)
            return more < 0 ? -1 : END;
    }
    r->unread.size--;
    r->in->line += *r->unread.data == '\n';
    return (unsigned char)*r->unread.data++;
}

static int next_nonblank(struct reader *r, struct error *err)
{
    int c;
    while ((c = next_byte(r, err)) > 0 && c <= ' ')
        continue;
    return c;
}

static int fail_syntax(const struct reader *r, int c, struct error *err)
{
    return c == -1 ? -1
                   : fail_at(err, EIO, r->in->name, r->in->line, "%s",
                             c == END ? "the JSON is cut short" : "this is not sacct's JSON");
}

static int deliver(struct reader *r, const struct sacct_row *row, struct error *err)
{
    for (size_t i = 0; i < SACCT_FIELDS; i++) {
        struct error why;
        if (!sacct_cell_fits(&sacct_columns[i], row->cells[i])) {
            sacct_reject_cell(&sacct_columns[i], row->cells[i], &why);
            return sacct_skip_row(r->in, r->sink, row->cells[SACCT_ID], why.text, err);
        }
    }
    struct job_record record;
    sacct_row_to_record(r->job_arena, row, &record); /* its id fits */
    r->records++;
    return r->sink.take(r->sink.context, &record, err);
}

static struct slice step_id(struct arena *arena, struct slice job, struct slice step)
{
    return slice_of(arena_printf(arena, "%.*s.%.*s", SLICE_ARG(job), SLICE_ARG(step)));
}

static int take_job(struct reader *r, const struct json_value *value, struct error *err)
{
    const struct sacct_row job = sacct_json_job(r->job_arena, value);
    int status = deliver(r, &job, err);
    for (size_t i = 0; i < r->steps.count && status == 0; i++) {
        struct slice *cells = r->steps.items[i].cells;
        cells[SACCT_RAW_ID] = step_id(r->job_arena, job.cells[SACCT_RAW_ID], cells[SACCT_ID]);
        cells[SACCT_ID] = step_id(r->job_arena, job.cells[SACCT_ID], cells[SACCT_ID]);
        cells[SACCT_CLUSTER] = job.cells[SACCT_CLUSTER];
        cells[SACCT_ACCOUNT] = job.cells[SACCT_ACCOUNT];
        status = deliver(r, &r->steps.items[i], err);
    }
    arena_free(r->job_arena);
    memset(&r->steps, 0, sizeof r->steps);
    return status;
}

/* sacct 22.05 exits 0 when its query fails, and says so only here. */
static int check_errors(const struct reader *r, const struct json_value *root, struct error *err)
{
    json_each(error, json_get(root, "errors")) {
        const char *text = json_get_text(error, "error");
        if (json_as_int(json_get(error, "error_number")) != NO_JOBS_FOUND)
            return fail(
                err, EIO, "%s: sacct failed when it made this dump, with %s", r->in->name,
                error_quote(slice_of(text ? text : json_get_text(error, "description"))).text);
    }
    return 0;
}

static int take_document(struct reader *r, const struct json_value *root, struct error *err)
{
    if (json_is(json_get(root, "jobs"), JSON_ARRAY) || json_get(root, "errors"))
        return check_errors(r, root, err);
    if (json_get(root, "job_id"))
        return take_job(r, root, err);
    r->records++;
    return sacct_read_pytokio(root, r->in, r->sink, err);
}

static int read_object(struct reader *r, enum level level, struct error *err);

/* Reads a list of objects whose opening bracket has been taken. */
static int read_list(struct reader *r, enum level level, struct error *err)
{
    for (int c; (c = next_nonblank(r, err)) != ']';) {
        if (c != '{' && c != ',')
            return fail_syntax(r, c, err);
        if (c == '{' && read_object(r, level, err) < 0)
            return -1;
    }
    return 0;
}

/* Copies the rest of an object, without its white space. Its jobs or steps are read instead. */
static int copy_object(struct reader *r, enum level level, struct out *out, struct error *err)
{
    bool is_quoted = false, is_escaped = false;
    for (size_t depth = 1; depth > 0;) {
        const int c = is_quoted ? next_byte(r, err) : next_nonblank(r, err);
        if (c < 0)
            return fail_syntax(r, c, err);
        if (out->next - out->buffer >= SACCT_MAX_JSON_BYTES)
            return fail(err, EFBIG, "%s: more than %d MiB of JSON for one job", r->in->name,
                        (int)(SACCT_MAX_JSON_BYTES / MIB));
        out_char(out, (char)c);

        if (is_quoted) {
            is_quoted = is_escaped || c != '"';
            is_escaped = !is_escaped && c == '\\';
        } else if (c == '[' && depth == 1 && level != STEP &&
                   (slice_ends(out_contents(out), "\"steps\":[") ||
                    (level == DOCUMENT && slice_ends(out_contents(out), "\"jobs\":[")))) {
            if (read_list(r, slice_ends(out_contents(out), "\"jobs\":[") ? JOB : STEP, err) < 0)
                return -1;
            out_char(out, ']');
        } else {
            is_quoted = c == '"';
            depth += c == '{' || c == '[';
            depth -= c == '}' || c == ']';
        }
    }
    return 0;
}

/* Reads an object whose opening brace has been taken. */
static int read_object(struct reader *r, enum level level, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out text = out_to_memory(&arena);
    out_char(&text, '{');
    if (copy_object(r, level, &text, err) < 0)
        return -1;
    const struct json_value *value = json_parse(&arena, out_contents(&text), err);
    if (!value)
        return fail_within(err, "%s: in the object that ends on line %zu", r->in->name,
                           r->in->line);
    if (level != STEP)
        return level == JOB ? take_job(r, value, err) : take_document(r, value, err);
    const struct sacct_row step = sacct_json_step(r->job_arena, value);
    *vec_push(r->job_arena, &r->steps) = step;
    return 0;
}

/* A line between documents, such as the date or a warning from sacct. */
static int skip_line(struct reader *r, struct error *err)
{
    input_reject(r->in, "the line is not JSON");
    int c;
    while ((c = next_byte(r, err)) >= 0 && c != '\n')
        r->in->has_lost_records |= c == '{' || c == '|';
    return c == -1 ? -1 : 0;
}

int sacct_read_json(struct slice start, struct input *in, struct job_sink sink, struct error *err)
{
    AUTO_ARENA struct arena job_arena = { 0 };
    struct reader r = { in, sink, start, .job_arena = &job_arena };
    for (int c; (c = next_nonblank(&r, err)) != END;) {
        int status = -1;
        if (c == '{')
            status = read_object(&r, DOCUMENT, err);
        else if (c == '[')
            status = read_list(&r, JOB, err);
        else if (c >= 0)
            status = skip_line(&r, err);
        if (status < 0)
            return -1;
    }
    return r.records == 0 && in->has_lost_records ? input_fail_empty(in, "sacct records", err) : 0;
}
