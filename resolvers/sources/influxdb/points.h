/* points.h: from one field of a series' points to the samples that rows are made of. The samples
 * live in `arena`, and there may be none. */
#pragma once

#include "connectors/influxdb.h"
#include "resolvers/analysis/scrapes.h"

bool points_have(const struct influxdb_series *series, size_t field); /* in any point */

/* The values as they are. A point without the field gives `absent`, or no sample if that is NAN. */
struct scrapes points_values(struct arena *arena, const struct influxdb_series *series,
                             size_t field, double absent);

/* A counter that grows and falls as the field does, but starts at zero, so that a double holds its
 * growth exactly.
 *
 * Lustre leaves a counter out while it is zero. For such a counter, `max_per_s` is more than it can
 * grow in a second; otherwise it is 0. A false zero would make the counter's whole value count as
 * traffic, so points without it are taken for zeros in only two cases:
 *
 *   - It appears after them, with less than it had before them, and with no more than it can have
 *     grown since the last of them.
 *   - No point of the series has it. */
struct scrapes points_counter(struct arena *arena, const struct influxdb_series *series,
                              size_t field, double max_per_s);

/* Amounts that are due every `interval_ms`, less those of each row that lacks one, since its sum
 * would be too small. Rows start at multiples of `step_ms`. */
struct scrapes points_amounts(struct arena *arena, const struct influxdb_series *series,
                              size_t field, int64_t interval_ms, int64_t step_ms);
