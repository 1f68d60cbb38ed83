/* accounts.h: this machine's user database. That may be a server, and a day's logs ask after the
 * same few people, so each thread remembers its answers for some seconds. */
#pragma once

#include "common/arena.h"

/* NULL if there is no such account. `uid` may be MISSING. */
const char *account_name(struct arena *arena, int64_t uid);

/* MISSING if there is no such account. `name` may be NULL. */
int64_t account_uid(const char *name);
