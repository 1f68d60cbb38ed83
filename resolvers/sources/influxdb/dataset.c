#include "resolvers/sources/influxdb/dataset.h"

#include "common/grid.h"
#include "resolvers/series/mapped_table.h"
#include "resolvers/sources/influxdb/points.h"
#include "resolvers/sources/influxdb/query.h"

#include <inttypes.h>

struct filling {
    struct request *req;
    struct influxdb_query query;
    struct series_builder *builder;
    struct mapped_table **tables; /* one for each mapping of the selection */
};

static struct scrapes samples_of(struct arena *arena, const struct influxdb_query *query,
                                 const struct mapping *mapping, const char *name,
                                 const struct influxdb_series *series)
{
    const struct measurement *measurement = mapping->measurement;
    size_t field = 0;
    while (strcmp(query->selection->fields.items[field], name) != 0)
        field++;
    if (mapping->is_counter)
        return points_counter(arena, series, field, mapping->max_per_s);
    if (measurement->interval_ms)
        return points_amounts(arena, series, field, measurement->interval_ms,
                              query->server->step_ms);
    return points_values(arena, series, field, measurement->total_field ? 0 : (double)NAN);
}

static int take_series(void *context, const struct influxdb_series *series, struct error *err)
{
    const struct filling *filling = context;
    const struct mappings *mappings = &filling->query.selection->mappings;
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < mappings->count; i++) {
        const struct mapping *mapping = &mappings->items[i];
        const char *const fields[] = { mapping->metric, mapping->second };
        for (enum operand operand = 0; operand <= OPERAND_SECOND && fields[operand]; operand++) {
            const struct scrapes samples =
                samples_of(&arena, &filling->query, mapping, fields[operand], series);
            if (mapped_table_add(filling->tables[i], operand, series->tags, &samples, err) < 0)
                return -1;
        }
    }
    return 0;
}

/* Counters and amounts are fetched raw, since what the server made of them would hide gaps and
 * restarts. It can pick each row's first level, and add up what has no gaps to hide. */
static int read_points(struct filling *filling, struct window rows, struct arena *arena,
                       struct error *err)
{
    struct influxdb_query *query = &filling->query;
    const struct mapping *mapping = query->selection->mappings.items;
    const struct window wide = mapped_table_window(filling->tables[0]);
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
    const char *clauses = arena_printf(arena, "GROUP BY time(%" PRId64 "s)%s fill(none)", step_s,
                                       is_summed ? "" : ",*");
    return influxdb_query_select(query, is_summed ? "sum" : "first", rows, clauses, take_series,
                                 filling, err);
}

static int fill_rows(void *context, struct window rows, struct arena *arena, struct error *err)
{
    struct filling *filling = context;
    const struct influxdb_server *server = filling->query.server;
    const struct mappings *mappings = &filling->query.selection->mappings;
    filling->tables = arena_array(arena, struct mapped_table *, mappings->count);
    for (size_t i = 0; i < mappings->count; i++)
        filling->tables[i] = mapped_table_new(arena, &mappings->items[i], rows, server->step_ms);
    if (read_points(filling, rows, arena, err) < 0)
        return -1;
    for (size_t i = 0; i < mappings->count; i++)
        if (mapped_table_check_step(filling->tables[i], "influxdb_servers", server->fs, err) < 0 ||
            mapped_table_put(filling->tables[i], filling->builder, err) < 0)
            return -1;
    return 0;
}

int influxdb_fill(struct request *req, const struct influxdb_server *server,
                  const struct selection *selection, struct series_builder *builder,
                  struct error *err)
{
    struct filling filling = { req, { req->config, server, .selection = selection }, builder };
    return mapped_rows_each(builder->window, server->step_ms, fill_rows, &filling, err);
}
