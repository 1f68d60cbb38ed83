/* costs.h: what reading a log and pricing its issues share. Only this folder includes it. */
#pragma once

#include "connectors/darshan/io_time.h"
#include "resolvers/analysis/diagnosis/model.h"
#include "resolvers/analysis/diagnosis/profile.h"

#include <math.h>

/* What is kept only for a file that has several records or several ranks. Pairs are indexed by
 * whether they are of writes. */
struct file_details {
    uint64_t id;
    int32_t mpiio_ranks;
    double mpiio_bytes[2], independent_calls[2], collective_calls[2];
    double mpiio_switches, mpiio_slowest_s;
    double dataset_calls; /* HDF5's reads and writes */
    double squared_bytes; /* of each rank below MPI-IO, summed */
    bool has_lost_posix;  /* so MPI-IO's figures stand in for those */

    /* In the job's elapsed time, from the second pass. */
    double mpiio_s, lower_s;
    double requests_s; /* what better requests would save */
    float costs_s[ISSUE_COUNT];
};

/* What all the records of a log say of one file, below MPI-IO. */
struct file_totals {
    double read_bytes, write_bytes;
    double read_extent, extent;   /* one past the highest byte read, and read or written */
    double slowest_s;             /* of any rank */
    struct file_details *details; /* or NULL */
    int32_t ranks, stripes;
    uint32_t mount_index;
    uint8_t layer; /* enum io_layer */
    bool is_import, is_counted, has_layout;
};

/* A file whose issues are being priced. */
struct priced_file {
    struct fs_profile *fs;
    const struct file_totals *totals;
    const char *name; /* or NULL */
};

/* One record, and the weights that turn its timers into the job's elapsed time. */
struct weighted_record {
    struct priced_file file;
    const struct darshan_record *record;
    struct darshan_io io; /* with no negative or infinite time */
    double weight;        /* for reading and writing */
    double meta_weight;
    int64_t ranks; /* that the record stands for */
};

/* The reading and writing of a group of ranks, and the part of the slowest. */
struct rank_group {
    int64_t ranks;      /* of the log */
    int64_t busy_ranks; /* that took part */
    double bytes, time_s;
    int64_t slowest_rank;
    double slowest_bytes, slowest_s;
    struct costly_files files; /* of the slowest */
};

/* record_costs.c: the issues that one record shows. */

void costs_of_system_record(const struct weighted_record *r);
void costs_of_mpiio_record(const struct weighted_record *r);

static inline double weighted_s(const struct weighted_record *r)
{
    return (r->weight * (r->io.read_time_s + r->io.write_time_s)) +
           (r->meta_weight * r->io.meta_time_s);
}

/* file_costs.c: the issues of a whole file, and of a group of ranks. */

/* For a file with details, once all its records are priced. */
void costs_of_file(const struct priced_file *file, size_t mount_size);
void costs_of_rank_group(struct fs_profile *fs, const struct rank_group *group);

/* What is known of the file, in one direction. */
struct io_issue_example file_example(const struct priced_file *file, bool is_write, double cost_s);

void file_charge(const struct priced_file *file, enum io_issue_id id, double count, double bytes,
                 const struct io_issue_example *example);

/* The seconds that the program waits for each one that the file system takes. */
double file_waiting_factor(const struct file_totals *file);

static inline double file_bytes_moved(const struct file_totals *file)
{
    return file->read_bytes + file->write_bytes;
}

static inline int64_t file_ranks(const struct file_totals *file)
{
    return MAX(file->ranks, file->details ? file->details->mpiio_ranks : 0);
}

static inline bool file_has_mpiio(const struct file_totals *file)
{
    return file->details && file->details->mpiio_ranks > 0;
}

static inline bool file_has_collectives(const struct file_totals *file)
{
    return file->details &&
           file->details->collective_calls[0] + file->details->collective_calls[1] > 0;
}

/* read_log.c: one log's part of a profile, which lives in a scratch arena. */

struct striped_file {
    const char *name;
    double write_bytes;
};

struct log_filesystem {
    struct fs_profile fs;
    VEC(struct ost_observation) observations; /* of the files that have a layout */
    VEC(struct striped_file) files;           /* in step with those */
};

struct log_profile {
    struct darshan_io_time io;
    uint32_t caveats;         /* of the records */
    uint32_t release_caveats; /* of their modules */
    bool has_unpriced_records;
    double pipe_s;
    VEC(struct log_filesystem *) filesystems;
};

int log_profile_read(struct arena *arena, const struct profile *profile,
                     const struct darshan_log *log, struct log_profile *result, struct error *err);
