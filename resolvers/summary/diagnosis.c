/* Gathers the input for a job's diagnosis. The checks are in analysis/diagnosis/. */
#include "resolvers/summary/diagnosis.h"

#include "common/out.h"
#include "resolvers/darshan/figures.h"
#include "resolvers/sources/quota/quotas.h"
#include "resolvers/summary/conditions.h"
#include "resolvers/summary/met_events.h"
#include "resolvers/summary/progress.h"
#include "resolvers/summary/umami.h"

#include <math.h>

struct diagnosis_loader {
    struct request *req;
    const struct job *job;              /* NULL if nothing but logs may be read */
    const struct catalog_log *only_log; /* NULL if all of the job's logs are diagnosed */
    struct job_progress progress;
    struct diagnosis_input input;
    struct catalog_logs readable;
    const char *ambiguity; /* why the job may lack some logs, or NULL */
};

static const char *name_of_mount(const void *config, const char *mount)
{
    const char *name = config_fsname_of_mount(config, mount);
    return name ? name : mount;
}

static int add_to_profile(void *profile, const struct darshan_part *part, struct error *err)
{
    return profile_add(profile, part->log, part->entry->name, part->interval, err);
}

/* A damaged log does not stop the others from being read, but an outage does. */
static void read_logs(struct diagnosis_loader *loader, const struct catalog_log *logs, size_t count)
{
    struct request *req = loader->req;
    struct diagnosis_input *input = &loader->input;
    struct profile *profile = arena_new(req->arena, struct profile);
    *profile = (struct profile){ req->arena, name_of_mount, req->config };
    struct error err = { 0 };
    for (const struct catalog_log *log = logs; log && log < logs + count; log++) {
        const struct darshan_job one = { req, NULL, log, 1 };
        if (error_is_outage(&err))
            break;
        if (darshan_job_each(&one, DARSHAN_ALL_LOGS, add_to_profile, profile, &err) < 0)
            input->no_logs = conditions_source_failed(req, "the job's Darshan log", &err);
        else
            *vec_push(req->arena, &loader->readable) = *log;
    }
    profile_finish(profile);
    input->unreadable_logs = (int64_t)(count - loader->readable.count);
    input->profile = loader->readable.count ? profile : NULL;
}

static void find_logs(struct diagnosis_loader *loader)
{
    struct diagnosis_input *input = &loader->input;
    struct error err;
    const struct catalog_logs *logs = job_logs(loader->req, loader->job, &err);
    loader->ambiguity = logs ? job_ambiguity_note(loader->req, loader->job) : NULL;
    if (!logs)
        input->no_logs = conditions_source_failed(loader->req, "the site's Darshan logs", &err);
    else if (logs->count)
        read_logs(loader, logs->items, logs->count);
    else if (loader->ambiguity)
        input->no_logs = loader->ambiguity;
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

static struct history find_history(const struct diagnosis_loader *loader)
{
    struct umami umami;
    struct error err;
    if (loader->input.unreadable_logs)
        return (struct history){ "that needs all of the job's logs" };
    if (umami_load_log(loader->req, loader->job, loader->only_log, &umami, &err) < 0)
        return (struct history){ conditions_source_failed(loader->req, "the earlier runs", &err) };

    const struct quartiles *rates = &umami.standings[UMAMI_IO_RATE];
    const double rate = umami.runs.items[umami.runs.count - 1].values[UMAMI_IO_RATE];
    if (isnan(rate))
        return (struct history){ "runs are compared by their I/O rate, and this one has none" };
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

static void load_conditions(struct diagnosis_loader *loader, const char *fs, double own_opens)
{
    loader->input.conditions = conditions_load(loader->req, loader->job, fs, own_opens);
    conditions_add_latency(loader->req, loader->job, &loader->input.conditions);
}

/* The system is looked at for the file system on which the logs spent the most time. */
static void load_with_logs(struct diagnosis_loader *loader)
{
    struct diagnosis_input *input = &loader->input;
    if (profile_has_little_io(input->profile))
        return;
    vec_each(const struct fs_profile, fs, &input->profile->filesystems) {
        if (!fs->filesystem)
            continue;
        if (loader->job)
            load_conditions(loader, fs->filesystem, fs->calls[CALL_OPEN]);
        else
            input->conditions =
                (struct conditions){ fs->filesystem, { loader->readable.items->start_s, MISSING } };
        break;
    }
    if (loader->job)
        input->history = find_history(loader);
}

static void load_without_logs(struct diagnosis_loader *loader)
{
    struct diagnosis_input *input = &loader->input;
    find_server_totals(loader);
    input->history.no_runs = input->no_logs;
    if (input->server_totals.count)
        load_conditions(loader, input->server_totals.items->filesystem, NAN);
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
    else
        load_with_logs(loader);
}

static const char *plain_or_null(struct arena *arena, const char *text)
{
    return text && *text ? plain_text(arena, text) : NULL;
}

/* `writes->run` is the scheduler's at first. The logs know better when the job could have written.
 */
static void find_writes(const struct diagnosis_loader *loader, struct arena *arena,
                        struct job_writes *writes)
{
    struct window logged = { INT64_MAX, MISSING };
    vec_each(const struct catalog_log, log, &loader->readable) {
        const int64_t end_s = log->end_s != MISSING ? log->end_s : writes->run.end_s;
        logged.start_s = MIN(logged.start_s, log->start_s);
        logged.end_s = MAX(logged.end_s, MAX(end_s, log->start_s));
    }
    if (loader->readable.count && logged.start_s != MISSING)
        writes->run = logged;
    job_writes_find(arena, &loader->input, writes);
}

static void check_quotas(const struct diagnosis_loader *loader, struct diagnosis *diagnosis)
{
    struct request *req = loader->req;
    const struct job_identity owner = job_identify(req, loader->job);
    struct job_writes writes = { owner.user, loader->job->account, owner.uid,
                                 job_progress_of(req, loader->job).window };
    find_writes(loader, req->arena, &writes);
    diagnosis_add_quotas(req, &writes, diagnosis);
}

/* `diagnosis` has what is known of the job without its logs. */
static const struct diagnosis *conclude(const struct diagnosis_loader *loader,
                                        struct diagnosis diagnosis)
{
    struct arena *arena = loader->req->arena;
    const struct darshan_job readable = { loader->req, NULL, loader->readable.items,
                                          loader->readable.count };
    if (!diagnosis.program && readable.log_count)
        diagnosis.program = readable.logs->app;
    diagnosis.program = plain_or_null(arena, diagnosis.program);
    diagnosis.state = plain_or_null(arena, diagnosis.state);
    diagnosis.processes = darshan_job_processes(&readable);

    struct diagnosis *kept = arena_new(arena, struct diagnosis);
    *kept = diagnosis;
    diagnosis_make(arena, &loader->input, kept);
    if (loader->ambiguity && loader->input.profile)
        *vec_push(arena, &kept->caveats) =
            (struct remark){ "ambiguous_logs", arena_printf(arena, "%s.", loader->ambiguity) };
    const struct conditions *conditions = &loader->input.conditions;
    if (conditions_are_of_servers(conditions) && loader->job)
        diagnosis_add_events(loader->req, conditions, kept);
    if (loader->job && quotas_are_configured(loader->req->config))
        check_quotas(loader, kept);
    return kept;
}

const struct diagnosis *diagnosis_of_job(struct request *req, const struct job *job)
{
    const struct job_progress progress = job_progress_of(req, job);
    struct diagnosis_loader loader = {
        req, job, NULL, progress, { progress.may_have_run, progress.is_over }
    };
    if (loader.input.has_started)
        load_input(&loader);
    return conclude(&loader, (struct diagnosis){ job->id, job->name, job->state,
                                                 .start_s = job->start_s, .end_s = job->end_s });
}

static const struct diagnosis *diagnose_logs(const struct darshan_job *logs, const struct job *job,
                                             struct arena *arena, struct job_writes *writes)
{
    const struct catalog_log *only_log = logs->log_count == 1 ? logs->logs : NULL;
    struct diagnosis_loader loader = { logs->req, job, only_log,
                                       .input = { true, true, !job, NAN } };
    loader.input.no_logs = loader.input.no_server_totals = "there is no log that can be read";
    read_logs(&loader, logs->logs, logs->log_count);
    if (loader.input.profile)
        load_with_logs(&loader);
    if (writes)
        find_writes(&loader, arena, writes);

    struct diagnosis diagnosis = { logs->id,
                                   .start_s = logs->log_count ? logs->logs->start_s : MISSING,
                                   .end_s = MISSING };
    for (size_t i = 0; i < logs->log_count; i++)
        diagnosis.end_s = MAX(diagnosis.end_s, logs->logs[i].end_s);
    return conclude(&loader, diagnosis);
}

const struct diagnosis *diagnosis_of_logs(const struct darshan_job *logs, const struct job *job)
{
    return diagnose_logs(logs, job, NULL, NULL);
}

const struct diagnosis *diagnosis_with_writes(const struct darshan_job *logs, struct arena *arena,
                                              struct job_writes *writes)
{
    return diagnose_logs(logs, NULL, arena, writes);
}
