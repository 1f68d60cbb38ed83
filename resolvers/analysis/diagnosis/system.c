/* The checks of the file system's state during the job. A large one nearly always has some problem,
 * so a problem counts only if it touched the job, and is a cause only if the job was slower than
 * usual. */
#include "resolvers/analysis/diagnosis/system.h"

#include "connectors/lustre/target.h"

#include <inttypes.h>
#include <stdio.h>

#define CONTENDED_SHARE 0.5
#define LOADED_OST_BYTES_PER_S (100.0 * MIB)
#define BUSY_CPU_PCT 70
#define OTHERS_OPS_PCT 50
#define MIN_OST_USE 0.25 /* of the job's mean bytes for an OST; less is hardly using it */
#define OSTS_NAMED 4
#define MOST_REPLICAS                                                           \
    3 /* of a write, that the counters of other storage than Lustre may include \
       */

static const char no_layouts[] = "the log does not say which OSTs the files are on";
static const char no_osts[] = "the files are not on Lustre";
static const char no_log[] = "neither a Darshan log nor job_stats say which OSTs the job used";

static bool is_here(const struct check_run *run, const char *filesystem)
{
    return is_same_name(run->input->conditions.filesystem, filesystem);
}

static bool may_have_osts(const struct check_run *run)
{
    return !run->fs || run->fs->is_lustre || run->input->conditions.ost_count > 0;
}

enum outcome system_charge(struct check_run *run, double exposed_s)
{
    const double loss = history_loss(&run->input->history);
    if (loss == 0) {
        *vec_push(run->arena, &run->diagnosis->caveats) =
            (struct remark){ "harmless", phrase(run, "%s The run was no slower for it.",
                                                run->finding.evidence) };
        return CHECK_CHEAP;
    }
    run->is_unpriced = isnan(loss) || !run->fs;
    if (run->fs)
        run->finding.cost_s = isnan(loss) ? exposed_s : fmin(exposed_s, loss * run->fs->io_s);
    return CHECK_FOUND;
}

void system_name_files(struct check_run *run, enum io_issue_id id)
{
    if (run->fs)
        check_run_files(run, &run->fs->issues[id].files);
}

double system_data_s(const struct check_run *run)
{
    return run->fs ? fmax(run->fs->io_s - run->fs->meta_s, 0) : (double)NAN;
}

const char *system_advise_reporting(struct check_run *run, const char *what, const char *was)
{
    return phrase(run, "Tell the storage administrators that %s%s%s %s around %.16s.", what,
                  *what ? " of " : "", run->filesystem, was,
                  time_text(run->input->conditions.window.start_s, TIME_LOCAL).text);
}

static double share_of_others(const struct conditions *c, double others_bytes)
{
    return others_bytes / (c->own_bytes + others_bytes);
}

/* A small job always has a small share of the traffic, so the others' traffic must also be heavy,
 * or heavier than usual. No series says whether it counts replicas, so the finding must hold even
 * if it does. */
static enum outcome contention(struct check_run *run)
{
    const struct conditions *c = &run->input->conditions;
    const struct history *history = &run->input->history;
    if (c->no_traffic)
        return check_run_skip(run, c->no_traffic);
    const double share = share_of_others(c, c->others_bytes);
    const double per_s = c->others_bytes / fmax(c->traffic_s, 1);
    const bool is_loaded = per_s >= LOADED_OST_BYTES_PER_S * (double)MAX(c->ost_count, 10);
    const bool is_unusual = history_loss(history) > 0 && history->had_low_coverage;
    if (!(share >= CONTENDED_SHARE) || !(is_loaded || is_unusual))
        return CHECK_PASSED;
    const double replica_bytes = may_have_osts(run) ? 0 : (MOST_REPLICAS - 1) * c->own_write_bytes;
    const double least_share = share_of_others(c, fmax(c->others_bytes - replica_bytes, 0));
    if (!(least_share >= CONTENDED_SHARE))
        return check_run_skip(run, "much of the traffic was not the job's own, but may have been "
                                   "replicas of its writes");

    run->finding.title = "Other jobs' traffic";
    run->finding.evidence =
        phrase(run,
               "%.0f%% of the traffic on %s during this run was others': %s, or "
               "%s/s, beside this job's %s.",
               fmin(100 * share, c->own_bytes > 0 ? 99 : 100), run->filesystem,
               human_bytes(c->others_bytes).text, human_bytes(round(per_s)).text,
               human_bytes(c->own_bytes).text);
    if (share - least_share >= 0.01)
        run->finding.evidence =
            phrase(run, "%s If replicas of the job's writes are counted, it may be only %.0f%%.",
                   run->finding.evidence, floor(100 * least_share));
    run->finding.remedy = phrase(run, "Run again when it is quieter. %s%s",
                                 system_advise_reporting(run, "", "was crowded"),
                                 may_have_osts(run) ? " They can see whose traffic it was." : "");
    check_run_figure(run, "others_pct", 100 * share);
    check_run_figure(run, "others_bytes", c->others_bytes);
    check_run_figure(run, "own_bytes", c->own_bytes);
    system_name_files(run, ISSUE_ANY);
    return system_charge(run, system_data_s(run));
}

static enum outcome busy_mds(struct check_run *run)
{
    const struct conditions *c = &run->input->conditions;
    if (c->no_mds)
        return check_run_skip(run, c->no_mds);
    if (c->mds_cpu_pct < BUSY_CPU_PCT || c->others_mdops_pct < OTHERS_OPS_PCT)
        return CHECK_PASSED;

    const char *whose = isnan(c->others_mdops_pct)
                            ? ""
                            : phrase(run, ", and %.0f%% of its operations were others'",
                                     fmin(c->others_mdops_pct, 99));
    const char *waited = run->fs ? phrase(run, " This job waited %s for opens, stats and the like.",
                                          human_roughly(run->fs->meta_s).text)
                                 : "";
    run->finding.title = "A busy metadata server";
    run->finding.evidence = phrase(run, "The metadata server of %s averaged %.0f%% CPU%s.%s",
                                   run->filesystem, c->mds_cpu_pct, whose, waited);
    run->finding.remedy =
        phrase(run, "Run again when it is quieter. %s",
               system_advise_reporting(run, "the metadata server", "was saturated"));
    check_run_figure(run, "mds_cpu_pct", c->mds_cpu_pct);
    check_run_figure(run, "others_ops_pct", c->others_mdops_pct);
    system_name_files(run, ISSUE_METADATA);
    return system_charge(run, run->fs ? run->fs->meta_s : (double)NAN);
}

/* Some OSTs that have the same problem. */
struct ost_group {
    size_t count;
    struct names names;   /* the first few, */
    struct names indexes; /* and their numbers as lfs takes them */
    struct abnormal_ost first;
    struct costly_files files;
};

static bool has_layouts(const struct check_run *run)
{
    return run->input->profile && (run->input->profile->modules & DARSHAN_BIT(DARSHAN_LUSTRE));
}

static void add_to_group(struct check_run *run, struct ost_group *s, uint16_t index)
{
    if (has_layouts(run))
        vec_each(const struct ost_use, ost, &run->input->profile->osts)
            if (s->count < OSTS_NAMED && ost->index == index && is_here(run, ost->filesystem))
                costly_files_merge(NULL, &s->files, &ost->files, NULL);
    if (s->count++ >= OSTS_NAMED)
        return;
    names_add(run->arena, &s->names, phrase(run, "%s", lustre_target_of(TARGET_DATA, index).name));
    names_add(run->arena, &s->indexes, phrase(run, "%u", index));
}

static const char *name_group(struct check_run *run, const struct ost_group *s)
{
    const char *names = names_join(run->arena, &s->names, ", ");
    check_run_files(run, &s->files);
    check_run_name(run, "osts", names_join(run->arena, &s->names, " "));
    check_run_figure(run, "ost_count", (double)s->count);
    return s->count > OSTS_NAMED ? phrase(run, "%s and %zu more", names, s->count - OSTS_NAMED)
                                 : names;
}

/* The job's bytes on each OST by index, as a multiple of its mean over those that it used. They
 * come from the log's layouts, or else from job_stats. */
static const double *relative_use(const struct check_run *run, bool writes_only)
{
    double *use = arena_array(run->arena, double, UINT16_MAX + 1);
    if (has_layouts(run)) {
        vec_each(const struct ost_use, ost, &run->input->profile->osts)
            if (is_here(run, ost->filesystem))
                use[ost->index] = writes_only ? ost->write_bytes : ost->bytes;
    } else {
        vec_each(const struct counted_ost, ost, &run->input->conditions.counted_osts)
            use[ost->index] = writes_only ? ost->write_bytes : ost->bytes;
    }
    double total = 0, used = 0;
    for (size_t i = 0; i <= UINT16_MAX; i++) {
        total += use[i];
        used += use[i] > 0;
    }
    for (size_t i = 0; total > 0 && i <= UINT16_MAX; i++)
        use[i] *= used / total;
    return use;
}

typedef bool ost_test(const struct abnormal_ost *ost);

static bool is_full(const struct abnormal_ost *ost)
{
    return ost->used_pct >= FULL_PCT;
}

static bool is_degraded(const struct abnormal_ost *ost)
{
    return ost->is_degraded;
}

static bool is_failed_over(const struct abnormal_ost *ost)
{
    return ost->server_osts > 0;
}

/* Returns CHECK_FOUND, and fills `group`, if the job used any OST for which `has` is true. */
static enum outcome find_used_osts(struct check_run *run, const char *unknown, ost_test *has,
                                   struct ost_group *group)
{
    if (!may_have_osts(run))
        return check_run_end(run, CHECK_NOT_APPLICABLE, no_osts);
    if (unknown)
        return check_run_skip(run, unknown);
    const double *use = NULL;
    vec_each(const struct abnormal_ost, ost, &run->input->conditions.osts) {
        if (!has(ost))
            continue;
        if (!has_layouts(run) && !run->input->conditions.has_counted_osts)
            return check_run_skip(run, run->input->profile ? no_layouts : no_log);
        use = use ? use : relative_use(run, has == is_full);
        if (use[ost->index] < MIN_OST_USE)
            continue;
        if (group->count == 0 || ost->used_pct > group->first.used_pct)
            group->first = *ost;
        add_to_group(run, group, ost->index);
    }
    return group->count ? CHECK_FOUND : CHECK_PASSED;
}

static enum outcome full_ost(struct check_run *run)
{
    struct ost_group full = { 0 };
    const enum outcome outcome =
        find_used_osts(run, run->input->conditions.no_fullness, is_full, &full);
    if (outcome != CHECK_FOUND)
        return outcome;
    const char *names = name_group(run, &full);
    run->finding.title = "A nearly full OST";
    run->finding.evidence =
        phrase(run, "This job wrote to %s, which %s %.0f%% full. Writes slow down from about %d%%.",
               names, full.count > 1 ? "were up to" : "was", full.first.used_pct, FULL_PCT);
    run->finding.remedy =
        phrase(run,
               "%s Meanwhile leave Lustre free to avoid full OSTs: do not stripe "
               "over all of them (-c -1) or choose them by index.",
               system_advise_reporting(run, names,
                                       full.count > 1 ? "were nearly full" : "was nearly full"));
    check_run_figure(run, "used_pct", full.first.used_pct);
    return system_charge(run, run->fs ? run->fs->write_s : (double)NAN);
}

static enum outcome degraded_ost(struct check_run *run)
{
    struct ost_group degraded = { 0 };
    const enum outcome outcome =
        find_used_osts(run, run->input->conditions.no_fullness, is_degraded, &degraded);
    if (outcome != CHECK_FOUND)
        return outcome;
    run->finding.title = "An OST under repair";
    run->finding.evidence = phrase(run, "This job had data on %s, whose disks were being rebuilt.",
                                   name_group(run, &degraded));
    run->finding.remedy = "Run again once `lfs df -v` no longer marks it D.";
    return system_charge(run, system_data_s(run));
}

static enum outcome failover(struct check_run *run)
{
    struct ost_group moved = { 0 };
    const enum outcome outcome =
        find_used_osts(run, run->input->conditions.no_map, is_failed_over, &moved);
    if (outcome != CHECK_FOUND)
        return outcome;
    const struct abnormal_ost *ost = &moved.first;
    run->finding.title = "A server had failed over";
    run->finding.evidence = phrase(run,
                                   "This job had data on %s, whose server was carrying %" PRId64
                                   " OSTs in place of the usual %" PRId64 ".",
                                   name_group(run, &moved), ost->server_osts, ost->usual_osts);
    run->finding.remedy =
        phrase(run,
               "Nothing in the job needs to change. Run again once fs/%s/health.txt "
               "shows no failover, or ask the storage administrators when that will be.",
               run->filesystem);
    check_run_figure(run, "server_osts", (double)ost->server_osts);
    check_run_figure(run, "usual_osts", (double)ost->usual_osts);
    return system_charge(run, system_data_s(run));
}

static void advise_moving(struct check_run *run, const struct ost_group *slow, const char *names)
{
    run->finding.title = phrase(run, "%s %s slow", names, slow->count > 1 ? "were" : "was");
    run->finding.remedy =
        phrase(run, "%s Files that you will read again can be moved off:",
               system_advise_reporting(run, names, slow->count > 1 ? "were slow" : "was slow"));
    run->finding.command = phrase(run, "lfs find FOLDER -type f --ost %s | lfs_migrate -y",
                                  names_join(run->arena, &slow->indexes, ","));
}

/* The job's own files are the evidence here, so no earlier run is needed to estimate the cost. */
static enum outcome slow_by_files(struct check_run *run)
{
    if (!run->fs || !has_layouts(run))
        return check_run_skip(run, run->fs ? "the log lacks Lustre or POSIX records"
                                           : "that needs a Darshan log, or the servers' latency");
    struct ost_group slow = { 0 };
    const struct ost_finding *worst = NULL;
    bool has_compared = false;
    vec_each(const struct ost_finding, ost, &run->input->profile->slow_osts) {
        has_compared |= is_here(run, ost->filesystem);
        if (ost->verdict != OST_SLOW || !is_here(run, ost->filesystem))
            continue;
        add_to_group(run, &slow, ost->index);
        worst = worst ? worst : ost;
    }
    if (!has_compared)
        return check_run_skip(run, "the files are too few or too alike to compare OSTs by");
    if (!worst)
        return CHECK_PASSED;

    advise_moving(run, &slow, name_group(run, &slow));
    run->finding.cost_s =
        system_data_s(run) * (1 - fmin(worst->other_time_s / worst->file_time_s, 1));
    run->finding.evidence =
        phrase(run, "The %s files on %s took %s each, against %s for the job's other files.",
               human_count(worst->files).text, slow.names.items[0],
               human_roughly(worst->file_time_s).text, human_roughly(worst->other_time_s).text);
    check_run_figure(run, "files", (double)worst->files);
    check_run_figure(run, "file_s", worst->file_time_s);
    check_run_figure(run, "other_file_s", worst->other_time_s);
    check_run_figure(run, "correlation", worst->correlation);
    return CHECK_FOUND;
}

static struct human latency_text(double seconds)
{
    struct human text = human_duration(seconds);
    if (seconds < 1)
        snprintf(text.text, sizeof text.text, "%.3g ms", 1000 * seconds);
    return text;
}

const char *system_report_latency(struct check_run *run, const struct slowed_target *target)
{
    check_run_figure(run, "latency_s", target->latency_s);
    check_run_figure(run, "peer_latency_s", target->peer_latency_s);
    return phrase(run,
                  "By the servers' count, a request to %s took up to %s, against %s on its peers.",
                  target->name, latency_text(target->latency_s).text,
                  latency_text(target->peer_latency_s).text);
}

static const char *report_requests(struct check_run *run, const struct slowed_target *target)
{
    const char *latency = system_report_latency(run, target);
    if (isnan(target->requests))
        return phrase(run, "%s This job had data on it.", latency);
    check_run_figure(run, "requests", target->requests);
    return phrase(run, "%s This job made %s request%s to it in that time.", latency,
                  human_whole(target->requests).text, plural(target->requests));
}

/* Fills `group` with the slow OSTs that the job used, and returns the slowest, or NULL. */
static const struct slowed_target *find_slowed_osts(struct check_run *run, struct ost_group *group)
{
    const struct slowed_target *slowest = NULL;
    const double *use = NULL;
    vec_each(const struct slowed_target, target, &run->input->conditions.slowed) {
        if (target->role != TARGET_DATA || target->requests == 0)
            continue;
        if (isnan(target->requests)) {
            use = use ? use : relative_use(run, false);
            if (use[target->index] < MIN_OST_USE)
                continue;
        }
        add_to_group(run, group, target->index);
        slowest = slowest ? slowest : target;
    }
    return slowest;
}

static enum outcome slow_ost(struct check_run *run)
{
    if (!may_have_osts(run))
        return check_run_end(run, CHECK_NOT_APPLICABLE, no_osts);
    const struct conditions *c = &run->input->conditions;
    const enum outcome by_files = slow_by_files(run);
    struct ost_group slow = { 0 };
    const struct slowed_target *slowest = find_slowed_osts(run, &slow);
    if (!slowest)
        return !run->fs && c->has_latency && c->has_counted_osts ? CHECK_PASSED : by_files;
    if (by_files == CHECK_FOUND) {
        run->finding.evidence =
            phrase(run, "%s %s", run->finding.evidence, system_report_latency(run, slowest));
        return CHECK_FOUND;
    }
    advise_moving(run, &slow, name_group(run, &slow));
    run->finding.evidence = report_requests(run, slowest);
    return system_charge(run, fmin(system_data_s(run), slowest->requests * slowest->latency_s));
}

static enum outcome slow_mdt(struct check_run *run)
{
    if (!may_have_osts(run))
        return check_run_end(run, CHECK_NOT_APPLICABLE, no_osts);
    vec_each(const struct slowed_target, target, &run->input->conditions.slowed) {
        if (target->role != TARGET_METADATA || target->requests == 0)
            continue;
        if (isnan(target->requests))
            return check_run_skip(run, "only job_stats can say which MDTs the job used");
        run->finding.title = phrase(run, "%s was slow", target->name);
        run->finding.evidence = report_requests(run, target);
        run->finding.remedy = system_advise_reporting(run, target->name, "was slow");
        system_name_files(run, ISSUE_METADATA);
        return system_charge(run, run->fs ? run->fs->meta_s : (double)NAN);
    }
    return CHECK_PASSED;
}

const struct check mdt_checks[] = {
    { "slow_mdt", slow_mdt },
    { 0 },
};

const struct check ost_checks[] = {
    { "slow_ost", slow_ost },
    { 0 },
};

const struct check system_checks[] = {
    { "full_ost", full_ost },     { "degraded_ost", degraded_ost }, { "failover", failover },
    { "contention", contention }, { "busy_mds", busy_mds },         { 0 },
};
