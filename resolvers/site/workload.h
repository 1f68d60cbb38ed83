/* workload.h: the jobs that ran in a window, and the I/O that their Darshan logs show. */
#pragma once

#include "connectors/job_record.h"
#include "resolvers/catalog/catalog.h"

/* Logs are summarised this many at a time: enough for all cores, in bounded memory. */
#define WORKLOAD_BATCH 4096

/* One run, as the scheduler describes it or, if no scheduler knows it, as its logs do. */
struct workload_job {
    struct job_record record;       /* a missing user or name is filled in from the logs */
    const struct catalog_log *logs; /* those with files, and then those of index files */
    size_t log_count;
    int64_t unreadable_logs, partial_logs;
    bool follows_leader;    /* it is a later component, and any logs of it count as its leader's */
    const char *ambiguity;  /* a note, if it stands for logs that fit several jobs or tasks */
    int64_t ambiguous_logs; /* that it lacks, because another job or task fits them as well */
    int64_t logged_jobid;   /* what its logs have, or would have, as their job id; or MISSING */

    /* Of the whole job, also outside the window. Missing without logs, or if one is unreadable. */
    int64_t read_bytes, write_bytes; /* POSIX and STDIO */
    double io_time_s; /* the longer of each log's two times, combined as overlap.h says */
    struct darshan_io_time total; /* at each log's highest layer, combined likewise */
};
struct workload VEC_OF(struct workload_job);

/* Why its row may lack logs, or may be a part of another row's job; or NULL. */
const char *workload_job_note(struct arena *arena, const struct workload_job *job);

struct workload_query {
    struct window window;
    const char *user; /* or NULL for everyone */
    bool with_io;     /* without it no log's records are read */
};

/* Gets a batch of jobs, which lasts until it returns. So does `req`. Returning 1 ends the walk. */
typedef int workload_visitor(void *context, struct request *req, const struct workload *jobs,
                             struct error *err);

/* Visits each job once, in no useful order, and in memory that does not grow with their number.
 * Returns 1 if the visitor did. */
int workload_each(struct request *req, const struct workload_query *query, workload_visitor *visit,
                  void *context, struct error *err);

/* The same as a lookup, for a visitor that opens the logs and reads no other source. The answer is
 * then kept for as long as the jobs and their logs stay the same, apart from any `elapsed_s`. */
int workload_each_for_logs(struct request *req, const struct workload_query *query,
                           workload_visitor *visit, void *context, struct error *err);

/* The same as workload_each() by start and then by id, but each job's `logs` is NULL. */
int workload_each_by_start(struct request *req, const struct workload_query *query,
                           workload_visitor *visit, void *context, struct error *err);

/* Whether the job called `name` is the user's and ran in the window. */
int workload_has_job(struct request *req, const char *name, const char *user, struct window window,
                     struct error *err);

/* The name under which job_find() gives that run's job. It is the id, with @system and @date added
 * if the id alone would mean a later job, or another system's. */
int workload_job_name(struct request *req, const struct job_record *run, const char **name,
                      struct error *err);

/* Whether the window has any job or log of `user`, who may be NULL. */
int workload_exists(struct request *req, struct window window, const char *user, struct error *err);
