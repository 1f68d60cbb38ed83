/* log.h: a Darshan 3.x log: its header, the facts of its run, and its mounts.
 *
 * Opening reads those and nothing more; names.h, records.h, perf.h and totals.h each inflate only
 * the region they need. A log belongs to one thread, and logs share nothing. Every error starts
 * with the log's name, and is EIO for damage or EFBIG past one of the limits in these headers. */
#pragma once

#include "common/error.h"
#include "common/slice.h"
#include "common/vec.h"
#include "connectors/darshan/modules.h"

/* A region may inflate to DARSHAN_MAX_REGION_BYTES. Past DARSHAN_FREE_BYTES it may not grow faster
 * than DARSHAN_MAX_RATIO, which stops a small file from keeping a reader busy for long. */
#define DARSHAN_MAX_REGION_BYTES (16 * GIB)
#define DARSHAN_FREE_BYTES (64 * MIB)
#define DARSHAN_MAX_RATIO 500

#define DARSHAN_RELEASE(major, minor, patch) ((major)*10000 + (minor)*100 + (patch))

enum darshan_compression {
    DARSHAN_ZLIB,
    DARSHAN_BZIP2,
    DARSHAN_UNCOMPRESSED,
};

/* Where a region is stored. */
struct darshan_extent {
    uint64_t offset;
    uint64_t size;
};

struct darshan_region {
    struct darshan_extent extent;
    uint32_t version;
    uint32_t caveats; /* PARTIAL can be set for a module that has no records at all */
};

/* A region that holds data which this reader does not decode. */
struct darshan_skipped {
    const char *name; /* "APMPI", or "slot 23" */
    uint32_t version;
    const char *reason;
    bool is_unknown; /* else it is known to say nothing of I/O */
};

struct darshan_mount {
    const char *path;
    const char *type;
    size_t path_size;
};

struct darshan_metadatum {
    const char *key;
    const char *value;
};

struct darshan_log {
    const char *name;   /* for messages only, as given on opening */
    const char *format; /* "3.41" */
    enum darshan_compression compression;
    bool is_big_endian;
    int64_t size_bytes;

    int64_t uid;
    int64_t jobid;
    int64_t nprocs;
    int64_t start_s, start_ns;
    int64_t end_s, end_ns; /* end_s is MISSING if the program never shut down */
    double run_time_s;     /* then NAN; end - start + 1 in formats without nanoseconds */
    const char *exe;       /* the whole command line */
    const char *release;   /* of the Darshan that wrote it, or NULL */
    int release_number;    /* DARSHAN_RELEASE() of that, or 0 */
    VEC(struct darshan_metadatum) metadata;
    VEC(struct darshan_mount) mounts; /* longest path first */

    uint32_t modules; /* those that are present and can be read */
    uint32_t partial; /* those that ran out of record space, present or not */
    struct darshan_region regions[DARSHAN_MODULE_COUNT];
    VEC(struct darshan_skipped) skipped;

    struct darshan_file *file; /* NULL once closed */
};

/* Whether a file's first 16 bytes or more are those of a Darshan log of any version. */
bool darshan_has_magic(struct slice head);

/* Takes over `fd`, even on failure. The log lives in `arena`. `name` starts each message, so
 * mark a path with error_path(). A compressed file is unpacked into memory; see unpack.h. */
struct darshan_log *darshan_open(struct arena *arena, int fd, const char *name, struct error *err);

/* `bytes` must last until the log is closed. */
struct darshan_log *darshan_open_memory(struct arena *arena, struct slice bytes, const char *name,
                                        struct error *err);

/* From what darshan_unpack_start() gave of a file of `file_bytes`. Names and records cannot be
 * read, and darshan_check_whole() only holds the size in the header to the limit. */
struct darshan_log *darshan_open_start(struct arena *arena, struct slice start, int64_t file_bytes,
                                       const char *name, struct error *err);

/* Lets go of the file; accepts NULL. The members above last as long as the arena. */
void darshan_close(struct darshan_log **log);
#define AUTO_DARSHAN CLEANUP(darshan_close)

/* A log that is cut short still opens if its start is there, so that its owner can be known.
 * This then fails, and so does every attempt to read its names or records. */
int darshan_check_whole(const struct darshan_log *log, struct error *err);

static inline bool darshan_has(const struct darshan_log *log, enum darshan_module module)
{
    return log->modules & DARSHAN_BIT(module);
}

/* The mount that holds `path`, or NULL. Whole components must match: /scratch10/x is not on
 * /scratch1. `path` may be NULL. */
const struct darshan_mount *darshan_mount_of(const struct darshan_log *log, const char *path);

/* The mount that darshan-parser prints, which is the longest that is a prefix of any kind. */
const struct darshan_mount *darshan_mount_by_prefix(const struct darshan_log *log,
                                                    const char *path);
