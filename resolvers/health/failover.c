/* Failovers and devices that are not up, from the OST map. */
#include "resolvers/health/feeds.h"
#include "resolvers/lustre/logs.h"
#include "resolvers/ost_map.h"

struct survey_of_map {
    struct health_watch *watch;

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
    struct health_sighting seen = { sample->at_s, .beside = (double)survey->usual_osts };
    vec_each(const struct ost_map_target, target, &sample->targets) {
        if (target->server_osts <= survey->usual_osts)
            continue;
        map_intern(&scratch, &overloaded, slice_of(target->server), 0);
        health_blame(survey->watch, CHECK_FAILOVER, target->server);
        if ((double)target->server_osts > seen.left) {
            seen.subject = target->server;
            seen.left = (double)target->server_osts;
        }
    }
    seen.value = (double)overloaded.count;
    health_see(survey->watch, CHECK_FAILOVER, seen);
}

static void see_devices(struct health_watch *watch, const struct ost_map_sample *sample)
{
    struct health_sighting seen = { sample->at_s };
    vec_each(const struct ost_map_target, target, &sample->targets)
        if (target->state && !health_ignores_target(watch, target->id.name)) {
            health_blame(watch, CHECK_INACTIVE, target->id.name);
            seen.value++;
        }
    health_see(watch, CHECK_INACTIVE, seen);
}

static int see_sample(void *context, const struct ost_map_sample *sample, UNUSED struct error *err)
{
    struct survey_of_map *survey = context;
    health_cover(survey->watch, HEALTH_MAP, (struct window){ sample->at_s, sample->at_s });
    see_devices(survey->watch, sample);
    learn_usual(survey, sample);
    if (sample->usual_osts != MISSING)
        see_failovers(survey, sample);
    return 0;
}

/* Only for comparison, so a damaged log of the day before is no alarm. */
static void look_back(const struct health_inquiry *inquiry, struct survey_of_map *survey,
                      int64_t at_s)
{
    struct ost_map_sample sample;
    struct error err;
    const int found = ost_map_at(inquiry->req, inquiry->fs, at_s - DAY_S, &sample, &err);
    if (found < 0)
        request_do_without(inquiry->req, &err);
    if (found > 0)
        learn_usual(survey, &sample);
}

static int read_present(const struct health_inquiry *inquiry, struct survey_of_map *survey,
                        struct error *err)
{
    struct ost_map_sample sample;
    const int found = ost_map_at(inquiry->req, inquiry->fs, LATEST_SAMPLE, &sample, err);
    if (found <= 0)
        return found;
    look_back(inquiry, survey, sample.at_s);
    return see_sample(survey, &sample, err);
}

/* A window too short to hold a sample has the state that it began with. */
static int read_window(const struct health_inquiry *inquiry, struct survey_of_map *survey,
                       struct error *err)
{
    struct request *req = inquiry->req;
    const int64_t start_s = inquiry->window.start_s;
    look_back(inquiry, survey, start_s);
    int found = ost_map_each(req, inquiry->fs, inquiry->window, see_sample, survey, err);
    if (found != 0)
        return MIN(found, 0);

    struct ost_map_sample sample;
    if (start_s <= req->now_s)
        found = ost_map_at(req, inquiry->fs, start_s, &sample, err);
    if (found > 0 && start_s - sample.at_s <= health_max_age_s(inquiry->watch, HEALTH_MAP))
        return see_sample(survey, &sample, err);

    /* A live command knows no past, and none is expected of it. */
    if (found == 0 && ost_map_logs(req, inquiry->fs).templates->count)
        found = ost_map_at(req, inquiry->fs, LATEST_SAMPLE, &sample, err);
    inquiry->watch->coverage[HEALTH_MAP].is_expected = found > 0;
    return MIN(found, 0);
}

int health_read_map(const struct health_inquiry *inquiry, struct error *err)
{
    struct survey_of_map survey = { inquiry->watch };
    return (inquiry->watch->is_present ? read_present : read_window)(inquiry, &survey, err);
}
