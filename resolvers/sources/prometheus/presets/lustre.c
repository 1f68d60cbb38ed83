/* Lustre: the exporters of HPE, GSI and Whamcloud, and Telegraf's input lustre2. */
#include "resolvers/sources/prometheus/presets/rows.h"

/* clang-format off */

/* The Lustre exporters have no label for the file system. It is only in the names of targets. */
#define LUSTRE(kind) .fs_label = "target", .target_kind = (kind), COLUMN("target")
#define OST LUSTRE("OST"), .labels = LABEL("component", "ost")
#define MDT LUSTRE("MDT"), .labels = LABEL("component", "mdt")

/* Both are well above what one target can do. */
#define BYTES .is_counter = true, .max_per_s = 5e10
#define REQUESTS .is_counter = true, .max_per_s = 1e6

#define OPERATION(name)                                  \
    "lustre_stats_total", REQUESTS, LUSTRE("MDT"),       \
    .labels = PAIRS({ "component", "mdt" }, { "operation", name })

/* The only times of an OST are a histogram of its disk I/Os. Series with `opsize` are another. */
#define DISK_IOS(name)                                                                       \
    "lustre_io_time_milliseconds_total", .is_counter = true, .combine = COMBINE_SUM, OST,    \
    .patterns = PAIRS({ "operation", name }, { "opsize", "" })

/* An MDT's other operations, read_bytes and write_bytes, have bytes in place of a time. */
#define TIMED_OPERATIONS                                                                     \
    .is_counter = true, .combine = COMBINE_SUM, MDT,                                         \
    .patterns = LABEL("operation", "open|close|mknod|link|unlink|mkdir|rmdir|rename|"        \
                                   "[gs]etx?attr|statfs|sync")

static const struct mapping lustre[] = {
    { SERIES_READ_BYTES, "lustre_read_bytes_total", BYTES, OST },
    { SERIES_WRITE_BYTES, "lustre_write_bytes_total", BYTES, OST },
    { SERIES_READ_OPS, "lustre_read_samples_total", REQUESTS, OST },
    { SERIES_WRITE_OPS, "lustre_write_samples_total", REQUESTS, OST },
    { SERIES_INODES_USED, "lustre_inodes_maximum", "lustre_inodes_free", OST },
    { SERIES_MD_INODES_USED, "lustre_inodes_maximum", "lustre_inodes_free", MDT },
    { SERIES_INODES_TOTAL, "lustre_inodes_maximum", OST },
    { SERIES_MD_INODES_TOTAL, "lustre_inodes_maximum", MDT },
    { SERIES_OPENS, OPERATION("open") },
    { SERIES_CLOSES, OPERATION("close") },
    { SERIES_UNLINKS, OPERATION("unlink") },
    { SERIES_GETXATTRS, OPERATION("getxattr") },
    { SERIES_STATFSS, OPERATION("statfs") },
    { SERIES_SETATTRS, OPERATION("setattr") },
    { SERIES_GETATTRS, OPERATION("getattr") },

    { SERIES_READ_SECONDS, DISK_IOS("read"), .bucket_label = "size", .scale = 1e-3 },
    { SERIES_WRITE_SECONDS, DISK_IOS("write"), .bucket_label = "size", .scale = 1e-3 },
    { SERIES_TIMED_READS, DISK_IOS("read") },
    { SERIES_TIMED_WRITES, DISK_IOS("write") },
    { SERIES_MD_SECONDS, "lustre_stats_time_total", TIMED_OPERATIONS, .scale = 1e-6 },
    { SERIES_TIMED_MD_OPS, "lustre_stats_total", TIMED_OPERATIONS },
    { SERIES_MDT_SERVERS, "lustre_inodes_maximum", .fs_label = "target", .target_kind = "MDT",
      .labels = LABEL("component", "mdt"), .patterns = LABEL("instance", ".+"),
      COLUMN("target", "instance"), .shows_presence = true },

    /* The exporters of HPE and GSI never give these five. */
    { SERIES_MKNODS, OPERATION("mknod"), .is_optional = true },
    { SERIES_LINKS, OPERATION("link"), .is_optional = true },
    { SERIES_MKDIRS, OPERATION("mkdir"), .is_optional = true },
    { SERIES_RMDIRS, OPERATION("rmdir"), .is_optional = true },
    { SERIES_RENAMES, OPERATION("rename"), .is_optional = true },
    { 0 },
};

/* GSI's exporter has said kibibytes since 2023. Free space includes the blocks that are reserved
 * for root, and available space does not. */
#define LUSTRE_SPACE(kib)                                                             \
    { SERIES_BYTES_USED, "lustre_capacity_" kib, "lustre_free_" kib, KIB, OST },      \
    { SERIES_MD_BYTES_USED, "lustre_capacity_" kib, "lustre_free_" kib, KIB, MDT },   \
    { SERIES_BYTES_TOTAL, "lustre_capacity_" kib, NULL, KIB, OST },                   \
    { SERIES_MD_BYTES_TOTAL, "lustre_capacity_" kib, NULL, KIB, MDT },                \
    { SERIES_BYTES_AVAIL, "lustre_available_" kib, NULL, KIB, OST },                  \
    { SERIES_MD_BYTES_AVAIL, "lustre_available_" kib, NULL, KIB, MDT }
static const struct mapping lustre_kilo[] = { LUSTRE_SPACE("kilobytes"), { 0 } };
static const struct mapping lustre_kilo_or_kibi[] = { LUSTRE_SPACE("(kilo|kibi)bytes"), { 0 } };

static const struct mapping lustre_jobs = {
    LUSTRE("OST|MDT"), .patterns = LABEL("component", "ost|mdt"),
};

#define LUSTRE_EXPORTER(name, space) \
    { name, { lustre, space }, "lustre_(inodes_free|(read|write)_bytes_total)", "target", \
      NAMING_TARGET, .job_targets = &lustre_jobs }
const struct exporter exporter_any_lustre = LUSTRE_EXPORTER("any", lustre_kilo_or_kibi);
const struct exporter exporter_hpe = LUSTRE_EXPORTER("hpe", lustre_kilo);
const struct exporter exporter_gsi = LUSTRE_EXPORTER("gsi", lustre_kilo_or_kibi);
const struct exporter exporter_whamcloud = LUSTRE_EXPORTER("whamcloud", lustre_kilo);

/* Telegraf repeats each field for every client. Its per-job fields are left out, because since
 * Lustre 2.14 it may put microseconds where the bytes belong. */
#define TELEGRAF(kind) COUNTER, .fs_label = "name", .target_kind = (kind), COLUMN("name")
#define FIELD(kind, name) "lustre2_" name, TELEGRAF(kind), .labels = LABEL("client", "")
#define IO_TIME(name) "lustre2_" name "_ios", TELEGRAF("OST"), .combine = COMBINE_SUM, \
    .labels = PAIRS({ "client", "" }, { "brw_section", "io_time" })

static const struct mapping telegraf[] = {
    { SERIES_READ_BYTES, FIELD("OST", "read_bytes") },
    { SERIES_WRITE_BYTES, FIELD("OST", "write_bytes") },
    { SERIES_READ_OPS, FIELD("OST", "read_calls") },
    { SERIES_WRITE_OPS, FIELD("OST", "write_calls") },
    { SERIES_OPENS, FIELD("MDT", "open") },
    { SERIES_CLOSES, FIELD("MDT", "close") },
    { SERIES_MKNODS, FIELD("MDT", "mknod") },
    { SERIES_LINKS, FIELD("MDT", "link") },
    { SERIES_UNLINKS, FIELD("MDT", "unlink") },
    { SERIES_MKDIRS, FIELD("MDT", "mkdir") },
    { SERIES_RMDIRS, FIELD("MDT", "rmdir") },
    { SERIES_RENAMES, FIELD("MDT", "rename") },
    { SERIES_GETXATTRS, FIELD("MDT", "getxattr") },
    { SERIES_STATFSS, FIELD("MDT", "statfs") },
    { SERIES_SETATTRS, FIELD("MDT", "setattr") },
    { SERIES_GETATTRS, FIELD("MDT", "getattr") },
    { SERIES_READ_SECONDS, IO_TIME("read"), .bucket_label = "bucket", .scale = 1e-3 },
    { SERIES_WRITE_SECONDS, IO_TIME("write"), .bucket_label = "bucket", .scale = 1e-3 },
    { SERIES_TIMED_READS, IO_TIME("read") },
    { SERIES_TIMED_WRITES, IO_TIME("write") },
    { 0 },
};

const struct exporter exporter_telegraf = {
    "telegraf", { telegraf }, "lustre2_(read_bytes|write_bytes|open)", "name", NAMING_TARGET,
};
/* clang-format on */
