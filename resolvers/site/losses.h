/* losses.h: the machine time that trouble with I/O took in a window, added up by cause. Results
 * live in the request's arena. */
#pragma once

#include "resolvers/events/events.h"
#include "resolvers/site/waste.h"

#define LOSSES_FINDINGS_KEPT 10

struct loss {
    const char *code;
    double node_hours; /* NAN if none of its cases has any */
    int64_t cases;
    int64_t unpriced_cases; /* whose node hours are unknown */
};
struct loss_list VEC_OF(struct loss); /* the most node hours first */

struct losses {
    struct loss_list by_code;
    VEC(struct waste_finding) costliest; /* only jobid, user, app, title, node_hours and start_s */
};

/* Takes all the rows of `waste`, which is WASTE_BY_FINDING. */
int losses_of_findings(struct arena *arena, struct waste *waste, struct losses *losses,
                       struct error *err);

/* The node hours of the jobs that ran through the events. Only a part of that time was lost. */
struct loss_list losses_of_events(struct arena *arena, const struct events *events);

/* The `count` events that affected the most node hours, in the order of their starts. */
struct events losses_worst_events(struct arena *arena, const struct events *all, size_t count);
