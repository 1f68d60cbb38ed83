/* sample_index.h: what one stamped log holds, in a few kilobytes that are kept in the cache: the
 * time and the offset of each block, and the file systems in it. Listings read nothing else, and
 * readers use it to go straight to the blocks that they want.
 *
 * When a log has grown, only its new part is read. It counts as having grown if it is the same
 * file, is longer, and still has the bytes that it had at its start and at its old end. */
#pragma once

#include "common/out.h"
#include "common/target.h"
#include "connectors/stamped_log.h"
#include "resolvers/files/template.h"

#define INDEX_MAX_BLOCKS 10000000
#define INDEX_MAX_RANGES 1000000
#define INDEX_MAX_FILESYSTEMS 1000 /* in one block */

#define SAMPLE_BUFFER_BYTES (512 * KIB) /* the most that is read of a log in one call */

/* What a block says of a file system. */
enum {
    HOLDS_MDTS = 1 << TARGET_METADATA,
    HOLDS_OSTS = 1 << TARGET_DATA,
    HOLDS_TARGETS = HOLDS_MDTS | HOLDS_OSTS,
    HOLDS_INODES_SHIFT = 2, /* the same two again, for `lfs df -i` */
    HOLDS_FAULT = 1 << 4,
};

/* Consecutive blocks that hold the same kinds of target for one file system. */
struct sample_range {
    /* Its backend name. It is empty if the text does not say, and a path if the text gives one for
     * which the config has no name. Both belong to the name that their template stands under. */
    char fs[FS_NAME_MAX + 4];
    uint32_t holds;
    uint32_t first;
    uint32_t count;

    /* For a kind of log that lists its targets. */
    uint64_t target_set; /* the same for blocks with the same targets */
    uint32_t first_target, target_count;
};

struct indexed_block {
    struct log_mark mark; /* its `at_s` is MISSING for a block that cannot be placed in time */
    uint64_t edition; /* of the file when it was read; a block that is read again gets another */
};

struct sample_index {
    const struct indexed_block *blocks;
    size_t block_count;
    const struct sample_range *ranges;
    size_t range_count;
    const uint32_t *targets; /* of all ranges */
    int64_t size_bytes;      /* of the file when it was indexed */
};

/* Whether a range's `fs` is a name. */
static inline bool sample_is_named(const char *fs)
{
    return *fs && *fs != '/';
}

/* Collects the ranges of one block. */
struct sample_indexer;
void sample_indexer_add(struct sample_indexer *indexer, const char *fs, unsigned holds);

/* The same, and lists a target under a number of the caller's choosing. */
void sample_indexer_add_target(struct sample_indexer *indexer, const char *fs, unsigned holds,
                               uint32_t target);

/* For the names of mount points. */
const struct config *sample_indexer_config(const struct sample_indexer *indexer);

/* Says that the block is the log's last, and is still being written. It is then left out, unless it
 * is the only one and is too old for that to be true. */
void sample_indexer_withhold(struct sample_indexer *indexer);

/* The command whose output a log holds. */
struct sample_format {
    const struct source *source;
    const char *what; /* as in "holds no WHAT" */

    /* Reads the current block, and calls sample_indexer_add() for its targets. Whatever it needs to
     * know of the block before, it must keep in the log's `parser_state`. */
    int (*index)(struct stamped_log *log, struct arena *scratch, struct sample_indexer *indexer,
                 struct error *err);

    /* A day of this output can be gigabytes. So it is never indexed whole just for a listing, and
     * `index` skips most lines. Bad lines are then for whoever reads the blocks to count. */
    bool is_large;

    bool reads_all_templates; /* and not only the first that finds a file */

    /* If the config gives all its file systems: appends those that mount_to_fsname does not name.
     * Then fs/ is listed without reading the logs. */
    void (*add_own_names)(struct request *req, struct names *names);

    /* For a live source that is not one program: prints to `out` what the log would hold now.
     * `words` is the `command` of the logs. */
    void (*print_present)(struct request *req, const struct names *words, struct out *out);
};

/* A file, or what a command has just printed. */
struct log_file {
    const char *path;
    const char *key;   /* of its template, or NULL */
    int64_t start_s;   /* of the step that its name stands for, or MISSING */
    struct slice text; /* of a command */
    struct sample_index index;

    /* If it could not be read: why, and the times that it may have held. If only some samples could
     * not, these are their times, and the index has the others. */
    const struct error *damage;
    struct window lost_time;
};

enum index_depth {
    INDEX_ALL_SAMPLES,
    INDEX_FIRST_SAMPLE, /* enough for listings */
};

/* Damage is recorded in the result; only an outage fails. Asking again is free. */
const struct log_file *sample_index_file(struct request *req, const struct sample_format *format,
                                         const struct dated_file *file, enum index_depth depth,
                                         struct error *err);

/* Runs `argv`, at most once in `live_ttl`, and indexes its output as one block. */
const struct log_file *sample_index_command(struct request *req, const struct sample_format *format,
                                            const struct names *argv, struct error *err);
