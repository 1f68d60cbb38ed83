/* When a file system has samples of job_stats. */
#include "resolvers/jobstats/jobstats.h"

#include "resolvers/files/dated_name.h"
#include "resolvers/files/sample_reader.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/sources/prometheus/jobs.h"

/* A window without a sample gets a nearby interval if the two lie within this time. */
#define NEAREST_S (90 * MINUTE_S)

/* The time in which a sample is near enough to stand in for `window`. It may be empty. */
static struct window surroundings(const struct request *req, struct window window)
{
    if (window.start_s > req->now_s || window.end_s - window.start_s > NEAREST_S)
        return (struct window){ 0 };
    return (struct window){ window.end_s - NEAREST_S, window.start_s + NEAREST_S };
}

int jobstats_exists(struct request *req, const char *fs, struct window window, struct error *err)
{
    const struct window near = surroundings(req, window);
    const int found = deltas_exist(&(struct delta_query){ req, fs, window }, err);
    if (found || near.start_s == near.end_s)
        return found;
    return deltas_exist(&(struct delta_query){ req, fs, near }, err);
}

int jobstats_find_gaps(struct request *req, const char *fs, struct gap_finder *gaps,
                       struct error *err)
{
    /* The logs are searched back from the window, and Prometheus only if they have nothing. */
    struct delta_query query = { req, fs, gaps->window, gaps->lookahead_s, .gaps = gaps };
    const int found = deltas_exist(&query, err);
    if (found)
        return found < 0 ? -1 : deltas_each(&query, err);
    if (deltas_from_logs(&query, err) < 0)
        return -1;
    const struct window before = { gaps->window.start_s - GAPS_MEMORY_S, gaps->window.start_s };
    const int had_any =
        gaps->targets.count ? 0 : prometheus_jobs_exist(req, fs, whole_days(before), err);
    return had_any <= 0 ? had_any : deltas_from_prometheus(&query, err);
}

int jobstats_nearest(struct request *req, const char *fs, struct window *window, const char **note,
                     struct error *err)
{
    const struct window near = surroundings(req, *window);
    if (near.start_s == near.end_s)
        return 0;
    struct gap_finder gaps =
        gap_finder_start(req->arena, *window, near.end_s - window->end_s, req->now_s);
    if (jobstats_find_gaps(req, fs, &gaps, err) < 0)
        return -1;
    const struct window interval = gap_finder_nearest(&gaps);
    if (interval.end_s <= near.start_s)
        return 0;
    *note = arena_printf(
        req->arena, "no sample falls in this window, so this is the %s, from %s to %s",
        interval.end_s > window->end_s ? "interval around it" : "newest interval before it",
        time_text(interval.start_s, TIME_ISO).text, time_text(interval.end_s, TIME_ISO).text);
    *window = interval;
    return 1;
}

/* The newest files nearly always answer, which saves opening one for each day. */
int jobstats_ever_exist(struct request *req, const char *fs, struct error *err)
{
    const struct sample_logs all = jobstats_logs(req, NULL), own = jobstats_logs(req, fs);
    const struct window lately = { req->now_s - DAY_S, req->now_s };
    struct names names = { 0 };
    struct days days = { 0 };
    if (prometheus_has_jobs(req->config, fs))
        return 1;
    if (sample_logs_filesystems_in(&all, lately, INDEX_FIRST_SAMPLE, &names, err) < 0 &&
        error_is_outage(err))
        return -1;
    if (names_contain(&names, fs))
        return 1;
    return sample_logs_days(&own, &days, err) < 0 ? -1 : days.count > 0;
}

static int newest_by(struct request *req, const char *fs, int64_t at_s,
                     struct newest_interval *newest, struct error *err)
{
    struct gap_finder gaps =
        gap_finder_start(req->arena, (struct window){ at_s - 1, at_s }, 0, req->now_s);
    if (jobstats_find_gaps(req, fs, &gaps, err) < 0)
        return -1;
    *newest = (struct newest_interval){ gap_finder_nearest(&gaps),
                                        gap_finder_has_stopped(&gaps, req->now_s) };
    return newest->window.end_s != MISSING;
}

int jobstats_newest(struct request *req, const char *fs, struct newest_interval *newest,
                    struct error *err)
{
    request_is_live(req);
    int found = newest_by(req, fs, req->now_s, newest, err);
    if (found)
        return found;
    const struct sample_logs logs = jobstats_logs(req, fs);
    AUTO_SAMPLE_READER struct sample_reader reader = { &logs };
    struct log_block last;
    found = sample_reader_last(&reader, req->now_s, &last, err);
    return found <= 0 ? found : newest_by(req, fs, last.at_s, newest, err);
}
