/* series.h: time series made from job_stats, for a window in which a file system has no other.
 *
 * They count only I/O that carries a job id, so they are not among a file system's providers, and
 * neither health nor a job's share of the traffic is judged by them. A file that can do with them
 * asks for them here, has them for its whole window or not at all, and says so.
 *
 * They have the OSTs' bytes and the MDTs' operations in rows of a minute. What a target did between
 * two samples is spread evenly over that time. */
#pragma once

#include "resolvers/series/series.h"

#define JOB_STATS_SERIES_NOTE "from job_stats: only I/O that carries a job id"
#define JOB_STATS_SERIES_SENTENCE \
    "The figures come from Lustre's job_stats, which count only I/O that carries a job id."

/* The datasets that a file is made from. */
enum traffic_kind {
    TRAFFIC_BYTES,
    TRAFFIC_OPERATIONS,
    TRAFFIC_ANY, /* those, and the servers' CPU load */
};

/* For a query's `provider`: that of job_stats if they have some of `kind` in the window and the
 * file system's own series have none, and otherwise NULL. */
const struct series_provider *traffic_provider(struct request *req, const char *fs,
                                               struct window window, enum traffic_kind kind);

/* Whether either has some. Cheap enough for a listing. */
int traffic_exists(struct request *req, const char *fs, struct window window,
                   enum traffic_kind kind, struct error *err);

/* Whether job_stats have some of any kind; likewise. */
int traffic_of_jobs_exists(struct request *req, const char *fs, struct window window,
                           struct error *err);
