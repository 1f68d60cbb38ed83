/* Many jobs: those of a window, and what the listings show. */
#include "resolvers/jobs/job.h"

#include "resolvers/catalog/catalog.h"
#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/snapshot.h"
#include "resolvers/request/fallback.h"

#include <inttypes.h>

bool jobs_have_scheduler(struct request *req)
{
    return job_providers(req, JOB_ASK_FACTS).count > 0;
}

int job_provider_runs(struct request *req, const struct job_provider *provider, const char *system,
                      struct window window, struct job_records *runs, struct error *err)
{
    struct job_records records = { 0 };
    if (provider->runs(provider, req, system, window, &records, err) < 0)
        return -1;
    job_records_deduplicate(req->arena, &records);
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
struct provider_runs {
    struct job_providers providers;
    struct job_records *runs; /* for each provider */
};

/* One provider's failure is passed over only if another has some runs. */
static int ask_all_providers(struct request *req, struct window window,
                             struct provider_runs *answers, struct error *err)
{
    *answers = (struct provider_runs){ job_providers(req, JOB_ASK_FACTS) };
    answers->runs = arena_array(req->arena, struct job_records, answers->providers.count + 1);
    struct fallback fallback = { req };
    bool has_runs = false;
    for (size_t i = 0; i < answers->providers.count; i++) {
        if (job_provider_runs(req, answers->providers.items[i], NULL, window, &answers->runs[i],
                              err) < 0)
            fallback_failed(&fallback, err);
        has_runs |= answers->runs[i].count > 0;
    }
    return fallback_finish(&fallback, has_runs, err);
}

/* Whether an earlier provider gave this run. `seen` leads from a raw id to one of its runs. */
static bool is_repeated(const struct map *seen, const struct job_records *runs,
                        const struct job_record *run)
{
    const size_t at = map_find(seen, slice_of(run->raw_id));
    if (at == MAP_ABSENT)
        return false;
    const char *system = runs->items[at].system;
    return !system || !run->system || strcmp(system, run->system) == 0;
}

int jobs_overlapping(struct request *req, struct window window, struct job_records *runs,
                     struct error *err)
{
    struct provider_runs answers;
    if (ask_all_providers(req, window, &answers, err) < 0)
        return -1;

    struct map seen = { 0 };
    for (size_t i = 0, mapped = runs->count; i < answers.providers.count; i++) {
        for (; mapped < runs->count && answers.runs[i].count > 0; mapped++)
            map_intern(req->arena, &seen, slice_of(runs->items[mapped].raw_id), mapped);
        vec_each(const struct job_record, run, &answers.runs[i])
            if (!is_repeated(&seen, runs, run))
                *vec_push(req->arena, runs) = *run;
    }
    vec_sort(runs, job_records_by_start);
    return 0;
}

int jobs_days(struct request *req, struct days *days, struct error *err)
{
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    vec_each(const struct job_provider *const, provider, &providers)
        if ((*provider)->days(*provider, req, days, err) < 0)
            request_do_without(req, err);
    days_sort_unique(days);
    return 0;
}

int jobs_users(struct request *req, struct names *users, struct error *err)
{
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    vec_each(const struct job_provider *const, provider, &providers)
        if ((*provider)->users && (*provider)->users(*provider, req, users, err) < 0)
            request_do_without(req, err);
    names_sort_unique(users);
    return 0;
}

/* The newest jobs. */

/* The jobs database lists each task as a job. Where another provider knows the task's array, the
 * array is listed instead. */
static void fold_tasks(struct arena *arena, struct job_refs *refs)
{
    struct map tasks = { 0 };
    for (size_t i = 0; i < refs->count; i++)
        if (refs->items[i].raw_number != refs->items[i].number)
            map_intern(arena, &tasks, SLICE_OF_OBJECT(refs->items[i].raw_number), i);
    vec_each(struct job_ref, ref, refs) {
        const size_t at = map_find(&tasks, SLICE_OF_OBJECT(ref->number));
        if (at < refs->count && ref->number == ref->raw_number &&
            ref->at_s <= refs->items[at].at_s + HOUR_S)
            ref->number = refs->items[at].number;
    }
}

/* Adds the jobs that only Darshan knows. A log's id may be that of a task, whose array
 * is listed. */
static int add_logged_jobs(struct request *req, struct job_refs *refs, struct error *err)
{
    struct map known = { 0 };
    vec_each(const struct job_ref, ref, refs) {
        map_add(req->arena, &known, SLICE_OF_OBJECT(ref->number));
        map_add(req->arena, &known, SLICE_OF_OBJECT(ref->raw_number));
    }
    struct names ids = { 0 };
    if (catalog_newest_jobs(req, JOBS_LISTED, &ids, err) < 0)
        return -1;

    vec_each(const char *const, id, &ids) {
        const int64_t number = job_id_of(*id).number;
        if (number == MISSING || !map_add(req->arena, &known, SLICE_OF_OBJECT(number)))
            continue;
        const struct catalog_query query = catalog_query_for(*id);
        struct catalog_job job = { .start_s = MISSING };
        if (catalog_find_job(req, &query, &job, err) < 0)
            return -1;
        *vec_push(req->arena, refs) = (struct job_ref){ number, number, job.start_s };
    }
    return 0;
}

static int newest_first(const void *left, const void *right)
{
    const struct job_ref *a = left, *b = right;
    return a->at_s != b->at_s ? COMPARE(b->at_s, a->at_s) : COMPARE(b->number, a->number);
}

void job_refs_keep_newest(struct arena *arena, struct job_refs *refs, struct job_refs *jobs)
{
    struct map seen = { 0 };
    size_t kept = 0;
    vec_sort(refs, newest_first);
    vec_each(const struct job_ref, ref, refs) {
        if (jobs->count < JOBS_LISTED && map_add(arena, &seen, SLICE_OF_OBJECT(ref->number)))
            *vec_push(arena, jobs) = *ref;
        if (map_find(&seen, SLICE_OF_OBJECT(ref->number)) != MAP_ABSENT)
            refs->items[kept++] = *ref;
    }
    refs->count = kept;
}

static int find_newest(struct request *req, struct names *ids, struct error *err)
{
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    struct job_refs refs = { 0 }, jobs = { 0 };
    struct fallback fallback = { req };
    vec_each(const struct job_provider *const, provider, &providers)
        if ((*provider)->newest(*provider, req, &refs, err) < 0)
            fallback_failed(&fallback, err);
    if (refs.count == 0) {
        const size_t before = ids->count;
        if (catalog_newest_jobs(req, JOBS_LISTED, ids, err) < 0)
            fallback_failed(&fallback, err);
        return fallback_finish(&fallback, ids->count > before, err);
    }
    fallback_finish(&fallback, true, err);
    fold_tasks(req->arena, &refs);
    if (add_logged_jobs(req, &refs, err) < 0)
        request_do_without(req, err);
    job_refs_keep_newest(req->arena, &refs, &jobs);
    vec_each(const struct job_ref, job, &jobs)
        names_add(req->arena, ids, arena_printf(req->arena, "%" PRId64, job->number));
    return 0;
}

int jobs_newest(struct request *req, struct names *ids, struct error *err)
{
    if (find_newest(req, ids, err) < 0)
        return -1;
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    vec_each(const struct job_provider *const, provider, &providers)
        if ((*provider)->listed && (*provider)->listed(req, ids, err) < 0)
            request_do_without(req, err);
    return 0;
}
