/* surges.h: when a file system's load was far above what its own other days lead one to expect.
 *
 * Every figure of the baseline is a median or another rank among days, so that one bad day in the
 * history does not hide the next. docs/events.md gives the rules. */
#pragma once

#include "common/calendar.h"

#define LOAD_MAX_MINUTES ((size_t)26 * 60)
#define SURGE_HISTORY_DAYS 7

/* One kind of load on one day. It has no pointers, so that it can be kept in the cache. */
struct day_load {
    struct window day;
    double least; /* a rate below this is no load on this file system, however unusual it is */
    float per_s[LOAD_MAX_MINUTES]; /* the mean of each minute from midnight on, or NAN */
};

size_t day_load_known_minutes(const struct day_load *load);

/* Whether it could be part of a surge against any history. If not, no history need be read. */
bool day_load_is_notable(const struct day_load *load);

struct load_history {
    const struct day_load *days[SURGE_HISTORY_DAYS]; /* the first `count`, in any order */
    size_t count;
    const struct day_load *weeks_before[2]; /* the same day of the week; either may be NULL */
};

/* Minutes in a row in which the load was well above its ordinary level. */
struct raised_run {
    struct window during;
    bool is_unusual;   /* for some of that time it was also beyond the routine of that hour */
    bool ends_the_day; /* no later minute of the day is known */
    double peak, usual;
    int64_t peak_s;
};
struct raised_runs VEC_OF(struct raised_run);

/* Appends the runs of `today`. Returns false if all the days together are too short to judge by. */
bool surges_find(struct arena *arena, const struct day_load *today,
                 const struct load_history *history, struct raised_runs *runs);
