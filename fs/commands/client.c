#include "fs/commands/client.h"

#include "fs/commands/command.h"

#define MAX_LINKS 16

struct outcome {
    struct client *client;
    bool is_done;
    struct answer_status status;
    const char *target;
    int fd;
};

int client_open(struct client *client, struct arena *arena, const struct config *config,
                struct error *err)
{
    *client = (struct client){ arena, pool_new(config, POOL_FORK, err) };
    return client->pool ? 0 : -1;
}

void client_close(struct client *client)
{
    pool_free(&client->pool);
}

void client_warn(struct client *client, const struct reply *reply)
{
    for (const char *note = NULL; (note = reply_next_note(reply, note));)
        if (!client->is_quiet && map_add(client->arena, &client->warnings, slice_of(note)))
            cli_error("warning: %s", note);
}

static void take_reply(struct pool_task *task, const struct reply *reply, int fd)
{
    struct outcome *outcome = task->context;
    struct client *client = outcome->client;
    const char *target = *reply->text ? arena_strdup(client->arena, reply->text) : "";
    *outcome = (struct outcome){ client, true, reply->status, target, fd };
    client_warn(client, reply);
}

static int ask(struct client *client, enum question_kind kind, const char *path,
               struct outcome *outcome, struct error *err)
{
    *outcome = (struct outcome){ client };
    struct pool_task task = { kind, path, .done = take_reply, .context = outcome };
    pool_ask(client->pool, &task);
    while (!outcome->is_done) {
        const int64_t left_ms = MAX(client->deadline_ms - clock_steady_ms(), 0);
        if (client->deadline_ms && left_ms == 0) {
            pool_cancel(client->pool, &task);
            return fail(err, ETIMEDOUT, "timed out while waiting for /%s", path);
        }
        pool_wait(client->pool, NULL, 0, client->deadline_ms ? left_ms : -1);
    }
    if (!outcome->status.err.code)
        return 0;
    close_fd(&outcome->fd);
    *err = outcome->status.err;
    return -1;
}

static const char *folder_of(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return arena_copy(arena, path, slash ? (size_t)(slash - path) : 0);
}

int client_resolve(struct client *client, const char *path, const char **resolved,
                   enum path_kind *kind, struct error *err)
{
    struct arena *arena = client->arena;
    *resolved = "";
    *kind = PATH_FOLDER;
    unsigned links = 0;
    for (struct slice rest = slice_of(path), name; slice_field(&rest, '/', &name);) {
        if (*kind != PATH_FOLDER)
            return fail(err, ENOTDIR, "/%s is not a folder", *resolved);
        if (slice_is(name, ".."))
            *resolved = folder_of(arena, *resolved);
        if (name.size == 0 || slice_is(name, ".") || slice_is(name, ".."))
            continue;

        const char *next = listing_path(arena, *resolved, slice_dup(arena, name));
        struct outcome outcome;
        if (ask(client, ASK_LOOKUP, next, &outcome, err) < 0)
            return -1;
        if (outcome.status.kind != PATH_LINK) {
            *resolved = next;
            *kind = outcome.status.kind;
        } else if (++links > MAX_LINKS) {
            return fail(err, ELOOP, "too many links");
        } else {
            rest = slice_of(rest.data ? arena_printf(arena, "%s/%s", outcome.target, rest.data)
                                      : outcome.target);
        }
    }
    return 0;
}

int client_render(struct client *client, const char *resolved, int64_t *size, struct error *err)
{
    struct outcome outcome;
    if (ask(client, ASK_RENDER, resolved, &outcome, err) < 0)
        return -1;
    *size = outcome.status.version.size;
    return outcome.fd;
}

int client_read(struct client *client, struct arena *arena, enum question_kind kind,
                const char *resolved, struct slice *bytes, struct error *err)
{
    struct outcome outcome;
    if (ask(client, kind, resolved, &outcome, err) < 0)
        return -1;
    AUTO_CLOSE int fd = outcome.fd;
    const size_t size = (size_t)outcome.status.version.size;
    char *data = arena_alloc(arena, size + 1, 1);
    *bytes = (struct slice){ data, size };
    return read_all_at(fd, data, size, 0) < 0 ? fail_errno(err, "cannot read the answer") : 0;
}

static int copy_out(int fd, int64_t size, struct error *err)
{
    static char block[256 * KIB];
    for (int64_t at = 0; at < size; at += (int64_t)sizeof block) {
        const size_t count = (size_t)MIN(size - at, (int64_t)sizeof block);
        if (read_all_at(fd, block, count, at) < 0)
            return fail_errno(err, "cannot read it from the cache");
        if (write_all(STDOUT_FILENO, block, count) < 0)
            return fail_errno(err, "cannot write");
    }
    return 0;
}

int client_print(struct client *client, const char *path, struct error *err)
{
    enum path_kind kind;
    int64_t size = 0;
    if (client_resolve(client, path, &path, &kind, err) < 0)
        return -1;
    AUTO_CLOSE int fd = client_render(client, path, &size, err);
    return fd < 0 ? -1 : copy_out(fd, size, err);
}
