/* worker_set.h: the worker processes as processes: starting, watching, ending and burying them. For
 * pool.c, which decides what they do. */
#pragma once

#include "fs/workers/pool.h"

struct hand {
    pid_t pid;  /* 0: the seat is free */
    int socket; /* -1 once it has been dismissed, and only its exit is awaited */
    unsigned generation;
    struct errand *errand;
    int64_t since_ms; /* of its errand, its idleness or its dismissal */

    int64_t progress_ms; /* when these two last moved */
    uint64_t steps;
    int64_t cpu_ms;
};

struct crew {
    enum pool_style style;
    const struct config *config;
    unsigned generation; /* of the config */
    struct board *board;
    int board_fd, config_fd;
    size_t seats; /* hands beyond this have never been used */
    size_t count; /* of those not dismissed */
    struct hand hands[BOARD_SEATS];
};

struct hand *crew_hire(struct crew *crew, struct error *err);

/* An idle worker leaves when its socket closes; `by_force` is for one that is not listening. */
void crew_dismiss(struct crew *crew, struct hand *hand, bool by_force);

/* Frees the seats of those that have exited. Returns whether any is still awaited. */
bool crew_bury(struct crew *crew);

/* Brings `hand->progress_ms` up to date. Entering a source counts, and so does real computing. */
void crew_observe(struct crew *crew, struct hand *hand, int64_t now_ms);

struct seat *crew_seat(const struct crew *crew, const struct hand *hand);
