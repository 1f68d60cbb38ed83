#include "cache/cache.h"

#include "cache/index.h"
#include "common/directory.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static const char *const subfolders[] = { "files", "drafts", "indexes" };

static void make_parents(const char *dir)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", dir);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
}

/* The default cache is in a shared folder, where another user could have created it first. */
static int check_private(const char *dir, struct error *err)
{
    struct stat link, st;
    if (lstat(dir, &link) < 0 || stat(dir, &st) < 0)
        return fail_errno(err, "cannot make the cache folder %s", dir);
    if (!S_ISDIR(st.st_mode))
        return fail(err, EACCES, "the cache %s is not a folder; set cache_dir", dir);
    if (st.st_uid != geteuid() || (link.st_uid != geteuid() && link.st_uid != 0))
        return fail(err, EACCES, "the cache %s belongs to another user; set cache_dir", dir);
    if (st.st_mode & 077)
        return fail(err, EACCES, "the cache %s is open to other users; run `chmod 700` on it", dir);
    return 0;
}

/* An empty folder that we own can safely be made private: nothing in it was exposed or forged. */
static void restrict_if_empty(const char *dir)
{
    const int fd = open(dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return;
    struct stat st;
    if (fstat(fd, &st) == 0 && st.st_uid == geteuid() && (st.st_mode & 077) &&
        !(st.st_mode & S_ISVTX)) {
        size_t entries = 0;
        while (entries < 3 && readdir(folder))
            entries++;
        if (entries < 3)
            fchmod(fd, 0700);
    }
    closedir(folder);
}

int cache_prepare(const struct cache *cache, struct error *err)
{
    if (mkdir(cache->dir, 0700) < 0 && errno == ENOENT) {
        make_parents(cache->dir);
        mkdir(cache->dir, 0700);
    }
    restrict_if_empty(cache->dir);
    if (check_private(cache->dir, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(subfolders); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", cache->dir, subfolders[i]);
        if (mkdir(path, 0700) < 0 && errno != EEXIST)
            return fail_errno(err, "cannot write to the cache folder %s", cache->dir);
    }
    return 0;
}

struct cache *cache_open(const char *dir, int64_t limit_bytes, struct error *err)
{
    struct cache *cache = calloc(1, sizeof *cache);
    if (!cache || !(cache->dir = strdup(dir))) {
        free(cache);
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    cache->limit_bytes = limit_bytes;
    if (cache_prepare(cache, err) < 0 && err->code == EACCES)
        cache_close(&cache);
    return cache;
}

void cache_close(struct cache **cache)
{
    if (!*cache)
        return;
    index_close_all(*cache);
    free((*cache)->dir);
    free(*cache);
    *cache = NULL;
}
