/* umami.h: one run against earlier runs of the same user, program and number of processes on the
 * same file system. A run is a Darshan log; of a job's logs, the one that moved the most. */
#pragma once

#include "resolvers/analysis/quartiles.h"
#include "resolvers/analysis/storage_kind.h"
#include "resolvers/jobs/job.h"
#include "resolvers/summary/umami_metrics.h"

struct umami_run {
    const char *jobid;
    const struct catalog_log *entry;
    const char *log;
    int64_t start_s;
    double *values; /* one for each metric; NAN where unknown */
};

struct umami {
    const char *user, *app;
    const char *fs;         /* or NULL, if the run used none that has a name */
    int64_t nprocs;         /* the most that this job's logs had running at once */
    enum storage_kind kind; /* of its file system */

    struct umami_metrics metrics;
    VEC(struct umami_run) runs;  /* oldest first. The last is this one, and the rest its history */
    struct quartiles *standings; /* of this run in that history, on each metric */
    struct names notes;          /* what is missing, and why */
};

/* Whether the job has a log, which umami_load() needs. Cheap enough for a listing. */
int umami_exists(struct request *req, const struct job *job, struct error *err);

/* ENOENT without a log, and the log's own error if it cannot be read. Any other source that fails
 * costs only its metrics. The result lives in the request's arena. */
int umami_load(struct request *req, const struct job *job, struct umami *umami, struct error *err);

/* The same for one of the job's logs, or for the one that moved the most if `log` is NULL. It has
 * the built-in metrics, whatever the config chooses. */
int umami_load_log(struct request *req, const struct job *job, const struct catalog_log *log,
                   struct umami *umami, struct error *err);
