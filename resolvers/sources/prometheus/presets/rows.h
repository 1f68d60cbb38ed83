/* rows.h: what the tables in this folder are written with. */
#pragma once

#include "resolvers/sources/prometheus/presets.h"

/* clang-format off */
#define PAIRS(...) { (struct pair[]){ __VA_ARGS__ }, COUNT_OF(((struct pair[]){ __VA_ARGS__ })) }
#define NAMES(...) { (const char *[]){ __VA_ARGS__ }, COUNT_OF(((const char *[]){ __VA_ARGS__ })) }

#define LABEL(name, value) PAIRS({ name, value })
#define COLUMN(...) .columns = NAMES(__VA_ARGS__)
#define COUNTER .is_counter = true
#define SUM_OF(...) .combine = COMBINE_PARTS, .parts = NAMES(__VA_ARGS__)
#define UNLESS(...) .exclusions = (const struct exclusion[]){ __VA_ARGS__, { 0 } }

/* A counter that each client has, in one column. The first label tells the clients apart. */
#define CLIENTS(...) \
    COUNTER, .combine = COMBINE_CLIENTS, .parts = NAMES(__VA_ARGS__), \
    .batch_label = FIRST_OF(__VA_ARGS__, 0)
#define FIRST_OF(first, ...) first

/* The three datasets of space, from metrics for the size and for the free space. `group` is SERIES,
 * SERIES_MD or SERIES_POOL, and the rest goes into each row. */
#define SPACE_BY_FREE(group, total, free, ...)          \
    { group##_BYTES_USED, total, free, __VA_ARGS__ },   \
    { group##_BYTES_TOTAL, total, NULL, __VA_ARGS__ },  \
    { group##_BYTES_AVAIL, free, NULL, __VA_ARGS__ }

/* The same from the size and the space in use. */
#define SPACE_BY_USED(group, total, used, ...)          \
    { group##_BYTES_USED, used, NULL, __VA_ARGS__ },    \
    { group##_BYTES_TOTAL, total, NULL, __VA_ARGS__ },  \
    { group##_BYTES_AVAIL, total, used, __VA_ARGS__ }
/* clang-format on */

extern const struct exporter exporter_any_lustre, exporter_hpe, exporter_gsi, exporter_whamcloud,
    exporter_telegraf, exporter_gpfs, exporter_gpfs_bridge, exporter_ceph, exporter_daos,
    exporter_beegfs_mon_prom, exporter_beegfs, exporter_weka, exporter_vast, exporter_node;
