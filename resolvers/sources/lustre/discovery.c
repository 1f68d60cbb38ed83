/* How `tokiofs init` finds `lfs df`, `lctl dl -t` and their logs. */
#include "resolvers/config/discovery.h"

#include "connectors/lustre/lctl_dl.h"
#include "connectors/lustre/lfs_df.h"

static int read_lfs_df(struct specimen *specimen, struct stamped_log *log, struct error *err)
{
    struct lfs_df_rows rows = { 0 };
    if (lfs_df_read(log, specimen->scratch, &rows, err) < 0)
        return -1;
    vec_each(const struct lfs_df_row, row, &rows)
        specimen_saw_target(specimen, row->fs, row->mount, row->target);
    return rows.count > 0;
}

static int read_lctl_dl(struct specimen *specimen, struct stamped_log *log, struct error *err)
{
    struct lctl_devices devices = { 0 };
    if (lctl_dl_read(log, specimen->scratch, &devices, err) < 0)
        return -1;
    vec_each(const struct lctl_device, device, &devices)
        specimen_saw_target(specimen, device->fs, NULL, device->target);
    return devices.count > 0;
}

const struct discovery lfs_df_discovery = {
    FORMATS({ "lfsstatus_fullness_files",
              "Logs of `lfs df`: the space on each of Lustre's targets.",
              LINE_START "[\\w-]+-(?:OST|MDT)[0-9a-f]{4}_UUID\\s+[\\d.]+[A-Z]?\\s+\\d",
              .read_sample = read_lfs_df }),
    PROGRAMS({ "lfs_df_command", "The space on Lustre's targets, now.", "lfs", "df --lazy -v",
               "lustre" }),
    .benefit = BENEFIT_SPACE,
};

const struct discovery lctl_dl_discovery = {
    FORMATS({ "lfsstatus_map_files", "Logs of `lctl dl -t`: which server has each target.",
              LINE_START "\\d+ [A-Z-]{2} (?:osc|mdc) ", .read_sample = read_lctl_dl }),
    PROGRAMS({ "lctl_dl_command", "Which server has each of Lustre's targets, now.", "lctl",
               "dl -t", "lustre" }),
};
