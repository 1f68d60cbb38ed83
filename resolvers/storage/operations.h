/* operations.h: the series of a file system's metadata operations. Some sources count each kind of
 * operation, and others have a total of all kinds. */
#pragma once

#include "resolvers/series/series.h"

/* As series_open(): a track for each of the SERIES_OPS kinds, and then one for the total unless
 * only that fails. `cells` is SERIES_COUNT or SERIES_RATE. */
struct series *operations_open(struct request *req, const struct series_query *query,
                               enum series_kind cells, struct error *err);

struct summed_tracks {
    const struct series_track *items;
    size_t count;
};

/* The tracks that add up to all that a series has. Of operations, that is the total alone if there
 * is one, and otherwise the kinds. */
struct summed_tracks tracks_to_sum(const struct series *series);
