#include "resolvers/events/events.h"

#include "common/number.h"
#include "resolvers/events/culprits.h"
#include "resolvers/events/day.h"
#include "resolvers/storage/filesystems.h"

/* An episode that was open in a sample this recent is still going on. */
#define ONGOING_S (90 * MINUTE_S)

static const char *const doubts[] = {
    [DOUBT_UNREADABLE_HISTORY] = "judged without some days of history that could not be read",
    [DOUBT_SHORT_HISTORY] = "judged against fewer than three other days, so it may be routine",
    [DOUBT_NO_HISTORY] = "judged against its own day, as there is no history, so it may be routine",
    [DOUBT_NO_BASELINE] = "there is under an hour of history, so surges could not be judged",
};

struct event_query {
    struct request *req;
    struct arena *scratch;
    const char *fs;
    struct window window;
    const char *code; /* or NULL for all */
};

static bool is_failure(const struct episode *episode)
{
    return strcmp(episode->code, "source_failed") == 0;
}

static bool is_wanted(const struct event_query *query, const struct episode *episode)
{
    return !query->code || strcmp(episode->code, query->code) == 0 || is_failure(episode);
}

/* Joins the episodes and keeps those that may overlap the window. Returns the time in which
 * anything lies that could still be joined to those. */
static struct window keep_near(const struct event_query *query, struct episodes *episodes)
{
    struct window reach = query->window;
    size_t kept = 0;
    episodes_join(episodes);
    vec_each(const struct episode, episode, episodes) {
        if (!is_wanted(query, episode) || episode->earliest_s >= query->window.end_s ||
            episode->latest_s < query->window.start_s)
            continue;
        episodes->items[kept++] = *episode;
        if (is_failure(episode)) /* a source that is down would be waited for on every day */
            continue;
        reach.start_s = MIN(reach.start_s, episode->earliest_s);
        reach.end_s = MAX(reach.end_s, episode->latest_s + 1);
    }
    episodes->count = kept;
    return reach;
}

/* Reads the window's days, and then the days to either side for as long as an episode goes on. */
static int follow_input(const struct event_query *query, size_t input, struct episodes *all,
                        struct error *err)
{
    struct request *req = query->req;
    const int32_t today = day_of(req->now_s);
    const int32_t first = day_of(query->window.start_s), last = day_of(query->window.end_s - 1);
    struct episodes found = { 0 };
    for (int32_t day = first; day <= MIN(last, today); day++)
        if (episodes_of_day(req, query->scratch, query->fs, input, day, &found, err) < 0)
            return -1;

    for (int32_t day = first - 1; day >= first - EVENTS_FOLLOWED_DAYS; day--) {
        if (keep_near(query, &found).start_s >= day_start_s(day + 1))
            break;
        if (episodes_of_day(req, query->scratch, query->fs, input, day, &found, err) < 0)
            return -1;
    }
    for (int32_t day = last + 1; day <= MIN(last + EVENTS_FOLLOWED_DAYS, today); day++) {
        if (keep_near(query, &found).end_s <= day_start_s(day))
            break;
        if (episodes_of_day(req, query->scratch, query->fs, input, day, &found, err) < 0)
            return -1;
    }
    vec_each(const struct episode, episode, &found)
        *vec_push(query->scratch, all) = *episode;
    return 0;
}

static int by_times_and_code(const struct episode *a, const struct episode *b)
{
    if (a->during.start_s != b->during.start_s)
        return COMPARE(a->during.start_s, b->during.start_s);
    return a->during.end_s != b->during.end_s ? COMPARE(a->during.end_s, b->during.end_s)
                                              : strcmp(a->code, b->code);
}

static int in_order_shown(const void *left, const void *right)
{
    const struct episode *a = left, *b = right;
    const int order = by_times_and_code(a, b);
    return order ? order : strcmp(a->subject, b->subject);
}

/* An episode of one sample has no length. */
static bool is_in_window(const struct episode *episode, struct window window)
{
    return window_overlaps(episode->during, window) ||
           window_holds(window, episode->during.start_s);
}

/* `count` episodes that differ only in their subjects make one event. */
static struct event event_of(const struct event_query *query, const struct episode *episodes,
                             size_t count)
{
    struct request *req = query->req;
    struct episode worst = *episodes;
    struct names subjects = { 0 };
    for (size_t i = 0; i < count; i++) {
        episode_take_worst(&worst, &episodes[i]);
        if (*episodes[i].subject)
            names_add(req->arena, &subjects, arena_strdup(req->arena, episodes[i].subject));
    }
    const struct window followed = {
        day_start_s(day_of(query->window.start_s) - EVENTS_FOLLOWED_DAYS),
        day_window(day_of(query->window.end_s - 1) + EVENTS_FOLLOWED_DAYS).end_s,
    };
    const bool is_current = worst.is_open && worst.during.end_s >= req->now_s - ONGOING_S;
    if (is_current)
        request_is_live(req);
    struct event event = {
        .fs = query->fs,
        .code = arena_strdup(req->arena, worst.code),
        .status = worst.status,
        .during = worst.during,
        .began_earlier = worst.earliest_s < followed.start_s,
        .is_ongoing = is_current || worst.latest_s >= followed.end_s,
        .subjects = subjects,
        .peak = worst.peak,
        .unit = *worst.unit ? arena_strdup(req->arena, worst.unit) : NULL,
        .peak_s = worst.peak_s,
        .usual = worst.usual,
        .note = doubts[worst.doubt],
        .share_pct = NAN,
        .jobs_affected = MISSING,
        .node_hours = NAN,
    };
    if (event.began_earlier || worst.latest_s >= followed.end_s)
        event_add_note(req->arena, &event, "it was followed for only a month beyond this window");
    return event;
}

static int find_events(struct event_query query, struct events *events, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct episodes all = { 0 };
    query.scratch = &scratch;
    if (query.window.end_s > query.req->now_s)
        request_is_live(query.req);
    query.window.end_s = MIN(query.window.end_s, query.req->now_s + 1);
    if (query.window.start_s >= query.window.end_s)
        return 0;
    if (day_of(query.window.end_s - 1) - day_of(query.window.start_s) >= EVENTS_MAX_DAYS)
        return fail(err, EFBIG, "events are found for at most %d days; ask for a shorter window",
                    EVENTS_MAX_DAYS);

    for (size_t input = 0; input < EVENT_INPUTS; input++)
        if ((!query.code || event_input_has_code(input, query.code)) &&
            follow_input(&query, input, &all, err) < 0)
            return -1;
    keep_near(&query, &all); /* two inputs can show the same episode */
    vec_sort(&all, in_order_shown);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        const struct episode *episode = &all.items[first];
        while (end < all.count && by_times_and_code(episode, &all.items[end]) == 0)
            end++;
        if (episode_is_event(episode) && is_in_window(episode, query.window))
            *vec_push(query.req->arena, events) = event_of(&query, episode, end - first);
    }
    return 0;
}

static int by_start(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    if (a->during.start_s != b->during.start_s)
        return COMPARE(a->during.start_s, b->during.start_s);
    if (a->during.end_s != b->during.end_s)
        return COMPARE(a->during.end_s, b->during.end_s);
    const int order = strcmp(a->fs, b->fs);
    return order ? order : strcmp(a->code, b->code);
}

static int finish(struct arena *arena, struct events *events)
{
    vec_sort(events, by_start);
    vec_each(const struct event, event, events)
        if (event->note)
            names_add(arena, &events->notes,
                      arena_printf(arena, "%s on %s: %s", event->code, event->fs, event->note));
    names_sort_unique(&events->notes);
    return 0;
}

int events_with_code(struct request *req, const char *fs, const char *code, struct window window,
                     struct events *events, struct error *err)
{
    if (find_events((struct event_query){ req, NULL, fs, window, code }, events, err) < 0)
        return -1;
    return finish(req->arena, events);
}

int events_of_fs(struct request *req, const char *fs, struct window window, struct events *events,
                 struct error *err)
{
    return events_with_code(req, fs, NULL, window, events, err);
}

int events_of_site(struct request *req, struct window window, struct events *events,
                   struct error *err)
{
    struct names filesystems = { 0 };
    if (filesystems_list(req, &filesystems, err) < 0)
        return -1;
    vec_each(const char *, fs, &filesystems)
        if (find_events((struct event_query){ req, NULL, *fs, window }, events, err) < 0)
            return -1;
    vec_each(struct event, event, events)
        event_find_jobs(req, event, window);
    return finish(req->arena, events);
}

const char *event_peak_text(struct arena *arena, const struct event *event)
{
    const double peak = event->peak;
    if (!event->unit || !isfinite(peak))
        return NULL;
    if (strcmp(event->unit, "bytes_per_s") == 0)
        return arena_printf(arena, "%s/s", human_bytes(round(peak)).text);
    if (strcmp(event->unit, "ops_per_s") == 0)
        return arena_printf(arena, "%s ops/s", human_count(llround(fmin(peak, 1e18))).text);
    if (strcmp(event->unit, "pct") == 0)
        return arena_printf(arena, "%.1f%%", peak);
    if (strcmp(event->unit, "ratio") == 0)
        return arena_printf(arena, "%.0f times its peers", peak);
    const int length = (int)strlen(event->unit) - (peak == 1); /* "days", "targets" or "servers" */
    return arena_printf(arena, "%.*f %.*s", peak != round(peak), peak, length, event->unit);
}
