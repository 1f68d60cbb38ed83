/* darshan_grid LOGS JOB LAYER ROWS COLUMNS: prints the cells of a job's heatmap grid, as lines of
 * "row column read_bytes write_bytes". LOGS is a folder, by its absolute path. */
#include "resolvers/darshan/heatmap.h"

#include <stdio.h>

static int print_grid(struct request *req, char **argv, struct error *err)
{
    struct darshan_job job;
    struct darshan_grid grid;
    int is_found = darshan_job_find(req, argv[2], NULL, &job, err);
    if (is_found > 0)
        is_found = darshan_job_heatmap(&job, argv[3], strtoul(argv[4], NULL, 10),
                                       strtoul(argv[5], NULL, 10), &grid, err);
    if (is_found <= 0)
        return is_found < 0 ? -1 : fail(err, ENOENT, "no such heatmap");
    for (size_t i = 0; i < grid.rows * grid.columns; i++)
        printf("%zu %zu %.17g %.17g\n", i / grid.columns, i % grid.columns, grid.read.bytes[i],
               grid.write.bytes[i]);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        fputs("usage: darshan_grid LOGS JOB LAYER ROWS COLUMNS\n", stderr);
        return 2;
    }
    struct arena arena = { 0 };
    struct config_origin origin = { 0 };
    names_add(&arena, &origin.darshan_dirs, argv[1]);

    struct error err;
    struct config *config = config_load(&origin, &err);
    struct cache *cache =
        config ? cache_open(config->cache_dir, config->cache_size_bytes, &err) : NULL;
    const int status = cache ? print_grid(request_new(&arena, config, cache), argv, &err) : -1;
    if (status < 0)
        fprintf(stderr, "darshan_grid: %s\n", err.text);
    arena_free(&arena);
    cache_close(&cache);
    config_free(&config);
    return status < 0;
}
