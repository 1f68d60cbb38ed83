/* fallback.h: the failures of providers that are asked in turn.
 *
 *     struct fallback fallback = { req };
 *     vec_each(const struct provider, provider, &providers)
 *         if (ask(provider, &answers, err) < 0)
 *             fallback_failed(&fallback, err);
 *     return fallback_finish(&fallback, answers.count > 0, err);
 *
 * Every failure reaches errors.log: the first as the error if nobody answered, and all the others
 * as warnings. The loop stays with the caller, who knows when to stop. */
#pragma once

#include "resolvers/request/request.h"

struct fallback {
    struct request *req;
    bool has_failed;
    struct error first;
};

void fallback_failed(struct fallback *fallback, const struct error *err);

/* Returns -1 with the first failure if there was one and the question is unanswered, and else 0. */
int fallback_finish(const struct fallback *fallback, bool is_answered, struct error *err);
