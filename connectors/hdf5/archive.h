/* archive.h: an HDF5 file of time series, in the TOKIO Time Series layout or the older H5LMT.
 *
 * Both come out alike: time down, rows labelled by their start, NAN for missing, sizes in bytes.
 * Errors name the file. libhdf5 may crash on a damaged one, so only workers may call this. */
#pragma once

#include "common/notes.h"
#include "common/series.h"

struct archive;

/* Which datasets a file stores, and the time that they cover between them. It holds no pointers,
 * so it can be cached as it is. SERIES_EXTRA says that it may have extra datasets, whose time
 * counts only if it has no others. */
struct archive_contents {
    struct series_set stored;
    struct window extent;
};

struct archive_dataset {
    struct series_band shape; /* without cells */
    struct names columns;     /* all different */
    const char *origin;       /* what collected it, or NULL */
    const char *unit;         /* of an extra dataset, as the file has it; else NULL */
};

struct archive_extra {
    struct window extent;
    const char *name;
};
struct archive_extras VEC_OF(struct archive_extra);

/* Warnings about what the file leaves uncertain go to `notes`, which may be NULL. */
struct archive *archive_open(const char *path, struct notes *notes, struct error *err);
void archive_close(struct archive **archive); /* accepts NULL */
#define AUTO_ARCHIVE CLEANUP(archive_close)

const char *archive_path(const struct archive *archive);
const char *archive_layout_name(const struct archive *archive); /* for people */

int archive_contents(struct archive *archive, struct archive_contents *contents, struct error *err);

/* Appends the extra datasets, which last as long as the archive. Whatever else the file holds is no
 * time series, and gets one warning. EFBIG past SERIES_MAX_EXTRAS. */
int archive_extras(struct archive *archive, struct archive_extras *extras, struct error *err);

/* 1 with a description that lasts as long as the archive; 0 if `id` is not stored, or has no rows
 * or no named column. The functions below take only datasets that were found here, and for them
 * SERIES_EXTRA is the `extra` that was found last. */
int archive_describe(struct archive *archive, enum series_id id, const char *extra,
                     const struct archive_dataset **dataset, struct error *err);

/* How many rows are best read at once from `row` on. At least 1, and perhaps past the end. */
size_t archive_band_rows(const struct archive *archive, enum series_id id, size_t row);

int archive_read(struct archive *archive, enum series_id id, size_t row, size_t rows, double *cells,
                 struct error *err);

/* The same for one column, a cell for each row. It reads only the chunks that hold the column. */
int archive_read_column(struct archive *archive, enum series_id id, size_t row, size_t rows,
                        size_t column, double *cells, struct error *err);
