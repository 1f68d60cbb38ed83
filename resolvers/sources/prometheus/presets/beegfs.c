/* BeeGFS: pokgak's beegfs-mon-prom, and gardar's beegfs-exporter. Neither names the file system. */
#include "resolvers/sources/prometheus/presets/rows.h"

/* clang-format off */
#define SERVERS(type) .labels = LABEL("node_type", type), COLUMN("alias")

/* The exporter gives 0 for a figure that it could not read. */
#define TARGETS(type, total)                                      \
    .labels = LABEL("node_type", type), COLUMN("target_id"),      \
    UNLESS({ "beegfs_target_reachable", "== 0" }, { total, "== 0" })
#define BYTES "beegfs_target_space_total_bytes"
#define INODES "beegfs_target_inodes_total"

static const struct mapping mon_prom[] = {
    { SERIES_READ_RATES, "beegfs_server_read_bytes", SERVERS("storage") },
    { SERIES_WRITE_RATES, "beegfs_server_written_bytes", SERVERS("storage") },
    { SERIES_ALL_MD_OP_RATES, "beegfs_server_requests", SERVERS("meta") },

    SPACE_BY_FREE(SERIES, BYTES, "beegfs_target_space_free_bytes", TARGETS("storage", BYTES)),
    SPACE_BY_FREE(SERIES_MD, BYTES, "beegfs_target_space_free_bytes", TARGETS("meta", BYTES)),
    { SERIES_INODES_USED, INODES, "beegfs_target_inodes_free", TARGETS("storage", INODES) },
    { SERIES_INODES_TOTAL, INODES, TARGETS("storage", INODES) },
    { SERIES_MD_INODES_USED, INODES, "beegfs_target_inodes_free", TARGETS("meta", INODES) },
    { SERIES_MD_INODES_TOTAL, INODES, TARGETS("meta", INODES) },
    { 0 },
};

/* Despite their names, these add up the columns read_KiB and write_KiB of beegfs-ctl. */
static const struct mapping beegfs_exporter[] = {
    { SERIES_READ_BYTES, "beegfs__read_bytes", COUNTER, .scale = KIB },
    { SERIES_WRITE_BYTES, "beegfs__writen_bytes", COUNTER, .scale = KIB },
    { 0 },
};

const struct exporter exporter_beegfs_mon_prom = {
    "beegfs_mon_prom", { mon_prom }, "beegfs_(server_read_bytes|target_space_total_bytes)",
    .clash = { "beegfs_server_read_bytes", LABEL("node_type", "storage"), "node_id", "alias" },
};

const struct exporter exporter_beegfs = {
    "beegfs_exporter", { beegfs_exporter }, "beegfs__read_bytes",
};
/* clang-format on */
