/* job_logs.h: for job.c, which finds some jobs by their logs. The rest is declared in job.h. */
#pragma once

#include "resolvers/catalog/catalog.h"
#include "resolvers/jobs/job.h"

/* Makes job_logs() give `logs` for the rest of the request. */
void job_set_logs(struct request *req, const struct job *job, const struct catalog_logs *logs);

/* What job_logs() would give without asking any source, or NULL. */
const struct catalog_logs *job_known_logs(struct request *req, const struct job *job);
