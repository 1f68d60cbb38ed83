#include "resolvers/site/server_bytes.h"

#include "resolvers/jobstats/jobstats.h"
#include "resolvers/series/traffic.h"
#include "resolvers/storage/filesystems.h"

#include <inttypes.h>
#include <math.h>

#define MAX_MISSING_PCT 10 /* with more, a total says too little of the traffic */
#define MAX_DAYS 366

struct sum {
    double bytes;
    double covered_s; /* the time for which there are samples */
    bool has_gaps;    /* of single targets, whose size is unknown */
};

/* Each gives 1 with the sum, or 0 if its source has nothing in the window. */
typedef int sum_loader(struct request *req, const struct series_query *query, struct sum *sum,
                       struct error *err);

static int sum_series(struct request *req, const struct series_query *query, struct sum *sum,
                      struct error *err)
{
    struct traffic_list days = { 0 };
    const int found = series_exists(req, query, SERIES_NONE, err);
    if (found <= 0)
        return found;
    if (series_traffic(req, query, TRAFFIC_DAILY, &days, err) < 0)
        return err->code == ENOENT ? 0 : -1;
    vec_each(const struct traffic, day, &days) {
        if (isnan(day->read_bytes + day->write_bytes))
            continue;
        const int64_t day_s = series_expected_s(req, window_common(day->period, query->window));
        sum->bytes += day->read_bytes + day->write_bytes;
        sum->covered_s += (double)day_s * (1 - day->missing_pct / 100);
    }
    return 1;
}

/* An hour counts as covered if it has a sample. */
static int sum_jobstats_day(struct request *req, const void *context, struct slice *bytes,
                            struct error *err)
{
    const struct series_query *query = context;
    struct sum *sum = arena_new(req->arena, struct sum);
    *bytes = SLICE_OF_OBJECT(*sum);
    struct jobstats_ranking ranking = { 0 };
    int found = jobstats_rank(req, query->fs, query->window, &ranking, err);
    if (found <= 0 || job_load_bytes(&ranking.total) == MISSING)
        return MIN(found, 0);

    sum->has_gaps = ranking.notes != NULL;
    sum->bytes = (double)job_load_bytes(&ranking.total);
    for (int64_t at_s = query->window.start_s; at_s < query->window.end_s; at_s += HOUR_S) {
        const struct window hour = { at_s, MIN(at_s + HOUR_S, query->window.end_s) };
        if ((found = jobstats_exists(req, query->fs, hour, err)) < 0)
            return -1;
        sum->covered_s += found ? (double)series_expected_s(req, hour) : 0;
    }
    return 0;
}

static int sum_jobstats(struct request *req, const struct series_query *query, struct sum *sum,
                        struct error *err)
{
    const int found = jobstats_exists(req, query->fs, query->window, err);
    const int32_t last_day = day_of(query->window.end_s - 1);
    for (int32_t day = day_of(query->window.start_s); found > 0 && day <= last_day; day++) {
        const struct series_query part = { query->fs,
                                           window_common(query->window, day_window(day)) };
        const char *key = arena_printf(req->arena, "job_stats bytes %" PRId64 " %" PRId64 " %s",
                                       part.window.start_s, part.window.end_s, part.fs);
        const struct sum *own =
            request_memo_array(req, key, sum_jobstats_day, &part, sizeof *own, NULL, err);
        if (!own)
            return -1;
        sum->bytes += own->bytes;
        sum->covered_s += own->covered_s;
        sum->has_gaps |= own->has_gaps;
    }
    return found;
}

/* Takes the first source that is nearly whole. False if none has anything. */
static bool load_one(struct request *req, struct window window, struct server_bytes *entry)
{
    static const struct {
        const char *name;
        sum_loader *load;
    } loaders[] = { { "time series", sum_series }, { "job_stats", sum_jobstats } };

    for (size_t i = 0; i < COUNT_OF(loaders); i++) {
        struct sum sum = { 0 };
        struct error err;
        const int found =
            loaders[i].load(req, &(struct series_query){ entry->fs, window }, &sum, &err);
        if (found < 0) {
            request_do_without(req, &err);
            entry->unknown = arena_printf(req->arena, "its %s cannot be read", loaders[i].name);
        }
        if (found <= 0)
            continue;
        const double missing_pct =
            round(100 * fmax(1 - sum.covered_s / (double)series_expected_s(req, window), 0));
        if (missing_pct <= MAX_MISSING_PCT && sum.has_gaps) {
            entry->unknown = arena_printf(req->arena, "its %s have gaps", loaders[i].name);
            continue;
        }
        if (missing_pct <= MAX_MISSING_PCT) {
            *entry = (struct server_bytes){ entry->fs, sum.bytes, loaders[i].name, missing_pct };
            return true;
        }
        entry->unknown =
            arena_printf(req->arena, "%.0f%% of the samples of its %s are missing",
                         sum.covered_s > 0 ? fmin(missing_pct, 99) : 100, loaders[i].name);
    }
    return entry->unknown != NULL;
}

const struct server_bytes_list *server_bytes_load(struct request *req, struct window window)
{
    struct server_bytes_list *list = arena_new(req->arena, struct server_bytes_list);
    struct names names = { 0 };
    struct error err;
    if (filesystems_list(req, &names, &err) < 0)
        request_do_without(req, &err);

    vec_each(const char *const, name, &names) {
        struct server_bytes entry = { *name, NAN };
        if (window.end_s - window.start_s > MAX_DAYS * DAY_S)
            entry.unknown = "the window is longer than a year";
        if (entry.unknown || load_one(req, window, &entry))
            *vec_push(req->arena, list) = entry;
    }
    return list;
}
