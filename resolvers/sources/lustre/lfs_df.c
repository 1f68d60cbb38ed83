/* Fullness from `lfs df`, logged or live. */
#include "connectors/lustre/lfs_df.h"
#include "resolvers/files/check.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/fullness/provider.h"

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

static unsigned holds_of(unsigned roles, bool counts_inodes)
{
    return counts_inodes ? roles << HOLDS_INODES_SHIFT : roles;
}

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
        const unsigned holds = holds_of(1U << row->target.role, row->counts_inodes);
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

static struct sample_logs logs_of(const struct fullness_query *query, unsigned roles)
{
    struct sample_logs logs = fullness_logs(query->req, query->fs);
    logs.wanted = holds_of(roles, query->measure == FULLNESS_INODES);
    if (logs.command.count && query->measure == FULLNESS_INODES) {
        struct names command = { 0 };
        for (size_t i = 0; i < logs.command.count; i++)
            names_add(query->req->arena, &command, logs.command.items[i]);
        names_add(query->req->arena, &command, "-i");
        logs.command = command;
    }
    return logs;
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

struct reader {
    const struct fullness_query *query;
    fullness_fn *visit;
    void *context;
    struct fullness_sample *kept; /* instead of `visit` */
};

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

static int read_sample(void *context, struct stamped_log *log, const struct log_block *block,
                       struct error *err)
{
    const struct reader *reader = context;
    const struct fullness_query *query = reader->query;
    AUTO_ARENA struct arena scratch = { 0 };
    struct lfs_df_rows rows = { 0 };
    if (log && lfs_df_read(log, &scratch, &rows, err) < 0)
        return -1;

    struct fullness_sample sample = { block->at_s, MISSING, "lfs_df", .has_states = true };
    struct fullness_sample inodes = sample;
    take_rows(reader->kept ? query->req->arena : &scratch, query, &rows,
              query->measure == FULLNESS_INODES, &sample);
    if (query->wants_inodes_too)
        take_rows(&scratch, query, &rows, true, &inodes);
    sample.inodes = inodes.targets.count ? &inodes : NULL;
    if (!reader->kept)
        return reader->visit(reader->context, &sample, err);
    *reader->kept = sample;
    return 0;
}

static int each(const struct fullness_query *query, struct window window, fullness_fn *visit,
                void *context, struct error *err)
{
    const struct sample_logs logs = logs_of(query, HOLDS_TARGETS);
    struct reader reader = { query, visit, context };
    return query->wants_only_ends ? sample_logs_ends(&logs, window, read_sample, &reader, err)
                                  : sample_logs_each(&logs, window, read_sample, &reader, err);
}

static int exists(const struct fullness_query *query, enum target_role role, struct window window,
                  struct error *err)
{
    const struct sample_logs logs = logs_of(query, 1U << role);
    return sample_logs_exist(&logs, window, err);
}

static int at(const struct fullness_query *query, int64_t at_s, struct fullness_sample *sample,
              struct error *err)
{
    const struct sample_logs logs = logs_of(query, HOLDS_TARGETS);
    struct reader reader = { query, .kept = sample };
    int64_t next_s;
    const int found = sample_logs_at(&logs, at_s, &next_s, read_sample, &reader, err);
    sample->next_s = next_s;
    return found;
}

static const struct fullness_provider provider = {
    { PROVIDES_FULLNESS, "lfs_df", .rank = 10, .alias = "nersc_lfsstate" },
    MEASURE(FULLNESS_BYTES) | MEASURE(FULLNESS_INODES),
    each,
    exists,
    at,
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

const struct source lfs_df_source = {
    .name = "lfs_df",
    .doc = "Lustre's space and inodes by target, from `lfs df`",
    .settings = settings,
    .settings_size = sizeof(struct lfs_df_settings),
    .check = check,
    .providers = PROVIDERS(&provider.base),
    .logs = fullness_logs,
    .save = save,
};
