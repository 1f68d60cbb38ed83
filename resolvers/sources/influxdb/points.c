#include "resolvers/sources/influxdb/points.h"

#include "common/grid.h"

struct samples {
    size_t count;
    int64_t *at_ms;
    double *values;
};

static struct samples samples_for(struct arena *arena, const struct influxdb_series *series)
{
    return (struct samples){ 0, arena_array(arena, int64_t, series->count),
                             arena_array(arena, double, series->count) };
}

/* Of several samples in one millisecond, the first is kept. */
static void add_sample(struct samples *samples, int64_t at_ms, double value)
{
    if (!isfinite(value) || (samples->count && samples->at_ms[samples->count - 1] == at_ms))
        return;
    samples->at_ms[samples->count] = at_ms;
    samples->values[samples->count++] = value;
}

static long double value_at(const struct influxdb_series *series, size_t point, size_t field)
{
    return series->values[point * series->fields + field];
}

bool points_have(const struct influxdb_series *series, size_t field)
{
    for (size_t i = 0; i < series->count; i++)
        if (!isnan(value_at(series, i, field)))
            return true;
    return false;
}

struct scrapes points_values(struct arena *arena, const struct influxdb_series *series,
                             size_t field, double absent)
{
    struct samples samples = samples_for(arena, series);
    for (size_t i = 0; i < series->count; i++) {
        const double value = (double)value_at(series, i, field);
        add_sample(&samples, series->at_ms[i], isnan(value) ? absent : value);
    }
    return (struct scrapes){ samples.count, samples.at_ms, samples.values };
}

/* Whether the points that lack the counter, up to point `next`, saw zeros. */
static bool were_zeros(const struct influxdb_series *series, size_t field, size_t next,
                       long double before, double max_per_s)
{
    if (next == series->count)
        return isnan(before);
    const long double after = value_at(series, next, field);
    const double elapsed_s = (double)(series->at_ms[next] - series->at_ms[next - 1]) / 1000;
    return !(after >= before) && (double)after <= max_per_s * elapsed_s;
}

struct scrapes points_counter(struct arena *arena, const struct influxdb_series *series,
                              size_t field, double max_per_s)
{
    struct samples samples = samples_for(arena, series);
    long double before = (long double)NAN;
    double grown = 0;
    bool are_zeros = false;
    for (size_t i = 0, next = 0; i < series->count; i++) {
        long double value = value_at(series, i, field);
        if (isnan(value) && next <= i) {
            for (next = i; next < series->count && isnan(value_at(series, next, field));)
                next++;
            are_zeros = max_per_s > 0 && were_zeros(series, field, next, before, max_per_s);
        }
        if (isnan(value) && !are_zeros)
            continue;
        value = isnan(value) ? 0 : value;
        if (!isnan(before))
            grown = value < before ? MIN(grown, 0) - 1 : grown + (double)(value - before);
        before = value;
        add_sample(&samples, series->at_ms[i], grown);
    }
    return (struct scrapes){ samples.count, samples.at_ms, samples.values };
}

/* Whether no amount is lacking in the row that has the samples from `first` up to `end`. A sample
 * just outside the row shows that the time up to it is covered. */
static bool is_whole_row(const struct scrapes *all, size_t first, size_t end, int64_t interval_ms,
                         int64_t step_ms)
{
    const int64_t *at_ms = all->at_ms;
    const int64_t start_ms = grid_floor(at_ms[first], step_ms);
    const int64_t most_ms = scrapes_max_spacing_ms(interval_ms);
    for (size_t i = first + 1; i < end; i++)
        if (at_ms[i] - at_ms[i - 1] > most_ms)
            return false;
    const bool has_start = at_ms[first] - interval_ms < start_ms ||
                           (first > 0 && at_ms[first] - at_ms[first - 1] <= most_ms);
    const bool has_end = at_ms[end - 1] + interval_ms >= start_ms + step_ms ||
                         (end < all->count && at_ms[end] - at_ms[end - 1] <= most_ms);
    return has_start && has_end;
}

struct scrapes points_amounts(struct arena *arena, const struct influxdb_series *series,
                              size_t field, int64_t interval_ms, int64_t step_ms)
{
    const struct scrapes all = points_values(arena, series, field, (double)NAN);
    struct samples kept = samples_for(arena, series);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && all.at_ms[end] / step_ms == all.at_ms[first] / step_ms)
            end++;
        if (is_whole_row(&all, first, end, interval_ms, step_ms))
            for (size_t i = first; i < end; i++)
                add_sample(&kept, all.at_ms[i], all.values[i]);
    }
    return (struct scrapes){ kept.count, kept.at_ms, kept.values };
}
