#include "resolvers/series/traffic.h"

#include "resolvers/series/span.h"

#include <math.h>

struct sums {
    double bytes[2], peaks[2]; /* read and write */
    double reported_s;         /* the targets' mean */
    int64_t rows;
};

/* What is kept of a day, or of the part of it that a window has. */
struct day_sums {
    struct sums hours[TRAFFIC_MAX_HOURS];
};

static const struct sums no_sums = { { NAN, NAN }, { NAN, NAN } };

static void add_sums(struct sums *to, const struct sums *more)
{
    for (size_t i = 0; i < COUNT_OF(to->bytes); i++) {
        if (!isnan(more->bytes[i]))
            to->bytes[i] = more->bytes[i] + (isnan(to->bytes[i]) ? 0 : to->bytes[i]);
        to->peaks[i] = fmax(to->peaks[i], more->peaks[i]);
    }
    to->reported_s += more->reported_s;
    to->rows += more->rows;
}

static struct sums sums_of_row(const struct series *series, size_t row)
{
    struct sums sums = { .rows = 1 };
    sums.reported_s = (double)series->tracks->band.step_s;
    for (size_t i = 0; i < COUNT_OF(sums.bytes); i++) {
        const struct series_band *band = &series->tracks[i].band;
        size_t present;
        sums.bytes[i] = series_band_sum(band, row, &present);
        sums.peaks[i] = sums.bytes[i] / (double)band->step_s;
        if (band->columns > 0)
            sums.reported_s = fmin(sums.reported_s,
                                   (double)band->step_s * (double)present / (double)band->columns);
    }
    return sums;
}

struct day_task {
    struct series_query query;
    struct arena *arena;
};

static int sum_hours(struct request *req, const struct series_query *query, struct day_sums *day,
                     struct error *err)
{
    static const enum series_id ids[] = { SERIES_READ_BYTES, SERIES_WRITE_BYTES };
    AUTO_SERIES struct series *series = series_open(req, query, ids, COUNT_OF(ids), err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;

    const int64_t midnight_s = day_start_s(day_of(query->window.start_s));
    int more;
    while ((more = series_next(series, err)) > 0) {
        const struct series_band *band = &series->tracks[0].band;
        for (size_t row = 0; row < band->rows; row++) {
            const int64_t hour = (series_band_time(band, row) - midnight_s) / HOUR_S;
            const struct sums sums = sums_of_row(series, row);
            add_sums(&day->hours[MIN(hour, TRAFFIC_MAX_HOURS - 1)], &sums);
        }
    }
    return more;
}

static int sum_day(struct request *req, const void *context, struct slice *bytes, struct error *err)
{
    const struct day_task *task = context;
    struct day_sums *day = arena_new(task->arena, struct day_sums);
    for (size_t hour = 0; hour < TRAFFIC_MAX_HOURS; hour++)
        day->hours[hour] = no_sums;
    *bytes = SLICE_OF_OBJECT(*day);

    const int status = sum_hours(req, &task->query, day, err);
    series_buffers_clear(series_buffers_of(req));
    return status;
}

static int sums_of_day(struct request *req, const struct series_query *query, int32_t day,
                       struct day_sums *sums, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct window window = window_on_day(query->window, day);
    const struct day_task task = {
        { query->fs, window, .keeps_steps = true, .provider = query->provider },
        &scratch,
    };
    const char *key = arena_printf(&scratch, "series traffic %lld %lld %s %s",
                                   (long long)window.start_s, (long long)window.end_s,
                                   query->provider ? query->provider->base.name : "any", query->fs);
    struct slice bytes;
    if (request_memo_in(req, &scratch, key, sum_day, &task, &bytes, err) < 0)
        return -1;
    memcpy(sums, bytes.data, sizeof *sums);
    return 0;
}

/* A list that periods are offered to in turn, and that leaves out the empty ones at its ends. */
struct collector {
    struct request *req;
    struct window window;
    struct traffic_list *list;
    size_t first, end; /* of the entries up to the last with rows */
};

double series_missing_pct(struct request *req, struct window window, double reported_s)
{
    const double expected_s = (double)series_expected_s(req, window);
    return 100 * fmax(expected_s - reported_s, 0) / expected_s;
}

static void collect(struct collector *collector, struct window period, const struct sums *sums)
{
    struct traffic_list *list = collector->list;
    if (sums->rows == 0 && list->count == collector->first)
        return;
    *vec_push(collector->req->arena, list) = (struct traffic){
        .period = period,
        .read_bytes = sums->bytes[0],
        .write_bytes = sums->bytes[1],
        .peak_read_bytes_per_s = sums->peaks[0],
        .peak_write_bytes_per_s = sums->peaks[1],
        .missing_pct = series_missing_pct(collector->req, window_common(period, collector->window),
                                          sums->reported_s),
    };
    if (sums->rows > 0)
        collector->end = list->count;
}

static void collect_day(struct collector *collector, enum traffic_period period, struct window day,
                        const struct day_sums *sums)
{
    struct sums whole = no_sums;
    for (int64_t hour = 0; hour < TRAFFIC_MAX_HOURS; hour++) {
        const int64_t start_s = day.start_s + hour * HOUR_S;
        add_sums(&whole, &sums->hours[hour]);
        if (period == TRAFFIC_HOURLY && start_s < day.end_s)
            collect(collector, (struct window){ start_s, MIN(start_s + HOUR_S, day.end_s) },
                    &sums->hours[hour]);
    }
    if (period == TRAFFIC_DAILY)
        collect(collector, day, &whole);
}

int series_traffic(struct request *req, const struct series_query *query,
                   enum traffic_period period, struct traffic_list *list, struct error *err)
{
    struct collector collector = { req, query->window, list, list->count, list->count };
    const int32_t last_day = day_of(query->window.end_s - 1);
    for (int32_t day = day_of(query->window.start_s); day <= last_day; day++) {
        struct day_sums sums;
        if (sums_of_day(req, query, day, &sums, err) < 0)
            return -1;
        collect_day(&collector, period, day_window(day), &sums);
    }
    list->count = collector.end;
    if (collector.end == collector.first)
        return fail(err, ENOENT, "%s has no series of bytes read or written from %s to %s",
                    query->fs, time_text(query->window.start_s, TIME_ISO).text,
                    time_text(query->window.end_s, TIME_ISO).text);
    return 0;
}
