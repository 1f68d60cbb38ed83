/* provider.h: the two places that fullness comes from. The functions are as their
 * namesakes in fullness.h, for one provider. */
#pragma once

#include "resolvers/fullness/fullness.h"

struct fullness_query {
    struct request *req;
    const char *fs;
    enum fullness_measure measure;
};

struct fullness_provider {
    int (*each)(const struct fullness_query *query, struct window window, fullness_fn *visit,
                void *context, struct error *err);
    int (*exists)(const struct fullness_query *query, enum lustre_role role, struct window window,
                  struct error *err);
    int (*at)(const struct fullness_query *query, int64_t at_s, struct fullness_sample *sample,
              struct error *err);
};

extern const struct fullness_provider fullness_from_lfs_df;
extern const struct fullness_provider fullness_from_series;

/* The site's choice, in order and NULL-terminated. */
const struct fullness_provider *const *fullness_providers(const struct config *config);
