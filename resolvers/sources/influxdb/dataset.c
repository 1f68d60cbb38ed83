#include "resolvers/sources/influxdb/dataset.h"

#include "common/grid.h"
#include "resolvers/series/mapped_table.h"
#include "resolvers/sources/influxdb/points.h"
#include "resolvers/sources/influxdb/query.h"

#include <inttypes.h>

#define LEAST_POLL_MS 5000 /* beegfs-mon's default */

/* What is being made of one mapping. */
struct dataset {
    struct mapped_table *table;
    bool has_field; /* in any series. If not, the site may have stopped collecting it */
};

struct filling {
    struct request *req;
    struct influxdb_query query;
    struct series_builder *builder;
    struct window rows;
    struct dataset *datasets; /* one for each mapping of the selection */
    bool *is_polled;          /* throughout each row; NULL if that is not known */
    struct arena *arena;
};

static struct scrapes samples_of(struct arena *arena, const struct influxdb_query *query,
                                 const struct mapping *mapping, size_t field,
                                 const struct influxdb_series *series)
{
    const struct measurement *measurement = mapping->measurement;
    if (mapping->is_counter)
        return points_counter(arena, series, field, mapping->max_per_s);
    if (measurement->interval_ms)
        return points_amounts(arena, series, field, measurement->interval_ms,
                              query->server->step_ms);
    return points_values(arena, series, field, measurement->total_field ? 0 : (double)NAN);
}

/* SIZE_MAX outside the rows. */
static size_t row_of(const struct filling *filling, int64_t at_ms)
{
    if (!window_holds(filling->rows, at_ms / 1000))
        return SIZE_MAX;
    return (size_t)((at_ms - filling->rows.start_s * 1000) / filling->query.server->step_ms);
}

/* Takes the seconds in which one server was polled. */
static int take_polls(void *context, const struct influxdb_series *series, UNUSED struct error *err)
{
    struct filling *filling = context;
    const int64_t step_ms = filling->query.server->step_ms;
    const int64_t spacing_ms =
        scrapes_spacing_ms(&(struct scrapes){ series->count, series->at_ms });
    const int64_t interval_ms = MIN(MAX(spacing_ms, LEAST_POLL_MS), step_ms) + 1000;
    const int64_t rows = (filling->rows.end_s - filling->rows.start_s) * 1000 / step_ms;
    if (!filling->is_polled)
        filling->is_polled = arena_array(filling->arena, bool, (size_t)rows);

    AUTO_ARENA struct arena arena = { 0 };
    const struct scrapes polls = points_amounts(&arena, series, 0, interval_ms, step_ms);
    for (size_t i = 0; i < polls.count; i++)
        if (row_of(filling, polls.at_ms[i]) != SIZE_MAX)
            filling->is_polled[row_of(filling, polls.at_ms[i])] = true;
    return 0;
}

static int read_polls(struct filling *filling, struct window window, struct error *err)
{
    struct mapping polls = *filling->query.selection->measurement->polls;
    struct influxdb_query query = filling->query;
    query.selection = &(struct selection){ polls.measurement, { &polls, 1 }, { &polls.metric, 1 } };
    return influxdb_query_select(&query, "count", window, "GROUP BY time(1s),* fill(none)",
                                 take_polls, filling, err);
}

static struct scrapes only_polled(const struct filling *filling, struct arena *arena,
                                  const struct scrapes *sums)
{
    int64_t *at_ms = arena_array(arena, int64_t, sums->count);
    double *values = arena_array(arena, double, sums->count);
    size_t count = 0;
    for (size_t i = 0; i < sums->count; i++) {
        const size_t row = row_of(filling, sums->at_ms[i]);
        at_ms[count] = sums->at_ms[i];
        values[count] = sums->values[i];
        count += row != SIZE_MAX && filling->is_polled[row];
    }
    return (struct scrapes){ count, at_ms, values };
}

static int take_series(void *context, const struct influxdb_series *series, struct error *err)
{
    const struct filling *filling = context;
    const struct selection *selection = filling->query.selection;
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < selection->mappings.count; i++) {
        const struct mapping *mapping = &selection->mappings.items[i];
        struct dataset *dataset = &filling->datasets[i];
        const char *const names[] = { mapping->metric, mapping->second };
        for (enum operand operand = 0; operand <= OPERAND_SECOND && names[operand]; operand++) {
            size_t field = 0;
            while (strcmp(selection->fields.items[field], names[operand]) != 0)
                field++;
            struct scrapes samples = samples_of(&arena, &filling->query, mapping, field, series);
            if (filling->is_polled)
                samples = only_polled(filling, &arena, &samples);
            dataset->has_field = dataset->has_field || points_have(series, field);
            if (mapped_table_add(dataset->table, operand, series->tags, &samples, err) < 0)
                return -1;
        }
    }
    return 0;
}

/* Counters and amounts are fetched raw, since what the server made of them would hide gaps and
 * restarts. It can pick each row's first level, and add up what has no gaps to hide. */
static int read_points(struct filling *filling, struct error *err)
{
    struct window rows = filling->rows;
    struct influxdb_query *query = &filling->query;
    const struct mapping *mapping = query->selection->mappings.items;
    const struct window wide = mapped_table_window(filling->datasets->table);
    const int64_t step_s = query->server->step_ms / 1000;
    if (influxdb_server_open(filling->req, query->server, wide.end_s, &query->db, err) < 0)
        return -1;

    const bool is_summed = mapping->measurement->total_field;
    if (!is_summed && (mapping->is_counter || series_datasets[mapping->id].kind != SERIES_GAUGE))
        return influxdb_query_select(query, NULL, wide, "GROUP BY *", take_series, filling, err);

    /* The sum of the present row is not yet whole. */
    if (is_summed)
        rows.end_s = MIN(rows.end_s, grid_floor(filling->req->now_s, step_s));
    if (rows.start_s >= rows.end_s)
        return 0;
    if (mapping->measurement->polls && read_polls(filling, wide, err) < 0)
        return -1;
    const char *clauses = arena_printf(filling->arena, "GROUP BY time(%" PRId64 "s)%s fill(none)",
                                       step_s, is_summed ? "" : ",*");
    return influxdb_query_select(query, is_summed ? "sum" : "first", rows, clauses, take_series,
                                 filling, err);
}

static int fill_rows(void *context, struct window rows, struct arena *arena, struct error *err)
{
    struct filling *filling = context;
    const struct influxdb_server *server = filling->query.server;
    const struct mappings *mappings = &filling->query.selection->mappings;
    filling->rows = rows;
    filling->arena = arena;
    filling->is_polled = NULL;
    filling->datasets = arena_array(arena, struct dataset, mappings->count);
    for (size_t i = 0; i < mappings->count; i++)
        filling->datasets[i].table =
            mapped_table_new(arena, &mappings->items[i], rows, server->step_ms);
    if (read_points(filling, err) < 0)
        return -1;
    for (size_t i = 0; i < mappings->count; i++) {
        const struct dataset *dataset = &filling->datasets[i];
        if (mappings->items[i].is_counter && !dataset->has_field)
            continue;
        if (mapped_table_check_step(dataset->table, "influxdb_servers", server->fs, err) < 0 ||
            mapped_table_put(dataset->table, filling->builder, err) < 0)
            return -1;
    }
    return 0;
}

int influxdb_fill(struct request *req, const struct influxdb_server *server,
                  const struct selection *selection, struct series_builder *builder,
                  struct error *err)
{
    struct filling filling = { req, { req->config, server, .selection = selection }, builder };
    return mapped_rows_each(builder->window, server->step_ms, fill_rows, &filling, err);
}
