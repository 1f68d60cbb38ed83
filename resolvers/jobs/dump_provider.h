/* dump_provider.h: a job provider for any scheduler's saved records. A source gives only a
 * `struct dump_format`; sources/slurm/sacct_files.c is an example. */
#pragma once

#include "resolvers/jobs/dump_index.h"
#include "resolvers/jobs/provider.h"

/* For the initializer of a `struct job_provider`. */
#define DUMP_PROVIDER(format)                                                                     \
    .dumps = (format), .has_nodes = true, .is_configured = dump_is_configured, .find = dump_find, \
    .runs = dump_find_runs, .newest = dump_find_newest, .days = dump_find_days,                   \
    .last_days = dump_find_last_days, .users = dump_find_users, .has_user = dump_has_user,        \
    .has_runs = dump_has_runs

bool dump_is_configured(const struct job_provider *self, const struct config *config);
job_find_fn dump_find;
job_runs_fn dump_find_runs;
job_newest_fn dump_find_newest;
job_days_fn dump_find_days, dump_find_last_days;
job_users_fn dump_find_users;
job_has_user_fn dump_has_user;
job_has_runs_fn dump_has_runs;

/* For dump_provider.c and dump_runs.c. */

/* Fails if a dump in `dates` could not be read. */
int dump_check_problems(const struct dump_index *dumps, struct window dates, struct error *err);

/* Passes on the lines of a dump's `note`, which may be NULL. */
void dump_add_notes(struct request *req, const char *note);
