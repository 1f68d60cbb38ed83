/* Taking samples in. The report is made in health_judge.c. */
#include "resolvers/analysis/health/tracker.h"

#include "common/out.h"

#include <math.h>
#include <stdio.h>

struct health_watch *health_watch_new(struct arena *arena, const struct health_limits *limits,
                                      const struct window *window, int64_t now_s)
{
    struct health_watch *watch = arena_new(arena, struct health_watch);
    watch->arena = arena;
    watch->limits = limits;
    watch->is_present = !window;
    watch->now_s = now_s;
    watch->window.start_s = window ? window->start_s : now_s;
    watch->window.end_s = window ? MAX(MIN(window->end_s, now_s), window->start_s) : now_s;
    watch->used_bytes = watch->total_bytes = MISSING;
    watch->readings = watch->fresh;
    for (size_t feed = 0; feed < HEALTH_FEEDS; feed++)
        watch->coverage[feed].newest_s = MISSING;
    for (size_t id = 0; id < HEALTH_CHECKS; id++)
        watch->fresh[id].during = watch->stale[id].during = (struct window){ MISSING, MISSING };
    return watch;
}

int64_t health_max_age_s(const struct health_watch *watch, enum health_feed feed)
{
    return watch->limits->max_age_ms[feed] / 1000;
}

bool health_ignores_feed(const struct health_watch *watch, enum health_feed feed)
{
    return names_contain(&watch->limits->ignored_feeds, health_feed_name(feed));
}

bool health_ignores_target(const struct health_watch *watch, const char *name)
{
    return names_contain(&watch->limits->ignored_targets, name);
}

void health_cover(struct health_watch *watch, enum health_feed feed, struct window covered)
{
    struct health_coverage *coverage = &watch->coverage[feed];
    const struct window gap = { MAX(coverage->newest_s, watch->window.start_s), covered.start_s };
    if (gap.end_s - gap.start_s > coverage->longest_gap.end_s - coverage->longest_gap.start_s)
        coverage->longest_gap = gap;
    coverage->is_expected = true;
    coverage->newest_s = MAX(coverage->newest_s, covered.end_s);

    /* A clock that is far ahead would keep its last sample fresh for as long. */
    const bool is_stale = llabs(watch->now_s - coverage->newest_s) > health_max_age_s(watch, feed);
    watch->readings = watch->is_present && is_stale ? watch->stale : watch->fresh;
}

/* Signed so that more is always worse. */
static double badness(enum health_check_id id, double value)
{
    return health_checks[id].unit == HEALTH_DAYS ? -value : value;
}

enum health_status health_grade(const struct health_limits *limits, enum health_check_id id,
                                double value)
{
    const struct health_threshold *threshold = &limits->thresholds[id];
    if (badness(id, value) >= badness(id, threshold->crit))
        return HEALTH_CRIT;
    return badness(id, value) >= badness(id, threshold->warn) ? HEALTH_WARN : HEALTH_OK;
}

void health_add_subject(struct health_watch *watch, enum health_check_id id, const char *subject)
{
    struct health_reading *reading = &watch->readings[id];
    if (map_add(watch->arena, &reading->blamed, slice_of(subject)))
        names_add(watch->arena, &reading->subjects, plain_text(watch->arena, subject));
}

void health_observe(struct health_watch *watch, enum health_check_id id,
                    struct health_observation seen)
{
    struct health_reading *reading = &watch->readings[id];
    if (isnan(seen.value))
        return;
    if (!reading->is_made || badness(id, seen.value) > badness(id, reading->worst.value)) {
        snprintf(reading->worst_subject, sizeof reading->worst_subject, "%s",
                 seen.subject ? seen.subject : "");
        reading->worst = seen;
        reading->worst.subject = reading->worst_subject;
        reading->is_made = true;
    }
    if (health_checks[id].is_overall || health_grade(watch->limits, id, seen.value) == HEALTH_OK)
        return;
    if (seen.subject)
        health_add_subject(watch, id, seen.subject);
    if (reading->during.start_s == MISSING || seen.at_s - seen.span_s < reading->during.start_s)
        reading->during.start_s = seen.at_s - seen.span_s;
    reading->during.end_s = MAX(reading->during.end_s, seen.at_s);
}
