/* Ids in Darshan's logs and in job_stats that match none of the scheduler's jobs. */
#include "resolvers/catalog/runs.h"
#include "resolvers/check/jobid_pattern.h"
#include "resolvers/jobs/dump_index.h"
#include "resolvers/jobstats/stream.h"

#define LEAST_JOBS 5
#define LEAST_TASKS 2
#define LEAST_IDS_WITHOUT_JOB 10

/* Why a log has no job. */
enum cause {
    CAUSE_NONE,
    CAUSE_NO_RAW_ID,   /* it lies within its owner's task, whose number the records lack */
    CAUSE_PID,         /* it lies within its owner's job, and has a process id */
    CAUSE_OTHER_ID,    /* likewise, but with some other number */
    CAUSE_NO_OWNER,    /* the records have no job of its owner */
    CAUSE_NO_JOB,      /* they have some, but none at its time */
    CAUSE_OUTSIDE_JOB, /* it has a process id and lies within no job, as on a login node */
    CAUSES,
};

/* Its job may have been running when the records were saved, or have ended before they begin. */
static bool is_covered(const struct sampled_runs *runs, struct window time)
{
    return time.start_s >= runs->ends.start_s && time.end_s < runs->ends.end_s;
}

static enum cause cause_of(const struct sampled_runs *runs, const struct catalog_log *log)
{
    const bool is_pid = runs_id_is_pid(log);
    struct sampled_run job;
    if (!is_pid && sampled_runs_find(runs, log->jobid, log, &job))
        return CAUSE_NONE;
    enum cause cause = is_pid ? CAUSE_OUTSIDE_JOB : CAUSE_NO_OWNER;
    vec_each(const struct sampled_run, run, &runs->all) {
        if (!sampled_run_is_of_owner(run, log))
            continue;
        if (log->start_s < run->time.start_s - MINUTE_S || log->end_s > run->time.end_s + MINUTE_S)
            cause = cause == CAUSE_NO_OWNER ? CAUSE_NO_JOB : cause;
        else if (run->has_no_number)
            return CAUSE_NONE;
        else if (run->lacks_raw_id && !is_pid)
            return CAUSE_NO_RAW_ID;
        else
            cause = is_pid ? CAUSE_PID : CAUSE_OTHER_ID;
    }
    return cause;
}

static const struct source *scheduler_of(const struct sampled_runs *runs)
{
    const struct dump_format *dumps = runs->providers.items[0]->dumps;
    return dumps ? dumps->source : NULL;
}

static bool has_provider(const struct sampled_runs *runs, enum job_logged_as logged_as)
{
    vec_each(const struct job_provider *const, provider, &runs->providers)
        if ((*provider)->logged_as == logged_as)
            return true;
    return false;
}

static bool is_many(size_t part, size_t whole, size_t percent)
{
    return part >= LEAST_JOBS && 100 * part >= percent * whole;
}

/* `what` counts the jobs that the records lack. */
static void report_records(struct audit *audit, const struct sampled_runs *runs, const char *system,
                           const char *what, const char *cause)
{
    const char *name =
        system ? arena_printf(audit->arena, "job_records %s", system) : "job_records";
    if (!audit_ignores(audit, "job_records") && !audit_ignores(audit, name))
        audit_advise(audit, audit_excuse(audit, scheduler_of(runs), NULL, name),
                     "%s match no job in %s. Such jobs lack their owner, account, nodes and "
                     "state in every file. %s",
                     what, sampled_runs_origin(audit, runs), cause);
}

static void report_darshan(struct audit *audit, const char *system, size_t count, size_t all,
                           const char *kind)
{
    if (!audit_ignores(audit, "darshan_ids"))
        audit_advise(audit, audit_excuse(audit, &darshan_source, system, "darshan_ids"),
                     "%zu of %zu sampled logs were written during a job of their owner, but have "
                     "%s in place of its id. Those jobs get no Darshan files and no diagnosis. "
                     "Darshan was probably built with the wrong --with-jobid-env: set "
                     "DARSHAN_JOBID in the jobs' environment to the name of the scheduler's "
                     "variable, such as SLURM_JOB_ID, PBS_JOBID or LSB_JOBID",
                     count, all, kind);
}

static const char *cause_of_missing_users(const struct sampled_runs *runs)
{
    return has_provider(runs, JOB_LOGGED_AS_RAW_ID)
               ? "The records have no job at all of most of those users: run `sacct -a` as an "
                 "account that may see everyone's"
               : "The records have no job at all of most of those users: save them for all users";
}

/* Returns whether the records are at fault. `*has_matches` is set if they fit the logs. */
static bool check_logs(struct audit *audit, const struct sampled_runs *runs, const char *system,
                       bool *has_matches)
{
    size_t counts[CAUSES] = { 0 }, all = 0;
    vec_each(const struct catalog_log, log, &audit->logs)
        if (slice_equal(slice_of(log->system), slice_of(system)) && log->start_s != MISSING &&
            is_covered(runs, (struct window){ log->start_s, MAX(log->start_s, log->end_s) })) {
            counts[cause_of(runs, log)]++;
            all++;
        }

    /* Under Flux every log has a process id, so only their share tells that jobs are lacking. */
    const bool has_pids = has_provider(runs, JOB_LOGGED_AS_TEXT);
    const size_t pids = counts[CAUSE_PID] + counts[CAUSE_OUTSIDE_JOB];
    const size_t lacking = counts[CAUSE_OTHER_ID] + counts[CAUSE_NO_OWNER] + counts[CAUSE_NO_JOB] +
                           (has_pids ? pids : 0);
    const size_t in_jobs = has_pids ? all : all - pids;
    const char *what = arena_printf(audit->arena, "%zu of %zu sampled Darshan logs%s%s", lacking,
                                    in_jobs, system ? " of " : "", system ? system : "");
    *has_matches |= is_many(counts[CAUSE_NONE], all, 50);

    if (is_many(counts[CAUSE_PID], all - counts[CAUSE_OUTSIDE_JOB], 25) &&
        counts[CAUSE_PID] > counts[CAUSE_OUTSIDE_JOB]) {
        report_darshan(audit, system, counts[CAUSE_PID], all, "a process id");
        return false;
    }
    if (counts[CAUSE_NO_RAW_ID] >= LEAST_TASKS) {
        if (!audit_ignores(audit, "job_raw_ids"))
            audit_advise(audit, audit_excuse(audit, scheduler_of(runs), NULL, "job_raw_ids"),
                         "the records have no JobIDRaw, which is the id that Darshan and Lustre "
                         "know an array's tasks by. Those tasks lose their logs and their load, as "
                         "%zu of %zu sampled logs show. Add JobIDRaw to sacct's -o",
                         counts[CAUSE_NO_RAW_ID], all);
    } else if (is_many(counts[CAUSE_NO_OWNER], in_jobs, 10) &&
               2 * counts[CAUSE_NO_OWNER] > lacking && counts[CAUSE_NONE] > 0) {
        report_records(audit, runs, system, what, cause_of_missing_users(runs));
    } else if (is_many(lacking, in_jobs, has_pids ? 50 : 25)) {
        report_records(audit, runs, system, what,
                       counts[CAUSE_NONE] == 0 && is_many(counts[CAUSE_OTHER_ID], lacking, 90)
                           ? "Their owners had jobs at those times, so either the records are of "
                             "another cluster, or Darshan takes its id from the wrong variable"
                       : 10 * counts[CAUSE_NONE] < in_jobs
                           ? "The records may be of another cluster, or of one user only"
                           : "The records may lack some days, users or partitions");
    } else {
        return false;
    }
    return true;
}

/* job_stats. */

/* The ids of one file system, and how they read. */
struct reading {
    const char *fs;
    struct lustre_ids ids;
    struct id_count count;
    const char *better; /* a pattern, or NULL */
    struct id_count better_count;
};
struct readings VEC_OF(struct reading);

static struct readings read_ids(struct audit *audit, const struct sampled_runs *runs)
{
    const struct config *config = audit->req->config;
    struct readings readings = { 0 };
    struct map by_fs = { 0 };
    vec_each(const struct lustre_id, id, &audit->ids) {
        if (!is_covered(runs, id->seen) ||
            (id->is_in_last_sample && id->seen.end_s > runs->ends.end_s - NIGHTLY_LIMIT_S))
            continue;
        const size_t at = map_intern(audit->arena, &by_fs, slice_of(id->backend), readings.count);
        struct reading *reading =
            at < readings.count ? &readings.items[at] : vec_push(audit->arena, &readings);
        reading->fs = config_logical_name(config, id->backend);
        *vec_push(audit->arena, &reading->ids) = id;
    }
    vec_each(struct reading, reading, &readings) {
        reading->count = jobid_pattern_count(audit, runs, &reading->ids,
                                             jobstats_jobid_name(config, reading->fs));
        reading->better = jobid_pattern_guess(audit, runs, &reading->ids, &reading->better_count);
        const size_t known = reading->better_count.known;
        if (!is_many(known - MIN(known, reading->count.known), known, 25))
            reading->better = NULL;
    }
    return readings;
}

/* One pattern is set for all file systems if it reads none of them worse. */
static void set_patterns(struct audit *audit, const struct sampled_runs *runs,
                         const struct readings *readings, const char *first)
{
    struct jobid_name pattern;
    struct error ignored;
    struct value *key = audit_key(audit, "lustre_jobid_name");
    bool fits_all = jobid_name_parse(slice_of(first), &pattern, &ignored) == 0;
    vec_each(const struct reading, reading, readings)
        fits_all &= jobid_pattern_count(audit, runs, &reading->ids, &pattern).known >=
                    (reading->better ? reading->better_count : reading->count).known;
    if (fits_all && key->kind != VALUE_OBJECT) {
        audit_set(audit, "lustre_jobid_name", NULL, first);
        return;
    }
    const char *common = key->text;
    vec_each(const struct reading, reading, readings) {
        const char *member = reading->fs;
        vec_each(const struct value, old, &key->members)
            if (strcmp(config_logical_name(audit->req->config, old->key), reading->fs) == 0)
                member = old->key;
        if (reading->better || common)
            audit_set(audit, "lustre_jobid_name", member,
                      reading->better ? reading->better : common);
    }
}

static bool check_pattern(struct audit *audit, const struct sampled_runs *runs,
                          const struct readings *readings)
{
    const struct reading *best = NULL;
    vec_each(const struct reading, reading, readings)
        if (reading->better && (!best || reading->better_count.known > best->better_count.known))
            best = reading;
    if (!best)
        return false;
    const bool is_set = audit_key(audit, "lustre_jobid_name")->kind != VALUE_NULL;
    set_patterns(audit, runs, readings, best->better);
    audit_advise(audit, (struct advice){ &job_stats_source, .key = "lustre_jobid_name" },
                 "the sampled ids of %s name %zu of the scheduler's jobs %s, and %zu if they are "
                 "read as %s. Jobs lack their load on the servers, and top.txt lacks their owners. "
                 "`lctl get_param jobid_name` on a client prints the exact pattern",
                 best->fs, best->count.known,
                 is_set ? "by the config's lustre_jobid_name" : "without lustre_jobid_name",
                 best->better_count.known, best->better);
    return true;
}

static void check_job_stats(struct audit *audit, const struct sampled_runs *runs,
                            bool records_are_wrong, bool records_fit_logs)
{
    const struct readings readings = read_ids(audit, runs);
    if (audit_ignores(audit, "job_stats_ids") || check_pattern(audit, runs, &readings) ||
        records_are_wrong)
        return;
    struct id_count sum = { 0 };
    size_t ids = 0;
    vec_each(const struct reading, reading, &readings) {
        sum.known += reading->count.known;
        sum.unknown += reading->count.unknown;
        ids += reading->ids.count;
    }
    const size_t jobs = sum.known + sum.unknown;
    const char *what =
        arena_printf(audit->arena, "%zu of %zu sampled jobs in job_stats", sum.unknown, jobs);
    if (jobs == 0 && ids >= LEAST_IDS_WITHOUT_JOB && runs->all.count >= LEAST_IDS_WITHOUT_JOB)
        audit_advise(audit, audit_excuse(audit, &job_stats_source, NULL, "job_stats_ids"),
                     "none of %zu sampled ids names a job, although jobs ran. No job has its load "
                     "on the servers. Set Lustre's jobid_var on the clients to the scheduler's "
                     "variable, such as SLURM_JOB_ID, and put %%j in jobid_name",
                     ids);
    else if (is_many(sum.unknown, jobs, 33) && records_fit_logs)
        audit_advise(audit, audit_excuse(audit, &job_stats_source, NULL, "job_stats_ids"),
                     "%s match no job in %s, although Darshan's logs do. top.txt lacks their "
                     "owners. Either another cluster uses the file system, and its records "
                     "belong in the config too, or the clients have the wrong jobid_var",
                     what, sampled_runs_origin(audit, runs));
    else if (is_many(sum.unknown, jobs, 33))
        report_records(audit, runs, NULL, what,
                       "The records may be of another cluster, or lack users or JobIDRaw");
}

void check_ids(struct audit *audit, const struct sampled_runs *runs)
{
    bool records_are_wrong = false, records_fit_logs = false;
    vec_each(const struct data_age, age, &audit->checkup->ages)
        if (age->source == &darshan_source)
            records_are_wrong |= check_logs(audit, runs, age->instance, &records_fit_logs);
    check_job_stats(audit, runs, records_are_wrong, records_fit_logs);
}
