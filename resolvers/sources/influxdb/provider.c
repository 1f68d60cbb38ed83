/* InfluxDB as a source, and as a series provider. */
#include "resolvers/series/provider.h"
#include "common/when.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/series/memo.h"
#include "resolvers/sources/influxdb/check.h"
#include "resolvers/sources/influxdb/dataset.h"
#include "resolvers/sources/influxdb/query.h"

struct question {
    const struct influxdb_server *server;
    struct window window;
};

static void list_filesystems(const struct config *config, struct arena *arena, struct names *names)
{
    vec_each(const struct influxdb_server, server, influxdb_servers_of(config))
        names_add(arena, names, server->fs);
}

static bool is_other_storage(const struct config *config, const char *fs)
{
    const struct influxdb_server *server = influxdb_server_of(config, fs);
    return server && server->exporter->is_other_storage;
}

/* Counting by day would have the server read every point. So this asks each day for one point, and
 * skips from a day without any to the next point. `is_listed` has a flag for each of the days. */
static int mark_days(const struct influxdb_query *query, int32_t first, int32_t last,
                     bool *is_listed, struct error *err)
{
    for (int32_t day = first; day <= last; day++) {
        if (is_listed[day - first])
            continue;
        const struct window rest = { day_start_s(day + 1), day_start_s(last + 1) };
        int64_t at_s;
        int found = influxdb_query_first(query, day_window(day), &at_s, err);
        if (found == 0 && day < last)
            found = influxdb_query_first(query, rest, &at_s, err);
        if (found <= 0)
            return found;
        day = day_of(at_s);
        is_listed[day - first] = true;
    }
    return 0;
}

static int make_days(struct request *req, const void *server, struct slice *bytes,
                     struct error *err)
{
    const int32_t last = day_of(req->now_s), first = last - WHEN_MAX_DAYS;
    bool is_listed[WHEN_MAX_DAYS + 1] = { 0 };
    struct influxdb_query query = { req->config, server };
    if (influxdb_server_open(req, server, INT64_MAX, &query.db, err) < 0)
        return -1;

    struct days days = { 0 };
    const char *const indexes[] = { FIRST_TARGETS, NULL };
    for (size_t i = 0; i < COUNT_OF(indexes) && !days.count; i++) {
        query.index = indexes[i];
        vec_each(const struct selection, selection, &query.server->selections) {
            query.selection = selection;
            if (mark_days(&query, first, last, is_listed, err) < 0)
                return -1;
        }
        for (int32_t day = first; day <= last; day++)
            if (is_listed[day - first])
                days_add(req->arena, &days, day);
    }
    *bytes = (struct slice){ (const char *)days.items, days.count * sizeof *days.items };
    return 0;
}

static int list_days(struct request *req, const char *fs, struct days *days, struct error *err)
{
    const struct influxdb_server *server = influxdb_server_of(req->config, fs);
    const char *key = arena_printf(req->arena, "influxdb days %s", fs);
    return server ? series_memo_days(req, key, make_days, server, days, err) : 0;
}

/* A field that the measurement has never had may be one that the site does not collect. Leaving it
 * out here keeps it from passing for a counter that is zero. */
static int offer_selection(const struct influxdb_query *query, struct window window,
                           struct series_set *offer, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct names fields = { 0 };
    int64_t at_s;
    const int found = influxdb_query_first(query, window, &at_s, err);
    if (found <= 0)
        return found;
    if (influxdb_query_keys(query, "FIELD KEYS", &arena, &fields, err) < 0)
        return -1;
    vec_each(const struct mapping, mapping, &query->selection->mappings)
        if (mapping->measurement->total_field || names_contain(&fields, mapping->metric))
            series_set_add(offer, mapping->id);
    return 0;
}

static int make_offer(struct request *req, const void *context, struct slice *bytes,
                      struct error *err)
{
    const struct question *question = context;
    struct series_set *offer = arena_new(req->arena, struct series_set);
    struct influxdb_query query = { req->config, question->server };
    *bytes = SLICE_OF_OBJECT(*offer);
    if (influxdb_server_open(req, query.server, question->window.end_s, &query.db, err) < 0)
        return -1;
    vec_each(const struct selection, selection, &query.server->selections) {
        query.selection = selection;
        if (offer_selection(&query, question->window, offer, err) < 0)
            return -1;
    }
    return 0;
}

static int offer(struct request *req, const char *fs, struct window window,
                 struct series_set *stored, struct error *err)
{
    const struct question question = { influxdb_server_of(req->config, fs),
                                       series_memo_window(window) };
    if (!question.server)
        return 0;
    if (window.start_s > req->now_s) {
        request_is_live(req);
        return 0;
    }
    return series_memo_offer(req, series_memo_key(req, "influxdb", fs, question.window), make_offer,
                             &question, stored, err);
}

/* The datasets of one group usually come from one statement. The groups are numbered in order. */
static int part_of(enum series_id id)
{
    int part = 0;
    for (size_t i = 0; strcmp(series_datasets[i].group, series_datasets[id].group) != 0; i++)
        part += strcmp(series_datasets[i].group, series_datasets[i + 1].group) != 0;
    return part;
}

static bool has_part(const struct selection *selection, int part)
{
    vec_each(const struct mapping, mapping, &selection->mappings)
        if (part_of(mapping->id) == part)
            return true;
    return false;
}

static int fetch_piece(struct request *req, const struct series_fetch *fetch, struct error *err)
{
    const struct influxdb_server *server = influxdb_server_of(req->config, fetch->fs);
    if (!server)
        return 0;
    vec_each(const struct selection, selection, &server->selections)
        if (has_part(selection, fetch->part) &&
            influxdb_fill(req, server, selection, fetch->builder, err) < 0)
            return -1;
    return 0;
}

static const struct series_provider influxdb_series = {
    .base = { PROVIDES_SERIES, "influxdb", .rank = 55, .saved_as = "hdf5" },
    .origin = "influxdb",
    .filesystems = list_filesystems,
    .is_other_storage = is_other_storage,
    .days = list_days,
    .offers = offer,
    .fetch = fetch_piece,
    .piece_s = HOUR_S,
    .part_of = part_of,
};

static const struct setting settings[] = {
    { "influxdb_servers", setting_influxdb_servers, 0, NULL,
      "for each file system, the InfluxDB that Telegraf or beegfs-mon writes to: a URL, or "
      "{\"url\": URL, ...}",
      SNAPSHOT_LEAVE },
    { 0 },
};

static int write_hdf5(struct snapshot *snapshot, const char *fs, struct window window,
                      const char *path, struct error *err)
{
    return series_write_saved(snapshot, &influxdb_series, fs, window, path, err);
}

static int save(struct snapshot *snapshot, struct error *err)
{
    static const struct saved_replies form = { "hdf5_files", "influxdb", ".hdf5", NAMES_NOBODY,
                                               .write = write_hdf5 };
    return snapshot_save_spans(snapshot, &form, influxdb_series.base.name, err);
}

const struct source influxdb_source = {
    .name = "influxdb",
    .doc = "an InfluxDB server that Telegraf or beegfs-mon writes to",
    .settings = settings,
    .settings_size = sizeof(struct influxdb_servers),
    .check = influxdb_check,
    .providers = PROVIDERS(&influxdb_series.base),
    .save = save,
};
