/* series_builder.h: from scattered (time, component, value) samples to datasets.
 *
 *     struct series_column *reads = series_builder_column(builder, SERIES_READ_BYTES, 5, ost, err);
 *     series_put(reads, at_s, bytes);
 *
 * Rows are labelled with multiples of the step since the epoch, and a sample goes to the row that
 * covers it. Samples whose row starts outside the builder's window are ignored, so a provider may
 * pass every sample of a file. A dataset runs from the first row that was put to the last. */
#pragma once

#include "common/map.h"
#include "common/series.h"

#define SERIES_BUILDER_MAX_CELLS (64 * MIB)

struct series_builder {
    struct arena *arena;
    struct window window;
    bool sorts_columns; /* by series_compare_names(); otherwise they stay in order of arrival */

    VEC(struct series_matrix *) matrices;
    struct map extras; /* by step and name, the positions of their matrices */
    int64_t cells;
};

/* The column `name` of dataset `id`, made all missing on first use. It stays valid as long as the
 * arena, so look it up once where samples are many. A dataset may come in several steps. NULL with
 * EFBIG past SERIES_MAX_COLUMNS or SERIES_BUILDER_MAX_CELLS, or EIO for a step below a second. */
struct series_column *series_builder_column(struct series_builder *builder, enum series_id id,
                                            int64_t step_s, struct slice name, struct error *err);

/* The same for the extra dataset called `extra`. EFBIG past SERIES_MAX_EXTRAS of them. */
struct series_column *series_builder_extra_column(struct series_builder *builder, const char *extra,
                                                  const char *unit, int64_t step_s,
                                                  struct slice name, struct error *err);

/* Sets a cell; the last value wins. NAN only says that the row exists, and erases nothing. */
void series_put(struct series_column *column, int64_t at_s, double value);

/* The same, but the cell becomes the mean of all the values that it is given. */
void series_put_mean(struct series_column *column, int64_t at_s, double value);

/* One dataset at one step. */
struct series_table {
    enum series_id id;
    const char *extra, *unit; /* of SERIES_EXTRA; else NULL */
    struct names columns;
    struct series_band band;
};
struct series_tables VEC_OF(struct series_table);

/* All that was put, as bytes without pointers that can be cached. */
struct slice series_builder_pack(const struct series_builder *builder, struct arena *arena);

/* The packed tables without their cells, which unpack with `band.cells` NULL. */
struct slice series_pack_headers(struct slice packed, struct arena *arena);

/* Tables that point into `packed`, which must be aligned for doubles. False if the bytes are not
 * what the two functions above give. */
bool series_unpack(struct slice packed, struct arena *arena, struct series_tables *tables);
