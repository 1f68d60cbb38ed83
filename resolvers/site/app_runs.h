/* app_runs.h: the runs of one program, by anyone. A run is all of one job's logs of it. */
#pragma once

#include "resolvers/request/request.h"

/* Whatever is unknown is NULL, MISSING or NAN. An unreadable log leaves the I/O unknown. */
struct app_run {
    const char *jobid; /* the scheduler's, as log_ids.h gives it */
    int64_t logged_jobid;
    const char *user;
    const char *filesystem; /* to which it moved the most */
    int64_t start_s, end_s;
    int64_t processes;
    int64_t logs, unreadable_logs, partial_logs;

    /* At the highest layer that it used, as in its diagnosis. */
    int64_t read_bytes, write_bytes;
    double io_s, mib_per_s;
};

/* The run's strings last only until this returns. */
typedef int app_run_visitor(void *context, const struct app_run *run, struct error *err);

/* Visits the jobs that started `app` in `window`, oldest first. */
int app_runs_each(struct request *req, const char *app, struct window window,
                  app_run_visitor *visit, void *context, struct error *err);
