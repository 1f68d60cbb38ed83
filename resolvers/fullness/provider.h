/* provider.h: what a source of fullness implements, and which sources are asked. */
#pragma once

#include "resolvers/fullness/fullness.h"

struct fullness_provider {
    struct provider base;

    /* Whether it may have anything for the query, going by the config alone. */
    bool (*serves)(const struct fullness_query *query);

    /* Each does what its namesake in fullness.h does, for this provider. */
    int (*each)(const struct fullness_provider *self, const struct fullness_query *query,
                struct window window, fullness_fn *visit, void *context, struct error *err);
    int (*exists)(const struct fullness_provider *self, const struct fullness_query *query,
                  enum target_role role, struct window window, struct error *err);
    int (*at)(const struct fullness_provider *self, const struct fullness_query *query,
              int64_t at_s, struct fullness_sample *sample, struct error *err);

    /* For FULLNESS_FROM_LOGS. */
    const struct fullness_log_format *format;

    /* Whether the file system is of a kind for which df's figures must never stand in, as they
     * would hide the OSTs or have another scale. It may be NULL. */
    bool (*excludes_df)(const struct fullness_query *query);

    bool is_implied;     /* it is asked even if lfsstatus_fullness_providers does not list it */
    bool is_df;          /* it lists every mount, and yields to all who know more of one */
    bool is_lustre_only; /* its logs may name any file system, but only if that is Lustre */
};

extern const struct fullness_provider fullness_from_series;

/* Those to ask, in order and NULL-terminated. */
const struct fullness_provider *const *fullness_providers(const struct fullness_query *query);

/* False for df if another provider excludes it. Finding that out may read sources, so ask only when
 * the provider's turn has come. */
bool fullness_may_ask(const struct fullness_query *query, const struct fullness_provider *provider);

/* Whether a failure of `provider` is no reason to fail the query: it is Lustre's, and the file
 * system has a source of another kind. If so, the failure is logged. */
bool fullness_does_without(const struct fullness_query *query,
                           const struct fullness_provider *provider, const struct error *failure);
