/* Making runs of the entries of the accounting log. */
#include "common/map.h"
#include "connectors/pbs/accounting.h"
#include "connectors/pbs/id.h"
#include "connectors/pbs/values.h"

#include <inttypes.h>

#define MAX_OWNERS 64 /* of one number, that an entry is compared with */

static bool has_state(const struct job_record *entry, const char *state)
{
    return slice_is(slice_of(entry->state), state);
}

static bool is_removal(const struct job_record *entry)
{
    return has_state(entry, PBS_DELETED) || has_state(entry, PBS_ABORTED) ||
           has_state(entry, PBS_MOVED);
}

/* When it happened. */
static int64_t time_of(const struct job_record *entry)
{
    if (entry->phase == JOB_PHASE_PENDING)
        return entry->submit_s;
    return entry->phase == JOB_PHASE_RUNNING ? entry->start_s : entry->end_s;
}

static int compare_servers(const struct job_record *a, const struct job_record *b)
{
    const int order = slice_compare(slice_of(a->system), slice_of(b->system));
    return order ? order : slice_compare(slice_of(a->server), slice_of(b->server));
}

/* Owners. */

/* The time for which a number is known to have been somebody's. */
struct ownership {
    const struct job_record *first;
    int64_t from_s, to_s;
};

/* Numbers are used again, but not by two jobs at once. So an entry that gives a job another owner
 * is one that a user wrote into a value. */
static void drop_other_owners(struct job_records *entries, struct notes *notes)
{
    struct ownership ownerships[MAX_OWNERS];
    size_t count = 0;
    vec_each(struct job_record, entry, entries) {
        if (!entry->user)
            continue;
        const int64_t at_s = time_of(entry);
        const int64_t from_s = entry->submit_s != MISSING ? MIN(entry->submit_s, at_s) : at_s;
        const int64_t to_s = entry->phase == JOB_PHASE_PENDING ? at_s + DAY_S : entry->end_s;
        struct ownership *own = NULL;
        for (struct ownership *t = ownerships; t < ownerships + count && entry->id; t++) {
            if (compare_servers(t->first, entry) != 0 || from_s > t->to_s || at_s < t->from_s)
                continue;
            if (strcmp(t->first->user, entry->user) == 0) {
                own = t;
                break;
            }
            notes_add(notes, "job %s: %ca record that gives it another owner was left out",
                      entry->id, MARK_LOSS);
            entry->id = NULL;
        }
        if (own)
            own->to_s = entry->phase == JOB_PHASE_PENDING ? MAX(own->to_s, to_s) : to_s;
        else if (entry->id && count < MAX_OWNERS)
            ownerships[count++] = (struct ownership){ entry, from_s, to_s };
    }
}

/* One job. */

/* A plain job, or one task of an array. */
struct task {
    const char *id;
    struct job_records runs;
    const struct job_record *removal; /* since its last run began */
};

struct joiner {
    struct arena *arena;
    int64_t known_s;
    struct job_records runs; /* the result */

    struct current_job {
        const struct job_record *facts; /* the last entry with an owner, or else with a queue */
        const struct job_record *last;
        struct map ids; /* to positions in `tasks` */
        VEC(struct task) tasks;

        const struct job_record *array; /* the entry that names all its tasks */
        VEC(const struct job_record *) array_removals;
        bool has_array_ended;
    } job;
};

static struct job_record *last_run(const struct task *task)
{
    return task->runs.count > 0 ? &task->runs.items[task->runs.count - 1] : NULL;
}

static bool is_open(const struct job_record *run)
{
    return run && run->phase == JOB_PHASE_RUNNING;
}

/* Torque's R has nothing but its time. It may come after an E for the same run. */
static void requeue(struct task *task, int64_t at_s)
{
    vec_each(const struct job_record, run, &task->runs)
        if (run->phase == JOB_PHASE_REQUEUED && run->end_s == at_s)
            return;
    struct job_record *run = last_run(task);
    if (is_open(run))
        run->end_s = at_s;
    if (run)
        pbs_set_state(run, "REQUEUED", JOB_PHASE_REQUEUED);
}

/* An S or its end. A run that was still open when the next began has left no record of its end, so
 * the next takes its place. */
static void add_run(struct joiner *j, struct task *task, const struct job_record *entry)
{
    struct job_record *last = last_run(task), run = *entry;
    const bool is_same =
        last && (last->start_s == run.start_s ||
                 (run.start_s == MISSING && (is_open(last) || last->end_s == run.end_s)));
    if (is_same) {
        if (!is_open(last) && is_open(entry) && last->end_s > last->start_s)
            return;
        run.start_s = last->start_s;
        if (!run.nodes || !*run.nodes) {
            run.nodes = last->nodes;
            run.node_count = last->node_count;
        }
    } else if (is_open(entry)) {
        task->removal = NULL;
    }
    if (!is_same && !is_open(last)) {
        if (last)
            pbs_set_state(last, "REQUEUED", JOB_PHASE_REQUEUED);
        last = vec_push(j->arena, &task->runs);
    }
    *last = run;
}

static bool has_ended(const struct task *task)
{
    const struct job_record *run = last_run(task);
    return run && !is_open(run) && run->phase != JOB_PHASE_REQUEUED;
}

static void add_to_task(struct joiner *j, const struct job_record *entry)
{
    struct current_job *job = &j->job;
    const size_t at = map_intern(j->arena, &job->ids, slice_of(entry->id), job->tasks.count);
    if (at == job->tasks.count)
        vec_push(j->arena, &job->tasks)->id = entry->id;
    struct task *task = &job->tasks.items[at];

    if (is_removal(entry)) {
        const bool is_in_time = !has_ended(task) || entry->end_s <= last_run(task)->end_s;
        if (is_in_time && !task->removal)
            task->removal = entry;
    } else if (entry->phase == JOB_PHASE_REQUEUED && !entry->user) {
        requeue(task, entry->end_s);
    } else if (entry->phase != JOB_PHASE_PENDING) {
        add_run(j, task, entry);
    }
}

static void add_to_array(struct joiner *j, const struct job_record *entry)
{
    struct current_job *job = &j->job;
    if (is_removal(entry))
        *vec_push(j->arena, &job->array_removals) = entry;
    else if (entry->phase != JOB_PHASE_PENDING)
        job->has_array_ended = true;
    if (entry->user && !pbs_id_lacks_tasks(entry->id))
        job->array = entry;
}

/* The first removal of a whole array, or of a range that has the task, by the time `by_s`. */
static const struct job_record *array_removal(const struct current_job *job, int64_t task,
                                              int64_t by_s)
{
    vec_each(const struct job_record *const, removal, &job->array_removals) {
        const struct job_id range = job_id_of((*removal)->id);
        if ((*removal)->end_s <= by_s &&
            (pbs_id_lacks_tasks((*removal)->id) || job_id_range_holds(&range, task)))
            return *removal;
    }
    return NULL;
}

/* Adds the record of what has waited since `since_s`, and still waits unless it was removed. */
static void add_waiting(struct joiner *j, const char *id, int64_t since_s,
                        const struct job_record *removal)
{
    const struct job_record *facts = j->job.facts ? j->job.facts : j->job.last;
    struct job_record *record = vec_push(j->arena, &j->runs);
    *record = *facts;
    record->id = id;
    record->submit_s = MAX(facts->submit_s, since_s);
    record->start_s = MISSING;
    record->end_s = removal ? removal->end_s : MISSING;
    record->exit_code = NULL;
    pbs_set_no_nodes(record);
    if (!removal)
        pbs_set_state(record, "PENDING", JOB_PHASE_PENDING);
    else
        pbs_set_state(record, has_state(removal, PBS_MOVED) ? PBS_MOVED : "CANCELLED",
                      JOB_PHASE_FAILED);
}

/* As under Slurm, a run after the first is submitted when the one before it ends. */
static void finish_task(struct joiner *j, struct task *task)
{
    struct job_record *last = last_run(task);
    const struct job_record *removal = task->removal;
    if (!removal)
        removal = array_removal(&j->job, job_id_of(task->id).index,
                                has_ended(task) ? last->end_s : INT64_MAX);
    if (is_open(last) && last->end_s < j->known_s) {
        pbs_set_state(last, "UNKNOWN", JOB_PHASE_FAILED);
        last->end_s = MISSING;
    }
    if (has_ended(task) && removal && has_state(removal, PBS_DELETED))
        pbs_set_deleted(last);

    int64_t since_s = MISSING;
    vec_each(struct job_record, run, &task->runs) {
        if (run->submit_s == MISSING && j->job.facts)
            run->submit_s = j->job.facts->submit_s;
        run->submit_s = MAX(run->submit_s, since_s);
        if (!is_open(run) && run->start_s != MISSING && run->end_s != MISSING)
            run->elapsed_s = run->end_s - run->start_s;
        since_s = run->end_s;
        *vec_push(j->arena, &j->runs) = *run;
    }
    if (last && last->phase == JOB_PHASE_REQUEUED)
        add_waiting(j, task->id, MAX(since_s, last->start_s + 1), removal);
    else if (!last)
        add_waiting(j, task->id, MISSING, removal);
}

static void write_tasks(struct out *out, int64_t first, int64_t last, int64_t stride)
{
    if (first <= last)
        out_printf(out, "%s%" PRId64, out_contents(out).size > 0 ? "," : "", first);
    if (first + stride <= last)
        out_printf(out, stride > 1 ? "-%" PRId64 ":%" PRId64 : "-%" PRId64, last, stride);
}

/* The id of the array's tasks that have no entry of their own, or NULL if there are none. */
static const char *waiting_tasks(struct joiner *j)
{
    const struct job_id array = job_id_of(j->job.array->id);
    struct slice first, last, step = slice_of("1");
    if (j->job.tasks.count == 0)
        return j->job.array->id;
    slice_cut(slice_head(array.text, array.text.size - 1), "[", NULL, &first);
    slice_cut(first, ":", &first, &step);
    if (!slice_cut(first, "-", &first, &last) || pbs_count(first) == MISSING ||
        pbs_count(last) == MISSING || pbs_count(step) <= 0)
        return NULL;

    VEC(int64_t) seen = { 0 };
    vec_each(const struct task, task, &j->job.tasks)
        if (job_id_range_holds(&array, job_id_of(task->id).index))
            *vec_push(j->arena, &seen) = job_id_of(task->id).index;
    vec_sort(&seen, compare_int64);
    struct out tasks = out_to_memory(j->arena);
    const int64_t stride = pbs_count(step);
    int64_t next = pbs_count(first);
    vec_each(const int64_t, index, &seen) {
        write_tasks(&tasks, next, *index - stride, stride);
        next = *index + stride;
    }
    write_tasks(&tasks, next, pbs_count(last), stride);
    const struct slice text = out_contents(&tasks);
    return text.size > 0 ? arena_printf(j->arena, "%" PRId64 "_[%s]", array.number, text.data)
                         : NULL;
}

static void finish_job(struct joiner *j)
{
    struct current_job *job = &j->job;
    vec_each(struct task, task, &job->tasks)
        finish_task(j, task);
    const struct job_record *removal = array_removal(job, MISSING, INT64_MAX);
    const char *waiting = job->array ? waiting_tasks(j) : NULL;
    /* Of an array that has ended, tasks may be missing only because their files are. */
    if (waiting && (removal || !job->has_array_ended))
        add_waiting(j, waiting, MISSING, removal);
    else if (job->last && job->tasks.count == 0) /* the log has none of its tasks */
        add_waiting(j, arena_printf(j->arena, "%" PRId64, job_id_of(job->last->id).number), MISSING,
                    removal);
    if (job->tasks.count == 0 && job->has_array_ended && !removal)
        pbs_set_state(&j->runs.items[j->runs.count - 1], "UNKNOWN", JOB_PHASE_FAILED);
    *job = (struct current_job){ 0 };
}

/* Whether anything of it may still be waiting or running at that time. */
static bool is_alive(const struct current_job *job, int64_t at_s)
{
    vec_each(const struct task, task, &job->tasks) {
        const struct job_record *run = last_run(task);
        if (is_open(run) ? run->end_s >= at_s : !has_ended(task) && !task->removal)
            return true;
    }
    return false;
}

/* Every entry with an owner has its job's time of submission. Torque's Q has neither, and is
 * written again for every job when the server starts. */
static bool is_another_job(const struct current_job *job, const struct job_record *entry)
{
    const struct job_record *facts = job->facts;
    if (!job->last || compare_servers(job->last, entry) != 0)
        return true;
    if (facts && facts->user && entry->user) {
        if (strcmp(facts->user, entry->user) != 0)
            return true;
        if (facts->submit_s != MISSING && entry->submit_s != MISSING)
            return entry->submit_s != facts->submit_s && entry->submit_s > time_of(job->last);
    }
    return entry->submit_s > time_of(job->last) + DAY_S && !is_alive(job, entry->submit_s);
}

/* Entries lie in one array, so their addresses give the order of the log. */
static int by_time(const void *left, const void *right)
{
    const struct job_record *a = *(const struct job_record *const *)left;
    const struct job_record *b = *(const struct job_record *const *)right;
    int order = compare_servers(a, b);
    order = order ? order : COMPARE(time_of(a), time_of(b));
    return order ? order : COMPARE(a, b);
}

void pbs_accounting_join(struct arena *arena, struct job_records *records, int64_t known_s,
                         struct notes *notes)
{
    VEC(const struct job_record *) entries = { 0 };
    drop_other_owners(records, notes);
    vec_each(const struct job_record, entry, records)
        if (entry->id)
            *vec_push(arena, &entries) = entry;
    vec_sort(&entries, by_time);

    struct joiner j = { arena, known_s };
    for (size_t i = 0; i < entries.count; i++) {
        const struct job_record *entry = entries.items[i];
        if (is_another_job(&j.job, entry))
            finish_job(&j);
        const struct job_record *facts = j.job.facts;
        const bool is_fuller = entry->user ? entry->submit_s != MISSING || !facts || !facts->user
                                           : entry->partition && !(facts && facts->user);
        j.job.facts = is_fuller ? entry : facts;
        j.job.last = entry;
        if (job_id_of(entry->id).kind == JOB_ID_RANGE)
            add_to_array(&j, entry);
        else
            add_to_task(&j, entry);
    }
    finish_job(&j);
    *records = j.runs;
}
