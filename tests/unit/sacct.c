#include "tests/unit/unit.h"

#include "common/hostlist.h"
#include "connectors/slurm/further.h"
#include "connectors/slurm/sacct.h"

struct reading {
    struct arena arena;
    struct job_records records;
    size_t rejected;
    struct error err;
};

static void reading_free(struct reading *reading)
{
    arena_free(&reading->arena);
}

static int keep(void *context, const struct job_record *record, UNUSED struct error *err)
{
    struct reading *reading = context;
    struct job_record *copy = vec_push(&reading->arena, &reading->records);
    *copy = *record;
    const char **const texts[] = { &copy->id,    &copy->raw_id,    &copy->step,    &copy->system,
                                   &copy->name,  &copy->user,      &copy->account, &copy->partition,
                                   &copy->state, &copy->exit_code, &copy->nodes,   &copy->further };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_strdup(&reading->arena, *texts[i]);
    return 0;
}

static int read_text(struct reading *reading, const char *text)
{
    AUTO_INPUT struct input *in = input_from_memory(slice_of(text), "dump", NULL, &reading->err);
    const int status = sacct_read(in, (struct job_sink){ keep, reading }, &reading->err);
    reading->rejected = in->rejected;
    return status;
}

#define READING CLEANUP(reading_free) struct reading

static void shapes_give_the_same_record(UNUSED void **state)
{
    static const char *const dumps[] = {
        "JobID|JobName|Start|NodeList\n7|a,b|1709629204|n[1,3]\n",
        "\xef\xbb\xbfJobID|JobName|Start|NodeList|\r\n\r\n7|a,b|1709629204|n[1,3]|\r\n",
        "a banner\nnodelist|jobname|qos|START|JobIDRaw\nn[1,3]|a,b|low|2024-03-05T09:00:04|7\n",
        "JobID<x1>JobName<x1>Start<x1>NodeList<x1>\n7<x1>a,b<x1>1709629204<x1>n[1,3]<x1>\n",
        "JobID | JobName | Start | NodeList\n7 | a,b | 1709629204 | n[1,3]\n",
        "JobID\tJobName\tStart\tNodeList\n7\ta,b\t2024-03-05 09:00:04\tn[1,3]\n",
        "JobID,JobName,Start,NodeList\n7,a,b,1709629204,n[1,3]\n",
        "\"JobID\",\"JobName\",\"Start\",\"NodeList\"\n\"7\",\"a,b\",\"1709629204\",\"n[1,3]\"\n",
        "JobID|End\nJobID|JobName|Start|NodeList|End\n7|a,b|1709629204|n[1,3]\n",
        "JobID|JobName|Start|NodeList\n7|a,b|1709629204|n[1,3]\n8|cut|1709629204|n1",
        "{\"7\": {\"jobname\": \"a,b\",\n \"start\": 1709629204, \"nodelist\": \"n[1,3]\"}}",
    };
    for (size_t i = 0; i < COUNT_OF(dumps); i++) {
        READING r = { 0 };
        if (read_text(&r, dumps[i]) < 0 || r.records.count != 1)
            fail_msg("%zu records, %s, from: %s", r.records.count, r.err.text, dumps[i]);
        vec_each(const struct job_record, record, &r.records) {
            assert_string_equal(record->id, "7");
            assert_string_equal(record->name, "a,b");
            assert_string_equal(record->nodes, "n[1,3]");
            assert_int_equal(record->start_s, 1709629204);
            assert_int_equal(record->end_s, MISSING);
            assert_int_equal(record->node_count, 2);
        }
    }
}

static void a_row_with_two_readings_is_skipped(UNUSED void **state)
{
    READING r = { 0 };
    assert_int_equal(read_text(&r, "JobID|JobName|User|WorkDir\n1|a|user01|/\n2|a|b|user01|/\n"),
                     0);
    assert_int_equal(r.records.count, 1);
    assert_int_equal(r.rejected, 1);
}

static void nothing_readable_is_an_error(UNUSED void **state)
{
    READING r = { 0 };
    assert_int_equal(read_text(&r, "JobID|Start\n"), 0);
    assert_int_equal(read_text(&r, ""), -1);
    assert_int_equal(read_text(&r, "JobID|Start\n1|Ystday 12:00\n"), -1);
    assert_error(&r.err, EIO, "SLURM_TIME_FORMAT");
    assert_int_equal(read_text(&r, "{\"1\": {\"start\": "), -1);
    assert_error(&r.err, EIO, "dump");
}

static const char *random_name(struct arena *arena, uint64_t *seed)
{
    static const char *const bits[] = { "|", "<1>", "\n", "7", "JobID", ",", "\"",
                                        " ", "é",   "{",  "<", "1>",    "x", "\nJobID|State\n" };
    const char *name = "";
    for (uint64_t count = 1 + random_below(seed, 6); count > 0; count--)
        name = arena_printf(arena, "%s%s", name, bits[random_below(seed, COUNT_OF(bits))]);
    return name;
}

static const char *further_of(struct arena *arena, const char *comment)
{
    const char *value = arena_printf(arena, "%%7C;%s=", comment), *name, *decoded;
    struct out text = out_to_memory(arena);
    further_add(&text, slice_of("Comment"), (struct slice[]){ slice_of(value) });
    assert_true(further_next(arena, (struct slice[]){ out_contents(&text) }, &name, &decoded));
    assert_string_equal(name, "comment");
    assert_string_equal(decoded, value);
    return out_contents(&text).data;
}

static void any_name_survives_saving(UNUSED void **state)
{
    for (uint64_t seed = 1, round = 0; round < 2000; round++) {
        READING r = { 0 };
        struct job_records records = { 0 };
        for (int64_t i = 0; i < 2; i++) {
            struct job_record *record = vec_push(&r.arena, &records);
            *record = job_record_blank();
            record->id = "5_1";
            record->step = i ? "batch" : NULL;
            record->start_s = 1709629204 + i;
            record->name = random_name(&r.arena, &seed);
            if (round % 2)
                record->further = further_of(&r.arena, random_name(&r.arena, &seed));
        }
        struct out first = out_to_memory(&r.arena), second = out_to_memory(&r.arena);
        sacct_write(&first, &records);
        assert_int_equal(read_text(&r, out_contents(&first).data), 0);
        sacct_write(&second, &r.records);
        assert_string_equal(out_contents(&second).data, out_contents(&first).data);
    }
}

static void host_lists_expand(UNUSED void **state)
{
    static const char *const cases[][2] = {
        { "", "" },
        { "n[9-11],m", "n9 n10 n11 m" },
        { "nid0[099-100,7]", "nid0099 nid0100 nid07" },
        { "r[1-2]n[01-02]-ib.x", "r1n01-ib.x r1n02-ib.x r2n01-ib.x r2n02-ib.x" },
    };
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct names hosts = { 0 };
        int64_t count;
        assert_int_equal(hostlist_expand(&arena, slice_of(cases[i][0]), &hosts, &err), 0);
        assert_string_equal(names_join(&arena, &hosts, " "), cases[i][1]);
        assert_true(hostlist_count(slice_of(cases[i][0]), &count));
        assert_int_equal(count, hosts.count);
    }

    static const char *const bad[] = { "n[", "n[]",    "n[2-1]", "n[1,]", "a,,b",
                                       "a,", "n[1-2+", "a b",    "n]" };
    struct names hosts = { 0 };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(hostlist_expand(&arena, slice_of(bad[i]), &hosts, &err), -1);
        assert_error(&err, EIO, "not a host list");
    }
    assert_int_equal(hostlist_expand(&arena, slice_of("n[0-999999999999999999]"), &hosts, &err),
                     -1);
    assert_error(&err, EFBIG, "more than");
}

static void states_have_phases(UNUSED void **state)
{
    static const enum job_phase phases[] = {
        JOB_PHASE_UNKNOWN,  JOB_PHASE_PENDING,   JOB_PHASE_PENDING, JOB_PHASE_RUNNING,
        JOB_PHASE_REQUEUED, JOB_PHASE_COMPLETED, JOB_PHASE_FAILED,  JOB_PHASE_FAILED,
    };
    READING r = { 0 };
    assert_int_equal(read_text(&r,
                               "JobID|State\n1|\n2|PENDING\n3|SUSPENDED\n4|RUNNING\n5|REQUEUED\n"
                               "6|COMPLETED\n7|TIMEOUT\n8|CANCELLED by 1001\n"),
                     0);
    assert_int_equal(r.records.count, COUNT_OF(phases));
    for (size_t i = 0; i < r.records.count; i++)
        assert_int_equal(r.records.items[i].phase, phases[i]);
}

int main(void)
{
    zone_use("UTC");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_give_the_same_record),
        cmocka_unit_test(a_row_with_two_readings_is_skipped),
        cmocka_unit_test(nothing_readable_is_an_error),
        cmocka_unit_test(any_name_survives_saving),
        cmocka_unit_test(host_lists_expand),
        cmocka_unit_test(states_have_phases),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
