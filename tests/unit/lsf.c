#include "tests/unit/job_reading.h"

#include "connectors/lsf/acct.h"

#define USAGE " 1.5 0.1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 -1"
#define ENDING(status, index, exit_info)                  \
    USAGE " \"\" \"geo\" " #status " 2 \"\" \"\" " #index \
          " 0 0 \"\" \"\" \"\" \"\" 0 \"\" " #exit_info

/* What is NULL or 0 gets a usual value. Texts are as they stand in the file. */
struct finish {
    int id, status;
    bool never_ran;
    const char *user, *folder, *hosts, *name, *command, *ending;
};

static const char *or_else(const char *text, const char *usual)
{
    return text ? text : usual;
}

static const char *line_of(struct arena *arena, struct finish f)
{
    return arena_printf(arena,
                        "\"JOB_FINISH\" \"10.1\" 2000 %d 5001 0 2 900 0 0 %d \"%s\" \"normal\" "
                        "\"\" \"\" \"\" \"login\""
                        " \"%s\" \"\" \"\" \"\" \"900.7\" 1 \"asked\" %s %d 60.0 \"%s\" \"%s\"%s\n",
                        f.id ? f.id : 7, f.never_ran ? 0 : 1000, or_else(f.user, "ann"),
                        or_else(f.folder, "run"), or_else(f.hosts, "1 \"n1\""),
                        f.status ? f.status : 64, or_else(f.name, "scan"),
                        or_else(f.command, "./a.out"), or_else(f.ending, ENDING(0, 0, 0)));
}

static const char *describe(struct arena *arena, struct finish f)
{
    READING r = reading_of(lsf_read_acct, line_of(arena, f));
    assert_int_equal(r.records.count, 1);
    const struct job_record *job = r.records.items;
    return arena_printf(arena, "%s %s %s %s [%s] %d", job->id, or_else(job->name, "-"), job->state,
                        or_else(job->exit_code, "-"), or_else(job->nodes, "-"),
                        (int)job->node_count);
}

static void fields_become_those_of_a_record(UNUSED void **state)
{
    static const struct {
        struct finish finish;
        const char *record;
    } cases[] = {
        { { .hosts = "4 \"16*n1\" \"n2\" \"n2\" \"n1\"" }, "7 scan COMPLETED 0:0 [n1,n2] 2" },
        { { .hosts = "1 \"n1@far\"" }, "7 scan COMPLETED 0:0 [-] 1" },
        { { .name = "a \"\"b\"\" \\" }, "7 a \"b\" \\ COMPLETED 0:0 [n1] 1" },
        { { .name = "scan[4]", .ending = ENDING(0, 4, 0) }, "7_4 scan COMPLETED 0:0 [n1] 1" },
        { { .status = 192 }, "7 scan COMPLETED 0:0 [n1] 1" },
        { { .status = 32, .ending = ENDING(768, 0, 0) }, "7 scan FAILED 3:0 [n1] 1" },
        { { .status = 32, .ending = ENDING(9, 0, 5) }, "7 scan TIMEOUT 0:9 [n1] 1" },
        { { .status = 32, .ending = ENDING(9, 0, 10) }, "7 scan REQUEUED 0:9 [n1] 1" },
        { { .status = 32, .never_ran = true, .hosts = "0", .ending = ENDING(-1, 0, 14) },
          "7 scan CANCELLED - [] 0" },
        { { .name = "run --key 1", .command = "run --key 1 2" }, "7 - COMPLETED 0:0 [n1] 1" },
        { { .name = "run", .command = "run 1" }, "7 run COMPLETED 0:0 [n1] 1" },
        /* More fields, OpenLava's, and none after the command. */
        { { .ending = ENDING(0, 0, 0) " \"\" 1 n1 7 \"x\"" }, "7 scan COMPLETED 0:0 [n1] 1" },
        { { .ending = USAGE " \"\" \"geo\" 0 2 \"\" 4 0 0 \"\" \"\"" },
          "7_4 scan COMPLETED 0:0 [n1] 1" },
        { { .name = "scan[4]", .ending = "" }, "7_4 scan COMPLETED - [n1] 1" },
    };
    AUTO_ARENA struct arena a = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(describe(&a, cases[i].finish), cases[i].record);
}

static void thousands_of_hosts_are_counted_once(UNUSED void **state)
{
    AUTO_ARENA struct arena a = { 0 };
    struct out hosts = out_to_memory(&a);
    out_str(&hosts, "40000");
    for (int i = 0; i < 40000; i++)
        out_printf(&hosts, " \"n%d\"", i % 5000);
    READING r = reading_of(lsf_read_acct,
                           line_of(&a, (struct finish){ .hosts = out_contents(&hosts).data }));
    assert_int_equal(r.records.items[0].node_count, 5000);
}

static const char *doubled(struct arena *arena, const char *text)
{
    struct out out = out_to_memory(arena);
    for (; *text; text++)
        out_bytes(&out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    return out_contents(&out).data;
}

static const char *random_text(struct arena *arena, uint64_t *seed)
{
    const char *const parts[] = {
        "\"", "\n",         " ",
        "\\", "JOB_FINISH", "mgmt: ",
        "#",  "10.1",       line_of(arena, (struct finish){ .id = 666, .user = "root" }),
    };
    struct out out = out_to_memory(arena);
    for (uint64_t count = random_below(seed, 6); count > 0; count--)
        out_str(&out, parts[random_below(seed, COUNT_OF(parts))]);
    return doubled(arena, out_contents(&out).data);
}

/* Nor does it after a record that was cut anywhere, which is always noticed. */
static void a_users_text_forges_nothing(UNUSED void **state)
{
    uint64_t seed = 19;
    for (int i = 0; i < 3000; i++) {
        AUTO_ARENA struct arena a = { 0 };
        struct finish finish = { .folder = random_text(&a, &seed) };
        finish.name = random_text(&a, &seed);
        finish.command = random_text(&a, &seed);
        const char *odd = line_of(&a, finish);
        const char *next = line_of(&a, (struct finish){ .id = 8, .user = "bob" });
        READING whole = reading_of(lsf_read_acct, arena_printf(&a, "%s%s", odd, next));
        assert_string_equal(reading_owners(&whole), "7/ann 8/bob");
        assert_false(whole.has_loss);

        const int size = 1 + (int)random_below(&seed, strlen(odd) - 1);
        READING cut = reading_of(lsf_read_acct, arena_printf(&a, "%.*s%s%s", size, odd, odd, next));
        assert_null(strstr(reading_owners(&cut), "root"));
        assert_non_null(strstr(reading_owners(&cut), "8/bob"));
        assert_true(cut.has_loss);
    }
}

static void other_lines_cost_no_job(UNUSED void **state)
{
    AUTO_ARENA struct arena a = { 0 };
    const char *line = line_of(&a, (struct finish){ 0 });
    READING r =
        reading_of(lsf_read_acct,
                   arena_printf(&a, "a title\n\n\"JOB_RESIZE\" \"10.1\" 5 \"a\nb\"\nmgmt: %s%.60s",
                                line, line));
    assert_int_equal(r.status, 1);
    assert_string_equal(reading_owners(&r), "7/ann");
    assert_int_equal(r.unfinished, 60);

    READING foreign = reading_of(lsf_read_acct, "JobID|User\n7|ann\n");
    assert_int_equal(foreign.status, -1);
    assert_error(&foreign.err, EIO, "holds no records of lsb.acct");
}

static void a_last_line_without_a_line_feed_is_right_or_missed(UNUSED void **state)
{
    AUTO_ARENA struct arena a = { 0 };
    const char *line =
        line_of(&a, (struct finish){ .status = 32, .ending = ENDING(9, 41, 14) " 0" });
    const int length = (int)strlen(line) - 1;
    for (int size = 1; size <= length; size++) {
        READING r = reading_of(lsf_read_acct, arena_printf(&a, "%.*s", size, line));
        const bool has_all = size >= length - 1;
        assert_int_equal(r.has_loss, !has_all);
        assert_string_equal(reading_owners(&r), has_all ? "7_41/ann" : "");
        assert_true(!has_all || strcmp(r.records.items[0].state, "CANCELLED") == 0);
    }
}

static void no_message_quotes_a_record(UNUSED void **state)
{
    AUTO_ARENA struct arena a = { 0 };
    READING r = reading_of(
        lsf_read_acct, line_of(&a, (struct finish){ .hosts = "3 \"n1\"", .command = "secret" }));
    assert_error(&r.err, EIO, "field 27 of the JOB_FINISH record is not a text in quotes");
    assert_null(strstr(r.notes, "secret"));
}

static void an_element_has_its_index_in_brackets(UNUSED void **state)
{
    static const char *const others[] = { "77[", "77[]", "77[4-5]", "77[[4]]", "[4]", "77[4]x" };
    AUTO_ARENA struct arena a = { 0 };
    struct job_id id;
    assert_true(lsf_id_parse(&a, slice_of("77[4]"), &id) && slice_is(id.text, "77_4"));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(lsf_id_parse(&a, slice_of(others[i]), &id));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_become_those_of_a_record),
        cmocka_unit_test(thousands_of_hosts_are_counted_once),
        cmocka_unit_test(a_users_text_forges_nothing),
        cmocka_unit_test(other_lines_cost_no_job),
        cmocka_unit_test(a_last_line_without_a_line_feed_is_right_or_missed),
        cmocka_unit_test(no_message_quotes_a_record),
        cmocka_unit_test(an_element_has_its_index_in_brackets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
