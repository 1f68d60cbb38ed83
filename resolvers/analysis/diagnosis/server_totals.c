/* The checks of a job without a log. The servers count its requests, but not how long it waited. */
#include "resolvers/analysis/diagnosis/checks.h"

#define SMALL_RPC_BYTES (64.0 * KIB)
#define BUSY_CALLS_PER_S 1000

static enum outcome small_rpcs(struct check_run *run)
{
    const struct server_totals *totals = run->totals;
    const double bytes = round((totals->read_bytes + totals->write_bytes) / totals->requests);
    if (isnan(totals->requests))
        return check_run_skip(run, "job_stats has no count of requests");
    if (totals->requests < BUSY_CALLS_PER_S * run->input->job_s || !(bytes < SMALL_RPC_BYTES))
        return CHECK_PASSED;
    run->finding.title = "Small requests";
    run->finding.evidence =
        phrase(run, "The servers got %s requests from this job, of %s on average.",
               human_whole(totals->requests).text, human_bytes(bytes).text);
    run->finding.remedy = "Read and write 4 MiB at a time, in order of offset.";
    check_run_figure(run, "requests", totals->requests);
    check_run_figure(run, "request_bytes", bytes);
    return CHECK_FOUND;
}

static enum outcome metadata_rpcs(struct check_run *run)
{
    const double ops = run->totals->metadata_ops, per_s = ops / run->input->job_s;
    if (isnan(ops))
        return check_run_skip(run, "job_stats was not collected from the metadata servers");
    if (per_s < BUSY_CALLS_PER_S)
        return CHECK_PASSED;
    run->finding.title = "Many metadata operations";
    run->finding.evidence = phrase(run, "This job made %s opens, stats and the like, %s a second.",
                                   human_whole(ops).text, human_whole(per_s).text);
    run->finding.remedy =
        "Open each file once, do not poll or walk large trees, and pack small files "
        "into large ones.";
    check_run_figure(run, "metadata_ops", ops);
    check_run_figure(run, "metadata_ops_per_s", per_s);
    return CHECK_FOUND;
}

const struct check server_total_checks[] = {
    { "small_requests", small_rpcs },
    { "metadata_time", metadata_rpcs },
    { 0 },
};
