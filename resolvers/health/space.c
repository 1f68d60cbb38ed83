/* Space, inodes and the states of targets, from `lfs df` or a time series. */
#include "resolvers/fullness/fullness.h"
#include "resolvers/health/point_samples.h"

#include <math.h>

static const struct {
    enum health_check_id id;
    unsigned states;
} state_checks[] = {
    { CHECK_UNAVAILABLE, TARGET_UNAVAILABLE },
    { CHECK_INACTIVE, TARGET_INACTIVE },
    { CHECK_READ_ONLY, TARGET_READ_ONLY },
    { CHECK_NO_SPACE, TARGET_NO_SPACE | TARGET_NO_INODES },
    { CHECK_DEGRADED, TARGET_DEGRADED },
    { CHECK_NO_CREATE, TARGET_NO_CREATE },
};

/* A target that has been listed, and the last sample that did. */
struct member {
    struct target id;
    int64_t seen_s;
    const char *provider; /* another may never have known it: an MDT, say */
};

struct survey_of_space {
    const struct health_query *query;
    enum fullness_measure measure;

    struct fullness_sample sample; /* the one in hand, less the ignored targets */
    struct fullness_sample fetched;
    VEC(struct member) target_set;
    struct map places; /* in the roster, by name */
};

static double room(int64_t avail, int64_t total, int64_t used)
{
    return avail != MISSING ? (double)avail : fmax((double)total - (double)used, 0);
}

static void set_current(struct survey_of_space *survey, const struct fullness_sample *sample)
{
    const struct health_watch *watch = survey->query->watch;
    survey->sample.at_s = sample->at_s;
    survey->sample.provider = sample->provider;
    survey->sample.targets.count = 0;
    vec_each(const struct fullness_target, target, &sample->targets)
        if (!health_ignores_target(watch, target->id.name))
            *vec_push(watch->arena, &survey->sample.targets) = *target;
}

static void enrol(struct survey_of_space *survey, const struct fullness_sample *sample)
{
    const struct health_watch *watch = survey->query->watch;
    vec_each(const struct fullness_target, target, &sample->targets) {
        if (health_ignores_target(watch, target->id.name))
            continue;
        const size_t place = map_intern(watch->arena, &survey->places, slice_of(target->id.name),
                                        survey->target_set.count);
        if (place == survey->target_set.count)
            vec_push(watch->arena, &survey->target_set)->id = target->id;
        survey->target_set.items[place].seen_s = sample->at_s;
        survey->target_set.items[place].provider = sample->provider;
    }
}

/* `lfs df` may leave an inactive target out, a log may be cut short, and Prometheus soon stops
 * naming the targets of a dead server. */
static void see_absences(struct survey_of_space *survey)
{
    struct health_watch *watch = survey->query->watch;
    struct health_observation seen = { survey->sample.at_s };
    enrol(survey, &survey->sample);
    vec_each(const struct member, member, &survey->target_set)
        if (member->seen_s != seen.at_s && strcmp(member->provider, survey->sample.provider) == 0) {
            health_add_subject(watch, CHECK_ABSENT, member->id.name);
            seen.value++;
        }
    health_observe(watch, CHECK_ABSENT, seen);
}

static void see_states(struct health_watch *watch, const struct fullness_sample *sample)
{
    for (size_t i = 0; i < COUNT_OF(state_checks); i++) {
        struct health_observation seen = { sample->at_s };
        vec_each(const struct fullness_target, target, &sample->targets) {
            const bool is_brimful = target->avail == 0 && target->total > 0;
            if ((target->state | (is_brimful ? TARGET_NO_SPACE : 0)) & state_checks[i].states) {
                health_add_subject(watch, state_checks[i].id, target->id.name);
                seen.value++;
            }
        }
        health_observe(watch, state_checks[i].id, seen);
    }
}

static void see_targets(struct health_watch *watch, const struct fullness_sample *sample,
                        enum health_check_id of_mdts, enum health_check_id of_osts)
{
    vec_each(const struct fullness_target, target, &sample->targets)
        health_observe(
            watch, target->id.role == TARGET_DATA ? of_osts : of_mdts,
            (struct health_observation){ sample->at_s, fullness_pct(target), target->id.name,
                                         room(target->avail, target->total, target->used) });
}

static void see_whole(struct health_watch *watch, const struct fullness_sample *sample)
{
    const struct fullness_summary all = fullness_summarize(sample, TARGET_DATA);
    watch->used_bytes = all.used;
    watch->total_bytes = all.total;
    health_observe(watch, CHECK_FS_FULL,
                   (struct health_observation){ sample->at_s, all.used_pct,
                                                .left = room(all.avail, all.total, all.used) });
    vec_each(const struct fullness_target, target, &sample->targets)
        if (target->id.role == TARGET_DATA)
            health_observe(watch, CHECK_IMBALANCE,
                           (struct health_observation){ sample->at_s,
                                                        fullness_pct(target) - all.used_pct,
                                                        target->id.name, .beside = all.used_pct });
}

static int see_sample(void *context, const struct fullness_sample *sample, UNUSED struct error *err)
{
    struct survey_of_space *survey = context;
    struct health_watch *watch = survey->query->watch;
    set_current(survey, sample);
    health_cover(watch, survey->query->feed, (struct window){ sample->at_s, sample->at_s });
    if (survey->measure == FULLNESS_INODES) {
        see_targets(watch, &survey->sample, CHECK_MDT_INODES, CHECK_OST_INODES);
        return 0;
    }
    see_targets(watch, &survey->sample, CHECK_MDT_FULL, CHECK_OST_FULL);
    see_whole(watch, &survey->sample);
    see_absences(survey);
    if (sample->has_states)
        see_states(watch, &survey->sample);
    return 0;
}

/* For comparisons only, which a damaged log of last week should not turn into an alarm. */
static bool look_back(const struct health_query *query, int64_t at_s,
                      struct fullness_sample *sample)
{
    struct error err;
    const int found = fullness_at(query->req, query->fs, FULLNESS_BYTES, at_s, sample, &err);
    if (found < 0)
        request_do_without(query->req, &err);
    return found > 0;
}

/* Over the OSTs that have figures in both, so that one which comes or goes is not growth. */
static double growth_bytes(const struct fullness_sample *before,
                           const struct fullness_sample *after)
{
    double growth = NAN;
    size_t next = 0;
    vec_each(const struct fullness_target, target, &after->targets) {
        const uint32_t rank = target_rank(target->id);
        while (next < before->targets.count && target_rank(before->targets.items[next].id) < rank)
            next++;
        if (next == before->targets.count)
            break;
        const struct fullness_target *earlier = &before->targets.items[next];
        if (target->id.role == TARGET_DATA && target_rank(earlier->id) == rank &&
            target->used != MISSING && earlier->used != MISSING)
            growth = (isnan(growth) ? 0 : growth) + (double)target->used - (double)earlier->used;
    }
    return growth;
}

/* The days left at the rate of the `span_s` that led up to the sample in hand, or NAN. */
static struct health_observation forecast(const struct survey_of_space *survey, int64_t span_s)
{
    const struct fullness_sample *last = &survey->sample;
    const struct fullness_summary all = fullness_summarize(last, TARGET_DATA);
    struct health_observation seen = { last->at_s, NAN,
                                       .left = room(all.avail, all.total, all.used) };
    struct fullness_sample before;
    if (isnan(all.used_pct) || !look_back(survey->query, last->at_s - span_s, &before))
        return seen;
    seen.span_s = last->at_s - before.at_s;
    seen.beside = growth_bytes(&before, last) * DAY_S / (double)seen.span_s;
    if (!isnan(seen.beside))
        seen.value = seen.beside > 0 ? seen.left / seen.beside : INFINITY;
    return seen;
}

/* One day's growth says little of the next fortnight on a file system that is purged, so beside a
 * longer trend it counts only when it is critical. */
static void see_trend(const struct survey_of_space *survey)
{
    struct health_watch *watch = survey->query->watch;
    const int64_t trend_s = watch->limits->trend_span_ms / 1000;
    struct health_observation trend = { .value = NAN };
    for (int64_t span_s = trend_s; span_s > DAY_S && isnan(trend.value); span_s /= 2)
        trend = forecast(survey, span_s);
    health_observe(watch, CHECK_TIME_UNTIL_FULL, trend);

    const struct health_observation lately = forecast(survey, MIN(trend_s, DAY_S));
    if (isnan(trend.value) ||
        health_grade(watch->limits, CHECK_TIME_UNTIL_FULL, lately.value) == HEALTH_CRIT)
        health_observe(watch, CHECK_TIME_UNTIL_FULL, lately);
}

static int each(void *context, struct error *err)
{
    const struct survey_of_space *survey = context;
    const struct health_query *query = survey->query;
    return fullness_each(query->req, query->fs, survey->measure, query->window, see_sample, context,
                         err);
}

static int fetch(void *context, int64_t at_s, int64_t *stamp_s, struct error *err)
{
    struct survey_of_space *survey = context;
    const int found = fullness_at(survey->query->req, survey->query->fs, survey->measure, at_s,
                                  &survey->fetched, err);
    *stamp_s = survey->fetched.at_s;
    return found;
}

static void see_fetched(void *context)
{
    struct survey_of_space *survey = context;
    const struct fullness_sample *sample = &survey->fetched;
    struct fullness_sample before;
    if (survey->measure == FULLNESS_BYTES &&
        (look_back(survey->query, sample->at_s - DAY_S, &before) ||
         look_back(survey->query, sample->at_s - 1, &before)))
        enrol(survey, &before);
    see_sample(survey, sample, NULL);
}

static bool has_past(void *context)
{
    const struct survey_of_space *survey = context;
    return fullness_has_history(survey->query->req, &survey->fetched);
}

int health_read_fullness(const struct health_query *query, struct error *err)
{
    const bool is_space = query->feed == HEALTH_SPACE;
    struct survey_of_space survey = { query, is_space ? FULLNESS_BYTES : FULLNESS_INODES };
    const struct snapshots snapshots = { query, &survey, each, fetch, see_fetched, has_past };
    const int found = snapshots_read(&snapshots, err);
    if (found > 0 && is_space)
        see_trend(&survey);
    return MIN(found, 0);
}
