/* checks.h: the table of what is checked of a file system, and a site's limits for it. */
#pragma once

#include "resolvers/analysis/health/report.h"

/* Among findings of one status, this is the order in which they are reported. */
enum health_check_id {
    CHECK_UNAVAILABLE,
    CHECK_INACTIVE,
    CHECK_READ_ONLY,
    CHECK_NO_SPACE,
    CHECK_ABSENT,
    CHECK_DEGRADED,
    CHECK_NO_CREATE,
    CHECK_FAILOVER,
    CHECK_MDT_FAILOVER,
    CHECK_SLOW,
    CHECK_FS_FULL,
    CHECK_POOL_FULL,
    CHECK_OST_FULL,
    CHECK_IMBALANCE,
    CHECK_TIME_UNTIL_FULL,
    CHECK_OST_TIME_UNTIL_FULL,
    CHECK_MDT_FULL,
    CHECK_MDT_INODES,
    CHECK_OST_INODES,
    CHECK_INODES,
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
    HEALTH_RATIO,
};

/* "pct", "days", "targets", "servers" and "ratio". */
const char *health_unit_name(enum health_unit unit);

/* A figure that reaches one of these has its status. NAN is never reached. */
struct health_threshold {
    double warn, crit;
};

struct health_limits {
    struct health_threshold thresholds[HEALTH_CHECKS];
    int64_t max_age_ms[HEALTH_INPUTS];
    int64_t load_span_ms;
    int64_t trend_span_ms;
    int64_t slow_latency_ms; /* a target that is quicker than this is not slow */
    int64_t slow_requests;   /* fewer in one interval are no evidence of a target's speed */
    struct names ignored_targets;
    struct names ignored_inputs;
};

/* One figure from one sample. */
struct health_observation {
    int64_t at_s;
    double value;
    const char *subject; /* the target or server that it is of, or NULL */
    double left;         /* bytes or inodes left; for a failover, the OSTs on the server */
    double reference;    /* the mean fullness, the growth in bytes a day, or the usual OSTs */
    int64_t span_s;      /* the time that it was taken over */
    const char *detail;  /* words for the sentence, which last as long as the tracker; or NULL */
};

/* What a check's sentence is made from. */
struct health_facts {
    struct arena *arena;
    const struct health_check *check;
    const struct health_observation *worst;
    const struct names *subjects; /* all that were at fault */
    bool is_past;
    enum storage_kind kind;
};

/* The file systems that a check is for. */
enum health_scope {
    FOR_ALL,
    FOR_TARGETS, /* those that show their targets, Lustre among them */
    FOR_LUSTRE,
    FOR_OTHERS, /* than Lustre */
};

/* Its sentences are in Lustre's words, and go through in_words_of(). */
struct health_check {
    const char *code;
    enum health_unit unit;
    enum health_input input;
    struct health_threshold defaults;
    const char *(*describe)(const struct health_facts *);
    const char *word;        /* for a `describe` that serves several rows */
    const char *skip_reason; /* why it may be skipped although its input has samples */
    const char *remedy;
    bool is_overall; /* it judges the whole window, and not any one moment */
    enum health_scope scope;

    /* For other storage than Lustre; NULL where `code` and `remedy` suit any. */
    const char *general_code, *general_remedy;

    bool needs_rare_data; /* which much storage lacks, so that only Lustre is expected to have them
                           */
};

extern const struct health_check health_checks[HEALTH_CHECKS];

bool health_check_applies(enum health_check_id id, enum storage_kind kind);

/* The code that the check has on that kind of storage. */
const char *health_code(enum health_check_id id, enum storage_kind kind);

/* Whether the check's figure is a number of targets or servers. */
bool health_counts_subjects(enum health_check_id id);

bool health_is_worse(enum health_check_id id, double value, double other);

/* OK, WARN or CRIT. */
enum health_status health_grade(const struct health_limits *limits, enum health_check_id id,
                                double value);
