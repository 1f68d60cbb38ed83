/* lctl_dl.h: the devices that `lctl dl -t` lists on a client. */
#pragma once

#include "connectors/lustre/target.h"
#include "connectors/stamped_log.h"

/* The client's connection to one target. */
struct lctl_device {
    const char *fs;
    struct target target;
    unsigned state;
    const char *nid; /* of the server; NULL without -t, or if it never connected */
};
struct lctl_devices VEC_OF(struct lctl_device);

/* Appends the osc and mdc devices of the current block, in the order printed. Lines that are not
 * devices are rejected. EIO if a target's line cannot be read, and EFBIG past LUSTRE_MAX_ROWS. */
int lctl_dl_read(struct stamped_log *log, struct arena *arena, struct lctl_devices *devices,
                 struct error *err);
