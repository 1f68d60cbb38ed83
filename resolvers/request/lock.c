#include "resolvers/request/lock.h"

#include <fcntl.h>
#include <poll.h>

#define POLL_MS 2

/* By polling, so that waiting for a busy worker does not look like a source that hangs. */
static int lock_by(struct request *req, const struct source *source, const char *instance,
                   const char *place, uint64_t part, int64_t deadline_ms, int *fd,
                   struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    AUTO_CLOSE int lock = open(arena_printf(&scratch, "%s/sources.lock", req->cache->dir),
                               O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    const uint64_t byte = hash_bytes(slice_of(place), part) >> 2;
    const struct flock range = { .l_type = F_WRLCK, .l_start = (off_t)byte, .l_len = 1 };
    for (;;) {
        if (request_enter(req, source, instance, place, err) < 0)
            return -1;
        if (fcntl(lock, F_OFD_SETLK, &range) == 0 || errno != EAGAIN)
            break;
        if (clock_steady_ms() >= deadline_ms)
            return fail(err, ETIMEDOUT, "%s: an earlier attempt still has no answer", place);
        poll(NULL, 0, POLL_MS);
    }
    *fd = take_fd(&lock);
    return 0;
}

int request_lock(struct request *req, const struct source *source, const char *instance,
                 const char *place, uint64_t part, int *fd, struct error *err)
{
    return lock_by(req, source, instance, place, part, INT64_MAX, fd, err);
}

int request_lock_within(struct request *req, const struct source *source, const char *instance,
                        const char *place, int64_t limit_ms, int *fd, struct error *err)
{
    return lock_by(req, source, instance, place, 0, clock_steady_ms() + limit_ms, fd, err);
}
