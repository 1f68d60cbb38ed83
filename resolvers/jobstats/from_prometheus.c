/* job_stats from an exporter's per-job metrics. Prometheus hands out one counter at a time; they
 * are put back together as the readings that were scraped, so that the delta tracker sees what it
 * would have seen in a log. */
#include "connectors/lustre/target.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/request/recorder.h"
#include "resolvers/sources/prometheus/jobs.h"

#define LOOKBACK_S HOUR_S          /* for the scrape before the window */
#define LOOKAHEAD_S (5 * MINUTE_S) /* Prometheus itself calls a series stale after that */
#define HISTORY_S (31 * DAY_S)

/* The window is read in batches, whose length is adjusted to hold about this many points. */
#define BATCH_POINTS 500000
#define BATCH_MAX_POINTS 10000000

#define NO_JOB UINT32_MAX

struct point {
    int64_t at_ms;
    int64_t value;
    uint32_t job; /* NO_JOB says only that the target was scraped */
    uint32_t target : 24;
    uint32_t counter : 8;
};

struct batch {
    struct arena arena;
    struct map job_positions;
    struct names jobs;
    VEC(struct point) points;
};

static void batch_free(struct batch *batch)
{
    arena_free(&batch->arena);
}

static uint32_t intern_job(struct batch *batch, const char *id)
{
    const size_t i =
        map_intern(&batch->arena, &batch->job_positions, slice_of(id), batch->jobs.count);
    if (i == batch->jobs.count)
        names_add(&batch->arena, &batch->jobs, arena_strdup(&batch->arena, id));
    return (uint32_t)i;
}

static int take_counter(void *context, const struct job_counter *series, struct error *err)
{
    struct batch *batch = context;
    struct slice fs;
    struct target target;
    const int counter = series->jobid ? job_stats_counter(slice_of(series->counter)) : 0;
    if (counter < 0 || !lustre_target_parse(slice_of(series->target), &fs, &target))
        return 0;
    if (batch->points.count + series->count > BATCH_MAX_POINTS)
        return fail(err, EFBIG, "Prometheus has more than %d per-job samples in a few minutes",
                    BATCH_MAX_POINTS);

    const uint32_t job = series->jobid ? intern_job(batch, series->jobid) : NO_JOB;
    for (size_t i = 0; i < series->count; i++)
        if (series->values[i] >= 0 && series->values[i] < 0x1p63)
            *vec_push(&batch->arena, &batch->points) =
                (struct point){ series->at_ms[i], (int64_t)series->values[i], job,
                                target_rank(target) & 0xffffff, (uint8_t)counter };
    return 0;
}

static int compare_points(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    if (a->at_ms != b->at_ms)
        return COMPARE(a->at_ms, b->at_ms);
    return a->target != b->target ? COMPARE(a->target, b->target) : COMPARE(a->job, b->job);
}

struct replay {
    const struct delta_query *query;
    struct delta_tracker tracker;
    bool lacks_start; /* the totals have a past, which no scrape before the window shows */
    bool has_deltas;

    struct out *log; /* if set, the readings are written here and not visited */
    int64_t logged_s;
};

static void log_reading(struct replay *replay, int64_t at_s, struct job_stats_target *reading)
{
    if (at_s != replay->logged_s)
        out_printf(replay->log, "BEGIN %lld\n", (long long)at_s);
    replay->logged_s = at_s;
    reading->fs = config_backend_name(replay->query->req->config, replay->query->fs);
    job_stats_write(replay->log, reading);
}

/* Replays the reading that starts at `point`, and returns the point after it. */
static const struct point *replay_reading(struct replay *replay, const struct batch *batch,
                                          const struct point *point)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct point *first = point, *end = batch->points.items + batch->points.count;
    struct job_stats_target reading = {
        .id = lustre_target_of((enum target_role)(first->target >> 16), (uint16_t)first->target),
    };
    struct job_stats_entry *entry = NULL;
    for (; point < end && point->at_ms == first->at_ms && point->target == first->target; point++) {
        if (point->job == NO_JOB)
            continue;
        if (!entry || point->job != point[-1].job) {
            entry = vec_push(&scratch, &reading.entries);
            *entry = job_stats_blank(batch->jobs.items[point->job]);
        }
        entry->counters[point->counter] = MAX(entry->counters[point->counter], point->value);
    }

    const int64_t at_s = (first->at_ms + 999) / 1000;
    if (replay->log) {
        log_reading(replay, at_s, &reading);
        return point;
    }
    const struct target_delta delta =
        delta_tracker_update(&replay->tracker, reading.id.name, at_s, &reading);
    replay->has_deltas |= delta_deliver(replay->query, &delta, replay->lacks_start);
    return point;
}

static int replay_batch(struct replay *replay, struct window window, size_t *points,
                        struct error *err)
{
    CLEANUP(batch_free) struct batch batch = { 0 };
    if (prometheus_job_counters(replay->query->req, replay->query->fs, window, take_counter, &batch,
                                err) < 0)
        return -1;
    vec_sort(&batch.points, compare_points);
    *points = batch.points.count;
    for (size_t i = 0; i < batch.points.count;)
        i = (size_t)(replay_reading(replay, &batch, &batch.points.items[i]) - batch.points.items);
    return 0;
}

static int replay_window(struct replay *replay, struct window window, struct error *err)
{
    recorder_add_span(replay->query->req,
                      (struct recorded_span){ DELTAS_FROM_PROMETHEUS, replay->query->fs, window });
    int64_t length_s = 5 * MINUTE_S;
    while (window.start_s < window.end_s) {
        const struct window part = { window.start_s, MIN(window.start_s + length_s, window.end_s) };
        size_t points;
        if (replay_batch(replay, part, &points, err) < 0)
            return -1;
        window.start_s = part.end_s;
        if (points > BATCH_POINTS)
            length_s = MAX(length_s / 2, MINUTE_S);
        else if (points < BATCH_POINTS / 2)
            length_s = MIN(length_s * 2, HOUR_S);
    }
    return 0;
}

static int replay_lead_in(struct replay *replay, struct error *err)
{
    const struct delta_query *query = replay->query;
    const int64_t start_s = query->window.start_s - LOOKBACK_S;
    if (replay_window(replay, (struct window){ start_s, query->window.start_s + 1 }, err) < 0)
        return -1;
    if (replay->tracker.targets.count)
        return 0;
    const struct window history = { start_s - HISTORY_S,
                                    start_s - HOUR_S }; /* the search is up to an hour wider */
    const int has_history = prometheus_jobs_exist(query->req, query->fs, history, err);
    replay->lacks_start = has_history > 0;
    if (replay->lacks_start)
        request_note(query->req,
                     "Prometheus has no per-job samples of %s in the hour before %s; so what came "
                     "before the next sample is left out",
                     query->fs, time_text(query->window.start_s, TIME_ISO).text);
    return MIN(has_history, 0);
}

int deltas_from_prometheus(const struct delta_query *query, struct error *err)
{
    const int64_t end_s = query->window.end_s + MIN(query->lookahead_s, LOOKAHEAD_S);
    const struct window window = { query->window.start_s + 1, MIN(end_s, query->req->now_s) + 1 };
    struct replay replay = { query };
    request_asked_until(query->req, end_s);
    const bool has_failed =
        replay_lead_in(&replay, err) < 0 || replay_window(&replay, window, err) < 0;
    delta_tracker_free(&replay.tracker);
    return has_failed ? -1 : replay.has_deltas;
}

int deltas_save_prometheus(struct request *req, const char *fs, struct window window,
                           struct out *out, struct error *err)
{
    struct replay replay = { &(struct delta_query){ req, fs }, .log = out, .logged_s = MISSING };
    return replay_window(&replay, window, err) < 0 ? -1 : replay.logged_s != MISSING;
}
