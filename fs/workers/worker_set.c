#include "fs/workers/worker_set.h"

#include "fs/workers/worker.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#define GRACE_MS 500       /* for a killed process to exit, before its source counts as stuck */
#define PROGRESS_CPU_MS 20 /* more than a library spends on polling a silent socket */
#define WORKING_PERCENT 20 /* of a core: more than a worker spends on polling a lock */

struct worker_slot *worker_set_slot(const struct worker_set *workers,
                                    const struct worker_process *worker)
{
    return &workers->shared->slots[worker - workers->processes.items];
}

static pid_t start_by_exec(const struct worker_set *workers, int socket, size_t slot)
{
    /* The descriptors are first copied to high numbers, so that no dup2 overwrites one of them. */
    AUTO_CLOSE int high_socket = fcntl(socket, F_DUPFD_CLOEXEC, WORKER_CONFIG_FD + 1);
    AUTO_CLOSE int high_shared = fcntl(workers->shared_fd, F_DUPFD_CLOEXEC, WORKER_CONFIG_FD + 1);
    AUTO_CLOSE int high_config = fcntl(workers->config_fd, F_DUPFD_CLOEXEC, WORKER_CONFIG_FD + 1);
    if (high_socket < 0 || high_shared < 0 || high_config < 0)
        return -1;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, high_socket, WORKER_SOCKET_FD);
    posix_spawn_file_actions_adddup2(&files, high_shared, WORKER_SHARED_FD);
    posix_spawn_file_actions_adddup2(&files, high_config, WORKER_CONFIG_FD);

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

    /* /proc/self/exe is this same build, even after an upgrade has replaced the file. */
    char name[] = "tokiofs", verb[] = "worker", number[24];
    snprintf(number, sizeof number, "%zu", slot);
    pid_t pid;
    const int failure = posix_spawn(&pid, "/proc/self/exe", &files, &attributes,
                                    (char *[]){ name, verb, number, NULL }, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    errno = failure;
    return failure ? -1 : pid;
}

static pid_t start_by_fork(struct worker_set *workers, const int sockets[2], size_t slot)
{
    fflush(NULL);
    const pid_t pid = fork();
    if (pid != 0)
        return pid;
    close(sockets[0]);
    vec_each(struct worker_process, worker, &workers->processes)
        if (worker->pid)
            close_fd(&worker->socket);
    /* A worker that hangs must not keep the command's pipeline waiting. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    worker_serve(sockets[1], workers->config, workers->shared, slot);
}

struct worker_process *worker_set_spawn(struct worker_set *workers, struct error *err)
{
    size_t slot = 0;
    while (slot < workers->processes.count && workers->processes.items[slot].pid)
        slot++;
    int sockets[2];
    errno = EAGAIN;
    if (slot == WORKER_SLOTS ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0) {
        error_set_errno(err, "cannot start a worker");
        return NULL;
    }
    AUTO_CLOSE int ours = sockets[0];
    AUTO_CLOSE int theirs = sockets[1];
    const pid_t pid = workers->style == POOL_EXEC ? start_by_exec(workers, theirs, slot)
                                                  : start_by_fork(workers, sockets, slot);
    if (pid < 0) {
        error_set_errno(err, "cannot start a worker");
        return NULL;
    }
    workers->shared->slots_in_use = workers->processes.count =
        MAX(workers->processes.count, slot + 1);
    workers->count++;
    shared_state_count(workers->shared, COUNT_WORKERS, 1);
    workers->processes.items[slot] =
        (struct worker_process){ pid, take_fd(&ours), workers->generation,
                                 .since_ms = clock_steady_ms() };
    return &workers->processes.items[slot];
}

static void kill_worker(const struct worker_set *workers, const struct worker_process *worker)
{
    kill(workers->style == POOL_EXEC ? -worker->pid : worker->pid, SIGKILL);
}

void worker_set_stop(struct worker_set *workers, struct worker_process *worker, bool by_force)
{
    if (by_force)
        kill_worker(workers, worker);
    close_fd(&worker->socket);
    worker->task = NULL;
    worker->since_ms = clock_steady_ms();
    worker_set_slot(workers, worker)->is_working = false;
    workers->count--;
    shared_state_count(workers->shared, COUNT_WORKERS, -1);
}

bool worker_set_reap(struct worker_set *workers)
{
    bool has_unreaped = false;
    vec_each(struct worker_process, worker, &workers->processes) {
        if (!worker->pid || worker->socket >= 0)
            continue;
        struct worker_slot *slot = worker_set_slot(workers, worker);
        if (waitpid(worker->pid, NULL, WNOHANG) != 0) {
            worker->pid = 0;
            slot->source_id = 0;
            slot->is_stuck = false;
            continue;
        }
        /* One that was only cancelled or put off gives its source the usual time to answer. */
        const int64_t now_ms = clock_steady_ms(), waited_ms = now_ms - worker->since_ms;
        slot->is_stuck = waited_ms > GRACE_MS &&
                         now_ms - worker->progress_ms > workers->config->source_timeout_ms;
        if (waited_ms > workers->config->source_timeout_ms + GRACE_MS)
            kill_worker(workers, worker);
        has_unreaped = true;
    }
    return has_unreaped;
}

static int64_t cpu_ms_of(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        return 0;
    return (int64_t)used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

/* On a crowded machine a worker may be ready to run and not get to, which is no source's fault. */
static bool is_runnable(pid_t pid)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%ld/stat", (long)pid);
    AUTO_CLOSE int fd = open(text, O_RDONLY | O_CLOEXEC);
    const ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof text);
    struct slice after_name;
    return size > 0 &&
           slice_cut_last((struct slice){ text, (size_t)size }, ") ", NULL, &after_name) &&
           slice_starts(after_name, "R");
}

static struct worker_sample sample_of(const struct worker_set *workers,
                                      const struct worker_process *worker, int64_t now_ms)
{
    const struct worker_slot *slot = worker_set_slot(workers, worker);
    return (struct worker_sample){ now_ms, cpu_ms_of(worker->pid), slot->steps, slot->moves };
}

void worker_set_begin(struct worker_set *workers, struct worker_process *worker, int64_t now_ms)
{
    worker_set_slot(workers, worker)->is_working = false;
    worker->sample = sample_of(workers, worker, now_ms);
    worker->since_ms = worker->working_ms = worker->progress_ms = now_ms;
    worker->progress_cpu_ms = worker->sample.cpu_ms;
    worker->cost_ms = 0;
}

void worker_set_observe(struct worker_set *workers, struct worker_process *worker, int64_t now_ms)
{
    const struct worker_sample then = worker->sample, now = sample_of(workers, worker, now_ms);
    const int64_t passed_ms = now_ms - then.at_ms, cpu_ms = MAX(now.cpu_ms - then.cpu_ms, 0);
    const bool has_computed = cpu_ms * 100 >= passed_ms * WORKING_PERCENT;
    const bool is_ready = !has_computed && is_runnable(worker->pid);
    const bool has_stepped = now.steps != then.steps;
    /* Every task moves at its start, even if its source then hangs. */
    const bool has_moved = now.moves != then.moves && then.at_ms != worker->since_ms;
    const bool is_working = has_computed || has_moved || (is_ready && !has_stepped);

    worker->sample = now;
    worker->cost_ms += has_moved && !has_computed && !is_ready ? passed_ms : cpu_ms;
    worker_set_slot(workers, worker)->is_working = is_working;
    if (is_working)
        worker->working_ms = now_ms;
    const bool is_due = now_ms - worker->progress_ms >= workers->config->source_timeout_ms;
    if (has_stepped || now.cpu_ms - worker->progress_cpu_ms >= PROGRESS_CPU_MS ||
        (is_due && is_working)) {
        worker->progress_ms = now_ms;
        worker->progress_cpu_ms = now.cpu_ms;
    }
}

/* A command's workers are in its own process group, and compete with nobody. */
void worker_set_renice(const struct worker_set *workers, struct worker_process *worker,
                       int niceness)
{
    if (workers->style == POOL_EXEC && niceness > worker->niceness &&
        setpriority(PRIO_PGRP, (id_t)worker->pid, getpriority(PRIO_PROCESS, 0) + niceness) == 0)
        worker->niceness = niceness;
}

int worker_set_fatal_signal(const struct worker_process *worker)
{
    siginfo_t end = { 0 };
    if (waitid(P_PID, (id_t)worker->pid, &end, WEXITED | WNOHANG | WNOWAIT) < 0 || !end.si_pid)
        return -1;
    return end.si_code == CLD_EXITED ? 0 : end.si_status;
}
