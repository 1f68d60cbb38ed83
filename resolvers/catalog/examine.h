/* examine.h: opens a file in a log folder and reads its header. Any user may have written the
 * file, so nothing about it is trusted. Safe in threads. */
#pragma once

#include "resolvers/catalog/open.h"

/* 1 with the file's row in `log`, as store_put_log() takes it, and its status or its target's; 0 if
 * it is gone or a folder. Only an outage fails: any other failure becomes the log's `problem`. */
int examine_file(struct arena *arena, const struct log_folder *dir, const char *name,
                 struct catalog_log *log, struct stat *st, struct error *err);
