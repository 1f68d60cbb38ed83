#include "resolvers/request/accounts.h"

#include "common/calendar.h"
#include "common/map.h"

#include <grp.h>
#include <pthread.h>
#include <pwd.h>

enum {
    SLOTS = 256,
    REMEMBER_MS = 5000,
    NAME_BYTES = 64,
    MAX_GROUPS = 65536, /* as in Linux */
    ENTRY_BYTES = 16384,
    MAX_ENTRY_BYTES = 16 << 20,
};

struct cached_lookup {
    int64_t expires_ms;
    int64_t uid;           /* or MISSING */
    char name[NAME_BYTES]; /* or "" */
};

static bool is_usable(const struct cached_lookup *cached)
{
    return clock_steady_ms() < cached->expires_ms;
}

static void remember(struct cached_lookup *cached, int64_t uid, const char *name)
{
    if (strlen(name) >= NAME_BYTES)
        return;
    *cached = (struct cached_lookup){ clock_steady_ms() + REMEMBER_MS, uid };
    memcpy(cached->name, name, strlen(name));
}

/* Asks by `account->name`, or by `account->uid` if that is NULL, and fills in the other. `gid` may
 * be NULL. */
static int ask_machine(struct arena *arena, struct account *account, gid_t *gid, struct error *err)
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
        if (gid)
            *gid = found->pw_gid;
        if (!account->name)
            account->name = arena_strdup(arena, found->pw_name);
        return 0;
    }
}

static int machine_name(struct arena *arena, struct account *account, struct error *err)
{
    static _Thread_local struct cached_lookup cache[SLOTS];
    if (account->uid < 0 || account->uid >= UINT32_MAX)
        return 0;
    struct cached_lookup *cached = &cache[account->uid % SLOTS];
    if (cached->uid == account->uid && is_usable(cached))
        account->name = cached->name[0] ? arena_strdup(arena, cached->name) : NULL;
    else if (ask_machine(arena, account, NULL, err) < 0)
        return -1;
    else
        remember(cached, account->uid, account->name ? account->name : "");
    return 0;
}

static int machine_uid(struct account *account, struct error *err)
{
    static _Thread_local struct cached_lookup cache[SLOTS];
    if (!account->name || !*account->name)
        return 0;
    struct cached_lookup *cached = &cache[hash_bytes(slice_of(account->name), 0) % SLOTS];
    if (strcmp(cached->name, account->name) == 0 && is_usable(cached))
        account->uid = cached->uid;
    else if (ask_machine(NULL, account, NULL, err) < 0)
        return -1;
    else
        remember(cached, account->uid, account->name);
    return 0;
}

struct account_table {
    bool is_active;
    struct arena arena;
    struct accounts accounts;
    struct map by_uid, by_name;
};

static struct account_table configured, recorded;
static pthread_mutex_t recorded_lock = PTHREAD_MUTEX_INITIALIZER;

static void add_account(struct account_table *table, struct account account)
{
    const size_t count = table->accounts.count;
    if (map_intern(&table->arena, &table->by_uid, SLICE_OF_OBJECT(account.uid), count) != count)
        return;
    map_intern(&table->arena, &table->by_name, slice_of(account.name), count);
    account.name = arena_strdup(&table->arena, account.name);
    *vec_push(&table->arena, &table->accounts) = account;
}

static struct account look_up_configured(const struct map *map, struct slice key)
{
    const size_t at = map_find(map, key);
    return at == MAP_ABSENT ? (struct account){ MISSING } : configured.accounts.items[at];
}

/* Returns whether the account was found. */
static bool record(struct account account)
{
    const bool is_found = account.name && account.uid != MISSING;
    if (recorded.is_active && is_found) {
        pthread_mutex_lock(&recorded_lock);
        add_account(&recorded, account);
        pthread_mutex_unlock(&recorded_lock);
    }
    return is_found;
}

int account_name(struct arena *arena, int64_t uid, const char **name, struct error *err)
{
    struct account account = { uid };
    *name = NULL;
    if (configured.is_active)
        account.name =
            arena_strdup(arena, look_up_configured(&configured.by_uid, SLICE_OF_OBJECT(uid)).name);
    else if (machine_name(arena, &account, err) < 0)
        return -1;
    *name = account.name;
    return record(account);
}

int account_uid(const char *name, int64_t *uid, struct error *err)
{
    struct account account = { MISSING, name };
    *uid = MISSING;
    if (configured.is_active)
        account.uid = look_up_configured(&configured.by_name, slice_of(name)).uid;
    else if (machine_uid(&account, err) < 0)
        return -1;
    *uid = account.uid;
    return record(account);
}

static int add_group(struct arena *arena, gid_t gid, struct account_groups *groups,
                     struct error *err)
{
    for (size_t size = ENTRY_BYTES;; size *= 2) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct group entry, *found = NULL;
        errno = getgrgid_r(gid, &entry, arena_alloc_raw(&scratch, size, 1), size, &found);
        if (errno == ERANGE && size < MAX_ENTRY_BYTES)
            continue;
        if (!found && !account_is_absent(errno))
            return fail_errno(err, "the user database failed");
        *vec_push(arena, groups) =
            (struct account_group){ gid, found ? arena_strdup(arena, found->gr_name)
                                               : arena_printf(arena, "%u", gid) };
        return 0;
    }
}

int account_groups(struct arena *arena, const char *user, struct account_groups *groups,
                   struct error *err)
{
    struct account account = { MISSING, user };
    gid_t primary = 0;
    if (ask_machine(NULL, &account, &primary, err) < 0)
        return -1;
    if (account.uid == MISSING ||
        (configured.is_active &&
         look_up_configured(&configured.by_name, slice_of(user)).uid != account.uid))
        return 0;

    AUTO_ARENA struct arena scratch = { 0 };
    int count = MAX_GROUPS;
    gid_t *gids = arena_alloc_raw(&scratch, MAX_GROUPS, sizeof *gids);
    getgrouplist(user, primary, gids, &count);
    if (add_group(arena, primary, groups, err) < 0)
        return -1;
    for (int i = 0; i < MIN(count, MAX_GROUPS); i++)
        if (gids[i] != primary && add_group(arena, gids[i], groups, err) < 0)
            return -1;
    return 0;
}

void accounts_use(const struct accounts *accounts)
{
    arena_free(&configured.arena);
    configured = (struct account_table){ .is_active = accounts != NULL };
    for (size_t i = 0; accounts && i < accounts->count; i++)
        add_account(&configured, accounts->items[i]);
}

void accounts_start_recording(void)
{
    recorded.is_active = true;
}

static int by_uid(const void *a, const void *b)
{
    return COMPARE(((const struct account *)a)->uid, ((const struct account *)b)->uid);
}

struct accounts accounts_recorded(struct arena *arena)
{
    struct accounts copy = { 0 };
    vec_each(const struct account, account, &recorded.accounts)
        *vec_push(arena, &copy) = *account;
    vec_sort(&copy, by_uid);
    return copy;
}
