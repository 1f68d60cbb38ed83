/* jobs.h: the Lustre exporters' per-job counters, as Prometheus scraped them. */
#pragma once

#include "resolvers/request/request.h"

/* The raw samples of one counter, oldest first. Valid during the call only. */
struct job_counter {
    const char *target; /* snx11025-OST0000 */

    /* NULL for a series that each scrape of the target has, whatever the jobs do. It tells an idle
     * target from a scrape that failed. A scrape that never carries jobs gives no such series. */
    const char *jobid;

    /* read_bytes, write_bytes, read_ops, write_ops, or an operation such as open. */
    const char *counter;

    size_t count;
    const int64_t *at_ms;
    const double *values;
};

typedef int job_counter_fn(void *context, const struct job_counter *counter, struct error *err);

/* Whether the config has a server that may know of the jobs on `fs`. */
bool prometheus_has_jobs(const struct config *config, const char *fs);

/* Whether it has such counters in `window`, give or take an hour. Cheap enough for listings. */
int prometheus_jobs_exist(struct request *req, const char *fs, struct window window,
                          struct error *err);

/* Calls `use` for each series with samples in `window`, in no particular order. After a failover,
 * or where two scrapers watch one server, a target, job and counter come more than once. The whole
 * window is in memory at once, so keep it to an hour. */
int prometheus_job_counters(struct request *req, const char *fs, struct window window,
                            job_counter_fn *use, void *context, struct error *err);

/* The same for only the series whose `jobid` is NULL, which are far fewer. */
int prometheus_job_scrapes(struct request *req, const char *fs, struct window window,
                           job_counter_fn *use, void *context, struct error *err);
