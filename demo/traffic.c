#include "demo/traffic.h"

#include "demo/noise.h"
#include "demo/transfers.h"

#include <math.h>

#define LONGEST_DAY_S (26 * HOUR_S)
#define MDS_OPS_PER_S 62000.0 /* at full load */

static const double background_ops_per_s[OP_COUNT] = {
    [OP_OPEN] = 420,    [OP_CLOSE] = 410,  [OP_MKNOD] = 12,    [OP_LINK] = 0.1,
    [OP_UNLINK] = 11,   [OP_MKDIR] = 1.5,  [OP_RMDIR] = 1.2,   [OP_RENAME] = 2,
    [OP_GETATTR] = 640, [OP_SETATTR] = 25, [OP_GETXATTR] = 90, [OP_STATFS] = 4,
};

/* Cheap enough to draw for each cell. */
static uint64_t noise_of(const struct traffic *t, int64_t purpose)
{
    return noise_mix(t->scenario->noise, (purpose * FS_COUNT) + t->fs->id);
}

enum {
    NOISE_ORIGIN,
    NOISE_CELL,
    NOISE_INTENSITY,
    NOISE_FULLNESS,
    NOISE_CPU,
    NOISE_MEMORY
};

struct traffic traffic_begin(struct arena *arena, const struct scenario *scenario, enum fs_id fs,
                             int64_t step_s)
{
    struct traffic t = { scenario, &scenario->filesystems[fs], step_s, scenario->first_day - 1 };
    t.width = traffic_column(&t, FLOW_METADATA, OP_COUNT);
    t.origin = arena_array(arena, int64_t, t.width);
    t.counters =
        arena_alloc_raw(arena, (size_t)(LONGEST_DAY_S / step_s), t.width * sizeof(int64_t));
    for (size_t i = 0; i < t.width; i++) {
        const int64_t scale = i < traffic_column(&t, FLOW_METADATA, 0) ? 1000 * GIB : 10 * MIB;
        t.origin[i] =
            noise_int(noise_mix(noise_of(&t, NOISE_ORIGIN), (int64_t)i), scale, 9 * scale);
        t.counters[i] = t.origin[i];
    }
    return t;
}

/* Until they are accumulated, a row's counts are kept in the sample that ends it. */
static int64_t *counts_of(const struct traffic *t, size_t row)
{
    return t->counters + ((row + 1) * t->width);
}

static void fill_background(const struct traffic *t, size_t row)
{
    const int64_t at_s = traffic_time_s(t, row);
    const double hours_from_peak = fabs(((double)(at_s - t->start_s) / HOUR_S) - 14);
    const double intensity = (1.3 - (hours_from_peak / 22)) *
                             (0.6 + (0.8 * noise_drift(noise_of(t, NOISE_INTENSITY), at_s, 900)));
    const double bytes = (double)(t->fs->background_bytes_per_s * t->step_s) * intensity;
    uint64_t noise = noise_mix(noise_of(t, NOISE_CELL), at_s);
    int64_t *cell = counts_of(t, row);

    for (int ost = 0; ost < t->fs->targets; ost++) /* reads come in pages */
        *cell++ = (int64_t)(bytes * noise_skewed(noise = noise_mix(noise, 0))) / 4096 * 4096;
    for (int ost = 0; ost < t->fs->targets; ost++)
        *cell++ = (int64_t)(0.6 * bytes * noise_skewed(noise = noise_mix(noise, 0)));
    for (int op = 0; op < OP_COUNT; op++)
        *cell++ = (int64_t)(background_ops_per_s[op] * (double)t->step_s * intensity *
                            noise_real(noise = noise_mix(noise, 0), 0.6, 1.4));
}

static void add_flow(const struct traffic *t, const struct flow *flow)
{
    const size_t column = traffic_column(t, flow->kind, flow->index);
    size_t row = (size_t)(MAX(flow->window.start_s - t->start_s, 0) / t->step_s);
    for (; row < t->rows && traffic_time_s(t, row) < flow->window.end_s; row++)
        counts_of(t, row)[column] += flow_amount_by(flow, traffic_time_s(t, row + 1)) -
                                     flow_amount_by(flow, traffic_time_s(t, row));
}

static void add_flows(const struct traffic *t)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct window window = day_window(t->day);
    struct flows flows = { 0 };
    vec_each(const struct scenario_job, job, &t->scenario->jobs)
        if (job->program->fs == t->fs->id && window_overlaps(job->run, window))
            workload_flows(&arena, t->scenario, job, &flows);
    if (t->fs->id == FS_PROJECT)
        transfers_flows(&arena, t->scenario, t->day, &flows);
    vec_each(const struct flow, flow, &flows)
        add_flow(t, flow);
}

bool traffic_next_day(struct traffic *t)
{
    const struct window window = scenario_day_window(t->scenario, t->day + 1);
    if (window.end_s - window.start_s < t->step_s)
        return false;
    memmove(t->counters, t->counters + (t->rows * t->width), t->width * sizeof *t->counters);
    t->day++;
    t->start_s = window.start_s;
    t->rows = (size_t)((window.end_s - window.start_s) / t->step_s);
    t->samples = t->rows + (t->scenario->window.end_s - window.end_s < t->step_s);

    for (size_t row = 0; row < t->rows; row++)
        fill_background(t, row);
    add_flows(t);
    for (size_t i = 0; i < t->rows * t->width; i++)
        t->counters[i + t->width] += t->counters[i];
    return true;
}

static int64_t since_origin(const struct traffic *t, size_t sample, enum flow_kind kind, int index)
{
    return traffic_counter(t, sample, kind, index) - t->origin[traffic_column(t, kind, index)];
}

int64_t traffic_ost_used_kib(const struct traffic *t, size_t sample, int ost)
{
    const double share = noise_real(noise_mix(noise_of(t, NOISE_FULLNESS), ost), 0.435, 0.455);
    int64_t kib = (int64_t)(share * (double)t->fs->target_kib);
    if (t->fs->id == FS_SCRATCH && ost == t->scenario->troubles[TROUBLE_FULL_OST].target)
        kib += t->scenario->prefilled_kib;
    return MIN(kib + (since_origin(t, sample, FLOW_WRITE, ost) / KIB), t->fs->target_kib);
}

int64_t traffic_ost_used_inodes(const struct traffic *t, size_t sample, int ost)
{
    return noise_int(noise_mix(noise_of(t, NOISE_FULLNESS), ost), OST_INODES / 9, OST_INODES / 8) +
           (since_origin(t, sample, FLOW_WRITE, ost) / GIB);
}

int64_t traffic_mdt_used_inodes(const struct traffic *t, size_t sample)
{
    return noise_int(noise_of(t, NOISE_FULLNESS), MDT_INODES / 5, MDT_INODES / 4) +
           since_origin(t, sample, FLOW_METADATA, OP_MKNOD) -
           since_origin(t, sample, FLOW_METADATA, OP_UNLINK);
}

int64_t traffic_mdt_used_kib(const struct traffic *t, size_t sample)
{
    return 2 * traffic_mdt_used_inodes(t, sample);
}

bool traffic_server_is_up(const struct traffic *t, size_t sample, int server)
{
    return scenario_server_of(t->scenario, t->fs, server * OSTS_PER_SERVER,
                              traffic_time_s(t, sample)) == server;
}

static double load_pct(const struct traffic *t, size_t sample, int server, double busy)
{
    const uint64_t noise =
        noise_mix(noise_mix(noise_of(t, NOISE_CPU), server), traffic_time_s(t, sample));
    return round(100 * ((fmin(busy, 1) * 95) + noise_real(noise, 1, 3.5))) / 100;
}

/* The scenario's last sample starts no row, and shows the load of the one before. */
static double rate_per_s(const struct traffic *t, size_t sample, enum flow_kind kind, int index)
{
    return (double)traffic_count(t, MIN(sample, t->rows - 1), kind, index) / (double)t->step_s;
}

double traffic_server_cpu(const struct traffic *t, size_t sample, int server)
{
    const int first = (server & ~1) * OSTS_PER_SERVER;
    const int end = MIN(first + (2 * OSTS_PER_SERVER), t->fs->targets);
    double bytes_per_s = 0;
    for (int ost = first; ost < end; ost++)
        if (scenario_server_of(t->scenario, t->fs, ost, traffic_time_s(t, sample)) == server)
            bytes_per_s +=
                rate_per_s(t, sample, FLOW_READ, ost) + rate_per_s(t, sample, FLOW_WRITE, ost);
    return load_pct(t, sample, server,
                    bytes_per_s / fmax(4e9, 48e9 / scenario_server_count(t->fs)));
}

double traffic_server_memory(const struct traffic *t, size_t sample, int server)
{
    const uint64_t noise = noise_mix(noise_of(t, NOISE_MEMORY), server);
    return round(3800 + (900 * noise_drift(noise, traffic_time_s(t, sample), 4 * HOUR_S))) / 100;
}

double traffic_mds_cpu(const struct traffic *t, size_t sample)
{
    double ops_per_s = 0;
    for (int op = 0; op < OP_COUNT; op++)
        ops_per_s += rate_per_s(t, sample, FLOW_METADATA, op);
    return load_pct(t, sample, -1, ops_per_s / MDS_OPS_PER_S);
}
