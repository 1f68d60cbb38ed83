#include "demo/job_entries.h"

#define LARGEST_RPC (4 * MIB)

static int ost_of(const struct flow *flow)
{
    return flow->kind == FLOW_METADATA ? NO_TARGET : flow->index;
}

static int flows_by_target(const void *left, const void *right)
{
    const struct flow *a = left, *b = right;
    return ost_of(a) != ost_of(b) ? COMPARE(ost_of(a), ost_of(b))
                                  : COMPARE(a->window.start_s, b->window.start_s);
}

static int entries_by_target(const void *left, const void *right)
{
    const struct job_entry *a = left, *b = right;
    if (a->ost != b->ost)
        return COMPARE(a->ost, b->ost);
    return a->job != b->job ? COMPARE(a->job->id, b->job->id)
                            : COMPARE(a->active.start_s, b->active.start_s);
}

static void add_entries(struct arena *arena, const struct scenario *scenario,
                        const struct scenario_job *job, struct job_entries *entries)
{
    struct flows flows = { 0 };
    workload_flows(arena, scenario, job, &flows);
    vec_sort(&flows, flows_by_target);

    struct job_entry *entry = NULL;
    vec_each(const struct flow, flow, &flows) {
        if (!entry || entry->ost != ost_of(flow) ||
            flow->window.start_s >= entry->active.end_s + JOB_ENTRY_IDLE_S) {
            entry = vec_push(arena, entries);
            *entry = (struct job_entry){ job, ost_of(flow), flow->window, flow };
        }
        entry->active.end_s = MAX(entry->active.end_s, flow->window.end_s);
        entry->flow_count++;
    }
}

struct job_entries job_entries_in(struct arena *arena, const struct scenario *scenario,
                                  enum fs_id fs, struct window window)
{
    struct job_entries entries = { 0 };
    window.start_s -= JOB_ENTRY_IDLE_S;
    vec_each(const struct scenario_job, job, &scenario->jobs)
        if (job->program->fs == fs && window_overlaps(job->run, window))
            add_entries(arena, scenario, job, &entries);
    vec_sort(&entries, entries_by_target);
    return entries;
}

struct job_counters job_entry_counters(const struct job_entry *entry, int64_t at_s)
{
    struct job_counters c = { .request_bytes =
                                  MIN(entry->job->program->request_bytes, LARGEST_RPC) };
    for (const struct flow *flow = entry->flows; flow < entry->flows + entry->flow_count; flow++) {
        int64_t *counter = flow->kind == FLOW_METADATA ? &c.ops[flow->index] : &c.bytes[flow->kind];
        *counter += flow_amount_by(flow, at_s);
        if (flow->window.start_s < at_s)
            c.updated_s = MAX(c.updated_s, MIN(flow->window.end_s, at_s));
    }
    for (size_t i = 0; i < COUNT_OF(c.bytes); i++)
        c.requests[i] = (c.bytes[i] + c.request_bytes - 1) / c.request_bytes;
    return c;
}
