/* redact.h: what a job's owner, or the public, may be told of a failure.
 *
 * Reading one job touches what belongs to other people: their logs and folders among Darshan's, and
 * their lines in the scheduler's and Lustre's logs. A message may name or quote any of those. */
#pragma once

#include "resolvers/jobs/job.h"

/* `message` with "..." for quoted input, and for paths in Darshan's folders other than the dated
 * ones and logs named for `job`, which may be NULL. The result has no marks. Touches no source. */
const char *redact_message(struct request *req, const struct job *job, const char *message);
