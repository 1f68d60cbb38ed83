/* when.h: the <when> of a path, as a window of time. */
#pragma once

#include "common/calendar.h"

/* The longest window, which stops a mistyped year from searching millennia of dated paths. */
#define WHEN_MAX_DAYS 7320

struct when {
    struct window window;
    bool moves; /* it is relative to now, so the same name means another window later */
};

/* A word for a period that is counted back from the present, such as yesterday or last-month. */
struct when_alias {
    const char *name;
    bool is_month;
    int periods_back;
};

extern const struct when_alias when_aliases[]; /* ends with { 0 } */

/* The day or month that it means at `now_s`, as 2018-01-28 or 2018-01. */
struct time_text when_alias_period(const struct when_alias *alias, int64_t now_s);

/* Reads 2018-01-28, 2018-01, 2018, an alias, a range of those or of times (2018-01-28T10:00..now),
 * or last-15m. Fails with ENOENT for anything else, and with EFBIG past WHEN_MAX_DAYS. */
int when_parse(struct slice text, int64_t now_s, struct when *when, struct error *err);

/* A name that when_parse() reads back as `window`. */
char *when_name(struct arena *arena, struct window window);
