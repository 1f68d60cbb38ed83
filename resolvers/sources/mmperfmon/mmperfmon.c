/* GPFS as a series provider, from saved output of `mmperfmon query`. */
#include "common/bundle.h"
#include "resolvers/files/file_set.h"
#include "resolvers/series/memo.h"
#include "resolvers/series/provider.h"
#include "resolvers/sources/mmperfmon/datasets.h"

struct mmperfmon_settings {
    struct templates files;
    struct patterns lun_map;
    struct patterns server_map;
};

struct offer_query {
    const char *fs;
    struct window window;
};

extern const struct source mmperfmon_source;

static const struct mmperfmon_settings *settings_of(const struct config *config)
{
    return config_of(config, &mmperfmon_source);
}

static struct mmperfmon_mapper sorter_for(struct request *req, const char *fs)
{
    return (struct mmperfmon_mapper){
        .lun_map = &settings_of(req->config)->lun_map,
        .server_map = &settings_of(req->config)->server_map,
        .fs = fs,
        .backend = config_backend_name(req->config, fs),
        .notes = &req->notes,
    };
}

static void depend(void *req, const char *path, const struct stat *st)
{
    request_depend(req, &mmperfmon_source, path, st);
}

/* A folder or tarball may hold other files too, but must hold some answer. */
static int read_file(struct request *req, const char *path, struct mmperfmon_mapper *sorter,
                     struct error *err)
{
    if (request_enter(req, &mmperfmon_source, NULL, path, err) < 0)
        return -1;
    AUTO_BUNDLE struct bundle *bundle =
        bundle_open(path, (struct bundle_options){ &req->notes, depend, req });
    struct bundle_member member;
    struct error no_answer = { 0 };
    bool has_answer = false;
    int status;
    while ((status = bundle_next(bundle, &member, err)) > 0) {
        const int found = mmperfmon_parse(member.in, mmperfmon_map_answer, sorter, err);
        if (found < 0)
            return -1;
        if (!found && !no_answer.code)
            input_fail_empty(member.in, "output of mmperfmon query", &no_answer);
        has_answer |= found > 0;
    }
    if (status < 0 || has_answer)
        return status;
    if (no_answer.code)
        return fail(err, no_answer.code, "%s", no_answer.text);
    request_note(req, "%s: is empty", path);
    return 0;
}

static int scan_file(struct request *req, struct file_scan *scan, struct error *err)
{
    struct mmperfmon_mapper sorter = sorter_for(req, scan->set->files.key);
    if (read_file(req, scan->result.file->path, &sorter, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(sorter.found.bits); i++)
        sorter.found.bits[i] |= sorter.fs_totals.bits[i];
    if (!series_set_is_empty(&sorter.found))
        file_scan_add(scan, sorter.extent, sorter.found);
    return 0;
}

/* A file may be named for the start or the end of what it holds, and its first bucket lies before
 * its first label. */
static struct file_set files_of(const struct config *config, const char *fs)
{
    return (struct file_set){
        "mmperfmon_output_files",
        { &mmperfmon_source, &settings_of(config)->files, fs, TEMPLATE_ALL },
        .before_s = HOUR_S,
        .after_s = HOUR_S,
        .has_exact_margins = true,
        .scan = scan_file,
    };
}

static int make_offer(struct request *req, const void *context, struct slice *bytes,
                      struct error *err)
{
    const struct offer_query *query = context;
    struct series_set *offer = arena_new(req->arena, struct series_set);
    const struct file_set set = files_of(req->config, query->fs);
    *bytes = SLICE_OF_OBJECT(*offer);
    return file_set_exists(req, &set, query->window, offer, err) < 0 ? -1 : 0;
}

static int offer(struct request *req, const char *fs, struct window window,
                 struct series_set *stored, struct error *err)
{
    if (!templates_have(&settings_of(req->config)->files, fs))
        return 0;
    const struct offer_query query = { fs, series_memo_window(window) };
    return series_memo_offer(req, series_memo_key(req, "mmperfmon", fs, query.window), make_offer,
                             &query, stored, err);
}

static int read_files(struct request *req, const struct scanned_files *files,
                      struct mmperfmon_mapper *sorter, struct error *err)
{
    vec_each(const struct scanned_file, scanned, files)
        if (read_file(req, scanned->file->path, sorter, err) < 0)
            return -1;
    return 0;
}

/* Extra metrics are fetched apart, so that they cost nothing until one is wanted. */
static int part_of(enum series_id id)
{
    return id == SERIES_EXTRA;
}

static int fetch_day(struct request *req, const struct series_fetch *fetch, struct error *err)
{
    struct mmperfmon_mapper sorter = sorter_for(req, fetch->fs);
    sorter.builder = fetch->builder;
    sorter.takes_extras = fetch->part == part_of(SERIES_EXTRA);
    sorter.builder->sorts_columns = true;
    const struct file_set set = files_of(req->config, fetch->fs);
    struct scanned_files files = { 0 };
    if (file_set_find(req, &set, fetch->window, &files, err) < 0 ||
        read_files(req, &files, &sorter, err) < 0)
        return -1;
    sorter.takes_fs_totals = true;
    return series_set_is_empty(&sorter.fs_totals) ? 0 : read_files(req, &files, &sorter, err);
}

static int list_days(struct request *req, const char *fs, struct days *days, struct error *err)
{
    const struct file_set set = files_of(req->config, fs);
    return file_set_days(req, &set, days, err);
}

static void list_filesystems(const struct config *config, struct arena *arena, struct names *names)
{
    templates_keys(arena, &settings_of(config)->files, names);
}

static const struct series_provider mmperfmon_series = {
    .base = { PROVIDES_SERIES, "mmperfmon", .rank = 30 },
    .origin = "mmperfmon",
    .filesystems = list_filesystems,
    .days = list_days,
    .offers = offer,
    .fetch = fetch_day,
    .part_of = part_of,
    .has_extras = true,
};

static int report_rows(struct checkup *checkup, const struct template_query *query,
                       const struct dated_file *newest, UNUSED const void *context,
                       struct error *err)
{
    const char *fs = query->key;
    if (fs && !newest)
        checkup_report(checkup, fs, SOURCE_WARNING, "no file matches mmperfmon_output_files");
    if (!fs || !newest)
        return 0;
    const struct file_set set = files_of(checkup->req->config, fs);
    struct scanned_file scanned = { newest, 1 };
    const int has_rows = file_set_scan(checkup->req, &set, &scanned, ANY_TIME, err);
    if (has_rows == 0)
        checkup_report(checkup, fs, SOURCE_WARNING,
                       "%s yields no dataset; see to its metrics and to mmperfmon_lun_map",
                       newest->path);
    else if (has_rows > 0)
        checkup_report(checkup, fs, SOURCE_OK, "%s: rows from %s to %s", newest->path,
                       time_text(scanned.periods.items->time.start_s, TIME_ISO).text,
                       time_text(scanned.periods.items->time.end_s, TIME_ISO).text);
    if (has_rows > 0)
        checkup_file_age(checkup, scanned.periods.items->time.end_s - 1, NIGHTLY_LIMIT_S);
    return has_rows;
}

static void check(struct checkup *checkup)
{
    struct request *req = checkup->req;
    struct names filesystems = { 0 };
    list_filesystems(req->config, req->arena, &filesystems);
    if (settings_of(req->config)->files.count && !filesystems.count)
        checkup_report(checkup, NULL, SOURCE_WARNING,
                       "mmperfmon_output_files names no file system; write {\"NAME\": TEMPLATE}");
    checkup_newest_files(checkup, &settings_of(req->config)->files, report_rows, NULL);
}

/* The plural, as in the names of the dataset groups, is accepted too. */
static int setting_groups(struct setting_reader *reader, const struct value *value, void *to,
                          const char *data, const char *metadata)
{
    if (setting_patterns(reader, value, to) < 0)
        return -1;
    vec_each(const struct pattern, pattern, (const struct patterns *)to) {
        struct slice group = slice_of(pattern->text);
        slice_eat_end(&group, "s");
        if (!slice_is(group, data) && !slice_is(group, metadata))
            return setting_fail(reader, value, "expected %s or %s, got '%s'", data, metadata,
                                pattern->text);
    }
    return 0;
}

static int setting_lun_map(struct setting_reader *reader, const struct value *value, void *to)
{
    return setting_groups(reader, value, to, "datatarget", "mdtarget");
}

static int setting_server_map(struct setting_reader *reader, const struct value *value, void *to)
{
    return setting_groups(reader, value, to, "dataserver", "mdserver");
}

#define AT(member) offsetof(struct mmperfmon_settings, member)

static const struct setting settings[] = {
    { "mmperfmon_output_files", setting_fs_templates, AT(files), NULL,
      "for each file system, saved output of mmperfmon query: files, folders or tarballs",
      SNAPSHOT_COPY_FILES, NAMES_NOBODY },
    { "mmperfmon_lun_map", setting_lun_map, AT(lun_map), NULL,
      "patterns for LUN names, each with datatarget or mdtarget; without it, all hold data",
      SNAPSHOT_CARRY_MAP },
    { "mmperfmon_server_map", setting_server_map, AT(server_map), NULL,
      "patterns for host names, each with mdserver or dataserver (the default)",
      SNAPSHOT_CARRY_MAP },
    { 0 },
};

extern const struct discovery mmperfmon_discovery;

const struct source mmperfmon_source = {
    .name = "mmperfmon",
    .doc = "GPFS server and LUN statistics, as saved from mmperfmon query",
    .settings = settings,
    .settings_size = sizeof(struct mmperfmon_settings),
    .check = check,
    .discovery = &mmperfmon_discovery,
    .providers = PROVIDERS(&mmperfmon_series.base),
};
