#include "resolvers/jobstats/stream.h"

#include "resolvers/sources/prometheus/jobs.h"

static int scrapes_exist(const struct delta_query *query, struct error *err)
{
    const struct window window = { query->window.start_s + 1,
                                   query->window.end_s + query->lookahead_s + 1 };
    if (!prometheus_has_jobs(query->req->config, query->fs))
        return 0;
    return prometheus_jobs_exist(query->req, query->fs, window, err);
}

int deltas_exist(const struct delta_query *query, struct error *err)
{
    const int found = deltas_are_logged(query, err);
    return found ? found : scrapes_exist(query, err);
}

int deltas_each(const struct delta_query *query, struct error *err)
{
    if (query->window.end_s + query->lookahead_s >= query->req->now_s)
        request_is_live(query->req); /* a sample that is merely late now will be missing later */
    int found = deltas_are_logged(query, err);
    if (found)
        return found < 0 ? -1 : deltas_from_logs(query, err);
    found = scrapes_exist(query, err);
    return found <= 0 ? found : deltas_from_prometheus(query, err);
}
