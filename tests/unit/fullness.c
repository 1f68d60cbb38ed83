/* The providers of fullness. */
#include "tests/unit/unit.h"

#include "resolvers/fullness/provider.h"

static void assert_order(const char *members, enum fullness_measure measure, const char *expected)
{
    struct error err;
    AUTO_ARENA struct arena arena = { 0 };
    const char *text = arena_printf(&arena, "{\"mount_to_fsname\": {\"^/a\": \"a\"}, %s}", members);
    CLEANUP(config_free)
    struct config *config =
        config_load(&(struct config_origin){ "/site/tokiofs.conf", slice_of(text) }, &err);
    assert_non_null(config);
    const struct fullness_query query = { request_new(&arena, config, NULL), "a", measure };
    struct names names = { 0 };
    for (const struct fullness_provider *const *p = fullness_providers(&query); *p; p++)
        names_add(&arena, &names, (*p)->base.name);
    assert_string_equal(names_join(&arena, &names, " "), expected);
}

#define ALL_KEYS                                                                                 \
    "\"lfsstatus_fullness_files\": \"l\", \"df_files\": \"d\", \"mmdf_files\": {\"a\": \"m\"}, " \
    "\"ceph_df_files\": {\"a\": \"c\"}"

static void a_key_that_is_set_is_enough(UNUSED void **state)
{
    assert_order(ALL_KEYS, FULLNESS_BYTES, "mmdf ceph_df lfs_df series df");
    assert_order(ALL_KEYS, FULLNESS_INODES, "mmdf lfs_df series df");
    assert_order(ALL_KEYS, FULLNESS_POOLS, "mmdf ceph_df series");
    assert_order(ALL_KEYS ", \"lfsstatus_fullness_providers\": [\"nersc_lfsstate\"]",
                 FULLNESS_BYTES, "mmdf ceph_df lfs_df df");
    assert_order("\"mmdf_files\": {\"b\": \"m\"}, \"statvfs_paths\": \"/b\"", FULLNESS_BYTES,
                 "series");
}

static void a_listed_provider_keeps_its_place(UNUSED void **state)
{
    assert_order(ALL_KEYS ", \"lfsstatus_fullness_providers\": [\"hdf5\", \"df\", \"mmdf\"]",
                 FULLNESS_BYTES, "ceph_df series df mmdf");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_that_is_set_is_enough),
        cmocka_unit_test(a_listed_provider_keeps_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
