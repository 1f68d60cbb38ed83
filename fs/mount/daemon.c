#include "fs/mount/daemon.h"

#include "fs/mount/requests.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <syslog.h>

static void write_log(const struct daemon *daemon, int priority, const char *text)
{
    char safe[2048];
    size_t size = 0;
    for (struct slice rest = slice_of(text); rest.size && size + 5 < sizeof safe;) {
        const size_t length = plain_length(rest);
        memcpy(safe + size, length ? rest.data : "?", MAX(length, 1));
        size += MAX(length, 1);
        rest = slice_from(rest, MAX(length, 1));
    }
    if (daemon->logs_to_syslog)
        syslog(priority, "%.*s", (int)size, safe);
    else
        fprintf(stderr, "tokiofs: %.*s\n", (int)size, safe);
}

void daemon_log(struct daemon *daemon, const char *path, uid_t owner, int code, const char *text)
{
    const struct log_line *line = shared_state_log(daemon->shared, path, owner, code, text);
    if (!line)
        return;
    char whole[sizeof *line + 32];
    snprintf(whole, sizeof whole, "/%.*s: %s: %.*s", (int)sizeof line->path, line->path,
             error_code_name(code), (int)sizeof line->err.text, line->err.text);
    write_log(daemon, code ? LOG_ERR : LOG_WARNING, error_unmark(whole));
}

static int use_config(struct daemon *daemon, struct config **config, struct error *err)
{
    struct access access;
    if (access_init(&access, *config, daemon->is_shared, err) < 0 ||
        pool_reconfigure(daemon->pool, *config, err) < 0)
        return -1;
    config_free(&daemon->config);
    daemon->config = *config;
    daemon->access = access;
    daemon->shared->is_restricted = access.is_restricted;
    *config = NULL;
    return 0;
}

/* The kernel may remember names and modes for `live_ttl`, so the new config takes full effect
 * within the old one's. */
static void reload(struct daemon *daemon)
{
    struct error err;
    CLEANUP(config_free) struct config *config = daemon->reload(daemon->reload_context, &err);
    if (!config || use_config(daemon, &config, &err) < 0) {
        error_prefix(&err, "keeping the old config");
        daemon_log(daemon, "", NO_OWNER, EINVAL, err.text);
        return;
    }
    config_use(daemon->config);
    nodes_expire_all(&daemon->nodes);
    listing_cache_clear(&daemon->listings);
    for (size_t i = 0; i < daemon->config->warnings.count; i++)
        daemon_log(daemon, "", NO_OWNER, 0, daemon->config->warnings.items[i]);
    shared_state_count(daemon->shared, COUNT_RELOADS, 1);
    write_log(daemon, LOG_INFO, "reloaded the config");
}

static sigset_t handled_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGHUP);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    return set;
}

void daemon_block_signals(void)
{
    const sigset_t set = handled_signals();
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGPIPE, SIG_IGN);
}

static void handle_signal(struct daemon *daemon, int fd)
{
    struct signalfd_siginfo signal;
    if (read(fd, &signal, sizeof signal) != (ssize_t)sizeof signal)
        return;
    if (signal.ssi_signo == SIGHUP)
        reload(daemon);
    else
        fuse_session_exit(daemon->session);
}

static int handle_kernel_request(struct daemon *daemon, struct fuse_buf *buffer, struct error *err)
{
    const int size = fuse_session_receive_buf(daemon->session, buffer);
    if (size > 0)
        fuse_session_process_buf(daemon->session, buffer);
    else if (size == 0)
        fuse_session_exit(daemon->session); /* unmounted */
    errno = -size;
    if (size < 0 && errno != EAGAIN && errno != EINTR)
        return fail_errno(err, "cannot hear the kernel");
    return 0;
}

static int serve(struct daemon *daemon, struct error *err)
{
    const sigset_t set = handled_signals();
    AUTO_CLOSE int signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    const int kernel = fuse_session_fd(daemon->session);
    /* A request can be withdrawn between poll() and read(). */
    if (signals < 0 || fcntl(kernel, F_SETFL, O_NONBLOCK) < 0)
        return fail_errno(err, "cannot start");

    struct fuse_buf buffer = { 0 };
    int result = 0;
    while (result == 0 && !fuse_session_exited(daemon->session)) {
        struct pollfd fds[] = { { kernel, POLLIN }, { signals, POLLIN } };
        pool_wait(daemon->pool, fds, COUNT_OF(fds), nodes_watch_idle_files(&daemon->nodes));
        if (fds[0].revents)
            result = handle_kernel_request(daemon, &buffer, err);
        if (fds[1].revents)
            handle_signal(daemon, signals);
        pending_check_waiters(daemon);
    }
    free(buffer.mem);
    return result;
}

/* Each file that anyone has open is a descriptor of ours. */
static void allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, 65536));
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

int daemon_run(struct daemon *daemon, struct error *err)
{
    allow_many_files();
    if (!(daemon->pool = pool_new(daemon->config, POOL_EXEC, err)))
        return -1;
    daemon->shared = pool_shared_state(daemon->pool);
    daemon->shared->is_restricted = daemon->access.is_restricted;
    for (size_t i = 0; i < daemon->config->warnings.count; i++)
        shared_state_log(daemon->shared, "", NO_OWNER, 0, daemon->config->warnings.items[i]);

    const int result = nodes_init(&daemon->nodes, daemon->shared) < 0
                           ? fail(err, ENOMEM, "out of memory")
                           : serve(daemon, err);
    if (result < 0 && daemon->logs_to_syslog)
        write_log(daemon, LOG_ERR, error_unmark(err->text));
    pending_cancel_all(daemon);
    operations_close_all(daemon);
    listing_cache_clear(&daemon->listings);
    nodes_free(&daemon->nodes);
    pool_free(&daemon->pool);
    return result;
}
