/* Gathers the input for a job's diagnosis. The checks are in analysis/diagnosis/. */
#include "resolvers/summary/diagnosis.h"

#include "common/out.h"
#include "resolvers/darshan/slow_osts.h"
#include "resolvers/summary/conditions.h"
#include "resolvers/summary/progress.h"
#include "resolvers/summary/umami.h"

#include <math.h>

struct diagnosis_loader {
    struct request *req;
    const struct job *job;
    struct job_progress progress;
    struct diagnosis_input input;
    struct catalog_logs readable;
};

static const char *name_of_mount(const void *config, const char *mount)
{
    const char *name = config_fsname_of_mount(config, mount);
    return name ? name : mount;
}

static int add_to_profile(void *profile, const struct darshan_part *part, struct error *err)
{
    return profile_add(profile, part->log, part->interval, err);
}

/* A damaged log does not stop the others from being read, but an outage does. */
static void read_logs(struct diagnosis_loader *loader, const struct catalog_logs *logs)
{
    struct request *req = loader->req;
    struct diagnosis_input *input = &loader->input;
    struct profile *profile = arena_new(req->arena, struct profile);
    *profile = (struct profile){ req->arena, name_of_mount, req->config };
    struct error err = { 0 };
    vec_each(const struct catalog_log, log, logs) {
        const struct darshan_job one = { req, NULL, log, 1 };
        if (error_is_outage(&err))
            break;
        if (darshan_job_each(&one, DARSHAN_ALL_LOGS, add_to_profile, profile, &err) < 0)
            input->no_logs = conditions_source_failed(req, "the job's Darshan log", &err);
        else
            *vec_push(req->arena, &loader->readable) = *log;
    }
    profile_finish(profile);
    input->unreadable_logs = (int64_t)(logs->count - loader->readable.count);
    input->profile = loader->readable.count ? profile : NULL;
}

static void find_logs(struct diagnosis_loader *loader)
{
    struct diagnosis_input *input = &loader->input;
    struct error err;
    const struct catalog_logs *logs = job_logs(loader->req, loader->job, &err);
    if (!logs)
        input->no_logs = conditions_source_failed(loader->req, "the site's Darshan logs", &err);
    else if (logs->count)
        read_logs(loader, logs);
    else if (!input->is_over)
        input->no_logs = "Darshan writes its log only when a program ends";
    else
        input->no_logs = "the job left no Darshan log; a program must be linked with Darshan, or "
                         "preload it, and must exit normally";
}

static void find_server_totals(struct diagnosis_loader *loader)
{
    struct diagnosis_input *input = &loader->input;
    struct jobstats_usages usages = { 0 };
    input->no_server_totals = job_progress_gap(&loader->progress);
    if (input->no_server_totals)
        return;
    struct error err;
    const int found = jobstats_of_job(loader->req, loader->job, &usages, &err);
    if (found < 0) {
        input->no_server_totals = conditions_source_failed(loader->req, "Lustre's job_stats", &err);
        return;
    }
    input->no_server_totals = found ? "Lustre's job_stats do not mention the job"
                                    : "the site has no Lustre job_stats from that time";
    if (usages.notes.count)
        input->server_gaps =
            plain_text(loader->req->arena, names_join(loader->req->arena, &usages.notes, "; "));
    vec_each(const struct jobstats_usage, usage, &usages)
        *vec_push(loader->req->arena, &input->server_totals) = (struct server_totals){
            usage->fs,
            real_of(usage->own.read_bytes),
            real_of(usage->own.write_bytes),
            real_of(usage->own.read_ops) + real_of(usage->own.write_ops),
            real_of(usage->own.metadata_ops),
        };
}

static void find_slow_osts(struct diagnosis_loader *loader)
{
    struct request *req = loader->req;
    struct diagnosis_input *input = &loader->input;
    const struct darshan_job logs = { req, NULL, loader->readable.items,
                                      loader->readable.count };
    struct error err;
    if (!slow_osts_has_records(&logs))
        input->no_slow_osts = "the log lacks Lustre or POSIX records";
    else if (slow_osts_of_job(&logs, &input->slow_osts, &err) < 0)
        input->no_slow_osts = conditions_source_failed(req, "the job's Darshan log", &err);
}

static struct history find_history(const struct diagnosis_loader *loader)
{
    struct umami umami;
    struct error err;
    if (loader->input.unreadable_logs)
        return (struct history){ "that needs all of the job's logs" };
    if (umami_load(loader->req, loader->job, &umami, &err) < 0)
        return (struct history){ conditions_source_failed(loader->req, "the earlier runs", &err) };

    const struct quartiles *rates = &umami.standings[UMAMI_PERFORMANCE];
    const double rate = umami.runs.items[umami.runs.count - 1].values[UMAMI_PERFORMANCE];
    if (isnan(rate))
        return (struct history){ "runs are compared by their POSIX I/O, and this one has no rate" };
    if (rates->count < QUARTILES_MIN_HISTORY)
        return (struct history){ "too few runs of this program at this scale are on record" };
    return (struct history){
        .runs = (int64_t)rates->count,
        .mib_per_s = rate * KIB,
        .median_mib_per_s = rates->median * KIB,
        .p25_mib_per_s = rates->p25 * KIB,
        .p75_mib_per_s = rates->p75 * KIB,
        .had_low_coverage = umami.standings[UMAMI_COVERAGE].grade == GRADE_WORST,
    };
}

static void load_with_logs(struct diagnosis_loader *loader)
{
    struct diagnosis_input *input = &loader->input;
    vec_each(const struct fs_profile, fs, &input->profile->filesystems) {
        if (fs->filesystem) {
            input->conditions =
                conditions_load(loader->req, loader->job, fs->filesystem, fs->calls[CALL_OPEN]);
            break;
        }
    }
    find_slow_osts(loader);
    input->history = find_history(loader);
}

static void load_without_logs(struct diagnosis_loader *loader)
{
    struct diagnosis_input *input = &loader->input;
    find_server_totals(loader);
    input->history.no_runs = input->no_logs;
    if (input->server_totals.count)
        input->conditions =
            conditions_load(loader->req, loader->job, input->server_totals.items->filesystem, NAN);
}

static void load_input(struct diagnosis_loader *loader)
{
    struct diagnosis_input *input = &loader->input;
    const struct window ran = loader->progress.window;
    input->job_s = loader->job->runtime_s > 0 ? (double)loader->job->runtime_s
                                              : real_of(ran.end_s) - real_of(ran.start_s);
    find_logs(loader);
    if (!input->profile)
        load_without_logs(loader);
    else if (!profile_has_little_io(input->profile))
        load_with_logs(loader);
}

const struct diagnosis *diagnosis_of_job(struct request *req, const struct job *job)
{
    const struct job_progress progress = job_progress_of(req, job);
    struct diagnosis_loader loader = {
        req, job, progress, { progress.may_have_run, progress.is_over }
    };
    if (loader.input.has_started)
        load_input(&loader);

    const char *name = job->name               ? job->name
                       : loader.readable.count ? loader.readable.items->app
                                               : NULL;
    struct diagnosis *diagnosis = arena_new(req->arena, struct diagnosis);
    *diagnosis = (struct diagnosis){
        .jobid = job->id,
        .program = name && *name ? plain_text(req->arena, name) : NULL,
        .state = job->state ? plain_text(req->arena, job->state) : NULL,
        .start_s = job->start_s,
        .end_s = job->end_s,
    };
    diagnosis_make(req->arena, &loader.input, diagnosis);
    return diagnosis;
}

const struct diagnosis *diagnosis_of_logs(const struct darshan_job *logs, const struct job *job)
{
    struct request *req = logs->req;
    struct diagnosis_loader loader = { req, job, .input = { true, true, NAN } };
    struct diagnosis_input *input = &loader.input;
    struct catalog_logs given = { 0 };
    for (size_t i = 0; i < logs->log_count; i++)
        *vec_push(req->arena, &given) = logs->logs[i];
    input->no_logs = input->no_server_totals = input->history.no_runs = "only its logs were read";
    read_logs(&loader, &given);
    if (job && input->profile && !profile_has_little_io(input->profile))
        load_with_logs(&loader);

    struct diagnosis *diagnosis = arena_new(req->arena, struct diagnosis);
    *diagnosis = (struct diagnosis){ .jobid = logs->id, .start_s = MISSING, .end_s = MISSING };
    diagnosis_make(req->arena, input, diagnosis);
    return diagnosis;
}
