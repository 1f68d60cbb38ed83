/* file_set.h: which of a source's dated files have data in a window.
 *
 * A window selects by the time of each record, and a file can hold records of the days beside the
 * one in its name. So each file near the window is scanned once for the periods that it has data
 * in, and the result is kept in the cache.
 *
 * An outage fails every question. A damaged file fails the days in its name, or every day if it has
 * no date. For other days it is skipped with a warning. */
#pragma once

#include "common/series.h"
#include "resolvers/files/check.h"

struct file_period {
    struct window time;
    struct series_set datasets; /* empty unless the source has time series */
};

struct scanned_file {
    const struct dated_file *file;
    size_t parts; /* how many files from `file` on belong together; see `joins_parts` */
    VEC(struct file_period) periods;
    const struct error *damage; /* or NULL. If set, the one period is the days in the name */
};
struct scanned_files VEC_OF(struct scanned_file);

/* A scan in progress. */
struct file_scan {
    struct arena *arena;
    const struct file_set *set;
    struct scanned_file result;

    struct map days; /* for file_scan_mark(): each day's position in the periods */
    size_t last;     /* the position last marked, which the next record is likely to share */
};

/* A scan reports its findings with one of these two. file_scan_mark() adds the day of `at_s` as a
 * period, and returns that day's datasets for the caller to add to. */
void file_scan_add(struct file_scan *scan, struct window time, struct series_set datasets);
struct series_set *file_scan_mark(struct file_scan *scan, int64_t at_s);

typedef int file_scan_fn(struct request *req, struct file_scan *scan, struct error *err);
typedef int file_read_fn(struct request *req, struct input *in, void *context, struct error *err);

struct file_set {
    const char *name; /* its config key, which tells two scans of one file apart */
    struct template_query files;

    /* How long before and after a window the files with its data may be dated. The result is
     * widened to whole days, unless `has_exact_margins`. */
    int64_t before_s, after_s;
    bool has_exact_margins;

    /* Set one of these. `scan_log` is for text that is read from end to end, and gets the `struct
     * file_scan` as its context. Such a file is not scanned for the day that it is named for, since
     * that would read it twice. */
    file_scan_fn *scan;
    file_read_fn *scan_log;
    void *context; /* for `scan` */

    bool skips_neighbours; /* where the window's own files cover it, for files slow to open */
    bool joins_parts;      /* all files with the same date in their names are scanned as one */
    bool defers_damage;    /* a damaged dated file is found like any other; reading it then fails */

    /* Listings trust the day in a file's name, except for these. */
    int64_t listing_bytes; /* file_set_exists() scans a log of up to this size */
    size_t listing_scans;  /* file_set_days() scans this many of the newest files */
};

/* The dates in the names of the files that may have data in `window`. */
struct window file_set_margins(const struct file_set *set, struct window window);

/* Appends the files that have data in `window`, oldest first. With `skips_neighbours`, the window's
 * own files come first instead. */
int file_set_find(struct request *req, const struct file_set *set, struct window window,
                  struct scanned_files *found, struct error *err);

/* The same, among the files that have no date or one in `dates`. */
int file_set_find_among(struct request *req, const struct file_set *set, struct window dates,
                        struct window window, struct scanned_files *found, struct error *err);

/* Fills in one file's periods, and applies the rule for damage. 1 if it has data in `window`. */
int file_set_scan(struct request *req, const struct file_set *set, struct scanned_file *scanned,
                  struct window window, struct error *err);

/* 1 if there may be data in `window`, and then adds its datasets to `datasets`, which may be NULL.
 * A log that was not scanned adds all of them. Cheap enough for listings. */
int file_set_exists(struct request *req, const struct file_set *set, struct window window,
                    struct series_set *datasets, struct error *err);

/* Calls `read` on each file that file_set_find() finds. Returns 1 if one is named for a day of the
 * window or has no date, and 0 if there are only files of other days, or none. */
int file_set_read(struct request *req, const struct file_set *set, struct window window,
                  file_read_fn *read, void *context, struct error *err);

/* Appends the days with data, and sorts them. A damaged file is listed under the date in its name,
 * so that reading that day says what is wrong. */
int file_set_days(struct request *req, const struct file_set *set, struct days *days,
                  struct error *err);

/* For `tokiofs check`: reports the days in the newest file of each template key. */
void file_set_check(struct checkup *checkup, const struct file_set *set);
