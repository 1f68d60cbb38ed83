#include "common/files.h"

#include "common/out.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#define OPEN_FOLDERS 16

int make_folders_for(const char *path, mode_t mode, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    char *folder = arena_strdup(&arena, path);
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (access(folder, F_OK) < 0 && mkdir(folder, mode) < 0 && errno != EEXIST)
            return fail_errno(err, "cannot make %s", folder);
        *slash = '/';
    }
    return 0;
}

int copy_bytes(int from, int to, int64_t size)
{
    char block[128 * KIB];
    for (int64_t at = 0; at < size; at += (int64_t)sizeof block) {
        const size_t count = (size_t)MIN(size - at, (int64_t)sizeof block);
        if (read_all_at(from, block, count, at) < 0 || write_all(to, block, count) < 0)
            return -1;
    }
    return 0;
}

static int remove_one(const char *path, UNUSED const struct stat *st, UNUSED int type,
                      UNUSED struct FTW *position)
{
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* Some file systems refuse to sync a folder. */
static int sync_one(const char *path, UNUSED const struct stat *st, int type,
                    UNUSED struct FTW *position)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    return fd < 0 || (fsync(fd) < 0 && type == FTW_F) ? -1 : 0;
}

int sync_tree(const char *path, struct error *err)
{
    if (nftw(path, sync_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) < 0)
        return fail_errno(err, "cannot write %s", path);
    return 0;
}
