/* diagnosis.h: why a job's I/O was slow, and what its owner can do about it. */
#pragma once

#include "resolvers/analysis/findings.h"
#include "resolvers/darshan/job.h"
#include "resolvers/jobs/job.h"
#include "resolvers/summary/job_quotas.h"

/* Every job has one, in the request's arena. A source that is down or damaged does not fail it, but
 * leaves a line in `unchecked`, and the answer is then kept only briefly. */
const struct diagnosis *diagnosis_of_job(struct request *req, const struct job *job);

/* The same for some of a job's logs, or for one. If `job` is NULL, nothing but the logs is read:
 * the checks of the servers' state are left out, and so are earlier runs. To diagnose many jobs in
 * bounded memory, give each a subrequest as `logs->req`. Without `job` it touches no index,
 * cache or static state, so threads may call it, each with a request of its own. */
const struct diagnosis *diagnosis_of_logs(const struct darshan_job *logs, const struct job *job);

/* The same without a job. It also completes `writes`, in `arena`, so that the caller can check the
 * quotas later, outside its threads. */
const struct diagnosis *diagnosis_with_writes(const struct darshan_job *logs, struct arena *arena,
                                              struct job_writes *writes);
