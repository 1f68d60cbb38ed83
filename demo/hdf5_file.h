/* hdf5_file.h: HDF5 files laid out as h5py lays them out, and the same on every run.
 *
 * libhdf5 passes a failure on: a call on a bad handle fails too. So the writer only remembers that
 * something failed, and closing the file reports it. */
#pragma once

#include "demo/site.h"

#include <hdf5.h>

struct hdf5_file {
    struct arena *arena;
    const char *path;
    hid_t id;
    bool has_failed;
};

/* A matrix of doubles, made a cell at a time and on all cores. */
struct hdf5_matrix {
    size_t rows, columns;
    double (*cell)(const void *context, size_t row, size_t column);
    const void *context;
};

int hdf5_file_create(struct hdf5_file *file, struct arena *arena, const struct site *site,
                     const char *name, struct error *err);
int hdf5_file_close(struct hdf5_file *file, struct error *err);

/* `path` is that of the object to make, or to put the attribute on. */
void hdf5_file_group(struct hdf5_file *file, const char *path); /* unless it exists */
void hdf5_file_integers(struct hdf5_file *file, const char *path, hid_t stored_type,
                        const int64_t *values, size_t rows, size_t columns); /* 0 columns: a list */
void hdf5_file_reals(struct hdf5_file *file, const char *path, const double *values, size_t count);
void hdf5_file_matrix(struct hdf5_file *file, const char *path, const struct hdf5_matrix *matrix);

void hdf5_file_set_integer(struct hdf5_file *file, const char *path, const char *name,
                           int64_t value);
void hdf5_file_set_text(struct hdf5_file *file, const char *path, const char *name,
                        const char *text);
void hdf5_file_set_names(struct hdf5_file *file, const char *path, const char *name,
                         const struct names *names);
