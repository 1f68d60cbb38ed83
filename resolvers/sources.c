/* Every source, in the order of `tokiofs check` and of the manual. The row `lmt` stands for the
 * `struct source` called lmt_source. */
#include "resolvers/config/source.h"

/* clang-format off */
#define SOURCES(ROW) \
    ROW(darshan) \
    ROW(jobs) \
    ROW(saved_jobs) \
    ROW(sacct_files) \
    ROW(slurm) \
    ROW(pbs) \
    ROW(flux) \
    ROW(lsf) \
    ROW(jobsdb) \
    ROW(xtdb2proc) \
    ROW(fullness) \
    ROW(lfs_df) \
    ROW(mmdf) \
    ROW(ceph_df) \
    ROW(df) \
    ROW(lctl_dl) \
    ROW(job_stats) \
    ROW(quota) \
    ROW(series) \
    ROW(hdf5) \
    ROW(lmt) \
    ROW(prometheus) \
    ROW(influxdb) \
    ROW(mmperfmon) \
    ROW(collectd) \
    ROW(globus) \
    ROW(esnet) \
    ROW(hpss) \
    ROW(ssd) \
    ROW(servers) \
    ROW(health) \
    ROW(umami) \
    ROW(workload) \
    ROW(check) \
    ROW(snapshot)
/* clang-format on */

#define DECLARE(name) extern const struct source name##_source;
#define ADDRESS(name) &name##_source,

SOURCES(DECLARE)

const struct source *const sources[] = { SOURCES(ADDRESS) NULL };
