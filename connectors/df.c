#include "connectors/df.h"

#include <ctype.h>

#define ROUNDED_UNIT 1000000 /* a figure in blocks of this size or more counts as rounded */
#define UNIT_LETTERS "KMGTPEZY"

/* From one heading to the next. */
struct table {
    uint64_t host;
    int64_t unit; /* of a number without a suffix; 0 if no heading is understood */
    bool counts_inodes;
    bool is_human;   /* df -h */
    struct map seen; /* from a mount point and its device to their row */
};

struct parser {
    struct stamped_log *log;
    struct arena *arena;
    df_name_fn *name_of;
    const void *context;
    struct df_rows *rows;
    struct table table;
    VEC(char) lone_device; /* the line before, if it had nothing else */
    VEC(struct df_row) failed;
    bool has_bytes, has_inodes;
};

/* Takes K, MB, GiB and the like off the end of `word`, and gives what that multiplies by. */
static double eat_suffix(struct slice *word)
{
    const bool is_decimal = !slice_eat_end(word, "iB") && slice_eat_end(word, "B");
    const char last = (char)(word->size ? toupper((unsigned char)word->data[word->size - 1]) : 0);
    const char *letter = last ? strchr(UNIT_LETTERS, last) : NULL;
    if (!letter)
        return 1;
    word->size--;
    return pow(is_decimal ? 1000 : 1024, (double)(strlen(UNIT_LETTERS) - strlen(letter) + 1));
}

/* 1024-blocks, 1K-blocks, 1MB-blocks; 0 for anything else */
static int64_t block_size(struct slice word)
{
    struct slice size, rest;
    uint64_t count;
    if (!slice_cut(word, "-", &size, &rest) || !slice_is_nocase(rest, "blocks"))
        return 0;
    const double factor = eat_suffix(&size);
    return slice_to_u64(size, &count) && (double)count * factor < 0x1p53
               ? (int64_t)((double)count * factor)
               : 0;
}

/* Filesystem     1024-blocks  Used  Available Capacity Mounted on
 * Filesystem     Type   Size  Used Avail Use% Mounted on
 * Filesystem      Inodes IUsed   IFree IUse% Mounted on */
static struct table read_heading(struct slice rest)
{
    struct slice total = slice_word(&rest);
    if (slice_is_nocase(total, "Type"))
        total = slice_word(&rest);
    const struct slice used = slice_word(&rest), avail = slice_word(&rest);
    slice_word(&rest);
    if (!slice_is_nocase(slice_word(&rest), "Mounted"))
        return (struct table){ 0 };
    if (slice_is_nocase(total, "Inodes") && slice_is_nocase(used, "IUsed") &&
        slice_is_nocase(avail, "IFree"))
        return (struct table){ .unit = 1, .counts_inodes = true };
    if (!slice_is_nocase(used, "Used") || !slice_is_nocase(slice_head(avail, 5), "Avail"))
        return (struct table){ 0 };
    const bool is_human = slice_is_nocase(total, "Size");
    return (struct table){ .unit = is_human ? 1 : block_size(total), .is_human = is_human };
}

static int begin_table(struct parser *parser, struct slice rest, struct error *err)
{
    struct table *table = &parser->table;
    *table = read_heading(rest);
    table->host = parser->log->line.host;
    if (table->unit == 0)
        return 0;
    *(table->counts_inodes ? &parser->has_inodes : &parser->has_bytes) = true;
    return stamped_log_expect_once(parser->log, SLICE_OF_OBJECT(table->counts_inodes), err);
}

/* A row's words. Both the device and the mount point may hold spaces. */
struct row_text {
    struct slice device, figures[3], mount;
};

static bool resembles_figure(struct slice word)
{
    return slice_eat(&word, "-") ? word.size == 0 || isdigit((unsigned char)word.data[0])
                                 : word.size && isdigit((unsigned char)word.data[0]);
}

/* nas:/export/home  3221225472  980  3221224492  1% /srv/my data
 * The row is found by its percentage, which is the first that stands before a path. */
static bool split_row(struct slice line, struct row_text *row)
{
    for (struct slice rest = line, word; (word = slice_word(&rest)).size;) {
        const bool is_percent =
            slice_is(word, "-") || (resembles_figure(word) && slice_ends(word, "%"));
        if (!is_percent)
            continue;
        row->mount = slice_trim(rest);
        if (!slice_starts(row->mount, "/") && !slice_is(row->mount, "-")) /* from --total */
            continue;
        row->device = slice_head(line, (size_t)(word.data - line.data));
        for (size_t i = COUNT_OF(row->figures); i-- > 0;)
            row->figures[i] = slice_last_word(&row->device);
        row->device = slice_trim(row->device);
        return true;
    }
    return false;
}

/* 3221225472, or 3.0T, which some locales write as 3,0T. It is MISSING for "-", and for the largest
 * number, by which some file systems say that they have no limit on inodes. */
static bool read_figure(const struct table *table, struct slice word, int64_t *figure,
                        bool *is_rounded)
{
    uint64_t whole;
    const bool is_negative = slice_eat(&word, "-"); /* root has used the reserved blocks */
    if (word.size == 0) {
        *figure = MISSING;
        return is_negative;
    }
    if (slice_to_u64(word, &whole)) {
        if (!__builtin_mul_overflow(is_negative ? 0 : whole, table->unit, figure))
            return true;
        *figure = MISSING;
        return table->counts_inodes;
    }

    const double factor = eat_suffix(&word);
    struct slice units = word, tenths = slice_of("0");
    uint64_t tenth;
    if (!slice_cut(word, ".", &units, &tenths))
        slice_cut(word, ",", &units, &tenths);
    if (factor == 1 || !slice_to_u64(units, &whole) || tenths.size != 1 ||
        !slice_to_u64(tenths, &tenth))
        return false;
    const double value = is_negative ? 0 : ((double)whole + (double)tenth / 10) * factor;
    *figure = value < 0x1p63 ? (int64_t)value : MISSING;
    *is_rounded |= factor != (double)table->unit;
    return *figure != MISSING || table->counts_inodes;
}

/* `df -P; df -Pi` without the second heading list each mount twice, with different sizes. */
static int add_row(struct parser *parser, const struct df_row *row, struct error *err)
{
    struct df_rows *rows = parser->rows;
    const uint64_t key = hash_bytes(slice_of(row->mount), hash_bytes(slice_of(row->device), 0));
    const size_t earlier =
        map_intern(parser->arena, &parser->table.seen, SLICE_OF_OBJECT(key), rows->count);
    *vec_push(parser->arena, rows) = *row;
    const double ratio = (double)rows->items[earlier].figures.total / (double)row->figures.total;
    if (row->figures.total > 0 && rows->items[earlier].figures.total > 0 && fabs(ratio - 1) > 0.01)
        return stamped_log_refuse(parser->log, "a heading before a mount comes with another size",
                                  err);
    return 0;
}

/* A row without its LF may have lost the end of its path. What is left is then likely to be another
 * mount's, as /home is of /home2, or the start of the path that its device had in the table before.
 */
static bool has_cut_path(const struct parser *parser, const struct row_text *text)
{
    if (parser->log->line.number != parser->log->unended_line)
        return false;
    vec_each(const struct df_row, row, parser->rows) {
        const bool is_same_mount = slice_is(text->mount, row->mount);
        if (row->counts_inodes == parser->table.counts_inodes
                ? is_same_mount
                : is_same_mount != slice_is(text->device, row->device) &&
                      slice_equal(slice_head(slice_of(row->mount), text->mount.size), text->mount))
            return true;
    }
    return false;
}

static int read_row(struct parser *parser, const struct row_text *text, struct error *err)
{
    const struct table *table = &parser->table;
    struct stamped_log *log = parser->log;
    for (size_t i = 0; table->is_human && i < COUNT_OF(text->figures); i++)
        if (slice_ends(text->figures[i], "k"))
            return stamped_log_refuse(log, "the sizes of `df -P`, and not those of `df -H`", err);
    if (has_cut_path(parser, text)) {
        parser->rows->is_cut = true;
        return 0;
    }
    struct df_row row = { parser->name_of(parser->context, text->mount),
                          .counts_inodes = table->counts_inodes,
                          .is_rounded = table->is_human || table->unit >= ROUNDED_UNIT };
    parser->rows->has_others |= !row.name;
    if (!row.name)
        return 0;
    if (table->unit == 0)
        return stamped_log_refuse(
            log, "the English heading of `LC_ALL=C df -P` or `df -Pi` above this row", err);

    int64_t *const figures[] = { &row.figures.total, &row.figures.used, &row.figures.avail };
    bool has_all = true;
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (!read_figure(table, text->figures[i], figures[i], &row.is_rounded))
            return stamped_log_refuse(log, "a row of `df -P` with three plain numbers", err);
        has_all &= *figures[i] != MISSING;
    }
    if (!has_all || (row.counts_inodes && row.figures.total == 0))
        return 0;
    row.mount = slice_dup(parser->arena, text->mount);
    row.device = text->device.size ? slice_dup(parser->arena, text->device)
                                   : arena_copy(parser->arena, parser->lone_device.items,
                                                parser->lone_device.count);
    return add_row(parser, &row, err);
}

/* df: /home: Stale file handle
 * /usr/bin/df: cannot access '/srv/my data': Input/output error
 * The log takes "df:" for the name of a host, so this looks at the whole line. */
static bool read_message(struct parser *parser, struct slice line)
{
    static const char *const closing_quotes[] = { "'", "\"", "\xe2\x80\x99" };
    struct slice before, path;
    if (!slice_cut(line, "df: ", &before, &line) ||
        (before.size && !slice_ends(before, "/") && !slice_ends(before, " ")))
        return false;
    if (!slice_cut_last(line, ": ", &line, NULL) || !slice_cut(line, "/", &before, NULL))
        return true; /* df: no file systems processed */
    path = slice_from(line, before.size);
    for (size_t i = 0; before.size && i < COUNT_OF(closing_quotes); i++)
        slice_eat_end(&path, closing_quotes[i]);

    const char *name = parser->name_of(parser->context, path);
    parser->rows->has_others |= !name;
    if (name)
        *vec_push(parser->arena, &parser->failed) =
            (struct df_row){ name, slice_dup(parser->arena, path), "",
                             .figures = NO_SPACE_FIGURES };
    return true;
}

/* Such as a heading in another language, or one with colours. It is no message and no cut row. */
static bool resembles_heading(struct slice line)
{
    size_t words = 0, figures = 0;
    for (struct slice rest = line, word; (word = slice_word(&rest)).size; words++)
        figures += resembles_figure(word);
    return words >= 5 && figures <= 1 && !slice_cut(line, ": ", NULL, NULL);
}

static int read_line(struct parser *parser, struct slice line, struct error *err)
{
    struct stamped_log *log = parser->log;
    struct slice rest = line;
    const struct slice first = slice_word(&rest);
    struct row_text row;
    if (log->line.host != parser->table.host)
        parser->table = (struct table){ log->line.host };
    if (split_row(line, &row))
        return read_row(parser, &row, err);
    if (read_message(parser, log->line.whole))
        return 0;
    if (slice_is_nocase(first, "Filesystem"))
        return begin_table(parser, rest, err);

    /* Without -P, an old df gives a long device a line of its own. */
    parser->lone_device.count = 0;
    if (rest.size == 0 && parser->table.unit) {
        for (size_t i = 0; i < line.size; i++)
            *vec_push(parser->arena, &parser->lone_device) = line.data[i];
        return 0;
    }
    if (resembles_heading(line))
        parser->table.unit = 0;
    stamped_log_reject(log, "a row of `df`");
    return 0;
}

/* Messages go to another stream than the tables, so their place does not say whose they are. */
static void add_failed(const struct parser *parser)
{
    vec_each(struct df_row, row, &parser->failed) {
        if (parser->has_bytes || !parser->has_inodes)
            *vec_push(parser->arena, parser->rows) = *row;
        row->counts_inodes = true;
        if (parser->has_inodes)
            *vec_push(parser->arena, parser->rows) = *row;
    }
}

int df_read(struct stamped_log *log, struct arena *arena, df_name_fn *name_of, const void *context,
            struct df_rows *rows, struct error *err)
{
    struct parser parser = { log, arena, name_of, context, rows };
    struct slice line;
    int more;
    while ((more = stamped_log_line(log, &line, err)) > 0) {
        if (read_line(&parser, line, err) < 0)
            return -1;
        if (rows->count + parser.failed.count > DF_MAX_ROWS)
            return fail_at(err, EFBIG, log->in->name, log->line.number,
                           "more than %d mounts in one sample", DF_MAX_ROWS);
    }
    add_failed(&parser);
    rows->is_cut = log->has_ended && (rows->is_cut || log->in->unfinished.size);
    return more;
}
