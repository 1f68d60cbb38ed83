#include "resolvers/analysis/health/tracker.h"

#include "common/out.h"

#include <math.h>
#include <stdio.h>

struct health_tracker *health_tracker_new(struct arena *arena, const struct health_limits *limits,
                                          const struct window *window, int64_t now_s)
{
    struct health_tracker *tracker = arena_new(arena, struct health_tracker);
    tracker->arena = arena;
    tracker->limits = limits;
    tracker->is_present = !window;
    tracker->now_s = now_s;
    tracker->window.start_s = window ? window->start_s : now_s;
    tracker->window.end_s = window ? MAX(MIN(window->end_s, now_s), window->start_s) : now_s;
    tracker->used_bytes = tracker->total_bytes = MISSING;
    tracker->current = tracker->fresh;
    for (size_t input = 0; input < HEALTH_INPUTS; input++)
        tracker->coverage[input].newest_s = MISSING;
    for (size_t id = 0; id < HEALTH_CHECKS; id++)
        tracker->fresh[id].during = tracker->stale[id].during = (struct window){ MISSING, MISSING };
    return tracker;
}

int64_t health_max_age_s(const struct health_tracker *tracker, enum health_input input)
{
    return tracker->limits->max_age_ms[input] / 1000;
}

bool health_ignores_input(const struct health_tracker *tracker, enum health_input input)
{
    return names_contain(&tracker->limits->ignored_inputs, health_input_name(input));
}

bool health_ignores_target(const struct health_tracker *tracker, const char *name)
{
    return names_contain(&tracker->limits->ignored_targets, name);
}

void health_begin_sample(struct health_tracker *tracker, enum health_input input,
                         struct window covered)
{
    struct health_coverage *coverage = &tracker->coverage[input];
    const struct window gap = { MAX(coverage->newest_s, tracker->window.start_s), covered.start_s };
    if (gap.end_s - gap.start_s > coverage->longest_gap.end_s - coverage->longest_gap.start_s)
        coverage->longest_gap = gap;
    coverage->is_expected = true;
    coverage->newest_s = MAX(coverage->newest_s, covered.end_s);

    /* A clock that is far ahead would keep its last sample fresh for as long. */
    const bool is_stale =
        llabs(tracker->now_s - coverage->newest_s) > health_max_age_s(tracker, input);
    tracker->current = tracker->is_present && is_stale ? tracker->stale : tracker->fresh;
}

/* The value, with its sign chosen so that more is always worse. */
static double severity_of(enum health_check_id id, double value)
{
    return health_checks[id].unit == HEALTH_DAYS ? -value : value;
}

enum health_status health_grade(const struct health_limits *limits, enum health_check_id id,
                                double value)
{
    const struct health_threshold *threshold = &limits->thresholds[id];
    if (severity_of(id, value) >= severity_of(id, threshold->crit))
        return HEALTH_CRIT;
    return severity_of(id, value) >= severity_of(id, threshold->warn) ? HEALTH_WARN : HEALTH_OK;
}

void health_add_subject(struct health_tracker *tracker, enum health_check_id id,
                        const char *subject)
{
    struct health_check_state *state = &tracker->current[id];
    if (map_add(tracker->arena, &state->subject_set, slice_of(subject)))
        names_add(tracker->arena, &state->subjects, plain_text(tracker->arena, subject));
}

void health_observe(struct health_tracker *tracker, enum health_check_id id,
                    struct health_observation seen)
{
    struct health_check_state *state = &tracker->current[id];
    if (isnan(seen.value))
        return;
    if (!state->has_value || severity_of(id, seen.value) > severity_of(id, state->worst.value)) {
        snprintf(state->worst_subject, sizeof state->worst_subject, "%s",
                 seen.subject ? seen.subject : "");
        state->worst = seen;
        state->worst.subject = state->worst_subject;
        state->has_value = true;
    }
    if (health_checks[id].is_overall || health_grade(tracker->limits, id, seen.value) == HEALTH_OK)
        return;
    if (seen.subject)
        health_add_subject(tracker, id, seen.subject);
    if (state->during.start_s == MISSING || seen.at_s - seen.span_s < state->during.start_s)
        state->during.start_s = seen.at_s - seen.span_s;
    state->during.end_s = MAX(state->during.end_s, seen.at_s);
}
