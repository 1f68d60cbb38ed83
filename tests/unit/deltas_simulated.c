/* Simulated Lustre counters, with skipped entries, expiry, restarts and lost samples.
 *
 * The truth is what each entry had written when a sample last showed it, since no reader can know
 * of later work. With a start_time the totals must equal it. Without one they must equal it for
 * every id but those that meet one of the two cases in can_be_told(). */
#include "tests/unit/unit.h"

#include "resolvers/jobstats/deltas.h"

enum {
    IDS = 8,
    STEP_S = 20,
    RUN_S = 5 * HOUR_S,
    MAX_READINGS = RUN_S / MINUTE_S,
    EPOCH_S = 1700000000,
};

enum stamps {
    BOTH_TIMES,    /* Lustre 2.15 and later */
    SNAPSHOT_TIME, /* earlier releases */
    NO_TIMES,      /* Prometheus */
    KINDS_OF_STAMPS,
};

struct entry {
    int64_t start_s; /* 0 if there is none */
    int64_t worked_s, writes, bytes;
};

struct simulated_id {
    struct entry live, shown; /* the latter as a sample last had it */
    int64_t shown_s, absent_s;
    int64_t truth_bytes;
    bool is_busy, is_ambiguous;
};

struct reading {
    int64_t at_s;
    struct job_stats_entry entries[IDS];
    size_t count;
};

struct simulation {
    uint64_t random;
    enum stamps stamps;
    struct simulated_id ids[IDS];
    struct reading readings[MAX_READINGS];
    size_t count;
    size_t skips; /* of entries that were alive */
};

static bool one_in(struct simulation *simulation, uint64_t count)
{
    return random_below(&simulation->random, count) == 0;
}

static void run_step(struct simulation *simulation, int64_t now_s)
{
    const bool server_restarts = one_in(simulation, 600);
    for (size_t i = 0; i < IDS; i++) {
        struct simulated_id *id = &simulation->ids[i];
        if (server_restarts || now_s - id->live.worked_s > DELTAS_CLEANUP_S)
            id->live = (struct entry){ 0 };
        id->is_busy ^= one_in(simulation, 60);
        if (!id->is_busy)
            continue;
        id->live.start_s = id->live.start_s ? id->live.start_s : now_s;
        id->live.worked_s = now_s;
        id->live.writes++;
        id->live.bytes += 1 + (int64_t)random_below(&simulation->random, 1000000);
    }
}

/* Whether samples without a start_time show if the entry is the one that was last shown. They do
 * not for a live entry that changed while absent, if it could have expired by the last sample that
 * lacked it. Nor do they for a new entry that has passed the old totals, unless a sample lacked it
 * after the old one was sure to be seen as idle. */
static bool can_be_told(const struct simulation *simulation, const struct simulated_id *id)
{
    const bool was_absent = id->absent_s > id->shown_s;
    if (id->live.start_s == id->shown.start_s)
        return !was_absent || id->live.bytes == id->shown.bytes ||
               id->absent_s - id->shown.worked_s < DELTAS_CLEANUP_S;
    const int64_t idle_from_s = simulation->stamps == NO_TIMES ? id->shown_s : id->shown.worked_s;
    return id->live.bytes < id->shown.bytes || id->live.writes < id->shown.writes ||
           !id->shown.start_s || (was_absent && id->absent_s - idle_from_s >= DELTAS_CLEANUP_S);
}

static void take_sample(struct simulation *simulation, int64_t now_s)
{
    static const char *const names[IDS] = { "0", "1", "2", "3", "4", "5", "6", "7" };
    struct reading *reading = &simulation->readings[simulation->count++];
    reading->at_s = now_s;
    for (size_t i = 0; i < IDS; i++) {
        struct simulated_id *id = &simulation->ids[i];
        if (!id->live.start_s || one_in(simulation, 15)) {
            simulation->skips += id->live.start_s != 0;
            id->absent_s = now_s;
            continue;
        }
        id->is_ambiguous |= simulation->stamps != BOTH_TIMES && !can_be_told(simulation, id);
        id->truth_bytes +=
            id->live.bytes - (id->live.start_s == id->shown.start_s ? id->shown.bytes : 0);
        id->shown = id->live;
        id->shown_s = now_s;

        struct job_stats_entry *entry = &reading->entries[reading->count++];
        *entry = job_stats_blank(names[i]);
        entry->counters[JOB_STATS_WRITE_BYTES] = id->live.bytes;
        entry->counters[JOB_STATS_WRITE_OPS] = id->live.writes;
        entry->start_s = simulation->stamps == BOTH_TIMES ? id->live.start_s : MISSING;
        entry->snapshot_s = simulation->stamps == NO_TIMES ? MISSING : id->live.worked_s;
    }
}

static struct simulation *simulate(struct arena *arena, uint64_t seed)
{
    struct simulation *simulation = arena_new(arena, struct simulation);
    simulation->random = seed;
    simulation->stamps = (enum stamps)(seed % KINDS_OF_STAMPS);
    const int64_t period_s = one_in(simulation, 2) ? MINUTE_S : 5 * MINUTE_S;
    int64_t down_until_s = 0;
    for (int64_t now_s = EPOCH_S + STEP_S; now_s <= EPOCH_S + RUN_S; now_s += STEP_S) {
        run_step(simulation, now_s);
        if (one_in(simulation, 2000))
            down_until_s = now_s + (int64_t)random_below(&simulation->random, 7200);
        if ((now_s - EPOCH_S) % period_s == 0 && now_s > down_until_s && !one_in(simulation, 10))
            take_sample(simulation, now_s);
    }
    return simulation;
}

/* Replays from the time `from_s`, and adds up the deltas from the reading numbered `first` on. */
static void replay(struct simulation *simulation, int64_t from_s, size_t first, int64_t bytes[IDS])
{
    AUTO_DELTA_TRACKER struct delta_tracker tracker = { 0 };
    for (size_t i = 0; i < simulation->count; i++) {
        struct reading *reading = &simulation->readings[i];
        if (reading->at_s < from_s)
            continue;
        const struct job_stats_target target = { "fs", .id.role = TARGET_DATA,
                                                 .entries = { reading->entries, reading->count } };
        const struct target_delta delta =
            delta_tracker_update(&tracker, "OST0000", reading->at_s, &target);
        vec_each(const struct job_delta, job, &delta.jobs)
            bytes[job->id[0] - '0'] += i >= first ? job->load.write_bytes : 0;
    }
}

static void totals_are_true_wherever_samples_can_tell(UNUSED void **state)
{
    size_t compared[KINDS_OF_STAMPS] = { 0 }, skips = 0;
    for (uint64_t seed = 1; seed <= 600; seed++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct simulation *simulation = simulate(&arena, seed);
        int64_t bytes[IDS] = { 0 };
        replay(simulation, 0, 0, bytes);
        skips += simulation->skips;
        for (size_t i = 0; i < IDS; i++) {
            const struct simulated_id *id = &simulation->ids[i];
            compared[simulation->stamps] += !id->is_ambiguous;
            if (!id->is_ambiguous && bytes[i] != id->truth_bytes)
                fail_msg("seed %d, id %zu: %lld bytes, not %lld", (int)seed, i, (long long)bytes[i],
                         (long long)id->truth_bytes);
        }
    }
    assert_true(skips > 10000);
    assert_int_equal(compared[BOTH_TIMES], 200 * IDS);
    assert_true(compared[SNAPSHOT_TIME] > 100 * (size_t)IDS);
    assert_true(compared[NO_TIMES] > 100 * (size_t)IDS);
}

static void a_window_is_the_same_wherever_the_replay_began(UNUSED void **state)
{
    for (uint64_t seed = 1; seed <= 150; seed++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct simulation *simulation = simulate(&arena, seed);
        for (size_t first = 1; first < simulation->count; first += 13) {
            int64_t from_start[IDS] = { 0 }, from_near[IDS] = { 0 };
            replay(simulation, 0, first, from_start);
            const struct reading *start = &simulation->readings[first - 1];
            const int64_t until_s = start->at_s - DELTAS_REPLAY_S;
            while (start > simulation->readings && start->at_s >= until_s)
                start--;
            replay(simulation, start->at_s, first, from_near);
            assert_memory_equal(from_start, from_near, sizeof from_start);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_are_true_wherever_samples_can_tell),
        cmocka_unit_test(a_window_is_the_same_wherever_the_replay_began),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
