#include "fs/workers/pool.h"

#include "common/number.h"
#include "common/parallel.h"
#include "fs/workers/worker_set.h"

#define TICK_MS 50         /* how often busy and dying workers are looked at */
#define IDLE_LIFE_MS 60000 /* of workers beyond the standing few */
#define STANDING_WORKERS 2
#define MAX_DEATHS 64 /* over one question; a death inside a source counts for half of them */

struct pool {
    struct worker_set workers;
    struct pool_task *queue;
    int64_t ticked_ms;
    bool has_funerals;
    struct reply reply;
};

static const struct worker_process *end_of_hands(const struct pool *pool)
{
    return pool->workers.hands + pool->workers.slots;
}

static bool is_employed(const struct worker_process *hand)
{
    return hand->pid && hand->socket >= 0;
}

static void dismiss(struct pool *pool, struct worker_process *hand, bool by_force)
{
    worker_set_stop(&pool->workers, hand, by_force);
    pool->has_funerals = true;
}

/* The queue. */

static void enqueue(struct pool *pool, struct pool_task *task)
{
    struct pool_task **place = &pool->queue; /* one that is asked again keeps its seniority */
    while (*place && (*place)->queued_ms <= task->queued_ms)
        place = &(*place)->next;
    task->next = *place;
    *place = task;
}

static void dequeue(struct pool *pool, const struct pool_task *task)
{
    for (struct pool_task **place = &pool->queue; *place; place = &(*place)->next) {
        if (*place == task) {
            *place = task->next;
            return;
        }
    }
}

void pool_ask(struct pool *pool, struct pool_task *task)
{
    *task = (struct pool_task){ task->kind, task->path,    task->held,
                                task->done, task->context, .queued_ms = clock_steady_ms() };
    shared_state_count(pool->workers.shared, COUNT_WAITING, 1);
    enqueue(pool, task);
}

void pool_cancel(struct pool *pool, struct pool_task *task)
{
    shared_state_count(pool->workers.shared, COUNT_WAITING, -1);
    dequeue(pool, task);
    for (struct worker_process *hand = pool->workers.hands; hand < end_of_hands(pool); hand++)
        if (hand->task == task)
            dismiss(pool, hand, true);
}

static void finish(struct pool *pool, struct pool_task *task, int fd)
{
    shared_state_count(pool->workers.shared, COUNT_WAITING, -1);
    task->done(task, &pool->reply, fd);
}

static void finish_in_error(struct pool *pool, struct pool_task *task, const struct error *err)
{
    memset(&pool->reply, 0, offsetof(struct reply, text));
    pool->reply.status.err = *err;
    pool->reply.status.owner = NO_OWNER;
    reply_add_text(&pool->reply, "");
    finish(pool, task, -1);
}

/* Handing out. */

static bool lane_has_room(struct pool *pool, uint64_t lane)
{
    int64_t holders = 0;
    for (struct worker_process *hand = pool->workers.hands; hand < end_of_hands(pool); hand++) {
        const struct worker_slot *slot = worker_set_slot(&pool->workers, hand);
        if (hand->pid && slot->lane == lane && slot->is_stuck)
            return true; /* the worker will be told at once that it hangs */
        holders +=
            hand->pid && (slot->lane == lane || (hand->task && hand->task->crowded_lane == lane));
    }
    return holders < MAX(pool->workers.config->workers / 4, 1);
}

/* The one that worked last, as its memory is warm and the others may then retire. */
static struct worker_process *idle_hand(struct pool *pool)
{
    struct worker_process *best = NULL;
    for (struct worker_process *hand = pool->workers.hands; hand < end_of_hands(pool); hand++)
        if (is_employed(hand) && !hand->task && (!best || hand->since_ms > best->since_ms))
            best = hand;
    return best;
}

/* Up to one for each core at once; beyond that only when those we have seem to be held up. */
static bool should_hire(const struct pool *pool, const struct pool_task *task, int64_t now_ms)
{
    if ((int64_t)pool->workers.count >= pool->workers.config->workers)
        return false;
    if (pool->workers.count < MAX(parallel_width(), STANDING_WORKERS))
        return true;
    for (size_t i = 0; i < pool->workers.slots; i++)
        if (pool->workers.hands[i].task && now_ms - pool->workers.hands[i].since_ms < TICK_MS)
            return now_ms - task->queued_ms >= 4 * TICK_MS;
    return true;
}

static void assign(struct worker_process *hand, struct pool_task *task, int64_t now_ms)
{
    struct question question;
    memset(&question, 0, offsetof(struct question, path));
    question.kind = task->kind;
    question.held = task->held;
    memcpy(question.late_lanes, task->late_lanes, sizeof question.late_lanes);
    *(char *)mempcpy(question.path, task->path, strnlen(task->path, PATH_MAX - 1)) = '\0';

    hand->task = task;
    hand->since_ms = hand->progress_ms = now_ms;
    wire_send_question(hand->socket, &question); /* if it has died, poll will say so */
}

static struct pool_task *next_to_go(struct pool *pool)
{
    uint64_t full_lane = 0;
    for (struct pool_task *task = pool->queue; task; task = task->next) {
        const uint64_t lane = task->crowded_lane;
        if (!lane || (lane != full_lane && lane_has_room(pool, lane)))
            return task;
        full_lane = lane;
    }
    return NULL;
}

/* Returns whether it finished an errand. */
static bool hand_out(struct pool *pool)
{
    for (struct pool_task *task; (task = next_to_go(pool));) {
        const int64_t now_ms = clock_steady_ms();
        struct error err;
        struct worker_process *hand = idle_hand(pool);
        if (!hand && !should_hire(pool, task, now_ms))
            break;
        if (!hand && !(hand = worker_set_spawn(&pool->workers, &err)) && pool->workers.count)
            break;
        dequeue(pool, task);
        if (!hand) {
            finish_in_error(pool, task, &err);
            return true;
        }
        assign(hand, task, now_ms);
    }
    return false;
}

/* Hearing back. */

static struct error whereabouts(struct pool *pool, const struct worker_process *hand)
{
    const struct worker_slot *slot = worker_set_slot(&pool->workers, hand);
    struct error where = { 0 };
    if (slot->lane)
        error_set(&where, 0, "%.*s: %c%.*s%c: ", (int)sizeof slot->lane_name, slot->lane_name,
                  MARK_PATH, (int)sizeof slot->place, slot->place, MARK_END);
    return where;
}

static void mourn(struct pool *pool, struct worker_process *hand)
{
    struct pool_task *task = hand->task;
    struct error err = whereabouts(pool, hand);
    const bool had_begun = task && worker_set_slot(&pool->workers, hand)->lane;
    shared_state_count(pool->workers.shared, COUNT_WORKERS_LOST, 1);
    dismiss(pool, hand, true);
    if (!task)
        return;
    /* Several idle workers may have been killed together, which says nothing of the question. */
    task->deaths += had_begun ? MAX_DEATHS / 2 : 1;
    if (task->deaths < MAX_DEATHS) {
        enqueue(pool, task);
        return;
    }
    error_set(&err, EIO, "%sits worker died, and so did the next; the source is probably damaged",
              err.text);
    finish_in_error(pool, task, &err);
}

static void listen_to(struct pool *pool, struct worker_process *hand)
{
    int fd;
    const int heard = wire_receive_reply(hand->socket, &pool->reply, &fd);
    if (heard < 0)
        return;
    struct pool_task *task = hand->task;
    if (heard == 0 || !task) {
        close_fd(&fd);
        mourn(pool, hand);
        return;
    }
    hand->task = NULL;
    hand->since_ms = clock_steady_ms();
    const bool is_outdated = hand->generation != pool->workers.generation;
    if (pool->reply.is_last || is_outdated)
        dismiss(pool, hand, pool->reply.is_last);

    task->crowded_lane = pool->reply.crowded_lane;
    if (task->crowded_lane || is_outdated) {
        close_fd(&fd);
        enqueue(pool, task);
    } else {
        finish(pool, task, fd);
    }
}

/* Keeping time. */

static bool rule_out(struct pool_task *task, uint64_t lane)
{
    for (size_t i = 0; i < MAX_LATE_LANES && lane; i++) {
        if (!task->late_lanes[i]) {
            task->late_lanes[i] = lane;
            task->crowded_lane = 0;
            return true;
        }
    }
    return false;
}

static void give_up_on(struct pool *pool, struct worker_process *hand, bool is_overlong)
{
    const struct config *config = pool->workers.config;
    struct pool_task *task = hand->task;
    const uint64_t lane = is_overlong ? 0 : worker_set_slot(&pool->workers, hand)->lane;
    struct error err = whereabouts(pool, hand);
    shared_state_count(pool->workers.shared, COUNT_TIMEOUTS, 1);
    dismiss(pool, hand, true);

    /* Those that were waiting their turn at this source have waited long enough too. */
    for (struct pool_task *waiting = pool->queue; waiting; waiting = waiting->next)
        if (waiting->crowded_lane == lane)
            rule_out(waiting, lane);
    if (rule_out(task, lane)) {
        enqueue(pool, task);
        return;
    }
    const int64_t limit_ms = is_overlong ? config->render_timeout_ms : config->source_timeout_ms;
    error_set(&err, ETIMEDOUT, "%sno answer within %s; %s", err.text,
              human_duration((double)limit_ms / 1000).text,
              is_overlong ? "ask for less, or raise render_timeout"
                          : "see that cache_dir is on a healthy local disk");
    finish_in_error(pool, task, &err);
}

static void tick(struct pool *pool, int64_t now_ms)
{
    const struct config *config = pool->workers.config;
    pool->ticked_ms = now_ms;
    for (struct worker_process *hand = pool->workers.hands; hand < end_of_hands(pool); hand++) {
        if (!is_employed(hand))
            continue;
        const int64_t spent_ms = now_ms - hand->since_ms;
        if (!hand->task) {
            if (spent_ms > IDLE_LIFE_MS && pool->workers.count > STANDING_WORKERS)
                dismiss(pool, hand, false);
        } else if (spent_ms >= TICK_MS) {
            worker_set_observe(&pool->workers, hand, now_ms);
            const bool is_overlong = spent_ms > config->render_timeout_ms;
            if (is_overlong || now_ms - hand->progress_ms > config->source_timeout_ms)
                give_up_on(pool, hand, is_overlong);
        }
    }
    pool->has_funerals = worker_set_reap(&pool->workers);
}

void pool_wait(struct pool *pool, struct pollfd *fds, size_t count, int64_t timeout_ms)
{
    if (hand_out(pool))
        timeout_ms = 0;
    struct pollfd all[POOL_MAX_OTHER_FDS + WORKER_SLOTS];
    const size_t slots = pool->workers.slots;
    bool is_busy = pool->queue || pool->has_funerals;
    for (size_t i = 0; i < slots; i++) {
        const struct worker_process *hand = &pool->workers.hands[i];
        all[i] = (struct pollfd){ is_employed(hand) ? hand->socket : -1, POLLIN };
        is_busy |= hand->task != NULL;
    }
    for (size_t i = 0; i < count; i++)
        all[slots + i] = (struct pollfd){ fds[i].fd, fds[i].events };

    const int64_t own_ms = is_busy ? TICK_MS : IDLE_LIFE_MS;
    poll(all, slots + count, (int)(timeout_ms < 0 ? own_ms : MIN(timeout_ms, own_ms)));

    for (size_t i = 0; i < count; i++)
        fds[i].revents = all[slots + i].revents;
    for (size_t i = 0; i < slots; i++)
        if (all[i].revents && is_employed(&pool->workers.hands[i]))
            listen_to(pool, &pool->workers.hands[i]);
    const int64_t now_ms = clock_steady_ms();
    if (now_ms - pool->ticked_ms >= TICK_MS)
        tick(pool, now_ms);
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
    for (struct worker_process *hand = pool->workers.hands; hand < end_of_hands(pool); hand++)
        if (is_employed(hand) && !hand->task)
            dismiss(pool, hand, false);
    struct error ignored; /* the first question will try again, and tell */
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
    for (struct worker_process *hand = workers->hands; hand < end_of_hands(*pool); hand++)
        if (is_employed(hand))
            worker_set_stop(workers, hand, hand->task != NULL);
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
    for (size_t i = 0; i < pool->workers.slots; i++)
        if (pool->workers.hands[i].pid == group)
            return true;
    return false;
}
