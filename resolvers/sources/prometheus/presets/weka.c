/* WEKA: its own exporter, which has no counters. Its figures are rates and means over a minute. */
#include "resolvers/sources/prometheus/presets/rows.h"

/* clang-format off */
#define STAT(name) .fs_label = "fs_name", .labels = LABEL("stat", name)
#define RATE(name) "weka_fs_stats", STAT(name)

/* The mean latency, times the requests in a second. */
#define SECONDS(latency, requests)                                                   \
    "weka_fs_stats", "weka_fs_stats", 1e-6, STAT(latency), .is_per_second = true,    \
    .operation = OPERATION_MULTIPLY, .second_labels = LABEL("stat", requests)

#define SPACE(name) .fs_label = "name", .labels = LABEL("stat", name)

static const struct mapping weka[] = {
    { SERIES_READ_RATES, RATE("READ_BYTES") },
    { SERIES_WRITE_RATES, RATE("WRITE_BYTES") },
    { SERIES_READ_OP_RATES, RATE("READS") },
    { SERIES_WRITE_OP_RATES, RATE("WRITES") },

    { SERIES_READ_SECONDS, SECONDS("READ_LATENCY", "READS") },
    { SERIES_TIMED_READS, RATE("READS"), .is_per_second = true },
    { SERIES_WRITE_SECONDS, SECONDS("WRITE_LATENCY", "WRITES") },
    { SERIES_TIMED_WRITES, RATE("WRITES"), .is_per_second = true },

    /* available_total is the size. */
    { SERIES_BYTES_USED, "weka_fs", SPACE("used_total") },
    { SERIES_BYTES_TOTAL, "weka_fs", SPACE("available_total") },
    { SERIES_BYTES_AVAIL, "weka_fs", "weka_fs", SPACE("available_total"),
      .second_labels = LABEL("stat", "used_total") },
    { 0 },
};

const struct exporter exporter_weka = {
    "weka", { weka }, "weka_fs", "name", NAMING_NAME, "cluster",
};
/* clang-format on */
