/* check.h: how a source reports on itself, for `tokiofs check` and /status/sources.csv. */
#pragma once

#include "resolvers/files/template.h"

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

void checkup_report(struct checkup *checkup, const char *instance, enum source_state state,
                    const char *format, ...) PRINTF_LIKE(4);

/* Reports on the newest file of `query`, which is NULL if there is none. A failure is reported for
 * the function. */
typedef int checkup_file_fn(struct checkup *checkup, const struct template_query *query,
                            const struct dated_file *newest, const void *context,
                            struct error *err);

/* Calls `report` for each key of `templates`, and then for the templates under no key. */
void checkup_newest_files(struct checkup *checkup, const struct templates *templates,
                          checkup_file_fn *report, const void *context);

/* Warns that no file matches `query`, and returns 0. */
int checkup_no_file(struct checkup *checkup, const struct template_query *query);

/* Tries one file. Returns 0 after describing it briefly in `*found`, as in "70 samples". */
typedef int checkup_probe(struct request *req, const char *path, const char **found,
                          struct error *err);

/* The usual check of dated files: for each key of `templates`, probes the newest file. */
void checkup_files(struct checkup *checkup, const struct templates *templates,
                   checkup_probe *probe);
