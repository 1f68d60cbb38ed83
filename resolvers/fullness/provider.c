#include "resolvers/fullness/provider.h"

#include "resolvers/files/sample_reader.h"
#include "resolvers/series/series.h"

static int read_order(struct setting_reader *reader, const struct value *value, void *to)
{
    return setting_providers(reader, value, PROVIDES_FULLNESS, to);
}

static const struct setting settings[] = {
    { "lfsstatus_fullness_providers", read_order, 0, "[\"lfs_df\", \"series\"]",
      "where fullness comes from, in order: `lfs_df` (or `nersc_lfsstate`), `series` (or `hdf5`). "
      "Unless they are listed, `mmdf` and `ceph_df` come first and `df` last",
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

struct provider_list VEC_OF(const struct fullness_provider *);

static void add_unlisted(struct arena *arena, const struct names *listed, bool is_df,
                         struct provider_list *list)
{
    const struct providers all = providers_of_kind(arena, PROVIDES_FULLNESS);
    vec_each(const struct provider *const, base, &all) {
        const struct fullness_provider *provider = (const struct fullness_provider *)*base;
        if (provider->is_implied && provider->is_df == is_df &&
            !names_contain(listed, (*base)->name))
            *vec_push(arena, list) = provider;
    }
}

/* The site's order, whatever the query. */
static const struct provider_list *site_order(struct request *req)
{
    void **known = request_local(req, "fullness providers");
    const struct names *listed = config_of(req->config, &fullness_source);
    if (*known)
        return *known;
    struct provider_list *list = *known = arena_new(req->arena, struct provider_list);
    const struct providers chosen = providers_in_order(req->arena, PROVIDES_FULLNESS, listed);
    add_unlisted(req->arena, listed, false, list);
    vec_each(const struct provider *const, base, &chosen)
        *vec_push(req->arena, list) = (const struct fullness_provider *)*base;
    add_unlisted(req->arena, listed, true, list);
    return list;
}

bool fullness_may_ask(const struct fullness_query *query, const struct fullness_provider *provider)
{
    if (!provider->is_df)
        return true;
    AUTO_ARENA struct arena scratch = { 0 };
    void **known = request_local(
        query->req, arena_printf(&scratch, "excludes df %d %s", query->measure, query->fs));
    if (!*known) {
        const struct provider_list *all = site_order(query->req);
        bool excludes = false;
        vec_each(const struct fullness_provider *const, other, all)
            excludes = excludes || ((*other)->excludes_df && (*other)->excludes_df(query));
        *known = arena_copy(query->req->arena, &excludes, sizeof excludes);
    }
    return !*(const bool *)*known;
}

const struct fullness_provider *const *fullness_providers(const struct fullness_query *query)
{
    const struct provider_list *all = site_order(query->req);
    const struct fullness_provider **list =
        arena_array(query->req->arena, const struct fullness_provider *, all->count + 1);
    size_t count = 0;
    vec_each(const struct fullness_provider *const, provider, all)
        if ((*provider)->serves(query))
            list[count++] = *provider;
    return list;
}

static bool has_other_source(struct request *req, const char *fs)
{
    const struct fullness_query query = { req, fs, FULLNESS_BYTES };
    for (const struct fullness_provider *const *p = fullness_providers(&query); *p; p++)
        if ((*p)->is_implied && fullness_may_ask(&query, *p))
            return true;
    return false;
}

bool fullness_forgives(struct sample_logs logs, const struct error *failure)
{
    const char *fs = logs.fs;
    if (sample_reader_query(&logs).key ||
        !(series_is_other_storage(logs.req->config, fs) || has_other_source(logs.req, fs)))
        return false;
    struct names logged = { 0 };
    struct error ignored; /* it would only repeat `failure` */
    logs.fs = NULL;
    sample_logs_last_filesystems(&logs, &logged, &ignored);
    if (names_contain(&logged, fs))
        return false;
    request_do_without(logs.req, failure);
    return true;
}

bool fullness_does_without(const struct fullness_query *query,
                           const struct fullness_provider *provider, const struct error *failure)
{
    if (!provider->is_lustre_only || !has_other_source(query->req, query->fs))
        return false;
    request_do_without(query->req, failure);
    return true;
}
