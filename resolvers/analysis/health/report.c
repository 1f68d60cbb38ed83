#include "resolvers/analysis/health/report.h"

#include "common/number.h"
#include "common/out.h"
#include "resolvers/analysis/health/tracker.h"

#include <math.h>

static const struct {
    const char *name;
    const char *title;
    const char *no_source;
} feeds[HEALTH_FEEDS] = {
    [HEALTH_SPACE] = { "space", "space", "no source gives its space by target" },
    [HEALTH_INODES] = { "inodes", "inodes", "no source counts its inodes" },
    [HEALTH_MAP] = { "ost_map", "the OST map", "no source has an OST map of it" },
    [HEALTH_SERIES] = { "series", "the time series", "no source has its traffic or load" },
};

const char *health_feed_name(enum health_feed feed)
{
    return feeds[feed].name;
}

const char *health_status_name(enum health_status status)
{
    static const char *const names[HEALTH_STATUSES] = { "OK", "WARN", "UNKNOWN", "CRIT" };
    return names[status];
}

/* The state of the data. Each test gives a phrase about a feed that has its fault, or NULL. */

static const char *failure_of(const struct health_watch *watch, enum health_feed feed)
{
    const char *failure = watch->coverage[feed].failure;
    return failure ? plain_text(watch->arena, failure) : NULL;
}

static const char *absence_of(const struct health_watch *watch, enum health_feed feed)
{
    const struct health_coverage *coverage = &watch->coverage[feed];
    if (coverage->failure || !coverage->is_expected || coverage->newest_s != MISSING)
        return NULL;
    return watch->is_present ? "no sample can be found" : "no sample in this window";
}

static const char *staleness_of(const struct health_watch *watch, enum health_feed feed)
{
    const int64_t newest_s = watch->coverage[feed].newest_s;
    if (!watch->is_present || newest_s == MISSING ||
        llabs(watch->now_s - newest_s) <= health_max_age_s(watch, feed))
        return NULL;
    if (newest_s > watch->now_s)
        return arena_printf(watch->arena, "a sample is dated %s, in the future",
                            time_text(newest_s, TIME_LOCAL).text);
    return arena_printf(watch->arena, "nothing since %.16s, %s ago",
                        time_text(newest_s, TIME_LOCAL).text,
                        human_duration((double)(watch->now_s - newest_s)).text);
}

static const char *gap_of(const struct health_watch *watch, enum health_feed feed)
{
    const struct health_coverage *coverage = &watch->coverage[feed];
    if (watch->is_present || coverage->failure || coverage->newest_s == MISSING)
        return NULL;
    struct window gap = { MAX(coverage->newest_s, watch->window.start_s), watch->window.end_s };
    if (coverage->longest_gap.end_s - coverage->longest_gap.start_s > gap.end_s - gap.start_s)
        gap = coverage->longest_gap;
    if (gap.end_s - gap.start_s <= health_max_age_s(watch, feed))
        return NULL;
    return arena_printf(watch->arena, "no sample for %s from %.16s",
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
    const char *(*test)(const struct health_watch *, enum health_feed);
    const char *excuse; /* for the checks that go unmade, if that is its doing */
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

/* "For space and inodes, nothing since ...": feeds of which the same is said share a sentence. */
static const char *tell_feeds(struct arena *arena, const char *phrases[HEALTH_FEEDS])
{
    struct names sentences = { 0 };
    for (size_t first = 0; first < HEALTH_FEEDS; first++) {
        const char *phrase = phrases[first];
        struct names titles = { 0 };
        for (size_t feed = first; feed < HEALTH_FEEDS && phrase; feed++)
            if (phrases[feed] && strcmp(phrases[feed], phrase) == 0) {
                names_add(arena, &titles, feeds[feed].title);
                phrases[feed] = NULL;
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

static void judge_data(const struct health_watch *watch, const struct data_check *check,
                       struct health_findings *findings)
{
    const char *phrases[HEALTH_FEEDS];
    struct names subjects = { 0 };
    for (enum health_feed feed = 0; feed < HEALTH_FEEDS; feed++) {
        phrases[feed] = check->test(watch, feed);
        if (phrases[feed])
            names_add(watch->arena, &subjects, feeds[feed].name);
    }
    if (subjects.count == 0)
        return;
    struct health_finding *finding = vec_push(watch->arena, findings);
    *finding = unknown(check, tell_feeds(watch->arena, phrases));
    finding->subjects = subjects;
}

/* The state of the file system. */

static struct health_finding verdict_on(const struct health_watch *watch, enum health_check_id id,
                                        bool is_stale)
{
    const struct health_check *check = &health_checks[id];
    const struct health_reading *reading = is_stale ? &watch->stale[id] : &watch->fresh[id];
    const enum health_status status = health_grade(watch->limits, id, reading->worst.value);
    struct health_observation worst = reading->worst;
    worst.subject = plain_text(watch->arena, worst.subject);
    const struct health_case c = { watch->arena, check, &worst, &reading->subjects,
                                   is_stale || !watch->is_present };
    return (struct health_finding){
        .code = check->code,
        .status = is_stale ? HEALTH_UNKNOWN : status,
        .evidence = is_stale ? arena_printf(watch->arena, "When last seen: %s", check->describe(&c))
                             : check->describe(&c),
        .remedy = status == HEALTH_OK ? NULL : check->remedy,
        .is_stale = is_stale,
        .value = worst.value,
        .unit = health_unit_name(check->unit),
        .warn = watch->limits->thresholds[id].warn,
        .crit = watch->limits->thresholds[id].crit,
        .subjects = reading->subjects,
        .at_s = worst.at_s,
        .during = reading->during,
    };
}

static const char *excuse_for(const struct health_watch *watch, const struct health_check *check)
{
    if (health_ignores_feed(watch, check->feed))
        return "health.ignore_data leaves their data out";
    for (size_t i = 0; i < COUNT_OF(data_checks); i++)
        if (data_checks[i].excuse && data_checks[i].test(watch, check->feed))
            return data_checks[i].excuse;
    return watch->coverage[check->feed].is_expected ? check->excuse : feeds[check->feed].no_source;
}

static bool is_at_fault(const struct health_watch *watch, enum health_check_id id,
                        const struct health_reading *reading)
{
    return reading->is_made && health_grade(watch->limits, id, reading->worst.value) != HEALTH_OK;
}

/* What was read before a source failed can show a fault, but not that there was none. */
static void judge_check(const struct health_watch *watch, enum health_check_id id,
                        struct health_findings *findings, struct health_report *report)
{
    const struct health_check *check = &health_checks[id];
    if (is_at_fault(watch, id, &watch->fresh[id]))
        *vec_push(watch->arena, findings) = verdict_on(watch, id, false);
    else if (watch->fresh[id].is_made && !watch->coverage[check->feed].failure)
        *vec_push(watch->arena, &report->passed) = verdict_on(watch, id, false);
    else if (is_at_fault(watch, id, &watch->stale[id]) && !check->is_overall)
        *vec_push(watch->arena, findings) = verdict_on(watch, id, true);
    else
        *vec_push(watch->arena, &report->unchecked) =
            (struct health_omission){ check->code, excuse_for(watch, check) };
}

struct health_report health_judge(const struct health_watch *watch, const char *fs)
{
    struct health_report report = { fs,
                                    watch->is_present,
                                    watch->window,
                                    .made_s = watch->now_s,
                                    .used_bytes = watch->used_bytes,
                                    .total_bytes = watch->total_bytes };
    for (size_t feed = 0; feed < HEALTH_FEEDS; feed++)
        report.newest_s[feed] = watch->coverage[feed].newest_s;

    struct health_findings found = { 0 };
    for (size_t i = 0; i < COUNT_OF(data_checks); i++)
        judge_data(watch, &data_checks[i], &found);
    for (enum health_check_id id = 0; id < HEALTH_CHECKS; id++)
        judge_check(watch, id, &found, &report);
    if (found.count == 0 && report.passed.count == 0)
        *vec_push(watch->arena, &found) =
            unknown(&data_checks[NO_DATA], "No source has anything to judge this file system by.");

    for (enum health_status status = HEALTH_CRIT; status > HEALTH_OK; status--)
        vec_each(const struct health_finding, finding, &found)
            if (finding->status == status)
                *vec_push(watch->arena, &report.findings) = *finding;
    report.status = report.findings.count ? report.findings.items[0].status : HEALTH_OK;
    return report;
}

const struct health_finding *health_verdict(const struct health_report *report, const char *code)
{
    const struct health_findings *lists[] = { &report->findings, &report->passed };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_each(const struct health_finding, finding, lists[i])
            if (!finding->is_stale && strcmp(finding->code, code) == 0)
                return finding;
    return NULL;
}
