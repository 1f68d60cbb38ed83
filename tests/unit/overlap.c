#include "tests/unit/unit.h"

#include "resolvers/analysis/overlap.h"

#include <math.h>

#define COMBINED(...)                                       \
    overlap_combine((struct run_interval[]){ __VA_ARGS__ }, \
                    COUNT_OF(((struct run_interval[]){ __VA_ARGS__ })))

static void overlapping_programs_count_as_the_slowest(UNUSED void **state)
{
    assert_true(COMBINED({ 0, 10, 3 }, { 5, 20, 4 }) == 4);
    assert_true(COMBINED({ 7, 7, 0.25 }, { 7, 7, 0.5 }) == 0.5);
    assert_true(COMBINED({ 0, HUGE_VAL, 3 }, { 500, 600, 2 }) == 3);
}

static void successive_programs_add(UNUSED void **state)
{
    assert_true(COMBINED({ 10, 20, 4 }, { 0, 10, 3 }) == 7);
    assert_true(overlap_combine(NULL, 0) == 0);
}

static void an_idle_wrapper_does_not_hide_what_it_ran_in_turn(UNUSED void **state)
{
    assert_true(COMBINED({ 0, 100, 1 }, { 1, 40, 30 }, { 50, 90, 20 }) == 50);
}

static double best_subset(const struct run_interval *intervals, size_t count)
{
    double best = 0;
    for (unsigned chosen = 0; chosen < 1U << count; chosen++) {
        double sum = 0;
        for (size_t i = 0; i < count; i++) {
            sum += chosen >> i & 1 ? intervals[i].spent_s : 0;
            for (size_t j = 0; j < i; j++)
                if ((chosen >> i & chosen >> j & 1) && intervals[i].start_s < intervals[j].end_s &&
                    intervals[j].start_s < intervals[i].end_s)
                    sum = -HUGE_VAL;
        }
        best = fmax(best, sum);
    }
    return best;
}

static void it_agrees_with_trying_every_chain(UNUSED void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        struct run_interval intervals[7];
        for (size_t i = 0; i < COUNT_OF(intervals); i++) {
            intervals[i].start_s = (double)random_below(&seed, 20);
            intervals[i].end_s = intervals[i].start_s + 1 + (double)random_below(&seed, 8);
            intervals[i].spent_s = (double)random_below(&seed, 10);
        }
        const double expected = best_subset(intervals, COUNT_OF(intervals));
        assert_true(overlap_combine(intervals, COUNT_OF(intervals)) == expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_programs_count_as_the_slowest),
        cmocka_unit_test(successive_programs_add),
        cmocka_unit_test(an_idle_wrapper_does_not_hide_what_it_ran_in_turn),
        cmocka_unit_test(it_agrees_with_trying_every_chain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
