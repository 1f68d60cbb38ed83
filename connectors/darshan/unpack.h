/* unpack.h: logs that were compressed whole, with anything that common/input.h reads. */
#pragma once

#include "connectors/darshan/log.h"

/* A log's regions are compressed already, so it hardly shrinks. It may unpack to DARSHAN_FREE_BYTES
 * plus DARSHAN_MAX_UNPACK_RATIO times its file's size, and to DARSHAN_MAX_UNPACKED_BYTES at most.
 */
#define DARSHAN_MAX_UNPACKED_BYTES GIB
#define DARSHAN_MAX_UNPACK_RATIO 4

/* Whether a file that starts with `head` is compressed. */
bool darshan_is_compressed(struct slice head);

/* EFBIG if a file of `file_bytes` may not unpack to `unpacked_bytes`. */
int darshan_check_unpacked_size(const char *name, int64_t file_bytes, uint64_t unpacked_bytes,
                                struct error *err);

/* Unpacks the first `size` bytes into `*start`, and reads little more of the file than they need.
 * 1 if there are more, 0 if they are all. On failure `*start` has what came before the damage. */
int darshan_unpack_start(struct arena *arena, int fd, int64_t file_bytes, const char *name,
                         size_t size, struct slice *start, struct error *err);

/* Takes over `fd`. The result has all of the log as its `head`, and is freed by the caller. */
struct darshan_file *darshan_unpack(int fd, int64_t file_bytes, const char *name,
                                    struct error *err);
