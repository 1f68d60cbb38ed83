/* sources.h: the writers of the demo's sources, one for each format. */
#pragma once

#include "demo/site.h"

enum demo_source {
    DEMO_DARSHAN,
    DEMO_SACCT,
    DEMO_PBS, /* --scheduler puts one of these three in the place of DEMO_SACCT */
    DEMO_FLUX,
    DEMO_LSF,
    DEMO_JOBSDB,
    DEMO_XTDB2PROC,
    DEMO_LFS,
    DEMO_LCTL,
    DEMO_JOBSTATS,
    DEMO_DF,
    DEMO_MMDF,
    DEMO_QUOTAS,
    DEMO_HDF5,
    DEMO_MMPERFMON,
    DEMO_COLLECTD,
    DEMO_GLOBUS,
    DEMO_ESNET,
    DEMO_HPSS,
    DEMO_ISDCT,
    DEMO_LMT, /* from here on, other formats of what DEMO_HDF5 holds; written only on request */
    DEMO_H5LMT,
    DEMO_LMT_DUMP,
    DEMO_OPENMETRICS,
    DEMO_SOURCE_COUNT,
};

struct demo_choice {
    bool has[DEMO_SOURCE_COUNT];
};

extern const bool demo_has_hdf5; /* whether this build can write DEMO_HDF5 and DEMO_H5LMT */

typedef int demo_write_fn(struct arena *arena, const struct site *site, struct error *err);

demo_write_fn demo_write_darshan, demo_write_jobsdb, demo_write_xtdb2proc, demo_write_lfs,
    demo_write_hdf5, demo_write_mmperfmon, demo_write_collectd, demo_write_lmt, demo_write_h5lmt,
    demo_write_lmt_dump, demo_write_openmetrics, demo_write_lsf;

/* The days of these sources do not depend on each other, so they are written in parallel. */
site_day_fn demo_write_hpss_day, demo_write_isdct_day, demo_write_jobstats_day, demo_write_lctl_day,
    demo_write_sacct_day, demo_write_globus_day, demo_write_esnet_day, demo_write_pbs_day,
    demo_write_flux_day, demo_write_df_day, demo_write_mmdf_day, demo_write_quotas_day;

/* tokiofs.conf for the chosen sources, and one more config for each other format that has files. */
int demo_write_configs(struct arena *arena, const struct site *site,
                       const struct demo_choice *choice, struct error *err);

/* story.json: the scenario's troubles and jobs, and the sums that the sources should give. */
int demo_write_story(struct arena *arena, const struct site *site, const struct demo_choice *choice,
                     struct error *err);

/* The serial numbers of the drives that fail or are replaced in the Intel DCT dumps. */
#define SSD_FAILING "CVF8527500024P0DGN-1"
#define SSD_REMOVED "CVF8527500034P0DGN-2"
#define SSD_ADDED "CVF8527500994P0DGN-2"
