#include "fs/mount/session.h"

#include "common/subprocess.h"
#include "fs/mount/apparmor.h"
#include "fs/mount/requests.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/uio.h>
#include <sys/vfs.h>

/* realpath(), without the stat() that would fail on a dead mount. */
static const char *real_path(struct arena *arena, const char *dir, struct error *err)
{
    AUTO_CLOSE int fd = open(dir, O_PATH | O_CLOEXEC);
    char path[PATH_MAX];
    const ssize_t size =
        fd < 0 ? -1 : readlink(arena_printf(arena, "/proc/self/fd/%d", fd), path, sizeof path);
    if (size >= 0)
        return arena_copy(arena, path, (size_t)size);
    error_set_errno(err, "cannot mount on %s", dir);
    return NULL;
}

struct mount_entry session_find_mount(struct arena *arena, const char *dir)
{
    struct mount_entry found = { 0 };
    FILE *table = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *mount; table && (mount = getmntent(table));)
        if (strcmp(mount->mnt_dir, dir) == 0)
            found = (struct mount_entry){ slice_of(arena_strdup(arena, mount->mnt_type)),
                                          slice_of(arena_strdup(arena, mount->mnt_opts)) };
    if (table)
        endmntent(table);
    return found;
}

static int unmount_dead(struct arena *arena, const char *path, struct error *err)
{
    if (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
        return 0;
    struct subprocess fusermount = { (const char *const[]){ "fusermount3", "-uz", path, NULL },
                                     .timeout_ms = 10000, .limit_bytes = MIB };
    if (subprocess_run(arena, &fusermount, err) < 0)
        return fail_within(err, "cannot take the dead mount off %s", path);
    return 0;
}

const char *session_prepare(struct arena *arena, const char *dir, struct error *err)
{
    struct slice trimmed = slice_of(dir); /* a trailing slash would make the kernel look inside */
    while (trimmed.size > 1 && slice_eat_end(&trimmed, "/"))
        continue;
    const char *path = real_path(arena, slice_dup(arena, trimmed), err);
    if (!path)
        return NULL;
    if (slice_is(session_find_mount(arena, path).type, "fuse.tokiofs")) {
        struct statfs unused;
        if (statfs(path, &unused) == 0 || (errno != ENOTCONN && errno != ECONNABORTED)) {
            error_set(err, EBUSY, "%s is mounted already; `fusermount3 -u` takes it off", path);
            return NULL;
        }
        if (unmount_dead(arena, path, err) < 0)
            return NULL;
    }
    struct stat st;
    errno = ENOTDIR;
    if (stat(path, &st) == 0 && S_ISDIR(st.st_mode))
        return path;
    error_set_errno(err, "cannot mount on %s", dir);
    return NULL;
}

#ifdef TOKIOFS_PATCH_FUSE_INIT

/* These versions of libfuse never pass FUSE_PARALLEL_DIROPS on, so that one slow lookup in /jobs
 * would stall every other there. The flag is set in the INIT reply, the first, on its way out. */
static ssize_t write_to_kernel(int fd, struct iovec *parts, int count, UNUSED void *context)
{
    static bool has_begun;
    if (!has_begun && count == 2 && parts[1].iov_len >= FUSE_COMPAT_22_INIT_OUT_SIZE)
        ((struct fuse_init_out *)parts[1].iov_base)->flags |= FUSE_PARALLEL_DIROPS;
    has_begun = true;
    return writev(fd, parts, count);
}

static ssize_t read_from_kernel(int fd, void *buffer, size_t size, UNUSED void *context)
{
    return read(fd, buffer, size);
}

static void allow_parallel_lookups(struct fuse_session *session)
{
    const struct fuse_custom_io io = { .writev = write_to_kernel, .read = read_from_kernel };
    fuse_session_custom_io(session, &io, fuse_session_fd(session));
}

#else

static void allow_parallel_lookups(UNUSED struct fuse_session *session)
{
}

#endif

static const char *mount_advice(struct arena *arena, const struct daemon *daemon, const char *dir)
{
    if (access("/dev/fuse", R_OK | W_OK) < 0)
        return "/dev/fuse is not to be had here; `tokiofs cat` and `tokiofs ls` need no mount";
    if (geteuid() != 0 && access(dir, W_OK) == 0 && apparmor_forbids(dir))
        return apparmor_advice(arena, dir);
    if (daemon->is_shared && geteuid() != 0)
        return "the folder must be yours to write, and allow_other needs the line user_allow_other "
               "in /etc/fuse.conf";
    return "see that fusermount3 is installed, and that the folder is yours to write";
}

int session_start(struct daemon *daemon, const char *dir, const struct names *options,
                  struct error *err)
{
    /* Our options come last, so that they override the user's. Without default_permissions nothing
     * would be private, and sendfile() would copy nothing from a file that has not been read
     * before. */
    CLEANUP(fuse_opt_free_args) struct fuse_args arguments = FUSE_ARGS_INIT(0, NULL);
    int result = fuse_opt_add_arg(&arguments, "tokiofs");
    result |= fuse_opt_add_arg(&arguments, "-ofsname=tokiofs");
    for (size_t i = 0; i < options->count; i++) {
        result |= fuse_opt_add_arg(&arguments, "-o");
        result |= fuse_opt_add_arg(&arguments, options->items[i]);
    }
    result |= fuse_opt_add_arg(&arguments, "-oro,default_permissions,subtype=tokiofs");
    if (result != 0)
        return fail(err, ENOMEM, "out of memory");

    daemon->session = fuse_session_new(&arguments, &operations, sizeof operations, daemon);
    if (!daemon->session)
        return fail(err, EINVAL, "FUSE does not take those mount options");
    if (fuse_session_mount(daemon->session, dir) != 0) {
        fuse_session_destroy(daemon->session);
        AUTO_ARENA struct arena arena = { 0 };
        return fail(err, EIO, "cannot mount on %s: %s", dir, mount_advice(&arena, daemon, dir));
    }
    allow_parallel_lookups(daemon->session);
    return 0;
}

void session_end(struct daemon *daemon)
{
    fuse_session_unmount(daemon->session);
    fuse_session_destroy(daemon->session);
}
