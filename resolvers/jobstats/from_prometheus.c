/* job_stats from an exporter's per-job metrics. Prometheus hands out one counter at a time; they
 * are put back together as the readings that were scraped, so that the delta tracker sees what it
 * would have seen in a log. */
#include "connectors/lustre/target.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/request/recorder.h"
#include "resolvers/series/memo.h"
#include "resolvers/sources/prometheus/jobs.h"

#define LOOKAHEAD_S (5 * MINUTE_S) /* Prometheus itself calls a series stale after that */
#define HISTORY_S (31 * DAY_S)     /* how far back a target's earlier scrapes are looked for */

/* Every replay begins with this lead-in to the window. It is enough for a target that has a scrape
 * within MARGIN_S of each of its ends. */
#define MARGIN_S (10 * MINUTE_S)
#define LEAD_IN_S (DELTAS_REPLAY_S + (2 * MARGIN_S))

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

/* An exporter may pass on Lustre's escapes, with or without the quotes around them. */
static uint32_t intern_job(struct batch *batch, const char *id)
{
    if (strstr(id, "\\x") && *id != '"')
        id = arena_printf(&batch->arena, "\"%s\"", id);
    if (*id == '"')
        id = job_stats_unquote(&batch->arena, slice_of(id));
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

static struct target target_of(uint32_t rank)
{
    return lustre_target_of((enum target_role)(rank >> 16), (uint16_t)rank);
}

/* Reads a batch and sorts it. For `only_times` one series of each target will do, if it has one. */
static int read_batch(const struct delta_query *query, struct window window, bool only_times,
                      struct batch *batch, struct error *err)
{
    if (only_times &&
        prometheus_job_scrapes(query->req, query->fs, window, take_counter, batch, err) < 0)
        return -1;
    if (batch->points.count == 0 &&
        prometheus_job_counters(query->req, query->fs, window, take_counter, batch, err) < 0)
        return -1;
    vec_sort(&batch->points, compare_points);
    return 0;
}

struct replay {
    const struct delta_query *query;
    struct delta_tracker tracker;
    bool has_deltas;

    /* By rank, the targets with a scrape at the start of the lead-in, and those whose past the
     * tracker has. For the others, the time from `searched_s` on has been searched. */
    struct map early, known;
    int64_t searched_s;
    const struct map *only; /* if set, the readings of other targets are skipped */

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
    const uint32_t rank = first->target;
    struct job_stats_target reading = { .id = target_of(rank) };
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
    if (replay->only && map_find(replay->only, SLICE_OF_OBJECT(rank)) == MAP_ABSENT)
        return point;
    const struct delta_query *query = replay->query;
    if (at_s < query->window.start_s - LEAD_IN_S + MARGIN_S)
        map_add(query->req->arena, &replay->early, SLICE_OF_OBJECT(rank));
    else if (at_s > query->window.start_s - MARGIN_S && at_s <= query->window.start_s &&
             map_find(&replay->early, SLICE_OF_OBJECT(rank)) != MAP_ABSENT)
        map_add(query->req->arena, &replay->known, SLICE_OF_OBJECT(rank));
    gap_finder_add(query->gaps, reading.id, at_s);
    if (query->visit) {
        const struct target_delta delta =
            delta_tracker_update(&replay->tracker, reading.id.name, at_s, &reading);
        replay->has_deltas |= delta_deliver(query, reading.id.name, &delta);
    }
    return point;
}

static int replay_earlier(struct replay *replay, int64_t since_s, const uint32_t *until_rank,
                          struct error *err);

static int replay_batch(struct replay *replay, struct window window, size_t *points,
                        struct error *err)
{
    const struct delta_query *query = replay->query;
    CLEANUP(batch_free) struct batch batch = { 0 };
    if (read_batch(query, window, !query->visit && !replay->log, &batch, err) < 0)
        return -1;
    *points = batch.points.count;
    const bool is_in_window = query->visit && window.start_s > query->window.start_s;
    for (size_t i = 0; i < batch.points.count;) {
        const uint32_t rank = batch.points.items[i].target;
        if (is_in_window &&
            replay_earlier(replay, query->window.start_s - HISTORY_S, &rank, err) < 0)
            return -1;
        i = (size_t)(replay_reading(replay, &batch, &batch.points.items[i]) - batch.points.items);
    }
    return 0;
}

static int replay_window(struct replay *replay, struct window window, struct error *err)
{
    recorder_add_span(replay->query->req,
                      (struct recorded_span){ DELTAS_FROM_PROMETHEUS, replay->query->fs, window });
    int64_t length_s = replay->query->visit || replay->log ? 5 * MINUTE_S : 20 * MINUTE_S;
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

struct last_scrape {
    int64_t rank;
    int64_t at_s;
};

struct scrape_search {
    const char *fs;
    struct window window;
};

static int make_last_scrapes(struct request *req, const void *context, struct slice *bytes,
                             struct error *err)
{
    const struct scrape_search *search = context;
    CLEANUP(batch_free) struct batch batch = { 0 };
    if (read_batch(&(struct delta_query){ req, search->fs }, search->window, true, &batch, err) < 0)
        return -1;
    struct map seen = { 0 };
    VEC(struct last_scrape) found = { 0 };
    for (size_t i = batch.points.count; i-- > 0;) {
        const struct last_scrape last = { batch.points.items[i].target,
                                          batch.points.items[i].at_ms / 1000 };
        if (map_add(&batch.arena, &seen, SLICE_OF_OBJECT(last.rank)))
            *vec_push(req->arena, &found) = last;
    }
    *bytes = (struct slice){ found.count ? (const char *)found.items : "",
                             found.count * sizeof *found.items };
    return 0;
}

/* Replays afresh the targets whose last scrape before the lead-in is in `window`. */
static int replay_last_scraped(struct replay *replay, struct window window, struct error *err)
{
    struct request *req = replay->query->req;
    const struct scrape_search search = { replay->query->fs, window };
    const char *key = series_memo_key(req, "prometheus last scrapes", search.fs, window);
    struct slice bytes;
    if (request_memo(req, key, make_last_scrapes, &search, &bytes, err) < 0)
        return -1;

    const struct last_scrape *scrapes = (const void *)bytes.data;
    struct map found = { 0 };
    int64_t earliest_s = window.end_s;
    for (size_t i = 0; i < bytes.size / sizeof *scrapes; i++) {
        const uint32_t rank = (uint32_t)scrapes[i].rank;
        if (map_add(req->arena, &replay->known, SLICE_OF_OBJECT(rank))) {
            map_add(req->arena, &found, SLICE_OF_OBJECT(rank));
            earliest_s = MIN(earliest_s, scrapes[i].at_s);
        }
    }
    if (found.count == 0)
        return 0;
    const int64_t start_s = replay->query->window.start_s;
    const struct window past = { earliest_s - DELTAS_REPLAY_S - MARGIN_S, window.end_s };
    const struct window lead_in = { start_s - LEAD_IN_S + MARGIN_S, start_s + 1 };
    replay->only = &found;
    const bool has_failed =
        replay_window(replay, past, err) < 0 || replay_window(replay, lead_in, err) < 0;
    replay->only = NULL;
    return has_failed ? -1 : 0;
}

/* Goes back an hour at a time for the targets that are not known yet. It stops at `since_s`, or
 * once the target `until_rank`, which may be NULL, is known. */
static int replay_earlier(struct replay *replay, int64_t since_s, const uint32_t *until_rank,
                          struct error *err)
{
    const struct delta_query *query = replay->query;
    while (replay->searched_s > since_s &&
           !(until_rank && map_find(&replay->known, SLICE_OF_OBJECT(*until_rank)) != MAP_ABSENT)) {
        const int64_t end_s = replay->searched_s;
        const struct window day = day_window(day_of(end_s - 1));
        const int has_jobs = prometheus_jobs_exist(query->req, query->fs, day, err);
        replay->searched_s =
            day.start_s + (has_jobs ? (end_s - 1 - day.start_s) / HOUR_S * HOUR_S : 0);
        if (has_jobs < 0 ||
            (has_jobs &&
             replay_last_scraped(replay, (struct window){ replay->searched_s, end_s }, err) < 0))
            return -1;
    }
    return 0;
}

int deltas_from_prometheus(const struct delta_query *query, struct error *err)
{
    const int64_t start_s = query->window.start_s + 1;
    const int64_t end_s = query->window.end_s + (query->visit ? MIN(query->lookahead_s, LOOKAHEAD_S)
                                                              : query->lookahead_s);
    const struct window lead_in = { query->window.start_s - LEAD_IN_S, start_s };
    const struct window window = { start_s, MIN(end_s, query->req->now_s) + 1 };
    struct replay replay = { query, .searched_s = lead_in.start_s + MARGIN_S };
    request_asked_until(query->req, end_s);
    query->gaps->until_s = MIN(query->gaps->until_s, end_s);
    const bool has_failed = replay_window(&replay, lead_in, err) < 0 ||
                            replay_earlier(&replay, start_s - GAPS_MEMORY_S, NULL, err) < 0 ||
                            replay_window(&replay, window, err) < 0;
    delta_tracker_free(&replay.tracker);
    return has_failed ? -1 : replay.has_deltas;
}

int deltas_save_prometheus(struct request *req, const char *fs, struct window window,
                           struct out *out, struct error *err)
{
    struct replay replay = { &(struct delta_query){ req, fs }, .log = out, .logged_s = MISSING };
    return replay_window(&replay, window, err) < 0 ? -1 : replay.logged_s != MISSING;
}
