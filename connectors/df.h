/* df.h: what `df` prints, with or without -P, -i, -T, -h, -a and a block size. */
#pragma once

#include "connectors/space.h"
#include "connectors/stamped_log.h"

#define DF_MAX_ROWS 100000 /* that are wanted, in one sample */

struct df_row {
    const char *name; /* as the caller named it */
    const char *mount;
    const char *device; /* with its type after it, under -T; empty for a mount that failed */
    bool counts_inodes;
    bool is_rounded;
    struct space_figures figures; /* all MISSING for a mount that failed */
};

struct df_rows {
    struct df_row *items;
    size_t count, capacity;
    bool has_others; /* there were mounts without a name */
    bool is_cut;     /* the log ends within a row */
};

/* The name of the file system at a mount point, or NULL if its rows are not wanted. */
typedef const char *df_name_fn(const void *context, struct slice mount);

/* Reads the current block. A message such as "df: /home: Stale file handle" is a row without
 * figures for each kind of table in the block. A mount that has no count of inodes has no row for
 * them. EIO if a wanted row cannot be read, and EFBIG past the limit. */
int df_read(struct stamped_log *log, struct arena *arena, df_name_fn *name_of, const void *context,
            struct df_rows *rows, struct error *err);
