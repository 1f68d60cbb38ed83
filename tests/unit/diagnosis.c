/* The rules of the diagnosis, on logs written to order. */
#include "tests/unit/unit.h"

#include "common/out.h"
#include "demo/darshan_writer.h"
#include "resolvers/analysis/diagnosis/input.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>

#define START_S 1709640000
#define RUN_S 1000
#define RANKS 16

static struct arena memory;
static struct darshan_writer *writer;
static struct diagnosis_input input;

static int start(UNUSED void **state)
{
    arena_free(&memory);
    writer = darshan_writer_new(
        &memory, &(struct dw_job){ 1, 1000, RANKS, START_S, START_S + RUN_S, "app" });
    input = (struct diagnosis_input){
        .has_started = true,
        .is_over = true,
        .job_s = RUN_S,
        .no_slow_osts = "none",
        .conditions = { "/scratch",
                        { START_S, START_S + RUN_S },
                        .no_traffic = "none",
                        .no_mds = "none" },
        .history = { "none" },
    };
    return 0;
}

static const char *same_name(UNUSED const void *context, const char *mount)
{
    return mount;
}

static struct diagnosis judge(void)
{
    char path[] = "/tmp/tokiofs-diagnosis-XXXXXX";
    struct error err;
    close(mkstemp(path));
    assert_int_equal(darshan_writer_save(writer, path, &err), 0);
    AUTO_DARSHAN struct darshan_log *log = darshan_open(&memory, open(path, O_RDONLY), path, &err);
    unlink(path);
    assert_non_null(log);

    struct profile profile = { &memory, same_name };
    assert_int_equal(
        profile_add(&profile, log, (struct run_interval){ START_S, START_S + RUN_S }, &err), 0);
    profile_finish(&profile);
    struct diagnosis_input whole = input;
    struct diagnosis diagnosis = { .jobid = "1" };
    whole.profile = &profile;
    diagnosis_make(&memory, &whole, &diagnosis);
    return diagnosis;
}

/* `codes` are those of the findings, worst first. Starts afresh. */
static void expect(const char *codes)
{
    const struct diagnosis diagnosis = judge();
    struct names found = { 0 };
    vec_each(const struct finding, finding, &diagnosis.findings)
        names_add(&memory, &found, finding->code);
    assert_string_equal(names_join(&memory, &found, " "), codes);
    start(NULL);
}

static struct dw_activity shared_file(int64_t request_bytes, double busy_s, bool is_write)
{
    struct dw_activity a = { darshan_writer_name(writer, "/scratch/run/out"), DW_ALL_RANKS, RANKS };
    *(is_write ? &a.write : &a.read) =
        (struct dw_transfer){ 32 * GIB, request_bytes, 1, 1 + busy_s, busy_s };
    return a;
}

static struct dw_posix posix_of(struct dw_activity activity)
{
    return dw_posix_of(&activity);
}

static void add(struct dw_posix record)
{
    darshan_writer_posix(writer, &record);
}

static void add_mpiio(struct dw_activity activity)
{
    const struct dw_mpiio record = dw_mpiio_of(&activity);
    darshan_writer_mpiio(writer, &record);
}

static void add_striped(const char *name, int64_t stripes)
{
    static const int64_t osts[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
    struct dw_activity a = shared_file(16 * MIB, 300, true);
    a.id = darshan_writer_name(writer, name);
    add(posix_of(a));
    darshan_writer_lustre(writer, a.id, DW_ALL_RANKS, MIB, osts, (size_t)stripes);
}

static void exactly_one_mebibyte_is_not_small(UNUSED void **state)
{
    add(posix_of(shared_file(MIB, 500, true)));
    expect("");
    add(posix_of(shared_file(128 * KIB, 500, true)));
    expect("small_requests");

    struct dw_posix garbled = posix_of(shared_file(MIB, 500, true));
    memset(&garbled.accesses, 0xff, sizeof garbled.accesses);
    add(garbled);
    expect("");

    struct dw_posix mixed = posix_of(shared_file(MIB, 500, true));
    mixed.write_sizes[6] = 1; /* so that the mean says nothing */
    add(mixed);
    expect("");
}

static void sparse_reads_are_not_repeated_ones(UNUSED void **state)
{
    struct dw_posix record = posix_of(shared_file(4 * MIB, 500, false));
    record.max_byte_read = 320 * GIB;
    add(record);
    expect("");

    record = posix_of(shared_file(4 * MIB, 500, false));
    record.max_byte_read = (2 * GIB) - 1;
    add(record);
    const struct diagnosis d = judge();
    assert_int_equal(d.findings.count, 1);
    assert_string_equal(
        d.findings.items->evidence,
        "30.0 GiB had been read before. One file's 2.00 GiB were read 16 times over.");
}

static void a_habit_that_costs_nothing_is_no_finding(UNUSED void **state)
{
    add(posix_of(shared_file(4 * KIB, 20, true)));
    assert_string_equal(judge().verdict, "little_io");
    start(NULL);

    struct dw_activity chatter = { darshan_writer_name(writer, "/scratch/log"), 0 };
    chatter.write = (struct dw_transfer){ 100 * MIB, 100, 1, 900, 3 };
    add(posix_of(chatter));
    add(posix_of(shared_file(16 * MIB, 500, true)));
    assert_string_equal(judge().verdict, "no_cause_found");
}

static void findings_come_worst_first(UNUSED void **state)
{
    struct dw_activity a = shared_file(4 * KIB, 200, true);
    a.meta_s = 400;
    add(posix_of(a));
    expect("metadata_time small_requests");
    a = shared_file(4 * KIB, 400, true);
    a.meta_s = 200;
    add(posix_of(a));
    expect("small_requests metadata_time");
}

static void a_lone_writer_is_not_charged_for_everyones_opens(UNUSED void **state)
{
    struct dw_posix record = posix_of(shared_file(16 * MIB, 1, true));
    record.timers.write_s = 500;
    record.timers.meta_s = 50 * RANKS;
    record.timers.spread.slowest_s = 501;
    record.ranks.slowest_bytes = record.bytes_written;
    add(record);
    expect("imbalance");
}

static void tiny_files_are_not_told_to_buffer(UNUSED void **state)
{
    for (int i = 0; i < 4800; i++) {
        struct dw_activity a = {
            darshan_writer_name(writer, arena_printf(&memory, "/scratch/%d", i)), i % RANKS
        };
        a.read = (struct dw_transfer){ 8 * KIB, 4 * KIB, 1, 2, 0.2 };
        add(posix_of(a));
    }
    expect("small_files");
}

static void syncs_imbalance_and_exchange(UNUSED void **state)
{
    struct dw_posix record = posix_of(shared_file(4 * MIB, 500, true));
    record.fsyncs = record.writes;
    add(record);
    expect("frequent_syncs");

    struct dw_activity alone = shared_file(16 * MIB, 500, true);
    alone.rank = 0;
    add(posix_of(alone));
    expect("imbalance");

    /* The same, as the aggregator of a collective write. */
    struct dw_activity all = shared_file(16 * MIB, 510, true);
    all.is_collective = true;
    add(posix_of(alone));
    add_mpiio(all);
    expect("");

    add(posix_of(shared_file(16 * MIB, 100, true)));
    add_mpiio(all);
    expect("mpiio_overhead");
}

static const char *striping_command(const char *name, int64_t ost_count)
{
    start(NULL);
    add_striped(name, 1);
    input.conditions.ost_count = ost_count;
    const struct diagnosis d = judge();
    return d.findings.count ? d.findings.items->command : "";
}

static void the_striping_command_fits_and_is_safe_to_paste(UNUSED void **state)
{
    assert_string_equal(striping_command("/scratch/run/out", 0),
                        "lfs setstripe -c 16 /scratch/run");
    assert_string_equal(striping_command("/scratch/run/out", 6), "lfs setstripe -c 6 /scratch/run");
    assert_string_equal(striping_command("/scratch/run/out", 2), "");
    assert_string_equal(striping_command("/scratch/out", 0), "lfs setstripe -c 16 FOLDER");
    assert_string_equal(striping_command("/scratch/$(id) \033/out", 0),
                        "lfs setstripe -c 16 FOLDER");
}

static void plant(struct abnormal_ost ost, double mib_per_s)
{
    add_striped("/scratch/run/out", 8);
    *vec_push(&memory, &input.conditions.osts) = ost;
    if (mib_per_s > 0)
        input.history = (struct history){ NULL, 10, mib_per_s, 100, 95, 105 };
}

static void a_sick_ost_counts_if_it_was_used_and_the_run_was_slow(UNUSED void **state)
{
    plant((struct abnormal_ost){ 3, 95 }, 40);
    const struct diagnosis d = judge();
    assert_string_equal(d.findings.items->code, "full_ost");
    assert_true(fabs(d.findings.items->cost_s - (0.6 * d.io_s)) < 0.01);
    start(NULL);

    plant((struct abnormal_ost){ 9, 95 }, 40);
    expect("");
    plant((struct abnormal_ost){ 3, 89 }, 40);
    expect("");
    plant((struct abnormal_ost){ 3, 95 }, 99);
    expect("");
    plant((struct abnormal_ost){ 3, .is_degraded = true }, 40);
    expect("degraded_ost");
    plant((struct abnormal_ost){ 3, .server_osts = 4, .usual_osts = 2 }, 0);
    assert_string_equal(judge().findings.items->severity, "possible");
}

static void crowd(double others_bytes)
{
    add(posix_of(shared_file(16 * MIB, 500, true)));
    input.conditions.no_traffic = NULL;
    input.conditions.ost_count = 100;
    input.conditions.own_bytes = 32.0 * GIB;
    input.conditions.others_bytes = others_bytes;
    input.conditions.traffic_s = RUN_S;
}

static void being_outweighed_on_an_idle_system_is_no_contention(UNUSED void **state)
{
    crowd(500.0 * GIB);
    expect("");
    crowd(50000.0 * GIB);
    expect("contention");
    crowd(500.0 * GIB);
    input.history = (struct history){ NULL, 10, 40, 100, 95, 105, .had_low_coverage = true };
    expect("contention");
}

static void timers_that_are_no_numbers_clear_nobody(UNUSED void **state)
{
    struct dw_posix record = posix_of(shared_file(4 * KIB, 500, true));
    record.timers.spread.slowest_s = NAN;
    add(record);
    const struct diagnosis d = judge();
    assert_string_equal(d.verdict, "unknown");
    assert_string_equal(d.caveats.items->code, "bad_timers");
}

static void assert_sound(const char *text)
{
    if (strstr(text, "nan") || strstr(text, "inf") || strstr(text, "(null)"))
        fail_msg("%s", text);
    assert_string_equal(text, plain_text(&memory, text));
}

static struct dw_transfer random_transfer(uint64_t *seed)
{
    const int64_t bytes = (int64_t)random_below(seed, UINT64_C(1) << random_below(seed, 40));
    const int64_t request_bytes =
        1 + (int64_t)random_below(seed, UINT64_C(1) << random_below(seed, 26));
    return (struct dw_transfer){ bytes, request_bytes, 1, 2,
                                 bytes ? (double)random_below(seed, 400) : 0 };
}

static void add_random_record(uint64_t *seed)
{
    struct dw_activity a = { darshan_writer_name(writer, arena_printf(&memory, "/scratch/d/%d",
                                                                      (int)random_below(seed, 4))),
                             (int64_t)random_below(seed, 4) - 1, RANKS };
    a.read = random_transfer(seed);
    a.write = random_transfer(seed);
    a.opens = (int64_t)random_below(seed, 2000);
    a.meta_s = (double)random_below(seed, 100);
    a.straggler_s = (double)random_below(seed, 300);
    a.is_random = random_below(seed, 2);
    a.is_collective = random_below(seed, 2);
    add(posix_of(a));
    if (random_below(seed, 3) == 0)
        add_mpiio(a);
}

static void no_finding_costs_more_than_the_io_took(UNUSED void **state)
{
    uint64_t seed = 6;
    size_t findings = 0;
    for (int round = 0; round < 300; round++, start(NULL)) {
        for (uint64_t left = 1 + random_below(&seed, 5); left > 0; left--)
            add_random_record(&seed);
        const struct diagnosis d = judge();
        double limit_s = d.io_s;
        assert_true(d.io_s >= 0 && d.io_s <= RUN_S);
        assert_sound(d.overview);
        vec_each(const struct finding, finding, &d.findings) {
            assert_true(finding->cost_s >= 0.02 * RUN_S && finding->cost_s <= limit_s);
            assert_false(names_contain(&d.passed, finding->code));
            assert_sound(finding->evidence);
            assert_sound(finding->remedy);
            limit_s = finding->cost_s;
            findings++;
        }
    }
    assert_true(findings > 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(exactly_one_mebibyte_is_not_small, start),
        cmocka_unit_test_setup(sparse_reads_are_not_repeated_ones, start),
        cmocka_unit_test_setup(a_habit_that_costs_nothing_is_no_finding, start),
        cmocka_unit_test_setup(findings_come_worst_first, start),
        cmocka_unit_test_setup(a_lone_writer_is_not_charged_for_everyones_opens, start),
        cmocka_unit_test_setup(tiny_files_are_not_told_to_buffer, start),
        cmocka_unit_test_setup(syncs_imbalance_and_exchange, start),
        cmocka_unit_test_setup(the_striping_command_fits_and_is_safe_to_paste, start),
        cmocka_unit_test_setup(a_sick_ost_counts_if_it_was_used_and_the_run_was_slow, start),
        cmocka_unit_test_setup(being_outweighed_on_an_idle_system_is_no_contention, start),
        cmocka_unit_test_setup(timers_that_are_no_numbers_clear_nobody, start),
        cmocka_unit_test_setup(no_finding_costs_more_than_the_io_took, start),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&memory);
    return failures;
}
