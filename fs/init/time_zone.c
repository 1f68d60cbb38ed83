/* Finds the zone that best fits the data, which may come from another site than this machine's. */
#include "fs/init/init.h"

#include <stdio.h>

#define CLOCK_SLACK_S 120    /* between the scheduler's clock and the nodes' */
#define OWN_ZONE_MARGIN 0.15 /* so that a few odd files do not overrule the machine */

/* Many zones share an offset. These are preferred, in this order, as most centres are in them. */
static const char common_zones[] =
    "UTC America/Los_Angeles America/Denver America/Chicago America/New_York Europe/London "
    "Europe/Berlin Europe/Helsinki Asia/Tokyo Asia/Shanghai Asia/Kolkata Asia/Riyadh "
    "Australia/Sydney Australia/Brisbane Australia/Adelaide Pacific/Auckland America/Sao_Paulo "
    "America/Phoenix Pacific/Honolulu America/Anchorage";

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

static struct fit fit_of(const struct survey *survey, const char *zone)
{
    int all[CLUE_KINDS] = { 0 }, met[CLUE_KINDS] = { 0 };
    struct fit fit = { zone };
    zone_use(zone);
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

static struct names candidates(struct arena *arena)
{
    struct names zones = { 0 };
    struct slice rest = slice_of(common_zones);
    for (struct slice word; (word = slice_word(&rest)).size;)
        names_add(arena, &zones, slice_dup(arena, word));

    const char *folder = getenv("TZDIR") ? getenv("TZDIR") : "/usr/share/zoneinfo";
    FILE *table = fopen(arena_printf(arena, "%s/zone.tab", folder), "re");
    for (char line[512], name[128]; table && fgets(line, sizeof line, table);)
        if (line[0] != '#' && sscanf(line, "%*s %*s %127s", name) == 1)
            names_add(arena, &zones, arena_strdup(arena, name));
    if (table)
        fclose(table);
    return zones;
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
    struct fit best = own_zone ? fit_of(survey, own_zone) : (struct fit){ 0 };
    const struct names zones =
        survey->clues.count ? candidates(survey->arena) : (struct names){ 0 };
    vec_each(const char *const, zone, &zones) {
        struct error err;
        const struct fit fit = zone_check(*zone, &err) == 0 ? fit_of(survey, *zone) : best;
        const double margin = best.zone && best.zone == own_zone ? OWN_ZONE_MARGIN : 0;
        best = fit.score > best.score + margin ? fit : best;
    }
    if (best.zone) {
        suggestion.value = survey_json(survey, best.zone);
        suggestion.remark = reason_for(survey, &best, best.zone == own_zone);
    } else {
        suggestion.is_off = true;
        suggestion.remark = "This machine's zone has no name, and is used unless you give one.";
    }
    survey_suggest(survey, suggestion);
}
