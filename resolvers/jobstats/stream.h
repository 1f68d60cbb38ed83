/* stream.h: a file system's job_stats as a stream of deltas, from logs or from Prometheus. */
#pragma once

#include "connectors/lustre/jobid_name.h"
#include "resolvers/files/sample_logs.h"
#include "resolvers/jobstats/deltas.h"
#include "resolvers/jobstats/gaps.h"
#include "resolvers/jobstats/jobstats.h"

extern const struct source job_stats_source;

typedef void delta_fn(void *context, const struct target_delta *delta);

struct delta_query {
    struct request *req;
    const char *fs;
    struct window window; /* readings count if they are after its start and not after its end */
    int64_t lookahead_s;  /* and so does each target's first one within this time after its end */
    delta_fn *visit;      /* NULL if only the times of the readings are wanted, which is cheaper */
    void *context;
    struct gap_finder *gaps; /* is given the time of every reading */

    /* If it is set, a delta's `jobs` may lack the ids that it refuses, which is cheaper. */
    bool (*wants_id)(void *context, const char *id);
};

/* Visits the deltas in order of time. Returns 1, or 0 if it visited none. */
int deltas_from_logs(const struct delta_query *query, struct error *err);
int deltas_from_prometheus(const struct delta_query *query, struct error *err);

/* The same, from the logs if they have a sample in the window, and otherwise from Prometheus. */
int deltas_each(const struct delta_query *query, struct error *err);

/* Whether deltas_each() may find any. Cheap enough for a listing. */
int deltas_exist(const struct delta_query *query, struct error *err);

/* Joins `notes` to what the samples lack, or gives NULL if there is nothing to say. */
const char *deltas_notes(struct gap_finder *gaps, int64_t unsized_ops, struct names notes);

/* A `wants_id` for those who need only the totals. */
bool deltas_want_no_id(void *context, const char *id);

/* The delta's target, and the same as a number of growth.h. */
struct target delta_target(const struct target_delta *delta);
uint32_t delta_target_number(const struct target_delta *delta);

/* Servers are not all read in the same second. A round takes one delta from each target, and so
 * ends when one of them is read again. A zeroed one has not been opened. */
struct round {
    bool is_open;
    int64_t opened_s; /* the time of its first delta */
};

/* Says whether `delta` is the first of a round, which then replaces `round`. */
bool delta_opens_round(const struct target_delta *delta, struct round *round);

/* The provider under which a recorder has the spans that came from Prometheus. */
#define DELTAS_FROM_PROMETHEUS "prometheus jobs"

struct sample_logs jobstats_logs(struct request *req, const char *fs);
const struct jobid_name *jobstats_jobid_name(const struct config *config, const char *fs);

/* Writes what Prometheus scraped in `window` as a stamped log. Returns 1, or 0 if it
 * has nothing. */
int deltas_save_prometheus(struct request *req, const char *fs, struct window window,
                           struct out *out, struct error *err);

/* Whether deltas_from_logs() would find any. */
int deltas_are_logged(const struct delta_query *query, struct error *err);

/* Visits `delta` if the query asks for it, and says whether it does. */
static inline bool delta_deliver(const struct delta_query *query, const char *target,
                                 const struct target_delta *delta)
{
    const bool is_wanted = delta->at_s > query->window.start_s &&
                           (delta->at_s <= query->window.end_s ||
                            (query->lookahead_s && delta->since_s < query->window.end_s));
    if (is_wanted && delta->since_s == MISSING && delta->has_grown)
        gap_finder_report(query->gaps, GAP_FIRST_SAMPLE, target, delta->at_s);
    if (is_wanted)
        query->visit(query->context, delta);
    return is_wanted;
}
