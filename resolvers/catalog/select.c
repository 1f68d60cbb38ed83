/* The logs of a window or a user, a day at a time. */
#include "resolvers/catalog/copies.h"
#include "resolvers/catalog/listing.h"
#include "resolvers/catalog/owners.h"
#include "resolvers/catalog/questions.h"
#include "resolvers/catalog/refresh.h"
#include "resolvers/request/accounts.h"

/* A selection, ready to be walked. */
struct walk {
    struct catalog *catalog;
    const char *user;
    struct window window;
    struct owners owners; /* of that user */
};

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

static int add_days(const struct walk *walk, struct arena *arena, struct days *days,
                    struct error *err)
{
    struct window left = walk->window;
    int64_t at_s;
    int more;
    while ((more = first_in(walk, left, &at_s, err)) > 0) {
        days_add(arena, days, day_of(at_s));
        left.start_s = MAX(day_window(day_of(at_s)).end_s, at_s + 1);
    }
    return more;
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

static int load_window(const struct walk *walk, struct arena *arena, struct catalog_logs *logs,
                       struct error *err)
{
    const struct window part = walk->window;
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

uint64_t catalog_logs_digest(const struct catalog_log *logs, size_t count, uint64_t digest)
{
    for (size_t at = 0; at < count; at++) {
        const struct catalog_log *log = &logs[at];
        const char *const texts[] = { log->name, log->path,    log->system,
                                      log->user, log->problem, log->app };
        /* Only its row tells that an index file now says something else of a log. */
        const uint64_t file[] = { log->path ? log->fingerprint : (uint64_t)log->row, log->digest };
        const int64_t facts[] = { log->is_settled, log->has_trusted_owner, log->jobid,
                                  log->uid,        log->start_s,           log->end_s };
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            digest = hash_bytes(slice_of(texts[i]), digest);
        digest = hash_bytes(SLICE_OF_OBJECT(facts), hash_bytes(SLICE_OF_OBJECT(file), digest));
    }
    return digest;
}

/* The lookups of a selection. */

static int ask_about(struct request *req, enum catalog_question question,
                     const struct catalog_selection *selection, void *result, struct error *err)
{
    const struct lookup lookup = { question,
                                   { selection->window.start_s, selection->window.end_s },
                                   { selection->user } };
    return request_lookup(req, &darshan_source, &lookup, result, err);
}

static int begin_walk(struct request *req, const struct lookup *lookup, struct walk *walk,
                      struct error *err)
{
    const struct window window = { lookup->numbers[0], lookup->numbers[1] };
    *walk = (struct walk){ catalog_complete(req, window, err), lookup->texts[0],
                           window_common(window, CATALOG_ALL_TIME) };
    if (!walk->catalog)
        return -1;
    return walk->user ? owners_find(walk->catalog, walk->user, &walk->owners, err) : 0;
}

int catalog_answer_any_log(struct request *req, const struct lookup *lookup, UNUSED void *result,
                           UNUSED uint64_t *digest, struct error *err)
{
    struct walk walk;
    int64_t at_s;
    return begin_walk(req, lookup, &walk, err) < 0 ? -1 : first_in(&walk, walk.window, &at_s, err);
}

int catalog_answer_days(struct request *req, const struct lookup *lookup, void *result,
                        uint64_t *digest, struct error *err)
{
    struct walk walk;
    struct days *days = result ? result : &(struct days){ 0 };
    if (begin_walk(req, lookup, &walk, err) < 0 || add_days(&walk, req->arena, days, err) < 0)
        return -1;
    vec_each(const int32_t, day, days)
        *digest = hash_bytes(SLICE_OF_OBJECT(*day), *digest);
    return 0;
}

/* The logs of a day, in memory of their own. */
struct day_logs {
    struct arena arena;
    struct catalog_logs logs;
};

static void day_logs_free(struct day_logs *day)
{
    arena_free(&day->arena);
}

int catalog_answer_logs(struct request *req, const struct lookup *lookup, void *result,
                        uint64_t *digest, struct error *err)
{
    struct walk walk;
    CLEANUP(day_logs_free) struct day_logs own = { 0 };
    struct day_logs *day = result ? result : &own;
    if (begin_walk(req, lookup, &walk, err) < 0 ||
        load_window(&walk, &day->arena, &day->logs, err) < 0)
        return -1;
    *digest = catalog_logs_digest(day->logs.items, day->logs.count, *digest);
    return 0;
}

int catalog_has_logs(struct request *req, const struct catalog_selection *selection,
                     struct error *err)
{
    if (!catalog_is_configured(req->config))
        return 0;
    return ask_about(req, CATALOG_ASK_ANY_LOG, selection, NULL, err);
}

int catalog_each_day(struct request *req, const struct catalog_selection *selection,
                     catalog_visitor *visit, void *context, struct error *err)
{
    struct days days = { 0 };
    if (catalog_is_configured(req->config) &&
        ask_about(req, CATALOG_ASK_DAYS, selection, &days, err) < 0)
        return -1;
    vec_each(const int32_t, number, &days) {
        CLEANUP(day_logs_free) struct day_logs day = { 0 };
        struct catalog_selection part = *selection;
        part.window = window_common(selection->window, day_window(*number));
        if (ask_about(req, CATALOG_ASK_LOGS, &part, &day, err) < 0 ||
            (part.with_summaries && catalog_summarize(req, &day.arena, &day.logs, err) < 0) ||
            (day.logs.count > 0 && visit(context, &day.arena, &day.logs, err) < 0))
            return -1;
    }
    return 0;
}

/* Days and users. */

/* Years of logs are not read just to list their days: a dated folder stands for its own. */
static int add_unread_days(struct catalog *catalog, struct days *days, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct catalog_folders unread = { 0 };
    if (catalog_check_all(catalog, err) < 0)
        return -1;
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
                         user, CATALOG_ALL_TIME };
    if (!walk.catalog || (user ? owners_find(walk.catalog, user, &walk.owners, err)
                               : add_unread_days(walk.catalog, days, err)) < 0)
        return -1;
    const int status = add_days(&walk, req->arena, days, err);
    days_sort_unique(days);
    return status;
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

static int find_user(struct request *req, const char *user, int64_t *uid, struct error *err)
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

int catalog_answer_user(struct request *req, const struct lookup *lookup, void *result,
                        uint64_t *digest, struct error *err)
{
    int64_t *uid = result ? result : &(int64_t){ 0 };
    const int found = find_user(req, lookup->texts[0], uid, err);
    *digest = hash_bytes(SLICE_OF_OBJECT(*uid), *digest);
    return found;
}

int catalog_find_user(struct request *req, const char *user, int64_t *uid, struct error *err)
{
    const struct lookup lookup = { CATALOG_ASK_USER, .texts = { user } };
    return request_lookup(req, &darshan_source, &lookup, uid, err);
}
