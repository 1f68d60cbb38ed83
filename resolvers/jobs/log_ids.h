/* log_ids.h: which of the scheduler's jobs a Darshan log is of.
 *
 * A log has the number that its program saw, such as 15, where the scheduler says 12_3. Tables of
 * logs also give the scheduler's id, so that they can be joined with tables of jobs. A log of a job
 * that no scheduler knows keeps its number. The id is NULL if a scheduler failed, or if the number
 * is that of a job to which the log does not belong. */
#pragma once

#include "resolvers/catalog/catalog.h"
#include "resolvers/jobs/job.h"

/* The number by which Darshan and Lustre know a run: its raw id or, for a component of a
 * heterogeneous job, its leader's. */
const char *run_logged_id(struct arena *arena, const struct job_record *run);

/* Asks for the logs that are of `run`. */
struct catalog_query run_log_query(struct request *req, const struct job_record *run);

/* The scheduler's id for one log. */
const char *log_scheduler_id(struct request *req, const struct catalog_log *log);

/* The same for each of many logs that started close together, as an array in `arena`. */
const char **log_scheduler_ids(struct request *outer, struct arena *arena,
                               const struct catalog_logs *logs);

/* The account of each one's job likewise, or NULL where there is none. If a scheduler fails, so
 * does this, and it returns NULL. */
const char **log_accounts(struct request *outer, struct arena *arena,
                          const struct catalog_logs *logs, struct error *err);
