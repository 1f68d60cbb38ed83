#include "connectors/quota/gpfs.h"

#include "common/calendar.h"

#include <ctype.h>
#include <inttypes.h>

static const char *const type_names[QUOTA_KIND_COUNT] = { "USR", "GRP", "PRJ", "FILESET" };

static const struct measure_fields {
    const char *used, *soft, *hard, *in_doubt, *grace;
    int64_t unit;
} measure_fields[QUOTA_MEASURE_COUNT] = {
    { "blockUsage", "blockQuota", "blockLimit", "blockInDoubt", "blockGrace", KIB },
    { "filesUsage", "filesQuota", "filesLimit", "filesInDoubt", "filesGrace", 1 },
};

/* none, expired, "3 days", "1day" or "20 minutes" */
static bool read_grace(struct slice text, int64_t *grace_s)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = { { "day", DAY_S }, { "hour", HOUR_S }, { "minute", MINUTE_S }, { "second", 1 } };
    text = slice_trim(text);
    *grace_s = slice_is_nocase(text, "expired") ? 0 : MISSING;
    if (*grace_s == 0 || slice_is_nocase(text, "none"))
        return true;
    size_t digits = 0;
    while (digits < text.size && isdigit((unsigned char)text.data[digits]))
        digits++;
    const struct slice unit = slice_trim(slice_from(text, digits));
    uint64_t count;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (!slice_is_nocase(slice_head(unit, strlen(units[i].name)), units[i].name) ||
            !slice_to_u64(slice_head(text, digits), &count) ||
            __builtin_mul_overflow(count, units[i].seconds, grace_s))
            continue;
        *grace_s = MAX(*grace_s, 1); /* "0 minutes" has not run out */
        return true;
    }
    return false;
}

/* An empty field is unknown. Until mmcheckquota has run, any figure but a limit can be negative. */
static bool read_figure(const struct gpfs_reader *reader, const char *name, int64_t unit,
                        int64_t *figure)
{
    const struct slice text = gpfs_field(reader, name);
    int64_t number;
    *figure = MISSING;
    return text.data && (text.size == 0 || (slice_to_i64(text, &number) &&
                                            !__builtin_mul_overflow(number, unit, figure)));
}

static bool read_use(const struct gpfs_reader *reader, const struct measure_fields *fields,
                     struct quota_use *use)
{
    if (!read_figure(reader, fields->used, fields->unit, &use->used) ||
        !read_figure(reader, fields->soft, fields->unit, &use->soft) ||
        !read_figure(reader, fields->hard, fields->unit, &use->hard) ||
        !read_figure(reader, fields->in_doubt, fields->unit, &use->in_doubt))
        return false;
    int64_t *const counts[] = { &use->used, &use->soft, &use->hard };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (*counts[i] < 0)
            *counts[i] = MISSING;
    return read_grace(gpfs_field(reader, fields->grace), &use->grace_s);
}

static const char *text_or_null(struct arena *arena, struct slice text)
{
    return text.size && text.data[0] ? slice_dup(arena, text) : NULL;
}

/* mmrepquota::0:1:::home:USR:408:ada:3414:20480:20480:0:none:62:0:0:0:none:e:on:off::work: */
static bool read_row(struct arena *arena, const struct gpfs_reader *reader, struct quota *row)
{
    const struct slice type = gpfs_field(reader, "quotaType");
    while (row->kind < QUOTA_KIND_COUNT && !slice_is_nocase(type, type_names[row->kind]))
        row->kind++;
    if (!gpfs_count(reader, "id", 1, &row->id))
        row->id = MISSING;
    row->fs = text_or_null(arena, gpfs_field(reader, "filesystemName"));
    row->name = text_or_null(arena, gpfs_field(reader, "name"));
    if (!row->name && row->id != MISSING)
        row->name = arena_printf(arena, "%" PRId64, row->id);
    if (row->kind != QUOTA_FILESET)
        row->fileset = text_or_null(arena, gpfs_field(reader, "filesetname"));
    row->is_rounded = slice_is(gpfs_field(reader, "rounded"), "yes");
    return !reader->is_short && row->kind < QUOTA_KIND_COUNT && row->fs && row->name &&
           read_use(reader, &measure_fields[QUOTA_BYTES], &row->of[QUOTA_BYTES]) &&
           read_use(reader, &measure_fields[QUOTA_FILES], &row->of[QUOTA_FILES]);
}

void mmquota_take(struct quota_sample *sample, const struct gpfs_reader *reader)
{
    struct quota row = quota_blank();
    if (!slice_is(reader->command, "mmrepquota") && !slice_is(reader->command, "mmlsquota"))
        return;
    if (read_row(sample->arena, reader, &row))
        quota_sample_add(sample, row);
    else
        quota_sample_lose(sample, "a whole record of a quota, with sizes in KiB");
}

/* Writing. */

static void write_text(struct out *out, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++)
        out_printf(out, isalnum(*c) || strchr("-_./", *c) ? "%c" : "%%%02X", *c);
    out_char(out, ':');
}

static void write_figure(struct out *out, int64_t figure, int64_t unit)
{
    if (figure != MISSING)
        out_printf(out, "%" PRId64, figure / unit);
    out_char(out, ':');
}

static void write_use(struct out *out, const struct quota_use *use, int64_t unit)
{
    write_figure(out, use->used, unit);
    write_figure(out, use->soft, unit);
    write_figure(out, use->hard, unit);
    write_figure(out, use->in_doubt, unit);
    if (use->grace_s > 0)
        out_printf(out, "%" PRId64 " seconds:", use->grace_s);
    else
        out_str(out, use->grace_s == 0 ? "expired:" : "none:");
}

static void write_heading(struct out *out, const struct quota *first)
{
    out_printf(out, "BEGIN %" PRId64 "\n", first->at_s);
    if (first->is_beside_loss)
        out_str(out, "Some records of this sample could not be read: error at the site\n");
    out_str(out, "mmrepquota::HEADER:version:reserved:reserved:filesystemName:quotaType:id:name:");
    for (const struct measure_fields *f = measure_fields; f < measure_fields + QUOTA_MEASURE_COUNT;
         f++)
        out_printf(out, "%s:%s:%s:%s:%s:", f->used, f->soft, f->hard, f->in_doubt, f->grace);
    out_str(out, "filesetname:rounded:\n");
}

void mmquota_write_log(struct out *out, const struct quotas *rows)
{
    vec_each(const struct quota, row, rows) {
        if (row == rows->items || row->at_s != row[-1].at_s ||
            row->is_beside_loss != row[-1].is_beside_loss)
            write_heading(out, row);
        out_str(out, "mmrepquota::0:1:::");
        write_text(out, row->fs);
        write_text(out, type_names[row->kind]);
        write_figure(out, row->id, 1);
        write_text(out, row->name);
        for (size_t i = 0; i < QUOTA_MEASURE_COUNT; i++)
            write_use(out, &row->of[i], measure_fields[i].unit);
        write_text(out, row->fileset);
        out_str(out, row->is_rounded ? "yes:\n" : "no:\n");
    }
}
