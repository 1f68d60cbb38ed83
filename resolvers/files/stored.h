/* stored.h: memos that their owner checks, for results that are brought up to date instead of being
 * made again. They are cache entries like any other, so each may be gone at any time.
 *
 * Neither function makes the request depend on anything. The owner must do that, and must keep in
 * the bytes whatever shows that they still hold. They are kept only while the general config keys
 * and those of `source` stay the same. */
#pragma once

#include "resolvers/request/request.h"

/* The bytes that were last stored under `key`, in `into` and aligned for any type. */
bool stored_load(struct request *req, struct arena *into, const char *key, struct slice *bytes);

void stored_save(struct request *req, const struct source *source, const char *key,
                 struct slice bytes);

/* Takes `count` items of `size` bytes off the front of loaded bytes, or gives NULL. */
const void *stored_take(struct slice *bytes, size_t count, size_t size);
