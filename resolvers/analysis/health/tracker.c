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
    for (enum health_check_id id = 0; id < HEALTH_CHECKS; id++) {
        tracker->fresh[id].during = tracker->stale[id].during = (struct window){ MISSING, MISSING };
        tracker->inputs[id] = health_checks[id].input;
        tracker->faults[id] =
            (struct fault_log){ arena, id, 2 * health_max_age_s(tracker, tracker->inputs[id]) };
    }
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

void health_note_kind(struct health_tracker *tracker, enum storage_kind kind)
{
    tracker->kind = MAX(tracker->kind, kind);
}

/* A clock that is far ahead would keep its last sample fresh for as long. */
static void choose_states(struct health_tracker *tracker, enum health_input input, int64_t at_s)
{
    const bool is_stale = llabs(tracker->now_s - at_s) > health_max_age_s(tracker, input);
    tracker->current = tracker->is_present && is_stale ? tracker->stale : tracker->fresh;
}

void health_begin_figures(struct health_tracker *tracker, enum health_check_id id,
                          enum health_input input, int64_t at_s)
{
    tracker->inputs[id] = input;
    choose_states(tracker, input, at_s);
}

void health_begin_sample(struct health_tracker *tracker, enum health_input input,
                         struct window covered)
{
    struct health_coverage *coverage = &tracker->coverage[input];
    const struct window gap = { MAX(coverage->newest_s, tracker->window.start_s), covered.start_s };
    if (!tracker->is_present && gap.end_s - gap.start_s > health_max_age_s(tracker, input))
        *vec_push(tracker->arena, &coverage->gaps) = gap;
    coverage->is_expected = true;
    coverage->newest_s = MAX(coverage->newest_s, covered.end_s);
    choose_states(tracker, input, coverage->newest_s);
}

static void add_subject(struct health_tracker *tracker, struct health_check_state *state,
                        const char *subject)
{
    if (map_add(tracker->arena, &state->subject_set, slice_of(subject)))
        names_add(tracker->arena, &state->subjects, plain_text(tracker->arena, subject));
}

void health_count(struct health_tracker *tracker, enum health_check_id id,
                  struct health_observation seen)
{
    add_subject(tracker, &tracker->current[id], seen.subject);
    *vec_push(tracker->arena, &tracker->counted) = seen;
}

/* The subjects that were counted are at fault only if their number is. */
static void log_faults(struct health_tracker *tracker, enum health_check_id id,
                       struct health_observation seen, bool is_at_fault)
{
    struct fault_log *log = &tracker->faults[id];
    if (health_counts_subjects(id)) {
        fault_log_begin_sample(log, seen.at_s);
        for (size_t i = 0; is_at_fault && i < tracker->counted.count; i++) {
            struct health_observation one = tracker->counted.items[i];
            one.value = seen.value;
            fault_log_add(log, one);
        }
        tracker->counted.count = 0;
        fault_log_pass_others(log, seen.at_s);
    } else if (is_at_fault) {
        fault_log_add(log, seen);
    } else {
        fault_log_pass(log, seen.subject);
    }
}

void health_observe(struct health_tracker *tracker, enum health_check_id id,
                    struct health_observation seen)
{
    struct health_check_state *state = &tracker->current[id];
    if (isnan(seen.value))
        return;
    if (!state->has_value || health_is_worse(id, seen.value, state->worst.value)) {
        snprintf(state->worst_subject, sizeof state->worst_subject, "%s",
                 seen.subject ? seen.subject : "");
        state->worst = seen;
        state->worst.subject = state->worst_subject;
        state->has_value = true;
    }
    if (health_checks[id].is_overall)
        return;
    const bool is_at_fault = health_grade(tracker->limits, id, seen.value) != HEALTH_OK;
    log_faults(tracker, id, seen, is_at_fault);
    if (!is_at_fault)
        return;
    if (seen.subject)
        add_subject(tracker, state, seen.subject);
    if (state->during.start_s == MISSING || seen.at_s - seen.span_s < state->during.start_s)
        state->during.start_s = seen.at_s - seen.span_s;
    state->during.end_s = MAX(state->during.end_s, seen.at_s);
}
