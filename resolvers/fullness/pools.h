/* pools.h: how full a file system's pools are, such as GPFS's storage pools and Ceph's pools.
 *
 * A sample's targets are the pools, sorted by name, each with the role TARGET_DATA and with
 * FULLNESS_NO_INDEX. Never add them up: Ceph's pools share their free space, and each counts it in
 * its size. The functions are those of fullness.h, which all take FULLNESS_POOLS as well. */
#pragma once

#include "resolvers/fullness/fullness.h"

static inline int pools_each(struct request *req, const char *fs, struct window window,
                             fullness_fn *visit, void *context, struct error *err)
{
    return fullness_each(req, fs, FULLNESS_POOLS, window, visit, context, err);
}

static inline int pools_exist(struct request *req, const char *fs, struct window window,
                              struct error *err)
{
    return fullness_exists(req, fs, FULLNESS_POOLS, TARGET_DATA, window, err);
}

static inline int pools_at(struct request *req, const char *fs, int64_t at_s,
                           struct fullness_sample *sample, struct error *err)
{
    return fullness_at(req, fs, FULLNESS_POOLS, at_s, sample, err);
}
