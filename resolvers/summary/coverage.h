/* coverage.h: a job's share of its file system's traffic, from the parts of its summary. */
#pragma once

#include "resolvers/summary/job_summary.h"

/* By the job's logs and the servers' series. `own` is what the logs say of `summary->fs`. */
struct coverage coverage_by_series(struct arena *arena, const struct job_summary *summary,
                                   const struct summary_filesystem *own);

struct coverage coverage_by_jobstats(struct arena *arena, const struct job_summary *summary);
struct coverage coverage_none(const char *reason);

/* The share of the traffic samples that the summary's window should have and does not. */
double coverage_share_missing(const struct job_summary *summary);
