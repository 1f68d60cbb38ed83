#include "connectors/hpss/report.h"

#include "common/map.h"

#include <ctype.h>

#define DATE_LINE "HPSS Report for Date"
#define FOOTER "HPSS ACCOUNTING:"

enum cell_type {
    CELL_ANY,
    CELL_NAME,
    CELL_COUNT,
    CELL_NUMBER,
    CELL_DURATION,
};

struct parser {
    struct arena *arena;
    struct input *in;
    struct notes *notes;
    struct hpss_reports *reports;
    bool is_dated; /* `report` has its day */
    struct hpss_report report;

    /* The table being read, if `width` is not 0. */
    struct hpss_table table;
    struct map keys;
    size_t width;
    size_t ends[HPSS_TABLE_MAX_COLUMNS];
    enum cell_type types[HPSS_TABLE_MAX_COLUMNS];
};

static const char *lowercase_copy(struct arena *arena, struct slice text)
{
    char *copy = slice_dup(arena, slice_trim(text));
    for (char *c = copy; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return copy;
}

static bool is_listed(const char *text, const char *const *list)
{
    while (*list && strcmp(*list, text) != 0)
        list++;
    return *list;
}

static enum cell_type type_of(const char *heading)
{
    static const char *const names[] = { "host", "client",   "user",          "app",
                                         "sc",   "drivetyp", "storage class", NULL };
    static const char *const counts[] = { "users", "ops",      "w_ops",    "r_ops",
                                          "c_ops", "count",    "cleans",   "mounts",
                                          "locks", "migfiles", "purfiles", NULL };
    static const char *const durations[] = { "migtime",  "purgetime", "availtime",
                                             "locktime", "mounttime", NULL };
    const struct slice text = slice_of(heading);
    if (is_listed(heading, names))
        return CELL_NAME;
    if (is_listed(heading, counts))
        return CELL_COUNT;
    if (is_listed(heading, durations))
        return CELL_DURATION;
    const bool is_number =
        slice_ends(text, "_gb") || slice_ends(text, "(gb)") || slice_ends(text, "%");
    return is_number ? CELL_NUMBER : CELL_ANY;
}

static size_t column_of(const struct hpss_table *table, const char *heading)
{
    for (size_t i = 0; i < table->headings.count; i++)
        if (strcmp(table->headings.items[i], heading) == 0)
            return i;
    return SIZE_MAX;
}

static size_t key_column(const struct hpss_table *table)
{
    static const char *const keys[][2] = {
        { "io totals by hpss client gateway (ui) host", "host" },
        { "io totals by client host", "host" },
        { "io totals by client application", "client" },
        { "migration purge report", "sc" },
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(table->title, keys[i][0]) == 0)
            return column_of(table, keys[i][1]);
    return SIZE_MAX;
}

/* Rows. */

/* 0-05:20:07 */
static int64_t to_seconds(struct slice text)
{
    static const char *const separators[] = { "-", ":", ":" };
    static const uint64_t radixes[] = { UINT32_MAX, 24, 60, 60 };
    uint64_t seconds = 0, number;
    for (size_t i = 0; i < COUNT_OF(radixes); i++) {
        struct slice part = text;
        if ((i < COUNT_OF(separators) && !slice_cut(text, separators[i], &part, &text)) ||
            !slice_to_u64(part, &number) || number >= radixes[i])
            return MISSING;
        seconds = (seconds * radixes[i]) + number;
    }
    return (int64_t)seconds;
}

/* Names hold spaces, so cells are cut by position. False if a cut would fall inside a word. */
static bool cut_by_ruler(const struct parser *parser, struct slice line, struct slice *cells)
{
    bool is_aligned = true;
    for (size_t i = 0, start = 0; i < parser->width; start = parser->ends[i++]) {
        const size_t end = i + 1 < parser->width ? parser->ends[i] : SIZE_MAX;
        cells[i] = slice_trim(slice_from(slice_head(line, end), start));
        if (end < line.size && line.data[end - 1] != ' ' && line.data[end] != ' ')
            is_aligned = false;
    }
    return is_aligned;
}

/* For a row that a long name or number has pushed out of line. */
static bool cut_by_blanks(const struct parser *parser, struct slice line, struct slice *cells)
{
    for (size_t i = 0; i < parser->width; i++)
        cells[i] = slice_word(&line);
    return cells[parser->width - 1].size && !slice_word(&line).size;
}

static bool fits_types(const struct parser *parser, const struct slice *cells)
{
    for (size_t i = 0; i < parser->width; i++) {
        const enum scalar_kind kind = scalar_parse_number(cells[i]).kind;
        if (cells[i].size && ((parser->types[i] == CELL_COUNT && kind != SCALAR_INT) ||
                              (parser->types[i] == CELL_NUMBER && kind == SCALAR_MISSING)))
            return false;
    }
    return true;
}

static struct scalar *make_row(const struct parser *parser, const struct slice *cells)
{
    struct scalar *row = arena_array(parser->arena, struct scalar, parser->table.headings.count);
    struct scalar *to = row;
    for (size_t i = 0; i < parser->width; i++, to++) {
        if (parser->types[i] != CELL_NAME && parser->types[i] != CELL_DURATION)
            *to = scalar_parse_number(cells[i]);
        if (to->kind == SCALAR_MISSING && cells[i].size)
            *to = scalar_text(lowercase_copy(parser->arena, cells[i]));
        if (parser->types[i] != CELL_DURATION)
            continue;
        *++to = scalar_int(to_seconds(cells[i]));
        if (to->kind == SCALAR_MISSING)
            notes_add(parser->notes, "%s:%zu: expected a duration like 0-05:20:07, got %s",
                      parser->in->name, parser->in->line, error_quote(cells[i]).text);
    }
    return row;
}

/* The migration report's total has no storage class number, and says TOTAL in its first cell. */
static bool add_unique_key(struct parser *parser, struct scalar *row)
{
    struct scalar *key = &row[parser->table.key];
    if (key->kind == SCALAR_MISSING && row->kind == SCALAR_TEXT && !strcmp(row->text, HPSS_TOTAL))
        *key = *row;
    return key->kind == SCALAR_TEXT && map_add(parser->arena, &parser->keys, slice_of(key->text));
}

/* dtn01                5    29538.6      1694    29471.4      1688       67.3         6 */
static void add_row(struct parser *parser, struct slice line)
{
    struct slice cells[HPSS_TABLE_MAX_COLUMNS];
    const bool is_long_enough = line.size + 1 >= parser->ends[parser->width - 1];
    if (!is_long_enough || !((cut_by_ruler(parser, line, cells) && fits_types(parser, cells)) ||
                             (cut_by_blanks(parser, line, cells) && fits_types(parser, cells)))) {
        input_reject(parser->in, "expected a row of %s, got %s",
                     error_quote(slice_of(parser->table.title)).text, error_quote(line).text);
        return;
    }
    struct scalar *row = make_row(parser, cells);
    if (parser->table.key == SIZE_MAX || add_unique_key(parser, row))
        *vec_push(parser->arena, &parser->table.rows) = row;
    else
        input_reject(parser->in, "expected a row with a name of its own, got %s",
                     error_quote(line).text);
}

/* Tables. */

/* Adds the table to the report, after the last table of the same system. */
static void end_table(struct parser *parser)
{
    const struct hpss_table table = parser->table;
    parser->table = (struct hpss_table){ 0 };
    parser->keys = (struct map){ 0 };
    parser->width = 0;
    if (slice_starts(slice_of(table.title), "io totals by") &&
        !(table.rows.count && hpss_row_is_total(&table, table.rows.count - 1)))
        input_reject(parser->in, "a table of totals ends without its Total, so it is cut short");
    if (!table.rows.count)
        return;

    const size_t count = parser->report.tables.count;
    *vec_push(parser->arena, &parser->report.tables) = table;
    struct hpss_table *tables = parser->report.tables.items;
    size_t position = count;
    for (size_t i = 0; i < count; i++)
        if (strcmp(tables[i].system, table.system) == 0)
            position = i + 1;
    memmove(tables + position + 1, tables + position, (count - position) * sizeof *tables);
    tables[position] = table;
}

/* The ruler is the line under the headings: "=======  =====  =========". */
static bool is_ruler(struct slice line)
{
    line = slice_trim(line);
    for (size_t i = 0; i < line.size; i++)
        if (line.data[i] != '=' && line.data[i] != ' ')
            return false;
    return line.size > 0;
}

/* Says why a table cannot be kept, or gives NULL. */
static const char *reason_to_skip(const struct parser *parser)
{
    const struct hpss_table *table = &parser->table;
    if (!parser->is_dated)
        return "it follows no line like '" DATE_LINE " 2024-03-05'";
    if (!*table->system || !*table->title || strcmp(table->system, "date") == 0)
        return "expected a title like 'Archive : Largest Users'";
    for (size_t i = 0; i < table->headings.count; i++)
        if (column_of(table, table->headings.items[i]) != i)
            return "two of its columns have one heading";
    vec_each(const struct hpss_table, other, &parser->report.tables)
        if (!strcmp(other->system, table->system) && !strcmp(other->title, table->title))
            return "the report has it already";
    return NULL;
}

static void add_headings(struct parser *parser, struct slice line)
{
    struct slice cells[HPSS_TABLE_MAX_COLUMNS];
    struct names *headings = &parser->table.headings;
    cut_by_ruler(parser, line, cells);
    for (size_t i = 0; i < parser->width; i++) {
        const char *heading = lowercase_copy(parser->arena, cells[i]);
        names_add(parser->arena, headings, heading);
        parser->types[i] = type_of(heading);
        if (parser->types[i] == CELL_DURATION)
            names_add(parser->arena, headings, arena_printf(parser->arena, "%ssecs", heading));
    }
}

/* Archive : Largest Users
 * User              App      IO_GB
 * ===============  ====  ========= */
static int begin_table(struct parser *parser, const struct slice lines[3], struct error *err)
{
    const struct input *in = parser->in;
    const struct slice ruler = lines[2];
    end_table(parser);
    for (size_t end = 1; end <= ruler.size; end++) {
        if (ruler.data[end - 1] != '=' || (end < ruler.size && ruler.data[end] == '='))
            continue;
        if (parser->width == HPSS_TABLE_MAX_COLUMNS)
            return fail_at(err, EFBIG, in->name, in->line, "a table has over %d columns",
                           HPSS_TABLE_MAX_COLUMNS);
        parser->ends[parser->width++] = end;
    }
    if (parser->report.tables.count == HPSS_REPORT_MAX_TABLES)
        return fail_at(err, EFBIG, in->name, in->line, "a report has over %d tables",
                       HPSS_REPORT_MAX_TABLES);

    struct slice system = { 0 }, title = lines[0];
    slice_cut(lines[0], ":", &system, &title);
    parser->table.system = lowercase_copy(parser->arena, system);
    parser->table.title = lowercase_copy(parser->arena, title);
    add_headings(parser, lines[1]);
    parser->table.key = key_column(&parser->table);
    const char *reason = reason_to_skip(parser);
    if (reason) {
        input_reject(parser->in, "left out the table %s: %s", error_quote(lines[0]).text, reason);
        end_table(parser);
    }
    return 0;
}

/* Reports. */

static void end_report(struct parser *parser)
{
    end_table(parser);
    if (parser->report.tables.count)
        *vec_push(parser->arena, parser->reports) = parser->report;
    parser->report = (struct hpss_report){ 0 };
}

/* HPSS Report for Date 2024-03-05 */
static void begin_report(struct parser *parser, struct slice line)
{
    struct civil date;
    const struct slice word = slice_last_word(&line);
    end_report(parser);
    parser->is_dated = civil_parse(word, &date);
    if (parser->is_dated)
        parser->report.day = day_from_civil(date);
    else
        input_reject(parser->in, "expected a date like 2024-03-05, got %s", error_quote(word).text);
}

/* Between the tables is prose about the tape library, which is not read. */
static void read_line(struct parser *parser, struct slice line)
{
    struct slice text = slice_trim(line);
    slice_eat(&text, "\xef\xbb\xbf"); /* each of several joined files may have a byte-order mark */
    if (slice_starts(text, DATE_LINE))
        begin_report(parser, text);
    else if (!text.size || slice_starts(text, FOOTER))
        end_table(parser);
    else if (parser->width)
        add_row(parser, line);
}

/* The next three lines. False at the end. */
static bool look_ahead(struct slice rest, struct slice lines[3])
{
    size_t count = 0;
    lines[0] = lines[1] = lines[2] = (struct slice){ 0 };
    while (count < 3 && slice_field(&rest, '\n', &lines[count]))
        count++;
    return count > 0;
}

int hpss_read_reports(struct arena *arena, struct input *in, struct notes *notes,
                      struct hpss_reports *reports, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct parser parser = { arena, in, notes, reports };
    struct slice rest, lines[3];
    const size_t known = reports->count;
    if (input_rest_of_report(in, &scratch, HPSS_REPORT_MAX_BYTES, &rest, err) < 0)
        return -1;

    for (size_t heading_lines = 0; look_ahead(rest, lines); slice_field(&rest, '\n', lines)) {
        in->line++;
        if (heading_lines) {
            heading_lines--;
        } else if (is_ruler(lines[2]) && lines[0].size &&
                   memchr(lines[0].data, ':', lines[0].size)) {
            if (begin_table(&parser, lines, err) < 0)
                return -1;
            heading_lines = 2;
        } else {
            read_line(&parser, lines[0]);
        }
    }
    in->has_lost_records = true; /* only rows and tables are ever rejected, and never prose */
    end_report(&parser);
    return reports->count > known ? 0 : input_fail_empty(in, "HPSS report", err);
}

struct scalar hpss_cell(const struct hpss_table *table, size_t row, const char *heading)
{
    const size_t column = column_of(table, heading);
    return column == SIZE_MAX ? (struct scalar){ 0 } : table->rows.items[row][column];
}

bool hpss_row_is_total(const struct hpss_table *table, size_t row)
{
    return table->key != SIZE_MAX &&
           strcmp(table->rows.items[row][table->key].text, HPSS_TOTAL) == 0;
}
