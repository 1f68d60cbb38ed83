#include "fs/workers/schedule.h"

#define YIELD_AFTER_MS 1000
#define NEWER_BY_MS 250
#define NICENESS_STEP 1.25 /* by which each step divides a process's share of a core */
#define MAX_NICENESS 19

void schedule_add(struct schedule *schedule, struct pool_task *task)
{
    if (!task->turn)
        task->turn = ++schedule->turns;
    struct pool_task **link = &schedule->waiting;
    while (*link && (*link)->queued_ms <= task->queued_ms)
        link = &(*link)->next;
    task->next = *link;
    *link = task;
}

void schedule_remove(struct schedule *schedule, const struct pool_task *task)
{
    for (struct pool_task **link = &schedule->waiting; *link; link = &(*link)->next) {
        if (*link == task) {
            *link = task->next;
            return;
        }
    }
}

/* Users. */

static bool is_heavy(const struct pool_task *task)
{
    return task->cost_ms >= CHEAP_MS;
}

/* What is running, in all and for one user. */
struct usage {
    uid_t user;
    int64_t workers, own_workers;
    int64_t places, own_places;
};

static struct usage usage_of(const struct schedule *schedule, uid_t user)
{
    struct usage usage = { user };
    vec_each(const struct worker_process, worker, &schedule->workers->processes) {
        if (!worker->task)
            continue;
        const bool is_own = worker->task->user == user;
        usage.workers++;
        usage.own_workers += is_own;
        usage.places += worker->has_place;
        usage.own_places += worker->has_place && is_own;
    }
    return usage;
}

static bool may_have_place(const struct schedule *schedule, const struct usage *usage)
{
    return usage->own_places < schedule->workers->config->workers / 2 - usage->places;
}

void schedule_share(const struct schedule *schedule, struct pool_task *task, uid_t user)
{
    if (usage_of(schedule, user).own_places < usage_of(schedule, task->user).own_places)
        task->user = user;
}

void schedule_offer_place(const struct schedule *schedule, struct worker_process *worker)
{
    if (worker->has_place || !is_heavy(worker->task))
        return;
    const struct usage usage = usage_of(schedule, worker->task->user);
    worker->has_place = may_have_place(schedule, &usage);
    shared_state_count(schedule->workers->shared, COUNT_HEAVY, worker->has_place);
}

void schedule_end_turn(struct schedule *schedule, struct worker_process *worker)
{
    if (!worker->has_place)
        return;
    worker->has_place = false;
    shared_state_count(schedule->workers->shared, COUNT_HEAVY, -1);
    schedule->turns++;
    for (struct pool_task *task = schedule->waiting; task; task = task->next)
        if (task->user == worker->task->user && is_heavy(task))
            task->turn = schedule->turns;
}

/* Sources. */

static bool source_has_capacity(const struct schedule *schedule, uint64_t source_id)
{
    int64_t holders = 0;
    vec_each(const struct worker_process, worker, &schedule->workers->processes) {
        const struct worker_slot *slot = worker_set_slot(schedule->workers, worker);
        if (!worker->pid || slot->is_working)
            continue;
        if (slot->source_id == source_id && slot->is_stuck)
            return true; /* the task will fail at once, because the source is hung */
        holders += slot->source_id == source_id ||
                   (worker->task && worker->task->busy_source == source_id);
    }
    return holders < source_share(schedule->workers->config);
}

static bool is_stalled(const struct worker_process *worker, int64_t now_ms)
{
    return worker->task && now_ms - worker->working_ms >= STALLED_MS;
}

/* Those that have most to lose stay. */
bool schedule_is_past_share(const struct schedule *schedule, const struct worker_process *worker,
                            int64_t now_ms)
{
    const uint64_t source_id = worker_set_slot(schedule->workers, worker)->source_id;
    if (!source_id || !is_stalled(worker, now_ms))
        return false;
    int64_t ahead = 0;
    vec_each(const struct worker_process, other, &schedule->workers->processes)
        if (is_stalled(other, now_ms) &&
            worker_set_slot(schedule->workers, other)->source_id == source_id)
            ahead += other->cost_ms != worker->cost_ms ? other->cost_ms > worker->cost_ms
                                                       : other < worker;
    return ahead >= source_share(schedule->workers->config);
}

/* Choosing. */

/* A trial that was cut short is repeated, as long as a quarter of the workers stay free. */
static bool may_start(const struct schedule *schedule, const struct pool_task *task,
                      const struct usage *usage)
{
    const int64_t workers = schedule->workers->config->workers;
    return !is_heavy(task) || may_have_place(schedule, usage) ||
           (task->cost_ms < TRIAL_MS && usage->workers + MAX(workers / 4, 1) < workers);
}

struct pool_task *schedule_next(const struct schedule *schedule)
{
    struct pool_task *best = NULL;
    int64_t least_load = 0;
    uint64_t full_source = 0;
    struct usage usage = { 0 };
    for (struct pool_task *task = schedule->waiting; task; task = task->next) {
        if (task == schedule->waiting || task->user != usage.user)
            usage = usage_of(schedule, task->user);
        const int64_t load = is_heavy(task) ? usage.own_places : usage.own_workers;
        const bool is_sooner =
            !best || (load != least_load ? load < least_load : task->turn < best->turn);
        if (!is_sooner || !may_start(schedule, task, &usage))
            continue;
        const uint64_t source_id = task->busy_source;
        if (source_id && (source_id == full_source || !source_has_capacity(schedule, source_id))) {
            full_source = source_id;
            continue;
        }
        best = task;
        least_load = load;
    }
    return best;
}

/* The costliest is the likeliest to outlast its trial anyway. */
struct worker_process *schedule_least_entitled(const struct schedule *schedule)
{
    struct worker_process *found = NULL;
    vec_each(struct worker_process, worker, &schedule->workers->processes)
        if (worker->task && is_heavy(worker->task) && !worker->has_place &&
            (!found || worker->task->cost_ms > found->task->cost_ms))
            found = worker;
    return found;
}

bool schedule_trial_is_over(const struct worker_process *worker)
{
    return !worker->has_place && worker->cost_ms >= TRIAL_MS;
}

/* An old heavy question yields to a newer one that is short of a core, but only so far that all
 * such workers together weigh half of one ordinary process on each core. They yield to every other
 * program too, and must not starve while they hold a lock. */
int schedule_niceness(const struct schedule *schedule, const struct worker_process *worker,
                      size_t cores, int64_t now_ms)
{
    const struct pool_task *task = worker->task;
    if (!is_heavy(task) || now_ms - task->queued_ms < YIELD_AFTER_MS)
        return 0;
    size_t competitors = 0;
    bool has_newer = false;
    vec_each(const struct worker_process, other, &schedule->workers->processes) {
        const bool has_worked = other->working_ms > other->since_ms;
        if (!other->task || !has_worked || is_stalled(other, now_ms))
            continue;
        competitors++;
        has_newer |= other->task->queued_ms - task->queued_ms >= NEWER_BY_MS;
    }
    if (!has_newer || competitors <= cores)
        return 0;
    const double steps = log(2 * (double)competitors / (double)cores) / log(NICENESS_STEP);
    return MIN((int)ceil(steps), MAX_NICENESS);
}
