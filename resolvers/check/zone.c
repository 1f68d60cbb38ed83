/* A time zone that is off. Each clue says what the site's offset from UTC was at some moment, and
 * the zone that fits the most clues is looked for in the machine's database. */
#include "common/zone.h"

#include "common/number.h"
#include "connectors/darshan/filename.h"
#include "connectors/pbs/accounting.h"
#include "resolvers/catalog/runs.h"
#include "resolvers/check/runs.h"
#include "resolvers/jobs/dump_index.h"
#include "resolvers/jobstats/owners.h"
#include "resolvers/jobstats/stream.h"

#define SLACK_S (INT64_C(2) * MINUTE_S) /* by which good clocks may differ */
#define QUARTER_S (INT64_C(15) * MINUTE_S)
#define LEAST_CLUES 5 /* that the config's zone must fail, and the other fit */
#define SURE_CLUES 20
#define PBS_FILES 3
#define PBS_CLUES 200 /* from each */

struct clue {
    int64_t at_s;
    int64_t least_s, most_s; /* east of UTC */
};

struct evidence {
    VEC(struct clue) clues;
    const char *what;   /* was counted */
    const char *spoils; /* which answers */
    bool is_of_jobs;
};

static const struct job_provider *provider_named(const struct sampled_runs *runs, const char *name)
{
    vec_each(const struct job_provider *const, provider, &runs->providers)
        if (strcmp((*provider)->base.name, name) == 0)
            return *provider;
    return NULL;
}

/* The other records have epochs. */
static bool lack_zone(const struct sampled_runs *runs)
{
    return provider_named(runs, "sacct_files") || provider_named(runs, "qstat_files");
}

/* A job, whose times were read with the config's zone, had begun by `begun_s` and was still running
 * at `running_s`. */
static void add_job_clue(struct audit *audit, struct evidence *evidence, struct window job,
                         int64_t begun_s, int64_t running_s)
{
    const struct clue clue = {
        begun_s,
        zone_offset_s(job.start_s) + job.start_s - begun_s - SLACK_S,
        zone_offset_s(job.end_s) + job.end_s - running_s + SLACK_S,
    };
    if (clue.least_s <= clue.most_s)
        *vec_push(audit->arena, &evidence->clues) = clue;
}

static struct evidence from_logs(struct audit *audit, const struct sampled_runs *runs)
{
    struct evidence evidence = {
        .what = "jobs, going by the scheduler's times and Darshan's",
        "Jobs get wrong times, and so lose their logs or get the servers' figures of other hours",
        true,
    };
    struct sampled_run job;
    vec_each(const struct catalog_log, log, &audit->logs)
        if (lack_zone(runs) && log->start_s != MISSING && !runs_id_is_pid(log) &&
            sampled_runs_find(runs, log->jobid, log, &job))
            add_job_clue(audit, &evidence, job.time, log->start_s, MAX(log->start_s, log->end_s));
    return evidence;
}

static struct evidence from_job_stats(struct audit *audit, const struct sampled_runs *runs)
{
    const struct config *config = audit->req->config;
    struct evidence evidence = {
        .what = "jobs, going by the scheduler's times and those of job_stats",
        "Jobs get wrong times, and so get the servers' figures of other hours",
        true,
    };
    struct map taken = { 0 };
    vec_each(const struct lustre_id, id, &audit->ids) {
        const struct jobid_name *pattern =
            jobstats_jobid_name(config, config_logical_name(config, id->backend));
        const struct id_owner owner = owner_of_id(config, audit->arena, pattern, id->id);
        struct sampled_run job;
        if (lack_zone(runs) && id->active.end_s && owner.is_job &&
            sampled_runs_find(runs, owner.job.number, NULL, &job) &&
            map_add(audit->arena, &taken, SLICE_OF_OBJECT(owner.job.number)))
            add_job_clue(audit, &evidence, job.time, id->active.end_s, id->active.start_s);
    }
    return evidence;
}

static void read_pbs_file(struct audit *audit, const struct source *source, const char *path,
                          struct evidence *evidence)
{
    struct error ignored;
    AUTO_INPUT struct input *in = request_input(audit->req, source, path, &ignored);
    const size_t most = evidence->clues.count + PBS_CLUES;
    int64_t at_s, offset_s;
    for (struct slice line;
         in && evidence->clues.count < most && input_line(in, &line, &ignored) > 0;)
        if (pbs_accounting_clock(line, &at_s, &offset_s))
            *vec_push(audit->arena, &evidence->clues) = (struct clue){ at_s, offset_s, offset_s };
}

static struct evidence from_pbs(struct audit *audit, const struct sampled_runs *runs)
{
    struct evidence evidence = {
        .what = "records of PBS, going by their stamps and their own epochs",
        "Days begin at the wrong hour, and other sources' times without a zone are misread",
    };
    const struct job_provider *pbs = provider_named(runs, "pbs_accounting_files");
    if (!pbs)
        return evidence;
    const struct template_query query = { pbs->dumps->source,
                                          dump_templates(pbs->dumps, audit->req->config) };
    int64_t before_s = INT64_MAX;
    struct dated_files files;
    struct error ignored;
    for (int step = 0;
         step < PBS_FILES && checkup_step_back(audit->req, &query, &before_s, &files, &ignored) > 0;
         step++)
        read_pbs_file(audit, query.source, files.items[files.count - 1].path, &evidence);
    return evidence;
}

/* Darshan names a log by its node's clock. Nodes are often left in UTC, which proves nothing. */
static struct evidence from_log_names(struct audit *audit)
{
    struct evidence evidence = {
        .what = "Darshan logs, going by the times in their names and in their headers",
        "Unless the nodes are meant to have another zone, days begin at the wrong hour, and times "
        "without a zone are misread",
    };
    size_t in_utc = 0;
    vec_each(const struct catalog_log, log, &audit->logs) {
        const struct darshan_filename name = darshan_filename_parse(slice_of(log->name), NULL);
        for (int64_t offset_s = INT64_C(-12) * HOUR_S;
             name.is_standard && log->start_s != MISSING && offset_s <= INT64_C(14) * HOUR_S;
             offset_s += QUARTER_S) {
            const struct civil clock = civil_of_utc(log->start_s + offset_s);
            if (clock.month != name.month || clock.day != name.day ||
                abs(clock.hour * HOUR_S + clock.minute * MINUTE_S + clock.second - name.second) > 2)
                continue;
            in_utc += offset_s == 0;
            *vec_push(audit->arena, &evidence.clues) =
                (struct clue){ log->start_s, offset_s, offset_s };
        }
    }
    if (2 * in_utc > evidence.clues.count || evidence.clues.count < SURE_CLUES)
        evidence.clues.count = 0;
    return evidence;
}

static size_t count_fits(const struct evidence *evidence)
{
    size_t fits = 0;
    vec_each(const struct clue, clue, &evidence->clues) {
        const int64_t offset_s = zone_offset_s(clue->at_s);
        fits += offset_s >= clue->least_s && offset_s <= clue->most_s;
    }
    return fits;
}

struct search {
    const struct evidence *evidence;
    const struct evidence *second; /* which decides between equals */
    int64_t at_s;                  /* of the last clue that the config's zone fails */

    const char *zone;
    size_t fits, second_fits;
    int64_t offset_s; /* at `at_s` */
    size_t equals;    /* how many zones fit as well */
    bool has_rival;   /* one of those has another offset */
};

static void try_zone(void *context, const char *name)
{
    struct search *search = context;
    const size_t fits = count_fits(search->evidence), second_fits = count_fits(search->second);
    const int order = fits != search->fits ? COMPARE(fits, search->fits)
                                           : COMPARE(second_fits, search->second_fits);
    if (order > 0) {
        *search = (struct search){
            search->evidence,           search->second, search->at_s, name, fits, second_fits,
            zone_offset_s(search->at_s)
        };
    } else if (order == 0 && search->zone && strcmp(name, search->zone) != 0) {
        search->equals++;
        search->has_rival |= zone_offset_s(search->at_s) != search->offset_s;
    }
}

static const char *offset_text(struct arena *arena, int64_t offset_s)
{
    return arena_printf(arena, "UTC%c%02d:%02d", offset_s < 0 ? '-' : '+',
                        (int)(llabs(offset_s) / HOUR_S),
                        (int)(llabs(offset_s) % HOUR_S / MINUTE_S));
}

/* Nine clues in ten must fit, and three in four of those that the config's zone fails. */
static bool is_convincing(size_t clues, size_t own_fits, size_t fits)
{
    return fits >= own_fits + LEAST_CLUES && 10 * fits >= 9 * clues &&
           4 * (clues - fits) <= clues - own_fits;
}

/* For a difference that no zone explains. */
static bool report_shift(struct audit *audit, const struct evidence *evidence, size_t own_fits)
{
    size_t most = 0;
    int64_t best_s = 0;
    for (int64_t shift_s = -ZONES_APART_S; shift_s <= ZONES_APART_S; shift_s += QUARTER_S) {
        size_t fits = 0;
        vec_each(const struct clue, clue, &evidence->clues) {
            const int64_t offset_s = zone_offset_s(clue->at_s) + shift_s;
            fits += offset_s >= clue->least_s && offset_s <= clue->most_s;
        }
        best_s = fits > most ? shift_s : best_s;
        most = MAX(most, fits);
    }
    if (!is_convincing(evidence->clues.count, own_fits, most))
        return false;
    audit_advise(audit, audit_excuse(audit, NULL, NULL, "timezone"),
                 "the clocks differ by about %s in %zu of %zu %s. %s. No zone in this machine's "
                 "database fits, so see to the clocks, and that tzdata is installed",
                 human_duration((double)llabs(best_s)).text, most, evidence->clues.count,
                 evidence->what, evidence->spoils);
    return true;
}

static bool judge(struct audit *audit, const struct evidence *evidence,
                  const struct evidence *second)
{
    const size_t count = evidence->clues.count, own_fits = count_fits(evidence);
    if (own_fits + LEAST_CLUES > count)
        return false;
    struct search search = { evidence, second, MISSING };
    vec_each(struct clue, clue, &evidence->clues)
        if (count_fits(&(struct evidence){ { clue, 1 } }) == 0)
            search.at_s = MAX(search.at_s, clue->at_s);
    zone_try_each(audit->arena, try_zone, &search);
    if (!is_convincing(count, own_fits, search.fits))
        return report_shift(audit, evidence, own_fits);

    const char *own = audit->req->config->timezone;
    audit_set(audit, "timezone", NULL, search.zone);
    audit_advise(
        audit, (struct advice){ .key = "timezone" },
        "the time zone is %s off: %s (%s) fits %zu of %zu %s, but %s (%s) fits %zu. %s%s",
        search.fits - own_fits >= SURE_CLUES && evidence != second ? "surely" : "probably",
        own ? own : "this machine's zone", offset_text(audit->arena, zone_offset_s(search.at_s)),
        own_fits, count, evidence->what, search.zone, offset_text(audit->arena, search.offset_s),
        search.fits, evidence->spoils,
        search.has_rival ? ". Zones with other offsets fit as well, so name the site's own"
        : search.equals  ? ". Other zones have that offset too, and differ in daylight saving, so "
                           "name the site's own"
                         : "");
    return true;
}

/* The best evidence that there is enough of decides. */
bool check_zone(struct audit *audit, const struct sampled_runs *runs)
{
    /* Without a config, the logs may well have been copied from another zone. */
    if (!audit->req->config->origin.path || audit_ignores(audit, "timezone"))
        return false;
    const struct evidence all[] = { from_logs(audit, runs), from_pbs(audit, runs),
                                    from_job_stats(audit, runs), from_log_names(audit) };
    const struct evidence *names = &all[COUNT_OF(all) - 1];
    for (const struct evidence *evidence = all; evidence <= names; evidence++)
        if (evidence->clues.count >= LEAST_CLUES)
            return judge(audit, evidence, names) && evidence->is_of_jobs;
    return false;
}
