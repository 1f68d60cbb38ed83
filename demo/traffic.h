/* traffic.h: what a file system's servers count, a day at a time: the jobs' flows, the transfers
 * and background traffic that belongs to no job. Fullness and load follow from those counts.
 *
 *     struct traffic traffic = traffic_begin(arena, story, FS_SCRATCH, step_s);
 *     while (traffic_next_day(&traffic))
 *         for (size_t row = 0; row < traffic.rows; row++)
 *             total += traffic_count(&traffic, row, FLOW_WRITE, ost);
 *
 * Row i runs from sample i to sample i + 1, so a day's last sample is the next day's first. */
#pragma once

#include "demo/workload.h"

#define OST_INODES INT64_C(335544320)
#define MDT_INODES INT64_C(2147483648)
#define MDT_KIB (6 * GIB)

struct traffic {
    const struct scenario *scenario;
    const struct scenario_fs *fs;
    int64_t step_s;
    int32_t day;
    int64_t start_s;
    size_t rows;
    size_t samples; /* that belong to this day: `rows`, and one more on the last */

    size_t width;
    int64_t *origin;   /* the counters when the scenario began */
    int64_t *counters; /* [rows + 1][width] */
};

struct traffic traffic_begin(struct arena *arena, const struct scenario *scenario, enum fs_id fs,
                             int64_t step_s);
bool traffic_next_day(struct traffic *t);

static inline int64_t traffic_time_s(const struct traffic *t, size_t sample)
{
    return t->start_s + ((int64_t)sample * t->step_s);
}

static inline size_t traffic_column(const struct traffic *t, enum flow_kind kind, int index)
{
    return ((size_t)kind * (size_t)t->fs->targets) + (size_t)index;
}

/* Since the server started. */
static inline int64_t traffic_counter(const struct traffic *t, size_t sample, enum flow_kind kind,
                                      int index)
{
    return t->counters[(sample * t->width) + traffic_column(t, kind, index)];
}

static inline int64_t traffic_count(const struct traffic *t, size_t row, enum flow_kind kind,
                                    int index)
{
    return traffic_counter(t, row + 1, kind, index) - traffic_counter(t, row, kind, index);
}

/* While the collector is down, the counters keep rising but no samples are taken. */
static inline bool traffic_has_sample(const struct traffic *t, size_t sample)
{
    return t->fs->id != FS_SCRATCH ||
           !window_holds(t->scenario->troubles[TROUBLE_GAP].window, traffic_time_s(t, sample));
}

static inline bool traffic_has_row(const struct traffic *t, size_t row)
{
    return traffic_has_sample(t, row) && traffic_has_sample(t, row + 1);
}

bool traffic_server_is_up(const struct traffic *t, size_t sample, int server);

int64_t traffic_ost_used_kib(const struct traffic *t, size_t sample, int ost);
int64_t traffic_ost_used_inodes(const struct traffic *t, size_t sample, int ost);
int64_t traffic_mdt_used_kib(const struct traffic *t, size_t sample);
int64_t traffic_mdt_used_inodes(const struct traffic *t, size_t sample);

/* What is free, less the blocks kept back for root. */
static inline int64_t traffic_available_kib(int64_t total_kib, int64_t used_kib)
{
    return MAX(total_kib - used_kib - (total_kib / 100), 0);
}

/* In percent, to two decimals. */
double traffic_server_cpu(const struct traffic *t, size_t sample, int server);
double traffic_server_memory(const struct traffic *t, size_t sample, int server);
double traffic_mds_cpu(const struct traffic *t, size_t sample);
