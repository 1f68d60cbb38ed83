/* job_stats from stamped logs. */
#include "common/number.h"
#include "resolvers/files/check.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/jobstats/stream.h"

extern const struct source job_stats_source;

struct job_stats_settings {
    struct templates files;
};

#define PEOPLE "every job's id (or program and uid) and traffic"

static const struct setting settings[] = {
    { "lustre_jobstats_files", setting_fs_templates, offsetof(struct job_stats_settings, files),
      NULL,
      "logs of `lctl get_param obdfilter.*.job_stats mdt.*.job_stats`, each sample after a line "
      "`BEGIN <epoch seconds>`",
      SNAPSHOT_COPY_SAMPLES, PEOPLE ", in whole files" },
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

struct replay {
    const struct delta_query *query;
    struct sample_logs logs;
    struct sample_logs_replay blocks;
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

    /* `lctl get_param -n` prints the same targets in the same order each time. */
    char position[NUMBER_MAX + 1];
    *number_u64(position, replay->unnamed) = '\0';
    replay->unnamed += !*target->fs;
    const struct target_delta delta = delta_tracker_update(
        &replay->tracker, *target->fs ? target->id.name : position, block->at_s, target);

    replay->has_deltas |= delta_deliver(replay->query, &delta, replay->blocks.lacks_start);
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
    const struct window stamps = { query->window.start_s + 1, query->window.end_s + 1 };
    struct replay replay = { query,
                             jobstats_logs(query->req, query->fs),
                             { stamps, query->lookahead_s, replay_block, &replay } };
    const int status = sample_logs_replay(&replay.logs, &replay.blocks, err);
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
