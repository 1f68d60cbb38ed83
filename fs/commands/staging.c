#include "fs/commands/staging.h"

#include "common/files.h"
#include "fs/commands/command.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static int check_empty(const char *path, struct error *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return fail_errno(err, "%s", path);
    bool is_empty = true;
    for (const struct dirent *entry; is_empty && (entry = readdir(folder));)
        is_empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    closedir(folder);
    return is_empty ? 0 : fail(err, EEXIST, "%s is not empty; name a new folder", path);
}

static int find_destination(struct arena *arena, const char *path, struct staging *staging,
                            struct error *err)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (real) {
        staging->destination = arena_strdup(arena, real);
        return check_empty(path, err);
    }
    struct slice parent = slice_of("."), name = slice_of(path);
    while (slice_eat_end(&name, "/"))
        continue;
    slice_cut_last(name, "/", &parent, &name);
    real = name.size ? realpath(parent.size ? slice_dup(arena, parent) : "/", NULL) : NULL;
    if (!real)
        return fail_errno(err, "cannot make %s", path);
    staging->destination =
        arena_printf(arena, "%s/%s", real[1] ? real : "", slice_dup(arena, name));
    return 0;
}

int staging_begin(struct arena *arena, const char *path, struct staging *staging, struct error *err)
{
    if (find_destination(arena, path, staging, err) < 0)
        return -1;
    const char *name = strrchr(staging->destination, '/') + 1;
    char *draft = arena_printf(arena, "%.*s.%.200s.partial-XXXXXX",
                               (int)(name - staging->destination), staging->destination, name);
    if (!(staging->draft = mkdtemp(draft)))
        return fail_errno(err, "cannot make %s", path);
    return 0;
}

/* Returns the signal that asked us to stop, or 0. */
static int wait_for(pid_t child, const sigset_t *signals, int *status)
{
    int stop_signal = 0;
    while (waitpid(child, status, WNOHANG) == 0) {
        const int received = sigwaitinfo(signals, NULL);
        if (received > 0 && received != SIGCHLD) {
            stop_signal = received;
            kill(child, SIGKILL);
        }
    }
    return stop_signal;
}

/* A signal that is ignored, as under nohup, stays ignored. */
static sigset_t awaited_signals(void)
{
    static const int stop_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        struct sigaction action;
        if (sigaction(stop_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, stop_signals[i]);
    }
    return signals;
}

int staging_run(const struct staging *staging, int (*work)(void *context), void *context)
{
    const sigset_t signals = awaited_signals();
    sigset_t before;
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &before, NULL);
        signal(SIGXFSZ, SIG_IGN);
        exit(work(context));
    }
    if (child < 0)
        cli_error("cannot start: %s", strerror(errno));

    int status = 0;
    const int stop_signal = child < 0 ? 0 : wait_for(child, &signals, &status);
    remove_tree(staging->draft);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (stop_signal)
        raise(stop_signal);
    if (WIFSIGNALED(status))
        return cli_error("the work on %s ended: %s", staging->destination,
                         strsignal(WTERMSIG(status)));
    return child < 0 ? EXIT_FAILURE : WEXITSTATUS(status);
}

int staging_publish(const struct staging *staging, struct error *err)
{
    if (sync_tree(staging->draft, err) < 0)
        return -1;
    if (rename(staging->draft, staging->destination) < 0)
        return fail_errno(err, "cannot make %s", staging->destination);
    return 0;
}
