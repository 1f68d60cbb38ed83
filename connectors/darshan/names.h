/* names.h: from a record's id to its name. Names are raw bytes, and need not be paths:
 * "<STDOUT>", "heatmap:POSIX", "/out.h5:/dataset", or digits in an anonymised log. */
#pragma once

#include "connectors/darshan/id_map.h"
#include "connectors/darshan/log.h"

#define DARSHAN_MAX_NAMES 10000000
#define DARSHAN_MAX_NAME_BYTES (64 * KIB)
#define DARSHAN_MAX_NAMES_BYTES GIB /* all distinct names together */

struct darshan_names {
    struct id_map by_id;
    struct names texts;
};

int darshan_names_load(const struct darshan_log *log, struct arena *arena,
                       struct darshan_names *names, struct error *err);

/* Looks for one name, in bounded memory. `*found` is a copy in `arena`, or NULL if there is none.
 */
int darshan_name_find(const struct darshan_log *log, struct arena *arena, uint64_t wanted,
                      const char **found, struct error *err);

/* NULL for a record that has none. */
const char *darshan_name(const struct darshan_names *names, uint64_t id);
