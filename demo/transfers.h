/* transfers.h: files that Globus moves between the project file system and other centres. */
#pragma once

#include "demo/workload.h"

struct wan_transfer {
    uint64_t noise;
    int user;
    bool is_inbound;
    int64_t bytes;
    struct window window; /* inside its day */
};

struct wan_transfers VEC_OF(struct wan_transfer);

/* The day's transfers that end before the scenario does, in order of ending. */
struct wan_transfers transfers_of_day(struct arena *arena, const struct scenario *scenario,
                                      int32_t day);

/* Appends the flows that they cause on the project file system. */
void transfers_flows(struct arena *arena, const struct scenario *scenario, int32_t day,
                     struct flows *flows);
