/* log_ids.h: which of the scheduler's jobs a Darshan log is of.
 *
 * A log has the number that its program saw, such as 15, where the scheduler says 12_3. Tables of
 * logs also give the scheduler's id, so that they can be joined with tables of jobs. A log of a job
 * that no scheduler knows keeps its number, and one that may be of several tasks has the array's.
 * The id is NULL if a scheduler failed, if the log may be of several jobs, or if the number is that
 * of a job to which the log does not belong. */
#pragma once

#include "resolvers/jobs/job.h"
#include "resolvers/jobs/log_match.h"

/* The scheduler's id for one log. */
const char *log_scheduler_id(struct request *req, const struct catalog_log *log);

/* What tells the log's job from others: that id where jobs_are_matched_by_time() and there is one,
 * and otherwise the log's number. */
const char *log_job_id(struct request *req, const struct catalog_log *log);

/* Offers the matcher the runs that its logs need. The logs should have started close together. */
int logs_match(struct log_matcher *matcher, struct error *err);

/* The scheduler's id for a log with that match. */
const char *log_match_id(struct arena *arena, const struct catalog_log *log,
                         const struct log_match *match);

/* Why a log with that match is of no one job or task, though some fit it; or NULL. It is static. */
const char *log_match_note(const struct log_match *match);

/* The scheduler's id for each of such logs, as an array in `arena`. */
const char **log_scheduler_ids(struct request *outer, struct arena *arena,
                               const struct catalog_logs *logs);

/* The same. `*notes` becomes an array too, which says of each log why it has no one job or task. */
const char **log_scheduler_ids_with_notes(struct request *outer, struct arena *arena,
                                          const struct catalog_logs *logs, const char ***notes);

/* The account of each one's job likewise, or NULL where there is none. If a scheduler fails, so
 * does this, and it returns NULL. */
const char **log_accounts(struct request *outer, struct arena *arena,
                          const struct catalog_logs *logs, struct error *err);
