/* The checks of the file system at the time. Something is nearly always amiss on a large one, so a
 * trouble counts only if it touched the job, and is a cause only if the job was slower
 * than usual. */
#include "connectors/lustre/target.h"
#include "resolvers/analysis/diagnosis/checks.h"

#include <inttypes.h>

#define CROWDED_SHARE 0.5
#define LOADED_OST_BYTES_PER_S (100.0 * MIB)
#define FULL_PCT 90
#define BUSY_CPU_PCT 70
#define OTHERS_OPS_PCT 50
#define FAIR_USE 0.25 /* of the job's mean bytes for an OST; less is hardly using it */
#define OSTS_NAMED 4

static const char no_layouts[] = "the log does not say which OSTs the files are on";
static const char no_log[] = "only a Darshan log can say which OSTs the job used";

static bool is_here(const struct check_run *t, const char *filesystem)
{
    return is_same_name(t->input->conditions.filesystem, filesystem);
}

static bool may_have_osts(const struct check_run *t)
{
    return !t->habits || t->habits->is_lustre || t->input->conditions.ost_count > 0;
}

/* With earlier runs, a trouble is charged what the run lost against them, as far as `exposed_s`
 * goes. Without, it is charged `guess` of that, as a surmise. */
static enum outcome charge(struct check_run *t, double exposed_s, double guess)
{
    const double loss = history_loss(&t->input->history);
    if (loss == 0) {
        *vec_push(t->arena, &t->diagnosis->caveats) =
            (struct remark){ "harmless",
                             say(t, "%s The run was no slower for it.", t->finding.evidence) };
        return CHECK_PASSED;
    }
    t->is_unproven = isnan(loss) || !t->habits;
    if (t->habits)
        t->finding.cost_s =
            isnan(loss) ? exposed_s * guess : fmin(exposed_s, loss * t->habits->io_s);
    return CHECK_FOUND;
}

static double data_s(const struct check_run *t)
{
    return t->habits ? fmax(t->habits->io_s - t->habits->meta_s, 0) : (double)NAN;
}

static const char *tell_administrators(struct check_run *t, const char *what, const char *was)
{
    return say(t, "Tell the storage administrators that %s%s%s %s around %.16s.", what,
               *what ? " of " : "", t->filesystem, was,
               time_text(t->input->conditions.window.start_s, TIME_LOCAL).text);
}

/* A small job is always outweighed, so the others must also be heavy, or heavier than usual. */
static enum outcome contention(struct check_run *t)
{
    const struct conditions *c = &t->input->conditions;
    const struct history *history = &t->input->history;
    if (c->no_traffic)
        return check_run_impossible(t, c->no_traffic);
    const double share = c->others_bytes / (c->own_bytes + c->others_bytes);
    const double per_s = c->others_bytes / fmax(c->traffic_s, 1);
    const bool is_loaded = per_s >= LOADED_OST_BYTES_PER_S * (double)MAX(c->ost_count, 10);
    const bool is_unusual = history_loss(history) > 0 && history->had_more_company;
    if (!(share >= CROWDED_SHARE) || !(is_loaded || is_unusual))
        return CHECK_PASSED;

    t->finding.title = "Other jobs' traffic";
    t->finding.evidence = say(t,
                              "%.0f%% of the traffic on %s during this run was others': %s, or "
                              "%s/s, beside this job's %s.",
                              fmin(100 * share, c->own_bytes > 0 ? 99 : 100), t->filesystem,
                              human_bytes(c->others_bytes).text, human_bytes(round(per_s)).text,
                              human_bytes(c->own_bytes).text);
    t->finding.remedy =
        say(t, "Run again when it is quieter. %s They can see whose traffic it was.",
            tell_administrators(t, "", "was crowded"));
    check_run_figure(t, "others_pct", 100 * share);
    check_run_figure(t, "others_bytes", c->others_bytes);
    check_run_figure(t, "own_bytes", c->own_bytes);
    return charge(t, data_s(t), share / 2);
}

static enum outcome busy_mds(struct check_run *t)
{
    const struct conditions *c = &t->input->conditions;
    if (c->no_mds)
        return check_run_impossible(t, c->no_mds);
    if (c->mds_cpu_pct < BUSY_CPU_PCT || c->others_mdops_pct < OTHERS_OPS_PCT)
        return CHECK_PASSED;

    const char *whose =
        isnan(c->others_mdops_pct)
            ? ""
            : say(t, ", and %.0f%% of its operations were others'", fmin(c->others_mdops_pct, 99));
    const char *waited = t->habits ? say(t, " This job waited %s for opens, stats and the like.",
                                         human_roughly(t->habits->meta_s).text)
                                   : "";
    t->finding.title = "A busy metadata server";
    t->finding.evidence = say(t, "The metadata server of %s averaged %.0f%% CPU%s.%s",
                              t->filesystem, c->mds_cpu_pct, whose, waited);
    t->finding.remedy = say(t, "Run again when it is quieter. %s",
                            tell_administrators(t, "the metadata server", "was saturated"));
    check_run_figure(t, "mds_cpu_pct", c->mds_cpu_pct);
    check_run_figure(t, "others_ops_pct", c->others_mdops_pct);
    return charge(t, t->habits ? t->habits->meta_s : (double)NAN, 1);
}

/* Some OSTs that have one trouble in common. */
struct ost_group {
    size_t count;
    struct names names;   /* the first few, */
    struct names indexes; /* and their numbers as lfs takes them */
    struct abnormal_ost first;
};

static void add_suspect(struct check_run *t, struct ost_group *s, uint16_t index)
{
    if (s->count++ >= OSTS_NAMED)
        return;
    names_add(t->arena, &s->names, say(t, "%s", lustre_target_of(TARGET_DATA, index).name));
    names_add(t->arena, &s->indexes, say(t, "%u", index));
}

static const char *name_suspects(struct check_run *t, const struct ost_group *s)
{
    const char *names = names_join(t->arena, &s->names, ", ");
    check_run_name(t, "osts", names_join(t->arena, &s->names, " "));
    check_run_figure(t, "ost_count", (double)s->count);
    return s->count > OSTS_NAMED ? say(t, "%s and %zu more", names, s->count - OSTS_NAMED) : names;
}

/* The job's bytes on each OST by index, as a multiple of its mean over those that it used. */
static const double *relative_use(const struct check_run *t, bool writes_only)
{
    double *use = arena_array(t->arena, double, UINT16_MAX + 1);
    double total = 0, used = 0;
    vec_each(const struct ost_use, ost, &t->input->profile->osts) {
        if (!is_here(t, ost->filesystem))
            continue;
        use[ost->index] = writes_only ? ost->write_bytes : ost->bytes;
        total += use[ost->index];
        used += use[ost->index] > 0;
    }
    for (size_t i = 0; total > 0 && i <= UINT16_MAX; i++)
        use[i] *= used / total;
    return use;
}

typedef bool ailment(const struct abnormal_ost *ost);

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

/* CHECK_FOUND with the OSTs that have the ailment and that the job used. */
static enum outcome find_suspects(struct check_run *t, const char *unknown, ailment *has,
                                  struct ost_group *suspects)
{
    if (!may_have_osts(t))
        return CHECK_POINTLESS;
    if (unknown)
        return check_run_impossible(t, unknown);
    const struct profile *profile = t->input->profile;
    const double *use = NULL;
    vec_each(const struct abnormal_ost, ost, &t->input->conditions.osts) {
        if (!has(ost))
            continue;
        if (!profile || !(profile->modules & DARSHAN_BIT(DARSHAN_LUSTRE)))
            return check_run_impossible(t, profile ? no_layouts : no_log);
        use = use ? use : relative_use(t, has == is_full);
        if (use[ost->index] < FAIR_USE)
            continue;
        if (suspects->count == 0 || ost->used_pct > suspects->first.used_pct)
            suspects->first = *ost;
        add_suspect(t, suspects, ost->index);
    }
    return suspects->count ? CHECK_FOUND : CHECK_PASSED;
}

static enum outcome full_ost(struct check_run *t)
{
    struct ost_group full = { 0 };
    const enum outcome outcome = find_suspects(t, t->input->conditions.no_fullness, is_full, &full);
    if (outcome != CHECK_FOUND)
        return outcome;
    const char *names = name_suspects(t, &full);
    t->finding.title = "A nearly full OST";
    t->finding.evidence =
        say(t, "This job wrote to %s, which %s %.0f%% full. Writes slow down from about %d%%.",
            names, full.count > 1 ? "were up to" : "was", full.first.used_pct, FULL_PCT);
    t->finding.remedy =
        say(t,
            "%s Meanwhile leave Lustre free to avoid full OSTs: do not stripe "
            "over all of them (-c -1) or choose them by index.",
            tell_administrators(t, names, full.count > 1 ? "were nearly full" : "was nearly full"));
    check_run_figure(t, "used_pct", full.first.used_pct);
    return charge(t, t->habits ? t->habits->write_s : (double)NAN, 0.5);
}

static enum outcome degraded_ost(struct check_run *t)
{
    struct ost_group degraded = { 0 };
    const enum outcome outcome =
        find_suspects(t, t->input->conditions.no_fullness, is_degraded, &degraded);
    if (outcome != CHECK_FOUND)
        return outcome;
    t->finding.title = "An OST under repair";
    t->finding.evidence = say(t, "This job had data on %s, whose disks were being rebuilt.",
                              name_suspects(t, &degraded));
    t->finding.remedy = "Run again once `lfs df -v` no longer marks it D.";
    return charge(t, data_s(t), 0.5);
}

static enum outcome failover(struct check_run *t)
{
    struct ost_group moved = { 0 };
    const enum outcome outcome =
        find_suspects(t, t->input->conditions.no_map, is_failed_over, &moved);
    if (outcome != CHECK_FOUND)
        return outcome;
    const struct abnormal_ost *ost = &moved.first;
    t->finding.title = "A server had failed over";
    t->finding.evidence = say(t,
                              "This job had data on %s, whose server was carrying %" PRId64
                              " OSTs in place of the usual %" PRId64 ".",
                              name_suspects(t, &moved), ost->server_osts, ost->usual_osts);
    t->finding.remedy =
        say(t,
            "Nothing in the job needs to change. Run again once fs/%s/health.txt "
            "shows no failover, or ask the storage administrators when that will be.",
            t->filesystem);
    check_run_figure(t, "server_osts", (double)ost->server_osts);
    check_run_figure(t, "usual_osts", (double)ost->usual_osts);
    return charge(t, data_s(t), 1 - ((double)ost->usual_osts / (double)ost->server_osts));
}

/* The job's own files are the evidence here, so no earlier run is needed to put a price on it. */
static enum outcome slow_ost(struct check_run *t)
{
    if (!may_have_osts(t))
        return CHECK_POINTLESS;
    if (t->input->no_slow_osts || !t->habits)
        return check_run_impossible(t, t->input->no_slow_osts ? t->input->no_slow_osts : no_log);
    struct ost_group slow = { 0 };
    const struct ost_finding *worst = NULL;
    bool has_compared = false;
    vec_each(const struct ost_finding, ost, &t->input->slow_osts) {
        has_compared |= is_here(t, ost->filesystem);
        if (ost->verdict != OST_SLOW || !is_here(t, ost->filesystem))
            continue;
        add_suspect(t, &slow, ost->index);
        worst = worst ? worst : ost;
    }
    if (!has_compared)
        return check_run_impossible(t, "the files are too few or too alike to compare OSTs by");
    if (!worst)
        return CHECK_PASSED;

    const char *names = name_suspects(t, &slow);
    t->finding.title = say(t, "%s %s slow", names, slow.count > 1 ? "were" : "was");
    t->finding.cost_s = data_s(t) * (1 - fmin(worst->other_time_s / worst->file_time_s, 1));
    t->finding.evidence =
        say(t, "The %s files on %s took %s each, against %s for the job's other files.",
            human_count(worst->files).text, slow.names.items[0],
            human_roughly(worst->file_time_s).text, human_roughly(worst->other_time_s).text);
    t->finding.remedy =
        say(t, "%s Files that you will read again can be moved off:",
            tell_administrators(t, names, slow.count > 1 ? "were slow" : "was slow"));
    t->finding.command = say(t, "lfs find FOLDER -type f --ost %s | lfs_migrate -y",
                             names_join(t->arena, &slow.indexes, ","));
    check_run_figure(t, "files", (double)worst->files);
    check_run_figure(t, "file_s", worst->file_time_s);
    check_run_figure(t, "other_file_s", worst->other_time_s);
    check_run_figure(t, "correlation", worst->correlation);
    return CHECK_FOUND;
}

const struct check system_checks[] = {
    { "slow_ost", slow_ost },
    { "full_ost", full_ost },
    { "degraded_ost", degraded_ost },
    { "failover", failover },
    { "contention", contention },
    { "busy_mds", busy_mds },
    { 0 },
};
