/* hostlist.h: host lists as schedulers print them, as in cn[008-010,014],gpu-a[1-2] and
 * r[1-2]n[1-4]-ib. */
#pragma once

#include "common/error.h"
#include "common/slice.h"
#include "common/vec.h"

#define HOSTLIST_MAX_HOSTS 1000000
#define HOSTLIST_MAX_NAME 255

/* How many hosts `list` names, without expanding it; any number past HOSTLIST_MAX_HOSTS stands for
 * all of those. False if it is not a host list. */
bool hostlist_count(struct slice list, int64_t *count);

/* Appends its hosts, in its order. EIO if it is not a host list, and EFBIG past the limits. */
int hostlist_expand(struct arena *arena, struct slice list, struct names *hosts, struct error *err);
