#include "common/subprocess.h"

#include "common/calendar.h"
#include "common/number.h"
#include "common/out.h"
#include "common/subprocess_input.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#define STDERR_BYTES 4096

/* exec wants `char *const *`, though it changes nothing. */
static char **copy_list(struct arena *arena, const char *const *list)
{
    VEC(char *) copy = { 0 };
    for (; *list; list++)
        *vec_push(arena, &copy) = arena_strdup(arena, *list);
    *vec_push(arena, &copy) = NULL;
    return copy.items;
}

static char **environment_with(struct arena *arena, const char *const *settings)
{
    struct names all = { 0 };
    for (; settings && *settings; settings++)
        names_add(arena, &all, *settings);
    const size_t added = all.count;
    for (char **old = environ; *old; old++) {
        bool is_replaced = false;
        for (size_t i = 0; i < added; i++)
            is_replaced |= strncmp(all.items[i], *old, strcspn(*old, "=") + 1) == 0;
        if (!is_replaced)
            names_add(arena, &all, *old);
    }
    names_add(arena, &all, NULL);
    return copy_list(arena, all.items);
}

static pid_t spawn(const struct subprocess *run, int stdout_fd, int stderr_fd, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, stdout_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, stderr_fd, STDERR_FILENO);

    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    pid_t pid;
    const int failure =
        posix_spawnp(&pid, run->argv[0], &files, &attributes, copy_list(&scratch, run->argv),
                     environment_with(&scratch, run->settings));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    errno = failure;
    return failure ? fail_errno(err, "cannot run %s", run->argv[0]) : pid;
}

static int fail_timeout(const struct subprocess *run, struct error *err)
{
    return fail(err, ETIMEDOUT, "%s gave no answer within %s", run->argv[0],
                human_duration((double)run->timeout_ms / 1000).text);
}

/* Empties `output` into `fd`, and returns how long that took. */
static int64_t pass_on(struct out *output, int fd)
{
    const int64_t began_ms = clock_steady_ms();
    const int64_t size = output->next - output->buffer;
    write_all(fd, output->buffer, (size_t)size); /* the other end is read until this one closes */
    output->flushed += size;
    output->next = output->buffer;
    return clock_steady_ms() - began_ms;
}

/* Reads both pipes to their end. The output goes to `output_fd`, unless that is -1. */
static int read_pipes(struct arena *arena, struct subprocess *run, struct pollfd pipes[2],
                      int output_fd, int64_t *deadline_ms, struct error *err)
{
    struct out streams[] = { out_to_memory(arena), out_to_memory(arena) };
    while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
        const int64_t left_ms = *deadline_ms - clock_steady_ms();
        if (left_ms <= 0)
            return fail_timeout(run, err);
        if (poll(pipes, 2, (int)MIN(left_ms, 60000)) <= 0)
            continue;
        for (size_t i = 0; i < 2; i++) {
            if (!pipes[i].revents)
                continue;
            char *buffer = out_reserve(&streams[i], 64 * KIB);
            const ssize_t count = TEMP_FAILURE_RETRY(read(pipes[i].fd, buffer, 64 * KIB));
            if (count <= 0)
                pipes[i].fd = -1;
            else if (i == 0 || buffer - streams[i].buffer < STDERR_BYTES)
                streams[i].next += count;
        }
        if (output_fd >= 0)
            *deadline_ms += pass_on(&streams[0], output_fd);
        if (streams[0].flushed + (streams[0].next - streams[0].buffer) > run->limit_bytes)
            return fail(err, EFBIG, "%s printed more than the limit of %s", run->argv[0],
                        human_bytes((double)run->limit_bytes).text);
    }
    run->output = out_contents(&streams[0]);
    run->stderr_text = out_contents(&streams[1]);
    return 0;
}

/* Never waits past the deadline: a program blocked on a hung file system survives even SIGKILL. */
static bool reap(pid_t pid, int64_t deadline_ms, int *status)
{
    for (useconds_t pause_us = 100;; pause_us = MIN(pause_us * 2, 20000)) {
        if (waitpid(pid, status, WNOHANG) != 0)
            return true;
        if (clock_steady_ms() >= deadline_ms)
            return false;
        usleep(pause_us);
    }
}

static int check_exit_status(struct subprocess *run, int status, struct error *err)
{
    if (WIFSIGNALED(status))
        return fail(err, EIO, "%s died of signal %d", run->argv[0], WTERMSIG(status));
    run->status = WEXITSTATUS(status);
    if (run->status == 0 || run->any_status)
        return 0;
    AUTO_ARENA struct arena scratch = { 0 };
    const struct slice message = slice_trim(run->stderr_text);
    return fail(err, EIO, "%s exited with status %d%s%s", run->argv[0], run->status,
                message.size ? ": " : "",
                error_private(slice_dup(&scratch, slice_head(message, 200))).text);
}

static int open_pipe(int *read_fd, int *write_fd, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(err, "cannot make a pipe");
    *read_fd = ends[0];
    *write_fd = ends[1];
    return 0;
}

static int run_program(struct arena *arena, struct subprocess *run, int output_fd,
                       struct error *err)
{
    AUTO_CLOSE int stdout_read = -1;
    AUTO_CLOSE int stdout_write = -1;
    AUTO_CLOSE int stderr_read = -1;
    AUTO_CLOSE int stderr_write = -1;
    if (open_pipe(&stdout_read, &stdout_write, err) < 0 ||
        open_pipe(&stderr_read, &stderr_write, err) < 0)
        return -1;

    int64_t deadline_ms = clock_steady_ms() + run->timeout_ms;
    const pid_t pid = spawn(run, stdout_write, stderr_write, err);
    if (pid < 0)
        return -1;
    close_fd(&stdout_write);
    close_fd(&stderr_write);

    struct pollfd pipes[] = { { stdout_read, POLLIN }, { stderr_read, POLLIN } };
    int status = 0;
    if (read_pipes(arena, run, pipes, output_fd, &deadline_ms, err) == 0) {
        if (reap(pid, deadline_ms, &status))
            return check_exit_status(run, status, err);
        fail_timeout(run, err);
    }
    kill(pid, SIGKILL);
    reap(pid, clock_steady_ms() + 200, &status);
    return -1;
}

int subprocess_run(struct arena *arena, struct subprocess *run, struct error *err)
{
    return run_program(arena, run, -1, err);
}

/* A parser blocks while it waits for input, so another thread watches the program and its time. */
struct watcher {
    struct arena *arena;
    struct subprocess *run;
    int output_fd;
    int status;
    struct error err;
};

static void *watch(void *argument)
{
    struct watcher *watcher = argument;
    watcher->status = run_program(watcher->arena, watcher->run, watcher->output_fd, &watcher->err);
    close_fd(&watcher->output_fd);
    return NULL;
}

static int read_output(int fd, const char *name, subprocess_reader *reader, void *context,
                       struct error *err)
{
    AUTO_INPUT struct input *in = input_from_fd(fcntl(fd, F_DUPFD_CLOEXEC, 0), name, NULL, err);
    if (!in)
        return -1;
    in->is_complete = true;
    return reader(in, context, err);
}

int subprocess_read(struct arena *arena, struct subprocess *run, subprocess_reader *reader,
                    void *context, struct error *err)
{
    AUTO_ARENA struct arena own = { 0 };
    AUTO_CLOSE int fd = -1;
    struct watcher watcher = { &own, run };
    pthread_t thread;
    if (open_pipe(&fd, &watcher.output_fd, err) < 0)
        return -1;
    if ((errno = pthread_create(&thread, NULL, watch, &watcher)) != 0) {
        error_set_errno(err, "cannot start a thread");
        close_fd(&watcher.output_fd);
        return -1;
    }
    const int status = read_output(fd, run->argv[0], reader, context, err);

    /* The program is left to end, since its status may explain why its output made no sense. */
    for (char unread[4096]; TEMP_FAILURE_RETRY(read(fd, unread, sizeof unread)) > 0;)
        continue;
    pthread_join(thread, NULL);
    run->output = slice_of("");
    run->stderr_text.data = slice_dup(arena, run->stderr_text);
    if (watcher.status < 0)
        *err = watcher.err;
    return MIN(status, watcher.status);
}
