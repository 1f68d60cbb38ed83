/* Space, inodes and the states of targets, from any provider of fullness. */
#include "resolvers/health/ost_forecast.h"
#include "resolvers/health/point_samples.h"
#include "resolvers/series/series.h"
#include "resolvers/storage/kind.h"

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

/* A target that some sample has listed, and the last sample that did. */
struct known_target {
    struct target id;
    int64_t seen_s;
    const char *provider; /* another provider may not list this target at all */
};

struct space_reader {
    const struct health_query *query;
    enum fullness_measure measure;
    struct ost_forecast *forecast;

    struct fullness_sample sample; /* the current one, without the ignored targets */
    enum storage_kind kind;        /* that it shows */
    struct fullness_sample fetched;
    VEC(struct known_target) known;
    struct map positions; /* positions in `known`, by name */
    struct map sized;     /* the targets whose size some sample gave */
    struct map unsized;   /* those with a figure for their use but none for their size */
    struct names unsized_names;
};

/* An archive, or a mapping of the site's own, may call Lustre's targets anything. So they keep
 * Lustre's codes, on which the site's alerts may rely. */
static enum storage_kind kind_of(const struct health_query *query,
                                 const struct fullness_sample *sample)
{
    const enum storage_kind kind = storage_kind_of_sample(sample);
    return kind == STORAGE_TARGETS && !series_is_other_storage(query->req->config, query->fs)
               ? STORAGE_MAYBE_LUSTRE
               : kind;
}

static void set_current(struct space_reader *reader, const struct fullness_sample *sample)
{
    const struct health_tracker *tracker = reader->query->tracker;
    reader->sample.at_s = sample->at_s;
    reader->sample.provider = sample->provider;
    reader->sample.has_states = sample->has_states;
    reader->sample.parts = sample->parts;
    reader->kind = kind_of(reader->query, sample);
    reader->sample.targets.count = 0;
    vec_each(const struct fullness_target, target, &sample->targets)
        if (!health_ignores_target(tracker, target->id.name))
            *vec_push(tracker->arena, &reader->sample.targets) = *target;
}

static void remember_targets(struct space_reader *reader, const struct fullness_sample *sample)
{
    const struct health_tracker *tracker = reader->query->tracker;
    vec_each(const struct fullness_target, target, &sample->targets) {
        if (health_ignores_target(tracker, target->id.name))
            continue;
        const size_t position = map_intern(tracker->arena, &reader->positions,
                                           slice_of(target->id.name), reader->known.count);
        if (position == reader->known.count)
            vec_push(tracker->arena, &reader->known)->id = target->id;
        reader->known.items[position].seen_s = sample->at_s;
        reader->known.items[position].provider = sample->provider;
    }
}

/* `lfs df` may leave an inactive target out, a log may be cut short, and Prometheus soon stops
 * naming the targets of a dead server. */
static void observe_absences(struct space_reader *reader)
{
    struct health_tracker *tracker = reader->query->tracker;
    struct health_observation seen = { reader->sample.at_s };
    remember_targets(reader, &reader->sample);
    vec_each(const struct known_target, target, &reader->known)
        if (target->seen_s != seen.at_s && strcmp(target->provider, reader->sample.provider) == 0) {
            health_count(tracker, CHECK_ABSENT,
                         (struct health_observation){ seen.at_s, .subject = target->id.name });
            seen.value++;
        }
    health_observe(tracker, CHECK_ABSENT, seen);
}

/* The one target that stands for a whole file system goes by that file system's name. */
static const char *subject_of(const struct space_reader *reader,
                              const struct fullness_target *target)
{
    return reader->kind == STORAGE_WHOLE ? reader->query->fs : target->id.name;
}

/* A time series has no states, but it may show that no space is available. */
static bool can_show(const struct space_reader *reader, enum health_check_id id)
{
    const struct fullness_sample *sample = &reader->sample;
    if (id != CHECK_NO_SPACE)
        return sample->has_states && health_check_applies(id, reader->kind);
    vec_each(const struct fullness_target, target, &sample->targets)
        if (target->avail != MISSING && target->total > 0)
            return true;
    return sample->has_states && reader->kind == STORAGE_LUSTRE;
}

static void observe_states(const struct space_reader *reader)
{
    struct health_tracker *tracker = reader->query->tracker;
    const struct fullness_sample *sample = &reader->sample;
    for (size_t i = 0; i < COUNT_OF(state_checks); i++) {
        if (!can_show(reader, state_checks[i].id))
            continue;
        struct health_observation seen = { sample->at_s };
        vec_each(const struct fullness_target, target, &sample->targets) {
            const bool has_none_free = target->avail == 0 && target->total > 0;
            if ((target->state | (has_none_free ? TARGET_NO_SPACE : 0)) & state_checks[i].states) {
                health_count(tracker, state_checks[i].id,
                             (struct health_observation){ seen.at_s,
                                                          .subject = subject_of(reader, target) });
                seen.value++;
            }
        }
        health_observe(tracker, state_checks[i].id, seen);
    }
}

static void observe_targets(const struct space_reader *reader, const struct fullness_sample *sample,
                            enum health_check_id of_mdts, enum health_check_id of_osts)
{
    struct health_tracker *tracker = reader->query->tracker;
    vec_each(const struct fullness_target, target, &sample->targets)
        if (!health_ignores_target(tracker, target->id.name))
            health_observe(tracker, target->id.role == TARGET_DATA ? of_osts : of_mdts,
                           (struct health_observation){
                               sample->at_s, fullness_pct(target), subject_of(reader, target),
                               fullness_left(target->avail, target->total, target->used) });
}

static void observe_inodes(const struct space_reader *reader, const struct fullness_sample *sample)
{
    if (reader->kind >= STORAGE_MAYBE_LUSTRE)
        observe_targets(reader, sample, CHECK_MDT_INODES, CHECK_OST_INODES);
    else
        observe_targets(reader, sample, CHECK_INODES, CHECK_INODES);
}

static void observe_whole(const struct space_reader *reader)
{
    struct health_tracker *tracker = reader->query->tracker;
    const struct fullness_sample *sample = &reader->sample;
    const struct fullness_summary all = fullness_summarize(sample, TARGET_DATA);
    tracker->used_bytes = all.used;
    tracker->total_bytes = all.total;
    health_observe(
        tracker, CHECK_FS_FULL,
        (struct health_observation){ sample->at_s, all.used_pct,
                                     .left = fullness_left(all.avail, all.total, all.used) });
    vec_each(const struct fullness_target, target, &sample->targets)
        if (target->id.role == TARGET_DATA && reader->kind != STORAGE_WHOLE)
            health_observe(
                tracker, CHECK_IMBALANCE,
                (struct health_observation){ sample->at_s, fullness_pct(target) - all.used_pct,
                                             target->id.name, .reference = all.used_pct });
}

static void note_sizes(struct space_reader *reader)
{
    struct arena *arena = reader->query->tracker->arena;
    vec_each(const struct fullness_target, target, &reader->sample.targets) {
        const struct slice name = slice_of(target->id.name);
        if (target->total != MISSING)
            map_add(arena, &reader->sized, name);
        else if (target->used != MISSING && map_add(arena, &reader->unsized, name))
            names_add(arena, &reader->unsized_names, slice_dup(arena, name));
    }
}

/* A target of unknown size may be full, so the others must not pass for all. */
static void report_unsized(const struct space_reader *reader)
{
    struct health_tracker *tracker = reader->query->tracker;
    struct names never = { 0 };
    vec_each(const char *const, name, &reader->unsized_names)
        if (map_find(&reader->sized, slice_of(*name)) == MAP_ABSENT)
            names_add(tracker->arena, &never, *name);
    if (never.count > 0)
        tracker->coverage[reader->query->input].failure = arena_printf(
            tracker->arena, "the series give the use of %s%s but no total, in %s", never.items[0],
            never.count > 1 ? arena_printf(tracker->arena, " and %zu more", never.count - 1) : "",
            reader->measure == FULLNESS_BYTES ? "bytestotal" : "inodestotal");
}

/* A mount that does not answer gives a sample of inodes even if it never counts any. */
static bool is_dead_mount(const struct fullness_sample *sample)
{
    return sample->parts == PARTS_WHOLE && fullness_summarize(sample, TARGET_DATA).count == 0;
}

static int observe_sample(void *context, const struct fullness_sample *sample,
                          UNUSED struct error *err)
{
    struct space_reader *reader = context;
    struct health_tracker *tracker = reader->query->tracker;
    if (reader->measure == FULLNESS_INODES && is_dead_mount(sample) &&
        tracker->coverage[HEALTH_INODES].newest_s == MISSING)
        return 0;
    set_current(reader, sample);
    note_sizes(reader);
    health_note_kind(tracker, reader->kind);
    health_begin_sample(tracker, reader->query->input,
                        (struct window){ sample->at_s, sample->at_s });
    if (reader->measure == FULLNESS_INODES) {
        observe_inodes(reader, &reader->sample);
        return 0;
    }
    observe_whole(reader);
    observe_states(reader);
    if (reader->kind != STORAGE_WHOLE) {
        observe_targets(reader, &reader->sample, CHECK_MDT_FULL, CHECK_OST_FULL);
        observe_absences(reader);
        ost_forecast_observe(reader->forecast, &reader->sample);
    }
    if (sample->inodes && !is_dead_mount(sample->inodes) &&
        !health_ignores_input(tracker, HEALTH_INODES)) {
        observe_inodes(reader, sample->inodes);
        *vec_push(tracker->arena, reader->query->inodes_seen) = sample->at_s;
    }
    return 0;
}

bool health_earlier_space(struct request *req, const char *fs, int64_t at_s,
                          struct fullness_sample *sample)
{
    struct error err;
    const int found = fullness_at(req, fs, FULLNESS_BYTES, at_s, sample, &err);
    if (found < 0)
        request_do_without(req, &err);
    return found > 0;
}

/* Sums over the data targets that have figures in both, so that one which comes or goes is not
 * growth. */
static double growth_bytes(const struct fullness_sample *before,
                           const struct fullness_sample *after)
{
    if (!fullness_is_comparable(before, after))
        return NAN;
    double growth = NAN;
    AUTO_ARENA struct arena scratch = { 0 };
    struct map positions = { 0 };
    for (size_t i = 0; i < before->targets.count; i++)
        if (before->targets.items[i].id.role == TARGET_DATA)
            map_intern(&scratch, &positions, slice_of(before->targets.items[i].id.name), i);
    vec_each(const struct fullness_target, target, &after->targets) {
        const size_t at = map_find(&positions, slice_of(target->id.name));
        if (at == MAP_ABSENT || target->id.role != TARGET_DATA)
            continue;
        const struct fullness_target *earlier = &before->targets.items[at];
        if (target->used != MISSING && earlier->used != MISSING)
            growth = (isnan(growth) ? 0 : growth) + (double)target->used - (double)earlier->used;
    }
    return growth;
}

/* The days left at the rate of the `span_s` that led up to the current sample, or NAN. */
static struct health_observation forecast(const struct space_reader *reader, int64_t span_s)
{
    const struct fullness_sample *last = &reader->sample;
    const struct fullness_summary all = fullness_summarize(last, TARGET_DATA);
    struct health_observation seen = { last->at_s, NAN,
                                       .left = fullness_left(all.avail, all.total, all.used) };
    struct fullness_sample before;
    if (isnan(all.used_pct) ||
        !health_earlier_space(reader->query->req, reader->query->fs, last->at_s - span_s, &before))
        return seen;
    seen.span_s = last->at_s - before.at_s;
    seen.reference = growth_bytes(&before, last) * DAY_S / (double)seen.span_s;
    if (!isnan(seen.reference))
        seen.value = seen.reference > 0 ? seen.left / seen.reference : INFINITY;
    return seen;
}

/* One day's growth says little of the next fortnight on a file system that is purged, so if there
 * is a longer trend, the day counts only when it is critical. */
static void observe_trend(const struct space_reader *reader)
{
    struct health_tracker *tracker = reader->query->tracker;
    const int64_t trend_s = tracker->limits->trend_span_ms / 1000;
    struct health_observation trend = { .value = NAN };
    for (int64_t span_s = trend_s; span_s > DAY_S && isnan(trend.value); span_s /= 2)
        trend = forecast(reader, span_s);
    health_observe(tracker, CHECK_TIME_UNTIL_FULL, trend);

    const struct health_observation last_day = forecast(reader, MIN(trend_s, DAY_S));
    if (isnan(trend.value) ||
        health_grade(tracker->limits, CHECK_TIME_UNTIL_FULL, last_day.value) == HEALTH_CRIT)
        health_observe(tracker, CHECK_TIME_UNTIL_FULL, last_day);
}

struct stamp_check {
    const struct stamps *expected;
    size_t matched;
    bool differs;
};

static int check_stamp(void *context, const struct fullness_sample *sample,
                       UNUSED struct error *err)
{
    struct stamp_check *check = context;
    if (check->matched < check->expected->count &&
        check->expected->items[check->matched] == sample->at_s)
        check->matched++;
    else
        check->differs = true;
    return 0;
}

/* Usually all the inodes have been observed with the bytes, which the logs' indexes can confirm. */
static int each_of_inodes(struct space_reader *reader, struct error *err)
{
    const struct health_query *query = reader->query;
    struct stamp_check check = { query->inodes_seen };
    if (check.expected->count && fullness_ends(query->req, query->fs, FULLNESS_INODES,
                                               query->window, check_stamp, &check, err) < 0)
        return -1;
    if (check.matched == 0 || check.differs)
        return fullness_each(query->req, query->fs, FULLNESS_INODES, query->window, observe_sample,
                             reader, err);
    for (size_t i = 0; i < check.matched; i++) {
        const int64_t at_s = check.expected->items[i];
        health_begin_sample(query->tracker, HEALTH_INODES, (struct window){ at_s, at_s });
    }
    return 1;
}

static int each(void *context, struct error *err)
{
    struct space_reader *reader = context;
    const struct health_query *query = reader->query;
    if (reader->measure == FULLNESS_INODES)
        return each_of_inodes(reader, err);
    return fullness_each_with_inodes(query->req, query->fs, query->window, observe_sample, reader,
                                     err);
}

static int fetch(void *context, int64_t at_s, int64_t *stamp_s, struct error *err)
{
    struct space_reader *reader = context;
    const int found = fullness_at(reader->query->req, reader->query->fs, reader->measure, at_s,
                                  &reader->fetched, err);
    *stamp_s = reader->fetched.at_s;
    return found;
}

static void observe_fetched(void *context)
{
    struct space_reader *reader = context;
    const struct fullness_sample *sample = &reader->fetched;
    struct fullness_sample before;
    if (reader->measure == FULLNESS_BYTES &&
        (health_earlier_space(reader->query->req, reader->query->fs, sample->at_s - DAY_S,
                              &before) ||
         health_earlier_space(reader->query->req, reader->query->fs, sample->at_s - 1, &before)))
        remember_targets(reader, &before);
    observe_sample(reader, sample, NULL);
}

static bool has_history(void *context)
{
    const struct space_reader *reader = context;
    return fullness_has_history(reader->query->req, &reader->fetched) &&
           !(reader->measure == FULLNESS_INODES && is_dead_mount(&reader->fetched));
}

int health_read_fullness(const struct health_query *query, struct error *err)
{
    const bool is_space = query->input == HEALTH_SPACE;
    struct space_reader reader = { query, is_space ? FULLNESS_BYTES : FULLNESS_INODES,
                                   ost_forecast_new(query) };
    const struct point_samples samples = {
        query, &reader, each, fetch, observe_fetched, has_history
    };
    const int found = point_samples_read(&samples, err);
    if (found > 0 && is_space)
        observe_trend(&reader);
    report_unsized(&reader);
    return MIN(found, 0);
}
