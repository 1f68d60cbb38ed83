/* top.h: what the views of job_stats share. */
#pragma once

#include "fs/route.h"
#include "resolvers/jobstats/jobstats.h"

/* Whether the view's window, or one that stands in for it, has samples. */
int top_exists(struct view *view, struct error *err);

/* Ranks the query's window or, if that has no sample, one that stands in for it and replaces it.
 * Without either, the ranking is empty and its notes say why. */
int top_rank(struct request *req, struct ranking_query *query, struct jobstats_ranking *ranking,
             struct error *err);

/* A table without rows would pass for an idle time, so its notes get a row of their own. */
void top_write_only_notes(struct csv *csv, const struct column *columns, const char *notes);
