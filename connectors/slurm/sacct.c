#include "connectors/slurm/sacct.h"

#include "connectors/slurm/json.h"
#include "connectors/slurm/padded.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#define DUMP_FLAGS "sacct -a -P -D -o JobID,JobIDRaw,User,State,Submit,Start,End,NodeList,JobName"

struct reader {
    struct input *in;
    struct job_sink sink;
    struct sacct_table table; /* of no width before the first header */
    struct arena *scratch;
    size_t records;

    struct out table_line; /* the line that `table` came from */
    struct out header;     /* the last line that may be the header of padded columns */
    bool lacks_id;         /* the last header has no column of ids */
    bool has_host_prefix;  /* pdsh or clush has put "host: " before each line */

    struct out unfinished; /* a row that stopped within free text */
    size_t unfinished_lines;
};

static int deliver(struct reader *r, const struct sacct_row *row, struct error *err)
{
    struct job_record record;
    if (!sacct_row_to_record(r->scratch, row, &record))
        return sacct_skip_row(r->in, r->sink, slice_of(""),
                              "the row's job id is missing or cut short", err);
    r->records++;
    return r->sink.take(r->sink.context, &record, err);
}

static enum sacct_shape cut(struct reader *r, struct slice text, struct sacct_row *row,
                            struct error *why)
{
    return r->table.is_padded ? sacct_padded_cut(r->scratch, &r->table, text, row, why)
                              : sacct_table_cut(r->scratch, &r->table, text, row, why);
}

static bool has_digit(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (isdigit((unsigned char)text.data[i]))
            return true;
    return false;
}

static bool starts_with_id(const struct sacct_table *table)
{
    return table->width > 0 && sacct_column_is_id(table->columns[0]);
}

/* A title, a total or a message from sacct takes no job with it. */
static bool may_be_row(const struct sacct_table *table, struct slice line)
{
    struct slice first = line;
    if (!table->is_padded && slice_cut(line, table->width ? table->delimiter : "|", &first, NULL))
        return has_digit(starts_with_id(table) ? first : line);
    if (table->is_padded && !starts_with_id(table))
        return line.size > table->sizes[0] && has_digit(line);
    struct job_id id;
    first = slice_trim(line);
    return job_id_take(&first, &id) && !slice_starts(first, "-"); /* a number, but not a date */
}

static int reject(struct reader *r, struct slice line, const char *why, struct error *err)
{
    if (!may_be_row(&r->table, line)) {
        input_reject(r->in, "%s", why);
        return 0;
    }
    return sacct_skip_row(r->in, r->sink, starts_with_id(&r->table) ? line : slice_of(""), why,
                          err);
}

/* Ends the unfinished row. Unless `is_final`, it is kept if it still stops within free text. */
static int finish_row(struct reader *r, bool is_final, struct error *err)
{
    struct sacct_row row;
    struct error why;
    const struct slice text = out_contents(&r->unfinished);
    const enum sacct_shape shape = cut(r, text, &row, &why);
    if (shape == SACCT_OPEN && !is_final) {
        if (r->unfinished_lines < SACCT_MAX_ROW_LINES && text.size < INPUT_MAX_LINE)
            return 0;
        return fail_at(err, EFBIG, r->in->name, r->in->line,
                       "a row runs on for more than %d lines or %d MiB", SACCT_MAX_ROW_LINES,
                       (int)(INPUT_MAX_LINE / MIB));
    }
    r->unfinished_lines = 0;
    if (shape == SACCT_OPEN && r->table.is_padded)
        return reject(r, text, "the row stops short", err);
    return shape != SACCT_BAD ? deliver(r, &row, err) : reject(r, text, why.text, err);
}

static void append_line(struct reader *r, struct slice line)
{
    if (r->unfinished_lines++ == 0)
        r->unfinished.next = r->unfinished.buffer;
    else
        out_char(&r->unfinished, '\n');
    out_bytes(&r->unfinished, line.data, line.size);
}

/* A spreadsheet saves an empty row as its delimiters. */
static bool is_empty_row(const struct reader *r, struct slice line)
{
    for (size_t i = 0; i < line.size; i++)
        if (!isspace((unsigned char)line.data[i]) && !strchr(",;|", line.data[i]) &&
            !strchr(r->table.delimiter, line.data[i]))
            return false;
    return true;
}

/* Whether `line` is a header, or the dashes under one. */
static bool read_header(struct reader *r, struct slice line)
{
    const bool may_be_padded = sacct_is_padded_header(line);
    if (may_be_padded) {
        r->header.next = r->header.buffer;
        out_bytes(&r->header, line.data, line.size);
    }
    if (sacct_table_parse(line, &r->table) ||
        sacct_padded_parse(out_contents(&r->header), line, &r->table)) {
        r->table_line.next = r->table_line.buffer;
        out_bytes(&r->table_line, line.data, line.size);
        r->lacks_id = !sacct_table_has_id(&r->table);
        r->table.width = r->lacks_id ? 0 : r->table.width;
        return true;
    }
    if (may_be_padded && r->table.is_padded)
        r->table.width = 0; /* until its dashes come */
    return may_be_padded;
}

/* login1: JobID|State */
static bool take_host_prefix(struct slice *line)
{
    struct slice host, rest;
    if (!slice_cut(*line, ": ", &host, &rest) || memchr(host.data, ' ', host.size) ||
        memchr(host.data, '|', host.size))
        return false;
    *line = rest;
    return true;
}

static int read_other_line(struct reader *r, struct slice line, const struct error *why,
                           struct error *err)
{
    if (is_empty_row(r, line) || read_header(r, line))
        return 0;
    struct slice bare = line;
    if (take_host_prefix(&bare) && read_header(r, bare)) {
        r->has_host_prefix = true;
        return 0;
    }
    if (r->table.width > 0)
        return reject(r, line, why->text, err);
    if (r->lacks_id)
        return sacct_skip_row(r->in, r->sink, slice_of(""),
                              "the header has no column JobID; dump with " DUMP_FLAGS, err);
    return reject(r, line,
                  out_contents(&r->header).size > 0
                      ? "padded columns need the dashes under their header; dump with " DUMP_FLAGS
                      : "no header line has named the columns; dump without -n, as in " DUMP_FLAGS,
                  err);
}

/* 12|12|line
 * break|debug|COMPLETED */
static int read_line(struct reader *r, struct slice line, struct error *err)
{
    struct sacct_row row;
    struct error why;
    enum sacct_shape shape = SACCT_BAD;
    if (r->has_host_prefix)
        take_host_prefix(&line);
    if (r->table.width > 0)
        shape = cut(r, line, &row, &why);
    if (shape != SACCT_BAD && row.cells[SACCT_ID].size + row.cells[SACCT_RAW_ID].size == 0 &&
        is_empty_row(r, line))
        shape = SACCT_BAD;

    if (r->unfinished_lines > 0) {
        if (shape != SACCT_WHOLE) {
            append_line(r, line);
            return finish_row(r, false, err);
        }
        if (finish_row(r, true, err) < 0)
            return -1;
    }
    if (shape != SACCT_OPEN)
        return shape != SACCT_BAD ? deliver(r, &row, err) : read_other_line(r, line, &why, err);
    append_line(r, line);
    return 0;
}

static bool starts_json(struct slice text)
{
    text = slice_trim(text);
    return slice_starts(text, "{") || slice_is(text, "[") || slice_starts(text, "[{");
}

/* Compact JSON is all on one line, which may be longer than any line is allowed to be. */
static int read_long_line(struct reader *r, struct error *err)
{
    struct slice start;
    if (err->code != EFBIG || r->table.width > 0 || input_chunk(r->in, &start, err) <= 0 ||
        !starts_json(start))
        return -1;
    r->in->line++;
    return sacct_read_json(start, r->in, r->sink, err);
}

/* A header is kept as one letter, which says whether lines start with a host, and then its line. */
static void restore_header(struct reader *r, struct slice kept)
{
    r->has_host_prefix = slice_starts(kept, "h");
    read_header(r, slice_from(kept, 1));
    r->records = 1;
}

/* Padded columns can be rewritten without moving what follows them, so a file of those that is
 * longer than before has not always just grown. */
static bool keep_header(struct reader *r, struct out *kept)
{
    if (r->records == 0 || r->table.width == 0 || r->table.is_padded)
        return false;
    const struct slice line = out_contents(&r->table_line);
    kept->next = kept->buffer;
    out_char(kept, r->has_host_prefix ? 'h' : '-');
    out_bytes(kept, line.data, line.size);
    return true;
}

int sacct_read_on(struct input *in, struct job_sink sink, struct out *header, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_ARENA struct arena scratch = { 0 };
    struct reader r = { in,
                        sink,
                        .scratch = &scratch,
                        .table_line = out_to_memory(&arena),
                        .header = out_to_memory(&arena),
                        .unfinished = out_to_memory(&arena) };
    if (out_contents(header).size > 0)
        restore_header(&r, out_contents(header));

    /* JSON is whole without a last newline, so nothing is withheld until the text shows
     * its kind. */
    const bool is_complete = in->is_complete;
    struct slice line;
    int more;
    for (in->is_complete |= r.table.width == 0; (more = input_line(in, &line, err)) > 0;) {
        if (r.records == 0 && r.table.width == 0 && starts_json(line))
            return sacct_read_json(line, in, sink, err) < 0 ? -1 : 0;
        if (read_line(&r, line, err) < 0)
            return -1;
        if (r.table.width > 0)
            in->is_complete = is_complete;
        if (r.unfinished_lines > 0 || in->line % 256 == 0)
            arena_free(&scratch);
    }
    if (more < 0)
        return read_long_line(&r, err) < 0 ? -1 : 0;
    const bool is_between_rows = r.unfinished_lines == 0;
    if (r.unfinished_lines > 0 && in->unfinished.size == 0 && finish_row(&r, true, err) < 0)
        return -1;
    if (in->unfinished.size > 0 &&
        reject(&r, in->unfinished, "the line after this has no newline, so it may be cut short",
               err) < 0)
        return -1;
    if (r.records == 0 && (r.table.width == 0 || in->rejected > 0))
        return input_fail_empty(in, "sacct records", err);
    return is_between_rows && keep_header(&r, header);
}

int sacct_read(struct input *in, struct job_sink sink, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out header = out_to_memory(&arena);
    return sacct_read_on(in, sink, &header, err) < 0 ? -1 : 0;
}

static bool any_contains(const struct job_records *records, const char *delimiter)
{
    vec_each(const struct job_record, r, records) {
        const char *const texts[] = { r->system,    r->user, r->account,
                                      r->partition, r->name, r->further };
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
    write_id(out, job_id_of(r->raw_id).kind == JOB_ID_PLAIN ? r->raw_id : NULL, r->step, delimiter);
    write_text(out, r->system, delimiter);
    write_text(out, r->user, delimiter);
    write_number(out, r->uid, delimiter);
    write_text(out, r->account, delimiter);
    write_text(out, r->partition, delimiter);
    write_text(out, r->state, delimiter);
    write_text(out, r->exit_code, delimiter);
    write_number(out, r->submit_s, delimiter);
    write_number(out, r->start_s, delimiter);
    if (r->end_s == MISSING && r->elapsed_s != MISSING)
        out_str(out, "Unknown"); /* or it would be worked out from the elapsed time */
    write_number(out, r->end_s, delimiter);
    write_number(out, r->elapsed_s, delimiter);
    write_number(out, r->suspended_s, delimiter);
    write_number(out, r->node_count, delimiter);
    write_number(out, r->cpu_count, delimiter);
    write_text(out, r->nodes && !*r->nodes ? SACCT_NO_NODES : r->nodes, delimiter);
    write_text(out, r->name, delimiter);
}

void sacct_write(struct out *out, const struct job_records *records)
{
    char delimiter[32] = "|";
    for (uint64_t n = 1; any_contains(records, delimiter); n = n * 1000003 + 1)
        snprintf(delimiter, sizeof delimiter, "<%" PRIx64 ">", n);

    bool has_further = false;
    vec_each(const struct job_record, record, records)
        has_further |= record->further != NULL;

    for (size_t i = 0; i < SACCT_OWN_FIELDS; i++)
        write_text(out, sacct_columns[i].name, delimiter);
    if (has_further)
        write_text(out, sacct_columns[SACCT_FURTHER].name, delimiter);
    out_char(out, '\n');
    vec_each(const struct job_record, record, records) {
        write_record(out, record, delimiter);
        if (has_further)
            write_text(out, record->further, delimiter);
        out_char(out, '\n');
    }
}
