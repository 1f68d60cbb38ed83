/* workload.h: the jobs that ran in a window, and the I/O that their Darshan logs show. */
#pragma once

#include "connectors/job_record.h"
#include "resolvers/request/request.h"

/* One run, as the scheduler describes it or, if no scheduler knows it, as its logs do. */
struct workload_job {
    struct job_record record; /* a missing user or name is filled in from the logs */
    size_t logs;
    int64_t unreadable_logs, partial_logs;
    bool follows_leader; /* it is a later component, and any logs of it count as its leader's */

    /* Of the whole job, also outside the window. Missing without logs, or if one is unreadable. */
    int64_t read_bytes, write_bytes; /* POSIX and STDIO */
    double io_time_s; /* the longer of each log's two times, combined as overlap.h says */
};
struct workload VEC_OF(struct workload_job);

struct workload_query {
    struct window window;
    const char *user; /* or NULL for everyone */
    bool with_io;     /* without it no log's records are read */
};

/* Fills the empty `jobs`, by start and then by id. */
int workload_load(struct request *req, const struct workload_query *query, struct workload *jobs,
                  struct error *err);

/* Whether the window has any job or log of `user`, who may be NULL. */
int workload_exists(struct request *req, struct window window, const char *user, struct error *err);
