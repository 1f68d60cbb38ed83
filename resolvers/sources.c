/* Every source, in the order of `tokiofs check` and of the manual. */
#include "resolvers/config/source.h"

extern const struct source darshan_source;
extern const struct source jobs_source;
extern const struct source sacct_files_source;
extern const struct source slurm_source;
extern const struct source jobsdb_source;
extern const struct source xtdb2proc_source;
extern const struct source lfs_df_source;
extern const struct source lctl_dl_source;
extern const struct source job_stats_source;
extern const struct source series_source;
extern const struct source hdf5_source;
extern const struct source lmt_source;
extern const struct source prometheus_source;
extern const struct source mmperfmon_source;
extern const struct source collectd_source;
extern const struct source globus_source;
extern const struct source esnet_source;
extern const struct source hpss_source;
extern const struct source ssd_source;
extern const struct source health_source;
extern const struct source umami_source;
extern const struct source snapshot_source;

const struct source *const sources[] = {
    &darshan_source,
    &jobs_source,
    &sacct_files_source,
    &slurm_source,
    &jobsdb_source,
    &xtdb2proc_source,
    &lfs_df_source,
    &lctl_dl_source,
    &job_stats_source,
    &series_source,
    &hdf5_source,
    &lmt_source,
    &prometheus_source,
    &mmperfmon_source,
    &collectd_source,
    &globus_source,
    &esnet_source,
    &hpss_source,
    &ssd_source,
    &health_source,
    &umami_source,
    &snapshot_source,
    NULL,
};
