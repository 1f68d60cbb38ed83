/* reader.h: an open series, whose cursors advance together on one row grid. */
#pragma once

#include "resolvers/series/cursor.h"
#include "resolvers/series/row_grid.h"

struct series_state {
    struct series_query query;
    struct cursor *cursors;
    size_t columns; /* of all tracks */
    struct row_grid grid;
    int64_t next_s; /* the label of the next row */
};

/* series_next(), without taking any pass along. */
int reader_next(struct series *series, struct error *err);
