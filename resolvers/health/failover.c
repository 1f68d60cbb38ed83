/* Failovers and devices that are not up, from the OST map. */
#include "resolvers/health/mdt_failover.h"
#include "resolvers/health/point_samples.h"
#include "resolvers/sources/lustre/ost_map.h"

struct map_reader {
    const struct health_query *query;
    struct mdt_watch mdts;
    struct ost_map_sample fetched;

    /* If all remaining servers take over equally, as when one of two fails, only an earlier sample
     * shows the usual number of OSTs. It is valid while the number of targets stays the same. */
    size_t targets;
    int64_t usual_osts;
};

static void update_usual_osts(struct map_reader *reader, const struct ost_map_sample *sample)
{
    if (sample->usual_osts == MISSING)
        return;
    if (sample->targets.count != reader->targets || sample->usual_osts < reader->usual_osts)
        reader->usual_osts = sample->usual_osts;
    reader->targets = sample->targets.count;
}

static void observe_failovers(const struct map_reader *reader, const struct ost_map_sample *sample)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct map overloaded = { 0 };
    struct health_observation seen = { sample->at_s, .reference = (double)reader->usual_osts };
    vec_each(const struct ost_map_target, target, &sample->targets) {
        if (target->server_osts <= reader->usual_osts)
            continue;
        const struct health_observation server = { sample->at_s, 1, target->server,
                                                   (double)target->server_osts, seen.reference };
        if (map_add(&scratch, &overloaded, slice_of(target->server)))
            health_count(reader->query->tracker, CHECK_FAILOVER, server);
        if (server.left > seen.left)
            seen = server;
    }
    seen.value = (double)overloaded.count;
    health_observe(reader->query->tracker, CHECK_FAILOVER, seen);
}

static void observe_devices(struct health_tracker *tracker, const struct ost_map_sample *sample)
{
    struct health_observation seen = { sample->at_s };
    vec_each(const struct ost_map_target, target, &sample->targets)
        if (target->state && !health_ignores_target(tracker, target->id.name)) {
            health_count(tracker, CHECK_INACTIVE,
                         (struct health_observation){ seen.at_s, .subject = target->id.name });
            seen.value++;
        }
    health_observe(tracker, CHECK_INACTIVE, seen);
}

static void list_mdts(struct arena *arena, const struct ost_map_sample *sample,
                      struct pairs *servers)
{
    vec_each(const struct ost_map_target, target, &sample->targets)
        if (target->id.role == TARGET_METADATA && target->server)
            *vec_push(arena, servers) = (struct pair){ target->id.name, target->server };
}

static int read_earlier_mdts(struct request *req, const char *fs, int64_t at_s,
                             struct pairs *servers, struct error *err)
{
    struct ost_map_sample sample;
    const int found = ost_map_at(req, fs, at_s, &sample, err);
    if (found > 0)
        list_mdts(req->arena, &sample, servers);
    return found;
}

static int observe_sample(void *context, const struct ost_map_sample *sample,
                          UNUSED struct error *err)
{
    struct map_reader *reader = context;
    health_note_kind(reader->query->tracker, STORAGE_LUSTRE);
    health_begin_sample(reader->query->tracker, HEALTH_MAP,
                        (struct window){ sample->at_s, sample->at_s });
    observe_devices(reader->query->tracker, sample);
    update_usual_osts(reader, sample);
    if (sample->usual_osts != MISSING)
        observe_failovers(reader, sample);

    AUTO_ARENA struct arena scratch = { 0 };
    struct pairs mdts = { 0 };
    list_mdts(&scratch, sample, &mdts);
    mdt_watch_observe(&reader->mdts, sample->at_s, &mdts);
    return 0;
}

/* The day before is read only for comparison, so a damaged log of that day raises no alarm. */
static void read_earlier(struct map_reader *reader, int64_t at_s)
{
    const struct health_query *query = reader->query;
    struct ost_map_sample sample;
    struct error err;
    const int found = ost_map_at(query->req, query->fs, at_s - DAY_S, &sample, &err);
    if (found < 0)
        request_do_without(query->req, &err);
    if (found > 0)
        update_usual_osts(reader, &sample);
}

static int each(void *context, struct error *err)
{
    struct map_reader *reader = context;
    const struct health_query *query = reader->query;
    read_earlier(reader, query->window.start_s);
    return ost_map_each(query->req, query->fs, query->window, observe_sample, reader, err);
}

static int fetch(void *context, int64_t at_s, int64_t *stamp_s, struct error *err)
{
    struct map_reader *reader = context;
    const int found =
        ost_map_at(reader->query->req, reader->query->fs, at_s, &reader->fetched, err);
    *stamp_s = reader->fetched.at_s;
    return found;
}

static void observe_fetched(void *context)
{
    struct map_reader *reader = context;
    read_earlier(reader, reader->fetched.at_s);
    observe_sample(reader, &reader->fetched, NULL);
}

static bool has_history(void *context)
{
    const struct map_reader *reader = context;
    return ost_map_logs(reader->query->req, reader->query->fs).templates->count > 0;
}

int health_read_map(const struct health_query *query, struct error *err)
{
    struct map_reader reader = { query, { query, read_earlier_mdts } };
    const struct point_samples samples = {
        query, &reader, each, fetch, observe_fetched, has_history
    };
    return point_samples_read(&samples, err) < 0 ? -1 : 0;
}
