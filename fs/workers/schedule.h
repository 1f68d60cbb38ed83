/* schedule.h: decides which questions get the workers. It changes no process; pool.c does that.
 *
 * Nothing is known of a question beforehand, so each starts at once, and its cost is measured as it
 * runs. One that passes CHEAP_MS is heavy, and takes one of the places that half of the workers
 * make up. A user gets another place only while holding fewer than are free, so one user can fill
 * half of the places, the next a quarter, and so on.
 *
 * A heavy question without a place goes on until its worker is needed, or its cost reaches
 * TRIAL_MS. Then it is put off: it waits without a worker, and starts again in its user's turn. */
#pragma once

#include "fs/workers/worker_set.h"

#define CHEAP_MS 100
#define TRIAL_MS 1000
#define STALLED_MS 1000 /* without working, after which a worker may be hung */

/* A zeroed one, given its workers, is empty. */
struct schedule {
    struct worker_set *workers;
    struct pool_task *waiting; /* in the order in which they were asked */
    uint64_t turns;
};

/* A task that has waited before keeps its place in line. */
void schedule_add(struct schedule *schedule, struct pool_task *task);
void schedule_remove(struct schedule *schedule, const struct pool_task *task);

/* Of the waiting tasks that may start, that of the user who has least running. Or NULL. */
struct pool_task *schedule_next(const struct schedule *schedule);

/* Counts a task to `user` if that is the sooner served of the two. */
void schedule_share(const struct schedule *schedule, struct pool_task *task, uid_t user);

/* Gives the worker a place, if its task is heavy and its user may have one. */
void schedule_offer_place(const struct schedule *schedule, struct worker_process *worker);

/* Takes back the worker's place, if it has one, and sends its user to the end of the line. */
void schedule_end_turn(struct schedule *schedule, struct worker_process *worker);

/* The worker whose task should be put off when another task can get none, or NULL. */
struct worker_process *schedule_least_entitled(const struct schedule *schedule);

/* Whether the worker's task has cost as much as it may without a place. */
bool schedule_trial_is_over(const struct worker_process *worker);

/* Whether the worker is one too many of those that have stalled in its source. That happens when a
 * source hangs while more than its share were working in it. */
bool schedule_is_past_share(const struct schedule *schedule, const struct worker_process *worker,
                            int64_t now_ms);

/* How far to lower the worker's priority, as for nice(1). */
int schedule_niceness(const struct schedule *schedule, const struct worker_process *worker,
                      size_t cores, int64_t now_ms);
