/* batch.h: the summaries of many logs, from one pass over the time series and one question to each
 * scheduler. Each is just what job_summary_of_log() gives. */
#pragma once

#include "resolvers/summary/job_summary.h"

/* Gets the summary of the log at `position`. It, and what is put in the arena of
 * `summary->logs.req`, last until this returns. */
typedef int summary_visitor(void *context, size_t position, const struct job_summary *summary,
                            struct error *err);

/* Visits each of `logs`, which are one day's from catalog_each_day() and have their summaries. */
int summaries_each(struct request *req, const struct catalog_logs *logs, unsigned wanted,
                   summary_visitor *visit, void *context, struct error *err);
