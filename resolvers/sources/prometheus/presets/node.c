/* node_exporter: the space of any mounted file system, and the traffic of NFS clients. */
#include "resolvers/sources/prometheus/presets/rows.h"

/* clang-format off */

/* Unlike a mount's other metrics, this one stays when the mount hangs. */
#define EVERY_MOUNT "node_filesystem_device_error"

/* A file system without a limit has a size of 0, and CephFS has -1 free inodes. */
#define BYTES .fs_label = "mountpoint", UNLESS({ "node_filesystem_size_bytes", "== 0" })
#define INODES .fs_label = "mountpoint", \
    UNLESS({ "node_filesystem_files", "== 0" }, { "node_filesystem_files_free", ">= 2 ^ 63" })

/* The counters of NFS have no mount point. A client has one set of them for each file system on a
 * server, and repeats it for each export of that file system that it mounts. */
static const struct info_metric exports = { EVERY_MOUNT, "mountpoint", { "device" } };
#define NFS .fs_label = "export", .fs_info = &exports, .alias_label = "export", \
    CLIENTS("instance", "mountaddr", "protocol", "operation")
#define OPERATIONS(metric, names) \
    "node_mountstats_nfs_operations_" metric "_total", NFS, .patterns = LABEL("operation", names)
#define REQUESTS(names) OPERATIONS("requests", names)
#define ROUND_TRIPS(names) OPERATIONS("response_time_seconds", names)
#define METADATA                                                                                  \
    "OPEN|OPEN_NOATTR|CLOSE|CREATE|MKNOD|LINK|SYMLINK|READLINK|REMOVE|MKDIR|RMDIR|RENAME|LOOKUP|" \
    "ACCESS|READDIR|READDIRPLUS|GETATTR|SETATTR|FSSTAT|STATFS"

static const struct mapping node[] = {
    { SERIES_BYTES_USED, "node_filesystem_size_bytes", "node_filesystem_free_bytes", BYTES },
    { SERIES_BYTES_TOTAL, "node_filesystem_size_bytes", BYTES },
    { SERIES_BYTES_AVAIL, "node_filesystem_avail_bytes", BYTES },
    { SERIES_INODES_USED, "node_filesystem_files", "node_filesystem_files_free", INODES },
    { SERIES_INODES_TOTAL, "node_filesystem_files", INODES },

    /* These are the bytes that crossed the network, and not those that programs asked for. */
    { SERIES_READ_BYTES, "node_mountstats_nfs_total_read_bytes_total", NFS },
    { SERIES_WRITE_BYTES, "node_mountstats_nfs_total_write_bytes_total", NFS },
    { SERIES_READ_OPS, REQUESTS("READ") },
    { SERIES_WRITE_OPS, REQUESTS("WRITE") },

    { SERIES_ALL_MD_OPS, REQUESTS(METADATA) },
    { SERIES_OPENS, REQUESTS("OPEN|OPEN_NOATTR") },
    { SERIES_CLOSES, REQUESTS("CLOSE") },
    { SERIES_UNLINKS, REQUESTS("REMOVE") },
    { SERIES_RENAMES, REQUESTS("RENAME") },
    { SERIES_SETATTRS, REQUESTS("SETATTR") },
    { SERIES_GETATTRS, REQUESTS("GETATTR") },

    { SERIES_READ_SECONDS, ROUND_TRIPS("READ") },
    { SERIES_TIMED_READS, REQUESTS("READ") },
    { SERIES_WRITE_SECONDS, ROUND_TRIPS("WRITE") },
    { SERIES_TIMED_WRITES, REQUESTS("WRITE") },
    { SERIES_MD_SECONDS, ROUND_TRIPS(METADATA) },
    { SERIES_TIMED_MD_OPS, REQUESTS(METADATA) },
    { 0 },
};

const struct exporter exporter_node = {
    "node_exporter", { node }, EVERY_MOUNT, "mountpoint", NAMING_MOUNT,
};
/* clang-format on */
