/* stamps.h: reads LMT's TIMESTAMP_INFO table. It is private to this folder. */
#pragma once

#include "connectors/lmt/lmt.h"

/* The timestamps of a window, by rising id. Near a clock change some hours on either side come too,
 * because they are needed to tell the two passes of the repeated autumn hour apart. */
struct lmt_stamps {
    VEC(int64_t) ids;
    VEC(struct clock_reading) times;
    int64_t first_id, last_id; /* of those within the window */
};

/* 1 if the window has any, 0 if not. */
int lmt_read_stamps(const struct lmt *lmt, struct window window, struct arena *arena,
                    struct lmt_stamps *stamps, struct error *err);

/* Starts a query for the rows of a data table that lie between the first and the last stamp.
 * `component` is OST, OSS or MDS. */
int lmt_query_range(const struct lmt *lmt, const char *columns, const char *table,
                    const char *component, const struct lmt_stamps *stamps, struct error *err);

/* 2018-01-28 00:00:05 */
struct time_text lmt_timestamp_text(int64_t wall_s);
