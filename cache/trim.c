#include "cache/trim.h"

#include "common/calendar.h"
#include "common/directory.h"
#include "common/slice.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#define BLOCK_BYTES 4096
#define IN_USE_MS (INT64_C(1000) * HOUR_S)
#define ABANDONED_MS (INT64_C(1000) * 30 * DAY_S)

struct cache_file {
    const char *name;
    int64_t used_ms;
    int64_t bytes;
};

struct cache_files {
    VEC(struct cache_file) all; /* the least recently used first */
    int64_t bytes;
};

static DIR *open_subfolder(const struct cache *cache, const char *subfolder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", cache->dir, subfolder);
    return opendir(path);
}

static int by_last_use(const void *a, const void *b)
{
    return COMPARE(((const struct cache_file *)a)->used_ms,
                   ((const struct cache_file *)b)->used_ms);
}

static struct cache_files list_files(struct arena *arena, DIR *folder)
{
    struct cache_files files = { 0 };
    struct stat st;
    for (const struct dirent *file; folder && (file = readdir(folder));) {
        if (fstatat(dirfd(folder), file->d_name, &st, 0) < 0 || !S_ISREG(st.st_mode))
            continue;
        *vec_push(arena, &files.all) = (struct cache_file){
            arena_strdup(arena, file->d_name),
            st.st_atim.tv_sec * 1000 + st.st_atim.tv_nsec / 1000000,
            st.st_blocks * 512,
        };
        files.bytes += st.st_blocks * 512;
    }
    vec_sort(&files.all, by_last_use);
    return files;
}

/* Entries. */

/* The file `usage` holds a number that is never less than the size of the entries, so that they are
 * listed only when they may be too many. Adds to it, and returns the sum. A number that is lost or
 * damaged starts again above the limit. */
static int64_t add_to_usage(const struct cache *cache, int64_t bytes)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/usage", cache->dir);
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    const int64_t unknown = MIN(cache->limit_bytes, INT64_MAX / 2) + 1;
    int64_t usage;
    flock(fd, LOCK_EX);
    if (pread(fd, &usage, sizeof usage, 0) != sizeof usage || usage < 0 || usage > INT64_MAX / 2)
        usage = unknown;
    usage += bytes;
    return pwrite(fd, &usage, sizeof usage, 0) == sizeof usage ? usage : unknown;
}

void cache_count_entry(const struct cache *cache, int64_t bytes)
{
    if (add_to_usage(cache, roundup(bytes, BLOCK_BYTES)) > cache->limit_bytes)
        cache_trim(cache, cache->limit_bytes);
}

void cache_trim(const struct cache *cache, int64_t limit_bytes)
{
    AUTO_DIR DIR *folder = open_subfolder(cache, "files");
    if (!folder || flock(dirfd(folder), LOCK_EX | LOCK_NB) < 0)
        return; /* another process is trimming */

    AUTO_ARENA struct arena arena = { 0 };
    const int64_t counted_bytes = add_to_usage(cache, 0);
    struct cache_files files = list_files(&arena, folder);
    vec_each(const struct cache_file, oldest, &files.all) {
        if (files.bytes <= limit_bytes / 8 * 7)
            break;
        unlinkat(dirfd(folder), oldest->name, 0);
        files.bytes -= oldest->bytes;
    }
    add_to_usage(cache, files.bytes - counted_bytes);
}

/* Drafts. */

/* A process that has ended and has not been reaped still takes signals, but has no program. */
static bool has_ended(long process)
{
    char program[64];
    snprintf(program, sizeof program, "/proc/%ld/exe", process);
    return kill((pid_t)process, 0) < 0 || (access(program, F_OK) < 0 && errno == ENOENT);
}

void cache_remove_drafts(const char *folder, const char *prefix)
{
    AUTO_DIR DIR *drafts = opendir(folder);
    for (const struct dirent *draft; drafts && (draft = readdir(drafts));) {
        struct slice name = slice_of(draft->d_name), number, unique;
        uint64_t writer;
        struct stat st;
        if (slice_eat(&name, prefix) && slice_cut(name, ".", &number, &unique) &&
            unique.size == strlen("XXXXXX") && slice_to_u64(number, &writer) && writer > 0 &&
            writer <= INT_MAX && has_ended((long)writer) &&
            fstatat(dirfd(drafts), draft->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
            st.st_uid == geteuid())
            unlinkat(dirfd(drafts), draft->d_name, 0);
    }
}

/* Indexes. Each is NAME.VERSION.sqlite3, and has up to two more files whose names start with that.
 */

static bool is_database(const struct cache_file *file)
{
    return slice_ends(slice_of(file->name), ".sqlite3");
}

/* Whether another build's version of the same index has been used since. */
static bool is_superseded(const struct cache_files *files, const struct cache_file *index)
{
    const size_t name_size = strcspn(index->name, ".") + 1;
    vec_each(const struct cache_file, other, &files->all)
        if (other > index && is_database(other) &&
            strncmp(other->name, index->name, name_size) == 0)
            return true;
    return false;
}

static void remove_index(DIR *folder, struct cache_files *files, const struct cache_file *index)
{
    vec_each(const struct cache_file, file, &files->all)
        if (slice_starts(slice_of(file->name), index->name) &&
            unlinkat(dirfd(folder), file->name, 0) == 0)
            files->bytes -= file->bytes;
}

/* Files are only unlinked, and only under the lock that a worker holds while it opens an index. So
 * a worker has either all of the old files, which stay whole for as long as it has them open, or
 * all of the new ones. */
bool cache_trim_indexes(const struct cache *cache, int64_t limit_bytes)
{
    AUTO_DIR DIR *folder = open_subfolder(cache, "indexes");
    if (!folder || flock(dirfd(folder), LOCK_EX | LOCK_NB) < 0)
        return false;

    AUTO_ARENA struct arena arena = { 0 };
    struct cache_files files = list_files(&arena, folder);
    const int64_t now_ms = clock_wall_ms();
    vec_each(const struct cache_file, index, &files.all) {
        const int64_t unused_ms = now_ms - index->used_ms;
        if (is_database(index) &&
            (unused_ms > ABANDONED_MS || (unused_ms > IN_USE_MS && is_superseded(&files, index))))
            remove_index(folder, &files, index);
    }

    bool took_one_in_use = false;
    vec_each(const struct cache_file, index, &files.all) {
        if (files.bytes <= limit_bytes || !is_database(index))
            continue;
        remove_index(folder, &files, index);
        took_one_in_use |= now_ms - index->used_ms <= IN_USE_MS;
    }
    return took_one_in_use;
}

int64_t cache_index_bytes(const struct cache *cache)
{
    AUTO_DIR DIR *folder = open_subfolder(cache, "indexes");
    AUTO_ARENA struct arena arena = { 0 };
    return list_files(&arena, folder).bytes;
}
