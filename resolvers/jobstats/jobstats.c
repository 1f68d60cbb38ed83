#include "resolvers/jobstats/jobstats.h"

#include "resolvers/files/dated_name.h"
#include "resolvers/files/sample_logs.h"
#include "resolvers/jobs/job.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/series/series.h"
#include "resolvers/sources/prometheus/jobs.h"

#include <inttypes.h>
#include <math.h>

/* The sample after a job's end has the last of its traffic. */
#define LOOKAHEAD_S HOUR_S

/* A window without a sample gets a nearby interval if the two lie within this time. */
#define NEAREST_S (90 * MINUTE_S)

/* Sums by Lustre's id. */
struct load_sums {
    struct arena *arena;
    const struct jobid_name *pattern; /* of the ids */
    struct map ids;
    VEC(struct job_delta) by_id;
    struct job_load total;
    unsigned roles; /* a bit for each that was sampled */
};

static void add_load(struct load_sums *sums, const struct job_delta *job_delta)
{
    const size_t i =
        map_intern(sums->arena, &sums->ids, slice_of(job_delta->id), sums->by_id.count);
    if (i == sums->by_id.count)
        vec_push(sums->arena, &sums->by_id)->id = arena_strdup(sums->arena, job_delta->id);
    job_load_add(&sums->by_id.items[i].load, &job_delta->load);
}

static void add_delta(void *context, const struct target_delta *delta)
{
    struct load_sums *sums = context;
    sums->roles |= 1U << delta->role;
    job_load_add(&sums->total, &delta->total);
    vec_each(const struct job_delta, job_delta, &delta->jobs)
        add_load(sums, job_delta);
}

/* An MDT has requests and bytes of its own where small files are kept on it, and those are shown.
 */
static void mark_unsampled(struct job_load *load, unsigned roles)
{
    const bool has_osts = roles & 1U << TARGET_DATA;
    if (!(roles & 1U << TARGET_METADATA))
        load->metadata_ops = MISSING;
    if (!has_osts)
        load->other_ops = MISSING;
    if (job_load_bytes(load) != 0)
        return;
    if (!has_osts || load->unsized_ops)
        load->read_bytes = load->write_bytes = MISSING;
    if (!has_osts && !load->unsized_ops)
        load->read_ops = load->write_ops = MISSING;
}

/* Joins `notes` to what the samples lack, or gives NULL if there is nothing to say. */
static const char *join_notes(struct gap_finder *gaps, int64_t unsized_ops, struct names notes)
{
    const char *lacking = gap_finder_describe(gaps, 0, NULL);
    if (lacking)
        names_add(gaps->arena, &notes, lacking);
    if (unsized_ops)
        names_add(gaps->arena, &notes,
                  "the exporter does not give the bytes of some requests, such as those to MDTs");
    return notes.count ? names_join(gaps->arena, &notes, "; ") : NULL;
}

static int compare_entries(const void *left, const void *right)
{
    const struct jobstats_entry *a = left, *b = right;
    const int64_t bytes_a = job_load_bytes(&a->load), bytes_b = job_load_bytes(&b->load);
    if (bytes_a != bytes_b)
        return COMPARE(bytes_b, bytes_a);
    if (a->load.metadata_ops != b->load.metadata_ops)
        return COMPARE(b->load.metadata_ops, a->load.metadata_ops);
    return strcmp(a->jobid, b->jobid);
}

/* The scheduler's runs, by either of their ids. */
struct run_table {
    struct job_records runs;
    struct map run_positions;
};

/* Returns false if the scheduler could not be asked. */
static bool load_runs(struct request *req, struct window window, struct run_table *table)
{
    struct error err;
    window.start_s -= LOOKAHEAD_S;
    const bool has_failed =
        jobs_have_scheduler(req) && jobs_overlapping(req, window, &table->runs, &err) < 0;
    if (has_failed)
        request_do_without(req, &err);
    for (size_t i = table->runs.count; i-- > 0;) {
        map_intern(req->arena, &table->run_positions, slice_of(table->runs.items[i].raw_id), i);
        map_intern(req->arena, &table->run_positions, slice_of(table->runs.items[i].id), i);
    }
    return !has_failed;
}

static const char *user_of(struct request *req, int64_t uid)
{
    const char *name = request_user_name(req, uid);
    return name || uid == MISSING ? name : arena_printf(req->arena, "%lld", (long long)uid);
}

/* The id, in the form of job_id.h, of the job that `name` stands for. Empty if it is no job's. */
static struct slice job_named(struct request *req, struct arena *arena, struct slice name)
{
    struct job_id id;
    const bool is_job = jobs_parse_id(req->config, arena, name, &id) && id.kind != JOB_ID_RANGE &&
                        !slice_is(id.text, "0");
    return is_job ? id.text : (struct slice){ 0 };
}

static struct jobstats_entry identify(struct request *req, const struct run_table *table,
                                      const struct jobid_name *pattern, const char *id)
{
    const struct job_stats_owner owner = jobid_name_owner(pattern, id);
    const struct slice jobid = job_named(req, req->arena, owner.name);
    struct jobstats_entry entry = { id, jobid.size > 0 };
    if (entry.is_job)
        entry.jobid = slice_dup(req->arena, jobid);

    const size_t i = entry.is_job ? map_find(&table->run_positions, jobid) : MAP_ABSENT;
    const struct job_record *run = i < table->runs.count ? &table->runs.items[i] : NULL;
    /* Every component of a heterogeneous job has the leader's id, so 12 is all of 12 and not 12+0.
     */
    const struct job_id run_id = job_id_of(run ? run->id : NULL);
    if (run && !(run_id.kind == JOB_ID_COMPONENT && run_id.number == job_id_of(entry.jobid).number))
        entry.jobid = run->id;
    if (run && run->user)
        entry.user = run->user;
    else
        entry.user = user_of(req, run && run->uid != MISSING ? run->uid : owner.uid);
    return entry;
}

/* One job often has several of Lustre's ids: one for each node, say. */
static void rank_jobs(struct request *req, const struct load_sums *sums,
                      const struct run_table *table, struct jobstats_ranking *ranking)
{
    struct arena *arena = sums->arena;
    struct map positions = { 0 };
    *ranking = (struct jobstats_ranking){ .total = sums->total };
    vec_each(const struct job_delta, sum, &sums->by_id) {
        const struct jobstats_entry who = identify(req, table, sums->pattern, sum->id);
        const size_t i = map_intern(arena, &positions, slice_of(who.jobid), ranking->entries.count);
        if (i >= ranking->entries.count)
            *vec_push(arena, &ranking->entries) = who;
        struct jobstats_entry *entry = &ranking->entries.items[i];
        entry->user = entry->user ? entry->user : who.user;
        names_add(arena, &entry->lustre_ids, sum->id);
        job_load_add(&entry->load, &sum->load);
    }
    vec_each(struct jobstats_entry, entry, &ranking->entries) {
        names_sort_unique(&entry->lustre_ids);
        mark_unsampled(&entry->load, sums->roles);
    }
    mark_unsampled(&ranking->total, sums->roles);
    vec_sort(&ranking->entries, compare_entries);
}

/* The time in which a sample is near enough to stand in for `window`. It may be empty. */
static struct window surroundings(const struct request *req, struct window window)
{
    if (window.start_s > req->now_s || window.end_s - window.start_s > NEAREST_S)
        return (struct window){ 0 };
    return (struct window){ window.end_s - NEAREST_S, window.start_s + NEAREST_S };
}

int jobstats_exists(struct request *req, const char *fs, struct window window, struct error *err)
{
    const struct window near = surroundings(req, window);
    const int found = deltas_exist(&(struct delta_query){ req, fs, window }, err);
    if (found || near.start_s == near.end_s)
        return found;
    return deltas_exist(&(struct delta_query){ req, fs, near }, err);
}

int jobstats_find_gaps(struct request *req, const char *fs, struct gap_finder *gaps,
                       struct error *err)
{
    /* The logs are searched back from the window, and Prometheus only if they have nothing. */
    struct delta_query query = { req, fs, gaps->window, gaps->lookahead_s, .gaps = gaps };
    const int found = deltas_exist(&query, err);
    if (found)
        return found < 0 ? -1 : deltas_each(&query, err);
    if (deltas_from_logs(&query, err) < 0)
        return -1;
    const struct window before = { gaps->window.start_s - GAPS_MEMORY_S, gaps->window.start_s };
    const int had_any =
        gaps->targets.count ? 0 : prometheus_jobs_exist(req, fs, whole_days(before), err);
    return had_any <= 0 ? had_any : deltas_from_prometheus(&query, err);
}

static int rank_window(struct request *req, const char *fs, struct window window,
                       struct names notes, struct jobstats_ranking *ranking, struct error *err)
{
    struct load_sums sums = { req->arena, jobstats_jobid_name(req->config, fs) };
    struct gap_finder gaps = gap_finder_start(req->arena, window, 0, req->now_s);
    const int found =
        deltas_each(&(struct delta_query){ req, fs, window, 0, add_delta, &sums, &gaps }, err);
    if (found <= 0)
        return found;
    struct run_table table = { 0 };
    if (sums.by_id.count && !load_runs(req, window, &table))
        names_add(req->arena, &notes,
                  "the scheduler's records could not be read, so users and tasks are not named");
    rank_jobs(req, &sums, &table, ranking);
    ranking->notes = join_notes(&gaps, sums.total.unsized_ops, notes);
    return 1;
}

int jobstats_rank(struct request *req, const char *fs, struct window window,
                  struct jobstats_ranking *ranking, struct error *err)
{
    return rank_window(req, fs, window, (struct names){ 0 }, ranking, err);
}

int jobstats_rank_nearest(struct request *req, const char *fs, struct window window,
                          struct jobstats_ranking *ranking, struct error *err)
{
    const struct window near = surroundings(req, window);
    const int found = jobstats_rank(req, fs, window, ranking, err);
    if (found || near.start_s == near.end_s)
        return found;

    struct gap_finder gaps =
        gap_finder_start(req->arena, window, near.end_s - window.end_s, req->now_s);
    if (jobstats_find_gaps(req, fs, &gaps, err) < 0)
        return -1;
    const struct window interval = gap_finder_nearest(&gaps);
    if (interval.end_s <= near.start_s)
        return 0;
    struct names notes = { 0 };
    names_add(
        req->arena, &notes,
        arena_printf(
            req->arena, "no sample falls in this window, so this is the %s, from %s to %s",
            interval.end_s > window.end_s ? "interval around it" : "newest interval before it",
            time_text(interval.start_s, TIME_ISO).text, time_text(interval.end_s, TIME_ISO).text));
    return rank_window(req, fs, interval, notes, ranking, err);
}

/* One job's deltas and everyone else's, on one file system. */
struct usage_builder {
    struct request *req;
    const struct map *own_ids;
    const struct jobid_name *pattern; /* of Lustre's ids */
    struct jobstats_usage usage;
    unsigned roles;        /* a bit for each that was sampled */
    int64_t step_opened_s; /* the time of the last step's first delta */
    bool saw_job;
};

/* Servers are not all read in the same second. A step takes one delta from each target, and so
 * ends when one of them is read again. */
static struct jobstats_step *step_for(struct usage_builder *builder,
                                      const struct target_delta *delta)
{
    struct jobstats_usage *usage = &builder->usage;
    const bool opens_step =
        delta->since_s == MISSING
            ? delta->at_s >= builder->step_opened_s + MINUTE_S
            : delta->since_s >= builder->step_opened_s && delta->at_s > builder->step_opened_s;
    if (usage->steps.count == 0 || opens_step) {
        vec_push(builder->req->arena, &usage->steps)->start_s = delta->since_s;
        builder->step_opened_s = delta->at_s;
    }
    struct jobstats_step *step = &usage->steps.items[usage->steps.count - 1];
    step->end_s = delta->at_s;
    return step;
}

static bool is_own_id(void *context, const char *id)
{
    const struct usage_builder *builder = context;
    AUTO_ARENA struct arena scratch = { 0 };
    const struct slice name = jobid_name_owner(builder->pattern, id).name;
    return map_find(builder->own_ids, job_named(builder->req, &scratch, name)) != MAP_ABSENT;
}

static void add_usage_delta(void *context, const struct target_delta *delta)
{
    struct usage_builder *builder = context;
    struct jobstats_step *step = step_for(builder, delta);
    struct job_load others = delta->total;
    builder->roles |= 1U << delta->role;
    vec_each(const struct job_delta, job_delta, &delta->jobs) {
        if (!is_own_id(builder, job_delta->id))
            continue;
        job_load_add(&step->own, &job_delta->load);
        job_load_add(&builder->usage.own, &job_delta->load);
        job_load_subtract(&others, &job_delta->load);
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

    mark_unsampled(&usage.own, builder->roles);
    mark_unsampled(&usage.others, builder->roles);
    vec_each(struct jobstats_step, step, &usage.steps) {
        mark_unsampled(&step->own, builder->roles);
        mark_unsampled(&step->others, builder->roles);
    }
    return usage;
}

static int compare_usages(const void *left, const void *right)
{
    const struct jobstats_usage *a = left, *b = right;
    return compare_entries(&(struct jobstats_entry){ a->fs, .load = a->own },
                           &(struct jobstats_entry){ b->fs, .load = b->own });
}

static struct map ids_of(struct arena *arena, const struct job *job)
{
    struct map ids = { 0 };
    map_add(arena, &ids, slice_of(job->id));
    for (size_t i = 0; i < job->raw_ids.count; i++)
        map_add(arena, &ids, slice_of(job->raw_ids.items[i]));
    vec_each(const struct job_record, run, &job->runs)
        map_add(arena, &ids, slice_of(run->id));
    return ids;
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
    if (start_query(req, job, INDEX_ALL_SAMPLES, &query, &filesystems, err) < 0)
        return -1;

    const struct map own_ids = ids_of(req->arena, job);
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
        builder.usage.notes = join_notes(&gaps, unsized_ops, (struct names){ 0 });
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
