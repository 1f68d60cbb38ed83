/* ssd_changes.h: how a machine's SSDs changed between two dumps. */
#pragma once

#include "connectors/isdct/dump.h"

struct ssd_devices VEC_OF(const struct isdct_device *);

/* One device that is in both dumps. A number's change is new less old, and a text's is
 * "+++NEW ---OLD" or, if there is none, empty. A key that either dump lacks has no change. */
struct ssd_change {
    const struct isdct_device *device; /* as it is now */
    struct isdct_fields fields;
};

/* A change in an error counter, or in the width or speed of the link. */
struct ssd_error {
    const struct isdct_device *device;
    struct isdct_field change;
};

/* One key's changes over the devices that list it. */
struct ssd_reduction {
    const char *key;
    int64_t count;
    int64_t numbers; /* of them; the rest is missing if there are none */
    struct scalar sum, min, max;
};

/* Over the devices in both dumps, except those whose counter fell. Missing if there are none. */
struct ssd_workload {
    struct scalar read_bytes, write_bytes, read_ops, write_ops;
    double write_amplification; /* of what was written between the dumps */
};

/* All in the order of serial numbers and keys. */
struct ssd_changes {
    struct ssd_devices added, removed;
    VEC(struct ssd_change) changed;
    VEC(struct ssd_error) errors;
    VEC(struct ssd_reduction) reduced;
    struct ssd_workload workload;
};

/* With `keeps_unchanged`, `changed` and `reduced` cover every key. The result points into both. */
struct ssd_changes ssd_compare(struct arena *arena, const struct isdct_dump *old,
                               const struct isdct_dump *now, bool keeps_unchanged);
