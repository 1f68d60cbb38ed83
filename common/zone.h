/* zone.h: time zones other than the site's, for a source whose clocks are set differently.
 * Wherever a zone is expected, NULL stands for the site's. */
#pragma once

#include "common/calendar.h"

struct zone;

/* Changes the process's zone for a moment, so call it before any thread starts. The result holds
 * every change of offset from 1970 to 2100. */
const struct zone *zone_load(struct arena *arena, const char *name, struct error *err);

/* Makes each zone in the machine's database the process's for one call of `try_zone`. Many zones
 * share an offset, so those that most centres are in come first. Call it while the process has one
 * thread. */
typedef void zone_fn(void *context, const char *name);
void zone_try_each(struct arena *arena, zone_fn *try_zone, void *context);

/* civil_of() and civil_to_time(), by the clocks of `zone`. */
struct civil zone_civil_of(const struct zone *zone, int64_t at_s);
int64_t zone_civil_to_time(const struct zone *zone, struct civil civil, int64_t not_before_s);

/* A clock reading, in the form that civil_to_utc() gives it, and the instant that it stood for. */
struct clock_reading {
    int64_t wall_s;
    int64_t at_s;
};

/* Sets `at_s` in readings that were taken in this order, about `step_s` apart. An hour repeats when
 * the clocks go back in autumn. A reading belongs to the second pass if the clock has already
 * jumped back, or if the readings continue without a gap into the following hour. */
void zone_resolve_readings(const struct zone *zone, struct clock_reading *readings, size_t count,
                           int64_t step_s);
