#include "resolvers/summary/job_summary.h"

#include "resolvers/catalog/summary.h"
#include "resolvers/jobs/concurrency.h"
#include "resolvers/jobs/log_ids.h"
#include "resolvers/jobs/redact.h"
#include "resolvers/request/subrequest.h"
#include "resolvers/series/run_summary.h"
#include "resolvers/sources/cray/topology.h"
#include "resolvers/summary/coverage.h"
#include "resolvers/summary/progress.h"

#include <math.h>

struct summary_builder {
    struct request *req;
    struct job_summary *summary;
    unsigned wanted;
    bool is_of_log;
    struct summary_shortcuts shortcuts;
    struct job_progress progress; /* of a job that was given */
    bool has_looked_up_job;
    const char *log_failure; /* why the logs could not be listed or read, or NULL */
    struct error job_failure;
};

#define text_of(builder, ...) arena_printf((builder)->req->arena, __VA_ARGS__)

static void add_note(const struct summary_builder *builder, const char *note)
{
    names_add(builder->req->arena, &builder->summary->notes, note);
}

/* Goes on without a source that failed, and gives what the job's owner may be told of it. */
static const char *do_without(const struct summary_builder *builder, const struct error *cause)
{
    request_do_without(builder->req, cause);
    return redact_message(builder->req, builder->summary->job, cause->text);
}

/* The loader of a part gives 1 if it has it. Otherwise it gives one of these two, having put the
 * reason in `err`. */
#define absent(err, ...) (error_set((err), ENOENT, __VA_ARGS__), 0)
typedef int part_loader(struct summary_builder *builder, struct error *err);

/* The job. */

/* An id may have been used again, so a log's job is asked for by its date and checked. */
static int look_up_job(const struct summary_builder *builder, const struct job **job,
                       struct error *err)
{
    struct request *req = builder->req;
    const struct job_summary *summary = builder->summary;
    if (!summary->jobid || summary->window.start_s == MISSING || !jobs_have_scheduler(req))
        return 0;
    const char *const *known = builder->shortcuts.scheduler_id;
    const char *id = known ? *known : log_job_id(req, summary->logs.logs);
    if (!id)
        return 0;
    struct window ran;
    const int found = job_lookup_on_day(builder->shortcuts.jobs ? builder->shortcuts.jobs : req, id,
                                        day_of(summary->window.start_s), job, err);
    if (found <= 0)
        return found;
    return job_window(req, *job, &ran) && window_overlaps(ran, summary->window);
}

static int need_job(struct summary_builder *builder, struct error *err)
{
    struct job_summary *summary = builder->summary;
    const struct job *job;
    if (!summary->job && !builder->has_looked_up_job) {
        builder->has_looked_up_job = true;
        const int found = look_up_job(builder, &job, err);
        summary->job = found > 0 ? job : NULL;
        if (found < 0)
            builder->job_failure = *err;
    }
    if (builder->job_failure.code) {
        *err = builder->job_failure;
        return -1;
    }
    return summary->job ? 1 : absent(err, "no scheduler knows the job");
}

/* The logs. */

static void take_logs(struct summary_builder *builder, const struct catalog_log *logs, size_t count)
{
    struct request *req = builder->req;
    struct catalog_logs own = { 0 };
    bool lacks_summaries = false;
    for (size_t i = 0; i < count; i++) {
        *vec_push(req->arena, &own) = logs[i];
        lacks_summaries |= !logs[i].summary && !logs[i].problem;
    }
    struct error err;
    if (lacks_summaries && catalog_summarize(req, req->arena, &own, &err) < 0)
        builder->log_failure = do_without(builder, &err);
    vec_each(const struct catalog_log, log, &own) {
        if (log->problem && !builder->log_failure) {
            request_note(req, "%s", log->problem);
            request_is_live(req); /* the fault may be the file system's, and pass */
            builder->log_failure = log->problem;
        }
    }
    builder->summary->logs =
        (struct darshan_job){ req, builder->summary->jobid, own.items, own.count };
}

/* Whether the job has logs and all are readable. Figures from only some of them would be wrong. */
static bool has_logs(const struct summary_builder *builder)
{
    return builder->summary->logs.log_count > 0 && !builder->log_failure;
}

/* A program that never shut down ran for as long as its job or, if that is unknown, until its last
 * I/O. */
static int64_t end_of(const struct catalog_log *log, struct window job_ran)
{
    if (log->end_s != MISSING)
        return log->end_s;
    const double active_s = log->summary ? summary_last_activity_s(log->summary) : 0;
    return MAX(job_ran.end_s, log->start_s + (int64_t)ceil(fmin(active_s, 365 * DAY_S)));
}

static struct window window_of(const struct summary_builder *builder)
{
    const struct job_summary *summary = builder->summary;
    const struct window ran = builder->progress.window;
    struct window window = { INT64_MAX, MISSING };

    /* Servers report late. */
    const int64_t lag_s = MAX(builder->req->config->lmt_timestep_ms / 1000, 1);
    for (size_t i = 0; i < summary->logs.log_count; i++) {
        const struct catalog_log *log = &summary->logs.logs[i];
        if (log->start_s == MISSING)
            return ran;
        const int64_t end_s = MAX(end_of(log, ran), log->start_s);
        window =
            (struct window){ MIN(window.start_s, log->start_s), MAX(window.end_s, end_s + lag_s) };
    }
    return summary->logs.log_count > 0 ? window : ran;
}

static int load_darshan(struct summary_builder *builder, struct error *err)
{
    struct job_summary *summary = builder->summary;
    if (builder->log_failure)
        return absent(err, "%s", builder->log_failure);
    const char *ambiguity =
        builder->is_of_log ? NULL : job_ambiguity_note(builder->req, summary->job);
    if (summary->logs.log_count == 0)
        return absent(err, "%s", ambiguity ? ambiguity : "the job has no Darshan log");
    if (ambiguity)
        add_note(builder, text_of(builder, "darshan_ keys: %s", ambiguity));
    if (!summary->logs.logs->path)
        return absent(err, "only an index file tells of the log");
    if (darshan_figures_load(&summary->logs, &summary->darshan, err) < 0)
        return -1;

    for (size_t i = 0; i < DARSHAN_CAVEAT_COUNT; i++)
        if (summary->darshan.caveats & DARSHAN_BIT(i))
            add_note(builder, text_of(builder, "darshan_ keys, %s: %s", darshan_caveats[i].key,
                                      darshan_caveats[i].meaning));
    return 1;
}

/* File systems. */

static struct summary_filesystem *filesystem_named(const struct summary_filesystems *filesystems,
                                                   const char *name)
{
    vec_each(struct summary_filesystem, filesystem, filesystems)
        if (name && strcmp(filesystem->name, name) == 0)
            return filesystem;
    return NULL;
}

static void add_traffic(struct summary_builder *builder, const char *name, int64_t read,
                        int64_t written)
{
    struct summary_filesystems *all = &builder->summary->filesystems;
    struct summary_filesystem *filesystem = filesystem_named(all, name);
    if (!filesystem) {
        filesystem = vec_push(builder->req->arena, all);
        filesystem->name = name;
    }
    filesystem->read_bytes = darshan_add(filesystem->read_bytes, read);
    filesystem->write_bytes = darshan_add(filesystem->write_bytes, written);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct summary_filesystem *a = left, *b = right;
    const int order = COMPARE((uint64_t)darshan_add(b->read_bytes, b->write_bytes),
                              (uint64_t)darshan_add(a->read_bytes, a->write_bytes));
    return order ? order : strcmp(a->name, b->name);
}

static const char *name_of_mount(const struct config *config, const char *mount)
{
    return mount && *mount == '/' ? config_fsname_of_mount(config, mount) : NULL;
}

static void find_logged_filesystems(struct summary_builder *builder)
{
    struct job_summary *summary = builder->summary;
    const struct config *config = builder->req->config;
    for (size_t i = 0; i < summary->logs.log_count; i++) {
        vec_each(const struct catalog_usage, usage, &summary->logs.logs[i].summary->usage) {
            const char *name = name_of_mount(config, usage->mount);
            if (name)
                add_traffic(builder, name, usage->counts[CATALOG_BYTES_READ],
                            usage->counts[CATALOG_BYTES_WRITTEN]);
        }
    }
    vec_sort(&summary->filesystems, heaviest_first);

    /* pytokio's rule, except that a job whose only bytes went to a terminal is judged on the file
     * system whose files it opened. */
    struct darshan_biggest read, written;
    darshan_biggest_mounts(&summary->logs, &read, &written);
    const bool writes_more = (uint64_t)written.mount_bytes > (uint64_t)read.mount_bytes;
    const char *mount = writes_more ? written.mount : read.mount;
    if (mount && *mount == '/')
        summary->fs = name_of_mount(config, mount);
    else if (summary->filesystems.count > 0)
        summary->fs = summary->filesystems.items->name;
}

static int need_window(const struct summary_builder *builder, struct error *err)
{
    return builder->summary->no_window ? absent(err, "%s", builder->summary->no_window) : 1;
}

static int need_filesystem(const struct summary_builder *builder, struct error *err)
{
    if (need_window(builder, err) == 0)
        return 0;
    if (builder->summary->fs)
        return 1;
    if (has_logs(builder))
        return absent(err, "mount_to_fsname does not name the file system that the job used most");
    return absent(err, "it is not known which file system the job used");
}

/* Without logs, this is also what tells which file systems the job used. */
static int load_jobstats(struct summary_builder *builder, struct error *err)
{
    struct job_summary *summary = builder->summary;
    int known = has_logs(builder) ? need_filesystem(builder, err) : need_window(builder, err);
    if (known <= 0 || (known = need_job(builder, err)) <= 0)
        return known;

    struct job in_window = *summary->job;
    if (has_logs(builder) || builder->is_of_log) {
        in_window.start_s = summary->window.start_s;
        in_window.end_s = summary->window.end_s;
    }
    struct jobstats_usages usages = { 0 };
    if ((known = jobstats_of_job(builder->req, &in_window, &usages, err)) <= 0)
        return known < 0 ? -1 : absent(err, "there are no job_stats from the time of the job");

    for (size_t i = 0; i < usages.count && !has_logs(builder); i++) {
        const struct jobstats_usage *usage = &usages.items[i];
        add_traffic(builder, usage->fs, usage->own.read_bytes, usage->own.write_bytes);
        summary->fs = usages.items->fs;
    }
    vec_each(const struct jobstats_usage, usage, &usages) {
        if (strcmp(usage->fs, summary->fs) == 0) {
            summary->jobstats = *usage;
            return 1;
        }
    }
    return absent(err, "Lustre's job_stats do not mention the job");
}

/* The servers. */

static int load_series(struct summary_builder *builder, struct error *err)
{
    struct job_summary *summary = builder->summary;
    if (need_filesystem(builder, err) == 0)
        return 0;
    const struct run_summary *known = builder->shortcuts.series;
    if (known && known->has_rows)
        summary->series = known->summary;
    const int found =
        known ? known->has_rows
              : run_summary_load(builder->req, summary->fs, summary->window, &summary->series, err);
    if (found == 0)
        return absent(err, "%s has no time series from the time of the job", summary->fs);
    return found;
}

/* Runs that start between the same two samples of a log share the first, so a request keeps the
 * summary that last loaded `part` of this file system. */
static struct job_summary **last_with(const struct summary_builder *builder, enum summary_part part)
{
    const char *key = text_of(builder, "last summary %d %s", (int)part, builder->summary->fs);
    return (struct job_summary **)request_local(builder->req, key);
}

static bool is_current_sample(const struct summary_builder *builder, int64_t at_s, int64_t next_s)
{
    const struct window between = { at_s, MIN(next_s, at_s + SAMPLE_FRESH_S) };
    return next_s != MISSING && window_holds(between, builder->summary->window.start_s);
}

static int load_fullness(struct summary_builder *builder, struct error *err)
{
    struct job_summary *summary = builder->summary;
    if (need_filesystem(builder, err) == 0)
        return 0;
    struct job_summary **last = last_with(builder, SUMMARY_FULLNESS);
    if (*last && is_current_sample(builder, (*last)->fullness.at_s, (*last)->fullness.next_s)) {
        summary->fullness = (*last)->fullness;
        return 1;
    }
    const int found = fullness_at_next(builder->req, summary->fs, builder->shortcuts.fullness,
                                       summary->window.start_s, &summary->fullness, err);
    if (found == 0)
        return absent(err, "%s has no fullness sample from before the job", summary->fs);

    /* A later provider's sample gives way as soon as the first provider has one. */
    if (found > 0 && summary->fullness.has_states &&
        fullness_is_first_choice(builder->req, summary->fs, &summary->fullness))
        *last = summary;
    return found;
}

static int load_failovers(struct summary_builder *builder, struct error *err)
{
    struct job_summary *summary = builder->summary;
    if (need_filesystem(builder, err) == 0)
        return 0;
    struct job_summary **last = last_with(builder, SUMMARY_FAILOVERS);
    int found = 1;
    if (*last && is_current_sample(builder, (*last)->ost_map.at_s, (*last)->ost_map.next_s))
        summary->ost_map = (*last)->ost_map;
    else
        found =
            ost_map_at(builder->req, summary->fs, summary->window.start_s, &summary->ost_map, err);
    if (found == 0)
        return absent(err, "%s has no map of its servers from before the job", summary->fs);
    if (found > 0)
        *last = summary;
    if (found > 0 && summary->ost_map.overloaded_osts == MISSING)
        return absent(err, "the map of %s has no addresses; run lctl dl with -t", summary->fs);
    return found;
}

/* The machine. */

static int load_topology(struct summary_builder *builder, struct error *err)
{
    if (!topology_is_configured(builder->req->config))
        return absent(err, "no Cray service database is configured");
    int known = need_job(builder, err);
    if (known <= 0)
        return known;
    known = job_radius(builder->req, builder->summary->job, &builder->summary->radius, err);
    return known ? known : absent(err, "the job has no known Cray nodes");
}

static int load_concurrency(struct summary_builder *builder, struct error *err)
{
    struct job_summary *summary = builder->summary;
    int known = need_window(builder, err);
    if (known <= 0 || (known = need_job(builder, err)) <= 0)
        return known;
    if (summary->job->runs.count == 0)
        return absent(err, "no scheduler knows the job");
    struct concurrency_table *table = builder->shortcuts.concurrency;
    const char *system = summary->job->system;
    known =
        table ? concurrency_table_sum(builder->req, table, system, summary->window,
                                      &summary->concurrency, err)
              : jobs_concurrent(builder->req, system, summary->window, &summary->concurrency, err);
    return known ? known : absent(err, "no scheduler knows what ran meanwhile");
}

static const struct part {
    const char *keys;
    part_loader *load;
} parts[SUMMARY_PARTS] = {
    [SUMMARY_DARSHAN] = { "darshan_", load_darshan },
    [SUMMARY_JOBSTATS] = { "jobstats_", load_jobstats },
    [SUMMARY_SERIES] = { "fs_", load_series },
    [SUMMARY_FULLNESS] = { "fshealth_ fullness", load_fullness },
    [SUMMARY_FAILOVERS] = { "fshealth_ failover", load_failovers },
    [SUMMARY_TOPOLOGY] = { "topology_", load_topology },
    [SUMMARY_CONCURRENCY] = { "jobsdb_", load_concurrency },
};

/* A request may summarize thousands of logs, and cannot wait for a late server each time. Darshan
 * logs are spared this, as they may lie on different file systems. */
static int load_unless_down(struct summary_builder *builder, enum summary_part part,
                            struct error *err)
{
    struct request *parent = subrequest_parent(builder->req);
    const char *fs = builder->summary->fs;
    void **outage =
        request_local(parent, text_of(builder, "outage %d %s", (int)part, fs ? fs : ""));
    if (*outage) {
        *err = *(const struct error *)*outage;
        return -1;
    }
    const int found = parts[part].load(builder, err);
    if (found < 0 && error_is_outage(err) && part != SUMMARY_DARSHAN)
        *outage = arena_copy(parent->arena, err, sizeof *err);
    return found;
}

static void load_part(struct summary_builder *builder, enum summary_part part)
{
    struct job_summary *summary = builder->summary;
    struct error err;
    const int found = load_unless_down(builder, part, &err);
    if (found > 0) {
        summary->parts |= SUMMARY_BIT(part);
        return;
    }
    /* A part that is merely absent names nothing but the job's own logs. */
    summary->gaps[part] =
        found < 0 ? do_without(builder, &err) : text_of(builder, "%s", error_unmark(err.text));

    /* For a job with logs, job_stats are a stand-in that nobody expects. */
    if (found < 0 || part != SUMMARY_JOBSTATS || !has_logs(builder))
        add_note(builder,
                 text_of(builder, "no %s keys: %s", parts[part].keys, summary->gaps[part]));
}

static void load_if_wanted(struct summary_builder *builder, enum summary_part part)
{
    if (builder->wanted & SUMMARY_BIT(part))
        load_part(builder, part);
}

/* The coverage factor. */

static void find_coverage(struct summary_builder *builder)
{
    struct job_summary *summary = builder->summary;
    summary->coverage =
        has_logs(builder)
            ? coverage_by_series(builder->req->arena, summary,
                                 filesystem_named(&summary->filesystems, summary->fs))
            : coverage_none("neither a Darshan log nor job_stats say what the job moved");
    if (has_logs(builder) && isnan(summary->coverage.all_bytes))
        load_if_wanted(builder, SUMMARY_JOBSTATS);
    if (summary_has(summary, SUMMARY_JOBSTATS))
        summary->coverage = coverage_by_jobstats(builder->req->arena, summary);

    if (summary->coverage.reason)
        add_note(builder, text_of(builder, "no coverage_factor: %s", summary->coverage.reason));
    else if (summary->coverage.is_from_jobstats)
        add_note(builder, "coverage_factor is the job's share of the bytes in Lustre's job_stats");
}

/* The whole. */

static void note_caveats(const struct summary_builder *builder)
{
    const struct job_summary *summary = builder->summary;
    if (!builder->is_of_log && builder->progress.may_have_run && !builder->progress.is_over)
        add_note(builder, "the job has not ended, so these are its figures so far");
    if (summary_has(summary, SUMMARY_DARSHAN) && summary->darshan.end_s == MISSING)
        add_note(builder,
                 text_of(builder,
                         "a log does not say when its program ended, so the window runs to %s",
                         builder->progress.window.end_s == MISSING ? "its last I/O"
                                                                   : "the end of the job"));
    if (summary_has(summary, SUMMARY_JOBSTATS) && summary->jobstats.notes)
        add_note(builder, text_of(builder, "jobstats_ keys: %s", summary->jobstats.notes));
    const double missing =
        summary_has(summary, SUMMARY_SERIES) ? coverage_share_missing(summary) : 0;
    if (missing >= 0.005)
        add_note(builder, text_of(builder,
                                  "the fs_ totals are too low: %.0f%% of the traffic samples are "
                                  "missing",
                                  100 * missing));
}

static void find_window(struct summary_builder *builder)
{
    struct job_summary *summary = builder->summary;
    builder->progress = summary->job ? job_progress_of(builder->req, summary->job)
                                     : (struct job_progress){ .window = { MISSING, MISSING } };
    summary->window = window_of(builder);
    if (summary->window.start_s == MISSING || summary->window.end_s == MISSING)
        summary->no_window = builder->is_of_log ? "it is not known when the program ran"
                                                : job_progress_gap(&builder->progress);
}

static const struct job_summary *make(struct summary_builder *builder)
{
    find_window(builder);
    load_if_wanted(builder, SUMMARY_DARSHAN);
    if (has_logs(builder))
        find_logged_filesystems(builder);
    else
        load_part(builder, SUMMARY_JOBSTATS);

    for (enum summary_part part = SUMMARY_SERIES; part < SUMMARY_PARTS; part++)
        load_if_wanted(builder, part);
    find_coverage(builder);
    note_caveats(builder);
    return builder->summary;
}

const struct job_summary *job_summary_load(struct request *req, const struct job *job,
                                           unsigned wanted)
{
    struct summary_builder builder = { req, arena_new(req->arena, struct job_summary), wanted };
    *builder.summary = (struct job_summary){ job->id, job };

    struct error err;
    const struct catalog_logs *logs = job_logs(req, job, &err);
    if (!logs)
        builder.log_failure = do_without(&builder, &err);
    take_logs(&builder, logs ? logs->items : NULL, logs ? logs->count : 0);
    return make(&builder);
}

static const struct job_summary *make_of_log(struct summary_builder builder, const struct job *job,
                                             const struct catalog_log *log)
{
    builder.is_of_log = true;
    builder.summary = arena_new(builder.req->arena, struct job_summary);
    *builder.summary = (struct job_summary){ darshan_job_of_log(builder.req, log).id, job };
    take_logs(&builder, log, 1);
    return make(&builder);
}

const struct job_summary *job_summary_of_log(struct request *req, const struct job *job,
                                             const struct catalog_log *log, unsigned wanted)
{
    return make_of_log((struct summary_builder){ req, .wanted = wanted }, job, log);
}

const struct job_summary *job_summary_in_batch(struct request *req, const struct catalog_log *log,
                                               unsigned wanted, struct summary_shortcuts shortcuts)
{
    return make_of_log((struct summary_builder){ req, .wanted = wanted, .shortcuts = shortcuts },
                       NULL, log);
}
