/* statistics.h: percentiles, and the significance of a correlation. */
#pragma once

#include "common/base.h"

/* Sorts `values`, after dropping those that are not finite. Returns how many are left. */
size_t statistics_sort(double *values, size_t count);

/* By linear interpolation, at `fraction` * (count - 1) among the sorted values. NAN with none. */
double statistics_percentile(const double *sorted, size_t count, double fraction);

/* The natural logarithm of the two-sided p-value of Pearson's `r`, by Student's t with `freedom`
 * degrees of freedom (at least 1). Always finite, also where p itself is too small for a double. */
double statistics_log_p(double r, double freedom);
