/* stream.h: a file system's job_stats as a stream of deltas, from logs or from Prometheus. */
#pragma once

#include "resolvers/files/sample_logs.h"
#include "resolvers/jobstats/deltas.h"

typedef void delta_fn(void *context, const struct target_delta *delta);

struct delta_query {
    struct request *req;
    const char *fs;
    struct window window; /* readings count if they are after its start and not after its end */
    int64_t lookahead_s;  /* and so does each target's first one within this time after its end */
    delta_fn *visit;
    void *context;
};

/* Visits the deltas in order of time. Returns 1, or 0 if there are none. */
int deltas_from_logs(const struct delta_query *query, struct error *err);
int deltas_from_prometheus(const struct delta_query *query, struct error *err);

/* The provider under which a recorder has the spans that came from Prometheus. */
#define DELTAS_FROM_PROMETHEUS "prometheus jobs"

struct sample_logs jobstats_logs(struct request *req, const char *fs);

/* Writes what Prometheus scraped in `window` as a stamped log. Returns 1, or 0 if it
 * has nothing. */
int deltas_save_prometheus(struct request *req, const char *fs, struct window window,
                           struct out *out, struct error *err);

/* Whether deltas_from_logs() would find any. */
int deltas_are_logged(const struct delta_query *query, struct error *err);

/* Visits `delta` if the query asks for it, and says whether it does. With `lacks_start`, the totals
 * have a past that no earlier reading shows, so a target's first reading is not visited. */
static inline bool delta_deliver(const struct delta_query *query, const struct target_delta *delta,
                                 bool lacks_start)
{
    const bool is_wanted = delta->at_s > query->window.start_s &&
                           (delta->at_s <= query->window.end_s ||
                            (query->lookahead_s && delta->since_s < query->window.end_s));
    if (is_wanted && (delta->since_s != MISSING || !lacks_start))
        query->visit(query->context, delta);
    return is_wanted;
}
