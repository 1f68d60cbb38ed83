/* lustre.h: what `lfs quota` prints, from 2.12 to 2.17, taken a line at a time.
 *
 * The rows of single targets (-v), of default limits (-U) and of pools (--pool) are left out. A row
 * without a title (-q) is lost, since only the title says whose it is. */
#pragma once

#include "connectors/quota/log.h"

#define LFS_QUOTA_FIGURES 8 /* used, soft, hard and grace, of bytes and then of files */

/* Which columns a table has. Lustre prints them in one order, but may leave any out. */
struct lfs_quota_columns {
    bool has_path, has_id;
    bool has_figure[LFS_QUOTA_FIGURES];
    bool is_rounded;
    char delimiter; /* 0 for blanks */
};

struct lfs_quota_reader {
    struct quota_sample *sample;
    struct lfs_quota_table {
        bool has_title;
        struct quota owner; /* its kind and, but under -a, its name and id */
        struct lfs_quota_columns columns;
        bool is_skipped;
        bool awaits_row;
        struct map paths; /* of its rows so far */
    } table;
    bool is_after_pool;
    const char *path; /* that was alone on the line before, or NULL */
};

struct lfs_quota_reader lfs_quota_start(struct quota_sample *sample);
void lfs_quota_take(struct lfs_quota_reader *reader, struct slice line);
void lfs_quota_finish(struct lfs_quota_reader *reader);
