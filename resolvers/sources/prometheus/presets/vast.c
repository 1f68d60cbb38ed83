/* VAST: vast-exporter, and the same metrics as a cluster itself serves them. */
#include "resolvers/sources/prometheus/presets/rows.h"

/* clang-format off */
#define CLUSTER .fs_label = "cluster"

/* Each protocol has a series too, which ProtoAll includes. */
#define PROTO "vast_cluster_metrics_ProtoMetrics_"
#define ALL CLUSTER, .labels = LABEL("proto_name", "ProtoAll")

static const struct mapping vast[] = {
    { SERIES_READ_BYTES, PROTO "read_size_sum", COUNTER, ALL },
    { SERIES_WRITE_BYTES, PROTO "write_size_sum", COUNTER, ALL },
    { SERIES_READ_OPS, PROTO "read_size_count", COUNTER, ALL },
    { SERIES_WRITE_OPS, PROTO "write_size_count", COUNTER, ALL },
    { SERIES_ALL_MD_OP_RATES, PROTO "rd_md_iops", PROTO "wr_md_iops", ALL,
      .operation = OPERATION_ADD },

    { SERIES_READ_SECONDS, PROTO "read_latency_sum", COUNTER, ALL, .scale = 1e-6 },
    { SERIES_TIMED_READS, PROTO "read_latency_count", COUNTER, ALL },
    { SERIES_WRITE_SECONDS, PROTO "write_latency_sum", COUNTER, ALL, .scale = 1e-6 },
    { SERIES_TIMED_WRITES, PROTO "write_latency_count", COUNTER, ALL },

    SPACE_BY_USED(SERIES, "vast_cluster_logical_space", "vast_cluster_logical_space_in_use",
                  CLUSTER),
    { 0 },
};

const struct exporter exporter_vast = {
    "vast", { vast }, "vast_cluster_logical_space", "cluster", NAMING_NAME_OR_CLUSTER, "cluster",
};
/* clang-format on */
