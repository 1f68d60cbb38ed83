/* dump_index.h: an index of saved sacct output, so that finding a job reads no dump.
 *
 *   dumps   a row for each file. `path` is NULL while it is being read, `problem` says why it could
 *           not be, and `note` which lines were skipped. Its runs lie from `first_s` to `last_s`.
 *   runs    a row for each run, with its record and those of its steps packed. `until_s` is its
 *           end, or else the last time at which the dump suggests that it was running.
 *   days, users   what each dump has runs of. */
#pragma once

#include "resolvers/files/template.h"
#include "resolvers/jobs/store.h"

extern const struct source sacct_files_source;

/* Opens the index, and brings it up to date if there is any sign that it is not: the folders that
 * new dumps go into and the newest dump are examined each time, and the rest twice
 * in `live_ttl`. */
int dump_index_open(struct request *req, const struct templates *templates, struct job_store *store,
                    struct error *err);

/* Examines every dump now. */
int dump_index_sweep(const struct job_store *store, const struct templates *templates,
                     struct error *err);

/* What `dumps.stamp` holds for a file in that state. */
int64_t dump_stamp(const struct stat *st);
