/* Fullness of any mounted file system, from logs of `df` or from statvfs(). */
#include "common/number.h"
#include "common/series.h"
#include "resolvers/files/check.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/fullness/from_logs.h"
#include "resolvers/sources/space/mounts.h"
#include "resolvers/sources/space/statvfs.h"

extern const struct source df_source;

struct df_settings {
    struct templates files;
    struct names paths;
};

static int read_path(struct setting_reader *reader, const struct value *value, void *to)
{
    const char **path = vec_push(reader->arena, (struct names *)to);
    if (setting_path(reader, value, path) < 0)
        return -1;
    return strchr(*path, '\n') ? setting_fail(reader, value, "expected a path on one line") : 0;
}

static int read_paths(struct setting_reader *reader, const struct value *value, void *to)
{
    *(struct names *)to = (struct names){ 0 };
    if (value->kind == VALUE_SCALAR)
        return read_path(reader, value, to);
    if (setting_expect(reader, value, VALUE_LIST, "a list of paths that mount_to_fsname names") < 0)
        return -1;
    vec_each(const struct value, item, &value->members)
        if (read_path(reader, item, to) < 0)
            return -1;
    return 0;
}

static const struct setting settings[] = {
    { "df_files", setting_fs_templates, offsetof(struct df_settings, files), NULL,
      "logs of `df -P` and `df -Pi`, each sample after a line `BEGIN <epoch seconds>`; only the "
      "mount points that `mount_to_fsname` names are used",
      SNAPSHOT_COPY_SAMPLES, "every mount point of a host, which may include users' folders" },
    { "statvfs_paths", read_paths, offsetof(struct df_settings, paths), NULL,
      "mount points to ask for the present state if no log has it; `mount_to_fsname` names them",
      SNAPSHOT_LEAVE },
    { 0 },
};

static const char *name_of_mount(const void *config, struct slice mount)
{
    return patterns_longest(&((const struct config *)config)->mount_to_fsname, mount);
}

static int index_rows(struct stamped_log *log, struct arena *scratch,
                      struct sample_indexer *indexer, struct error *err)
{
    const struct config *config = sample_indexer_config(indexer);
    struct df_rows rows = { 0 };
    if (df_read(log, scratch, name_of_mount, config, &rows, err) < 0)
        return -1;
    if (log->has_ended && log->in->unfinished.size)
        sample_indexer_withhold(indexer);
    vec_each(const struct df_row, row, &rows)
        sample_indexer_add(
            indexer, config_backend_name(config, row->name),
            fullness_holds(row->counts_inodes ? FULLNESS_INODES : FULLNESS_BYTES, TARGET_DATA));
    if (rows.has_others) /* a sample is sound even if it has nothing else */
        sample_indexer_add(indexer, "/", 0);
    return 0;
}

static void print_present(struct request *req, const struct names *paths, struct out *out)
{
    statvfs_print(req, &df_source, paths, out);
}

static const struct templates no_templates;

static bool has_mount_pattern(const struct config *config, const char *fs)
{
    vec_each(const struct pattern, pattern, &config->mount_to_fsname)
        if (strcmp(pattern->text, fs) == 0)
            return true;
    return false;
}

/* A file system's logs have only its own paths, so that no other mount can delay them. */
static struct sample_logs configured_logs(struct request *req, const char *fs)
{
    static const struct sample_format format = {
        &df_source,
        "output of `df`",
        index_rows,
        .reads_all_templates = true,
        .print_present = print_present,
        .adds_no_names = true,
    };
    const struct df_settings *config = config_of(req->config, &df_source);
    struct sample_logs logs = { req, &format,
                                !fs || has_mount_pattern(req->config, fs) ? &config->files
                                                                          : &no_templates,
                                .fs = fs, .wanted = ~0U };
    vec_each(const char *const, path, &config->paths) {
        const char *name = config_fsname_of_mount(req->config, *path);
        if (name && (!fs || strcmp(name, fs) == 0))
            names_add(req->arena, &logs.command, *path);
    }
    return logs;
}

static bool serves(const struct fullness_query *query)
{
    if ((query->measure != FULLNESS_BYTES && query->measure != FULLNESS_INODES) ||
        query->scope == SCOPE_LUSTRE)
        return false;
    const struct sample_logs logs = configured_logs(query->req, query->fs);
    return logs.templates->count || logs.command.count;
}

static int take_mount(const struct stamped_log *log, struct mount_choice choice,
                      struct arena *arena, struct fullness_sample *sample, struct error *err)
{
    const struct df_row *row = choice.row;
    if (choice.rival)
        return fail_at(err, EIO, log->in->name, MAX(log->stamp_line, 1),
                       "%s and %s are different file systems, and mount_to_fsname calls both %s; "
                       "give each its own name",
                       error_path(row->mount).text, error_path(choice.rival->mount).text,
                       row->name);
    if (row)
        *vec_push(arena, &sample->targets) = (struct fullness_target){
            fullness_target_named(TARGET_DATA, SERIES_WHOLE),
            (row->figures.total == MISSING ? TARGET_UNAVAILABLE : 0U) |
                (row->is_rounded ? TARGET_APPROXIMATE : 0U),
            row->figures.total,
            row->figures.used,
            row->figures.avail,
        };
    return 0;
}

static int read_sample(const struct fullness_query *query, struct stamped_log *log,
                       struct arena *arena, struct fullness_sample *sample,
                       struct fullness_sample *inodes, struct error *err)
{
    struct df_rows rows = { 0 };
    if (df_read(log, arena, name_of_mount, query->req->config, &rows, err) < 0 ||
        take_mount(log, mounts_choose(&rows, query->fs, query->measure == FULLNESS_INODES), arena,
                   sample, err) < 0)
        return -1;
    return inodes ? take_mount(log, mounts_choose(&rows, query->fs, true), arena, inodes, err) : 0;
}

static const struct fullness_log_format format = { configured_logs, read_sample };

static const struct fullness_provider provider = {
    { PROVIDES_FULLNESS, "df", .rank = 200 },
    serves,
    FULLNESS_FROM_LOGS(&format),
    .is_implied = true,
    .is_df = true,
};

static bool is_used(const struct fullness_query *query)
{
    return serves(query) && fullness_may_ask(query, &provider);
}

/* A file system that takes not even its inodes from df takes no days from it. */
static struct sample_logs used_logs(struct request *req, const char *fs)
{
    const struct sample_logs logs = configured_logs(req, fs);
    return !fs || is_used(&(struct fullness_query){ req, fs, FULLNESS_INODES })
               ? logs
               : (struct sample_logs){ req, logs.kind, &no_templates, .fs = fs };
}

static void check_path(struct checkup *checkup, const char *path)
{
    const char *fs = config_fsname_of_mount(checkup->req->config, path);
    struct statvfs_figures figures;
    struct error err;
    if (!fs)
        checkup_report(checkup, path, SOURCE_FAILED,
                       "statvfs_paths has %s, which is not used until mount_to_fsname names it",
                       path);
    else if (statvfs_ask(checkup->req, &df_source, path, &figures, &err) < 0)
        checkup_report(checkup, fs, SOURCE_FAILED, "%s", err.text);
    else
        checkup_report(checkup, fs, SOURCE_OK, "%s is on %s, of %s", path, figures.type,
                       human_bytes((double)figures.bytes.total).text);
}

/* Reading a sample is what finds two file systems under one name. */
static void check_names(struct checkup *checkup, const struct sample_logs *logs)
{
    struct names names = { 0 };
    struct error err;
    if (sample_logs_filesystems(logs, &names, &err) < 0)
        return; /* it has been reported */
    vec_each(const char *const, fs, &names) {
        const struct fullness_query query = { checkup->req, *fs, FULLNESS_BYTES };
        struct fullness_sample sample;
        if (is_used(&query) && provider.at(&provider, &query, LATEST_SAMPLE, &sample, &err) < 0)
            checkup_report(checkup, *fs, SOURCE_FAILED, "%s", err.text);
    }
}

static void check(struct checkup *checkup)
{
    const struct df_settings *config = config_of(checkup->req->config, &df_source);
    struct sample_logs logs = configured_logs(checkup->req, NULL);
    logs.command.count = 0;
    sample_logs_check(&logs, checkup);
    check_names(checkup, &logs);
    vec_each(const char *const, path, &config->paths)
        check_path(checkup, *path);
}

static int save(struct snapshot *snapshot, struct error *err)
{
    const struct sample_logs logs = configured_logs(snapshot->req, NULL);
    return snapshot_save_command(snapshot, &logs, NULL, "df_files", err);
}

const struct source df_source = {
    .name = "df",
    .doc = "the space and inodes of any mounted file system, from `df` or statvfs()",
    .settings = settings,
    .settings_size = sizeof(struct df_settings),
    .check = check,
    .providers = PROVIDERS(&provider.base),
    .logs = used_logs,
    .save = save,
};
