#include "resolvers/sources/collectd/collectd.h"

#include "connectors/collectd.h"
#include "resolvers/files/dated_name.h"
#include "resolvers/files/file_set.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/servers/search_index.h"

#define ORIGIN "collectd_disk" /* pytokio's word, for CPU and memory too */

struct collectd_index {
    struct search_index index;
    struct collectd_scope scope;
    const char *fs;
};
struct collectd_indexes VEC_OF(struct collectd_index);

struct collectd_settings {
    struct templates files;
    struct collectd_indexes indexes;
    int64_t step_ms;
};

extern const struct source collectd_source;

/* Config. */

static int setting_index(struct setting_reader *reader, const struct value *value, void *to)
{
    static const struct setting table[] = {
        SEARCH_INDEX_SETTINGS(NULL),
        { "hostname_prefix", setting_text, offsetof(struct collectd_index, scope.hostname_prefix),
          NULL, "what the names of the file system's servers start with" },
        { "disk_prefix", setting_text, offsetof(struct collectd_index, scope.disk_prefix), NULL,
          "what the names of their data disks start with" },
        { 0 },
    };
    struct collectd_index *index = to;
    index->fs = config_logical_name(reader->config, value->key);
    if (setting_object(reader, value, table, index) < 0)
        return -1;
    return search_index_finish(reader, value, &index->index);
}

static int setting_indexes(struct setting_reader *reader, const struct value *value, void *to)
{
    struct collectd_indexes *indexes = to;
    if (setting_expect(reader, value, VALUE_OBJECT, "{\"FS\": {\"url\": ..., \"index\": ...}}") < 0)
        return -1;
    vec_each(const struct value, member, &value->members)
        if (member->kind != VALUE_NULL && member->key[0] != '_' &&
            setting_member(reader, member, setting_index, vec_push(reader->arena, indexes)) < 0)
            return -1;
    return 0;
}

static const struct collectd_settings *settings_of(const struct config *config)
{
    return config_of(config, &collectd_source);
}

static int64_t step_of(const struct config *config)
{
    return settings_of(config)->step_ms / 1000;
}

static int part_of(enum series_id id)
{
    return (int)collectd_part_of(id);
}

static struct collectd_sink sink_for(const struct request *req, const struct series_fetch *fetch)
{
    fetch->builder->sorts_columns = true;
    return (struct collectd_sink){ fetch->builder, step_of(req->config),
                                   (enum collectd_part)fetch->part };
}

/* Saved pages. */

static int mark_sample(void *scan, const struct json_value *document, struct error *err)
{
    struct collectd_sample sample;
    if (!collectd_decode(document, &sample, err))
        return 0;
    for (size_t i = 0; i < sample.count; i++)
        series_set_add(file_scan_mark(scan, sample.at_s), sample.values[i].id);
    return 1;
}

static int scan_file(struct request *req, struct input *in, void *scan, struct error *err)
{
    return es_read_saved(in, &(struct es_reader){ mark_sample, scan }, &req->notes, err);
}

static struct file_set files_of(const struct config *config, const char *fs)
{
    return (struct file_set){
        "collectd_files",      { &collectd_source, &settings_of(config)->files, fs, TEMPLATE_ALL },
        .before_s = DAY_S,     .after_s = DAY_S,
        .scan_log = scan_file, .listing_bytes = 2 * MIB,
    };
}

static void file_filesystems(const struct config *config, struct arena *arena, struct names *names)
{
    templates_keys(arena, &settings_of(config)->files, names);
}

static int file_days(struct request *req, const char *fs, struct days *days, struct error *err)
{
    const struct file_set set = files_of(req->config, fs);
    return file_set_days(req, &set, days, err);
}

static int file_offers(struct request *req, const char *fs, struct window window,
                       struct series_set *stored, struct error *err)
{
    const struct file_set set = files_of(req->config, fs);
    struct series_set found = { 0 };
    if (file_set_exists(req, &set, window, &found, err) < 0)
        return -1;
    for (enum series_id id = 0; id < SERIES_IDS; id++)
        if (collectd_part_of(id) != COLLECTD_PARTS && series_set_has(&found, id))
            series_set_add(stored, id);
    return 0;
}

static int read_file(struct request *req, struct input *in, void *sink, struct error *err)
{
    return es_read_saved(in, &(struct es_reader){ collectd_take, sink }, &req->notes, err);
}

static int file_fetch(struct request *req, const struct series_fetch *fetch, struct error *err)
{
    const struct file_set set = files_of(req->config, fetch->fs);
    struct collectd_sink sink = sink_for(req, fetch);
    return file_set_read(req, &set, fetch->window, read_file, &sink, err) < 0 ? -1 : 0;
}

/* A file is read from end to end, so its pieces are whole days. */
static const struct series_provider collectd_files_series = {
    .base = { PROVIDES_SERIES, "collectd_files", .rank = 40 },
    .origin = ORIGIN,
    .filesystems = file_filesystems,
    .days = file_days,
    .offers = file_offers,
    .fetch = file_fetch,
    .part_of = part_of,
};

/* The server. */

static const struct collectd_index *index_of(const struct config *config, const char *fs)
{
    vec_each(const struct collectd_index, index, &settings_of(config)->indexes)
        if (strcmp(index->fs, fs) == 0)
            return index;
    return NULL;
}

static struct search search_of(const struct collectd_index *index)
{
    return (struct search){ &collectd_source, index->fs, &index->index };
}

static void live_filesystems(const struct config *config, struct arena *arena, struct names *names)
{
    vec_each(const struct collectd_index, index, &settings_of(config)->indexes)
        if (!names_contain(names, index->fs))
            names_add(arena, names, index->fs);
}

static int live_days(struct request *req, const char *fs, struct days *days, struct error *err)
{
    const struct collectd_index *index = index_of(req->config, fs);
    if (!index)
        return 0;
    const struct search search = search_of(index);
    struct es_query query = collectd_query(req->arena, &index->scope, COLLECTD_PARTS, NULL);
    return search_days(req, &search, &query, COLLECTD_TIME_FIELD, days, err);
}

/* Asked of the whole day, so that every window within it shares the answer. */
static int day_has_part(struct request *req, const struct collectd_index *index,
                        struct window window, enum collectd_part part, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct window day = whole_days(window);
    const struct search search = search_of(index);
    struct es_query query = collectd_query(&scratch, &index->scope, part, &day);
    return search_any(req, &search, &query, day.end_s, err);
}

static int live_offers(struct request *req, const char *fs, struct window window,
                       struct series_set *stored, struct error *err)
{
    const struct collectd_index *index = index_of(req->config, fs);
    if (!index)
        return 0;
    if (window.start_s > req->now_s) {
        request_is_live(req);
        return 0;
    }
    const int has_any = day_has_part(req, index, window, COLLECTD_PARTS, err);
    for (enum collectd_part part = 0; has_any > 0 && part < COLLECTD_PARTS; part++) {
        const int has_part = day_has_part(req, index, window, part, err);
        if (has_part < 0)
            return -1;
        for (enum series_id id = 0; has_part && id < SERIES_IDS; id++)
            if (collectd_part_of(id) == part)
                series_set_add(stored, id);
    }
    return MIN(has_any, 0);
}

/* The time that the rows labelled within `window` cover. */
static struct window row_window(const struct config *config, struct window window)
{
    const int64_t step_s = step_of(config);
    return (struct window){ (window.start_s + step_s - 1) / step_s * step_s,
                            (window.end_s + step_s - 1) / step_s * step_s };
}

static int live_fetch(struct request *req, const struct series_fetch *fetch, struct error *err)
{
    const struct collectd_index *index = index_of(req->config, fetch->fs);
    const struct window window = row_window(req->config, fetch->window);
    request_asked_until(req, window.end_s);
    if (!index || window.start_s > req->now_s)
        return 0;

    const struct search search = search_of(index);
    struct es_index opened;
    if (search_open(req, &search, &opened, err) < 0)
        return -1;
    struct collectd_sink sink = sink_for(req, fetch);
    struct es_query query = collectd_query(fetch->scratch, &index->scope, sink.part, &window);
    return es_scroll(&opened, &query, &(struct es_reader){ collectd_take, &sink }, &req->notes,
                     err);
}

/* Every core of every server sends documents, so a short job should not pay for a long piece. */
static const struct series_provider collectd_series = {
    .base = { PROVIDES_SERIES, "collectd", .rank = 60, .saved_as = "collectd_files" },
    .origin = ORIGIN,
    .filesystems = live_filesystems,
    .days = live_days,
    .offers = live_offers,
    .fetch = live_fetch,
    .piece_s = 30 * MINUTE_S,
    .part_of = part_of,
};

int collectd_save(struct request *req, const char *fs, struct window window, struct out *out,
                  struct error *err)
{
    const struct collectd_index *index = index_of(req->config, fs);
    if (!index)
        return 0;
    window = row_window(req->config, window);
    request_asked_until(req, window.end_s);

    struct es_query queries[COLLECTD_PARTS];
    for (enum collectd_part part = 0; part < COLLECTD_PARTS; part++)
        queries[part] = collectd_query(req->arena, &index->scope, part, &window);
    const struct search search = search_of(index);
    struct es_index opened;
    if (search_open(req, &search, &opened, err) < 0 ||
        es_save(&opened, queries, COLLECTD_PARTS, out, err) < 0)
        return -1;
    return 1;
}

/* The source. */

static void check(struct checkup *checkup)
{
    const struct collectd_settings *settings = settings_of(checkup->req->config);
    const struct file_set set = files_of(checkup->req->config, NULL);
    file_set_check(checkup, &set);
    vec_each(const struct collectd_index, index, &settings->indexes) {
        const struct search search = search_of(index);
        struct es_query query =
            collectd_query(checkup->req->arena, &index->scope, COLLECTD_PARTS, NULL);
        search_check(checkup, &search, &query, COLLECTD_TIME_FIELD);
    }
}

static const struct setting settings[] = {
    { "collectd_files", setting_named_fs_templates, offsetof(struct collectd_settings, files), NULL,
      "by file system: saved pages of collectd's documents", SNAPSHOT_COPY_FILES, NAMES_NOBODY },
    { "collectd_elasticsearch", setting_indexes, offsetof(struct collectd_settings, indexes), NULL,
      "by file system: a server, its index, and perhaps hostname_prefix and disk_prefix",
      SNAPSHOT_LEAVE },
    { "collectd_timestep", setting_step, offsetof(struct collectd_settings, step_ms), "10s",
      "how often collectd takes a sample", SNAPSHOT_CARRY },
    { 0 },
};

static int save(struct snapshot *snapshot, struct error *err)
{
    static const struct saved_replies replies = { "collectd_files", "collectd", ".json",
                                                  NAMES_NOBODY, collectd_save };
    return snapshot_save_spans(snapshot, &replies, collectd_series.base.name, err);
}

extern const struct discovery collectd_discovery;

const struct source collectd_source = {
    .name = "collectd",
    .doc = "disk, CPU and memory samples from Elasticsearch or its saved pages",
    .settings = settings,
    .settings_size = sizeof(struct collectd_settings),
    .check = check,
    .discovery = &collectd_discovery,
    .providers = PROVIDERS(&collectd_files_series.base, &collectd_series.base),
    .save = save,
};
