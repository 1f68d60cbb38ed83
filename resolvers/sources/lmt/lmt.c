#include "resolvers/sources/lmt/lmt.h"

#include "connectors/lmt/lmt.h"
#include "resolvers/files/check.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/series/memo.h"
#include "resolvers/series/provider.h"
#include "resolvers/servers/database.h"

#define ALL_TIME ((struct window){ 0, INT64_MAX })
#define STALE_S (10 * MINUTE_S)

struct entry {
    const char *name; /* of the file system */
    struct database database;
};

struct lmt_settings {
    VEC(struct entry) entries;
};

extern const struct source lmt_source;

static int setting_entries(struct setting_reader *reader, const struct value *value, void *to)
{
    struct lmt_settings *settings = to;
    if (setting_expect(reader, value, VALUE_OBJECT, "a database for each file system") < 0)
        return -1;
    vec_each(const struct value, member, &value->members) {
        if (member->kind == VALUE_NULL || member->key[0] == '_')
            continue;
        struct entry *entry = vec_push(reader->arena, &settings->entries);
        entry->name = config_logical_name(reader->config, member->key);
        if (setting_member(reader, member, setting_database, &entry->database) < 0)
            return -1;
        database_from_environment(reader, "PYTOKIO_LMT", &entry->database);
        if (!entry->database.sqlite && !entry->database.server.database &&
            !entry->database.option_file)
            return setting_fail(reader, member, "%s needs \"sqlite\", or \"host\" and \"database\"",
                                member->key);
    }
    return 0;
}

/* The environment alone gives one database. LMT names it for its file
 * system: filesystem_snx11025. */
static int finish(struct setting_reader *reader, UNUSED const struct value *root, void *block)
{
    struct lmt_settings *settings = block;
    struct database database = { 0 };
    if (settings->entries.count)
        return 0;
    database_from_environment(reader, "PYTOKIO_LMT", &database);
    if (!database_is_set(&database))
        return 0;
    struct slice name = slice_of(database.server.database);
    slice_eat(&name, "filesystem_");
    *vec_push(reader->arena, &settings->entries) =
        (struct entry){ config_logical_name(reader->config, name.data), database };
    return 0;
}

static const struct lmt_settings *settings_of(const struct config *config)
{
    return config_of(config, &lmt_source);
}

static void list_filesystems(const struct config *config, struct arena *arena, struct names *names)
{
    vec_each(const struct entry, entry, &settings_of(config)->entries)
        names_add(arena, names, entry->name);
}

static const struct entry *entry_of(const struct config *config, const char *fs)
{
    vec_each(const struct entry, entry, &settings_of(config)->entries)
        if (strcmp(entry->name, fs) == 0)
            return entry;
    return NULL;
}

static struct sql *open_database(struct request *req, const struct entry *entry, struct error *err)
{
    return database_open(req, &lmt_source, entry->name, &entry->database, err);
}

struct runs_question {
    const struct entry *entry;
    struct arena *arena;
};

static int make_runs(struct request *req, const void *context, struct slice *runs,
                     struct error *err)
{
    const struct runs_question *question = context;
    struct sql *db = open_database(req, question->entry, err);
    return db ? lmt_list_runs(db, question->arena, runs, err) : -1;
}

static int find_runs(struct request *req, const struct entry *entry, struct arena *arena,
                     struct lmt *lmt, struct error *err)
{
    struct slice runs;
    if (request_memo_in(req, arena, arena_printf(arena, "lmt runs %s", entry->name), make_runs,
                        &(struct runs_question){ entry, arena }, &runs, err) < 0)
        return -1;
    lmt->runs = (const void *)runs.data;
    lmt->run_count = runs.size / sizeof *lmt->runs;
    return 0;
}

/* Opens the database for a question about the time up to `end_s`. `lmt` points into `arena`. */
static int open_lmt(struct request *req, const struct entry *entry, int64_t end_s,
                    struct arena *arena, struct lmt *lmt, struct error *err)
{
    *lmt = (struct lmt){
        .db = open_database(req, entry, err),
        .zone = entry->database.zone,
        .step_s = MAX(req->config->lmt_timestep_ms / 1000, 1),
    };
    if (!lmt->db || (sql_is_file(lmt->db) && find_runs(req, entry, arena, lmt, err) < 0))
        return -1;
    database_asked_until(req, &entry->database, end_s);
    return 0;
}

/* Steps from day to day along the index, since years of timestamps are too many to scan. */
static int make_days(struct request *req, const void *entry, struct slice *bytes, struct error *err)
{
    struct lmt lmt;
    if (open_lmt(req, entry, INT64_MAX, req->arena, &lmt, err) < 0)
        return -1;
    struct days days = { 0 };
    struct window rest = ALL_TIME, extent;
    int found;
    while ((found = lmt_extent(&lmt, rest, &extent, err)) > 0) {
        days_add(req->arena, &days, day_of(extent.start_s));
        rest.start_s = day_window(day_of(extent.start_s)).end_s;
    }
    *bytes = (struct slice){ (const char *)days.items, days.count * sizeof *days.items };
    return found;
}

static int list_days(struct request *req, const char *fs, struct days *days, struct error *err)
{
    const struct entry *entry = entry_of(req->config, fs);
    return entry ? series_memo_days(req, arena_printf(req->arena, "lmt days %s", fs), make_days,
                                    entry, days, err)
                 : 0;
}

struct day_question {
    const struct entry *entry;
    struct window day;
};

static int make_extent(struct request *req, const void *context, struct slice *bytes,
                       struct error *err)
{
    const struct day_question *question = context;
    struct window *extent = arena_new(req->arena, struct window);
    AUTO_ARENA struct arena scratch = { 0 };
    struct lmt lmt;
    if (open_lmt(req, question->entry, question->day.end_s, &scratch, &lmt, err) < 0)
        return -1;
    const int found = lmt_extent(&lmt, question->day, extent, err);

    /* The memo is cached for a while, during which a server goes on collecting. */
    if (found > 0 && !sql_is_file(lmt.db) && extent->end_s > req->now_s - STALE_S)
        extent->end_s = question->day.end_s;
    *bytes = found > 0 ? SLICE_OF_OBJECT(*extent) : (struct slice){ 0 };
    return found < 0 ? -1 : 0;
}

static int offer(struct request *req, const char *fs, struct window window,
                 struct series_set *stored, struct error *err)
{
    const int32_t day = day_of(window.start_s);
    const struct day_question question = { entry_of(req->config, fs), day_window(day) };
    if (!question.entry)
        return 0;
    size_t count;
    const struct window *extent =
        request_memo_array(req, arena_printf(req->arena, "lmt extent %s %d", fs, day), make_extent,
                           &question, sizeof *extent, &count, err);
    if (!extent)
        return -1;
    if (count == 0 || !(window_overlaps(*extent, window) || window.end_s > question.day.end_s))
        return 0;

    /* The sample that closes the day before is all that a copy has of its last day. */
    const bool is_lone =
        extent->end_s - extent->start_s == 1 && extent->start_s == question.day.start_s;
    for (enum series_id id = 0; id < SERIES_IDS; id++)
        if (lmt_table_of(id) != LMT_TABLES &&
            !(is_lone && series_datasets[id].kind == SERIES_COUNT))
            series_set_add(stored, id);
    return 0;
}

static int fetch_piece(struct request *req, const struct series_fetch *fetch, struct error *err)
{
    const struct entry *entry = entry_of(req->config, fetch->fs);
    struct lmt lmt;
    if (!entry || fetch->part == LMT_TABLES)
        return 0;
    if (open_lmt(req, entry, fetch->window.end_s, fetch->scratch, &lmt, err) < 0)
        return -1;
    return lmt_read(&lmt, (enum lmt_table)fetch->part, fetch->builder, fetch->scratch, err);
}

static int part_of(enum series_id id)
{
    return (int)lmt_table_of(id);
}

static const struct series_provider lmt_series = {
    .base = { PROVIDES_SERIES, "lmt", .rank = 20 },
    .origin = "lmt",
    .filesystems = list_filesystems,
    .days = list_days,
    .offers = offer,
    .fetch = fetch_piece,
    .piece_s = HOUR_S,
    .part_of = part_of,
};

int lmt_snapshot(struct request *req, const char *fs, const struct window *windows, size_t count,
                 const char *path, struct error *err)
{
    const struct entry *entry = entry_of(req->config, fs);
    struct lmt lmt;
    if (!entry)
        return fail(err, ENOENT, "lmt_databases has no %s", fs);
    if (open_lmt(req, entry, INT64_MAX, req->arena, &lmt, err) < 0)
        return -1;
    return lmt_copy(&lmt, windows, count, path, err);
}

/* Reads the last sample from every table, which shows up a missing table or grant. */
static int probe(struct request *req, const struct entry *entry, struct window *extent,
                 struct error *err)
{
    struct lmt lmt;
    if (open_lmt(req, entry, INT64_MAX, req->arena, &lmt, err) < 0)
        return -1;
    const int found = lmt_extent(&lmt, ALL_TIME, extent, err);
    for (enum lmt_table table = 0; found > 0 && table < LMT_TABLES; table++) {
        struct series_builder builder = {
            .arena = req->arena,
            .window = { extent->end_s - lmt.step_s, extent->end_s },
        };
        if (lmt_read(&lmt, table, &builder, req->arena, err) < 0)
            return -1;
    }
    return found;
}

static void report_extent(struct checkup *checkup, const char *fs, bool is_live,
                          struct window extent)
{
    const int64_t age_s = checkup->req->now_s - (extent.end_s - 1);
    const struct time_text first = time_text(extent.start_s, TIME_ISO);
    const struct time_text last = time_text(extent.end_s - 1, TIME_ISO);
    if (is_live && llabs(age_s) > STALE_S) {
        checkup_report(checkup, fs, SOURCE_WARNING,
                       "the last sample is from %s; is LMT collecting, and is \"timezone\" that "
                       "of the database server?",
                       last.text);
        if (age_s > 0)
            checkup_is_about_age(checkup, extent.end_s - 1);
        return;
    }
    checkup_report(checkup, fs, SOURCE_OK, "samples from %s to %s", first.text, last.text);
    checkup_age(checkup, fs, extent.end_s - 1, NIGHTLY_LIMIT_S);
}

static void check(struct checkup *checkup)
{
    const struct config *config = checkup->req->config;
    vec_each(const struct entry, entry, &settings_of(config)->entries) {
        const char *fs = entry->name;
        struct window extent;
        struct error err;
        const int found = probe(checkup->req, entry, &extent, &err);
        if (found < 0)
            checkup_report(checkup, fs, SOURCE_FAILED, "%s", err.text);
        else if (found == 0)
            checkup_report(checkup, fs, SOURCE_WARNING, "the database has no samples yet");
        else
            report_extent(checkup, fs, !entry->database.sqlite, extent);
    }
}

static const struct setting settings[] = {
    { "lmt_databases", setting_entries, 0, NULL,
      "the LMT database of each file system: {\"sqlite\": FILE}, or a MySQL or MariaDB server",
      SNAPSHOT_LEAVE },
    { 0 },
};

static const struct value *site_zone(const struct snapshot *snapshot, const char *fs)
{
    const struct value *databases = snapshot_site_value(snapshot, "lmt_databases");
    for (size_t i = 0; databases && i < databases->members.count; i++) {
        const struct value *database = &databases->members.items[i];
        if (strcmp(config_logical_name(snapshot->req->config, database->key), fs) == 0)
            return value_member(database, "timezone");
    }
    return NULL;
}

static int save_database(struct snapshot *snapshot, const char *fs,
                         const struct recorded_spans *spans, struct error *err)
{
    VEC(struct window) windows = { 0 };
    vec_each(const struct recorded_span, span, spans)
        if (strcmp(span->fs, fs) == 0)
            *vec_push(snapshot->req->arena, &windows) = span->window;
    const char *relative_path =
        snapshot_text(snapshot, "lmt/%s.sqlite3", snapshot_component(snapshot, fs));
    const char *path = snapshot_path(snapshot, relative_path, err);
    if (!path || lmt_snapshot(snapshot->req, fs, windows.items, windows.count, path, err) < 0)
        return err->code == ENOENT ? 0 : snapshot_do_without(snapshot, err);
    snapshot_count(snapshot, path);

    struct value *all = snapshot_member(snapshot, &snapshot->config, "lmt_databases", VALUE_OBJECT);
    struct value *database = snapshot_member(snapshot, all, fs, VALUE_OBJECT);
    snapshot_set(snapshot, database, "sqlite", relative_path);
    const struct value *zone = site_zone(snapshot, fs);
    if (zone)
        snapshot_set(snapshot, database, "timezone", zone->text);
    return 0;
}

static int save(struct snapshot *snapshot, struct error *err)
{
    const struct recorded_spans spans = snapshot_spans(snapshot, lmt_series.base.name);
    for (size_t i = 0; i < spans.count; i++)
        if ((i == 0 || strcmp(spans.items[i - 1].fs, spans.items[i].fs) != 0) &&
            save_database(snapshot, spans.items[i].fs, &spans, err) < 0)
            return -1;
    return 0;
}

extern const struct discovery lmt_discovery;

const struct source lmt_source = {
    .name = "lmt",
    .doc = "the Lustre Monitoring Tool's database, live or as an SQLite copy",
    .settings = settings,
    .settings_size = sizeof(struct lmt_settings),
    .finish = finish,
    .check = check,
    .discovery = &lmt_discovery,
    .providers = PROVIDERS(&lmt_series.base),
    .save = save,
};
