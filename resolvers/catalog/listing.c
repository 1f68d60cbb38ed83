#include "resolvers/catalog/listing.h"

#include "common/directory.h"
#include "common/kernel.h"
#include "common/parallel.h"
#include "connectors/darshan/suffix.h"

#include <fcntl.h>
#include <sys/vfs.h>

enum {
    BATCH_FILES = 1024,
};

struct listing listing_of(struct catalog *catalog, const struct catalog_folder *folder)
{
    return (struct listing){ catalog, folder, .dir = { .fd = -1, .day = folder->day } };
}

void listing_free(struct listing *listing)
{
    log_folder_close(&listing->dir);
    arena_free(&listing->arena);
}

static int fail_on_folder(const struct catalog_folder *folder, struct error *err)
{
    const int cause = errno;
    struct stat st;
    const bool has_status = stat(folder->path, &st) == 0;
    errno = cause;
    return path_is_absent(errno) ? 0 : fail_to_open(folder->path, has_status ? &st : NULL, err);
}

/* A file that the config names is treated as a folder with that one file in it. Its owner is
 * trusted like a folder's, unless it only matched a template, as anyone's file may. */
static int open_one_file(struct listing *listing, struct error *err)
{
    const struct catalog_folder *folder = listing->folder;
    struct log_folder *dir = &listing->dir;
    struct slice parent, name;
    struct stat st;
    if (!slice_cut_last(slice_of(folder->path), "/", &parent, &name) ||
        log_folder_open(dir, slice_dup(&listing->arena, parent), parent.size) < 0 ||
        stat(folder->path, &st) < 0)
        return fail_on_folder(folder, err);
    dir->only_name = name.data;
    dir->must_be_log = !folder->root->is_template;
    if (dir->must_be_log)
        dir->root_owner = st.st_uid;
    if (!request_mtime_is_fresh(listing->catalog->req, &st))
        listing->fingerprint = catalog_fingerprint(&st);
    return 1;
}

int listing_open(struct listing *listing, struct error *err)
{
    const struct catalog_folder *folder = listing->folder;
    if (folder->depth > CATALOG_MAX_DEPTH)
        return fail(err, EFBIG, "%s: more than %d folders deep", error_path(folder->path).text,
                    CATALOG_MAX_DEPTH);
    if (log_folder_open(&listing->dir, folder->path, folder->trusted_length) == 0)
        return 1;
    return errno == ENOTDIR && folder->depth == 0 ? open_one_file(listing, err)
                                                  : fail_on_folder(folder, err);
}

static DIR *open_directory(const struct log_folder *dir)
{
    AUTO_CLOSE int fd = openat(dir->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    if (directory)
        take_fd(&fd);
    return directory;
}

/* Searching another tokiofs would make every file in it. Opening our cache's databases a second
 * time would break SQLite's locks on them. */
static bool is_ours(const struct listing *listing, const struct stat *st)
{
    struct stat cache;
    struct statfs filesystem;
    if (stat(listing->catalog->req->cache->dir, &cache) == 0 && cache.st_dev == st->st_dev &&
        cache.st_ino == st->st_ino)
        return true;
    return fstatfs(listing->dir.fd, &filesystem) == 0 && filesystem.f_type == FUSE_SUPER_MAGIC &&
           faccessat(listing->dir.fd, "status/sources.csv", F_OK, 0) == 0;
}

/* One system's logs may lie within another's folder. */
static bool is_another_root(const struct catalog *catalog, const char *path)
{
    vec_each(const struct catalog_root, root, &catalog->roots)
        if (!root->is_index && strcmp(root->template.pattern, path) == 0)
            return true;
    return false;
}

static void add_child(struct listing *listing, const char *name)
{
    const struct catalog_folder *parent = listing->folder;
    const char *path = arena_printf(&listing->arena, "%s/%s", parent->path, name);
    if (!is_another_root(listing->catalog, path))
        *vec_push(&listing->arena, &listing->children) = (struct catalog_folder){
            .path = path,
            .day = parent->day == MISSING ? folder_day(path) : parent->day,
        };
}

/* Names with a leading dot are snapshots, or copies that rsync has yet to finish. */
static bool is_ignored(const char *name)
{
    return name[0] == '.' && !darshan_is_named_log(slice_of(name));
}

static void add_file(struct listing *listing, const char *name, ino_t inode, bool is_link)
{
    *vec_push(&listing->arena, &listing->files) = (struct listed_file){
        .name = arena_strdup(&listing->arena, name),
        .inode = (int64_t)inode,
        .is_link = is_link,
    };
}

static void add_entry(struct listing *listing, const struct dirent *entry)
{
    struct stat st;
    int type = entry->d_type;
    if (type == DT_UNKNOWN &&
        fstatat(listing->dir.fd, entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0)
        type = (int)IFTODT(st.st_mode);

    if (type == DT_DIR)
        add_child(listing, entry->d_name);
    else if (type == DT_REG || type == DT_LNK || type == DT_UNKNOWN ||
             darshan_is_named_log(slice_of(entry->d_name)))
        add_file(listing, entry->d_name, entry->d_ino, type == DT_LNK);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct listed_file *)a)->name, ((const struct listed_file *)b)->name);
}

static int read_entries(struct listing *listing, DIR *directory, struct error *err)
{
    const struct catalog_folder *folder = listing->folder;
    for (size_t count = 1; count <= CATALOG_MAX_ENTRIES; count++) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry)
            return errno ? fail_errno(err, "%s", error_path(folder->path).text) : 0;
        if (!is_ignored(entry->d_name))
            add_entry(listing, entry);
        if (count % BATCH_FILES == 0 && folder_enter(listing->catalog, folder, err) < 0)
            return -1;
    }
    return fail(err, EFBIG, "%s: more than %d entries", error_path(folder->path).text,
                CATALOG_MAX_ENTRIES);
}

int listing_scan(struct listing *listing, struct error *err)
{
    struct stat st;
    const char *only_name = listing->dir.only_name;
    if (only_name) {
        if (fstatat(listing->dir.fd, only_name, &st, AT_SYMLINK_NOFOLLOW) < 0)
            return fail_on_folder(listing->folder, err);
        add_file(listing, only_name, st.st_ino, S_ISLNK(st.st_mode));
        return 1;
    }
    AUTO_DIR DIR *directory = open_directory(&listing->dir);
    if (!directory || fstat(dirfd(directory), &st) < 0)
        return fail_on_folder(listing->folder, err);
    if (is_ours(listing, &st))
        return 0;
    if (!request_mtime_is_fresh(listing->catalog->req, &st))
        listing->fingerprint = catalog_fingerprint(&st);
    if (read_entries(listing, directory, err) < 0)
        return -1;
    vec_sort(&listing->files, by_name);
    return 1;
}

bool folder_may_have_logs(const struct catalog_folder *folder)
{
    AUTO_LOG_FOLDER struct log_folder dir = { .fd = -1 };
    if (log_folder_open(&dir, folder->path, folder->trusted_length) < 0)
        return !path_is_absent(errno) ||
               (errno == ENOTDIR && darshan_is_named_log(slice_of(folder->path)));
    AUTO_DIR DIR *directory = open_directory(&dir);
    if (!directory)
        return true;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] != '.' && darshan_is_named_log(slice_of(entry->d_name)))
            return true;
    return false;
}

static int drop_logs(struct catalog *catalog, int64_t folder, const struct names *names,
                     struct error *err)
{
    vec_each(const char *const, name, names)
        if (store_drop_log(catalog, folder, *name, err) < 0)
            return -1;
    return 0;
}

/* Files and rows are both in the order of their names, so they are merged in one pass. */
int listing_compare(struct listing *listing, struct error *err)
{
    struct catalog *const catalog = listing->catalog;
    const int64_t folder = listing->folder->id;
    struct names gone = { 0 };
    struct listed_file *const files = listing->files.items;
    const size_t count = listing->files.count;
    size_t next = 0, kept = 0;

    sqlite3_stmt *row = index_query(catalog->index,
                                    "SELECT name, inode, fingerprint," LOG_IS_SETTLED
                                    "FROM logs WHERE folder = ? ORDER BY name",
                                    PARAMS(param_int(folder)), err);
    int more;
    while ((more = index_step(catalog->index, row, err)) > 0) {
        const char *name = peek_text(row, 0);
        while (next < count && strcmp(files[next].name, name) < 0)
            files[kept++] = files[next++];
        if (next == count || strcmp(files[next].name, name) != 0) {
            names_add(&listing->arena, &gone, arena_strdup(&listing->arena, name));
            continue;
        }
        struct listed_file file = files[next++];
        if (sqlite3_column_int(row, 3) && (file.is_link || file.inode == column_int(row, 1)))
            file.fingerprint = (uint64_t)sqlite3_column_int64(row, 2);
        if (!file.fingerprint || file.is_link || count <= CATALOG_SMALL_FOLDER)
            files[kept++] = file;
    }
    while (next < count)
        files[kept++] = files[next++];
    listing->files.count = kept;

    if (more < 0 || gone.count == 0)
        return more;
    return INDEX_TRANSACTION(catalog->index, drop_logs(catalog, folder, &gone, err), err);
}

struct examined_file {
    enum {
        UNCHANGED,
        GONE,
        READ
    } kind;
    struct catalog_log log;
    struct stat st;
};

struct batch {
    struct listing *listing;
    const struct listed_file *files;
    size_t count;
    struct examined_file *examined;
    struct arena arenas[PARALLEL_MAX_THREADS];
};

static void batch_free(struct batch *batch)
{
    for (size_t i = 0; i < COUNT_OF(batch->arenas); i++)
        arena_free(&batch->arenas[i]);
}

static int examine_one(void *context, size_t index, size_t thread, struct error *err)
{
    struct batch *batch = context;
    const struct log_folder *dir = &batch->listing->dir;
    const struct listed_file *file = &batch->files[index];
    struct examined_file *examined = &batch->examined[index];

    if (file->fingerprint &&
        fstatat(dir->fd, file->name, &examined->st, file->is_link ? 0 : AT_SYMLINK_NOFOLLOW) == 0 &&
        catalog_fingerprint(&examined->st) == file->fingerprint)
        return 0;
    const int found =
        examine_file(&batch->arenas[thread], dir, file->name, &examined->log, &examined->st, err);
    examined->kind = found > 0 ? READ : GONE;
    return MIN(found, 0);
}

static int write_examined(struct listing *listing, const char *name, struct examined_file *examined,
                          struct error *err)
{
    const struct catalog_folder *folder = listing->folder;
    listing->has_lost_file |= examined->kind == GONE;
    if (examined->kind != READ)
        return examined->kind == GONE ? store_drop_log(listing->catalog, folder->id, name, err) : 0;

    examined->log.folder = folder->id;
    examined->log.system = folder->root->template.key;

    /* A file in mid-copy, or one whose user could not be checked, must be read again although the
     * folder's mtime stays the same. */
    if (examined->log.has_unchecked_user ||
        request_mtime_is_fresh(listing->catalog->req, &examined->st)) {
        examined->log.is_settled = false;
        listing->fingerprint = 0;
    }
    return store_put_log(listing->catalog, &examined->log, (int64_t)examined->st.st_ino, err);
}

static int write_batch(const struct batch *batch, struct error *err)
{
    for (size_t i = 0; i < batch->count; i++)
        if (write_examined(batch->listing, batch->files[i].name, &batch->examined[i], err) < 0)
            return -1;
    return 0;
}

static int examine_batch(struct listing *listing, size_t first, struct error *err)
{
    CLEANUP(batch_free)
    struct batch batch = { listing, &listing->files.items[first],
                           MIN(listing->files.count - first, BATCH_FILES) };
    batch.examined = arena_array(&batch.arenas[0], struct examined_file, batch.count);
    if (folder_enter(listing->catalog, listing->folder, err) < 0)
        return -1;
    if (parallel_for(batch.count, examine_one, &batch, err) < 0) {
        listing->is_folder_error = true;
        return -1;
    }
    return INDEX_TRANSACTION(listing->catalog->index, write_batch(&batch, err), err);
}

int listing_examine(struct listing *listing, struct error *err)
{
    for (size_t first = 0; first < listing->files.count; first += BATCH_FILES)
        if (examine_batch(listing, first, err) < 0)
            return -1;
    return 0;
}
