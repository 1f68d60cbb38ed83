#include "resolvers/jobs/concurrency.h"

#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/questions.h"
#include "resolvers/request/fallback.h"
#include "resolvers/request/subrequest.h"

#include <math.h>

/* Enough of a run to count it. */
struct counted_run {
    int64_t start_s;
    int64_t until_s; /* it counts as a job of any window that starts before this */
    int64_t end_s;   /* of its node-hours */
    int64_t node_count;
};

struct provider_runs {
    const char *provider;
    VEC(struct counted_run) runs; /* by start */
    size_t first;                 /* those before it are forgotten */
    const struct error *failure;
};

/* Every provider's runs of one system. */
struct system_runs {
    const char *system;
    struct window window;
    VEC(struct provider_runs) providers;
    bool has_damage; /* which a shorter window might not meet */
};

struct concurrency_table {
    struct arena *arena;
    struct window window;
    VEC(struct system_runs) systems;
};

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct counted_run *)a)->start_s,
                   ((const struct counted_run *)b)->start_s);
}

static struct system_runs load_runs(struct request *req, struct arena *arena, const char *system,
                                    struct window window)
{
    struct system_runs all = { arena_strdup(arena, system), window };
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    vec_each(const struct job_provider *const, provider, &providers) {
        struct provider_runs *own = vec_push(arena, &all.providers);
        struct job_records records = { 0 };
        struct error err;
        own->provider = (*provider)->base.name;
        if (job_provider_runs(req, *provider, system, window, &records, &err) < 0) {
            own->failure = arena_copy(arena, &err, sizeof err);
            all.has_damage |= !error_is_outage(&err);
            continue;
        }
        vec_each(const struct job_record, run, &records)
            *vec_push(arena, &own->runs) = (struct counted_run){
                run->start_s,
                job_record_until_s(run, req->now_s),
                run->end_s != MISSING ? run->end_s : req->now_s,
                run->node_count,
            };
        vec_sort(&own->runs, by_start);
    }
    return all;
}

/* Goes backwards, moving the runs that are kept over those that are forgotten. */
static struct concurrency sum_provider(struct provider_runs *own, struct window window)
{
    struct counted_run *runs = own->runs.items;
    size_t end = own->first;
    while (end < own->runs.count && runs[end].start_s < window.end_s)
        end++;

    struct concurrency sum = { own->provider };
    double node_seconds = 0;
    bool lacks_nodes = false;
    size_t kept = end;
    for (size_t i = end; i-- > own->first;) {
        const struct counted_run run = runs[i];
        if (run.until_s <= window.start_s)
            continue;
        runs[--kept] = run;
        const struct window shared =
            window_common((struct window){ run.start_s, run.end_s }, window);
        const int64_t nodes = run.node_count == MISSING ? 0 : run.node_count;
        lacks_nodes |= run.node_count == MISSING;
        sum.nodes += nodes;
        node_seconds += (double)nodes * (double)MAX(shared.end_s - shared.start_s, 0);
    }
    own->first = kept;
    sum.jobs = (int64_t)(end - kept);
    sum.nodes = lacks_nodes ? MISSING : sum.nodes;
    sum.node_hours = lacks_nodes ? (double)NAN : node_seconds / HOUR_S;
    return sum;
}

/* One provider's failure is passed over only if another has some runs. */
static int sum_system(struct request *req, struct system_runs *all, struct window window,
                      struct concurrency *concurrency, struct error *err)
{
    struct fallback fallback = { req };
    struct concurrency most = { 0 };
    all->window.start_s = window.start_s;
    vec_each(struct provider_runs, own, &all->providers) {
        if (own->failure)
            fallback_failed(&fallback, own->failure);
        const struct concurrency sum = sum_provider(own, window);
        if (sum.jobs > most.jobs)
            most = sum;
    }
    if (fallback_finish(&fallback, most.jobs > 0, err) < 0)
        return -1;
    if (most.jobs > 0)
        *concurrency = most;
    return most.jobs > 0;
}

int jobs_answer_concurrent(struct request *req, const struct lookup *lookup, void *result,
                           uint64_t *digest, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct window window = { lookup->numbers[0], lookup->numbers[1] };
    struct system_runs all = load_runs(req, &scratch, lookup->texts[0], window);
    struct concurrency *sum = result ? result : &(struct concurrency){ 0 };
    const int found = sum_system(req, &all, window, sum, err);
    if (found > 0) {
        const double figures[] = { (double)sum->jobs, (double)sum->nodes, sum->node_hours };
        *digest =
            hash_bytes(SLICE_OF_OBJECT(figures), hash_bytes(slice_of(sum->provider), *digest));
    }
    return found;
}

int jobs_concurrent(struct request *req, const char *system, struct window window,
                    struct concurrency *concurrency, struct error *err)
{
    const struct lookup lookup = { JOBS_ASK_CONCURRENT,
                                   { window.start_s, window.end_s },
                                   { system ? system : req->config->nersc_host } };
    return request_lookup(req, &jobs_source, &lookup, concurrency, err);
}

struct concurrency_table *concurrency_table_new(struct arena *arena, struct window window)
{
    struct concurrency_table *table = arena_new(arena, struct concurrency_table);
    *table = (struct concurrency_table){ arena, window };
    return table;
}

static struct system_runs *runs_of(struct request *req, struct concurrency_table *table,
                                   const char *system)
{
    vec_each(struct system_runs, all, &table->systems)
        if (job_texts_compare(all->system, system) == 0)
            return all;
    AUTO_SUBREQUEST struct subrequest sub = { req };
    const struct system_runs loaded =
        load_runs(subrequest_begin(&sub), table->arena, system, table->window);
    struct system_runs *all = vec_push(table->arena, &table->systems);
    *all = loaded;
    return all;
}

int concurrency_table_sum(struct request *req, struct concurrency_table *table, const char *system,
                          struct window window, struct concurrency *concurrency, struct error *err)
{
    struct system_runs *all = runs_of(req, table, system ? system : req->config->nersc_host);
    const bool has_window =
        window.start_s >= all->window.start_s && window.end_s <= all->window.end_s;
    const int found =
        has_window && !all->has_damage ? sum_system(req, all, window, concurrency, err) : 0;

    /* Where there is no run, a provider may have reason to doubt that of this very window. */
    return found ? found : jobs_concurrent(req, system, window, concurrency, err);
}
