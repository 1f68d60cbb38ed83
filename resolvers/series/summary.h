/* summary.h: a window of a file system in a few dozen figures, the `fs_*` keys of a job's
 * summary. Whatever is unknown is NAN. */
#pragma once

#include "resolvers/series/series.h"

/* Bytes or operations, summed over all targets. Rows in which no target reported are left out. */
struct series_flow {
    double total;
    double ave_per_s, max_per_s, min_per_s;
    int64_t max_at_s;    /* the first row with the maximum, or MISSING */
    double frac_zero;    /* measured zeros among all cells, the missing ones included */
    double frac_missing; /* of all cells */
    int64_t targets;
};

struct series_load {
    double ave_pct; /* the mean of the servers' means */
    double max_pct; /* the largest cell */
};

struct series_summary {
    struct window extent; /* the part of the window that has rows */
    int64_t step_s;
    struct names providers;

    struct series_flow read, written;
    struct series_flow ops[SERIES_OPS];
    struct series_load oss_cpu, mds_cpu;
    double frac_missing; /* of the data servers' CPU cells or, without those, of the read cells */
};

/* ENOENT if the window has none of the datasets. */
int series_summarize(struct request *req, const struct series_query *query,
                     struct series_summary *summary, struct error *err);

/* The same in two steps, so that the series can be read along with other passes. */
struct summary_passes *series_summary_begin(struct request *req, const struct series_query *query);
int series_summary_finish(struct summary_passes *passes, struct series_summary *summary,
                          struct error *err);

/* "mknod link": the operations that a sum lacks, or NULL if it lacks none. `totals` are NAN for
 * those that are unknown. */
const char *series_ops_lacking(struct arena *arena, const double totals[SERIES_OPS]);

/* The same figures under pytokio's keys: fs_tot_bytes_read and so on. */
#define SERIES_FIGURES 71

struct series_figure {
    char key[40];
    double value;
};

void series_figures(const struct series_summary *summary,
                    struct series_figure figures[SERIES_FIGURES]);
