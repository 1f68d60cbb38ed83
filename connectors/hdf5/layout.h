/* layout.h: what archive.c asks of the two layouts, and what they share. */
#pragma once

#include "connectors/hdf5/archive.h"
#include "connectors/hdf5/matrix.h"

/* The evenly spaced times of a dataset of timestamps. */
struct time_axis {
    const char *path;
    int64_t start_s;
    int64_t step_s; /* 0 if there is only one */
    size_t count;
};

/* Where in the file a logical dataset is. */
struct stored_dataset {
    struct archive_dataset public;
    struct matrix matrix;
    struct matrix_size origin; /* of the dataset's first cell within the matrix */
};

struct archive {
    struct arena arena;
    const char *path;
    struct notes *notes;
    hid_t file;
    const struct layout *layout;
    VEC(struct time_axis) axes;
    struct stored_dataset *datasets[SERIES_EXTRA + 1];
    const char *extra;   /* the name of datasets[SERIES_EXTRA] */
    struct matrix *mask; /* H5LMT's, once opened */
};

struct layout {
    const char *name;
    int (*scan)(struct archive *archive, struct archive_contents *contents, struct error *err);

    /* 1 after filling `dataset`, but for `shape.columns`; 0 if there is none. */
    int (*find)(struct archive *archive, enum series_id id, struct stored_dataset *dataset,
                struct error *err);

    /* The paths at which there may be extra datasets, in the archive's arena, and `find` for any
     * path. That fails for what is no time series. */
    int (*list_extras)(struct archive *archive, struct names *paths, struct error *err);
    int (*find_extra)(struct archive *archive, const char *path, struct stored_dataset *dataset,
                      struct error *err);

    /* Turns a rectangle of the dataset's stored values into what archive.h promises. */
    int (*interpret)(struct archive *archive, enum series_id id, struct matrix_size from,
                     struct matrix_size size, double *cells, struct error *err);
};

extern const struct layout tts_layout, h5lmt_layout;

#define H5LMT_STEPS "FSStepsGroup/FSStepsDataSet"

int layout_time_axis(struct archive *archive, const char *path, struct time_axis *axis,
                     struct error *err);

/* Fails unless the matrix has a step for each timestamp, and nothing in any further steps. */
int layout_check_steps(const struct matrix *matrix, const struct time_axis *axis,
                       struct error *err);

/* Reads the names of the matrix's components from `attribute`. */
int layout_names(struct archive *archive, const struct matrix *matrix, const char *attribute,
                 struct names *names, struct error *err);

/* What one stored unit of a TOKIO Time Series dataset is worth: sizes of targets are in KiB. */
static inline double tts_scale(enum series_id id)
{
    const enum series_id md = series_for_metadata(id);
    const bool is_size =
        md == SERIES_MD_BYTES_USED || md == SERIES_MD_BYTES_TOTAL || md == SERIES_MD_BYTES_AVAIL;
    return is_size ? 1024 : 1;
}
