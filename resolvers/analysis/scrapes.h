/* scrapes.h: from samples taken at any times to evenly spaced rows. */
#pragma once

#include "common/base.h"

/* In strict time order, and finite. */
struct scrapes {
    size_t count;
    const int64_t *at_ms;
    const double *values;
};

/* Row i covers the step that starts at `start_ms + i * step_ms`. The functions below set every
 * cell, to NAN if the samples do not cover it. */
struct scrape_rows {
    int64_t start_ms;
    int64_t step_ms;
    size_t count;
    double *cells;
};

/* Two samples further apart than this have a gap between them. One missed scrape makes it twice
 * the step, and scrapes are never half a step late. */
static inline int64_t scrapes_max_spacing_ms(int64_t step_ms)
{
    return step_ms + step_ms / 2;
}

/* A counter's growth in each row. Growth between two samples is shared among the rows by time, in
 * whole numbers if the samples are, so that rows add up to exactly what the counter grew. A row
 * that touches a gap or a fall is missing. */
void scrapes_growth(const struct scrapes *scrapes, const struct scrape_rows *rows);

/* The same as far as it can be guessed, for the rows that scrapes_growth() leaves missing. Growth
 * is shared over gaps of up to `reach_ms`, a counter that fell is taken to have started from zero,
 * and a row that the samples cover in part has that part's growth. */
void scrapes_estimate(const struct scrapes *scrapes, const struct scrape_rows *rows,
                      int64_t reach_ms);

/* Puts 0 in the rows in which a gauge was due: those within a step of a sample, and those in a gap
 * of up to `reach_ms`. */
void scrapes_expect(const struct scrapes *scrapes, const struct scrape_rows *rows,
                    int64_t reach_ms);

/* The last sample at or before the end of each row, or else the first. */
void scrapes_levels(const struct scrapes *scrapes, const struct scrape_rows *rows);

/* The products of the samples that have the same time. Each array has room for all of `a`. */
struct scrapes scrapes_product(const struct scrapes *a, const struct scrapes *b, int64_t *at_ms,
                               double *values);

enum scrapes_reduction {
    SCRAPES_FIRST,
    SCRAPES_MEAN,
    SCRAPES_SUM,
};

/* The first, the mean or the sum of the samples within each row. */
void scrapes_reduce(const struct scrapes *scrapes, const struct scrape_rows *rows,
                    enum scrapes_reduction reduction);

/* The least time between two samples; INT64_MAX if there are not two. */
int64_t scrapes_spacing_ms(const struct scrapes *scrapes);
