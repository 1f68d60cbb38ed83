#include "resolvers/summary/met_events.h"

#include "common/out.h"
#include "resolvers/events/events.h"
#include "resolvers/events/load.h"
#include "resolvers/summary/conditions.h"

static const struct event_kind {
    const char *code;
    const char *finding; /* that it explains */
    const char *phrase;
} kinds[] = {
    { EVENT_TRAFFIC_SURGE, "contention", "a surge of traffic" },
    { EVENT_METADATA_STORM, "busy_mds", "a storm of metadata operations" },
    { "mds_busy", "busy_mds", "a busy metadata server" },
    { "slow_target", "slow_ost", "a slow OST" },
    { "slow_target", "slow_mdt", "a slow MDT" },
    { "ost_full", "full_ost", "a nearly full OST" },
    { "target_degraded", "degraded_ost", "an OST under repair" },
    { "fs_full", "full_filesystem", "little space left" },
    { "slow_target", "slow_target", "a slow target" },
    { "failover", "failover", "a failover" },
};

static const struct finding *finding_with(const struct diagnosis *diagnosis, const char *code)
{
    vec_each(const struct finding, finding, &diagnosis->findings)
        if (strcmp(finding->code, code) == 0)
            return finding;
    return NULL;
}

static bool had_heavy_neighbours(const struct conditions *c, const char *code)
{
    if (strcmp(code, EVENT_TRAFFIC_SURGE) == 0)
        return c->others_peak_bytes_per_s >= load_least_per_s(LOAD_TRAFFIC, c->ost_count);
    return strcmp(code, EVENT_METADATA_STORM) == 0 &&
           c->others_peak_mdops_per_s >= load_least_per_s(LOAD_METADATA, c->ost_count);
}

/* An event of some targets is the job's only if its finding names one of them in its evidence. */
static bool concerns(const struct event *event, const struct finding *finding)
{
    bool has_targets = false;
    vec_each(const char *const, subject, &event->subjects) {
        if (strncmp(*subject, "OST", 3) != 0 && strncmp(*subject, "MDT", 3) != 0)
            continue;
        if (finding && strstr(finding->evidence, *subject))
            return true;
        has_targets = true;
    }
    return !has_targets;
}

static struct met_event describe(struct arena *arena, const struct conditions *c,
                                 const struct event_kind *kind, const struct event *event)
{
    const struct window during = event->during;
    const char *fs = plain_text(arena, event->fs);
    const char *file = arena_printf(arena, "fs/%s/%s/events.csv", fs,
                                    day_text(day_of(MAX(during.start_s, c->window.start_s))).text);
    const char *text = arena_printf(arena, "%s had %s from %s%.16s to %s%.16s [%s]. See %s.", fs,
                                    kind->phrase, event->began_earlier ? "before " : "",
                                    time_text(during.start_s, TIME_LOCAL).text,
                                    event->is_ongoing ? "at least " : "",
                                    time_text(during.end_s, TIME_LOCAL).text, kind->code, file);
    return (struct met_event){ kind->code,
                               fs,
                               { event->began_earlier ? MISSING : during.start_s, during.end_s },
                               file,
                               text };
}

static int by_start(const void *left, const void *right)
{
    const struct met_event *a = left, *b = right;
    const int order = window_by_start(&a->during, &b->during);
    return order ? order : strcmp(a->text, b->text);
}

void diagnosis_add_events(struct request *req, const struct conditions *conditions,
                          struct diagnosis *diagnosis)
{
    const char *failure = NULL;
    for (const struct event_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        const struct finding *finding = finding_with(diagnosis, kind->finding);
        if (!finding && !had_heavy_neighbours(conditions, kind->code))
            continue;
        struct events events = { 0 };
        struct error err;
        if (events_with_code(req, conditions->filesystem, kind->code, conditions->window, &events,
                             &err) < 0)
            failure = conditions_source_failed(req, "the file system's events", &err);
        vec_each(const struct event, event, &events) {
            if (strcmp(event->code, kind->code) != 0)
                failure = "some of the file system's events could not be read; see errors.log";
            else if (concerns(event, finding))
                *vec_push(req->arena, &diagnosis->events) =
                    describe(req->arena, conditions, kind, event);
        }
    }
    vec_sort(&diagnosis->events, by_start);
    if (failure)
        *vec_push(req->arena, &diagnosis->unchecked) = (struct remark){ "events", failure };
}
