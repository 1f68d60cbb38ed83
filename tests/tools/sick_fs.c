/* sick_fs FOLDER MOUNTPOINT: shows a folder through FUSE, as a file system that can be made to
 * hang.
 *
 * Stop the process, and its callers wait but can be killed. While FOLDER/hang exists they wait and
 * cannot be, as on a sick Lustre. While FOLDER/hang-reads exists, only reads wait. A call that has
 * to wait leaves FOLDER/waiting behind. While FOLDER/slow exists, each call takes 10 ms. */
#define FUSE_USE_VERSION 35

#include "common/base.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>

static void wait_while(const char *flag)
{
    if (access(flag, F_OK) == 0)
        close(creat("waiting", 0644));
    while (access(flag, F_OK) == 0)
        usleep(5000);
}

static const char *inside(const char *path)
{
    wait_while("hang");
    if (access("slow", F_OK) == 0)
        usleep(10000);
    return path[1] ? path + 1 : ".";
}

static void *on_init(UNUSED struct fuse_conn_info *connection, struct fuse_config *config)
{
    config->entry_timeout = config->attr_timeout = 0;
    config->use_ino = config->direct_io = true;
    return NULL;
}

static int on_getattr(const char *path, struct stat *st, UNUSED struct fuse_file_info *file)
{
    return stat(inside(path), st) < 0 ? -errno : 0;
}

static int on_readdir(const char *path, void *buffer, fuse_fill_dir_t add, UNUSED off_t offset,
                      UNUSED struct fuse_file_info *file, UNUSED enum fuse_readdir_flags flags)
{
    DIR *folder = opendir(inside(path));
    if (!folder)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(folder));)
        add(buffer, entry->d_name, &(struct stat){ .st_ino = entry->d_ino }, 0, 0);
    closedir(folder);
    return 0;
}

static int on_read(const char *path, char *buffer, size_t size, off_t offset,
                   UNUSED struct fuse_file_info *file)
{
    AUTO_CLOSE int fd = open(inside(path), O_RDONLY);
    const ssize_t count = fd < 0 ? -1 : pread(fd, buffer, size, offset);
    const int result = count < 0 ? -errno : (int)count;
    wait_while("hang-reads");
    return result;
}

int main(int argc, char **argv)
{
    static const struct fuse_operations operations = {
        .init = on_init, .getattr = on_getattr, .readdir = on_readdir, .read = on_read
    };
    struct fuse_args arguments = FUSE_ARGS_INIT(1, argv);
    struct fuse *fuse =
        argc == 3 ? fuse_new(&arguments, &operations, sizeof operations, NULL) : NULL;
    if (!fuse || fuse_mount(fuse, argv[2]) < 0 || chdir(argv[1]) < 0)
        return EXIT_FAILURE;
    fuse_set_signal_handlers(fuse_get_session(fuse));
    fuse_loop_mt(fuse, &(struct fuse_loop_config){ .max_idle_threads = 10 });
    fuse_unmount(fuse);
    _exit(EXIT_SUCCESS);
}
