#include "fs/workers/pool.h"

#include "common/number.h"
#include "common/parallel.h"
#include "fs/workers/worker_set.h"

#define TICK_MS 50         /* how often busy and dying workers are looked at */
#define IDLE_LIFE_MS 60000 /* of workers beyond the standing few */
#define STANDING_WORKERS 2
#define MAX_DEATHS 64 /* over one question; a death inside a source counts for half of them */

struct pool {
    struct crew crew;
    struct errand *queue;
    int64_t ticked_ms;
    bool has_funerals;
    struct reply reply;
};

static const struct hand *end_of_hands(const struct pool *pool)
{
    return pool->crew.hands + pool->crew.seats;
}

static bool is_employed(const struct hand *hand)
{
    return hand->pid && hand->socket >= 0;
}

static void dismiss(struct pool *pool, struct hand *hand, bool by_force)
{
    crew_dismiss(&pool->crew, hand, by_force);
    pool->has_funerals = true;
}

/* The queue. */

static void enqueue(struct pool *pool, struct errand *errand)
{
    struct errand **place = &pool->queue; /* one that is asked again keeps its seniority */
    while (*place && (*place)->queued_ms <= errand->queued_ms)
        place = &(*place)->next;
    errand->next = *place;
    *place = errand;
}

static void dequeue(struct pool *pool, const struct errand *errand)
{
    for (struct errand **place = &pool->queue; *place; place = &(*place)->next) {
        if (*place == errand) {
            *place = errand->next;
            return;
        }
    }
}

void pool_ask(struct pool *pool, struct errand *errand)
{
    *errand = (struct errand){ errand->kind, errand->path,    errand->held,
                               errand->done, errand->context, .queued_ms = clock_steady_ms() };
    board_count(pool->crew.board, COUNT_WAITING, 1);
    enqueue(pool, errand);
}

void pool_cancel(struct pool *pool, struct errand *errand)
{
    board_count(pool->crew.board, COUNT_WAITING, -1);
    dequeue(pool, errand);
    for (struct hand *hand = pool->crew.hands; hand < end_of_hands(pool); hand++)
        if (hand->errand == errand)
            dismiss(pool, hand, true);
}

static void finish(struct pool *pool, struct errand *errand, int fd)
{
    board_count(pool->crew.board, COUNT_WAITING, -1);
    errand->done(errand, &pool->reply, fd);
}

static void finish_in_error(struct pool *pool, struct errand *errand, const struct error *err)
{
    memset(&pool->reply, 0, offsetof(struct reply, text));
    pool->reply.verdict.err = *err;
    pool->reply.verdict.owner = NO_OWNER;
    reply_add_text(&pool->reply, "");
    finish(pool, errand, -1);
}

/* Handing out. */

static bool lane_has_room(struct pool *pool, uint64_t lane)
{
    int64_t holders = 0;
    for (struct hand *hand = pool->crew.hands; hand < end_of_hands(pool); hand++) {
        const struct seat *seat = crew_seat(&pool->crew, hand);
        if (hand->pid && seat->lane == lane && seat->is_stuck)
            return true; /* the worker will be told at once that it hangs */
        holders += hand->pid &&
                   (seat->lane == lane || (hand->errand && hand->errand->crowded_lane == lane));
    }
    return holders < MAX(pool->crew.config->workers / 4, 1);
}

/* The one that worked last, as its memory is warm and the others may then retire. */
static struct hand *idle_hand(struct pool *pool)
{
    struct hand *best = NULL;
    for (struct hand *hand = pool->crew.hands; hand < end_of_hands(pool); hand++)
        if (is_employed(hand) && !hand->errand && (!best || hand->since_ms > best->since_ms))
            best = hand;
    return best;
}

/* Up to one for each core at once; beyond that only when those we have seem to be held up. */
static bool should_hire(const struct pool *pool, const struct errand *errand, int64_t now_ms)
{
    if ((int64_t)pool->crew.count >= pool->crew.config->workers)
        return false;
    if (pool->crew.count < MAX(parallel_width(), STANDING_WORKERS))
        return true;
    for (size_t i = 0; i < pool->crew.seats; i++)
        if (pool->crew.hands[i].errand && now_ms - pool->crew.hands[i].since_ms < TICK_MS)
            return now_ms - errand->queued_ms >= 4 * TICK_MS;
    return true;
}

static void assign(struct hand *hand, struct errand *errand, int64_t now_ms)
{
    struct question question;
    memset(&question, 0, offsetof(struct question, path));
    question.kind = errand->kind;
    question.held = errand->held;
    memcpy(question.late_lanes, errand->late_lanes, sizeof question.late_lanes);
    *(char *)mempcpy(question.path, errand->path, strnlen(errand->path, PATH_MAX - 1)) = '\0';

    hand->errand = errand;
    hand->since_ms = hand->progress_ms = now_ms;
    wire_send_question(hand->socket, &question); /* if it has died, poll will say so */
}

static struct errand *next_to_go(struct pool *pool)
{
    uint64_t full_lane = 0;
    for (struct errand *errand = pool->queue; errand; errand = errand->next) {
        const uint64_t lane = errand->crowded_lane;
        if (!lane || (lane != full_lane && lane_has_room(pool, lane)))
            return errand;
        full_lane = lane;
    }
    return NULL;
}

/* Returns whether it finished an errand. */
static bool hand_out(struct pool *pool)
{
    for (struct errand *errand; (errand = next_to_go(pool));) {
        const int64_t now_ms = clock_steady_ms();
        struct error err;
        struct hand *hand = idle_hand(pool);
        if (!hand && !should_hire(pool, errand, now_ms))
            break;
        if (!hand && !(hand = crew_hire(&pool->crew, &err)) && pool->crew.count)
            break;
        dequeue(pool, errand);
        if (!hand) {
            finish_in_error(pool, errand, &err);
            return true;
        }
        assign(hand, errand, now_ms);
    }
    return false;
}

/* Hearing back. */

static struct error whereabouts(struct pool *pool, const struct hand *hand)
{
    const struct seat *seat = crew_seat(&pool->crew, hand);
    struct error where = { 0 };
    if (seat->lane)
        error_set(&where, 0, "%.*s: %.*s: ", (int)sizeof seat->lane_name, seat->lane_name,
                  (int)sizeof seat->place, seat->place);
    return where;
}

static void mourn(struct pool *pool, struct hand *hand)
{
    struct errand *errand = hand->errand;
    struct error err = whereabouts(pool, hand);
    const bool had_begun = errand && crew_seat(&pool->crew, hand)->lane;
    board_count(pool->crew.board, COUNT_WORKERS_LOST, 1);
    dismiss(pool, hand, true);
    if (!errand)
        return;
    /* Several idle workers may have been killed together, which says nothing of the question. */
    errand->deaths += had_begun ? MAX_DEATHS / 2 : 1;
    if (errand->deaths < MAX_DEATHS) {
        enqueue(pool, errand);
        return;
    }
    error_set(&err, EIO, "%sits worker died, and so did the next; the source is probably damaged",
              err.text);
    finish_in_error(pool, errand, &err);
}

static void listen_to(struct pool *pool, struct hand *hand)
{
    int fd;
    const int heard = wire_receive_reply(hand->socket, &pool->reply, &fd);
    if (heard < 0)
        return;
    struct errand *errand = hand->errand;
    if (heard == 0 || !errand) {
        close_fd(&fd);
        mourn(pool, hand);
        return;
    }
    hand->errand = NULL;
    hand->since_ms = clock_steady_ms();
    const bool is_outdated = hand->generation != pool->crew.generation;
    if (pool->reply.is_last || is_outdated)
        dismiss(pool, hand, pool->reply.is_last);

    errand->crowded_lane = pool->reply.crowded_lane;
    if (errand->crowded_lane || is_outdated) {
        close_fd(&fd);
        enqueue(pool, errand);
    } else {
        finish(pool, errand, fd);
    }
}

/* Keeping time. */

static bool rule_out(struct errand *errand, uint64_t lane)
{
    for (size_t i = 0; i < MAX_LATE_LANES && lane; i++) {
        if (!errand->late_lanes[i]) {
            errand->late_lanes[i] = lane;
            errand->crowded_lane = 0;
            return true;
        }
    }
    return false;
}

static void give_up_on(struct pool *pool, struct hand *hand, bool is_overlong)
{
    const struct config *config = pool->crew.config;
    struct errand *errand = hand->errand;
    const uint64_t lane = is_overlong ? 0 : crew_seat(&pool->crew, hand)->lane;
    struct error err = whereabouts(pool, hand);
    board_count(pool->crew.board, COUNT_TIMEOUTS, 1);
    dismiss(pool, hand, true);

    /* Those that were waiting their turn at this source have waited long enough too. */
    for (struct errand *waiting = pool->queue; waiting; waiting = waiting->next)
        if (waiting->crowded_lane == lane)
            rule_out(waiting, lane);
    if (rule_out(errand, lane)) {
        enqueue(pool, errand);
        return;
    }
    const int64_t limit_ms = is_overlong ? config->render_timeout_ms : config->source_timeout_ms;
    error_set(&err, ETIMEDOUT, "%sno answer within %s; %s", err.text,
              human_duration((double)limit_ms / 1000).text,
              is_overlong ? "ask for less, or raise render_timeout"
                          : "see that cache_dir is on a healthy local disk");
    finish_in_error(pool, errand, &err);
}

static void tick(struct pool *pool, int64_t now_ms)
{
    const struct config *config = pool->crew.config;
    pool->ticked_ms = now_ms;
    for (struct hand *hand = pool->crew.hands; hand < end_of_hands(pool); hand++) {
        if (!is_employed(hand))
            continue;
        const int64_t spent_ms = now_ms - hand->since_ms;
        if (!hand->errand) {
            if (spent_ms > IDLE_LIFE_MS && pool->crew.count > STANDING_WORKERS)
                dismiss(pool, hand, false);
        } else if (spent_ms >= TICK_MS) {
            crew_observe(&pool->crew, hand, now_ms);
            const bool is_overlong = spent_ms > config->render_timeout_ms;
            if (is_overlong || now_ms - hand->progress_ms > config->source_timeout_ms)
                give_up_on(pool, hand, is_overlong);
        }
    }
    pool->has_funerals = crew_bury(&pool->crew);
}

void pool_wait(struct pool *pool, struct pollfd *fds, size_t count, int64_t timeout_ms)
{
    if (hand_out(pool))
        timeout_ms = 0;
    struct pollfd all[POOL_MAX_OTHER_FDS + BOARD_SEATS];
    const size_t seats = pool->crew.seats;
    bool is_busy = pool->queue || pool->has_funerals;
    for (size_t i = 0; i < seats; i++) {
        const struct hand *hand = &pool->crew.hands[i];
        all[i] = (struct pollfd){ is_employed(hand) ? hand->socket : -1, POLLIN };
        is_busy |= hand->errand != NULL;
    }
    for (size_t i = 0; i < count; i++)
        all[seats + i] = (struct pollfd){ fds[i].fd, fds[i].events };

    const int64_t own_ms = is_busy ? TICK_MS : IDLE_LIFE_MS;
    poll(all, seats + count, (int)(timeout_ms < 0 ? own_ms : MIN(timeout_ms, own_ms)));

    for (size_t i = 0; i < count; i++)
        fds[i].revents = all[seats + i].revents;
    for (size_t i = 0; i < seats; i++)
        if (all[i].revents && is_employed(&pool->crew.hands[i]))
            listen_to(pool, &pool->crew.hands[i]);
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
    close_fd(&pool->crew.config_fd);
    pool->crew.config_fd = fd;
    pool->crew.config = config;
    pool->crew.generation++;
    for (struct hand *hand = pool->crew.hands; hand < end_of_hands(pool); hand++)
        if (is_employed(hand) && !hand->errand)
            dismiss(pool, hand, false);
    struct error ignored; /* the first question will try again, and tell */
    if (pool->crew.style == POOL_EXEC)
        crew_hire(&pool->crew, &ignored);
    return 0;
}

struct pool *pool_new(const struct config *config, enum pool_style style, struct error *err)
{
    struct pool *pool = calloc(1, sizeof *pool);
    if (!pool) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    pool->crew.style = style;
    pool->crew.config_fd = -1;
    pool->crew.board = board_create(&pool->crew.board_fd, err);
    if (!pool->crew.board || pool_reconfigure(pool, config, err) < 0)
        pool_free(&pool);
    return pool;
}

void pool_free(struct pool **pool)
{
    if (!*pool)
        return;
    struct crew *crew = &(*pool)->crew;
    for (struct hand *hand = crew->hands; hand < end_of_hands(*pool); hand++)
        if (is_employed(hand))
            crew_dismiss(crew, hand, hand->errand != NULL);
    /* Idle workers close their indexes on the way out, which is worth a moment. */
    for (const int64_t deadline_ms = clock_steady_ms() + 2000;
         crew_bury(crew) && clock_steady_ms() < deadline_ms;)
        usleep(300);
    close_fd(&crew->board_fd);
    close_fd(&crew->config_fd);
    free(*pool);
    *pool = NULL;
}

struct board *pool_board(const struct pool *pool)
{
    return pool->crew.board;
}

bool pool_owns(const struct pool *pool, pid_t thread)
{
    const pid_t group = thread > 0 ? getpgid(thread) : -1;
    for (size_t i = 0; i < pool->crew.seats; i++)
        if (pool->crew.hands[i].pid == group)
            return true;
    return false;
}
