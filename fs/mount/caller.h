/* caller.h: what /proc says about the thread that made a request. */
#pragma once

#include "common/vec.h"

#include <sys/types.h>

/* Whether it runs one of these programs. False if that cannot be known. */
bool caller_is_one_of(pid_t thread, const struct names *programs);

/* Whether it has `group` among its supplementary groups, or a capability that lets it read any
 * file. True if that cannot be known. */
bool caller_has_group_or_privilege(pid_t thread, gid_t group);

/* Whether a signal that asks it to stop is pending. True if that cannot be known. */
bool caller_has_stop_signal(pid_t thread);
