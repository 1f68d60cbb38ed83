/* The site's tokiofs.conf, which names just the sources that were written. */
#include "demo/sources.h"

#include <inttypes.h>

#define DAILY(name) "\"daily/%Y-%m-%d/" name "\""
#define ROTATED(name) "[" DAILY(name) ", " DAILY(name ".gz") "]"

/* clang-format off */
static const char *const stanzas[DEMO_SOURCE_COUNT] = {
    [DEMO_DARSHAN] =
        "    // Darshan logs lie in year/month/day folders below this one.\n"
        "    \"darshan_log_dirs\": {\"" CLUSTER_NAME "\": \"darshan\"},\n",
    [DEMO_SACCT] =
        "    // The output of sacct --parsable2, saved each day.\n"
        "    \"sacct_files\": " DAILY("sacct.txt") ",\n",
    [DEMO_PBS] =
        "    // The PBS server's own accounting log.\n"
        "    \"pbs_accounting_files\": \"pbs/server_priv/accounting/%Y%m%d\",\n",
    [DEMO_FLUX] =
        "    // The output of flux jobs -A -a -c 0 --json, saved each day.\n"
        "    \"flux_jobs_files\": " DAILY("flux-jobs.json") ",\n",
    [DEMO_LSF] =
        "    // LSF's own accounting log, and its older parts.\n"
        "    \"lsf_accounting_files\": \"lsf/logdir/lsb.acct*\",\n",
    [DEMO_JOBSDB] =
        "    // A database of finished jobs.\n"
        "    \"jobsdb\": {\"sqlite\": \"db/jobs.sqlite3\"},\n"
        "    \"nersc_host\": \"" CLUSTER_NAME "\",\n",
    [DEMO_XTDB2PROC] =
        "    // Where each node stands.\n"
        "    \"xtdb2proc_file\": \"db/xtdb2proc.txt\",\n",
    [DEMO_LFS] =
        "    // lfs df and lfs df -i, every quarter of an hour. Older days are gzipped.\n"
        "    \"lfsstatus_fullness_files\": " ROTATED("osts.txt") ",\n",
    [DEMO_LCTL] =
        "    // lctl dl -t: which server has each OST.\n"
        "    \"lfsstatus_map_files\": " ROTATED("ost-map.txt") ",\n",
    [DEMO_JOBSTATS] =
        "    // Lustre's own count of each job's traffic, every five minutes.\n"
        "    \"lustre_jobstats_files\": " ROTATED("job_stats.txt") ",\n",
    [DEMO_DF] =
        "    // df -P and df -Pi. Only the mount points that have a name above count.\n"
        "    \"df_files\": " ROTATED("df.txt") ",\n",
    [DEMO_MMDF] =
        "    // mmdf -Y, each hour: the space in the pools of GPFS.\n"
        "    \"mmdf_files\": {\n"
        "        \"project\": " ROTATED("mmdf-gpfs01.txt") "\n"
        "    },\n",
    [DEMO_QUOTAS] =
        "    // lfs quota and mmrepquota -Y, each hour.\n"
        "    \"quota_files\": " ROTATED("quotas.txt") ",\n",
    [DEMO_HDF5] =
        "    // The Lustre servers' traffic and load, as TOKIO Time Series.\n"
        "    \"hdf5_files\": {\n"
        "        \"scratch\": " DAILY("lfs01.hdf5") ",\n"
        "        \"work\": " DAILY("lfs02.hdf5") "\n"
        "    },\n",
    [DEMO_H5LMT] =
        "    // The Lustre servers' traffic and load, as H5LMT.\n"
        "    \"hdf5_files\": {\n"
        "        \"scratch\": " DAILY("lfs01.h5lmt") ",\n"
        "        \"work\": " DAILY("lfs02.h5lmt") "\n"
        "    },\n",
    [DEMO_LMT] =
        "    // The Lustre servers' traffic and load, as copies of LMT's databases.\n"
        "    \"lmt_databases\": {\n"
        "        \"scratch\": {\"sqlite\": \"db/lfs01.sqlite3\"},\n"
        "        \"work\": {\"sqlite\": \"db/lfs02.sqlite3\"}\n"
        "    },\n",
    [DEMO_MMPERFMON] =
        "    // GPFS: a file for each server and hour. Older days are packed.\n"
        "    \"mmperfmon_output_files\": {\n"
        "        \"project\": [" DAILY("mmperfmon.tgz") ", " DAILY("mmperfmon/*.out") "]\n"
        "    },\n"
        "    \"mmperfmon_lun_map\": {\"^data\\\\d+$\": \"datatarget\", \"^meta\\\\d+$\": \"mdtarget\"},\n"
        "    \"mmperfmon_server_map\": {\"^gpfs01-meta\": \"mdserver\"},\n",
    [DEMO_COLLECTD] =
        "    // The burst buffer: collectd's documents, as Elasticsearch returned them.\n"
        "    \"collectd_files\": {\"burst\": " DAILY("collectd.json.gz") "},\n",
    [DEMO_GLOBUS] =
        "    // Globus transfers. Each day's globus.json.gz has the same ones, and would go under\n"
        "    // the key globus_elasticsearch_files.\n"
        "    \"globus_log_files\": " ROTATED("gridftp.log") ",\n",
    [DEMO_ESNET] =
        "    // The links to the outside world.\n"
        "    \"esnet_snmp_files\": {\"example\": " DAILY("esnet.json.gz") "},\n",
    [DEMO_HPSS] =
        "    // The tape archive.\n"
        "    \"hpss_report_files\": " DAILY("daily_rpt_%Y%m%d") ",\n"
        "    \"hpss_hsi_files\": " ROTATED("hsi.log") ",\n"
        "    \"hpss_ftp_files\": " ROTATED("hpss-ftp.log") ",\n",
    [DEMO_ISDCT] =
        "    // The burst buffer's drives, dumped each night.\n"
        "    \"isdct_files\": [\n"
        "        " DAILY("Intel_DCT_%Y%m%d.tgz") ",\n"
        "        " DAILY("Intel_DCT_%Y%m%d.json.gz") "\n"
        "    ],\n",
};
/* clang-format on */

/* The formats in which tokiofs can read the Lustre traffic from files. Each config names only
 * one. */
static const struct {
    enum demo_source source;
    const char *config;
} series_formats[] = { { DEMO_HDF5 }, { DEMO_LMT, "lmt.conf" }, { DEMO_H5LMT, "h5lmt.conf" } };

static void put_filesystems(struct out *out, const struct scenario *scenario,
                            const struct demo_choice *choice)
{
    out_str(out, "    // From mount points, and from the servers' names, to the names under fs/.\n"
                 "    \"mount_to_fsname\": {");
    for (const struct scenario_fs *fs = scenario->filesystems;
         fs < scenario->filesystems + FS_COUNT; fs++)
        out_printf(out, "%s\n        \"^%s\": \"%s\"", fs->id ? "," : "", fs->mount, fs->name);
    if (choice->has[DEMO_DF])
        out_str(out, ",\n        \"^" HOME_MOUNT "\": \"" HOME_NAME "\"");
    out_str(out, "\n    },\n    \"fsname_to_backend_name\": {");
    for (size_t fs = 0; fs <= FS_PROJECT; fs++)
        out_printf(out, "%s\"%s\": \"%s\"", fs ? ", " : "", scenario->filesystems[fs].name,
                   scenario->filesystems[fs].backend);
    out_str(out, "},\n\n");
}

static void put_providers(struct out *out, const struct demo_choice *choice)
{
    struct names providers = { 0 };
    if (choice->has[DEMO_SACCT])
        names_add(out->arena, &providers, "\"sacct_files\"");
    if (choice->has[DEMO_JOBSDB])
        names_add(out->arena, &providers, "\"nersc_jobsdb\"");
    if (providers.count)
        out_printf(out,
                   "    // Who is asked about a job, in this order.\n"
                   "    \"jobinfo_jobid_providers\": [%s],\n\n",
                   names_join(out->arena, &providers, ", "));
    if (choice->has[DEMO_LFS])
        out_str(out, "    // Fullness comes from lfs df, or else from the time series.\n"
                     "    \"lfsstatus_fullness_providers\": [\"nersc_lfsstate\", \"hdf5\"],\n\n");
}

static int write_config(struct arena *arena, const struct site *site, struct demo_choice choice,
                        enum demo_source format, const char *name, struct error *err)
{
    const struct scenario_options *options = &site->scenario->options;
    for (size_t i = 0; i < COUNT_OF(series_formats); i++)
        choice.has[series_formats[i].source] &= series_formats[i].source == format;

    struct out out = out_to_memory(arena);
    out_str(
        &out,
        "// An invented site, written by tokiofs-demo. Paths start at this file's folder.\n{\n");
    put_filesystems(&out, site->scenario, &choice);
    for (size_t i = 0; i < DEMO_SOURCE_COUNT; i++)
        if (choice.has[i] && stanzas[i])
            out_printf(&out, "%s\n", stanzas[i]);
    put_providers(&out, &choice);
    out_printf(&out,
               "    // Seconds between the Lustre servers' samples.\n"
               "    \"lmt_timestep\": %" PRId64 ",\n\n"
               "    \"timezone\": \"%s\"\n}\n",
               options->step_s, options->timezone);
    return site_save(site, name, &out, err);
}

int demo_write_configs(struct arena *arena, const struct site *site,
                       const struct demo_choice *choice, struct error *err)
{
    enum demo_source preferred = DEMO_HDF5;
    for (size_t i = COUNT_OF(series_formats); i-- > 0;) {
        if (!choice->has[series_formats[i].source])
            continue;
        preferred = series_formats[i].source;
        if (series_formats[i].config &&
            write_config(arena, site, *choice, preferred, series_formats[i].config, err) < 0)
            return -1;
    }
    return write_config(arena, site, *choice, preferred, "tokiofs.conf", err);
}
