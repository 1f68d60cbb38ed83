/* The kernel would follow links without saying whose they were. So the path is resolved here, one
 * name at a time and through descriptors, and a link's owner and text come from the same inode. */
#include "resolvers/catalog/symlink.h"

enum {
    MAX_LINKS = 40, /* as in Linux */
};

#define NO_USER ((uid_t)-1)

struct resolver {
    struct arena arena;
    int folder_fd;
    struct slice rest; /* of the path */
    int links;
    uid_t user;      /* the untrusted owner of a link on the way, or NO_USER */
    bool is_unknown; /* the way has passed a folder that the user may be unable to search */
};

static void resolver_free(struct resolver *way)
{
    close_fd(&way->folder_fd);
    arena_free(&way->arena);
}

static int refuse(int cause)
{
    errno = cause;
    return -1;
}

/* Puts the text of the link before the rest of the path. */
static int expand_link(struct resolver *way, int fd, const struct stat *link,
                       const struct stat *folder)
{
    if (link->st_uid != 0 && link->st_uid != geteuid()) {
        if (way->user != NO_USER && way->user != link->st_uid)
            return refuse(EPERM);
        way->user = link->st_uid;
    }
    /* Where the kernel allows it, anyone can give one of root's links a second name. */
    if (link->st_nlink > 1 && folder->st_mode & S_IWOTH)
        return refuse(EMLINK);
    if (++way->links > MAX_LINKS)
        return refuse(ELOOP);

    char text[PATH_MAX];
    const ssize_t size = readlinkat(fd, "", text, sizeof text);
    if (size <= 0)
        return -1;
    way->rest =
        slice_of(arena_printf(&way->arena, "%.*s/%.*s", (int)size, text, SLICE_ARG(way->rest)));
    if (text[0] != '/')
        return 0;
    close_fd(&way->folder_fd);
    way->folder_fd = open("/", OPEN_FOLDER);
    return MIN(way->folder_fd, 0);
}

/* 1 if `name` is neither a link nor a folder, 0 if the way goes on. */
static int take_step(struct resolver *way, const char *name, struct stat *st)
{
    struct stat folder;
    AUTO_CLOSE int fd = openat(way->folder_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, st) < 0 || fstat(way->folder_fd, &folder) < 0)
        return -1;

    /* A link to closed/guess/../../own.darshan would tell its owner that the guess exists. */
    if (way->is_unknown && strcmp(name, "..") == 0)
        return refuse(EPERM);
    way->is_unknown |=
        way->user != NO_USER && folder.st_uid != way->user && !(folder.st_mode & S_IXOTH);

    if (S_ISLNK(st->st_mode))
        return expand_link(way, fd, st, &folder);
    if (!S_ISDIR(st->st_mode))
        return 1;
    close_fd(&way->folder_fd);
    way->folder_fd = take_fd(&fd);
    return 0;
}

/* The name, in `way->folder_fd`, of the file at the end. NULL with errno. */
static const char *resolve(struct resolver *way, struct stat *st)
{
    for (struct slice part; slice_field(&way->rest, '/', &part);) {
        const char *name = slice_dup(&way->arena, part);
        const int has_arrived = part.size ? take_step(way, name, st) : 0;
        if (has_arrived != 0)
            return has_arrived > 0 ? name : NULL;
    }
    errno = EISDIR;
    return NULL;
}

static bool may_be_read(const struct resolver *way, const struct stat *st)
{
    return S_ISREG(st->st_mode) && (way->user == NO_USER || way->user == st->st_uid);
}

static int fail_to_follow(const struct resolver *way, const char *path, struct error *err)
{
    if (way->user != NO_USER)
        return fail(err, EIO,
                    "%s: is a skipped symlink, since a user's link is followed only to a file of "
                    "that same user; put a copy of the log in its place",
                    path);
    if (errno == EISDIR)
        return fail(err, EISDIR,
                    "%s: is a symlink to a folder, and is skipped; name that folder in "
                    "darshan_log_dirs or with --darshan",
                    path);
    return fail_errno(err, "%s: cannot follow the symlink", path);
}

int symlink_open(int folder_fd, const char *name, const char *path, struct stat *st,
                 struct error *err)
{
    CLEANUP(resolver_free)
    struct resolver way = { .folder_fd = fcntl(folder_fd, F_DUPFD_CLOEXEC, 0),
                            .rest = slice_of(name),
                            .user = NO_USER };
    struct stat target;
    const char *last = resolve(&way, &target);
    if (!last)
        return fail_to_follow(&way, path, err);

    /* Checked before opening, which can set a device to work, and after, in case of a swap. */
    if (may_be_read(&way, &target)) {
        AUTO_CLOSE int fd = openat(way.folder_fd, last, OPEN_FILE);
        if (fd < 0 || fstat(fd, &target) < 0)
            return fail_to_follow(&way, path, err);
        if (may_be_read(&way, &target)) {
            *st = target;
            return take_fd(&fd);
        }
    }
    if (way.user != NO_USER)
        return fail_to_follow(&way, path, err);
    return fail(err, EIO, "%s: is a symlink to no regular file, and is skipped", path);
}
