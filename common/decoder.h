/* decoder.h: the bytes of a file or of memory, inflated if they are compressed. For input.c. */
#pragma once

#include "common/error.h"
#include "common/slice.h"

#include <sys/stat.h>

/* Where the bytes come from. The caller may change it between reads. */
struct raw_file {
    int fd;              /* -1 for memory, and for a file that is released */
    int64_t offset, end; /* of what is left to read; `end` is MISSING to read `fd` as a stream */
    bool is_released;    /* it is opened by name for each read, and must then have this inode */
    ino_t inode;
};

struct decoder;

/* Reads `bytes` and then `file`, which stays the caller's. Only a file that is read from its start
 * can be compressed. Lasts as long as the arena. */
struct decoder *decoder_open(struct arena *arena, struct raw_file *file, struct slice bytes,
                             const char *name, struct error *err);

bool decoder_is_compressed(const struct decoder *decoder);

/* For a file that is not compressed: goes on reading at `offset`. */
void decoder_seek(struct decoder *decoder, int64_t offset);

/* How many bytes were put at `to`: 0 only at the end, and -1 on failure. */
ssize_t decoder_read(struct decoder *decoder, char *to, size_t capacity, struct error *err);
