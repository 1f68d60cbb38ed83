/* examine.h: the careful first look at a file in a log folder, where anyone may have put anything.
 * Safe in threads. */
#pragma once

#include "resolvers/catalog/store.h"

/* An open folder, and what bears on the files in it. */
struct place {
    int fd;
    const char *path;
    uid_t keeper; /* the owner of the log root */
    bool is_open_to_all;
    int64_t day; /* of a dated folder, or MISSING */
};

/* Opens the folder at `path`, following symlinks only in its first `trusted_length` bytes, and sets
 * all of `place` but the day. -1 with errno. */
int place_open(struct place *place, const char *path, size_t trusted_length);
void place_close(struct place *place);
#define AUTO_PLACE CLEANUP(place_close)

/* Whether files of `owner` may speak for other users, as those of a copied archive do. */
bool is_keeper(uid_t owner, uid_t root_owner);

/* Fails for the errno of opening `path`. For EACCES it says which permission is lacking, going by
 * `st`, which may be NULL. */
int fail_to_open(const char *path, const struct stat *st, struct error *err);

/* 1 with the file's row in `log`, as store_put_log() takes it, and its status; 0 if no regular file
 * has that name. Only an outage fails: any other trouble becomes the log's `problem`. */
int examine_file(struct arena *arena, const struct place *place, const char *name,
                 struct catalog_log *log, struct stat *st, struct error *err);
