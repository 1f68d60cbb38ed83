/* worker_set.h: the worker processes as processes: starting, watching, ending and burying them. For
 * pool.c, which decides what they do. */
#pragma once

#include "fs/workers/pool.h"

struct worker_process {
    pid_t pid;  /* 0: the seat is free */
    int socket; /* -1 once it has been dismissed, and only its exit is awaited */
    unsigned generation;
    struct pool_task *task;
    int64_t since_ms; /* of its errand, its idleness or its dismissal */

    int64_t progress_ms; /* when these two last moved */
    uint64_t steps;
    int64_t cpu_ms;
};

struct worker_set {
    enum pool_style style;
    const struct config *config;
    unsigned generation; /* of the config */
    struct shared_state *shared;
    int shared_fd, config_fd;
    size_t slots; /* hands beyond this have never been used */
    size_t count; /* of those not dismissed */
    struct worker_process processes[WORKER_SLOTS];
};

struct worker_process *worker_set_spawn(struct worker_set *workers, struct error *err);

/* An idle worker leaves when its socket closes; `by_force` is for one that is not listening. */
void worker_set_stop(struct worker_set *workers, struct worker_process *worker, bool by_force);

/* Frees the seats of those that have exited. Returns whether any is still awaited. */
bool worker_set_reap(struct worker_set *workers);

/* Brings `hand->progress_ms` up to date. Entering a source counts, and so does real computing. */
void worker_set_observe(struct worker_set *workers, struct worker_process *worker, int64_t now_ms);

struct worker_slot *worker_set_slot(const struct worker_set *workers,
                                    const struct worker_process *worker);
