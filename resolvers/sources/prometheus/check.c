#include "resolvers/sources/prometheus/check.h"

#include "connectors/prometheus.h"
#include "resolvers/analysis/scrapes.h"
#include "resolvers/sources/prometheus/clash.h"
#include "resolvers/sources/prometheus/dataset.h"

#include <inttypes.h>

#define MAX_LISTED 12

struct inquiry {
    struct checkup *checkup;
    struct selection recent;
    int64_t spacing_ms;  /* the scrape interval, or INT64_MAX if nothing was scraped twice */
    bool is_slow_gauge;  /* that is a sensor's own period, which rows need not match */
    bool has_told_cause; /* of an answer that would be empty */
};

static const char *list_of(struct arena *arena, const struct names *names)
{
    const struct names some = { names->items, MIN(names->count, MAX_LISTED) };
    const char *list = some.count ? names_join(arena, &some, ", ") : "none";
    return names->count > some.count
               ? arena_printf(arena, "%s and %zu more", list, names->count - some.count)
               : list;
}

static int measure_spacing(struct inquiry *inquiry, struct error *err)
{
    const struct selection *recent = &inquiry->recent;
    struct mappings probes = { 0 };
    if (prometheus_probes(recent, true, &probes, err) < 0)
        return -1;
    for (size_t i = 0; i < probes.count && inquiry->spacing_ms == INT64_MAX; i++) {
        const struct mapping *probe = &probes.items[i];
        inquiry->is_slow_gauge = probe->is_preset && probe->id == SERIES_BYTES_TOTAL;
        if (selection_spacing(recent, probe, &inquiry->spacing_ms, err) < 0)
            return -1;
    }
    return 0;
}

static int report_absent(struct inquiry *inquiry, const struct exporter *absent, struct error *err)
{
    const struct selection *recent = &inquiry->recent;
    struct names others = { 0 };
    for (size_t i = 0; exporters[i]; i++) {
        struct names unused = { 0 };
        const bool is_repeated =
            i > 0 && strcmp(exporters[i]->presence, exporters[i - 1]->presence) == 0;
        const int found =
            is_repeated ? 0 : selection_filesystems(recent, exporters[i], &unused, err);
        if (found < 0)
            return -1;
        if (found)
            names_add(recent->arena, &others, exporters[i]->name);
    }
    checkup_report(inquiry->checkup, recent->endpoint->name, SOURCE_WARNING,
                   "no recent series of the exporter \"%s\"%s; exporters that the server has: %s",
                   absent->name, recent->endpoint->labels.count ? " with these \"labels\"" : "",
                   others.count ? names_join(recent->arena, &others, ", ") : "none");
    checkup_is_about_age(inquiry->checkup, MISSING);
    inquiry->has_told_cause = absent->naming != NAMING_TARGET;
    return 0;
}

static void report_backends(struct inquiry *inquiry, const struct exporter *exporter,
                            const struct names *names)
{
    struct checkup *checkup = inquiry->checkup;
    const char *fs = inquiry->recent.endpoint->name;
    checkup_report(checkup, fs, SOURCE_WARNING,
                   "the exporter \"%s\" has no file system %s; in fsname_to_backend_name, "
                   "choose among: %s",
                   exporter->name, config_backend_name(checkup->req->config, fs),
                   list_of(inquiry->recent.arena, names));
    checkup->findings.items[checkup->findings.count - 1].backends = *names;
}

static void report_unnamed(struct inquiry *inquiry, const struct exporter *exporter,
                           const struct names *names)
{
    const struct selection *recent = &inquiry->recent;
    const char *fs = recent->endpoint->name, *list = list_of(recent->arena, names);
    if (selection_may_be_cluster(recent, exporter)) {
        checkup_report(inquiry->checkup, fs, SOURCE_OK,
                       "%s has nothing named %s, so the figures are the whole cluster's; "
                       "fsname_to_backend_name can choose among: %s",
                       exporter->name, fs, list);
        return;
    }
    if (exporter->naming == NAMING_MOUNT)
        checkup_report(inquiry->checkup, fs, SOURCE_WARNING,
                       "mount_to_fsname gives this name to none of the mount points of %s: %s",
                       exporter->name, list);
    else
        report_backends(inquiry, exporter, names);
    inquiry->has_told_cause = true;
}

static int check_clusters(const struct inquiry *inquiry, const struct exporter *exporter,
                          const struct names *own, struct error *err)
{
    const struct selection *recent = &inquiry->recent;
    struct mapping presence = { .metric = exporter->presence };
    struct names clusters = { 0 };
    if (own->count)
        selection_keep(recent, &presence, exporter->fs_label, own);
    if (selection_values(recent, &presence, exporter->cluster_label, &clusters, err) < 0)
        return -1;
    if (clusters.count > 1)
        checkup_report(inquiry->checkup, recent->endpoint->name, SOURCE_FAILED,
                       "matches several clusters; add \"labels\": {\"%s\": NAME} with one of: %s",
                       exporter->cluster_label, list_of(recent->arena, &clusters));
    return 0;
}

static int check_exporter(struct inquiry *inquiry, const struct exporter *exporter,
                          struct error *err)
{
    const struct selection *recent = &inquiry->recent;
    struct names names = { 0 }, own = { 0 };
    const int found = selection_filesystems(recent, exporter, &names, err);
    if (found <= 0)
        return found < 0 ? -1 : report_absent(inquiry, exporter, err);
    if (clash_check(recent, exporter, err) < 0)
        return -1;
    if (exporter->naming == NAMING_NONE)
        return 0;

    selection_own_names(recent, exporter, &names, &own);
    if (own.count == 0)
        report_unnamed(inquiry, exporter, &names);
    else if (own.count > 1)
        checkup_report(inquiry->checkup, recent->endpoint->name, SOURCE_OK,
                       "these mount points are taken for one file system, and not added up: %s",
                       list_of(recent->arena, &own));
    if (!exporter->cluster_label || (!own.count && !selection_may_be_cluster(recent, exporter)))
        return 0;
    return check_clusters(inquiry, exporter, &own, err);
}

static void report_spacing(const struct inquiry *inquiry)
{
    const struct selection *recent = &inquiry->recent;
    const struct endpoint *endpoint = recent->endpoint;
    const char *fs = endpoint->name;
    const int64_t spacing_ms = inquiry->spacing_ms;
    if (spacing_ms == INT64_MAX) {
        const char *targets = arena_printf(
            recent->arena, ", and do its targets start with %s- (see fsname_to_backend_name)",
            config_backend_name(recent->req->config, fs));
        if (inquiry->has_told_cause)
            return;
        checkup_report(inquiry->checkup, fs, SOURCE_WARNING,
                       "no samples in the last %" PRId64 " minutes; is the exporter scraped%s?",
                       (recent->window.end_s - recent->window.start_s) / MINUTE_S,
                       endpoint_is_other_storage(endpoint) ? "" : targets);
        checkup_is_about_age(inquiry->checkup, MISSING);
    } else if (spacing_ms > scrapes_max_spacing_ms(endpoint->step_ms) && !inquiry->is_slow_gauge) {
        checkup_report(inquiry->checkup, fs, SOURCE_FAILED,
                       "scraped every %" PRId64
                       " s; set \"step\" to that in this server's entry: \"step\": \"%" PRId64
                       "s\"",
                       (spacing_ms + 500) / 1000, (spacing_ms + 500) / 1000);
    } else {
        checkup_age(inquiry->checkup, fs, recent->req->now_s, HOUR_S);
        checkup_report(inquiry->checkup, fs, SOURCE_OK, "scraped every %" PRId64 " s",
                       (spacing_ms + 500) / 1000);
    }
}

static int check_endpoint(struct checkup *checkup, const struct endpoint *endpoint,
                          struct error *err)
{
    struct request *req = checkup->req;
    const int64_t minutes = MAX(15, 3 * endpoint->step_ms / 1000 / MINUTE_S);
    const struct window recent = { req->now_s - minutes * MINUTE_S, req->now_s };
    struct inquiry inquiry = {
        checkup,
        { req, endpoint, endpoint_open(req, endpoint, INT64_MAX, err), recent, req->arena },
        INT64_MAX,
    };
    struct series_set found = { 0 };
    if (!inquiry.recent.http || measure_spacing(&inquiry, err) < 0 ||
        prometheus_find_datasets(&inquiry.recent, &found, err) < 0)
        return -1;

    /* Samples of Lustre's targets prove that the exporter and the name are right. */
    const bool is_scraped = inquiry.spacing_ms != INT64_MAX;
    vec_each(const struct exporter *const, exporter, &endpoint->exporters)
        if (!(is_scraped && (*exporter)->naming == NAMING_TARGET) &&
            check_exporter(&inquiry, *exporter, err) < 0)
            return -1;
    report_spacing(&inquiry);
    vec_each(const struct mapping, m, &endpoint->mappings)
        if (is_scraped && !m->is_preset && !series_set_has(&found, m->id))
            checkup_report(checkup, endpoint->name, SOURCE_WARNING,
                           "no series matches the metric for %s", series_datasets[m->id].path);
    return 0;
}

void prometheus_check(struct checkup *checkup)
{
    struct error err;
    vec_each(const struct endpoint, endpoint, endpoints_of(checkup->req->config))
        if (check_endpoint(checkup, endpoint, &err) < 0)
            checkup_report(checkup, endpoint->name, SOURCE_FAILED, "%s", err.text);
}
