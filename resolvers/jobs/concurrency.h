/* concurrency.h: jobs_concurrent() for many windows, with one question to each provider. */
#pragma once

#include "resolvers/jobs/job.h"

struct concurrency_table;

/* A table for windows within `window`, which lives in `arena`. Nothing is asked yet. */
struct concurrency_table *concurrency_table_new(struct arena *arena, struct window window);

/* What jobs_concurrent() gives. The table forgets the jobs that ended before `window`, so it serves
 * only windows that come in the order of their starts. Others are asked for as usual. */
int concurrency_table_sum(struct request *req, struct concurrency_table *table, const char *system,
                          struct window window, struct concurrency *concurrency, struct error *err);
