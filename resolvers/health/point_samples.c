#include "resolvers/health/point_samples.h"

#include "resolvers/files/sample_logs.h"

/* The search for the newest sample of any age fails at a damaged log, also for a file system that
 * was never in the logs. So the recent past is asked first, and old damage is stepped over. */
static int fetch_latest(const struct point_samples *s, struct error *err)
{
    struct request *req = s->query->req;
    int64_t stamp_s;
    int found = s->fetch(s->context, req->now_s, &stamp_s, err);
    if (found != 0)
        return found;
    found = s->fetch(s->context, LATEST_SAMPLE, &stamp_s, err);
    if (found >= 0 || err->code != EIO)
        return found;

    request_do_without(req, err);
    for (int64_t days = 1; days <= SAMPLE_LOGS_MAX_STEPS_BACK; days++)
        if (s->fetch(s->context, req->now_s - (days * DAY_S), &stamp_s, err) > 0)
            return 1;
    return 0;
}

/* A window too short to hold a sample has the state that it began with. */
static int read_empty_window(const struct point_samples *s, struct error *err)
{
    const struct health_query *query = s->query;
    const int64_t start_s = query->window.start_s;
    int64_t stamp_s = 0;
    int found = start_s > query->req->now_s ? 0 : s->fetch(s->context, start_s, &stamp_s, err);
    if (found > 0 && start_s - stamp_s <= health_max_age_s(query->tracker, query->input)) {
        s->observe(s->context);
        return 1;
    }

    /* No sample applies. All that remains is to find out whether the site collects this input. */
    if (found == 0)
        found = fetch_latest(s, err);
    if (found < 0)
        request_do_without(query->req, err);
    query->tracker->coverage[query->input].is_expected |= found > 0 && s->has_history(s->context);
    return 0;
}

int point_samples_read(const struct point_samples *samples, struct error *err)
{
    if (!samples->query->tracker->is_present) {
        const int found = samples->each(samples->context, err);
        return found != 0 ? found : read_empty_window(samples, err);
    }
    const int found = fetch_latest(samples, err);
    if (found > 0)
        samples->observe(samples->context);
    return found;
}
