#include "resolvers/jobs/dump_index.h"

#include "common/map.h"
#include "connectors/slurm/sacct.h"
#include "resolvers/files/dated_name.h"
#include "resolvers/jobs/assemble.h"

#define BATCH_BYTES (8 * MIB) /* of records held in memory before they are written */
#define RETRY_S 600           /* for a dump that could not be read, though it has not changed */
#define QUIET_S (7 * DAY_S)   /* in which some job of a site starts or ends */
#define UNTRUSTED 0           /* a stamp or pulse that matches nothing */

static const char schema[] =
    "CREATE TABLE dumps (id INTEGER PRIMARY KEY AUTOINCREMENT, read_s, path UNIQUE, stamp, dated_s,"
    "                    dated_end_s, mtime_s, first_s, last_s, problem_code, problem, note);"
    "CREATE INDEX dumps_with_problems ON dumps (dated_s) WHERE problem IS NOT NULL;"
    "CREATE TABLE runs (dump INTEGER, number INTEGER, raw INTEGER, moment_s INTEGER,"
    "                   start_s INTEGER, until_s INTEGER, run, steps);"
    "CREATE INDEX runs_by_number ON runs (number);"
    "CREATE INDEX runs_by_raw ON runs (raw) WHERE raw != number;"
    "CREATE INDEX runs_by_moment ON runs (moment_s);"
    "CREATE INDEX runs_by_dump ON runs (dump, until_s);"
    "CREATE TABLE days (dump INTEGER, day INTEGER, PRIMARY KEY (dump, day)) WITHOUT ROWID;"
    "CREATE TABLE users (dump INTEGER, user TEXT, PRIMARY KEY (dump, user)) WITHOUT ROWID;"
    "CREATE INDEX users_by_name ON users (user);"
    "CREATE TABLE sweep (id INTEGER PRIMARY KEY, at_ms, pulse, newest_path);"
    "CREATE TRIGGER forget AFTER DELETE ON dumps BEGIN"
    "    DELETE FROM runs WHERE dump = old.id;"
    "    DELETE FROM days WHERE dump = old.id;"
    "    DELETE FROM users WHERE dump = old.id;"
    "END;";

int64_t dump_stamp(const struct stat *st)
{
    const int64_t facts[] = { (int64_t)st->st_ino, st->st_size,        st->st_mtim.tv_sec,
                              st->st_mtim.tv_nsec, st->st_ctim.tv_sec, st->st_ctim.tv_nsec };
    return (int64_t)(hash_bytes(SLICE_OF_OBJECT(facts), 0) >> 1) | 1;
}

/* Reading one dump. */

struct row {
    int64_t number, raw, moment_s, start_s, until_s;
    size_t run_at, steps_at, end_at; /* in the batch's bytes */
};

struct batch {
    struct arena arena;
    struct out bytes;
    VEC(struct row) rows;
    struct days days;
    struct map seen_users;
    struct names users;
};

struct loader {
    const struct job_store *store;
    const struct dated_file *file;
    int64_t id;        /* 0 until it has a row */
    int64_t written_s; /* the latest that the dump can have been made */
    int64_t newest_s;  /* of the times in it */
    int64_t open_s;    /* the first start of a run without an end */
    struct window span;
    struct batch batch;
    struct notes notes;
    struct error problem; /* with no code if there is none */
    bool index_failed;
};

static void batch_free(struct batch *batch)
{
    arena_free(&batch->arena);
}

static void batch_reset(struct batch *batch)
{
    batch_free(batch);
    *batch = (struct batch){ 0 };
    batch->bytes = out_to_memory(&batch->arena);
}

static int write_row(const struct job_store *store, int64_t dump, const struct row *row,
                     const char *bytes, struct error *err)
{
    return index_run(
        store->index, "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        PARAMS(param_int(dump), param_int(row->number), param_int(row->raw),
               param_int(row->moment_s), param_int(row->start_s), param_int(row->until_s),
               param_blob((struct slice){ bytes + row->run_at, row->steps_at - row->run_at }),
               param_blob((struct slice){ bytes + row->steps_at, row->end_at - row->steps_at })),
        err);
}

static int write_batch(const struct job_store *store, void *context, struct error *err)
{
    struct loader *l = context;
    if (l->id == 0) {
        if (index_run(store->index, "INSERT INTO dumps (read_s) VALUES (?)",
                      PARAMS(param_int(store->req->now_s)), err) < 0)
            return -1;
        l->id = sqlite3_last_insert_rowid(index_db(store->index));
    }
    const char *bytes = out_contents(&l->batch.bytes).data;
    vec_each(const struct row, row, &l->batch.rows)
        if (write_row(store, l->id, row, bytes, err) < 0)
            return -1;
    days_sort_unique(&l->batch.days);
    vec_each(const int32_t, day, &l->batch.days)
        if (index_run(store->index, "INSERT OR IGNORE INTO days VALUES (?, ?)",
                      PARAMS(param_int(l->id), param_int(*day)), err) < 0)
            return -1;
    vec_each(const char *const, user, &l->batch.users) {
        if (index_run(store->index, "INSERT OR IGNORE INTO users VALUES (?, ?)",
                      PARAMS(param_int(l->id), param_text(*user)), err) < 0)
            return -1;
    }
    return 0;
}

static void count_run(struct loader *l, const struct job_record *run, struct row *row)
{
    struct batch *batch = &l->batch;
    const int64_t moment_s = job_record_moment_s(run);
    row->moment_s = moment_s != MISSING ? moment_s : l->written_s;
    l->newest_s = MAX(MAX(l->newest_s, moment_s), MAX(run->start_s, run->end_s));
    if (run->start_s == MISSING)
        return;

    row->start_s = run->start_s;
    if (run->end_s != MISSING) {
        row->until_s = MAX(run->end_s, run->start_s + 1);
        l->span.end_s = MAX(l->span.end_s, row->until_s);
        job_days_add(&batch->arena, &batch->days, run->start_s, row->until_s);
    } else {
        l->open_s = MIN(l->open_s, run->start_s);
    }
    l->span.start_s = MIN(l->span.start_s, run->start_s);

    const size_t count = batch->users.count;
    if (run->user &&
        map_intern(&batch->arena, &batch->seen_users, slice_of(run->user), count) == count)
        names_add(&batch->arena, &batch->users, arena_strdup(&batch->arena, run->user));
}

static int take(void *context, const struct job_record *source, struct error *err)
{
    struct loader *l = context;
    struct batch *batch = &l->batch;
    if (out_contents(&batch->bytes).size > BATCH_BYTES) {
        l->index_failed = job_store_write(l->store, write_batch, l, err) < 0;
        /* Entering again shows that a long dump is getting on, and not hanging. */
        if (l->index_failed ||
            request_enter(l->store->req, &sacct_files_source, NULL, l->file->path, err) < 0)
            return -1;
        batch_reset(batch);
    }
    struct job_record record = *source;
    record.system = l->file->key ? l->file->key : record.system;
    const int64_t number = slurm_id_of(record.id).number;
    const int64_t raw = record.raw_id ? slurm_id_of(record.raw_id).number : number;

    const size_t at = out_contents(&batch->bytes).size;
    struct row *row = batch->rows.count > 0 ? &batch->rows.items[batch->rows.count - 1] : NULL;
    if (!row || !record.step || row->number != number || row->raw != raw) {
        row = vec_push(&batch->arena, &batch->rows);
        *row = (struct row){ number, raw, MISSING, MISSING, MISSING, at, at };
    }
    job_pack(&batch->bytes, &record);
    row->end_at = out_contents(&batch->bytes).size;
    if (!record.step) {
        row->steps_at = row->end_at;
        count_run(l, &record, row);
    }
    return 0;
}

/* Runs without an end last until the dump was made, and are taken to for a day more. An mtime long
 * after everything in the dump is that of a copy. */
static int write_last_batch(const struct job_store *store, struct loader *l, struct error *err)
{
    if (l->open_s == INT64_MAX)
        return write_batch(store, l, err);
    const bool is_copy = l->written_s > l->newest_s + QUIET_S;
    const int64_t made_s = MAX(is_copy ? MISSING : l->written_s, l->newest_s + 1);
    l->span.end_s = MAX(l->span.end_s, made_s + DAY_S);
    job_days_add(&l->batch.arena, &l->batch.days, l->open_s, made_s);
    if (write_batch(store, l, err) < 0)
        return -1;
    return index_run(
        store->index,
        "UPDATE runs SET until_s = ? WHERE dump = ? AND until_s IS NULL AND start_s IS NOT NULL",
        PARAMS(param_int(made_s + DAY_S), param_int(l->id)), err);
}

/* Puts the new reading in place of the old. One that failed keeps none of its runs, and is listed
 * under the day in its name, so that reading that says why. */
static int publish(const struct job_store *store, void *context, struct error *err)
{
    struct loader *l = context;
    if (l->problem.code) {
        if (index_run(store->index, "DELETE FROM dumps WHERE id = ?", PARAMS(param_int(l->id)),
                      err) < 0)
            return -1;
        l->id = 0;
        l->open_s = INT64_MAX;
        batch_reset(&l->batch);
        if (l->file->start_s != MISSING)
            days_add(&l->batch.arena, &l->batch.days, day_of(l->file->start_s));
    }
    if (write_last_batch(store, l, err) < 0)
        return -1;
    if (index_run(store->index, "DELETE FROM dumps WHERE path = ?",
                  PARAMS(param_text(l->file->path)), err) < 0)
        return -1;

    const struct stat *st = &l->file->status;
    const struct names *notes = &l->notes.lines;
    const int64_t stamp = request_mtime_is_fresh(store->req, st) ? UNTRUSTED : dump_stamp(st);
    return index_run(
        store->index,
        "UPDATE dumps SET stamp = ?2, dated_s = ?3, mtime_s = ?4, first_s = ?5,"
        " last_s = ?6, problem_code = ?7, problem = ?8, note = ?9, path = ?10,"
        " dated_end_s = ?11"
        " WHERE id = ?1",
        PARAMS(param_int(l->id), param_int(stamp), param_int(l->file->start_s),
               param_int(st->st_mtime), param_int(l->span.start_s), param_int(l->span.end_s),
               param_int(l->problem.code), param_text(l->problem.code ? l->problem.text : NULL),
               param_text(notes->count ? names_join(l->notes.arena, notes, "; ") : NULL),
               param_text(l->file->path), param_int(l->file->end_s)),
        err);
}

static int read_dump(struct loader *l, struct error *err)
{
    const int fd = request_open(l->store->req, &sacct_files_source, l->file->path, err);
    AUTO_INPUT struct input *in = fd < 0 ? NULL : input_from_fd(fd, l->file->path, &l->notes, err);
    return in ? sacct_read(in, (struct sacct_sink){ take, l }, err) : -1;
}

static int load(const struct job_store *store, const struct dated_file *file, struct error *err)
{
    struct loader l = { store,
                        file,
                        .written_s = MIN(file->status.st_mtime, file->end_s),
                        .newest_s = MISSING,
                        .open_s = INT64_MAX,
                        .span = { INT64_MAX, INT64_MIN },
                        .notes = { store->req->arena } };
    batch_reset(&l.batch);

    int status = read_dump(&l, err);
    if (status < 0 && !l.index_failed && !error_is_outage(err)) {
        l.problem = *err;
        status = 0;
    }
    if (status == 0)
        status = job_store_write(store, publish, &l, err);
    batch_free(&l.batch);

    vec_each(const char *const, note, &l.notes.lines)
        request_note(store->req, "%s", *note);
    return status;
}

/* Noticing changes. */

struct pulse {
    struct request *req;
    struct names paths;
    uint64_t hash;
    bool is_fresh;
};

static int feel(struct pulse *pulse, const char *path, struct error *err)
{
    if (names_contain(&pulse->paths, path))
        return 1;
    struct stat st;
    const int exists = request_stat(pulse->req, &sacct_files_source, path, &st, err);
    if (exists <= 0)
        return exists;
    const int64_t stamp = dump_stamp(&st);
    names_add(pulse->req->arena, &pulse->paths, path);
    pulse->hash = hash_bytes(SLICE_OF_OBJECT(stamp), pulse->hash);
    pulse->is_fresh |= request_mtime_is_fresh(pulse->req, &st);
    return 1;
}

/* Feels the path that a dump of that time would have, and the folders that a new one would change:
 * for /d/%Y/%m/x.txt they are /d, /d/2018 and /d/2018/01. */
static int feel_template(struct pulse *pulse, const char *pattern, int64_t at_s, struct error *err)
{
    const char *path = dated_name_fill(pulse->req->arena, pattern, at_s);
    const size_t fixed = strcspn(pattern, "%*?[\\");
    size_t end = fixed;
    while (pattern[fixed] && end > 0 && pattern[end] != '/')
        end--;

    for (const size_t size = strlen(path); end <= size; end += 1 + strcspn(path + end + 1, "/")) {
        const struct slice part = { path, MAX(end, 1) };
        const int exists =
            dated_name_has_wildcard(part)
                ? 0
                : feel(pulse, dated_name_unquote(slice_dup(pulse->req->arena, part)), err);
        if (exists <= 0 || end == size)
            return MIN(exists, 0);
    }
    return 0;
}

/* A number that changes when a dump is added or the newest one grows. What is examined on the way
 * is also all that an answer need depend on, besides the dumps that it came from. */
static int take_pulse(struct request *req, const struct templates *templates,
                      const char *newest_path, int64_t *result, struct error *err)
{
    struct pulse pulse = { req };
    vec_each(const struct template, template, templates)
        if (feel_template(&pulse, template->pattern, req->now_s, err) < 0 ||
            feel_template(&pulse, template->pattern, req->now_s - DAY_S, err) < 0)
            return -1;
    if (newest_path && feel(&pulse, newest_path, err) < 0)
        return -1;
    *result = pulse.is_fresh ? UNTRUSTED : (int64_t)(pulse.hash >> 1) | 1;
    return 0;
}

static int is_indexed(const struct job_store *store, const struct dated_file *file,
                      struct error *err)
{
    return index_run(
        store->index,
        "SELECT 1 FROM dumps WHERE stamp = ? AND (problem IS NULL OR read_s > ?) AND path = ?",
        PARAMS(param_int(dump_stamp(&file->status)), param_int(store->req->now_s - RETRY_S),
               param_text(file->path)),
        err);
}

/* Those that are gone, and those whose reader was killed long ago. */
static int forget_others(const struct job_store *store, const struct map *paths, struct error *err)
{
    VEC(int64_t) gone = { 0 };
    sqlite3_stmt *select =
        index_query(store->index, "SELECT id, path FROM dumps WHERE path IS NOT NULL OR read_s < ?",
                    PARAMS(param_int(store->req->now_s - DAY_S)), err);
    int more;
    while ((more = index_step(store->index, select, err)) > 0)
        if (map_find(paths, slice_of(peek_text(select, 1))) == MAP_ABSENT)
            *vec_push(store->req->arena, &gone) = sqlite3_column_int64(select, 0);
    vec_each(const int64_t, id, &gone)
        if (more == 0)
            more = index_run(store->index, "DELETE FROM dumps WHERE id = ?", PARAMS(param_int(*id)),
                             err);
    return more;
}

static int sweep(const struct job_store *store, const struct templates *templates,
                 const char *newest_path, int64_t pulse, struct error *err)
{
    struct request *req = store->req;
    const int64_t began_ms = clock_wall_ms();
    const struct template_query query = { &sacct_files_source, templates, NULL, TEMPLATE_ALL };
    struct dated_files files = { 0 };
    if (template_find_all(req, &query, &files, err) < 0)
        return -1;

    struct map paths = { 0 };
    const struct dated_file *newest = NULL;
    vec_each(const struct dated_file, file, &files) {
        const int known = is_indexed(store, file, err);
        if (known < 0 || (!known && load(store, file, err) < 0))
            return -1;
        map_intern(req->arena, &paths, slice_of(file->path), 0);
        if (!newest || file->status.st_mtime >= newest->status.st_mtime)
            newest = file;
    }
    if (forget_others(store, &paths, err) < 0)
        return -1;

    /* The pulse must be from before the sweep, so one of another file cannot be kept. */
    if (newest && (!newest_path || strcmp(newest->path, newest_path) != 0))
        pulse = UNTRUSTED;
    return index_run(
        store->index, "REPLACE INTO sweep VALUES (1, ?, ?, ?)",
        PARAMS(param_int(began_ms), param_int(pulse), param_text(newest ? newest->path : NULL)),
        err);
}

static int refresh(const struct job_store *store, const struct templates *templates, bool is_forced,
                   struct error *err)
{
    sqlite3_stmt *select =
        index_query(store->index, "SELECT at_ms, pulse, newest_path FROM sweep", NULL, err);
    const int was_swept = index_step(store->index, select, err);
    if (was_swept < 0)
        return -1;
    const int64_t at_ms = was_swept ? sqlite3_column_int64(select, 0) : 0;
    const int64_t last_pulse = was_swept ? sqlite3_column_int64(select, 1) : UNTRUSTED;
    const char *newest_path = was_swept ? job_store_text(store, select, 2) : NULL;
    sqlite3_reset(select);

    int64_t pulse;
    if (take_pulse(store->req, templates, newest_path, &pulse, err) < 0)
        return -1;
    if (!is_forced && pulse != UNTRUSTED && pulse == last_pulse &&
        job_store_is_recent(at_ms, store->req->config->live_ttl_ms / 2))
        return 0;
    return sweep(store, templates, newest_path, pulse, err);
}

int dump_index_sweep(const struct job_store *store, const struct templates *templates,
                     struct error *err)
{
    return refresh(store, templates, true, err);
}

/* Dumps hold clock times, so the zone is part of what they say. */
static struct slice identity_of(struct request *req, const struct templates *templates)
{
    const int32_t offsets_s[] = { zone_offset_s(1704067200), zone_offset_s(1719792000) };
    struct names parts = { 0 };
    names_add(req->arena, &parts,
              arena_printf(req->arena, "%s %d %d",
                           req->config->timezone ? req->config->timezone : "", offsets_s[0],
                           offsets_s[1]));
    vec_each(const struct template, template, templates) {
        names_add(req->arena, &parts, template->key ? template->key : "");
        names_add(req->arena, &parts, template->pattern);
    }
    return slice_of(names_join(req->arena, &parts, "\n"));
}

int dump_index_open(struct request *req, const struct templates *templates, struct job_store *store,
                    struct error *err)
{
    *store = (struct job_store){ req, *request_local(req, "sacct index") };
    if (store->index)
        return 0;
    if (job_store_open(store, req, "sacct", identity_of(req, templates), schema, err) < 0 ||
        refresh(store, templates, false, err) < 0)
        return -1;
    *request_local(req, "sacct index") = store->index;
    return 0;
}
