#include "resolvers/config/config.h"

#include "common/input.h"
#include "connectors/darshan/suffix.h"
#include "connectors/darshan/unpack.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_CONFIG_BYTES (4 * MIB)

static const char *from_environment(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

/* A file that a variable names must be there; the usual places are only looked at. */
static const char *search(struct arena *arena)
{
    if (from_environment("TOKIOFS_CONFIG"))
        return getenv("TOKIOFS_CONFIG");
    if (from_environment("PYTOKIO_CONFIG") && !getenv("PYTOKIO_SKIP_CONFIG"))
        return getenv("PYTOKIO_CONFIG");

    const char *xdg = from_environment("XDG_CONFIG_HOME"), *home = from_environment("HOME");
    const char *own = xdg    ? arena_printf(arena, "%s/tokiofs/tokiofs.conf", xdg)
                      : home ? arena_printf(arena, "%s/.config/tokiofs/tokiofs.conf", home)
                             : NULL;
    if (own && access(own, F_OK) == 0)
        return own;
    return access("/etc/tokiofs.conf", F_OK) == 0 ? "/etc/tokiofs.conf" : NULL;
}

static const char *real_path(struct arena *arena, const char *path, struct error *err)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        error_set_errno(err, "%s", path);
    return arena_strdup(arena, real);
}

/* A wrong file is refused at once. What is wrong with a log is told when it is read. */
static int check_folder_or_log(const char *path, struct error *err)
{
    struct stat st;
    if (stat(path, &st) < 0)
        return fail_errno(err, "%s", path);
    if (S_ISDIR(st.st_mode))
        return 0;
    if (!S_ISREG(st.st_mode))
        return fail(err, EIO, "%s: is neither a folder nor a regular file", path);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "%s", path);
    if (darshan_is_named_log(slice_of(path)))
        return 0;

    AUTO_ARENA struct arena scratch = { 0 };
    struct slice start;
    const int result = darshan_unpack_start(&scratch, fd, st.st_size, path, KIB, &start, err);
    if (darshan_has_magic(start))
        return 0;
    return result < 0 ? -1 : fail(err, EIO, "%s: is neither a folder nor a Darshan log", path);
}

static int read_config(struct arena *arena, const char *path, struct config_origin *origin,
                       struct error *err)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "cannot read the config %s", path);
    AUTO_INPUT struct input *in = input_from_fd(fd, path, NULL, err);
    if (!in || input_rest(in, arena, MAX_CONFIG_BYTES, &origin->text, err) < 0)
        return -1;

    struct slice folder = slice_of("."), name = slice_of(path);
    slice_cut_last(name, "/", &folder, &name);
    const char *real = folder.size ? real_path(arena, slice_dup(arena, folder), err) : "";
    if (!real)
        return -1;
    origin->path = arena_printf(arena, "%s/%s", real, name.data);
    return 0;
}

int config_locate(struct arena *arena, const char *path, const struct names *darshan_dirs,
                  struct config_origin *origin, struct error *err)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    *origin = (struct config_origin){ .working_dir = arena_strdup(arena, here) };
    for (size_t i = 0; darshan_dirs && i < darshan_dirs->count; i++) {
        const char *given = darshan_dirs->items[i];
        const char *dir = check_folder_or_log(given, err) < 0 ? NULL : real_path(arena, given, err);
        if (!dir)
            return fail_within(err, "--darshan");
        names_add(arena, &origin->darshan_dirs, dir);
    }
    if (!path && origin->darshan_dirs.count)
        return 0;
    if (path || (path = search(arena)))
        return read_config(arena, path, origin, err);

    for (char **setting = environ; *setting; setting++)
        if (slice_starts(slice_of(*setting), "PYTOKIO_"))
            return 0; /* a site described by pytokio's variables alone */
    return fail(
        err, ENOENT,
        "no config found; give -c FILE or --darshan FILE_OR_DIR, set TOKIOFS_CONFIG, or write "
        "~/.config/tokiofs/tokiofs.conf or /etc/tokiofs.conf with `tokiofs init`");
}
