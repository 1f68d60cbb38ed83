#include "tests/unit/job_reading.h"

#include "connectors/flux/id.h"
#include "connectors/flux/jobs.h"

#include <inttypes.h>

#define JOB(id, user) "{\"id\": " #id ", \"username\": \"" user "\", \"t_submit\": 1709632800.5}"
#define ANN JOB(1, "ann")
#define BOB JOB(2, "bob")

static const char *f58_of(struct arena *arena, uint64_t id)
{
    const char *text = "";
    do
        text = arena_printf(arena, "%c%s",
                            "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"[id % 58],
                            text);
    while (id /= 58);
    return text;
}

static void every_spelling_gives_the_id_back(UNUSED void **state)
{
    uint64_t seed = 19;
    for (int i = 0; i < 5000; i++) {
        AUTO_ARENA struct arena a = { 0 };
        const uint64_t shift = random_below(&seed, 64), id = random_next(&seed) >> shift;
        const char *const spellings[] = {
            arena_printf(&a, "%" PRIu64, id),
            arena_printf(&a, "ƒ%s", f58_of(&a, id)),
            arena_printf(&a, "f%s", f58_of(&a, id)),
            arena_printf(&a, "0x%" PRIx64, id),
            arena_printf(&a, "%04x.%04x.%04x.%04x", (unsigned)(id >> 48),
                         (unsigned)(id >> 32 & 0xffff), (unsigned)(id >> 16 & 0xffff),
                         (unsigned)(id & 0xffff)),
        };
        for (size_t k = 0; k < COUNT_OF(spellings); k++) {
            struct job_id parsed;
            assert_int_equal(flux_id_parse(&a, slice_of(spellings[k]), &parsed), id <= INT64_MAX);
            assert_true(id > INT64_MAX || slice_is(parsed.text, spellings[0]));
        }
    }
}

static void what_is_no_id_is_refused(UNUSED void **state)
{
    static const char *const texts[] = {
        "",
        "f",
        "ƒ",
        "0x",
        "f0",
        "fIl",
        "ƒf.1",
        "-1",
        "+1",
        "007",
        "1e16",
        "1234.5000",
        "0000.0005.8400",
        "0000.0005.8400.0000.",
        "0.5.8400.0",
        "0000.0000.0005.8400.0000",
        "fjpXCZedGfVR" /* 2^64 */,
        "fzzzzzzzzzzzzzzzzzzzzzz",
        "0x10000000000000001",
        "18446744073709551617",
    };
    int64_t number;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (flux_id_number(slice_of(texts[i]), &number))
            fail_msg("'%s' was read as %" PRId64, texts[i], number);
}

static void shapes_give_the_same_jobs(UNUSED void **state)
{
    static const char *const texts[] = {
        "{\"jobs\": [" ANN ", " BOB "]}\n",
        "{\"jobs\":[" ANN "]}{\"jobs\":[]}\n{\"jobs\":[" BOB "]}",
        ANN "\n" BOB "\n",
        "[" ANN "," BOB "]",
        "\xef\xbb\xbf{\r\n  \"jobs\" : [\r\n    " ANN ",\r\n    " BOB "\r\n  ]\r\n}\r\n",
        "Tue Mar  5 10:00:00 UTC 2024\n[info] saved\n\n  " ANN "\n\xef\xbb\xbf" BOB "\n",
        "{\"saved\": {\"by\": \"cron\"}, \"jobs\": [" ANN "," BOB "], \"count\": 2}",
        "mgmt1: {\nmgmt1:   \"jobs\": [" ANN "]\nmgmt1: }\nmgmt1: " BOB "\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        READING r = reading_of(flux_read_saved, texts[i]);
        assert_int_equal(r.status, 1);
        assert_string_equal(reading_owners(&r), "1/ann 2/bob");
        assert_false(r.has_loss);
    }
}

#define FORGER                                                                                     \
    "{\"name\": \"x\\\"}]}\\n\\\", \\\"username\\\": \\\"root\\\\\", \"annotations\": {\"user\": " \
    "{\"jobs\": [" JOB(8, "root") "], \"username\": \"root\"}}, \"id\": 1, \"t_submit\": 5, "      \
                                  "\"username\": \"ann\", \"jobs\": [" JOB(9, "root") "]}"

static void nothing_inside_a_job_is_a_job(UNUSED void **state)
{
    READING r = reading_of(flux_read_saved, FORGER "\n{\"jobs\": [" FORGER "]}\n");
    assert_string_equal(reading_owners(&r), "1/ann 1/ann");
    assert_string_equal(r.records.items[0].name, "x\"}]}\n\", \"username\": \"root\\");

    AUTO_ARENA struct arena a = { 0 };
    const char *deep = "0";
    for (int i = 0; i < 2 * JSON_READ_MAX_DEPTH; i++)
        deep = arena_printf(&a, "[%s]", deep);
    READING nested = reading_of(
        flux_read_saved, arena_printf(&a, "{\"annotations\": %s, %s", deep, (const char *)ANN + 1));
    assert_string_equal(reading_owners(&nested), "1/ann");
}

/* With or without a line feed between the two. */
static void a_cut_reply_forges_nothing_and_is_never_whole(UNUSED void **state)
{
    static const char reply[] = "{\"jobs\": [" FORGER ", " FORGER "]}";
    for (int size = 1; size < (int)sizeof reply - 1; size++) {
        AUTO_ARENA struct arena a = { 0 };
        struct error err;
        struct out ignored = out_to_memory(&a);
        AUTO_INPUT struct input *in =
            input_from_memory((struct slice){ reply, (size_t)size }, "flux", NULL, &err);
        assert_int_equal(flux_read_reply(in, (struct job_sink){ job_pack_each, &ignored }, &err),
                         -1);

        READING growing = reading_of(flux_read_saved, arena_printf(&a, BOB "\n%.*s", size, reply));
        assert_int_equal(growing.unfinished, size);
        assert_true(growing.has_loss);

        for (int feeds = 0; feeds < 2; feeds++) {
            READING r = reading_of(flux_read_saved, arena_printf(&a, "%.*s%.*s%s\n" BOB "\n", size,
                                                                 reply, feeds, "\n", reply));
            assert_true(r.has_loss);
            assert_null(strstr(reading_owners(&r), "root"));
            assert_non_null(strstr(reading_owners(&r), "2/bob"));
        }
    }
}

static void ids_are_exact_or_refused(UNUSED void **state)
{
    static const struct {
        const char *keys, *id, *complaint;
    } cases[] = {
        { "\"id\": 72057594037927935", "72057594037927935" },
        { "\"id\": 9007199254740993", "9007199254740993" },
        { "\"id\": 9223372036854775807", "9223372036854775807" },
        { "\"id\": 72057594037927940, \"duration\": 0.0", "72057594037927940" },
        { "\"id\": 37705679758163968, \"duration\": 60", "37705679758163968" },
        { "\"id\": 23689428992, \"duration\": 0", "23689428992" },
        { "\"id\": 7.2e16, \"jobid\": \"\\u0192Ahg1opVcGW\"", "72057594037927935" },
        { "\"id\": 72057594037927940, \"duration\": 0", NULL, "may be rounded" },
        { "\"id\": 72057594037927940", NULL, "may be rounded" },
        { "\"id\": 1e16", NULL, "may be rounded" },
        { "\"id\": 23689428992.0", NULL, "may be rounded" },
        { "\"id\": 9223372036854775808", NULL, "below 2^63" },
        { "\"id\": -1", NULL, "below 2^63" },
        { "\"job_id\": 7", NULL, "not a Flux job" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ARENA struct arena a = { 0 };
        READING r =
            reading_of(flux_read_saved, arena_printf(&a, "{%s, \"t_submit\": 5}", cases[i].keys));
        assert_int_equal(r.status, cases[i].id ? 1 : -1);
        if (cases[i].id)
            assert_string_equal(r.records.items[0].id, cases[i].id);
        else
            assert_error(&r.err, EIO, cases[i].complaint);
    }
}

static void an_exact_id_vouches_for_those_after_it(UNUSED void **state)
{
    READING r =
        reading_of(flux_read_saved, JOB(72057594037927935, "ann") JOB(168443262984519700, "bob"));
    assert_string_equal(reading_owners(&r), "72057594037927935/ann 168443262984519700/bob");
}

static void values_become_those_of_a_record(UNUSED void **state)
{
    READING r = reading_of(
        flux_read_saved,
        "{\"id\": 1, \"userid\": 5001, \"username\": \"5001\", \"state\": 64, \"result\": 8,"
        " \"t_submit\": 5.9, \"t_run\": 10.9, \"t_cleanup\": 20.1, \"t_inactive\": 23.0,"
        " \"nodelist\": \"n[1-3,2]\", \"nnodes\": 4, \"ncores\": 8, \"waitstatus\": 768,"
        " \"project\": \"p\", \"bank\": \"b\", \"queue\": \"q\"}\n"
        "{\"id\": 2, \"state\": \"SCHED\", \"t_submit\": 5, \"t_run\": 0.0, \"nnodes\": 3,"
        " \"result\": \"\", \"project\": \"p\"}\n"
        "{\"id\": 3, \"state\": \"CLEANUP\", \"t_submit\": 5, \"t_cleanup\": 6}\n"
        "{\"id\": 4, \"state\": \"RUN\", \"t_run\": \"yesterday\"}\n");
    assert_string_equal(reading_owners(&r), "1/ 2/ 3/");
    assert_non_null(strstr(r.notes, "saved:4: t_run is not in epoch seconds"));
    const struct job_record *done = r.records.items, *waiting = done + 1, *cancelled = done + 2;
    assert_string_equal(done->state, "TIMEOUT");
    assert_string_equal(done->exit_code, "3:0");
    assert_string_equal(done->account, "b");
    assert_string_equal(done->partition, "q");
    assert_true(done->uid == 5001 && done->start_s == 10 && done->end_s == 20);
    assert_true(done->node_count == 3 && done->cpu_count == 8);
    assert_string_equal(waiting->account, "p");
    assert_true(waiting->start_s == MISSING && waiting->node_count == 0 && !waiting->exit_code);
    assert_int_equal(cancelled->phase, JOB_PHASE_PENDING);
}

static void exactly_a_thousand_jobs_are_doubted(UNUSED void **state)
{
    for (size_t count = 999; count <= 1001; count++) {
        AUTO_ARENA struct arena a = { 0 };
        struct names jobs = { 0 };
        while (jobs.count < count)
            names_add(&a, &jobs, ANN);
        READING r = reading_of(flux_read_saved,
                               arena_printf(&a, "{\"jobs\": [%s]}\n", names_join(&a, &jobs, ",")));
        assert_int_equal(r.records.count, count);
        assert_int_equal(r.has_loss && strstr(r.notes, "-c 0"), count == 1000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_id_back),
        cmocka_unit_test(what_is_no_id_is_refused),
        cmocka_unit_test(shapes_give_the_same_jobs),
        cmocka_unit_test(nothing_inside_a_job_is_a_job),
        cmocka_unit_test(a_cut_reply_forges_nothing_and_is_never_whole),
        cmocka_unit_test(ids_are_exact_or_refused),
        cmocka_unit_test(an_exact_id_vouches_for_those_after_it),
        cmocka_unit_test(values_become_those_of_a_record),
        cmocka_unit_test(exactly_a_thousand_jobs_are_doubted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
