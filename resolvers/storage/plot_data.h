/* plot_data.h: how a file system's traffic and fullness went over a window, on a grid of bounded
 * size, for plotting. A bin keeps the extreme of its samples, so a short burst shows in any window.
 * Results live in the request's arena, and their size does not depend on the window's length. */
#pragma once

#include "common/timeline.h"
#include "resolvers/fullness/fullness.h"

struct plot_query {
    const char *fs;
    struct window window;
    size_t max_bins;
    size_t max_rows; /* of targets; neighbours share a row if there are more */
};

/* The time that a plot covers: the window, as far as it has passed. If the data lie within a small
 * part of that, it is that part alone. */
struct plot_frame {
    struct window window;
    bool is_narrowed;
    struct timeline bins;
    int64_t sample_s; /* how far apart the samples are; 0 if that changes within the window */
};

/* A rate, summed over the targets that reported. */
struct flow_plot {
    double *mean, *peak; /* of the samples in each bin */
    double *missing;     /* the share of each bin's targets and time without a figure */
    double total;        /* NAN, like the rest, if nothing is known */
    double highest;
    int64_t highest_s;

    /* Target by target. There are no rows if the query's `max_rows` is 0. */
    struct names targets;
    size_t rows, targets_per_row;
    double *target_peaks; /* [row * bins.count + bin] */
};

enum flow {
    FLOW_READ,
    FLOW_WRITE,
    FLOW_METADATA, /* operations of all kinds, and never by target */
    FLOWS,
};

struct traffic_plot {
    struct plot_frame frame;
    struct flow_plot flows[FLOWS];
    const char *lacking_ops;                 /* from series_ops_lacking() */
    const struct series_provider *job_stats; /* NULL unless the figures come from those */
};

/* ENOENT if the window has no bytes read or written. */
int traffic_plot_load(struct request *req, const struct plot_query *query, bool with_metadata,
                      struct traffic_plot *plot, struct error *err);

/* The same in two steps, so that the series can be read along with other passes. */
struct traffic_pass *traffic_plot_begin(struct request *req, const struct plot_query *query);
int traffic_plot_finish(struct traffic_pass *pass, bool with_metadata, struct traffic_plot *plot,
                        struct error *err);

struct pool_line {
    const char *name;
    double *pct;
    double highest_pct;
};

/* In percent of the bytes. A sample holds until the next, unless that is overdue. */
struct fullness_plot {
    struct plot_frame frame;
    double *fullest, *overall, *emptiest; /* of the data targets */
    struct fullness_sample last;          /* without targets if only the pools are known */

    VEC(struct pool_line) pools; /* the fullest first; none that never had a size */
    struct fullness_sample last_pools;
    struct fullness_sample last_disks; /* GPFS's NSDs, as of `last_pools`; perhaps none */
};

/* ENOENT if the window has no sample with a data target or a pool. */
int fullness_plot_load(struct request *req, const struct plot_query *query,
                       struct fullness_plot *plot, struct error *err);
