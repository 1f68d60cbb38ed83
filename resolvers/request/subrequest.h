/* subrequest.h: a part of a long answer, made in a request of its own so that its memory can go.
 *
 *     AUTO_ERRAND struct errand errand = { .outer = req };
 *     use(errand_begin(&errand));
 *
 * The outer request takes over the errand's notes and whatever it rested on, apart from Darshan
 * logs: those may be millions, so the answer is marked live instead. */
#pragma once

#include "resolvers/request/request.h"

struct errand {
    struct request *outer;
    struct request *req; /* NULL unless it has begun */
    struct arena arena;
};

/* Ends what was begun before, if anything. */
struct request *errand_begin(struct errand *errand);

void errand_end(struct errand *errand);
#define AUTO_ERRAND CLEANUP(errand_end)

/* The request that sent `req` on its errand, or else `req`: for what all errands should know. */
struct request *errand_sender(struct request *req);
