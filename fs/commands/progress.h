/* progress.h: a bar on standard error, if that is a terminal. */
#pragma once

#include "common/base.h"

struct progress {
    size_t total;
    int64_t started_ms;
    bool has_terminal;
    bool is_drawn;
};

struct progress progress_begin(size_t total);

/* `label` is plain ASCII: what is being worked on. */
void progress_draw(struct progress *progress, size_t done, const char *label);

/* Before printing anything else, and at the end. */
void progress_clear(struct progress *progress);
