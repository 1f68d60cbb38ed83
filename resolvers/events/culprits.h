/* culprits.h: who caused an event and who was affected by it, from job_stats and the scheduler. */
#pragma once

#include "resolvers/events/events.h"

/* Fills the members that are for admins. What cannot be found stays unknown, with a note. */
void event_find_jobs(struct request *req, struct event *event, struct window asked);

static inline void event_add_note(struct arena *arena, struct event *event, const char *note)
{
    event->note = event->note ? arena_printf(arena, "%s; %s", event->note, note) : note;
}
