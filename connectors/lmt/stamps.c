#include "connectors/lmt/stamps.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_CLOCK_CHANGE_S (3 * HOUR_S)   /* no clock change is larger */
#define LAST_WALL_S INT64_C(253370764799) /* the end of the year 9998 */

/* A range of the database's local clock times, with both ends included. */
struct local_time_range {
    int64_t min_s, max_s;
};

struct time_text lmt_timestamp_text(int64_t wall_s)
{
    const struct civil c = civil_of_utc(wall_s);
    struct time_text text;
    if (snprintf(text.text, sizeof text.text, "%04d-%02d-%02d %02d:%02d:%02d", c.year, c.month,
                 c.day, c.hour, c.minute, c.second) < 0)
        text.text[0] = '\0';
    return text;
}

/* MISSING for a NULL, and for the zero date that MySQL stores in place of one it cannot read. */
static int read_local_time(struct sql *db, size_t column, int64_t *wall_s, struct error *err)
{
    const struct slice text = sql_text(db, column);
    struct slice whole = text;
    struct civil civil;
    *wall_s = MISSING;
    if (!text.data || slice_starts(text, "0000-00-00"))
        return 0;
    slice_cut(text, ".", &whole, NULL);
    if (!civil_parse(whole, &civil) || (whole.size > 10 && whole.data[10] != ' '))
        return fail(err, EIO, "%s: expected a TIMESTAMP like 2018-01-28 00:00:05, got %s",
                    sql_name(db), error_quote(text).text);
    *wall_s = civil_to_utc(civil);
    return 0;
}

/* The next row of (TS_ID, TIMESTAMP) that has both. */
static int next_stamp(struct sql *db, int64_t *id, int64_t *wall_s, struct error *err)
{
    int status;
    while ((status = sql_next(db, err)) > 0) {
        if (sql_integer(db, 0, id, err) < 0 || read_local_time(db, 1, wall_s, err) < 0)
            return -1;
        if (*id != MISSING && *wall_s != MISSING)
            break;
    }
    return status;
}

int lmt_list_runs(struct sql *db, struct arena *arena, struct slice *bytes, struct error *err)
{
    if (sql_query(db, "SELECT TS_ID, TIMESTAMP FROM TIMESTAMP_INFO ORDER BY TS_ID", SQL_NO_ARGS,
                  err) < 0)
        return -1;
    VEC(struct lmt_run) runs = { 0 };
    struct lmt_run *run = NULL;
    int64_t id, wall_s;
    int status;
    while ((status = next_stamp(db, &id, &wall_s, err)) > 0) {
        if (!run || run->min_wall_s / HOUR_S != wall_s / HOUR_S) {
            if (runs.count == LMT_MAX_STAMPS)
                return fail(err, EFBIG, "%s: its timestamps jump between hours over %d times",
                            sql_name(db), LMT_MAX_STAMPS);
            run = vec_push(arena, &runs);
            *run = (struct lmt_run){ id, id, wall_s, wall_s };
        }
        run->last_id = id;
        run->min_wall_s = MIN(run->min_wall_s, wall_s);
        run->max_wall_s = MAX(run->max_wall_s, wall_s);
    }
    *bytes = (struct slice){ (const char *)runs.items, runs.count * sizeof *runs.items };
    return status;
}

static int64_t offset_at(const struct lmt *lmt, int64_t at_s)
{
    return civil_to_utc(zone_civil_of(lmt->zone, at_s)) - at_s;
}

/* Every reading that the database's clock showed during `window`. */
static struct local_time_range local_times_of(const struct lmt *lmt, struct window window)
{
    const int64_t first_s = MIN(MAX(window.start_s, 0), LAST_WALL_S);
    const int64_t last_s = MIN(MAX(window.end_s - 1, 0), LAST_WALL_S);
    const int64_t after_first_s = MIN(first_s + MAX_CLOCK_CHANGE_S, last_s);
    const int64_t before_last_s = MAX(last_s - MAX_CLOCK_CHANGE_S, first_s);
    return (struct local_time_range){
        first_s + MIN(offset_at(lmt, first_s), offset_at(lmt, after_first_s)),
        last_s + MAX(offset_at(lmt, last_s), offset_at(lmt, before_last_s))
    };
}

/* One run that spans all those with times in `range`. If there is none, first_id > last_id. */
static struct lmt_run join_runs(const struct lmt *lmt, struct local_time_range range)
{
    struct lmt_run all = { INT64_MAX, INT64_MIN, INT64_MAX, INT64_MIN };
    for (size_t i = 0; i < lmt->run_count; i++) {
        const struct lmt_run *run = &lmt->runs[i];
        if (run->max_wall_s >= range.min_s && run->min_wall_s <= range.max_s)
            all =
                (struct lmt_run){ MIN(all.first_id, run->first_id), MAX(all.last_id, run->last_id),
                                  MIN(all.min_wall_s, run->min_wall_s),
                                  MAX(all.max_wall_s, run->max_wall_s) };
    }
    return all;
}

/* The end is given as "before the next second", which holds for times with fractions too. */
static int query_timestamps(const struct lmt *lmt, const char *columns,
                            struct local_time_range range, const char *order, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *ids = "";
    if (sql_is_file(lmt->db)) {
        const struct lmt_run all = join_runs(lmt, range);
        ids = arena_printf(&arena, " AND TS_ID BETWEEN %" PRId64 " AND %" PRId64, all.first_id,
                           all.last_id);
    }
    const struct time_text from = lmt_timestamp_text(range.min_s),
                           to = lmt_timestamp_text(range.max_s + 1);
    const char *query = arena_printf(
        &arena, "SELECT %s FROM TIMESTAMP_INFO WHERE TIMESTAMP >= ? AND TIMESTAMP < ?%s%s", columns,
        ids, order);
    return sql_query(lmt->db, query, SQL_ARGS(sql_str(from.text), sql_str(to.text)), err);
}

static int find_local_times(const struct lmt *lmt, struct local_time_range within,
                            struct local_time_range *found, struct error *err)
{
    if (sql_is_file(lmt->db)) {
        const struct lmt_run all = join_runs(lmt, within);
        *found = (struct local_time_range){ all.min_wall_s, all.max_wall_s };
        return all.first_id <= all.last_id;
    }
    if (query_timestamps(lmt, "MIN(TIMESTAMP), MAX(TIMESTAMP)", within, "", err) < 0)
        return -1;
    *found = (struct local_time_range){ MISSING, MISSING };
    int status;
    while ((status = sql_next(lmt->db, err)) > 0)
        if (read_local_time(lmt->db, 0, &found->min_s, err) < 0 ||
            read_local_time(lmt->db, 1, &found->max_s, err) < 0)
            return -1;
    return status < 0 ? -1 : found->min_s != MISSING && found->max_s != MISSING;
}

int lmt_extent(const struct lmt *lmt, struct window window, struct window *extent,
               struct error *err)
{
    struct local_time_range range;
    const int found = find_local_times(lmt, local_times_of(lmt, window), &range, err);
    if (found <= 0)
        return found;
    const int64_t first_s = zone_civil_to_time(lmt->zone, civil_of_utc(range.min_s), MISSING);
    const int64_t last_s = zone_civil_to_time(lmt->zone, civil_of_utc(range.max_s), INT64_MAX);
    *extent = window_common(window, (struct window){ first_s, last_s + 1 });
    return extent->start_s < extent->end_s;
}

static struct window widen_for_clock_change(const struct lmt *lmt, struct window window)
{
    const struct window wide = { window.start_s - MAX_CLOCK_CHANGE_S,
                                 window.end_s + MAX_CLOCK_CHANGE_S };
    return offset_at(lmt, wide.start_s) > offset_at(lmt, wide.end_s) ? wide : window;
}

static int find_id_range(struct lmt_stamps *stamps, struct window window)
{
    stamps->first_id = INT64_MAX;
    stamps->last_id = INT64_MIN;
    for (size_t i = 0; i < stamps->ids.count; i++) {
        if (!window_holds(window, stamps->times.items[i].at_s))
            continue;
        stamps->first_id = MIN(stamps->first_id, stamps->ids.items[i]);
        stamps->last_id = MAX(stamps->last_id, stamps->ids.items[i]);
    }
    return stamps->first_id <= stamps->last_id;
}

int lmt_read_stamps(const struct lmt *lmt, struct window window, struct arena *arena,
                    struct lmt_stamps *stamps, struct error *err)
{
    *stamps = (struct lmt_stamps){ 0 };
    if (query_timestamps(lmt, "TS_ID, TIMESTAMP",
                         local_times_of(lmt, widen_for_clock_change(lmt, window)),
                         " ORDER BY TS_ID", err) < 0)
        return -1;
    int64_t id, wall_s;
    int status;
    while ((status = next_stamp(lmt->db, &id, &wall_s, err)) > 0) {
        if (stamps->ids.count == LMT_MAX_STAMPS)
            return fail(err, EFBIG, "%s: over %d timestamps lie near %s", sql_name(lmt->db),
                        LMT_MAX_STAMPS, lmt_timestamp_text(wall_s).text);
        *vec_push(arena, &stamps->ids) = id;
        vec_push(arena, &stamps->times)->wall_s = wall_s;
    }
    if (status < 0)
        return -1;
    zone_resolve_readings(lmt->zone, stamps->times.items, stamps->times.count, lmt->step_s);
    return find_id_range(stamps, window);
}

int lmt_query_range(const struct lmt *lmt, const char *columns, const char *table,
                    const char *component, const struct lmt_stamps *stamps, struct error *err)
{
    /* A server has an index on TS_ID. A copy has only its primary key, which starts with the
     * component, so the range is looked up once for each. */
    AUTO_ARENA struct arena arena = { 0 };
    const char *each = sql_is_file(lmt->db)
                           ? arena_printf(&arena, " AND %s_ID IN (SELECT %s_ID FROM %s_INFO)",
                                          component, component, component)
                           : "";
    const char *query = arena_printf(&arena, "SELECT %s FROM %s WHERE TS_ID BETWEEN ? AND ?%s",
                                     columns, table, each);
    return sql_query(lmt->db, query, SQL_ARGS(sql_int(stamps->first_id), sql_int(stamps->last_id)),
                     err);
}
