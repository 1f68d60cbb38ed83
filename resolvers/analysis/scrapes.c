#include "resolvers/analysis/scrapes.h"

#include <math.h>

/* How far the counter had grown beyond sample `i` by `at_ms`, which is no later than the next. */
static double grown_by(const struct scrapes *s, size_t i, int64_t at_ms)
{
    const double growth = s->values[i + 1] - s->values[i];
    const double share = (double)(at_ms - s->at_ms[i]) / (double)(s->at_ms[i + 1] - s->at_ms[i]);
    return growth == floor(growth) ? round(growth * share) : growth * share;
}

/* Sample `i` is the last at or before `from_ms`. */
static double growth_between(const struct scrapes *s, size_t i, int64_t from_ms, int64_t to_ms,
                             int64_t max_spacing_ms)
{
    double growth = 0;
    for (; s->at_ms[i] < to_ms; i++) {
        if (i + 1 == s->count || s->values[i + 1] < s->values[i] ||
            s->at_ms[i + 1] - s->at_ms[i] > max_spacing_ms)
            return (double)NAN;
        growth +=
            grown_by(s, i, MIN(to_ms, s->at_ms[i + 1])) - grown_by(s, i, MAX(from_ms, s->at_ms[i]));
    }
    return growth;
}

void scrapes_growth(const struct scrapes *scrapes, const struct scrape_rows *rows)
{
    size_t next = 0;
    for (size_t row = 0; row < rows->count; row++) {
        const int64_t from_ms = rows->start_ms + (int64_t)row * rows->step_ms;
        while (next < scrapes->count && scrapes->at_ms[next] <= from_ms)
            next++;
        rows->cells[row] = next
                               ? growth_between(scrapes, next - 1, from_ms, from_ms + rows->step_ms,
                                                scrapes_max_spacing_ms(rows->step_ms))
                               : (double)NAN;
    }
}

static void clear_rows(const struct scrape_rows *rows)
{
    for (size_t row = 0; row < rows->count; row++)
        rows->cells[row] = (double)NAN;
}

/* Shares `amount` among the rows that overlap the time from `from_ms` to `to_ms`. */
static void spread(const struct scrape_rows *rows, int64_t from_ms, int64_t to_ms, double amount)
{
    const struct scrapes line = { 2, (int64_t[]){ from_ms, to_ms }, (double[]){ 0, amount } };
    size_t row = (size_t)(MAX(from_ms - rows->start_ms, 0) / rows->step_ms);
    for (; row < rows->count && to_ms > rows->start_ms + (int64_t)row * rows->step_ms; row++) {
        const int64_t start_ms = rows->start_ms + (int64_t)row * rows->step_ms;
        rows->cells[row] = (isnan(rows->cells[row]) ? 0 : rows->cells[row]) +
                           grown_by(&line, 0, MIN(to_ms, start_ms + rows->step_ms)) -
                           grown_by(&line, 0, MAX(from_ms, start_ms));
    }
}

void scrapes_estimate(const struct scrapes *s, const struct scrape_rows *rows, int64_t reach_ms)
{
    clear_rows(rows);
    for (size_t i = 1; i < s->count; i++)
        if (s->at_ms[i] - s->at_ms[i - 1] <= reach_ms)
            spread(rows, s->at_ms[i - 1], s->at_ms[i],
                   s->values[i] - (s->values[i] < s->values[i - 1] ? 0 : s->values[i - 1]));
}

void scrapes_expect(const struct scrapes *s, const struct scrape_rows *rows, int64_t reach_ms)
{
    clear_rows(rows);
    for (size_t i = 0; i < s->count; i++) {
        const bool goes_on = i + 1 < s->count && s->at_ms[i + 1] - s->at_ms[i] <= reach_ms;
        spread(rows, s->at_ms[i] - rows->step_ms,
               goes_on ? s->at_ms[i + 1] : s->at_ms[i] + rows->step_ms + 1, 0);
    }
}

void scrapes_levels(const struct scrapes *s, const struct scrape_rows *rows)
{
    for (size_t row = 0, i = 0; row < rows->count; row++) {
        const int64_t end_ms = rows->start_ms + (int64_t)(row + 1) * rows->step_ms;
        while (i + 1 < s->count && s->at_ms[i + 1] <= end_ms)
            i++;
        rows->cells[row] = s->count ? s->values[i] : (double)NAN;
    }
}

struct scrapes scrapes_product(const struct scrapes *a, const struct scrapes *b, int64_t *at_ms,
                               double *values)
{
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a->count; i++) {
        while (j < b->count && b->at_ms[j] < a->at_ms[i])
            j++;
        if (j < b->count && b->at_ms[j] == a->at_ms[i]) {
            at_ms[count] = a->at_ms[i];
            values[count++] = a->values[i] * b->values[j];
        }
    }
    return (struct scrapes){ count, at_ms, values };
}

void scrapes_reduce(const struct scrapes *s, const struct scrape_rows *rows,
                    enum scrapes_reduction reduction)
{
    size_t i = 0;
    while (i < s->count && s->at_ms[i] < rows->start_ms)
        i++;
    for (size_t row = 0; row < rows->count; row++) {
        const int64_t end_ms = rows->start_ms + (int64_t)(row + 1) * rows->step_ms;
        const size_t first = i;
        double sum = 0;
        for (; i < s->count && s->at_ms[i] < end_ms; i++)
            sum += s->values[i];
        if (i == first)
            rows->cells[row] = (double)NAN;
        else if (reduction == SCRAPES_FIRST)
            rows->cells[row] = s->values[first];
        else
            rows->cells[row] = reduction == SCRAPES_MEAN ? sum / (double)(i - first) : sum;
    }
}

int64_t scrapes_spacing_ms(const struct scrapes *scrapes)
{
    int64_t spacing_ms = INT64_MAX;
    for (size_t i = 1; i < scrapes->count; i++)
        spacing_ms = MIN(spacing_ms, scrapes->at_ms[i] - scrapes->at_ms[i - 1]);
    return spacing_ms;
}
