/* io_time.h: the one I/O time of a log, and the bytes that its program moved in that time.
 *
 * Each file counts at the highest layer that the program used for it: HDF5 or PnetCDF, then MPI-IO,
 * then POSIX, STDIO and DFS. The time is the slowest rank's, as in `darshan-parser --perf`. It is
 * never less than that of a lower layer, and never more than the run. Pipes are left out. */
#pragma once

#include "connectors/darshan/names.h"
#include "connectors/darshan/perf.h"

enum darshan_layer {
    DARSHAN_LAYER_SYSTEM,  /* POSIX, STDIO and DFS */
    DARSHAN_LAYER_MPIIO,   /* the same, but MPI-IO for the files that have it */
    DARSHAN_LAYER_LIBRARY, /* the same, but HDF5 or PnetCDF for the files that have it */
    DARSHAN_LAYER_COUNT,
};

struct darshan_io_time {
    int64_t read_bytes, write_bytes; /* MISSING if a count is impossible */
    double time_s;                   /* NAN if a timer that matters is impossible */
    double least_time_s;             /* the same, but with such timers as 0 */
};

/* NAN unless both the bytes and the time are known and above zero. */
double darshan_io_mib_per_s(const struct darshan_io_time *io);

/* All zero for a log without records. */
int darshan_io_time_load(const struct darshan_log *log, struct darshan_io_time *io,
                         struct error *err);

/* The same in steps, for a caller that goes through the records anyway. Set the first three members
 * of a zeroed sum, start it, and add every POSIX and STDIO record. The rest is read here. */
struct darshan_io_sum {
    struct arena *arena;
    const struct darshan_log *log;
    const struct darshan_names *names;

    struct darshan_perf_sum layers[DARSHAN_LAYER_COUNT];
    struct id_map by_id;
    VEC(struct darshan_layered_file) files; /* those that have a layer above the system's */
    int64_t read_bytes, write_bytes;        /* of the other files */
    bool has_bad_timers;
    double untimed_bytes; /* of the records that have those */
};

int darshan_io_sum_start(struct darshan_io_sum *sum, struct error *err);
int darshan_io_sum_add(struct darshan_io_sum *sum, const struct darshan_record *record,
                       const struct darshan_io *io, struct error *err);
struct darshan_io_time darshan_io_sum_finish(const struct darshan_io_sum *sum);

/* Starts the sum, and adds all the records. */
int darshan_io_sum_load(struct darshan_io_sum *sum, struct error *err);

/* A file that has a layer above the system's. */
struct darshan_layered_file {
    int64_t read_bytes[DARSHAN_LAYER_COUNT],
        write_bytes[DARSHAN_LAYER_COUNT]; /* of its own records */
    double slowest_s[DARSHAN_LAYER_COUNT];
    bool has[DARSHAN_LAYER_COUNT];

    /* While a library's records are read: the latest rank's time, and the most of any rank. */
    enum darshan_module module;
    int64_t rank;
    double rank_s, most_rank_s;
};

/* NULL for any other file. */
const struct darshan_layered_file *darshan_io_sum_file(const struct darshan_io_sum *sum,
                                                       uint64_t id);

/* The figures of that file alone. */
struct darshan_io_time darshan_io_of_file(const struct darshan_layered_file *file);

/* Whether POSIX ran out of space for records and has less of the file's data than MPI-IO. */
bool darshan_has_lost_posix(const struct darshan_log *log, const struct darshan_layered_file *file);
