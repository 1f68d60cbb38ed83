/* parallel.h: one loop spread over the cores. */
#pragma once

#include "common/error.h"

#define PARALLEL_MAX_THREADS 32

/* How many threads a loop may use: the cores this process may run on, up to the maximum. */
size_t parallel_width(void);

/* One iteration of the loop. `thread` is below parallel_width(), for choosing per-thread scratch
 * space: an arena, a request and an `out` each belong to one thread. */
typedef int parallel_fn(void *context, size_t index, size_t thread, struct error *err);

/* Runs `body` for each index below `count`, starting them in order. After a failure no more are
 * started, and `err` is that of the lowest index that failed. */
int parallel_for(size_t count, parallel_fn *body, void *context, struct error *err);
