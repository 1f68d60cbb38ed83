/* source.h: what the rest of the program knows of each source: its name, its config keys and how
 * to check it. The config loader, `tokiofs check`, /status/sources.csv and the manual's key
 * reference all go through the one list. */
#pragma once

#include "resolvers/config/setting.h"

struct request;

enum source_state {
    SOURCE_OK,
    SOURCE_WARNING, /* it works, but something deserves a look: no files yet, stale data */
    SOURCE_FAILED,
};

struct source_finding {
    const struct source *source;
    const char *instance; /* a file system, system or site; NULL if there is just the one */
    enum source_state state;
    const char *detail; /* what was found or, if it is not well, what to fix */
};

struct checkup {
    struct request *req;
    const struct source *source;
    VEC(struct source_finding) findings;
};

struct source {
    const char *name;
    const char *doc;

    const struct setting *settings; /* config_of() gives the block that these fill */
    size_t settings_size;

    /* Optional. Runs after the file is read: the place for setting_getenv() and for rules that
     * span keys. `root` is there to be named in errors. */
    int (*finish)(struct setting_reader *reader, const struct value *root, void *settings);

    /* Tries each configured instance for real, but cheaply, and reports on it. Reports nothing if
     * the source is not configured. NULL for a row that only holds settings. */
    void (*check)(struct checkup *checkup);
};

extern const struct source *const sources[]; /* NULL-terminated */

void checkup_report(struct checkup *checkup, const char *instance, enum source_state state,
                    const char *format, ...) PRINTF_LIKE(4);

/* Tries one file. Returns 0 after describing it briefly in `*found`, as in "70 samples". */
typedef int checkup_probe(struct request *req, const char *path, const char **found,
                          struct error *err);

/* The usual check of dated files: for each key of `templates`, probes the newest file. */
void checkup_files(struct checkup *checkup, const struct templates *templates,
                   checkup_probe *probe);
