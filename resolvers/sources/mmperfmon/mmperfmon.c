/* GPFS as a series provider, from saved output of `mmperfmon query`. */
#include "common/bundle.h"
#include "common/when.h"
#include "resolvers/files/check.h"
#include "resolvers/files/template.h"
#include "resolvers/series/memo.h"
#include "resolvers/series/provider.h"
#include "resolvers/sources/mmperfmon/datasets.h"

/* A file may be named for the start or the end of what it holds, and its first bucket lies before
 * its first label. */
#define SPILL_S HOUR_S

struct mmperfmon_settings {
    struct templates files;
    struct patterns lun_map;
    struct patterns server_map;
};

/* What a file holds, in brief. */
struct outline {
    struct series_set datasets;
    struct window extent;
};

struct question {
    const char *fs;
    const char *path;
    struct window window;
};

extern const struct source mmperfmon_source;

static const struct mmperfmon_settings *settings_of(const struct config *config)
{
    return config_of(config, &mmperfmon_source);
}

static struct template_query query_for(const struct config *config, const char *fs)
{
    return (struct template_query){ &mmperfmon_source, &settings_of(config)->files, fs,
                                    TEMPLATE_ALL };
}

static struct mmperfmon_sorter sorter_for(struct request *req, const char *fs)
{
    return (struct mmperfmon_sorter){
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
static int read_file(struct request *req, const char *path, struct mmperfmon_sorter *sorter,
                     struct error *err)
{
    if (request_enter(req, &mmperfmon_source, NULL, path, err) < 0)
        return -1;
    AUTO_BUNDLE struct bundle *bundle =
        bundle_open(path, (struct bundle_options){ &req->notes, depend, req });
    struct bundle_member member;
    struct error idle = { 0 };
    bool has_answer = false;
    int status;
    while ((status = bundle_next(bundle, &member, err)) > 0) {
        const int found = mmperfmon_parse(member.in, mmperfmon_sort, sorter, err);
        if (found < 0)
            return -1;
        if (!found && !idle.code)
            input_fail_empty(member.in, "output of mmperfmon query", &idle);
        has_answer |= found > 0;
    }
    if (status < 0 || has_answer)
        return status;
    if (idle.code)
        return fail(err, idle.code, "%s", idle.text);
    request_note(req, "%s: is empty", path);
    return 0;
}

static int make_outline(struct request *req, const void *context, struct slice *bytes,
                        struct error *err)
{
    const struct question *question = context;
    struct mmperfmon_sorter sorter = sorter_for(req, question->fs);
    if (read_file(req, question->path, &sorter, err) < 0)
        return -1;
    struct outline *outline = arena_new(req->arena, struct outline);
    *outline = (struct outline){ sorter.found, sorter.extent };
    for (enum series_id id = 0; id < SERIES_IDS; id++)
        if (series_set_has(&sorter.stand_ins, id))
            series_set_add(&outline->datasets, id);
    *bytes = SLICE_OF_OBJECT(*outline);
    return 0;
}

static int outline_of(struct request *req, const char *fs, const char *path,
                      struct outline *outline, struct error *err)
{
    const char *key = arena_printf(req->arena, "mmperfmon outline %s %s", fs, path);
    struct slice bytes;
    if (request_memo(req, key, make_outline, &(struct question){ fs, path }, &bytes, err) < 0)
        return -1;
    memcpy(outline, bytes.data, sizeof *outline);
    return 0;
}

/* Whether a file has rows in the window. Damage to another day's file is only noted. */
static int reaches_into(struct request *req, const char *fs, const struct dated_file *file,
                        struct window window, struct outline *outline, struct error *err)
{
    if (outline_of(req, fs, file->path, outline, err) == 0)
        return window_overlaps(outline->extent, window);
    if (dated_file_touches(file, window) || error_is_outage(err))
        return -1;
    request_do_without(req, err);
    return 0;
}

static int find_files(struct request *req, const char *fs, struct window window,
                      struct dated_files *files, struct error *err)
{
    const struct template_query query = query_for(req->config, fs);
    const struct window wide = { window.start_s - SPILL_S, window.end_s + SPILL_S };
    return template_find(req, &query, wide, files, err);
}

static int make_offer(struct request *req, const void *context, struct slice *bytes,
                      struct error *err)
{
    const struct question *question = context;
    struct series_set *offer = arena_new(req->arena, struct series_set);
    struct dated_files files = { 0 };
    if (find_files(req, question->fs, question->window, &files, err) < 0)
        return -1;
    vec_each(const struct dated_file, file, &files) {
        struct outline outline;
        const int found = reaches_into(req, question->fs, file, question->window, &outline, err);
        if (found < 0)
            return -1;
        for (size_t i = 0; found && i < COUNT_OF(offer->bits); i++)
            offer->bits[i] |= outline.datasets.bits[i];
    }
    *bytes = SLICE_OF_OBJECT(*offer);
    return 0;
}

static int offer(struct request *req, const char *fs, struct window window,
                 struct series_set *stored, struct error *err)
{
    if (!templates_have(&settings_of(req->config)->files, fs))
        return 0;
    const struct question question = { fs, .window = series_memo_window(window) };
    return series_memo_offer(req, series_memo_key(req, "mmperfmon", fs, question.window),
                             make_offer, &question, stored, err);
}

static int read_files(struct request *req, const struct series_fetch *fetch,
                      const struct dated_files *files, struct mmperfmon_sorter *sorter,
                      struct error *err)
{
    vec_each(const struct dated_file, file, files) {
        struct outline outline;
        const int wanted = reaches_into(req, fetch->fs, file, fetch->window, &outline, err);
        if (wanted < 0 || (wanted && read_file(req, file->path, sorter, err) < 0))
            return -1;
    }
    return 0;
}

static int fetch_day(struct request *req, const struct series_fetch *fetch, struct error *err)
{
    struct mmperfmon_sorter sorter = sorter_for(req, fetch->fs);
    sorter.builder = fetch->builder;
    sorter.builder->sorts_columns = true;
    struct dated_files files = { 0 };
    if (find_files(req, fetch->fs, fetch->window, &files, err) < 0 ||
        read_files(req, fetch, &files, &sorter, err) < 0)
        return -1;
    sorter.takes_stand_ins = true;
    return series_set_is_empty(&sorter.stand_ins) ? 0
                                                  : read_files(req, fetch, &files, &sorter, err);
}

static int add_outlined_days(struct request *req, const void *fs, const struct dated_file *file,
                             struct days *days, struct error *err)
{
    struct outline outline;
    if (outline_of(req, fs, file->path, &outline, err) < 0)
        return -1;
    const struct window extent = outline.extent;
    const int32_t first = day_of(extent.start_s);
    const int32_t last = MIN(day_of(extent.end_s - 1), first + WHEN_MAX_DAYS);
    for (int32_t day = first; extent.start_s < extent.end_s && day <= last; day++)
        days_add(req->arena, days, day);
    return 0;
}

static int list_days(struct request *req, const char *fs, struct days *days, struct error *err)
{
    const struct template_query query = query_for(req->config, fs);
    return template_days(req, &query, add_outlined_days, fs, days, err);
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
};

static void report_outline(struct checkup *checkup, const char *fs, const char *path,
                           const struct outline *outline)
{
    if (series_set_is_empty(&outline->datasets))
        checkup_report(checkup, fs, SOURCE_WARNING,
                       "%s yields no dataset; see to its metrics and to mmperfmon_lun_map", path);
    else
        checkup_report(checkup, fs, SOURCE_OK, "%s: rows from %s to %s", path,
                       time_text(outline->extent.start_s, TIME_ISO).text,
                       time_text(outline->extent.end_s, TIME_ISO).text);
}

static void check(struct checkup *checkup)
{
    struct request *req = checkup->req;
    struct names filesystems = { 0 };
    list_filesystems(req->config, req->arena, &filesystems);
    if (settings_of(req->config)->files.count && !filesystems.count)
        checkup_report(checkup, NULL, SOURCE_WARNING,
                       "mmperfmon_output_files names no file system; write {\"NAME\": TEMPLATE}");
    for (size_t i = 0; i < filesystems.count; i++) {
        const char *fs = filesystems.items[i];
        const struct template_query query = query_for(req->config, fs);
        struct dated_file file;
        struct outline outline;
        struct error err;
        const int found = template_newest(req, &query, INT64_MAX, &file, &err);
        if (found == 0)
            checkup_report(checkup, fs, SOURCE_WARNING, "no file matches mmperfmon_output_files");
        else if (found < 0 || outline_of(req, fs, file.path, &outline, &err) < 0)
            checkup_report(checkup, fs, SOURCE_FAILED, "%s", err.text);
        else
            report_outline(checkup, fs, file.path, &outline);
    }
}

/* The plural, as in the names of the groups, will do too. */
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

const struct source mmperfmon_source = {
    .name = "mmperfmon",
    .doc = "GPFS server and LUN statistics, as saved from mmperfmon query",
    .settings = settings,
    .settings_size = sizeof(struct mmperfmon_settings),
    .check = check,
    .providers = PROVIDERS(&mmperfmon_series.base),
};
