#include "cache/entry.h"

#include "cache/trim.h"
#include "common/map.h"
#include "common/out.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define FOOTER_MAGIC UINT32_C(0x31736674)
#define TEMPORARY_PREFIX "tokiofs." /* of a draft outside the cache */

struct footer {
    int64_t content_size;
    uint32_t key_size;
    uint32_t label_size;
    uint32_t content_crc;
    uint32_t key_and_label_crc;
    uint32_t magic;
    uint32_t unused;
};

static void path_of(const struct cache *cache, const char *key, char path[static PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/files/%016" PRIx64, cache->dir, hash_bytes(slice_of(key), 0));
}

void entry_close(struct entry *entry)
{
    close_fd(&entry->fd);
}

static bool read_footer(int fd, struct footer *footer)
{
    struct stat st;
    if (fstat(fd, &st) < 0 || st.st_uid != geteuid() || st.st_size < (off_t)sizeof *footer)
        return false;
    const int64_t at = st.st_size - (off_t)sizeof *footer;
    return read_all_at(fd, footer, sizeof *footer, at) == 0 && footer->magic == FOOTER_MAGIC &&
           footer->content_size >= 0 &&
           footer->content_size == at - footer->key_size - footer->label_size;
}

bool entry_find(const struct cache *cache, struct arena *arena, const char *key,
                struct entry *entry)
{
    char path[PATH_MAX];
    path_of(cache, key, path);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct footer footer;
    if (fd < 0 || !read_footer(fd, &footer) || footer.key_size != strlen(key))
        return false;

    const size_t size = (size_t)footer.key_size + footer.label_size;
    char *tail = arena_alloc_raw(arena, size, 1);
    if (read_all_at(fd, tail, size, footer.content_size) < 0 ||
        libdeflate_crc32(0, tail, size) != footer.key_and_label_crc ||
        memcmp(tail, key, footer.key_size) != 0)
        return false;
    *entry = (struct entry){ take_fd(&fd), footer.content_size, footer.content_crc,
                             .label = { tail + footer.key_size, footer.label_size } };
    return true;
}

static int checksum(int fd, int64_t size, uint32_t *crc)
{
    char block[64 * KIB];
    *crc = 0;
    for (int64_t at = 0; at < size; at += (int64_t)sizeof block) {
        const size_t count = (size_t)MIN(size - at, (int64_t)sizeof block);
        if (read_all_at(fd, block, count, at) < 0)
            return -1;
        *crc = libdeflate_crc32(*crc, block, count);
    }
    return 0;
}

bool entry_verify(const struct entry *entry)
{
    uint32_t crc;
    return checksum(entry->fd, entry->size, &crc) == 0 && crc == entry->crc;
}

bool entry_load(const struct entry *entry, struct arena *arena, struct slice *content)
{
    const size_t size = (size_t)entry->size;
    char *bytes = arena_alloc_raw(arena, size + 1, 1);
    bytes[size] = '\0';
    *content = (struct slice){ bytes, size };
    return read_all_at(entry->fd, bytes, size, 0) == 0 &&
           libdeflate_crc32(0, bytes, size) == entry->crc;
}

/* Only atime moves: the daemon takes a change of mtime for damage. */
void entry_touch(const struct entry *entry)
{
    futimens(entry->fd, (const struct timespec[]){ { 0, UTIME_NOW }, { 0, UTIME_OMIT } });
}

void entry_remove(const struct cache *cache, const char *key)
{
    char path[PATH_MAX];
    path_of(cache, key, path);
    unlink(path);
}

static bool create_in(struct arena *arena, const char *folder, const char *prefix,
                      struct draft *draft)
{
    char *path = arena_printf(arena, "%s/%s%ld.XXXXXX", folder, prefix, (long)getpid());
    draft->fd = mkostemp(path, O_CLOEXEC);
    draft->path = draft->fd < 0 ? NULL : path;
    return draft->fd >= 0;
}

int draft_begin(const struct cache *cache, struct arena *arena, bool avoid_cache,
                struct draft *draft, struct error *err)
{
    draft->is_in_cache =
        !avoid_cache &&
        (create_in(arena, cache->dir, "drafts/", draft) ||
         (cache_prepare(cache, err) == 0 && create_in(arena, cache->dir, "drafts/", draft)));
    if (draft->is_in_cache)
        return 0;
    const char *const folders[] = { getenv("TMPDIR"), "/tmp", "/dev/shm" };
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (folders[i] && create_in(arena, folders[i], TEMPORARY_PREFIX, draft)) {
            cache_remove_drafts(folders[i], TEMPORARY_PREFIX);
            return 0;
        }
    }
    return fail_errno(err, "cannot write to the cache %s or to a temporary folder", cache->dir);
}

void draft_drop_path(struct draft *draft)
{
    if (!draft->is_in_cache && draft->path && unlink(draft->path) == 0)
        draft->path = NULL;
}

int draft_measure(struct draft *draft, struct entry *entry, struct error *err)
{
    /* A library may have replaced the file instead of filling it. */
    close_fd(&draft->fd);
    draft->fd = open(draft->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    struct stat st;
    if (draft->fd < 0 || fstat(draft->fd, &st) < 0 ||
        checksum(draft->fd, st.st_size, &entry->crc) < 0)
        return fail_errno(err, "cannot read back %s", draft->path);
    entry->size = st.st_size;
    return 0;
}

bool draft_keep(const struct cache *cache, struct draft *draft, const char *key,
                const struct entry *entry)
{
    if (!draft->is_in_cache || entry->size > cache->limit_bytes || entry->label.size > UINT32_MAX)
        return draft->is_in_cache;
    AUTO_ARENA struct arena arena = { 0 };
    struct out tail = out_to_memory(&arena);
    out_str(&tail, key);
    out_bytes(&tail, entry->label.data, entry->label.size);
    const struct footer footer = {
        .content_size = entry->size,
        .key_size = (uint32_t)strlen(key),
        .label_size = (uint32_t)entry->label.size,
        .content_crc = entry->crc,
        .key_and_label_crc = libdeflate_crc32(0, tail.buffer, (size_t)(tail.next - tail.buffer)),
        .magic = FOOTER_MAGIC,
    };
    out_bytes(&tail, &footer, sizeof footer);

    char path[PATH_MAX];
    path_of(cache, key, path);
    const struct slice bytes = out_contents(&tail);
    if (pwrite(draft->fd, bytes.data, bytes.size, entry->size) != (ssize_t)bytes.size)
        return false;
    /* ext4 writes a file out at once when it is renamed over another. */
    unlink(path);
    if (rename(draft->path, path) < 0)
        return false;
    draft->path = NULL;
    cache_count_entry(cache, entry->size + (int64_t)bytes.size);
    return true;
}

void draft_close(struct draft *draft)
{
    if (draft->path)
        unlink(draft->path);
    close_fd(&draft->fd);
    draft->path = NULL;
}

/* Each library reports a full disk differently, so this asks the disk itself. It tries a write too,
 * because only that reveals a quota. */
bool draft_is_out_of_space(const struct draft *draft)
{
    struct statvfs disk;
    const off_t end = lseek(draft->fd, 0, SEEK_END);
    if (pwrite(draft->fd, "", 1, end + 64 * KIB) != 1)
        return true;
    return fstatvfs(draft->fd, &disk) == 0 && disk.f_bavail * disk.f_frsize < (uint64_t)MIB;
}

void drafts_remove_abandoned(const struct cache *cache)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/drafts", cache->dir);
    cache_remove_drafts(folder, "");
}
