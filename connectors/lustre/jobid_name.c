#include "connectors/lustre/jobid_name.h"

#include <ctype.h>

#define MAX_COMMAND 15 /* the kernel keeps no more of a program's name */
#define MAX_DIGITS 10  /* of a uid, gid or pid */

static bool eat_field(struct slice *text, char *field)
{
    if (text->size == 0 || !text->data[0] || !strchr("eghHjpu", text->data[0]))
        return false;
    *field = text->data[0];
    *text = slice_from(*text, 1);
    return true;
}

/* What follows a %: "u", ".8e" or "j?%H". */
static int parse_field(struct slice *text, struct jobid_part *part, struct error *err)
{
    const struct slice whole = { text->data - 1, text->size + 1 };
    if (slice_eat(text, "."))
        for (; text->size && isdigit((unsigned char)text->data[0]); *text = slice_from(*text, 1))
            part->width = (uint8_t)MIN(part->width * 10 + text->data[0] - '0', UINT8_MAX);
    if (!eat_field(text, &part->field))
        return fail(err, EINVAL,
                    "expected %%e, %%g, %%h, %%H, %%j, %%p or %%u, perhaps with a width as in "
                    "%%.8e, got %s",
                    error_quote(slice_head(whole, whole.size - text->size + 1)).text);
    if (part->field == 'j' && slice_eat(text, "?") &&
        !(slice_eat(text, "%") && eat_field(text, &part->otherwise)))
        return fail(err, EINVAL, "expected a field without a width after %%j?, as in %%j?%%H");
    return 0;
}

int jobid_name_parse(struct slice text, struct jobid_name *pattern, struct error *err)
{
    *pattern = (struct jobid_name){ 0 };
    text = slice_trim(text);
    slice_eat(&text, "jobid_name=");
    if (text.size == 0 || !memchr(text.data, '%', text.size))
        return fail(err, EINVAL,
                    "expected what `lctl get_param jobid_name` prints, such as %%j.%%u, got %s",
                    error_quote(text).text);
    while (text.size) {
        struct jobid_part part = { .text = text.data[0] };
        text = slice_from(text, 1);
        if (isspace((unsigned char)part.text)) /* Lustre drops it too */
            continue;
        if (part.text == '%' && parse_field(&text, &part, err) < 0)
            return -1;
        if (pattern->count == COUNT_OF(pattern->parts))
            return fail(err, EINVAL, "is longer than the %d bytes of a Lustre job id",
                        JOB_STATS_ID_CUT_AT);
        pattern->parts[pattern->count++] = part;
    }
    return 0;
}

/* One attempt to divide an id among the parts of a pattern. */
struct match {
    struct slice id;
    bool is_usual; /* jobs must be numbers, and hosts must start with a letter */
};

static bool may_be_cut(const struct match *match, size_t end)
{
    return end == JOB_STATS_ID_CUT_AT && end == match->id.size;
}

static bool has_only(struct slice text, int (*is_allowed)(int), const char *others)
{
    for (size_t i = 0; i < text.size; i++)
        if (!is_allowed((unsigned char)text.data[i]) && !strchr(others, text.data[i]))
            return false;
    return true;
}

/* c17 or c17.hpc.example; after a cut, also "c17." */
static bool is_host(const struct match *match, struct slice text, bool is_cut)
{
    struct slice label;
    if (is_cut)
        slice_eat_end(&text, ".");
    while (slice_field(&text, '.', &label))
        if (label.size == 0 || !has_only(label, isalnum, "-_") || has_only(label, isdigit, "") ||
            (match->is_usual &&
             (!isalpha((unsigned char)label.data[0]) || memchr(label.data, '_', label.size))))
            return false;
    return true;
}

/* 704, 704_3 or 704[3].pbs01; less usually, a name such as SLURM_JOB10 */
static bool is_job(const struct match *match, struct slice text, bool is_cut)
{
    struct slice server;
    if (slice_cut(text, ".", &text, &server) && !(is_cut && server.size == 0) &&
        !is_host(match, server, is_cut))
        return false;
    if (text.size == 0 || memchr(text.data, ':', text.size))
        return false;
    return !match->is_usual ||
           (isdigit((unsigned char)text.data[0]) && has_only(text, isdigit, "_+[]"));
}

static bool is_value(const struct match *match, char field, struct slice text, bool is_cut)
{
    if (text.size == 0)
        return false;
    switch (field) {
    case 'j':
        return is_job(match, text, is_cut);
    case 'e': /* an id that is only a number is a bare job id */
        return text.size <= MAX_COMMAND &&
               !(text.size == match->id.size && has_only(text, isdigit, ""));
    case 'H':
        return !memchr(text.data, '.', text.size) && is_host(match, text, is_cut);
    case 'h':
        return is_host(match, text, is_cut);
    default:
        return text.size <= MAX_DIGITS && has_only(text, isdigit, "") &&
               (text.size == 1 || text.data[0] != '0');
    }
}

/* The bytes from `start` up to `end` as one part of an id. */
struct piece {
    struct slice text;
    bool is_cut;
    bool is_field;     /* they can be the part's field or text */
    bool is_otherwise; /* they can be what stands in for a job */
};

static struct piece piece_of(const struct match *match, const struct jobid_part *part, size_t start,
                             size_t end)
{
    struct piece piece = { { match->id.data + start, end - start }, may_be_cut(match, end) };
    if (piece.is_cut && start == end) {
        piece.is_field = true;
    } else if (!part->field) {
        piece.is_field = piece.text.size == 1 && piece.text.data[0] == part->text;
    } else if (start == end) {
        piece.is_field = part->field == 'j' && !part->otherwise;
    } else {
        piece.is_otherwise =
            part->otherwise && is_value(match, part->otherwise, piece.text, piece.is_cut);
        piece.is_cut |= piece.text.size == part->width;
        piece.is_field = (!part->width || piece.text.size <= part->width) &&
                         is_value(match, part->field, piece.text, piece.is_cut);
    }
    return piece;
}

/* What all the ways of dividing an id say of one field. It is empty unless they agree. */
struct agreement {
    struct slice text;
    bool is_set;
};

static void agree(struct agreement *agreement, struct slice text)
{
    if (agreement->is_set && !slice_equal(agreement->text, text))
        text.size = 0;
    *agreement = (struct agreement){ text, true };
}

struct reading {
    struct agreement job, server, uid;
};

static void take_piece(const struct jobid_part *part, struct piece piece, struct reading *reading)
{
    const struct slice unknown = { 0 };
    if (part->field == 'u')
        agree(&reading->uid, piece.is_cut ? unknown : piece.text);
    if (part->field != 'j')
        return;
    struct slice server = unknown;
    const bool has_server = piece.text.size && slice_cut(piece.text, ".", &piece.text, &server);
    const bool is_narrowed = part->width && piece.is_cut;
    agree(&reading->job,
          piece.is_otherwise || (piece.is_cut && !has_server) ? unknown : piece.text);
    agree(&reading->server, is_narrowed ? unknown : job_stats_server(server));
}

/* Sets of offsets in the id are bits. The first pass finds where each part can start, and the
 * second keeps the pieces after which the rest of the pattern reaches the id's end. */
static bool read_id(const struct jobid_name *pattern, const struct match *match,
                    struct job_stats_owner *owner)
{
    const size_t size = match->id.size;
    uint64_t starts[COUNT_OF(pattern->parts) + 1] = { 1 };
    for (size_t i = 0; i < pattern->count; i++)
        for (size_t start = 0; start <= size; start++)
            for (size_t end = start; end <= size && starts[i] >> start & 1; end++) {
                const struct piece piece = piece_of(match, &pattern->parts[i], start, end);
                starts[i + 1] |= (uint64_t)(piece.is_field || piece.is_otherwise) << end;
            }

    struct reading reading = { 0 };
    uint64_t ends = starts[pattern->count] & UINT64_C(1) << size;
    for (size_t i = pattern->count; i-- > 0 && ends;) {
        uint64_t earlier_ends = 0;
        for (size_t end = 0; end <= size; end++)
            for (size_t start = 0; start <= end && ends >> end & 1; start++) {
                if (!(starts[i] >> start & 1))
                    continue;
                const struct piece piece = piece_of(match, &pattern->parts[i], start, end);
                if (!piece.is_field && !piece.is_otherwise)
                    continue;
                earlier_ends |= UINT64_C(1) << start;
                take_piece(&pattern->parts[i], piece, &reading);
            }
        ends = earlier_ends;
    }

    owner->name = reading.job.text.size ? reading.job.text : slice_head(match->id, 0);
    owner->server = reading.server.text;
    if (!slice_to_i64(reading.uid.text, &owner->uid) || owner->uid >= UINT32_MAX)
        owner->uid = MISSING;
    return ends != 0;
}

bool jobid_name_has_job(const struct jobid_name *pattern)
{
    for (size_t i = 0; i < pattern->count; i++)
        if (pattern->parts[i].field == 'j')
            return true;
    return false;
}

struct job_stats_owner jobid_name_owner(const struct jobid_name *pattern, const char *id)
{
    const struct slice text = slice_of(id);
    struct job_stats_owner owner;
    if (pattern->count && text.size <= JOB_STATS_ID_CUT_AT &&
        (read_id(pattern, &(struct match){ text, true }, &owner) ||
         read_id(pattern, &(struct match){ text, false }, &owner)))
        return owner;
    return job_stats_owner(id);
}
