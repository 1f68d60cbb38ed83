/* The table of sources, and what loading a config may and may not do. */
#include "tests/unit/unit.h"

#include "resolvers/request/accounts.h"
#include "resolvers/snapshot/parts.h"

static struct config *load(const char *text, struct error *err)
{
    return config_load(&(struct config_origin){ "/site/tokiofs.conf", slice_of(text) }, err);
}

static void every_key_says_what_a_snapshot_does_with_it(UNUSED void **state)
{
    struct error err;
    CLEANUP(config_free) struct config *config = load("{}", &err);
    AUTO_ARENA struct arena arena = { 0 };
    const struct config_keys keys = config_keys(&arena, config);
    assert_true(keys.count > 50);
    vec_each(const struct config_key, key, &keys) {
        const enum snapshot_rule rule = key->row->snapshot_rule;
        const bool copies = rule == SNAPSHOT_COPY_FILES || rule == SNAPSHOT_COPY_SAMPLES;
        if (rule == SNAPSHOT_UNDECLARED)
            fail_msg("%s has no snapshot_rule", key->row->key);
        if (copies != (key->row->people != NULL))
            fail_msg("%s must set `people` if, and only if, its files are copied", key->row->key);
    }
}

static const char *order_of(struct arena *arena, enum provider_kind kind, const struct names *names)
{
    const struct providers providers = providers_in_order(arena, kind, names);
    struct names found = { 0 };
    vec_each(const struct provider *const, provider, &providers)
        names_add(arena, &found, (*provider)->name);
    return names_join(arena, &found, " ");
}

static void providers_come_by_rank_or_as_listed(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    assert_string_equal(order_of(&arena, PROVIDES_SERIES, NULL),
                        "hdf5 lmt mmperfmon collectd_files prometheus influxdb collectd");
    assert_string_equal(order_of(&arena, PROVIDES_JOBS, NULL),
                        "sacct_files pbs_accounting_files qstat_command qstat_files flux_command "
                        "flux_jobs_files lsf_accounting_files nersc_jobsdb");

    const char *listed[] = { "hdf5", "nersc_lfsstate", "series" };
    assert_string_equal(order_of(&arena, PROVIDES_FULLNESS, &(struct names){ listed, 3 }),
                        "series lfs_df");
}

static void accounts_change_when_a_config_is_used_and_not_when_it_is_loaded(UNUSED void **state)
{
    struct error err;
    AUTO_ARENA struct arena arena = { 0 };
    CLEANUP(config_free)
    struct config *config = load("{\"user_names\": {\"0\": \"user01\"}}", &err);
    assert_non_null(config);
    struct request *req = request_new(&arena, config, NULL);
    assert_string_equal(request_user_name(req, 0), "root");
    config_use(config);
    assert_string_equal(request_user_name(req, 0), "user01");
    accounts_use(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_says_what_a_snapshot_does_with_it),
        cmocka_unit_test(providers_come_by_rank_or_as_listed),
        cmocka_unit_test(accounts_change_when_a_config_is_used_and_not_when_it_is_loaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
