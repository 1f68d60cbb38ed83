#include "resolvers/catalog/owners.h"

#include "resolvers/request/accounts.h"

#define BEFORE_ALL_UIDS INT64_C(-2)

/* Each query hops along an index from the owner in its parameters to the next. */
#define OWNERS_WHERE "SELECT uid, named" FROM_LOGS "WHERE filed IS NOT NULL AND "
static const char next_name_of_uid[] = OWNERS_WHERE "uid = ?1 AND named > ?2 ORDER BY named";
static const char next_uid_of_name[] = OWNERS_WHERE "uid > ?1 AND named = ?2 ORDER BY uid";
static const char first_of_next_uid[] = OWNERS_WHERE "uid > ?1 AND ?2 NOT NULL ORDER BY uid, named";

static int hop(struct catalog *catalog, const char *sql, struct owner *owner, struct error *err)
{
    sqlite3_stmt *row = index_query(catalog->index, sql,
                                    PARAMS(param_int(owner->uid), param_text(owner->named)), err);
    const int found = index_step(catalog->index, row, err);
    if (found > 0)
        *owner = (struct owner){ column_int(row, 0), column_text(catalog->req->arena, row, 1) };
    sqlite3_reset(row);
    return found;
}

/* Adds the owners that have the least uid from `*uid` on, and sets `*uid` to that. 0 if none has.
 */
static int add_by_uid(struct catalog *catalog, int64_t *uid, struct owners *owners,
                      struct error *err)
{
    struct owner owner = { *uid - 1, "" };
    const int found = hop(catalog, first_of_next_uid, &owner, err);
    int more = found;
    for (*uid = owner.uid; more > 0; more = hop(catalog, next_name_of_uid, &owner, err))
        *vec_push(catalog->req->arena, owners) = owner;
    return more < 0 ? -1 : found;
}

/* A user is known by their account, by the name in a log's name, or by the uid as a number. */
static int add_candidates(struct catalog *catalog, const char *user, struct owners *owners,
                          struct error *err)
{
    int64_t uids[] = { MISSING, MISSING };
    if (account_uid(user, &uids[0], err) < 0)
        return -1;
    if (!slice_to_i64(slice_of(user), &uids[1]))
        uids[1] = MISSING;
    for (size_t i = 0; i < COUNT_OF(uids); i++)
        if (uids[i] >= 0 && add_by_uid(catalog, &uids[i], owners, err) < 0)
            return -1;

    struct owner owner = { BEFORE_ALL_UIDS, user };
    int more;
    while ((more = hop(catalog, next_uid_of_name, &owner, err)) > 0)
        *vec_push(catalog->req->arena, owners) = owner;
    return more;
}

static int by_uid_and_name(const void *left, const void *right)
{
    const struct owner *a = left, *b = right;
    return a->uid != b->uid ? COMPARE(a->uid, b->uid) : strcmp(a->named, b->named);
}

static int find_of_user(struct catalog *catalog, const char *user, struct owners *owners,
                        struct error *err)
{
    struct owners candidates = { 0 };
    if (add_candidates(catalog, user, &candidates, err) < 0)
        return -1;
    vec_sort(&candidates, by_uid_and_name);
    vec_unique(&candidates, by_uid_and_name);
    vec_each(const struct owner, owner, &candidates) {
        const int is_wanted = catalog_is_user(user, owner->uid, owner->named, err);
        if (is_wanted < 0)
            return -1;
        if (is_wanted)
            *vec_push(catalog->req->arena, owners) = *owner;
    }
    return 0;
}

int owners_find(struct catalog *catalog, const char *user, struct owners *owners, struct error *err)
{
    owners->count = 0;
    if (user)
        return find_of_user(catalog, user, owners, err);
    int64_t uid = BEFORE_ALL_UIDS + 1;
    int more;
    while ((more = add_by_uid(catalog, &uid, owners, err)) > 0 && uid < INT64_MAX)
        uid++;
    return MIN(more, 0);
}
