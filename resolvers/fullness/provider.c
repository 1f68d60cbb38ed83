#include "resolvers/fullness/provider.h"

static int read_order(struct setting_reader *reader, const struct value *value, void *to)
{
    return setting_providers(reader, value, PROVIDES_FULLNESS, to);
}

static const struct setting settings[] = {
    { "lfsstatus_fullness_providers", read_order, 0, "[\"lfs_df\", \"series\"]",
      "where fullness comes from, in order: `lfs_df` (or `nersc_lfsstate`), `series` (or `hdf5`)",
      SNAPSHOT_CARRY_PROVIDERS },
    { 0 },
};

const struct source fullness_source = {
    .name = "fullness",
    .doc = "the order in which sources of space and inodes are asked",
    .settings = settings,
    .settings_size = sizeof(struct names),
    .providers = PROVIDERS(&fullness_from_series.base),
};

const struct fullness_provider *const *fullness_providers_for(const struct fullness_query *query)
{
    struct request *req = query->req;
    const struct providers order =
        providers_in_order(req->arena, PROVIDES_FULLNESS, config_of(req->config, &fullness_source));
    const struct fullness_provider **list =
        arena_array(req->arena, const struct fullness_provider *, order.count + 1);
    for (size_t i = 0, count = 0; i < order.count; i++) {
        const struct fullness_provider *provider = (const struct fullness_provider *)order.items[i];
        if (provider->measures & MEASURE(query->measure))
            list[count++] = provider;
    }
    return list;
}

const struct fullness_provider *const *fullness_providers(struct request *req)
{
    return fullness_providers_for(&(struct fullness_query){ req, NULL, FULLNESS_BYTES });
}
