/* staging.h: a folder that appears whole or not at all.
 *
 * It is filled under a hidden name beside its destination, by a child process. Whatever ends the
 * work (an error, a signal, a crash in a library), the parent is still there to clean up. */
#pragma once

#include "common/arena.h"
#include "common/error.h"

struct staging {
    const char *destination; /* absolute */
    const char *draft;       /* has mode 0700 */
};

/* Fails unless `path` is absent or an empty folder. */
int staging_begin(struct arena *arena, const char *path, struct staging *staging,
                  struct error *err);

/* Runs `work` in the child and returns its exit status, having removed the draft if that is still
 * there. A signal that asks us to stop ends the child, and then us. */
int staging_run(const struct staging *staging, int (*work)(void *context), void *context);

/* For `work`, once the draft is whole. */
int staging_publish(const struct staging *staging, struct error *err);
