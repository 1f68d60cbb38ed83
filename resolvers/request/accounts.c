#include "resolvers/request/accounts.h"

#include "common/calendar.h"
#include "common/map.h"

#include <pthread.h>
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

static const char *machine_name(struct arena *arena, int64_t uid)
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

static int64_t machine_uid(const char *name)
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

struct roll {
    bool is_open;
    struct arena arena;
    struct accounts accounts;
    struct map by_uid, by_name;
};

static struct roll given, met;
static pthread_mutex_t met_lock = PTHREAD_MUTEX_INITIALIZER;

static void enter(struct roll *in, struct account account)
{
    const size_t count = in->accounts.count;
    if (map_intern(&in->arena, &in->by_uid, SLICE_OF_OBJECT(account.uid), count) != count)
        return;
    map_intern(&in->arena, &in->by_name, slice_of(account.name), count);
    account.name = arena_strdup(&in->arena, account.name);
    *vec_push(&in->arena, &in->accounts) = account;
}

static struct account look_up_given(const struct map *map, struct slice key)
{
    const size_t at = map_find(map, key);
    return at == MAP_ABSENT ? (struct account){ MISSING } : given.accounts.items[at];
}

static struct account meet(struct account account)
{
    if (met.is_open && account.name && account.uid != MISSING) {
        pthread_mutex_lock(&met_lock);
        enter(&met, account);
        pthread_mutex_unlock(&met_lock);
    }
    return account;
}

const char *account_name(struct arena *arena, int64_t uid)
{
    const char *name =
        given.is_open ? arena_strdup(arena, look_up_given(&given.by_uid, SLICE_OF_OBJECT(uid)).name)
                      : machine_name(arena, uid);
    return meet((struct account){ uid, name }).name;
}

int64_t account_uid(const char *name)
{
    const int64_t uid =
        given.is_open ? look_up_given(&given.by_name, slice_of(name)).uid : machine_uid(name);
    return meet((struct account){ uid, name }).uid;
}

void accounts_use(const struct accounts *accounts)
{
    arena_free(&given.arena);
    given = (struct roll){ .is_open = accounts != NULL };
    for (size_t i = 0; accounts && i < accounts->count; i++)
        enter(&given, accounts->items[i]);
}

void accounts_listen(void)
{
    met.is_open = true;
}

static int by_uid(const void *a, const void *b)
{
    return COMPARE(((const struct account *)a)->uid, ((const struct account *)b)->uid);
}

struct accounts accounts_met(struct arena *arena)
{
    struct accounts copy = { 0 };
    vec_each(const struct account, account, &met.accounts)
        *vec_push(arena, &copy) = *account;
    vec_sort(&copy, by_uid);
    return copy;
}
