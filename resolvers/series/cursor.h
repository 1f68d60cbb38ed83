/* cursor.h: reads one dataset's spans in order, and resamples them to the rows asked for. */
#pragma once

#include "common/map.h"
#include "resolvers/series/span.h"

struct cursor {
    struct series_buffers *buffers;
    const struct series_query *query;
    struct series_track *track;
    struct series_spans spans;
    struct window extent;
    int64_t finest_s; /* divides every span's step */

    struct arena arena; /* for what only an open cursor needs */
    struct map columns;

    /* Stored rows that were loaded and are not yet used, and where they came from. */
    struct series_band pending;
    size_t span, next_row;
    struct cell_buffer loaded;

    /* For each of the span's columns, the track's. */
    const struct names *mapped;
    size_t *positions;
    bool is_in_order;
    bool is_narrowed; /* to one column, which is all that is loaded */

    struct cell_buffer sums, weights;
};

/* Finds the window's spans, and describes the dataset in `track`. */
int cursor_open(struct cursor *cursor, struct request *req, const struct series_query *query,
                struct series_track *track, struct error *err);
void cursor_close(struct cursor *cursor); /* accepts one that is zeroed, or closed already */

/* Drops all but one of the track's columns, before anything is loaded. */
void cursor_keep_column(struct cursor *cursor, size_t column);

/* Makes sure that `pending` has rows, unless all have been used. */
int cursor_load(struct cursor *cursor, struct error *err);

/* Fills the track's band, whose times and rows are set and follow on from the last call's. */
int cursor_fill(struct cursor *cursor, struct error *err);
