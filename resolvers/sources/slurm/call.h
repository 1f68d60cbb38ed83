/* call.h: running sacct for the live provider, within what slurmdbd will bear. */
#pragma once

#include "connectors/slurm/sacct.h"
#include "resolvers/jobs/store.h"

extern const struct source slurm_source;

struct slurm_settings {
    struct names command;
    const char *conf;
    struct names columns;
    int64_t recent_ms;
};

struct slurm_session {
    struct request *req;
    struct index *index; /* shared by all workers; it also has the table of answers.h */
    struct sacct_command command;
};

int slurm_session_open(struct slurm_session *s, struct request *req, struct error *err);

struct slurm_call {
    struct window window; /* empty to ask for the filter's numbers, whenever they ran */
    struct sacct_filter filter;
};

/* A window is asked for in as many parts as slurmdbd demands, so a job may come more than once. An
 * outage is remembered for a few seconds, in which every call fails at once. */
int slurm_call(const struct slurm_session *s, struct slurm_call call, struct job_sink sink,
               struct error *err);

/* The same, appending the records in the request's arena. */
int slurm_load_records(const struct slurm_session *s, struct slurm_call call,
                       struct job_records *records, struct error *err);
