/* Targets that are far slower than their peers. */
#include "connectors/lustre/target.h"
#include "resolvers/analysis/health/peers.h"
#include "resolvers/health/health.h"
#include "resolvers/health/inputs.h"
#include "resolvers/storage/latency.h"

typedef int latency_source(const struct latency_query *query, struct error *err);

struct latency_reader {
    const struct health_query *query;
    struct peers by_role[2];
    struct map metadata_targets;
};

/* The present is the last `load_span` of the data, and at least their last two intervals. */
static void observe(void *context, const struct health_observation *seen)
{
    const struct health_query *query = context;
    struct health_tracker *tracker = query->tracker;
    const int64_t recent_s = MAX(tracker->limits->load_span_ms / 1000, 2 * seen->span_s);
    if (tracker->is_present && seen->at_s <= tracker->coverage[query->input].newest_s - recent_s)
        return;
    health_begin_figures(tracker, CHECK_SLOW, query->input, seen->at_s);
    health_observe(tracker, CHECK_SLOW, *seen);
}

static void take_reading(void *context, const struct target_latency *reading)
{
    struct latency_reader *reader = context;
    if (health_ignores_target(reader->query->tracker, reading->name))
        return;
    if (reading->role == TARGET_METADATA)
        map_add(reader->query->tracker->arena, &reader->metadata_targets, slice_of(reading->name));
    peers_add(&reader->by_role[reading->role], reading);
}

static int read_latency(struct latency_reader *reader, latency_source *source, struct window window,
                        int64_t lookahead_s, struct error *err)
{
    const struct health_query *query = reader->query;
    struct health_tracker *tracker = query->tracker;
    struct health_query context = *query;
    AUTO_ARENA struct arena scratch = { 0 };
    for (size_t role = 0; role < COUNT_OF(reader->by_role); role++)
        reader->by_role[role] = (struct peers){ &scratch, tracker->limits, observe, &context };
    const int found = source(
        &(struct latency_query){ query->req, query->fs, window, lookahead_s, take_reading, reader },
        err);
    for (size_t role = 0; role < COUNT_OF(reader->by_role); role++)
        peers_finish(&reader->by_role[role]);
    if (found > 0) {
        tracker->inputs[CHECK_SLOW] = query->input;
        tracker->skip_reasons[CHECK_SLOW] = "too few targets had enough requests to be compared";
    }
    return found;
}

int health_read_latency(const struct health_query *query, struct error *err)
{
    const struct health_tracker *tracker = query->tracker;
    const bool is_series = query->input == HEALTH_SERIES;
    const int64_t newest_s = tracker->coverage[query->input].newest_s;
    if (is_series && tracker->inputs[CHECK_SLOW] == HEALTH_JOB_STATS &&
        tracker->skip_reasons[CHECK_SLOW])
        return 0; /* the logs had times */
    if (tracker->is_present && newest_s == MISSING)
        return 0;

    const int64_t back_s = MAX(tracker->limits->load_span_ms / 1000, HOUR_S / 2);
    const struct window window = tracker->is_present
                                     ? (struct window){ newest_s - back_s, newest_s }
                                     : window_common(query->window, tracker->window);
    const int64_t length_s = window.end_s - window.start_s;
    if (length_s <= 0)
        return 0;

    /* A short window may lie between two samples. */
    const int64_t lookahead_s = !tracker->is_present && length_s < HOUR_S ? HOUR_S : 0;
    struct latency_reader reader = { query };
    const int found = read_latency(&reader, is_series ? latency_from_series : latency_from_logs,
                                   window, lookahead_s, err);
    return MIN(found, 0);
}

static int slowest_first(const void *left, const void *right)
{
    const struct slow_target *a = left, *b = right;
    return a->ratio != b->ratio ? COMPARE(b->ratio, a->ratio) : strcmp(a->name, b->name);
}

int health_slow_targets(struct request *req, const char *fs, struct window window,
                        struct slow_targets *slow, struct error *err)
{
    struct health_tracker *tracker =
        health_tracker_new(req->arena, health_limits_of(req->config, fs), &window, req->now_s);
    struct latency_reader reader = { &(struct health_query){ req, fs, tracker, window,
                                                             HEALTH_JOB_STATS } };
    *slow = (struct slow_targets){ 0 };
    if (read_latency(&reader, latency_each, window, HOUR_S, err) < 0)
        return -1;

    const struct faults faults = fault_log_list(&tracker->faults[CHECK_SLOW]);
    vec_each(const struct fault, fault, &faults) {
        const struct slice name = slice_of(fault->worst.subject);
        const bool is_metadata = map_find(&reader.metadata_targets, name) != MAP_ABSENT;
        struct slice backend;
        struct target id;
        *vec_push(req->arena, slow) = (struct slow_target){
            fault->worst.subject,
            is_metadata ? TARGET_METADATA : TARGET_DATA,
            lustre_target_parse(name, &backend, &id) ? id.index : UINT16_MAX,
            fault->during,
            fault->worst.value,
            fault->worst.left,
            fault->worst.reference,
        };
    }
    vec_sort(slow, slowest_first);
    return tracker->fresh[CHECK_SLOW].has_value;
}
