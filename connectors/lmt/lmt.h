/* lmt.h: the database of the Lustre Monitoring Tool (schema 1.1), live or as an SQLite copy.
 *
 * Every measurement carries a TS_ID, and TIMESTAMP_INFO gives the clock time of each. So a window
 * is first turned into a range of ids, and each data table is then read by that range alone. */
#pragma once

#include "common/series_builder.h"
#include "common/zone.h"
#include "connectors/sql/sql.h"

/* A call of lmt_read() that exceeds either limit fails with EFBIG. */
#define LMT_MAX_STAMPS 1000000
#define LMT_MAX_CELLS (32 * MIB)

/* Consecutive timestamps of one clock hour. */
struct lmt_run {
    int64_t first_id, last_id;
    int64_t min_wall_s, max_wall_s;
};

struct lmt {
    struct sql *db;
    const struct zone *zone;
    int64_t step_s;

    /* An SQLite copy has no index on its times, and needs these from lmt_list_runs() instead. */
    const struct lmt_run *runs;
    size_t run_count;
};

/* The bytes of an array of struct lmt_run, made in one pass over all timestamps. */
int lmt_list_runs(struct sql *db, struct arena *arena, struct slice *bytes, struct error *err);

/* 1 with the time from the first sample in `window` to just after the last; 0 if there is none.
 * It may come out an hour too wide on the night that the clocks go back. */
int lmt_extent(const struct lmt *lmt, struct window window, struct window *extent,
               struct error *err);

enum lmt_table {
    LMT_OST_DATA,
    LMT_OSS_DATA,
    LMT_MDS_DATA,
    LMT_MDS_OPS_DATA,
    LMT_TABLES,
};

/* The table that a dataset comes from, or LMT_TABLES. */
enum lmt_table lmt_table_of(enum series_id id);

/* Puts every dataset of `table` into the builder, for the builder's window, by one query of that
 * table. A row of counts is the counter's increase up to the next step, and is missing across a gap
 * or a reset. `scratch` holds the samples meanwhile. */
int lmt_read(const struct lmt *lmt, enum lmt_table table, struct series_builder *builder,
             struct arena *scratch, struct error *err);

/* Writes the SQLite form of `windows[count]` at `path`, with the sample that closes each and the
 * clock times unchanged. The file appears whole or not at all. ENOENT if they have no sample. */
int lmt_copy(const struct lmt *lmt, const struct window *windows, size_t count, const char *path,
             struct error *err);
