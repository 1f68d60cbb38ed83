#include "resolvers/health/health.h"

#include "resolvers/health/inputs.h"
#include "resolvers/jobs/redact.h"
#include "resolvers/storage/filesystems.h"

#define MAX_SEPARATE_DAYS 366

static health_input_fn *const readers[HEALTH_INPUTS] = {
    [HEALTH_SPACE] = health_read_fullness,
    [HEALTH_INODES] = health_read_fullness,
    [HEALTH_MAP] = health_read_map,
    [HEALTH_SERIES] = health_read_series,
    [HEALTH_JOB_STATS] = health_read_job_stats,
};

/* One damaged file fails a whole window, which must not hide what its other days show. */
static void read_days_separately(const struct health_query *whole)
{
    const struct window window = whole->tracker->window;
    const int32_t last = day_of(window.end_s - 1);
    const int32_t first = MAX(day_of(window.start_s), last - MAX_SEPARATE_DAYS + 1);
    struct health_query part = *whole;
    for (int32_t day = first; day <= last && first < last; day++) {
        struct error err;
        part.window = window_common(window, day_window(day));
        if (readers[part.input](&part, &err) < 0 && error_is_outage(&err))
            return;
    }
}

static void read_input(const struct health_query *query)
{
    const enum health_input input = query->input;
    struct request *req = query->req;
    struct health_tracker *tracker = query->tracker;
    if (tracker->window.end_s >= req->now_s - health_max_age_s(tracker, input))
        request_is_live(req); /* samples that are merely late now will be missing later */

    struct error err;
    if (readers[input](query, &err) == 0)
        return;
    request_do_without(req, &err);
    tracker->coverage[input].failure =
        redact_message(req, NULL, arena_strdup(req->arena, err.text));
    if (err.code == EIO && !tracker->is_present)
        read_days_separately(query);
}

static struct health_report make_report(struct request *req, const char *fs,
                                        const struct window *window)
{
    struct health_tracker *tracker =
        health_tracker_new(req->arena, health_limits_of(req->config, fs), window, req->now_s);
    struct health_query query = { req, fs, tracker, window ? *window : tracker->window };
    for (query.input = 0; query.input < HEALTH_INPUTS; query.input++)
        if (!health_ignores_input(tracker, query.input))
            read_input(&query);
    return health_report_make(tracker, fs);
}

struct health_report health_now(struct request *req, const char *fs)
{
    return make_report(req, fs, NULL);
}

struct health_report health_during(struct request *req, const char *fs, struct window window)
{
    return make_report(req, fs, &window);
}

int health_of_all(struct request *req, struct health_reports *reports, struct error *err)
{
    struct names names = { 0 };
    request_is_live(req);
    if (filesystems_list(req, &names, err) < 0)
        return -1;
    vec_each(const char *, fs, &names)
        *vec_push(req->arena, reports) = health_now(req, *fs);
    return 0;
}
