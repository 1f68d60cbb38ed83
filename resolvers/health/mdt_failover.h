/* mdt_failover.h: MDTs that are not on their usual server.
 *
 * A file system has too few MDTs for their number on a server to tell. So the usual server is the
 * one that held the MDT for most of the three days before the first sample. */
#pragma once

#include "common/map.h"
#include "resolvers/health/inputs.h"

/* The `key` of each is an MDT, and the `text` a server that holds it. */
typedef int mdt_servers_fn(struct request *req, const char *fs, int64_t at_s, struct pairs *servers,
                           struct error *err);

/* Set the first two members, and leave the rest zero. */
struct mdt_watch {
    const struct health_query *query;
    mdt_servers_fn *read_earlier; /* appends those of the last sample at or before a time */

    bool has_begun;
    struct map positions;
    VEC(struct watched_mdt) mdts;
};

/* Observes one sample. Samples come oldest first. */
void mdt_watch_observe(struct mdt_watch *watch, int64_t at_s, const struct pairs *servers);
