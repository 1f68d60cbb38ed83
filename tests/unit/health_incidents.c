/* Random incidents in random samples: each is found at its time, and nothing else is. */
#include "tests/unit/unit.h"

#include "resolvers/analysis/health/peers.h"
#include "resolvers/analysis/health/tracker.h"

#define START_S INT64_C(1709596800)
#define STEP_S INT64_C(300)
#define SAMPLES 60
#define MAX_TARGETS 12
#define INCIDENTS 3

static const char *const names[MAX_TARGETS] = { "a", "b", "c", "d", "e", "f",
                                                "g", "h", "i", "j", "k", "l" };
static const struct window whole = { START_S, START_S + (SAMPLES * STEP_S) };

struct incident {
    size_t target;
    struct window during;
};

static struct health_tracker *new_tracker(struct arena *arena)
{
    struct health_limits *limits = arena_new(arena, struct health_limits);
    *limits = (struct health_limits){ .slow_latency_ms = 50, .slow_requests = 30 };
    for (size_t id = 0; id < HEALTH_CHECKS; id++)
        limits->thresholds[id] = health_checks[id].defaults;
    for (size_t input = 0; input < HEALTH_INPUTS; input++)
        limits->max_age_ms[input] = 5400 * 1000;
    return health_tracker_new(arena, limits, &whole, whole.end_s + DAY_S);
}

static int64_t random_s(uint64_t *seed, int64_t least_s, int64_t most_s)
{
    return least_s + (int64_t)random_below(seed, (uint64_t)(most_s - least_s));
}

/* Each lies within its own quarter of the time. The last quarter has none. */
static size_t plant(uint64_t *seed, size_t targets, struct incident incidents[INCIDENTS])
{
    const size_t count = random_below(seed, INCIDENTS + 1);
    for (size_t i = 0; i < count; i++) {
        const int64_t start_s =
            START_S + ((int64_t)i * 15 * STEP_S) + random_s(seed, 2 * STEP_S, 4 * STEP_S);
        incidents[i] = (struct incident){
            random_below(seed, targets),
            { start_s, start_s + random_s(seed, 4 * STEP_S, 8 * STEP_S) },
        };
    }
    return count;
}

static void assert_episodes(const struct health_tracker *tracker, const char *code,
                            const struct incident *incidents, size_t count)
{
    const struct health_report report = health_report_make(tracker, "fs");
    assert_int_equal(report.episodes.count, count);
    for (size_t i = 0; i < count; i++) {
        const struct health_episode *episode = &report.episodes.items[i];
        assert_string_equal(episode->code, code);
        assert_int_equal(episode->subjects.count, 1);
        assert_string_equal(episode->subjects.items[0], names[incidents[i].target]);
        assert_true(llabs(episode->during.start_s - incidents[i].during.start_s) <= 2 * STEP_S);
        assert_true(llabs(episode->during.end_s - incidents[i].during.end_s) <= 2 * STEP_S);
        assert_in_range(episode->peak_s, episode->during.start_s, episode->during.end_s);
        assert_false(episode->is_open);
    }
}

static void each_incident_is_one_episode_although_samples_are_lost(UNUSED void **state)
{
    uint64_t seed = 3;
    for (int round = 0; round < 500; round++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct health_tracker *tracker = new_tracker(&arena);
        struct incident incidents[INCIDENTS];
        const size_t count = plant(&seed, 2, incidents);
        bool was_lost = false;
        for (int64_t at_s = whole.start_s; at_s < whole.end_s; at_s += STEP_S) {
            was_lost = !was_lost && random_below(&seed, 5) == 0;
            if (was_lost && random_below(&seed, 2))
                continue;
            struct health_observation all = { at_s };
            health_begin_sample(tracker, HEALTH_SPACE, (struct window){ at_s, at_s });
            for (size_t i = 0; i < count && !was_lost; i++)
                if (window_holds(incidents[i].during, at_s)) {
                    all = (struct health_observation){ at_s, 1, names[incidents[i].target] };
                    health_count(tracker, CHECK_DEGRADED, all);
                }
            health_observe(tracker, CHECK_DEGRADED, all);
        }
        assert_episodes(tracker, "target_degraded", incidents, count);
    }
}

static void observe(void *tracker, const struct health_observation *seen)
{
    health_observe(tracker, CHECK_SLOW, *seen);
}

static double share_of(struct window part, struct window interval)
{
    const struct window common = window_common(part, interval);
    return (double)MAX(common.end_s - common.start_s, 0) / (double)STEP_S;
}

/* Every site has a time in which all targets are slow and busy, a target with large requests, and a
 * target with a few very slow ones. Half of the sites read their servers at different times. */
static void only_a_target_that_is_slower_than_its_peers_is_found(UNUSED void **state)
{
    uint64_t seed = 4;
    for (int round = 0; round < 300; round++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct health_tracker *tracker = new_tracker(&arena);
        struct peers peers = { &arena, tracker->limits, observe, tracker };
        const size_t targets = 5 + random_below(&seed, MAX_TARGETS - 4);
        const int64_t stagger_s = random_below(&seed, 2) ? 0 : STEP_S / (int64_t)targets;
        const int64_t busy_s = START_S + random_s(&seed, 47 * STEP_S, 59 * STEP_S);
        const struct window busy = { busy_s, busy_s + (6 * STEP_S) };
        struct incident incidents[INCIDENTS];
        const size_t count = plant(&seed, targets - 2, incidents);

        for (int64_t start_s = whole.start_s; start_s < whole.end_s; start_s += STEP_S)
            for (size_t target = 0; target < targets; target++) {
                const int64_t since_s = start_s + ((int64_t)target * stagger_s);
                const struct window during = { since_s, since_s + STEP_S };
                const double load = share_of(busy, during), size = target == targets - 1 ? 256 : 1;
                double latency_s = 1e-3 * (1 + (double)random_below(&seed, 100) / 100);
                double requests = 100 + (double)random_below(&seed, 1000) + (1e5 * load);
                latency_s *= size * (load > 0 ? 500 : 1);
                for (size_t i = 0; i < count; i++)
                    if (incidents[i].target == target)
                        latency_s += 0.9 * share_of(incidents[i].during, during);
                if (target == targets - 2) {
                    requests = 5;
                    latency_s = 20;
                }
                const struct request_times writes = { requests, requests * latency_s,
                                                      requests * size * 65536 };
                peers_add(&peers,
                          &(struct target_latency){
                              names[target], TARGET_DATA, during, { [REQUEST_WRITE] = writes } });
            }
        peers_finish(&peers);
        assert_episodes(tracker, "slow_target", incidents, count);
    }
}

int main(void)
{
    zone_use("UTC");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_incident_is_one_episode_although_samples_are_lost),
        cmocka_unit_test(only_a_target_that_is_slower_than_its_peers_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
