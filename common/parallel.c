#include "common/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* Thread stacks count against a worker's memory cap, so they are smaller than the usual 8 MiB. */
#define STACK_BYTES ((size_t)2 * 1024 * 1024)

struct loop {
    size_t count;
    parallel_fn *turn;
    void *context;
    atomic_size_t next;
};

struct worker_process {
    struct loop *loop;
    size_t thread;
    pthread_t id;
    size_t failed_index; /* SIZE_MAX if none */
    struct error err;
};

size_t parallel_width(void)
{
    static atomic_size_t width; /* settled once: callers size arrays by it */
    if (width == 0) {
        cpu_set_t cpus;
        const long count = sched_getaffinity(0, sizeof cpus, &cpus) == 0
                               ? CPU_COUNT(&cpus)
                               : sysconf(_SC_NPROCESSORS_ONLN);
        width = (size_t)MIN(MAX(count, 1), PARALLEL_MAX_THREADS);
    }
    return width;
}

static void *work(void *argument)
{
    struct worker_process *hand = argument;
    struct loop *loop = hand->loop;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;) {
        if (loop->turn(loop->context, index, hand->thread, &hand->err) < 0) {
            hand->failed_index = index;
            atomic_store(&loop->next, loop->count);
        }
    }
    return NULL;
}

int parallel_for(size_t count, parallel_fn *turn, void *context, struct error *err)
{
    struct loop loop = { count, turn, context };
    struct worker_process hands[PARALLEL_MAX_THREADS];
    hands[0] = (struct worker_process){ &loop, .failed_index = SIZE_MAX };

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    size_t hired = 1;
    for (; hired < MIN(parallel_width(), count); hired++) {
        hands[hired] = (struct worker_process){ &loop, hired, .failed_index = SIZE_MAX };
        if (pthread_create(&hands[hired].id, &attributes, work, &hands[hired]) != 0)
            break; /* fewer hands do the same work */
    }
    pthread_attr_destroy(&attributes);

    work(&hands[0]);
    const struct worker_process *first_to_fail = &hands[0];
    for (size_t i = 1; i < hired; i++) {
        pthread_join(hands[i].id, NULL);
        if (hands[i].failed_index < first_to_fail->failed_index)
            first_to_fail = &hands[i];
    }
    if (first_to_fail->failed_index == SIZE_MAX)
        return 0;
    *err = first_to_fail->err;
    return -1;
}
