#include "resolvers/storage/filesystems.h"

#include "resolvers/files/sample_logs.h"
#include "resolvers/request/fallback.h"
#include "resolvers/series/series.h"

struct all_logs VEC_OF(struct sample_logs);

/* The sample logs of all sources. They can name file systems that the config does not. */
static struct all_logs all_logs(struct request *req, const char *fs)
{
    struct all_logs all = { 0 };
    for (size_t i = 0; sources[i]; i++)
        if (sources[i]->logs)
            *vec_push(req->arena, &all) = sources[i]->logs(req, fs);
    return all;
}

static void add_configured(struct request *req, struct names *names)
{
    vec_each(const struct pair, pair, &req->config->fsname_to_backend_name)
        names_add(req->arena, names, pair->key);
    vec_each(const struct pattern, pattern, &req->config->mount_to_fsname)
        names_add(req->arena, names, pattern->text);
    series_filesystems(req->config, req->arena, names);
}

int filesystems_list(struct request *req, struct names *names, struct error *err)
{
    add_configured(req, names);
    const struct all_logs all = all_logs(req, NULL);
    vec_each(const struct sample_logs, logs, &all)
        if (sample_logs_last_filesystems(logs, names, err) < 0)
            request_do_without(req, err);
    names_sort_unique(names);
    return 0;
}

int filesystem_exists(struct request *req, const char *fs, struct error *err)
{
    struct names names = { 0 };
    add_configured(req, &names);
    if (names_contain(&names, fs))
        return 1;
    if (!is_fs_name(slice_of(fs))) /* .git, and whatever else programs probe for */
        return 0;

    struct fallback fallback = { req };
    struct all_logs all = all_logs(req, NULL);
    int found = 0;
    for (size_t i = 0; i < all.count && !found; i++) {
        if (sample_logs_last_filesystems(&all.items[i], &names, err) < 0)
            fallback_failed(&fallback, err);
        found = names_contain(&names, fs);
    }
    if (fallback_finish(&fallback, found, err) < 0)
        return -1;

    all = all_logs(req, fs); /* only older files may have it */
    for (size_t i = 0; i < all.count && !found; i++)
        found = sample_logs_have_fs(&all.items[i], err);
    return found;
}

/* A source that fails takes nothing away from the days of the others. */
int filesystem_days(struct request *req, const char *fs, struct days *days, struct error *err)
{
    struct fallback fallback = { req };
    if (series_days(req, &(struct series_query){ fs }, days, err) < 0)
        fallback_failed(&fallback, err);
    const struct all_logs all = all_logs(req, fs);
    vec_each(const struct sample_logs, logs, &all)
        if (sample_logs_days(logs, days, err) < 0)
            fallback_failed(&fallback, err);
    days_sort_unique(days);
    return fallback_finish(&fallback, days->count > 0, err);
}
