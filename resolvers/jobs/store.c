#include "resolvers/jobs/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>

#define LOCK_POLL_MS 5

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

/* By polling, so that waiting for a busy worker does not look like a source that hangs. */
int job_store_lock(struct request *req, const struct source *source, const char *path, int *fd,
                   struct error *err)
{
    const uint64_t byte = hash_bytes(slice_of(path), 0) >> 2;
    struct flock range = { .l_type = F_WRLCK, .l_start = (off_t)byte, .l_len = 1 };
    *fd = open(arena_printf(req->arena, "%s/jobs.lock", req->cache->dir),
               O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    while (fcntl(*fd, F_OFD_SETLK, &range) < 0 && errno == EAGAIN) {
        if (request_enter(req, source, NULL, path, err) < 0)
            return -1;
        poll(NULL, 0, LOCK_POLL_MS);
    }
    return 0;
}

bool job_store_is_recent(int64_t at_ms, int64_t life_ms)
{
    const int64_t now_ms = clock_wall_ms();
    return at_ms <= now_ms && at_ms > now_ms - life_ms;
}
