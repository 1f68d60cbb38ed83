/* owners.h: whose logs the catalog holds, by its indexes. */
#pragma once

#include "resolvers/catalog/store.h"

/* The logs that have one uid and one user in their names. A user's are those of one owner or more.
 */
struct owner {
    int64_t uid;
    const char *named;
};
struct owners VEC_OF(struct owner);

/* Puts those of `user`, or all if that is NULL, into `owners`. The work depends neither on the
 * number of logs nor, for one user, on the number of users. */
int owners_find(struct catalog *catalog, const char *user, struct owners *owners,
                struct error *err);
