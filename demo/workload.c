#include "demo/workload.h"

#include "demo/noise.h"

#include <math.h>

enum {
    /* A window takes the rows that start inside it, so I/O in a job's first minute would be lost to
     * a series of one-minute steps. */
    START_UP_S = 70,
    SHUT_DOWN_S = 10,
    BETWEEN_LAUNCHES_S = 2,
    SLOW_OST_SLOWDOWN = 6,
};

#define RANK_JITTER 0.03

const char *const workload_op_names[OP_COUNT] = {
    "open",  "close",  "mknod",   "link",    "unlink",   "mkdir",
    "rmdir", "rename", "getattr", "setattr", "getxattr", "statfs",
};

static double typical_s(const struct scenario_job *job, int64_t bytes)
{
    return job->slowdown * (double)bytes / (double)(job->program->mib_per_s * MIB);
}

/* Every rank waits for the slowest before the program goes on. */
static double slowest_s(const struct scenario_job *job, int64_t bytes)
{
    return typical_s(job, bytes) * (1 + RANK_JITTER) *
           (job->slow_ost == NO_TARGET ? 1 : SLOW_OST_SLOWDOWN);
}

static double straggler_delay_s(const struct scenario_job *job)
{
    return job->program->straggler_s / MAX(job->program->bursts, 1);
}

static int64_t launch_length_s(const struct scenario_job *job)
{
    const double burst_s = slowest_s(job, job->burst_bytes) + straggler_delay_s(job);
    const double io_s =
        job->meta_s + slowest_s(job, job->read_bytes) + (job->program->bursts * burst_s);
    return START_UP_S + job->compute_s + (int64_t)ceil(io_s) + SHUT_DOWN_S;
}

int workload_launch_count(const struct scenario_job *job)
{
    return MAX(job->program->launches, 1);
}

int workload_log_count(const struct scenario *scenario, const struct scenario_job *job)
{
    return job->program->has_no_log || scenario_job_is_running(scenario, job)
               ? 0
               : workload_launch_count(job);
}

int64_t workload_runtime_s(const struct scenario_job *job)
{
    return workload_launch_count(job) * (launch_length_s(job) + BETWEEN_LAUNCHES_S);
}

struct window workload_launch(const struct scenario_job *job, int launch)
{
    const int64_t length_s = launch_length_s(job);
    const int64_t start_s = job->run.start_s + 1 + (launch * (length_s + BETWEEN_LAUNCHES_S));
    return (struct window){ start_s, start_s + length_s };
}

static int usable_osts(const struct scenario *scenario, const struct scenario_job *job)
{
    return scenario->filesystems[job->program->fs].targets - (job->avoided_ost != NO_TARGET);
}

int workload_stripe_count(const struct scenario *scenario, const struct scenario_job *job)
{
    const int stripes = job->program->stripes;
    return stripes == ALL_STRIPES ? usable_osts(scenario, job) : MAX(stripes, 1);
}

int workload_ost(const struct scenario *scenario, const struct scenario_job *job, int nth)
{
    const int ost = (job->first_ost + nth) % usable_osts(scenario, job);
    return job->avoided_ost != NO_TARGET && ost >= job->avoided_ost ? ost + 1 : ost;
}

/* The ranks of a shared file move in step. */
static double rank_slowdown(const struct scenario *scenario, const struct scenario_job *job,
                            int rank)
{
    if (job->program->stripes)
        return 1;
    const double slowdown =
        noise_real(noise_mix(job->noise, rank), 1 - RANK_JITTER, 1 + RANK_JITTER);
    return workload_ost(scenario, job, rank) == job->slow_ost ? slowdown * SLOW_OST_SLOWDOWN
                                                              : slowdown;
}

struct phases workload_phases(const struct scenario *scenario, const struct scenario_job *job,
                              int rank)
{
    const struct program *program = job->program;
    const double slowdown = rank_slowdown(scenario, job, rank);
    const double late_s = rank == program->ranks - 1 ? straggler_delay_s(job) : 0;
    struct phases phases = { .count = 0 };

    double at_s = START_UP_S + job->meta_s;
    if (job->read_bytes)
        phases.items[phases.count++] =
            (struct phase){ false, job->read_bytes, at_s,
                            at_s + (slowdown * typical_s(job, job->read_bytes)) };
    at_s += slowest_s(job, job->read_bytes);
    for (int burst = 0; burst < program->bursts; burst++) {
        at_s += (double)job->compute_s / program->bursts;
        phases.items[phases.count++] =
            (struct phase){ true, job->burst_bytes, at_s,
                            at_s + (slowdown * typical_s(job, job->burst_bytes)) + late_s };
        at_s += slowest_s(job, job->burst_bytes) + straggler_delay_s(job);
    }
    return phases;
}

struct launch {
    struct arena *arena;
    const struct scenario *scenario;
    const struct scenario_job *job;
    int64_t start_s;
    struct flows *flows;
};

static void add_flow(const struct launch *l, struct flow flow, double start_s, double end_s)
{
    flow.window = (struct window){ l->start_s + (int64_t)start_s, l->start_s + (int64_t)end_s + 1 };
    if (flow.amount)
        *vec_push(l->arena, l->flows) = flow;
}

/* The data of `rank_count` ranks that all behave as `rank` does. */
static void add_data(const struct launch *l, int rank, int rank_count)
{
    const struct phases phases = workload_phases(l->scenario, l->job, rank);
    const int stripes = workload_stripe_count(l->scenario, l->job);
    for (const struct phase *p = phases.items; p < phases.items + phases.count; p++)
        for (int stripe = 0; stripe < stripes; stripe++) {
            const struct flow flow = {
                .kind = p->is_write ? FLOW_WRITE : FLOW_READ,
                .index =
                    workload_ost(l->scenario, l->job, l->job->program->stripes ? stripe : rank),
                .amount = ((p->bytes * rank_count) + stripe) / stripes,
            };
            add_flow(l, flow, p->start_s, p->end_s);
        }
}

static void add_metadata(const struct launch *l)
{
    const struct program *program = l->job->program;
    const int64_t ranks = program->ranks, files = program->stripes ? 1 : ranks;
    const int64_t counts[OP_COUNT] = {
        [OP_OPEN] = MAX(program->opens, 1) * ranks,
        [OP_CLOSE] = MAX(program->opens, 1) * ranks,
        [OP_MKNOD] = l->job->burst_bytes ? files : 0,
        [OP_GETATTR] = program->stats * ranks,
    };
    for (int op = 0; op < OP_COUNT; op++)
        add_flow(l, (struct flow){ FLOW_METADATA, op, .amount = counts[op] }, START_UP_S,
                 START_UP_S + l->job->meta_s);
}

void workload_flows(struct arena *arena, const struct scenario *scenario,
                    const struct scenario_job *job, struct flows *flows)
{
    const int last_rank = job->program->ranks - 1;
    for (int i = 0; i < workload_launch_count(job); i++) {
        const struct launch launch = { arena, scenario, job, workload_launch(job, i).start_s,
                                       flows };
        add_metadata(&launch);
        if (job->program->stripes)
            add_data(&launch, 0, last_rank);
        for (int rank = job->program->stripes ? last_rank : 0; rank <= last_rank; rank++)
            add_data(&launch, rank, 1);
    }
}
