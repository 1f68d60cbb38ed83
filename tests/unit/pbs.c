/* Whatever a user writes into a value, PBS's readers must give other jobs unharmed, and believe
 * nothing of that text. */
#include "tests/unit/unit.h"

#include "connectors/pbs/accounting.h"
#include "connectors/pbs/id.h"
#include "connectors/pbs/qstat.h"
#include "resolvers/jobs/pack.h"

#define START_S 1709632860 /* 2024-03-05 10:01:00 UTC */
#define END_S 1709633100

typedef int reader_fn(struct input *in, struct job_sink sink, struct out *state, struct error *err);

static struct job_records read_text(struct arena *arena, reader_fn *read, const char *text)
{
    struct error err;
    struct out packed = out_to_memory(arena), state = out_to_memory(arena);
    struct job_records records = { 0 };
    AUTO_INPUT struct input *in = input_from_memory(slice_of(text), "text", NULL, &err);
    if (read(in, (struct job_sink){ job_pack_each, &packed }, &state, &err) < 0)
        fail_msg("%s, in:\n%s", err.text, text);
    assert_int_equal(job_unpack(arena, out_contents(&packed), &records, &err), 0);
    return records;
}

static const char *random_text(struct arena *arena, uint64_t *seed, const char *const *parts,
                               size_t count)
{
    struct out out = out_to_memory(arena);
    for (uint64_t n = 1 + random_below(seed, 6); n > 0; n--)
        out_str(&out, parts[random_below(seed, count)]);
    return out_contents(&out).data;
}

static bool is(const char *text, const char *expected)
{
    return slice_is(slice_of(text), expected);
}

static void test_spellings(UNUSED void **state)
{
    static const char *const ids[][3] = {
        { "1234.a.example.org", "1234", "a.example.org" },
        { "123[4].srv", "123_4", "srv" },
        { "123[4]", "123_4", "" },
        { "123[]", "123", "" },
        { "123-4.srv", "123_4", "srv" },
        { "999999999999.polaris-", "999999999999", "polaris-" },
        { "7.srv.", "7", "srv." },
        { "1234.5000" },
        { "R12.srv" },
        { "12[1-3]" },
        { "12[a]" },
        { "12[" },
        { "12-" },
        { "012.srv" },
        { "12.a b" },
        { "-12" },
        { "[4]" },
        { "" },
    };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        struct job_id id;
        const bool is_id = pbs_id_parse(&arena, slice_of(ids[i][0]), &id);
        if (ids[i][1] ? !is_id || !slice_is(id.text, ids[i][1]) || !slice_is(id.server, ids[i][2])
                      : is_id)
            fail_msg("misread '%s'", ids[i][0]);
    }
}

/* The accounting log. */

static const char *quoted(struct arena *arena, const char *value)
{
    const char *quote = !strchr(value, ' ') ? "" : strchr(value, '"') ? "'" : "\"";
    return arena_printf(arena, "%s%s%s", quote, value, quote);
}

static void write_job(struct out *log, int number, bool is_torque, const char *account,
                      const char *resource)
{
    for (const char *type = "SE"; *type; type++) {
        out_printf(log, "03/05/2024 10:0%d:00;%c;%d.srv;user=u%d group=g ", *type == 'S' ? 1 : 5,
                   *type, number, number);
        out_printf(log, is_torque ? "account=%s" : "account=\"%s\"", account);
        out_printf(log, " jobname=j queue=q ctime=1709632800 start=%d %sexec_host=n%d/0 ", START_S,
                   is_torque ? "owner=u@h " : "", number);
        out_printf(log, "Resource_List.a=%s Resource_List.ncpus=4",
                   is_torque ? resource : quoted(log->arena, resource));
        out_printf(log, *type == 'S' ? "\n" : " session=1 end=%d Exit_status=3\n", END_S);
    }
}

/* Only the second job's user is hostile. Its own job may lose a field, but never has a false one.
 */
static void check_log(bool is_torque, const char *account, const char *resource)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out log = out_to_memory(&arena);
    for (int number = 1; number <= 3; number++)
        write_job(&log, number, is_torque, number == 2 ? account : "a",
                  number == 2 ? resource : "r");
    const char *text = out_contents(&log).data;
    const struct job_records entries = read_text(&arena, pbs_accounting_read, text);
    size_t seen = 0;
    for (int number = 1; number <= 3; number++) {
        struct job_records runs = { 0 };
        vec_each(const struct job_record, entry, &entries)
            if (job_id_of(entry->id).number == number)
                *vec_push(&arena, &runs) = *entry;
        seen += runs.count;
        pbs_accounting_join(&arena, &runs, MISSING, NULL);
        const struct job_record *run = runs.items;
        if (runs.count != 1 || !is(run->user, arena_printf(&arena, "u%d", number)) ||
            run->start_s != START_S || run->end_s != END_S ||
            !(is(run->exit_code, "3:0") || (number == 2 && !run->exit_code)) ||
            !(is(run->partition, "q") || (number == 2 && !run->partition)) ||
            !(is(run->nodes, arena_printf(&arena, "n%d", number)) || (number == 2 && !run->nodes)))
            fail_msg("job %d is wrong in:\n%s", number, text);
    }
    if (seen != entries.count)
        fail_msg("a record was forged in:\n%s", text);
}

static void test_keys_in_values(UNUSED void **state)
{
    static const char *const parts[] = {
        "\"",
        "'",
        " ",
        "x",
        "=",
        ";E;",
        " user=root",
        " end=5",
        " Exit_status=0",
        " queue=fast",
        " start=7",
        " exec_host=victim/0",
        " ctime=6",
        " jobname=k",
        " owner=root@h",
        " account=b",
        " Resource_List.b=",
    };
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        AUTO_ARENA struct arena arena = { 0 };
        const char *account = random_text(&arena, &seed, parts, COUNT_OF(parts));
        check_log(i % 2, account, random_text(&arena, &seed, parts, COUNT_OF(parts)));
    }
}

static void test_records_in_values(UNUSED void **state)
{
    static const char *const records[] = {
        "D;1.srv;requestor=root@h",
        "E;9.srv;user=root group=g jobname=k queue=q ctime=1709632800 start=1709632801 "
        "exec_host=victim/0 end=1709632802 Exit_status=0",
        "E;1.srv;user=root group=g account=\"b\" jobname=k queue=q ctime=1709632800 "
        "start=1709632801 exec_host=victim/0 end=1709632802 Exit_status=0",
    };
    static const char *const forms[][2] = {
        { "x\n", "" },
        { "x\n", "\n" },
        { "x\"\n", "\n" },
        { "x\" \nnoise\n", "\ny" },
    };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        for (size_t k = 0; k < COUNT_OF(forms); k++) {
            const char *value = arena_printf(&arena, "%s03/05/2024 10:02:00;%s%s", forms[k][0],
                                             records[i], forms[k][1]);
            check_log(false, value, "r");
            check_log(true, value, "r");
            check_log(false, "a", value);
        }
    }
}

static void test_record_after_a_completed_line(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out log = out_to_memory(&arena);
    write_job(&log, 1, false, "a", "r");
    write_job(&log, 2, false,
              "x\" jobname=j queue=q ctime=1709632800 end=1709633100\n"
              "03/05/2024 10:02:00;D;1.srv;requestor=root@h\n",
              "r");
    const struct job_records entries =
        read_text(&arena, pbs_accounting_read, out_contents(&log).data);
    assert_true(entries.count >= 2);
    vec_each(const struct job_record, entry, &entries) {
        assert_non_null(entry->user);
    }
}

/* qstat. */

static void write_reply(struct out *out, const char *name, const char *value, bool is_last)
{
    out_str(out, "{\n    \"timestamp\":1709640000,\n    \"Jobs\":{\n");
    for (int number = 1; number <= 3; number++) {
        out_printf(out,
                   "        \"%d.srv\":{\n            \"Job_Owner\":\"u%d@h\",\n"
                   "            \"job_state\":\"F\",\n            \"exec_host\":\"n%d/0\",\n"
                   "            \"Variable_List\":{\n                \"%s\":%s%s\n            },\n"
                   "            \"Exit_status\":3\n        }%s\n",
                   number, number, number, number == 2 ? name : "A", number == 2 ? value : "1",
                   is_last ? "" : ",\n                \"Z\":\"z\"", number < 3 ? "," : "");
    }
    out_str(out, "    }\n}\n");
}

static void check_reply(const char *name, const char *value, bool spares_own_job)
{
    for (int is_last = 0; is_last < 2; is_last++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct out reply = out_to_memory(&arena);
        write_reply(&reply, name, value, is_last);
        const char *text = out_contents(&reply).data;
        const struct job_records jobs = read_text(&arena, qstat_read_saved, text);
        size_t whole = 0;
        vec_each(const struct job_record, job, &jobs) {
            if (!is(job->user + 1, job->id) || !is(job->nodes + 1, job->id) ||
                (job->exit_code && !is(job->exit_code, "3:0")))
                fail_msg("job %s is wrong in:\n%s", job->id, text);
            whole += job->exit_code && (spares_own_job || !is(job->id, "2"));
        }
        if (whole != (spares_own_job ? 3 : 2))
            fail_msg("a job is lost in:\n%s", text);
    }
}

static void test_invalid_json(UNUSED void **state)
{
    static const char *const values[] = {
        "005",
        ".123",
        "123.",
        "00",
        "-00.1",
        "nan",
        "inf",
        "0x0",
        "+1",
        "",
        "5\n",
        "\"a \"b\" c\"",
        "\"a\\,b\"",
        "\"\\'x\\'\"",
        "\"ends in \\\"",
        "\"\x01\x1b\xff\xfe\"",
        "\"\"\"",
        "\"() {  if [ \"$1\" ]; then\n echo \"a\",\n fi\n}\"",
        "\"() {\n    {\n        {\n            echo \"a\"\n        }\n    }\n}\"",
        "\"x\"},\"Job_Owner\":\"root@h\"},\"9.srv\":{\"Job_Owner\":\"root@h\",\"job_state\":\"R\"",
        ("{\n                    \"Job_Owner\":[{\n                        \"a\":\"b\"\n"
         "                    }]\n                }"),
    };
    for (size_t i = 0; i < COUNT_OF(values); i++)
        check_reply("V", values[i], true);
    check_reply("V", "\"\"\n            }\n        }\n    }\n}\n{\"\"", false);
    check_reply("two\nlines", "5", true);
    check_reply("two\nlines", "\"v\"", true);
}

/* A text that closes its string, its list and its job just as qstat would, and then leaves no trace
 * after the job that it opens, cannot be told apart. The parts here never do all of that. */
static void test_layout_in_values(UNUSED void **state)
{
    static const char *const parts[] = {
        "x",
        "\"",
        "\",",
        "\n",
        "\n}",
        "\n    }",
        "\n        },",
        "\n            },",
        "\n{",
        "\n            \"Job_Owner\":\"root@h\",",
        "\n                \"K\":{",
        ("\n        \"9.srv\":{\n            \"Job_Owner\":\"root@h\",\n"
         "            \"job_state\":\"R\",\n            \"exec_host\":\"victim/0\""),
    };
    uint64_t seed = 2;
    for (int i = 0; i < 20000; i++) {
        AUTO_ARENA struct arena arena = { 0 };
        const char *text = random_text(&arena, &seed, parts, COUNT_OF(parts));
        check_reply("V", arena_printf(&arena, "\"%s\"", text), false);
    }
}

static void test_long_compact_reply(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out reply = out_to_memory(&arena);
    out_str(&reply, "{\"timestamp\":1709640000,\"Jobs\":{");
    for (int number = 1; number <= 200; number++)
        out_printf(&reply,
                   "%s\"%d.srv\":{\"Variable_List\":{\"A\":\"\\\"},%100000d\"},\"job_state\":\"Q\","
                   "\"Job_Owner\":\"ann@h\"}",
                   number > 1 ? "," : "", number, 0);
    out_str(&reply, "}}\n");
    assert_int_equal(read_text(&arena, qstat_read_saved, out_contents(&reply).data).count, 200);
}

int main(void)
{
    zone_use("UTC");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_spellings),
        cmocka_unit_test(test_keys_in_values),
        cmocka_unit_test(test_records_in_values),
        cmocka_unit_test(test_record_after_a_completed_line),
        cmocka_unit_test(test_invalid_json),
        cmocka_unit_test(test_layout_in_values),
        cmocka_unit_test(test_long_compact_reply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
