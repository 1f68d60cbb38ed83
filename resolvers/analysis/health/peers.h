/* peers.h: compares the time that each target takes over a request with what its peers take at the
 * same time.
 *
 * Readings are gathered into rounds, and a round ends when a target comes again. A target is
 * compared with the median of the others, for reads, writes and metadata operations apart. Servers
 * are not all read at one moment, so a reading may overlap the rounds before and after its own, and
 * the slowest of those medians counts. Memory is that of three rounds. */
#pragma once

#include "common/map.h"
#include "resolvers/analysis/health/checks.h"
#include "resolvers/analysis/latency.h"

/* The `value` is the ratio, `left` the target's seconds a request and `reference` its peers'. The
 * `detail` names the kind of request. */
typedef void peers_fn(void *context, const struct health_observation *seen);

/* Set the first four members, and leave the rest zero. Give it the targets of only one role. */
struct peers {
    struct arena *arena;
    const struct health_limits *limits;
    peers_fn *use; /* is called for each reading that is evidence, oldest first */
    void *context;

    struct map positions;
    VEC(struct peer) targets;
    size_t round; /* the number of the one that is being gathered */
    struct peers_round *rounds;
};

/* Readings come in order of time. */
void peers_add(struct peers *peers, const struct target_latency *reading);

/* Judges the readings that are left. */
void peers_finish(struct peers *peers);
