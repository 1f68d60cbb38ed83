/* What is kept of a slow provider's answers, seen from a provider that counts its calls. */
#include "tests/unit/unit.h"

#include "resolvers/series/provider.h"
#include "resolvers/series/series.h"

#include <ftw.h>
#include <stdio.h>

#define MIDNIGHT_S INT64_C(1704067200) /* 2024-01-01 */

static struct {
    char folder[32];
    struct config *config;
    struct cache *cache;
    const char *target;
    int fetches;
} site;

static void filesystems(const struct config *config UNUSED, struct arena *arena,
                        struct names *names)
{
    names_add(arena, names, "lab");
}

static int offers(struct request *req UNUSED, const char *fs UNUSED, struct window window UNUSED,
                  struct series_set *stored, struct error *err UNUSED)
{
    series_set_add(stored, SERIES_READ_BYTES);
    series_set_add(stored, SERIES_WRITE_BYTES);
    return 0;
}

/* 60 bytes each way in the first minute of every hour. */
static int fetch(struct request *req, const struct series_fetch *piece, struct error *err)
{
    const enum series_id ids[] = { SERIES_READ_BYTES, SERIES_WRITE_BYTES };
    site.fetches++;
    request_asked_until(req, piece->window.end_s);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        series_put(series_builder_column(piece->builder, ids[i], 60, slice_of(site.target), err),
                   piece->window.start_s, 60);
    return 0;
}

static const struct series_provider counting = {
    { PROVIDES_SERIES, "counting" },
    .filesystems = filesystems,
    .offers = offers,
    .fetch = fetch,
    .piece_s = HOUR_S,
};

/* The sum of a dataset over the first hours of the day, in a request of its own; -1 on failure. */
static int64_t total_of(enum series_id id, int hours, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct request *req = request_new(&arena, site.config, site.cache);
    const struct series_query query = { "lab",
                                        { MIDNIGHT_S, MIDNIGHT_S + hours * HOUR_S },
                                        .provider = &counting };
    struct series_totals totals;
    if (series_totals(req, &query, &id, 1, &totals, err) < 0)
        return -1;
    assert_int_equal(totals.count, 1);
    assert_string_equal(totals.items->column, site.target);
    return (int64_t)totals.items->sum;
}

static void each_piece_is_fetched_once(void **state UNUSED)
{
    struct error err;
    assert_int_equal(total_of(SERIES_READ_BYTES, 3, &err), 180);
    assert_int_equal(site.fetches, 3);
    assert_int_equal(total_of(SERIES_WRITE_RATES, 3, &err), 3);
    assert_int_equal(site.fetches, 3);
    assert_int_equal(total_of(SERIES_WRITE_BYTES, 4, &err), 240);
    assert_int_equal(site.fetches, 4);
}

static void an_outline_that_outlives_its_tables_fails_only_once(void **state UNUSED)
{
    struct error err;
    assert_int_equal(total_of(SERIES_READ_BYTES, 1, &err), 60);

    AUTO_ARENA struct arena arena = { 0 };
    request_forget_memo(request_new(&arena, site.config, site.cache),
                        "series tables counting 1704067200 1704070800 0 lab");
    site.target = "renamed";
    assert_int_equal(total_of(SERIES_READ_BYTES, 1, &err), -1);
    assert_error(&err, EIO, "changed while it was being read");
    assert_int_equal(total_of(SERIES_READ_BYTES, 1, &err), 60);
}

static int set_up(void **state UNUSED)
{
    struct error err;
    zone_use("UTC");
    snprintf(site.folder, sizeof site.folder, "/tmp/tokiofs-unit-XXXXXX");
    site.target = "OST0000";
    site.fetches = 0;
    site.config = config_load(&(struct config_origin){ 0 }, &err);
    site.cache = mkdtemp(site.folder) ? cache_open(site.folder, GIB, &err) : NULL;
    return site.config && site.cache ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *st UNUSED, int type UNUSED,
                        struct FTW *walk UNUSED)
{
    return remove(path);
}

static int tear_down(void **state UNUSED)
{
    cache_close(&site.cache);
    config_free(&site.config);
    return nftw(site.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_piece_is_fetched_once, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_outline_that_outlives_its_tables_fails_only_once, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
