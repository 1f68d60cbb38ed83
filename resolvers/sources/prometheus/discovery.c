/* `tokiofs init --prometheus URL`: the server's exporters, file systems and scrape intervals. */
#include "resolvers/config/discovery.h"

#include "connectors/http/url.h"
#include "connectors/prometheus.h"
#include "resolvers/sources/prometheus/selection.h"

#include <inttypes.h>

#define TIMEOUT_MS 20000
#define RECENT_S (INT64_C(2) * HOUR_S)
#define MAX_MOUNTS 200 /* of one type */
#define UUID_SIZE 36

/* One exporter's figures for one file system. With neither name they are the whole cluster's. */
struct offer {
    const char *url; /* as it was given */
    const struct exporter *exporter;
    const char *storage, *backend, *mount;
    int64_t spacing_ms; /* or INT64_MAX */
};
struct offers VEC_OF(struct offer);

static struct offers *offers_of(struct survey *survey)
{
    return survey_memory(survey, "prometheus", sizeof(struct offers));
}

static struct mapping series_with(const struct selection *recent, const struct exporter *exporter,
                                  const char *label, const char *value)
{
    struct mapping mapping = { .metric = exporter->presence };
    if (value)
        selection_keep(recent, &mapping, label, &(struct names){ &value, 1 });
    return mapping;
}

static int add_offer(struct survey *survey, const struct selection *recent, struct offer offer,
                     struct error *err)
{
    const struct exporter *exporter = offer.exporter;
    const bool has_targets = exporter->naming == NAMING_TARGET;
    struct mapping mapping = series_with(recent, exporter, exporter->fs_label,
                                         has_targets   ? NULL
                                         : offer.mount ? offer.mount
                                                       : offer.backend);
    struct pair targets = { exporter->fs_label };
    if (has_targets) {
        targets.text = arena_printf(recent->arena, "%s-(OST|MDT)000.",
                                    prometheus_literal(recent->arena, offer.backend));
        mapping.patterns = (struct pairs){ &targets, 1, 1 };
    }
    offer.spacing_ms = INT64_MAX;
    if (selection_thin(recent, &mapping, err) < 0 ||
        selection_spacing(recent, &mapping, &offer.spacing_ms, err) < 0)
        return -1;
    *vec_push(survey->arena, offers_of(survey)) = offer;
    survey_saw(survey, (struct sighting){ offer.storage, .backend = offer.backend });
    return 0;
}

/* Most of a node's mounts are local, so they are chosen by their types. */
static int find_mounts(struct survey *survey, const struct selection *recent, struct offer offer,
                       struct error *err)
{
    const struct exporter *exporter = offer.exporter;
    struct names types = { 0 };
    if (selection_values(recent, &(struct mapping){ .metric = exporter->presence }, "fstype",
                         &types, err) < 0)
        return -1;
    vec_each(const char *const, type, &types) {
        struct names mounts = { 0 };
        const struct mapping of_type = series_with(recent, exporter, "fstype", *type);
        if (survey_storage(*type) &&
            selection_values(recent, &of_type, exporter->fs_label, &mounts, err) < 0)
            return -1;
        for (size_t i = 0; i < MIN(mounts.count, MAX_MOUNTS); i++) {
            struct names devices = { 0 };
            struct mapping there = of_type;
            offer.mount = mounts.items[i];
            selection_keep(recent, &there, exporter->fs_label, &(struct names){ &offer.mount, 1 });
            if (selection_values(recent, &there, "device", &devices, err) < 0)
                return -1;
            const char *device = devices.count ? devices.items[0] : NULL;
            if (survey_saw_mount(survey, *type, device, offer.mount, false) &&
                add_offer(survey, recent, offer, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int try_exporter(struct survey *survey, const struct selection *recent, struct offer offer,
                        struct error *err)
{
    const struct exporter *exporter = offer.exporter;
    struct names names = { 0 };
    const int found = selection_filesystems(recent, exporter, &names, err);
    if (found <= 0)
        return found;
    if (exporter->naming == NAMING_MOUNT)
        return find_mounts(survey, recent, offer, err);

    /* An exporter is named after its storage. DAOS's pools have no better names than UUIDs. */
    offer.storage = exporter->naming == NAMING_TARGET
                        ? "lustre"
                        : arena_copy(survey->arena, exporter->name, strcspn(exporter->name, "_"));
    if (exporter->naming == NAMING_NONE || (exporter->naming == NAMING_NAME_OR_CLUSTER &&
                                            (!names.count || strlen(names.items[0]) == UUID_SIZE)))
        return add_offer(survey, recent, offer, err);
    vec_each(const char *const, name, &names) {
        offer.backend = *name;
        if (add_offer(survey, recent, offer, err) < 0)
            return -1;
    }
    return 0;
}

static int ask_server(struct survey *survey, const char *url, struct error *err)
{
    struct arena *arena = survey->arena;
    if (!http_origin(arena, url))
        return fail(err, EINVAL, "--prometheus: expected a URL such as http://HOST:9090");
    CLEANUP(config_free) struct config *config = config_load(&(struct config_origin){ 0 }, err);
    const struct endpoint endpoint = { "", { url } };
    struct http *http = config ? http_open(arena, &endpoint.server, TIMEOUT_MS, err) : NULL;
    if (!http)
        return -1;

    const int64_t now_s = clock_now_s();
    const struct selection recent = {
        request_new(arena, config, NULL), &endpoint, http, { now_s - RECENT_S, now_s }, arena
    };
    const size_t earlier = offers_of(survey)->count;
    for (size_t i = 0; exporters[i]; i++) {
        const bool is_repeated =
            i > 0 && !strcmp(exporters[i]->presence, exporters[i - 1]->presence);
        if (!is_repeated &&
            try_exporter(survey, &recent, (struct offer){ url, exporters[i] }, err) < 0)
            return -1;
    }
    if (offers_of(survey)->count == earlier)
        survey_note(survey, "%s has no series of a known exporter from the last two hours",
                    http_origin(arena, url));
    return 0;
}

static int ask_servers(struct survey *survey, struct error *err)
{
    vec_each(const struct pair, flag, &survey->flags)
        if (strcmp(flag->key, "prometheus") == 0 && ask_server(survey, flag->text, err) < 0)
            return -1;
    return 0;
}

static const char *name_of(const struct survey *survey, const struct offer *offer)
{
    const struct surveyed_fs *fs = offer->mount     ? survey_fs_of_mount(survey, offer->mount)
                                   : offer->backend ? survey_fs_of_backend(survey, offer->backend)
                                                    : survey_only_fs(survey, offer->storage);
    return fs ? fs->name : offer->backend ? offer->backend : offer->storage;
}

/* The interval, rounded up to a step that divides an hour. */
static int64_t step_for(int64_t spacing_ms)
{
    int64_t step_s = MIN(MAX((spacing_ms + 500) / 1000, 1), HOUR_S);
    while (HOUR_S % step_s)
        step_s++;
    return step_s;
}

/* A login or a query may be a secret, and is not printed. */
static void suggest_server(struct survey *survey, const struct offer *offer,
                           const struct names *chosen, int64_t spacing_ms)
{
    struct arena *arena = survey->arena;
    struct url url;
    url_parse(arena, offer->url, &url);
    const bool has_secret = url.user || url.password || url.query;
    const char *list = names_join(arena, chosen, ", ");
    const char *value = arena_printf(
        arena, "{\"url\": %s, \"exporter\": %s%s}",
        survey_json(survey, arena_printf(arena, "%s%s", url.origin, url.path)),
        chosen->count > 1 ? arena_printf(arena, "[%s]", list) : list,
        spacing_ms ? arena_printf(arena, ", \"step\": \"%" PRId64 "s\"", step_for(spacing_ms))
                   : "");
    survey_suggest(survey,
                   (struct suggestion){
                       "prometheus_servers", name_of(survey, offer), value,
                       "The exporters that Prometheus scrapes, and how often.",
                       has_secret ? "The URL's login and query are left out. Add \"user\" and "
                                    "\"password_file\", or \"token_file\"."
                                  : NULL,
                       .rank = offer->mount != NULL, .is_single = true, .is_live = has_secret });
}

/* What clients see of a mount is used only where nothing watches the servers. */
static void suggest_servers(struct survey *survey)
{
    const struct offers *offers = offers_of(survey);
    vec_each(const struct offer, offer, offers) {
        const char *name = name_of(survey, offer);
        struct names chosen = { 0 };
        int64_t spacing_ms = 0;
        vec_each(const struct offer, other, offers) {
            if (!name || other->url != offer->url || !other->mount != !offer->mount ||
                !slice_is(slice_of(name_of(survey, other)), name))
                continue;
            const char *exporter = survey_json(survey, other->exporter->name);
            if (!names_contain(&chosen, exporter))
                names_add(survey->arena, &chosen, exporter);
            spacing_ms = MAX(spacing_ms, other->spacing_ms == INT64_MAX ? 0 : other->spacing_ms);
        }
        if (name)
            suggest_server(survey, offer, &chosen, spacing_ms);
    }
}

const struct discovery prometheus_discovery = {
    .ask_servers = ask_servers,
    .conclude = suggest_servers,
    .benefit = BENEFIT_TRAFFIC,
    .how_to_get = "If a Prometheus scrapes your storage, run `tokiofs init` again with "
                  "`--prometheus URL`. InfluxDB, LMT and mmperfmon do as well.",
};
