/* apps.h: the catalog by program. As in catalog.h, every function brings the index up to date
 * first. They all mark the answer live. */
#pragma once

#include "resolvers/catalog/runs.h"

/* Appends every program that has a log. */
int catalog_apps(struct request *req, struct names *apps, struct error *err);

/* Whether `app` has any log, and whether it has one that started in `window`. */
int catalog_has_app(struct request *req, const char *app, struct error *err);
int catalog_app_ran(struct request *req, const char *app, struct window window, struct error *err);

/* Appends the days on which logs of `app` started. */
int catalog_app_days(struct request *req, const char *app, struct days *days, struct error *err);

/* Gets one day's jobs, in no order. They, and what is put in `scratch`, last until it returns. */
typedef int catalog_job_visitor(void *context, struct arena *scratch,
                                const struct catalog_jobs *jobs, struct error *err);

/* Visits each job that started `app` in `window`, on the first day that it did. A job's `logs` are
 * all those that are or may be of that program, also outside the window or only in an index file.
 * The readable ones have their summaries. */
int catalog_each_app_day(struct request *req, const char *app, struct window window,
                         catalog_job_visitor *visit, void *context, struct error *err);
