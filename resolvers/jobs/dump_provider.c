/* Jobs from saved sacct output. */
#include "common/map.h"
#include "connectors/slurm/sacct.h"
#include "resolvers/files/check.h"
#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/snapshot.h"
#include "resolvers/jobs/dump_index.h"

struct settings {
    struct templates files;
};

static const struct templates *templates_of(const struct config *config)
{
    return &((const struct settings *)config_of(config, &sacct_files_source))->files;
}

static bool is_configured(const struct config *config)
{
    return templates_of(config)->count > 0;
}

static int open_index(struct request *req, struct job_store *store, struct error *err)
{
    return dump_index_open(req, templates_of(req->config), store, err);
}

/* For questions that any dump could have a say in, which is too many to depend on. */
static int open_index_briefly(struct request *req, struct job_store *store, struct error *err)
{
    request_is_live(req);
    return open_index(req, store, err);
}

/* Fails if a dump that may cover some of `window` could not be read. */
static int check_problems(const struct job_store *store, struct window window, struct error *err)
{
    sqlite3_stmt *select =
        index_query(store->index,
                    "SELECT problem_code, problem FROM dumps"
                    " WHERE problem IS NOT NULL"
                    " AND (dated_s IS NULL OR (dated_end_s > ? AND dated_s < ?))",
                    PARAMS(param_int(MAX(window.start_s, 0)), param_int(window.end_s)), err);
    const int found = index_step(store->index, select, err);
    if (found > 0)
        error_set(err, sqlite3_column_int(select, 0), "%s", job_store_text(store, select, 1));
    sqlite3_reset(select);
    return found == 0 ? 0 : -1;
}

struct holder {
    const char *path, *note;
    int64_t stamp;
};
struct holders VEC_OF(struct holder);

/* Appends the records with that number, oldest dump first, and the dumps that hold them. */
static int fetch(const struct job_store *store, int64_t number, struct job_records *records,
                 struct holders *holders, struct error *err)
{
    sqlite3_stmt *select = index_query(
        store->index,
        "SELECT run, steps, dump, path, note, stamp FROM runs CROSS JOIN dumps ON dumps.id = dump"
        " WHERE (number = ?1 OR (raw = ?1 AND raw != number)) AND path IS NOT NULL"
        " ORDER BY dated_s, mtime_s, path, runs.rowid",
        PARAMS(param_int(number)), err);
    int more;
    for (int64_t last = 0; (more = index_step(store->index, select, err)) > 0;) {
        if (job_store_records(store, select, 0, records, err) < 0 ||
            job_store_records(store, select, 1, records, err) < 0)
            return -1;
        if (sqlite3_column_int64(select, 2) != last)
            *vec_push(store->req->arena, holders) =
                (struct holder){ job_store_text(store, select, 3), job_store_text(store, select, 4),
                                 sqlite3_column_int64(select, 5) };
        last = sqlite3_column_int64(select, 2);
    }
    return more;
}

/* Whether the dumps are as they were when read. The answer comes to depend on them. */
static int are_unchanged(struct request *req, const struct holders *holders, struct error *err)
{
    vec_each(const struct holder, holder, holders) {
        struct stat st;
        const int exists = request_stat(req, &sacct_files_source, holder->path, &st, err);
        if (exists <= 0 || dump_stamp(&st) != holder->stamp)
            return MIN(exists, 0);
    }
    return 1;
}

static bool has_run(const struct job_records *records)
{
    vec_each(const struct job_record, record, records)
        if (!record->step)
            return true;
    return false;
}

static int find(struct request *req, const struct job_query *query, struct job_records *records,
                struct error *err)
{
    struct job_store store;
    struct holders holders = { 0 };
    if (open_index(req, &store, err) < 0 ||
        fetch(&store, query->parts.number, records, &holders, err) < 0)
        return -1;

    int status = are_unchanged(req, &holders, err);
    if (status == 0) {
        records->count = holders.count = 0;
        status = dump_index_sweep(&store, templates_of(req->config), err);
        if (status == 0)
            status = fetch(&store, query->parts.number, records, &holders, err);
    }
    if (status < 0)
        return -1;
    vec_each(const struct holder, holder, &holders)
        if (holder->note)
            request_note(req, "%s", holder->note);

    /* A damaged dump may be the one that has the job, or that has its end. */
    if (records->count == 0)
        return check_problems(&store, query->date, err);
    if (!has_run(records))
        return fail(err, EIO, "%s: job %s has steps, but no row of its own that can be read",
                    holders.count > 0 ? holders.items->path : "sacct_files", query->id);
    const struct job_record *last = &records->items[records->count - 1];
    const struct window since = { job_record_moment_s(last), INT64_MAX };
    if (!job_record_is_over(last) && check_problems(&store, since, err) < 0)
        request_do_without(req, err);
    return 0;
}

/* A later dump may tell how a run ended, even if that takes it out of the window. */
static int follow_up(const struct job_store *store, struct job_records *runs, struct error *err)
{
    struct arena *arena = store->req->arena;
    struct map asked = { 0 };
    job_records_settle(arena, runs);
    for (size_t i = 0, count = runs->count; i < count; i++) {
        const int64_t number = slurm_id_of(runs->items[i].id).number;
        const size_t place = asked.count;
        struct holders holders = { 0 };
        if (runs->items[i].end_s == MISSING &&
            map_intern(arena, &asked, SLICE_OF_OBJECT(number), place) == place &&
            fetch(store, number, runs, &holders, err) < 0)
            return -1;
    }
    return 0;
}

static int find_runs(struct request *req, UNUSED const char *system, struct window window,
                     struct job_records *runs, struct error *err)
{
    struct job_store store;
    if (open_index_briefly(req, &store, err) < 0 || check_problems(&store, window, err) < 0)
        return -1;
    sqlite3_stmt *select = index_query(
        store.index,
        "SELECT run, note FROM dumps CROSS JOIN runs INDEXED BY runs_by_dump ON dump = dumps.id"
        " WHERE path IS NOT NULL AND last_s > ?1 AND first_s < ?2 AND until_s > ?1 AND start_s < ?2"
        " ORDER BY dated_s, mtime_s, path",
        PARAMS(param_int(MAX(window.start_s, 0)), param_int(window.end_s)), err);
    int more;
    for (const char *noted = ""; (more = index_step(store.index, select, err)) > 0;) {
        const char *note = peek_text(select, 1);
        if (note && strcmp(note, noted) != 0)
            request_note(req, "%s", noted = job_store_text(&store, select, 1));
        if (job_store_records(&store, select, 0, runs, err) < 0)
            return -1;
        if (runs->count > JOBS_MAX_RUNS)
            return jobs_fail_too_many(err);
    }
    return more < 0 ? -1 : follow_up(&store, runs, err);
}

static int find_newest(struct request *req, struct job_refs *mentions, struct error *err)
{
    struct job_store store;
    if (open_index_briefly(req, &store, err) < 0)
        return -1;
    sqlite3_stmt *select =
        index_query(store.index,
                    "SELECT number, raw, moment_s FROM runs CROSS JOIN dumps ON dumps.id = dump"
                    " WHERE path IS NOT NULL ORDER BY moment_s DESC",
                    NULL, err);
    struct map seen = { 0 };
    int more = 0;
    while (seen.count <= JOBS_LISTED && (more = index_step(store.index, select, err)) > 0) {
        const struct job_ref mention = { column_int(select, 0), column_int(select, 1),
                                         column_int(select, 2) };
        map_intern(req->arena, &seen, SLICE_OF_OBJECT(mention.number), 0);
        *vec_push(req->arena, mentions) = mention;
    }
    sqlite3_reset(select);
    return more < 0 ? -1 : check_problems(&store, (struct window){ 0, INT64_MAX }, err);
}

static int find_days(struct request *req, struct days *days, struct error *err)
{
    struct job_store store;
    if (open_index_briefly(req, &store, err) < 0)
        return -1;
    sqlite3_stmt *select = index_query(store.index, "SELECT DISTINCT day FROM days", NULL, err);
    int more;
    while ((more = index_step(store.index, select, err)) > 0)
        days_add(req->arena, days, sqlite3_column_int(select, 0));
    return more;
}

static int find_users(struct request *req, struct names *users, struct error *err)
{
    struct job_store store;
    if (open_index_briefly(req, &store, err) < 0)
        return -1;
    sqlite3_stmt *select = index_query(store.index, "SELECT DISTINCT user FROM users", NULL, err);
    int more;
    while ((more = index_step(store.index, select, err)) > 0)
        names_add(req->arena, users, job_store_text(&store, select, 0));
    return more;
}

static const struct job_provider sacct_files_provider = {
    .base = { PROVIDES_JOBS, "sacct_files", .rank = 10 },
    .has_nodes = true,
    .is_configured = is_configured,
    .find = find,
    .runs = find_runs,
    .newest = find_newest,
    .days = find_days,
    .users = find_users,
};

static int probe(struct request *req, const char *path, const char **found, struct error *err)
{
    size_t runs = 0;
    AUTO_INPUT struct input *in = request_input(req, &sacct_files_source, path, err);
    if (!in || sacct_read(in, (struct sacct_sink){ job_count_runs, &runs }, err) < 0)
        return -1;
    *found = arena_printf(req->arena, "%zu job%s", runs, runs == 1 ? "" : "s");
    return 0;
}

static void check(struct checkup *checkup)
{
    checkup_files(checkup, templates_of(checkup->req->config), probe);
}

static const struct setting settings[] = {
    { "sacct_files", setting_templates, offsetof(struct settings, files), NULL,
      "saved output of sacct -P or -p, or pytokio's JSON of a job: templates, by system name if "
      "there are several",
      SNAPSHOT_LEAVE },
    { 0 },
};

static int save(struct snapshot *snapshot, struct error *err)
{
    static const char file[] = "sacct.txt";
    struct job_records records;
    if (!jobs_to_save(snapshot, &sacct_files_provider, file, &records))
        return 0;
    struct out text = out_to_memory(snapshot->req->arena);
    sacct_write(&text, &records);
    snapshot_add_template(snapshot, "sacct_files", NULL, file);
    return snapshot_put(snapshot, file, out_contents(&text), err);
}

const struct source sacct_files_source = {
    .name = "sacct_files",
    .doc = "saved Slurm accounting records",
    .settings = settings,
    .settings_size = sizeof(struct settings),
    .check = check,
    .providers = PROVIDERS(&sacct_files_provider.base),
    .save = save,
};
