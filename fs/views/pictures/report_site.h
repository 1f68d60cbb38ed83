/* report_site.h: the parts of days/{when}/report.html. Each starts with a heading of its own. */
#pragma once

#include "fs/views/pictures/report.h"
#include "resolvers/events/events.h"

void report_consumers(const struct report *report, struct window window);

/* The events, and then the node hours that they and the jobs' own faults took. Returns all
 * the events. */
struct events report_troubles(const struct report *report, const struct view *view);
