/* slow_osts.h: the OSTs that Darshan logs show to have been slow. Results live in the request's
 * arena, and analysis/ost_correlation.h describes them. */
#pragma once

#include "resolvers/analysis/ost_correlation.h"
#include "resolvers/darshan/job.h"

/* Whether some log has, or may have, both POSIX and Lustre records. Goes by the index. */
bool slow_osts_has_records(const struct darshan_job *job);

/* Fails if a log cannot be read. The findings' `witness` is a log's name. */
int slow_osts_of_job(const struct darshan_job *job, struct ost_findings *findings,
                     struct error *err);

/* The same over many logs. One that cannot be read is counted, and noted in errors.log. */
int slow_osts_of_logs(struct request *req, const struct catalog_selection *selection,
                      struct ost_findings *findings, int64_t *unreadable_logs, struct error *err);
