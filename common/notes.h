/* notes.h: warnings for errors.log, about what went wrong without failing the request. */
#pragma once

#include "common/vec.h"

struct notes {
    struct arena *arena;
    struct names lines;
    size_t dropped; /* how many came after the list was full */
};

/* Repeats are kept once. `notes` may be NULL. */
void notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2);

void notes_merge(struct notes *into, const struct notes *from);

/* A sentence for the file itself if any note has a MARK_LOSS, and otherwise NULL. */
const char *notes_loss(const struct notes *notes);
