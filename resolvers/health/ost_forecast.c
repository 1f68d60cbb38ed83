#include "resolvers/health/ost_forecast.h"

#include "resolvers/request/subrequest.h"

#include <math.h>

#define PERIODS 4 /* into which the last day is cut */
#define PERIOD_S (DAY_S / PERIODS)

/* The samples that are kept, each list newest first. The distant ones are read only for an OST that
 * seems to be filling. */
enum {
    RECENT = 0, /* a period apart or more */
    DISTANT = PERIODS + 2,
    TREND = DISTANT + 2, /* before it, two that are a day and two days older than the recent ones */
    KEPT,
};

struct ost_history {
    double used[KEPT]; /* NAN if a sample lacked it */
};

struct ost_forecast {
    const struct health_query *query;
    struct map positions;
    VEC(struct ost_history) osts;
    int64_t at_s[KEPT];    /* MISSING for no sample */
    int64_t distant_for_s; /* the time of the recent sample that the distant ones precede */
};

/* The last day, as of one sample. */
struct day {
    const struct fullness_sample *sample;
    size_t newest, oldest; /* the recent samples that cut it into periods */

    /* Of all OSTs together, once they are needed. */
    bool has_sums;
    double net_bytes, left_bytes;
    double lost_bytes; /* by those that shrank */
    double losers_pct; /* how full those were before, weighted by their loss */
};

struct ost_forecast *ost_forecast_new(const struct health_query *query)
{
    struct ost_forecast *forecast = arena_new(query->tracker->arena, struct ost_forecast);
    *forecast = (struct ost_forecast){ query, .distant_for_s = MISSING };
    for (size_t slot = 0; slot < KEPT; slot++)
        forecast->at_s[slot] = MISSING;
    return forecast;
}

static bool has_figures(const struct fullness_target *target)
{
    return target->id.role == TARGET_DATA && target->used != MISSING && target->total > 0;
}

static struct ost_history *history_of(struct ost_forecast *forecast, const char *name)
{
    struct arena *arena = forecast->query->tracker->arena;
    const size_t at = map_intern(arena, &forecast->positions, slice_of(name), forecast->osts.count);
    if (at == forecast->osts.count) {
        struct ost_history *history = vec_push(arena, &forecast->osts);
        for (size_t slot = 0; slot < KEPT; slot++)
            history->used[slot] = NAN;
    }
    return &forecast->osts.items[at];
}

static void keep(struct ost_forecast *forecast, size_t slot, const struct fullness_sample *sample)
{
    forecast->at_s[slot] = sample->at_s;
    vec_each(struct ost_history, history, &forecast->osts)
        history->used[slot] = NAN;
    vec_each(const struct fullness_target, target, &sample->targets)
        if (has_figures(target))
            history_of(forecast, target->id.name)->used[slot] = (double)target->used;
}

static void keep_earlier(struct ost_forecast *forecast, size_t slot, int64_t at_s)
{
    AUTO_SUBREQUEST struct subrequest sub = { .outer = forecast->query->req };
    struct fullness_sample sample;
    if (!health_earlier_space(subrequest_begin(&sub), forecast->query->fs, at_s, &sample))
        sample = (struct fullness_sample){ MISSING };
    keep(forecast, slot, &sample);
}

static void read_last_day(struct ost_forecast *forecast, int64_t at_s)
{
    int64_t after_s = at_s;
    for (size_t slot = RECENT; slot < PERIODS && after_s > at_s - DAY_S; slot++) {
        const int64_t period_s = at_s - ((int64_t)(slot + 1) * PERIOD_S);
        keep_earlier(forecast, slot, MIN(period_s, after_s - 1));
        after_s = forecast->at_s[slot];
    }
}

static void keep_as_newest(struct ost_forecast *forecast, const struct fullness_sample *sample)
{
    memmove(forecast->at_s + 1, forecast->at_s, (DISTANT - 1) * sizeof *forecast->at_s);
    vec_each(struct ost_history, history, &forecast->osts)
        memmove(history->used + 1, history->used, (DISTANT - 1) * sizeof *history->used);
    keep(forecast, RECENT, sample);
}

static void read_distant(struct ost_forecast *forecast, const struct day *day)
{
    const int64_t oldest_s = forecast->at_s[day->oldest];
    if (forecast->distant_for_s == oldest_s)
        return;
    forecast->distant_for_s = oldest_s;
    keep_earlier(forecast, DISTANT, oldest_s - DAY_S);
    keep_earlier(forecast, DISTANT + 1, oldest_s - (2 * DAY_S));
    keep_earlier(forecast, TREND,
                 day->sample->at_s - (forecast->query->tracker->limits->trend_span_ms / 1000));
}

/* An OST's use at one time. */
struct point {
    int64_t at_s;
    double used;
};

static struct point point_of(struct ost_forecast *forecast, const struct fullness_target *target,
                             size_t slot)
{
    return (struct point){ forecast->at_s[slot],
                           history_of(forecast, target->id.name)->used[slot] };
}

/* In bytes a day, or NAN. */
static double rate_between(struct point before, struct point after)
{
    if (isnan(before.used) || isnan(after.used) || after.at_s <= before.at_s)
        return NAN;
    return (after.used - before.used) * DAY_S / (double)(after.at_s - before.at_s);
}

/* The rate that the OST kept up in every period, or in all but one of a whole day's, and 0 if it
 * has stopped growing. One large file, or noise, is growth in only some. */
static double steady_rate(const struct ost_forecast *forecast, const struct day *day,
                          const struct ost_history *history, struct point now)
{
    double least = INFINITY, next = INFINITY;
    size_t periods = 0;
    for (size_t slot = day->newest; slot <= day->oldest; slot++) {
        const struct point before = { forecast->at_s[slot], history->used[slot] };
        const double rate = rate_between(before, now);
        if (isnan(rate))
            continue;
        if (periods++ == 0 && rate <= 0)
            return 0;
        next = fmin(next, fmax(least, rate));
        least = fmin(least, rate);
        now = before;
    }
    return periods < PERIODS ? least : next;
}

static double left_of(const struct fullness_target *target)
{
    return fullness_left(target->avail, target->total, target->used);
}

static void sum_day(struct ost_forecast *forecast, struct day *day)
{
    if (day->has_sums)
        return;
    day->has_sums = true;
    vec_each(const struct fullness_target, target, &day->sample->targets) {
        const double before =
            has_figures(target) ? point_of(forecast, target, day->oldest).used : (double)NAN;
        if (isnan(before))
            continue;
        const double lost = before - (double)target->used;
        day->net_bytes -= lost;
        day->left_bytes += left_of(target);
        if (lost <= 0)
            continue;
        day->lost_bytes += lost;
        day->losers_pct +=
            (100 * before / (double)target->total - day->losers_pct) * lost / day->lost_bytes;
    }
}

static enum health_status grade(const struct ost_forecast *forecast, double left, double rate)
{
    return health_grade(forecast->query->tracker->limits, CHECK_OST_TIME_UNTIL_FULL,
                        rate > 0 ? left / rate : (double)INFINITY);
}

/* The growth, in bytes a day, that can be expected to go on; or NAN. */
static double lasting_rate(struct ost_forecast *forecast, struct day *day,
                           const struct fullness_target *target, double left)
{
    const struct ost_history *history = history_of(forecast, target->id.name);
    const struct point now = { day->sample->at_s, (double)target->used };
    const struct point start = { forecast->at_s[day->oldest], history->used[day->oldest] };
    const double net = rate_between(start, now);
    if (isnan(net))
        return NAN;
    double rate = fmin(net, steady_rate(forecast, day, history, now));
    if (grade(forecast, left, net) == HEALTH_OK)
        return rate;

    /* Rebalancing moves data from fuller OSTs to emptier ones, and ends when they meet. */
    const double gained_bytes = now.used - start.used;
    sum_day(forecast, day);
    if (2 * day->lost_bytes >= gained_bytes && fullness_pct(target) < day->losers_pct)
        return 0;

    /* Growth in bursts counts if it has come on each of three days. */
    read_distant(forecast, day);
    const struct point day_before = point_of(forecast, target, DISTANT);
    const double second = rate_between(day_before, start);
    const double third = rate_between(point_of(forecast, target, DISTANT + 1), day_before);
    if (second > 0 && third > 0)
        rate = fmax(rate, fmin(net, fmin(second, third)));

    /* An OST that was about as full `trend_span` ago is being purged. One that fills at about the
     * pace of the file system may only have had a busy day. Either goes by the longer trend. */
    const struct point long_ago = point_of(forecast, target, TREND);
    const bool is_purged = now.used - long_ago.used < gained_bytes / 2;
    const bool keeps_pace = 2 * left * day->net_bytes > day->left_bytes * gained_bytes;
    return (is_purged || keeps_pace) && grade(forecast, left, rate) != HEALTH_CRIT
               ? fmin(rate, rate_between(long_ago, now))
               : rate;
}

static void observe_osts(struct ost_forecast *forecast, const struct fullness_sample *sample)
{
    const int64_t *at_s = forecast->at_s;
    struct day day = { sample };
    day.oldest = day.newest = at_s[RECENT] > sample->at_s - PERIOD_S;
    while (day.oldest < DISTANT && at_s[day.oldest] > sample->at_s - DAY_S)
        day.oldest++;
    if (day.oldest == DISTANT || at_s[day.oldest] == MISSING)
        return;

    vec_each(const struct fullness_target, target, &sample->targets) {
        if (!has_figures(target))
            continue;
        const double left = left_of(target);
        const double rate = lasting_rate(forecast, &day, target, left);
        if (!isnan(rate))
            health_observe(forecast->query->tracker, CHECK_OST_TIME_UNTIL_FULL,
                           (struct health_observation){ sample->at_s,
                                                        rate > 0 ? left / rate : (double)INFINITY,
                                                        target->id.name, left, rate });
    }
}

void ost_forecast_observe(struct ost_forecast *forecast, const struct fullness_sample *sample)
{
    if (fullness_summarize(sample, TARGET_DATA).count == 1) {
        forecast->query->tracker->skip_reasons[CHECK_OST_TIME_UNTIL_FULL] = "it has only one OST";
        return;
    }
    if (forecast->at_s[RECENT] == MISSING)
        read_last_day(forecast, sample->at_s);
    observe_osts(forecast, sample);
    if (forecast->at_s[RECENT] <= sample->at_s - PERIOD_S)
        keep_as_newest(forecast, sample);
}
