/* profile.h: how a job used each file system, and how much time each I/O issue cost it.
 *
 * Darshan times a record as a whole, so an issue's cost comes from the model of model.h. Times here
 * are the job's elapsed time: those of a shared file count as its slowest rank's, those of other
 * files are scaled to the rank that spent longest on them, and logs combine as overlap.h says.
 * Memory depends on the largest log, not on the number of logs. */
#pragma once

#include "connectors/darshan/id_map.h"
#include "connectors/darshan/log.h"
#include "resolvers/analysis/diagnosis/costly_files.h"
#include "resolvers/analysis/ost_correlation.h"
#include "resolvers/analysis/overlap.h"

/* Where there is a pair, that of the writes follows that of the reads. */
enum io_issue_id {
    ISSUE_SMALL_READS,
    ISSUE_SMALL_WRITES,
    ISSUE_RANDOM_READS,
    ISSUE_RANDOM_WRITES,
    ISSUE_STRIDED_READS,
    ISSUE_STRIDED_WRITES,
    ISSUE_HDF5_READS,
    ISSUE_HDF5_WRITES,
    ISSUE_STREAM_READS,
    ISSUE_STREAM_WRITES,
    ISSUE_INDEPENDENT_READS, /* the cost of these two is only a bound */
    ISSUE_INDEPENDENT_WRITES,
    ISSUE_READ_MODIFY_WRITE,
    ISSUE_MISALIGNED,
    ISSUE_REREADS,
    ISSUE_SYNCS,
    ISSUE_SMALL_FILES,
    ISSUE_IMPORTS,
    ISSUE_METADATA,
    ISSUE_NARROW,           /* its cost is all the time that the files' stripes set */
    ISSUE_INDEPENDENT_WAIT, /* inside MPI-IO */
    ISSUE_COLLECTIVE_WAIT,
    ISSUE_STRAGGLER,
    ISSUE_IMBALANCE,
    ISSUE_ANY, /* all the time of every file */
    ISSUE_COUNT,
};

/* The highest layer through which the program used a file. */
enum io_layer {
    LAYER_POSIX,
    LAYER_MPIIO,
    LAYER_PNETCDF,
    LAYER_HDF5,
    LAYER_NETCDF4,
};

static inline bool layer_is_hdf5(enum io_layer layer)
{
    return layer == LAYER_HDF5 || layer == LAYER_NETCDF4;
}

/* The record in which an issue cost one rank the most. The remedy is fitted to it. */
struct io_issue_example {
    double cost_s;      /* in the job's elapsed time */
    double rank_cost_s; /* in that rank's own time */

    /* Of its file. */
    const char *name;       /* or NULL */
    size_t mount_size;      /* the part of the name that is its mount point; only of ISSUE_NARROW */
    int64_t ranks, stripes; /* 0 stripes without a Lustre record */
    double file_bytes;
    enum io_layer layer;
    bool has_mpiio, is_written;
    bool is_collective; /* most of its MPI-IO calls are, in the issue's direction */
    bool is_aggregated; /* and a few ranks make the requests for all */

    double request_bytes; /* typical of the issue */
    bool is_upper_bound;  /* of `request_bytes` */
    double gap_bytes;     /* the commonest between two requests, or 0 */
    double alignment_bytes;
    double asked_bytes, moved_bytes; /* by the program, and by the file system */

    /* Of a rank that lagged. */
    int64_t rank;
    double rank_s, usual_s, rank_share;
};

struct io_issue {
    double cost_s;
    double count; /* of the requests, or the files, that show it */
    double bytes;
    struct io_issue_example example;
    struct costly_files files;
};

/* Imports are left out of these. */
enum call_id {
    CALL_READ, /* POSIX */
    CALL_WRITE,
    CALL_UNALIGNED_WRITE,
    CALL_OPEN, /* POSIX and STDIO */
    CALL_STAT,
    CALL_SEEK,
    CALL_STREAM_SEEK,
    CALL_FLUSH,
    CALL_MPIIO,
    CALL_COLLECTIVE,
    CALL_FIRST_OPEN, /* one for each rank and file */
    CALL_COUNT,
};

/* One file system. Counts are doubles, since a log's may add up to anything. */
struct fs_profile {
    const char *filesystem; /* NULL for the standard streams and whatever else is on no mount */
    bool is_lustre, is_nfs, has_hdf5;

    double io_s;
    double write_s, meta_s;
    double summed_meta_s; /* of ISSUE_METADATA over all ranks, for the time that one call took */
    double files;         /* without imports; one that several logs have is counted in each */
    double write_bytes;
    struct costly_files written; /* by their bytes */
    double calls[CALL_COUNT];
    struct io_issue issues[ISSUE_COUNT];
};

/* A file's bytes are shared equally among its OSTs. */
struct ost_use {
    const char *filesystem;
    uint16_t index;
    double bytes, write_bytes;
    struct costly_files files; /* by their whole time */
};

/* Names the file system that is mounted at `mount`. The name must outlast the call. */
typedef const char *profile_namer(const void *context, const char *mount);

/* Start with a zeroed struct, and set the first three members. */
struct profile {
    struct arena *arena;
    profile_namer *name_of;
    const void *context;

    int64_t logs;
    int64_t read_bytes, write_bytes; /* as io_time.h counts them */
    uint32_t modules, partial, caveats;
    int64_t logs_without_end;  /* whose run counts up to their last I/O */
    bool has_ranks;            /* some log is of several processes */
    bool has_bad_counts;       /* negative ones; such records get no costs */
    bool has_unpriced_records; /* some of those are below MPI-IO, so nothing stands in for them */
    bool has_bad_timers;       /* negative or absurd ones, which count as 0 */
    bool is_time_unknown; /* they are on records that matter, so `io_s` is only a least value */
    double pipe_s;        /* summed over threads and ranks; pipes are left out of all else */
    VEC(struct fs_profile) filesystems;
    VEC(struct ost_use) osts;

    /* After profile_finish(), which also puts the file system with the most time first. */
    double run_s, io_s;
    struct ost_findings slow_osts;

    struct map filesystem_names;
    struct id_map ost_ids;
    struct ost_correlation correlation;
    VEC(struct run_interval) runs, io_intervals;
};

/* `name` is the log's, and must last as long as the profile. `ran` says when its program ran. A log
 * that turns out damaged adds nothing. */
int profile_add(struct profile *profile, const struct darshan_log *log, const char *name,
                struct run_interval ran, struct error *err);

void profile_finish(struct profile *profile);
