#include "resolvers/storage/targets.h"

#include "common/map.h"
#include "connectors/lustre/target.h"
#include "resolvers/jobstats/series.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/request/fallback.h"
#include "resolvers/series/series.h"
#include "resolvers/sources/lustre/ost_map.h"
#include "resolvers/storage/filesystems.h"
#include "resolvers/storage/latency.h"

#include <math.h>

static const enum series_id byte_ids[] = { SERIES_READ_BYTES, SERIES_WRITE_BYTES };

struct join {
    struct request *req;
    const char *fs;
    struct window window;
    struct target_reports *reports;
    struct map by_name;
    const char *traffic_note;
    struct target_report whole; /* the fullness of a file system that has only one figure of it */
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

static struct target_report *report_named(struct join *join, const char *name)
{
    const size_t at = map_find(&join->by_name, slice_of(name));
    if (at != MAP_ABSENT)
        return &join->reports->items[at];
    struct slice fs;
    struct target target;
    return report_for(join, name,
                      lustre_target_parse(slice_of(name), &fs, &target) ? &target : NULL);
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
            sample.parts == PARTS_WHOLE
                ? &join->whole
                : report_for(join, target->id.name, has_index ? &target->id : NULL);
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
    join->whole.used_pct = join->whole.inodes_pct = NAN;
    if (last_moment(join, &at_s, err) < 0 || join_fullness(join, FULLNESS_BYTES, at_s, err) < 0 ||
        join_fullness(join, FULLNESS_INODES, at_s, err) < 0)
        return -1;
    return join_servers(join, at_s, err);
}

/* The whole is no row among targets. It has one where it is alone, or where its traffic has. */
static void join_whole(struct join *join)
{
    const bool has_row = map_find(&join->by_name, slice_of(SERIES_WHOLE)) != MAP_ABSENT;
    if (!join->whole.has_state || (join->reports->count > 0 && !has_row))
        return;
    struct target_report *report = report_named(join, SERIES_WHOLE);
    report->has_state = true;
    report->state = join->whole.state;
    report->used_pct = join->whole.used_pct;
    report->inodes_pct = join->whole.inodes_pct;
    report->at_s = join->whole.at_s;
}

static void join_totals(struct join *join, const struct series_totals *totals, enum series_id id,
                        double expected_s)
{
    vec_each(const struct series_total, total, totals) {
        struct target_report *report = report_named(join, series_target_name(total->column));
        *(id == SERIES_READ_BYTES ? &report->read_bytes : &report->write_bytes) = total->sum;
        report->notes = join->traffic_note;
        report->missing_pct = fmax(
            report->missing_pct, 100 * fmax(expected_s - (double)total->present_s, 0) / expected_s);
        if (!report->has_state)
            report->at_s = MAX(report->at_s, total->last_s);
    }
}

static void add_latency(void *context, const struct target_latency *reading)
{
    struct target_report *report = report_named(context, reading->name);
    for (enum request_kind kind = 0; kind < REQUEST_KINDS; kind++) {
        report->times[kind].requests += reading->kinds[kind].requests;
        report->times[kind].seconds += reading->kinds[kind].seconds;
    }
}

static int join_latency(struct join *join, struct error *err)
{
    return latency_each(
        &(struct latency_query){ join->req, join->fs, join->window, 0, add_latency, join }, err);
}

/* The targets that have job_stats. Logs have an index of them, but Prometheus has none, so it is
 * asked only if nothing else is known. */
static int join_job_stats(struct join *join, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct gap_finder gaps = gap_finder_start(&scratch, join->window, 0, join->req->now_s);
    const struct delta_query query = { join->req, join->fs, join->window, .gaps = &gaps };
    const int is_wanted = join->reports->count ? deltas_are_logged(&query, err) : 1;
    if (is_wanted <= 0 || deltas_each(&query, err) < 0)
        return is_wanted ? -1 : 0;
    for (size_t i = 0; i < gaps.targets.count; i++) {
        const struct target *target = gap_finder_target(&gaps, i);
        if (target)
            report_named(join, target->name);
    }
    return 0;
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
    const struct series_query query = { fs, window,
                                        .provider =
                                            traffic_provider(req, fs, window, TRAFFIC_BYTES) };
    pass->join.traffic_note = query.provider ? JOB_STATS_SERIES_NOTE : NULL;
    pass->traffic = series_totals_begin(req, &query, byte_ids, COUNT_OF(byte_ids), pass->totals);
    return pass;
}

int targets_report_finish(struct targets_pass *pass, struct target_reports *reports,
                          struct error *err)
{
    struct join *join = &pass->join;
    *reports = (struct target_reports){ 0 };
    join->reports = reports;
    if (join_states(join, err) < 0 || join_traffic(pass, err) < 0 ||
        join_job_stats(join, err) < 0 || join_latency(join, err) < 0) {
        series_pass_cancel(pass->traffic);
        return -1;
    }
    join_whole(join);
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

/* The columns of the series' last rows. */
static int join_last_columns(struct join *join, struct error *err)
{
    struct series_track tracks[COUNT_OF(byte_ids)];
    const int found = series_last(join->req, &(struct series_query){ join->fs, join->window },
                                  byte_ids, COUNT_OF(byte_ids), tracks, err);
    for (size_t i = 0; found > 0 && i < COUNT_OF(tracks); i++)
        vec_each(const char *, column, &tracks[i].columns)
            report_named(join, series_target_name(*column));
    return found < 0 && err->code != ENOENT ? -1 : 0;
}

int targets_list(struct request *req, const char *fs, struct window window, struct names *names,
                 struct error *err)
{
    struct target_reports reports = { 0 };
    struct join join = { req, fs, window, &reports };
    if (join_states(&join, err) < 0 || (reports.count == 0 && join_last_columns(&join, err) < 0) ||
        join_job_stats(&join, err) < 0)
        return -1;
    vec_sort(&reports, by_sort_key);
    vec_each(const struct target_report, report, &reports)
        names_add(req->arena, names, report->name);
    return 0;
}

static int join_columns(struct join *join, struct error *err)
{
    AUTO_SERIES struct series *series =
        series_open(join->req, &(struct series_query){ join->fs, join->window }, byte_ids,
                    COUNT_OF(byte_ids), err);
    for (size_t i = 0; series && i < series->count; i++)
        vec_each(const char *, column, &series->tracks[i].columns) {
            report_named(join, *column);
            report_named(join, series_target_name(*column));
        }
    return series || err->code == ENOENT ? 0 : -1;
}

/* A source that fails matters only if no other has the target. */
int target_exists(struct request *req, const char *fs, struct window window, const char *name,
                  struct error *err)
{
    static int (*const joins[])(struct join *, struct error *) = { join_columns, join_states,
                                                                   join_job_stats };
    struct join join = { req, fs, window, &(struct target_reports){ 0 } };
    struct fallback fallback = { req };
    bool is_found = false;
    for (size_t i = 0; i < COUNT_OF(joins) && !is_found; i++) {
        if (joins[i](&join, err) < 0)
            fallback_failed(&fallback, err);
        is_found = map_find(&join.by_name, slice_of(name)) != MAP_ABSENT;
    }
    return fallback_finish(&fallback, is_found, err) < 0 ? -1 : is_found;
}
