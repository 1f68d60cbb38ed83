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
    MAX_ENTRY_BYTES = 16 << 20,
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

/* Asks by `account->name`, or by `account->uid` if that is NULL, and fills in the other. */
static int ask_machine(struct arena *arena, struct account *account, struct error *err)
{
    for (size_t size = ENTRY_BYTES;; size *= 2) {
        AUTO_ARENA struct arena scratch = { 0 };
        char *buffer = arena_alloc_raw(&scratch, size, 1);
        struct passwd entry, *found = NULL;
        errno = account->name ? getpwnam_r(account->name, &entry, buffer, size, &found)
                              : getpwuid_r((uid_t)account->uid, &entry, buffer, size, &found);
        if (errno == ERANGE && size < MAX_ENTRY_BYTES)
            continue;
        if (!found)
            return account_is_absent(errno) ? 0 : fail_errno(err, "the user database failed");
        account->uid = found->pw_uid;
        if (!account->name)
            account->name = arena_strdup(arena, found->pw_name);
        return 0;
    }
}

static int machine_name(struct arena *arena, struct account *account, struct error *err)
{
    static _Thread_local struct answer answers[SLOTS];
    if (account->uid < 0 || account->uid >= UINT32_MAX)
        return 0;
    struct answer *answer = &answers[account->uid % SLOTS];
    if (answer->uid == account->uid && is_usable(answer))
        account->name = answer->name[0] ? arena_strdup(arena, answer->name) : NULL;
    else if (ask_machine(arena, account, err) < 0)
        return -1;
    else
        remember(answer, account->uid, account->name ? account->name : "");
    return 0;
}

static int machine_uid(struct account *account, struct error *err)
{
    static _Thread_local struct answer answers[SLOTS];
    if (!account->name || !*account->name)
        return 0;
    struct answer *answer = &answers[hash_bytes(slice_of(account->name), 0) % SLOTS];
    if (strcmp(answer->name, account->name) == 0 && is_usable(answer))
        account->uid = answer->uid;
    else if (ask_machine(NULL, account, err) < 0)
        return -1;
    else
        remember(answer, account->uid, account->name);
    return 0;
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

/* Returns whether the account was found. */
static bool record(struct account account)
{
    const bool is_found = account.name && account.uid != MISSING;
    if (met.is_open && is_found) {
        pthread_mutex_lock(&met_lock);
        enter(&met, account);
        pthread_mutex_unlock(&met_lock);
    }
    return is_found;
}

int account_name(struct arena *arena, int64_t uid, const char **name, struct error *err)
{
    struct account account = { uid };
    *name = NULL;
    if (given.is_open)
        account.name = arena_strdup(arena, look_up_given(&given.by_uid, SLICE_OF_OBJECT(uid)).name);
    else if (machine_name(arena, &account, err) < 0)
        return -1;
    *name = account.name;
    return record(account);
}

int account_uid(const char *name, int64_t *uid, struct error *err)
{
    struct account account = { MISSING, name };
    *uid = MISSING;
    if (given.is_open)
        account.uid = look_up_given(&given.by_name, slice_of(name)).uid;
    else if (machine_uid(&account, err) < 0)
        return -1;
    *uid = account.uid;
    return record(account);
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
