#include "resolvers/accounts.h"

#include "common/calendar.h"
#include "common/map.h"

#include <pwd.h>

enum {
    SLOTS = 256,
    REMEMBER_MS = 5000,
    NAME_BYTES = 64,
    ENTRY_BYTES = 16384,
};

struct answer {
    int64_t expires_ms;
    int64_t uid;           /* or MISSING */
    char name[NAME_BYTES]; /* or "" */
};

static bool is_usable(const struct answer *answer)
{
    return clock_steady_ms() < answer->expires_ms;
}

static void remember(struct answer *answer, int64_t uid, const char *name)
{
    if (strlen(name) >= NAME_BYTES)
        return;
    *answer = (struct answer){ clock_steady_ms() + REMEMBER_MS, uid };
    memcpy(answer->name, name, strlen(name));
}

const char *account_name(struct arena *arena, int64_t uid)
{
    static _Thread_local struct answer answers[SLOTS];
    if (uid < 0 || uid >= UINT32_MAX)
        return NULL;
    struct answer *answer = &answers[uid % SLOTS];
    if (answer->uid == uid && is_usable(answer))
        return answer->name[0] ? arena_strdup(arena, answer->name) : NULL;

    char buffer[ENTRY_BYTES];
    struct passwd entry, *found = NULL;
    getpwuid_r((uid_t)uid, &entry, buffer, sizeof buffer, &found);
    remember(answer, uid, found ? found->pw_name : "");
    return found ? arena_strdup(arena, found->pw_name) : NULL;
}

int64_t account_uid(const char *name)
{
    static _Thread_local struct answer answers[SLOTS];
    if (!name || !*name)
        return MISSING;
    struct answer *answer = &answers[hash_bytes(slice_of(name), 0) % SLOTS];
    if (strcmp(answer->name, name) == 0 && is_usable(answer))
        return answer->uid;

    char buffer[ENTRY_BYTES];
    struct passwd entry, *found = NULL;
    getpwnam_r(name, &entry, buffer, sizeof buffer, &found);
    const int64_t uid = found ? (int64_t)found->pw_uid : MISSING;
    remember(answer, uid, name);
    return uid;
}
