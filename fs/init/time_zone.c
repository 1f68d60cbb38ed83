/* Finds the zone that best fits the data, which may come from another site than this machine's. */
#include "fs/init/init.h"

#include "common/zone.h"

#define CLOCK_SLACK_S 120    /* between the scheduler's clock and the nodes' */
#define OWN_ZONE_MARGIN 0.15 /* so that a few odd files do not overrule the machine */

/* Compute nodes often run in UTC whatever the site's zone is, so logs' names count least. */
static const struct {
    double weight;
    const char *doc;
} kinds[CLUE_KINDS] = {
    [CLUE_JOBS] = { 4, "the scheduler's times" },
    [CLUE_DAYS] = { 2, "the hours that each day's files cover" },
    [CLUE_NAMES] = { 1, "the times in logs' names" },
};

struct fit {
    const char *zone;
    double shares[CLUE_KINDS]; /* of each kind of clue that it satisfies; NAN if there are none */
    double score;
};

static int by_number(const void *a, const void *b)
{
    return COMPARE(((const struct sighted_run *)a)->number,
                   ((const struct sighted_run *)b)->number);
}

/* A program runs within its job. */
static void add_job_clues(struct survey *survey)
{
    if (!survey->zoneless_runs.count)
        return;
    vec_sort(&survey->zoneless_runs, by_number);
    vec_each(const struct sighted_run, log, &survey->logged_runs) {
        const struct sighted_run *job = bsearch(
            log, survey->zoneless_runs.items, survey->zoneless_runs.count, sizeof *log, by_number);
        if (job && llabs(job->window.start_s - log->window.start_s) < INT64_C(7) * DAY_S)
            *vec_push(survey->arena, &survey->clues) =
                (struct zone_clue){ CLUE_JOBS, log->window.start_s,
                                    job->window.start_s - log->window.start_s - CLOCK_SLACK_S,
                                    job->window.end_s - log->window.end_s + CLOCK_SLACK_S };
    }
}

/* `zone` must be the one in use. */
static struct fit fit_of(const struct survey *survey, const char *zone)
{
    int all[CLUE_KINDS] = { 0 }, met[CLUE_KINDS] = { 0 };
    struct fit fit = { zone };
    vec_each(const struct zone_clue, clue, &survey->clues) {
        const int64_t offset_s = zone_offset_s(clue->at_s);
        all[clue->kind]++;
        met[clue->kind] += offset_s >= clue->least_s && offset_s <= clue->most_s;
    }
    for (int i = 0; i < CLUE_KINDS; i++) {
        fit.shares[i] = all[i] ? (double)met[i] / all[i] : (double)NAN;
        fit.score += all[i] ? kinds[i].weight * fit.shares[i] : 0;
    }
    return fit;
}

struct contest {
    const struct survey *survey;
    const char *own_zone;
    struct fit best;
};

static void try_zone(void *context, const char *zone)
{
    struct contest *contest = context;
    const struct fit fit = fit_of(contest->survey, zone), *best = &contest->best;
    const double margin = best->zone && best->zone == contest->own_zone ? OWN_ZONE_MARGIN : 0;
    if (fit.score > best->score + margin) {
        contest->best = fit;
        contest->best.zone = arena_strdup(contest->survey->arena, zone);
    }
}

static const char *reason_for(struct survey *survey, const struct fit *fit, bool is_own)
{
    struct arena *arena = survey->arena;
    struct names fitting = { 0 }, against = { 0 };
    for (int i = 0; i < CLUE_KINDS; i++)
        if (!isnan(fit->shares[i]))
            names_add(arena, fit->shares[i] > 0.5 ? &fitting : &against, kinds[i].doc);
    if (!fitting.count && is_own)
        return "This is the machine's zone. Change it if the data comes from another.";

    const char *fits = fitting.count ? fitting.items[0] : "some of the data";
    const char *but =
        against.count ? arena_printf(arena, " It does not fit %s.", against.items[0]) : "";
    return is_own ? arena_printf(arena, "This is the machine's zone, and it fits %s.%s", fits, but)
                  : arena_printf(arena,
                                 "A guess: it fits %s, as may other zones with the same offset.%s",
                                 fits, but);
}

void suggest_zone(struct survey *survey, const char *own_zone)
{
    struct suggestion suggestion = {
        "timezone", NULL, "\"UTC\"", "Days, dated paths and times without a zone are in this one."
    };
    add_job_clues(survey);
    struct contest contest = { survey, own_zone };
    if (own_zone) {
        zone_use(own_zone);
        contest.best = fit_of(survey, own_zone);
    }
    if (survey->clues.count)
        zone_try_each(survey->arena, try_zone, &contest);
    const struct fit best = contest.best;
    if (best.zone) {
        suggestion.value = survey_json(survey, best.zone);
        suggestion.remark = reason_for(survey, &best, best.zone == own_zone);
    } else {
        suggestion.is_off = true;
        suggestion.remark = "This machine's zone has no name, and is used unless you give one.";
    }
    survey_suggest(survey, suggestion);
}
