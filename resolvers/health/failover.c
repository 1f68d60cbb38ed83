/* Failovers and devices that are not up, from the OST map. */
#include "resolvers/health/point_samples.h"
#include "resolvers/sources/lustre/ost_map.h"

struct survey_of_map {
    const struct health_query *query;
    struct ost_map_sample fetched;

    /* Where every server takes over alike, as when one of two fails, only an earlier sample shows
     * what is usual. That holds for as long as the number of targets stays the same. */
    size_t targets;
    int64_t usual_osts;
};

static void learn_usual(struct survey_of_map *survey, const struct ost_map_sample *sample)
{
    if (sample->usual_osts == MISSING)
        return;
    if (sample->targets.count != survey->targets || sample->usual_osts < survey->usual_osts)
        survey->usual_osts = sample->usual_osts;
    survey->targets = sample->targets.count;
}

static void see_failovers(const struct survey_of_map *survey, const struct ost_map_sample *sample)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct map overloaded = { 0 };
    struct health_observation seen = { sample->at_s, .beside = (double)survey->usual_osts };
    vec_each(const struct ost_map_target, target, &sample->targets) {
        if (target->server_osts <= survey->usual_osts)
            continue;
        map_add(&scratch, &overloaded, slice_of(target->server));
        health_add_subject(survey->query->watch, CHECK_FAILOVER, target->server);
        if ((double)target->server_osts > seen.left) {
            seen.subject = target->server;
            seen.left = (double)target->server_osts;
        }
    }
    seen.value = (double)overloaded.count;
    health_observe(survey->query->watch, CHECK_FAILOVER, seen);
}

static void see_devices(struct health_watch *watch, const struct ost_map_sample *sample)
{
    struct health_observation seen = { sample->at_s };
    vec_each(const struct ost_map_target, target, &sample->targets)
        if (target->state && !health_ignores_target(watch, target->id.name)) {
            health_add_subject(watch, CHECK_INACTIVE, target->id.name);
            seen.value++;
        }
    health_observe(watch, CHECK_INACTIVE, seen);
}

static int see_sample(void *context, const struct ost_map_sample *sample, UNUSED struct error *err)
{
    struct survey_of_map *survey = context;
    health_cover(survey->query->watch, HEALTH_MAP, (struct window){ sample->at_s, sample->at_s });
    see_devices(survey->query->watch, sample);
    learn_usual(survey, sample);
    if (sample->usual_osts != MISSING)
        see_failovers(survey, sample);
    return 0;
}

/* Only for comparison, so a damaged log of the day before is no alarm. */
static void look_back(struct survey_of_map *survey, int64_t at_s)
{
    const struct health_query *query = survey->query;
    struct ost_map_sample sample;
    struct error err;
    const int found = ost_map_at(query->req, query->fs, at_s - DAY_S, &sample, &err);
    if (found < 0)
        request_do_without(query->req, &err);
    if (found > 0)
        learn_usual(survey, &sample);
}

static int each(void *context, struct error *err)
{
    struct survey_of_map *survey = context;
    const struct health_query *query = survey->query;
    look_back(survey, query->window.start_s);
    return ost_map_each(query->req, query->fs, query->window, see_sample, survey, err);
}

static int fetch(void *context, int64_t at_s, int64_t *stamp_s, struct error *err)
{
    struct survey_of_map *survey = context;
    const int found =
        ost_map_at(survey->query->req, survey->query->fs, at_s, &survey->fetched, err);
    *stamp_s = survey->fetched.at_s;
    return found;
}

static void see_fetched(void *context)
{
    struct survey_of_map *survey = context;
    look_back(survey, survey->fetched.at_s);
    see_sample(survey, &survey->fetched, NULL);
}

static bool has_past(void *context)
{
    const struct survey_of_map *survey = context;
    return ost_map_logs(survey->query->req, survey->query->fs).templates->count > 0;
}

int health_read_map(const struct health_query *query, struct error *err)
{
    struct survey_of_map survey = { query };
    const struct snapshots snapshots = { query, &survey, each, fetch, see_fetched, has_past };
    return snapshots_read(&snapshots, err) < 0 ? -1 : 0;
}
