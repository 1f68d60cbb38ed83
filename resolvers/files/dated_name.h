/* dated_name.h: text with strftime fields and shell wildcards, both ways: from a time to a name,
 * and from a name back to the time it stands for. Touches no file. */
#pragma once

#include "common/calendar.h"

/* The finest field in a pattern, which is how much time one of its names stands for. */
enum grain {
    GRAIN_NONE,
    GRAIN_YEAR,
    GRAIN_MONTH,
    GRAIN_DAY,
    GRAIN_HOUR,
};

enum grain dated_name_grain(struct slice pattern);
bool dated_name_has_wildcard(struct slice pattern);

/* The year, month, day or hour that holds `civil`. */
struct window grain_period(enum grain grain, struct civil civil);

/* The days that `window` touches, from midnight to midnight. */
struct window whole_days(struct window window);

/* The pattern with its fields filled in. Wildcards and backslashes stay. */
char *dated_name_fill(struct arena *arena, const char *pattern, int64_t at_s);

/* The name that a filled pattern without wildcards stands for. */
char *dated_name_unquote(char *filled);

/* What the components of a path have said so far; -1 for a field that has not come up. */
struct date_fields {
    int year, month, day, hour, day_of_year;
};

#define NO_DATE_FIELDS ((struct date_fields){ -1, -1, -1, -1, -1 })

/* Whether `name` could come from `pattern` and agrees with `fields`, which it adds to. This is
 * lenient about padding and unusual fields, so confirm the whole path with dated_name_fill(). */
bool dated_name_match(const char *pattern, const char *name, struct date_fields *fields);

/* The period that the fields narrow things down to: all time, if they have no year. False if they
 * name no real date. */
bool date_fields_period(struct date_fields fields, struct window *period);
