/* when.h: the <when> of a path, as a window of time. */
#pragma once

#include "common/calendar.h"

/* The longest window, which stops a mistyped year from searching millennia of dated paths. */
#define WHEN_MAX_DAYS 7320

struct when {
    struct window window;
    bool moves; /* it is relative to now, so the same name means another window later */
};

/* Reads 2018-01-28, 2018-01, 2018, a range of those or of times (2018-01-28T10:00..now), or
 * last-15m. Fails with ENOENT for anything else, and with EFBIG past WHEN_MAX_DAYS. */
int when_parse(struct slice text, int64_t now_s, struct when *when, struct error *err);

/* A name that when_parse() reads back as `window`. */
char *when_name(struct arena *arena, struct window window);
