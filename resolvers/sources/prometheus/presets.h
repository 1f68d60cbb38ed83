/* presets.h: which metric gives which dataset, for each exporter that a config can name. */
#pragma once

#include "resolvers/series/mapping.h"

struct exporter {
    const char *name; /* the value of the `exporter` key */

    /* Each table ends with { 0 }. The second holds what related exporters do not share. */
    const struct mapping *presets[2];

    const struct mapping *job_targets; /* selects the series of Lustre's job_stats; or NULL */
};

extern const struct exporter exporters[]; /* ends with { 0 } */
