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
    struct pairs paths; /* each with the name that it has if mount_to_fsname gives it none */
};

/* "apps" for /opt/apps, and "my_data" for /srv/my data */
static const char *name_after_folder(struct arena *arena, struct slice path)
{
    while (slice_eat_end(&path, "/"))
        continue;
    slice_cut_last(path, "/", NULL, &path);
    char *name = slice_dup(arena, slice_head(path, FS_NAME_MAX));
    for (char *c = name; *c; c++)
        if (!is_fs_name((struct slice){ c, 1 }))
            *c = '_';
    return *name ? name : "root";
}

static int read_path(struct setting_reader *reader, const struct value *value, void *to)
{
    const char *path;
    if (setting_path(reader, value, &path) < 0)
        return -1;
    if (strchr(path, '\n'))
        return setting_fail(reader, value, "expected a path on one line");
    const char *name = name_after_folder(reader->arena, slice_of(path));
    *vec_push(reader->arena, (struct pairs *)to) =
        (struct pair){ path, config_logical_name(reader->config, name) };
    return 0;
}

static int read_paths(struct setting_reader *reader, const struct value *value, void *to)
{
    *(struct pairs *)to = (struct pairs){ 0 };
    if (value->kind == VALUE_SCALAR)
        return read_path(reader, value, to);
    if (setting_expect(reader, value, VALUE_LIST, "a list of paths") < 0)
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
      "mount points to ask for the present state if no log has it; each is named by "
      "`mount_to_fsname`, or else after its last folder",
      SNAPSHOT_LEAVE },
    { 0 },
};

static const struct df_settings *settings_of(const struct config *config)
{
    return config_of(config, &df_source);
}

static const char *name_of_mount(const void *config, struct slice mount)
{
    const char *name = patterns_longest(&((const struct config *)config)->mount_to_fsname, mount);
    vec_each(const struct pair, path, &settings_of(config)->paths)
        if (!name && slice_is(mount, path->key))
            name = path->text;
    return name;
}

static int index_rows(struct stamped_log *log, struct arena *scratch,
                      struct sample_indexer *indexer, struct error *err)
{
    const struct config *config = sample_indexer_config(indexer);
    struct df_rows rows = { 0 };
    if (df_read(log, scratch, name_of_mount, config, &rows, err) < 0)
        return -1;
    if (rows.is_cut)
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

static void add_own_names(struct request *req, struct names *names)
{
    vec_each(const struct pair, path, &settings_of(req->config)->paths)
        names_add(req->arena, names, name_of_mount(req->config, slice_of(path->key)));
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
        .add_own_names = add_own_names,
    };
    const struct df_settings *config = settings_of(req->config);
    struct sample_logs logs = { req, &format, &config->files, .fs = fs, .wanted = ~0U };
    vec_each(const struct pair, path, &config->paths)
        if (!fs || strcmp(name_of_mount(req->config, slice_of(path->key)), fs) == 0)
            names_add(req->arena, &logs.command, path->key);
    if (fs && logs.command.count == 0 && !has_mount_pattern(req->config, fs))
        logs.templates = &no_templates;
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

static int refuse_rival(const struct stamped_log *log, struct mount_choice choice,
                        struct error *err)
{
    if (!choice.rival)
        return 0;
    return fail_at(err, EIO, log->in->name, MAX(log->stamp_line, 1),
                   "%s and %s are different file systems, and both are called %s; give each its "
                   "own name in mount_to_fsname",
                   error_path(choice.row->mount).text, error_path(choice.rival->mount).text,
                   choice.row->name);
}

static int take_mount(const struct stamped_log *log, struct mount_choice choice,
                      struct arena *arena, struct fullness_sample *sample, struct error *err)
{
    const struct df_row *row = choice.row;
    if (refuse_rival(log, choice, err) < 0)
        return -1;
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
    const char *fs = name_of_mount(checkup->req->config, slice_of(path));
    struct statvfs_figures figures;
    struct error err;
    if (statvfs_ask(checkup->req, &df_source, path, &figures, &err) < 0)
        checkup_report(checkup, fs, SOURCE_FAILED, "%s", err.text);
    else
        checkup_report(checkup, fs, SOURCE_OK, "%s is on %s, of %s", path, figures.type,
                       human_bytes((double)figures.bytes.total).text);
}

struct name_check {
    struct checkup *checkup;
    const char *fs;
};

static int check_sample(void *context, struct stamped_log *log,
                        UNUSED const struct log_block *block, struct error *err)
{
    const struct name_check *check = context;
    struct request *req = check->checkup->req;
    struct df_rows rows = { 0 };
    if (df_read(log, req->arena, name_of_mount, req->config, &rows, err) < 0)
        return -1;
    const struct mount_choice choice = mounts_choose(&rows, check->fs, false);
    if (choice.namesake)
        checkup_report(check->checkup, check->fs, SOURCE_WARNING,
                       "%s has this name too, and would be taken for %s in a sample that lacks it; "
                       "end its pattern in mount_to_fsname with (/|$)",
                       error_path(choice.namesake->mount).text, error_path(choice.row->mount).text);
    return refuse_rival(log, choice, err);
}

/* Reading a sample is what finds two file systems under one name. */
static void check_names(struct checkup *checkup, const struct sample_logs *all)
{
    struct names names = { 0 };
    struct error err;
    if (sample_logs_filesystems(all, &names, &err) < 0)
        return; /* it has been reported */
    vec_each(const char *const, fs, &names) {
        struct sample_logs logs = *all;
        logs.fs = *fs;
        logs.wanted = fullness_holds(FULLNESS_BYTES, TARGET_DATA);
        int64_t next_s;
        if (is_used(&(struct fullness_query){ checkup->req, *fs, FULLNESS_BYTES }) &&
            sample_logs_at(&logs, LATEST_SAMPLE, &next_s, check_sample,
                           &(struct name_check){ checkup, *fs }, &err) < 0)
            checkup_report(checkup, *fs, SOURCE_FAILED, "%s", err.text);
    }
}

static void check(struct checkup *checkup)
{
    struct sample_logs logs = configured_logs(checkup->req, NULL);
    logs.command.count = 0;
    sample_logs_check(&logs, checkup);
    check_names(checkup, &logs);
    vec_each(const struct pair, path, &settings_of(checkup->req->config)->paths)
        check_path(checkup, path->key);
}

/* A snapshot has no statvfs_paths, so the names that came from them become patterns. */
static int save(struct snapshot *snapshot, struct error *err)
{
    const struct config *config = snapshot->req->config;
    vec_each(const struct pair, path, &settings_of(config)->paths)
        if (!config_fsname_of_mount(config, path->key))
            snapshot_set(
                snapshot,
                snapshot_member(snapshot, &snapshot->config, "mount_to_fsname", VALUE_OBJECT),
                snapshot_text(snapshot, "^\\Q%s\\E$", path->key), path->text);
    const struct sample_logs logs = configured_logs(snapshot->req, NULL);
    return snapshot_save_command(snapshot, &logs, NULL, "df_files", err);
}

extern const struct discovery df_discovery;

const struct source df_source = {
    .name = "df",
    .doc = "the space and inodes of any mounted file system, from `df` or statvfs()",
    .settings = settings,
    .settings_size = sizeof(struct df_settings),
    .check = check,
    .discovery = &df_discovery,
    .providers = PROVIDERS(&provider.base),
    .logs = used_logs,
    .save = save,
};
