/* answers.h: what sacct has said of each job.
 *
 * Each call costs slurmdbd a query, and `ls -l jobs` looks up a thousand jobs. So answers are kept
 * in an index that all workers share; the call for a listing fills it for every job listed; and
 * when the answer for one listed job has gone stale, one call renews all that have. */
#pragma once

#include "resolvers/jobs/provider.h"
#include "resolvers/sources/slurm/call.h"

/* Gives the answer that was kept, if it is current, and otherwise calls sacct. */
job_find_fn slurm_find;

/* Keeps what `records`, which are those of the time since `since_s`, say of `jobs`. */
int slurm_keep_listed(const struct slurm_session *s, const struct job_refs *jobs,
                      const struct job_records *records, int64_t since_s, struct error *err);

/* A job_provider's `listed`. */
int slurm_mark_listed(struct request *req, const struct names *ids, struct error *err);
