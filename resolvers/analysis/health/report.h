/* report.h: the findings about a file system's health.
 *
 * Every sentence is complete, on one line and safe for a terminal: names from a source have been
 * through plain_text(). HTML must still escape it. None names a user or a job. */
#pragma once

#include "common/calendar.h"
#include "resolvers/analysis/storage_kind.h"

/* From least to most severe. An unknown state is worse than a warning, and does not hide what is
 * known to be critical. */
enum health_status {
    HEALTH_OK,
    HEALTH_WARN,
    HEALTH_UNKNOWN,
    HEALTH_CRIT,
    HEALTH_STATUSES,
};

/* "OK", "WARN", "UNKNOWN" and "CRIT". */
const char *health_status_name(enum health_status status);

/* The result of one check. Numbers that do not apply are NAN or MISSING. */
struct health_finding {
    const char *code; /* "ost_full"; stable, and listed in docs/health.md */
    enum health_status status;
    const char *evidence; /* "OST0007 is 93.1% full, with 1.20 TiB left." */
    const char *remedy;   /* NULL if the status is OK */
    bool is_stale;        /* it was so when last seen, too long ago; the status is then UNKNOWN */

    double value;          /* the figure that was judged */
    const char *unit;      /* of `value` and the thresholds: "pct", "days", "targets" ... */
    double warn, crit;     /* the thresholds */
    struct names subjects; /* the targets or servers at fault */
    int64_t at_s;          /* when `value` was seen */
    struct window during;  /* from the first sample with the problem to the last */
};
struct health_findings VEC_OF(struct health_finding);

/* One time during which a check was at fault, for the same subjects. */
struct health_episode {
    const char *code;          /* of a check, or source_failed, no_data or data_gap */
    enum health_status status; /* the worst that it reached */
    struct window during;      /* from its first sample with the problem to its last */
    bool is_open;              /* the problem was still there in the window's last sample */
    struct names subjects;     /* targets, servers or kinds of data; perhaps none */
    double peak;               /* the worst figure, or NAN */
    const char *unit;          /* NULL without a peak */
    int64_t peak_s;            /* when it peaked, or MISSING */
    const char *evidence;
};
struct health_episodes VEC_OF(struct health_episode);

/* A check that could not be made. */
struct health_skipped_check {
    const char *code;
    const char *reason; /* a phrase: "no source has an OST map of it" */
    bool applies; /* false if such storage is not expected to have it; people are not shown it */
};

/* The kinds of data from which a file system's health is judged. */
enum health_input {
    HEALTH_SPACE,
    HEALTH_INODES,
    HEALTH_MAP,
    HEALTH_SERIES,
    HEALTH_JOB_STATS,
    HEALTH_INPUTS,
};

/* "space", "inodes", "ost_map", "series" and "job_stats". */
const char *health_input_name(enum health_input input);

struct health_report {
    const char *fs;
    bool is_present;      /* the latest state, rather than the worst of a window */
    struct window window; /* as far as it has passed */
    enum health_status status;
    enum storage_kind kind;

    struct health_findings findings; /* whatever is not OK, worst first */
    struct health_findings passed;
    VEC(struct health_skipped_check) unchecked;
    size_t unchecked_count;          /* of those that apply */
    struct health_episodes episodes; /* by start; none for the latest state */

    int64_t made_s;
    int64_t newest_s[HEALTH_INPUTS]; /* the time of each input's last sample, or MISSING */
    int64_t used_bytes, total_bytes; /* of all data targets in the last sample, or MISSING */
};

struct health_tracker; /* tracker.h */

struct health_report health_report_make(const struct health_tracker *tracker, const char *fs);

/* The result of the check called `code`, passed or not; NULL if it was not made on fresh data. */
const struct health_finding *health_report_result(const struct health_report *report,
                                                  const char *code);
