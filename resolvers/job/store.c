#include "resolvers/job/store.h"

#include "common/map.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

int job_store_open(struct job_store *store, struct request *req, const char *kind,
                   struct slice identity, const char *schema, struct error *err)
{
    char name[64];
    snprintf(name, sizeof name, "%s-%016" PRIx64, kind, hash_bytes(identity, 0));
    *store = (struct job_store){ req, index_open(req->cache, name, schema, err) };
    return store->db ? 0 : -1;
}

sqlite3_stmt *job_store_prepare(const struct job_store *store, const char *sql,
                                const int64_t *numbers, size_t count, struct error *err)
{
    sqlite3_stmt *statement = index_statement(store->req->cache, store->db, sql, err);
    for (size_t i = 0; statement && i < count; i++)
        sqlite3_bind_int64(statement, (int)i + 1, numbers[i]);
    return statement;
}

int job_store_step(const struct job_store *store, sqlite3_stmt *statement, struct error *err)
{
    return statement ? index_step(store->req->cache, statement, err) : -1;
}

int job_store_run(const struct job_store *store, const char *sql, const int64_t *numbers,
                  size_t count, struct error *err)
{
    return job_store_step(store, job_store_prepare(store, sql, numbers, count, err), err);
}

int job_store_write(const struct job_store *store,
                    int (*write)(const struct job_store *store, void *context, struct error *err),
                    void *context, struct error *err)
{
    if (job_store_run(store, "BEGIN IMMEDIATE", NO_NUMBERS, err) < 0)
        return -1;
    if (write(store, context, err) >= 0 && job_store_run(store, "COMMIT", NO_NUMBERS, err) >= 0)
        return 0;
    struct error ignored;
    job_store_run(store, "ROLLBACK", NO_NUMBERS, &ignored);
    return -1;
}

void job_store_bind_text(sqlite3_stmt *statement, int parameter, const char *text)
{
    if (statement)
        sqlite3_bind_text(statement, parameter, text, -1, SQLITE_STATIC);
}

void job_store_bind_bytes(sqlite3_stmt *statement, int parameter, struct slice bytes)
{
    if (statement)
        sqlite3_bind_blob64(statement, parameter, bytes.data, bytes.size, SQLITE_STATIC);
}

const char *job_store_text(const struct job_store *store, sqlite3_stmt *statement, int column)
{
    return arena_strdup(store->req->arena, (const char *)sqlite3_column_text(statement, column));
}

int job_store_records(const struct job_store *store, sqlite3_stmt *statement, int column,
                      struct job_records *records, struct error *err)
{
    const void *bytes = sqlite3_column_blob(statement, column);
    const size_t size = (size_t)sqlite3_column_bytes(statement, column);
    if (size == 0)
        return 0;
    const struct slice copy = { arena_copy(store->req->arena, bytes, size), size };
    return job_unpack(store->req->arena, copy, records, err);
}

int64_t job_store_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool job_store_is_recent(int64_t at_ms, int64_t life_ms)
{
    const int64_t now_ms = job_store_now_ms();
    return at_ms <= now_ms && at_ms > now_ms - life_ms;
}
