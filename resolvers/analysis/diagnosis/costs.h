/* costs.h: the model that turns one record's counters into the cost of each I/O issue. */
#pragma once

#include "connectors/darshan/perf.h"
#include "resolvers/analysis/diagnosis/io_issues.h"

/* What all the records of a log say of one file. */
struct file_totals {
    double read_bytes, write_bytes;
    double read_extent, extent; /* one past the highest byte read, and read or written */
    double slowest_s;           /* of any rank, below MPI-IO */
    int32_t ranks, mpiio_ranks, stripes;
    uint32_t mount_index; /* for the caller's use */
    bool has_lower;       /* records below MPI-IO */
    bool reads_collectively, writes_collectively;
    bool is_counted, is_layout_merged;
};

/* One record, and the weights that turn its timers into the job's elapsed time. */
struct weighted_record {
    const struct darshan_record *record;
    const struct file_totals *file;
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
};

static inline bool file_is_collective(const struct file_totals *file)
{
    return file->reads_collectively || file->writes_collectively;
}

void costs_of_posix(struct fs_profile *fs, const struct weighted_record *r);
void costs_of_stdio(struct fs_profile *fs, const struct weighted_record *r);
void costs_of_mpiio(struct fs_profile *fs, const struct weighted_record *r);
void costs_of_rank_group(struct fs_profile *fs, const struct rank_group *group);

#define ADVISED_MAX_STRIPES 64

/* How many stripes to advise for a file of that size that so many ranks use. */
int64_t advised_stripes_for(double file_bytes, int64_t ranks);

/* For the first record of a file. Returns whether it has become the example of ISSUE_NARROW. */
bool costs_of_layout(struct fs_profile *fs, const struct file_totals *file);
