/* decoder.h: the bytes of a file or of memory, inflated if they are compressed. For input.c. */
#pragma once

#include "common/error.h"
#include "common/slice.h"

struct decoder;

/* Reads `fd`, which stays the caller's, or `bytes` if that is -1. Lasts as long as the arena. */
struct decoder *decoder_open(struct arena *arena, int fd, struct slice bytes, const char *name,
                             struct error *err);

bool decoder_is_compressed(const struct decoder *decoder);

/* How many bytes were put at `to`: 0 only at the end, and -1 on failure. */
ssize_t decoder_read(struct decoder *decoder, char *to, size_t capacity, struct error *err);
