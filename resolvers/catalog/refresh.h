/* refresh.h: keeps the catalog within live_ttl of the folders, at the least cost.
 *
 * A sweep stats every known folder of a root and marks the changed ones stale. One worker does that
 * at most once in live_ttl. A question then reads only the stale folders that can affect it: the
 * undated ones, and the dated ones within a day of its window. */
#pragma once

#include "resolvers/catalog/folder.h"

/* Brings up to date the folders that can hold logs of `system` (NULL for all) that started in
 * `window`, and marks the answer live. Returns 1; or 0, with `err` filled, if some such folder or
 * index file cannot be read, so that logs may be missing. */
int catalog_refresh(struct catalog *catalog, const char *system, struct window window,
                    struct error *err);

/* catalog_of(), then catalog_refresh() of all systems, failing if logs may be missing. */
struct catalog *catalog_complete(struct request *req, struct window window, struct error *err);

/* The same for listings, which show what can be known although some folder cannot be read. */
struct catalog *catalog_for_listing(struct request *req, struct window window, struct error *err);

/* For a question about the newest of something, which need not wait for years of old folders:
 *
 *     struct backward_scan scan = { system };
 *     do {
 *         if (catalog_scan_back(catalog, &scan, err) < 0 || ask(...) < 0)
 *             return -1;
 *     } while (scan.known_from_s > what_the_answer_needs);
 */
struct backward_scan {
    const char *system;
    int64_t known_from_s; /* logs that started from then on are known; INT64_MIN once all are */
    int64_t step_days;
};

int catalog_scan_back(struct catalog *catalog, struct backward_scan *scan, struct error *err);

/* Puts the rows of a query that starts with SELECT_LOGS into the empty `logs`, after comparing each
 * with its file: overwriting one leaves no mark on its folder. With `depends_on_all` the answer
 * depends on them all, and otherwise on the newest, which gives it its mtime. */
struct log_query {
    const char *sql;
    const struct param *params;
    bool depends_on_all;
};

int catalog_load(struct catalog *catalog, struct arena *arena, const struct log_query *query,
                 struct catalog_logs *logs, struct error *err);
