/* collectd.h: collectd's samples as a file system's time series, from Elasticsearch or from saved
 * pages of its hits. */
#pragma once

#include "common/out.h"
#include "resolvers/series/provider.h"

/* Writes what the server has of `fs` in `window`, as a file for `collectd_files`. Returns 1, or 0
 * with nothing written if `fs` has no server. */
int collectd_save(struct request *req, const char *fs, struct window window, struct out *out,
                  struct error *err);
