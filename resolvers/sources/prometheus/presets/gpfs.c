/* GPFS: treydock's gpfs_exporter, and IBM's bridge for Grafana. */
#include "resolvers/sources/prometheus/presets/rows.h"

/* clang-format off */
#define FS .fs_label = "fs"
#define NODES FS, CLIENTS("instance")
#define OPERATION(name) "gpfs_perf_operations_total", NODES, .labels = LABEL("operation", name)

/* mmdf usually runs from cron, and its textfile is scraped however old it is. When mmdf fails for
 * any file system, that file keeps the old figures of them all, under a new time. */
#define FAILED "gpfs_exporter_collect_(error|timeout)"
static const struct exclusion stale_mmdf[] = {
    { "gpfs_exporter_last_execution", "< time() - 2 * 3600", { "collector", "mmdf-" }, true },
    { FAILED, "> 0", { "collector", "mmdf-" }, true },
    { FAILED, "> 0 and on (instance) node_textfile_mtime_seconds", { "collector", "mmdf-.*" } },
    { 0 },
};
#define MMDF FS, .exclusions = stale_mmdf

/* mmlspool gives only the space for data, of which a pool for metadata has none. */
#define MMLSPOOL "gpfs_pool_total_bytes", "gpfs_pool_free_bytes", FS, \
    UNLESS({ "gpfs_pool_total_bytes", "== 0" })

/* Lets one macro stand for several arguments. */
#define SPACE(...) SPACE_BY_FREE(__VA_ARGS__)

static const struct mapping gpfs_exporter[] = {
    { SERIES_READ_BYTES, "gpfs_perf_read_bytes_total", NODES },
    { SERIES_WRITE_BYTES, "gpfs_perf_write_bytes_total", NODES },
    { SERIES_READ_OPS, OPERATION("reads") },
    { SERIES_WRITE_OPS, OPERATION("writes") },
    { SERIES_OPENS, OPERATION("opens") },
    { SERIES_CLOSES, OPERATION("closes") },

    SPACE(SERIES, "gpfs_fs_size_bytes", "gpfs_fs_free_bytes", MMDF),
    SPACE(SERIES_MD, "gpfs_fs_metadata_size_bytes", "gpfs_fs_metadata_free_bytes", MMDF),
    SPACE(SERIES_POOL, "gpfs_fs_pool_total_bytes", "gpfs_fs_pool_free_bytes", MMDF, COLUMN("pool")),
    SPACE(SERIES, MMLSPOOL, SUM_OF("pool")),
    SPACE(SERIES_POOL, MMLSPOOL, COLUMN("pool")),

    /* gpfs_fs_free_inodes counts only among those that are allocated so far. */
    { SERIES_INODES_USED, "gpfs_fs_used_inodes", MMDF },
    { SERIES_INODES_TOTAL, "gpfs_fs_inodes", MMDF },
    { 0 },
};

#undef FS
#undef NODES
#define FS .fs_label = "gpfs_fs_name"
#define NODES FS, CLIENTS("node")
#define POOLS(kind) "gpfs_pool_total_" kind, "gpfs_pool_free_" kind, KIB, FS, \
    UNLESS({ "gpfs_pool_total_" kind, "== 0" })
#define FILESETS FS, SUM_OF("gpfs_fset_name")

/* gpfs_fis_bytes_* are the same traffic as applications see it. The unit of the waits is unsettled. */
static const struct mapping bridge[] = {
    { SERIES_READ_BYTES, "gpfs_fs_bytes_read", NODES },
    { SERIES_WRITE_BYTES, "gpfs_fs_bytes_written", NODES },
    { SERIES_READ_OPS, "gpfs_fs_read_ops", NODES },
    { SERIES_WRITE_OPS, "gpfs_fs_write_ops", NODES },
    { SERIES_OPENS, "gpfs_fis_open_calls", NODES },
    { SERIES_CLOSES, "gpfs_fis_close_calls", NODES },

    SPACE(SERIES, POOLS("dataKB"), SUM_OF("gpfs_diskpool_name")),
    SPACE(SERIES_MD, POOLS("metaKB"), SUM_OF("gpfs_diskpool_name")),
    SPACE(SERIES_POOL, POOLS("dataKB"), COLUMN("gpfs_diskpool_name")),
    { SERIES_INODES_USED, "gpfs_fset_allocInodes", "gpfs_fset_freeInodes", FILESETS },
    { SERIES_INODES_TOTAL, "gpfs_fset_maxInodes", FILESETS },
    { 0 },
};

const struct exporter exporter_gpfs = {
    "gpfs_exporter", { gpfs_exporter },
    "gpfs_(perf_read_bytes_total|fs_size_bytes|pool_total_bytes)", "fs", NAMING_NAME,
};

const struct exporter exporter_gpfs_bridge = {
    "gpfs_bridge", { bridge },
    "gpfs_(fs_bytes_read|pool_total_dataKB)", "gpfs_fs_name", NAMING_NAME, "gpfs_cluster_name",
    .may_give_differences = true,
};
/* clang-format on */
