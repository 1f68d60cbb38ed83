#include "fs/workers/pool.h"

#include "common/number.h"
#include "common/parallel.h"
#include "fs/workers/schedule.h"

#include <signal.h>

#define TICK_MS 50            /* how often busy and dying workers are looked at */
#define IDLE_TIMEOUT_MS 60000 /* after which workers beyond MIN_WORKERS are stopped */
#define EXIT_WAIT_MS 500      /* for the exit status of a worker that has closed its socket */
#define MIN_WORKERS 2
#define MAX_DEATHS 64 /* for one question; a death inside a source counts as half this many */

struct pool {
    struct worker_set workers;
    struct schedule schedule;
    int64_t ticked_ms;
    bool has_unreaped;
    bool may_have_drafts; /* a worker was stopped in the middle of a task */
    struct reply reply;
};

static bool is_active(const struct worker_process *worker)
{
    return worker->pid && worker->socket >= 0;
}

/* Parts a worker from its task, and returns that. */
static struct pool_task *take_task(struct pool *pool, struct worker_process *worker)
{
    struct pool_task *task = worker->task;
    schedule_end_turn(&pool->schedule, worker);
    worker->task = NULL;
    return task;
}

static void stop_worker(struct pool *pool, struct worker_process *worker, bool by_force)
{
    pool->may_have_drafts |= take_task(pool, worker) != NULL;
    worker_set_stop(&pool->workers, worker, by_force);
    pool->has_unreaped = true;
}

/* Tasks. */

void pool_ask(struct pool *pool, struct pool_task *task)
{
    *task = (struct pool_task){ task->kind,
                                task->path,
                                task->held,
                                task->done,
                                task->context,
                                task->user,
                                .queued_ms = clock_steady_ms() };
    shared_state_count(pool->workers.shared, COUNT_WAITING, 1);
    schedule_add(&pool->schedule, task);
}

void pool_cancel(struct pool *pool, struct pool_task *task)
{
    shared_state_count(pool->workers.shared, COUNT_WAITING, -1);
    schedule_remove(&pool->schedule, task);
    vec_each(struct worker_process, worker, &pool->workers.processes)
        if (worker->task == task)
            stop_worker(pool, worker, true);
}

void pool_share(struct pool *pool, struct pool_task *task, uid_t user)
{
    if (user != task->user)
        schedule_share(&pool->schedule, task, user);
}

/* The task starts again later. What it has put in the cache and the indexes is not lost. */
static void put_off(struct pool *pool, struct worker_process *worker)
{
    struct pool_task *task = worker->task;
    shared_state_count(pool->workers.shared, COUNT_PUT_OFF, 1);
    stop_worker(pool, worker, true);
    schedule_add(&pool->schedule, task);
}

static void finish(struct pool *pool, struct pool_task *task, int fd)
{
    shared_state_count(pool->workers.shared, COUNT_WAITING, -1);
    task->done(task, &pool->reply, fd);
}

static void finish_in_error(struct pool *pool, struct pool_task *task, const struct error *err)
{
    reply_clear(&pool->reply);
    pool->reply.status.err = *err;
    reply_add_text(&pool->reply, "");
    finish(pool, task, -1);
}

/* Dispatching. */

/* Prefers the worker that ran last: its memory is warm, and the others can then time out. */
static struct worker_process *idle_worker(struct pool *pool)
{
    struct worker_process *best = NULL;
    vec_each(struct worker_process, worker, &pool->workers.processes)
        if (is_active(worker) && !worker->task && (!best || worker->since_ms > best->since_ms))
            best = worker;
    return best;
}

/* Workers start at once up to one for each core. More start only if those seem to be blocked. */
static bool should_spawn(const struct pool *pool, const struct pool_task *task, int64_t now_ms)
{
    if ((int64_t)pool->workers.count >= pool->workers.config->workers)
        return false;
    if (pool->workers.count < MAX(parallel_width(), MIN_WORKERS))
        return true;
    vec_each(const struct worker_process, worker, &pool->workers.processes)
        if (worker->task && now_ms - worker->since_ms < TICK_MS)
            return now_ms - task->queued_ms >= 4 * TICK_MS;
    return true;
}

static void assign(struct pool *pool, struct worker_process *worker, struct pool_task *task,
                   int64_t now_ms)
{
    struct question question;
    memset(&question, 0, offsetof(struct question, path));
    question.kind = task->kind;
    question.held = task->held;
    memcpy(question.hung_sources, task->hung_sources, sizeof question.hung_sources);
    *(char *)mempcpy(question.path, task->path, strnlen(task->path, PATH_MAX - 1)) = '\0';

    worker->task = task;
    worker_set_begin(&pool->workers, worker, now_ms);
    schedule_offer_place(&pool->schedule, worker);
    wire_send_question(worker->socket, &question); /* if it has died, poll will say so */
}

/* If no more workers may start, ends one whose task has no claim to it. */
static void make_room(struct pool *pool)
{
    struct worker_process *worker = schedule_least_entitled(&pool->schedule);
    if (worker && (int64_t)pool->workers.count >= pool->workers.config->workers)
        put_off(pool, worker);
}

/* Returns whether it finished a task. */
static bool dispatch(struct pool *pool)
{
    for (struct pool_task *task; (task = schedule_next(&pool->schedule));) {
        const int64_t now_ms = clock_steady_ms();
        struct error err;
        struct worker_process *worker = idle_worker(pool);
        if (!worker)
            make_room(pool);
        if (!worker && !should_spawn(pool, task, now_ms))
            break;
        if (!worker && !(worker = worker_set_spawn(&pool->workers, &err)) && pool->workers.count)
            break;
        schedule_remove(&pool->schedule, task);
        if (!worker) {
            finish_in_error(pool, task, &err);
            return true;
        }
        assign(pool, worker, task, now_ms);
    }
    return false;
}

/* Replies and deaths. */

/* "source: place: " for the start of a message, or "" if the worker is in no source. */
static struct error source_prefix(struct pool *pool, const struct worker_process *worker)
{
    const struct worker_slot *slot = worker_set_slot(&pool->workers, worker);
    struct error where = { 0 };
    if (slot->source_id)
        error_set(&where, 0, "%.*s: %c%.*s%c: ", (int)sizeof slot->source_key, slot->source_key,
                  MARK_PATH, (int)sizeof slot->place, slot->place, MARK_END);
    return where;
}

static void handle_death(struct pool *pool, struct worker_process *worker)
{
    struct pool_task *task = worker->task;
    struct error err = source_prefix(pool, worker);
    const bool was_in_source = task && worker_set_slot(&pool->workers, worker)->source_id;
    const int signal = worker_set_fatal_signal(worker);
    shared_state_count(pool->workers.shared, COUNT_WORKERS_LOST, 1);
    stop_worker(pool, worker, true);
    if (!task)
        return;
    /* Several idle workers may have been killed together, which says nothing of the question. */
    task->deaths += was_in_source ? MAX_DEATHS / 2 : 1;
    if (task->deaths < MAX_DEATHS) {
        schedule_add(&pool->schedule, task);
        return;
    }
    error_set(&err, EIO, "%sits worker died, and so did the next; %s", err.text,
              signal == SIGKILL || signal == SIGTERM
                  ? "it was killed from outside, perhaps for lack of memory; see the kernel's log, "
                    "and lower workers or worker_memory"
                  : "the source is probably damaged");
    finish_in_error(pool, task, &err);
}

static void receive_reply(struct pool *pool, struct worker_process *worker)
{
    int fd;
    const int received = wire_receive_reply(worker->socket, &pool->reply, &fd);
    if (received < 0)
        return;
    if (received == 0 || !worker->task) {
        close_fd(&fd);
        if (worker->task && worker_set_fatal_signal(worker) < 0)
            worker->hung_up_ms = clock_steady_ms();
        else
            handle_death(pool, worker);
        return;
    }
    struct pool_task *task = take_task(pool, worker);
    worker->since_ms = clock_steady_ms();
    const bool is_outdated = worker->generation != pool->workers.generation;
    if (pool->reply.is_last || is_outdated || worker->niceness)
        stop_worker(pool, worker, pool->reply.is_last);

    task->busy_source = pool->reply.busy_source;
    if (task->busy_source || is_outdated) {
        close_fd(&fd);
        schedule_add(&pool->schedule, task);
    } else {
        finish(pool, task, fd);
    }
}

/* Timeouts. */

static bool exclude_source(struct pool_task *task, uint64_t source_id)
{
    for (size_t i = 0; i < MAX_HUNG_SOURCES && source_id; i++) {
        if (!task->hung_sources[i]) {
            task->hung_sources[i] = source_id;
            task->busy_source = 0;
            return true;
        }
    }
    return false;
}

static void handle_timeout(struct pool *pool, struct worker_process *worker, bool is_too_long)
{
    const struct config *config = pool->workers.config;
    struct pool_task *task = worker->task;
    const uint64_t source_id = is_too_long ? 0 : worker_set_slot(&pool->workers, worker)->source_id;
    struct error err = source_prefix(pool, worker);
    shared_state_count(pool->workers.shared, COUNT_TIMEOUTS, 1);
    stop_worker(pool, worker, true);

    /* Tasks that were queued for this source skip it too, so that they do not each time out. */
    for (struct pool_task *waiting = pool->schedule.waiting; waiting; waiting = waiting->next)
        if (waiting->busy_source == source_id)
            exclude_source(waiting, source_id);
    if (exclude_source(task, source_id)) {
        schedule_add(&pool->schedule, task);
        return;
    }
    const int64_t limit_ms = is_too_long ? config->render_timeout_ms : config->source_timeout_ms;
    error_set(&err, ETIMEDOUT, "%sno answer within %s; %s", err.text,
              human_duration((double)limit_ms / 1000).text,
              is_too_long ? "ask for less, or raise render_timeout"
              : source_id ? "several other sources gave none either, so see to the server or file "
                            "system that they share"
                          : "see that cache_dir is on a healthy local disk");
    finish_in_error(pool, task, &err);
}

/* Watching. */

static void watch_task(struct pool *pool, struct worker_process *worker, int64_t now_ms)
{
    const struct config *config = pool->workers.config;
    const struct schedule *schedule = &pool->schedule;
    struct pool_task *task = worker->task;
    worker_set_observe(&pool->workers, worker, now_ms);
    task->cost_ms = MAX(task->cost_ms, worker->cost_ms);
    schedule_offer_place(schedule, worker);

    const bool is_too_long = now_ms - worker->since_ms > config->render_timeout_ms;
    if (is_too_long || now_ms - worker->progress_ms > config->source_timeout_ms) {
        handle_timeout(pool, worker, is_too_long);
    } else if (schedule_is_past_share(schedule, worker, now_ms)) {
        task->busy_source = worker_set_slot(&pool->workers, worker)->source_id;
        put_off(pool, worker);
    } else if (schedule_trial_is_over(worker)) {
        put_off(pool, worker);
    } else {
        worker_set_renice(&pool->workers, worker,
                          schedule_niceness(schedule, worker, parallel_width(), now_ms));
    }
}

static void watch_worker(struct pool *pool, struct worker_process *worker, int64_t now_ms)
{
    const int64_t spent_ms = now_ms - worker->since_ms;
    if (worker->hung_up_ms) {
        if (worker_set_fatal_signal(worker) >= 0 || now_ms - worker->hung_up_ms > EXIT_WAIT_MS)
            handle_death(pool, worker);
    } else if (worker->task) {
        if (spent_ms >= TICK_MS)
            watch_task(pool, worker, now_ms);
    } else if (spent_ms > IDLE_TIMEOUT_MS && pool->workers.count > MIN_WORKERS) {
        stop_worker(pool, worker, false);
    }
}

/* The daemon never touches the cache's disk. A new worker removes what killed ones left there. */
static void clear_drafts(struct pool *pool)
{
    struct error ignored;
    if (pool->may_have_drafts && !pool->has_unreaped && pool->workers.style == POOL_EXEC &&
        (int64_t)pool->workers.count < pool->workers.config->workers) {
        pool->may_have_drafts = false;
        worker_set_spawn(&pool->workers, &ignored);
    }
}

static void tick(struct pool *pool)
{
    dispatch(pool); /* those that have waited get the free places first */
    const int64_t now_ms = pool->ticked_ms = clock_steady_ms();
    vec_each(struct worker_process, worker, &pool->workers.processes)
        if (is_active(worker))
            watch_worker(pool, worker, now_ms);
    pool->has_unreaped = worker_set_reap(&pool->workers);
    clear_drafts(pool);
}

void pool_wait(struct pool *pool, struct pollfd *fds, size_t count, int64_t timeout_ms)
{
    if (dispatch(pool))
        timeout_ms = 0;
    struct pollfd all[POOL_MAX_OTHER_FDS + WORKER_SLOTS];
    const size_t slots = pool->workers.processes.count;
    bool is_busy = pool->schedule.waiting || pool->has_unreaped;
    for (size_t i = 0; i < slots; i++) {
        const struct worker_process *worker = &pool->workers.processes.items[i];
        all[i] = (struct pollfd){ is_active(worker) && !worker->hung_up_ms ? worker->socket : -1,
                                  POLLIN };
        is_busy |= worker->task != NULL;
    }
    for (size_t i = 0; i < count; i++)
        all[slots + i] = (struct pollfd){ fds[i].fd, fds[i].events };

    const int64_t own_ms = is_busy ? TICK_MS : IDLE_TIMEOUT_MS;
    poll(all, slots + count, (int)(timeout_ms < 0 ? own_ms : MIN(timeout_ms, own_ms)));

    for (size_t i = 0; i < count; i++)
        fds[i].revents = all[slots + i].revents;
    for (size_t i = 0; i < slots; i++)
        if (all[i].revents && is_active(&pool->workers.processes.items[i]))
            receive_reply(pool, &pool->workers.processes.items[i]);
    if (clock_steady_ms() - pool->ticked_ms >= TICK_MS)
        tick(pool);
}

/* The pool as a whole. */

int pool_reconfigure(struct pool *pool, const struct config *config, struct error *err)
{
    const int fd = wire_pack_origin(&config->origin, err);
    if (fd < 0)
        return -1;
    close_fd(&pool->workers.config_fd);
    pool->workers.config_fd = fd;
    pool->workers.config = config;
    pool->workers.generation++;
    vec_each(struct worker_process, worker, &pool->workers.processes)
        if (is_active(worker) && !worker->task)
            stop_worker(pool, worker, false);
    struct error ignored; /* the first question will try again, and report the failure */
    if (pool->workers.style == POOL_EXEC)
        worker_set_spawn(&pool->workers, &ignored);
    return 0;
}

struct pool *pool_new(const struct config *config, enum pool_style style, struct error *err)
{
    struct pool *pool = calloc(1, sizeof *pool);
    if (!pool) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    pool->schedule.workers = &pool->workers;
    pool->workers.style = style;
    pool->workers.config_fd = -1;
    pool->workers.shared = shared_state_create(&pool->workers.shared_fd, err);
    if (!pool->workers.shared || pool_reconfigure(pool, config, err) < 0)
        pool_free(&pool);
    return pool;
}

void pool_free(struct pool **pool)
{
    if (!*pool)
        return;
    struct worker_set *workers = &(*pool)->workers;
    vec_each(struct worker_process, worker, &workers->processes)
        if (is_active(worker))
            worker_set_stop(workers, worker, worker->task != NULL);
    /* Idle workers close their indexes on the way out, which is worth a moment. */
    for (const int64_t deadline_ms = clock_steady_ms() + 2000;
         worker_set_reap(workers) && clock_steady_ms() < deadline_ms;)
        usleep(300);
    close_fd(&workers->shared_fd);
    close_fd(&workers->config_fd);
    free(*pool);
    *pool = NULL;
}

struct shared_state *pool_shared_state(const struct pool *pool)
{
    return pool->workers.shared;
}

bool pool_owns(const struct pool *pool, pid_t thread)
{
    const pid_t group = thread > 0 ? getpgid(thread) : -1;
    vec_each(const struct worker_process, worker, &pool->workers.processes)
        if (worker->pid == group)
            return true;
    return false;
}
