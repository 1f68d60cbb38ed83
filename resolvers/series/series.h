/* series.h: a file system's time series, from whichever providers have them.
 *
 *     const enum series_id ids[] = { SERIES_READ_RATES, SERIES_WRITE_RATES };
 *     const struct series_query query = { .fs = "scratch1", .window = window };
 *     AUTO_SERIES struct series *series = series_open(req, &query, ids, COUNT_OF(ids), err);
 *     while ((more = series_next(series, err)) > 0)
 *         use(&series->tracks[0].band, &series->tracks[1].band);
 *
 * Any dataset can be asked for whether it or its twin is the one stored. Rows are chosen by their
 * labels, and run from the first that any of the datasets has in the window to the last; a gap in
 * between is rows of missing cells. Columns are joined by name. Memory does not depend on the
 * length of the window. */
#pragma once

#include "common/series.h"
#include "resolvers/request/request.h"

struct series_provider;

struct series_query {
    const char *fs; /* a logical name */
    struct window window;

    /* 0 for the stored step; if that changes within the window, one that all the steps divide.
     * Otherwise a multiple of that (or ENOENT): counts are summed, and rates and gauges averaged,
     * over the cells that are there. Steps that divide a day, or are whole days, start at local
     * midnight, so the first label may lie before the window and a row may be an hour off size. */
    int64_t step_s;
    bool step_is_least; /* round `step_s` up to a step that is possible: for pictures */
    bool keeps_steps;   /* instead of either, let each band have the step that it is stored at */
    bool takes_first;   /* thin out instead: each cell is the first one present within its row */
    bool shows_missing; /* cells are the share that is missing, from 0 to 1 */
    bool keeps_extents; /* for writing an archive: pad no group to the length of the others */

    const struct series_provider *provider; /* NULL for the file system's own list */
    const char *extra;                      /* the dataset that SERIES_EXTRA stands for */
};

/* One dataset of an open series. */
struct series_track {
    enum series_id id;
    struct names columns; /* none if the window does not have this dataset */
    const char *unit;
    const char *origin;      /* what collected it, or NULL */
    struct names providers;  /* that it comes from */
    bool is_derived;         /* wholly, from its twin */
    struct series_band band; /* after series_next() */
};

struct series {
    struct window extent; /* from the first row's label to the end of the last row */
    int64_t step_s;
    struct series_track *tracks; /* in the order asked for */
    size_t count;
    struct series_state *state;
};

/* Appends the file systems that some provider is configured for and `names` lacks. */
void series_filesystems(const struct config *config, struct arena *arena, struct names *names);

/* Whether an exporter or the key `other_storage` says that `fs` is not Lustre. Touches no source.
 */
bool series_is_other_storage(const struct config *config, const char *fs);

/* Appends the days with data, and sorts them. Uses `fs` and `provider` alone. */
int series_days(struct request *req, const struct series_query *query, struct days *days,
                struct error *err);

/* The datasets that are stored somewhere in the window. Cheap enough for listings, and may
 * promise more than series_open() finds. */
int series_stored(struct request *req, const struct series_query *query, struct series_set *stored,
                  struct error *err);

/* The names of the extra datasets that have rows in the window, sorted. After a failure, they are
 * those of the days and providers that did not fail. */
int series_extras(struct request *req, const struct series_query *query, struct names *names,
                  struct error *err);

/* series_stored() as a question about one dataset, stored or derived, or with SERIES_NONE about
 * any. */
int series_is_offered(struct request *req, const struct series_query *query, enum series_id id,
                      struct error *err);

/* Whether what is offered has a row, so that a file of it may be listed. This usually reads the
 * window's first hour. It says yes if that is damaged, which leaves the error to whoever reads the
 * file, and also after a few days that were offered and had no rows. */
int series_exists(struct request *req, const struct series_query *query, enum series_id id,
                  struct error *err);

/* The same for a cell that passes `test`. */
typedef bool series_cell_test(const void *context, const char *column, double cell);
int series_has_cell(struct request *req, const struct series_query *query, enum series_id id,
                    series_cell_test *test, const void *context, struct error *err);

/* ENOENT if the window has none of the datasets. Names and tracks live in the request's arena, and
 * outlast series_close(); the cells do not. */
struct series *series_open(struct request *req, const struct series_query *query,
                           const enum series_id *ids, size_t count, struct error *err);

/* The same for one extra dataset. */
struct series *series_open_extra(struct request *req, const struct series_query *query,
                                 const char *extra, struct error *err);

/* Leaves a track with only one of its columns, so that the others need not be read. Call it before
 * series_next(). A track without columns stays as it is. */
void series_keep_column(struct series *series, size_t track, size_t column);

/* 1 with the next band in every track, all with the same rows; 0 at the end. */
int series_next(struct series *series, struct error *err);

/* Frees the cells before the request ends. Accepts NULL. */
void series_close(struct series **series);
#define AUTO_SERIES CLEANUP(series_close)

/* A pass gives each band of a series to a function. An answer that needs one dataset for several
 * things begins a pass for each before it finishes any. The next read of that dataset then takes
 * all the request's passes along, and each band is loaded once. */
struct series_pass {
    struct series *series; /* NULL if it could not be opened */
    void (*take)(void *context, const struct series *series);
    void *context;
    int status; /* 1 while it has bands left, and then 0, or -1 with `failure` */
    struct error failure;
};

/* Opens the series of a pass that has `take` and `context`, and that lasts as long as the request.
 * No band is taken yet. A failure is also kept for series_pass_finish(). */
const struct series *series_pass_begin(struct request *req, struct series_pass *pass,
                                       const struct series_query *query, const enum series_id *ids,
                                       size_t count);

/* Takes the bands that are left, and frees the cells. Fails as series_open() or series_next() did.
 */
int series_pass_finish(struct series_pass *pass, struct error *err);

/* Ends a pass without the bands that are left. Accepts one that is zeroed or finished. */
void series_pass_cancel(struct series_pass *pass);

/* 1 with the last row in the window in which any of the datasets has a cell, as a band of one row
 * in each of `tracks[count]`; 0 if there is none. Reads backwards from the end of the window. */
int series_last(struct request *req, const struct series_query *query, const enum series_id *ids,
                size_t count, struct series_track *tracks, struct error *err);

/* What one column adds up to over a window. The figures are NAN if no cell was there. */
struct series_total {
    const char *column;
    double sum, min, max, last;
    int64_t last_s;  /* the label of `last`, or MISSING */
    int64_t present; /* cells */
    int64_t missing;
    int64_t present_s; /* the time that the present cells cover */
};
struct series_totals VEC_OF(struct series_total);

/* Fills `totals[count]`, with no entries for a dataset that is absent. ENOENT if all are. */
int series_totals(struct request *req, const struct series_query *query, const enum series_id *ids,
                  size_t count, struct series_totals *totals, struct error *err);

/* The same in two steps: begins a pass that has filled `totals` when it is finished. */
struct series_pass *series_totals_begin(struct request *req, const struct series_query *query,
                                        const enum series_id *ids, size_t count,
                                        struct series_totals *totals);

/* How many seconds of `window` could have data by now; at least 1. */
int64_t series_expected_s(struct request *req, struct window window);

/* The part of a column's name that users know a target by: OST000e for snx11025-OST000e. Other
 * names are returned whole. */
const char *series_target_name(const char *column);
