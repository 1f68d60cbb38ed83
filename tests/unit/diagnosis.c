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

static void begin_log(int64_t run_s, const char *mounts)
{
    writer = darshan_writer_new(
        &memory, &(struct dw_job){ 1, 1000, RANKS, START_S, START_S + run_s, "app", mounts });
}

static int start(UNUSED void **state)
{
    arena_free(&memory);
    begin_log(RUN_S, NULL);
    input = (struct diagnosis_input){
        .has_started = true,
        .is_over = true,
        .job_s = RUN_S,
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
        profile_add(&profile, log, "log", (struct run_interval){ START_S, START_S + RUN_S }, &err),
        0);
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

static bool has_remark(const struct remarks *remarks, const char *code)
{
    vec_each(const struct remark, remark, remarks)
        if (strcmp(remark->code, code) == 0)
            return true;
    return false;
}

/* The names of the lists that have the code. */
static const char *outcome_of(const struct diagnosis *d, const char *code)
{
    return arena_printf(&memory, "%s%s%s%s%s", names_contain(&d->passed, code) ? "passed" : "",
                        has_remark(&d->cheap, code) ? "cheap" : "",
                        has_remark(&d->explained, code) ? "explained" : "",
                        has_remark(&d->not_applicable, code) ? "not_applicable" : "",
                        has_remark(&d->unchecked, code) ? "unchecked" : "");
}

static void assert_has(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("'%s' lacks '%s'", text ? text : "", part);
}

static void assert_between(double value, double least, double most)
{
    if (!(value >= least && value <= most))
        fail_msg("%g is not between %g and %g", value, least, most);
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

static void add_layout(uint64_t id, size_t stripes)
{
    static const int64_t osts[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
    darshan_writer_lustre(writer, id, DW_ALL_RANKS, MIB, osts, stripes);
}

static void add_striped(const char *name, size_t stripes)
{
    struct dw_activity a = shared_file(16 * MIB, 300, true);
    a.id = darshan_writer_name(writer, name);
    add(posix_of(a));
    add_layout(a.id, stripes);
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
    add(posix_of(shared_file(4 * KIB, 8, true)));
    assert_string_equal(judge().verdict, "little_io");
    start(NULL);

    struct dw_activity chatter = { darshan_writer_name(writer, "/scratch/log"), 0 };
    chatter.write = (struct dw_transfer){ 100 * MIB, 100, 1, 900, 3 };
    add(posix_of(chatter));
    add(posix_of(shared_file(16 * MIB, 500, true)));
    const struct diagnosis d = judge();
    assert_string_equal(d.verdict, "no_cause_found");
    assert_string_equal(outcome_of(&d, "small_requests"), "cheap");
    assert_string_equal(outcome_of(&d, "random_access"), "passed");
    assert_string_equal(outcome_of(&d, "no_collectives"), "not_applicable");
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

/* Kinds of run whose cause is known. */

static struct dw_posix with_strides(struct dw_posix record, int64_t gap_bytes)
{
    record.consec_reads = record.consec_writes = 0;
    record.strides = (struct dw_top4){ { gap_bytes }, { record.reads + record.writes - RANKS } };
    return record;
}

/* Rank 0 makes all the requests below the collective calls of `all`. */
static struct dw_posix aggregator_of(struct dw_activity all, int64_t request_bytes, double busy_s)
{
    all.is_collective = true;
    add_mpiio(all);
    all.rank = 0;
    all.write.request_bytes = request_bytes;
    all.write.busy_s = busy_s;
    return posix_of(all);
}

static void a_short_run_is_examined(UNUSED void **state)
{
    for (int is_strided = 0; is_strided < 2; is_strided++, start(NULL)) {
        begin_log(4, NULL);
        struct dw_activity a = shared_file(2 * KIB, is_strided ? 3 : 0.4, false);
        a.read.bytes = 200 * MIB;
        add(is_strided ? with_strides(posix_of(a), 30 * KIB) : posix_of(a));
        const struct diagnosis d = judge();
        assert_int_equal(d.findings.count, is_strided);
        assert_string_equal(outcome_of(&d, "small_requests"), "cheap");
        assert_has(is_strided ? d.findings.items->evidence : d.headline,
                   is_strided ? "most often by 30.0 KiB" : "examined, and is fine");
    }
}

static void large_requests_and_aggregators_may_stride(UNUSED void **state)
{
    add(with_strides(posix_of(shared_file(8 * MIB, 500, true)), 120 * MIB));
    expect("");
    add(with_strides(aggregator_of(shared_file(16 * MIB, 510, true), 512 * KIB, 500), MIB));
    expect("");
}

static void habits_that_multiply_each_cost_nearly_all(UNUSED void **state)
{
    struct dw_activity a = shared_file(2 * KIB, 500, true);
    a.write.bytes = 100 * MIB;
    struct dw_posix record = posix_of(a);
    record.fsyncs = record.writes;
    add(record);
    const struct diagnosis d = judge();
    assert_int_equal(d.findings.count, 2);
    assert_between(d.findings.items[1].cost_s, 0.95 * d.io_s, d.io_s);
    assert_string_equal(outcome_of(&d, "misaligned_writes"), "cheap");
}

static void small_writes_save_no_more_than_one_ost_allows(UNUSED void **state)
{
    struct dw_activity a = shared_file(KIB, 500, true);
    a.write.bytes = 300 * GIB;
    add(posix_of(a));
    add_layout(a.id, 1);
    const struct diagnosis d = judge();
    assert_int_equal(d.findings.count, 2);
    assert_string_equal(d.findings.items[0].code, "small_requests");
    assert_between(d.findings.items[0].cost_s, d.io_s - 301, d.io_s - 299);
    assert_string_equal(d.findings.items[1].after, "small_requests");
    assert_between(d.findings.items[1].cost_s, 280, 300);
}

static void gaps_that_mpiio_fills_are_named(UNUSED void **state)
{
    struct dw_posix record = aggregator_of(shared_file(16 * MIB, 800, true), MIB, 100);
    record.writes = record.write_sizes[4] = record.reads = record.read_sizes[0] = 4 * record.writes;
    record.bytes_written *= 4;
    record.rw_switches = (2 * record.writes) - 1;
    record.timers.read_s = 200;
    add(record);
    const struct diagnosis d = judge();
    assert_int_equal(d.findings.count, 1);
    assert_string_equal(d.findings.items->code, "read_modify_write");
    assert_has(d.findings.items->evidence, "32.0 GiB it wrote 128 GiB, 4.0 times");
    assert_between(d.findings.items->cost_s, 600, 750);
    assert_string_equal(outcome_of(&d, "mpiio_overhead"), "explained");
    assert_int_equal(d.write_bytes, 32 * GIB);
}

static void one_stripe_explains_the_wait_and_the_lone_writer(UNUSED void **state)
{
    begin_log(RUN_S, "overlay\t/"); /* the Lustre record must do as proof */
    const struct dw_activity all = shared_file(16 * MIB, 700, true);
    add(aggregator_of(all, MIB, 250));
    add_layout(all.id, 1);
    const struct diagnosis d = judge();
    assert_int_equal(d.findings.count, 1);
    assert_string_equal(d.findings.items->code, "narrow_striping");
    assert_between(d.findings.items->cost_s, 600, 700);
    assert_string_equal(outcome_of(&d, "mpiio_overhead"), "explained");
    assert_string_equal(outcome_of(&d, "imbalance"), "explained");
}

static void a_file_that_posix_lost_is_known_by_mpiio(UNUSED void **state)
{
    struct dw_activity a = shared_file(16 * MIB, 700, true);
    a.is_collective = true;
    add_mpiio(a);
    add_layout(a.id, 1);
    a.rank = 3;
    a.write = (struct dw_transfer){ 400, 40, 1, 2, 1 };
    add(posix_of(a));
    darshan_writer_mark_partial(writer, DW_POSIX);
    const struct diagnosis d = judge();
    assert_int_equal(d.write_bytes, 32 * GIB);
    assert_string_equal(d.findings.items->code, "narrow_striping");
    assert_string_equal(outcome_of(&d, "small_files"), "unchecked");
}

static void what_was_rewritten_is_not_read_again(UNUSED void **state)
{
    struct dw_activity a = shared_file(MIB, 100, true);
    a.read = a.write;
    struct dw_posix record = posix_of(a);
    record.max_byte_read = record.max_byte_written = (8 * GIB) - 1;
    add(record);
    add_layout(a.id, 8);
    expect("");
}

static void well_tuned_collective_io_is_healthy(UNUSED void **state)
{
    struct dw_activity all = shared_file(32 * MIB, 800, true);
    all.write.bytes = 400 * GIB;
    add(aggregator_of(all, 16 * MIB, 400));
    expect("");
}

static void collectives_are_never_promised(UNUSED void **state)
{
    for (int64_t gib = 32; gib <= 1024; gib *= 32, start(NULL)) {
        struct dw_activity a = shared_file(300 * KIB, 500, true);
        a.write.bytes = gib * GIB;
        add(with_strides(posix_of(a), 4500 * KIB));
        add_mpiio(a);
        add_layout(a.id, 16);
        const struct diagnosis d = judge();
        assert_int_equal(d.findings.count, gib == 32); /* the other has a good rate */
        vec_each(const struct finding, finding, &d.findings)
            assert_null(finding->command);
    }
    const struct dw_activity large = shared_file(2 * MIB, 500, true);
    add(posix_of(large));
    add_mpiio(large);
    const struct diagnosis d = judge();
    assert_string_equal(d.findings.items->code, "no_collectives");
    assert_true(isnan(d.findings.items->cost_s));
}

static void advice_that_was_followed_is_not_given(UNUSED void **state)
{
    struct dw_activity all = shared_file(MIB, 510, true);
    all.id = darshan_writer_name(writer, "/scratch/run/out.nc4");
    all.write.bytes = GIB;
    add(with_strides(aggregator_of(all, 200, 500), 3000));
    const struct diagnosis d = judge();
    assert_int_equal(d.findings.count, 1);
    assert_string_equal(d.findings.items->code, "strided");
    assert_has(d.findings.items->remedy, "already gathers");
    assert_has(d.findings.items->remedy, "nc_put_vara");
    assert_null(d.findings.items->command);
}

static void seeks_in_a_stream_are_no_metadata(UNUSED void **state)
{
    struct dw_activity a = { darshan_writer_name(writer, "/scratch/table"), 0, .meta_s = 300 };
    a.read = (struct dw_transfer){ 4 * GIB, 8, 1, 2, 60 };
    struct dw_stdio record = dw_stdio_of(&a);
    record.seeks = record.reads;
    for (record.rank = 0; record.rank < RANKS; record.rank++)
        darshan_writer_stdio(writer, &record);
    const struct diagnosis d = judge();
    assert_int_equal(d.findings.count, 1);
    assert_string_equal(d.findings.items->code, "stdio");
    assert_has(d.findings.items->remedy, "in one piece with a single fread");
    assert_between(d.findings.items->cost_s, 340, 360);
}

static void tiny_hdf5_reads_are_metadata_if_their_sizes_vary(UNUSED void **state)
{
    for (int varies = 0; varies < 2; varies++, start(NULL)) {
        struct dw_activity a = shared_file(512, 200, false);
        a.id = darshan_writer_name(writer, "/scratch/run/in.h5");
        a.read.bytes = 100 * MIB;
        struct dw_posix record = posix_of(a);
        record.accesses.counts[0] /= varies ? 3 : 1;
        add(record);
        add_mpiio(a);
        const struct diagnosis d = judge();
        assert_int_equal(d.findings.count, 1);
        assert_string_equal(d.findings.items->code, varies ? "hdf5_metadata" : "small_requests");
        assert_has(d.findings.items->command,
                   varies ? "all_coll_metadata_ops" : "H5Pset_dxpl_mpio");
    }
}

static void add_slow_open(const char *name, int64_t bytes, double meta_s)
{
    struct dw_activity a = { darshan_writer_name(writer, name), 0, .meta_s = meta_s };
    a.read = (struct dw_transfer){ bytes, 16 * MIB, 1, 2, 0.001 };
    add(posix_of(a));
}

static void waiting_on_a_pipe_is_no_io(UNUSED void **state)
{
    add_slow_open("/scratch/work/cmd.fifo", 50, 900);
    add_slow_open("/scratch/work/pipe_7", 50, 900);
    const struct diagnosis d = judge();
    assert_string_equal(d.verdict, "little_io");
    assert_string_equal(d.caveats.items->code, "pipes");

    static const char *const files[] = { "pipeline", "pipe_flow.dat", "pipe_7" };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        start(NULL);
        add_slow_open(arena_printf(&memory, "/scratch/%s", files[i]), i == 2 ? 2 * MIB : 50, 900);
        expect("metadata_time");
    }
}

static void imports_are_not_the_jobs_small_files(UNUSED void **state)
{
    for (int i = 0; i < 1200; i++)
        add_slow_open(arena_printf(&memory, "/scratch/env/site-packages/m%d.py", i), KIB, 0.1);
    const struct diagnosis d = judge();
    assert_int_equal(d.findings.count, 1);
    assert_string_equal(d.findings.items->title, "Importing code");
    assert_string_equal(outcome_of(&d, "small_files"), "passed");
    assert_between(d.imports.bytes, 1200 * KIB, 1200 * KIB);
}

static void the_dearest_files_are_named_in_order(UNUSED void **state)
{
    for (int rank = 0; rank < RANKS; rank++) {
        for (int file = 0; file < 9; file++) {
            struct dw_activity a = {
                darshan_writer_name(writer, arena_printf(&memory, "/scratch/%d", file)), rank
            };
            a.write = (struct dw_transfer){ 10 * MIB, KIB, 1, 2, 10 + (file * 4 % 9) };
            add(posix_of(a));
        }
    }
    const struct diagnosis d = judge();
    assert_string_equal(names_join(&memory, &d.findings.items->files, " "),
                        "/scratch/2 /scratch/4 /scratch/6 /scratch/8 /scratch/1");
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
            const bool is_priced = !isnan(finding->cost_s);
            assert_between(is_priced ? finding->cost_s : finding->at_most_s, 0.02 * RUN_S,
                           is_priced ? limit_s : d.io_s);
            assert_string_equal(outcome_of(&d, finding->code), "");
            assert_in_range(finding->files.count, 1, 4);
            assert_sound(finding->evidence);
            assert_sound(finding->remedy);
            limit_s = is_priced ? finding->cost_s : 0;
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
        cmocka_unit_test_setup(a_short_run_is_examined, start),
        cmocka_unit_test_setup(large_requests_and_aggregators_may_stride, start),
        cmocka_unit_test_setup(habits_that_multiply_each_cost_nearly_all, start),
        cmocka_unit_test_setup(small_writes_save_no_more_than_one_ost_allows, start),
        cmocka_unit_test_setup(gaps_that_mpiio_fills_are_named, start),
        cmocka_unit_test_setup(one_stripe_explains_the_wait_and_the_lone_writer, start),
        cmocka_unit_test_setup(a_file_that_posix_lost_is_known_by_mpiio, start),
        cmocka_unit_test_setup(what_was_rewritten_is_not_read_again, start),
        cmocka_unit_test_setup(well_tuned_collective_io_is_healthy, start),
        cmocka_unit_test_setup(collectives_are_never_promised, start),
        cmocka_unit_test_setup(advice_that_was_followed_is_not_given, start),
        cmocka_unit_test_setup(seeks_in_a_stream_are_no_metadata, start),
        cmocka_unit_test_setup(tiny_hdf5_reads_are_metadata_if_their_sizes_vary, start),
        cmocka_unit_test_setup(waiting_on_a_pipe_is_no_io, start),
        cmocka_unit_test_setup(imports_are_not_the_jobs_small_files, start),
        cmocka_unit_test_setup(the_dearest_files_are_named_in_order, start),
        cmocka_unit_test_setup(no_finding_costs_more_than_the_io_took, start),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&memory);
    return failures;
}
