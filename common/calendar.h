/* calendar.h: instants, days and windows.
 *
 * An instant is an int64_t of epoch seconds, named *_s, and MISSING if unknown. A day is an int32_t
 * that counts calendar dates from 1970-01-01, and starts when that date does in the site's zone.
 * A process has one zone, set once before any thread starts; the rest is safe in threads. */
#pragma once

#include "common/error.h"
#include "common/slice.h"
#include "common/vec.h"

enum {
    MINUTE_S = 60,
    HOUR_S = 3600,
    DAY_S = 86400, /* most days; use day_window() for a particular one */
};

/* The last instant that a source may give. It is in the year 9999 in every zone. */
#define LAST_TIME_S INT64_C(253402041600)

/* The instants from start_s up to, and not including, end_s. */
struct window {
    int64_t start_s;
    int64_t end_s;
};

/* A reading of a wall clock. Months and days count from 1. */
struct civil {
    int year, month, day;
    int hour, minute, second;
};

struct days VEC_OF(int32_t);

/* `name` is an IANA name, or NULL for the machine's zone. */
int zone_check(const char *name, struct error *err);
void zone_use(const char *name);
int32_t zone_offset_s(int64_t at_s); /* east of UTC */

int64_t clock_now_s(void);
int64_t clock_wall_ms(void);   /* for times that outlive the process */
int64_t clock_steady_ms(void); /* for deadlines; comparable between processes */

bool civil_is_valid(struct civil civil); /* a real date and time in the years 1 to 9999 */
struct civil civil_of(int64_t at_s);
struct civil civil_of_utc(int64_t at_s);
int64_t civil_to_utc(struct civil civil);

/* The instant at which the site's clocks read `civil`. A time that the spring change skips is read
 * with the offset from before it. Of the two passes through the autumn hour, this gives the first,
 * unless that is earlier than `not_before_s` (the previous record's time, say, or MISSING). */
int64_t civil_to_time(struct civil civil, int64_t not_before_s);

int32_t day_of(int64_t at_s);
int32_t day_from_civil(struct civil civil);
struct civil day_to_civil(int32_t day);
int64_t day_start_s(int32_t day);
struct window day_window(int32_t day);

void days_add(struct arena *arena, struct days *days, int32_t day);
void days_sort_unique(struct days *days);

static inline bool window_holds(struct window window, int64_t at_s)
{
    return at_s >= window.start_s && at_s < window.end_s;
}

static inline bool window_overlaps(struct window a, struct window b)
{
    return a.start_s < b.end_s && b.start_s < a.end_s;
}

int window_by_start(const void *a, const void *b); /* for sorting */

/* The intersection of two windows. If they do not overlap, start_s >= end_s. */
static inline struct window window_common(struct window a, struct window b)
{
    return (struct window){ MAX(a.start_s, b.start_s), MIN(a.end_s, b.end_s) };
}

enum time_style {
    TIME_ISO,   /* 2018-01-28T00:00:05-08:00, or ...Z */
    TIME_EPOCH, /* 1517126405 */
    TIME_LOCAL, /* 2018-01-28 00:00:05 */
};

#define TIME_TEXT_MAX 40

/* Writes fewer than TIME_TEXT_MAX bytes and no NUL, and returns their end. */
char *time_format(char *to, int64_t at_s, enum time_style style);

/* The text is returned by value, for use within an expression: `day_text(day).text`. MISSING gives
 * "unknown". */
struct time_text {
    char text[TIME_TEXT_MAX];
};

struct time_text time_text(int64_t at_s, enum time_style style);
struct time_text day_text(int32_t day); /* 2018-01-28 */

/* Reads all of "YYYY-MM-DD", optionally followed by one of "T -" and "hh:mm[:ss]". */
bool civil_parse(struct slice text, struct civil *civil);

/* The same, then optionally a fraction of a second (dropped) and "Z" or an offset. Without those
 * it is the site's time, and `not_before_s` is as for civil_to_time(). */
bool time_parse(struct slice text, int64_t not_before_s, int64_t *at_s);
