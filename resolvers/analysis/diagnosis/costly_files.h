/* costly_files.h: the few files in which something cost the most, in fixed memory. */
#pragma once

#include "common/arena.h"

#define COSTLY_FILES 5

/* Dearest first. A zeroed list is empty. */
struct costly_files {
    struct costly_file {
        const char *name;
        const char *log; /* in which it cost the most; NULL within one log */
        double cost_s;
    } items[COSTLY_FILES];
    size_t count;
};

/* Within one log, where a file's name is always the same pointer. `cost_s` is all that the file has
 * cost so far. A file without a name or a cost is ignored. */
void costly_files_offer(struct costly_files *files, const char *name, double cost_s);

/* Adds the costs of another list. With an arena, the names that are kept are copied to it. `log`
 * stands in where `from` has none. */
void costly_files_merge(struct arena *arena, struct costly_files *files,
                        const struct costly_files *from, const char *log);
