#include "resolvers/health/health.h"

#include "resolvers/health/inputs.h"
#include "resolvers/jobs/redact.h"
#include "resolvers/storage/filesystems.h"

#define MOST_SALVAGED_DAYS 366

static health_feed_fn *const readers[HEALTH_FEEDS] = {
    [HEALTH_SPACE] = health_read_fullness,
    [HEALTH_INODES] = health_read_fullness,
    [HEALTH_MAP] = health_read_map,
    [HEALTH_SERIES] = health_read_series,
};

/* One damaged file fails a whole window, which must not hide what its other days show. */
static void salvage_days(const struct health_query *whole)
{
    const struct window window = whole->watch->window;
    const int32_t last = day_of(window.end_s - 1);
    const int32_t first = MAX(day_of(window.start_s), last - MOST_SALVAGED_DAYS + 1);
    struct health_query part = *whole;
    for (int32_t day = first; day <= last && first < last; day++) {
        struct error err;
        part.window = window_common(window, day_window(day));
        if (readers[part.feed](&part, &err) < 0 && error_is_outage(&err))
            return;
    }
}

static void read_feed(const struct health_query *query)
{
    const enum health_feed feed = query->feed;
    struct request *req = query->req;
    struct health_watch *watch = query->watch;
    if (watch->window.end_s >= req->now_s - health_max_age_s(watch, feed))
        request_is_live(req); /* samples that are merely late now will be missing later */

    struct error err;
    if (readers[feed](query, &err) == 0)
        return;
    request_do_without(req, &err);
    watch->coverage[feed].failure = redact_message(req, NULL, arena_strdup(req->arena, err.text));
    if (err.code == EIO && !watch->is_present)
        salvage_days(query);
}

static struct health_report examine(struct request *req, const char *fs,
                                    const struct window *window)
{
    struct health_watch *watch =
        health_watch_new(req->arena, health_limits_of(req->config, fs), window, req->now_s);
    struct health_query query = { req, fs, watch, window ? *window : watch->window };
    for (query.feed = 0; query.feed < HEALTH_FEEDS; query.feed++)
        if (!health_ignores_feed(watch, query.feed))
            read_feed(&query);
    return health_judge(watch, fs);
}

struct health_report health_now(struct request *req, const char *fs)
{
    return examine(req, fs, NULL);
}

struct health_report health_during(struct request *req, const char *fs, struct window window)
{
    return examine(req, fs, &window);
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
