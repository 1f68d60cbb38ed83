#include "resolvers/sources/prometheus/presets.h"

/* clang-format off */
#define LABEL(name, value) { (struct pair[]){ { name, value } }, 1 }
#define COLUMN(label) .columns = { (const char *[]){ label }, 1 }

/* The Lustre exporters have no label for the file system. It is only in the names of targets. */
#define LUSTRE(kind) .fs_label = "target", .target_kind = (kind), COLUMN("target")
#define OST LUSTRE("OST"), .labels = LABEL("component", "ost")
#define MDT LUSTRE("MDT"), .labels = LABEL("component", "mdt")
#define MDT_OPERATION(id, name)                                       \
    { id, "lustre_stats_total", .is_counter = true, LUSTRE("MDT"),    \
      .labels = { (struct pair[]){ { "component", "mdt" }, { "operation", name } }, 2 } }

/* A `scale` that is left out is 1. */
static const struct mapping lustre[] = {
    { SERIES_READ_BYTES, "lustre_read_bytes_total", .is_counter = true, OST },
    { SERIES_WRITE_BYTES, "lustre_write_bytes_total", .is_counter = true, OST },
    { SERIES_READ_OPS, "lustre_read_samples_total", .is_counter = true, OST },
    { SERIES_WRITE_OPS, "lustre_write_samples_total", .is_counter = true, OST },
    { SERIES_INODES_USED, "lustre_inodes_maximum", "lustre_inodes_free", OST },
    { SERIES_MD_INODES_USED, "lustre_inodes_maximum", "lustre_inodes_free", MDT },
    { SERIES_INODES_TOTAL, "lustre_inodes_maximum", OST },
    { SERIES_MD_INODES_TOTAL, "lustre_inodes_maximum", MDT },
    MDT_OPERATION(SERIES_OPENS, "open"),         MDT_OPERATION(SERIES_CLOSES, "close"),
    MDT_OPERATION(SERIES_MKNODS, "mknod"),       MDT_OPERATION(SERIES_LINKS, "link"),
    MDT_OPERATION(SERIES_UNLINKS, "unlink"),     MDT_OPERATION(SERIES_MKDIRS, "mkdir"),
    MDT_OPERATION(SERIES_RMDIRS, "rmdir"),       MDT_OPERATION(SERIES_RENAMES, "rename"),
    MDT_OPERATION(SERIES_GETXATTRS, "getxattr"), MDT_OPERATION(SERIES_STATFSS, "statfs"),
    MDT_OPERATION(SERIES_SETATTRS, "setattr"),   MDT_OPERATION(SERIES_GETATTRS, "getattr"),
    { 0 },
};

/* The three exporters differ only in their word for KiB. GSI's has said kibibytes since 2023. */
#define LUSTRE_SPACE(kib)                                                             \
    { SERIES_BYTES_USED, "lustre_capacity_" kib, "lustre_free_" kib, KIB, OST },      \
    { SERIES_MD_BYTES_USED, "lustre_capacity_" kib, "lustre_free_" kib, KIB, MDT },   \
    { SERIES_BYTES_TOTAL, "lustre_capacity_" kib, NULL, KIB, OST },                   \
    { SERIES_MD_BYTES_TOTAL, "lustre_capacity_" kib, NULL, KIB, MDT }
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
