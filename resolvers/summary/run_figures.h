/* run_figures.h: one job in the few dozen figures by which it is compared with another. */
#pragma once

#include "resolvers/analysis/findings.h"
#include "resolvers/jobs/job.h"

/* Whatever is unknown is NULL, MISSING or NAN. */
struct run_figures {
    const struct diagnosis *diagnosis;
    const char *file; /* the log or folder that it was read from, if the user named one */
    const char *app;
    int64_t start_s;
    int64_t logs, processes, node_count;

    /* The diagnosis's own, but with no I/O time unless all of it is known. */
    double run_s, io_s, io_pct;
    int64_t read_bytes, write_bytes;
    double mib_per_s;

    /* Of its data: not of imports, pipes and the standard streams. */
    int64_t reads, writes, opens;
    double mean_read_bytes, mean_write_bytes;
    int64_t files, shared_files, osts;
    int64_t stripe_count, stripe_size; /* of the file with the most bytes */

    int64_t imports, syncs;
    int64_t collective_calls, independent_calls; /* MPI-IO's reads and writes */

    /* The file system that it used most, while it ran. */
    const char *filesystem;
    double others_pct, others_mib_per_s;
    double mds_cpu_pct, fullest_ost_pct;
    int64_t degraded_osts, failed_over_osts;
};

/* Cannot fail: a source that is absent, damaged or down costs only its own figures. */
struct run_figures run_figures_load(struct request *req, const struct job *job);
