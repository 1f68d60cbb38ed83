/* tracker.h: keeps the worst figure of each check from a stream of samples.
 *
 * For each sample, oldest first, call health_begin_sample() and then health_observe() for each
 * figure in it. Then call health_report_make(). Memory grows with the number of targets,
 * servers and episodes, and not with the number of samples. */
#pragma once

#include "common/map.h"
#include "resolvers/analysis/health/episodes.h"

/* What one check has observed so far. */
struct health_check_state {
    bool has_value;
    struct health_observation worst;
    struct window during;
    struct names subjects;
    struct map subject_set;
    char worst_subject[256];
};

/* How well one input's samples cover the window. */
struct health_coverage {
    bool is_expected;        /* the site collects it here, so having no sample is a fault */
    const char *failure;     /* why its source could not be read, or NULL */
    int64_t newest_s;        /* or MISSING */
    VEC(struct window) gaps; /* within a window, the times over `max_age` without a sample */
    const char *target_gaps; /* for job_stats: a phrase that names the missing targets, or NULL */
};

struct health_tracker {
    struct arena *arena;
    const struct health_limits *limits;
    bool is_present;
    struct window window; /* no further than `now_s`; for the present, empty */
    int64_t now_s;

    struct health_coverage coverage[HEALTH_INPUTS];
    int64_t used_bytes, total_bytes;
    enum storage_kind kind; /* by what has been read so far */

    /* A stale sample must neither raise an alarm nor pass a check, so it is kept apart. */
    struct health_check_state fresh[HEALTH_CHECKS], stale[HEALTH_CHECKS];
    struct health_check_state *current; /* `fresh` or `stale`, for the current sample */

    struct fault_log faults[HEALTH_CHECKS];
    VEC(struct health_observation) counted; /* since the last health_observe() */

    enum health_input inputs[HEALTH_CHECKS]; /* that each check's figures come from */
    const char *skip_reasons[HEALTH_CHECKS]; /* NULL, or why figures that were there fell short */
};

/* A NULL `window` asks about the present. */
struct health_tracker *health_tracker_new(struct arena *arena, const struct health_limits *limits,
                                          const struct window *window, int64_t now_s);

int64_t health_max_age_s(const struct health_tracker *tracker, enum health_input input);
bool health_ignores_input(const struct health_tracker *tracker, enum health_input input);
bool health_ignores_target(const struct health_tracker *tracker, const char *name);

/* Notes that some data show the file system to be of this kind, at least. */
void health_note_kind(struct health_tracker *tracker, enum storage_kind kind);

/* Starts a sample that covers the time `covered`, which is empty for a sample of one moment. */
void health_begin_sample(struct health_tracker *tracker, enum health_input input,
                         struct window covered);

/* Starts the figures of one check that may come from several inputs, without adding to the input's
 * coverage. */
void health_begin_figures(struct health_tracker *tracker, enum health_check_id id,
                          enum health_input input, int64_t at_s);

/* Ignores a NAN value. If the value reaches a threshold, its subject is listed as at fault. */
void health_observe(struct health_tracker *tracker, enum health_check_id id,
                    struct health_observation seen);

/* For a check that counts targets or servers: gives one of them as the subject, which must last
 * until health_observe() has been given their number. */
void health_count(struct health_tracker *tracker, enum health_check_id id,
                  struct health_observation seen);
