/* The providers of fullness. */
#include "tests/unit/unit.h"

#include "resolvers/fullness/provider.h"

/* The default is written out so that the manual can print it. This fails if it omits a provider. */
static void the_default_order_is_that_of_the_ranks(UNUSED void **state)
{
    struct error err;
    AUTO_ARENA struct arena arena = { 0 };
    CLEANUP(config_free)
    struct config *config =
        config_load(&(struct config_origin){ "/site/tokiofs.conf", slice_of("{}") }, &err);
    assert_non_null(config);
    const struct fullness_provider *const *listed =
        fullness_providers(request_new(&arena, config, NULL));
    const struct providers ranked = providers_in_order(&arena, PROVIDES_FULLNESS, NULL);
    assert_true(ranked.count >= 2);
    for (size_t i = 0; i < ranked.count; i++)
        assert_ptr_equal(listed[i], ranked.items[i]);
    assert_null(listed[ranked.count]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_order_is_that_of_the_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
