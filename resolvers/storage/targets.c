#include "resolvers/storage/targets.h"

#include "common/map.h"
#include "connectors/lustre/target.h"
#include "resolvers/series/series.h"
#include "resolvers/sources/lustre/ost_map.h"
#include "resolvers/storage/filesystems.h"

#include <math.h>

static const enum series_id byte_ids[] = { SERIES_READ_BYTES, SERIES_WRITE_BYTES };

struct join {
    struct request *req;
    const char *fs;
    struct window window;
    struct target_reports *reports;
    struct map by_name;
};

/* `id` is NULL if the name is all that is known of the target. */
static struct target_report *report_for(struct join *join, const char *name,
                                        const struct target *id)
{
    struct arena *arena = join->req->arena;
    const size_t at = map_intern(arena, &join->by_name, slice_of(name), join->reports->count);
    if (at == join->reports->count)
        *vec_push(arena, join->reports) = (struct target_report){
            .name = arena_strdup(arena, name),
            .used_pct = NAN,
            .inodes_pct = NAN,
            .at_s = MISSING,
            .read_bytes = NAN,
            .write_bytes = NAN,
            .missing_pct = NAN,
            .sort_key = id ? (uint64_t)(id->role == TARGET_DATA ? 0 : 2) << 32 | id->index
                           : UINT64_C(1) << 32 | at,
        };
    return &join->reports->items[at];
}

/* Samples go stale in days, so in a longer window the state is that of the last day with data. */
static int last_moment(const struct join *join, int64_t *at_s, struct error *err)
{
    *at_s = join->window.end_s - 1;
    if (join->window.end_s - join->window.start_s <= SAMPLE_MAX_AGE_S)
        return 0;

    struct days days = { 0 };
    if (filesystem_days(join->req, join->fs, &days, err) < 0)
        return -1;
    vec_each(const int32_t, day, &days)
        if (window_overlaps(day_window(*day), join->window))
            *at_s = MIN(day_window(*day + 1).end_s, join->window.end_s) - 1;
    return 0;
}

static int join_fullness(struct join *join, enum fullness_measure measure, int64_t at_s,
                         struct error *err)
{
    struct fullness_sample sample = { 0 };
    const int found = fullness_at(join->req, join->fs, measure, at_s, &sample, err);
    if (found <= 0)
        return found;

    vec_each(const struct fullness_target, target, &sample.targets) {
        const bool has_index = target->id.index != FULLNESS_NO_INDEX;
        struct target_report *report =
            report_for(join, target->id.name, has_index ? &target->id : NULL);
        *(measure == FULLNESS_BYTES ? &report->used_pct : &report->inodes_pct) =
            fullness_pct(target);
        if (!report->has_state) {
            report->has_state = true;
            report->state = target->state;
            report->at_s = sample.at_s;
        }
    }
    return 0;
}

static int join_servers(struct join *join, int64_t at_s, struct error *err)
{
    struct ost_map_sample sample = { 0 };
    const int found = ost_map_at(join->req, join->fs, at_s, &sample, err);
    if (found <= 0)
        return found;

    vec_each(const struct ost_map_target, target, &sample.targets) {
        struct target_report *report = report_for(join, target->id.name, &target->id);
        report->server = target->server;
        report->state |= target->state;
        report->at_s = report->has_state ? report->at_s : sample.at_s;
        report->has_state = true;
    }
    return 0;
}

static int join_states(struct join *join, struct error *err)
{
    int64_t at_s;
    if (last_moment(join, &at_s, err) < 0 || join_fullness(join, FULLNESS_BYTES, at_s, err) < 0 ||
        join_fullness(join, FULLNESS_INODES, at_s, err) < 0)
        return -1;
    return join_servers(join, at_s, err);
}

static void join_totals(struct join *join, const struct series_totals *totals, enum series_id id,
                        double expected_s)
{
    vec_each(const struct series_total, total, totals) {
        const char *name = series_target_name(total->column);
        struct slice fs;
        struct target target;
        const bool is_lustre = lustre_target_parse(slice_of(name), &fs, &target);
        struct target_report *report = report_for(join, name, is_lustre ? &target : NULL);
        *(id == SERIES_READ_BYTES ? &report->read_bytes : &report->write_bytes) = total->sum;
        report->missing_pct = fmax(
            report->missing_pct, 100 * fmax(expected_s - (double)total->present_s, 0) / expected_s);
        if (!report->has_state)
            report->at_s = MAX(report->at_s, total->last_s);
    }
}

struct targets_pass {
    struct join join;
    struct series_pass *traffic;
    struct series_totals totals[COUNT_OF(byte_ids)];
};

static int join_traffic(struct targets_pass *pass, struct error *err)
{
    struct join *join = &pass->join;
    if (series_pass_finish(pass->traffic, err) < 0)
        return err->code == ENOENT ? 0 : -1;

    const int64_t expected_s = series_expected_s(join->req, join->window);
    for (size_t i = 0; i < COUNT_OF(byte_ids); i++)
        join_totals(join, &pass->totals[i], byte_ids[i], (double)expected_s);
    return 0;
}

static int by_sort_key(const void *left, const void *right)
{
    const struct target_report *a = left, *b = right;
    return COMPARE(a->sort_key, b->sort_key);
}

struct targets_pass *targets_report_begin(struct request *req, const char *fs, struct window window)
{
    struct targets_pass *pass = arena_new(req->arena, struct targets_pass);
    pass->join = (struct join){ req, fs, window };
    pass->traffic = series_totals_begin(req, &(struct series_query){ fs, window }, byte_ids,
                                        COUNT_OF(byte_ids), pass->totals);
    return pass;
}

int targets_report_finish(struct targets_pass *pass, struct target_reports *reports,
                          struct error *err)
{
    struct join *join = &pass->join;
    *reports = (struct target_reports){ 0 };
    join->reports = reports;
    if (join_states(join, err) < 0 || join_traffic(pass, err) < 0) {
        series_pass_cancel(pass->traffic);
        return -1;
    }
    if (reports->count == 0)
        return fail(err, ENOENT, "nothing is known of the targets of %s from %s to %s", join->fs,
                    time_text(join->window.start_s, TIME_ISO).text,
                    time_text(join->window.end_s, TIME_ISO).text);
    vec_sort(reports, by_sort_key);
    return 0;
}

int targets_report(struct request *req, const char *fs, struct window window,
                   struct target_reports *reports, struct error *err)
{
    return targets_report_finish(targets_report_begin(req, fs, window), reports, err);
}

size_t target_column(const struct names *columns, const char *name)
{
    for (size_t i = 0; i < columns->count; i++)
        if (strcmp(columns->items[i], name) == 0 ||
            strcmp(series_target_name(columns->items[i]), name) == 0)
            return i;
    return SIZE_MAX;
}

int target_exists(struct request *req, const char *fs, struct window window, const char *name,
                  struct error *err)
{
    const struct series_query query = { fs, window };
    AUTO_SERIES struct series *series = series_open(req, &query, byte_ids, COUNT_OF(byte_ids), err);
    if (!series && err->code != ENOENT)
        return -1;
    for (size_t i = 0; series && i < series->count; i++)
        if (target_column(&series->tracks[i].columns, name) != SIZE_MAX)
            return 1;

    struct join join = { req, fs, window, &(struct target_reports){ 0 } };
    return join_states(&join, err) < 0 ? -1 : map_find(&join.by_name, slice_of(name)) != MAP_ABSENT;
}
