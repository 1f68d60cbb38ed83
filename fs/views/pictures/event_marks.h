/* event_marks.h: a file system's events in its pictures and its report. */
#pragma once

#include "fs/render/chart.h"
#include "resolvers/events/events.h"

/* Loads the events of `window`. Returns NULL, or a clause that says why there are none to show. */
const char *events_to_show(struct request *req, const char *fs, struct window window,
                           struct events *events);

/* "OST0001 OST0002 and 40 more", or NULL if it has none. */
const char *event_subjects_text(struct arena *arena, const struct event *event);

/* Adds a panel with a lane for each code, unless no event lies in `window`. */
void events_draw_lanes(struct svg *svg, const struct events *events, struct window window);

/* Tints a panel over time during the events that have that code. */
void events_shade_surges(const struct panel *panel, const struct events *events, const char *code);
