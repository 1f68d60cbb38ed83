/* latency.h: how long a target took over the requests of some time. */
#pragma once

#include "common/calendar.h"
#include "common/target.h"

#include <math.h>

enum request_kind {
    REQUEST_READ,
    REQUEST_WRITE,
    REQUEST_METADATA,
    REQUEST_KINDS,
};

/* Only the requests whose time is known. It is all zeros if there are none. */
struct request_times {
    double requests;
    double seconds; /* their sum */
    double bytes;   /* their sum, or 0 if it is unknown */
};

struct target_latency {
    const char *name;
    enum target_role role;
    struct window during;
    struct request_times kinds[REQUEST_KINDS];
};

/* In seconds a request, or NAN. */
static inline double mean_latency_s(struct request_times times)
{
    return times.requests > 0 ? times.seconds / times.requests : (double)NAN;
}
