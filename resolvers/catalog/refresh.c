#include "resolvers/catalog/refresh.h"

#include "resolvers/catalog/examine.h"
#include "resolvers/files/template.h"

enum {
    /* A root with no more entries than this is read whole after each sweep, least recently read
     * first, so that even a misfiled or overwritten log is found at once. */
    EXTRA_ENTRIES = CATALOG_SMALL_FOLDER,
    FOLDER_COST = 4, /* in entries */

    STATS_PER_PROGRESS_REPORT = 128,
    SKIPPED_FILES_NOTED = 3,
};

/* A look at a root itself, and at the folders in it that are not of one day. */
struct sweep {
    struct catalog_root *root;
    struct arena arena;
    int64_t started_ms;
    struct catalog_folders tops;
    bool is_hidden;
    struct catalog_folders undated;
};

static void sweep_free(struct sweep *sweep)
{
    arena_free(&sweep->arena);
}

static bool names_a_day(const char *pattern)
{
    return strstr(pattern, "%d") || strstr(pattern, "%-d") || strstr(pattern, "%F");
}

static int expand_template(struct catalog *catalog, struct sweep *sweep, struct error *err)
{
    struct catalog_root *root = sweep->root;
    const struct templates one = { &root->template, 1, 1 };
    const struct template_query query = { &darshan_source, &one, NULL, TEMPLATE_ALL };
    struct dated_files found = { 0 };
    if (template_find_all(catalog->req, &query, &found, err) < 0)
        return -1;
    vec_each(const struct dated_file, file, &found) {
        const bool is_dated = file->start_s != MISSING && names_a_day(root->template.pattern);
        *vec_push(&sweep->arena, &sweep->tops) = (struct catalog_folder){
            .path = file->path,
            .day = is_dated ? day_of(file->start_s) : MISSING,
        };
    }
    return 0;
}

static int find_tops(struct catalog *catalog, struct sweep *sweep, struct error *err)
{
    if (sweep->root->is_template)
        return expand_template(catalog, sweep, err);

    const char *path = sweep->root->template.pattern;
    struct stat st;
    sweep->is_hidden = stat(path, &st) < 0 && path_is_absent(errno);
    *vec_push(&sweep->arena, &sweep->tops) =
        (struct catalog_folder){ .path = path, .day = MISSING };
    return 0;
}

/* Sets each folder's `stale` to whether it has changed. */
static int find_changes(struct catalog *catalog, const struct catalog_folders *folders,
                        struct error *err)
{
    for (size_t i = 0; i < folders->count; i++) {
        struct catalog_folder *folder = &folders->items[i];
        struct stat st;
        if (i % STATS_PER_PROGRESS_REPORT == 0 && folder_enter(catalog, folder, err) < 0)
            return -1;
        folder->stale = folder->fingerprint == 0 ||
                        (folder->depth ? lstat : stat)(folder->path, &st) < 0 ||
                        catalog_fingerprint(&st) != folder->fingerprint;
    }
    return 0;
}

static int write_changes(struct catalog *catalog, const struct catalog_folders *folders,
                         int64_t checked_ms, struct error *err)
{
    vec_each(const struct catalog_folder, folder, folders)
        if (index_run(
                catalog->index, "UPDATE folders SET stale = stale + ?, checked_ms = ? WHERE id = ?",
                PARAMS(param_int(folder->stale), param_int(checked_ms), param_int(folder->id)),
                err) < 0)
            return -1;
    return 0;
}

static int check_undated(struct catalog *catalog, struct sweep *sweep, struct error *err)
{
    sqlite3_stmt *query =
        index_query(catalog->index, SELECT_FOLDERS "WHERE root = ? AND day IS NULL",
                    PARAMS(root_param(catalog, sweep->root)), err);
    if (folders_load(catalog, &sweep->arena, query, &sweep->undated, err) < 0)
        return -1;
    return find_changes(catalog, &sweep->undated, err);
}

static int write_sweep(struct catalog *catalog, const struct sweep *sweep, struct error *err)
{
    if (write_changes(catalog, &sweep->undated, sweep->started_ms, err) < 0 ||
        folders_replace(catalog, sweep->root, NULL, &sweep->tops, err) < 0 ||
        folders_hide(catalog, sweep->root, sweep->is_hidden, err) < 0)
        return -1;
    return index_run(catalog->index, "REPLACE INTO roots VALUES (?, ?)",
                     PARAMS(root_param(catalog, sweep->root), param_int(sweep->started_ms)), err);
}

/* Whether the last sweep will do. If so the answer lasts only as long as it still would. */
static int is_recently_swept(struct catalog *catalog, const struct catalog_root *root,
                             struct error *err)
{
    int64_t swept_ms;
    const int found = index_int(catalog->index, "SELECT swept_ms FROM roots WHERE id = ?",
                                PARAMS(root_param(catalog, root)), &swept_ms, err);
    if (found <= 0)
        return found;
    const int64_t now_ms = clock_wall_ms();
    if (swept_ms > now_ms || swept_ms < catalog->current_from_ms)
        return 0;
    request_is_live_since(catalog->req, now_ms - swept_ms);
    return 1;
}

/* 1 if it swept, 0 if another worker just has. */
static int sweep_locked(struct catalog *catalog, struct catalog_root *root, struct error *err)
{
    const int is_recent = is_recently_swept(catalog, root, err);
    if (is_recent != 0)
        return MIN(is_recent, 0);

    CLEANUP(sweep_free) struct sweep sweep = { root, .started_ms = clock_wall_ms() };
    if (find_tops(catalog, &sweep, err) < 0 ||
        (!sweep.is_hidden && check_undated(catalog, &sweep, err) < 0))
        return -1;
    return INDEX_TRANSACTION(catalog->index, write_sweep(catalog, &sweep, err), err) < 0 ? -1 : 1;
}

/* 1 if it swept. */
static int sweep_if_due(struct catalog *catalog, struct catalog_root *root, struct error *err)
{
    const int is_recent = is_recently_swept(catalog, root, err);
    if (is_recent != 0)
        return MIN(is_recent, 0);
    request_is_live(catalog->req);
    if (store_lock(catalog, root, 0, err) < 0)
        return -1;
    const int swept = sweep_locked(catalog, root, err);
    store_unlock(catalog);
    return swept;
}

/* The dated folders that can hold logs of a window. A log is filed by the clock of the node that
 * wrote it, whose zone may be another. */
struct day_span {
    int64_t first, last;
};

static struct day_span span_of(struct window window)
{
    window = window_common(window, CATALOG_ALL_TIME);
    if (window.start_s >= window.end_s)
        return (struct day_span){ 0, -1 };
    return (struct day_span){ day_of(window.start_s) - 1, day_of(window.end_s - 1) + 1 };
}

/* ?2 is `current_from_ms`, and ?3 the present, since the clock may have been set back. */
#define IS_UNCHECKED " (checked_ms NOT BETWEEN ?2 AND ?3) "

/* The answer lasts only as long as the oldest check that it relies on would still do. */
static int expire_with_checks(struct catalog *catalog, const struct catalog_root *root,
                              struct day_span days, struct error *err)
{
    const int64_t now_ms = clock_wall_ms();
    int64_t oldest_ms;
    if (index_int(catalog->index,
                  "SELECT ifnull(min(checked_ms), ?3) FROM folders WHERE root = ?1"
                  " AND day BETWEEN ?4 AND ?5 AND NOT" IS_UNCHECKED,
                  PARAMS(root_param(catalog, root), param_int(catalog->current_from_ms),
                         param_int(now_ms), param_int(days.first), param_int(days.last)),
                  &oldest_ms, err) < 0)
        return -1;
    request_is_live_since(catalog->req, now_ms - oldest_ms);
    return 0;
}

static int check_dated(struct catalog *catalog, const struct catalog_root *root,
                       struct day_span days, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct catalog_folders due = { 0 };
    const int64_t now_ms = clock_wall_ms();
    sqlite3_stmt *query =
        index_query(catalog->index,
                    SELECT_FOLDERS
                    "WHERE root = ?1 AND day BETWEEN ?4 AND ?5 AND NOT is_hidden AND" IS_UNCHECKED,
                    PARAMS(root_param(catalog, root), param_int(catalog->current_from_ms),
                           param_int(now_ms), param_int(days.first), param_int(days.last)),
                    err);
    if (folders_load(catalog, &scratch, query, &due, err) < 0 ||
        find_changes(catalog, &due, err) < 0)
        return -1;
    if (due.count > 0 &&
        INDEX_TRANSACTION(catalog->index, write_changes(catalog, &due, now_ms, err), err) < 0)
        return -1;
    return expire_with_checks(catalog, root, days, err);
}

/* A folder's children come after it, so going by id reaches them all and reads none twice. */
static int read_stale(struct catalog *catalog, const struct catalog_root *root,
                      struct day_span days, struct error *err)
{
    for (int64_t last_id = 0;;) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct catalog_folders stale = { 0 };
        sqlite3_stmt *query = index_query(
            catalog->index,
            SELECT_FOLDERS "INDEXED BY stale_folders WHERE stale > 0 AND root = ? AND id > ?"
                           " AND (day IS NULL OR day BETWEEN ? AND ?) AND NOT is_hidden",
            PARAMS(root_param(catalog, root), param_int(last_id), param_int(days.first),
                   param_int(days.last)),
            err);
        if (folders_load(catalog, &scratch, query, &stale, err) < 0)
            return -1;
        if (stale.count == 0)
            return 0;
        vec_each(const struct catalog_folder, folder, &stale) {
            int64_t unlimited = INT64_MAX;
            if (folder_read(catalog, folder, &unlimited, err) < 0)
                return -1;
            last_id = MAX(last_id, folder->id);
        }
    }
}

static int read_extra(struct catalog *catalog, const struct catalog_root *root, int64_t before_ms,
                      struct error *err)
{
    int64_t entries;
    if (index_int(catalog->index, "SELECT ifnull(sum(entries), 0) FROM folders WHERE root = ?",
                  PARAMS(root_param(catalog, root)), &entries, err) < 0)
        return -1;
    if (entries > EXTRA_ENTRIES)
        return 0;

    AUTO_ARENA struct arena scratch = { 0 };
    struct catalog_folders folders = { 0 };
    sqlite3_stmt *query = index_query(
        catalog->index,
        SELECT_FOLDERS "WHERE root = ?1 AND (read_ms < ?2 OR stale > 0) AND entries <= ?3"
                       " AND NOT is_hidden ORDER BY stale = 0, read_ms, day DESC LIMIT ?3",
        PARAMS(root_param(catalog, root), param_int(before_ms), param_int(EXTRA_ENTRIES)), err);
    if (folders_load(catalog, &scratch, query, &folders, err) < 0)
        return -1;

    int64_t entry_budget = EXTRA_ENTRIES;
    vec_each(const struct catalog_folder, folder, &folders) {
        const int64_t before = entry_budget;
        if (folder->entries > entry_budget)
            break;
        if (folder_read(catalog, folder, &entry_budget, err) < 0)
            return -1;
        entry_budget = MIN(entry_budget, before - FOLDER_COST);
    }
    return 0;
}

static int check_folders(struct catalog *catalog, const struct catalog_root *root,
                         struct day_span days, struct error *err)
{
    sqlite3_stmt *query = index_query(
        catalog->index,
        "SELECT problem, is_required FROM folders INDEXED BY bad_folders WHERE problem IS NOT NULL"
        " AND root = ? AND (day IS NULL OR day BETWEEN ? AND ?) AND NOT is_hidden",
        PARAMS(root_param(catalog, root), param_int(days.first), param_int(days.last)), err);
    int more, is_whole = 1;
    while ((more = index_step(catalog->index, query, err)) > 0) {
        const char *problem = peek_text(query, 0);
        if (is_whole && sqlite3_column_int(query, 1)) {
            error_set(err, EIO, "%s", problem);
            is_whole = 0;
        } else {
            request_note(catalog->req, "%s", problem);
        }
    }
    return more < 0 ? -1 : is_whole;
}

/* Files that are not read and name no job fail no job, although they may be of any. */
static int note_skipped(struct catalog *catalog, const struct catalog_root *root,
                        struct day_span days, struct error *err)
{
    sqlite3_stmt *query = index_query(
        catalog->index,
        "SELECT logs.problem FROM logs INDEXED BY jobless_problems CROSS JOIN folders"
        " ON folders.id = folder WHERE logs.problem IS NOT NULL AND jobid IS NULL AND root = ?"
        " AND (day IS NULL OR day BETWEEN ? AND ?) AND NOT is_hidden LIMIT ?",
        PARAMS(root_param(catalog, root), param_int(days.first), param_int(days.last),
               param_int(SKIPPED_FILES_NOTED)),
        err);
    int more;
    while ((more = index_step(catalog->index, query, err)) > 0)
        request_note(catalog->req, "%s", peek_text(query, 0));
    return more;
}

static int refresh_root(struct catalog *catalog, struct catalog_root *root, struct day_span days,
                        struct error *err)
{
    const int64_t started_ms = clock_wall_ms();
    const int swept = sweep_if_due(catalog, root, err);
    if (swept < 0 || check_dated(catalog, root, days, err) < 0 ||
        read_stale(catalog, root, days, err) < 0)
        return -1;
    if (swept && !root->is_index && !catalog_reads_on_demand(catalog->req->config) &&
        read_extra(catalog, root, started_ms, err) < 0)
        return -1;
    if (!root->is_index && note_skipped(catalog, root, days, err) < 0)
        return -1;
    return check_folders(catalog, root, days, err);
}

static bool serves(const struct catalog_root *root, const char *system)
{
    return !system || !root->template.key || strcmp(system, root->template.key) == 0;
}

int catalog_refresh(struct catalog *catalog, const char *system, struct window window,
                    struct error *err)
{
    struct error first_failure = { 0 };
    vec_each(struct catalog_root, root, &catalog->roots) {
        if (!serves(root, system))
            continue;
        const int is_whole = refresh_root(catalog, root, span_of(window), err);
        if (is_whole < 0)
            return -1;
        if (!is_whole && !first_failure.code)
            first_failure = *err;
    }
    if (first_failure.code)
        *err = first_failure;
    return !first_failure.code;
}

int catalog_check_all(struct catalog *catalog, struct error *err)
{
    vec_each(const struct catalog_root, root, &catalog->roots)
        if (check_dated(catalog, root, span_of(CATALOG_ALL_TIME), err) < 0)
            return -1;
    return 0;
}

struct catalog *catalog_complete(struct request *req, struct window window, struct error *err)
{
    struct catalog *catalog = catalog_of(req, err);
    return catalog && catalog_refresh(catalog, NULL, window, err) > 0 ? catalog : NULL;
}

struct catalog *catalog_for_listing(struct request *req, struct window window, struct error *err)
{
    struct catalog *catalog = catalog_of(req, err);
    const int is_whole = catalog ? catalog_refresh(catalog, NULL, window, err) : -1;
    if (is_whole == 0)
        request_do_without(req, err);
    return is_whole < 0 ? NULL : catalog;
}

/* Nothing is known from the newest folder that is unread or unchecked backwards. */
static int limit_to_known(struct catalog *catalog, const struct catalog_root *root,
                          struct backward_scan *scan, struct error *err)
{
    int64_t day = MISSING;
    if (index_int(catalog->index,
                  "SELECT day FROM folders WHERE root = ?1 AND day IS NOT NULL AND NOT is_hidden"
                  " AND (stale > 0 OR" IS_UNCHECKED ") ORDER BY day DESC",
                  PARAMS(root_param(catalog, root), param_int(catalog->current_from_ms),
                         param_int(clock_wall_ms())),
                  &day, err) < 0)
        return -1;
    if (day != MISSING)
        scan->known_from_s = MAX(scan->known_from_s, day_start_s((int32_t)day + 2));
    return expire_with_checks(catalog, root,
                              span_of((struct window){ scan->known_from_s, INT64_MAX }), err);
}

int catalog_scan_back(struct catalog *catalog, struct backward_scan *scan, struct error *err)
{
    struct window window = CATALOG_NO_TIME;
    if (scan->step_days > 0)
        window = (struct window){ scan->known_from_s - scan->step_days * DAY_S, INT64_MAX };
    if (scan->wanted_from_s)
        window.start_s = MIN(window.start_s, scan->wanted_from_s);
    if (catalog_refresh(catalog, scan->system, window, err) < 0)
        return -1;
    scan->step_days = MAX(2 * scan->step_days, 2);
    scan->known_from_s = INT64_MIN;
    if (window.start_s < 0)
        return 0;

    vec_each(const struct catalog_root, root, &catalog->roots)
        if (serves(root, scan->system) && limit_to_known(catalog, root, scan, err) < 0)
            return -1;
    return 0;
}
