/* deltas.h: from job_stats' running totals to what each id did between two readings of a target.
 *
 * A server forgets an entry that has been idle, and starts it again from zero. That shows as a new
 * start_time, a total that fell, a smallest request that grew or a largest that shrank; whichever
 * it is, all of the new totals count. A reading can also lack an entry that is alive, so an absent
 * entry is remembered for an hour. Memory is that of an hour's entries on each target. */
#pragma once

#include "common/calendar.h"
#include "common/map.h"
#include "common/out.h"
#include "connectors/lustre/job_stats.h"
#include "resolvers/jobstats/job_load.h"

#define DELTAS_CLEANUP_S (10 * MINUTE_S) /* Lustre's default job_cleanup_interval */
#define DELTAS_KEEP_S HOUR_S

/* A delta is the same wherever the replay began, provided that it began with a reading more than
 * this long before the target's previous one. The last part shows whether an entry had been idle.
 */
#define DELTAS_REPLAY_S (DELTAS_KEEP_S + (2 * DELTAS_CLEANUP_S))

/* A zeroed tracker is empty. */
struct delta_tracker {
    struct arena arena;
    struct arena result; /* holds the last delta */
    struct map names;
    VEC(struct target_counters *) targets;
};

void delta_tracker_free(struct delta_tracker *tracker);
#define AUTO_DELTA_TRACKER CLEANUP(delta_tracker_free)

struct job_delta {
    const char *id;
    struct job_load load;
};

struct target_delta {
    int64_t since_s; /* the target's previous reading; if MISSING, growth is counted from zero */
    int64_t at_s;
    enum target_role role;
    uint16_t index;        /* of the target, among those of its role */
    bool is_unnamed;       /* the log does not name it, and `index` is only its position */
    bool has_grown;        /* some id did something */
    struct job_load total; /* of all ids */
    VEC(struct job_delta)
    jobs; /* only of ids that did something, and perhaps only of wanted ones */

    /* For an MDT, the total's `metadata_ops` by kind, from the counter JOB_STATS_FIRST_OP on. */
    int64_t operations[JOB_STATS_COUNTERS - JOB_STATS_FIRST_OP];
};

/* Adds a reading of the target called `name`. One that is older than the one before starts the
 * target afresh. The result lasts until the next call, and its ids are those of `reading`. */
struct target_delta delta_tracker_update(struct delta_tracker *tracker, const char *name,
                                         int64_t at_s, const struct job_stats_target *reading);

/* Writes what is remembered of the targets that were last read at `since_s` or later. */
void delta_tracker_save(const struct delta_tracker *tracker, int64_t since_s, struct out *out);

/* Takes that off the front of `bytes`, into an empty tracker. */
void delta_tracker_load(struct delta_tracker *tracker, struct slice *bytes);
