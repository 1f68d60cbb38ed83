/* accounts.h: this machine's user database. That may be a server, and a day's logs ask after the
 * same few people, so each thread remembers its answers for some seconds. */
#pragma once

#include "common/vec.h"

/* NULL if there is no such account. `uid` may be MISSING. */
const char *account_name(struct arena *arena, int64_t uid);

/* MISSING if there is no such account. `name` may be NULL. */
int64_t account_uid(const char *name);

struct account {
    int64_t uid;
    const char *name;
};
struct accounts VEC_OF(struct account);

/* Puts a copy of `accounts` in the place of the machine's, or with NULL goes back to those. As with
 * the zone, a process has one choice, made while it has one thread. */
void accounts_use(const struct accounts *accounts);

/* The accounts that have been found since accounts_listen(), by uid. */
void accounts_listen(void);
struct accounts accounts_met(struct arena *arena);
