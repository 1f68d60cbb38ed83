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
