#include "connectors/darshan/log.h"

#include "common/out.h"
#include "connectors/darshan/header.h"
#include "connectors/darshan/unpack.h"

#include <inttypes.h>
#include <sys/stat.h>

/* Most logs are smaller than this, and so cost a single read. */
#define HEAD_BYTES (16 * KIB)

/* The faults of Darshan's own releases. */
static const struct fault {
    enum darshan_caveat caveat;
    uint32_t modules;
    uint32_t version;  /* of the module, or 0 for any */
    int since, before; /* the releases, if `before` is set */
} faults[] = {
    { DARSHAN_CAVEAT_SHARED_PATTERNS, DARSHAN_BIT(DARSHAN_H5D), .version = 1 },
    { DARSHAN_CAVEAT_WRITE_START, DARSHAN_BIT(DARSHAN_MPIIO), .version = 1 },
    { DARSHAN_CAVEAT_NO_OFFSETS, DARSHAN_BIT(DARSHAN_DXT_MPIIO), .version = 1 },
    { DARSHAN_CAVEAT_STREAMS_DROPPED, DARSHAN_BIT(DARSHAN_POSIX), .version = 1 },
    { DARSHAN_CAVEAT_NEGATIVE_TIMERS, DARSHAN_IO_MODULES, .since = DARSHAN_RELEASE(3, 0, 0),
      .before = DARSHAN_RELEASE(3, 1, 5) },
    { DARSHAN_CAVEAT_FIRST_VARIABLE, DARSHAN_BIT(DARSHAN_PNETCDF_VAR),
      .since = DARSHAN_RELEASE(3, 4, 1), .before = DARSHAN_RELEASE(3, 4, 2) },
};

#define PATTERN_MODULES \
    (DARSHAN_BIT(DARSHAN_POSIX) | DARSHAN_BIT(DARSHAN_MPIIO) | DARSHAN_BIT(DARSHAN_H5D))

static void flag(struct darshan_log *log, uint32_t modules, uint32_t version,
                 enum darshan_caveat caveat)
{
    while (modules) {
        struct darshan_region *region = &log->regions[darshan_take(&modules)];
        if (version == 0 || version == region->version)
            region->caveats |= DARSHAN_BIT(caveat);
    }
}

static void find_caveats(struct darshan_log *log, const struct darshan_format *format)
{
    flag(log, log->partial, 0, DARSHAN_CAVEAT_PARTIAL);

    /* darshan-convert changes the format, but keeps the garbage and the release. */
    if (format->garbles_patterns || log->release_number == DARSHAN_RELEASE(3, 2, 0))
        flag(log, log->modules & PATTERN_MODULES, 0, DARSHAN_CAVEAT_GARBLED_PATTERNS);

    for (const struct fault *fault = faults; fault < faults + COUNT_OF(faults); fault++)
        if (!fault->before ||
            (log->release_number >= fault->since && log->release_number < fault->before))
            flag(log, log->modules & fault->modules, fault->version, fault->caveat);
}

/* Takes over `file`. */
static struct darshan_log *open_file(struct arena *arena, struct darshan_file *file, int64_t size,
                                     const char *name, struct error *err)
{
    struct darshan_log *log = arena_new(arena, struct darshan_log);
    log->name = arena_strdup(arena, name);
    log->size_bytes = size;
    log->file = file;

    /* Darshan 2 has the same magic number, after a version such as "2.06". */
    if (darshan_has_magic(file->head) && slice_starts(file->head, "2.")) {
        error_set(err, EIO,
                  "%s: is a Darshan 2 log (format %s), and only Darshan 3's can be read; use the "
                  "darshan-parser of a 2.x release",
                  name, error_quote(slice_head(file->head, strlen("2.06"))).text);
        darshan_close(&log);
        return NULL;
    }

    struct darshan_extent job;
    const struct darshan_format *format = darshan_read_header(arena, log, &job, err);
    if (format && darshan_read_run(arena, log, format, job, err) == 0)
        find_caveats(log, format);
    else
        darshan_close(&log);
    return log;
}

static struct darshan_file *new_file(size_t storage, const char *name, struct error *err)
{
    struct darshan_file *file = malloc(sizeof *file + storage);
    if (file)
        *file = (struct darshan_file){ .fd = -1, .head = { file->storage, storage } };
    else
        error_set(err, EFBIG, "%s: out of memory", name);
    return file;
}

struct darshan_log *darshan_open(struct arena *arena, int fd, const char *name, struct error *err)
{
    AUTO_CLOSE int owned = fd;
    struct stat st;
    if (fstat(fd, &st) < 0) {
        error_set_errno(err, "%s: cannot read", name);
        return NULL;
    }
    struct darshan_file *file = new_file((size_t)MIN(st.st_size, HEAD_BYTES), name, err);
    if (!file)
        return NULL;
    if (read_all_at(fd, file->storage, file->head.size, 0) < 0) {
        error_set_errno(err, "%s: cannot read", name);
        free(file);
        return NULL;
    }
    if (darshan_is_compressed(file->head)) {
        free(file);
        file = darshan_unpack(take_fd(&owned), st.st_size, name, err);
        return file ? open_file(arena, file, (int64_t)file->head.size, name, err) : NULL;
    }
    file->fd = take_fd(&owned);
    return open_file(arena, file, st.st_size, name, err);
}

struct darshan_log *darshan_open_memory(struct arena *arena, struct slice bytes, const char *name,
                                        struct error *err)
{
    struct darshan_file *file = new_file(0, name, err);
    if (!file)
        return NULL;
    file->head = bytes;
    return open_file(arena, file, (int64_t)bytes.size, name, err);
}

struct darshan_log *darshan_open_start(struct arena *arena, struct slice start, int64_t file_bytes,
                                       const char *name, struct error *err)
{
    struct darshan_file *file = new_file(0, name, err);
    if (!file)
        return NULL;
    file->head = start;
    file->packed_bytes = file_bytes;
    return open_file(arena, file, INT64_MAX, name, err);
}

void darshan_close(struct darshan_log **log)
{
    if (*log && (*log)->file) {
        close_fd(&(*log)->file->fd);
        free((*log)->file);
        (*log)->file = NULL;
    }
    *log = NULL;
}

int darshan_check_whole(const struct darshan_log *log, struct error *err)
{
    if (log->file->packed_bytes)
        return darshan_check_unpacked_size(log->name, log->file->packed_bytes,
                                           log->file->declared_size, err);
    if (log->file->declared_size <= (uint64_t)log->size_bytes)
        return 0;
    return fail(err, EIO, "%s: is cut short: it has %" PRId64 " of %" PRIu64 " bytes", log->name,
                log->size_bytes, log->file->declared_size);
}

static const struct darshan_mount *find_mount(const struct darshan_log *log, const char *path,
                                              bool by_component)
{
    const size_t size = path ? strlen(path) : 0;
    vec_each(const struct darshan_mount, mount, &log->mounts) {
        const size_t n = mount->path_size;
        if (size == 0 || n > size || memcmp(path, mount->path, n) != 0)
            continue;
        if (!by_component || n == size || path[n] == '/' || path[n - 1] == '/')
            return mount;
    }
    return NULL;
}

const struct darshan_mount *darshan_mount_of(const struct darshan_log *log, const char *path)
{
    return find_mount(log, path, true);
}

const struct darshan_mount *darshan_mount_by_prefix(const struct darshan_log *log, const char *path)
{
    return find_mount(log, path, false);
}
