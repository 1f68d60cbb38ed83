/* command_provider.h: a job provider for any scheduler whose command prints all the jobs that it
 * remembers. A source gives only a `struct command_provider`; sources/flux/flux.c is an example.
 *
 * The whole mount runs the command once in `live_ttl`, and answers every question from that reply.
 * The command gets no shell, and no argument from a path but a number. Only the records are kept.
 *
 * Schedulers forget first the jobs that ended first. So a window that starts before the first end
 * in the reply gets a note of loss, or fails if it would be empty, unless saved records have it. */
#pragma once

#include "resolvers/files/check.h"
#include "resolvers/jobs/provider.h"

/* All that differs between one scheduler's command and another's. The lists end in NULL. */
struct command_provider {
    struct job_provider jobs; /* with COMMAND_PROVIDER in its initializer */
    const struct source *source;
    size_t argv_offset;    /* of the setting_command() in the source's settings */
    const char *saved_key; /* the config key of the scheduler's saved records, for messages */

    const char *const *all_jobs;    /* the arguments that ask for every job */
    const char *const *environment; /* NAME=value; or NULL */
    const char *const *down_signs;  /* in its standard error when the scheduler is out of reach */

    /* Must fail for a reply that is empty or cut short. `in->is_complete` is set. Whatever its
     * messages quote with error_quote() is taken out of them. */
    int (*read)(struct input *in, struct job_sink sink, struct error *err);

    /* Used only after the list of all jobs has proved too large or too slow. */
    const char *const *one_job; /* the arguments that come before a job's number */
    const char *array_suffix;   /* if not NULL, the number is given again with this after it */
    const char *unknown_sign;   /* in its standard error when it has no job with an id */

    /* For a scheduler that may keep no finished jobs, and then refuses to list any job. If the sign
     * is in its standard error, the command is run again, and for an hour, without the flag. */
    const char *history_flag;
    const char *no_history_sign;
};

#define COMMAND_PROVIDER                                                                 \
    .has_nodes = true, .is_configured = command_is_configured, .find = command_find,     \
    .runs = command_find_runs, .newest = command_find_newest, .days = command_find_days, \
    .users = command_find_users, .has_user = command_has_user

bool command_is_configured(const struct job_provider *self, const struct config *config);
job_find_fn command_find;
job_runs_fn command_find_runs;
job_newest_fn command_find_newest;
job_days_fn command_find_days;
job_users_fn command_find_users;
job_has_user_fn command_has_user;

/* The body of a source's `check`: says whether the command works, and what it remembers. */
void command_check(struct checkup *checkup, const struct command_provider *provider);
