/* dump_load.h: reads one dump into the index. For dump_index.c. */
#pragma once

#include "resolvers/jobs/dump_index.h"

struct dump_file {
    const char *path, *key;
    struct window dates;
    bool wants_runs; /* and not only the outline */
};

/* Returns 1, or 0 if the file is gone. A damaged dump is no failure, but gets a `problem`. */
int dump_load(const struct dump_index *dumps, const struct dump_file *file, struct error *err);
