/* listing.h: the steps of reading one log folder: open it, scan it, compare it with its rows, and
 * examine the files that may have changed. */
#pragma once

#include "resolvers/catalog/examine.h"
#include "resolvers/catalog/folder.h"

struct listed_file {
    const char *name;
    int64_t inode;
    uint64_t fingerprint; /* of a row that is right if the file still has it; else 0 */
    bool is_link;
};

struct listing {
    struct catalog *catalog;
    const struct catalog_folder *folder;
    struct arena arena;
    struct log_folder dir;

    uint64_t fingerprint; /* the folder's; 0 if it or a file in it is too new to be trusted */
    VEC(struct listed_file) files;
    struct catalog_folders children;
    bool is_folder_error; /* a failure was the folder's, and not the database's */
    bool has_lost_file;   /* one of `files` was gone when it was examined */
};

struct listing listing_of(struct catalog *catalog, const struct catalog_folder *folder);
void listing_free(struct listing *listing);
#define AUTO_LISTING CLEANUP(listing_free)

/* These two give 1, or 0 if the folder is gone or is not to be entered. */
int listing_open(struct listing *listing, struct error *err);
int listing_scan(struct listing *listing, struct error *err);

/* Drops the rows of files that are gone, and the `files` that need no second look. */
int listing_compare(struct listing *listing, struct error *err);

/* Examines `files` on all cores, and stores their rows a batch at a time, so that work is not lost
 * to a deadline. */
int listing_examine(struct listing *listing, struct error *err);

/* Whether a file in the folder is named like a log, or that is unknown. Opens none of them. */
bool folder_may_have_logs(const struct catalog_folder *folder);
