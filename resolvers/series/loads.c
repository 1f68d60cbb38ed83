#include "resolvers/series/loads.h"

#include "resolvers/series/span.h"
#include "resolvers/series/sums.h"

#include <math.h>

struct day_task {
    struct series_query query;
    size_t dataset;
    struct day_loads *loads;
};

static struct period_load load_of(const struct dataset_sums *sums)
{
    struct series_summary summary = sums_no_summary();
    sums_finish(sums, (int64_t)sums->reported_s, &summary);
    return (struct period_load){
        sums->dataset == SUMMED_OSS_CPU ? summary.oss_cpu : summary.mds_cpu,
        sums->present_s / (double)sums->columns,
    };
}

static int sum_hours(struct request *req, const struct day_task *task, struct error *err)
{
    const enum series_id id = summed_id(task->dataset);
    AUTO_SERIES struct series *series = series_open(req, &task->query, &id, 1, err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;

    AUTO_ARENA struct arena arena = { 0 };
    struct dataset_sums hours[TRAFFIC_MAX_HOURS] = { { 0 } }, whole = { 0 };
    sums_start(&whole, &arena, task->dataset, series->tracks->columns.count);
    for (size_t hour = 0; hour < TRAFFIC_MAX_HOURS; hour++)
        sums_start(&hours[hour], &arena, task->dataset, whole.columns);

    const int64_t midnight_s = day_start_s(day_of(task->query.window.start_s));
    int more;
    while ((more = series_next(series, err)) > 0) {
        AUTO_ARENA struct arena scratch = { 0 };
        const struct series_band *band = &series->tracks->band;
        const struct row_sum *rows = sums_of_rows(&scratch, task->dataset, band);
        sums_add(&whole, band, rows, 0, band->rows);
        for (size_t row = 0; row < band->rows; row++) {
            const int64_t hour = (series_band_time(band, row) - midnight_s) / HOUR_S;
            sums_add(&hours[MIN(hour, TRAFFIC_MAX_HOURS - 1)], band, rows, row, row + 1);
        }
    }
    for (size_t hour = 0; more == 0 && hour < TRAFFIC_MAX_HOURS; hour++)
        task->loads->hours[hour] = load_of(&hours[hour]);
    if (more == 0)
        task->loads->whole = load_of(&whole);
    return more;
}

static int sum_day(struct request *req, const void *context, struct slice *bytes, struct error *err)
{
    const struct day_task *task = context;
    *bytes = SLICE_OF_OBJECT(*task->loads);
    const int status = sum_hours(req, task, err);
    series_buffers_clear(series_buffers_of(req));
    return status;
}

int series_day_loads(struct request *req, const char *fs, struct window window, int32_t day,
                     size_t dataset, struct day_loads *loads, struct error *err)
{
    loads->whole = (struct period_load){ { NAN, NAN } };
    for (size_t hour = 0; hour < TRAFFIC_MAX_HOURS; hour++)
        loads->hours[hour] = loads->whole;

    AUTO_ARENA struct arena scratch = { 0 };
    window = window_on_day(window, day);
    const struct day_task task = { { fs, window, .keeps_steps = true }, dataset, loads };
    const char *key = arena_printf(&scratch, "series loads %lld %lld %zu %s",
                                   (long long)window.start_s, (long long)window.end_s, dataset, fs);
    struct slice bytes;
    if (request_memo_in(req, &scratch, key, sum_day, &task, &bytes, err) < 0)
        return -1;
    memmove(loads, bytes.data, sizeof *loads);
    return 0;
}
