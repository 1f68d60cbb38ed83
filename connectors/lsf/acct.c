/* Where the records of lsb.acct begin and end.
 *
 * A record is a line that starts with its type in quotes, but a user's text may hold line feeds.
 * Every quote in that text is doubled, and the one that closes it comes before a blank. So a line
 * whose first quote comes before a letter starts a record, whatever state the file was left in. */
#include "connectors/lsf/acct.h"

#include <ctype.h>

#define FINISH "\"JOB_FINISH\""

struct reader {
    struct input *in;
    struct job_sink sink;
    size_t found;    /* records of any type */
    struct out open; /* the lines so far of a record that stops inside quotes */
};

/* Takes off all that comes before a record's type, which may be the "host: " of pdsh. */
static bool starts_record(struct slice *line)
{
    struct slice before, after;
    if (!slice_cut(*line, "\"", &before, &after) || after.size == 0 ||
        !isupper((unsigned char)after.data[0]))
        return false;
    const struct slice host = slice_word(&before);
    if ((host.size > 0 && !slice_ends(host, ":")) || slice_trim(before).size > 0)
        return false;
    *line = (struct slice){ after.data - 1, after.size + 1 };
    return true;
}

static bool has_odd_quotes(struct slice text)
{
    bool is_odd = false;
    for (size_t i = 0; i < text.size; i++)
        is_odd ^= text.data[i] == '"';
    return is_odd;
}

static void reject(struct reader *r, const char *reason)
{
    input_reject(r->in, "%s", reason);
    r->in->has_lost_records = true;
}

/* Leaves in `fields` those that it has no use for. */
static int take_finish(struct reader *r, struct slice *fields, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct job_record record;
    struct error why;
    int64_t number;
    if (lsf_finish_record(&arena, fields, &record, &number, &why) == 0) {
        r->found++;
        return r->sink.take(r->sink.context, &record, err);
    }
    reject(r, why.text);
    fields->size = 0;
    return number != MISSING && r->sink.skip ? r->sink.skip(r->sink.context, number, err) : 0;
}

/* A record that was cut short has the next one on its own line. That one is not read, since it
 * cannot be told from a user's text. */
static int take_record(struct reader *r, struct slice text, struct error *err)
{
    if (slice_eat(&text, FINISH)) {
        if (take_finish(r, &text, err) < 0)
            return -1;
    } else {
        struct slice type = slice_from(slice_word(&text), 1);
        if (slice_eat_end(&type, "\"") && !slice_cut(type, "\"", NULL, NULL))
            r->found++;
        else
            reject(r, "a record is cut short in its type");
    }
    struct slice release;
    if (slice_cut(text, FINISH " \"", NULL, &release) && release.size > 0 &&
        isdigit((unsigned char)release.data[0]))
        reject(r, "a record is cut short, and another follows on its line");
    return 0;
}

static int take_open_record(struct reader *r, struct error *err)
{
    const struct slice text = out_contents(&r->open);
    const int status = text.size > 0 ? take_record(r, text, err) : 0;
    r->open.next = r->open.buffer;
    return status;
}

static int take_line(struct reader *r, struct slice line, struct error *err)
{
    const size_t open_size = out_contents(&r->open).size;
    if (starts_record(&line)) {
        if (take_open_record(r, err) < 0)
            return -1;
        if (!has_odd_quotes(line))
            return take_record(r, line, err);
        out_bytes(&r->open, line.data, line.size);
    } else if (open_size > 0) {
        out_char(&r->open, '\n');
        out_bytes(&r->open, line.data, line.size);
        if (has_odd_quotes(line) || open_size > INPUT_MAX_LINE)
            return take_open_record(r, err);
    } else if (slice_trim(line).size > 0 && !slice_starts(line, "#")) {
        input_reject(r->in,
                     "the line does not start with the type of a record, as in \"JOB_FINISH\"");
        r->in->has_lost_records |=
            slice_cut(line, "\"", NULL, NULL) || slice_cut(line, "JOB_FINISH", NULL, NULL);
    }
    return 0;
}

/* A last line without a line feed is used if it goes on past every field that is needed. It is read
 * again once it is whole. */
static int take_unfinished(struct reader *r, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct slice text = r->in->unfinished;
    struct job_record record;
    struct error ignored;
    int64_t number;
    if (starts_record(&text) && slice_eat(&text, FINISH) &&
        lsf_finish_record(&arena, &text, &record, &number, &ignored) == 0 && text.size > 0)
        return r->sink.take(r->sink.context, &record, err);
    input_reject_unfinished(r->in);
    return 0;
}

int lsf_read_acct(struct input *in, struct job_sink sink, struct out *state, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct reader r = { in, sink, .open = out_to_memory(&arena) };
    int more;
    for (struct slice line; (more = input_line(in, &line, err)) > 0;)
        if (take_line(&r, line, err) < 0)
            return -1;
    const bool can_resume = out_contents(&r.open).size == 0;
    if (more < 0 || take_open_record(&r, err) < 0)
        return -1;

    /* A file that was only just rotated may hold no more than the start of its first record. */
    if (r.found == 0 && in->rejected > 0 && out_contents(state).size == 0)
        return input_fail_empty(in, "records of lsb.acct", err);
    if (take_unfinished(&r, err) < 0)
        return -1;
    if (r.found > 0 && out_contents(state).size == 0)
        out_char(state, '+');
    return can_resume;
}

bool lsf_id_parse(struct arena *arena, struct slice text, struct job_id *id)
{
    struct slice number, index;
    return slice_eat_end(&text, "]") && slice_cut(text, "[", &number, &index) &&
           job_id_parse(
               slice_of(arena_printf(arena, "%.*s_%.*s", SLICE_ARG(number), SLICE_ARG(index))),
               id) &&
           id->kind == JOB_ID_TASK;
}
