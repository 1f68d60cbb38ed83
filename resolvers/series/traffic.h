/* traffic.h: how much a file system moved in each hour or day. A day's figures are kept in
 * the cache, so a year costs little once its days have been read. */
#pragma once

#include "resolvers/series/series.h"

#define TRAFFIC_MAX_HOURS 48 /* in a day: a zone can cross the date line */

/* Figures of which nothing is known are NAN. */
struct traffic {
    struct window period; /* the whole hour or day, even if the window has only part of it */
    double read_bytes, write_bytes;
    double peak_read_bytes_per_s, peak_write_bytes_per_s; /* of one stored step */

    /* Of all targets and the period's time within the window, up to now: the share without a
     * figure, by reads or writes, whichever has fewer. Time that no source covers is missing too.
     */
    double missing_pct;
};

enum traffic_period {
    TRAFFIC_HOURLY,
    TRAFFIC_DAILY,
};

struct traffic_list VEC_OF(struct traffic);

/* The share of `window`, up to now, that `reported_s` leaves without a figure. */
double series_missing_pct(struct request *req, struct window window, double reported_s);

/* Appends one entry for each period, from the first in the window that has rows to the last. ENOENT
 * if there is none. */
int series_traffic(struct request *req, const struct series_query *query,
                   enum traffic_period period, struct traffic_list *list, struct error *err);
