/* lmt_snapshot CONFIG FS WHEN FILE: copies that window of an LMT database to an SQLite file. */
#include "common/when.h"
#include "resolvers/sources/lmt/lmt.h"

#include <stdio.h>

static int snapshot(const struct config *config, struct cache *cache, char **argv,
                    struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct request *req = request_new(&arena, config, cache);
    struct when when;
    config_use(config);
    if (when_parse(slice_of(argv[3]), req->now_s, &when, err) < 0)
        return -1;
    return lmt_snapshot(req, argv[2], &when.window, 1, argv[4], err);
}

static int run(char **argv, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct config_origin origin;
    if (config_locate(&arena, argv[1], &(struct names){ 0 }, &origin, err) < 0)
        return -1;
    CLEANUP(config_free) struct config *config = config_load(&origin, err);
    if (!config)
        return -1;
    CLEANUP(cache_close) struct cache *cache = cache_open(config->cache_dir, GIB, err);
    return cache ? snapshot(config, cache, argv, err) : -1;
}

int main(int argc, char **argv)
{
    struct error err = { .text = "usage: lmt_snapshot CONFIG FS WHEN FILE" };
    if (argc == 5 && run(argv, &err) == 0)
        return 0;
    fprintf(stderr, "%s\n", err.text);
    return 1;
}
