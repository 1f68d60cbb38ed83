/* job_stats from stamped logs. */
#include "resolvers/files/check.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/jobstats/jobid_names.h"
#include "resolvers/jobstats/log_samples.h"
#include "resolvers/jobstats/stream.h"

extern const struct source job_stats_source;

struct job_stats_settings {
    struct templates files;
    struct jobid_name_rules jobid_names;
};

#define PEOPLE "every job's id (or program and uid) and traffic"

static const struct setting settings[] = {
    { "lustre_jobstats_files", setting_fs_templates, offsetof(struct job_stats_settings, files),
      NULL,
      "logs of `lctl get_param obdfilter.*.job_stats mdt.*.job_stats`, each sample after a line "
      "`BEGIN <epoch seconds>`",
      SNAPSHOT_COPY_SAMPLES, PEOPLE ", in whole files" },
    { "lustre_jobid_name", setting_jobid_names, offsetof(struct job_stats_settings, jobid_names),
      NULL,
      "what `lctl get_param jobid_name` prints on the clients, such as `%j.%u.%H`; or an object of "
      "these by file system",
      SNAPSHOT_CARRY },
    { 0 },
};

static void check(struct checkup *checkup)
{
    const struct sample_logs logs = jobstats_logs(checkup->req, NULL);
    sample_logs_check(&logs, checkup);
}

static void index_target(void *indexer, const struct job_stats_target *target)
{
    sample_indexer_add(indexer, target->fs, 1U << target->id.role,
                       hash_bytes(slice_of(target->id.name), 0));
}

static int index_targets(struct stamped_log *log, UNUSED struct arena *scratch,
                         struct sample_indexer *indexer, struct error *err)
{
    const struct job_stats_query query = { NULL, true, index_target, indexer };
    return job_stats_read(log, &query, err);
}

struct sample_logs jobstats_logs(struct request *req, const char *fs)
{
    static const struct sample_format format = { &job_stats_source, "job_stats", index_targets,
                                                 true };
    const struct job_stats_settings *config = config_of(req->config, &job_stats_source);
    return (struct sample_logs){ req, &format, &config->files, .fs = fs, HOLDS_TARGETS };
}

const struct jobid_name *jobstats_jobid_name(const struct config *config, const char *fs)
{
    const struct job_stats_settings *site = config_of(config, &job_stats_source);
    return jobid_name_for(&site->jobid_names, fs);
}

struct replay {
    const struct delta_query *query;
    struct sample_logs logs;
    int64_t damaged_until_s; /* as in struct log_samples */
    struct delta_tracker tracker;
    const struct log_block *block;     /* the current one */
    size_t unnamed;                    /* targets so far in it */
    const struct log_file *unnamed_in; /* the last file that had any */
    bool has_deltas;
};

static void replay_target(void *context, const struct job_stats_target *target)
{
    struct replay *replay = context;
    const struct log_block *block = replay->block;
    if (!sample_logs_match_fs(&replay->logs, block->file, target->fs))
        return;

    const struct delta_query *query = replay->query;
    const struct target id = log_samples_target(target, &replay->unnamed);
    struct target_delta delta =
        delta_tracker_update(&replay->tracker, id.name, block->at_s, target);
    if (target->is_cut)
        gap_finder_mark_cut(query->gaps, id.name, block->at_s);

    /* The totals have a past that no earlier reading shows. */
    if (delta.since_s == MISSING && replay->damaged_until_s != MISSING) {
        gap_finder_report(query->gaps, GAP_AFTER_DAMAGE, id.name, block->at_s);
        delta.jobs.count = 0;
    }
    replay->has_deltas |= delta_deliver(query, id.name, &delta);
}

/* Unnamed targets are known by their position in a sample, which means nothing across the files of
 * many servers. */
static int check_one_writer(struct replay *replay, struct error *err)
{
    const struct log_file *file = replay->block->file, *other = replay->unnamed_in;
    replay->unnamed_in = file;
    if (!other || other == file || other->start_s != file->start_s)
        return 0;
    return fail(err, EIO, "%s and %s do not name their targets; log `lctl get_param` without -n",
                other->path, file->path);
}

static int replay_block(void *context, struct stamped_log *log, const struct log_block *block,
                        struct error *err)
{
    struct replay *replay = context;
    const char *backend = config_backend_name(replay->logs.req->config, replay->logs.fs);
    replay->block = block;
    replay->unnamed = 0;
    if (job_stats_read(log, &(struct job_stats_query){ backend, false, replay_target, replay },
                       err) < 0)
        return -1;
    return replay->unnamed ? check_one_writer(replay, err) : 0;
}

int deltas_from_logs(const struct delta_query *query, struct error *err)
{
    struct replay replay = { query, jobstats_logs(query->req, query->fs) };
    AUTO_SAMPLE_READER struct sample_reader reader = { &replay.logs };
    struct log_samples samples;
    if (log_samples_find(&reader, query, &samples, err) < 0)
        return -1;
    if (!query->visit)
        return 0;
    replay.damaged_until_s = samples.damaged_until_s;
    const int status = sample_reader_read(&reader, &samples.blocks, replay_block, &replay, err);
    delta_tracker_free(&replay.tracker);
    return status < 0 ? -1 : replay.has_deltas;
}

int deltas_are_logged(const struct delta_query *query, struct error *err)
{
    const struct sample_logs logs = jobstats_logs(query->req, query->fs);
    const struct window window = query->window;

    /* In two steps, so that a day with samples of its own does not depend on the next one. */
    const int found =
        sample_logs_exist(&logs, (struct window){ window.start_s + 1, window.end_s }, err);
    if (found)
        return found;
    return sample_logs_exist(
        &logs, (struct window){ window.end_s, window.end_s + query->lookahead_s + 1 }, err);
}

static int save(struct snapshot *snapshot, struct error *err)
{
    static const struct saved_replies form = { "lustre_jobstats_files", "prometheus-jobs", ".txt",
                                               PEOPLE, deltas_save_prometheus };
    return snapshot_save_spans(snapshot, &form, DELTAS_FROM_PROMETHEUS, err);
}

const struct source job_stats_source = {
    .name = "job_stats",
    .doc = "each job's load on Lustre's servers, from job_stats",
    .settings = settings,
    .settings_size = sizeof(struct job_stats_settings),
    .check = check,
    .logs = jobstats_logs,
    .save = save,
};
