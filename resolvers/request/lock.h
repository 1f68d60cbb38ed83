/* lock.h: keeps workers from doing the same costly work at once. The later ones find it done. */
#pragma once

#include "resolvers/request/request.h"

/* Waits until no other worker holds the lock for `place` and `part`, and holds it until `*fd` is
 * closed. Hold one at a time. A lock only saves work, and nothing may depend on it: where the cache
 * cannot be written, `*fd` is -1. The other arguments are those of request_enter(). */
int request_lock(struct request *req, const struct source *source, const char *instance,
                 const char *place, uint64_t part, int *fd, struct error *err);

/* The same, but fails with ETIMEDOUT after waiting for `limit_ms`. */
int request_lock_within(struct request *req, const struct source *source, const char *instance,
                        const char *place, int64_t limit_ms, int *fd, struct error *err);
