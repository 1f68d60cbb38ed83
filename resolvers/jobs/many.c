/* Many jobs: those of a window, and what the listings show. */
#include "resolvers/jobs/job.h"

#include "common/map.h"
#include "resolvers/catalog/catalog.h"
#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/snapshot.h"
#include "resolvers/request/fallback.h"

#include <inttypes.h>
#include <math.h>

bool jobs_have_scheduler(const struct request *req)
{
    return job_providers(req, JOB_ASK_FACTS).count > 0;
}

static int ask_runs(struct request *req, const struct job_provider *provider, const char *system,
                    struct window window, struct job_records *runs, struct error *err)
{
    struct job_records records = { 0 };
    if (provider->runs(req, system, window, &records, err) < 0)
        return -1;
    job_records_settle(req->arena, &records);
    vec_each(struct job_record, run, &records) {
        if (run->step || !job_record_overlaps(run, window, req->now_s) ||
            (system && run->system && strcmp(run->system, system) != 0))
            continue;
        if (run->end_s == MISSING)
            request_is_live(req);
        run->raw_id = run->raw_id ? run->raw_id : run->id;
        *vec_push(req->arena, runs) = *run;
    }
    jobs_record(req, provider->base.name, false, runs);
    return 0;
}

/* Every provider's runs in one window. */
struct accounts {
    struct job_providers providers;
    struct job_records *runs; /* for each provider */
};

/* A provider may stand in for one that fails only if it knows of something. */
static int ask_everyone(struct request *req, const char *system, struct window window,
                        struct accounts *accounts, struct error *err)
{
    *accounts = (struct accounts){ job_providers(req, JOB_ASK_FACTS) };
    accounts->runs = arena_array(req->arena, struct job_records, accounts->providers.count + 1);
    struct fallback fallback = { req };
    bool has_runs = false;
    for (size_t i = 0; i < accounts->providers.count; i++) {
        if (ask_runs(req, accounts->providers.items[i], system, window, &accounts->runs[i], err) <
            0)
            fallback_failed(&fallback, err);
        has_runs |= accounts->runs[i].count > 0;
    }
    return fallback_finish(&fallback, has_runs, err);
}

/* Whether an earlier provider has told of this run. `told` leads from a raw id to one of
 * its runs. */
static bool is_told(const struct map *told, const struct job_records *runs,
                    const struct job_record *run)
{
    const size_t at = map_find(told, slice_of(run->raw_id));
    if (at == MAP_ABSENT)
        return false;
    const char *system = runs->items[at].system;
    return !system || !run->system || strcmp(system, run->system) == 0;
}

int jobs_overlapping(struct request *req, struct window window, struct job_records *runs,
                     struct error *err)
{
    struct accounts accounts;
    if (ask_everyone(req, NULL, window, &accounts, err) < 0)
        return -1;

    struct map told = { 0 };
    for (size_t i = 0, mapped = runs->count; i < accounts.providers.count; i++) {
        for (; mapped < runs->count && accounts.runs[i].count > 0; mapped++)
            map_intern(req->arena, &told, slice_of(runs->items[mapped].raw_id), mapped);
        vec_each(const struct job_record, run, &accounts.runs[i])
            if (!is_told(&told, runs, run))
                *vec_push(req->arena, runs) = *run;
    }
    vec_sort(runs, job_records_by_start);
    return 0;
}

static void sum_runs(const struct job_records *runs, struct window window, int64_t now_s,
                     struct concurrency *sum)
{
    double node_seconds = 0;
    vec_each(const struct job_record, run, runs) {
        if (run->node_count == MISSING) {
            sum->nodes = MISSING;
            sum->node_hours = (double)NAN;
            return;
        }
        const struct window ran = { run->start_s, run->end_s != MISSING ? run->end_s : now_s };
        const struct window shared = window_common(ran, window);
        sum->nodes += run->node_count;
        node_seconds += (double)run->node_count * (double)MAX(shared.end_s - shared.start_s, 0);
    }
    sum->node_hours = node_seconds / HOUR_S;
}

int jobs_concurrent(struct request *req, const char *system, struct window window,
                    struct concurrency *concurrency, struct error *err)
{
    struct accounts accounts;
    if (ask_everyone(req, system ? system : req->config->nersc_host, window, &accounts, err) < 0)
        return -1;

    size_t best = 0;
    for (size_t i = 1; i < accounts.providers.count; i++)
        if (accounts.runs[i].count > accounts.runs[best].count)
            best = i;
    if (accounts.runs[best].count == 0)
        return 0;
    *concurrency = (struct concurrency){ accounts.providers.items[best]->base.name,
                                         (int64_t)accounts.runs[best].count };
    sum_runs(&accounts.runs[best], window, req->now_s, concurrency);
    return 1;
}

int jobs_days(struct request *req, struct days *days, struct error *err)
{
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    for (size_t i = 0; i < providers.count; i++)
        if (providers.items[i]->days(req, days, err) < 0)
            request_do_without(req, err);
    days_sort_unique(days);
    return 0;
}

int jobs_users(struct request *req, struct names *users, struct error *err)
{
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    for (size_t i = 0; i < providers.count; i++)
        if (providers.items[i]->users && providers.items[i]->users(req, users, err) < 0)
            request_do_without(req, err);
    names_sort_unique(users);
    return 0;
}

/* The newest jobs. */

static bool is_new(struct arena *arena, struct map *seen, int64_t number)
{
    const size_t count = seen->count;
    return map_intern(arena, seen, SLICE_OF_OBJECT(number), count) == count;
}

/* The jobs database takes each task for a job. Where another provider knows better, it wins. */
static void fold_tasks(struct arena *arena, struct job_refs *mentions)
{
    struct map tasks = { 0 };
    for (size_t i = 0; i < mentions->count; i++)
        if (mentions->items[i].raw_number != mentions->items[i].number)
            map_intern(arena, &tasks, SLICE_OF_OBJECT(mentions->items[i].raw_number), i);
    vec_each(struct job_ref, mention, mentions) {
        const size_t at = map_find(&tasks, SLICE_OF_OBJECT(mention->number));
        if (at < mentions->count && mention->number == mention->raw_number &&
            mention->at_s <= mentions->items[at].at_s + HOUR_S)
            mention->number = mentions->items[at].number;
    }
}

/* Adds the jobs that only Darshan knows. A log's id may be that of a task, whose array
 * is listed. */
static int mention_logs(struct request *req, struct job_refs *mentions, struct error *err)
{
    struct map known = { 0 };
    vec_each(const struct job_ref, mention, mentions) {
        is_new(req->arena, &known, mention->number);
        is_new(req->arena, &known, mention->raw_number);
    }
    struct names ids = { 0 };
    if (catalog_newest_jobs(req, JOBS_LISTED, &ids, err) < 0)
        return -1;

    vec_each(const char *const, id, &ids) {
        const int64_t number = slurm_id_of(*id).number;
        if (number == MISSING || !is_new(req->arena, &known, number))
            continue;
        const struct catalog_query query = catalog_ask(*id);
        struct catalog_job job = { .start_s = MISSING };
        if (catalog_find_job(req, &query, &job, err) < 0)
            return -1;
        *vec_push(req->arena, mentions) = (struct job_ref){ number, number, job.start_s };
    }
    return 0;
}

static int newest_first(const void *left, const void *right)
{
    const struct job_ref *a = left, *b = right;
    return a->at_s != b->at_s ? COMPARE(b->at_s, a->at_s) : COMPARE(b->number, a->number);
}

void job_refs_keep_newest(struct arena *arena, struct job_refs *mentions, struct job_refs *jobs)
{
    struct map seen = { 0 };
    size_t kept = 0;
    vec_sort(mentions, newest_first);
    vec_each(const struct job_ref, mention, mentions) {
        if (jobs->count < JOBS_LISTED && is_new(arena, &seen, mention->number))
            *vec_push(arena, jobs) = *mention;
        if (map_find(&seen, SLICE_OF_OBJECT(mention->number)) != MAP_ABSENT)
            mentions->items[kept++] = *mention;
    }
    mentions->count = kept;
}

static int find_newest(struct request *req, struct names *ids, struct error *err)
{
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    struct job_refs mentions = { 0 }, jobs = { 0 };
    struct fallback fallback = { req };
    for (size_t i = 0; i < providers.count; i++)
        if (providers.items[i]->newest(req, &mentions, err) < 0)
            fallback_failed(&fallback, err);
    if (mentions.count == 0) {
        const size_t before = ids->count;
        if (catalog_newest_jobs(req, JOBS_LISTED, ids, err) < 0)
            fallback_failed(&fallback, err);
        return fallback_finish(&fallback, ids->count > before, err);
    }
    fallback_finish(&fallback, true, err);
    fold_tasks(req->arena, &mentions);
    if (mention_logs(req, &mentions, err) < 0)
        request_do_without(req, err);
    job_refs_keep_newest(req->arena, &mentions, &jobs);
    vec_each(const struct job_ref, job, &jobs)
        names_add(req->arena, ids, arena_printf(req->arena, "%" PRId64, job->number));
    return 0;
}

int jobs_newest(struct request *req, struct names *ids, struct error *err)
{
    if (find_newest(req, ids, err) < 0)
        return -1;
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    for (size_t i = 0; i < providers.count; i++)
        if (providers.items[i]->listed && providers.items[i]->listed(req, ids, err) < 0)
            request_do_without(req, err);
    return 0;
}
