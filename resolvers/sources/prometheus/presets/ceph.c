/* Ceph: the manager's prometheus module, and ceph-exporter, which serves the daemons' counters of
 * newer releases under the same names. No row looks at `instance`, which changes at a failover. */
#include "resolvers/sources/prometheus/presets/rows.h"

/* clang-format off */
static const struct info_metric
    data_pools = { "ceph_fs_metadata", "name", { "data_pools" }, .has_lists = true },
    all_pools = { "ceph_fs_metadata", "name", { "data_pools", "metadata_pool" }, .has_lists = true },
    pool_names = { "ceph_pool_metadata", "pool_id", { "name" } },
    fs_id = { "ceph_fs_metadata", "name", { "fs_id" } },
    mds_daemons = { "ceph_mds_metadata", "fs_id", { "ceph_daemon" }, .after = &fs_id };

#define TRAFFIC COUNTER, .fs_label = "pool_id", .fs_info = &data_pools, SUM_OF("pool_id")
#define POOLS \
    .fs_label = "pool_id", .fs_info = &all_pools, COLUMN("pool_id"), .column_info = &pool_names

/* An OSD's counters are of all its pools together. */
#define OSDS COUNTER, COLUMN("ceph_daemon"), .batch_label = "ceph_daemon"
#define MDSS COUNTER, COLUMN("ceph_daemon"), .fs_label = "ceph_daemon", .fs_info = &mds_daemons
#define REQUESTS(name) "ceph_mds_server_req_" name "_latency_count", MDSS

static const struct mapping ceph[] = {
    { SERIES_READ_BYTES, "ceph_pool_rd_bytes", TRAFFIC },
    { SERIES_WRITE_BYTES, "ceph_pool_wr_bytes", TRAFFIC },
    { SERIES_READ_OPS, "ceph_pool_rd", TRAFFIC },
    { SERIES_WRITE_OPS, "ceph_pool_wr", TRAFFIC },

    { SERIES_ALL_MD_OPS, "ceph_mds_server_handle_client_request", MDSS },
    { SERIES_OPENS, REQUESTS("(open|create)"), SUM_OF("__name__") },
    { SERIES_MKNODS, REQUESTS("mknod") },
    { SERIES_LINKS, REQUESTS("link") },
    { SERIES_UNLINKS, REQUESTS("unlink") },
    { SERIES_MKDIRS, REQUESTS("mkdir") },
    { SERIES_RMDIRS, REQUESTS("rmdir") },
    { SERIES_RENAMES, REQUESTS("rename") },
    { SERIES_SETATTRS, REQUESTS("setattr") },
    { SERIES_GETATTRS, REQUESTS("getattr") },

    { SERIES_READ_SECONDS, "ceph_osd_op_r_latency_sum", OSDS },
    { SERIES_TIMED_READS, "ceph_osd_op_r_latency_count", OSDS },
    { SERIES_WRITE_SECONDS, "ceph_osd_op_w_latency_sum", OSDS },
    { SERIES_TIMED_WRITES, "ceph_osd_op_w_latency_count", OSDS },
    { SERIES_MD_SECONDS, "ceph_mds_reply_latency_sum", MDSS },
    { SERIES_TIMED_MD_OPS, "ceph_mds_reply_latency_count", MDSS },

    /* The cluster's figures are of raw disk, and a pool's are of users' bytes. */
    SPACE_BY_USED(SERIES, "ceph_cluster_total_bytes", "ceph_cluster_total_used_raw_bytes", 1),
    { SERIES_POOL_BYTES_USED, "ceph_pool_stored", POOLS },
    { SERIES_POOL_BYTES_AVAIL, "ceph_pool_max_avail", POOLS },
    { SERIES_POOL_BYTES_TOTAL, "ceph_pool_stored", "ceph_pool_max_avail", POOLS,
      .operation = OPERATION_ADD },
    { 0 },
};

const struct exporter exporter_ceph = {
    "ceph", { ceph },
    "ceph_(fs_metadata|cluster_total_bytes)", "name", NAMING_NAME_OR_CLUSTER, "cluster",
    .clash = { "ceph_cluster_total_bytes" },
};
/* clang-format on */
