/* The catalog's rules that need no files: names, copies, and which logs make a job. */
#include "tests/unit/unit.h"

#include "connectors/darshan/filename.h"
#include "resolvers/catalog/copies.h"
#include "resolvers/catalog/folder.h"
#include "resolvers/catalog/runs.h"

#include <inttypes.h>

#define NOON_S INT64_C(1709640000)

static void assert_slice(struct slice actual, const char *expected)
{
    if (!slice_is(actual, expected))
        fail_msg("expected '%s', got '%.*s'", expected, SLICE_ARG(actual));
}

static void names_are_matched_from_the_right(UNUSED void **state)
{
    const struct slice name =
        slice_of("a_b_run_id7_x_id41-2211_3-20-7667-18385393005962577517_1.darshan");
    struct darshan_filename parsed = darshan_filename_parse(name, "run_id7_x");
    assert_true(parsed.is_standard);
    assert_int_equal(parsed.jobid, 41);
    assert_int_equal(parsed.month * 100 + parsed.day, 320);
    assert_int_equal(parsed.second, 7667);
    assert_slice(parsed.user, "a_b");

    parsed = darshan_filename_parse(name, NULL);
    assert_slice(parsed.user, "a");
    assert_slice(parsed.app, "b_run_id7_x");
}

static void other_names_give_an_id_at_most(UNUSED void **state)
{
    static const struct {
        const char *name;
        int64_t jobid;
    } cases[] = {
        { "cut_id41.darshan", 41 },
        { "user01_sim_id41_mmap-log-123-0.darshan", 41 },
        { "user01_sim_id41_13-1-0-1_1.darshan", 41 },
        { "_id41_3-1-0-1_1.darshan", 41 },
        { "my_idea.darshan", MISSING },
        { "my_id4x.darshan", MISSING },
        { "a_id99999999999999999999.darshan", MISSING },
        { "", MISSING },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct darshan_filename parsed = darshan_filename_parse(slice_of(cases[i].name), "");
        assert_false(parsed.is_standard);
        assert_true(parsed.jobid == cases[i].jobid);
    }
}

static void folders_are_dated_by_their_last_three_names(UNUSED void **state)
{
    assert_int_equal(folder_day("/logs/1970/1/2"), 1);
    assert_int_equal(folder_day("/logs/2024/03/05"), folder_day("/2024/3/5"));
    assert_int_equal(folder_day("/logs/2023/2/31"), folder_day("/logs/2023/3/3"));
    assert_true(folder_day("/logs/2024/3") == MISSING);
    assert_true(folder_day("/runs/64/1/2") == MISSING);
    assert_true(folder_day("/logs/2024/13/1") == MISSING);
}

/* A user's own file, written as the program ended. */
static struct catalog_log *add_log(struct arena *arena, struct catalog_logs *logs, int64_t uid,
                                   int64_t start_s)
{
    const int64_t row = (int64_t)logs->count + 1;
    struct catalog_log *log = vec_push(arena, logs);
    *log = catalog_log_blank();
    log->name = log->path = arena_printf(arena, "%" PRId64 ".darshan", row);
    log->row = row;
    log->digest = (uint64_t)row;
    log->jobid = 41;
    log->uid = uid;
    log->start_s = log->filed_s = start_s;
    log->end_s = start_s + 60;
    log->arrived_ns = log->end_s * CATALOG_NS_PER_S;
    log->is_dated = true;
    return log;
}

static const struct catalog_job *choose(struct arena *arena, const struct catalog_query *query,
                                        struct catalog_logs logs)
{
    struct catalog_jobs jobs = { 0 };
    logs.items = arena_copy(arena, logs.items, logs.count * sizeof *logs.items);
    runs_split(arena, &(struct run_filter){ query }, &logs, &jobs);
    return runs_choose(&jobs, NULL);
}

static void a_later_claim_does_not_take_a_job_over(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct catalog_query query = catalog_query_for("41");
    struct catalog_logs logs = { 0 };
    add_log(&arena, &logs, 54001, NOON_S);
    add_log(&arena, &logs, 54002, NOON_S - HOUR_S)->arrived_ns =
        (NOON_S + HOUR_S) * CATALOG_NS_PER_S;
    add_log(&arena, &logs, 54003, NOON_S + INT64_C(400) * DAY_S)->arrived_ns =
        (NOON_S + 99) * CATALOG_NS_PER_S;
    assert_int_equal(choose(&arena, &query, logs)->uid, 54001);

    add_log(&arena, &logs, 54004, NOON_S + INT64_C(90) * DAY_S);
    assert_int_equal(choose(&arena, &query, logs)->uid, 54004);
}

static void the_schedulers_times_are_met_halfway(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct catalog_query query = catalog_query_for("41");
    struct catalog_logs logs = { 0 };
    query.window = (struct window){ NOON_S, NOON_S + HOUR_S };
    add_log(&arena, &logs, 54001, NOON_S - INT64_C(2) * DAY_S);
    assert_null(choose(&arena, &query, logs));
    add_log(&arena, &logs, 54001, NOON_S + INT64_C(8) * HOUR_S);
    assert_int_equal(choose(&arena, &query, logs)->start_s, NOON_S + INT64_C(8) * HOUR_S);
    add_log(&arena, &logs, 54001, NOON_S - 30);
    assert_int_equal(choose(&arena, &query, logs)->end_s, NOON_S + 30);
}

static void no_job_ever_mixes_owners_or_loses_a_log(UNUSED void **state)
{
    uint64_t seed = 41;
    const struct catalog_query query = catalog_query_for("41");
    for (int round = 0; round < 300; round++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct catalog_logs logs = { 0 };
        const size_t distinct = 1 + random_below(&seed, 12);
        for (size_t i = 0; i < distinct; i++)
            add_log(&arena, &logs, 54001 + (int64_t)random_below(&seed, 3),
                    NOON_S + (int64_t)random_below(&seed, UINT64_C(30) * DAY_S));
        for (size_t copies = random_below(&seed, 6); copies > 0; copies--) {
            const struct catalog_log original = logs.items[random_below(&seed, distinct)];
            add_log(&arena, &logs, original.uid, original.start_s)->digest = original.digest;
        }

        struct catalog_jobs jobs = { 0 };
        runs_split(&arena, &(struct run_filter){ &query }, &logs, &jobs);
        size_t placed = 0;
        vec_each(const struct catalog_job, job, &jobs) {
            placed += job->logs.count;
            vec_each(const struct catalog_log, log, &job->logs) {
                assert_int_equal(log->uid, job->uid);
                assert_in_range(log->start_s, job->start_s, job->end_s);
            }
        }
        assert_int_equal(placed, distinct);
    }
}

static void a_name_cannot_knock_out_anothers_log(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct catalog_logs logs = { 0 };
    const char *name = "user01_sim_id41_3-5-43200-77_1.darshan";
    add_log(&arena, &logs, 54001, NOON_S)->name = name;
    add_log(&arena, &logs, 54002, NOON_S)->name = name;
    add_log(&arena, &logs, 54001, NOON_S)->name = name; /* the first, compressed another way */
    catalog_drop_copies(&logs);
    assert_int_equal(logs.count, 2);
    assert_int_not_equal(logs.items[0].uid, logs.items[1].uid);
}

static void repeated_names_are_numbered(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    static const char *const names[][2] = {
        { "a", "a" }, { "a~2", "a~2" }, { "a", "a~3" }, { "b", "b" }, { "a", "a~4" },
    };
    struct catalog_logs logs = { 0 };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_log(&arena, &logs, 54001, NOON_S)->name = names[i][0];
    runs_name_logs(&arena, &logs);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(logs.items[i].name, names[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_matched_from_the_right),
        cmocka_unit_test(other_names_give_an_id_at_most),
        cmocka_unit_test(folders_are_dated_by_their_last_three_names),
        cmocka_unit_test(a_later_claim_does_not_take_a_job_over),
        cmocka_unit_test(the_schedulers_times_are_met_halfway),
        cmocka_unit_test(no_job_ever_mixes_owners_or_loses_a_log),
        cmocka_unit_test(a_name_cannot_knock_out_anothers_log),
        cmocka_unit_test(repeated_names_are_numbered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
