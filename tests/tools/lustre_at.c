/* lustre_at CONFIG FS TIME: what a look-up at TIME, in epoch seconds or "latest", finds. Prints the
 * fullness sample's provider, stamp, next stamp and average KiB, then the map's stamp and next
 * stamp. A dash stands for what there is none of. */
#include "resolvers/sources/lustre/ost_map.h"

#include <stdio.h>

static void print_number(int64_t number, const char *after)
{
    if (number == MISSING)
        printf("-%s", after);
    else
        printf("%lld%s", (long long)number, after);
}

static int look_up(struct request *req, const char *fs, int64_t at_s, struct error *err)
{
    struct fullness_sample fullness = { MISSING, MISSING, "-" };
    struct ost_map_sample map = { MISSING, MISSING };
    if (fullness_at(req, fs, FULLNESS_BYTES, at_s, &fullness, err) < 0 ||
        ost_map_at(req, fs, at_s, &map, err) < 0)
        return -1;
    printf("%s ", fullness.provider);
    print_number(fullness.at_s, " ");
    print_number(fullness.next_s, " ");
    print_number(fullness_summarize(&fullness, TARGET_DATA).avg_kib, " ");
    print_number(map.at_s, " ");
    print_number(map.next_s, "\n");
    return 0;
}

static int run(const char *path, const char *fs, int64_t at_s, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct config_origin origin;
    if (config_locate(&arena, path, &(struct names){ 0 }, &origin, err) < 0)
        return -1;
    CLEANUP(config_free) struct config *config = config_load(&origin, err);
    if (!config)
        return -1;
    CLEANUP(cache_close) struct cache *cache = cache_open(config->cache_dir, GIB, err);
    if (!cache)
        return -1;
    config_use(config);
    return look_up(request_new(&arena, config, cache), fs, at_s, err);
}

int main(int argc, char **argv)
{
    struct error err;
    int64_t at_s = LATEST_SAMPLE;
    if (argc != 4 || (strcmp(argv[3], "latest") != 0 && !slice_to_i64(slice_of(argv[3]), &at_s)))
        return 2;
    if (run(argv[1], argv[2], at_s, &err) == 0)
        return 0;
    fprintf(stderr, "%s\n", err.text);
    return 1;
}
