/* io_issues.h: how a job used each file system, and how much time each I/O issue cost it.
 *
 * Darshan times a record as a whole, so an issue's cost is a modelled share of that time. Times
 * here are the job's elapsed time: those of a shared file count as its slowest rank's, those of
 * other files are scaled to the rank that spent longest on them, and logs combine as overlap.h
 * says. Memory depends on the largest log, not on the number of logs. */
#pragma once

#include "connectors/darshan/id_map.h"
#include "connectors/darshan/log.h"
#include "resolvers/analysis/overlap.h"

enum io_issue_id {
    ISSUE_SMALL_READS,
    ISSUE_SMALL_WRITES,
    ISSUE_SMALL_FILES,
    ISSUE_RANDOM_READS,
    ISSUE_RANDOM_WRITES,
    ISSUE_INDEPENDENT_READS,
    ISSUE_INDEPENDENT_WRITES,
    ISSUE_MISALIGNED,
    ISSUE_REREADS,
    ISSUE_SYNCS,
    ISSUE_STREAMS,
    ISSUE_NARROW, /* its cost is all the time that such files took */
    ISSUE_STRAGGLER,
    ISSUE_IMBALANCE,
    ISSUE_COUNT,
};

/* The record in which an issue cost one rank the most. The remedy is fitted to it. */
struct io_issue_example {
    double cost_s;          /* in the job's elapsed time */
    double rank_cost_s;     /* in that rank's own time */
    int64_t ranks, stripes; /* of its file; 0 stripes without a Lustre record */
    bool has_mpiio, is_collective, is_written;
    double file_bytes;
    double request_bytes; /* typical of the issue */
    bool is_upper_bound;  /* of `request_bytes` */
    bool alternates;      /* between reading and writing */
    double alignment_bytes;

    /* Of a rank that lagged. */
    int64_t rank;
    double rank_s, usual_s, rank_share;
};

struct io_issue {
    double cost_s;
    double count; /* of the requests, or the files, that show it */
    double bytes;
    struct io_issue_example example;
};

enum call_id {
    CALL_READ, /* POSIX */
    CALL_WRITE,
    CALL_OPEN, /* POSIX and STDIO */
    CALL_STAT,
    CALL_SEEK,
    CALL_FLUSH,
    CALL_COLLECTIVE,
    CALL_FIRST_OPEN, /* one for each rank and file */
    CALL_COUNT,
};

/* One file system. Counts are doubles, since a log's may add up to anything. */
struct fs_profile {
    const char *filesystem; /* NULL for the standard streams and whatever else is on no mount */
    bool is_lustre;

    double io_s;
    double write_s, meta_s;
    double mpiio_s;       /* the part of `io_s` that MPI-IO spent above the file system */
    double summed_meta_s; /* over all ranks, for the time that one call took */
    double files;         /* one that several logs have is counted in each */
    double calls[CALL_COUNT];
    struct io_issue issues[ISSUE_COUNT];

    /* The folder of ISSUE_NARROW's example, if the job wrote that file and no shell would take the
     * name for anything else; or empty. */
    char narrow_folder[200];
};

/* A file's bytes are shared equally among its OSTs. */
struct ost_use {
    const char *filesystem;
    uint16_t index;
    double bytes, write_bytes;
};

/* Names the file system that is mounted at `mount`. The name must outlast the call. */
typedef const char *profile_namer(const void *context, const char *mount);

/* Start with a zeroed struct, and set the first three members. */
struct profile {
    struct arena *arena;
    profile_namer *name_of;
    const void *context;

    int64_t logs;
    int64_t processes; /* the most of any log */
    int64_t read_bytes, write_bytes;
    uint32_t modules, partial, caveats;
    int64_t logs_without_end;           /* whose run counts up to their last I/O */
    bool has_bad_counts;                /* negative ones; such records get no costs */
    bool has_bad_timers;                /* negative or absurd ones, which count as 0 */
    double run_s, io_s;                 /* after profile_finish() */
    VEC(struct fs_profile) filesystems; /* profile_finish() puts the most time first */
    VEC(struct ost_use) osts;

    struct map filesystem_names;
    struct id_map ost_ids;
    VEC(struct run_interval) runs, io_intervals;
};

/* `ran` says when the log's program ran. A log that turns out damaged adds nothing. */
int profile_add(struct profile *profile, const struct darshan_log *log, struct run_interval ran,
                struct error *err);

void profile_finish(struct profile *profile);
