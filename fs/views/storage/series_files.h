/* series_files.h: series as files, for any subtree that has some. */
#pragma once

#include "fs/route.h"
#include "resolvers/request/subrequest.h"
#include "resolvers/series/series.h"

/* A whole table, header included: `timestamp`, then one column for each component. */
int series_write_table(struct request *req, const struct series_query *query, enum series_id id,
                       struct csv *csv, struct error *err);

/* Every stored dataset of the window, as a TOKIO Time Series file. */
int series_write_hdf5(struct request *req, const struct series_query *query, const char *file,
                      struct error *err);

/* The request in which to open the extra dataset at `position` in a list of perhaps thousands. A
 * few share each, and so the files that it has open, and then its memory is freed. */
struct request *series_request_for_extra(struct subrequest *sub, size_t position);

/* For the views under fs/{fs}/{when}/: the file system, the window and any series-{step}. */
struct series_query series_view_query(const struct view *view);

/* Whether that window has bytes read or written, if only by job_stats. */
int series_view_has_traffic(struct view *view, struct error *err);
