/* The pools of a file system, each judged alone. They belong to the input `space`, although they
 * may come from another source than the whole figure does. */
#include "resolvers/fullness/pools.h"
#include "resolvers/health/point_samples.h"

struct pool_reader {
    const struct health_query *query;
    bool is_only_space; /* there is no whole figure, so these samples show the age of the input */
    struct fullness_sample fetched;
};

/* A pool of size 0 has no percentage, and is not observed. */
static int observe_sample(void *context, const struct fullness_sample *sample,
                          UNUSED struct error *err)
{
    const struct pool_reader *reader = context;
    struct health_tracker *tracker = reader->query->tracker;
    if (reader->is_only_space)
        health_begin_sample(tracker, HEALTH_SPACE, (struct window){ sample->at_s, sample->at_s });
    health_begin_figures(tracker, CHECK_POOL_FULL, HEALTH_SPACE, sample->at_s);
    tracker->skip_reasons[CHECK_POOL_FULL] = tracker->current == tracker->stale
                                                 ? "the figures of its pools are stale"
                                                 : "the data give the size of no pool";
    vec_each(const struct fullness_target, pool, &sample->targets)
        if (!health_ignores_target(tracker, pool->id.name))
            health_observe(
                tracker, CHECK_POOL_FULL,
                (struct health_observation){ sample->at_s, fullness_pct(pool), pool->id.name,
                                             fullness_left(pool->avail, pool->total, pool->used) });
    return 0;
}

static int each(void *context, struct error *err)
{
    const struct health_query *query = ((const struct pool_reader *)context)->query;
    return pools_each(query->req, query->fs, query->window, observe_sample, context, err);
}

static int fetch(void *context, int64_t at_s, int64_t *stamp_s, struct error *err)
{
    struct pool_reader *reader = context;
    const int found = pools_at(reader->query->req, reader->query->fs, at_s, &reader->fetched, err);
    *stamp_s = reader->fetched.at_s;
    return found;
}

static void observe_fetched(void *context)
{
    struct pool_reader *reader = context;
    observe_sample(reader, &reader->fetched, NULL);
}

static bool has_history(void *context)
{
    const struct pool_reader *reader = context;
    return fullness_has_history(reader->query->req, &reader->fetched);
}

int health_read_pools(const struct health_query *query, struct error *err)
{
    const struct health_tracker *tracker = query->tracker;
    if (tracker->kind == STORAGE_LUSTRE)
        return 0;
    struct pool_reader reader = { query, tracker->coverage[HEALTH_SPACE].newest_s == MISSING };
    const struct point_samples samples = {
        query, &reader, each, fetch, observe_fetched, has_history
    };
    return point_samples_read(&samples, err) < 0 ? -1 : 0;
}
