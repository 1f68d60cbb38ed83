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
struct tally {
    struct arena *arena;
    struct map ids;
    VEC(struct job_delta) sums;
    struct job_load total;
    unsigned roles;    /* a bit for each that was sampled */
    struct window gap; /* the longest between two samples of a target */
};

static void tally_add(struct tally *tally, const struct job_delta *growth)
{
    const size_t i = map_intern(tally->arena, &tally->ids, slice_of(growth->id), tally->sums.count);
    if (i == tally->sums.count)
        vec_push(tally->arena, &tally->sums)->id = arena_strdup(tally->arena, growth->id);
    job_load_add(&tally->sums.items[i].load, &growth->load);
    job_load_add(&tally->total, &growth->load);
}

static void tally_delta(void *context, const struct target_delta *delta)
{
    struct tally *tally = context;
    tally->roles |= 1U << delta->role;
    if (delta->since_s != MISSING &&
        delta->at_s - delta->since_s > tally->gap.end_s - tally->gap.start_s)
        tally->gap = (struct window){ delta->since_s, delta->at_s };
    vec_each(const struct job_delta, growth, &delta->jobs)
        tally_add(tally, growth);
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
struct roll {
    struct request *req;
    struct job_records runs;
    struct map run_positions;
};

static void call_roll(struct roll *roll, struct window window)
{
    struct request *req = roll->req;
    struct error err;
    window.start_s -= LOOKAHEAD_S;
    if (jobs_have_scheduler(req) && jobs_overlapping(req, window, &roll->runs, &err) < 0)
        request_do_without(req, &err);
    for (size_t i = roll->runs.count; i-- > 0;) {
        map_intern(req->arena, &roll->run_positions, slice_of(roll->runs.items[i].raw_id), i);
        map_intern(req->arena, &roll->run_positions, slice_of(roll->runs.items[i].id), i);
    }
}

static const char *user_of(struct request *req, int64_t uid)
{
    const char *name = request_user_name(req, uid);
    return name || uid == MISSING ? name : arena_printf(req->arena, "%lld", (long long)uid);
}

/* `roll` may be NULL, to go by the text alone and name no user. */
static struct jobstats_entry identify(struct arena *arena, struct roll *roll, const char *id)
{
    const struct job_stats_owner owner = job_stats_owner(id);
    struct jobstats_entry entry = { id, owner.jobid.size > 0 };
    if (entry.is_job)
        entry.jobid = slice_dup(arena, owner.jobid);
    if (!roll)
        return entry;

    const size_t i = entry.is_job ? map_find(&roll->run_positions, owner.jobid) : MAP_ABSENT;
    const struct job_record *run = i < roll->runs.count ? &roll->runs.items[i] : NULL;
    if (run)
        entry.jobid = run->id;
    if (run && run->user)
        entry.user = run->user;
    else
        entry.user = user_of(roll->req, run && run->uid != MISSING ? run->uid : owner.uid);
    return entry;
}

/* One job often has several of Lustre's ids: one for each node, say. */
static void rank_tally(const struct tally *tally, struct roll *roll,
                       struct jobstats_ranking *ranking)
{
    struct arena *arena = tally->arena;
    struct map positions = { 0 };
    *ranking = (struct jobstats_ranking){ .total = tally->total };
    vec_each(const struct job_delta, sum, &tally->sums) {
        const struct jobstats_entry who = identify(arena, roll, sum->id);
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
        mark_unsampled(&entry->load, tally->roles);
    }
    mark_unsampled(&ranking->total, tally->roles);
    vec_sort(&ranking->entries, compare_entries);
}

int jobstats_exists(struct request *req, const char *fs, struct window window, struct error *err)
{
    return deltas_exist(&(struct delta_query){ req, fs, window }, err);
}

int jobstats_rank(struct request *req, const char *fs, struct window window,
                  struct jobstats_ranking *ranking, struct error *err)
{
    struct tally tally = { req->arena };
    const int found =
        deltas_each(&(struct delta_query){ req, fs, window, 0, tally_delta, &tally }, err);
    if (found <= 0)
        return found;
    if (tally.gap.end_s - tally.gap.start_s > LONG_GAP_S)
        request_note(req, "%s: no job_stats from %s to %s, so jobs that ended then are left out",
                     fs, time_text(tally.gap.start_s, TIME_ISO).text,
                     time_text(tally.gap.end_s, TIME_ISO).text);
    struct roll roll = { req };
    if (tally.sums.count)
        call_roll(&roll, window);
    rank_tally(&tally, &roll, ranking);
    return 1;
}

/* One job's postings and everyone else's, on one file system. */
struct split {
    const struct map *own_ids;
    struct jobstats_usage usage;
    struct tally others;
    int64_t step_opened_s; /* the time of the last step's first posting */
    bool saw_job;
};

/* Servers are not all read in the same second. A step takes one posting from each target, and so
 * ends when one of them is read again. */
static struct jobstats_step *step_for(struct split *split, const struct target_delta *delta)
{
    struct jobstats_usage *usage = &split->usage;
    const bool opens_step =
        delta->since_s == MISSING
            ? delta->at_s >= split->step_opened_s + MINUTE_S
            : delta->since_s >= split->step_opened_s && delta->at_s > split->step_opened_s;
    if (usage->steps.count == 0 || opens_step) {
        vec_push(split->others.arena, &usage->steps)->start_s = delta->since_s;
        split->step_opened_s = delta->at_s;
    }
    struct jobstats_step *step = &usage->steps.items[usage->steps.count - 1];
    step->end_s = delta->at_s;
    return step;
}

static void split_delta(void *context, const struct target_delta *delta)
{
    struct split *split = context;
    struct jobstats_step *step = step_for(split, delta);
    split->others.roles |= 1U << delta->role;
    vec_each(const struct job_delta, growth, &delta->jobs) {
        if (map_find(split->own_ids, job_stats_owner(growth->id).jobid) != MAP_ABSENT) {
            job_load_add(&step->own, &growth->load);
            job_load_add(&split->usage.own, &growth->load);
            split->saw_job = true;
        } else {
            job_load_add(&step->others, &growth->load);
            tally_add(&split->others, growth);
        }
    }
}

static struct jobstats_usage finish_usage(const struct split *split)
{
    struct jobstats_usage usage = split->usage;
    const double own = (double)job_load_bytes(&usage.own);
    const double others = (double)job_load_bytes(&split->others.total);
    usage.others_pct = own + others > 0 ? 100 * others / (own + others) : (double)NAN;

    struct jobstats_ranking ranking;
    rank_tally(&split->others, NULL, &ranking);
    usage.others = ranking.total;
    usage.neighbours.items = ranking.entries.items;
    usage.neighbours.count = usage.neighbours.capacity = ranking.entries.count;
    mark_unsampled(&usage.own, split->others.roles);
    vec_each(struct jobstats_step, step, &usage.steps) {
        mark_unsampled(&step->own, split->others.roles);
        mark_unsampled(&step->others, split->others.roles);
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
    map_intern(arena, &ids, slice_of(job->id), 0);
    for (size_t i = 0; i < job->raw_ids.count; i++)
        map_intern(arena, &ids, slice_of(job->raw_ids.items[i]), 0);
    vec_each(const struct job_record, run, &job->runs)
        map_intern(arena, &ids, slice_of(run->id), 0);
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
        struct split split = { &own_ids, { filesystems.items[i] }, { req->arena } };
        const int found =
            deltas_each(&(struct delta_query){ req, split.usage.fs, query.window, query.lookahead_s,
                                               split_delta, &split },
                        err);
        if (found < 0)
            return -1;
        has_samples |= found;
        if (split.saw_job)
            *vec_push(req->arena, usages) = finish_usage(&split);
    }
    vec_sort(usages, compare_usages);
    return has_samples;
}
