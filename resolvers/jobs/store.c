#include "resolvers/jobs/store.h"

#include <inttypes.h>

struct index *job_store_open(struct request *req, const char *kind, const char *identity,
                             const char *schema, struct error *err)
{
    const char *name =
        arena_printf(req->arena, "%s-%016" PRIx64, kind, hash_bytes(slice_of(identity), 0));
    return index_open(req->cache, name,
                      arena_printf(req->arena, "%s -- %s", schema, job_pack_layout), err);
}

struct slice job_store_bytes(sqlite3_stmt *row, int column)
{
    const char *bytes = sqlite3_column_blob(row, column);
    return (struct slice){ bytes, (size_t)sqlite3_column_bytes(row, column) };
}

int job_store_records(struct arena *arena, sqlite3_stmt *row, int column,
                      struct job_records *records, struct error *err)
{
    const struct slice bytes = job_store_bytes(row, column);
    if (bytes.size == 0)
        return 0;
    return job_unpack(arena, (struct slice){ slice_dup(arena, bytes), bytes.size }, records, err);
}

bool job_store_is_recent(int64_t at_ms, int64_t life_ms)
{
    const int64_t now_ms = clock_wall_ms();
    return at_ms <= now_ms && at_ms > now_ms - life_ms;
}
