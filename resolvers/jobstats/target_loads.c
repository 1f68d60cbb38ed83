#include "resolvers/jobstats/target_loads.h"

struct loaded_job {
    int64_t last_s;
    bool has_lost_pairs;
    const struct target_load *busiest[LOAD_MEASURES]; /* set by target_loads_finish() */
};

void target_loads_free(struct target_loads *loads)
{
    arena_free(&loads->arena);
    arena_free(&loads->jobs_arena);
}

static void add_pair(struct target_loads *loads, const struct target_load *load)
{
    const uint32_t key[] = { load->job, load->target };
    const size_t count = loads->pairs.count;
    const size_t i = map_intern(&loads->arena, &loads->positions, SLICE_OF_OBJECT(key), count);
    if (i == count)
        *vec_push(&loads->arena, &loads->pairs) = (struct target_load){ load->job, load->target };
    for (size_t measure = 0; measure < LOAD_MEASURES; measure++)
        count_add(&loads->pairs.items[i].amounts[measure], load->amounts[measure]);
}

/* Empties the pairs, and returns what held them, for the caller to free. */
static struct target_loads take_pairs(struct target_loads *loads)
{
    const struct target_loads old = { .arena = loads->arena, .pairs = loads->pairs };
    *loads = (struct target_loads){ loads->limit, loads->is_rough, .jobs_arena = loads->jobs_arena,
                                    .jobs = loads->jobs };
    return old;
}

void target_loads_finish(struct target_loads *loads)
{
    for (size_t job = 0; job < loads->jobs.count; job++)
        memset((void *)loads->jobs.items[job].busiest, 0, sizeof loads->jobs.items->busiest);
    vec_each(const struct target_load, pair, &loads->pairs) {
        const struct target_load **busiest = loads->jobs.items[pair->job].busiest;
        for (size_t i = 0; i < LOAD_MEASURES; i++)
            if (!busiest[i] || pair->amounts[i] > busiest[i]->amounts[i] ||
                (pair->amounts[i] == busiest[i]->amounts[i] && pair->target < busiest[i]->target))
                busiest[i] = pair;
    }
}

static void drop_idle(struct target_loads *loads, int64_t at_s)
{
    target_loads_finish(loads);
    CLEANUP(target_loads_free) struct target_loads old = take_pairs(loads);
    vec_each(const struct target_load, pair, &old.pairs) {
        struct loaded_job *job = &loads->jobs.items[pair->job];
        bool is_kept = job->last_s > at_s - HOUR_S;
        for (size_t i = 0; i < LOAD_MEASURES; i++)
            is_kept |= job->busiest[i] == pair;
        if (is_kept)
            add_pair(loads, pair);
        else
            job->has_lost_pairs = true;
    }
    loads->limit = MAX(loads->limit, 2 * loads->pairs.count);
}

void target_loads_add(struct target_loads *loads, const struct target_load *load, int64_t at_s)
{
    while (loads->jobs.count <= load->job)
        (void)vec_push(&loads->jobs_arena, &loads->jobs);
    struct loaded_job *job = &loads->jobs.items[load->job];
    job->last_s = at_s;
    loads->is_rough |= job->has_lost_pairs;
    add_pair(loads, load);

    loads->limit = loads->limit ? loads->limit : TARGET_LOADS_PAIRS;
    if (loads->pairs.count > loads->limit)
        drop_idle(loads, at_s);
}

void target_loads_merge(struct target_loads *loads, const uint32_t *into)
{
    CLEANUP(target_loads_free) struct target_loads old = take_pairs(loads);
    vec_each(struct target_load, pair, &old.pairs) {
        pair->job = into[pair->job];
        add_pair(loads, pair);
    }
}

uint32_t target_loads_busiest(const struct target_loads *loads, size_t job,
                              enum load_measure measure)
{
    return loads->jobs.items[job].busiest[measure]->target;
}
