#include "resolvers/request/request.h"

#include "common/directory.h"
#include "resolvers/request/accounts.h"
#include "resolvers/request/dependencies.h"
#include "resolvers/request/recorder.h"

#include <fcntl.h>
#include <stdio.h>

#define MTIME_GRAIN_S 2 /* Lustre's mtimes are whole seconds, by another machine's clock */

struct request *request_new(struct arena *arena, const struct config *config, struct cache *cache)
{
    struct request *req = arena_new(arena, struct request);
    *req = (struct request){ arena, config, cache, clock_now_s(), .notes = { arena } };
    req->deps = arena_new(arena, struct dependencies);
    *req->deps = NO_DEPS(arena);
    req->locals = arena_new(arena, struct request_slots);
    req->handles = arena_new(arena, struct request_slots);
    return req;
}

int request_enter(struct request *req, const struct source *source, const char *instance,
                  const char *place, struct error *err)
{
    config_consult(source);
    recorder_add_path(req, place);
    if (!req->on_enter)
        return 0;
    char source_key[128];
    if (instance)
        snprintf(source_key, sizeof source_key, "%s:%s", source->name, instance);
    if (req->on_enter(req->enter_context, instance ? source_key : source->name, place ? place : "",
                      err) == 0)
        return 0;
    req->deps->is_uncacheable = true;
    return -1;
}

bool request_mtime_is_fresh(const struct request *req, const struct stat *st)
{
    return st->st_mtime >= req->now_s - MTIME_GRAIN_S &&
           st->st_mtime <= clock_now_s() + MTIME_GRAIN_S;
}

void request_depend(struct request *req, const struct source *source, const char *path,
                    const struct stat *st)
{
    config_consult(source);
    deps_add(req->deps, source->name, path, st);
    if (st && request_mtime_is_fresh(req, st))
        deps_keep_briefly(req);
}

/* For a call on `path` that failed: 0 if that only means it is absent. */
static int absent_or_fail(struct request *req, const struct source *source, const char *path,
                          struct error *err)
{
    if (!path_is_absent(errno)) {
        error_set_errno(err, "cannot read %s", error_path(path).text);
        deps_keep_briefly(req);
        return -1;
    }
    struct stat st; /* a file where a folder was wanted, or the top of our own mount */
    const bool is_something = errno != ENOENT && stat(path, &st) == 0;
    deps_add(req->deps, source->name, path, is_something ? &st : NULL);
    return 0;
}

int request_stat(struct request *req, const struct source *source, const char *path,
                 struct stat *st, struct error *err)
{
    if (request_enter(req, source, NULL, path, err) < 0)
        return -1;
    if (stat(path, st) < 0)
        return absent_or_fail(req, source, path, err);
    request_depend(req, source, path, st);
    return 1;
}

int request_open(struct request *req, const struct source *source, const char *path,
                 struct error *err)
{
    if (request_enter(req, source, NULL, path, err) < 0)
        return -1;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0) {
        if (absent_or_fail(req, source, path, err) < 0)
            return -1;
        return fail(err, ENOENT, "%s: no such file", error_path(path).text);
    }
    request_depend(req, source, path, &st);
    if (!S_ISREG(st.st_mode))
        return fail(err, EIO, "%s: not a regular file", error_path(path).text);
    return take_fd(&fd);
}

struct input *request_input(struct request *req, const struct source *source, const char *path,
                            struct error *err)
{
    const int fd = request_open(req, source, path, err);
    return fd < 0 ? NULL : input_from_fd(fd, path, &req->notes, err);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct folder_entry *)a)->name, ((const struct folder_entry *)b)->name);
}

int request_scan(struct request *req, const struct source *source, const char *path,
                 struct folder *folder, struct error *err)
{
    *folder = (struct folder){ 0 };
    if (request_enter(req, source, NULL, path, err) < 0)
        return -1;
    AUTO_DIR DIR *stream = opendir(path);
    struct stat st;
    if (!stream || fstat(dirfd(stream), &st) < 0)
        return absent_or_fail(req, source, path, err);
    request_depend(req, source, path, &st);

    for (const struct dirent *found; errno = 0, found = readdir(stream);) {
        unsigned char type = found->d_type;
        if (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0)
            continue;
        if (type == DT_UNKNOWN &&
            fstatat(dirfd(stream), found->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0)
            type = (unsigned char)IFTODT(st.st_mode);
        if (type != DT_UNKNOWN)
            *vec_push(req->arena, folder) =
                (struct folder_entry){ arena_strdup(req->arena, found->d_name), type };
    }
    if (errno)
        return absent_or_fail(req, source, path, err);
    vec_sort(folder, by_name);
    return 1;
}

void request_is_live_since(struct request *req, int64_t age_ms)
{
    deps_expire_in(req->deps, req->config->live_ttl_ms - MAX(age_ms, 0));
}

void request_is_live(struct request *req)
{
    request_is_live_since(req, 0);
}

void request_asked_until(struct request *req, int64_t end_s)
{
    if (end_s == MISSING || end_s > req->now_s - req->config->settle_time_ms / 1000)
        request_is_live(req);
    if (end_s != MISSING)
        req->deps->mtime_s = MAX(req->deps->mtime_s, MIN(end_s, req->now_s));
}

int request_command(struct request *req, const struct source *source, const char *instance,
                    const char *place, struct subprocess *command, struct error *err)
{
    request_is_live(req);
    command->timeout_ms = config_io_timeout_ms(req->config);
    if (request_enter(req, source, instance, place, err) < 0)
        return -1;
    return subprocess_run(req->arena, command, err);
}

const char *request_user_name(struct request *req, int64_t uid)
{
    const char *name;
    struct error err;
    if (account_name(req->arena, uid, &name, &err) < 0)
        request_do_without(req, &err);
    return name;
}

int64_t request_uid(struct request *req, const char *name)
{
    int64_t uid;
    struct error err;
    if (account_uid(name, &uid, &err) < 0)
        request_do_without(req, &err);
    return uid;
}

void request_do_without(struct request *req, const struct error *cause)
{
    recorder_add_gap(req->recorder, cause->text);
    notes_add(&req->notes, "%s", cause->text);
    deps_keep_briefly(req);
}

static void **slot_for(struct arena *arena, struct request_slots *all, const char *key)
{
    const size_t position = map_intern(arena, &all->keys, slice_of(key), all->slots.count);
    if (position == all->slots.count)
        *vec_push(arena, &all->slots) = arena_new(arena, void *);
    return all->slots.items[position];
}

void **request_local(struct request *req, const char *key)
{
    return slot_for(req->arena, req->locals, key);
}

void **request_handle(struct request *req, const char *key)
{
    return slot_for(req->arena, req->handles, key);
}
