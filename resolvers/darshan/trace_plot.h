/* trace_plot.h: where a job's traced requests fall in rank, time and offset, on grids of bounded
 * size. Ranks are stacked log after log, as in heatmap.h. Memory does not grow with the trace, and
 * a request takes the same time however many cells it covers. */
#pragma once

#include "resolvers/darshan/requests.h"

/* One dimension, cut into equal cells. */
struct trace_scale {
    double low, high; /* low < high */
    size_t cells;
};

/* What a cell can hold. */
enum {
    TRACE_READ = 1 << 0,
    TRACE_WRITE = 1 << 1,
    TRACE_START = 1 << 2, /* a request begins in this column; otherwise it only goes on */
};

struct trace_grid {
    struct trace_scale x, y;
    uint8_t *cells; /* [y * x.cells + x]; NULL if no request falls on the grid */
};

enum trace_view {
    TRACE_RANK_BY_TIME,   /* of all files */
    TRACE_OFFSET_BY_TIME, /* these two are of the heaviest file */
    TRACE_RANK_BY_OFFSET,
    TRACE_VIEW_COUNT,
};

struct trace_totals {
    int64_t reads, writes;
    double read_bytes, write_bytes;
};

struct trace_layer {
    enum darshan_module module;
    const char *name; /* "POSIX" */
    uint32_t caveats;
    struct trace_totals all, of_file;
    int64_t without_offset; /* of the heaviest file's requests */
    struct trace_grid grids[TRACE_VIEW_COUNT];
};

#define TRACE_LAYER_COUNT 2

struct trace_plot {
    size_t logs;    /* that have a trace */
    double start_s; /* of the first of those, in epoch seconds; all times count from it */
    int64_t rank_count, ranks_per_row;
    struct trace_scale time; /* from the first request to the end of the last */
    bool is_file_zoomed; /* the heaviest file was used so briefly that it has a time axis of its own
                          */
    bool has_requests;
    bool is_merged; /* several requests begin in one cell */

    const char *file;     /* the one with the most traced bytes; NULL if it has no name */
    bool is_file_certain; /* false if there were too many files to weigh exactly */

    struct trace_layer layers[TRACE_LAYER_COUNT]; /* the higher first */
};

struct trace_query {
    size_t columns;
    size_t max_rank_rows, offset_rows;
};

int trace_plot_load(const struct darshan_job *job, const struct trace_query *query,
                    struct trace_plot *plot, struct error *err);
