/* lookup.h: jobs from what the catalog holds now, for callers that refresh it once for many. */
#pragma once

#include "resolvers/catalog/refresh.h"
#include "resolvers/catalog/runs.h"

/* The longest that a log is taken to last, in looking for those that reach into a window. */
#define CATALOG_LONGEST_RUN_S (INT64_C(14) * DAY_S)

/* `window`, with `margin_s` added at both ends, within the times that a log can have. */
struct window catalog_widen(struct window window, int64_t margin_s);

/* Appends the jobs that fit the filter. */
int catalog_load_jobs(struct catalog *catalog, struct arena *arena, const struct run_filter *filter,
                      struct catalog_jobs *jobs, struct error *err);

/* Sets `*next` to the least id from `jobid` on that any log has, or else to INT64_MAX. */
int catalog_next_id(struct catalog *catalog, int64_t jobid, int64_t *next, struct error *err);

/* Visits the id of each log that ran in `window`, in any order; `user` may be NULL. The visitor
 * must not use the catalog. */
typedef int catalog_id_visitor(void *context, int64_t jobid, struct error *err);
int catalog_each_id(struct catalog *catalog, struct window window, const char *user,
                    catalog_id_visitor *visit, void *context, struct error *err);
