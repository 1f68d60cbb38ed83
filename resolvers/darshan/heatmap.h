/* heatmap.h: a job's bytes by rank and time, on a grid of bounded size, for plotting.
 *
 * Ranks are stacked log after log, and neighbours share a row if there are too many. Each log has
 * its own start and bin width, so a bin's bytes are spread evenly over the columns it covers. A log
 * without heatmap records is binned from its DXT trace, if it has one. */
#pragma once

#include "resolvers/darshan/requests.h"

#define DARSHAN_GRID_MODULES (DARSHAN_BIT(DARSHAN_HEATMAP) | DARSHAN_DXT_MODULES)

/* The reading, or the writing. A value is NAN where a bin was unknown. If records are missing, so
 * is a peak or a rate where nothing was seen in either direction. */
struct darshan_grid_flow {
    double *bytes;      /* [row * columns + column] */
    double *peaks;      /* likewise: the bytes a second of the cell's busiest bin */
    double *rates;      /* [column]: the bytes a second of all ranks */
    double total_bytes; /* of the cells that are known */
};

struct darshan_grid {
    size_t rows, columns;
    size_t logs;           /* that have a heatmap or a trace */
    size_t traced_logs;    /* of those, the ones whose trace was used */
    int64_t rank_count;    /* of those logs */
    int64_t ranks_per_row; /* the last row may have fewer */
    double start_s;        /* in epoch seconds */
    double column_s;
    struct darshan_grid_flow read, write;
    uint32_t caveats;
};

/* 1 with a grid no larger than asked for, or 0 if no log has such records. `layer` is as in
 * darshan_heatmap_layer(), or NULL for the sum of those that never count a byte twice. */
int darshan_job_heatmap(const struct darshan_job *job, const char *layer, size_t max_rows,
                        size_t max_columns, struct darshan_grid *grid, struct error *err);

/* "POSIX", "MPIIO", "STDIO", "DFS" or "DAOS", from a heatmap record's name; NULL if it has none. */
const char *darshan_heatmap_layer(const struct darshan_names *names, uint64_t id);
