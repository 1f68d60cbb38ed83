/* log_samples.h: chooses the samples of job_stats that a window needs, from the logs' indexes
 * alone. */
#pragma once

#include "resolvers/files/sample_reader.h"
#include "resolvers/jobstats/stream.h"

struct positions VEC_OF(size_t);

/* Some consecutive blocks, by their positions. */
struct block_run {
    size_t first, end;
};

struct log_samples {
    struct sample_reader *reader;

    /* By time, from days before the window to the end of the last hour that it needs. */
    struct log_blocks blocks;
    bool has_later; /* the files go on after that */

    /* Those that count are all in the window, and each target's first one after it if the query
     * looks ahead. They lie in `wanted`, where `is_surplus` is set for any others. */
    struct block_run wanted;
    bool *is_surplus;

    /* When the last damaged log before the window ends, or MISSING. No block is older. */
    int64_t damaged_until_s;

    /* The rest is private. */
    size_t *set_of_block;
    struct map hashes, names;
    VEC(struct target_set) sets;
    VEC(struct logged_target) targets;
};

/* Also gives the query's gap finder the times of the samples. The result lasts as long as `reader`,
 * which must be empty. */
int log_samples_find(struct sample_reader *reader, const struct delta_query *query,
                     struct log_samples *samples, struct error *err);

/* Lists in order the earlier blocks that DELTAS_REPLAY_S asks to be replayed before `run`. Returns
 * whether they reach back far enough for all of its targets. */
bool log_samples_lead_in(const struct log_samples *samples, struct block_run run,
                         struct arena *arena, struct positions *lead_in);

/* The start of the hour, by UTC, that holds `at_s`. */
static inline int64_t hour_start_s(int64_t at_s)
{
    return at_s - (((at_s % HOUR_S) + HOUR_S) % HOUR_S);
}
