/* esnet.h: the traffic of router interfaces, from ESnet's SNMP REST service or its saved form. */
#pragma once

#include "common/calendar.h"
#include "common/input.h"
#include "connectors/http.h"

#define ESNET_MAX_FILE (256 * MIB)

/* What can be asked of an interface. Bytes follow only from the averages. */
enum esnet_rate {
    ESNET_IN, /* into ESnet, so out of the site */
    ESNET_OUT,
    ESNET_IN_MIN,
    ESNET_OUT_MIN,
    ESNET_IN_MAX,
    ESNET_OUT_MAX,
    ESNET_RATES,
};

extern const struct esnet_rate_info {
    const char *name; /* in a saved file */
    const char *direction;
    const char *function; /* which the service applies to the samples within each step */
} esnet_rates[ESNET_RATES];

struct esnet_point {
    int64_t at_s;
    double bytes_per_s; /* NAN for a null */
};
struct esnet_points VEC_OF(struct esnet_point);

struct esnet_interface {
    const char *router;
    const char *name;
    struct esnet_points points[ESNET_RATES];
};
struct esnet_interfaces VEC_OF(struct esnet_interface);

/* What a read needs besides its source. Points that cannot be parsed are counted in `notes`. */
struct esnet_read_options {
    struct arena *arena; /* for the results */
    int64_t step_s;
    struct notes *notes;
};

/* Appends the points of one reply. One without data, or of another step or function, is EIO. */
int esnet_read_reply(struct slice body, const char *name, const struct esnet_read_options *reading,
                     enum esnet_rate rate, struct esnet_points *points, struct error *err);

/* Asks for one rate at each step of `window`, and adds it to the interface. */
int esnet_fetch(struct http *http, const struct esnet_read_options *reading, struct window window,
                enum esnet_rate rate, struct esnet_interface *interface, struct error *err);

/* Appends the interfaces of a saved file, in its order. The file does not state its step, so one
 * whose points are plainly spaced otherwise than `step_s` is EIO, as is one without points. */
int esnet_read_saved(struct input *in, const struct esnet_read_options *reading,
                     struct esnet_interfaces *interfaces, struct error *err);

/* Writes the points within `window`. The interfaces of one router must be neighbours. */
void esnet_write_saved(struct out *out, const struct esnet_interfaces *interfaces,
                       struct window window);
