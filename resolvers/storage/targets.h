/* targets.h: all that is known of each target of a file system over a window, joined by name from
 * its time series, its latency, its fullness and the map of its servers. */
#pragma once

#include "resolvers/analysis/latency.h"
#include "resolvers/request/request.h"

/* What is unknown is NULL, NAN or MISSING. */
struct target_report {
    const char *name; /* OST000e, or whatever its source calls it */
    const char *server;
    bool has_state;
    unsigned state; /* a set of TARGET_DEGRADED and the like */
    double used_pct, inodes_pct;
    int64_t at_s; /* of the state or, without one, of the last traffic figure */

    double read_bytes, write_bytes;
    double missing_pct; /* of the window so far: the time without a figure, for reads or writes */
    const char *notes;  /* that the bytes come from job_stats, if they do */
    struct request_times times[REQUEST_KINDS];
    uint64_t sort_key;
};
struct target_reports VEC_OF(struct target_report);

/* Data targets by index, then other components in the series' order, then metadata targets. Fails
 * with ENOENT if there are none. */
int targets_report(struct request *req, const char *fs, struct window window,
                   struct target_reports *reports, struct error *err);

/* The same in two steps, so that the series can be read along with other passes. */
struct targets_pass *targets_report_begin(struct request *req, const char *fs,
                                          struct window window);
int targets_report_finish(struct targets_pass *pass, struct target_reports *reports,
                          struct error *err);

/* Appends the names of the targets as of the window's end, in the same order. It reads indexes and
 * a few samples. */
int targets_list(struct request *req, const char *fs, struct window window, struct names *names,
                 struct error *err);

/* Whether the report would have `name`, without adding up any traffic. */
int target_exists(struct request *req, const char *fs, struct window window, const char *name,
                  struct error *err);

/* Where among a series' `columns` the target `name` is, or SIZE_MAX. */
size_t target_column(const struct names *columns, const char *name);
