#include "resolvers/jobs/dump_index.h"

#include "resolvers/files/dated_name.h"
#include "resolvers/jobs/assemble.h"

#define BATCH_BYTES (8 * MIB) /* of records held in memory before they are written */
#define RETRY_S 600           /* for a dump that could not be read, though it has not changed */
#define QUIET_S (7 * DAY_S)   /* some job of any site starts or ends in this long */
#define UNTRUSTED 0           /* a stamp or probe that matches nothing */

static const char schema[] =
    "CREATE TABLE dumps (id INTEGER PRIMARY KEY AUTOINCREMENT, read_s, path UNIQUE, stamp, dated_s,"
    "                    dated_end_s, mtime_s, first_s, last_s, last_end_s, problem_code,"
    "                    problem, note);"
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
    "CREATE TABLE last_scan (id INTEGER PRIMARY KEY, at_ms, probe, newest_path);"
    "CREATE TRIGGER forget AFTER DELETE ON dumps BEGIN"
    "    DELETE FROM runs WHERE dump = old.id;"
    "    DELETE FROM days WHERE dump = old.id;"
    "    DELETE FROM users WHERE dump = old.id;"
    "END;";

const struct templates *dump_templates(const struct dump_format *format,
                                       const struct config *config)
{
    return (const void *)((const char *)config_of(config, format->source) +
                          format->templates_offset);
}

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
    const struct dump_index *dumps;
    const struct dated_file *file;
    int64_t id;        /* 0 until it has a row */
    int64_t written_s; /* the latest that the dump can have been made */
    int64_t newest_s;  /* of the times in it */
    int64_t open_s;    /* the first start of a run without an end */
    int64_t last_end_s;
    size_t untimed; /* runs of which it does not say when they started, or when they ended */
    struct window span;
    struct batch batch;
    struct notes notes;
    struct error problem; /* with no code if there is none */
    bool index_failed;
};

static void batch_reset(struct batch *batch)
{
    arena_free(&batch->arena);
    *batch = (struct batch){ 0 };
    batch->bytes = out_to_memory(&batch->arena);
}

static int write_row(struct loader *l, const struct row *row, struct error *err)
{
    const char *bytes = out_contents(&l->batch.bytes).data;
    return index_run(
        l->dumps->index, "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        PARAMS(param_int(l->id), param_int(row->number), param_int(row->raw),
               param_int(row->moment_s), param_int(row->start_s), param_int(row->until_s),
               param_blob((struct slice){ bytes + row->run_at, row->steps_at - row->run_at }),
               param_blob((struct slice){ bytes + row->steps_at, row->end_at - row->steps_at })),
        err);
}

static int write_batch(const struct dump_index *dumps, struct loader *l, struct error *err)
{
    if (l->id == 0) {
        if (index_run(dumps->index, "INSERT INTO dumps (read_s) VALUES (?)",
                      PARAMS(param_int(dumps->req->now_s)), err) < 0)
            return -1;
        l->id = sqlite3_last_insert_rowid(index_db(dumps->index));
    }
    vec_each(const struct row, row, &l->batch.rows)
        if (write_row(l, row, err) < 0)
            return -1;
    days_sort_unique(&l->batch.days);
    vec_each(const int32_t, day, &l->batch.days)
        if (index_run(dumps->index, "INSERT OR IGNORE INTO days VALUES (?, ?)",
                      PARAMS(param_int(l->id), param_int(*day)), err) < 0)
            return -1;
    vec_each(const char *const, user, &l->batch.users)
        if (index_run(dumps->index, "INSERT OR IGNORE INTO users VALUES (?, ?)",
                      PARAMS(param_int(l->id), param_text(*user)), err) < 0)
            return -1;
    return 0;
}

static bool is_untimed(const struct job_record *run)
{
    if (run->start_s != MISSING)
        return run->end_s == MISSING && job_record_is_over(run);
    const bool never_ran = run->nodes && !*run->nodes;
    return !never_ran && (run->phase != JOB_PHASE_UNKNOWN || run->elapsed_s > 0);
}

static void count_run(struct loader *l, const struct job_record *run, struct row *row)
{
    struct batch *batch = &l->batch;
    const int64_t moment_s = job_record_moment_s(run);
    row->moment_s = moment_s != MISSING ? moment_s : l->written_s;
    l->newest_s = MAX(MAX(l->newest_s, moment_s), MAX(run->start_s, run->end_s));
    l->last_end_s = MAX(l->last_end_s, run->end_s);
    l->untimed += is_untimed(run);
    if (run->start_s == MISSING)
        return;

    row->start_s = run->start_s;
    if (job_record_is_over(run)) {
        row->until_s = job_record_until_s(run, l->written_s);
        l->span.end_s = MAX(l->span.end_s, row->until_s);
        job_days_add(&batch->arena, &batch->days, run->start_s, row->until_s);
    } else {
        l->open_s = MIN(l->open_s, run->start_s);
    }
    l->span.start_s = MIN(l->span.start_s, run->start_s);

    if (run->user && map_add(&batch->arena, &batch->seen_users, slice_of(run->user)))
        names_add(&batch->arena, &batch->users, arena_strdup(&batch->arena, run->user));
}

static int add_record(void *context, const struct job_record *source, struct error *err)
{
    struct loader *l = context;
    struct batch *batch = &l->batch;
    if (out_contents(&batch->bytes).size > BATCH_BYTES) {
        l->index_failed = index_begin(l->dumps->index, err) < 0 ||
                          index_end(l->dumps->index, write_batch(l->dumps, l, err), err) < 0;
        /* Entering the source again shows the daemon that a long dump is not hanging. */
        if (l->index_failed ||
            request_enter(l->dumps->req, l->dumps->format->source, NULL, l->file->path, err) < 0)
            return -1;
        batch_reset(batch);
    }
    struct job_record record = *source;
    record.system = l->file->key ? l->file->key : record.system;
    const int64_t number = job_id_of(record.id).number;
    const int64_t raw = record.raw_id ? job_id_of(record.raw_id).number : number;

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

/* A row without records shows that the dump has the job, though it cannot be read. */
static int add_skipped(void *context, int64_t number, UNUSED struct error *err)
{
    struct batch *batch = &((struct loader *)context)->batch;
    const size_t at = out_contents(&batch->bytes).size;
    if (batch->rows.count * sizeof(struct row) < BATCH_BYTES)
        *vec_push(&batch->arena, &batch->rows) =
            (struct row){ number, number, MISSING, MISSING, MISSING, at, at, at };
    return 0;
}

/* A run without an end was running when the dump was made, and is assumed to run for a day more. An
 * mtime long after everything in the dump is that of a copy. */
static int write_last_batch(const struct dump_index *dumps, struct loader *l, struct error *err)
{
    if (l->open_s == INT64_MAX)
        return write_batch(dumps, l, err);
    const bool is_copy = l->written_s > l->newest_s + QUIET_S;
    const int64_t made_s = MAX(is_copy ? MISSING : l->written_s, l->newest_s + 1);
    l->span.end_s = MAX(l->span.end_s, made_s + DAY_S);
    job_days_add(&l->batch.arena, &l->batch.days, l->open_s, made_s);
    if (write_batch(dumps, l, err) < 0)
        return -1;
    return index_run(
        dumps->index,
        "UPDATE runs SET until_s = ? WHERE dump = ? AND until_s IS NULL AND start_s IS NOT NULL",
        PARAMS(param_int(made_s + DAY_S), param_int(l->id)), err);
}

/* Puts the dump's new rows in place of its old ones. A dump that failed keeps none of its runs. It
 * is listed under the day in its name, so that reading that day reports the failure. So is
 * a dump whose runs have no times. */
static int replace_dump(const struct dump_index *dumps, struct loader *l, struct error *err)
{
    if (l->problem.code) {
        if (index_run(dumps->index, "DELETE FROM dumps WHERE id = ?", PARAMS(param_int(l->id)),
                      err) < 0)
            return -1;
        l->id = 0;
        l->open_s = INT64_MAX;
        batch_reset(&l->batch);
    }
    if ((l->problem.code || (l->untimed > 0 && l->span.start_s == INT64_MAX)) &&
        l->file->start_s != MISSING)
        days_add(&l->batch.arena, &l->batch.days, day_of(l->file->start_s));
    if (write_last_batch(dumps, l, err) < 0 ||
        index_run(dumps->index, "DELETE FROM dumps WHERE path = ?",
                  PARAMS(param_text(l->file->path)), err) < 0)
        return -1;

    const struct stat *st = &l->file->status;
    const struct names *notes = &l->notes.lines;
    const int64_t stamp = request_mtime_is_fresh(dumps->req, st) ? UNTRUSTED : dump_stamp(st);
    return index_run(
        dumps->index,
        "UPDATE dumps SET stamp = ?2, dated_s = ?3, mtime_s = ?4, first_s = ?5,"
        " last_s = ?6, problem_code = ?7, problem = ?8, note = ?9, path = ?10,"
        " dated_end_s = ?11, last_end_s = ?12"
        " WHERE id = ?1",
        PARAMS(param_int(l->id), param_int(stamp), param_int(l->file->start_s),
               param_int(st->st_mtime), param_int(l->span.start_s), param_int(l->span.end_s),
               param_int(l->problem.code), param_text(l->problem.code ? l->problem.text : NULL),
               param_text(notes->count ? names_join(l->notes.arena, notes, "\n") : NULL),
               param_text(l->file->path), param_int(l->file->end_s), param_int(l->last_end_s)),
        err);
}

static int read_dump(struct loader *l, struct error *err)
{
    const int fd = request_open(l->dumps->req, l->dumps->format->source, l->file->path, err);
    AUTO_INPUT struct input *in = fd < 0 ? NULL : input_from_fd(fd, l->file->path, &l->notes, err);
    if (!in || l->dumps->format->read(in, (struct job_sink){ add_record, l, add_skipped }, err) < 0)
        return -1;
    if (l->untimed > 0)
        notes_add(
            &l->notes,
            "%s: %cthe dump lacks the Start or End of %zu job%s that ran, which lists by time "
            "therefore miss; dump with both columns",
            error_path(l->file->path).text, MARK_LOSS, l->untimed, l->untimed == 1 ? "" : "s");
    return 0;
}

static int load(const struct dump_index *dumps, const struct dated_file *file, struct error *err)
{
    struct loader l = { dumps,
                        file,
                        .written_s = MIN(file->status.st_mtime, file->end_s),
                        .newest_s = MISSING,
                        .open_s = INT64_MAX,
                        .last_end_s = MISSING,
                        .span = { INT64_MAX, INT64_MIN },
                        .notes = { dumps->req->arena } };
    batch_reset(&l.batch);

    int status = read_dump(&l, err);
    if (status < 0 && !l.index_failed && !error_is_outage(err)) {
        l.problem = *err;
        status = 0;
    }
    if (status == 0)
        status = index_begin(dumps->index, err);
    if (status == 0)
        status = index_end(dumps->index, replace_dump(dumps, &l, err), err);
    arena_free(&l.batch.arena);

    /* The question at hand may have nothing to do with this dump, so its answer has lost nothing.
     */
    vec_each(const char *const, note, &l.notes.lines) {
        const char *mark = strchrnul(*note, MARK_LOSS);
        request_note(dumps->req, "%.*s%s", (int)(mark - *note), *note, *mark ? mark + 1 : "");
    }
    return status;
}

/* Noticing changes. */

/* A hash of the few files and folders that change when a dump is added or the newest grows. */
struct change_probe {
    struct request *req;
    const struct source *source;
    struct names paths;
    uint64_t hash;
    bool is_fresh;
};

static int probe_path(struct change_probe *probe, const char *path, struct error *err)
{
    if (names_contain(&probe->paths, path))
        return 1;
    struct stat st;
    const int exists = request_stat(probe->req, probe->source, path, &st, err);
    if (exists <= 0)
        return exists;
    const int64_t stamp = dump_stamp(&st);
    names_add(probe->req->arena, &probe->paths, path);
    probe->hash = hash_bytes(SLICE_OF_OBJECT(stamp), probe->hash);
    probe->is_fresh |= request_mtime_is_fresh(probe->req, &st);
    return 1;
}

/* Adds the path that a dump of that time would have, and the folders that a new one would change:
 * for /d/%Y/%m/x.txt they are /d, /d/2018 and /d/2018/01. */
static int probe_template(struct change_probe *probe, const char *pattern, int64_t at_s,
                          struct error *err)
{
    const char *path = dated_name_fill(probe->req->arena, pattern, at_s);
    const size_t fixed = strcspn(pattern, "%*?[\\");
    size_t end = fixed;
    while (pattern[fixed] && end > 0 && pattern[end] != '/')
        end--;

    for (const size_t size = strlen(path); end <= size; end += 1 + strcspn(path + end + 1, "/")) {
        const struct slice part = { path, MAX(end, 1) };
        const int exists =
            dated_name_has_wildcard(part)
                ? 0
                : probe_path(probe, dated_name_unquote(slice_dup(probe->req->arena, part)), err);
        if (exists <= 0 || end == size)
            return MIN(exists, 0);
    }
    return 0;
}

/* What the probe examines is also all that an answer need depend on, besides the dumps that it came
 * from. */
static int probe_for_changes(const struct dump_index *dumps, const char *newest_path,
                             int64_t *result, struct error *err)
{
    struct request *req = dumps->req;
    struct change_probe probe = { req, dumps->format->source };
    const struct templates *templates = dump_templates(dumps->format, req->config);
    vec_each(const struct template, template, templates)
        if (probe_template(&probe, template->pattern, req->now_s, err) < 0 ||
            probe_template(&probe, template->pattern, req->now_s - DAY_S, err) < 0)
            return -1;
    if (newest_path && probe_path(&probe, newest_path, err) < 0)
        return -1;
    *result = probe.is_fresh ? UNTRUSTED : (int64_t)(probe.hash >> 1) | 1;
    return 0;
}

static int is_indexed(const struct dump_index *dumps, const struct dated_file *file,
                      struct error *err)
{
    return index_run(
        dumps->index,
        "SELECT 1 FROM dumps WHERE stamp = ? AND (problem IS NULL OR read_s > ?) AND path = ?",
        PARAMS(param_int(dump_stamp(&file->status)), param_int(dumps->req->now_s - RETRY_S),
               param_text(file->path)),
        err);
}

/* Deletes the rows of dumps that are gone, and of those whose reader was killed long ago. */
static int delete_missing(const struct dump_index *dumps, const struct map *paths,
                          struct error *err)
{
    VEC(int64_t) gone = { 0 };
    sqlite3_stmt *select =
        index_query(dumps->index, "SELECT id, path FROM dumps WHERE path IS NOT NULL OR read_s < ?",
                    PARAMS(param_int(dumps->req->now_s - DAY_S)), err);
    int more;
    while ((more = index_step(dumps->index, select, err)) > 0)
        if (map_find(paths, slice_of(peek_text(select, 1))) == MAP_ABSENT)
            *vec_push(dumps->req->arena, &gone) = sqlite3_column_int64(select, 0);
    vec_each(const int64_t, id, &gone)
        if (more == 0)
            more = index_run(dumps->index, "DELETE FROM dumps WHERE id = ?", PARAMS(param_int(*id)),
                             err);
    return more;
}

static int scan_all(const struct dump_index *dumps, const char *newest_path, int64_t probe,
                    struct error *err)
{
    struct request *req = dumps->req;
    const int64_t began_ms = clock_wall_ms();
    const struct template_query query = { dumps->format->source,
                                          dump_templates(dumps->format, req->config), NULL,
                                          TEMPLATE_ALL };
    struct dated_files files = { 0 };
    if (template_find_all(req, &query, &files, err) < 0)
        return -1;

    struct map paths = { 0 };
    const struct dated_file *newest = NULL;
    vec_each(const struct dated_file, file, &files) {
        const int known = is_indexed(dumps, file, err);
        if (known < 0 || (!known && load(dumps, file, err) < 0))
            return -1;
        map_add(req->arena, &paths, slice_of(file->path));
        if (!newest || file->status.st_mtime >= newest->status.st_mtime)
            newest = file;
    }
    if (delete_missing(dumps, &paths, err) < 0)
        return -1;

    /* The probe must date from before the scan, so it is of no use if another dump is newest. */
    if (newest && (!newest_path || strcmp(newest->path, newest_path) != 0))
        probe = UNTRUSTED;
    return index_run(
        dumps->index, "REPLACE INTO last_scan VALUES (1, ?, ?, ?)",
        PARAMS(param_int(began_ms), param_int(probe), param_text(newest ? newest->path : NULL)),
        err);
}

int dump_index_refresh(const struct dump_index *dumps, bool is_forced, struct error *err)
{
    sqlite3_stmt *select =
        index_query(dumps->index, "SELECT at_ms, probe, newest_path FROM last_scan", NULL, err);
    const int was_scanned = index_step(dumps->index, select, err);
    if (was_scanned < 0)
        return -1;
    const int64_t at_ms = was_scanned ? sqlite3_column_int64(select, 0) : 0;
    const int64_t last_probe = was_scanned ? sqlite3_column_int64(select, 1) : UNTRUSTED;
    const char *newest_path = was_scanned ? column_text(dumps->req->arena, select, 2) : NULL;
    sqlite3_reset(select);

    int64_t probe;
    if (probe_for_changes(dumps, newest_path, &probe, err) < 0)
        return -1;
    if (!is_forced && probe != UNTRUSTED && probe == last_probe &&
        job_store_is_recent(at_ms, dumps->req->config->live_ttl_ms / 2))
        return 0;
    return scan_all(dumps, newest_path, probe, err);
}

/* Dumps hold local times, so an index made in another zone is of no use. */
static const char *identity_of(struct request *req, const struct templates *templates)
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
    return names_join(req->arena, &parts, "\n");
}

int dump_index_open(struct request *req, const struct dump_format *format, struct dump_index *dumps,
                    struct error *err)
{
    const char *name = format->source->name;
    void **known = request_local(req, arena_printf(req->arena, "%s index", name));
    *dumps = (struct dump_index){ req, format, *known };
    if (dumps->index)
        return 0;
    const char *identity = identity_of(req, dump_templates(format, req->config));
    dumps->index = job_store_open(req, name, identity, schema, err);
    if (!dumps->index || dump_index_refresh(dumps, false, err) < 0)
        return -1;
    *known = dumps->index;
    return 0;
}
