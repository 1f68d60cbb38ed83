#include "resolvers/catalog/open.h"

#include "common/kernel.h"
#include "resolvers/catalog/symlink.h"

#include <linux/capability.h>
#include <sys/syscall.h>

/* Goes down from `fd`, which it takes over. */
static int descend(int fd, struct slice path)
{
    struct slice component;
    while (fd >= 0 && slice_field(&path, '/', &component)) {
        if (component.size == 0)
            continue;
        char name[NAME_MAX + 1] = { 0 };
        memcpy(name, component.data, MIN(component.size, NAME_MAX));
        const int below = openat(fd, name, OPEN_FOLDER | O_NOFOLLOW);
        const int cause = errno;
        close(fd);
        errno = cause;
        fd = below;
    }
    return fd;
}

static int open_root(struct slice path)
{
    AUTO_ARENA struct arena scratch = { 0 };
    return open(path.size ? slice_dup(&scratch, path) : "/", OPEN_FOLDER);
}

int log_folder_open(struct log_folder *dir, const char *path, size_t trusted_length)
{
    const struct slice whole = slice_of(path);
    struct stat st;
    dir->path = path;
    dir->trusted_length = trusted_length;
    dir->fd = open_root(slice_head(whole, trusted_length));
    if (dir->fd < 0 || fstat(dir->fd, &st) < 0)
        return -1;
    dir->root_owner = st.st_uid;
    dir->fd = descend(dir->fd, slice_from(whole, trusted_length));
    if (dir->fd < 0 || fstat(dir->fd, &st) < 0)
        return -1;
    dir->is_open_to_all = st.st_mode & S_IWOTH;
    return 0;
}

void log_folder_close(struct log_folder *dir)
{
    close_fd(&dir->fd);
}

bool is_trusted_owner(uid_t owner, uid_t root_owner)
{
    return owner == 0 || owner == root_owner || owner == geteuid();
}

static bool may_read_anything(void)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { { 0 } };
    return syscall(SYS_capget, &header, sets) == 0 &&
           sets[0].effective & (CAP_TO_MASK(CAP_DAC_READ_SEARCH) | CAP_TO_MASK(CAP_DAC_OVERRIDE));
}

int fail_to_open(const char *path, const struct stat *st, struct error *err)
{
    const struct marked marked = error_path(path);
    if (errno != EACCES || !st)
        return fail_errno(err, "%s", marked.text);

    const unsigned mode = st->st_mode & ALLPERMS;
    if (may_read_anything())
        return fail(err, EIO,
                    "%s: permission denied in spite of CAP_DAC_READ_SEARCH, as under root squash; "
                    "it must be readable by a group of ours (it has mode %04o and group %u)",
                    marked.text, mode, st->st_gid);
    if (mode & S_IRGRP && !group_member(st->st_gid) && getegid() != st->st_gid)
        return fail(err, EIO,
                    "%s: permission denied; run tokiofs in group %u, which may read it, or with "
                    "CAP_DAC_READ_SEARCH",
                    marked.text, st->st_gid);
    return fail(err, EIO,
                "%s: permission denied; it has mode %04o and owner %u, so make it readable by a "
                "group of ours, or run tokiofs with CAP_DAC_READ_SEARCH",
                marked.text, mode, st->st_uid);
}

/* Follows no symlink past `trusted_length`. Linux has had one call for that since 5.6. Any failure
 * of it, such as a sandbox's refusal, is confirmed by opening each folder in turn. */
static int open_below(const char *path, size_t trusted_length)
{
    struct slice folder = { 0 }, name = { 0 };
    slice_cut_last(slice_of(path), "/", &folder, &name);
    const struct slice trusted = slice_head(folder, trusted_length);
    const int root = open_root(trusted);

    const struct open_how how = { .flags = OPEN_FILE, .resolve = RESOLVE_NO_SYMLINKS };
    const long fd =
        root < 0 ? -1 : syscall(SYS_openat2, root, path + trusted.size + 1, &how, sizeof how);
    if (fd >= 0) {
        close(root);
        return (int)fd;
    }
    AUTO_CLOSE int parent = descend(root, slice_from(folder, trusted_length));
    return parent < 0 ? -1 : openat(parent, name.data, OPEN_FILE);
}

static int open_log(const struct catalog_log *log, struct stat *st, struct error *err)
{
    AUTO_CLOSE int fd = open_below(log->path, log->trusted_length);
    if (fd < 0 || fstat(fd, st) < 0)
        return fail_errno(err, "%s", error_path(log->path).text);
    return take_fd(&fd);
}

static int open_linked_log(const struct catalog_log *log, struct stat *st, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    AUTO_LOG_FOLDER struct log_folder dir = { .fd = -1 };
    const char *name = catalog_base_name(log->path);
    const struct slice folder = { log->path, (size_t)(name - log->path) - 1 };
    if (log_folder_open(&dir, slice_dup(&scratch, folder), log->trusted_length) < 0)
        return fail_errno(err, "%s", error_path(log->path).text);
    return symlink_open(dir.fd, name, error_path(log->path).text, st, err);
}

int catalog_open_file(const struct catalog_log *log, struct error *err)
{
    if (log->problem)
        return fail(err, log->problem_code, "%s", log->problem);
    if (!log->path)
        return fail(err, ENOENT, "%s: only an index file tells of this log",
                    error_private(log->name).text);

    struct stat st = { 0 };
    AUTO_CLOSE int fd = (log->is_link ? open_linked_log : open_log)(log, &st, err);
    if (fd < 0)
        return -1;
    if (!S_ISREG(st.st_mode) || catalog_fingerprint(&st) != log->fingerprint)
        return fail(err, EIO, "%s: changed while it was being read; try again",
                    error_path(log->path).text);
    return take_fd(&fd);
}

bool log_stat(const struct catalog_log *log, struct stat *st)
{
    if (!log->is_link)
        return lstat(log->path, st) == 0;
    return stat(log->path, st) == 0 && catalog_fingerprint(st) == log->fingerprint;
}

int catalog_open(struct request *req, const struct catalog_log *log, struct error *err)
{
    if (log->path && !log->problem &&
        request_enter(req, &darshan_source, log->system, log->path, err) < 0)
        return -1;
    const int fd = catalog_open_file(log, err);
    if (fd < 0)
        catalog_recheck(req, log, err);
    return fd;
}
