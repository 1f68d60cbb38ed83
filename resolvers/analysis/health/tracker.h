/* watch.h: keeps the worst of a stream of samples, and turns that into a report.
 *
 * For each sample, oldest first: health_cover(), then health_observe() for each figure in it.
 * Memory grows with the number of targets and servers, and not with the number of samples. */
#pragma once

#include "common/map.h"
#include "resolvers/analysis/health/checks.h"

/* All that one check has seen. */
struct health_reading {
    bool is_made;
    struct health_observation worst;
    struct window during;
    struct names subjects;
    struct map blamed;
    char worst_subject[256];
};

/* How well one feed covers the time in question. */
struct health_coverage {
    bool is_expected;    /* the site collects it for this file system, so that none is a fault */
    const char *failure; /* why its source could not be read, or NULL */
    int64_t newest_s;    /* or MISSING */
    struct window longest_gap;
};

struct health_watch {
    struct arena *arena;
    const struct health_limits *limits;
    bool is_present;
    struct window window; /* no further than `now_s`; for the present, empty */
    int64_t now_s;

    struct health_coverage coverage[HEALTH_FEEDS];
    int64_t used_bytes, total_bytes;

    /* A stale sample must neither raise an alarm nor vouch for anything, so it is kept apart. */
    struct health_reading fresh[HEALTH_CHECKS], stale[HEALTH_CHECKS];
    struct health_reading *readings; /* those of the sample in hand */
};

/* A NULL `window` asks about the present. */
struct health_watch *health_watch_new(struct arena *arena, const struct health_limits *limits,
                                      const struct window *window, int64_t now_s);

int64_t health_max_age_s(const struct health_watch *watch, enum health_feed feed);
bool health_ignores_feed(const struct health_watch *watch, enum health_feed feed);
bool health_ignores_target(const struct health_watch *watch, const char *name);

/* Starts a sample that speaks for `covered`, which is empty for a snapshot. */
void health_cover(struct health_watch *watch, enum health_feed feed, struct window covered);

/* A NAN value is passed over. Its subject is blamed if it reaches a threshold. */
void health_observe(struct health_watch *watch, enum health_check_id id,
                    struct health_observation seen);

/* For the checks that count: names one of those counted. */
void health_add_subject(struct health_watch *watch, enum health_check_id id, const char *subject);

/* OK, WARN or CRIT. */
enum health_status health_grade(const struct health_limits *limits, enum health_check_id id,
                                double value);
