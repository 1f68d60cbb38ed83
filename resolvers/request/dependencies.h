/* dependencies.h: what an answer depends on, and whether that has changed. A request collects its
 * dependencies as it reads sources. The cache stores them with the answer, as the entry's label. */
#pragma once

#include "common/map.h"
#include "common/out.h"
#include "resolvers/request/request.h"

/* All zeroes for a path that is absent. */
struct fingerprint {
    uint64_t device, inode, mode;
    int64_t size, mtime_ns, ctime_ns;
};

enum dependency_kind {
    DEPENDS_ON_PATH,
    DEPENDS_ON_CHANGED, /* a path that is known to have changed since the answer used it */
    DEPENDS_ON_LOOKUP,
};

struct dependency {
    const char *source;
    const char *path; /* or a lookup's question */
    struct fingerprint fingerprint;
    enum dependency_kind kind;
    uint64_t digest; /* of a lookup's result */
};

/* The part of the config under which a cached answer was made. */
struct config_stamp {
    source_set consulted;
    uint64_t digest; /* of those sources' keys */
    int64_t live_ttl_ms;
};

struct dependencies {
    struct arena *arena; /* for the next two */
    VEC(struct dependency) dependencies;
    struct map paths;
    int64_t expires_ms;  /* by the wall clock, as it outlives processes; INT64_MAX for never */
    int64_t retry_ms;    /* the same, counting only fresh mtimes and failed sources */
    int64_t recheck_ms;  /* when a lookup may have a new result; not stored */
    int64_t mtime_s;     /* of the newest file, or MISSING */
    bool is_uncacheable; /* a source was not even asked, so the answer is not to be kept */
    struct config_stamp config; /* set only by deps_decode() */
};

enum deps_state {
    DEPS_SAME,
    DEPS_GREW, /* only as logs and folders do: what was read is still true, if not the latest */
    DEPS_CHANGED,
};

#define NO_DEPS(arena)                                                               \
    ((struct dependencies){ (arena), .expires_ms = INT64_MAX, .retry_ms = INT64_MAX, \
                            .recheck_ms = INT64_MAX, .mtime_s = MISSING })

void deps_add(struct dependencies *deps, const char *source, const char *path,
              const struct stat *st);
void deps_add_changed(struct dependencies *deps, const char *source, const char *path);
void deps_add_lookup(struct dependencies *deps, const char *source, const char *question,
                     uint64_t digest);
void deps_expire_in(struct dependencies *deps, int64_t ms);
void deps_retry_in(struct dependencies *deps, int64_t ms);
void deps_keep_briefly(struct request *req); /* after a failure, or a fresh mtime */
void deps_merge(struct dependencies *into, const struct dependencies *from);

/* Drops the dependencies that pass `test`, from a set that is about to be merged into another. */
void deps_drop(struct dependencies *deps, bool (*test)(const struct dependency *));

/* Looks at every file and folder again. `*culprit`, unless NULL, gets the path that changed. */
enum deps_state deps_check(struct request *req, const struct dependencies *deps,
                           const char **culprit);

/* Whether a cached answer was made with the keys that its sources have now. */
bool deps_fit_config(const struct dependencies *deps, const struct config *config);

/* Whether a cached answer may be used: it has not expired, no file has changed, and
 * every lookup gives the same. */
bool deps_is_current(struct request *req, const struct dependencies *deps);

/* The request's notes are included, so that a cached answer repeats its warnings, and so are the
 * sources that config_consulted() gives. Decoded strings point into `label`. */
void deps_encode(const struct request *req, const struct dependencies *deps, struct out *label);
bool deps_decode(struct arena *arena, struct slice label, struct dependencies *deps,
                 struct names *notes);
