/* presets.h: which field of which measurement gives which dataset, for each program that a config
 * can name as the `exporter`. */
#pragma once

#include "resolvers/series/mapping.h"

/* Mappings that point to the same one are read by one statement, and must agree on their tags. A
 * mapping's `metric` and `second` are fields, and its labels are tags. */
struct measurement {
    const char *name;
    int64_t interval_ms; /* for amounts: the time that each point stands for; 0 if unknown */

    /* Only presets set the rest. */
    const char *condition; /* in InfluxQL */

    /* For amounts that are written for each client, and only while they are not zero: a field that
     * every point has. The server adds up all the clients. */
    const char *total_field;

    /* For the same: a field that is written whenever the clients are polled. A row in which it has
     * a gap has only a part of its amounts, and is left missing. */
    const struct mapping *polls;
};

struct influxdb_exporter {
    const char *name;
    const char *database;          /* the default */
    const struct mapping *presets; /* ends with { 0 } */
    bool is_other_storage;         /* than Lustre */
};

extern const struct influxdb_exporter influxdb_exporters[]; /* ends with { 0 } */
