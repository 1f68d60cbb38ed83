/* target_loads.h: each job's load on each target, for finding its busiest.
 *
 * A month has too many such pairs to keep. Past a limit, a job that has been idle for an hour keeps
 * only its busiest targets. Should it work again, its busiest is then a rough answer. */
#pragma once

#include "common/calendar.h"
#include "common/map.h"
#include "resolvers/jobstats/job_load.h"

#define TARGET_LOADS_PAIRS 500000

/* Jobs and targets are numbers of the caller's. Those of jobs count up from 0. */
struct target_load {
    uint32_t job, target;
    int64_t amounts[LOAD_MEASURES];
};

/* A zeroed one is empty. */
struct target_loads {
    size_t limit; /* of the pairs; 0 for TARGET_LOADS_PAIRS */
    bool is_rough;

    struct arena arena, jobs_arena;
    struct map positions;
    VEC(struct target_load) pairs;
    VEC(struct loaded_job) jobs;
};

void target_loads_free(struct target_loads *loads);

/* Add in order of time. */
void target_loads_add(struct target_loads *loads, const struct target_load *load, int64_t at_s);

/* Makes each job a part of the job `into[job]`. */
void target_loads_merge(struct target_loads *loads, const uint32_t *into);

/* Finds the busiest targets, after the last addition. Of equals, the lowest number is taken. */
void target_loads_finish(struct target_loads *loads);
uint32_t target_loads_busiest(const struct target_loads *loads, size_t job,
                              enum load_measure measure);
