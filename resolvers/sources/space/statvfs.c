/* A call of statvfs() on a dead mount may never return, and may survive SIGKILL. So it is left to
 * the program `stat`, which a worker can abandon. */
#include "resolvers/sources/space/statvfs.h"

#include "resolvers/request/lock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>

/* Mounts die together with their server. So when one has used up its time, those that the worker
 * asks straight afterwards get less. */
#define TIMEOUT_MS 5000
#define LATER_TIMEOUT_MS 1000

/* The size of a block; all, free and available blocks; all and free inodes; the type. */
#define STAT_FORMAT "%S %b %f %a %c %d %T"

/* 4096 805306368 805306123 805306123 5242880 5242879 nfs */
static bool parse_figures(struct slice text, struct statvfs_figures *figures)
{
    int64_t block, total, free_blocks, avail, inodes, free_inodes;
    struct space_figures *bytes = &figures->bytes;
    if (!slice_to_i64(slice_word(&text), &block) || !slice_to_i64(slice_word(&text), &total) ||
        !slice_to_i64(slice_word(&text), &free_blocks) ||
        !slice_to_i64(slice_word(&text), &avail) || block < 0 || total < 0 ||
        __builtin_mul_overflow(total, block, &bytes->total))
        return false;
    bytes->used = (total - MIN(MAX(free_blocks, 0), total)) * block;
    bytes->avail = MIN(MAX(avail, 0), total) * block;

    const struct slice all_text = slice_word(&text), free_text = slice_word(&text);
    const bool has_inodes = slice_to_i64(all_text, &inodes) &&
                            slice_to_i64(free_text, &free_inodes) && inodes > 0 &&
                            free_inodes >= 0 && free_inodes <= inodes;
    figures->inodes = has_inodes
                          ? (struct space_figures){ inodes, inodes - free_inodes, free_inodes }
                          : NO_SPACE_FIGURES;
    snprintf(figures->type, sizeof figures->type, "%.*s", SLICE_ARG(slice_trim(text)));
    return true;
}

static struct names mount_points(struct arena *arena, const char *table)
{
    struct names points = { 0 };
    FILE *file = setmntent(table, "re");
    if (!file)
        return points;
    struct mntent entry;
    for (char line[2 * PATH_MAX]; getmntent_r(file, &entry, line, sizeof line);)
        names_add(arena, &points, arena_strdup(arena, entry.mnt_dir));
    endmntent(file);
    return points;
}

/* The folder at or above `path` on which /etc/fstab wants a mount that is not there, or NULL.
 * statvfs() then describes the disk beneath. */
static const char *missing_mount(struct arena *arena, const char *path)
{
    const struct names wanted = mount_points(arena, "/etc/fstab");
    const struct names mounted = mount_points(arena, "/proc/self/mounts");
    vec_each(const char *const, point, &wanted) {
        struct slice folder = slice_of(*point), rest = slice_of(path);
        char resolved[PATH_MAX];
        slice_eat_end(&folder, "/");
        if (folder.size && slice_eat(&rest, slice_dup(arena, folder)) &&
            (rest.size == 0 || slice_starts(rest, "/")) && !names_contain(&mounted, *point) &&
            mounted.count && realpath(*point, resolved) && !names_contain(&mounted, resolved))
            return *point;
    }
    return NULL;
}

/* `stat` inherits the path's lock. So while one is stuck on a mount, no second one is started. */
static int ask(struct request *req, const struct source *source, const char *path,
               int64_t timeout_ms, struct statvfs_figures *figures, struct error *err)
{
    const char *const argv[] = { "stat", "-f", "-c", STAT_FORMAT, "--", path, NULL };
    struct subprocess run = { argv, (const char *const[]){ "LC_ALL=C", NULL },
                              MIN(config_io_timeout_ms(req->config), timeout_ms), KIB };
    const char *place = arena_printf(req->arena, "statvfs of %s", path);
    AUTO_CLOSE int lock = -1;
    request_is_live(req);
    if (request_lock_within(req, source, path, place, run.timeout_ms, &lock, err) < 0)
        return -1;
    if (lock >= 0)
        fcntl(lock, F_SETFD, 0);
    if (subprocess_run(req->arena, &run, err) < 0)
        return fail_within(err, "%s", place);
    if (!parse_figures(run.output, figures))
        return fail(err, EIO, "%s: cannot read the answer %s", place, error_quote(run.output).text);
    const char *point = missing_mount(req->arena, path);
    return point ? fail(err, EIO, "%s: %s is in /etc/fstab, but is not mounted", place, point) : 0;
}

int statvfs_ask(struct request *req, const struct source *source, const char *path,
                struct statvfs_figures *figures, struct error *err)
{
    static _Thread_local int64_t gave_up_ms = MISSING;
    const bool follows_timeout =
        gave_up_ms != MISSING && clock_steady_ms() - gave_up_ms < LATER_TIMEOUT_MS;
    if (ask(req, source, path, follows_timeout ? LATER_TIMEOUT_MS : TIMEOUT_MS, figures, err) == 0)
        return 0;
    if (err->code == ETIMEDOUT)
        gave_up_ms = clock_steady_ms();
    return -1;
}

/* The device is not known, so each row gets one of its own. */
static void print_row(struct out *out, size_t number, const char *path,
                      struct space_figures figures)
{
    if (figures.total != MISSING)
        out_printf(out, "statvfs%zu %" PRId64 " %" PRId64 " %" PRId64 " - %s\n", number,
                   figures.total, figures.used, figures.avail, path);
}

void statvfs_print(struct request *req, const struct source *source, const struct names *paths,
                   struct out *out)
{
    struct out inodes = out_to_memory(req->arena);
    out_str(out, "Filesystem 1-blocks Used Available Capacity Mounted on\n");
    out_str(&inodes, "Filesystem Inodes IUsed IFree IUse% Mounted on\n");
    vec_each(const char *const, path, paths) {
        struct statvfs_figures figures;
        struct error err;
        if (statvfs_ask(req, source, *path, &figures, &err) < 0) {
            request_note(req, "%s", err.text);
            out_printf(out, "df: %s: No answer\n", *path);
            continue;
        }
        const size_t number = (size_t)(path - paths->items);
        print_row(out, number, *path, figures.bytes);
        print_row(&inodes, number, *path, figures.inodes);
    }
    out_str(out, out_contents(&inodes).data);
}
