/* save_live CONFIG globus|collectd|esnet NAME WHEN: prints a window of a server in its
 * saved form. */
#include "common/when.h"
#include "resolvers/sources/collectd/collectd.h"
#include "resolvers/sources/esnet/esnet.h"
#include "resolvers/sources/globus/globus.h"

#include <stdio.h>

static int save(struct request *req, char **argv, struct error *err)
{
    struct when when;
    if (when_parse(slice_of(argv[4]), req->now_s, &when, err) < 0)
        return -1;
    struct out out = out_to_fd(req->arena, STDOUT_FILENO, INT64_MAX);
    int saved;
    if (strcmp(argv[2], "globus") == 0)
        saved = globus_save(req, when.window, &out, err);
    else if (strcmp(argv[2], "collectd") == 0)
        saved = collectd_save(req, argv[3], when.window, &out, err);
    else
        saved = esnet_save(req, argv[3], when.window, &out, err);
    if (saved == 0)
        return fail(err, ENOENT, "no such server is configured");
    return saved < 0 ? -1 : out_flush(&out, err);
}

static int run(char **argv, struct error *err)
{
    CLEANUP(config_free) struct config *config = NULL;
    CLEANUP(cache_close) struct cache *cache = NULL;
    AUTO_ARENA struct arena arena = { 0 };
    struct config_origin origin;
    if (config_locate(&arena, argv[1], &(struct names){ 0 }, &origin, err) < 0 ||
        !(config = config_load(&origin, err)) ||
        !(cache = cache_open(config->cache_dir, config->cache_size_bytes, err)))
        return -1;
    config_use(config);
    return save(request_new(&arena, config, cache), argv, err);
}

int main(int argc, char **argv)
{
    struct error err = { .text = "usage: save_live CONFIG globus|collectd|esnet NAME WHEN" };
    if (argc == 5 && run(argv, &err) == 0)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", err.text);
    return EXIT_FAILURE;
}
