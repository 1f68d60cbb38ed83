/* subrequest.h: a part of a long answer, made in its own request so that its memory is freed early.
 *
 *     AUTO_SUBREQUEST struct subrequest sub = { .outer = req };
 *     use(subrequest_begin(&sub));
 *
 * The outer request takes over the subrequest's notes and dependencies. Lookups may be millions, so
 * after several thousand the answer is marked live instead. */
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

/* The outer request of `req`, or else `req` itself. It holds what all subrequests share. */
struct request *subrequest_parent(struct request *req);
