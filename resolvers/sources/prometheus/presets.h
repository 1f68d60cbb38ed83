/* presets.h: which metric gives which dataset, for each exporter that a config can name. The rows
 * are in presets/, a file for each kind of storage.
 *
 * Where a dataset has several rows, the first that has figures in an hour gives that hour. Only the
 * rows of one exporter that have a `column_suffix` are all used. */
#pragma once

#include "resolvers/series/mapping.h"

/* A metric that is read for its labels, which map one name to others: a CephFS to its pools' ids.
 */
struct info_metric {
    const char *metric;
    const char *from;  /* the label with the file system's name, or with what `after` gave */
    const char *to[2]; /* the labels that are wanted; the second may be NULL */
    bool has_lists;    /* they have values with commas between them */
    const struct info_metric *after; /* or NULL */
};

/* A condition under which a gauge's sample is not to be trusted, and its cell is left missing. */
struct exclusion {
    const char *metric;
    const char *test; /* PromQL that follows the metric: "== 0" */

    /* Without a key, the metric has the same labels as the gauge. With one, it concerns all gauges
     * of its `instance`, and that label must match the pattern. */
    struct pair label;
    bool ends_with_name; /* the pattern goes on with the file system's backend name */
};

/* Shows that two clusters are scraped although no label names them: at one time, series of the
 * metric that agree in the label `same` differ in the label `differs`. */
struct clash {
    const char *metric;
    struct pairs labels;
    const char *same, *differs; /* both NULL if it is the values that differ */
};

/* How the values of an exporter's `fs_label` stand to file systems. */
enum naming {
    NAMING_NONE,   /* there is no such label, so only the config's `labels` can choose */
    NAMING_NAME,   /* each is a backend name */
    NAMING_TARGET, /* each is a Lustre target's, and starts with a backend name */
    NAMING_MOUNT,  /* each is a mount point, which mount_to_fsname gives a name */

    /* As NAMING_NAME. But a file system that has no backend name in the config, and whose own name
     * is not among them, stands for the whole cluster. */
    NAMING_NAME_OR_CLUSTER,
};

struct exporter {
    const char *name; /* the value of the `exporter` key */

    /* Each table ends with { 0 }. The second holds what related exporters do not share. */
    const struct mapping *presets[2];

    /* A pattern for metrics that show that a server has this exporter, and their label that names
     * its file systems. */
    const char *presence, *fs_label;
    enum naming naming;
    const char *cluster_label; /* as in struct mapping */
    struct clash clash;        /* may be left out */

    const struct mapping *job_targets; /* selects the series of Lustre's job_stats; or NULL */
    bool may_give_differences;         /* in place of counters, if `raw_counters` is false */
};

extern const struct exporter *const exporters[]; /* ends with NULL */
