/* Each job's busiest target, in bounded memory, against sums that are kept in full. */
#include "tests/unit/unit.h"

#include "resolvers/jobstats/target_loads.h"

enum {
    JOBS = 200,
    TARGETS = 24,
    LIMIT = 300,
};

/* Each job works for an hour, half an hour after the one before. */
static void jobs_that_have_ended_keep_their_busiest_targets(UNUSED void **state)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        uint64_t random = seed;
        int64_t sums[JOBS][TARGETS] = { { 0 } };
        CLEANUP(target_loads_free) struct target_loads loads = { LIMIT };
        for (int64_t at_s = 0; at_s < (int64_t)JOBS * HOUR_S / 2; at_s += 20) {
            const uint32_t newest = (uint32_t)(at_s / (HOUR_S / 2));
            struct target_load load = { newest - (uint32_t)random_below(&random, newest ? 2 : 1),
                                        (uint32_t)random_below(&random, TARGETS) };
            load.amounts[MEASURE_REQUESTS] = 1 + (int64_t)random_below(&random, 5);
            sums[load.job][load.target] += load.amounts[MEASURE_REQUESTS];
            target_loads_add(&loads, &load, at_s);
        }
        assert_true(loads.pairs.count < JOBS * TARGETS / 4);
        assert_false(loads.is_rough);

        target_loads_finish(&loads);
        for (size_t job = 0; job < JOBS; job++) {
            uint32_t busiest = 0;
            for (uint32_t target = 0; target < TARGETS; target++)
                busiest = sums[job][target] > sums[job][busiest] ? target : busiest;
            assert_int_equal(target_loads_busiest(&loads, job, MEASURE_REQUESTS), busiest);
        }

        target_loads_add(&loads, &(struct target_load){ 0 }, (int64_t)JOBS * HOUR_S);
        assert_true(loads.is_rough);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_that_have_ended_keep_their_busiest_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
