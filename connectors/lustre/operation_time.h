/* operation_time.h: how long a server took over some requests, as Lustre gives it from 2.14 on. */
#pragma once

#include "common/base.h"

/* The mean latency is `sum_us / samples`. It is unknown, and not zero, if there are no samples. */
struct operation_time {
    int64_t samples;
    int64_t sum_us;
};

/* Adds, stopping at the largest number there is. */
static inline void count_add(int64_t *sum, int64_t count)
{
    if (__builtin_add_overflow(*sum, count, sum))
        *sum = INT64_MAX;
}

static inline void operation_time_add(struct operation_time *sum, struct operation_time time)
{
    count_add(&sum->samples, time.samples);
    count_add(&sum->sum_us, time.sum_us);
}
