/* heatmap.h: a job's bytes by rank and time, on a grid of bounded size, for plotting.
 *
 * Ranks are stacked log after log, and neighbours share a row if there are too many. Each log has
 * its own start and bin width, so a bin's bytes are spread evenly over the columns it covers. */
#pragma once

#include "resolvers/darshan/job.h"

struct darshan_grid {
    size_t rows, columns;
    int64_t rank_count;    /* of all logs that have a heatmap */
    int64_t ranks_per_row; /* the last row may have fewer */
    double start_s;        /* in epoch seconds */
    double column_s;
    double *read_bytes, *write_bytes; /* [row * columns + column]; NAN where a bin was unknown */
    double *read_peaks, *write_peaks; /* likewise: the bytes a second of the cell's busiest bin */
    uint32_t caveats;
};

/* 1 with a grid no larger than asked for, or 0 if no log has such records. `layer` is as in
 * darshan_heatmap_layer(), or NULL for the sum of those that never count a byte twice. */
int darshan_job_heatmap(const struct darshan_job *job, const char *layer, size_t max_rows,
                        size_t max_columns, struct darshan_grid *grid, struct error *err);

/* "POSIX", "MPIIO", "STDIO", "DFS" or "DAOS", from a heatmap record's name; NULL if it has none. */
const char *darshan_heatmap_layer(const struct darshan_names *names, uint64_t id);
