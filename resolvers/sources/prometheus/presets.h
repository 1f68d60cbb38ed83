/* presets.h: which metric gives which dataset, for each exporter that a config can name. */
#pragma once

#include "common/series.h"
#include "resolvers/config/setting.h"

/* What to do with several series for one column. */
enum combine {
    COMBINE_ANY, /* they measure one thing, such as a target before and after a failover */
    COMBINE_SUM,
    COMBINE_MEAN,
};

/* Where one dataset comes from. A cell is (metric - minus) * scale + offset. */
struct mapping {
    enum series_id id;
    const char *metric; /* a pattern for the name; NULL switches a preset off */
    const char *minus;
    double scale, offset;
    bool is_counter;
    enum combine combine;
    struct pairs labels;   /* that must have these values */
    struct pairs patterns; /* labels that must match these expressions */
    struct names columns;  /* the labels whose values name a column */

    /* Only presets set these. If `fs_label` is set, that label must hold the file system's backend
     * name. If `target_kind` is set too, the name goes on as a Lustre target's: lfs01-OST000e. */
    const char *fs_label, *target_kind;
    bool is_preset;

    /* For a counter that Lustre leaves out while it is zero: more than it can grow in a second.
     * The first of its `labels` must be the component. See zeros.h. */
    double max_per_s;
    bool is_optional; /* some exporters leave it out whatever its value */

    /* For a histogram: the label that has a bucket's upper bound, which is a power of two. Each
     * count is multiplied by the middle of its bucket. */
    const char *bucket_label;
    bool shows_presence; /* a cell is 1 wherever the metric has a sample */
};

struct exporter {
    const char *name; /* the value of the `exporter` key */

    /* Each table ends with { 0 }. The second holds what related exporters do not share. */
    const struct mapping *presets[2];

    const struct mapping *job_targets; /* selects the series of Lustre's job_stats; or NULL */
};

extern const struct exporter exporters[]; /* ends with { 0 } */
