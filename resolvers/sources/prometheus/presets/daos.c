/* DAOS: the telemetry of its engines. A pool is known by its UUID alone. */
#include "resolvers/sources/prometheus/presets/rows.h"

/* clang-format off */
#define POOL .fs_label = "pool", .batch_label = "rank"
#define TRAFFIC COUNTER, POOL, COLUMN("rank"), SUM_OF("pool", "target")

/* Latency is of all pools together, and has a series for each size of request. */
#define LATENCY COUNTER, .batch_label = "rank", COLUMN("rank"), SUM_OF("target", "size")

/* A write fails when either tier of one target is full. A pool need not have NVMe. */
#define TIER(group, tier, ...)                                                                    \
    SPACE_BY_USED(group, "engine_pool_vos_space_" tier "_total",                                  \
                  "engine_pool_vos_space_" tier "_used", POOL,                                    \
                  UNLESS({ "engine_pool_vos_space_" tier "_total", "== 0" }), __VA_ARGS__)
#define BY_TARGET COLUMN("rank", "target"), SUM_OF("pool")
#define BY_POOL COLUMN("pool"), SUM_OF("rank", "target")

static const struct mapping daos[] = {
    { SERIES_READ_BYTES, "engine_pool_xferred_fetch", TRAFFIC },
    { SERIES_WRITE_BYTES, "engine_pool_xferred_update", TRAFFIC },
    { SERIES_READ_OPS, "engine_pool_ops_fetch", TRAFFIC },
    { SERIES_WRITE_OPS, "engine_pool_ops_update", TRAFFIC },

    { SERIES_READ_SECONDS, "engine_io_latency_fetch_sum", LATENCY, .scale = 1e-6 },
    { SERIES_TIMED_READS, "engine_io_latency_fetch_samples", LATENCY },
    { SERIES_WRITE_SECONDS, "engine_io_latency_update_sum", LATENCY, .scale = 1e-6 },
    { SERIES_TIMED_WRITES, "engine_io_latency_update_samples", LATENCY },

    TIER(SERIES, "nvme", BY_TARGET),
    TIER(SERIES_MD, "scm", BY_TARGET),
    TIER(SERIES_POOL, "nvme", BY_POOL, .column_suffix = "nvme"),
    TIER(SERIES_POOL, "scm", BY_POOL, .column_suffix = "scm"),
    { 0 },
};

const struct exporter exporter_daos = {
    "daos", { daos },
    "engine_pool_(xferred_fetch|vos_space_scm_used)", "pool", NAMING_NAME_OR_CLUSTER,
    .clash = { "engine_pool_vos_space_scm_total", LABEL("target", "0"), "rank", "instance" },
};
/* clang-format on */
