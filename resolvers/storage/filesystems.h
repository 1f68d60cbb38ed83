/* filesystems.h: which file systems the site has, and the days on which anything is known of them.
 *
 * Here and in every resolver, `fs` is a logical name (scratch2). A file system that a source
 * mentions and the config does not goes by its backend name. */
#pragma once

#include "resolvers/request/request.h"

/* Appends the names from the config and from each source's newest file, and sorts them. A source
 * that is down contributes the names it last gave, and a line in errors.log. */
int filesystems_list(struct request *req, struct names *names, struct error *err);

/* Whether `fs` is one of those or, though retired, is in an older log. */
int filesystem_exists(struct request *req, const char *fs, struct error *err);

/* Appends the days on which any source has data of `fs`, and sorts them. */
int filesystem_days(struct request *req, const char *fs, struct days *days, struct error *err);
