/* Puts questions to the catalog of Darshan logs, and prints a line for each log of the answer.
 *
 *     catalog_query_for CONF similar JOBID LIMIT
 *     catalog_query_for CONF ost FILESYSTEM INDEX WHEN
 */
#include "common/when.h"
#include "resolvers/catalog/catalog.h"

#include <inttypes.h>
#include <stdio.h>

static int print_similar(struct request *req, char **args, struct error *err)
{
    const struct catalog_query query = catalog_query_for(args[0]);
    struct catalog_job job;
    const int found = catalog_find_job(req, &query, &job, err);
    if (found <= 0)
        return found < 0 ? -1 : fail(err, ENOENT, "no job %s", args[0]);

    struct catalog_logs logs = { 0 };
    const struct window before = { 0, job.start_s };
    if (catalog_similar_logs(req, job.logs.items, before, strtoul(args[1], NULL, 10), &logs, err) <
        0)
        return -1;
    vec_each(const struct catalog_log, log, &logs)
        printf("%" PRId64 " %" PRId64 " %s\n", log->jobid, log->summary->posix_bytes,
               log->summary->usage.items[0].filesystem);
    return 0;
}

static int print_on_ost(struct request *req, char **args, struct error *err)
{
    struct when when;
    struct catalog_ost_uses uses = { 0 };
    if (when_parse(slice_of(args[2]), req->now_s, &when, err) < 0 ||
        catalog_logs_on_ost(req, args[0], strtol(args[1], NULL, 10), when.window, &uses, err) < 0)
        return -1;
    vec_each(const struct catalog_ost_use, use, &uses)
        printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", use->log.jobid, use->files,
               use->read_bytes, use->write_bytes);
    return 0;
}

static int ask(struct request *req, int count, char **args, struct error *err)
{
    if (count == 3 && strcmp(args[0], "similar") == 0)
        return print_similar(req, args + 1, err);
    if (count == 4 && strcmp(args[0], "ost") == 0)
        return print_on_ost(req, args + 1, err);
    return fail(err, EINVAL, "unknown question");
}

static int run(int argc, char **argv, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct config_origin origin;
    if (argc < 3)
        return fail(err, EINVAL, "usage: catalog_ask CONF QUESTION...");
    if (config_locate(&arena, argv[1], &(struct names){ 0 }, &origin, err) < 0)
        return -1;
    CLEANUP(config_free) struct config *config = config_load(&origin, err);
    if (!config)
        return -1;
    config_use(config);
    CLEANUP(cache_close)
    struct cache *cache = cache_open(config->cache_dir, config->cache_size_bytes, err);
    AUTO_ARENA struct arena request_arena = { 0 };
    return cache ? ask(request_new(&request_arena, config, cache), argc - 2, argv + 2, err) : -1;
}

int main(int argc, char **argv)
{
    struct error err;
    if (run(argc, argv, &err) == 0)
        return 0;
    fprintf(stderr, "catalog_ask: %s\n", err.text);
    return 1;
}
