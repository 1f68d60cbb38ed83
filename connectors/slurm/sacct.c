#include "connectors/slurm/sacct.h"

#include "connectors/slurm/table.h"

#include <inttypes.h>
#include <stdio.h>

#define DUMP_FLAGS "sacct -a -P -D -o JobID,JobIDRaw,User,State,Submit,Start,End,NodeList,JobName"

struct reader {
    struct input *in;
    struct job_sink sink;
    struct sacct_table table; /* of no width before the first header */
    struct arena *scratch;
    size_t records;

    struct out unfinished; /* a row that stopped within free text */
    size_t unfinished_lines;
};

static int deliver(struct reader *r, const struct sacct_row *row, struct error *err)
{
    struct job_record record;
    if (!sacct_row_to_record(r->scratch, row, &record)) {
        input_reject(r->in, "the row has no job id");
        return 0;
    }
    r->records++;
    return r->sink.take(r->sink.context, &record, err);
}

/* Ends the unfinished row. Unless `is_final`, it is kept if it still stops within free text. */
static int finish_row(struct reader *r, bool is_final, struct error *err)
{
    struct sacct_row row;
    struct error why;
    const struct slice text = out_contents(&r->unfinished);
    const enum sacct_shape shape = sacct_table_cut(r->scratch, &r->table, text, &row, &why);
    if (shape == SACCT_OPEN && !is_final) {
        if (r->unfinished_lines < SACCT_MAX_ROW_LINES && text.size < INPUT_MAX_LINE)
            return 0;
        return fail_at(err, EFBIG, r->in->name, r->in->line,
                       "a row runs on for more than %d lines or %d MiB", SACCT_MAX_ROW_LINES,
                       (int)(INPUT_MAX_LINE / MIB));
    }
    r->unfinished_lines = 0;
    if (shape != SACCT_BAD)
        return deliver(r, &row, err);
    input_reject(r->in, "%s", why.text);
    return 0;
}

static void append_line(struct reader *r, struct slice line)
{
    if (r->unfinished_lines++ == 0)
        r->unfinished.next = r->unfinished.buffer;
    else
        out_char(&r->unfinished, '\n');
    out_bytes(&r->unfinished, line.data, line.size);
}

/* JobID           JobName  Partition    Account  AllocCPUS      State ExitCode */
static bool is_padded_header(struct slice line)
{
    bool has_id = false;
    size_t words = 0;
    for (struct slice word; (word = slice_word(&line)).size > 0; words++)
        has_id |= slice_is(word, "JobID") || slice_is(word, "JobIDRaw");
    return has_id && words > 1;
}

static void reject_without_header(struct reader *r, struct slice line)
{
    if (is_padded_header(line))
        input_reject(r->in, "padded columns cut long values short; dump with " DUMP_FLAGS);
    else
        input_reject(r->in, "no header line has named the columns; dump without -n, as in %s",
                     DUMP_FLAGS);
}

/* 12|12|line
 * break|debug|COMPLETED */
static int read_line(struct reader *r, struct slice line, struct error *err)
{
    struct sacct_row row;
    struct error why;
    enum sacct_shape shape = SACCT_BAD;
    if (r->table.width > 0)
        shape = sacct_table_cut(r->scratch, &r->table, line, &row, &why);

    if (r->unfinished_lines > 0) {
        if (shape != SACCT_WHOLE) {
            append_line(r, line);
            return finish_row(r, false, err);
        }
        if (finish_row(r, true, err) < 0)
            return -1;
    }
    if (shape == SACCT_OPEN)
        append_line(r, line);
    else if (shape != SACCT_BAD)
        return deliver(r, &row, err);
    else if (slice_trim(line).size == 0 || sacct_table_parse(line, &r->table))
        return 0;
    else if (r->table.width == 0)
        reject_without_header(r, line);
    else
        input_reject(r->in, "%s", why.text);
    return 0;
}

static bool starts_json(const struct reader *r, struct slice line)
{
    return r->table.width == 0 && slice_starts(slice_trim(line), "{");
}

static int read_json(struct reader *r, struct slice line, struct error *err)
{
    int more = 1;
    for (r->in->is_complete = true; more > 0; more = input_line(r->in, &line, err)) {
        append_line(r, line);
        if (out_contents(&r->unfinished).size > SACCT_MAX_JSON_BYTES)
            return fail(err, EFBIG, "%s: more than %d MiB of JSON", r->in->name,
                        (int)(SACCT_MAX_JSON_BYTES / MIB));
    }
    return more < 0 ? -1 : sacct_read_json(out_contents(&r->unfinished), r->in, r->sink, err);
}

int sacct_read(struct input *in, struct job_sink sink, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_ARENA struct arena scratch = { 0 };
    struct reader r = { in, sink, .scratch = &scratch, .unfinished = out_to_memory(&arena) };

    /* JSON is whole without a last newline, so nothing is withheld until the text shows
     * its kind. */
    const bool is_complete = in->is_complete;
    struct slice line;
    int more;
    for (in->is_complete = true; (more = input_line(in, &line, err)) > 0;) {
        if (starts_json(&r, line))
            return read_json(&r, line, err);
        if (read_line(&r, line, err) < 0)
            return -1;
        if (r.table.width > 0)
            in->is_complete = is_complete;
        if (r.unfinished_lines > 0 || in->line % 256 == 0)
            arena_free(&scratch);
    }
    if (more < 0 ||
        (r.unfinished_lines > 0 && in->unfinished.size == 0 && finish_row(&r, true, err) < 0))
        return -1;
    if (in->unfinished.size > 0)
        input_reject(in, "the line after this has no newline, so it may be cut short");
    if (r.records == 0 && (r.table.width == 0 || in->rejected > 0))
        return input_fail_empty(in, "sacct records", err);
    return 0;
}

static bool any_contains(const struct job_records *records, const char *delimiter)
{
    vec_each(const struct job_record, r, records) {
        const char *const texts[] = { r->system, r->user, r->account, r->partition, r->name };
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            if (texts[i] && strstr(texts[i], delimiter))
                return true;
    }
    return false;
}

static void write_text(struct out *out, const char *text, const char *delimiter)
{
    out_printf(out, "%s%s", text ? text : "", delimiter);
}

static void write_id(struct out *out, const char *id, const char *step, const char *delimiter)
{
    if (id && step)
        out_printf(out, "%s.%s%s", id, step, delimiter);
    else
        write_text(out, id, delimiter);
}

static void write_number(struct out *out, int64_t number, const char *delimiter)
{
    if (number != MISSING)
        out_printf(out, "%" PRId64, number);
    out_str(out, delimiter);
}

static void write_record(struct out *out, const struct job_record *r, const char *delimiter)
{
    write_id(out, r->id, r->step, delimiter);
    write_id(out, r->raw_id, r->step, delimiter);
    write_text(out, r->system, delimiter);
    write_text(out, r->user, delimiter);
    write_number(out, r->uid, delimiter);
    write_text(out, r->account, delimiter);
    write_text(out, r->partition, delimiter);
    write_text(out, r->state, delimiter);
    write_text(out, r->exit_code, delimiter);
    write_number(out, r->submit_s, delimiter);
    write_number(out, r->start_s, delimiter);
    write_number(out, r->end_s, delimiter);
    write_number(out, r->elapsed_s, delimiter);
    write_number(out, r->node_count, delimiter);
    write_number(out, r->cpu_count, delimiter);
    write_text(out, r->nodes && !*r->nodes ? "None assigned" : r->nodes, delimiter);
    write_text(out, r->name, delimiter);
    out_char(out, '\n');
}

void sacct_write(struct out *out, const struct job_records *records)
{
    char delimiter[32] = "|";
    for (uint64_t n = 1; any_contains(records, delimiter); n = n * 1000003 + 1)
        snprintf(delimiter, sizeof delimiter, "<%" PRIx64 ">", n);

    for (size_t i = 0; i < SACCT_FIELDS; i++)
        write_text(out, sacct_columns[i].name, delimiter);
    out_char(out, '\n');
    vec_each(const struct job_record, record, records)
        write_record(out, record, delimiter);
}
