/* point_samples.h: chooses the samples for the present or for a window, for the inputs whose
 * samples each show one moment. */
#pragma once

#include "resolvers/health/inputs.h"

struct point_samples {
    const struct health_query *query;
    void *context;

    /* Gives the tracker every sample of the query's window. Returns 1 if there were any. */
    int (*each)(void *context, struct error *err);

    /* As fullness_at(), but keeps the sample and gives only its stamp. */
    int (*fetch)(void *context, int64_t at_s, int64_t *stamp_s, struct error *err);

    /* Gives the tracker the sample that was last fetched. */
    void (*observe)(void *context);

    /* Whether the source of that sample keeps a history. A live command does not. */
    bool (*has_history)(void *context);
};

/* Returns 1 if the tracker was given any sample. */
int point_samples_read(const struct point_samples *samples, struct error *err);
