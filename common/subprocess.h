/* subprocess.h: runs a program, without a shell, and collects what it prints. */
#pragma once

#include "common/error.h"
#include "common/slice.h"

struct subprocess {
    const char *const *argv;     /* NULL-terminated; argv[0] is looked for in PATH */
    const char *const *settings; /* NULL, or NULL-terminated NAME=value to add to the environment */
    int64_t timeout_ms;
    int64_t limit_bytes;
    bool any_status; /* a non-zero exit status is not a failure */

    /* Results, NUL-terminated, in the arena. */
    struct slice output;
    struct slice stderr_text; /* the start of its standard error */
    int status;
};

/* Fails with ETIMEDOUT or EFBIG after killing the program, and with EIO if it cannot be started,
 * dies of a signal or exits non-zero; the message then quotes its standard error. */
int subprocess_run(struct arena *arena, struct subprocess *run, struct error *err);
