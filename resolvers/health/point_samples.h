/* point_samples.h: which samples speak for the present or for a window, for the feeds whose samples
 * each show one moment. */
#pragma once

#include "resolvers/health/inputs.h"

struct snapshots {
    const struct health_query *query;
    void *context;

    /* Shows the watch every sample of the inquiry's window. 1 if there were any. */
    int (*each)(void *context, struct error *err);

    /* As fullness_at(), but keeps the sample and gives only its stamp. */
    int (*fetch)(void *context, int64_t at_s, int64_t *stamp_s, struct error *err);

    /* Shows the watch the sample that was last fetched. */
    void (*see)(void *context);

    /* Whether the source of that sample keeps a history, as a live command does not. */
    bool (*has_past)(void *context);
};

/* 1 if the watch was shown anything. */
int snapshots_read(const struct snapshots *snapshots, struct error *err);
