/* Prometheus as a source, and as a series provider. */
#include "resolvers/series/provider.h"
#include "common/when.h"
#include "connectors/prometheus.h"
#include "resolvers/analysis/scrapes.h"
#include "resolvers/files/check.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/series/memo.h"
#include "resolvers/sources/prometheus/dataset.h"

#include <inttypes.h>

/* If a file system was scraped at all, so was one of its first targets. */
#define FIRST_TARGETS "000[0-3]"

struct question {
    const struct endpoint *endpoint;
    struct window window;
};

static const struct endpoints *endpoints_of(const struct config *config)
{
    return config_of(config, &prometheus_source);
}

static void list_filesystems(const struct config *config, struct arena *arena, struct names *names)
{
    vec_each(const struct endpoint, endpoint, endpoints_of(config))
        names_add(arena, names, endpoint->name);
}

/* Selectors that show when the file system was scraped, and are cheaper than all of its
 * selectors. */
static struct names probe_selectors(const struct config *config, const struct endpoint *endpoint,
                                    const char *index, struct arena *arena)
{
    struct names selectors = { 0 };
    vec_each(const struct mapping, m, &endpoint->mappings) {
        const bool is_probe = m->id == SERIES_READ_BYTES || m->id == SERIES_WRITE_BYTES ||
                              m->id == SERIES_INODES_TOTAL || m->id == SERIES_OPENS;
        if (m->is_preset ? is_probe : !endpoint->exporter || !index)
            names_add(arena, &selectors,
                      endpoint_selector(config, endpoint, m, m->metric, index, arena));
    }
    return selectors;
}

static int make_days(struct request *req, const void *endpoint, struct slice *bytes,
                     struct error *err)
{
    const struct window past = { day_start_s(day_of(req->now_s) - WHEN_MAX_DAYS), req->now_s };
    struct http *http = endpoint_open(req, endpoint, INT64_MAX, err);
    if (!http)
        return -1;
    struct days days = { 0 };
    const char *const indexes[] = { FIRST_TARGETS, NULL };
    for (size_t i = 0; i < COUNT_OF(indexes) && !days.count; i++) {
        const struct names selectors =
            probe_selectors(req->config, endpoint, indexes[i], req->arena);
        if (selectors.count && prometheus_days(http, &selectors, past, req->arena, &days, err) < 0)
            return -1;
    }
    *bytes = (struct slice){ (const char *)days.items, days.count * sizeof *days.items };
    return 0;
}

static int list_days(struct request *req, const char *fs, struct days *days, struct error *err)
{
    const struct endpoint *endpoint = endpoint_of(req->config, fs);
    const char *key = arena_printf(req->arena, "prometheus days %s", fs);
    return endpoint ? series_memo_days(req, key, make_days, endpoint, days, err) : 0;
}

static int find_datasets(struct request *req, const struct endpoint *endpoint, struct window window,
                         struct series_set *found, struct error *err)
{
    struct http *http = endpoint_open(req, endpoint, window.end_s, err);
    if (!http)
        return -1;
    AUTO_ARENA struct arena arena = { 0 };
    struct names all = { 0 };
    vec_each(const struct mapping, m, &endpoint->mappings)
        names_add(&arena, &all,
                  endpoint_selector(req->config, endpoint, m, m->metric, NULL, &arena));

    /* Much of a long range is usually beyond the server's retention, and one question shows it. */
    int status = prometheus_has_series(http, &all, window, err);
    if (status <= 0)
        return status;
    for (size_t i = 0; i < all.count; i++) {
        status = prometheus_has_series(http, &(struct names){ &all.items[i], 1 }, window, err);
        if (status < 0)
            return -1;
        if (status)
            series_set_add(found, endpoint->mappings.items[i].id);
    }
    return 0;
}

static int make_offer(struct request *req, const void *context, struct slice *bytes,
                      struct error *err)
{
    const struct question *question = context;
    struct series_set *offer = arena_new(req->arena, struct series_set);
    *bytes = SLICE_OF_OBJECT(*offer);
    return find_datasets(req, question->endpoint, question->window, offer, err);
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
    const struct mapping *mapping =
        endpoint ? endpoint_mapping(endpoint, (enum series_id)fetch->part) : NULL;
    return mapping ? prometheus_fill(req, endpoint, mapping, fetch->builder, err) : 0;
}

/* Each dataset has queries of its own. */
static int part_of(enum series_id id)
{
    return (int)id;
}

static const struct series_provider prometheus_series = {
    .base = { PROVIDES_SERIES, "prometheus", .rank = 50, .saved_as = "hdf5" },
    .origin = "prometheus",
    .filesystems = list_filesystems,
    .days = list_days,
    .offers = offer,
    .fetch = fetch_piece,
    .piece_s = HOUR_S,
    .part_of = part_of,
};

static int note_spacing(void *context, const struct prometheus_samples *samples,
                        UNUSED struct error *err)
{
    int64_t *spacing_ms = context;
    const struct scrapes scrapes = { samples->count, samples->at_ms, samples->values };
    *spacing_ms = MIN(*spacing_ms, scrapes_spacing_ms(&scrapes));
    return 0;
}

/* The scrape interval in `window`, or INT64_MAX if nothing was scraped twice. */
static int measure_spacing(struct request *req, const struct endpoint *endpoint,
                           struct window window, int64_t *spacing_ms, struct error *err)
{
    const struct names selectors = probe_selectors(req->config, endpoint, NULL, req->arena);
    struct http *http = endpoint_open(req, endpoint, INT64_MAX, err);
    *spacing_ms = INT64_MAX;
    for (size_t i = 0; http && i < selectors.count && *spacing_ms == INT64_MAX; i++)
        if (prometheus_read(http, selectors.items[i], window, note_spacing, spacing_ms, err) < 0)
            return -1;
    return http ? 0 : -1;
}

static void check_endpoint(struct checkup *checkup, const struct endpoint *endpoint)
{
    struct request *req = checkup->req;
    const char *fs = endpoint->name;
    const int64_t minutes = MAX(15, 3 * endpoint->step_ms / 1000 / MINUTE_S);
    const struct window recent = { req->now_s - minutes * MINUTE_S, req->now_s };
    struct series_set found = { 0 };
    int64_t spacing_ms;
    struct error err;
    if (measure_spacing(req, endpoint, recent, &spacing_ms, &err) < 0 ||
        find_datasets(req, endpoint, recent, &found, &err) < 0) {
        checkup_report(checkup, fs, SOURCE_FAILED, "%s", err.text);
        return;
    }
    if (spacing_ms == INT64_MAX)
        checkup_report(checkup, fs, SOURCE_WARNING,
                       "no samples in the last %" PRId64
                       " minutes; is the exporter scraped, and do "
                       "its targets start with %s- (see fsname_to_backend_name)?",
                       minutes, config_backend_name(req->config, endpoint->name));
    else if (spacing_ms > scrapes_max_spacing_ms(endpoint->step_ms))
        checkup_report(checkup, fs, SOURCE_FAILED,
                       "scraped every %" PRId64 " s; set \"step\" to that",
                       (spacing_ms + 500) / 1000);
    else
        checkup_report(checkup, fs, SOURCE_OK, "scraped every %" PRId64 " s",
                       (spacing_ms + 500) / 1000);
    vec_each(const struct mapping, m, &endpoint->mappings)
        if (spacing_ms != INT64_MAX && !m->is_preset && !series_set_has(&found, m->id))
            checkup_report(checkup, fs, SOURCE_WARNING, "no series matches the metric for %s",
                           series_datasets[m->id].path);
}

static void check(struct checkup *checkup)
{
    vec_each(const struct endpoint, endpoint, endpoints_of(checkup->req->config))
        check_endpoint(checkup, endpoint);
}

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

const struct source prometheus_source = {
    .name = "prometheus",
    .doc = "a Prometheus server that scrapes a Lustre exporter, or any other",
    .settings = settings,
    .settings_size = sizeof(struct endpoints),
    .check = check,
    .providers = PROVIDERS(&prometheus_series.base),
    .save = save,
};
