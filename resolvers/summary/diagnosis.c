/* Gathers a job's dossier. The judging is in analysis/diagnosis/. */
#include "resolvers/summary/diagnosis.h"

#include "common/out.h"
#include "resolvers/darshan/slow_osts.h"
#include "resolvers/summary/conditions.h"
#include "resolvers/summary/umami.h"

#include <math.h>

struct clerk {
    struct request *req;
    const struct job *job;
    struct dossier dossier;
    struct catalog_logs readable;
};

static const char *name_of_mount(const void *config, const char *mount)
{
    const char *name = config_fsname_of_mount(config, mount);
    return name ? config_logical_name(config, name) : mount;
}

static int add_to_profile(void *profile, const struct darshan_part *part, struct error *err)
{
    return profile_add(profile, part->log, part->stint, err);
}

/* A damaged log costs only itself, but after an outage the rest are not tried. */
static void read_logs(struct clerk *clerk, const struct catalog_logs *logs)
{
    struct request *req = clerk->req;
    struct dossier *dossier = &clerk->dossier;
    struct profile *profile = arena_new(req->arena, struct profile);
    *profile = (struct profile){ req->arena, name_of_mount, req->config };
    struct error err = { 0 };
    vec_each(const struct catalog_log, log, logs) {
        const struct darshan_job one = { req, clerk->job->id, log, 1 };
        if (error_is_outage(&err))
            break;
        if (darshan_job_each(&one, DARSHAN_ALL_LOGS, add_to_profile, profile, &err) < 0)
            dossier->no_logs = conditions_excuse(req, "the job's Darshan log", &err);
        else
            *vec_push(req->arena, &clerk->readable) = *log;
    }
    profile_finish(profile);
    dossier->unreadable_logs = (int64_t)(logs->count - clerk->readable.count);
    dossier->profile = clerk->readable.count ? profile : NULL;
}

static void find_logs(struct clerk *clerk)
{
    struct dossier *dossier = &clerk->dossier;
    struct error err;
    const struct catalog_logs *logs = job_logs(clerk->req, clerk->job, &err);
    if (!logs)
        dossier->no_logs = conditions_excuse(clerk->req, "the site's Darshan logs", &err);
    else if (logs->count)
        read_logs(clerk, logs);
    else if (!dossier->is_over)
        dossier->no_logs = "Darshan writes its log only when a program ends";
    else
        dossier->no_logs = "the job left no Darshan log; a program must be linked with Darshan, or "
                           "preload it, and must exit normally";
}

static double known(int64_t count)
{
    return count == MISSING ? (double)NAN : (double)count;
}

static void find_accounts(struct clerk *clerk)
{
    struct dossier *dossier = &clerk->dossier;
    struct jobstats_usages usages = { 0 };
    struct error err;
    const int found = jobstats_of_job(clerk->req, clerk->job, &usages, &err);
    if (found < 0) {
        dossier->no_accounts = conditions_excuse(clerk->req, "Lustre's job_stats", &err);
        return;
    }
    dossier->no_accounts = found ? "Lustre's job_stats do not mention the job"
                                 : "the site has no Lustre job_stats from that time";
    vec_each(const struct jobstats_usage, usage, &usages)
        *vec_push(clerk->req->arena, &dossier->accounts) = (struct server_account){
            usage->fs,
            known(usage->own.read_bytes),
            known(usage->own.write_bytes),
            known(usage->own.read_ops) + known(usage->own.write_ops),
            known(usage->own.metadata_ops),
        };
}

static void find_slow_osts(struct clerk *clerk)
{
    struct request *req = clerk->req;
    struct dossier *dossier = &clerk->dossier;
    const struct darshan_job logs = { req, clerk->job->id, clerk->readable.items,
                                      clerk->readable.count };
    struct error err;
    if (!slow_osts_can_tell(&logs))
        dossier->no_slow_osts = "the log lacks Lustre or POSIX records";
    else if (slow_osts_of_job(&logs, &dossier->slow_osts, &err) < 0)
        dossier->no_slow_osts = conditions_excuse(req, "the job's Darshan log", &err);
    vec_each(struct ost_finding, ost, &dossier->slow_osts)
        ost->filesystem = config_logical_name(req->config, ost->filesystem);
}

static struct history find_history(const struct clerk *clerk)
{
    struct umami umami;
    struct error err;
    if (clerk->dossier.unreadable_logs)
        return (struct history){ "that needs all of the job's logs" };
    if (umami_load(clerk->req, clerk->job, &umami, &err) < 0)
        return (struct history){ conditions_excuse(clerk->req, "the earlier runs", &err) };

    const struct quartiles *rates = &umami.standings[UMAMI_PERFORMANCE];
    const double rate = umami.runs.items[umami.runs.count - 1].values[UMAMI_PERFORMANCE];
    if (isnan(rate))
        return (struct history){ "runs are compared by their POSIX I/O, and this one has none" };
    if (rates->count < QUARTILES_MIN_HISTORY)
        return (struct history){ "too few runs of this program at this scale are on record" };
    return (struct history){
        .runs = (int64_t)rates->count,
        .mib_per_s = rate * KIB,
        .median_mib_per_s = rates->median * KIB,
        .p25_mib_per_s = rates->p25 * KIB,
        .p75_mib_per_s = rates->p75 * KIB,
        .had_more_company = umami.standings[UMAMI_COVERAGE].grade == GRADE_WORST,
    };
}

static void investigate_logged(struct clerk *clerk)
{
    struct dossier *dossier = &clerk->dossier;
    vec_each(const struct habits, habits, &dossier->profile->filesystems) {
        if (habits->filesystem) {
            dossier->conditions = conditions_load(clerk->req, clerk->job, habits->filesystem,
                                                  habits->calls[CALL_OPEN]);
            break;
        }
    }
    find_slow_osts(clerk);
    dossier->history = find_history(clerk);
}

static void investigate_unlogged(struct clerk *clerk)
{
    struct dossier *dossier = &clerk->dossier;
    find_accounts(clerk);
    dossier->history.no_runs = dossier->no_logs;
    if (dossier->accounts.count)
        dossier->conditions =
            conditions_load(clerk->req, clerk->job, dossier->accounts.items->filesystem, NAN);
}

static void investigate(struct clerk *clerk)
{
    struct dossier *dossier = &clerk->dossier;
    struct window ran;
    dossier->job_s = NAN;
    if (job_window(clerk->req, clerk->job, &ran))
        dossier->job_s =
            (double)(clerk->job->runtime_s > 0 ? clerk->job->runtime_s : ran.end_s - ran.start_s);
    find_logs(clerk);
    if (!dossier->profile)
        investigate_unlogged(clerk);
    else if (!profile_is_slight(dossier->profile))
        investigate_logged(clerk);
}

const struct diagnosis *diagnosis_of_job(struct request *req, const struct job *job)
{
    /* A job that only its logs tell of has run and ended, even if they cannot say when. */
    const bool is_logged = strcmp(job->provider, "darshan") == 0;
    struct clerk clerk = {
        req, job, { job->start_s != MISSING || is_logged, job->end_s != MISSING || is_logged }
    };
    if (clerk.dossier.has_started)
        investigate(&clerk);

    const char *name = job->name              ? job->name
                       : clerk.readable.count ? clerk.readable.items->app
                                              : NULL;
    struct diagnosis *diagnosis = arena_new(req->arena, struct diagnosis);
    *diagnosis = (struct diagnosis){
        .jobid = job->id,
        .program = name && *name ? plain_text(req->arena, name) : NULL,
        .state = job->state ? plain_text(req->arena, job->state) : NULL,
        .start_s = job->start_s,
        .end_s = job->end_s,
    };
    dossier_judge(req->arena, &clerk.dossier, diagnosis);
    return diagnosis;
}
