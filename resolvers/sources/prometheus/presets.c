#include "resolvers/sources/prometheus/presets.h"

/* clang-format off */
#define LABEL(name, value) { (struct pair[]){ { name, value } }, 1 }
#define COLUMN(label) .columns = { (const char *[]){ label }, 1 }

/* The Lustre exporters have no label for the file system. It is only in the names of targets. */
#define LUSTRE(kind) .fs_label = "target", .target_kind = (kind), COLUMN("target")
#define OST LUSTRE("OST"), .labels = LABEL("component", "ost")
#define MDT LUSTRE("MDT"), .labels = LABEL("component", "mdt")

/* Both are well above what one target can do. */
#define BYTES .is_counter = true, .max_per_s = 5e10
#define REQUESTS .is_counter = true, .max_per_s = 1e6

#define OPERATION(name)                                  \
    "lustre_stats_total", REQUESTS, LUSTRE("MDT"),       \
    .labels = { (struct pair[]){ { "component", "mdt" }, { "operation", name } }, 2 }

/* The only times of an OST are a histogram of its disk I/Os. Series with `opsize` are another. */
#define DISK_IOS(name)                                                                       \
    "lustre_io_time_milliseconds_total", .is_counter = true, .combine = COMBINE_SUM, OST,    \
    .patterns = { (struct pair[]){ { "operation", name }, { "opsize", "" } }, 2 }

/* An MDT's other operations, read_bytes and write_bytes, have bytes in place of a time. */
#define TIMED_OPERATIONS                                                                     \
    .is_counter = true, .combine = COMBINE_SUM, MDT,                                         \
    .patterns = LABEL("operation", "open|close|mknod|link|unlink|mkdir|rmdir|rename|"        \
                                   "[gs]etx?attr|statfs|sync")

/* A `scale` that is left out is 1. */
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
      .columns = { (const char *[]){ "target", "instance" }, 2 }, .shows_presence = true },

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
/* clang-format on */

const struct exporter exporters[] = {
    { "any", { lustre, lustre_kilo_or_kibi }, &lustre_jobs },
    { "hpe", { lustre, lustre_kilo }, &lustre_jobs },
    { "gsi", { lustre, lustre_kilo_or_kibi }, &lustre_jobs },
    { "whamcloud", { lustre, lustre_kilo }, &lustre_jobs },
    { 0 },
};
