#include "resolvers/health/health.h"

#include "resolvers/fullness/fullness.h"
#include "resolvers/health/inputs.h"
#include "resolvers/jobs/redact.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/sources/lustre/ost_map.h"
#include "resolvers/storage/filesystems.h"

#define MAX_SEPARATE_DAYS 366

/* In the order in which they are run. */
static const struct input_reader {
    enum health_input input;
    health_input_fn *parts[3];
    struct sample_logs (*lustre_logs)(struct request *req, const char *fs); /* that it reads */
} readers[HEALTH_INPUTS] = {
    { HEALTH_SPACE, { health_read_fullness, health_read_pools } },
    { HEALTH_INODES, { health_read_fullness } },
    { HEALTH_MAP, { health_read_map }, ost_map_logs },
    { HEALTH_JOB_STATS, { health_read_job_stats, health_read_latency }, jobstats_logs },
    { HEALTH_SERIES, { health_read_series, health_read_latency, health_read_mdt_series } },
};

static int read_parts(const struct input_reader *reader, const struct health_query *query,
                      struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(reader->parts) && reader->parts[i]; i++)
        if (reader->parts[i](query, err) < 0)
            return -1;
    return 0;
}

/* One damaged file fails a whole window, which must not hide what its other days show. */
static void read_days_separately(const struct input_reader *reader,
                                 const struct health_query *whole)
{
    const struct window window = whole->tracker->window;
    const int32_t last = day_of(window.end_s - 1);
    const int32_t first = MAX(day_of(window.start_s), last - MAX_SEPARATE_DAYS + 1);
    struct health_query part = *whole;
    for (int32_t day = first; day <= last && first < last; day++) {
        struct error err;
        part.window = window_common(window, day_window(day));
        if (read_parts(reader, &part, &err) < 0 && error_is_outage(&err))
            return;
    }
}

static void read_input(const struct input_reader *reader, const struct health_query *query)
{
    const enum health_input input = query->input;
    struct request *req = query->req;
    struct health_tracker *tracker = query->tracker;
    if (tracker->window.end_s >= req->now_s - health_max_age_s(tracker, input))
        request_is_live(req); /* samples that are merely late now will be missing later */

    struct error err;
    if (read_parts(reader, query, &err) == 0)
        return;
    if (reader->lustre_logs && tracker->kind != STORAGE_LUSTRE &&
        fullness_forgives(reader->lustre_logs(req, query->fs), &err))
        return;
    request_do_without(req, &err);
    tracker->coverage[input].failure =
        redact_message(req, NULL, arena_strdup(req->arena, err.text));
    if (err.code == EIO && !tracker->is_present)
        read_days_separately(reader, query);
}

/* `only` is one input, or HEALTH_INPUTS for all. */
static struct health_report make_report(struct request *req, const char *fs,
                                        const struct window *window, enum health_input only)
{
    struct health_tracker *tracker =
        health_tracker_new(req->arena, health_limits_of(req->config, fs), window, req->now_s);
    struct stamps inodes_seen = { 0 };
    struct health_query query = { req, fs, tracker, window ? *window : tracker->window,
                                  .inodes_seen = &inodes_seen };
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        query.input = readers[i].input;
        if ((only == HEALTH_INPUTS || only == query.input) &&
            !health_ignores_input(tracker, query.input))
            read_input(&readers[i], &query);
    }
    return health_report_make(tracker, fs);
}

struct health_report health_now(struct request *req, const char *fs)
{
    return make_report(req, fs, NULL, HEALTH_INPUTS);
}

struct health_report health_during(struct request *req, const char *fs, struct window window)
{
    return make_report(req, fs, &window, HEALTH_INPUTS);
}

/* Only the finding that no source has anything is UNKNOWN without naming an input. */
struct health_episodes health_episodes_of(struct request *req, const char *fs,
                                          enum health_input input, struct window window)
{
    const struct health_episodes episodes = make_report(req, fs, &window, input).episodes;
    const bool has_no_source = episodes.count == 1 && episodes.items->status == HEALTH_UNKNOWN &&
                               episodes.items->subjects.count == 0;
    return has_no_source ? (struct health_episodes){ 0 } : episodes;
}

int health_of_all(struct request *req, struct health_reports *reports, struct error *err)
{
    struct names names = { 0 };
    request_is_live(req);
    if (filesystems_list(req, &names, err) < 0)
        return -1;
    vec_each(const char *, fs, &names)
        *vec_push(req->arena, reports) = health_now(req, *fs);
    return 0;
}
