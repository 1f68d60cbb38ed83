/* lmt.h: the site's LMT databases. Their datasets are read through series.h. */
#pragma once

#include "resolvers/request.h"

/* Copies `window` of the database of `fs` to a new SQLite file, which `lmt_databases` can name in
 * its place. Clock times are copied as they are, so a `timezone` carries over. ENOENT if `fs` has
 * no database, or the window no sample. */
int lmt_snapshot(struct request *req, const char *fs, struct window window, const char *path,
                 struct error *err);
