/* Fullness from `lfs df`, logged or live. */
#include "connectors/lustre/lfs_df.h"
#include "resolvers/files/check.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/fullness/from_logs.h"

extern const struct source lfs_df_source;

struct lfs_df_settings {
    struct templates files;
    struct names command;
};

static const struct setting settings[] = {
    { "lfsstatus_fullness_files", setting_fs_templates, offsetof(struct lfs_df_settings, files),
      NULL, "logs of `lfs df` and `lfs df -i`, each sample after a line `BEGIN <epoch seconds>`",
      SNAPSHOT_COPY_SAMPLES, NAMES_NOBODY },
    { "lfs_df_command", setting_command, offsetof(struct lfs_df_settings, command), NULL,
      "run for the present state if no log has it, as in `lfs df --lazy -v`; `-i` is added for "
      "inodes",
      SNAPSHOT_LEAVE },
    { 0 },
};

/* Some sites log only the rows. So the lack of a summary shows that the last sample is half-written
 * only if the sample before had its summaries or, in a new log, if there is a heading. */
static bool is_half_written(struct stamped_log *log, const struct lfs_df_rows *rows)
{
    if (rows->count == 0)
        return false;
    if (!log->parser_state)
        log->parser_state = arena_copy(&log->arena, &rows->has_heading, sizeof(bool));
    bool *const expects_summary = log->parser_state;
    const bool is_cut = log->has_ended && rows->lacks_summary && *expects_summary;
    *expects_summary = !rows->lacks_summary;
    return is_cut;
}

static int index_rows(struct stamped_log *log, struct arena *scratch,
                      struct sample_indexer *indexer, struct error *err)
{
    struct lfs_df_rows rows = { 0 };
    if (lfs_df_read(log, scratch, &rows, err) < 0)
        return -1;
    if (is_half_written(log, &rows))
        sample_indexer_withhold(indexer);
    vec_each(const struct lfs_df_row, row, &rows) {
        const unsigned holds =
            fullness_holds(row->counts_inodes ? FULLNESS_INODES : FULLNESS_BYTES, row->target.role);
        sample_indexer_add(indexer, row->fs, holds | (row->total == MISSING ? HOLDS_FAULT : 0));
    }
    return 0;
}

static struct sample_logs fullness_logs(struct request *req, const char *fs)
{
    static const struct sample_format format = { &lfs_df_source, "output of `lfs df`", index_rows };
    const struct lfs_df_settings *config = config_of(req->config, &lfs_df_source);
    return (struct sample_logs){ req, &format, &config->files, config->command, fs, ~0U };
}

/* By target; among repeats, those with figures come last, in the order printed. */
static int compare_rows(const void *left, const void *right)
{
    const struct lfs_df_row *a = *(const struct lfs_df_row *const *)left;
    const struct lfs_df_row *b = *(const struct lfs_df_row *const *)right;
    const uint32_t rank_a = target_rank(a->target), rank_b = target_rank(b->target);
    if (rank_a != rank_b)
        return COMPARE(rank_a, rank_b);
    if ((a->total == MISSING) != (b->total == MISSING))
        return a->total == MISSING ? -1 : 1;
    return COMPARE(a, b);
}

/* A file system that is mounted twice is printed twice. */
static void take_rows(struct arena *arena, const struct fullness_query *query,
                      const struct lfs_df_rows *rows, bool counts_inodes,
                      struct fullness_sample *sample)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const char *backend = config_backend_name(query->req->config, query->fs);
    VEC(const struct lfs_df_row *) ours = { 0 };
    vec_each(const struct lfs_df_row, row, rows)
        if (row->counts_inodes == counts_inodes && !strcmp(row->fs, backend))
            *vec_push(&scratch, &ours) = row;
    vec_sort(&ours, compare_rows);

    for (size_t i = 0; i < ours.count; i++) {
        const struct lfs_df_row *row = ours.items[i];
        if (i + 1 == ours.count || strcmp(ours.items[i + 1]->target.name, row->target.name) != 0)
            *vec_push(arena, &sample->targets) = (struct fullness_target){
                row->target, row->state, row->total, row->used, row->avail,
            };
    }
}

static int read_sample(const struct fullness_query *query, struct stamped_log *log,
                       struct arena *arena, struct fullness_sample *sample,
                       struct fullness_sample *inodes, struct error *err)
{
    struct lfs_df_rows rows = { 0 };
    if (lfs_df_read(log, arena, &rows, err) < 0)
        return -1;
    take_rows(arena, query, &rows, query->measure == FULLNESS_INODES, sample);
    if (inodes)
        take_rows(arena, query, &rows, true, inodes);
    return 0;
}

static bool serves(const struct fullness_query *query)
{
    const struct sample_logs logs = fullness_logs(query->req, query->fs);
    return (query->measure == FULLNESS_BYTES || query->measure == FULLNESS_INODES) &&
           query->scope != SCOPE_OTHERS && (logs.templates->count || logs.command.count);
}

static bool is_in_newest_logs(const struct fullness_query *query)
{
    const struct sample_logs logs = fullness_logs(query->req, NULL);
    struct names names = { 0 };
    struct error err;
    if (sample_logs_last_filesystems(&logs, &names, &err) < 0)
        request_do_without(query->req, &err);
    return names_contain(&names, query->fs);
}

static const struct fullness_log_format log_format = { fullness_logs, read_sample, "-i" };

static const struct fullness_provider provider = {
    { PROVIDES_FULLNESS, "lfs_df", .rank = 10, .alias = "nersc_lfsstate" },
    serves,
    FULLNESS_FROM_LOGS(&log_format),
    .excludes_df = is_in_newest_logs,
    .is_lustre_only = true,
};

static void check(struct checkup *checkup)
{
    const struct sample_logs logs = fullness_logs(checkup->req, NULL);
    sample_logs_check(&logs, checkup);
}

static int save(struct snapshot *snapshot, struct error *err)
{
    const struct sample_logs logs = fullness_logs(snapshot->req, NULL);
    if (snapshot_save_command(snapshot, &logs, NULL, "lfsstatus_fullness_files", err) < 0)
        return -1;
    return snapshot_save_command(snapshot, &logs, "-i", "lfsstatus_fullness_files", err);
}

extern const struct discovery lfs_df_discovery;

const struct source lfs_df_source = {
    .name = "lfs_df",
    .doc = "Lustre's space and inodes by target, from `lfs df`",
    .settings = settings,
    .settings_size = sizeof(struct lfs_df_settings),
    .check = check,
    .discovery = &lfs_df_discovery,
    .providers = PROVIDERS(&provider.base),
    .logs = fullness_logs,
    .save = save,
};
