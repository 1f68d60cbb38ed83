/* Which dumps there are, and which of them have to be read. */
#include "resolvers/jobs/dump_index.h"

#include "resolvers/files/dated_name.h"
#include "resolvers/jobs/dump_load.h"
#include "resolvers/jobs/dump_renames.h"
#include "resolvers/request/subrequest.h"

/* Most questions are about these days, so their dumps are listed without the older ones. */
#define RECENT_DAYS 45
#define READ_ATTEMPTS 3 /* when dumps are renamed while they are being read */

static const char schema[] =
    "CREATE TABLE files (path PRIMARY KEY, key, dated_s, dated_end_s, mtime_s, dump INTEGER UNIQUE,"
    "                    is_stale DEFAULT 1);"
    "CREATE INDEX files_in_order ON files (dated_s, mtime_s, path);"
    "CREATE INDEX files_by_end ON files (dated_end_s, mtime_s);"
    "CREATE INDEX files_by_mtime ON files (mtime_s, dated_end_s);"
    "CREATE INDEX stale_files ON files (dated_end_s) WHERE is_stale;"
    "CREATE TABLE listings (is_whole PRIMARY KEY, from_s, at_ms, probe);"

    "CREATE TABLE dumps (id INTEGER PRIMARY KEY AUTOINCREMENT, read_s, stamp, has_runs, first_s,"
    "                    last_s, last_end_s, newest_s, open_until_s, problem_code, problem, note,"
    "                    bookmark, bookmark_state, bookmark_note, inode, version);"
    "CREATE INDEX dumps_by_inode ON dumps (inode);"
    "CREATE INDEX dumps_with_problems ON dumps (id) WHERE problem IS NOT NULL;"
    "CREATE TABLE contents (kind, value, dump INTEGER, PRIMARY KEY (kind, value, dump))"
    "    WITHOUT ROWID;"
    "CREATE INDEX contents_by_dump ON contents (dump);"

    /* `offset` is where in the file the reading began that gave the row. */
    "CREATE TABLE runs (dump INTEGER, offset INTEGER, number INTEGER, raw INTEGER, owner,"
    "                   moment_s INTEGER, start_s INTEGER, until_s INTEGER, run, steps);"
    "CREATE INDEX runs_by_number ON runs (number, raw);"
    "CREATE INDEX runs_by_raw ON runs (raw) WHERE raw != number;"
    "CREATE INDEX runs_by_moment ON runs (dump, moment_s);"
    "CREATE INDEX runs_by_time ON runs (dump, until_s, start_s);"
    "CREATE INDEX runs_by_owner ON runs (dump, owner);"
    "CREATE INDEX appended_runs ON runs (dump, offset) WHERE offset > 0;"

    "CREATE TRIGGER file_gone AFTER DELETE ON files BEGIN"
    "    DELETE FROM dumps WHERE id = old.dump;"
    "END;"
    "CREATE TRIGGER file_read_again AFTER UPDATE OF dump ON files WHEN new.dump != old.dump BEGIN"
    "    DELETE FROM dumps WHERE id = old.dump;"
    "END;"
    "CREATE TRIGGER dump_gone AFTER DELETE ON dumps BEGIN"
    "    DELETE FROM runs WHERE dump = old.id;"
    "    DELETE FROM contents WHERE dump = old.id;"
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

/* Noticing changes. */

/* Returns 1 if the file was taken to be current, and is not. `st` is NULL if it is gone. */
static int mark_if_stale(const struct dump_index *dumps, const char *path, const struct stat *st,
                         struct error *err)
{
    const int has_changed = index_run(
        dumps->index,
        "SELECT 1 FROM files CROSS JOIN dumps ON id = dump WHERE path = ? AND NOT is_stale"
        " AND (stamp != ? OR (problem IS NOT NULL AND read_s <= ?))",
        PARAMS(param_text(path), param_int(st ? dump_stamp(st) : DUMP_UNTRUSTED),
               param_int(dumps->req->now_s - DUMP_RETRY_S)),
        err);
    if (has_changed > 0 && index_run(dumps->index, "UPDATE files SET is_stale = 1 WHERE path = ?",
                                     PARAMS(param_text(path)), err) < 0)
        return -1;
    return has_changed;
}

int dump_index_check(struct dump_index *dumps, const char *path, struct error *err)
{
    if (!map_add(dumps->req->arena, &dumps->checked, slice_of(path)))
        return 0;
    struct stat st;
    const int exists = request_stat(dumps->req, dumps->format->source, path, &st, err);
    return exists < 0 ? -1 : mark_if_stale(dumps, path, exists ? &st : NULL, err);
}

/* A hash of the few files and folders that change when a dump is added. */
struct change_probe {
    struct dump_index *dumps;
    uint64_t hash;
    bool is_fresh;
};

/* A file that only grows leaves the hash as it is. */
static int probe_path(struct change_probe *probe, const char *path, struct error *err)
{
    struct dump_index *dumps = probe->dumps;
    if (!map_add(dumps->req->arena, &dumps->checked, slice_of(path)))
        return 1;
    struct stat st;
    const int exists = request_stat(dumps->req, dumps->format->source, path, &st, err);
    if (exists <= 0)
        return exists;
    const bool is_folder = S_ISDIR(st.st_mode);
    const int64_t stamp = is_folder ? dump_stamp(&st) : st.st_size > 0;
    probe->hash = hash_bytes(SLICE_OF_OBJECT(stamp), probe->hash);
    probe->is_fresh |= is_folder && request_mtime_is_fresh(dumps->req, &st);
    return !is_folder && mark_if_stale(dumps, path, &st, err) < 0 ? -1 : 1;
}

/* Adds the path that a dump of that time would have, and the folders that a new one would change:
 * for /d/%Y/%m/x.txt they are /d, /d/2018 and /d/2018/01. */
static int probe_template(struct change_probe *probe, const char *pattern, int64_t at_s,
                          struct error *err)
{
    struct arena *arena = probe->dumps->req->arena;
    const char *path = dated_name_fill(arena, pattern, at_s);
    const size_t fixed = strcspn(pattern, "%*?[\\");
    size_t end = fixed;
    while (pattern[fixed] && end > 0 && pattern[end] != '/')
        end--;

    for (const size_t size = strlen(path); end <= size; end += 1 + strcspn(path + end + 1, "/")) {
        const struct slice part = { path, MAX(end, 1) };
        const int exists = dated_name_has_wildcard(part)
                               ? 0
                               : probe_path(probe, dated_name_unquote(slice_dup(arena, part)), err);
        if (exists <= 0 || end == size)
            return MIN(exists, 0);
    }
    return 0;
}

static int probe_for_changes(struct dump_index *dumps, struct error *err)
{
    const struct request *req = dumps->req;
    struct change_probe probe = { dumps };
    vec_each(const struct template, template, dump_templates(dumps->format, req->config))
        if (probe_template(&probe, template->pattern, req->now_s, err) < 0 ||
            probe_template(&probe, template->pattern, req->now_s - DAY_S, err) < 0)
            return -1;
    dumps->probe = probe.is_fresh ? DUMP_UNTRUSTED : (int64_t)(probe.hash >> 1) | 1;
    return 0;
}

/* Listing. */

static int store_file(const struct dump_index *dumps, const struct dated_file *file,
                      struct error *err)
{
    if (index_run(dumps->index,
                  "INSERT INTO files (path, key, dated_s, dated_end_s, mtime_s)"
                  " VALUES (?, ?, ?, ?, ?5)"
                  " ON CONFLICT (path) DO UPDATE SET mtime_s = ?5 WHERE mtime_s != ?5",
                  PARAMS(param_text(file->path), param_text(file->key),
                         param_int(MAX(file->start_s, -1)), param_int(file->end_s),
                         param_int(file->status.st_mtime)),
                  err) < 0)
        return -1;
    return mark_if_stale(dumps, file->path, &file->status, err);
}

/* Deletes the files in `dates` that are gone, and what a reader left that was killed long ago. */
static int delete_missing(const struct dump_index *dumps, struct window dates,
                          const struct dated_files *files, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct map found = { 0 };
    vec_each(const struct dated_file, file, files)
        map_add(&scratch, &found, slice_of(file->path));

    struct names gone = { 0 };
    sqlite3_stmt *select = index_query(dumps->index, "SELECT path FROM files WHERE" IN_DATES,
                                       PARAMS(DATES(dates)), err);
    int status;
    while ((status = index_step(dumps->index, select, err)) > 0)
        if (map_find(&found, slice_of(peek_text(select, 0))) == MAP_ABSENT)
            names_add(&scratch, &gone, column_text(&scratch, select, 0));
    for (size_t i = 0; i < gone.count && status == 0; i++)
        status = index_run(dumps->index, "DELETE FROM files WHERE path = ?",
                           PARAMS(param_text(gone.items[i])), err);
    if (status < 0)
        return -1;
    return index_run(dumps->index, "DELETE FROM dumps WHERE stamp IS NULL AND read_s < ?",
                     PARAMS(param_int(dumps->req->now_s - DAY_S)), err);
}

static int store_listing(const struct dump_index *dumps, struct window dates,
                         const struct dated_files *files, int64_t began_ms, struct error *err)
{
    vec_each(const struct dated_file, file, files)
        if (store_file(dumps, file, err) < 0)
            return -1;
    if (dump_follow_renames(dumps, files, err) < 0 || delete_missing(dumps, dates, files, err) < 0)
        return -1;
    return index_run(dumps->index, "REPLACE INTO listings VALUES (?1 IS NULL, ?1, ?, ?)",
                     PARAMS(param_int(dates.start_s), param_int(began_ms), param_int(dumps->probe)),
                     err);
}

/* The answer does not come to depend on each file listed, or checking it would cost as much as
 * listing them again. */
static int list_files(struct dump_index *dumps, int64_t from_s, struct error *err)
{
    const int64_t began_ms = clock_wall_ms();
    const int64_t recent_s = dumps->req->now_s - (int64_t)RECENT_DAYS * DAY_S;
    const struct window dates = { from_s >= recent_s ? recent_s : MISSING, INT64_MAX };
    const struct template_query query = { dumps->format->source,
                                          dump_templates(dumps->format, dumps->req->config), NULL,
                                          TEMPLATE_ALL };
    AUTO_SUBREQUEST struct subrequest sub = { dumps->req };
    struct dated_files files = { 0 };
    if (template_find(subrequest_begin(&sub), &query, dates, &files, err) < 0 ||
        INDEX_TRANSACTION(dumps->index, store_listing(dumps, dates, &files, began_ms, err), err) <
            0)
        return -1;
    *sub.req->deps = NO_DEPS(&sub.arena);
    dumps->listed_from_s = dates.start_s;
    return 0;
}

int dump_index_list(struct dump_index *dumps, int64_t from_s, struct error *err)
{
    if (dumps->listed_from_s <= from_s)
        return 0;
    sqlite3_stmt *select = index_query(
        dumps->index,
        "SELECT from_s, at_ms FROM listings WHERE (is_whole OR from_s <= ?) AND probe = ?"
        " ORDER BY at_ms DESC",
        PARAMS(param_int(from_s),
               param_int(dumps->probe == DUMP_UNTRUSTED ? MISSING : dumps->probe)),
        err);
    const int found = index_step(dumps->index, select, err);
    const int64_t at_ms = found > 0 ? column_int(select, 1) : 0;
    const bool is_recent = job_store_is_recent(at_ms, dumps->req->config->live_ttl_ms);
    if (is_recent) {
        dumps->listed_from_s = column_int(select, 0);
        request_is_live_since(dumps->req, clock_wall_ms() - at_ms);
    }
    sqlite3_reset(select);
    return found < 0 ? -1 : is_recent ? 0 : list_files(dumps, from_s, err);
}

int dump_index_list_again(struct dump_index *dumps, struct error *err)
{
    return list_files(dumps, dumps->listed_from_s, err);
}

/* Reading. */

/* The start of a query for files to read. The next column says whether their runs are wanted. */
#define SELECT_FILES "SELECT path, key, dated_s, dated_end_s,"

/* Which dumps a question needs the runs of, among those in its `dates`. */
struct need {
    struct window dates;
    struct window named; /* those named for this time are sure to be needed */
    const char *sql;     /* picks the others by their outlines; may be NULL */
    const struct param *params;
};

/* Reads the files that `select` gives, apart from those in `skipped`. Returns 0 if one is gone. */
static int read_files(struct dump_index *dumps, sqlite3_stmt *select, const struct map *skipped,
                      struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    VEC(struct dump_file) files = { 0 };
    int more;
    while ((more = index_step(dumps->index, select, err)) > 0)
        if (map_find(skipped, slice_of(peek_text(select, 0))) == MAP_ABSENT)
            *vec_push(&scratch, &files) = (struct dump_file){
                .path = column_text(&scratch, select, 0),
                .key = column_text(&scratch, select, 1),
                .dates = { column_int(select, 2), column_int(select, 3) },
                .wants_runs = sqlite3_column_int(select, 4),
            };
    if (more < 0)
        return -1;
    vec_each(const struct dump_file, file, &files) {
        const int exists = dump_load(dumps, file, err);
        if (exists <= 0)
            return exists;
        map_add(dumps->req->arena, &dumps->read, slice_of(file->path));
        map_add(dumps->req->arena, &dumps->checked, slice_of(file->path));
    }
    return 1;
}

/* A file that has only just been written stays stale, but each request reads it only once. */
static int try_to_meet(struct dump_index *dumps, const struct need *need, struct error *err)
{
    sqlite3_stmt *stale =
        index_query(dumps->index,
                    SELECT_FILES " dated_s >= 0 AND dated_end_s > ?3 AND dated_s < ?4"
                                 " FROM files INDEXED BY stale_files WHERE is_stale AND" IN_DATES
                                 "ORDER BY dated_end_s DESC",
                    PARAMS(DATES(need->dates), DATES(need->named)), err);
    const int status = read_files(dumps, stale, &dumps->read, err);
    if (status <= 0 || !need->sql)
        return status;
    return read_files(dumps, index_query(dumps->index, need->sql, need->params, err),
                      &(struct map){ 0 }, err);
}

/* A listing may be older than the compressing of a dump, which gives it another name. */
static int meet(struct dump_index *dumps, const struct need *need, struct error *err)
{
    if (dump_index_list(dumps, need->dates.start_s, err) < 0)
        return -1;
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        const int status = try_to_meet(dumps, need, err);
        if (status != 0)
            return MIN(status, 0);
        if (dump_index_list_again(dumps, err) < 0)
            return -1;
    }
    return fail(err, EIO, "the files of %s keep being removed while they are read",
                dumps->format->source->name);
}

int dump_index_outline(struct dump_index *dumps, struct window dates, struct error *err)
{
    return meet(dumps, &(struct need){ dates }, err);
}

int dump_index_read_window(struct dump_index *dumps, struct window dates, struct window window,
                           struct error *err)
{
    const struct need need = {
        dates, window,
        SELECT_FILES " 1 FROM files CROSS JOIN dumps ON id = dump WHERE" IN_DATES
                     "AND NOT has_runs AND last_s > ?3 AND first_s < ?4 ORDER BY dated_end_s DESC",
        PARAMS(DATES(dates), DATES(window))
    };
    return meet(dumps, &need, err);
}

int dump_index_read_all(struct dump_index *dumps, struct window dates, struct error *err)
{
    const struct need need = { dates, dates,
                               SELECT_FILES " 1 FROM files CROSS JOIN dumps ON id = dump"
                                            " WHERE" IN_DATES "AND NOT has_runs",
                               PARAMS(DATES(dates)) };
    return meet(dumps, &need, err);
}

int dump_index_read_job(struct dump_index *dumps, struct window dates, int64_t number,
                        struct error *err)
{
    const struct need need = {
        dates,
        .sql = SELECT_FILES " 1 FROM contents CROSS JOIN files USING (dump)"
                            " CROSS JOIN dumps ON id = files.dump"
                            " WHERE kind = ?3 AND value = ?4 AND NOT has_runs AND" IN_DATES,
        .params = PARAMS(DATES(dates), param_int(DUMP_BLOCK), param_int(dump_block(number))),
    };
    return meet(dumps, &need, err);
}

/* Opening. */

/* 1 if there is a dump. The one written last is the likeliest to change. */
static int check_newest(struct dump_index *dumps, int64_t from_s, struct error *err)
{
    if (dump_index_list(dumps, from_s, err) < 0)
        return -1;
    sqlite3_stmt *select = index_query(
        dumps->index, "SELECT path FROM files ORDER BY mtime_s DESC, dated_end_s DESC", NULL, err);
    const int found = index_step(dumps->index, select, err);
    const char *path = found > 0 ? column_text(dumps->req->arena, select, 0) : NULL;
    sqlite3_reset(select);
    return path && dump_index_check(dumps, path, err) < 0 ? -1 : found;
}

/* Dumps hold local times, so an index made in another zone is of no use. */
static const char *identity_of(struct request *req, const struct dump_format *format)
{
    const int32_t offsets_s[] = { zone_offset_s(1704067200), zone_offset_s(1719792000) };
    struct names parts = { 0 };
    names_add(req->arena, &parts,
              arena_printf(req->arena, "%zu %s %d %d", format->templates_offset,
                           req->config->timezone ? req->config->timezone : "", offsets_s[0],
                           offsets_s[1]));
    vec_each(const struct template, template, dump_templates(format, req->config)) {
        names_add(req->arena, &parts, template->key ? template->key : "");
        names_add(req->arena, &parts, template->pattern);
    }
    return names_join(req->arena, &parts, "\n");
}

struct dump_index *dump_index_open(struct request *req, const struct dump_format *format,
                                   struct error *err)
{
    const char *name = format->source->name;
    void **known =
        request_local(req, arena_printf(req->arena, "dump index %p", (const void *)format));
    if (*known)
        return *known;

    request_is_live(req);
    struct dump_index *dumps = arena_new(req->arena, struct dump_index);
    const char *identity = identity_of(req, format);
    *dumps = (struct dump_index){ req, format, job_store_open(req, name, identity, schema, err),
                                  .listed_from_s = INT64_MAX };
    if (!dumps->index || probe_for_changes(dumps, err) < 0)
        return NULL;
    int found = check_newest(dumps, req->now_s, err);
    if (found == 0)
        found = check_newest(dumps, MISSING, err);
    return found < 0 ? NULL : (*known = dumps);
}
