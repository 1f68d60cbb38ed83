/* pool.h: sends questions to worker processes, and never blocks on one.
 *
 * Workers are started as they are needed. One that dies is replaced and its question asked again,
 * once. One that makes no progress for `source_timeout` is killed, and its question asked again
 * with that source ruled out, so that the answer either does without it or names it. Only a share
 * of the workers may wait for one source, and schedule.h says how they are shared between users.
 * Further questions wait their turn without a worker. */
#pragma once

#include "fs/workers/wire.h"

#include <poll.h>

struct pool;

enum pool_style {
    POOL_EXEC, /* for the daemon: fresh processes, each in a process group of its own */
    POOL_FORK, /* for commands: quicker to start, and Ctrl-C reaches them */
};

/* A question in flight. The asker owns the memory, and must keep it until `done` or cancelling. */
struct pool_task {
    enum question_kind kind;
    const char *path;
    struct file_version held;

    /* `reply` is valid during the call. The callback must close `fd` unless that is -1. It may call
     * pool_ask() and pool_cancel(). */
    void (*done)(struct pool_task *task, const struct reply *reply, int fd);
    void *context;
    uid_t user; /* who asks */

    /* The rest is the pool's. */
    int64_t queued_ms;
    int64_t cost_ms; /* of its longest attempt so far */
    uint64_t turn;   /* lower ones come first */
    uint64_t hung_sources[MAX_HUNG_SOURCES];
    uint64_t busy_source;
    unsigned deaths;
    struct pool_task *next;
};

/* `config` must last until the pool is freed or has been given another. */
struct pool *pool_new(const struct config *config, enum pool_style style, struct error *err);
void pool_free(struct pool **pool); /* accepts NULL; drops unfinished tasks */

struct shared_state *pool_shared_state(const struct pool *pool);

/* Workers with the old config are replaced, and what they were working on is asked again. */
int pool_reconfigure(struct pool *pool, const struct config *config, struct error *err);

/* `done` is called from a later pool_wait(). */
void pool_ask(struct pool *pool, struct pool_task *task);
void pool_cancel(struct pool *pool, struct pool_task *task);

/* Says that another user waits for the same answer, and so should not wait for the first's turn. */
void pool_share(struct pool *pool, struct pool_task *task, uid_t user);

/* Waits until the pool or one of the caller's `fds` is ready, or for `timeout_ms` (-1 for ever).
 * Then handles replies, deaths and timeouts. */
#define POOL_MAX_OTHER_FDS 4
void pool_wait(struct pool *pool, struct pollfd *fds, size_t count, int64_t timeout_ms);

/* Whether a thread belongs to a worker, or to a program that one has started. */
bool pool_owns(const struct pool *pool, pid_t thread);
