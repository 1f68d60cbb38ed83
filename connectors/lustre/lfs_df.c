#include "connectors/lustre/lfs_df.h"

/* One file system's table: from a heading to the summary or the next heading. */
struct table {
    struct stamped_log *log;
    uint64_t host;
    struct arena *arena;
    struct lfs_df_rows *rows;
    size_t first;      /* the table's first row */
    const char *fs;    /* the name last seen in it */
    const char *mount; /* likewise */
    int64_t unit;      /* of a number without a suffix; 0 under a heading that is not understood */
    bool counts_inodes;
    bool is_rounded;

    /* A listing is a run of rows of one file system, in ascending order. These are the first rows
     * of the listings since the last heading, by their target and mount point. */
    struct map listings;
    bool has_listing; /* the current one is among them */
};

/* Targets without figures are often printed without their file system's name, so each takes the
 * name of its neighbours. */
static void end_table(struct table *table, bool has_summary)
{
    struct lfs_df_rows *rows = table->rows;
    rows->lacks_summary |= !has_summary && rows->count > table->first;
    if (!table->fs && rows->count > table->first) {
        input_reject(table->log->in, "no row of the table names its file system");
        rows->count = table->first;
    }
    for (size_t i = table->first; i < rows->count && !rows->items[i].fs; i++)
        rows->items[i].fs = table->fs;
    table->first = rows->count;
    table->fs = NULL;
    table->has_listing = false;
}

/* UUID                   1K-blocks        Used   Available Use% Mounted on
 * UUID                       bytes        Used   Available Use% Mounted on
 * UUID                      Inodes       IUsed       IFree IUse% Mounted on */
static void read_heading(struct table *table, struct slice rest)
{
    const struct slice total = slice_word(&rest), used = slice_word(&rest);
    end_table(table, false);
    table->rows->has_heading = true;
    table->listings = (struct map){ 0 };
    table->counts_inodes = slice_is_nocase(total, "Inodes") && slice_is_nocase(used, "IUsed");
    table->is_rounded = slice_is_nocase(total, "bytes") && slice_is_nocase(used, "Used");
    if (table->counts_inodes || table->is_rounded) {
        table->unit = 1;
    } else if (slice_is_nocase(total, "1K-blocks") && slice_is_nocase(used, "Used")) {
        table->unit = KIB;
    } else {
        table->unit = 0;
    }
}

/* 90767651352, or 40.0T from -h */
static bool read_figure(struct slice word, int64_t unit, int64_t *figure, unsigned *state)
{
    static const char suffixes[] = { 'K', 'M', 'G', 'T', 'P', 'E' };
    uint64_t whole;
    if (slice_to_u64(word, &whole))
        return !__builtin_mul_overflow(whole, unit, figure);

    const char *suffix =
        word.size ? memchr(suffixes, word.data[word.size - 1], sizeof suffixes) : NULL;
    double value;
    if (!suffix || !slice_to_double(slice_head(word, word.size - 1), &value))
        return false;
    value *= (double)(KIB << 10 * (suffix - suffixes));
    if (value < 0 || value >= 0x1p63)
        return false;
    *figure = (int64_t)value;
    *state |= TARGET_APPROXIMATE;
    return true;
}

/* /scratch[OST:2] DR
 * Lower-case letters, such as f for flash, are no faults. */
static unsigned read_state_flags(struct slice mount)
{
    static const char letters[] = "DRNSI";
    static const unsigned states[] = { TARGET_DEGRADED, TARGET_READ_ONLY, TARGET_NO_CREATE,
                                       TARGET_NO_SPACE, TARGET_NO_INODES };
    struct slice after;
    if (!slice_cut_last(mount, "]", NULL, &after))
        return 0;
    const struct slice word = slice_word(&after);
    unsigned state = 0;
    for (size_t i = 0; i < word.size; i++) {
        const char *letter = memchr(letters, word.data[i], COUNT_OF(states));
        if (letter)
            state |= states[letter - letters];
    }
    /* Anything longer is not a set of flags, but a message that was printed on the same line. */
    return word.size > 6 || slice_trim(after).size ? 0 : state;
}

/* 90767651352 65387344040 24423870832  73% /scratch2[OST:0] */
static bool read_figures(struct table *table, struct slice rest, struct lfs_df_row *row)
{
    int64_t *const figures[] = { &row->total, &row->used, &row->avail };
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (!read_figure(slice_word(&rest), table->unit, figures[i], &row->state))
            return false;
    const struct slice percent = slice_word(&rest);
    struct slice mount;
    if (slice_cut_last(slice_trim(rest), "[", &mount, NULL)) {
        if (!slice_is(mount, table->mount))
            table->mount = slice_dup(table->arena, mount);
        row->mount = table->mount;
    }
    row->state |= read_state_flags(rest) | (table->is_rounded ? TARGET_APPROXIMATE : 0);
    return slice_ends(percent, "%") || slice_is(percent, "-");
}

/* snx11035-OST0000_UUID 90767651352 65387344040 24423870832  73% /scratch2[OST:0]
 * stoat-OST0001_UUID  : Resource temporarily unavailable
 * bigelk01-OST0001_UUID: Cannot send after transport endpoint shutdown
 * OST0001             : inactive device */
static bool read_row(struct table *table, struct slice name, struct slice rest)
{
    struct lfs_df_row row = { .counts_inodes = table->counts_inodes };
    struct slice fs;
    rest = slice_trim(rest);
    const bool has_no_figures = slice_eat_end(&name, ":") || slice_eat(&rest, ":");
    if (table->unit == 0 || !lustre_target_parse(name, &fs, &row.target))
        return false;

    if (has_no_figures) {
        row.total = row.used = row.avail = MISSING;
        row.state =
            slice_starts(slice_trim(rest), "inactive") ? TARGET_INACTIVE : TARGET_UNAVAILABLE;
    } else if (!read_figures(table, rest, &row)) {
        return false;
    }

    if (fs.size && !table->fs) {
        table->fs = slice_dup(table->arena, fs);
    } else if (fs.size && !slice_is(fs, table->fs)) { /* the headings were filtered out */
        end_table(table, false);
        table->fs = slice_dup(table->arena, fs);
    }
    row.fs = table->fs;
    const struct lfs_df_rows *rows = table->rows;
    if (rows->count > table->first &&
        target_rank(row.target) <= target_rank(rows->items[rows->count - 1].target))
        table->has_listing = false;
    *vec_push(table->arena, table->rows) = row;
    return true;
}

/* Whether the line starts with a word such as fs-OST0000_UUID, or ends like /scratch[OST:0]. */
static bool is_about_target(struct slice first, struct slice line)
{
    struct slice fs;
    struct target target;
    return lustre_target_parse(first, &fs, &target) || slice_cut(line, "[OST:", NULL, NULL) ||
           slice_cut(line, "[MDT:", NULL, NULL);
}

/* `lfs df; lfs df -i` without their headings list each target twice, and only the sizes show that
 * the second listing counts something else. */
static int check_listing(struct table *table, uint64_t key, struct error *err)
{
    const struct lfs_df_rows *rows = table->rows;
    const size_t last = rows->count - 1;
    const size_t earlier = map_intern(table->arena, &table->listings, SLICE_OF_OBJECT(key), last);
    table->has_listing = true;
    if (earlier > last || rows->items[earlier].total == rows->items[last].total)
        return 0;
    return stamped_log_refuse(table->log, "a heading before a target comes with another size", err);
}

/* A file system that is mounted twice is printed twice, but under another mount point. */
static int expect_once(struct table *table, struct slice line, struct error *err)
{
    struct slice mount;
    if ((table->has_listing && table->log->blocks > 1) ||
        !slice_cut_last(line, "%", NULL, &mount) || !slice_cut_last(mount, "]", &mount, NULL))
        return 0;
    const uint64_t key = hash_bytes(mount, hash_bytes(slice_word(&line), table->counts_inodes));
    if (stamped_log_expect_once(table->log, SLICE_OF_OBJECT(key), err) < 0)
        return -1;
    return table->has_listing ? 0 : check_listing(table, key, err);
}

/* What is left of a heading with colours or no-break spaces, say. */
static bool resembles_heading(struct slice line)
{
    return slice_cut(line, "Use%", NULL, NULL) || slice_cut(line, "IUse", NULL, NULL) ||
           slice_cut(line, "Mounted on", NULL, NULL);
}

/* "filesystem_summary:", or with a space before Lustre 2.10 */
static bool is_summary(struct slice line)
{
    return slice_is_nocase(slice_head(line, 10), "filesystem") &&
           slice_is_nocase(slice_head(slice_from(line, 11), 7), "summary");
}

static int read_line(struct table *table, struct slice line, struct error *err)
{
    struct stamped_log *log = table->log;
    if (log->line.host != table->host) {
        end_table(table, false);
        *table = (struct table){ log,         log->line.host, table->arena,
                                 table->rows, table->first,   .unit = KIB };
    }
    struct slice rest = line;
    const struct slice first = slice_word(&rest);
    if (slice_is_nocase(first, "UUID"))
        read_heading(table, rest);
    else if (is_summary(line))
        end_table(table, true);
    else if (read_row(table, first, rest))
        return expect_once(table, line, err);
    else if (is_about_target(first, line))
        return stamped_log_refuse(
            log, table->unit ? "a row of `lfs df`" : "a row under the columns of plain `lfs df`",
            err);
    else if (resembles_heading(line))
        read_heading(table, (struct slice){ 0 }); /* the rows after it have no known unit */
    else
        stamped_log_reject(log, "a row of `lfs df`");
    return 0;
}

int lfs_df_read(struct stamped_log *log, struct arena *arena, struct lfs_df_rows *rows,
                struct error *err)
{
    struct table table = { log, 0, arena, rows, .first = rows->count, .unit = KIB };
    struct slice line;
    int more;
    while ((more = stamped_log_line(log, &line, err)) > 0) {
        if (read_line(&table, line, err) < 0)
            return -1;
        if (rows->count > LUSTRE_MAX_ROWS)
            return fail_at(err, EFBIG, log->in->name, log->in->line,
                           "more than %d targets in one sample", LUSTRE_MAX_ROWS);
    }
    end_table(&table, log->has_ended && is_summary(log->in->unfinished));
    return more;
}
