/* ost_correlation.h: whether the files on some OST were slower than the others of their run.
 *
 * For one run this is Pearson's r between each file's speed and the share of it that is on the
 * OST. Runs are pooled only after each has been centred and scaled by itself, so that a fast
 * program cannot hide a slow OST, and memory depends on the number of OSTs alone. */
#pragma once

#include "common/vec.h"
#include "connectors/darshan/id_map.h"

#define OST_CORRELATION_MIN_FILES 3 /* in a run; two points always lie on a line */

/* One file of one run. One without bytes, time or OSTs is ignored. */
struct ost_observation {
    double bytes;
    double time_s;
    const uint16_t *osts; /* distinct */
    size_t ost_count;
};

enum ost_verdict {
    OST_SLOW,
    OST_OK, /* these files show nothing against it, which is no proof of health */
    OST_FAST,
};

const char *ost_verdict_key(enum ost_verdict verdict); /* "slow", "ok" or "fast" */

struct ost_finding {
    const char *filesystem;
    uint16_t index;
    enum ost_verdict verdict;
    double correlation;
    double log_p;          /* the natural logarithm of the p-value, uncorrected */
    double relative_speed; /* of the files on it, over that of the others; or NAN */
    double bytes;          /* a file's bytes are shared equally among its OSTs */
    int64_t files, runs;

    /* If one run alone shows it to be slow: the clearest such run, whose figures these are. */
    const char *witness;
    double file_time_s;  /* the mean time of the files on it, */
    double other_time_s; /* and of the other files of the same runs; NAN if there are none */
};
struct ost_findings VEC_OF(struct ost_finding);

/* Start with a zeroed struct, and set `arena`. */
struct ost_correlation {
    struct arena *arena;
    struct names filesystems;
    struct id_map by_ost;
    VEC(struct ost_evidence) osts;
    int64_t tests;
};

/* Adds one run's files on one file system. The names are copied if they need to be kept. */
void ost_correlation_add(struct ost_correlation *all, const char *filesystem, const char *run,
                         const struct ost_observation *files, size_t count);

/* Slow OSTs first, then by rising correlation. An OST is left out if its share, or the speed, was
 * the same for all files of each run that used it, or if no such run had enough files. */
struct ost_findings ost_correlation_finish(const struct ost_correlation *all);
