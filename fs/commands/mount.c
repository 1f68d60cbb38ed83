#include "fs/commands/command.h"
#include "fs/mount/session.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <syslog.h>

static struct names split_options(const struct invocation *call)
{
    const struct names lists = invocation_flags(call, "options");
    struct names options = { 0 };
    for (size_t i = 0; i < lists.count; i++)
        for (struct slice rest = slice_of(lists.items[i]), option;
             slice_field(&rest, ',', &option);)
            if (option.size)
                names_add(call->arena, &options, slice_dup(call->arena, option));
    return options;
}

/* The daemon leaves its working folder, so a reload must go by full paths. */
static struct invocation with_absolute_paths(const struct invocation *call)
{
    const struct config_origin *origin = &call->config->origin;
    struct invocation again = { .command = call->command };
    if (origin->path)
        *vec_push(call->arena, &again.flags) =
            (struct pair){ "config", arena_strdup(call->arena, origin->path) };
    for (size_t i = 0; i < origin->darshan_dirs.count; i++)
        *vec_push(call->arena, &again.flags) =
            (struct pair){ "darshan", arena_strdup(call->arena, origin->darshan_dirs.items[i]) };
    again.working_dir = arena_strdup(call->arena, origin->working_dir);
    return again;
}

static struct config *reload(const void *context, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct invocation call = *(const struct invocation *)context;
    call.arena = &arena;
    return invocation_load_config(&call, err);
}

/* Call this only after mounting. While autofs is mounting, it blocks every process outside its own
 * process group. */
static void detach_from_terminal(struct daemon *daemon)
{
    setsid();
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    openlog("tokiofs", LOG_PID, LOG_DAEMON);
    daemon->logs_to_syslog = true;
}

/* Returns the socket on which systemd expects READY=1 from a Type=notify service, or -1. */
static int connect_to_service_manager(void)
{
    const struct slice name = slice_of(getenv("NOTIFY_SOCKET"));
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    if (name.size == 0 || name.size >= sizeof address.sun_path)
        return -1;
    memcpy(address.sun_path, name.data, name.size);
    if (address.sun_path[0] == '@') /* in the abstract namespace */
        address.sun_path[0] = '\0';
    const socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + name.size);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return fd < 0 || connect(fd, (struct sockaddr *)&address, size) < 0 ? -1 : take_fd(&fd);
}

static int mount_and_serve(struct invocation *call, const char *dir, int ready_fd)
{
    const struct names options = split_options(call);
    const struct invocation again = with_absolute_paths(call);
    struct daemon daemon = {
        .config = call->config,
        .is_shared = names_contain(&options, "allow_other"),
        .reload = reload,
        .reload_context = &again,
        .ready_fd = ready_fd,
    };
    struct error err;
    daemon_block_signals();
    if (access_init(&daemon.access, daemon.config, daemon.is_shared, &err) < 0 ||
        session_start(&daemon, dir, &options, &err) < 0)
        return cli_error("%s", err.text);
    if (chdir("/") < 0)
        cli_error("warning: cannot leave the working folder: %s", strerror(errno));
    if (ready_fd >= 0)
        detach_from_terminal(&daemon);
    else
        daemon.ready_fd = connect_to_service_manager();

    const int result = daemon_run(&daemon, &err);
    session_end(&daemon);
    call->config = daemon.config;
    return result < 0 ? cli_error("%s", err.text) : EXIT_SUCCESS;
}

/* The daemon must not keep the caller's files open; an inherited pipe would never reach its end. */
static void close_inherited_files(int kept)
{
    for (int fd = STDERR_FILENO + 1; fd < 1024; fd++)
        if (fd != kept)
            close(fd);
}

static int mount_in_background(struct invocation *call, const char *dir)
{
    int ready[2];
    const pid_t pid = pipe2(ready, O_CLOEXEC) < 0 ? -1 : fork();
    if (pid < 0)
        return cli_error("cannot start the daemon: %s", strerror(errno));
    if (pid == 0) {
        close_inherited_files(ready[1]);
        return mount_and_serve(call, dir, ready[1]);
    }
    close(ready[1]);
    AUTO_CLOSE int answer = ready[0];
    char byte;
    if (TEMP_FAILURE_RETRY(read(answer, &byte, 1)) == 1)
        return EXIT_SUCCESS;
    waitpid(pid, NULL, 0);
    return cli_error("%s was not mounted", dir);
}

static int mount(struct invocation *call)
{
    struct error err;
    const char *dir = session_prepare(call->arena, call->operands.items[0], &err);
    if (!dir)
        return cli_error("%s", err.text);
    struct slice rest = slice_of(call->config->cache_dir);
    if (slice_eat(&rest, dir) && (rest.size == 0 || rest.data[0] == '/'))
        return cli_error("the cache %s would lie under the mount; set cache_dir",
                         call->config->cache_dir);
    if (invocation_flag(call, "foreground"))
        return mount_and_serve(call, dir, -1);
    return mount_in_background(call, dir);
}

static const struct flag mount_flags[] = {
    { "foreground", 'f', NULL, "stay in the foreground, and log to standard error" },
    { "options", 'o', "OPTIONS", "FUSE mount options; allow_other shares the mount" },
    { 0 },
};

const struct command mount_command = {
    "mount",
    "DIR",
    "mount the tree on a folder; returns once the mount answers",
    mount_flags,
    .least_operands = 1,
    .most_operands = 1,
    .run = mount,
};
