/* provider.h: what a source of fullness implements. Each function does what its namesake in
 * fullness.h does, for one provider. */
#pragma once

#include "resolvers/fullness/fullness.h"

struct fullness_query {
    struct request *req;
    const char *fs;
    enum fullness_measure measure;
    bool wants_only_ends; /* `each` may leave out the targets of all samples but its first and last
                           */
    struct fullness_cursor *cursor; /* for `at`, or NULL */
    bool wants_inodes_too;
};

#define MEASURE(measure) (1U << (measure))

struct fullness_provider {
    struct provider base;
    unsigned
        measures; /* it is asked only for these; each is a bit, as in MEASURE(FULLNESS_BYTES) */
    int (*each)(const struct fullness_query *query, struct window window, fullness_fn *visit,
                void *context, struct error *err);
    int (*exists)(const struct fullness_query *query, enum target_role role, struct window window,
                  struct error *err);
    int (*at)(const struct fullness_query *query, int64_t at_s, struct fullness_sample *sample,
              struct error *err);
};

extern const struct fullness_provider fullness_from_series;

/* The site's choice among those that have the query's measure, in order and NULL-terminated. */
const struct fullness_provider *const *fullness_providers_for(const struct fullness_query *query);

/* The same for bytes. */
const struct fullness_provider *const *fullness_providers(struct request *req);
