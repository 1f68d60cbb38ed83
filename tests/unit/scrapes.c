#include "tests/unit/unit.h"

#include "resolvers/analysis/scrapes.h"

#include <math.h>

#define GAP (-1.0)

static void assert_cells(const double *cells, const double *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (expected[i] == GAP ? !isnan(cells[i]) : cells[i] != expected[i])
            fail_msg("row %zu: expected %g, got %g", i, expected[i], cells[i]);
}

static void gaps_and_resets_are_missing(UNUSED void **state)
{
    const struct scrapes scrapes = { 7, (int64_t[]){ 0, 10, 20, 40, 50, 60, 70 },
                                     (double[]){ 0, 0, 5, 50, 60, 2, 9 } };
    double cells[9];
    scrapes_growth(&scrapes, &(struct scrape_rows){ -10, 10, 9, cells });
    assert_cells(cells, (double[]){ GAP, 0, 5, GAP, GAP, 10, GAP, 7, GAP }, 9);
}

static void growth_is_shared_by_time(UNUSED void **state)
{
    const struct scrapes scrapes = { 5, (int64_t[]){ 3, 13, 23, 33, 43 },
                                     (double[]){ 0, 100, 300, 300, 1 } };
    double cells[4];
    scrapes_growth(&scrapes, &(struct scrape_rows){ 0, 10, 4, cells });
    assert_cells(cells, (double[]){ GAP, 30 + 140, 60, GAP }, 4);
}

static void a_reset_within_a_row_is_seen(UNUSED void **state)
{
    const struct scrapes scrapes = { 3, (int64_t[]){ 0, 5, 10 }, (double[]){ 10, 3, 500 } };
    double cell;
    scrapes_growth(&scrapes, &(struct scrape_rows){ 0, 10, 1, &cell });
    assert_true(isnan(cell));
}

static void levels_are_never_carried_forward(UNUSED void **state)
{
    const struct scrapes scrapes = { 4, (int64_t[]){ -1, 0, 9, 20 }, (double[]){ 7, 2, 4, 0 } };
    double cells[3];
    const struct scrape_rows rows = { 0, 10, 3, cells };
    scrapes_reduce(&scrapes, &rows, SCRAPES_FIRST);
    assert_cells(cells, (double[]){ 2, GAP, 0 }, 3);
    scrapes_reduce(&scrapes, &rows, SCRAPES_MEAN);
    assert_cells(cells, (double[]){ 3, GAP, 0 }, 3);
    scrapes_reduce(&scrapes, &rows, SCRAPES_SUM);
    assert_cells(cells, (double[]){ 6, GAP, 0 }, 3);
}

static void rows_add_up_to_the_growth(UNUSED void **state)
{
    enum {
        ROWS = 50,
        STEP_MS = 30000,
        END_MS = ROWS * STEP_MS,
        MAX_SAMPLES = END_MS / 1000 + 2
    };
    uint64_t seed = 7;
    for (int round = 0; round < 200; round++) {
        int64_t at_ms[MAX_SAMPLES] = { 0 };
        double values[MAX_SAMPLES] = { 1e15 }, cells[ROWS], sum = 0;
        size_t count = 1;
        for (; at_ms[count - 1] < END_MS; count++) {
            const int64_t next_ms = at_ms[count - 1] + 1000 + (int64_t)random_below(&seed, 44000);
            at_ms[count] = MIN(next_ms, END_MS);
            values[count] = values[count - 1] + (double)random_below(&seed, 1000000007);
        }
        scrapes_growth(&(struct scrapes){ count, at_ms, values },
                       &(struct scrape_rows){ 0, STEP_MS, ROWS, cells });
        for (size_t i = 0; i < ROWS; i++) {
            assert_true(cells[i] >= 0 && cells[i] == floor(cells[i]));
            sum += cells[i];
        }
        assert_true(sum == values[count - 1] - values[0]);
    }
}

static void estimates_cross_short_gaps_and_resets(UNUSED void **state)
{
    const struct scrapes scrapes = { 6, (int64_t[]){ 5, 10, 30, 40, 80, 90 },
                                     (double[]){ 100, 101, 121, 3, 50, 57 } };
    double cells[11];
    scrapes_estimate(&scrapes, &(struct scrape_rows){ -10, 10, 11, cells }, 30);
    assert_cells(cells, (double[]){ GAP, 1, 10, 10, 3, GAP, GAP, GAP, GAP, 7, GAP }, 11);
}

static void a_gauge_is_due_near_its_samples(UNUSED void **state)
{
    const struct scrapes scrapes = { 3, (int64_t[]){ 20, 59, 119 }, (double[]){ 1, 1, 1 } };
    double cells[14];
    scrapes_expect(&scrapes, &(struct scrape_rows){ 0, 10, 14, cells }, 40);
    assert_cells(cells, (double[]){ GAP, 0, 0, 0, 0, 0, 0, GAP, GAP, GAP, 0, 0, 0, GAP }, 14);
}

static void estimates_agree_with_known_rows_and_lose_nothing(UNUSED void **state)
{
    enum {
        ROWS = 100,
        SAMPLES = 30,
        STEP_MS = 1000,
        REACH_MS = 3000
    };
    uint64_t seed = 11;
    for (int round = 0; round < 200; round++) {
        int64_t at_ms[SAMPLES] = { 0 };
        double values[SAMPLES] = { 1e12 }, exact[ROWS], estimates[ROWS], left = 0;
        for (size_t i = 1; i < SAMPLES; i++) {
            const double growth = (double)random_below(&seed, 1000);
            const bool restarts = values[i - 1] > growth && random_below(&seed, 10) == 0;
            at_ms[i] = at_ms[i - 1] + 1 + (int64_t)random_below(&seed, REACH_MS);
            values[i] = growth + (restarts ? 0 : values[i - 1]);
            left += growth;
        }
        const struct scrapes scrapes = { SAMPLES, at_ms, values };
        scrapes_growth(&scrapes, &(struct scrape_rows){ 0, STEP_MS, ROWS, exact });
        scrapes_estimate(&scrapes, &(struct scrape_rows){ 0, STEP_MS, ROWS, estimates }, REACH_MS);
        for (size_t row = 0; row < ROWS; row++) {
            assert_true(isnan(exact[row]) || exact[row] == estimates[row]);
            left -= isnan(estimates[row]) ? 0 : estimates[row];
        }
        assert_true(left == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_and_resets_are_missing),
        cmocka_unit_test(growth_is_shared_by_time),
        cmocka_unit_test(a_reset_within_a_row_is_seen),
        cmocka_unit_test(levels_are_never_carried_forward),
        cmocka_unit_test(rows_add_up_to_the_growth),
        cmocka_unit_test(estimates_cross_short_gaps_and_resets),
        cmocka_unit_test(a_gauge_is_due_near_its_samples),
        cmocka_unit_test(estimates_agree_with_known_rows_and_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
