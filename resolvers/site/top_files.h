/* top_files.h: the files to which many Darshan logs together moved the most. */
#pragma once

#include "resolvers/catalog/catalog.h"
#include "resolvers/site/log_gaps.h"

#define TOP_FILES 1000

/* Sums over logs, of the figures that files.h gives for each. One that overflows, or that has an
 * impossible part, is MISSING or NAN. */
struct file_totals {
    int64_t read_bytes, write_bytes;
    int64_t reads, writes;
    double time_s; /* of each log's slowest rank */
    int64_t logs, partial_logs;
};

struct top_file {
    const char *name; /* equal names are one file */
    const char *filesystem;
    const char *kind; /* "data", "import" or "stream" */
    struct file_totals totals;
    int64_t total_bytes;
    int64_t jobs, users;
};

struct top_files {
    VEC(struct top_file) files; /* at most TOP_FILES, the most bytes first */
    int64_t all_files;
    struct log_gaps gaps;
    int64_t partial_logs; /* which may have used any file */
};

/* Its memory is that of the largest log, however many logs and files there are. */
int top_files_load(struct request *req, const struct catalog_selection *selection,
                   struct top_files *top, struct error *err);
