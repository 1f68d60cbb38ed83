/* How `tokiofs init` recognises logs of `df`, `mmdf` and `ceph df`, and chooses statvfs_paths. */
#include "resolvers/config/discovery.h"

#include "connectors/ceph_df.h"
#include "connectors/df.h"
#include "connectors/gpfs/mmdf.h"

/* The collector calls a file system's log KIND-NAME.txt. */
#define COLLECTED_AS(kind) "/" kind "-([A-Za-z][\\w-]*?)(?:[-_]20\\d\\d[\\d-]+)?\\.txt[^/]*$"

static const char *want_all(UNUSED const void *context, UNUSED struct slice mount)
{
    return "";
}

static int read_df(struct specimen *specimen, struct stamped_log *log, struct error *err)
{
    struct df_rows rows = { 0 };
    if (df_read(log, specimen->scratch, want_all, NULL, &rows, err) < 0)
        return -1;
    vec_each(const struct df_row, row, &rows) {
        struct slice device = slice_of(row->device);
        const char *type = slice_dup(specimen->scratch, slice_last_word(&device));
        device = slice_trim(device);
        if (device.size) /* under -T */
            survey_saw_mount(specimen->survey, type, slice_dup(specimen->scratch, device),
                             row->mount, false);
        else
            survey_saw_mount(specimen->survey, NULL, row->device, row->mount, false);
    }
    return rows.count > 0;
}

static int read_mmdf(struct specimen *specimen, struct stamped_log *log, struct error *err)
{
    struct space_report report = { NO_SPACE_FIGURES };
    if (mmdf_read(log, specimen->scratch, &report, err) < 0)
        return -1;
    return report.bytes.total != MISSING || report.disks.count;
}

static int read_ceph_df(struct specimen *specimen, struct stamped_log *log, struct error *err)
{
    struct space_report report = { NO_SPACE_FIGURES };
    if (ceph_df_read(log, specimen->scratch, &report, err) < 0)
        return -1;
    return report.bytes.total != MISSING;
}

/* `lfs df` says more of Lustre than statvfs does. */
static void suggest_statvfs(struct survey *survey)
{
    vec_each(const struct surveyed_fs, fs, &survey->filesystems) {
        const bool has_better =
            slice_is(slice_of(fs->storage), "lustre") && survey_has_key(survey, "lfs_df_command");
        if (fs->mount_here && !has_better)
            survey_suggest(survey, (struct suggestion){
                                       "statvfs_paths", NULL, survey_json(survey, fs->mount_here),
                                       "How full these are, now.", .is_live = true });
    }
}

const struct discovery df_discovery = {
    FORMATS({ "df_files", "Logs of `df`. Only the mount points that have a name above count.",
              LINE_START "Filesystem\\s.*\\sMounted on", .read_sample = read_df }),
    .conclude = suggest_statvfs,
    .benefit = BENEFIT_SPACE,
    .how_to_get = "Run `tokiofs-collect /var/log/tokiofs` on one client every five minutes.",
};

const struct discovery mmdf_discovery = {
    FORMATS({ "mmdf_files", "Logs of `mmdf`: the space in the pools of GPFS.",
              "mmdf:\\w+:HEADER:", .read_sample = read_mmdf, .keyed_by = BY_FILESYSTEM,
              .storage = "gpfs", .name_in_path = COLLECTED_AS("mmdf") }),
    .benefit = BENEFIT_SPACE,
};

const struct discovery ceph_df_discovery = {
    FORMATS({ "ceph_df_files", "Logs of `ceph df`: the space in Ceph's cluster and pools.",
              "\"stats\"\\s*:\\s*\\{\\s*\"total_", .read_sample = read_ceph_df,
              .keyed_by = BY_FILESYSTEM, .storage = "ceph",
              .name_in_path = COLLECTED_AS("ceph-df") }),
    .benefit = BENEFIT_SPACE,
};
