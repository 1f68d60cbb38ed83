/* request.h: one question being answered, and the way to every source.
 *
 * Sources are reached through these functions for two reasons. They tell the daemon where a worker
 * is, so that a hung source is named in the error and holds up nothing else. And they record what
 * the answer depends on: each file and folder consulted, present or absent, and when a server's
 * reply expires. That record is all the cache needs, so views and resolvers never compute a key.
 *
 * A request belongs to one thread. */
#pragma once

#include "cache/cache.h"
#include "common/calendar.h"
#include "common/input.h"
#include "common/map.h"
#include "common/subprocess.h"
#include "resolvers/config/config.h"
#include "resolvers/config/source.h"

#include <sys/stat.h>

/* Whoever runs the request may refuse entry to a source. `source_key` is "name" or
 * "name:instance". */
typedef int request_enter_hook(void *context, const char *source_key, const char *place,
                               struct error *err);

struct request_slots {
    struct map keys;
    VEC(void **) slots;
};

struct request {
    struct arena *arena; /* freed when the request ends */
    const struct config *config;
    struct cache *cache;
    int64_t now_s; /* fixed for the whole request */
    struct notes notes;

    struct dependencies *deps;
    request_enter_hook *on_enter;
    void *enter_context;
    struct recorder *recorder; /* or NULL; see recorder.h */
    struct request_slots *locals, *handles;
};

/* A request without an `on_enter` hook, which lasts as long as `arena`. */
struct request *request_new(struct arena *arena, const struct config *config, struct cache *cache);

/* Says that the request is about to touch `place` (a path, host or command, without secrets).
 * `instance` tells the servers of one source apart, and may be NULL. Fails with ETIMEDOUT if the
 * source is known to hang. The functions for files below call this themselves. */
int request_enter(struct request *req, const struct source *source, const char *instance,
                  const char *place, struct error *err);

/* Files. Each makes the answer depend on `path`, also if it is absent. */

/* Whether an errno means that there is nothing there. ELOOP is how our own mount turns its workers
 * away. */
static inline bool path_is_absent(int number)
{
    return number == ENOENT || number == ENOTDIR || number == ELOOP;
}

/* 1 if `path` exists, following symlinks; 0 if not. */
int request_stat(struct request *req, const struct source *source, const char *path,
                 struct stat *st, struct error *err);

/* A descriptor for a regular file, which the caller closes. ENOENT if it is absent. */
int request_open(struct request *req, const struct source *source, const char *path,
                 struct error *err);

/* The same as text, with a warning in errors.log about rejected lines. */
struct input *request_input(struct request *req, const struct source *source, const char *path,
                            struct error *err);

struct folder_entry {
    const char *name;
    unsigned char type; /* DT_REG, DT_DIR, DT_LNK and so on; never DT_UNKNOWN */
};
struct folder VEC_OF(struct folder_entry);

/* 1 with the folder's entries, sorted by name; 0 if it is absent, or is our own mount. */
int request_scan(struct request *req, const struct source *source, const char *path,
                 struct folder *folder, struct error *err);

/* For a file or folder that the caller examined itself (in threads, say) after request_enter().
 * `st` is from before it was read, or NULL if it was absent. */
void request_depend(struct request *req, const struct source *source, const char *path,
                    const struct stat *st);

/* Whether an mtime is too recent to prove that nothing changed after it was seen. */
bool request_mtime_is_fresh(const struct request *req, const struct stat *st);

/* Servers and commands. */

/* The answer depends on a server's data for the time up to `end_s`. It is kept for good if that
 * was `settle_time` ago or more, and otherwise for `live_ttl`. */
void request_asked_until(struct request *req, int64_t end_s);

/* The answer depends on the present moment, and is kept for `live_ttl` at most. */
void request_is_live(struct request *req);

/* The same, for an answer drawn from a look at the source that is already `age_ms` old. */
void request_is_live_since(struct request *req, int64_t age_ms);

/* Runs a command that describes the present, with the config's time limit, and so makes the answer
 * live. `place` names the command in messages. */
int request_command(struct request *req, const struct source *source, const char *instance,
                    const char *place, struct subprocess *command, struct error *err);

/* Users. Where the user database fails, these call request_do_without(). */

const char *request_user_name(struct request *req, int64_t uid); /* or NULL */
int64_t request_uid(struct request *req, const char *name);      /* or MISSING */

/* Warnings, which do not fail the request. */

/* Leaves a line in errors.log. */
#define request_note(req, ...) notes_add(&(req)->notes, __VA_ARGS__)

/* The answer goes on without a source that failed: logs `cause`, and keeps the answer briefly. */
void request_do_without(struct request *req, const struct error *cause);

/* Intermediate results. */

/* A slot, NULL at first, that lasts as long as the request: for what several steps of one answer
 * would otherwise each look up. `key` is copied. A memo_fn starts with none of them, or it could
 * use a result without touching its sources, and the memo would outlive those. */
void **request_local(struct request *req, const char *key);

/* The same, but shared with memos: for connections, and whatever else its user declares again
 * (by request_enter(), request_stat() and the like) each time it is used. */
void **request_handle(struct request *req, const char *key);

/* Makes bytes, in the request's arena, from sources reached through `req`. */
typedef int memo_fn(struct request *req, const void *context, struct slice *bytes,
                    struct error *err);

/* The bytes that `make` gives, kept in the cache under `key` for as long as the sources it
 * consulted are unchanged; the request depends on those in turn. `key` need not cover the build,
 * the general config keys, or the keys of a source that `make` enters or calls config_of() for. It
 * must cover all else that `context` gives. The bytes are aligned for any type, so they may hold
 * structs without pointers. */
int request_memo(struct request *req, const char *key, memo_fn *make, const void *context,
                 struct slice *bytes, struct error *err);

/* request_memo() for bytes that are an array of structs without pointers, perhaps of just one.
 * Returns the first item and sets `*count`, or returns NULL. With a NULL `count`, there must be
 * exactly one item. */
const void *request_memo_array(struct request *req, const char *key, memo_fn *make,
                               const void *context, size_t item_size, size_t *count,
                               struct error *err);

/* request_memo() for large pieces that must not pile up: what the cache holds is read into `into`,
 * where `make` should allocate too. */
int request_memo_in(struct request *req, struct arena *into, const char *key, memo_fn *make,
                    const void *context, struct slice *bytes, struct error *err);

/* request_memo(), but if `make` fails, falls back on what it last gave and calls
 * request_do_without(): for the names in a listing, which should outlast an outage. */
int request_memo_or_last(struct request *req, const char *key, memo_fn *make, const void *context,
                         struct slice *bytes, struct error *err);

/* Drops a memo that has turned out to be of no use without another that is gone. */
void request_forget_memo(struct request *req, const char *key);
