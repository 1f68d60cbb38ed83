/* source.h: all that the rest of the program knows of a source. The config loader, the manual,
 * `tokiofs check`, the lists of providers and `tokiofs snapshot` go through the one table. */
#pragma once

#include "resolvers/config/provider.h"

struct checkup;     /* files/check.h */
struct discovery;   /* discovery.h */
struct request;     /* request/request.h */
struct sample_logs; /* files/sample_logs.h */
struct snapshot;    /* files/snapshot_writer.h */

/* Answers a lookup, and adds to `*digest` all that could make a difference to a caller. `result` is
 * NULL when only the digest is wanted. */
struct lookup;
struct request;
typedef int lookup_fn(struct request *req, const struct lookup *lookup, void *result,
                      uint64_t *digest, struct error *err);

struct source {
    const char *name;
    const char *doc;

    const struct setting *settings; /* config_of() gives the block that these fill */
    size_t settings_size;

    /* The questions that its index answers; see request/lookup.h. */
    lookup_fn *const *lookups;
    size_t lookup_count;

    /* Each of the rest may be NULL. */

    /* Runs after the file is read: the place for setting_getenv() and for rules that span keys.
     * `root` is there to be named in errors. It changes nothing but `settings`. */
    int (*finish)(struct setting_reader *reader, const struct value *root, void *settings);

    /* Applies settings that hold for the whole process, when config_use() is called. */
    void (*use)(const void *settings);

    /* Tries each configured instance for real, but cheaply, and reports on it. Reports nothing if
     * the source is not configured. */
    void (*check)(struct checkup *checkup);

    /* How `tokiofs init` recognises its files, and finds it on this machine. */
    const struct discovery *discovery;

    /* The jobs, time series or fullness that it provides. Write it as PROVIDERS(&one.base, ...). */
    const struct provider *const *providers;

    /* Its logs of samples, which name file systems and days. `fs` is NULL for all of them. */
    struct sample_logs (*logs)(struct request *req, const char *fs);

    /* Writes what its server, command or index gave into a snapshot. Plain files need no code: see
     * the `snapshot_rule` of their setting. */
    int (*save)(struct snapshot *snapshot, struct error *err);
};

#define PROVIDERS(...) ((const struct provider *const[]){ __VA_ARGS__, NULL })

extern const struct source *const sources[]; /* NULL-terminated */
