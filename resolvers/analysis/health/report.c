#include "resolvers/analysis/health/report.h"

#include "common/number.h"
#include "common/out.h"
#include "resolvers/analysis/health/tracker.h"

#include <math.h>

#define SAME_GAP_S (2 * MINUTE_S) /* collectors are not all run in the same second */

static const struct {
    const char *name;
    const char *title;
    const char *no_source;
} inputs[HEALTH_INPUTS] = {
    [HEALTH_SPACE] = { "space", "space", "no source gives its space" },
    [HEALTH_INODES] = { "inodes", "inodes", "no source counts its inodes" },
    [HEALTH_MAP] = { "ost_map", "the OST map", "no source has an OST map of it" },
    [HEALTH_SERIES] = { "series", "the time series", "no source has its traffic or load" },
    [HEALTH_JOB_STATS] = { "job_stats", "job_stats",
                           "no source has the time that requests take, as job_stats do from Lustre "
                           "2.14" },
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

static int64_t length_s(struct window window)
{
    return window.end_s - window.start_s;
}

/* From the input's last sample to the end of the window. */
static struct window last_gap(const struct health_tracker *tracker, enum health_input input)
{
    return (struct window){ MAX(tracker->coverage[input].newest_s, tracker->window.start_s),
                            tracker->window.end_s };
}

static const char *gap_of(const struct health_tracker *tracker, enum health_input input)
{
    const struct health_coverage *coverage = &tracker->coverage[input];
    if (input == HEALTH_JOB_STATS) /* its reader finds the gaps of each target */
        return staleness_of(tracker, input) ? NULL : coverage->target_gaps;
    if (tracker->is_present || coverage->failure || coverage->newest_s == MISSING)
        return NULL;
    struct window gap = last_gap(tracker, input);
    vec_each(const struct window, earlier, &coverage->gaps)
        if (length_s(*earlier) > length_s(gap))
            gap = *earlier;
    if (length_s(gap) <= health_max_age_s(tracker, input))
        return NULL;
    return arena_printf(tracker->arena, "no sample for %s from %.16s",
                        human_duration((double)length_s(gap)).text,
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
static const char *describe_inputs(const struct health_tracker *tracker,
                                   const char *phrases[HEALTH_INPUTS])
{
    struct arena *arena = tracker->arena;
    struct names sentences = { 0 };
    for (size_t first = 0; first < HEALTH_INPUTS; first++) {
        const char *phrase = phrases[first];
        struct names titles = { 0 };
        for (size_t input = first; input < HEALTH_INPUTS && phrase; input++)
            if (phrases[input] && strcmp(phrases[input], phrase) == 0) {
                names_add(arena, &titles, in_words_of(arena, tracker->kind, inputs[input].title));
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
    *finding = unknown(check, describe_inputs(tracker, phrases));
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
    const struct health_facts c = {
        tracker->arena, check, &worst, &state->subjects, is_stale || !tracker->is_present,
        tracker->kind
    };
    const bool is_general = tracker->kind != STORAGE_LUSTRE && check->general_remedy;
    return (struct health_finding){
        .code = health_code(id, tracker->kind),
        .status = is_stale ? HEALTH_UNKNOWN : status,
        .evidence = is_stale
                        ? arena_printf(tracker->arena, "When last seen: %s", check->describe(&c))
                        : check->describe(&c),
        .remedy = status == HEALTH_OK ? NULL
                  : is_general        ? check->general_remedy
                                      : check->remedy,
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

static const char *skip_reason_for(const struct health_tracker *tracker, enum health_check_id id)
{
    const enum health_input input = tracker->inputs[id];
    if (health_ignores_input(tracker, input))
        return "health.ignore_data leaves their data out";
    for (size_t i = 0; i < COUNT_OF(data_checks); i++)
        if (data_checks[i].skip_reason && data_checks[i].test(tracker, input))
            return data_checks[i].skip_reason;
    if (tracker->skip_reasons[id])
        return tracker->skip_reasons[id];
    return tracker->coverage[input].is_expected ? health_checks[id].skip_reason
                                                : inputs[input].no_source;
}

static void add_skipped(const struct health_tracker *tracker, enum health_check_id id,
                        struct health_report *report)
{
    static const char *const out_of_scope[] = {
        [FOR_TARGETS] = "no source gives its space by target",
        [FOR_LUSTRE] = "the check is for Lustre, and no data show that it is one",
        [FOR_OTHERS] = "the check is for other storage than Lustre",
    };
    const bool is_in_scope = health_check_applies(id, tracker->kind);
    const bool applies =
        is_in_scope && (tracker->kind >= STORAGE_MAYBE_LUSTRE || tracker->skip_reasons[id] ||
                        !health_checks[id].needs_rare_data);
    const char *reason =
        is_in_scope ? in_words_of(tracker->arena, tracker->kind, skip_reason_for(tracker, id))
                    : out_of_scope[health_checks[id].scope];
    *vec_push(tracker->arena, &report->unchecked) =
        (struct health_skipped_check){ health_code(id, tracker->kind), reason, applies };
    report->unchecked_count += applies;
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
    else if (tracker->fresh[id].has_value && !tracker->coverage[tracker->inputs[id]].failure)
        *vec_push(tracker->arena, &report->passed) = result_of(tracker, id, false);
    else if (is_at_fault(tracker, id, &tracker->stale[id]) && !check->is_overall)
        *vec_push(tracker->arena, findings) = result_of(tracker, id, true);
    else
        add_skipped(tracker, id, report);
}

/* Episodes. */

/* Inputs that lack the same time share an episode. */
static void add_gap_episode(const struct health_tracker *tracker, enum health_input input,
                            struct window gap, struct health_episodes *episodes)
{
    const int64_t lasted_s = length_s(gap);
    gap = window_common(gap, tracker->window);
    struct health_episode *episode = NULL;
    for (size_t i = episodes->count; i-- > 0 && !episode;) {
        const struct window other = episodes->items[i].during;
        if (llabs(other.start_s - gap.start_s) < SAME_GAP_S &&
            llabs(other.end_s - gap.end_s) < SAME_GAP_S)
            episode = &episodes->items[i];
    }
    if (!episode) {
        episode = vec_push(tracker->arena, episodes);
        *episode = (struct health_episode){
            data_checks[DATA_GAP].code,
            HEALTH_UNKNOWN,
            gap,
            gap.end_s == tracker->window.end_s,
            .peak = NAN,
            .peak_s = MISSING,
            .evidence = arena_printf(tracker->arena, "There was no sample for %s.",
                                     human_duration((double)lasted_s).text),
        };
    }
    if (!names_contain(&episode->subjects, inputs[input].name))
        names_add(tracker->arena, &episode->subjects, inputs[input].name);
}

static void add_gap_episodes(const struct health_tracker *tracker, struct health_episodes *episodes)
{
    for (enum health_input input = 0; input < HEALTH_INPUTS; input++) {
        if (!gap_of(tracker, input))
            continue;
        vec_each(const struct window, gap, &tracker->coverage[input].gaps)
            add_gap_episode(tracker, input, *gap, episodes);
        const struct window last = last_gap(tracker, input);
        if (input != HEALTH_JOB_STATS && length_s(last) > health_max_age_s(tracker, input))
            add_gap_episode(tracker, input, last, episodes);
    }
}

static int by_start(const void *left, const void *right)
{
    const struct health_episode *a = left, *b = right;
    if (a->during.start_s != b->during.start_s)
        return COMPARE(a->during.start_s, b->during.start_s);
    const int order = strcmp(a->code, b->code);
    return order ? order : COMPARE(a->during.end_s, b->during.end_s);
}

/* A finding without times of its own is about the whole window. */
static void add_episodes(const struct health_tracker *tracker, struct health_report *report)
{
    add_gap_episodes(tracker, &report->episodes);
    for (enum health_check_id id = 0; id < HEALTH_CHECKS; id++)
        fault_log_episodes(&tracker->faults[id], tracker->limits, tracker->kind,
                           tracker->window.end_s, &report->episodes);
    vec_each(const struct health_finding, finding, &report->findings)
        if (finding->during.start_s == MISSING && finding->code != data_checks[DATA_GAP].code)
            *vec_push(tracker->arena, &report->episodes) = (struct health_episode){
                finding->code, finding->status,   tracker->window,
                true,          finding->subjects, finding->value,
                finding->unit, finding->at_s,     finding->evidence,
            };
    vec_sort(&report->episodes, by_start);
}

struct health_report health_report_make(const struct health_tracker *tracker, const char *fs)
{
    struct health_report report = { fs,
                                    tracker->is_present,
                                    tracker->window,
                                    .kind = tracker->kind,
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
    if (!tracker->is_present)
        add_episodes(tracker, &report);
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
