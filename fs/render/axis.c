#include "fs/render/axis.h"

#include "common/grid.h"

#include <math.h>
#include <stdio.h>

#define LARGEST_VALUE 1e30 /* keeps the arithmetic below finite, whatever a source holds */

/* Values. */

struct scale {
    double divisor;
    const char *suffix;
};

static struct scale scale_for(double size, enum axis_unit unit)
{
    static const char *const suffixes[][7] = {
        [AXIS_PLAIN] = { "" },
        [AXIS_PERCENT] = { "%" },
        [AXIS_SECONDS] = { " s" },
        [AXIS_BYTES] = { " B", " KiB", " MiB", " GiB", " TiB", " PiB" },
        [AXIS_BYTES_PER_S] = { " B/s", " KiB/s", " MiB/s", " GiB/s", " TiB/s", " PiB/s" },
        [AXIS_COUNT_PER_S] = { "/s", "k/s", "M/s", "G/s", "T/s", "P/s" },
    };
    const char *const *suffix = suffixes[unit];
    double divisor = 1;
    for (; size / divisor >= 1000 && suffix[1]; suffix++)
        divisor *= unit == AXIS_COUNT_PER_S ? 1000 : 1024;
    return (struct scale){ divisor, *suffix };
}

/* The least of 1, 2, 2.5 and 5 times a power of ten that is `least` or more. */
static double round_up(double least)
{
    const double power = pow(10, floor(log10(least)));
    const double digits = least / power;
    return power * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 2.5 ? 2.5 : digits <= 5 ? 5 : 10);
}

static void add_value_ticks(struct axis *axis, struct scale scale, double step)
{
    const double first = ceil(axis->low / scale.divisor / step);
    const int digits = fabs(first) < 1000 ? 6 : 12; /* an axis far from zero needs more */
    for (; axis->count < AXIS_MAX_TICKS; axis->count++) {
        const double value = (first + (double)axis->count) * step;
        if (value * scale.divisor > axis->high + step * scale.divisor * 1e-9)
            break;
        struct tick *tick = &axis->ticks[axis->count];
        tick->at = value * scale.divisor;
        snprintf(tick->label, sizeof tick->label, "%.*g%s", digits, value == 0 ? 0 : value,
                 value == 0 ? "" : scale.suffix);
    }
}

struct axis axis_from_zero(double peak, enum axis_unit unit)
{
    peak = peak > 1 / LARGEST_VALUE ? fmin(peak, LARGEST_VALUE) : 1;
    const struct scale scale = scale_for(peak, unit);
    const double step = round_up(peak / scale.divisor / 4);
    struct axis axis = { 0, ceil(peak / scale.divisor / step) * step * scale.divisor };
    add_value_ticks(&axis, scale, step);
    return axis;
}

struct axis axis_around(double low, double high, enum axis_unit unit)
{
    low = fmin(fmax(low, -LARGEST_VALUE), LARGEST_VALUE);
    high = fmax(fmin(high, LARGEST_VALUE), low);
    const double size = fmax(fabs(low), fabs(high));
    const double margin = size > 1 / LARGEST_VALUE ? fmax((high - low) * 0.15, size * 0.01) : 1;
    const struct scale scale = scale_for(size, unit);
    struct axis axis = { low - margin, high + margin };
    add_value_ticks(&axis, scale, round_up((axis.high - axis.low) / scale.divisor / 4.1));
    return axis;
}

struct axis axis_between(double low, double high, enum axis_unit unit, size_t wanted)
{
    const struct scale scale = scale_for(fmax(fabs(low), fabs(high)), unit);
    const double least = (high - low) / scale.divisor / (double)wanted;
    const bool is_whole = unit == AXIS_BYTES && scale.divisor == 1;
    struct axis axis = { low, high };
    add_value_ticks(&axis, scale, is_whole ? ceil(round_up(least)) : round_up(least));
    return axis;
}

/* Times. */

enum {
    WEEK_S = 7 * DAY_S,
    MONTH_S = 2629800, /* on average */
    YEAR_S = 12 * MONTH_S,
};

static int64_t time_step(int64_t least_s)
{
    /* clang-format off */
    static const int32_t steps_s[] = {
        1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800,
        HOUR_S, 2 * HOUR_S, 3 * HOUR_S, 6 * HOUR_S, 12 * HOUR_S, DAY_S, 2 * DAY_S, 4 * DAY_S, WEEK_S,
        2 * WEEK_S, MONTH_S, 2 * MONTH_S, 3 * MONTH_S, 6 * MONTH_S,
    };
    /* clang-format on */
    for (size_t i = 0; i < COUNT_OF(steps_s); i++)
        if (steps_s[i] >= least_s)
            return steps_s[i];
    return grid_ceiling(least_s, YEAR_S);
}

static struct human offset_text(int64_t at_s)
{
    const int minutes = zone_offset_s(at_s) / MINUTE_S;
    struct human human = { "UTC" };
    if (minutes)
        snprintf(human.text, sizeof human.text, "UTC%c%02d:%02d", minutes < 0 ? '-' : '+',
                 abs(minutes) / 60, abs(minutes) % 60);
    return human;
}

static const char *month_name(struct civil civil)
{
    static const char names[][4] = { "Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec" };
    return names[civil.month - 1];
}

/* `before_s` is the previous tick, or MISSING. */
static void label_clock(struct tick *tick, int64_t at_s, int64_t before_s, int64_t step_s)
{
    const struct civil civil = civil_of(at_s);
    const int length = snprintf(tick->label, sizeof tick->label, "%02d:%02d:%02d", civil.hour,
                                civil.minute, civil.second);
    if (step_s >= MINUTE_S)
        tick->label[length - 3] = '\0';

    if (before_s == MISSING || day_of(before_s) != day_of(at_s))
        snprintf(tick->detail, sizeof tick->detail, "%s %d", month_name(civil), civil.day);
    else if (zone_offset_s(before_s) != zone_offset_s(at_s))
        snprintf(tick->detail, sizeof tick->detail, "%s", offset_text(at_s).text);
}

static void label_date(struct tick *tick, int64_t at_s, int64_t before_s, int64_t step_s)
{
    const struct civil civil = civil_of(at_s);
    if (step_s >= YEAR_S)
        snprintf(tick->label, sizeof tick->label, "%d", civil.year);
    else if (step_s >= MONTH_S)
        snprintf(tick->label, sizeof tick->label, "%s", month_name(civil));
    else
        snprintf(tick->label, sizeof tick->label, "%s %d", month_name(civil), civil.day);
    if (step_s < YEAR_S && (before_s == MISSING || civil_of(before_s).year != civil.year))
        snprintf(tick->detail, sizeof tick->detail, "%d", civil.year);
}

/* A clock change can bring two round readings close together, and then the second is dropped. */
static void add_time_tick(struct axis *axis, int64_t at_s, int64_t step_s)
{
    const int64_t before_s = axis->count ? (int64_t)axis->ticks[axis->count - 1].at : MISSING;
    if ((double)at_s < axis->low || (double)at_s > axis->high || axis->count == AXIS_MAX_TICKS ||
        (before_s != MISSING && (at_s - before_s) * 3 < step_s * 2))
        return;
    struct tick *tick = &axis->ticks[axis->count++];
    tick->at = (double)at_s;
    (step_s < DAY_S ? label_clock : label_date)(tick, at_s, before_s, step_s);
}

static bool is_round_day(int32_t day, int64_t step_s)
{
    const int32_t a_monday = 4;
    const struct civil civil = day_to_civil(day);
    if (step_s < MONTH_S)
        return (day - a_monday) % (step_s / DAY_S) == 0;
    return civil.day == 1 && (civil.year * 12 + civil.month - 1) % (step_s / MONTH_S) == 0;
}

struct axis axis_of_time(struct window window, size_t wanted)
{
    window.end_s = MAX(window.end_s, window.start_s + 1);
    struct axis axis = { (double)window.start_s, (double)window.end_s };
    const int64_t step_s = time_step((window.end_s - window.start_s - 1) / (int64_t)wanted + 1);

    if (step_s >= DAY_S) {
        for (int32_t day = day_of(window.start_s), last = day_of(window.end_s); day <= last; day++)
            if (is_round_day(day, step_s))
                add_time_tick(&axis, day_start_s(day), step_s);
        return axis;
    }
    const int64_t stride_s = MIN(step_s, MINUTE_S); /* an offset is whole minutes */
    for (int64_t at_s = grid_floor(window.start_s, stride_s); at_s <= window.end_s;
         at_s += stride_s)
        if ((at_s + zone_offset_s(at_s)) % step_s == 0)
            add_time_tick(&axis, at_s, step_s);
    return axis;
}

struct human round_duration(double seconds)
{
    static const struct scale units[] = {
        { DAY_S, "d" }, { HOUR_S, "h" }, { MINUTE_S, "min" }, { 1, "s" }
    };
    size_t i = 0;
    while (i + 1 < COUNT_OF(units) && fmod(seconds, units[i].divisor) != 0)
        i++;
    struct human human;
    snprintf(human.text, sizeof human.text, "%g %s", seconds / units[i].divisor, units[i].suffix);
    return human;
}

const char *window_text(struct arena *arena, struct window window)
{
    const size_t date_length = strlen("2024-03-10 "), minute_length = strlen("2024-03-10 00:00");
    struct time_text start = time_text(window.start_s, TIME_LOCAL);
    struct time_text end = time_text(window.end_s, TIME_LOCAL);
    if (window.start_s % MINUTE_S == 0 && window.end_s % MINUTE_S == 0)
        start.text[minute_length] = end.text[minute_length] = '\0';

    const int64_t last_s = MAX(window.end_s - 1, window.start_s);
    const char *until = day_of(window.start_s) == day_of(window.end_s) ? end.text + date_length
                        : day_of(window.start_s) == day_of(last_s)     ? "24:00"
                                                                       : end.text;
    const bool clock_changes = zone_offset_s(window.start_s) != zone_offset_s(last_s);
    return arena_printf(arena, "%s to %s (%s%s%s)", start.text, until,
                        offset_text(window.start_s).text, clock_changes ? ", then " : "",
                        clock_changes ? offset_text(last_s).text : "");
}
