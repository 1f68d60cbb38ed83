#include "resolvers/sources/influxdb/presets.h"

/* clang-format off */
#define COLUMN(tag) .columns = { (const char *[]){ tag }, 1 }

/* Telegraf repeats a target's counters for each client, in points with one more tag. */
#define WHOLE_TARGET "\"client\" = '' AND \"jobid\" = '' AND \"brw_section\" = ''"
static const struct measurement osts = { "lustre2", .condition = WHOLE_TARGET };
static const struct measurement mdts = { "lustre2", .condition = WHOLE_TARGET };

/* Each `max_per_s` is well above what one target can do. */
#define LUSTRE(kind) .is_counter = true, .fs_label = "name", .target_kind = (kind), COLUMN("name")
#define OST_BYTES .measurement = &osts, LUSTRE("OST"), .max_per_s = 5e10
#define OST_CALLS .measurement = &osts, LUSTRE("OST"), .max_per_s = 1e6
#define MDT_CALLS .measurement = &mdts, LUSTRE("MDT"), .max_per_s = 1e6

static const struct mapping telegraf[] = {
    { SERIES_READ_BYTES, "read_bytes", OST_BYTES },
    { SERIES_WRITE_BYTES, "write_bytes", OST_BYTES },
    { SERIES_READ_OPS, "read_calls", OST_CALLS },
    { SERIES_WRITE_OPS, "write_calls", OST_CALLS },
    { SERIES_OPENS, "open", MDT_CALLS },
    { SERIES_CLOSES, "close", MDT_CALLS },
    { SERIES_MKNODS, "mknod", MDT_CALLS },
    { SERIES_LINKS, "link", MDT_CALLS },
    { SERIES_UNLINKS, "unlink", MDT_CALLS },
    { SERIES_MKDIRS, "mkdir", MDT_CALLS },
    { SERIES_RMDIRS, "rmdir", MDT_CALLS },
    { SERIES_RENAMES, "rename", MDT_CALLS },
    { SERIES_GETXATTRS, "getxattr", MDT_CALLS },
    { SERIES_STATFSS, "statfs", MDT_CALLS },
    { SERIES_SETATTRS, "setattr", MDT_CALLS },
    { SERIES_GETATTRS, "getattr", MDT_CALLS },
    { 0 },
};

static const struct measurement storage_servers = { "highResStorage", .interval_ms = 1000 };
static const struct measurement meta_servers = { "highResMeta", .interval_ms = 1000 };

static const struct measurement meta_states = { "meta" };
static const struct mapping polls = { .metric = "isResponding", .measurement = &meta_states };
#define CLIENTS .total_field = "sum", .polls = &polls
static const struct measurement storage_clients = { "storageClientOpsByNode", CLIENTS };
static const struct measurement meta_clients = { "metaClientOpsByNode", CLIENTS };

/* A size of zero is that of a target whose disk did not answer. */
static const struct measurement targets = { "storageTargets", .condition = "\"diskSpaceTotal\" > 0" };

#define TARGET .measurement = &targets, COLUMN("storageTargetID")
#define META .measurement = &meta_clients, .operation = OPERATION_ADD

/* A field that ends in LI counts the same operation done as part of a lookup. */
static const struct mapping beegfs_mon[] = {
    { SERIES_READ_BYTES, "diskReadBytes", .measurement = &storage_servers, COLUMN("nodeID") },
    { SERIES_WRITE_BYTES, "diskWriteBytes", .measurement = &storage_servers, COLUMN("nodeID") },
    { SERIES_ALL_MD_OPS, "workRequests", .measurement = &meta_servers, COLUMN("nodeID") },
    { SERIES_BYTES_USED, "diskSpaceTotal", "diskSpaceFree", TARGET },
    { SERIES_BYTES_TOTAL, "diskSpaceTotal", TARGET },
    { SERIES_BYTES_AVAIL, "diskSpaceFree", TARGET },
    { SERIES_INODES_USED, "inodesTotal", "inodesFree", TARGET },
    { SERIES_INODES_TOTAL, "inodesTotal", TARGET },
    { SERIES_READ_OPS, "ops-rd", .measurement = &storage_clients },
    { SERIES_WRITE_OPS, "ops-wr", .measurement = &storage_clients },
    { SERIES_OPENS, "open", "openLI", META },
    { SERIES_CLOSES, "close", META },
    { SERIES_MKNODS, "create", "createLI", META },
    { SERIES_LINKS, "hardlnk", META },
    { SERIES_UNLINKS, "unlnk", META },
    { SERIES_MKDIRS, "mkdir", META },
    { SERIES_RMDIRS, "rmdir", META },
    { SERIES_RENAMES, "ren", META },
    { SERIES_GETXATTRS, "getXA", META },
    { SERIES_STATFSS, "statfs", META },
    { SERIES_SETATTRS, "sAttr", META },
    { SERIES_GETATTRS, "stat", "statLI", META },
    { 0 },
};
/* clang-format on */

const struct influxdb_exporter influxdb_exporters[] = {
    { "telegraf", "telegraf", telegraf },
    { "beegfs_mon", "beegfs_mon", beegfs_mon, .is_other_storage = true },
    { "none", "telegraf" },
    { 0 },
};
