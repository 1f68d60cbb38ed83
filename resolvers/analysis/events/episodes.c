#include "resolvers/analysis/events/episodes.h"

#include <stdio.h>

/* A day's first sample of health comes within this time, even if they are taken hourly. */
#define FIRST_SAMPLE_S (65 * MINUTE_S)

#define SURGE_PAUSE_S (5 * MINUTE_S) /* does not end it */
#define SURGE_LEAST_S (8 * MINUTE_S) /* well over one sample of job_stats */

void episodes_add_finding(struct arena *arena, struct episodes *episodes, struct window day,
                          const struct health_episode *finding)
{
    const struct window during = finding->during;
    const bool is_open = finding->is_open || during.end_s >= day.end_s;
    struct episode episode = {
        .status = finding->status,
        .during = during,
        .peak = finding->peak,
        .usual = NAN,
        .peak_s = finding->peak_s,
        .is_open = is_open,
        .earliest_s = during.start_s <= day.start_s + FIRST_SAMPLE_S
                          ? MIN(during.start_s, day.start_s - 1)
                          : during.start_s,
        .latest_s = is_open ? day.end_s + FIRST_SAMPLE_S : during.end_s,
        .is_unusual = true,
        .raised_s = MISSING,
    };
    snprintf(episode.code, sizeof episode.code, "%s", finding->code);
    snprintf(episode.unit, sizeof episode.unit, "%s", finding->unit ? finding->unit : "");
    if (finding->subjects.count == 0)
        *vec_push(arena, episodes) = episode;
    vec_each(const char *const, subject, &finding->subjects) {
        snprintf(episode.subject, sizeof episode.subject, "%s", *subject);
        *vec_push(arena, episodes) = episode;
    }
}

struct episode episode_of_run(const char *code, const char *unit, struct window day,
                              const struct raised_run *run)
{
    /* The interval that spans midnight is known only to the day in which it ends. */
    const bool spans_midnight =
        run->ends_the_day && run->during.end_s >= day.end_s - FIRST_SAMPLE_S;
    struct episode episode = {
        .status = HEALTH_WARN,
        .during = run->during,
        .peak = run->peak,
        .usual = run->usual,
        .peak_s = run->peak_s,
        .is_open = run->ends_the_day,
        .earliest_s = run->during.start_s - SURGE_PAUSE_S - 1,
        .latest_s = (spans_midnight ? day.end_s : run->during.end_s) + SURGE_PAUSE_S,
        .is_unusual = run->is_unusual,
        .raised_s = run->during.end_s - run->during.start_s,
    };
    snprintf(episode.code, sizeof episode.code, "%s", code);
    snprintf(episode.unit, sizeof episode.unit, "%s", unit);
    return episode;
}

static int by_kind(const struct episode *a, const struct episode *b)
{
    const int order = strcmp(a->code, b->code);
    return order ? order : strcmp(a->subject, b->subject);
}

static int by_kind_and_start(const void *left, const void *right)
{
    const struct episode *a = left, *b = right;
    const int order = by_kind(a, b);
    return order ? order : COMPARE(a->during.start_s, b->during.start_s);
}

/* Of days until full, fewer are worse. Of equal peaks, the first counts. */
static bool has_worse_peak(const struct episode *a, const struct episode *b)
{
    if (a->peak == b->peak)
        return a->peak_s < b->peak_s;
    return strcmp(a->unit, "days") == 0 ? a->peak < b->peak : a->peak > b->peak;
}

void episode_take_worst(struct episode *into, const struct episode *other)
{
    into->status = MAX(into->status, other->status);
    into->doubt = MAX(into->doubt, other->doubt);
    if (has_worse_peak(other, into)) {
        into->peak = other->peak;
        into->peak_s = other->peak_s;
        into->usual = other->usual;
    }
}

static void extend(struct episode *episode, const struct episode *next)
{
    episode_take_worst(episode, next);
    if (next->during.end_s >= episode->during.end_s) {
        episode->during.end_s = next->during.end_s;
        episode->is_open = next->is_open;
        episode->latest_s = next->latest_s;
    }
    episode->is_unusual = episode->is_unusual || next->is_unusual;
    if (episode->raised_s != MISSING)
        episode->raised_s += next->raised_s;
}

void episodes_join(struct episodes *episodes)
{
    vec_sort(episodes, by_kind_and_start);
    size_t kept = 0;
    vec_each(const struct episode, next, episodes) {
        struct episode *last = kept ? &episodes->items[kept - 1] : NULL;
        if (last && by_kind(last, next) == 0 && next->during.start_s <= last->latest_s)
            extend(last, next);
        else
            episodes->items[kept++] = *next;
    }
    episodes->count = kept;
}

bool episode_is_event(const struct episode *episode)
{
    return episode->is_unusual &&
           (episode->raised_s == MISSING || episode->raised_s >= SURGE_LEAST_S);
}
