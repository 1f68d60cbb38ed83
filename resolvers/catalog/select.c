/* The logs of a window or a user, a day at a time. */
#include "resolvers/catalog/copies.h"
#include "resolvers/catalog/listing.h"
#include "resolvers/catalog/owners.h"
#include "resolvers/catalog/refresh.h"
#include "resolvers/request/accounts.h"

/* A selection, ready to be walked. */
struct walk {
    struct catalog *catalog;
    const char *user;
    struct owners owners; /* of that user */
};

static int begin_walk(struct request *req, const struct catalog_selection *selection,
                      struct walk *walk, struct error *err)
{
    *walk = (struct walk){ catalog_complete(req, selection->window, err), selection->user };
    if (!walk->catalog)
        return -1;
    return walk->user ? owners_find(walk->catalog, walk->user, &walk->owners, err) : 0;
}

/* 1 with the start of the first selected log in `window`. */
static int first_in(const struct walk *walk, struct window window, int64_t *at_s, struct error *err)
{
    if (!walk->user)
        return index_int(walk->catalog->index,
                         "SELECT filed" FROM_LOGS "WHERE filed >= ? AND filed < ? ORDER BY filed",
                         PARAMS(param_int(window.start_s), param_int(window.end_s)), at_s, err);

    *at_s = window.end_s;
    vec_each(const struct owner, owner, &walk->owners)
        if (index_int(walk->catalog->index,
                      "SELECT filed" FROM_LOGS "WHERE uid = ? AND named = ? AND filed >= ?"
                      " AND filed < ? ORDER BY filed",
                      PARAMS(param_int(owner->uid), param_text(owner->named),
                             param_int(window.start_s), param_int(*at_s)),
                      at_s, err) < 0)
            return -1;
    return *at_s < window.end_s;
}

/* 1 with the part of `*left` that is in its first day with logs, and takes that off. */
static int next_day(const struct walk *walk, struct window *left, struct window *part,
                    struct error *err)
{
    int64_t at_s;
    const int found = first_in(walk, *left, &at_s, err);
    if (found <= 0)
        return found;
    *part = window_common(*left, day_window(day_of(at_s)));
    left->start_s = MAX(part->end_s, at_s + 1);
    return 1;
}

static int load_owner(struct catalog *catalog, struct arena *arena, const struct owner *owner,
                      struct window window, struct catalog_logs *logs, struct error *err)
{
    const struct log_query query = {
        SELECT_LOGS "WHERE uid = ? AND named = ? AND filed >= ? AND filed < ?",
        PARAMS(param_int(owner->uid), param_text(owner->named), param_int(window.start_s),
               param_int(window.end_s)),
    };
    struct catalog_logs own = { 0 };
    if (catalog_load(catalog, arena, &query, &own, err) < 0)
        return -1;
    vec_each(const struct catalog_log, log, &own)
        *vec_push(arena, logs) = *log;
    return 0;
}

static int load_part(const struct walk *walk, struct arena *arena, struct window part,
                     struct catalog_logs *logs, struct error *err)
{
    const struct log_query query = { SELECT_LOGS "WHERE filed >= ? AND filed < ?",
                                     PARAMS(param_int(part.start_s), param_int(part.end_s)) };
    if (!walk->user && catalog_load(walk->catalog, arena, &query, logs, err) < 0)
        return -1;
    vec_each(const struct owner, owner, &walk->owners)
        if (load_owner(walk->catalog, arena, owner, part, logs, err) < 0)
            return -1;
    catalog_drop_copies(logs);
    return 0;
}

int catalog_each_day(struct request *req, const struct catalog_selection *selection,
                     catalog_visitor *visit, void *context, struct error *err)
{
    if (!catalog_is_configured(req->config))
        return 0;
    struct walk walk;
    if (begin_walk(req, selection, &walk, err) < 0)
        return -1;

    struct window left = window_common(selection->window, CATALOG_ALL_TIME), part;
    int more;
    while ((more = next_day(&walk, &left, &part, err)) > 0) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct catalog_logs logs = { 0 };
        if (load_part(&walk, &scratch, part, &logs, err) < 0 ||
            (selection->with_summaries && catalog_summarize(req, &scratch, &logs, err) < 0) ||
            (logs.count > 0 && visit(context, &scratch, &logs, err) < 0))
            return -1;
    }
    return more;
}

uint64_t catalog_log_digest(const struct catalog_log *log, uint64_t digest)
{
    const char *const texts[] = { log->name, log->path,    log->system,
                                  log->user, log->problem, log->app };
    const int64_t facts[] = { log->row,        (int64_t)log->fingerprint,
                              log->is_settled, log->jobid,
                              log->uid,        log->start_s,
                              log->end_s };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        digest = hash_bytes(slice_of(texts[i]), digest);
    return hash_bytes(SLICE_OF_OBJECT(facts), digest);
}

static int digest_day(void *context, UNUSED struct arena *scratch, const struct catalog_logs *logs,
                      UNUSED struct error *err)
{
    uint64_t *digest = context;
    vec_each(const struct catalog_log, log, logs)
        *digest = catalog_log_digest(log, *digest);
    return 0;
}

int catalog_digest(struct request *req, const struct catalog_selection *selection, uint64_t *digest,
                   struct error *err)
{
    const struct catalog_selection headers = { selection->window, selection->user };
    return catalog_each_day(req, &headers, digest_day, digest, err);
}

int catalog_has_logs(struct request *req, const struct catalog_selection *selection,
                     struct error *err)
{
    if (!catalog_is_configured(req->config))
        return 0;
    struct walk walk;
    int64_t at_s;
    if (begin_walk(req, selection, &walk, err) < 0)
        return -1;
    return first_in(&walk, window_common(selection->window, CATALOG_ALL_TIME), &at_s, err);
}

/* Years of logs are not read just to list their days: a dated folder stands for its own. */
static int add_unread_days(struct catalog *catalog, struct days *days, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct catalog_folders unread = { 0 };
    sqlite3_stmt *query = index_query(catalog->index,
                                      SELECT_FOLDERS "WHERE (stale > 0 OR is_required)"
                                                     " AND day IS NOT NULL AND NOT is_hidden",
                                      NULL, err);
    if (folders_load(catalog, &scratch, query, &unread, err) < 0)
        return -1;
    vec_each(const struct catalog_folder, folder, &unread) {
        if (folder_enter(catalog, folder, err) < 0)
            return -1;
        if (folder->root->is_index || folder_may_have_logs(folder))
            days_add(catalog->req->arena, days, (int32_t)folder->day);
    }
    return 0;
}

int catalog_days(struct request *req, const char *user, struct days *days, struct error *err)
{
    if (!catalog_is_configured(req->config))
        return 0;
    struct walk walk = { catalog_for_listing(req, user ? CATALOG_ALL_TIME : CATALOG_NO_TIME, err),
                         user };
    if (!walk.catalog || (user ? owners_find(walk.catalog, user, &walk.owners, err)
                               : add_unread_days(walk.catalog, days, err)) < 0)
        return -1;

    struct window left = CATALOG_ALL_TIME, part;
    int more;
    while ((more = next_day(&walk, &left, &part, err)) > 0)
        days_add(req->arena, days, day_of(part.start_s));
    days_sort_unique(days);
    return more;
}

int catalog_users(struct request *req, struct names *users, struct error *err)
{
    if (!catalog_is_configured(req->config))
        return 0;
    struct catalog *catalog = catalog_for_listing(req, CATALOG_ALL_TIME, err);
    struct owners owners = { 0 };
    if (!catalog || owners_find(catalog, NULL, &owners, err) < 0)
        return -1;
    vec_each(const struct owner, owner, &owners) {
        const char *user = catalog_user_name(req, req->arena, owner->uid, owner->named);
        if (user)
            names_add(req->arena, users, user);
    }
    names_sort_unique(users);
    return 0;
}

static int64_t only_uid(const struct owners *owners)
{
    int64_t uid = MISSING;
    vec_each(const struct owner, owner, owners) {
        if (owner->uid >= 0 && uid != MISSING && owner->uid != uid)
            return MISSING;
        uid = owner->uid >= 0 ? owner->uid : uid;
    }
    return uid;
}

int catalog_find_user(struct request *req, const char *user, int64_t *uid, struct error *err)
{
    if (account_uid(user, uid, err) < 0)
        return -1;
    if (!catalog_is_configured(req->config))
        return 0;
    struct catalog *catalog = catalog_of(req, err);
    struct backward_scan scan = { 0 };
    struct owners owners = { 0 };

    /* Without an account, the folder's owner is decided by all the logs under that name. */
    do {
        if (!catalog || catalog_scan_back(catalog, &scan, err) < 0 ||
            owners_find(catalog, user, &owners, err) < 0)
            return -1;
    } while (scan.known_from_s != INT64_MIN && (owners.count == 0 || *uid == MISSING));

    if (owners.count == 0)
        return catalog_complete(req, CATALOG_ALL_TIME, err) ? 0 : -1;
    if (*uid == MISSING)
        *uid = only_uid(&owners);
    return 1;
}

static bool is_like(const struct catalog_log *log, const struct catalog_log *like)
{
    return !log->problem && slice_equal(slice_of(log->app), slice_of(like->app));
}

int catalog_similar_logs(struct request *req, const struct catalog_log *like, struct window window,
                         size_t limit, struct catalog_logs *logs, struct error *err)
{
    struct catalog *catalog = catalog_complete(req, window, err);
    const struct log_query query = {
        SELECT_LOGS "WHERE uid = ?1 AND +filed >= ?2 AND +filed < ?3 AND nprocs = ?4"
                    " AND (app = ?5 OR app IS NULL)",
        PARAMS(param_int(like->uid), param_int(MAX(window.start_s, 0)), param_int(window.end_s),
               param_int(like->nprocs), param_text(like->app)),
    };
    struct catalog_logs found = { 0 }, newest = { 0 };
    if (!catalog || catalog_load(catalog, req->arena, &query, &found, err) < 0)
        return -1;
    catalog_drop_copies(&found);
    for (size_t i = found.count; i-- > 0 && newest.count < limit;)
        if (is_like(&found.items[i], like))
            *vec_push(req->arena, &newest) = found.items[i];

    if (catalog_summarize(req, req->arena, &newest, err) < 0)
        return -1;
    for (size_t i = newest.count; i-- > 0;)
        if (newest.items[i].summary)
            *vec_push(req->arena, logs) = newest.items[i];
    return 0;
}
