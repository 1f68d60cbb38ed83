/* job_summary.h: a job, or one of its logs, joined with all that is known of the system meanwhile.
 *
 * Making a summary cannot fail. A source that is absent, damaged or down costs its own part and
 * leaves a sentence in `gaps`; after a failure the request's answer is kept only briefly. */
#pragma once

#include "resolvers/darshan/figures.h"
#include "resolvers/jobs/job.h"
#include "resolvers/jobstats/jobstats.h"
#include "resolvers/series/summary.h"
#include "resolvers/sources/cray/topology.h"
#include "resolvers/sources/lustre/ost_map.h"

/* Above this, the servers' figures or the job's must be incomplete. */
#define COVERAGE_MAX 1.2

enum summary_part {
    SUMMARY_DARSHAN,  /* reads every record of every log; the rest needs only the index */
    SUMMARY_JOBSTATS, /* loaded only where there is no log, or the series give no coverage */
    SUMMARY_SERIES,
    SUMMARY_FULLNESS,
    SUMMARY_FAILOVERS,
    SUMMARY_TOPOLOGY,
    SUMMARY_CONCURRENCY,
    SUMMARY_PARTS,
};

#define SUMMARY_BIT(part) (1U << (part))
#define SUMMARY_ALL (SUMMARY_BIT(SUMMARY_PARTS) - 1)

/* A file system that the job used, by its logs (POSIX and STDIO) or else by job_stats. */
struct summary_filesystem {
    const char *name; /* logical: mounts that mount_to_fsname does not name are left out */
    int64_t read_bytes, write_bytes;
};
struct summary_filesystems VEC_OF(struct summary_filesystem);

/* The job's share of the bytes that the servers of `fs` moved while it ran. */
struct coverage {
    double factor;               /* 1 if it was alone; NAN if there is none */
    const char *reason;          /* why there is none, as a clause; else NULL */
    double own_bytes, all_bytes; /* NAN where unknown */
    bool is_from_jobstats;       /* else from the logs and the series */
};

struct job_summary {
    const char *jobid;
    const struct job *job;   /* NULL for a log of which no provider knows */
    struct darshan_job logs; /* perhaps none; the readable ones have their `summary` */

    /* From the first log's start to lmt_timestep after the last one's end; without logs, the job's.
     * An end that is unknown is MISSING, and `no_window` is then a clause that says why. */
    struct window window;
    const char *no_window;

    struct summary_filesystems filesystems; /* heaviest first; none if unknown */
    const char *fs;                         /* the one that the parts below are about, or NULL */

    unsigned parts;                  /* those that were loaded; the other members are zero */
    const char *gaps[SUMMARY_PARTS]; /* for one that was wanted and is not there, why; a clause */

    struct darshan_figures darshan;
    struct jobstats_usage jobstats;
    struct series_summary series;
    struct fullness_sample fullness; /* of bytes, at the start */
    struct ost_map_sample ost_map;   /* at the start */
    struct job_radius radius;
    struct concurrency concurrency;

    struct coverage coverage; /* needs SUMMARY_SERIES or SUMMARY_JOBSTATS */
    struct names notes;       /* for people: the gaps, and reasons to doubt what is there */
};

static inline bool summary_has(const struct job_summary *summary, enum summary_part part)
{
    return summary->parts & SUMMARY_BIT(part);
}

/* `wanted` is a set of SUMMARY_BITs. The window and the file systems come with any, even 0. */
const struct job_summary *job_summary_load(struct request *req, const struct job *job,
                                           unsigned wanted);

/* The same for one log. If `job` is NULL, it is looked up when a part needs it. */
const struct job_summary *job_summary_of_log(struct request *req, const struct job *job,
                                             const struct catalog_log *log, unsigned wanted);

/* What was found out for many logs at once; see batch.h. Each may be NULL. */
struct summary_shortcuts {
    const struct run_summary *series; /* for this log's window and file system, and done */
    struct concurrency_table *concurrency;
    struct fullness_cursor *fullness; /* of this log's file system */
    const char *const *scheduler_id;  /* of this log, as log_ids.h gives it */
    struct request *jobs;             /* in which to look up its job, as that remembers arrays */
};

const struct job_summary *job_summary_in_batch(struct request *req, const struct catalog_log *log,
                                               unsigned wanted, struct summary_shortcuts shortcuts);
