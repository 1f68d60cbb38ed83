#include "resolvers/catalog/store.h"

#include "connectors/darshan/suffix.h"
#include "resolvers/analysis/command_line.h"
#include "resolvers/catalog/summary.h"
#include "resolvers/request/accounts.h"
#include "resolvers/request/lock.h"

#include <inttypes.h>

static const char schema[] =
    "CREATE TABLE roots (id INTEGER PRIMARY KEY, swept_ms INTEGER);"

    /* `stale` counts the sweeps that found a change, so that a reader can tell whether another came
     * while it was at work. `day` is set in and below YYYY/M/D. */
    "CREATE TABLE folders ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, root INTEGER, parent INTEGER, path TEXT,"
    "  trusted_length INTEGER, depth INTEGER, day INTEGER, stale INTEGER DEFAULT 1,"
    "  fingerprint INTEGER DEFAULT 0, read_ms INTEGER DEFAULT 0, entries INTEGER DEFAULT 0,"
    "  is_hidden INTEGER DEFAULT 0, problem TEXT, is_required INTEGER, checked_ms INTEGER,"
    "  UNIQUE (root, path));"
    "CREATE INDEX folders_by_day ON folders (root, day);"
    "CREATE INDEX folders_by_parent ON folders (parent);"
    "CREATE INDEX stale_folders ON folders (root, day) WHERE stale > 0;"
    "CREATE INDEX bad_folders ON folders (root) WHERE problem IS NOT NULL;"

    "CREATE TABLE logs ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, folder INTEGER, name TEXT, inode INTEGER,"
    "  size INTEGER, fingerprint INTEGER, digest INTEGER, arrived INTEGER, flags INTEGER,"
    "  problem TEXT, problem_code INTEGER, jobid INTEGER, uid INTEGER, named TEXT, nprocs INTEGER,"
    "  filed INTEGER, start INTEGER, end INTEGER, walltime INTEGER, exe TEXT, version TEXT,"
    "  modules INTEGER, partial INTEGER, system TEXT, path TEXT, start_digest INTEGER, app TEXT,"
    "  mtime INTEGER, checked INTEGER, UNIQUE (folder, name));"
    "CREATE INDEX jobless_problems ON logs (folder) WHERE problem IS NOT NULL AND jobid IS NULL;"
    "CREATE INDEX logs_by_job ON logs (jobid);"
    "CREATE INDEX scripts_by_job ON logs (jobid, uid, start, app) WHERE" LOG_IS_SCRIPT ";"
    "CREATE INDEX logs_by_app ON logs (app, filed) WHERE app IS NOT NULL;"
    "CREATE INDEX logs_by_time ON logs (filed);"
    "CREATE INDEX logs_by_owner ON logs (uid, named, filed);"
    "CREATE INDEX logs_by_name ON logs (named, uid);"

    "CREATE TRIGGER folder_gone AFTER DELETE ON folders"
    "  BEGIN DELETE FROM logs WHERE folder IN (old.id, -old.id); END;"
    "CREATE TRIGGER log_gone AFTER DELETE ON logs"
    "  BEGIN DELETE FROM summaries WHERE log = old.id; END;";

/* The LOG_ conditions of store.h know these values. */
enum log_flag {
    IS_DATED = 1,
    IS_SETTLED = 2,
    HAS_TRUSTED_OWNER = 4,
    IS_REFUSED = 8,
    IS_COMPRESSED = 16,
    IS_LINK = 32,
    IS_CONFIGURED = 64,
    IS_SCRIPT = 128,
    LACKS_SCRIPT = 256,
};

/* Sites that share a cache each get a database, which outlasts changes to their other keys. */
static const char *database_name(const struct catalog *catalog)
{
    /* The offsets of a January and a July stand for the machine's zone, if the config has none. */
    const int32_t offsets_s[] = { zone_offset_s(1704067200), zone_offset_s(1719792000) };
    uint64_t hash = hash_bytes(SLICE_OF_OBJECT(offsets_s), 0);
    hash = hash_bytes(slice_of(catalog->req->config->timezone), hash);
    vec_each(const struct catalog_root, root, &catalog->roots) {
        hash = hash_bytes(slice_of(root->template.key), hash + root->is_index);
        hash = hash_bytes(slice_of(root->template.pattern), hash + root->is_template);
    }
    return arena_printf(catalog->req->arena, "darshan-%016" PRIx64, hash);
}

/* The index's file is named by a hash of this text. Its comments name the packed numbers and the
 * bits of `modules`, so a build that orders either differently starts a new index. */
static const char *full_schema(struct arena *arena)
{
    return arena_printf(
        arena,
        "CREATE TABLE summaries (log INTEGER PRIMARY KEY, packed BLOB /* %s */); /* %s */ %s",
        summary_packed_fields(arena), catalog_module_keys(arena, UINT32_MAX), schema);
}

static void close_lock(void *catalog)
{
    store_unlock(catalog);
}

struct catalog *catalog_of(struct request *req, struct error *err)
{
    struct catalog *catalog = *request_local(req, "catalog");
    if (catalog)
        return catalog;

    catalog = arena_new(req->arena, struct catalog);
    *catalog = (struct catalog){ .req = req, .lock_fd = -1 };
    catalog->opened_ms = clock_wall_ms();
    catalog->current_from_ms = catalog->opened_ms - req->config->live_ttl_ms;
    catalog_roots(req->arena, req->config, &catalog->roots);
    catalog->index = index_open(req->cache, database_name(catalog), full_schema(req->arena), err);
    if (!catalog->index)
        return NULL;
    arena_defer(req->arena, close_lock, catalog);
    *request_local(req, "catalog") = catalog;
    return catalog;
}

int store_lock(struct catalog *catalog, const struct catalog_root *root, int64_t key,
               struct error *err)
{
    return request_lock(catalog->req, &darshan_source, root->template.key, root->template.pattern,
                        (uint64_t)key, &catalog->lock_fd, err);
}

void store_unlock(struct catalog *catalog)
{
    close_fd(&catalog->lock_fd);
}

struct catalog_log catalog_log_blank(void)
{
    return (struct catalog_log){
        .size_bytes = MISSING,
        .jobid = MISSING,
        .uid = MISSING,
        .nprocs = MISSING,
        .start_s = MISSING,
        .end_s = MISSING,
        .walltime_s = MISSING,
        .filed_s = MISSING,
        .mtime_s = MISSING,
    };
}

const char *catalog_base_name(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

const char *catalog_own_app(struct arena *arena, const char *command)
{
    const struct slice program = command_line_program(slice_of(command));
    return program.size ? slice_dup(arena, program) : NULL;
}

const char *catalog_script(const struct catalog_log *log)
{
    return slice_is(slice_of(log->app), catalog_base_name(log->exe)) ? NULL : log->app;
}

static const char *name_without_account(struct arena *arena, int64_t uid, const char *named)
{
    if (named && *named)
        return arena_strdup(arena, named);
    return uid < 0 ? NULL : arena_printf(arena, "%" PRId64, uid);
}

const char *catalog_user_name(struct request *req, struct arena *arena, int64_t uid,
                              const char *named)
{
    const char *name;
    struct error err;
    if (account_name(arena, uid, &name, &err) < 0)
        request_do_without(req, &err);
    return name ? name : name_without_account(arena, uid, named);
}

int catalog_is_user(const char *user, int64_t uid, const char *named, struct error *err)
{
    /* Most are ruled out without asking the user database about each of a site's thousands. */
    int64_t account, number;
    if (account_uid(user, &account, err) < 0)
        return -1;
    if (!slice_is(slice_of(named), user) && uid != account &&
        !(slice_to_i64(slice_of(user), &number) && number == uid))
        return 0;

    AUTO_ARENA struct arena scratch = { 0 };
    const char *name;
    if (account_name(&scratch, uid, &name, err) < 0)
        return -1;
    return slice_is(slice_of(name ? name : name_without_account(&scratch, uid, named)), user);
}

uint64_t catalog_fingerprint(const struct stat *st)
{
    /* Not the device, whose number can change when a file system is mounted again. */
    const int64_t facts[] = { (int64_t)st->st_ino, st->st_size,        st->st_mtim.tv_sec,
                              st->st_mtim.tv_nsec, st->st_ctim.tv_sec, st->st_ctim.tv_nsec };
    return hash_bytes(SLICE_OF_OBJECT(facts), 0) | 1;
}

/* The columns of SELECT_LOGS. */
enum log_column {
    AT_ROW,
    AT_FOLDER,
    AT_ROOT,
    AT_FOLDER_PATH,
    AT_TRUSTED_LENGTH,
    AT_NAME,
    AT_SIZE,
    AT_FINGERPRINT,
    AT_DIGEST,
    AT_ARRIVED,
    AT_FLAGS,
    AT_PROBLEM,
    AT_PROBLEM_CODE,
    AT_JOBID,
    AT_UID,
    AT_NAMED,
    AT_NPROCS,
    AT_FILED,
    AT_START,
    AT_END,
    AT_WALLTIME,
    AT_EXE,
    AT_VERSION,
    AT_MODULES,
    AT_PARTIAL,
    AT_SYSTEM,
    AT_INDEXED_PATH,
    AT_START_DIGEST,
    AT_APP,
    AT_MTIME,
    AT_CHECKED,
};

/* The index on owners is walked by comparing, in which NULL takes no part. */
static int64_t stored_uid(int64_t uid)
{
    return uid == MISSING ? -1 : uid;
}

static struct catalog_log read_log(struct arena *arena, sqlite3_stmt *row)
{
    const int flags = sqlite3_column_int(row, AT_FLAGS);
    const int64_t uid = column_int(row, AT_UID);
    struct catalog_log log = {
        .name = column_text(arena, row, AT_NAME),
        .system = column_text(arena, row, AT_SYSTEM),
        .size_bytes = column_int(row, AT_SIZE),
        .problem = column_text(arena, row, AT_PROBLEM),
        .problem_code = sqlite3_column_int(row, AT_PROBLEM_CODE),
        .jobid = column_int(row, AT_JOBID),
        .uid = uid < 0 ? MISSING : uid,
        .nprocs = column_int(row, AT_NPROCS),
        .start_s = column_int(row, AT_START),
        .end_s = column_int(row, AT_END),
        .walltime_s = column_int(row, AT_WALLTIME),
        .exe = column_text(arena, row, AT_EXE),
        .app = column_text(arena, row, AT_APP),
        .version = column_text(arena, row, AT_VERSION),
        .modules = (uint32_t)sqlite3_column_int64(row, AT_MODULES),
        .partial = (uint32_t)sqlite3_column_int64(row, AT_PARTIAL),
        .indexed_path = column_text(arena, row, AT_INDEXED_PATH),
        .row = column_int(row, AT_ROW),
        .folder = column_int(row, AT_FOLDER),
        .filed_s = column_int(row, AT_FILED),
        .mtime_s = column_int(row, AT_MTIME),
        .checked_s = column_int(row, AT_CHECKED),
        .arrived_ns = column_int(row, AT_ARRIVED),
        .fingerprint = (uint64_t)sqlite3_column_int64(row, AT_FINGERPRINT),
        .digest = (uint64_t)sqlite3_column_int64(row, AT_DIGEST),
        .start_digest = (uint64_t)sqlite3_column_int64(row, AT_START_DIGEST),
        .trusted_length = (size_t)sqlite3_column_int64(row, AT_TRUSTED_LENGTH),
        .is_dated = flags & IS_DATED,
        .is_settled = flags & IS_SETTLED,
        .has_trusted_owner = flags & HAS_TRUSTED_OWNER,
        .is_refused = flags & IS_REFUSED,
        .is_compressed = flags & IS_COMPRESSED,
        .is_link = flags & IS_LINK,
        .is_configured = flags & IS_CONFIGURED,
    };
    return log;
}

/* A log keeps its name when it is compressed in place. */
static void set_path(struct arena *arena, struct catalog_log *log, const char *folder)
{
    log->path = log->is_configured ? arena_strdup(arena, folder)
                                   : arena_printf(arena, "%s/%s", folder, log->name);
    if (log->is_compressed || log->problem)
        log->name = slice_dup(arena, darshan_uncompressed_name(slice_of(log->name)));
}

int store_load_logs(struct catalog *catalog, struct arena *arena, sqlite3_stmt *query,
                    struct catalog_logs *logs, struct error *err)
{
    int more;
    while ((more = index_step(catalog->index, query, err)) > 0) {
        const size_t root = (size_t)sqlite3_column_int64(query, AT_ROOT);
        struct catalog_log log = read_log(arena, query);
        if (root >= catalog->roots.count || !log.name)
            continue;
        log.user = catalog_user_name(catalog->req, arena, log.uid, peek_text(query, AT_NAMED));
        if (catalog->roots.items[root].is_index)
            log.name = catalog_base_name(log.name); /* without the serial number before it */
        else
            set_path(arena, &log, peek_text(query, AT_FOLDER_PATH));
        *vec_push(arena, logs) = log;
    }
    return more;
}

int store_drop_log(struct catalog *catalog, int64_t folder, const char *name, struct error *err)
{
    return index_run(catalog->index, "DELETE FROM logs WHERE folder = ? AND name = ?",
                     PARAMS(param_int(folder), param_text(name)), err);
}

int store_put_log(struct catalog *catalog, struct catalog_log *log, int64_t inode,
                  struct error *err)
{
    const int flags =
        (log->is_dated ? IS_DATED : 0) | (log->is_settled ? IS_SETTLED : 0) |
        (log->has_trusted_owner ? HAS_TRUSTED_OWNER : 0) | (log->is_refused ? IS_REFUSED : 0) |
        (log->is_compressed ? IS_COMPRESSED : 0) | (log->is_link ? IS_LINK : 0) |
        (log->is_configured ? IS_CONFIGURED : 0) | (catalog_script(log) ? IS_SCRIPT : 0) |
        (log->exe && !log->app ? LACKS_SCRIPT : 0);
    const char *app = log->app ? log->app : catalog_base_name(log->exe);
    const struct param *params =
        PARAMS(param_int(log->folder), param_text(log->name), param_int(inode),
               param_int(log->size_bytes), param_bits(log->fingerprint), param_bits(log->digest),
               param_int(log->arrived_ns), param_int(flags), param_text(log->problem),
               param_int(log->problem_code), param_int(log->jobid), param_int(stored_uid(log->uid)),
               param_text(log->user ? log->user : ""), param_int(log->nprocs),
               param_int(log->filed_s), param_int(log->start_s), param_int(log->end_s),
               param_int(log->walltime_s), param_text(log->exe), param_text(log->version),
               param_int(log->modules), param_int(log->partial), param_text(log->system),
               param_text(log->indexed_path), param_bits(log->start_digest), param_text(app),
               param_int(log->mtime_s), param_int(catalog->req->now_s));
    if (store_drop_log(catalog, log->folder, log->name, err) < 0 ||
        index_run(catalog->index,
                  "INSERT INTO logs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
                  " ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  params, err) < 0)
        return -1;
    log->row = sqlite3_last_insert_rowid(index_db(catalog->index));
    return 0;
}
