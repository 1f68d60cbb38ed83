/* guard.h: runs work in a process of its own, so that a dead mount cannot hold up the command and a
 * damaged file cannot crash it. */
#pragma once

#include "common/error.h"

#include <limits.h>

#define GUARD_STALL_S 5 /* without using the processor */

/* Lies in memory that the two processes share. */
struct guard {
    _Atomic int64_t since_ms;
    char place[PATH_MAX]; /* what the work is touching, or last touched */
};

enum guard_outcome {
    GUARD_DONE,
    GUARD_FAILED, /* the work returned another status than 0 */
    GUARD_LATE,
    GUARD_CRASHED,
};

struct guard *guard_new(struct arena *arena, struct error *err);

/* For the work to call before it touches `place`. */
void guard_enter(struct guard *guard, const char *place);

/* The work is late if it stalls, stays in one place for `limit_s`, or has set an ITIMER_PROF that
 * runs out. What it printed is passed on, unless it is late or crashes. It is ended, and fails,
 * when the caller gets a signal that it has blocked. */
enum guard_outcome guard_run(struct guard *guard, int limit_s, int (*work)(void *context),
                             void *context);
