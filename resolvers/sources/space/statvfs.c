/* A call of statvfs() on a dead mount may never return, and may survive SIGKILL. So it is left to
 * the program `stat`, which a worker can abandon. */
#include "resolvers/sources/space/statvfs.h"

#include "resolvers/request/lock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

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

/* `stat` inherits the path's lock. So while one is stuck on a mount, no second one is started. */
int statvfs_ask(struct request *req, const struct source *source, const char *path,
                struct statvfs_figures *figures, struct error *err)
{
    const char *const argv[] = { "stat", "-f", "-c", STAT_FORMAT, "--", path, NULL };
    struct subprocess run = { argv, (const char *const[]){ "LC_ALL=C", NULL },
                              MIN(config_io_timeout_ms(req->config), STATVFS_TIMEOUT_MS), KIB };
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
    return 0;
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
