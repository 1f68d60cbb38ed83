/* Which providers a file system is read from. */
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/series/span.h"

struct order {
    const char *fs; /* NULL for every file system without an order of its own */
    struct names providers;
};

struct series_settings {
    VEC(struct order) orders;
    struct names other_storage;
};

static int read_order(struct setting_reader *reader, const struct value *value, void *to)
{
    return setting_providers(reader, value, PROVIDES_SERIES, to);
}

static int read_orders(struct setting_reader *reader, const struct value *value, void *to)
{
    struct series_settings *settings = to;
    if (value->kind != VALUE_OBJECT)
        return read_order(reader, value, &vec_push(reader->arena, &settings->orders)->providers);

    vec_each(const struct value, member, &value->members) {
        if (member->kind == VALUE_NULL || member->key[0] == '_')
            continue;
        struct order *order = vec_push(reader->arena, &settings->orders);
        order->fs = config_logical_name(reader->config, member->key);
        if (setting_member(reader, member, read_order, &order->providers) < 0)
            return -1;
    }
    return 0;
}

static int read_other_storage(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_names(reader, value, to) < 0)
        return -1;
    vec_each(const char *, fs, (struct names *)to)
        *fs = config_logical_name(reader->config, *fs);
    return 0;
}

static const struct setting series_settings[] = {
    { "series_providers", read_orders, 0, NULL,
      "which providers a file system's time series come from, in order: a list, or an object of "
      "lists by file system; by default all that are configured for it",
      SNAPSHOT_CARRY_PROVIDERS },
    { "other_storage", read_other_storage, offsetof(struct series_settings, other_storage), NULL,
      "file systems whose time series are not of Lustre, where no exporter says so",
      SNAPSHOT_LEAVE },
    { 0 },
};

/* A snapshot has HDF5 files in place of the exporter that told the kind of storage. */
static int save(struct snapshot *snapshot, UNUSED struct error *err)
{
    const struct config *config = snapshot->req->config;
    struct names all = { 0 };
    series_filesystems(config, snapshot->req->arena, &all);
    vec_each(const char *, fs, &all)
        if (series_is_other_storage(config, *fs))
            snapshot_set(snapshot,
                         snapshot_member(snapshot, &snapshot->config, "other_storage", VALUE_LIST),
                         NULL, *fs);
    return 0;
}

const struct source series_source = {
    .name = "series",
    .doc = "the order in which sources of time series are asked",
    .settings = series_settings,
    .settings_size = sizeof(struct series_settings),
    .save = save,
};

static const struct names *order_for(const struct config *config, const char *fs)
{
    const struct series_settings *settings = config_of(config, &series_source);
    vec_each(const struct order, order, &settings->orders)
        if (!order->fs || strcmp(order->fs, fs) == 0)
            return &order->providers;
    return NULL;
}

static void add_if_configured(struct request *req, const char *fs,
                              const struct series_provider *provider,
                              struct series_provider_list *list)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct names configured = { 0 };
    if (provider->filesystems)
        provider->filesystems(req->config, &scratch, &configured);
    if (!provider->filesystems || names_contain(&configured, fs))
        *vec_push(req->arena, list) = provider;
}

struct series_provider_list providers_for(struct request *req, const struct series_query *query)
{
    struct series_provider_list list = { 0 };
    if (query->provider) {
        add_if_configured(req, query->fs, query->provider, &list);
        return list;
    }
    AUTO_ARENA struct arena scratch = { 0 };
    const struct providers order =
        providers_in_order(&scratch, PROVIDES_SERIES, order_for(req->config, query->fs));
    vec_each(const struct provider *const, provider, &order)
        add_if_configured(req, query->fs, (const struct series_provider *)*provider, &list);
    return list;
}

void series_filesystems(const struct config *config, struct arena *arena, struct names *names)
{
    const struct providers all = providers_of_kind(arena, PROVIDES_SERIES);
    vec_each(const struct provider *const, provider, &all) {
        struct names configured = { 0 };
        ((const struct series_provider *)*provider)->filesystems(config, arena, &configured);
        vec_each(const char *, fs, &configured)
            if (!names_contain(names, *fs))
                names_add(arena, names, *fs);
    }
}

bool series_is_other_storage(const struct config *config, const char *fs)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct providers all = providers_of_kind(&arena, PROVIDES_SERIES);
    vec_each(const struct provider *const, base, &all) {
        const struct series_provider *provider = (const struct series_provider *)*base;
        if (provider->is_other_storage && provider->is_other_storage(config, fs))
            return true;
    }
    const struct series_settings *settings = config_of(config, &series_source);
    return names_contain(&settings->other_storage, fs);
}

int series_write_saved(struct snapshot *snapshot, const struct series_provider *provider,
                       const char *fs, struct window window, const char *path, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct request *req = request_new(&arena, snapshot->req->config, snapshot->req->cache);
    const struct series_query query = { fs, window, .keeps_extents = true, .provider = provider };
    if (snapshot->write_series(req, &query, path, err) < 0)
        return err->code == ENOENT ? 0 : -1;
    return 1;
}

int setting_step(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_duration(reader, value, to) < 0)
        return -1;
    const int64_t step_ms = *(const int64_t *)to;
    if (step_ms < 1000 || step_ms % 1000 || step_ms / 1000 > HOUR_S)
        return setting_fail(reader, value, "expected whole seconds, from 1 to %d", HOUR_S);
    return 0;
}
