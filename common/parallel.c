#include "common/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* Thread stacks count against a worker's memory cap, so they are smaller than the usual 8 MiB. */
#define STACK_BYTES ((size_t)2 * 1024 * 1024)

struct loop {
    size_t count;
    parallel_fn *body;
    void *context;
    atomic_size_t next;
};

struct loop_thread {
    struct loop *loop;
    size_t thread;
    pthread_t id;
    size_t failed_index; /* SIZE_MAX if none */
    struct error err;
};

size_t parallel_width(void)
{
    static atomic_size_t width; /* computed once: callers size arrays by it */
    if (width == 0) {
        cpu_set_t cpus;
        const long count = sched_getaffinity(0, sizeof cpus, &cpus) == 0
                               ? CPU_COUNT(&cpus)
                               : sysconf(_SC_NPROCESSORS_ONLN);
        width = (size_t)MIN(MAX(count, 1), PARALLEL_MAX_THREADS);
    }
    return width;
}

static void *run_thread(void *argument)
{
    struct loop_thread *self = argument;
    struct loop *loop = self->loop;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;) {
        if (loop->body(loop->context, index, self->thread, &self->err) < 0) {
            self->failed_index = index;
            atomic_store(&loop->next, loop->count);
        }
    }
    return NULL;
}

int parallel_for(size_t count, parallel_fn *body, void *context, struct error *err)
{
    struct loop loop = { count, body, context };
    struct loop_thread threads[PARALLEL_MAX_THREADS];
    threads[0] = (struct loop_thread){ &loop, .failed_index = SIZE_MAX };

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    size_t started = 1;
    for (; started < MIN(parallel_width(), count); started++) {
        threads[started] = (struct loop_thread){ &loop, started, .failed_index = SIZE_MAX };
        if (pthread_create(&threads[started].id, &attributes, run_thread, &threads[started]) != 0)
            break; /* the threads that did start do all the work */
    }
    pthread_attr_destroy(&attributes);

    run_thread(&threads[0]);
    const struct loop_thread *first_to_fail = &threads[0];
    for (size_t i = 1; i < started; i++) {
        pthread_join(threads[i].id, NULL);
        if (threads[i].failed_index < first_to_fail->failed_index)
            first_to_fail = &threads[i];
    }
    if (first_to_fail->failed_index == SIZE_MAX)
        return 0;
    *err = first_to_fail->err;
    return -1;
}
