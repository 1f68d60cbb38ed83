/* command_reply.h: runs a scheduler's command, and keeps its records in an index that all workers
 * share. For command_provider.c.
 *
 *   calls  a row for each time that the command was run. `asked` is a job's number, or COMMAND_ALL.
 *          `code` is NULL until it has ended, and then 0 or an errno. `text` says why it failed, or
 *          what it lacks. For each `asked` the last call is kept, and the last that succeeded.
 *   runs   the records of a call. `until_s` is INT64_MAX for a run that is still going. A row with
 *          no `record` stands for a job that could not be read. */
#pragma once

#include "resolvers/jobs/command_provider.h"
#include "resolvers/jobs/store.h"

#define COMMAND_ALL (-1)

/* For queries: the runs of the last good reply for the parameter 1. */
#define FROM_REPLY " FROM calls CROSS JOIN runs ON call = id WHERE asked = ?1 AND code = 0"

struct command_reply {
    struct request *req;
    const struct command_provider *provider;
    struct index *index; /* NULL if it could not be opened */
    int64_t asked;

    /* It has every job that had not ended by this time. The older ones may have been forgotten. */
    int64_t since_s;
    const char *loss; /* a note about records that could not be read, or NULL */
};

const struct names *command_argv(const struct command_provider *provider,
                                 const struct config *config);

/* Makes the reply about all jobs current, and the answer live. A failure too stands for `live_ttl`,
 * and the reply before it can then still be queried. */
int command_reply_all(struct request *req, const struct command_provider *provider,
                      struct command_reply *reply, struct error *err);

/* The same for some reply that has that job, if the scheduler does. */
int command_reply_job(struct request *req, const struct command_provider *provider, int64_t number,
                      struct command_reply *reply, struct error *err);
