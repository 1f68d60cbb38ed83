/* dump_renames.h: keeps what was read of a dump that has been renamed. A log that is rotated by
 * number renames all its parts each time. For dump_index.c and dump_load.c. */
#pragma once

#include "resolvers/jobs/dump_index.h"

/* What `dumps.inode` and `dumps.version` hold. A rename changes neither. */
int64_t dump_inode(const struct stat *st);
int64_t dump_version(const struct stat *st);

/* Gives each of the listed `files`, which must have their rows, the reading that was made of it
 * under another name without a date. */
int dump_follow_renames(const struct dump_index *dumps, const struct dated_files *files,
                        struct error *err);
