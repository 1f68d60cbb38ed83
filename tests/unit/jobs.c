#include "tests/unit/unit.h"

#include "connectors/lustre/job_stats.h"
#include "resolvers/jobs/job.h"
#include "resolvers/jobs/store.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>

static void ids_keep_all_their_digits(UNUSED void **state)
{
    assert_true(job_id_of("72057594037927935").number == INT64_C(72057594037927935));
    assert_true(job_id_of("9223372036854775807_4").number == INT64_MAX);
    assert_int_equal(job_id_of("12+1").index, 1);
    static const char *const bad[] = { "",      "012",   "12_",
                                       "12_03", "12_[]", "12_[1",
                                       "12.0",  "-1",    "9223372036854775808" };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_true(job_id_of(bad[i]).number == MISSING);
}

static void ranges_hold_their_tasks(UNUSED void **state)
{
    const struct job_id id = job_id_of("14_[1,4-10:3,20-21,1...%2]");
    for (int64_t task = 0; task < 30; task++)
        assert_int_equal(job_id_range_holds(&id, task), task == 1 || task == 4 || task == 7 ||
                                                            task == 10 || task == 20 || task == 21);
}

static void lustre_ids_name_jobs_and_users(UNUSED void **state)
{
    static const struct {
        const char *id, *jobid;
        int64_t uid;
    } cases[] = {
        { "24", "24", MISSING },
        { "4100_7", "4100_7", MISSING },
        { "1234.pbs01.example", "1234", MISSING },
        { "1234.5000", "1234", 5000 },
        { "1234:5000:node1", "1234", 5000 },
        { "SLURM_JOB10", "10", MISSING },
        { "SLURM_JOB10:0:host", "10", 0 },
        { "dd.0", "", 0 },
        { "7z.1000", "", 1000 },
        { "python3.11.1000", "", 1000 },
        { "dd.1000.node1", "", 1000 },
        { "kworker/86:1.0", "", 0 },
        { "df@12@host.example", "", 12 },
        { ":500:login1", "", 500 },
        { "a_command_with_a_long_name_x.12", "", MISSING }, /* the uid may have lost digits */
        { "dd.99999999999", "", MISSING },
        { "", "", MISSING },
    };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct job_stats_owner owner = job_stats_owner(cases[i].id);
        struct job_id id;
        const struct slice jobid =
            jobs_parse_id(NULL, &arena, owner.name, &id) ? id.text : slice_of("");
        if (!slice_is(jobid, cases[i].jobid) || owner.uid != cases[i].uid)
            fail_msg("'%s' gave '%.*s' and %lld", cases[i].id, SLICE_ARG(jobid),
                     (long long)owner.uid);
    }
}

/* Each field gets a value of its own, so one that is not packed, or is packed twice, shows. */
static void every_field_survives_packing(UNUSED void **state)
{
    static const struct job_record record = { "12_3",
                                              "15",
                                              "batch",
                                              "elm",
                                              "pbs01",
                                              "name",
                                              "user",
                                              "account",
                                              "debug",
                                              "TIMEOUT",
                                              "0:15",
                                              "n[1-2]",
                                              "further",
                                              JOB_PHASE_FAILED,
                                              JOB_LOGGED_AS_NUMBER,
                                              1,
                                              2,
                                              3,
                                              4,
                                              5,
                                              6,
                                              7,
                                              8 };
    AUTO_ARENA struct arena arena = { 0 };
    struct out out = out_to_memory(&arena);
    struct job_records records = { 0 };
    struct error err;
    job_pack(&out, &record);
    assert_int_equal(job_unpack(&arena, out_contents(&out), &records, &err), 0);
    assert_int_equal(records.count, 1);
    vec_each(const struct job_record, r, &records)
        assert_string_equal(arena_printf(&arena, "%s %s %s %s %s %s %s %s %s %s %s %c", r->id,
                                         r->raw_id, r->step, r->system, r->name, r->user,
                                         r->account, r->partition, r->state, r->exit_code, r->nodes,
                                         (char)r->phase),
                            "12_3 15 batch elm name user account debug TIMEOUT 0:15 n[1-2] F");
    assert_string_equal(records.items->server, "pbs01");
    assert_string_equal(records.items->further, "further");
    assert_int_equal(records.items->logged_as, JOB_LOGGED_AS_NUMBER);
    assert_memory_equal(&records.items->uid, &record.uid,
                        sizeof record - offsetof(struct job_record, uid));
}

static int remove_entry(const char *path, UNUSED const struct stat *st, UNUSED int type,
                        UNUSED struct FTW *walk)
{
    return remove(path);
}

static const char *file_of(const struct index *index)
{
    assert_non_null(index);
    return sqlite3_db_filename(index_db(index), "main");
}

static void the_packed_fields_are_part_of_an_index_name(UNUSED void **state)
{
    static const char schema[] = "CREATE TABLE runs (run);";
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    char folder[] = "/tmp/tokiofs-jobs.XXXXXX";
    assert_non_null(mkdtemp(folder));
    struct cache *cache = cache_open(folder, GIB, &err);
    assert_non_null(cache);
    struct request req = { &arena, .cache = cache };
    const char *file = file_of(job_store_open(&req, "jobs", "", schema, &err));

    const char *name = arena_printf(&arena, "jobs-%016" PRIx64, hash_bytes(slice_of(""), 0));
    const char *same = arena_printf(&arena, "%s -- %s", schema, job_pack_layout);
    assert_non_null(strstr(job_pack_layout, " start_s end_s "));
    assert_string_equal(file, file_of(index_open(cache, name, same, &err)));
    assert_string_not_equal(file, file_of(index_open(cache, name, schema, &err)));
    cache_close(&cache);
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_keep_all_their_digits),
        cmocka_unit_test(ranges_hold_their_tasks),
        cmocka_unit_test(lustre_ids_name_jobs_and_users),
        cmocka_unit_test(every_field_survives_packing),
        cmocka_unit_test(the_packed_fields_are_part_of_an_index_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
