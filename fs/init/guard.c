#include "fs/init/guard.h"

#include "common/calendar.h"
#include "common/files.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#define POLLS_PER_S 200

static void unmap(void *guard)
{
    munmap(guard, sizeof(struct guard));
}

struct guard *guard_new(struct arena *arena, struct error *err)
{
    struct guard *guard =
        mmap(NULL, sizeof *guard, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (guard == MAP_FAILED) {
        error_set_errno(err, "cannot share memory");
        return NULL;
    }
    arena_defer(arena, unmap, guard);
    return guard;
}

void guard_enter(struct guard *guard, const char *place)
{
    snprintf(guard->place, sizeof guard->place, "%s", place);
    guard->since_ms = clock_steady_ms();
}

static int64_t processor_ns(pid_t pid)
{
    clockid_t clock;
    struct timespec used = { 0 };
    if (clock_getcpuclockid(pid, &clock) == 0)
        clock_gettime(clock, &used);
    return used.tv_sec * INT64_C(1000000000) + used.tv_nsec;
}

static bool is_told_to_end(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && !sigisemptyset(&pending);
}

/* A process that waits for a dead mount may outlast SIGKILL, so a late one is not waited for. A
 * stall is counted in polls, which do not pass while the command is suspended. */
static enum guard_outcome watch(const struct guard *guard, pid_t pid, int limit_s)
{
    int64_t used_ns = 0;
    int status = 0;
    for (int idle_polls = 0; waitpid(pid, &status, WNOHANG) == 0; idle_polls++) {
        const int64_t used_now_ns = processor_ns(pid);
        idle_polls = used_now_ns == used_ns ? idle_polls : 0;
        used_ns = used_now_ns;
        if (is_told_to_end() || idle_polls >= GUARD_STALL_S * POLLS_PER_S ||
            (clock_steady_ms() - guard->since_ms) / 1000 >= limit_s) {
            kill(pid, SIGKILL);
            return is_told_to_end() ? GUARD_FAILED : GUARD_LATE;
        }
        usleep(1000000 / POLLS_PER_S);
    }
    if (is_told_to_end())
        return GUARD_FAILED;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF)
        return GUARD_LATE;
    return !WIFEXITED(status) ? GUARD_CRASHED : WEXITSTATUS(status) ? GUARD_FAILED : GUARD_DONE;
}

static bool pass_on(int from, int to)
{
    struct stat st;
    return fstat(from, &st) == 0 && copy_bytes(from, to, st.st_size) == 0;
}

/* The work gets no hold of the real output, or a pipe would stay open for as long as it hangs. */
enum guard_outcome guard_run(struct guard *guard, int limit_s, int (*work)(void *context),
                             void *context)
{
    AUTO_CLOSE int output = memfd_create("output", MFD_CLOEXEC);
    AUTO_CLOSE int messages = memfd_create("messages", MFD_CLOEXEC);
    guard_enter(guard, "");
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL);
    const pid_t pid = output < 0 || messages < 0 ? -1 : fork();
    if (pid < 0) {
        perror("tokiofs: cannot start a process");
        return GUARD_FAILED;
    }
    if (pid == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(output, STDOUT_FILENO);
        dup2(messages, STDERR_FILENO);
        const int status = work(context);
        fflush(NULL);
        _exit(status);
    }

    const enum guard_outcome outcome = watch(guard, pid, limit_s);
    if (outcome == GUARD_LATE || outcome == GUARD_CRASHED)
        return outcome;
    if (!pass_on(output, STDOUT_FILENO) || !pass_on(messages, STDERR_FILENO)) {
        perror("tokiofs: cannot write");
        return GUARD_FAILED;
    }
    return outcome;
}
