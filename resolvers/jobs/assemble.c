#include "resolvers/jobs/assemble.h"

#include "common/hostlist.h"
#include "common/map.h"

#include <inttypes.h>

/* Ids wrap, so runs far apart are different jobs. A requeued run is submitted as the one before it
 * ends; without that to go by, allow for a long wait in the queue. */
#define REQUEUE_GAP_S HOUR_S
#define QUEUE_GAP_S (7 * DAY_S)

bool job_record_is_over(const struct job_record *record)
{
    if (record->phase == JOB_PHASE_UNKNOWN)
        return record->end_s != MISSING;
    return record->phase != JOB_PHASE_PENDING && record->phase != JOB_PHASE_RUNNING;
}

int64_t job_record_moment_s(const struct job_record *record)
{
    if (record->start_s != MISSING)
        return record->start_s;
    return record->submit_s != MISSING ? record->submit_s : record->end_s;
}

int64_t job_record_until_s(const struct job_record *record, int64_t now_s)
{
    return MAX(job_record_is_over(record) ? record->end_s : now_s + 1, record->start_s + 1);
}

bool job_record_overlaps(const struct job_record *record, struct window window, int64_t now_s)
{
    return record->start_s != MISSING &&
           window_overlaps((struct window){ record->start_s, job_record_until_s(record, now_s) },
                           window);
}

void job_days_add(struct arena *arena, struct days *days, int64_t start_s, int64_t end_s)
{
    const int32_t first = day_of(start_s), last = end_s > start_s ? day_of(end_s - 1) : first;
    for (int32_t day = first; day <= MIN(last, first + 366); day++)
        if (days->count == 0 || days->items[days->count - 1] != day)
            days_add(arena, days, day);
}

/* Orders. */

static int compare_names(const struct job_record *a, const struct job_record *b)
{
    int order = strverscmp(a->id, b->id);
    order = order ? order : strverscmp(a->step ? a->step : "", b->step ? b->step : "");
    return order ? order : job_texts_compare(a->system, b->system);
}

int job_records_by_start(const void *left, const void *right)
{
    const struct job_record *a = left, *b = right;
    return a->start_s != b->start_s ? COMPARE(a->start_s, b->start_s) : compare_names(a, b);
}

/* A job that is cancelled while it waits for another run may still have its first submission time.
 */
static int64_t place_s(const struct job_record *record)
{
    const bool ended_waiting =
        !record->step && record->nodes && !*record->nodes && job_record_is_over(record);
    return MAX(job_record_moment_s(record), ended_waiting ? record->end_s : MISSING);
}

static int by_id(const void *left, const void *right)
{
    const struct job_record *a = left, *b = right;
    int order = strverscmp(a->id, b->id);
    order = order ? order : COMPARE(place_s(a), place_s(b));
    return order ? order : compare_names(a, b);
}

static int64_t arrival_s(const struct job_record *run)
{
    return run->submit_s != MISSING ? run->submit_s : job_record_moment_s(run);
}

static int by_arrival(const void *left, const void *right)
{
    const struct job_record *a = left, *b = right;
    int order = job_texts_compare(a->system, b->system);
    order = order ? order : COMPARE(arrival_s(a), arrival_s(b));
    return order ? order : by_id(a, b);
}

/* Choosing records. */

/* Whether `record` is asked for. A task that is still part of a range takes the range's record. */
static bool match_query(struct job_record *record, const struct job_query *query)
{
    const struct job_id id = job_id_of(record->id);
    if (!job_id_fits_server(&query->parts, record->server))
        return false;
    if (query->parts.kind == JOB_ID_PLAIN)
        return id.number == query->parts.number ||
               job_texts_compare(record->raw_id, query->id) == 0;
    if (id.kind != JOB_ID_RANGE || query->parts.kind != JOB_ID_TASK)
        return strcmp(record->id, query->id) == 0;
    if (id.number != query->parts.number || !job_id_range_holds(&id, query->parts.index))
        return false;
    record->id = query->id;
    record->raw_id = NULL;
    return true;
}

/* Without raw ids, only the start of one of its tasks shows that a range is out of date. */
static bool is_outdated_range(const struct job_record *record, const struct job_records *records)
{
    const struct job_id range = job_id_of(record->id);
    if (range.kind != JOB_ID_RANGE || record->raw_id || job_record_is_over(record))
        return false;
    vec_each(const struct job_record, other, records) {
        const struct job_id id = job_id_of(other->id);
        if (id.kind == JOB_ID_TASK && job_id_range_holds(&range, id.index))
            return true;
    }
    return false;
}

/* A system that is named for its server has that server's names, with or without the domain. */
static bool is_of_system(const struct job_record *record, const char *system)
{
    if (record->server && job_texts_compare(record->system, record->server) == 0)
        return job_id_fits_server(&(struct job_id){ .server = slice_of(system) }, record->server);
    return job_texts_compare(record->system, system) == 0;
}

static void select_records(struct arena *arena, const struct job_query *query,
                           const struct job_records *records, const char *default_system,
                           struct job *all)
{
    struct job_records chosen = { 0 };
    vec_each(const struct job_record, source, records) {
        struct job_record record = *source;
        record.system = record.system ? record.system : default_system;
        if (match_query(&record, query) && (!query->system || is_of_system(&record, query->system)))
            *vec_push(arena, &chosen) = record;
    }
    job_records_deduplicate(arena, &chosen);
    vec_each(const struct job_record, record, &chosen) {
        struct job_records *kind = record->step ? &all->steps : &all->runs;
        if (!is_outdated_range(record, &chosen))
            *vec_push(arena, kind) = *record;
    }
    vec_sort(&all->runs, by_arrival);
}

/* Telling jobs of one number apart. */

/* Runs that belong to one job. They are consecutive once all runs are in order of arrival. */
struct candidate {
    struct job_record *runs;
    size_t count;
    int64_t first_s, last_s;
};

/* How long before its arrival the rest of its job may have ended. */
static int64_t gap_before_s(const struct job_record *run)
{
    const bool is_exact = job_id_of(run->id).kind == JOB_ID_PLAIN && run->submit_s != MISSING;
    return is_exact ? REQUEUE_GAP_S : QUEUE_GAP_S;
}

int64_t job_earliest_s(const struct job *job)
{
    int64_t earliest_s = INT64_MAX;
    vec_each(const struct job_record, run, &job->runs) {
        if (arrival_s(run) == MISSING)
            return MISSING;
        earliest_s = MIN(earliest_s, arrival_s(run) - gap_before_s(run));
    }
    return earliest_s;
}

static bool continues(const struct candidate *job, const struct job_record *run)
{
    const struct job_record *first = job->runs;
    const struct job_id id = job_id_of(run->id);
    if (job_texts_compare(first->system, run->system) != 0 ||
        job_id_of(first->id).number != id.number ||
        (first->user && run->user && strcmp(first->user, run->user) != 0))
        return false;
    return job->last_s == MISSING || arrival_s(run) <= job->last_s + gap_before_s(run);
}

static struct candidate next_candidate(struct job_record *runs, size_t count)
{
    struct candidate job = { runs, 0, arrival_s(runs), MISSING };
    for (; job.count < count && continues(&job, &runs[job.count]); job.count++)
        job.last_s =
            MAX(job.last_s, MAX(runs[job.count].end_s, job_record_moment_s(&runs[job.count])));
    return job;
}

static bool fits_date(const struct candidate *job, struct window date, int64_t now_s)
{
    for (const struct job_record *run = job->runs; run < job->runs + job->count; run++)
        if (job_record_overlaps(run, date, now_s) || window_holds(date, job_record_moment_s(run)))
            return true;
    return false;
}

static bool owns_step(const struct candidate *job, bool is_over, const struct job_record *step)
{
    const int64_t at_s = job_record_moment_s(step);
    if (job_texts_compare(job->runs->system, step->system) != 0)
        return false;
    return at_s == MISSING || job->last_s == MISSING ||
           (at_s + REQUEUE_GAP_S >= job->first_s && (!is_over || at_s <= job->last_s + MINUTE_S));
}

/* Summing up. These take the runs in order of id, so a task's last run is the last of its id. */

static bool is_last_of_task(const struct job *job, const struct job_record *run)
{
    return run + 1 == job->runs.items + job->runs.count || strcmp(run->id, run[1].id) != 0;
}

/* A scheduler may record a requeued run's end a moment before it records the next run. */
static bool task_is_over(const struct job_record *last)
{
    return job_record_is_over(last) && last->phase != JOB_PHASE_REQUEUED;
}

bool job_is_over(const struct job *job)
{
    vec_each(const struct job_record, run, &job->runs)
        if (is_last_of_task(job, run) && !task_is_over(run))
            return false;
    return true;
}

/* An array shows the state of its highest task: running, then pending, failed and completed. */
static int state_priority(const struct job_record *run)
{
    if (!task_is_over(run))
        return run->start_s != MISSING || run->phase == JOB_PHASE_RUNNING ? 3 : 2;
    return run->phase == JOB_PHASE_COMPLETED ? 0 : 1;
}

static const struct job_record *representative_run(const struct job *job)
{
    const struct job_record *best = &job->runs.items[job->runs.count - 1];
    for (size_t i = job->runs.count; i-- > 0;) {
        const struct job_record *run = &job->runs.items[i];
        if (is_last_of_task(job, run) && state_priority(run) >= state_priority(best))
            best = run;
    }
    return best;
}

struct windows VEC_OF(struct window);

static void add_times(struct arena *arena, struct job *job, const struct job_records *records,
                      struct windows *intervals)
{
    vec_each(const struct job_record, record, records) {
        job->end_s = MAX(job->end_s, record->end_s);
        if (record->start_s != MISSING)
            *vec_push(arena, intervals) =
                (struct window){ record->start_s, MAX(record->start_s, record->end_s) };
    }
}

static void sum_times(struct arena *arena, struct job *job)
{
    struct windows intervals = { 0 };
    job->end_s = MISSING;
    add_times(arena, job, &job->runs, &intervals);
    add_times(arena, job, &job->steps, &intervals);
    vec_sort(&intervals, window_by_start);
    job->start_s = intervals.count > 0 ? intervals.items[0].start_s : MISSING;

    int64_t counted_to_s = MISSING;
    vec_each(const struct window, interval, &intervals) {
        job->runtime_s += MAX(interval->end_s - MAX(interval->start_s, counted_to_s), 0);
        counted_to_s = MAX(counted_to_s, interval->end_s);
    }
    if (!job_is_over(job))
        job->end_s = MISSING;
    vec_each(const struct job_record, run, &job->runs)
        if (run->start_s != MISSING && run->end_s == MISSING)
            job->end_s = MISSING;
    if (job->start_s == MISSING || job->end_s == MISSING)
        job->runtime_s = job->runs.count == 1 ? job->runs.items[0].elapsed_s : MISSING;
}

static void sum_sizes(struct arena *arena, struct job *job)
{
    bool has_lists = true;
    vec_each(const struct job_record, run, &job->runs) {
        has_lists &= run->nodes != NULL;
        if (is_last_of_task(job, run) && job->cpu_count != MISSING)
            job->cpu_count = run->cpu_count == MISSING ? MISSING : job->cpu_count + run->cpu_count;
    }
    struct names nodes = { 0 };
    struct error ignored; /* reading nodes.txt reports it */
    if (strcmp(job->runs.items[0].id, job->runs.items[job->runs.count - 1].id) == 0 &&
        (job->runs.count == 1 || !has_lists))
        job->node_count = job->runs.items[job->runs.count - 1].node_count;
    else if (has_lists && job_own_nodes(arena, job, &nodes, &ignored) == 0)
        job->node_count = (int64_t)nodes.count;
    else
        job->node_count = MISSING;
}

/* A task that has not started was never suspended. */
int64_t job_suspended_s(const struct job *job)
{
    int64_t sum_s = MISSING;
    vec_each(const struct job_record, run, &job->runs) {
        if (run->suspended_s != MISSING)
            sum_s = MAX(sum_s, 0) + run->suspended_s;
        else if (!run->nodes || *run->nodes)
            return MISSING;
    }
    return sum_s;
}

/* Every component of a heterogeneous job has its leader's number in its environment, and so has
 * every task of an array where tasks have no numbers of their own. */
static void add_raw_id(struct arena *arena, const struct job_record *run, struct names *raw_ids)
{
    const struct job_id id = job_id_of(run->id);
    const bool is_shared = id.kind == JOB_ID_COMPONENT || run->logged_as != JOB_LOGGED_AS_RAW_ID;
    if (is_shared && raw_ids->count == 0)
        names_add(arena, raw_ids, arena_printf(arena, "%" PRId64, id.number));
    else if (!is_shared && run->raw_id)
        names_add(arena, raw_ids, run->raw_id);
}

static void sum_up(struct arena *arena, const struct job_query *query, struct job *job)
{
    const struct job_record *first = job->runs.items, *best = representative_run(job);
    const bool is_by_raw_id = job_id_of(first->id).number != query->parts.number;
    job->id = is_by_raw_id ? first->id : query->id;
    job->system = first->system;
    job->name = first->name;
    job->user = first->user;
    job->uid = first->uid;
    job->account = first->account;
    job->partition = first->partition;
    job->main_run = best;
    job->state = best->state;
    job->exit_code = task_is_over(best) ? best->exit_code : NULL;

    job->submit_s = first->submit_s;
    vec_each(const struct job_record, run, &job->runs) {
        job->submit_s = MIN(job->submit_s, run->submit_s);
        if (is_last_of_task(job, run))
            add_raw_id(arena, run, &job->raw_ids);
    }
    /* Even where a dump lacks raw ids, one task of an array has the array's own. */
    if (job->raw_ids.count == 0 && query->parts.kind == JOB_ID_PLAIN)
        names_add(arena, &job->raw_ids, query->id);
    sum_times(arena, job);
    sum_sizes(arena, job);
}

struct job *job_assemble(struct arena *arena, const struct job_query *query,
                         const struct job_records *records, const char *default_system,
                         int64_t now_s)
{
    struct job all = { 0 };
    select_records(arena, query, records, default_system, &all);

    struct candidate newest = { 0 };
    for (size_t at = 0; at < all.runs.count;) {
        const struct candidate next = next_candidate(all.runs.items + at, all.runs.count - at);
        if (fits_date(&next, query->date, now_s) &&
            (!newest.runs || next.first_s >= newest.first_s))
            newest = next;
        at += next.count;
    }
    if (!newest.runs)
        return NULL;

    struct job *job = arena_new(arena, struct job);
    for (size_t i = 0; i < newest.count; i++)
        *vec_push(arena, &job->runs) = newest.runs[i];
    vec_sort(&job->runs, by_id);
    const bool is_bounded = job_is_over(job) && newest.count < all.runs.count;
    vec_each(const struct job_record, step, &all.steps)
        if (owns_step(&newest, is_bounded, step))
            *vec_push(arena, &job->steps) = *step;
    vec_sort(&job->steps, by_id);
    sum_up(arena, query, job);
    return job;
}

/* Nodes. */

struct node_set {
    struct arena *arena;
    struct map lists, names;
    struct names *nodes;
};

static int add_nodes(struct node_set *set, const struct job_records *records, struct error *err)
{
    vec_each(const struct job_record, record, records) {
        const struct slice list = slice_of(record->nodes);
        if (!map_add(set->arena, &set->lists, list))
            continue;

        AUTO_ARENA struct arena scratch = { 0 };
        struct names hosts = { 0 };
        if (hostlist_expand(&scratch, list, &hosts, err) < 0)
            return fail_within(err, "job %s", record->id);
        vec_each(const char *const, host, &hosts)
            if (map_add(set->arena, &set->names, slice_of(*host)))
                names_add(set->arena, set->nodes, arena_strdup(set->arena, *host));
        if (set->names.count > HOSTLIST_MAX_HOSTS)
            return fail(err, EFBIG, "job %s has more than %d nodes", record->id,
                        HOSTLIST_MAX_HOSTS);
    }
    return 0;
}

static int in_natural_order(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

int job_own_nodes(struct arena *arena, const struct job *job, struct names *nodes,
                  struct error *err)
{
    struct node_set set = { arena, .nodes = nodes };
    if (add_nodes(&set, &job->runs, err) < 0 || add_nodes(&set, &job->steps, err) < 0)
        return -1;
    vec_sort(nodes, in_natural_order);
    return 0;
}
