/* matrix.h: rectangles of a dataset of steps by components, read as fast as its storage allows.
 *
 * Deflated chunks of plain doubles, which is what every archiver writes, are fetched raw and
 * inflated on all cores; libhdf5 would take one core and zlib. Anything else goes through
 * H5Dread(). Either way only the chunks that the rectangle touches are read. */
#pragma once

#include "connectors/hdf5/library.h"

enum matrix_axes {
    TIME_DOWN,
    TIME_ACROSS,
};

/* So many steps by so many components, or a position in those terms. */
struct matrix_size {
    size_t steps;
    size_t components;
};

struct matrix {
    const char *path;
    hid_t id;
    enum matrix_axes axes;
    int rank; /* 1 for a single component */
    struct matrix_size size;
    struct matrix_size chunk; /* zeroes unless it is chunked */
    bool is_plain_deflate;
};

/* The handle lasts as long as the file, and `path` must too. */
int matrix_open(hid_t file, const char *path, enum matrix_axes axes, struct matrix *matrix,
                struct error *err);

/* How many steps are best read at once from `step` on: up to the edge of a chunk, and a few
 * megabytes at most. At least 1. */
size_t matrix_band_steps(const struct matrix *matrix, size_t step, size_t components);

/* Fills `cells` step after step, whichever way time runs in the file. */
int matrix_read(const struct matrix *matrix, struct matrix_size from, struct matrix_size size,
                double *cells, struct error *err);
