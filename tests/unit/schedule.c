/* The rules by which questions get workers, on workers that are only records. */
#include "fs/workers/schedule.h"

#include "tests/unit/unit.h"

#define MAX_TASKS 400

static struct world {
    struct config config;
    struct shared_state shared;
    struct worker_set workers;
    struct schedule schedule;
    struct pool_task tasks[MAX_TASKS];
    size_t task_count;
} world;

static void begin(int64_t workers)
{
    memset(&world, 0, sizeof world);
    world.config.workers = workers;
    world.workers.config = &world.config;
    world.workers.shared = &world.shared;
    world.workers.processes.count = (size_t)workers;
    vec_each(struct worker_process, worker, &world.workers.processes)
        worker->pid = 1;
    world.schedule.workers = &world.workers;
}

static struct pool_task *ask(uid_t user, int64_t cost_ms)
{
    struct pool_task *task = &world.tasks[world.task_count++];
    *task = (struct pool_task){ .user = user, .cost_ms = cost_ms };
    schedule_add(&world.schedule, task);
    return task;
}

static struct worker_process *idle_worker(void)
{
    vec_each(struct worker_process, worker, &world.workers.processes)
        if (!worker->task)
            return worker;
    return NULL;
}

/* Gives the next task to an idle worker. NULL if there is no such pair. */
static struct worker_process *start_next(void)
{
    struct worker_process *worker = idle_worker();
    if (!worker || !(worker->task = schedule_next(&world.schedule)))
        return NULL;
    worker->cost_ms = 0;
    schedule_remove(&world.schedule, worker->task);
    schedule_offer_place(&world.schedule, worker);
    return worker;
}

static struct pool_task *end(struct worker_process *worker)
{
    struct pool_task *task = worker->task;
    schedule_end_turn(&world.schedule, worker);
    worker->task = NULL;
    return task;
}

static void each_user_gets_half_of_the_places_that_are_left(UNUSED void **state)
{
    static const int places[] = { 8, 4, 2, 1, 1, 0 };
    begin(32);
    for (uid_t user = 0; user < COUNT_OF(places); user++) {
        int started = 0;
        for (int i = 0; i < 20; i++)
            ask(user, TRIAL_MS);
        while (start_next())
            started++;
        assert_int_equal(started, places[user]);
    }
    const struct pool_task *cheap = ask(0, 0);
    assert_ptr_equal(schedule_next(&world.schedule), cheap);
}

static void users_take_turns_at_one_place(UNUSED void **state)
{
    begin(2);
    for (const char *user = "aaaabbc"; *user; user++)
        ask((uid_t)*user, TRIAL_MS);
    char order[8] = "";
    for (size_t i = 0; world.schedule.waiting; i++) {
        struct worker_process *worker = start_next();
        assert_null(start_next());
        order[i] = (char)end(worker)->user;
    }
    assert_string_equal(order, "abcabaa");
}

static void a_cheap_task_passes_another_users_flood(UNUSED void **state)
{
    begin(4);
    for (int i = 0; i < 50; i++)
        ask(1, 0);
    assert_non_null(start_next());
    const struct pool_task *other = ask(2, 0);
    assert_ptr_equal(schedule_next(&world.schedule), other);
}

static void a_shared_task_does_not_wait_for_its_first_askers_turn(UNUSED void **state)
{
    begin(4);
    ask(1, TRIAL_MS);
    struct pool_task *shared = ask(1, TRIAL_MS);
    assert_non_null(start_next());
    assert_null(schedule_next(&world.schedule));
    schedule_share(&world.schedule, shared, 2);
    schedule_share(&world.schedule, shared, 1);
    assert_ptr_equal(schedule_next(&world.schedule), shared);
}

static void only_workers_that_wait_count_against_a_source(UNUSED void **state)
{
    begin(8);
    for (size_t i = 0; i < 4; i++) {
        ask(1, 0);
        start_next()->cost_ms = (int64_t)i;
        world.shared.slots[i].source_id = 7;
        world.shared.slots[i].is_working = i > 0;
    }
    ask(1, 0)->busy_source = 7;
    assert_non_null(schedule_next(&world.schedule));
    world.shared.slots[1].is_working = false;
    assert_null(schedule_next(&world.schedule));

    for (size_t i = 0; i < 4; i++) {
        const struct worker_process *worker = &world.workers.processes.items[i];
        assert_false(schedule_is_past_share(&world.schedule, worker, STALLED_MS - 1));
        assert_int_equal(schedule_is_past_share(&world.schedule, worker, STALLED_MS), i < 2);
    }
}

static void old_heavy_tasks_yield_to_newer_ones_on_crowded_cores(UNUSED void **state)
{
    begin(32);
    struct worker_process *worker = NULL;
    for (int i = 0; i < 8; i++) {
        ask(1, CHEAP_MS);
        worker = start_next();
        worker->cost_ms = CHEAP_MS;
        worker->working_ms = 1000;
    }
    assert_int_equal(schedule_niceness(&world.schedule, worker, 2, 1000), 0);
    world.tasks[0].queued_ms = 900;
    assert_int_equal(schedule_niceness(&world.schedule, worker, 2, 999), 0);
    assert_int_equal(schedule_niceness(&world.schedule, world.workers.processes.items, 2, 1999), 0);
    assert_int_equal(schedule_niceness(&world.schedule, worker, 2, 1000), 10);
    assert_int_equal(schedule_niceness(&world.schedule, worker, 8, 1000), 0);
    worker->task->cost_ms = worker->cost_ms = CHEAP_MS - 1;
    assert_int_equal(schedule_niceness(&world.schedule, worker, 2, 1000), 0);
}

/* Runs each task for 50 ms, as the pool would see it. Returns how many ended. */
static size_t run_tick(const int64_t *needs_ms)
{
    size_t ended = 0;
    vec_each(struct worker_process, worker, &world.workers.processes) {
        if (!worker->task)
            continue;
        worker->cost_ms += 50;
        worker->task->cost_ms = MAX(worker->task->cost_ms, worker->cost_ms);
        schedule_offer_place(&world.schedule, worker);
        if (worker->cost_ms >= needs_ms[worker->task - world.tasks]) {
            end(worker);
            ended++;
        } else if (schedule_trial_is_over(worker)) {
            schedule_add(&world.schedule, end(worker));
        }
    }
    return ended;
}

static void dispatch(void)
{
    while (schedule_next(&world.schedule)) {
        struct worker_process *yielder = schedule_least_entitled(&world.schedule);
        if (!idle_worker() && yielder)
            schedule_add(&world.schedule, end(yielder));
        if (!start_next())
            return;
    }
}

static void assert_cheap_tasks_wait_only_for_cheap_ones(void)
{
    bool is_cheap_waiting = false;
    for (const struct pool_task *task = world.schedule.waiting; task; task = task->next)
        is_cheap_waiting |= task->cost_ms < CHEAP_MS;
    int64_t cheap = 0;
    vec_each(const struct worker_process, worker, &world.workers.processes)
        cheap += worker->task && worker->task->cost_ms < CHEAP_MS;
    assert_true(!is_cheap_waiting || 2 * cheap >= world.config.workers);
}

static void
under_any_load_every_task_ends_and_half_the_workers_serve_cheap_ones(UNUSED void **state)
{
    static const int64_t kinds_ms[] = { 50, 50, 300, 900, 4000 };
    uint64_t seed = 15;
    for (int round = 0; round < 40; round++) {
        begin(2 + (int64_t)random_below(&seed, 31));
        int64_t needs_ms[100] = { 0 };
        size_t ended = 0;
        for (int tick = 0; ended < COUNT_OF(needs_ms); tick++) {
            assert_true(tick < 10000);
            for (uint64_t n = random_below(&seed, 4); n && world.task_count < COUNT_OF(needs_ms);
                 n--) {
                needs_ms[world.task_count] = kinds_ms[random_below(&seed, COUNT_OF(kinds_ms))];
                ask((uid_t)random_below(&seed, 5), 0);
            }
            dispatch();
            assert_cheap_tasks_wait_only_for_cheap_ones();
            assert_true(world.shared.counters[COUNT_HEAVY] <= world.config.workers / 2);
            ended += run_tick(needs_ms);
        }
        assert_int_equal(world.shared.counters[COUNT_HEAVY], 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_user_gets_half_of_the_places_that_are_left),
        cmocka_unit_test(users_take_turns_at_one_place),
        cmocka_unit_test(a_cheap_task_passes_another_users_flood),
        cmocka_unit_test(a_shared_task_does_not_wait_for_its_first_askers_turn),
        cmocka_unit_test(only_workers_that_wait_count_against_a_source),
        cmocka_unit_test(old_heavy_tasks_yield_to_newer_ones_on_crowded_cores),
        cmocka_unit_test(under_any_load_every_task_ends_and_half_the_workers_serve_cheap_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
