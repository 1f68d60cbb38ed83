/* What the servers saw of one job. */
#include "resolvers/jobs/assemble.h"
#include "resolvers/jobstats/owners.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/series/series.h"

#include <inttypes.h>
#include <math.h>

/* The sample after a job's end has the last of its traffic. */
#define LOOKAHEAD_S HOUR_S

/* How one job is told from others in Lustre's ids. */
struct own_ids {
    const struct job *job;
    struct map ids;
    int64_t array; /* the number of a job whose tasks all have that, or else MISSING */

    /* For one task of such a job. */
    struct window near;        /* the time in which others matter */
    struct job_records tasks;  /* runs that are yet to be added to `shared` */
    VEC(struct window) shared; /* when other tasks ran */
};

/* One job's deltas and everyone else's, on one file system. */
struct usage_builder {
    struct request *req;
    struct own_ids *own;
    const struct jobid_name *pattern; /* of Lustre's ids */
    struct jobstats_usage usage;
    unsigned roles;     /* a bit for each that was sampled */
    struct map targets; /* positions in the usage's */
    struct round round;
    bool saw_job, saw_shared;
};

static struct jobstats_step *step_for(struct usage_builder *builder,
                                      const struct target_delta *delta)
{
    struct jobstats_usage *usage = &builder->usage;
    if (delta_opens_round(delta, &builder->round))
        vec_push(builder->req->arena, &usage->steps)->start_s = delta->since_s;
    struct jobstats_step *step = &usage->steps.items[usage->steps.count - 1];
    step->end_s = delta->at_s;
    return step;
}

/* The job's id that `id` spells, or one with the number MISSING. */
static struct job_id own_job_id(const struct usage_builder *builder, const char *id)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct job_id job = owner_of_id(builder->req->config, &scratch, builder->pattern, id).job;
    const struct job_records *runs = &builder->own->job->runs;
    const bool is_own = job.number != MISSING &&
                        (job.number == builder->own->array ||
                         map_find(&builder->own->ids, job.text) != MAP_ABSENT) &&
                        (runs->count == 0 || job_id_fits_server(&job, runs->items->server));
    return (struct job_id){ .kind = job.kind, .number = is_own ? job.number : MISSING };
}

static bool is_own_id(void *builder, const char *id)
{
    return own_job_id(builder, id).number != MISSING;
}

/* Most sites' ids name the task, and then an array of any size is never gone through. */
static void find_shared_times(struct request *req, struct own_ids *own)
{
    const int64_t number = job_id_of(own->job->id).number;
    vec_each(const struct job_record, task, &own->tasks)
        if (job_record_overlaps(task, own->near, req->now_s) &&
            strcmp(task->id, own->job->id) != 0 && job_id_of(task->id).number == number)
            *vec_push(req->arena, &own->shared) =
                (struct window){ task->start_s, job_record_until_s(task, req->now_s) };
    own->tasks.count = 0;
}

static bool is_shared(struct request *req, struct own_ids *own, const struct target_delta *delta)
{
    find_shared_times(req, own);
    vec_each(const struct window, shared, &own->shared)
        if (window_overlaps(*shared, (struct window){ delta->since_s, delta->at_s }))
            return true;
    return false;
}

static void add_target_use(struct usage_builder *builder, const struct target_delta *delta,
                           const struct job_load *load)
{
    struct arena *arena = builder->req->arena;
    const uint32_t number = delta_target_number(delta);
    const size_t count = builder->usage.targets.count;
    const size_t i = map_intern(arena, &builder->targets, SLICE_OF_OBJECT(number), count);
    if (i == count)
        *vec_push(arena, &builder->usage.targets) =
            (struct target_use){ delta->role, delta->index };
    job_load_add(&builder->usage.targets.items[i].load, load);
}

static void add_usage_delta(void *context, const struct target_delta *delta)
{
    struct usage_builder *builder = context;
    struct jobstats_step *step = step_for(builder, delta);
    struct job_load others = delta->total;
    builder->roles |= 1U << delta->role;
    vec_each(const struct job_delta, job_delta, &delta->jobs) {
        const struct job_id id = own_job_id(builder, job_delta->id);
        if (id.number == MISSING)
            continue;
        job_load_subtract(&others, &job_delta->load);
        if (id.kind == JOB_ID_PLAIN && is_shared(builder->req, builder->own, delta)) {
            builder->saw_shared = step->is_shared = true;
            continue;
        }
        job_load_add(&step->own, &job_delta->load);
        job_load_add(&builder->usage.own, &job_delta->load);
        if (!delta->is_unnamed)
            add_target_use(builder, delta, &job_delta->load);
        builder->saw_job = true;
    }
    job_load_add(&step->others, &others);
    job_load_add(&builder->usage.others, &others);
}

static struct jobstats_usage finish_usage(const struct usage_builder *builder)
{
    struct jobstats_usage usage = builder->usage;
    const double own = (double)job_load_bytes(&usage.own);
    const double others = (double)job_load_bytes(&usage.others);
    usage.others_pct = own + others > 0 ? 100 * others / (own + others) : (double)NAN;

    job_load_mark_unsampled(&usage.own, builder->roles);
    job_load_mark_unsampled(&usage.others, builder->roles);
    vec_each(struct jobstats_step, step, &usage.steps) {
        if (step->is_shared)
            step->own = (struct job_load){ 0 };
        job_load_mark_unsampled(&step->own, step->is_shared ? 0 : builder->roles);
        job_load_mark_unsampled(&step->others, builder->roles);
    }
    return usage;
}

static int compare_usages(const void *left, const void *right)
{
    const struct jobstats_usage *a = left, *b = right;
    const int order = job_load_compare(&a->own, &b->own);
    return order ? order : strcmp(a->fs, b->fs);
}

static int find_other_tasks(struct request *req, struct window window, struct own_ids *own,
                            struct error *err)
{
    own->near = (struct window){ window.start_s - LOOKAHEAD_S, window.end_s + LOOKAHEAD_S };
    if (own->job->array) {
        own->tasks = own->job->array->runs;
        return 0;
    }
    const struct job_criteria same_number = { own->near, NULL, MISSING,
                                              job_id_of(own->job->id).number };
    return jobs_matching(req, &same_number, &own->tasks, err);
}

static int find_own_ids(struct request *req, const struct job *job, struct window window,
                        struct own_ids *own, struct error *err)
{
    const struct job_id id = job_id_of(job->id);
    const bool shares_number =
        job->runs.count > 0 && job->runs.items->logged_as == JOB_LOGGED_AS_NUMBER;
    *own = (struct own_ids){ job, .array = MISSING };
    if (shares_number && id.kind == JOB_ID_PLAIN) {
        own->array = id.number;
        return 0;
    }
    map_add(req->arena, &own->ids, slice_of(job->id));
    for (size_t i = 0; i < job->raw_ids.count; i++)
        map_add(req->arena, &own->ids, slice_of(job->raw_ids.items[i]));
    vec_each(const struct job_record, run, &job->runs)
        map_add(req->arena, &own->ids, slice_of(run->id));
    return shares_number ? find_other_tasks(req, window, own, err) : 0;
}

/* The file systems that may have job_stats, which are none if the job has not started. */
static int start_query(struct request *req, const struct job *job, enum index_depth depth,
                       struct delta_query *query, struct names *filesystems, struct error *err)
{
    *query = (struct delta_query){ req, .lookahead_s = LOOKAHEAD_S };
    if (!job_window(req, job, &query->window))
        return 0;
    series_filesystems(req->config, req->arena, filesystems);
    const struct sample_logs logs = jobstats_logs(req, NULL);
    return sample_logs_filesystems_in(&logs, query->window, depth, filesystems, err);
}

int jobstats_cover_job(struct request *req, const struct job *job, struct error *err)
{
    struct delta_query query;
    struct names filesystems = { 0 };
    int found = start_query(req, job, INDEX_FIRST_SAMPLE, &query, &filesystems, err);
    for (size_t i = 0; i < filesystems.count && found == 0; i++) {
        query.fs = filesystems.items[i];
        found = deltas_exist(&query, err);
    }
    return found;
}

static int find_usages(struct request *req, const struct job *job, struct jobstats_usages *usages,
                       struct error *err)
{
    struct delta_query query;
    struct names filesystems = { 0 };
    struct own_ids own_ids;
    if (start_query(req, job, INDEX_ALL_SAMPLES, &query, &filesystems, err) < 0 ||
        (filesystems.count > 0 && find_own_ids(req, job, query.window, &own_ids, err) < 0))
        return -1;

    bool has_samples = false;
    for (size_t i = 0; i < filesystems.count; i++) {
        const char *fs = filesystems.items[i];
        struct usage_builder builder = {
            req, &own_ids, jobstats_jobid_name(req->config, fs), { fs }
        };
        struct gap_finder gaps =
            gap_finder_start(req->arena, query.window, query.lookahead_s, req->now_s);
        const struct delta_query on_fs = {
            req, fs, query.window, query.lookahead_s, add_usage_delta, &builder, &gaps, is_own_id
        };
        const int found = deltas_each(&on_fs, err);
        if (found < 0)
            return -1;
        has_samples |= found;
        const int64_t unsized_ops =
            builder.usage.own.unsized_ops | builder.usage.others.unsized_ops;
        struct names notes = { 0 };
        if (builder.saw_shared)
            names_add(req->arena, &notes,
                      "the load is ambiguous and left out wherever another task of the array ran "
                      "too, since Lustre counts them as one; the whole array has it");
        builder.usage.notes = deltas_notes(&gaps, unsized_ops, notes);
        if (builder.usage.notes)
            names_add(req->arena, &usages->notes,
                      arena_printf(req->arena, "on %s, %s", fs, builder.usage.notes));
        if (builder.saw_job)
            *vec_push(req->arena, usages) = finish_usage(&builder);
    }
    const struct job_id id = job_id_of(job->id);
    if (id.kind == JOB_ID_COMPONENT)
        names_add(req->arena, &usages->notes,
                  arena_printf(req->arena, "Lustre counts all the components of job %lld as one",
                               (long long)id.number));
    vec_sort(usages, compare_usages);
    return has_samples;
}

struct known_usages {
    int found;
    struct jobstats_usages usages;
};

/* Several parts of one report ask about the same job and time. */
int jobstats_of_job(struct request *req, const struct job *job, struct jobstats_usages *usages,
                    struct error *err)
{
    void **slot =
        request_local(req, arena_printf(req->arena, "job_stats %" PRId64 " %" PRId64 " %s",
                                        job->start_s, job->end_s, job->id));
    if (!*slot) {
        struct known_usages *fresh = arena_new(req->arena, struct known_usages);
        if ((fresh->found = find_usages(req, job, &fresh->usages, err)) < 0)
            return -1;
        *slot = fresh;
    }
    const struct known_usages *known = *slot;
    *usages = known->usages;
    return known->found;
}
