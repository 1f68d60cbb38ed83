/* layer_usage.h: what a job asked of each I/O layer, summed over its logs. One layer calls the
 * next, so never add the figures of two. A figure that is unknown is MISSING or NAN. */
#pragma once

#include "resolvers/darshan/job.h"

#define LAYER_COMMON_SIZES 4

/* The reading, or the writing. */
struct layer_flow {
    int64_t bytes, requests;
    int64_t by_size[DARSHAN_SIZE_BIN_COUNT];

    /* The requests that began after the end of the one before: all of them, those that began
     * exactly there, and the others. */
    int64_t sequential, consecutive, with_gaps;
};

struct layer_calls {
    const char *name;
    int64_t count;
};

/* Darshan keeps four sizes for each record, so `requests` is a lower bound. */
struct layer_common_size {
    int64_t bytes;
    double requests;
};

/* A file's size is the highest offset that was used. Only POSIX and STDIO record that. */
struct layer_files {
    int64_t count;
    double mean_bytes, largest_bytes;
};

struct layer_usage {
    const char *name; /* "HDF5", "MPI-IO", "POSIX" */
    uint32_t caveats;
    struct layer_flow read, write;
    int64_t opens;
    VEC(struct layer_calls) calls;

    /* The time of all processes, divided by their number. Each second is in just one of these. */
    double read_s, write_s, meta_s;
    double wait_s; /* for PnetCDF's nonblocking requests */
    double pipe_s; /* on what darshan_is_not_file() names */

    bool has_sizes, has_order, has_file_sizes;  /* whether the layer records each of these */
    VEC(struct layer_common_size) common_sizes; /* the commonest first */
    struct layer_files files[DARSHAN_FILE_CLASS_COUNT]; /* none for HDF5 and PnetCDF */
};

struct module_usage {
    const char *name;
    int64_t version; /* the newest of any log */
    int64_t logs, partial_logs;
    int64_t stored_bytes;
};

struct job_usage {
    VEC(struct layer_usage) layers; /* those that it used, the highest first */
    VEC(struct module_usage) modules;
};

int darshan_job_usage(const struct darshan_job *job, struct job_usage *usage, struct error *err);
