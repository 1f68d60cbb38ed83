#include "connectors/quota/lustre.h"

#include "common/calendar.h"
#include "connectors/lustre/target.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    USED,
    SOFT,
    HARD,
    GRACE,
    FIGURES_PER_MEASURE
};

static const struct lfs_quota_columns usual_columns = {
    .has_path = true,
    .has_figure = { true, true, true, true, true, true, true, true },
};

static bool eat_nocase(struct slice *text, const char *prefix)
{
    if (!slice_is_nocase(slice_head(*text, strlen(prefix)), prefix))
        return false;
    *text = slice_trim(slice_from(*text, strlen(prefix)));
    return true;
}

static bool mentions(struct slice line, const char *const *phrases)
{
    for (; *phrases; phrases++)
        if (slice_cut(line, *phrases, NULL, NULL))
            return true;
    return false;
}

/* Figures. */

/* 52428804, 1200000*, 1.205T or 0k. One in brackets lacks some target's part, so it is unknown. */
static bool read_amount(struct slice text, int64_t unit, int64_t *amount)
{
    static const char suffixes[] = { 'k', 'M', 'G', 'T', 'P' };
    *amount = MISSING;
    while (slice_eat_end(&text, "*"))
        continue;
    if (slice_is(text, "-") || (slice_starts(text, "[") && slice_ends(text, "]")))
        return true;
    uint64_t whole;
    if (slice_to_u64(text, &whole))
        return !__builtin_mul_overflow(whole, unit, amount);

    const char *suffix =
        text.size ? memchr(suffixes, text.data[text.size - 1], sizeof suffixes) : NULL;
    double kib;
    if (unit != KIB || !suffix || !slice_to_double(slice_head(text, text.size - 1), &kib))
        return false;
    kib = round(ldexp(kib, 10 * (int)(suffix - suffixes)));
    return kib >= 0 && kib < 0x1p53 && !__builtin_mul_overflow((int64_t)kib, KIB, amount);
}

/* "-", or 1w6d23h59m57s. One that has run out is "none" up to 2.15, and then "expired". */
static bool read_grace(struct slice text, int64_t *grace_s)
{
    static const char letters[] = { 'w', 'd', 'h', 'm', 's' };
    static const int64_t seconds[] = { INT64_C(7) * DAY_S, DAY_S, HOUR_S, MINUTE_S, 1 };
    *grace_s = slice_is(text, "-") ? MISSING : 0;
    if (*grace_s || slice_is_nocase(text, "none") || slice_is_nocase(text, "expired"))
        return true;
    for (size_t i = 0; i < sizeof letters; i++) {
        struct slice digits;
        uint64_t count;
        if (!slice_cut(text, (char[]){ letters[i], 0 }, &digits, &text))
            continue;
        if (!slice_to_u64(digits, &count) || count > UINT32_MAX)
            return false;
        *grace_s += (int64_t)count * seconds[i];
    }
    return text.size == 0 && *grace_s > 0;
}

/* -h pads its figures inside their brackets too, as in "[    8M]". */
static struct slice last_field(struct slice *line, char delimiter)
{
    struct slice field = *line;
    if (delimiter) {
        if (!slice_cut_last(*line, (char[]){ delimiter, 0 }, line, &field))
            line->size = 0;
        return slice_trim(field);
    }
    field = slice_last_word(line);
    const struct slice before = slice_trim(*line);
    if (!slice_ends(before, "["))
        return field;
    *line = slice_head(before, before.size - 1);
    return slice_of("[]");
}

/* Takes the figures off the end of the line, since a path or a name before them may have blanks. */
static bool read_figures(const struct lfs_quota_columns *columns, struct slice *line,
                         struct quota *row)
{
    if (columns->delimiter)
        slice_eat_end(line, (char[]){ columns->delimiter, 0 });
    for (size_t i = LFS_QUOTA_FIGURES; i-- > 0;) {
        if (!columns->has_figure[i])
            continue;
        const size_t measure = i / FIGURES_PER_MEASURE, figure = i % FIGURES_PER_MEASURE;
        struct quota_use *use = &row->of[measure];
        int64_t *const amounts[] = { &use->used, &use->soft, &use->hard };
        const struct slice field = last_field(line, columns->delimiter);
        if (figure == GRACE
                ? !read_grace(field, &use->grace_s)
                : !read_amount(field, measure == QUOTA_BYTES ? KIB : 1, amounts[figure]))
            return false;
        row->is_rounded |=
            figure != GRACE && field.size && strchr("MGTP", field.data[field.size - 1]);
    }
    row->is_rounded |= columns->is_rounded;
    *line = slice_trim(*line);
    return true;
}

/* Titles and headers. */

static void end_table(struct lfs_quota_reader *reader)
{
    const struct stamped_log *log = reader->sample->log;
    if ((reader->path || reader->table.awaits_row) && !reader->sample->loss.code)
        error_set_at(&reader->sample->loss, EIO, log->in->name, log->line.number,
                     "the output of `lfs quota` before here stops short of its figures");
    reader->path = NULL;
    reader->table = (struct lfs_quota_table){ .columns = usual_columns };
}

static bool read_kind(struct slice *text, enum quota_kind *kind)
{
    static const char *const names[] = { "usr ", "grp ", "prj ", "user ", "group ", "project " };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        *kind = (enum quota_kind)(i % 3);
        if (eat_nocase(text, names[i]))
            return true;
    }
    return false;
}

/* ada (uid 1001): */
static bool read_owner(struct arena *arena, struct slice text, struct quota *owner)
{
    struct slice name, id;
    if (!slice_cut_last(text, "(", &name, &id) || !slice_cut(id, ")", &id, NULL) ||
        !slice_to_i64(slice_last_word(&id), &owner->id) || owner->id < 0)
        return false;
    name = slice_trim(name);
    owner->name = name.size && name.data[0] && !slice_is(name, "<unknown>")
                      ? slice_dup(arena, name)
                      : arena_printf(arena, "%" PRId64, owner->id);
    return true;
}

/* Disk quotas for usr ada (uid 1001):
 * Disk usr quotas
 * Disk default usr quota: */
static void read_title(struct lfs_quota_reader *reader, struct slice rest)
{
    end_table(reader);
    struct lfs_quota_table *table = &reader->table;
    table->owner = quota_blank();
    table->is_skipped = eat_nocase(&rest, "default ") || reader->is_after_pool;
    const bool is_of_one = eat_nocase(&rest, "quotas for ");
    table->has_title = read_kind(&rest, &table->owner.kind) &&
                       (!is_of_one || read_owner(reader->sample->arena, rest, &table->owner));
    table->columns.has_id = !is_of_one;
    table->awaits_row = is_of_one && !table->is_skipped;
    reader->sample->has_heading |= table->has_title;
    if (!table->has_title)
        quota_sample_lose(reader->sample, "a title of `lfs quota`");
}

static struct slice take_column_name(struct slice *line)
{
    size_t size = 0;
    while (size < line->size &&
           (isalpha((unsigned char)line->data[size]) || line->data[size] == '_'))
        size++;
    const struct slice name = slice_head(*line, size);
    *line = slice_trim(slice_from(*line, size));
    return name;
}

/*  Filesystem  kbytes   quota   limit   grace   files   quota   limit   grace
 *  Filesystem,  quota_id,    used,  bquota,  blimit,  bgrace,   files,  iquota,  ilimit,  igrace,
 */
static bool read_header(struct slice line, struct lfs_quota_columns *result)
{
    static const char *const names[LFS_QUOTA_FIGURES][2] = {
        { "kbytes", "used" }, { "bquota", "quota" }, { "blimit", "limit" }, { "bgrace", "grace" },
        { "files", "files" }, { "iquota", "quota" }, { "ilimit", "limit" }, { "igrace", "grace" },
    };
    struct lfs_quota_columns columns = { 0 };
    size_t next = 0;
    while (line.size) {
        const struct slice name = take_column_name(&line);
        if (line.size && ispunct((unsigned char)line.data[0])) {
            columns.delimiter = line.data[0];
            line = slice_trim(slice_from(line, 1));
        }
        if (slice_is_nocase(name, "Filesystem")) {
            columns.has_path = true;
        } else if (slice_is_nocase(name, "quota_id")) {
            columns.has_id = true;
        } else {
            while (next < LFS_QUOTA_FIGURES && !slice_is_nocase(name, names[next][0]) &&
                   !slice_is_nocase(name, names[next][1]))
                next++;
            if (next == LFS_QUOTA_FIGURES)
                return false;
            columns.has_figure[next++] = true;
            columns.is_rounded |= slice_is_nocase(name, "used");
        }
    }
    if (next > 0)
        *result = columns;
    return next > 0;
}

/* Rows. */

/* scratch-OST0000_UUID, or scratch-OST0001[inact] */
static bool is_target(struct slice name)
{
    struct slice fs;
    struct target target;
    return slice_ends(name, "[inact]") || lustre_target_parse(name, &fs, &target);
}

/* `lead` is what the line has before its figures: the path and, under -a, the name. */
static void add_row(struct lfs_quota_reader *reader, struct slice lead, struct quota row)
{
    struct lfs_quota_table *table = &reader->table;
    struct arena *arena = reader->sample->arena;
    struct slice path = lead;
    if (table->columns.has_id) {
        struct slice name = lead;
        if (table->columns.delimiter)
            name = last_field(&path, table->columns.delimiter);
        else
            path = slice_word(&name);
        row.name = slice_dup(arena, slice_trim(name));
        if (!slice_to_i64(slice_of(row.name), &row.id) || row.id < 0)
            row.id = MISSING;
    }
    row.fs = reader->path && path.size == 0 ? reader->path : slice_dup(arena, slice_trim(path));
    if (reader->path && path.size)
        quota_sample_lose(reader->sample, "the figures of the path on the line before");
    reader->path = NULL;
    table->awaits_row = false;
    if (is_target(slice_of(row.fs)))
        return;

    /* One title may have many paths, but a path that comes again is someone else's. */
    if (!table->columns.has_id && !map_add(arena, &table->paths, slice_of(row.fs)))
        table->has_title = false;
    if (!table->has_title || !row.name || !*row.name)
        quota_sample_lose(reader->sample, "a title that says whose quota this is (leave out -q)");
    else if (!*row.fs || !table->columns.has_path)
        quota_sample_lose(reader->sample, "a row that starts with its file system's path");
    else
        quota_sample_add(reader->sample, row);
}

static bool read_row(struct lfs_quota_reader *reader, struct slice line)
{
    struct quota row = reader->table.has_title ? reader->table.owner : quota_blank();
    if (!read_figures(&reader->table.columns, &line, &row))
        return false;
    add_row(reader, line, row);
    return true;
}

/* Up to 2.15, a path or target of more than 15 characters has a line to itself. */
static bool read_lone_path(struct lfs_quota_reader *reader, struct slice line)
{
    if (reader->path || (!slice_starts(line, "/") && !is_target(line)))
        return false;
    reader->path = slice_dup(reader->sample->arena, line);
    return true;
}

static void read_other_line(struct lfs_quota_reader *reader, struct slice line)
{
    static const char *const remarks[] = { "is using default",
                                           "Total allocated",
                                           "Some errors happened",
                                           "grace time:",
                                           "quotactl ost",
                                           "quotactl mdt",
                                           NULL };
    static const char *const complaints[] = { ": ", "denied", "failed", "rror", "/", NULL };
    struct stamped_log *log = reader->sample->log;
    if (slice_ends(line, "quotas are not enabled.")) {
        reader->table.awaits_row = false;
        reader->sample->has_heading = true;
    } else if (mentions(line, remarks)) {
        return;
    } else if (reader->path || reader->table.awaits_row || slice_starts(line, "mm") ||
               mentions(log->line.whole, complaints)) {
        quota_sample_lose(reader->sample, "a row of `lfs quota`, or of GPFS's quotas with -Y");
    } else {
        stamped_log_reject(log, "a row of `lfs quota`, or of GPFS's quotas with -Y");
    }
}

struct lfs_quota_reader lfs_quota_start(struct quota_sample *sample)
{
    return (struct lfs_quota_reader){ sample, { .columns = usual_columns } };
}

void lfs_quota_take(struct lfs_quota_reader *reader, struct slice line)
{
    struct slice rest = line;
    const bool is_pool = eat_nocase(&rest, "Quotas for pool:");
    if (is_pool) {
        reader->table.is_skipped = true;
        reader->table.awaits_row = false;
    } else if (eat_nocase(&rest, "Disk ") && slice_cut(line, "uota", NULL, NULL)) {
        read_title(reader, rest);
    } else if (!reader->table.is_skipped && !read_row(reader, line) &&
               !read_header(line, &reader->table.columns) && !read_lone_path(reader, line)) {
        read_other_line(reader, line);
    }
    reader->is_after_pool = is_pool;
}

void lfs_quota_finish(struct lfs_quota_reader *reader)
{
    end_table(reader);
}
