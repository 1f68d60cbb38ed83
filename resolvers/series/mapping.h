/* mapping.h: which metric of a monitoring server gives which dataset. Presets are tables of these,
 * and a config's `metrics` adds its own. */
#pragma once

#include "common/series.h"
#include "resolvers/config/setting.h"

/* What to do with several series for one column. */
enum combine {
    COMBINE_ANY, /* they measure one thing, such as a target before and after a failover */
    COMBINE_SUM,
    COMBINE_MEAN,

    /* Series that differ in a label of `parts` are added, and those that agree measure one thing.
     * Parts may come and go. A row is missing if one was only partly seen in it. */
    COMBINE_PARTS,

    /* The same for parts that are too many to be all seen at once. A row is missing only if over a
     * tenth were partly seen, and otherwise has their estimates. See scrapes_estimate(). */
    COMBINE_CLIENTS,
};

/* What a mapping does with its second metric. */
enum operation {
    OPERATION_SUBTRACT,
    OPERATION_ADD,
    OPERATION_MULTIPLY, /* sample by sample, within each scrape */
};

/* Where one dataset comes from. A cell is (metric - second) * scale + offset. */
struct mapping {
    enum series_id id;
    const char *metric; /* NULL switches a preset off. For Prometheus, a pattern */
    const char *second; /* or NULL */
    double scale, offset;
    bool is_counter;
    enum combine combine;
    struct pairs labels;   /* that must have these values */
    struct pairs patterns; /* labels that must match these expressions */
    struct names columns;  /* the labels whose values name a column; none for SERIES_WHOLE */

    /* Only presets set the rest. */
    bool is_preset;
    enum operation operation;
    struct pairs second_labels; /* in place of `labels`, if there are any */
    struct names parts;
    const char *alias_label;   /* gives a part's alias; see mapped_parts.h */
    const char *column_suffix; /* tells apart the columns of several presets for one dataset */
    bool is_per_second;        /* a gauge that is a rate, for a dataset of counts */

    /* A label that tells clusters apart. Series of two clusters are an error, since they would pass
     * for one file system's. */
    const char *cluster_label;

    /* If `fs_label` is set, that label must hold the file system's backend name. If `target_kind`
     * is set too, the name goes on as a Lustre target's: lfs01-OST000e. */
    const char *fs_label, *target_kind;

    /* For a histogram: the label that has a bucket's upper bound, which is a power of two. Each
     * count is multiplied by the middle of its bucket. */
    const char *bucket_label;
    bool shows_presence; /* a cell is 1 wherever the metric has a sample */

    /* For InfluxDB alone. */
    const struct measurement *measurement;

    /* For Prometheus alone. sources/prometheus/presets.h has the types. */
    const struct exporter *exporter;
    const struct info_metric *fs_info;     /* gives what `fs_label` must hold */
    const struct info_metric *column_info; /* gives each column a better name */
    const struct exclusion *exclusions;    /* of a gauge; ends with { 0 } */
    const char *batch_label;               /* one that may have thousands of values */

    /* For a counter that Lustre leaves out while it is zero: more than it can grow in a second.
     * The first of its `labels` must be the component. See zeros.h. */
    double max_per_s;
    bool is_optional; /* some exporters leave it out whatever its value */
};
struct mappings VEC_OF(struct mapping);

/* The dataset that counts the clients in the mapping's sums, or SERIES_NONE. */
enum series_id mapping_clients(const struct mapping *mapping);

/* The first for that dataset or its twin, or NULL. */
struct mapping *mappings_find(const struct mappings *mappings, enum series_id id);

/* Appends the rows of a table that ends with { 0 }, except for the datasets that the config maps.
 * A `scale` that is left out is 1. Accepts NULL. */
void mappings_add_presets(struct arena *arena, struct mappings *mappings,
                          const struct mapping *presets);

/* Removes those that were only there to switch a preset off. */
void mappings_drop_unused(struct mappings *mappings);

/* Reads an object with a mapping or a null for each dataset. `type` reads one struct mapping. */
int mappings_read(struct setting_reader *reader, const struct value *value, setting_type *type,
                  struct mappings *mappings);

/* The rows that every table of settings for a struct mapping has. */
/* clang-format off */
#define MAPPING_SETTINGS \
    { "counter", setting_bool, offsetof(struct mapping, is_counter), NULL, \
      "whether the metric only grows; by default, true for a dataset of counts" }, \
    { "combine", setting_combine, offsetof(struct mapping, combine), "any", \
      "for several series in one column: sum, mean, or any if they watch the same thing" }, \
    { "scale", setting_real, offsetof(struct mapping, scale), "1", \
      "multiplies each cell, to give the dataset's unit" }, \
    { "offset", setting_real, offsetof(struct mapping, offset), "0", "is then added" }
/* clang-format on */

setting_type setting_combine;   /* enum combine */
setting_type setting_hour_step; /* int64_t milliseconds: whole seconds that divide an hour */

/* The position of the value among `choices`, which end with NULL. The value may be in any letter
 * case, and have - for _. */
int setting_choice(struct setting_reader *reader, const struct value *value,
                   const char *const *choices);
