#include "resolvers/files/old_files.h"

#include "common/out.h"
#include "resolvers/files/stored.h"
#include "resolvers/request/dependencies.h"

#define OLD_AFTER_DAYS 2
#define FEW_CALLS 64  /* a search that is no longer than this is simply made again */
#define KEEP_S HOUR_S /* a file that is rewritten in place leaves no trace in its folder */
#define KEEP_NONE_S (10 * MINUTE_S)

/* All zeroes for one that is absent. */
struct folder_version {
    uint64_t inode;
    struct timespec mtime, ctime;
    int64_t is_fresh; /* its mtime is too recent to prove anything */
};

struct old_folder {
    const char *path;
    struct folder_version version;
};

/* In the cache, this is followed by the folders, the files, and the paths of both. */
struct old_files_header {
    int64_t made_s, end_s;
    size_t folders, files;
};

int64_t old_files_end_s(const struct request *req)
{
    return day_start_s(day_of(req->now_s) - OLD_AFTER_DAYS);
}

static const struct folder_version *version_of(struct request *req, const struct source *source,
                                               const char *path, struct error *err)
{
    void **known = request_local(req, arena_printf(req->arena, "version of %s", path));
    if (*known)
        return *known;
    struct stat st;
    const int is_there = request_stat(req, source, *path ? path : "/", &st, err);
    if (is_there < 0)
        return NULL;
    struct folder_version *version = *known = arena_new(req->arena, struct folder_version);
    if (is_there)
        *version = (struct folder_version){ st.st_ino, st.st_mtim, st.st_ctim,
                                            request_mtime_is_fresh(req, &st) };
    return version;
}

int old_files_watch(struct request *req, const struct source *source, struct old_files *found,
                    const char *folder, struct error *err)
{
    const struct folder_version *version = version_of(req, source, folder, err);
    if (!version)
        return -1;
    if (map_add(req->arena, &found->folder_paths, slice_of(folder)))
        *vec_push(req->arena, &found->folders) = (struct old_folder){ folder, *version };
    return version->inode != 0;
}

static void save(struct request *req, const struct source *source, const char *key,
                 const struct old_files *found)
{
    const size_t folders = found->files.count ? found->folders.count : 1;
    AUTO_ARENA struct arena scratch = { 0 };
    struct out out = out_to_memory(&scratch);
    const struct old_files_header header = { req->now_s, found->end_s, folders,
                                             found->files.count };
    out_bytes(&out, &header, sizeof header);
    out_bytes(&out, found->folders.items, folders * sizeof *found->folders.items);
    vec_each(const struct old_file, file, &found->files)
        out_bytes(&out, file, sizeof *file);
    for (size_t i = 0; i < folders; i++)
        out_bytes(&out, found->folders.items[i].path, strlen(found->folders.items[i].path) + 1);
    vec_each(const struct old_file, file, &found->files)
        out_bytes(&out, file->path, strlen(file->path) + 1);
    stored_save(req, source, key, out_contents(&out));
}

/* On success, the request depends on the folders. */
static bool load(struct request *req, const struct source *source, const char *key,
                 struct old_files *found)
{
    struct slice bytes, path;
    if (!stored_load(req, req->arena, key, &bytes))
        return false;
    const struct old_files_header *header = stored_take(&bytes, 1, sizeof *header);
    if (!header || header->end_s != found->end_s || header->made_s > req->now_s)
        return false;
    const int64_t left_s = header->made_s + (header->files ? KEEP_S : KEEP_NONE_S) - req->now_s;
    if (left_s <= 0)
        return false;
    const struct old_folder *folders = stored_take(&bytes, header->folders, sizeof *folders);
    const struct old_file *files = stored_take(&bytes, header->files, sizeof *files);
    if (!folders || !files)
        return false;

    for (size_t i = 0; i < header->folders; i++) {
        struct error ignored; /* the search itself then meets it */
        const struct folder_version *now =
            slice_field(&bytes, '\0', &path) ? version_of(req, source, path.data, &ignored) : NULL;
        if (!now || memcmp(now, &folders[i].version, sizeof *now) != 0)
            return false;
    }
    if (header->files == 0)
        deps_expire_in(req->deps, left_s * 1000);
    for (size_t i = 0; i < header->files && slice_field(&bytes, '\0', &path); i++)
        *vec_push(req->arena, &found->files) =
            (struct old_file){ path.data, files[i].period, files[i].status };
    return true;
}

static bool is_worth_keeping(const struct old_files *found)
{
    vec_each(const struct old_folder, folder, &found->folders)
        if (folder->version.is_fresh)
            return false;
    return found->folders.count && found->folders.count + found->files.count > FEW_CALLS;
}

/* The search runs with dependencies, notes and locals of its own, as a memo's does. Otherwise the
 * answer would depend on every name that was tried, and checking it would cost as much again. */
int old_files_find(struct request *req, const struct source *source, const char *key,
                   old_search_fn *search, void *context, struct old_files *found, struct error *err)
{
    if (load(req, source, key, found))
        return 0;
    const struct request outer = *req;
    struct dependencies deps = NO_DEPS(req->arena);
    struct request_slots locals = { 0 };
    struct old_files fresh = { found->end_s };
    req->deps = &deps;
    req->notes = (struct notes){ req->arena };
    req->locals = &locals;
    const int may_keep = search(context, &fresh, err);
    const struct notes notes = req->notes;
    *req = outer;

    if (may_keep > 0 && notes.lines.count == 0 && is_worth_keeping(&fresh)) {
        save(req, source, key, &fresh);
        if (load(req, source, key, found))
            return 0;
    }
    deps_merge(req->deps, &deps);
    notes_merge(&req->notes, &notes);
    *found = fresh;
    return MIN(may_keep, 0);
}
