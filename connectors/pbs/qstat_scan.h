/* qstat_scan.h: the members of qstat's replies, found without trusting their strings. For qstat.c.
 *
 * qstat often fails to escape a quote, but it always puts one member on a line and indents it by
 * its depth. So in indented text, a string ends only at the end of a line, and only if the next
 * line is the next member or the closing brace. Text that is not indented has been through a
 * program such as jq, and is read as JSON with few demands. */
#pragma once

#include "common/input.h"

enum qstat_level {
    QSTAT_REPLY,
    QSTAT_HEADER,    /* timestamp, Jobs */
    QSTAT_JOB,       /* 123.server */
    QSTAT_ATTRIBUTE, /* Job_Owner, Resource_List */
    QSTAT_RESOURCE,  /* ncpus; nothing deeper is given */
};

enum qstat_kind {
    QSTAT_OPEN,
    QSTAT_VALUE,
    QSTAT_CLOSE,
    QSTAT_MISPLACED, /* a member or a brace that qstat would not have printed there */
};

/* The slices last only for the call. */
struct qstat_item {
    enum qstat_kind kind;
    int level;
    struct slice key;
    struct slice value; /* as written, with its quotes; empty if it runs over several lines */
};

struct qstat_sink {
    int (*take)(void *context, const struct qstat_item *item, struct error *err);
    void *context;
};

/* A reply may open within one that was cut short. Lines between replies are rejected. */
int qstat_scan(struct input *in, struct qstat_sink sink, struct error *err);
