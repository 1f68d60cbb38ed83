/* subrequest.h: a part of a long answer, made in a request of its own so that its memory can go.
 *
 *     AUTO_SUBREQUEST struct subrequest errand = { .outer = req };
 *     use(subrequest_begin(&errand));
 *
 * The outer request takes over the errand's notes and whatever it rested on, apart from Darshan
 * logs: those may be millions, so the answer is marked live instead. */
#pragma once

#include "resolvers/request/request.h"

struct subrequest {
    struct request *outer;
    struct request *req; /* NULL unless it has begun */
    struct arena arena;
};

/* Ends what was begun before, if anything. */
struct request *subrequest_begin(struct subrequest *sub);

void subrequest_end(struct subrequest *sub);
#define AUTO_SUBREQUEST CLEANUP(subrequest_end)

/* The request that sent `req` on its errand, or else `req`: for what all errands should know. */
struct request *subrequest_parent(struct request *req);
