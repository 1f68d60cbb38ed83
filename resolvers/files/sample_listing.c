/* The questions of sample_logs.h that are about names and days. */
#include "resolvers/files/check.h"
#include "resolvers/files/sample_reader.h"

static const struct window all_time = { 0, INT64_MAX };

static void add_days(struct sample_reader *reader, struct days *days)
{
    const struct log_blocks blocks = sample_reader_blocks(reader, all_time);
    struct window day = { 0 };
    vec_each(const struct log_block, block, &blocks) {
        if (window_holds(day, block->at_s))
            continue;
        day = day_window(day_of(block->at_s));
        days_add(reader->logs->req->arena, days, day_of(block->at_s));
    }
}

static int add_days_of_file(const struct sample_logs *logs, struct dated_file *dated,
                            enum index_depth depth, struct days *days, struct error *err)
{
    AUTO_SAMPLE_READER struct sample_reader reader = { logs };
    if (sample_reader_add(&reader, &(struct dated_files){ dated, 1, 1 }, depth, err) < 0)
        return -1;
    add_days(&reader, days);
    if (dated->start_s != MISSING && sample_reader_check(&reader, all_time, err) < 0)
        days_add(logs->req->arena, days, day_of(dated->start_s));
    return 0;
}

static int compare_days(const void *left, const void *right)
{
    return COMPARE(*(const int32_t *)left, *(const int32_t *)right);
}

/* Whether some but not all of the three days around `day` are among the sorted `days`. */
static bool is_at_edge(const struct days *days, int32_t day)
{
    int found = 0;
    for (int32_t near = day - 1; days->count && near <= day + 1; near++)
        found += bsearch(&near, days->items, days->count, sizeof near, compare_days) != NULL;
    return found == 1 || found == 2;
}

static int add_logged_days(const struct sample_logs *logs, struct days *days, struct error *err)
{
    struct template_query query = sample_reader_query(logs);
    query.is_for_listing = true;
    struct dated_files files = { 0 };
    if (template_find_all(logs->req, &query, &files, err) < 0)
        return -1;

    /* The first sample gives only the first day, so a file of many days is indexed whole. */
    struct days first_days = { 0 };
    vec_each(struct dated_file, dated, &files)
        if (add_days_of_file(logs, dated,
                             dated_file_names_day(dated) ? INDEX_FIRST_SAMPLE : INDEX_ALL_SAMPLES,
                             &first_days, err) < 0)
            return -1;
    days_sort_unique(&first_days);
    vec_each(const int32_t, day, &first_days)
        days_add(logs->req->arena, days, *day);

    /* Later samples can add a day where a file system comes or goes, or a log runs past midnight.
     */
    vec_each(struct dated_file, dated, &files)
        if (!logs->kind->is_large && dated_file_names_day(dated) &&
            (dated->start_s == files.items[files.count - 1].start_s ||
             is_at_edge(&first_days, day_of(dated->start_s))) &&
            add_days_of_file(logs, dated, INDEX_ALL_SAMPLES, days, err) < 0)
            return -1;
    return 0;
}

int sample_logs_days(const struct sample_logs *logs, struct days *days, struct error *err)
{
    struct request *req = logs->req;
    if (add_logged_days(logs, days, err) < 0)
        return -1;
    if (!logs->command.count)
        return 0;
    AUTO_SAMPLE_READER struct sample_reader live = { logs };
    if (sample_reader_add_command(&live, err) < 0) {
        request_do_without(req, err);
        days_add(req->arena, days, day_of(req->now_s));
    }
    add_days(&live, days);
    return 0;
}

static void add_names(const struct config *config, const struct log_file *file, struct arena *arena,
                      struct names *names)
{
    for (size_t i = 0; i < file->index.range_count; i++) {
        const struct sample_range *range = &file->index.ranges[i];
        const char *backend = sample_is_named(range->fs) ? range->fs : file->key;
        if (backend && range->holds && !names_contain(names, config_logical_name(config, backend)))
            names_add(arena, names, config_logical_name(config, backend));
    }
}

/* 1 with the files of the last step before `*before_s`, which becomes that step's start. */
static int add_newest_files(struct sample_reader *reader, const char *key, int64_t *before_s,
                            enum index_depth depth, struct error *err)
{
    struct request *req = reader->logs->req;
    struct template_query query = sample_reader_query(reader->logs);
    query.key = key;
    struct dated_files files;
    const int found = checkup_step_back(req, &query, before_s, &files, err);
    if (found <= 0)
        return found;
    if (reader->logs->kind->is_large && checkup_files_are_large(&files))
        depth = INDEX_FIRST_SAMPLE;
    return sample_reader_add(reader, &files, depth, err) < 0 ? -1 : 1;
}

static int add_newest_names(const struct sample_logs *logs, const char *key, struct names *names,
                            struct error *err)
{
    int64_t before_s = INT64_MAX;
    for (int step = 0; step < SAMPLE_LOGS_MAX_STEPS_BACK && before_s != MISSING; step++) {
        AUTO_SAMPLE_READER struct sample_reader reader = { logs };
        const enum index_depth depth =
            logs->kind->is_large ? INDEX_FIRST_SAMPLE : INDEX_ALL_SAMPLES;
        const int found = add_newest_files(&reader, key, &before_s, depth, err);
        if (found <= 0)
            return found;
        bool has_samples = false;
        for (size_t i = 0; i < reader.files.count; i++) {
            add_names(logs->req->config, reader.files.items[i], logs->req->arena, names);
            has_samples |= reader.files.items[i]->index.range_count > 0;
        }
        if (sample_reader_check(&reader, all_time, err) < 0)
            request_note(logs->req, "%s", err->text);
        else if (has_samples)
            break;
    }
    return 0;
}

int sample_logs_filesystems(const struct sample_logs *logs, struct names *names, struct error *err)
{
    const struct names keys = templates_keys_or_null(logs->req->arena, logs->templates);
    for (size_t i = 0; i < keys.count; i++)
        if (add_newest_names(logs, keys.items[i], names, err) < 0)
            return -1;
    if (!logs->command.count || names->count)
        return 0;
    const struct log_file *live = sample_index_command(logs->req, logs->kind, &logs->command, err);
    if (!live)
        return -1;
    add_names(logs->req->config, live, logs->req->arena, names);
    return 0;
}

/* Each name, followed by a NUL. */
static int make_names(struct request *req, const void *context, struct slice *bytes,
                      struct error *err)
{
    struct names names = { 0 };
    if (sample_logs_filesystems(context, &names, err) < 0)
        return -1;
    struct out out = out_to_memory(req->arena);
    for (size_t i = 0; i < names.count; i++)
        out_bytes(&out, names.items[i], strlen(names.items[i]) + 1);
    *bytes = out_contents(&out);
    return 0;
}

int sample_logs_last_filesystems(const struct sample_logs *logs, struct names *names,
                                 struct error *err)
{
    if (logs->kind->add_own_names)
        logs->kind->add_own_names(logs->req, names);
    if (logs->kind->add_own_names || (logs->templates->count == 0 && logs->command.count == 0))
        return 0;
    struct request *req = logs->req;
    const char *key = arena_printf(req->arena, "%s file systems", logs->kind->source->name);
    struct slice bytes;
    if (request_memo_or_last(req, key, make_names, logs, &bytes, err) < 0)
        return -1;
    for (size_t at = 0; at < bytes.size; at += strlen(bytes.data + at) + 1)
        names_add(req->arena, names, bytes.data + at);
    return 0;
}

int sample_logs_filesystems_in(const struct sample_logs *logs, struct window window,
                               enum index_depth depth, struct names *names, struct error *err)
{
    AUTO_SAMPLE_READER struct sample_reader reader = { logs };
    if (sample_reader_add_window(&reader, window, depth, err) < 0 ||
        sample_reader_check(&reader, window, err) < 0)
        return -1;
    for (size_t i = 0; i < reader.files.count; i++)
        add_names(logs->req->config, reader.files.items[i], logs->req->arena, names);
    return 0;
}

int sample_logs_have_fs(const struct sample_logs *logs, struct error *err)
{
    struct template_query query = sample_reader_query(logs);
    query.is_for_listing = true;
    struct dated_files files = { 0 };
    if (template_find_all(logs->req, &query, &files, err) < 0)
        return -1;
    size_t damaged = 0;
    for (size_t i = files.count; i-- > 0;) {
        AUTO_SAMPLE_READER struct sample_reader reader = { logs };
        const struct dated_files one = { &files.items[i], 1, 1 };

        /* A file system may be so new that no file starts with it yet. */
        const bool is_newest = files.items[i].start_s == files.items[files.count - 1].start_s;
        if (sample_reader_add(&reader, &one, is_newest ? INDEX_ALL_SAMPLES : INDEX_FIRST_SAMPLE,
                              err) < 0)
            return -1;
        if (sample_reader_blocks(&reader, all_time).count)
            return 1;
        damaged += sample_reader_check(&reader, all_time, err) < 0;
    }
    return damaged && damaged == files.count ? -1 : 0;
}

static void report_file(struct checkup *checkup, const char *instance, const struct log_file *file)
{
    struct request *req = checkup->req;
    struct names names = { 0 };
    add_names(req->config, file, req->arena, &names);
    names_sort_unique(&names);
    if (names.count == 0 && file->index.range_count && *file->index.ranges[0].fs == '/')
        checkup_report(checkup, instance, SOURCE_WARNING,
                       "%s has no mount point that mount_to_fsname names", file->path);
    else if (names.count == 0)
        checkup_report(checkup, instance, SOURCE_WARNING,
                       "%s names no file system; put its template under one's name", file->path);
    else
        checkup_report(checkup, instance, SOURCE_OK, "%s has %s", file->path,
                       names_join(req->arena, &names, ", "));
    checkup->findings.items[checkup->findings.count - 1].lacks_mount_name = names.count == 0;
}

/* Every server may write its own file, so all those of the newest date are checked. */
static int report_newest(struct checkup *checkup, const struct template_query *query,
                         UNUSED const struct dated_file *newest, const void *logs,
                         struct error *err)
{
    AUTO_SAMPLE_READER struct sample_reader reader = { logs };
    int64_t before_s = INT64_MAX;
    if (add_newest_files(&reader, query->key, &before_s, INDEX_ALL_SAMPLES, err) < 0 ||
        sample_reader_check(&reader, all_time, err) < 0)
        return -1;
    if (reader.files.count)
        report_file(checkup, query->key, reader.files.items[reader.files.count - 1]);
    else
        checkup_report(checkup, query->key, SOURCE_WARNING, "no file matches %s yet",
                       query->templates->items[0].pattern);
    return 0;
}

void sample_logs_check(const struct sample_logs *logs, struct checkup *checkup)
{
    checkup_newest_files(checkup, logs->templates, report_newest, logs);
    if (!logs->command.count)
        return;
    struct error err;
    const struct log_file *live = sample_index_command(logs->req, logs->kind, &logs->command, &err);
    if (live)
        report_file(checkup, "live", live);
    else
        checkup_report(checkup, "live", SOURCE_FAILED, "%s", err.text);
}
