/* worker_set.h: starts, watches, stops and reaps worker processes. pool.c decides what they do. */
#pragma once

#include "fs/workers/pool.h"

struct worker_process {
    pid_t pid;  /* 0: the slot is free */
    int socket; /* -1 once it has been stopped, and has yet to be reaped */
    unsigned generation;
    struct pool_task *task;
    int64_t since_ms; /* when it got its task, became idle or was stopped */

    int64_t hung_up_ms; /* when it closed its socket in the middle of a task, or 0 */
    bool has_place;     /* among the heavy questions; see schedule.h */
    int niceness;       /* how far its priority has been lowered, which cannot be undone */

    /* What has been seen of its work on the task. */
    int64_t cost_ms;    /* the time spent computing, or going from one file to the next */
    int64_t working_ms; /* when it last did either */
    int64_t
        progress_ms; /* the same, counting also a return to one place, as in a wait for a lock */
    int64_t progress_cpu_ms; /* the CPU time that it had used by then */
    struct worker_sample {
        int64_t at_ms, cpu_ms;
        uint64_t steps, moves;
    } sample; /* the latest */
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

/* Starts to watch a worker that has been given a task, and brings what is known of it up to date.
 */
void worker_set_begin(struct worker_set *workers, struct worker_process *worker, int64_t now_ms);
void worker_set_observe(struct worker_set *workers, struct worker_process *worker, int64_t now_ms);

/* Lowers the priority of a worker, with its threads and commands, to `niceness` below the daemon's.
 */
void worker_set_renice(const struct worker_set *workers, struct worker_process *worker,
                       int niceness);

/* The signal that ended a worker, 0 if it exited by itself, or -1 if it has not ended yet. */
int worker_set_fatal_signal(const struct worker_process *worker);

struct worker_slot *worker_set_slot(const struct worker_set *workers,
                                    const struct worker_process *worker);
