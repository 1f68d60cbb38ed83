#include "resolvers/catalog/folder.h"

#include "resolvers/catalog/import.h"
#include "resolvers/catalog/listing.h"

int folders_load(struct catalog *catalog, struct arena *arena, sqlite3_stmt *query,
                 struct catalog_folders *folders, struct error *err)
{
    int more;
    while ((more = index_step(catalog->index, query, err)) > 0) {
        const size_t root = (size_t)sqlite3_column_int64(query, 1);
        if (root >= catalog->roots.count)
            continue;
        *vec_push(arena, folders) = (struct catalog_folder){
            .id = column_int(query, 0),
            .root = &catalog->roots.items[root],
            .path = column_text(arena, query, 2),
            .trusted_length = (size_t)sqlite3_column_int64(query, 3),
            .depth = column_int(query, 4),
            .day = column_int(query, 5),
            .stale = column_int(query, 6),
            .fingerprint = (uint64_t)sqlite3_column_int64(query, 7),
            .entries = column_int(query, 8),
        };
    }
    return more;
}

/* 1 with the folder as it is now; 0 if its row is gone. */
static int load_one(struct catalog *catalog, struct arena *arena, int64_t id,
                    struct catalog_folder *folder, struct error *err)
{
    struct catalog_folders found = { 0 };
    sqlite3_stmt *query =
        index_query(catalog->index, SELECT_FOLDERS "WHERE id = ?", PARAMS(param_int(id)), err);
    if (folders_load(catalog, arena, query, &found, err) < 0)
        return -1;
    if (found.count == 0)
        return 0;
    *folder = found.items[0];
    return 1;
}

struct param root_param(const struct catalog *catalog, const struct catalog_root *root)
{
    return param_int(root - catalog->roots.items);
}

/* '0' is the character after '/', so the range is all that lies below the path. */
static int drop_tree(struct catalog *catalog, const struct catalog_folder *top, struct error *err)
{
    return index_run(catalog->index,
                     "DELETE FROM folders WHERE root = ?1 AND path >= ?2 AND path < ?2 || '0'"
                     " AND (path = ?2 OR path >= ?2 || '/')",
                     PARAMS(root_param(catalog, top->root), param_text(top->path)), err);
}

static int add_folder(struct catalog *catalog, const struct catalog_root *root,
                      const struct catalog_folder *parent, const struct catalog_folder *child,
                      struct error *err)
{
    const size_t trusted_length = parent ? parent->trusted_length : strlen(child->path);
    return index_run(catalog->index,
                     "INSERT OR IGNORE INTO folders (root, parent, path, trusted_length, depth,"
                     " day, checked_ms) VALUES (?, ?, ?, ?, ?, ?, ?)",
                     PARAMS(root_param(catalog, root), param_int(parent ? parent->id : 0),
                            param_text(child->path), param_bits(trusted_length),
                            param_int(parent ? parent->depth + 1 : 0), param_int(child->day),
                            param_int(clock_wall_ms())),
                     err);
}

int folders_replace(struct catalog *catalog, const struct catalog_root *root,
                    const struct catalog_folder *parent, const struct catalog_folders *children,
                    struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct catalog_folders known = { 0 };
    sqlite3_stmt *query =
        index_query(catalog->index, SELECT_FOLDERS "WHERE parent = ? AND +root = ?",
                    PARAMS(param_int(parent ? parent->id : 0), root_param(catalog, root)), err);
    if (folders_load(catalog, &scratch, query, &known, err) < 0)
        return -1;

    struct map present = { 0 };
    vec_each(const struct catalog_folder, child, children) {
        map_add(&scratch, &present, slice_of(child->path));
        if (add_folder(catalog, root, parent, child, err) < 0)
            return -1;
    }
    vec_each(const struct catalog_folder, old, &known)
        if (map_find(&present, slice_of(old->path)) == MAP_ABSENT &&
            drop_tree(catalog, old, err) < 0)
            return -1;
    return 0;
}

int folders_hide(struct catalog *catalog, const struct catalog_root *root, bool is_hidden,
                 struct error *err)
{
    return index_run(catalog->index,
                     "UPDATE folders SET is_hidden = ?2 WHERE root = ?1 AND is_hidden != ?2",
                     PARAMS(root_param(catalog, root), param_int(is_hidden)), err);
}

int folder_enter(struct catalog *catalog, const struct catalog_folder *folder, struct error *err)
{
    return request_enter(catalog->req, &darshan_source, folder->root->template.key, folder->path,
                         err);
}

static bool take_last_number(struct slice *path, uint64_t least, uint64_t most, int *value)
{
    struct slice last;
    uint64_t number;
    if (!slice_cut_last(*path, "/", path, &last) || !slice_to_u64(last, &number) ||
        number < least || number > most)
        return false;
    *value = (int)number;
    return true;
}

/* /darshan/2017/3/20. Darshan makes 31 folders in every month, so 2/31 is a date too. */
int64_t folder_day(const char *path)
{
    struct slice rest = slice_of(path);
    struct civil first = { .day = 1 };
    int day;
    if (!take_last_number(&rest, 1, 31, &day) || !take_last_number(&rest, 1, 12, &first.month) ||
        !take_last_number(&rest, 1970, 9998, &first.year))
        return MISSING;
    return day_from_civil(first) + day - 1;
}

/* What is written to the index after a folder has been read. */
struct folder_update {
    const struct catalog_folder *folder;
    const struct catalog_folders *children; /* NULL leaves them as they are */
    struct folder_outcome outcome;
};

static int write_update(struct catalog *catalog, const struct folder_update *update,
                        struct error *err)
{
    const struct catalog_folder *folder = update->folder;
    const struct folder_outcome *outcome = &update->outcome;
    if (update->children &&
        folders_replace(catalog, folder->root, folder, update->children, err) < 0)
        return -1;
    return index_run(catalog->index,
                     "UPDATE folders SET stale = max(stale - ?, 0), fingerprint = ?, read_ms = ?,"
                     " entries = ?, problem = ?, is_required = ? WHERE id = ?",
                     PARAMS(param_int(folder->stale), param_bits(outcome->fingerprint),
                            param_int(clock_wall_ms()), param_int(outcome->entries),
                            param_text(outcome->problem), param_int(outcome->is_required),
                            param_int(folder->id)),
                     err);
}

/* Anyone can make a folder that we cannot read, and that must not fail other users' files. So only
 * the site's folders are required: the root, and numbered folders that have a trusted owner. */
static bool is_required(const struct catalog_folder *folder)
{
    if (folder->depth == 0)
        return true;
    AUTO_LOG_FOLDER struct log_folder root = { .fd = -1 };
    AUTO_ARENA struct arena scratch = { 0 };
    const char *top = arena_copy(&scratch, folder->path, folder->trusted_length);
    struct stat st;
    uint64_t number;
    return slice_to_u64(slice_of(catalog_base_name(folder->path)), &number) &&
           (log_folder_open(&root, top, folder->trusted_length) < 0 ||
            lstat(folder->path, &st) < 0 || is_trusted_owner(st.st_uid, root.root_owner));
}

static int store_problem(struct catalog *catalog, const struct catalog_folder *folder,
                         struct error *err)
{
    if (error_is_outage(err))
        return -1;
    const struct error cause = *err;
    const struct folder_update update = {
        folder, .outcome = { .problem = cause.text, .is_required = is_required(folder) }
    };
    return INDEX_TRANSACTION(catalog->index, write_update(catalog, &update, err), err);
}

static int drop_missing_folder(struct catalog *catalog, const struct catalog_folder *folder,
                               struct error *err)
{
    struct stat st;
    if (!folder->root->is_template && stat(folder->root->template.pattern, &st) < 0)
        return folders_hide(catalog, folder->root, true, err);
    return drop_tree(catalog, folder, err);
}

static int read_directory(struct catalog *catalog, const struct catalog_folder *folder,
                          int64_t *entry_budget, struct error *err)
{
    AUTO_LISTING struct listing listing = listing_of(catalog, folder);
    int found = listing_open(&listing, err);
    if (found > 0)
        found = listing_scan(&listing, err);
    if (found <= 0)
        return found == 0 ? drop_missing_folder(catalog, folder, err)
                          : store_problem(catalog, folder, err);

    const int64_t entries = (int64_t)(listing.files.count + listing.children.count);
    if (entries > *entry_budget)
        return index_run(catalog->index, "UPDATE folders SET entries = ? WHERE id = ?",
                         PARAMS(param_int(entries), param_int(folder->id)), err);
    *entry_budget -= entries;

    if (listing_compare(&listing, err) < 0)
        return -1;
    if (listing_examine(&listing, err) < 0)
        return listing.is_folder_error ? store_problem(catalog, folder, err) : -1;
    const struct folder_update update = { folder,
                                          &listing.children,
                                          { listing.fingerprint, entries } };
    return INDEX_TRANSACTION(catalog->index, write_update(catalog, &update, err), err);
}

static int read_locked(struct catalog *catalog, const struct catalog_folder *wanted,
                       int64_t *entry_budget, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct catalog_folder folder;
    const int found = load_one(catalog, &scratch, wanted->id, &folder, err);
    if (found <= 0 || (wanted->stale > 0 && folder.stale == 0))
        return MIN(found, 0);
    if (folder_enter(catalog, &folder, err) < 0)
        return -1;
    if (!folder.root->is_index)
        return read_directory(catalog, &folder, entry_budget, err);

    struct folder_update update = { &folder };
    if (folder_import(catalog, &folder, &update.outcome, err) < 0)
        return -1;
    return INDEX_TRANSACTION(catalog->index, write_update(catalog, &update, err), err);
}

int folder_read(struct catalog *catalog, const struct catalog_folder *folder, int64_t *entry_budget,
                struct error *err)
{
    if (store_lock(catalog, folder->root, folder->id, err) < 0)
        return -1;
    const int result = read_locked(catalog, folder, entry_budget, err);
    store_unlock(catalog);
    return result;
}

int folder_reread_files(struct catalog *catalog, int64_t id, const struct names *names,
                        struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct catalog_folder folder;
    int found = load_one(catalog, &scratch, id, &folder, err);
    if (found <= 0)
        return found;
    if (folder_enter(catalog, &folder, err) < 0)
        return -1;

    AUTO_LISTING struct listing listing = listing_of(catalog, &folder);
    found = listing_open(&listing, err);
    if (found <= 0)
        return found == 0 ? drop_missing_folder(catalog, &folder, err) : -1;
    vec_each(const char *const, name, names)
        *vec_push(&listing.arena, &listing.files) = (struct listed_file){ .name = *name };
    if (listing_examine(&listing, err) < 0)
        return -1;

    /* A log that is gone may have been renamed or compressed, and its job must not go without. */
    int64_t unlimited = INT64_MAX;
    return listing.has_lost_file ? folder_read(catalog, &folder, &unlimited, err) : 0;
}
