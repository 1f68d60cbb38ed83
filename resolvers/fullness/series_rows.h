/* series_rows.h: reads the rows of a file system's time series as samples of fullness. */
#pragma once

#include "resolvers/fullness/provider.h"
#include "resolvers/series/series.h"

/* A window has a sample this often. A target that misses a row keeps its figures for as long. */
#define FULLNESS_STEP_S (5 * MINUTE_S)

#define FULLNESS_MAX_ROLES 2

/* The datasets of a measure: what is used, then the totals, and perhaps what is available. Each of
 * those has a dataset for each role, metadata first; pools have only the role of data. */
struct fullness_datasets {
    size_t roles, count;
    enum series_id ids[3 * FULLNESS_MAX_ROLES];
};

const struct fullness_datasets *fullness_datasets(enum fullness_measure measure);

/* Opens those datasets, as series_open() does. */
struct series *fullness_series_open(const struct fullness_query *query,
                                    const struct series_query *rows, struct error *err);

/* The `exists` of a `struct fullness_provider`. */
int fullness_series_exists(const struct fullness_provider *self, const struct fullness_query *query,
                           enum target_role role, struct window window, struct error *err);

/* The `excludes_df` of the same. */
bool fullness_series_exclude_df(const struct fullness_query *query);

/* Where one target's cells are. A column that it does not have is SIZE_MAX. */
struct target_columns {
    struct target id;
    size_t track; /* of what it uses */
    size_t used, total, avail;
};

struct target_layout {
    struct target_columns *items;
    size_t count, capacity;
    enum fullness_measure measure;
    enum fullness_parts parts;
};

/* In the order of a sample's targets. */
struct target_layout fullness_series_layout(struct arena *arena, const struct series *series,
                                            enum fullness_measure measure);

/* Gives the sample each target of the layout, without figures. */
void fullness_series_blank(struct arena *arena, const struct target_layout *layout,
                           struct fullness_sample *sample);

/* Puts the cells of one row into a sample's targets, over any figures from an earlier row. Says
 * whether the row had any. */
bool fullness_series_take_row(const struct series *series, const struct target_layout *layout,
                              size_t row, struct fullness_target *targets);

/* Whether the row has a figure for that target of the layout. */
bool fullness_series_has(const struct series *series, const struct target_columns *target,
                         size_t row);
