/* folder.h: brings the catalog's rows for one folder, or one index file, up to date. */
#pragma once

#include "resolvers/catalog/store.h"

#define CATALOG_MAX_DEPTH 32         /* of folders below a root */
#define CATALOG_MAX_ENTRIES 10000000 /* in one folder or index file */

/* In a folder this small every file is compared with its row. In a larger one, which would make
 * each new log cost all the others, a name that still has its inode is passed over. */
#define CATALOG_SMALL_FOLDER 1000

struct catalog_folder {
    int64_t id;
    struct catalog_root *root;
    const char *path;
    size_t trusted_length;
    int64_t depth;
    int64_t day;
    int64_t stale;
    uint64_t fingerprint;
    int64_t entries;
};
struct catalog_folders VEC_OF(struct catalog_folder);

#define SELECT_FOLDERS \
    "SELECT id, root, path, trusted_length, depth, day, stale, fingerprint, entries FROM folders "

/* The root's id, as the `root` column holds it. */
struct param root_param(const struct catalog *catalog, const struct catalog_root *root);

/* Appends the rows of a query that starts with SELECT_FOLDERS. */
int folders_load(struct catalog *catalog, struct arena *arena, sqlite3_stmt *query,
                 struct catalog_folders *folders, struct error *err);

/* Makes `children` the folders directly in `parent`, or at the top of `root` if that is NULL. Only
 * their `path` and `day` are read. Call within a transaction. */
int folders_replace(struct catalog *catalog, const struct catalog_root *root,
                    const struct catalog_folder *parent, const struct catalog_folders *children,
                    struct error *err);

/* Hides or shows all that is known below a root. While its file system is not mounted the rows are
 * kept, since they may have taken hours to make. */
int folders_hide(struct catalog *catalog, const struct catalog_root *root, bool is_hidden,
                 struct error *err);

int folder_enter(struct catalog *catalog, const struct catalog_folder *folder, struct error *err);

/* The day that a path ending in YYYY/M/D stands for, or MISSING. */
int64_t folder_day(const char *path);

/* Reads the folder, unless it was stale and another worker has read it since. One with more than
 * `*entry_budget` entries is not read; otherwise their number is subtracted. A folder that cannot
 * be read gets a `problem`, and only an outage fails. */
int folder_read(struct catalog *catalog, const struct catalog_folder *folder, int64_t *entry_budget,
                struct error *err);

/* Looks again at some of the folder's files. */
int folder_reread_files(struct catalog *catalog, int64_t id, const struct names *names,
                        struct error *err);

/* The result of reading a folder or an index file. */
struct folder_outcome {
    uint64_t fingerprint; /* 0 has the next sweep find it stale */
    int64_t entries;
    const char *problem;
    bool is_required; /* answers that need it must fail */
};
