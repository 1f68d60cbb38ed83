/* The tracker against a plain calculation on the same random samples. */
#include "tests/unit/unit.h"

#include "resolvers/analysis/health/tracker.h"

#include <math.h>

#define START_S INT64_C(1709596800)
#define MAX_AGE_S INT64_C(5400)

static struct health_limits default_limits(void)
{
    struct health_limits limits = { 0 };
    for (size_t id = 0; id < HEALTH_CHECKS; id++)
        limits.thresholds[id] = health_checks[id].defaults;
    for (size_t input = 0; input < HEALTH_INPUTS; input++)
        limits.max_age_ms[input] = MAX_AGE_S * 1000;
    return limits;
}

/* Every check is in exactly one list, and the findings fall in rank. */
static void assert_is_whole(const struct health_report *report)
{
    for (size_t id = 0; id < HEALTH_CHECKS; id++) {
        int reasons = 0;
        vec_each(const struct health_finding, finding, &report->findings)
            reasons += strcmp(finding->code, health_checks[id].code) == 0;
        vec_each(const struct health_finding, finding, &report->passed)
            reasons += strcmp(finding->code, health_checks[id].code) == 0;
        vec_each(const struct health_skipped_check, omission, &report->unchecked)
            reasons += strcmp(omission->code, health_checks[id].code) == 0;
        assert_int_equal(reasons, 1);
    }
    enum health_status last = report->status;
    vec_each(const struct health_finding, finding, &report->findings) {
        assert_true(finding->status <= last && finding->remedy);
        last = finding->status;
    }
}

static enum health_status expected_status(double fullest, int64_t longest_gap_s)
{
    if (fullest >= 95)
        return HEALTH_CRIT;
    if (longest_gap_s > MAX_AGE_S)
        return HEALTH_UNKNOWN;
    return fullest >= 90 ? HEALTH_WARN : HEALTH_OK;
}

static void a_window_has_its_worst_sample_and_its_longest_gap(UNUSED void **state)
{
    const struct health_limits limits = default_limits();
    const struct window window = { START_S, START_S + (INT64_C(6) * HOUR_S) };
    size_t outcomes[HEALTH_STATUSES] = { 0 };
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct health_tracker *tracker =
            health_tracker_new(&arena, &limits, &window, window.end_s + 1);
        double fullest = 0;
        int64_t longest_gap_s = 0;
        for (int64_t at_s = window.start_s; at_s < window.end_s;) {
            const double pct = (double)random_below(&seed, 100);
            const int64_t gap_s = 600 * (1 + (int64_t)random_below(&seed, 10));
            health_begin_sample(tracker, HEALTH_SPACE, (struct window){ at_s, at_s });
            health_observe(tracker, CHECK_OST_FULL,
                           (struct health_observation){ at_s, pct, "OST0000" });
            health_observe(tracker, CHECK_OST_FULL,
                           (struct health_observation){ at_s, NAN, "OST0001" });
            fullest = fmax(fullest, pct);
            longest_gap_s = MAX(longest_gap_s, MIN(gap_s, window.end_s - at_s));
            at_s += gap_s;
        }
        const struct health_report report = health_report_make(tracker, "fs");
        assert_is_whole(&report);
        assert_int_equal(report.status, expected_status(fullest, longest_gap_s));
        assert_true(health_report_result(&report, "ost_full")->value == fullest);
        outcomes[report.status]++;
    }
    for (size_t status = 0; status < HEALTH_STATUSES; status++)
        assert_true(outcomes[status] > 0);
}

static void no_figure_of_a_stale_sample_is_believed(UNUSED void **state)
{
    const struct health_limits limits = default_limits();
    uint64_t seed = 2;
    for (int round = 0; round < 1000; round++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct health_tracker *tracker = health_tracker_new(&arena, &limits, NULL, START_S);
        const enum health_check_id id = (enum health_check_id)random_below(&seed, HEALTH_CHECKS);
        const int64_t age_s = MAX_AGE_S - 1 + (int64_t)random_below(&seed, 3);
        const struct health_observation observation = { START_S - age_s,
                                                        (double)random_below(&seed, 101), "x" };
        health_begin_sample(tracker, health_checks[id].input,
                            (struct window){ observation.at_s, observation.at_s });
        health_observe(tracker, id, observation);

        const struct health_report report = health_report_make(tracker, "fs");
        const bool is_stale = age_s > MAX_AGE_S;
        assert_is_whole(&report);
        assert_int_equal(report.status,
                         is_stale ? HEALTH_UNKNOWN : health_grade(&limits, id, observation.value));
        assert_int_equal(!health_report_result(&report, health_checks[id].code), is_stale);
    }
}

static void a_target_that_has_only_a_number_is_called_a_target(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct health_check *check = &health_checks[CHECK_INODES];
    const struct health_observation worst = { .value = 99, .subject = "1", .left = 5 };
    const struct health_facts facts = { &arena, check, &worst, &(struct names){ 0 },
                                        .kind = STORAGE_TARGETS };
    assert_string_equal(check->describe(&facts),
                        "Target 1 has used 99.0% of its inodes, with 5 left.");
}

int main(void)
{
    zone_use("UTC");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_target_that_has_only_a_number_is_called_a_target),
        cmocka_unit_test(a_window_has_its_worst_sample_and_its_longest_gap),
        cmocka_unit_test(no_figure_of_a_stale_sample_is_believed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
