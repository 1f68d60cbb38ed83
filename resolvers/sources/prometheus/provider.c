/* Prometheus as a source, and as a series provider. */
#include "resolvers/series/provider.h"
#include "common/when.h"
#include "connectors/prometheus.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/series/memo.h"
#include "resolvers/sources/prometheus/check.h"
#include "resolvers/sources/prometheus/dataset.h"

/* If a file system was scraped at all, so was one of its first targets. */
#define FIRST_TARGETS "000[0-3]"

struct question {
    const struct endpoint *endpoint;
    struct window window;
};

static void list_filesystems(const struct config *config, struct arena *arena, struct names *names)
{
    vec_each(const struct endpoint, endpoint, endpoints_of(config))
        names_add(arena, names, endpoint->name);
}

static bool is_other_storage(const struct config *config, const char *fs)
{
    const struct endpoint *endpoint = endpoint_of(config, fs);
    return endpoint && endpoint_is_other_storage(endpoint);
}

/* With an `index`, it looks only at some of the presets' series. */
static int find_days(const struct selection *past, const char *index, struct days *days,
                     struct error *err)
{
    struct mappings probes = { 0 };
    if (prometheus_probes(past, !index || !past->endpoint->exporters.count, &probes, err) < 0)
        return -1;
    struct names selectors = { 0 };
    vec_each(const struct mapping, probe, &probes)
        names_add(past->arena, &selectors,
                  endpoint_selector(past->req->config, past->endpoint, probe, probe->metric, index,
                                    past->arena));
    if (selectors.count == 0)
        return 0;
    return prometheus_days(past->http, &selectors, past->window, past->arena, days, err);
}

static int make_days(struct request *req, const void *endpoint, struct slice *bytes,
                     struct error *err)
{
    const struct window window = { day_start_s(day_of(req->now_s) - WHEN_MAX_DAYS), req->now_s };
    const struct selection past = { req, endpoint, endpoint_open(req, endpoint, INT64_MAX, err),
                                    window, req->arena };
    struct days days = { 0 };
    if (!past.http || find_days(&past, FIRST_TARGETS, &days, err) < 0 ||
        (days.count == 0 && find_days(&past, NULL, &days, err) < 0))
        return -1;
    *bytes = (struct slice){ (const char *)days.items, days.count * sizeof *days.items };
    return 0;
}

static int list_days(struct request *req, const char *fs, struct days *days, struct error *err)
{
    const struct endpoint *endpoint = endpoint_of(req->config, fs);
    const char *key = arena_printf(req->arena, "prometheus days %s", fs);
    return endpoint ? series_memo_days(req, key, make_days, endpoint, days, err) : 0;
}

static int make_offer(struct request *req, const void *context, struct slice *bytes,
                      struct error *err)
{
    const struct question *question = context;
    struct series_set *offer = arena_new(req->arena, struct series_set);
    *bytes = SLICE_OF_OBJECT(*offer);

    AUTO_ARENA struct arena arena = { 0 };
    struct http *http = endpoint_open(req, question->endpoint, question->window.end_s, err);
    const struct selection selection = { req, question->endpoint, http, question->window, &arena };
    return http ? prometheus_find_datasets(&selection, offer, err) : -1;
}

static int offer(struct request *req, const char *fs, struct window window,
                 struct series_set *stored, struct error *err)
{
    const struct question question = { endpoint_of(req->config, fs), series_memo_window(window) };
    if (!question.endpoint)
        return 0;
    if (window.start_s > req->now_s) {
        request_is_live(req);
        return 0;
    }
    return series_memo_offer(req, series_memo_key(req, "prometheus", fs, question.window),
                             make_offer, &question, stored, err);
}

static int fetch_piece(struct request *req, const struct series_fetch *fetch, struct error *err)
{
    const struct endpoint *endpoint = endpoint_of(req->config, fetch->fs);
    const enum series_id id = (enum series_id)fetch->part;
    return endpoint ? prometheus_fill(req, endpoint, id, fetch->builder, err) : 0;
}

/* Each dataset has queries of its own, but clients are counted along with their bytes. */
static int part_of(enum series_id id)
{
    if (id == SERIES_READ_CLIENTS || id == SERIES_WRITE_CLIENTS)
        return id == SERIES_READ_CLIENTS ? SERIES_READ_BYTES : SERIES_WRITE_BYTES;
    return (int)id;
}

static const struct series_provider prometheus_series = {
    .base = { PROVIDES_SERIES, "prometheus", .rank = 50, .saved_as = "hdf5" },
    .origin = "prometheus",
    .filesystems = list_filesystems,
    .is_other_storage = is_other_storage,
    .days = list_days,
    .offers = offer,
    .fetch = fetch_piece,
    .piece_s = HOUR_S,
    .part_of = part_of,
};

static const struct setting settings[] = {
    { "prometheus_servers", setting_prometheus_endpoints, 0, NULL,
      "for each file system, the Prometheus that scrapes it: a URL, or {\"url\": URL, ...}",
      SNAPSHOT_LEAVE },
    { 0 },
};

static int write_hdf5(struct snapshot *snapshot, const char *fs, struct window window,
                      const char *path, struct error *err)
{
    return series_write_saved(snapshot, &prometheus_series, fs, window, path, err);
}

static int save(struct snapshot *snapshot, struct error *err)
{
    static const struct saved_replies form = { "hdf5_files", "prometheus", ".hdf5", NAMES_NOBODY,
                                               .write = write_hdf5 };
    return snapshot_save_spans(snapshot, &form, prometheus_series.base.name, err);
}

extern const struct discovery prometheus_discovery;

const struct source prometheus_source = {
    .name = "prometheus",
    .doc = "a Prometheus server that scrapes an exporter of Lustre or of other storage",
    .settings = settings,
    .settings_size = sizeof(struct endpoints),
    .check = prometheus_check,
    .discovery = &prometheus_discovery,
    .providers = PROVIDERS(&prometheus_series.base),
    .save = save,
};
