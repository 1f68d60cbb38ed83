/* conditions.h: the state of one file system while a job ran, as a diagnosis needs it. */
#pragma once

#include "resolvers/analysis/diagnosis/input.h"
#include "resolvers/summary/job_summary.h"

/* Cannot fail: a source that is absent, damaged or down leaves a `no_` clause. Those never quote
 * an error, which could name anything. `own_opens` is by the job's logs, or NAN. */
struct conditions conditions_load(struct request *req, const struct job *job, const char *fs,
                                  double own_opens);

/* Notes that the request goes on without a source that failed, and returns a clause that says so.
 * `what` names the source. */
const char *conditions_source_failed(struct request *req, const char *what,
                                     const struct error *cause);
