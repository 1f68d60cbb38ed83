/* caller.h: what /proc says about the thread that made a request. */
#pragma once

#include "common/vec.h"

#include <sys/types.h>

/* Whether it runs one of these programs. False if that cannot be known. */
bool caller_is_one_of(pid_t thread, const struct names *programs);

/* Whether a signal that asks it to stop is pending. True if that cannot be known. */
bool caller_has_stop_signal(pid_t thread);
