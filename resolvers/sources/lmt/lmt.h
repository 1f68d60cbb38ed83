/* lmt.h: the site's LMT databases. Their datasets are read through series.h. */
#pragma once

#include "resolvers/request/request.h"

/* Copies `windows[count]` of the database of `fs` to a new SQLite file, which `lmt_databases` can
 * name in its place. Clock times are copied as they are, so a `timezone` carries over. ENOENT if
 * `fs` has no database, or the windows no sample. */
int lmt_snapshot(struct request *req, const char *fs, const struct window *windows, size_t count,
                 const char *path, struct error *err);
