#include "cache/index.h"

#include "common/map.h"
#include "common/vec.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#define BUSY_TIMEOUT_MS 20000

/* In WAL mode a power cut can lose the last additions, but not damage the rest. Only checkpoints
 * wait for the disk, so they come only every 32 MiB. */
static const char settings[] =
    "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8000;"
    "PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 67108864";

struct statement {
    const char *sql;
    sqlite3_stmt *prepared;
};

struct index {
    struct arena arena; /* holds this struct too */
    struct cache *cache;
    const char *name;
    const char *schema;
    const char *path;
    ino_t inode; /* 0 for a database in memory */
    sqlite3 *db;
    VEC(struct statement) statements;
    bool is_checked; /* in this request */
    int changes;     /* the connection's count when its last request ended; -1 before that */
    int failure;     /* the SQLite result that requires reopening, or 0 */
    struct index *next;
};

static void disconnect(struct index *index)
{
    vec_each(const struct statement, statement, &index->statements)
        sqlite3_finalize(statement->prepared);
    index->statements.count = 0;
    sqlite3_close_v2(index->db);
    index->db = NULL;
}

static bool is_damage(int result)
{
    return result == SQLITE_CORRUPT || result == SQLITE_NOTADB;
}

static bool is_write_failure(int result)
{
    return result == SQLITE_FULL || result == SQLITE_READONLY || result == SQLITE_CANTOPEN ||
           result == SQLITE_IOERR;
}

static ino_t inode_of(const char *path)
{
    struct stat st;
    return stat(path, &st) == 0 ? st.st_ino : 0;
}

static bool was_replaced(const struct index *index)
{
    return index->inode && inode_of(index->path) != index->inode;
}

/* By the path, because closing a descriptor of the file would drop SQLite's locks on it. */
static void mark_used(const struct index *index)
{
    utimensat(AT_FDCWD, index->path,
              (const struct timespec[]){ { 0, UTIME_NOW }, { 0, UTIME_OMIT } }, 0);
}

static void remove_files(struct index *index)
{
    unlink(index->path);
    unlink(arena_printf(&index->arena, "%s-wal", index->path));
    unlink(arena_printf(&index->arena, "%s-shm", index->path));
}

static int apply_schema(sqlite3 *db, const char *schema)
{
    sqlite3_stmt *version = NULL;
    int result = sqlite3_prepare_v2(db, "PRAGMA user_version", -1, &version, NULL);
    if (result == SQLITE_OK)
        result = sqlite3_step(version);
    const bool is_new = result == SQLITE_ROW && sqlite3_column_int(version, 0) == 0;
    sqlite3_finalize(version);
    if (!is_new)
        return result == SQLITE_ROW ? SQLITE_OK : result;

    /* An empty index is not worth waiting for the disk: one cut short is simply made again. */
    const char *const steps[] = { "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; BEGIN",
                                  schema, "PRAGMA user_version = 1; COMMIT" };
    result = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(steps) && result == SQLITE_OK; i++)
        result = sqlite3_exec(db, steps[i], NULL, NULL, NULL);
    return result;
}

static int connect_to(struct index *index, const char *path, struct error *err)
{
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int result = sqlite3_open_v2(path, &index->db, flags, NULL);
    if (result == SQLITE_OK) {
        sqlite3_busy_timeout(index->db, BUSY_TIMEOUT_MS);
        result = apply_schema(index->db, index->schema);
    }
    if (result == SQLITE_OK)
        result = sqlite3_exec(index->db, settings, NULL, NULL, NULL);
    if (result != SQLITE_OK) {
        error_set(err, EIO, "cannot open the index %s: %s", path, sqlite3_errmsg(index->db));
        disconnect(index);
    }
    return result;
}

/* Holds a lock on the folder, so that of several workers only one makes or replaces the file. */
static int connect_to_file(struct index *index, struct error *err)
{
    if (cache_prepare(index->cache, err) < 0)
        return -1;
    AUTO_CLOSE int lock =
        open(arena_printf(&index->arena, "%s/indexes", index->cache->dir), O_RDONLY | O_CLOEXEC);
    if (lock >= 0)
        flock(lock, LOCK_EX);

    const ino_t found = inode_of(index->path);
    if (!found || (is_damage(index->failure) && found == index->inode))
        remove_files(index);
    int result = connect_to(index, index->path, err);
    if (is_damage(result)) {
        remove_files(index);
        result = connect_to(index, index->path, err);
    }
    index->inode = inode_of(index->path);
    return result == SQLITE_OK ? 0 : -1;
}

static int reconnect(struct index *index, struct error *err)
{
    disconnect(index);
    const bool is_on_disk = !is_write_failure(index->failure) && connect_to_file(index, err) == 0;
    index->failure = 0;
    index->changes = -1;
    if (is_on_disk)
        return 0;
    index->inode = 0;
    return connect_to(index, ":memory:", err) == SQLITE_OK ? 0 : -1;
}

static struct index *add_index(struct cache *cache, const char *name, const char *schema)
{
    struct arena arena = { 0 };
    struct index *index = arena_new(&arena, struct index);
    const uint64_t version = hash_bytes(slice_of(schema), hash_bytes(slice_of(TOKIOFS_VERSION), 0));
    index->cache = cache;
    index->name = arena_strdup(&arena, name);
    index->schema = arena_strdup(&arena, schema);
    index->path =
        arena_printf(&arena, "%s/indexes/%s.%016" PRIx64 ".sqlite3", cache->dir, name, version);
    index->arena = arena;
    index->next = cache->indexes;
    return cache->indexes = index;
}

struct index *index_open(struct cache *cache, const char *name, const char *schema,
                         struct error *err)
{
    struct index *index = cache->indexes;
    while (index && (strcmp(index->name, name) != 0 || strcmp(index->schema, schema) != 0))
        index = index->next;
    if (!index)
        index = add_index(cache, name, schema);

    if (!index->is_checked) {
        if ((!index->db || index->failure || was_replaced(index)) && reconnect(index, err) < 0)
            return NULL;
        mark_used(index);
        index->is_checked = true;
    }
    return index;
}

sqlite3 *index_db(const struct index *index)
{
    return index->db;
}

static int fail_sql(struct index *index, struct error *err)
{
    const int result = sqlite3_errcode(index->db) & 0xff;
    if (index->inode && (is_damage(result) || is_write_failure(result))) {
        index->failure = result;
        index->cache->index_was_damaged = true;
    }
    const int code = result == SQLITE_BUSY ? ETIMEDOUT : result == SQLITE_NOMEM ? EFBIG : EIO;
    return fail(err, code, "the index %s: %s", index->path, sqlite3_errmsg(index->db));
}

sqlite3_stmt *index_statement(struct index *index, const char *sql, struct error *err)
{
    vec_each(const struct statement, statement, &index->statements) {
        if (statement->sql == sql) {
            sqlite3_reset(statement->prepared);
            sqlite3_clear_bindings(statement->prepared);
            return statement->prepared;
        }
    }
    sqlite3_stmt *prepared;
    if (sqlite3_prepare_v3(index->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, NULL) !=
        SQLITE_OK) {
        fail_sql(index, err);
        return NULL;
    }
    *vec_push(&index->arena, &index->statements) = (struct statement){ sql, prepared };
    return prepared;
}

int index_step(struct index *index, sqlite3_stmt *statement, struct error *err)
{
    if (!statement)
        return -1;
    const int result = sqlite3_step(statement);
    if (result == SQLITE_ROW || result == SQLITE_DONE)
        return result == SQLITE_ROW;
    return fail_sql(index, err);
}

bool index_end_request(struct cache *cache)
{
    bool may_have_grown = false;
    for (struct index *index = cache->indexes; index; index = index->next) {
        if (!index->is_checked)
            continue;
        index->is_checked = false;
        vec_each(const struct statement, statement, &index->statements)
            sqlite3_reset(statement->prepared);
        if (!sqlite3_get_autocommit(index->db))
            sqlite3_exec(index->db, "ROLLBACK", NULL, NULL, NULL);
        may_have_grown |= index->changes != sqlite3_total_changes(index->db);
        index->changes = sqlite3_total_changes(index->db);
    }
    cache->index_was_damaged = false;
    return may_have_grown;
}

bool index_close_removed(struct cache *cache)
{
    bool has_open_files = false;
    for (struct index *index = cache->indexes; index; index = index->next) {
        if (index->db && was_replaced(index))
            disconnect(index);
        has_open_files |= index->db && index->inode;
    }
    return has_open_files;
}

void index_close_all(struct cache *cache)
{
    while (cache->indexes) {
        struct index *index = cache->indexes;
        cache->indexes = index->next;
        disconnect(index);
        arena_free(&index->arena);
    }
}
