/* open.h: opens log folders and the files in them, which any user may replace at any time. Safe in
 * threads. */
#pragma once

#include "resolvers/catalog/store.h"

#include <fcntl.h>

/* A FIFO must not block, nor a terminal become ours. */
#define OPEN_FILE (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
#define OPEN_FOLDER (O_PATH | O_DIRECTORY | O_CLOEXEC)

/* An open folder, with the facts needed to judge the files in it. */
struct log_folder {
    int fd;
    const char *path;
    uid_t root_owner; /* the owner of the log root */
    bool is_open_to_all;
    size_t trusted_length;
    int64_t day; /* of a dated folder, or MISSING */

    const char *only_name; /* of the file, if the config names a file and not this folder */
    bool must_be_log;      /* and it does so without wildcards */
};

/* Opens the folder at `path`, following symlinks only in its first `trusted_length` bytes, and sets
 * `dir` up to the day. -1 with errno. */
int log_folder_open(struct log_folder *dir, const char *path, size_t trusted_length);
void log_folder_close(struct log_folder *dir);
#define AUTO_LOG_FOLDER CLEANUP(log_folder_close)

/* Whether `owner` is trusted to hold other users' logs, as in a copied archive. */
bool is_trusted_owner(uid_t owner, uid_t root_owner);

/* Fails for the errno of opening `path`. For EACCES it says which permission is lacking, going by
 * `st`, which may be NULL. */
int fail_to_open(const char *path, const struct stat *st, struct error *err);

/* Whether the log's file is there, and its status. A link's target is given only if it is the one
 * that was indexed, so that not even the mtime of another file gets into an answer. */
bool log_stat(const struct catalog_log *log, struct stat *st);
