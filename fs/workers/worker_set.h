/* worker_set.h: starts, watches, stops and reaps worker processes. pool.c decides what they do. */
#pragma once

#include "fs/workers/pool.h"

struct worker_process {
    pid_t pid;  /* 0: the slot is free */
    int socket; /* -1 once it has been stopped, and has yet to be reaped */
    unsigned generation;
    struct pool_task *task;
    int64_t since_ms; /* when it got its task, became idle or was stopped */

    int64_t progress_ms; /* when `steps` or `cpu_ms` last advanced */
    uint64_t steps;
    int64_t cpu_ms;
};

struct worker_set {
    enum pool_style style;
    const struct config *config;
    unsigned generation; /* of the config */
    struct shared_state *shared;
    int shared_fd, config_fd;
    size_t count; /* of the workers that have not been stopped */
    struct {
        struct worker_process items[WORKER_SLOTS];
        size_t count; /* of the slots that have ever been used */
    } processes;
};

struct worker_process *worker_set_spawn(struct worker_set *workers, struct error *err);

/* An idle worker exits when its socket closes. `by_force` also kills it, which a busy one needs. */
void worker_set_stop(struct worker_set *workers, struct worker_process *worker, bool by_force);

/* Frees the slots of stopped workers that have exited. Returns whether any has yet to exit. */
bool worker_set_reap(struct worker_set *workers);

/* Brings `worker->progress_ms` up to date. Entering a source counts, and so does real computing. */
void worker_set_observe(struct worker_set *workers, struct worker_process *worker, int64_t now_ms);

struct worker_slot *worker_set_slot(const struct worker_set *workers,
                                    const struct worker_process *worker);
