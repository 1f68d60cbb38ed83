/* lfs_df.h: what `lfs df` prints, with or without -i, -h, -v, --lazy and --pool. */
#pragma once

#include "connectors/lustre/target.h"
#include "connectors/stamped_log.h"

struct lfs_df_row {
    const char *fs;
    struct target target;
    unsigned state;
    bool counts_inodes;
    int64_t total, used, avail; /* bytes or inodes; MISSING if inactive or unavailable */
    const char *mount;          /* or NULL, if the row has none */
};

struct lfs_df_rows {
    struct lfs_df_row *items;
    size_t count, capacity;
    bool has_heading;
    bool lacks_summary; /* some table did not end with its line `filesystem_summary` */
};

/* Appends the rows of the current block, in the order printed. Other lines are rejected, unless
 * they are headings or summaries. EIO if a target's row cannot be read, and EFBIG past
 * LUSTRE_MAX_ROWS. */
int lfs_df_read(struct stamped_log *log, struct arena *arena, struct lfs_df_rows *rows,
                struct error *err);
