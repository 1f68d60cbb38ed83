/* checks.h: the table of what is checked of a file system, and a site's limits for it. */
#pragma once

#include "resolvers/analysis/health/report.h"

/* Among findings of one status, this is the order in which they are told. */
enum health_check_id {
    CHECK_UNAVAILABLE,
    CHECK_INACTIVE,
    CHECK_READ_ONLY,
    CHECK_NO_SPACE,
    CHECK_ABSENT,
    CHECK_DEGRADED,
    CHECK_NO_CREATE,
    CHECK_FAILOVER,
    CHECK_FS_FULL,
    CHECK_OST_FULL,
    CHECK_IMBALANCE,
    CHECK_TIME_UNTIL_FULL,
    CHECK_MDT_FULL,
    CHECK_MDT_INODES,
    CHECK_OST_INODES,
    CHECK_MDS_BUSY,
    CHECK_OSS_BUSY,
    CHECK_SILENT,
    CHECK_MISSING,
    HEALTH_CHECKS,
};

enum health_unit {
    HEALTH_PCT,
    HEALTH_DAYS, /* the one unit of which less is worse */
    HEALTH_TARGETS,
    HEALTH_SERVERS,
};

/* "pct", "days", "targets" and "servers". */
const char *health_unit_name(enum health_unit unit);

/* A figure that reaches one of these has its status. NAN is never reached. */
struct health_threshold {
    double warn, crit;
};

struct health_limits {
    struct health_threshold thresholds[HEALTH_CHECKS];
    int64_t max_age_ms[HEALTH_FEEDS];
    int64_t load_span_ms;
    int64_t trend_span_ms;
    struct names ignored_targets;
    struct names ignored_feeds;
};

/* One look at one figure. */
struct health_observation {
    int64_t at_s;
    double value;
    const char *subject; /* the target or server that it is of, or NULL */
    double left;         /* bytes or inodes, where that applies */
    double beside;       /* what it is set against: the mean fullness, or growth in bytes a day */
    int64_t span_s;      /* the time that it was taken over */
};

/* What a check's sentence is made from. */
struct health_case {
    struct arena *arena;
    const struct health_check *check;
    const struct health_observation *worst;
    const struct names *subjects; /* all that were at fault */
    bool is_past;
};

struct health_check {
    const char *code;
    enum health_unit unit;
    enum health_feed feed;
    struct health_threshold defaults;
    const char *(*describe)(const struct health_case *);
    const char *word;   /* for a `describe` that serves several rows */
    const char *excuse; /* why it cannot be made although its feed has samples */
    const char *remedy;
    bool is_overall; /* of the whole time in question, and not of any moment in it */
};

extern const struct health_check health_checks[HEALTH_CHECKS];
