/* accounts.h: this machine's user database. That may be a server, and a day's logs name the same
 * few people, so each thread remembers its answers for some seconds. Failures are not remembered.
 */
#pragma once

#include "common/error.h"
#include "common/vec.h"

/* These return 1 for an account, 0 if there is none, and -1 if the database failed. Without an
 * account, the name is NULL and the uid MISSING. Either may also be passed in. */
int account_name(struct arena *arena, int64_t uid, const char **name, struct error *err);
int account_uid(const char *name, int64_t *uid, struct error *err);

/* Whether the errno of a lookup that found no user or group means that there is none. glibc gives
 * 0 for that. It gives ENOENT if the last service in nsswitch.conf is not set up, which is normal
 * for sss, and some services give ESRCH. */
static inline bool account_is_absent(int number)
{
    return number == 0 || number == ENOENT || number == ESRCH;
}

struct account {
    int64_t uid;
    const char *name;
};
struct accounts VEC_OF(struct account);

/* Appends the user's groups, the primary one first. A group without a name has its number for one.
 * There are none if the machine has no such user, or accounts_use() gives the name another uid. */
struct account_group {
    int64_t gid; /* or MISSING */
    const char *name;
};
struct account_groups VEC_OF(struct account_group);
int account_groups(struct arena *arena, const char *user, struct account_groups *groups,
                   struct error *err);

/* Uses a copy of `accounts` instead of the machine's database, or with NULL returns to that. Like
 * the time zone, this applies to the whole process, so set it while there is only one thread. */
void accounts_use(const struct accounts *accounts);

/* The accounts that have been found since accounts_start_recording(), by uid. */
void accounts_start_recording(void);
struct accounts accounts_recorded(struct arena *arena);
