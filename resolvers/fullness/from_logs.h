/* from_logs.h: a provider of fullness over logs of samples. A source says only where its logs are
 * and how to read one block:
 *
 *     static const struct fullness_log_format format = { logs_of, read_block };
 *     static const struct fullness_provider provider = { ..., FULLNESS_FROM_LOGS(&format) };
 */
#pragma once

#include "resolvers/fullness/provider.h"

struct fullness_log_format {
    struct sample_logs (*logs)(struct request *req, const char *fs);

    /* Reads the current block to its end, and adds the query's targets to `sample`, in `arena`. If
     * `inodes` is not NULL, it takes those of the inodes too. */
    int (*read)(const struct fullness_query *query, struct stamped_log *log, struct arena *arena,
                struct fullness_sample *sample, struct fullness_sample *inodes, struct error *err);

    const char *inodes_option; /* is added to the live command for inodes; or NULL */
};

/* For sample_indexer_add(): the block has that measure for targets of that role. */
unsigned fullness_holds(enum fullness_measure measure, enum target_role role);

int fullness_logs_each(const struct fullness_provider *self, const struct fullness_query *query,
                       struct window window, fullness_fn *visit, void *context, struct error *err);
int fullness_logs_exist(const struct fullness_provider *self, const struct fullness_query *query,
                        enum target_role role, struct window window, struct error *err);
int fullness_logs_at(const struct fullness_provider *self, const struct fullness_query *query,
                     int64_t at_s, struct fullness_sample *sample, struct error *err);

#define FULLNESS_FROM_LOGS(log_format)                                                 \
    .each = fullness_logs_each, .exists = fullness_logs_exist, .at = fullness_logs_at, \
    .format = (log_format)
