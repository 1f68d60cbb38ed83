/* Many jobs: those of a window, and what the listings show. */
#include "resolvers/jobs/job.h"

#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/log_ids.h"
#include "resolvers/jobs/pack.h"
#include "resolvers/jobs/questions.h"
#include "resolvers/jobs/running.h"
#include "resolvers/jobs/stream.h"

#include <inttypes.h>

bool jobs_have_scheduler(struct request *req)
{
    return job_providers(req, JOB_ASK_FACTS).count > 0;
}

bool jobs_are_matched_by_time(struct request *req)
{
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    vec_each(const struct job_provider *const, provider, &providers)
        if ((*provider)->logged_as != JOB_LOGGED_AS_RAW_ID)
            return true;
    return false;
}

static bool meets_criteria(const struct job_criteria *criteria, const struct job_record *run)
{
    const uint32_t number = (uint32_t)criteria->number;
    return (criteria->uid != MISSING && run->uid == criteria->uid) ||
           (criteria->user && job_texts_compare(run->user, criteria->user) == 0) ||
           (criteria->number != MISSING && ((uint32_t)job_id_of(run->id).number == number ||
                                            job_id_of(run->raw_id).number == criteria->number));
}

/* `criteria` may be NULL. */
static int collect_runs(struct request *req, struct job_providers providers,
                        const struct job_selection *selection, const struct job_criteria *criteria,
                        struct job_records *runs, struct error *err)
{
    AUTO_JOB_STREAM struct job_stream stream = { 0 };
    int more = job_stream_open_among(&stream, req, providers, selection, err);
    while (more >= 0 && (more = job_stream_next(&stream, err)) > 0)
        vec_each(const struct job_record, run, &stream.runs)
            if (!criteria || meets_criteria(criteria, run))
                *vec_push(req->arena, runs) = job_record_copy(req->arena, run);
    return more;
}

int job_provider_runs(struct request *req, const struct job_provider *provider, const char *system,
                      struct window window, struct job_records *runs, struct error *err)
{
    return collect_runs(req, (struct job_providers){ &provider, 1, 1 },
                        &(struct job_selection){ window, system }, NULL, runs, err);
}

static int answer_runs(struct request *req, const struct job_selection *selection,
                       const struct job_criteria *criteria, void *result, uint64_t *digest,
                       struct error *err)
{
    struct job_records *runs = result ? result : &(struct job_records){ 0 };
    if (collect_runs(req, job_providers(req, JOB_ASK_FACTS), selection, criteria, runs, err) < 0)
        return -1;
    vec_sort(runs, job_records_by_start);

    /* Or any answer would change for as long as one of these jobs runs. */
    vec_each(struct job_record, run, runs)
        run->elapsed_s = run->end_s == MISSING ? MISSING : run->elapsed_s;
    *digest = job_records_digest(runs, *digest);
    return 0;
}

int jobs_answer_overlapping(struct request *req, const struct lookup *lookup, void *result,
                            uint64_t *digest, struct error *err)
{
    const struct job_selection selection = { { lookup->numbers[0], lookup->numbers[1] } };
    return answer_runs(req, &selection, NULL, result, digest, err);
}

int jobs_overlapping(struct request *req, struct window window, struct job_records *runs,
                     struct error *err)
{
    const struct lookup lookup = { JOBS_ASK_OVERLAPPING, { window.start_s, window.end_s } };
    return request_lookup(req, &jobs_source, &lookup, runs, err);
}

/* A provider selects by name. It finds the runs that have only a uid if that is the name's. */
int jobs_answer_matching(struct request *req, const struct lookup *lookup, void *result,
                         uint64_t *digest, struct error *err)
{
    const int64_t *numbers = lookup->numbers;
    struct job_criteria criteria = {
        { numbers[0], numbers[1] }, lookup->texts[0], numbers[2], numbers[3]
    };
    const bool is_narrow = criteria.uid == MISSING ||
                           (criteria.user && request_uid(req, criteria.user) == criteria.uid);
    const struct job_selection selection = {
        criteria.window, .is_narrow = is_narrow, .user = criteria.user,
        .numbers = { &criteria.number, criteria.number != MISSING }
    };
    return answer_runs(req, &selection, &criteria, result, digest, err);
}

int jobs_matching(struct request *req, const struct job_criteria *criteria,
                  struct job_records *runs, struct error *err)
{
    const struct lookup lookup = {
        JOBS_ASK_MATCHING,
        { criteria->window.start_s, criteria->window.end_s, criteria->uid, criteria->number },
        { criteria->user },
    };
    return request_lookup(req, &jobs_source, &lookup, runs, err);
}

bool jobs_surely_ran(struct request *req, struct window window)
{
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    struct error ignored; /* asking for the runs reports it */
    vec_each(const struct job_provider *const, provider, &providers)
        if ((*provider)->has_runs && (*provider)->has_runs(*provider, req, window, &ignored) > 0)
            return true;
    return false;
}

static void add_days(struct request *req, bool only_last, struct days *days, struct error *err)
{
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    vec_each(const struct job_provider *const, provider, &providers) {
        job_days_fn *find =
            only_last && (*provider)->last_days ? (*provider)->last_days : (*provider)->days;
        if (find(*provider, req, days, err) < 0)
            request_do_without(req, err);
    }
    days_sort_unique(days);
}

int jobs_days(struct request *req, struct days *days, struct error *err)
{
    add_days(req, false, days, err);
    return 0;
}

int jobs_user_days(struct request *req, const char *user, int32_t count, struct days *days,
                   struct error *err)
{
    struct days known = { 0 };
    add_days(req, true, &known, err);
    if (known.count == 0)
        return 0;
    const int32_t end = known.items[known.count - 1] + 1;
    const struct job_selection selection = { { day_start_s(end - count), day_start_s(end) },
                                             .is_narrow = true,
                                             .user = user };
    const int64_t uid = request_uid(req, user);
    AUTO_JOB_STREAM struct job_stream stream = { 0 };
    int more = job_stream_open(&stream, req, &selection, err);
    while (more >= 0 && (more = job_stream_next(&stream, err)) > 0)
        vec_each(const struct job_record, run, &stream.runs)
            if (run->user ? strcmp(run->user, user) == 0 : uid != MISSING && run->uid == uid)
                days_add(req->arena, days, day_of(run->start_s));
    return more;
}

bool jobs_have_user(struct request *req, const char *user)
{
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    vec_each(const struct job_provider *const, provider, &providers) {
        struct error err;
        const int found =
            (*provider)->has_user ? (*provider)->has_user(*provider, req, user, &err) : 0;
        if (found < 0)
            request_do_without(req, &err);
        if (found > 0)
            return true;
    }
    return false;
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

/* When the last of the jobs that are listed began, if there are enough to fill the listing. */
static int64_t listed_since_s(struct arena *arena, struct job_refs *refs)
{
    struct job_refs jobs = { 0 };
    job_refs_keep_newest(arena, refs, &jobs);
    return jobs.count == JOBS_LISTED ? jobs.items[JOBS_LISTED - 1].at_s : MISSING;
}

/* Adds the jobs of `logged` that have a log which is of no scheduler's job. */
static int add_unmatched_jobs(struct request *req, const struct catalog_jobs *logged,
                              struct job_refs *refs, struct error *err)
{
    const int64_t since_s = listed_since_s(req->arena, refs);
    struct catalog_logs logs = { 0 };
    VEC(struct job_ref) job_of_log = { 0 };
    vec_each(const struct catalog_job, job, logged) {
        const struct catalog_logs *own = job->logs.count > 0 ? &job->logs : &job->indexed;
        const int64_t number = job_id_of(job->id).number;
        for (size_t i = 0; i < own->count && job->start_s >= since_s; i++) {
            *vec_push(req->arena, &logs) = own->items[i];
            *vec_push(req->arena, &job_of_log) = (struct job_ref){ number, number, job->start_s };
        }
    }
    struct log_matcher matcher = log_matcher_new(req, &logs);
    if (logs_match(&matcher, err) < 0)
        return -1;
    for (size_t i = 0; i < job_of_log.count; i++)
        if (!log_match_has_job(&matcher.matches[i]))
            *vec_push(req->arena, refs) = job_of_log.items[i];
    return 0;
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

    struct catalog_jobs doubted = { 0 };
    vec_each(const char *const, id, &ids) {
        const int64_t number = job_id_of(*id).number;
        if (number == MISSING || !map_add(req->arena, &known, SLICE_OF_OBJECT(number)))
            continue;
        const struct catalog_query query = catalog_query_for(*id);
        struct catalog_job job = { .start_s = MISSING };
        if (catalog_find_job(req, &query, &job, err) < 0)
            return -1;
        if (job.id && jobs_are_matched_by_time(req))
            *vec_push(req->arena, &doubted) = job;
        else
            *vec_push(req->arena, refs) = (struct job_ref){ number, number, job.start_s };
    }
    return doubted.count > 0 ? add_unmatched_jobs(req, &doubted, refs, err) : 0;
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

void jobs_were_listed(struct request *req, const struct names *ids)
{
    struct error err;
    const struct job_providers providers = job_providers(req, JOB_ASK_FACTS);
    vec_each(const struct job_provider *const, provider, &providers)
        if ((*provider)->listed && (*provider)->listed(req, ids, &err) < 0)
            request_do_without(req, &err);
}

int jobs_newest(struct request *req, struct names *ids, struct error *err)
{
    if (find_newest(req, ids, err) < 0)
        return -1;
    jobs_were_listed(req, ids);
    return 0;
}
