/* The tally's sums, against exact ones. */
#include "tests/unit/unit.h"

#include "resolvers/analysis/tally.h"

#define TOP 4

static void few_keys_are_summed_exactly(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct tally *tally = tally_new(&arena);
    for (uint64_t key = 0; key < TALLY_MAX_KEYS; key++)
        tally_add(tally, key, 1);
    tally_add(tally, 7, 2);
    tally_add(tally, 5, 2);

    struct tally_entry top[TOP];
    assert_int_equal(tally_top(tally, top, TOP), TOP);
    assert_true(tally_is_exact(tally));
    assert_true(top[0].key == 5 && top[0].sum == 3 && top[1].key == 7 && top[2].key == 0);
}

/* Key 0 comes seldom and in pieces that are lighter than the others, yet weighs the most. */
static void a_heavy_key_outlasts_any_number_of_light_ones(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct tally *tally = tally_new(&arena);
    uint64_t seed = 1;
    double all = 0, heavy = 0;
    for (size_t i = 0; i < (size_t)8 * TALLY_MAX_KEYS; i++) {
        const bool is_heavy = random_below(&seed, 200) == 0;
        const double weight = is_heavy ? 1 : (double)(1 + random_below(&seed, 20));
        tally_add(tally, is_heavy ? 0 : random_next(&seed), weight);
        all += weight;
        heavy += is_heavy;
    }

    struct tally_entry top;
    assert_int_equal(tally_top(tally, &top, 1), 1);
    assert_false(tally_is_exact(tally));
    assert_int_equal(top.key, 0);
    assert_true(top.sum <= heavy && top.sum >= heavy - 2 * all / TALLY_MAX_KEYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_keys_are_summed_exactly),
        cmocka_unit_test(a_heavy_key_outlasts_any_number_of_light_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
