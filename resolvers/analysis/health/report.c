#include "resolvers/analysis/health/report.h"

#include "common/number.h"
#include "common/out.h"
#include "resolvers/analysis/health/tracker.h"

#include <math.h>

static const struct {
    const char *name;
    const char *title;
    const char *no_source;
} inputs[HEALTH_INPUTS] = {
    [HEALTH_SPACE] = { "space", "space", "no source gives its space by target" },
    [HEALTH_INODES] = { "inodes", "inodes", "no source counts its inodes" },
    [HEALTH_MAP] = { "ost_map", "the OST map", "no source has an OST map of it" },
    [HEALTH_SERIES] = { "series", "the time series", "no source has its traffic or load" },
    [HEALTH_JOB_STATS] = { "job_stats", "job_stats" },
};

const char *health_input_name(enum health_input input)
{
    return inputs[input].name;
}

const char *health_status_name(enum health_status status)
{
    static const char *const names[HEALTH_STATUSES] = { "OK", "WARN", "UNKNOWN", "CRIT" };
    return names[status];
}

/* Checks of the data themselves. Each test describes an input's fault, or returns NULL. */

static const char *failure_of(const struct health_tracker *tracker, enum health_input input)
{
    const char *failure = tracker->coverage[input].failure;
    return failure ? plain_text(tracker->arena, failure) : NULL;
}

static const char *absence_of(const struct health_tracker *tracker, enum health_input input)
{
    const struct health_coverage *coverage = &tracker->coverage[input];
    if (coverage->failure || !coverage->is_expected || coverage->newest_s != MISSING)
        return NULL;
    return tracker->is_present ? "no sample can be found" : "no sample in this window";
}

static const char *staleness_of(const struct health_tracker *tracker, enum health_input input)
{
    const int64_t newest_s = tracker->coverage[input].newest_s;
    if (!tracker->is_present || newest_s == MISSING ||
        llabs(tracker->now_s - newest_s) <= health_max_age_s(tracker, input))
        return NULL;
    if (newest_s > tracker->now_s)
        return arena_printf(tracker->arena, "a sample is dated %s, in the future",
                            time_text(newest_s, TIME_LOCAL).text);
    return arena_printf(tracker->arena, "nothing since %.16s, %s ago",
                        time_text(newest_s, TIME_LOCAL).text,
                        human_duration((double)(tracker->now_s - newest_s)).text);
}

static const char *gap_of(const struct health_tracker *tracker, enum health_input input)
{
    const struct health_coverage *coverage = &tracker->coverage[input];
    if (input == HEALTH_JOB_STATS) /* its reader finds the gaps of each target */
        return staleness_of(tracker, input) ? NULL : coverage->target_gaps;
    if (tracker->is_present || coverage->failure || coverage->newest_s == MISSING)
        return NULL;
    struct window gap = { MAX(coverage->newest_s, tracker->window.start_s), tracker->window.end_s };
    if (coverage->longest_gap.end_s - coverage->longest_gap.start_s > gap.end_s - gap.start_s)
        gap = coverage->longest_gap;
    if (gap.end_s - gap.start_s <= health_max_age_s(tracker, input))
        return NULL;
    return arena_printf(tracker->arena, "no sample for %s from %.16s",
                        human_duration((double)(gap.end_s - gap.start_s)).text,
                        time_text(gap.start_s, TIME_LOCAL).text);
}

enum {
    SOURCE_FAILURE,
    NO_DATA,
    STALE_DATA,
    DATA_GAP
};

static const struct data_check {
    const char *code;
    const char *(*test)(const struct health_tracker *, enum health_input);
    const char *skip_reason; /* given for the checks that this fault prevents */
    const char *remedy;
} data_checks[] = {
    [SOURCE_FAILURE] = { "source_failed", failure_of, "their source could not be read",
                         "Run `tokiofs check`. A source that hangs may lie on the very file system "
                         "that is sick." },
    [NO_DATA] = { "no_data", absence_of, "there are no data",
                  "Run `tokiofs check` to see what each source has." },
    [STALE_DATA] = { "stale_data", staleness_of, "their data are stale",
                     "See that the collector still runs. If it is meant to run this seldom, raise "
                     "health.max_age." },
    [DATA_GAP] = { "data_gap", gap_of, NULL,
                   "Trouble in that time would not show here. See why the collector stopped." },
};

static struct health_finding unknown(const struct data_check *check, const char *evidence)
{
    return (
        struct health_finding){ check->code,   HEALTH_UNKNOWN,  evidence,
                                check->remedy, .value = NAN,    .warn = NAN,
                                .crit = NAN,   .at_s = MISSING, .during = { MISSING, MISSING } };
}

/* "For space and inodes, nothing since ...": inputs with the same fault share a sentence. */
static const char *describe_inputs(struct arena *arena, const char *phrases[HEALTH_INPUTS])
{
    struct names sentences = { 0 };
    for (size_t first = 0; first < HEALTH_INPUTS; first++) {
        const char *phrase = phrases[first];
        struct names titles = { 0 };
        for (size_t input = first; input < HEALTH_INPUTS && phrase; input++)
            if (phrases[input] && strcmp(phrases[input], phrase) == 0) {
                names_add(arena, &titles, inputs[input].title);
                phrases[input] = NULL;
            }
        if (titles.count == 0)
            continue;
        const char *last = titles.items[--titles.count];
        names_add(arena, &sentences,
                  arena_printf(arena, "For %s%s%s: %s.", names_join(arena, &titles, ", "),
                               titles.count ? " and " : "", last, phrase));
    }
    return names_join(arena, &sentences, " ");
}

static void check_input_data(const struct health_tracker *tracker, const struct data_check *check,
                             struct health_findings *findings)
{
    const char *phrases[HEALTH_INPUTS];
    struct names subjects = { 0 };
    for (enum health_input input = 0; input < HEALTH_INPUTS; input++) {
        phrases[input] = check->test(tracker, input);
        if (phrases[input])
            names_add(tracker->arena, &subjects, inputs[input].name);
    }
    if (subjects.count == 0)
        return;
    struct health_finding *finding = vec_push(tracker->arena, findings);
    *finding = unknown(check, describe_inputs(tracker->arena, phrases));
    finding->subjects = subjects;
}

/* Checks of the file system. */

static struct health_finding result_of(const struct health_tracker *tracker,
                                       enum health_check_id id, bool is_stale)
{
    const struct health_check *check = &health_checks[id];
    const struct health_check_state *state = is_stale ? &tracker->stale[id] : &tracker->fresh[id];
    const enum health_status status = health_grade(tracker->limits, id, state->worst.value);
    struct health_observation worst = state->worst;
    worst.subject = plain_text(tracker->arena, worst.subject);
    const struct health_facts c = { tracker->arena, check, &worst, &state->subjects,
                                    is_stale || !tracker->is_present };
    return (struct health_finding){
        .code = check->code,
        .status = is_stale ? HEALTH_UNKNOWN : status,
        .evidence = is_stale
                        ? arena_printf(tracker->arena, "When last seen: %s", check->describe(&c))
                        : check->describe(&c),
        .remedy = status == HEALTH_OK ? NULL : check->remedy,
        .is_stale = is_stale,
        .value = worst.value,
        .unit = health_unit_name(check->unit),
        .warn = tracker->limits->thresholds[id].warn,
        .crit = tracker->limits->thresholds[id].crit,
        .subjects = state->subjects,
        .at_s = worst.at_s,
        .during = state->during,
    };
}

static const char *skip_reason_for(const struct health_tracker *tracker,
                                   const struct health_check *check)
{
    if (health_ignores_input(tracker, check->input))
        return "health.ignore_data leaves their data out";
    for (size_t i = 0; i < COUNT_OF(data_checks); i++)
        if (data_checks[i].skip_reason && data_checks[i].test(tracker, check->input))
            return data_checks[i].skip_reason;
    return tracker->coverage[check->input].is_expected ? check->skip_reason
                                                       : inputs[check->input].no_source;
}

static bool is_at_fault(const struct health_tracker *tracker, enum health_check_id id,
                        const struct health_check_state *state)
{
    return state->has_value && health_grade(tracker->limits, id, state->worst.value) != HEALTH_OK;
}

/* What was read before a source failed can show a fault, but not that there was none. */
static void add_result(const struct health_tracker *tracker, enum health_check_id id,
                       struct health_findings *findings, struct health_report *report)
{
    const struct health_check *check = &health_checks[id];
    if (is_at_fault(tracker, id, &tracker->fresh[id]))
        *vec_push(tracker->arena, findings) = result_of(tracker, id, false);
    else if (tracker->fresh[id].has_value && !tracker->coverage[check->input].failure)
        *vec_push(tracker->arena, &report->passed) = result_of(tracker, id, false);
    else if (is_at_fault(tracker, id, &tracker->stale[id]) && !check->is_overall)
        *vec_push(tracker->arena, findings) = result_of(tracker, id, true);
    else
        *vec_push(tracker->arena, &report->unchecked) =
            (struct health_skipped_check){ check->code, skip_reason_for(tracker, check) };
}

struct health_report health_report_make(const struct health_tracker *tracker, const char *fs)
{
    struct health_report report = { fs,
                                    tracker->is_present,
                                    tracker->window,
                                    .made_s = tracker->now_s,
                                    .used_bytes = tracker->used_bytes,
                                    .total_bytes = tracker->total_bytes };
    for (size_t input = 0; input < HEALTH_INPUTS; input++)
        report.newest_s[input] = tracker->coverage[input].newest_s;

    struct health_findings found = { 0 };
    for (size_t i = 0; i < COUNT_OF(data_checks); i++)
        check_input_data(tracker, &data_checks[i], &found);
    for (enum health_check_id id = 0; id < HEALTH_CHECKS; id++)
        add_result(tracker, id, &found, &report);
    if (found.count == 0 && report.passed.count == 0)
        *vec_push(tracker->arena, &found) =
            unknown(&data_checks[NO_DATA], "No source has anything to judge this file system by.");

    for (enum health_status status = HEALTH_CRIT; status > HEALTH_OK; status--)
        vec_each(const struct health_finding, finding, &found)
            if (finding->status == status)
                *vec_push(tracker->arena, &report.findings) = *finding;
    report.status = report.findings.count ? report.findings.items[0].status : HEALTH_OK;
    return report;
}

const struct health_finding *health_report_result(const struct health_report *report,
                                                  const char *code)
{
    const struct health_findings *lists[] = { &report->findings, &report->passed };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_each(const struct health_finding, finding, lists[i])
            if (!finding->is_stale && strcmp(finding->code, code) == 0)
                return finding;
    return NULL;
}
