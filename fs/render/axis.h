/* axis.h: where an axis has its ticks, and what they say. */
#pragma once

#include "common/calendar.h"
#include "common/number.h"

#define AXIS_MAX_TICKS 16

struct tick {
    double at;
    char label[32];
    char detail[48]; /* for a second line: the date or the clock's offset, where it changes */
};

struct axis {
    double low, high; /* low < high */
    struct tick ticks[AXIS_MAX_TICKS];
    size_t count;
};

enum axis_unit {
    AXIS_PLAIN,
    AXIS_PERCENT,
    AXIS_SECONDS,
    AXIS_BYTES,
    AXIS_BYTES_PER_S,
    AXIS_COUNT_PER_S,
};

/* From zero to the first round figure that holds `peak`, which may be NAN. */
struct axis axis_from_zero(double peak, enum axis_unit unit);

/* Around the values from `low` to `high`, with a margin that is a part of their range. */
struct axis axis_around(double low, double high, enum axis_unit unit);

/* From exactly `low` to exactly `high`, which is greater, with about `wanted` ticks at most. */
struct axis axis_between(double low, double high, enum axis_unit unit, size_t wanted);

/* Round readings of the site's clock, about `wanted` of them at most. Distance on the axis is time
 * that passed, so a repeated hour is there twice and a skipped one is not. */
struct axis axis_of_time(struct window window, size_t wanted);

/* "5 s", "2 min", "12 h": for a length of time that is round. */
struct human round_duration(double seconds);

/* "2024-03-10 00:00 to 24:00 (UTC-08:00, then UTC-07:00)" */
const char *window_text(struct arena *arena, struct window window);
