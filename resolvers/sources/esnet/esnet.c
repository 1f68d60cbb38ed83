#include "resolvers/sources/esnet/esnet.h"

#include "resolvers/files/file_set.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/servers/http.h"

/* The newest steps are not in the service yet, and a reply without data is an error. Asking for
 * this many at least keeps the first minutes of a day readable. */
#define LEAST_STEPS 20

struct site_interface {
    const char *site, *router, *name;
};
struct site_interfaces VEC_OF(struct site_interface);

struct esnet_settings {
    struct http_server server;
    struct site_interfaces interfaces;
    struct templates files;
    int64_t step_ms;
    struct names functions;
    int64_t listed_days;
};

extern const struct source esnet_source;

const struct esnet_dataset esnet_datasets[ESNET_RATES] = {
    [ESNET_IN] = { SERIES_READ_RATES },
    [ESNET_OUT] = { SERIES_WRITE_RATES },
    [ESNET_IN_MIN] = { SERIES_EXTRA, "datatargets/readrates_min" },
    [ESNET_OUT_MIN] = { SERIES_EXTRA, "datatargets/writerates_min" },
    [ESNET_IN_MAX] = { SERIES_EXTRA, "datatargets/readrates_max" },
    [ESNET_OUT_MAX] = { SERIES_EXTRA, "datatargets/writerates_max" },
};

/* Config. */

static int setting_routers(struct setting_reader *reader, const struct value *site, void *to)
{
    struct site_interfaces *interfaces = to;
    if (setting_expect(reader, site, VALUE_OBJECT, "{\"ROUTER\": [\"INTERFACE\", ...]}") < 0)
        return -1;
    vec_each(const struct value, router, &site->members) {
        struct names names = { 0 };
        if (router->key[0] != '_' && setting_member(reader, router, setting_names, &names) < 0)
            return -1;
        vec_each(const char *, name, &names)
            *vec_push(reader->arena, interfaces) = (struct site_interface){
                arena_strdup(reader->arena, site->key),
                arena_strdup(reader->arena, router->key),
                *name,
            };
    }
    return 0;
}

static int setting_sites(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_expect(reader, value, VALUE_OBJECT, "{\"SITE\": {\"ROUTER\": [...]}}") < 0)
        return -1;
    vec_each(const struct value, site, &value->members)
        if (site->key[0] != '_' && setting_member(reader, site, setting_routers, to) < 0)
            return -1;
    return 0;
}

static const struct esnet_settings *settings_of(const struct config *config)
{
    return config_of(config, &esnet_source);
}

static int setting_functions(struct setting_reader *reader, const struct value *value, void *to)
{
    static const char *const functions[] = { "average", "min", "max", NULL };
    return setting_choices(reader, value, functions, to);
}

bool esnet_has_rate(const struct config *config, enum esnet_rate rate)
{
    return rate <= ESNET_OUT ||
           names_contain(&settings_of(config)->functions, esnet_rates[rate].function);
}

static bool is_served(const struct config *config, const char *site)
{
    const struct esnet_settings *settings = settings_of(config);
    vec_each(const struct site_interface, interface, &settings->interfaces)
        if (strcmp(interface->site, site) == 0)
            return settings->server.url != NULL;
    return false;
}

static void sites(const struct config *config, struct arena *arena, struct names *names)
{
    const struct esnet_settings *settings = settings_of(config);
    templates_keys(arena, &settings->files, names);
    vec_each(const struct site_interface, interface, &settings->interfaces)
        if (settings->server.url && !names_contain(names, interface->site))
            names_add(arena, names, interface->site);
}

/* Reading, from the service or from saved replies. */

static struct esnet_read_options reading_in(struct request *req, struct arena *arena)
{
    return (struct esnet_read_options){ arena, settings_of(req->config)->step_ms / 1000,
                                        &req->notes };
}

/* Appends up to `most` of the site's interfaces, as the service has them. */
static int ask_service(struct request *req, const char *site, struct window window, size_t most,
                       struct arena *arena, struct esnet_interfaces *interfaces, struct error *err)
{
    const struct esnet_settings *settings = settings_of(req->config);
    const struct esnet_read_options reading = reading_in(req, arena);
    request_asked_until(req, window.end_s);
    window.end_s = MIN(window.end_s, req->now_s + 1);
    window.start_s = MIN(window.start_s, window.end_s - LEAST_STEPS * reading.step_s);

    struct http *http = server_open(req, &esnet_source, "service", &settings->server, err);
    if (!http)
        return -1;
    vec_each(const struct site_interface, wanted, &settings->interfaces) {
        if (strcmp(wanted->site, site) != 0 || interfaces->count == most)
            continue;
        struct esnet_interface *interface = vec_push(arena, interfaces);
        *interface = (struct esnet_interface){ wanted->router, wanted->name };
        for (enum esnet_rate rate = 0; rate < ESNET_RATES; rate++)
            if (esnet_has_rate(req->config, rate) &&
                esnet_fetch(http, &reading, window, rate, interface, err) < 0)
                return -1;
    }
    return 0;
}

static int put_points(struct request *req, const struct esnet_interfaces *interfaces,
                      const struct series_fetch *fetch, struct error *err)
{
    const int64_t step_s = settings_of(req->config)->step_ms / 1000;
    vec_each(const struct esnet_interface, interface, interfaces) {
        const char *name =
            arena_printf(fetch->scratch, "%s:%s", interface->router, interface->name);
        for (enum esnet_rate rate = 0; rate < ESNET_RATES; rate++) {
            const struct esnet_dataset *dataset = &esnet_datasets[rate];
            if (dataset->extra && interface->points[rate].count == 0)
                continue;
            struct series_column *column =
                dataset->extra ? series_builder_extra_column(fetch->builder, dataset->extra,
                                                             series_unit(SERIES_READ_RATES, NULL),
                                                             step_s, slice_of(name), err)
                               : series_builder_column(fetch->builder, dataset->id, step_s,
                                                       slice_of(name), err);
            if (!column)
                return -1;
            vec_each(const struct esnet_point, point, &interface->points[rate])
                series_put(column, point->at_s, point->bytes_per_s);
        }
    }
    return 0;
}

static int scan_file(struct request *req, struct input *in, void *scan, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct esnet_read_options reading = reading_in(req, &arena);
    struct esnet_interfaces interfaces = { 0 };
    if (esnet_read_saved(in, &reading, &interfaces, err) < 0)
        return -1;
    vec_each(const struct esnet_interface, interface, &interfaces)
        for (enum esnet_rate rate = 0; rate < ESNET_RATES; rate++)
            vec_each(const struct esnet_point, point, &interface->points[rate])
                file_scan_mark(scan, point->at_s);
    return 0;
}

static int read_file(struct request *req, struct input *in, void *fetch, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct esnet_read_options reading = reading_in(req, &arena);
    struct esnet_interfaces interfaces = { 0 };
    if (esnet_read_saved(in, &reading, &interfaces, err) < 0)
        return -1;
    return put_points(req, &interfaces, fetch, err);
}

static struct file_set files_of(const struct config *config, const char *site)
{
    return (struct file_set){
        "esnet_snmp_files",    { &esnet_source, &settings_of(config)->files, site, TEMPLATE_ALL },
        .before_s = DAY_S,     .after_s = DAY_S,
        .scan_log = scan_file,
    };
}

/* The provider. The service limits requests and cannot say which days it has, so only `fetch` asks
 * it anything. */

static int days(struct request *req, const char *site, struct days *found, struct error *err)
{
    if (is_served(req->config, site)) {
        request_is_live(req);
        for (int32_t back = 0; back < MIN(settings_of(req->config)->listed_days, 36500); back++)
            days_add(req->arena, found, day_of(req->now_s) - back);
    }
    const struct file_set set = files_of(req->config, site);
    return file_set_days(req, &set, found, err);
}

static int offers(struct request *req, const char *site, struct window window,
                  struct series_set *stored, struct error *err)
{
    const struct file_set set = files_of(req->config, site);
    int found = is_served(req->config, site);
    if (found && window.start_s > req->now_s) {
        request_is_live(req);
        found = 0;
    }
    if (!found)
        found = file_set_exists(req, &set, window, NULL, err);
    for (enum esnet_rate rate = 0; found > 0 && rate < ESNET_RATES; rate++)
        if (esnet_has_rate(req->config, rate))
            series_set_add(stored, esnet_datasets[rate].id);
    return MIN(found, 0);
}

static int fetch(struct request *req, const struct series_fetch *piece, struct error *err)
{
    const struct file_set set = files_of(req->config, piece->fs);
    struct series_fetch context = *piece;
    const int is_saved = file_set_read(req, &set, piece->window, read_file, &context, err);
    if (is_saved || !is_served(req->config, piece->fs))
        return MIN(is_saved, 0);

    struct esnet_interfaces interfaces = { 0 };
    if (ask_service(req, piece->fs, piece->window, SIZE_MAX, piece->scratch, &interfaces, err) < 0)
        return -1;
    return put_points(req, &interfaces, piece, err);
}

const struct series_provider esnet_series = {
    .base = { PROVIDES_SERIES, "esnet_snmp" },
    .origin = "esnet_snmp",
    .filesystems = sites,
    .days = days,
    .offers = offers,
    .fetch = fetch,
    .has_extras = true,
};

int esnet_save(struct request *req, const char *site, struct window window, struct out *out,
               struct error *err)
{
    if (!is_served(req->config, site))
        return 0;
    AUTO_ARENA struct arena arena = { 0 };
    struct esnet_interfaces interfaces = { 0 };
    if (ask_service(req, site, window, SIZE_MAX, &arena, &interfaces, err) < 0)
        return -1;
    esnet_write_saved(out, &interfaces, window);
    return out_check(out, err) < 0 ? -1 : 1;
}

/* The source. */

static void check_service(struct checkup *checkup, const char *site)
{
    struct request *req = checkup->req;
    const struct window lately = { req->now_s - HOUR_S, req->now_s };
    struct esnet_interfaces first = { 0 };
    struct error err;
    if (ask_service(req, site, lately, 1, req->arena, &first, &err) < 0)
        checkup_report(checkup, site, SOURCE_FAILED, "%s", err.text);
    else if (first.count)
        checkup_report(checkup, site, SOURCE_OK, "%s: %s:%s has %zu recent points",
                       http_origin(req->arena, settings_of(req->config)->server.url),
                       first.items->router, first.items->name, first.items->points[ESNET_IN].count);
}

static void check(struct checkup *checkup)
{
    const struct config *config = checkup->req->config;
    const struct esnet_settings *settings = settings_of(config);
    const struct file_set set = files_of(config, NULL);
    file_set_check(checkup, &set);
    if (settings->server.url && !settings->interfaces.count)
        checkup_report(checkup, NULL, SOURCE_WARNING, "esnet_snmp_interfaces names no interface");
    if (settings->interfaces.count && !settings->server.url && !settings->files.count)
        checkup_report(checkup, NULL, SOURCE_WARNING, "set esnet_snmp_url or esnet_snmp_files");

    struct names names = { 0 };
    sites(config, checkup->req->arena, &names);
    vec_each(const char *, site, &names)
        if (is_served(config, *site))
            check_service(checkup, *site);
}

static const struct setting settings[] = {
    { "esnet_snmp_url", setting_server, offsetof(struct esnet_settings, server), NULL,
      "the SNMP REST service; PYTOKIO_ESNET_SNMP_URI overrides it", SNAPSHOT_LEAVE },
    { "esnet_snmp_interfaces", setting_sites, offsetof(struct esnet_settings, interfaces), NULL,
      "by site and router: the interfaces to ask the service about", SNAPSHOT_LEAVE },
    { "esnet_snmp_files", setting_named_templates, offsetof(struct esnet_settings, files), NULL,
      "by site: saved replies, which answer for their days in place of the service",
      SNAPSHOT_COPY_FILES, NAMES_NOBODY },
    { "esnet_snmp_timestep", setting_step, offsetof(struct esnet_settings, step_ms), "30s",
      "the step to ask for, and that of saved replies", SNAPSHOT_CARRY },
    { "esnet_snmp_agg_func", setting_functions, offsetof(struct esnet_settings, functions), NULL,
      "min, max or both: asks for those within each step too, besides the average",
      SNAPSHOT_CARRY },
    { "esnet_snmp_listed_days", setting_count, offsetof(struct esnet_settings, listed_days), "3",
      "how many recent days of the service to list; any other resolves by name", SNAPSHOT_LEAVE },
    { 0 },
};

static int save(struct snapshot *snapshot, struct error *err)
{
    static const struct saved_replies replies = { "esnet_snmp_files", "esnet", ".json",
                                                  NAMES_NOBODY, esnet_save };
    return snapshot_save_spans(snapshot, &replies, esnet_series.base.name, err);
}

extern const struct discovery esnet_discovery;

const struct source esnet_source = {
    .name = "esnet",
    .doc = "wide-area traffic from ESnet's SNMP service or its saved replies",
    .settings = settings,
    .settings_size = sizeof(struct esnet_settings),
    .check = check,
    .discovery = &esnet_discovery,
    .save = save,
};
