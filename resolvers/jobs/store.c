#include "resolvers/jobs/store.h"

#include "common/map.h"

#include <inttypes.h>
#include <stdio.h>

int job_store_open(struct job_store *store, struct request *req, const char *kind,
                   struct slice identity, const char *schema, struct error *err)
{
    char name[64];
    snprintf(name, sizeof name, "%s-%016" PRIx64, kind, hash_bytes(identity, 0));
    schema = arena_printf(req->arena, "%s -- %s", schema, job_pack_layout);
    *store = (struct job_store){ req, index_open(req->cache, name, schema, err) };
    return store->index ? 0 : -1;
}

int job_store_write(const struct job_store *store,
                    int (*write)(const struct job_store *store, void *context, struct error *err),
                    void *context, struct error *err)
{
    if (index_begin(store->index, err) < 0)
        return -1;
    return index_end(store->index, write(store, context, err), err);
}

const char *job_store_text(const struct job_store *store, sqlite3_stmt *statement, int column)
{
    return column_text(store->req->arena, statement, column);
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

bool job_store_is_recent(int64_t at_ms, int64_t life_ms)
{
    const int64_t now_ms = clock_wall_ms();
    return at_ms <= now_ms && at_ms > now_ms - life_ms;
}
