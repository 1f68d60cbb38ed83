/* log_samples.h: chooses the samples of job_stats to read for a window, from the logs' indexes. */
#pragma once

#include "resolvers/files/sample_reader.h"
#include "resolvers/jobstats/stream.h"

struct log_samples {
    /* By time: those before the window that DELTAS_REPLAY_S asks for, all those in it, and each
     * target's first one after it if the query looks ahead. */
    struct log_blocks blocks;

    /* When the last damaged log before the window ends, or MISSING. No block is older. */
    int64_t damaged_until_s;
};

/* Also gives the query's gap finder the times of the samples. The result lasts as long as `reader`,
 * which must be empty. */
int log_samples_find(struct sample_reader *reader, const struct delta_query *query,
                     struct log_samples *samples, struct error *err);

/* `lctl get_param -n` prints the same targets in the same order each time, so those are named by
 * their position. `unnamed` counts them within a sample. */
struct target log_samples_target(const struct job_stats_target *reading, size_t *unnamed);
