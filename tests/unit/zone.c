#include "tests/unit/unit.h"

#include "common/zone.h"

/* 2023-11-05 01:00:00 in Los Angeles, the first time round. */
#define AUTUMN_S INT64_C(1699171200)

static void agrees_with_the_site_zone(UNUSED void **state)
{
    const char *const names[] = { "America/Los_Angeles", "Australia/Lord_Howe", "Asia/Kolkata" };
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct error err;
        zone_use("UTC");
        const struct zone *zone = zone_load(&arena, names[i], &err);
        assert_non_null(zone);
        assert_int_equal(zone_offset_s(AUTUMN_S), 0);

        zone_use(names[i]);
        for (int64_t at_s = 1672531200; at_s < 1704067200;
             at_s += (int64_t)random_below(&seed, 1800)) {
            const struct civil civil = zone_civil_of(zone, at_s);
            assert_int_equal(civil_to_utc(civil), civil_to_utc(civil_of(at_s)));
            assert_int_equal(zone_civil_to_time(zone, civil, at_s), at_s);
            assert_int_equal(zone_civil_to_time(zone, civil, MISSING),
                             civil_to_time(civil, MISSING));
        }
    }
}

static void refuses_an_unknown_zone(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    assert_null(zone_load(&arena, "Mars/Olympus", &err));
    assert_non_null(strstr(err.text, "Mars/Olympus"));
}

/* The offsets are from AUTUMN_S. */
static void assert_placed(const int64_t *offsets_s, size_t count, int64_t step_s)
{
    struct clock_reading readings[8];
    zone_use("America/Los_Angeles");
    for (size_t i = 0; i < count; i++)
        readings[i].wall_s = civil_to_utc(civil_of(AUTUMN_S + offsets_s[i]));
    zone_resolve_readings(NULL, readings, count, step_s);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(readings[i].at_s - AUTUMN_S, offsets_s[i]);
}

static void tells_the_two_passes_apart(UNUSED void **state)
{
    assert_placed((int64_t[]){ 3590, 3595, 3600, 3605, 7195, 7200 }, 6, 5);
    assert_placed((int64_t[]){ 1800, 4000, 7195 }, 3, 5);       /* across gaps */
    assert_placed((int64_t[]){ 100, 105, 95, 100, 105 }, 5, 5); /* a clock that was corrected */
    assert_placed((int64_t[]){ 6000, 6600, 7200 }, 3, 600);     /* only the second pass */
    assert_placed((int64_t[]){ -5, 0, 5, 9000 }, 4, 5);         /* only the first */
    assert_placed((int64_t[]){ -3600, 0, 3600, 7200 }, 4, 3600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_site_zone),
        cmocka_unit_test(refuses_an_unknown_zone),
        cmocka_unit_test(tells_the_two_passes_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
