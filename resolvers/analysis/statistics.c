#include "resolvers/analysis/statistics.h"

#include "common/vec.h"

#include <float.h>
#include <math.h>

/* The fraction needs about the square root of the degrees of freedom in terms, at worst. */
#define MAX_TERMS 100000

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

size_t statistics_sort(double *values, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            values[kept++] = values[i];
    sort_items(values, kept, sizeof *values, by_value);
    return kept;
}

double statistics_percentile(const double *sorted, size_t count, double fraction)
{
    if (count == 0)
        return NAN;
    const double position = fraction * (double)(count - 1);
    const size_t below = (size_t)position, above = MIN(below + 1, count - 1);
    return sorted[below] + (sorted[above] - sorted[below]) * (position - (double)below);
}

/* The k-th numerator in the continued fraction of the incomplete beta function. */
static double numerator(int k, double x, double a, double b)
{
    const double m = floor(k / 2.0);
    const double top = k % 2 ? -(a + m) * (a + b + m) : m * (b - m);
    return top * x / ((a + k - 1) * (a + k));
}

static double away_from_zero(double value)
{
    return fabs(value) < 1e-300 ? 1e-300 : value;
}

/* 1 + n1 / (1 + n2 / (1 + ...)), by Lentz's method. */
static double continued_fraction(double x, double a, double b)
{
    double value = 1, upper = 1, lower = 0;
    for (int k = 1; k <= MAX_TERMS; k++) {
        const double n = numerator(k, x, a, b);
        upper = away_from_zero(1 + n / upper);
        lower = 1 / away_from_zero(1 + n * lower);
        value *= upper * lower;
        if (k % 2 && fabs(upper * lower - 1) < 4 * DBL_EPSILON)
            break;
    }
    return value;
}

/* log I_x(a, b), for x below (a + 1) / (a + b + 2). The caller knows 1 - x more exactly than a
 * subtraction would give it. */
static double log_beta_tail(double x, double rest, double a, double b)
{
    const double log_beta = lgamma(a) + lgamma(b) - lgamma(a + b);
    return a * log(x) + b * log(rest) - log_beta - log(a * continued_fraction(x, a, b));
}

double statistics_log_p(double r, double freedom)
{
    /* Rounding cannot tell a correlation from 1 more closely than this. */
    const double unexplained = fmax((1 - r) * (1 + r), DBL_EPSILON), explained = r * r;
    const double a = freedom / 2, b = 0.5;
    if (explained == 0)
        return 0;
    if (unexplained < (a + 1) / (a + b + 2))
        return log_beta_tail(unexplained, explained, a, b);
    return log1p(-exp(log_beta_tail(explained, unexplained, b, a)));
}
