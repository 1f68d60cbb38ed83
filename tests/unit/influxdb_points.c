/* Simulated points of InfluxDB, against what was really done in each row. */
#include "tests/unit/unit.h"

#include "resolvers/sources/influxdb/points.h"

enum {
    ROWS = 30,
    PER_ROW = 6,
    POINTS = ROWS * PER_ROW + 1,
    INTERVAL_MS = 1000,
    STEP_MS = PER_ROW * INTERVAL_MS,
};

static void expect_rows(const double *cells, const double *truth)
{
    for (size_t row = 0; row < ROWS; row++)
        assert_true(isnan(truth[row]) ? isnan(cells[row]) : cells[row] == truth[row]);
}

/* A counter starts anywhere below 2^64, restarts now and then, and is left out while it is zero. */
static void counters_grow_exactly(UNUSED void **state)
{
    for (uint64_t seed = 1; seed <= 300; seed++) {
        AUTO_ARENA struct arena arena = { 0 };
        uint64_t random = seed, counter = (random_next(&random) >> 1) + 1;
        int64_t at_ms[POINTS];
        long double values[POINTS];
        double truth[ROWS + 1] = { 0 }, cells[ROWS];
        uint64_t before_restart = 0;
        for (size_t i = 0; i < POINTS; i++) {
            at_ms[i] = (int64_t)i * INTERVAL_MS;
            values[i] = counter ? (long double)counter : (long double)NAN;
            const bool is_last = i + 2 >= POINTS;
            if (counter > 1 && !is_last && random_below(&random, 40) == 0) {
                before_restart = counter;
                counter = 0;
                truth[i / PER_ROW] = (double)NAN;
            } else if (is_last || random_below(&random, 2)) {
                const uint64_t growth =
                    1 + random_below(&random, counter ? 1000 : MIN(before_restart - 1, 1000));
                counter += growth;
                truth[i / PER_ROW] += (double)growth;
            }
        }
        const struct influxdb_series series = { NULL, POINTS, 1, at_ms, values };
        const struct scrapes samples = points_counter(&arena, &series, 0, 1e6);
        scrapes_growth(&samples, &(struct scrape_rows){ 0, STEP_MS, ROWS, cells });
        expect_rows(cells, truth);
    }
}

static void a_counter_that_appears_with_a_long_past_was_not_zero(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct influxdb_series series = { NULL, 3, 1, (int64_t[]){ 0, 1000, 2000 },
                                            (long double[]){ (long double)NAN, 5e9L, 6e9L } };
    assert_int_equal(points_counter(&arena, &series, 0, 1e6).count, 2);
    assert_int_equal(points_counter(&arena, &series, 0, 5e10).count, 3);
}

/* Amounts come at any phase within the second, and some are lost. */
static void only_rows_that_lost_an_amount_are_missing(UNUSED void **state)
{
    for (uint64_t seed = 1; seed <= 300; seed++) {
        AUTO_ARENA struct arena arena = { 0 };
        uint64_t random = seed;
        const int64_t phase_ms = (int64_t)random_below(&random, INTERVAL_MS);
        int64_t at_ms[POINTS];
        long double values[POINTS];
        double truth[ROWS + 1] = { 0 }, cells[ROWS];
        for (size_t i = 0; i < POINTS; i++) {
            at_ms[i] = (int64_t)i * INTERVAL_MS + phase_ms;
            values[i] = random_below(&random, 20) ? (long double)random_below(&random, 5)
                                                  : (long double)NAN;
            truth[i / PER_ROW] += (double)values[i];
        }
        const struct influxdb_series series = { NULL, POINTS, 1, at_ms, values };
        const struct scrapes samples = points_amounts(&arena, &series, 0, INTERVAL_MS, STEP_MS);
        scrapes_reduce(&samples, &(struct scrape_rows){ 0, STEP_MS, ROWS, cells }, SCRAPES_SUM);
        expect_rows(cells, truth);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_grow_exactly),
        cmocka_unit_test(a_counter_that_appears_with_a_long_past_was_not_zero),
        cmocka_unit_test(only_rows_that_lost_an_amount_are_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
