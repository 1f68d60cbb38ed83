/* sums.h: the arithmetic of a series_summary. A summary of one window and the summaries of many
 * both add their rows here, in order of time, so that they agree to the last bit. */
#pragma once

#include "resolvers/series/summary.h"

/* The datasets of a summary, by position. Those before SUMMED_OSS_CPU are flows. */
enum {
    SUMMED_READ,
    SUMMED_WRITTEN,
    SUMMED_OPS,
    SUMMED_OSS_CPU = SUMMED_OPS + SERIES_OPS,
    SUMMED_MDS_CPU,
    SUMMED_DATASETS,
};

enum series_id summed_id(size_t dataset);

/* The datasets of a group share their rows: one that lacks a row of the others is missing there. */
#define SUMMED_GROUPS 4
extern const struct summed_group {
    size_t first, end;
} summed_groups[SUMMED_GROUPS];

/* What a row comes to, whichever window it is added to. */
struct row_sum {
    double sum; /* of a flow */
    double max; /* of a load */
    size_t present, zeroes;
};

/* One for each row of `band`, in `arena`. */
const struct row_sum *sums_of_rows(struct arena *arena, size_t dataset,
                                   const struct series_band *band);

/* One dataset while it is being added up. Cells count by the time that they cover, so that a change
 * of step within the window favours neither side. */
struct dataset_sums {
    size_t dataset, columns;
    double total, max, min; /* the last two are per second for a flow */
    int64_t max_at_s;
    double reported_s;        /* the time in which some column reported */
    double present_s, zero_s; /* summed over cells */

    /* For each server of a load: percent-seconds, and the part of `reported_s` that it missed. */
    double *server_sums, *server_absent_s;
};

/* `sums` is zeroed, or has served for the same dataset before, and then its memory is reused. */
void sums_start(struct dataset_sums *sums, struct arena *arena, size_t dataset, size_t columns);

/* Adds the rows of `band` from `first` up to `end`. */
void sums_add(struct dataset_sums *sums, const struct series_band *band, const struct row_sum *rows,
              size_t first, size_t end);

/* A summary of nothing. */
struct series_summary sums_no_summary(void);

/* Puts the dataset's figures into `summary`, given how long the rows of its group last. Datasets
 * must be finished in the order of their positions. */
void sums_finish(const struct dataset_sums *sums, int64_t rows_s, struct series_summary *summary);

/* Adds to `summary` the time that the rows of a group cover, and their step. */
void sums_add_extent(struct series_summary *summary, struct window extent, int64_t step_s);
