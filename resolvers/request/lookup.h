/* lookup.h: questions to an index, which an answer depends on by their results.
 *
 * An index follows more files than an answer could depend on, and is only ever within `live_ttl` of
 * them. So a lookup's files and its expiry are set aside. The answer depends instead on a digest of
 * what the lookup gave, and is kept for as long as asking again gives the same. */
#pragma once

#include "resolvers/request/request.h"

/* A question, in a form that can be stored. Its kind says what the arguments mean. */
struct lookup {
    size_t kind; /* a position in its source's `lookups` */
    int64_t numbers[6];
    const char *texts[3]; /* each may be NULL */
};

/* Gives what `source->lookups[lookup->kind]` gives. A lookup that fails is an ordinary part of the
 * request, and one that does without a source is kept only briefly. */
int request_lookup(struct request *req, const struct source *source, const struct lookup *lookup,
                   void *result, struct error *err);

/* For dependencies.c: asks again, and says whether the digest is the same. */
struct dependency;
bool lookup_is_current(struct request *req, const struct dependency *dependency);
