#include "resolvers/jobstats/jobstats.h"

#include "resolvers/files/sample_logs.h"
#include "resolvers/jobs/job.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/series/series.h"
#include "resolvers/sources/prometheus/jobs.h"

#include <math.h>

/* The sample after a job's end has the last of its traffic. */
#define LOOKAHEAD_S HOUR_S

/* Servers forget an idle job in minutes, so samples this far apart have surely missed some. */
#define LONG_GAP_S (6 * HOUR_S)

static int scrapes_exist(const struct delta_query *query, struct error *err)
{
    const struct window window = { query->window.start_s + 1,
                                   query->window.end_s + query->lookahead_s + 1 };
    if (!prometheus_has_jobs(query->req->config, query->fs))
        return 0;
    return prometheus_jobs_exist(query->req, query->fs, window, err);
}

static int deltas_exist(const struct delta_query *query, struct error *err)
{
    const int found = deltas_are_logged(query, err);
    return found ? found : scrapes_exist(query, err);
}

static int deltas_each(const struct delta_query *query, struct error *err)
{
    int found = deltas_are_logged(query, err);
    if (found)
        return found < 0 ? -1 : deltas_from_logs(query, err);
    found = scrapes_exist(query, err);
    return found <= 0 ? found : deltas_from_prometheus(query, err);
}

/* Sums by Lustre's id. */
struct load_sums {
    struct arena *arena;
    struct map ids;
    VEC(struct job_delta) by_id;
    struct job_load total;
    unsigned roles;    /* a bit for each that was sampled */
    struct window gap; /* the longest between two samples of a target */
};

static void add_load(struct load_sums *sums, const struct job_delta *job_delta)
{
    const size_t i =
        map_intern(sums->arena, &sums->ids, slice_of(job_delta->id), sums->by_id.count);
    if (i == sums->by_id.count)
        vec_push(sums->arena, &sums->by_id)->id = arena_strdup(sums->arena, job_delta->id);
    job_load_add(&sums->by_id.items[i].load, &job_delta->load);
    job_load_add(&sums->total, &job_delta->load);
}

static void add_delta(void *context, const struct target_delta *delta)
{
    struct load_sums *sums = context;
    sums->roles |= 1U << delta->role;
    if (delta->since_s != MISSING &&
        delta->at_s - delta->since_s > sums->gap.end_s - sums->gap.start_s)
        sums->gap = (struct window){ delta->since_s, delta->at_s };
    vec_each(const struct job_delta, job_delta, &delta->jobs)
        add_load(sums, job_delta);
}

/* An MDT has bytes of its own where small files are kept on it, and those are shown. */
static void mark_unsampled(struct job_load *load, unsigned roles)
{
    if (!(roles & 1U << TARGET_METADATA))
        load->metadata_ops = MISSING;
    if (roles & 1U << TARGET_DATA)
        return;
    load->other_ops = MISSING;
    if (job_load_bytes(load) == 0)
        load->read_bytes = load->write_bytes = load->read_ops = load->write_ops = MISSING;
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

static void load_runs(struct request *req, struct window window, struct run_table *table)
{
    struct error err;
    window.start_s -= LOOKAHEAD_S;
    if (jobs_have_scheduler(req) && jobs_overlapping(req, window, &table->runs, &err) < 0)
        request_do_without(req, &err);
    for (size_t i = table->runs.count; i-- > 0;) {
        map_intern(req->arena, &table->run_positions, slice_of(table->runs.items[i].raw_id), i);
        map_intern(req->arena, &table->run_positions, slice_of(table->runs.items[i].id), i);
    }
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

/* `table` may be NULL, to go by the text alone and name no user. */
static struct jobstats_entry identify(struct request *req, const struct run_table *table,
                                      const char *id)
{
    const struct job_stats_owner owner = job_stats_owner(id);
    const struct slice jobid = job_named(req, req->arena, owner.name);
    struct jobstats_entry entry = { id, jobid.size > 0 };
    if (entry.is_job)
        entry.jobid = slice_dup(req->arena, jobid);
    if (!table)
        return entry;

    const size_t i = entry.is_job ? map_find(&table->run_positions, jobid) : MAP_ABSENT;
    const struct job_record *run = i < table->runs.count ? &table->runs.items[i] : NULL;
    if (run)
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
        const struct jobstats_entry who = identify(req, table, sum->id);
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

int jobstats_exists(struct request *req, const char *fs, struct window window, struct error *err)
{
    return deltas_exist(&(struct delta_query){ req, fs, window }, err);
}

int jobstats_rank(struct request *req, const char *fs, struct window window,
                  struct jobstats_ranking *ranking, struct error *err)
{
    struct load_sums sums = { req->arena };
    const int found =
        deltas_each(&(struct delta_query){ req, fs, window, 0, add_delta, &sums }, err);
    if (found <= 0)
        return found;
    if (sums.gap.end_s - sums.gap.start_s > LONG_GAP_S)
        request_note(req, "%s: no job_stats from %s to %s, so jobs that ended then are left out",
                     fs, time_text(sums.gap.start_s, TIME_ISO).text,
                     time_text(sums.gap.end_s, TIME_ISO).text);
    struct run_table table = { 0 };
    if (sums.by_id.count)
        load_runs(req, window, &table);
    rank_jobs(req, &sums, &table, ranking);
    return 1;
}

/* One job's deltas and everyone else's, on one file system. */
struct usage_builder {
    struct request *req;
    const struct map *own_ids;
    struct jobstats_usage usage;
    struct load_sums others;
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
        vec_push(builder->others.arena, &usage->steps)->start_s = delta->since_s;
        builder->step_opened_s = delta->at_s;
    }
    struct jobstats_step *step = &usage->steps.items[usage->steps.count - 1];
    step->end_s = delta->at_s;
    return step;
}

/* An id that is already among the others' is not parsed again. */
static bool is_own_id(const struct usage_builder *builder, const char *id)
{
    AUTO_ARENA struct arena scratch = { 0 };
    return map_find(&builder->others.ids, slice_of(id)) == MAP_ABSENT &&
           map_find(builder->own_ids,
                    job_named(builder->req, &scratch, job_stats_owner(id).name)) != MAP_ABSENT;
}

static void add_usage_delta(void *context, const struct target_delta *delta)
{
    struct usage_builder *builder = context;
    struct jobstats_step *step = step_for(builder, delta);
    builder->others.roles |= 1U << delta->role;
    vec_each(const struct job_delta, job_delta, &delta->jobs) {
        if (is_own_id(builder, job_delta->id)) {
            job_load_add(&step->own, &job_delta->load);
            job_load_add(&builder->usage.own, &job_delta->load);
            builder->saw_job = true;
        } else {
            job_load_add(&step->others, &job_delta->load);
            add_load(&builder->others, job_delta);
        }
    }
}

static struct jobstats_usage finish_usage(const struct usage_builder *builder)
{
    struct jobstats_usage usage = builder->usage;
    const double own = (double)job_load_bytes(&usage.own);
    const double others = (double)job_load_bytes(&builder->others.total);
    usage.others_pct = own + others > 0 ? 100 * others / (own + others) : (double)NAN;

    struct jobstats_ranking ranking;
    rank_jobs(builder->req, &builder->others, NULL, &ranking);
    usage.others = ranking.total;
    usage.neighbours.items = ranking.entries.items;
    usage.neighbours.count = usage.neighbours.capacity = ranking.entries.count;
    mark_unsampled(&usage.own, builder->others.roles);
    vec_each(struct jobstats_step, step, &usage.steps) {
        mark_unsampled(&step->own, builder->others.roles);
        mark_unsampled(&step->others, builder->others.roles);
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

int jobstats_of_job(struct request *req, const struct job *job, struct jobstats_usages *usages,
                    struct error *err)
{
    struct delta_query query;
    struct names filesystems = { 0 };
    if (start_query(req, job, INDEX_ALL_SAMPLES, &query, &filesystems, err) < 0)
        return -1;

    const struct map own_ids = ids_of(req->arena, job);
    bool has_samples = false;
    for (size_t i = 0; i < filesystems.count; i++) {
        struct usage_builder builder = { req, &own_ids, { filesystems.items[i] }, { req->arena } };
        const struct delta_query on_fs = {
            req, filesystems.items[i], query.window, query.lookahead_s, add_usage_delta, &builder
        };
        const int found = deltas_each(&on_fs, err);
        if (found < 0)
            return -1;
        has_samples |= found;
        if (builder.saw_job)
            *vec_push(req->arena, usages) = finish_usage(&builder);
    }
    vec_sort(usages, compare_usages);
    return has_samples;
}
