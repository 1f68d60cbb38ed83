/* diagnosis.h: why a job's I/O was slow, and what its owner can do about it. */
#pragma once

#include "resolvers/analysis/findings.h"
#include "resolvers/jobs/job.h"

/* Every job has one, in the request's arena. A source that is down or damaged does not fail it, but
 * leaves a line in `unchecked`, and the answer is then kept only briefly. */
const struct diagnosis *diagnosis_of_job(struct request *req, const struct job *job);
