/* refresh.h: keeps the catalog within live_ttl of the folders, at the least cost.
 *
 * A question can be affected by the undated folders of a root, and by the dated ones within a day
 * of its window. Each of those is compared with its row at most once in live_ttl, and is marked
 * stale if it has changed. The stale ones are then read. */
#pragma once

#include "resolvers/catalog/folder.h"

/* Brings up to date the folders that can hold logs of `system` (NULL for all) that started in
 * `window`, and marks the answer live. Returns 1; or 0, with `err` filled, if some such folder or
 * index file cannot be read, so that logs may be missing. */
int catalog_refresh(struct catalog *catalog, const char *system, struct window window,
                    struct error *err);

/* After a refresh: marks every dated folder stale that has changed, and reads none. */
int catalog_check_all(struct catalog *catalog, struct error *err);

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
    int64_t known_from_s;  /* logs that started from then on are known; INT64_MIN once all are */
    int64_t wanted_from_s; /* if the caller has set it, the next step goes back at least so far */
    int64_t step_days;
};

int catalog_scan_back(struct catalog *catalog, struct backward_scan *scan, struct error *err);

/* Puts the rows of a query that starts with SELECT_LOGS into the empty `logs`. A few are always
 * compared with their files, and many only when darshan_recheck_time has passed. */
struct log_query {
    const char *sql;
    const struct param *params;
};

int catalog_load(struct catalog *catalog, struct arena *arena, const struct log_query *query,
                 struct catalog_logs *logs, struct error *err);
