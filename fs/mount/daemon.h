/* daemon.h: the process behind a mount.
 *
 * It is one thread that never touches a source and never waits for anything but poll(). A request
 * that it cannot answer from its nodes becomes a waiter on a question to the pool.
 *
 *   daemon.c       the loop, signals and the log
 *   operations.c   the kernel's requests, and the replies to them
 *   pending.c      questions to the pool, their waiters, and what each answer does to its node
 */
#pragma once

#include "fs/mount/access.h"
#include "fs/mount/listing_cache.h"

struct daemon {
    struct config *config;
    struct access access;
    bool is_shared;
    bool logs_to_syslog;

    /* Reads the config again, for SIGHUP. Returns NULL if that fails. */
    struct config *(*reload)(const void *context, struct error *err);
    const void *reload_context;

    struct fuse_session *session;
    int ready_fd; /* gets READY=1 and is closed once the mount answers; or -1 */
    struct pool *pool;
    struct shared_state *shared;
    struct nodes nodes;
    struct listing_cache listings;
    LIST_HEAD(, waiter) waiters;
    LIST_HEAD(, open_folder) folders;
    int64_t waiters_checked_ms;
};

/* Serves `session` until it is unmounted or a signal ends it. Blocks the signals that it handles,
 * so call daemon_block_signals() before mounting, or one could arrive in between. */
int daemon_run(struct daemon *daemon, struct error *err);
void daemon_block_signals(void);

/* One line for /status/errors.log, the daemon's own log and, while `owner` has the job, that job's
 * errors.log. `code` is 0 for a warning. */
void daemon_log(struct daemon *daemon, const char *path, uid_t owner, int code, const char *text);
