/* The checks of the system that are for other storage than Lustre. No log says on which of its
 * targets or pools a file lies. */
#include "resolvers/analysis/diagnosis/system.h"

static enum outcome full_filesystem(struct check_run *run)
{
    const struct conditions *c = &run->input->conditions;
    if (!(run->fs->write_s > 0))
        return check_run_end(run, CHECK_NOT_APPLICABLE, "the job wrote nothing there");
    if (!(c->used_pct >= FULL_PCT) && c->pool_pct >= FULL_PCT)
        return check_run_skip(run, phrase(run,
                                          "the pool %s was %.0f%% full, but nothing says which "
                                          "pool the job wrote to",
                                          c->fullest_pool, c->pool_pct));
    if (c->no_space)
        return check_run_skip(run, c->no_space);
    if (c->used_pct < FULL_PCT)
        return CHECK_PASSED;

    run->finding.title = "A nearly full file system";
    run->finding.evidence = phrase(
        run, "This job wrote to %s, which was %.0f%% full. Writes can slow down from about %d%%.",
        run->filesystem, c->used_pct, FULL_PCT);
    run->finding.remedy = phrase(run, "%s Meanwhile delete what you can, or write elsewhere.",
                                 system_advise_reporting(run, "", "was nearly full"));
    check_run_figure(run, "used_pct", c->used_pct);
    system_name_files(run, ISSUE_ANY);
    return system_charge(run, run->fs->write_s);
}

static enum outcome slow_target(struct check_run *run)
{
    const struct conditions *c = &run->input->conditions;
    if (c->slowed.count == 0)
        return c->has_latency
                   ? CHECK_PASSED
                   : check_run_skip(
                         run, "the site has no record of each target's latency from that time");
    const struct slowed_target *slowest = c->slowed.items;
    run->finding.title = phrase(run, "The target %s was slow", slowest->name);
    run->finding.evidence = phrase(run, "%s The log does not say whether this job used it.",
                                   system_report_latency(run, slowest));
    run->finding.remedy =
        system_advise_reporting(run, phrase(run, "the target %s", slowest->name), "was slow");
    return system_charge(run, slowest->role == TARGET_DATA ? system_data_s(run) : run->fs->meta_s);
}

const struct check other_storage_checks[] = {
    { "full_filesystem", full_filesystem },
    { "slow_target", slow_target },
    { 0 },
};
