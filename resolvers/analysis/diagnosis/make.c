/* Runs the checks, keeps the findings that cost enough to matter, and sums up. */
#include "connectors/darshan/io_time.h"
#include "resolvers/analysis/diagnosis/checks.h"

#include <inttypes.h>

/* I/O that takes less than LITTLE_SHARE of the run is too little to diagnose, unless it takes
 * MUCH_S. */
#define LITTLE_SHARE 0.01
#define MUCH_S 600

/* A finding must cost this much of the run and of the I/O time; from MAJOR_SHARE it is major. */
#define FINDING_SHARE 0.02
#define FINDING_RUN_MAX_S 12000
#define FINDING_IO_SHARE 0.1
#define FINDING_S 0.5
#define MAJOR_SHARE 0.1

#define UNUSUAL_RATE 0.8 /* of the median, or its inverse */

/* A job without a log has no timers, so its I/O time is estimated at these poor rates. */
#define POOR_BYTES_PER_S (100.0 * MIB)
#define POOR_CALLS_PER_S 1000
#define POOR_SHARE 0.05 /* of the run, below which even that estimate is little */

#define IO_MODULES (DARSHAN_IO_MODULES & ~DARSHAN_BIT(DARSHAN_DAOS))

struct diagnosis_builder {
    struct arena *arena;
    const struct diagnosis_input *input;
    struct diagnosis *diagnosis;
};

double history_loss(const struct history *history)
{
    if (history->no_runs)
        return NAN;
    const double ratio = history->mib_per_s / history->median_mib_per_s;
    return ratio < UNUSUAL_RATE && history->mib_per_s <= history->p25_mib_per_s ? 1 - ratio : 0;
}

static bool has_remark(const struct remarks *remarks, const char *code)
{
    vec_each(const struct remark, remark, remarks)
        if (strcmp(remark->code, code) == 0)
            return true;
    return false;
}

static void add_remark(struct diagnosis_builder *b, struct remarks *remarks, const char *code,
                       const char *text)
{
    if (!has_remark(remarks, code))
        *vec_push(b->arena, remarks) = (struct remark){ code, text };
}

static void add_unchecked(struct diagnosis_builder *b, const char *code, const char *reason)
{
    add_remark(b, &b->diagnosis->unchecked, code, reason);
}

static void add_caveat(struct diagnosis_builder *b, const char *code, const char *text)
{
    *vec_push(b->arena, &b->diagnosis->caveats) = (struct remark){ code, text };
}

static bool is_costly(const struct diagnosis *d, double cost_s)
{
    return cost_s >= FINDING_S && cost_s >= FINDING_SHARE * fmin(d->run_s, FINDING_RUN_MAX_S) &&
           cost_s >= FINDING_IO_SHARE * d->io_s;
}

static bool keep_finding(struct diagnosis_builder *b, const struct check_run *run)
{
    struct diagnosis *d = b->diagnosis;
    struct finding finding = run->finding;
    if (run->fs && (!is_costly(d, finding.cost_s) || finding.cost_s < run->least_s))
        return false;
    finding.at_most_s = run->fs && run->is_unpriced ? fmin(finding.cost_s, d->io_s) : (double)NAN;
    finding.cost_s = run->fs && !run->is_unpriced ? fmin(finding.cost_s, d->io_s) : (double)NAN;
    finding.cost_pct = 100 * finding.cost_s / d->run_s;
    finding.severity = isnan(finding.cost_s)                      ? "possible"
                       : finding.cost_s >= MAJOR_SHARE * d->run_s ? "major"
                                                                  : "minor";
    *vec_push(b->arena, &d->findings) = finding;
    return true;
}

static void record_outcome(struct diagnosis_builder *b, const struct check_run *run,
                           enum outcome outcome)
{
    struct diagnosis *d = b->diagnosis;
    const char *code = run->finding.code;
    if (outcome == CHECK_PASSED)
        names_add(b->arena, &d->passed, code);
    else if (outcome == CHECK_SKIPPED)
        add_unchecked(b, code, run->reason);
    else if (outcome == CHECK_EXPLAINED)
        add_remark(b, &d->explained, code, run->reason);
    else if (outcome == CHECK_NOT_APPLICABLE)
        add_remark(b, &d->not_applicable, code, run->reason);
    else if (outcome == CHECK_CHEAP || !keep_finding(b, run))
        add_remark(b, &d->cheap, code, run->finding.evidence);
}

/* `subject` says which file system the checks are about. */
static void make_checks(struct diagnosis_builder *b, const struct check *checks, const char *area,
                        struct check_run subject)
{
    subject.arena = b->arena;
    subject.input = b->input;
    subject.diagnosis = b->diagnosis;
    subject.filesystem = subject.filesystem ? plain_text(b->arena, subject.filesystem) : NULL;
    for (const struct check *check = checks; check->code; check++) {
        struct check_run run = subject;
        run.finding =
            (struct finding){ .code = check->code, .area = area, .filesystem = run.filesystem };
        const enum outcome outcome = check->make(&run);
        record_outcome(b, &run, outcome);
    }
}

static void check_system(struct diagnosis_builder *b)
{
    const struct diagnosis_input *input = b->input;
    struct check_run subject = { .filesystem = input->conditions.filesystem };
    if (!subject.filesystem) {
        add_unchecked(b, "system", "none of the job's files is on a mount that the log names");
        return;
    }
    if (input->profile)
        vec_each(const struct fs_profile, fs, &input->profile->filesystems) {
            if (is_same_name(fs->filesystem, subject.filesystem))
                subject.fs = fs;
            else if (fs->filesystem && is_costly(b->diagnosis, fs->io_s))
                add_unchecked(b, "other_filesystems",
                              phrase(b, "only the servers of %s were looked at",
                                     plain_text(b->arena, subject.filesystem)));
        }
    make_checks(b, ost_checks, "system", subject);
    if (!input->has_only_logs)
        make_checks(b, system_checks, "system", subject);
    if (!input->has_only_logs && subject.fs && !subject.fs->is_lustre &&
        input->conditions.ost_count == 0)
        make_checks(b, other_storage_checks, "system", subject);
    vec_each(const struct slowed_target, target, &input->conditions.slowed)
        if (target->role == TARGET_METADATA) {
            make_checks(b, mdt_checks, "system", subject);
            break;
        }
}

/* The file system with the most time is examined, however little that is. */
static void check_program(struct diagnosis_builder *b)
{
    const struct diagnosis_input *input = b->input;
    for (size_t i = 0; input->profile && i < input->profile->filesystems.count; i++) {
        const struct fs_profile *fs = &input->profile->filesystems.items[i];
        const struct check_run subject = { .fs = fs, .filesystem = fs->filesystem };
        if (i > 0 && !is_costly(b->diagnosis, fs->io_s))
            break;
        make_checks(b, request_checks, "application", subject);
        make_checks(b, program_checks, "application", subject);
    }
    vec_each(const struct server_totals, totals, &input->server_totals)
        make_checks(b, server_total_checks, "application",
                    (struct check_run){ .totals = totals, .filesystem = totals->filesystem });
}

static bool has_finding(const struct diagnosis *d, const char *code)
{
    vec_each(const struct finding, finding, &d->findings)
        if (strcmp(finding->code, code) == 0)
            return true;
    return false;
}

/* A check can end differently on each file system. It keeps the first of: found, unchecked,
 * explained, cheap, passed and not applicable. Only the first two can both hold. */
static void keep_one_outcome(struct diagnosis *d)
{
    struct remarks *const lists[] = { &d->explained, &d->cheap, &d->not_applicable };
    names_sort_unique(&d->passed);
    size_t kept = 0;
    vec_each(const char *const, code, &d->passed)
        if (!has_finding(d, *code) && !has_remark(&d->unchecked, *code) &&
            !has_remark(&d->explained, *code) && !has_remark(&d->cheap, *code))
            d->passed.items[kept++] = *code;
    d->passed.count = kept;

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        kept = 0;
        vec_each(const struct remark, remark, lists[i]) {
            bool is_taken = has_finding(d, remark->code) ||
                            has_remark(&d->unchecked, remark->code) ||
                            names_contain(&d->passed, remark->code);
            for (size_t earlier = 0; earlier < i; earlier++)
                is_taken |= has_remark(lists[earlier], remark->code);
            if (!is_taken)
                lists[i]->items[kept++] = *remark;
        }
        lists[i]->count = kept;
    }
}

static bool is_possible(const struct finding *finding)
{
    return isnan(finding->cost_s);
}

static int worst_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (is_possible(a) != is_possible(b))
        return is_possible(a) ? 1 : -1;
    const int order =
        is_possible(a) ? COMPARE(b->at_most_s, a->at_most_s) : COMPARE(b->cost_s, a->cost_s);
    return order ? order : strcmp(a->code, b->code);
}

/* The dearest first, except that one which must be mended before another comes just before it. */
static void rank_findings(struct diagnosis *d)
{
    struct finding *all = d->findings.items;
    vec_sort(&d->findings, worst_first);
    for (size_t i = 0; i < d->findings.count; i++) {
        for (size_t later = i + 1; later < d->findings.count; later++) {
            const struct finding cause = all[later];
            if (!is_same_name(all[i].after, cause.code) ||
                !is_same_name(all[i].filesystem, cause.filesystem))
                continue;
            memmove(&all[i + 1], &all[i], (later - i) * sizeof *all);
            all[i] = cause;
        }
    }
}

static struct human human_rate(double mib_per_s)
{
    return human_bytes(round(mib_per_s * MIB));
}

static void compare_with_history(struct diagnosis_builder *b)
{
    const struct history *h = &b->input->history;
    if (h->no_runs) {
        add_unchecked(b, "earlier_runs", h->no_runs);
        return;
    }
    const double ratio = h->mib_per_s / h->median_mib_per_s;
    const bool is_slower = history_loss(h) > 0;
    const bool is_faster = ratio > 1 / UNUSUAL_RATE && h->mib_per_s > h->p75_mib_per_s;
    b->diagnosis->comparison = (struct comparison){
        .runs = h->runs,
        .verdict = is_slower   ? "slower"
                   : is_faster ? "faster"
                               : "usual",
        .text =
            phrase(b, "%s%s: %s/s; the median of %" PRId64 " earlier runs is %s/s.",
                   is_slower   ? "Slower than usual"
                   : is_faster ? "Faster than usual"
                               : "As fast as usual",
                   b->diagnosis->logs > 1 ? ", by its largest log" : "",
                   human_rate(h->mib_per_s).text, h->runs, human_rate(h->median_mib_per_s).text),
        .mib_per_s = h->mib_per_s,
        .median_mib_per_s = h->median_mib_per_s,
    };
}

static const char *traffic_text(struct diagnosis_builder *b)
{
    const int64_t read = b->diagnosis->read_bytes, written = b->diagnosis->write_bytes;
    if (read == MISSING || written == MISSING)
        return "moved an unknown amount of data";
    if (read && written)
        return phrase(b, "read %s and wrote %s", human_bytes((double)read).text,
                      human_bytes((double)written).text);
    if (read || written)
        return phrase(b, "%s %s", read ? "read" : "wrote",
                      human_bytes((double)MAX(read, written)).text);
    return "moved no data";
}

/* Adds the known faults of the Darshan release that wrote the log. Faults in timers are left out,
 * since bad timers are recognised by their values. */
static void add_release_caveats(struct diagnosis_builder *b)
{
    const uint32_t relevant = DARSHAN_BIT(DARSHAN_CAVEAT_GARBLED_PATTERNS) |
                              DARSHAN_BIT(DARSHAN_CAVEAT_SHARED_PATTERNS) |
                              DARSHAN_BIT(DARSHAN_CAVEAT_STREAMS_DROPPED);
    for (size_t i = 0; i < DARSHAN_CAVEAT_COUNT; i++)
        if (b->input->profile->caveats & relevant & DARSHAN_BIT(i))
            add_caveat(b, darshan_caveats[i].key,
                       phrase(b, "The log has a known fault: %s.", darshan_caveats[i].meaning));
}

static void add_log_caveats(struct diagnosis_builder *b)
{
    const struct diagnosis_input *input = b->input;
    const struct profile *profile = input->profile;
    for (uint32_t left = profile->partial & (IO_MODULES | DARSHAN_BIT(DARSHAN_LUSTRE)); left;)
        add_caveat(b, "partial",
                   phrase(b,
                          "Darshan ran out of room for %s records, so some files are "
                          "left out. Raise DARSHAN_MODMEM, and MAX_RECORDS in its "
                          "config file, to see them all.",
                          darshan_modules[darshan_take(&left)].name));
    if (profile->has_bad_timers)
        add_caveat(
            b, "bad_timers",
            "Some timers in the log are negative or absurd, so the times here may be too low.");
    if (profile->pipe_s >= fmax(FINDING_S, LITTLE_SHARE * profile->run_s))
        add_caveat(b, "pipes",
                   phrase(b,
                          "Its threads waited %s in all on pipes or devices. That is not storage, "
                          "and is left out here.",
                          human_roughly(profile->pipe_s).text));
    if (profile->has_bad_counts)
        add_caveat(b, darshan_caveats[DARSHAN_CAVEAT_IMPOSSIBLE_COUNTS].key,
                   "Some counters in the log are negative, so those records were not checked.");
    if (profile->logs_without_end)
        add_caveat(b, "no_end",
                   "A log does not say when its program ended, as happens if it is killed. Its run "
                   "is counted up to its last I/O, so I/O's share may be too high.");
    if (!input->is_over)
        add_caveat(b, "running",
                   "The job is still running, and only programs that have ended are in this.");
    else if (profile->run_s < input->job_s / 2 && input->job_s - profile->run_s > MINUTE_S)
        add_caveat(b, "short_logs",
                   phrase(b, "Darshan saw only %s of the job's %s.",
                          human_roughly(profile->run_s).text, human_roughly(input->job_s).text));
    if (input->unreadable_logs)
        add_unchecked(
            b, "application",
            phrase(b, "%" PRId64 " of the job's %" PRId64 " logs cannot be read; see errors.log",
                   input->unreadable_logs, input->unreadable_logs + profile->logs));
}

static void describe_imports(struct diagnosis_builder *b)
{
    struct imports *imports = &b->diagnosis->imports;
    vec_each(const struct fs_profile, fs, &b->input->profile->filesystems) {
        imports->files += fs->issues[ISSUE_IMPORTS].count;
        imports->bytes += fs->issues[ISSUE_IMPORTS].bytes;
        imports->io_s += fs->issues[ISSUE_IMPORTS].cost_s;
    }
    if (imports->files > 0 && imports->io_s >= LITTLE_SHARE * b->diagnosis->io_s)
        b->diagnosis->overview = phrase(
            b, "%s Of that, %s and %s went on importing code, not on data.", b->diagnosis->overview,
            human_bytes(imports->bytes).text, human_roughly(imports->io_s).text);
}

bool profile_has_little_io(const struct profile *profile)
{
    return profile->io_s <= fmin(LITTLE_SHARE * profile->run_s, MUCH_S);
}

/* These two return whether the job did little I/O, as far as can be seen. */

static bool describe_profile(struct diagnosis_builder *b)
{
    const struct profile *profile = b->input->profile;
    struct diagnosis *d = b->diagnosis;
    d->basis = "darshan";
    d->logs = profile->logs;
    d->read_bytes = profile->read_bytes;
    d->write_bytes = profile->write_bytes;
    d->run_s = profile->run_s;
    d->io_s = profile->io_s;
    d->io_pct = d->run_s > 0 ? 100 * d->io_s / d->run_s : 0;
    const char *share = d->io_pct < 1 ? "under 1%" : phrase(b, "%.0f%%", d->io_pct);
    d->overview =
        phrase(b, "It %s. I/O took %s%s of its %s%s (%s).", traffic_text(b),
               profile->is_time_unknown ? "at least " : "", human_roughly(d->io_s).text,
               profile->logs_without_end ? "first " : "", human_roughly(d->run_s).text, share);
    d->mib_per_s = darshan_io_mib_per_s(&(struct darshan_io_time){
        d->read_bytes, d->write_bytes, profile->is_time_unknown ? (double)NAN : d->io_s });
    describe_imports(b);
    add_log_caveats(b);
    add_release_caveats(b);
    return profile_has_little_io(profile);
}

static int64_t whole_bytes(double bytes)
{
    return bytes < 9e18 ? (int64_t)bytes : MISSING;
}

static bool describe_server_totals(struct diagnosis_builder *b)
{
    struct diagnosis *d = b->diagnosis;
    struct server_totals all = { 0 };
    vec_each(const struct server_totals, totals, &b->input->server_totals) {
        all.read_bytes += totals->read_bytes;
        all.write_bytes += totals->write_bytes;
        all.requests += totals->requests;
        all.metadata_ops += totals->metadata_ops;
    }
    d->basis = "job_stats";
    d->read_bytes = whole_bytes(all.read_bytes);
    d->write_bytes = whole_bytes(all.write_bytes);
    d->overview = phrase(b, "By the Lustre servers' count it %s in %s%s.", traffic_text(b),
                         human_roughly(d->run_s).text, b->input->is_over ? "" : " so far");
    double at_worst_s = ((all.read_bytes + all.write_bytes) / POOR_BYTES_PER_S) +
                        ((all.requests + all.metadata_ops) / POOR_CALLS_PER_S);
    vec_each(const struct slowed_target, target, &b->input->conditions.slowed)
        at_worst_s += fmax(target->requests, 0) * target->latency_s;
    return at_worst_s < fmin(POOR_SHARE * d->run_s, MUCH_S);
}

static void set_verdict(struct diagnosis *d, const char *verdict, const char *headline)
{
    d->verdict = verdict;
    d->headline = headline;
}

/* The verdict on a job with little I/O. If its logs are incomplete, it may have done any amount. */
static void conclude_little_io(struct diagnosis_builder *b)
{
    const struct diagnosis_input *input = b->input;
    const struct profile *profile = input->profile;
    struct diagnosis *d = b->diagnosis;
    if (!profile && !input->server_gaps)
        set_verdict(
            d, "little_io",
            "That is too little to slow it, unless it also used a file system other than Lustre.");
    else if (!profile || input->unreadable_logs || (profile->partial & IO_MODULES) ||
             profile->is_time_unknown || !input->is_over)
        set_verdict(d, "unknown",
                    "The I/O on record is too little to matter, but the record is incomplete.");
    else
        set_verdict(d, "little_io",
                    "That is too little to matter: tuning its I/O would gain next to nothing.");
}

/* Whether it was slower than usual, or spent much of its run below a poor rate. */
static bool seems_slow(const struct diagnosis_builder *b)
{
    const struct diagnosis *d = b->diagnosis;
    const bool is_poor = d->io_s >= fmax(MAJOR_SHARE * d->run_s, MINUTE_S) &&
                         !(d->mib_per_s * MIB >= POOR_BYTES_PER_S);
    return is_poor || (d->comparison.runs && history_loss(&b->input->history) > 0);
}

static void conclude_from_findings(struct diagnosis_builder *b)
{
    struct diagnosis *d = b->diagnosis;
    const struct profile *profile = b->input->profile;
    const size_t count = d->findings.count;
    if (count && !is_possible(&d->findings.items[0]))
        set_verdict(d, "causes_found",
                    count == 1
                        ? "One cause of lost time was found."
                        : phrase(b, "%zu findings, worst first. Their costs can overlap.", count));
    else if (count)
        set_verdict(d, "causes_found", "No cause is certain, but this may have slowed it.");
    else if (!profile || b->input->unreadable_logs || profile->has_unpriced_records ||
             profile->is_time_unknown || (profile->partial & IO_MODULES))
        set_verdict(d, "unknown",
                    "Nothing stands out, but too little could be checked to call it healthy.");
    else
        set_verdict(d, "no_cause_found",
                    phrase(b, "Its I/O was examined%s no cause of lost time was found%s.",
                           seems_slow(b) ? ". It seems slow, but" : ", and is fine:",
                           d->unchecked.count ? " in what could be checked" : ""));
}

void diagnosis_make(struct arena *arena, const struct diagnosis_input *input, struct diagnosis *d)
{
    struct diagnosis_builder builder = { arena, input, d }, *b = &builder;
    d->basis = "none";
    d->read_bytes = d->write_bytes = MISSING;
    d->run_s = d->io_s = d->io_pct = d->mib_per_s = NAN;
    if (!input->has_started) {
        set_verdict(d, "not_started", "It has not run, so there is nothing to diagnose.");
        return;
    }
    d->run_s = input->job_s;
    if (!input->profile)
        add_unchecked(b, "application", input->no_logs);
    if (input->server_gaps)
        add_caveat(b, "job_stats_gaps",
                   phrase(b, "Lustre's job_stats are incomplete: %s.", input->server_gaps));
    if (!input->profile && input->server_totals.count == 0) {
        add_unchecked(b, "system", input->no_server_totals);
        set_verdict(d, "unknown",
                    "Nothing is known of this job's I/O, so no cause is ruled out. "
                    "fs/health.txt has the state of the file systems.");
        return;
    }
    if (input->profile ? describe_profile(b) : describe_server_totals(b)) {
        conclude_little_io(b);
        return;
    }
    check_system(b);
    check_program(b);
    if (input->profile && !input->has_only_logs)
        compare_with_history(b);
    keep_one_outcome(d);
    rank_findings(d);
    conclude_from_findings(b);
}
