/* job_stats, from the text that simulated servers print to what each id is found to have done. */
#include "tests/unit/unit.h"

#include "common/out.h"
#include "resolvers/jobstats/deltas.h"

enum {
    TARGETS = 3,
    IDS = 6,
    PERIOD_S = 300,
    CLEANUP_S = 600,
    STEP_S = 20,
    WRITE_US = 70,
    RUN_S = 6 * 3600
};

enum release {
    RELEASE_2_10, /* whole seconds, and no start_time */
    RELEASE_2_15_0,
    RELEASE_2_16,
    RELEASES,
};

struct simulated_entry {
    int64_t start_s; /* 0 if there is no entry */
    int64_t last_s;
    int64_t writes, least, most, bytes, punches;
};

struct server {
    enum release release;
    struct simulated_entry entries[IDS];
};

/* By id. */
struct account_book {
    struct job_load loads[IDS];
};

static void serve(struct simulated_entry *entry, int64_t now_s, int64_t size,
                  struct job_load *truth)
{
    if (!entry->start_s)
        *entry = (struct simulated_entry){ .start_s = now_s };
    entry->last_s = now_s;
    if (size == 0) {
        entry->punches++;
        truth->other_ops++;
        return;
    }
    entry->least = entry->writes++ ? MIN(entry->least, size) : size;
    entry->most = MAX(entry->most, size);
    entry->bytes += size;
    truth->write_bytes += size;
    truth->write_ops++;
    operation_time_add(&truth->write_time, (struct operation_time){ 1, WRITE_US });
}

static void print_entry(struct out *out, enum release release, int id,
                        const struct simulated_entry *entry)
{
    const long long last = entry->last_s, start = entry->start_s;
    out_printf(out, release == RELEASE_2_16 ? "- job_id: \"\\x3%d\"\n" : "- job_id:   %d\n", id);
    if (release == RELEASE_2_10)
        out_printf(out, "  snapshot_time:   %lld\n", last);
    else if (release == RELEASE_2_15_0)
        out_printf(out,
                   "snapshot_time   : %lld.5 secs.nsecs\nstart_time      : %lld.25 secs.nsecs\n",
                   last, start);
    else
        out_printf(out, "  snapshot_time: %lld.5 secs.nsecs\n  start_time: %lld.25 secs.nsecs\n",
                   last, start);
    out_printf(out,
               "  write_bytes: { samples: %lld, unit: bytes, min:%lld, max:%lld, sum:%lld%s }\n",
               (long long)entry->writes, (long long)entry->least, (long long)entry->most,
               (long long)entry->bytes,
               release == RELEASE_2_16 ? ", sumsq: 18446744073709551615, hist: { 4K: 3 }" : "");
    out_printf(out, "  write: { samples: %lld, unit: usecs, min: 1, max: 1, sum: %lld }\n",
               (long long)entry->writes, (long long)entry->writes * WRITE_US);
    out_printf(out, "  punch: { samples: %lld, unit:  reqs }\n", (long long)entry->punches);
}

static void print_server(struct out *out, int target, const struct server *server)
{
    out_printf(out, "obdfilter.fs-OST%04x.job_stats=\njob_stats:\n", target);
    for (int id = 0; id < IDS; id++)
        if (server->entries[id].start_s)
            print_entry(out, server->release, id, &server->entries[id]);
}

/* Without a start_time, an entry that starts again between two samples can be told only if it has
 * less to show than before. So an old server's ids rest until a sample has seen them gone. */
static void run_step(struct server *server, bool is_resting[IDS], int64_t now_s, uint64_t *random,
                     struct account_book *truth)
{
    for (int id = 0; id < IDS; id++) {
        struct simulated_entry *entry = &server->entries[id];
        if (entry->start_s && now_s - entry->last_s > CLEANUP_S) {
            *entry = (struct simulated_entry){ 0 };
            is_resting[id] = server->release == RELEASE_2_10;
        }
        if (!is_resting[id] && random_below(random, 4 + 10 * (uint64_t)id) == 0)
            serve(entry, now_s, (int64_t)random_below(random, 4) << 30, &truth->loads[id]);
    }
}

/* A server may miss a sample, but not two running, or an entry could come and go unseen. */
static void simulate(uint64_t seed, struct out *out, struct account_book *truth)
{
    struct server servers[TARGETS] = { 0 };
    bool is_resting[TARGETS][IDS] = { 0 }, missed_last[TARGETS] = { 0 };
    for (int target = 0; target < TARGETS; target++)
        servers[target].release = (enum release)random_below(&seed, RELEASES);

    for (int64_t now_s = STEP_S; now_s <= RUN_S; now_s += STEP_S) {
        if (now_s % PERIOD_S == 0)
            out_printf(out, "BEGIN %lld\n", (long long)now_s);
        for (int target = 0; target < TARGETS; target++) {
            run_step(&servers[target], is_resting[target], now_s, &seed, truth);
            if (now_s % PERIOD_S)
                continue;
            missed_last[target] = !missed_last[target] && now_s < RUN_S && !random_below(&seed, 5);
            if (missed_last[target])
                continue;
            print_server(out, target, &servers[target]);
            memset(is_resting[target], 0, sizeof is_resting[target]);
        }
    }
}

struct audit {
    struct delta_tracker tracker;
    int64_t at_s;
    struct account_book found;
};

static void post(void *context, const struct job_stats_target *target)
{
    struct audit *audit = context;
    const struct target_delta delta =
        delta_tracker_update(&audit->tracker, target->id.name, audit->at_s, target);
    vec_each(const struct job_delta, growth, &delta.jobs) {
        assert_in_range(growth->id[0], '0', '0' + IDS - 1);
        job_load_add(&audit->found.loads[growth->id[0] - '0'], &growth->load);
    }
}

static struct account_book audit_log(struct slice text)
{
    struct error err;
    struct audit audit = { 0 };
    AUTO_INPUT struct input *in = input_from_memory(text, "log", NULL, &err);
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    while (stamped_log_next(&log, &err) > 0) {
        audit.at_s = log.at_s;
        const struct job_stats_query query = { .visit = post, .context = &audit };
        assert_int_equal(job_stats_read(&log, &query, &err), 0);
    }
    assert_int_equal(in->rejected, 0);
    delta_tracker_free(&audit.tracker);
    return audit.found;
}

static void nothing_is_lost_or_counted_twice(UNUSED void **state)
{
    for (uint64_t seed = 1; seed <= 60; seed++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct out out = out_to_memory(&arena);
        struct account_book truth = { 0 };
        simulate(seed, &out, &truth);
        const struct account_book found = audit_log(out_contents(&out));
        assert_true(truth.loads[IDS - 1].write_bytes > 0);
        if (memcmp(&found, &truth, sizeof truth) != 0)
            fail_msg("the books differ for seed %d", (int)seed);
    }
}

#define READING(stamp, snapshot, figures)                                          \
    "BEGIN " #stamp "\nobdfilter.fs-OST0000.job_stats=\njob_stats:\n- job_id: 0\n" \
    "snapshot_time: " #snapshot "\nwrite_bytes: { " figures " }\n"

static int64_t written_in(const char *text)
{
    return audit_log(slice_of(text)).loads[0].write_bytes;
}

static void a_restart_shows_in_the_extremes(UNUSED void **state)
{
    assert_int_equal(written_in(READING(1, 1, "samples: 1, min: 5, max: 5, sum: 5")
                                    READING(2, 2, "samples: 2, min: 8, max: 8, sum: 16")),
                     21);
    assert_int_equal(written_in(READING(1, 1, "samples: 1, min: 5, max: 5, sum: 5")
                                    READING(2, 2, "samples: 4, min: 2, max: 2, sum: 8")),
                     13);
}

static void a_reading_that_was_overtaken_is_no_restart(UNUSED void **state)
{
    assert_int_equal(written_in(READING(1, 9, "samples: 2, min: 5, max: 5, sum: 10")
                                    READING(2, 8, "samples: 1, min: 5, max: 5, sum: 5")
                                        READING(3, 10, "samples: 3, min: 5, max: 5, sum: 15")),
                     15);
}

#define WITHOUT_BYTES(stamp)                                           \
    "BEGIN " #stamp "\nobdfilter.fs-OST0000.job_stats=\n- job_id: 0\n" \
    "punch: { samples: " #stamp " }\n"

static void a_line_that_stays_lost_takes_nothing_away(UNUSED void **state)
{
    const char *const log = READING(1, 1, "samples: 1, min: 5, max: 5, sum: 5") WITHOUT_BYTES(3000)
        WITHOUT_BYTES(6000) WITHOUT_BYTES(9000);
    assert_int_equal(written_in(log), 5);
}

#define TWIN "- job_id: 0\nwrite_bytes: { samples: 1, min: 2, max: 2, sum: 2 }\n"

static void ids_that_look_alike_are_kept_apart(UNUSED void **state)
{
    assert_int_equal(written_in(READING(1, 1, "samples: 1, min: 5, max: 5, sum: 5")
                                    TWIN READING(2, 1, "samples: 1, min: 5, max: 5, sum: 5") TWIN),
                     7);
}

#define ON_MDT(stamp, lines) "BEGIN " #stamp "\nmdt.fs-MDT0000.job_stats=\n- job_id: 0\n" lines
#define TIMED(name, samples, sum) \
    "  " name ": { samples: " #samples ", unit: usecs, min: 1, max: 9, sum: " #sum " }\n"

static void times_add_up_over_the_operations_and_survive_a_lost_line(UNUSED void **state)
{
    const char *const log = ON_MDT(1, TIMED("open", 2, 50) TIMED("close", 1, 7))
        ON_MDT(2, TIMED("close", 2, 9)) ON_MDT(3, TIMED("open", 3, 60) TIMED("close", 2, 9));
    const struct job_load load = audit_log(slice_of(log)).loads[0];
    assert_int_equal(load.metadata_ops, 5);
    assert_int_equal(load.metadata_time.samples, 5);
    assert_int_equal(load.metadata_time.sum_us, 69);

    const char *const untimed = ON_MDT(1, "  open: { samples: 4, unit: reqs }\n");
    assert_int_equal(audit_log(slice_of(untimed)).loads[0].metadata_time.samples, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_lost_or_counted_twice),
        cmocka_unit_test(a_restart_shows_in_the_extremes),
        cmocka_unit_test(a_reading_that_was_overtaken_is_no_restart),
        cmocka_unit_test(a_line_that_stays_lost_takes_nothing_away),
        cmocka_unit_test(ids_that_look_alike_are_kept_apart),
        cmocka_unit_test(times_add_up_over_the_operations_and_survive_a_lost_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
