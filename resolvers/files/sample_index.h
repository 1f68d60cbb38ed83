/* sample_index.h: what one stamped log holds, in a few kilobytes that are kept in the cache: the
 * time of each block and the file systems in it. Listings read nothing else, and readers use it to
 * visit blocks in order of time without holding any of them. */
#pragma once

#include "common/target.h"
#include "connectors/stamped_log.h"
#include "resolvers/files/template.h"

#define INDEX_MAX_BLOCKS 10000000
#define INDEX_MAX_RANGES 1000000
#define INDEX_MAX_FILESYSTEMS 1000 /* in one block */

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
    char fs[FS_NAME_MAX + 4]; /* its backend name; empty if the text does not say */
    uint32_t holds;
    uint64_t target_set; /* the same for blocks with the same targets, if the kind of log cares */
    uint32_t first;
    uint32_t count;
};

struct sample_index {
    const int64_t *stamps; /* of each block; MISSING for one that cannot be placed in time */
    size_t blocks;
    const struct sample_range *ranges;
    size_t range_count;
};

/* Collects the ranges of one block. */
struct sample_indexer;
void sample_indexer_add(struct sample_indexer *indexer, const char *fs, unsigned holds,
                        uint64_t target_set);

/* The command whose output a log holds. */
struct sample_format {
    const struct source *source;
    const char *what; /* as in "holds no WHAT" */

    /* Reads the current block, and calls sample_indexer_add() for its targets. */
    int (*index)(struct stamped_log *log, struct arena *scratch, struct sample_indexer *indexer,
                 struct error *err);

    /* A day of this output can be gigabytes. So listings use only each file's first sample, and
     * `index` skips most lines. Bad lines are then counted when the blocks are read. */
    bool is_large;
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

/* Opens the file, or the command's output, for reading. */
struct input *log_file_open(struct request *req, const struct sample_format *format,
                            const struct log_file *file, struct error *err);
