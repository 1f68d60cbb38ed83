#include "resolvers/request/dependencies.h"

#include "resolvers/request/lookup.h"
#include "resolvers/request/recorder.h"

#define BRIEFLY_MS 2000

struct label_head {
    int64_t expires_ms, retry_ms, mtime_s;
    uint64_t dependencies, notes;
    struct config_stamp config;
};

static int64_t nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

/* ctime is there for `cp -p` over a file of the same size, and for a chmod that lets us in. */
static struct fingerprint fingerprint_of(const struct stat *st)
{
    if (!st)
        return (struct fingerprint){ 0 };
    return (struct fingerprint){ st->st_dev,
                                 st->st_ino,
                                 st->st_mode,
                                 st->st_size,
                                 nanoseconds(st->st_mtim),
                                 nanoseconds(st->st_ctim) };
}

/* Only a path's first fingerprint is kept. If the file changes later, deps_check() notices. */
static void add(struct dependencies *deps, struct dependency dependency)
{
    struct arena *arena = deps->arena;
    const size_t count = deps->dependencies.count;
    if (!map_add(arena, &deps->paths, slice_of(dependency.path)))
        return;
    const struct dependency *last = count ? &deps->dependencies.items[count - 1] : NULL;
    dependency.source = last && strcmp(last->source, dependency.source) == 0
                            ? last->source
                            : arena_strdup(arena, dependency.source);
    dependency.path = arena_strdup(arena, dependency.path);
    *vec_push(arena, &deps->dependencies) = dependency;
}

void deps_add(struct dependencies *deps, const char *source, const char *path,
              const struct stat *st)
{
    add(deps, (struct dependency){ source, path, fingerprint_of(st) });
    if (st && S_ISREG(st->st_mode))
        deps->mtime_s = MAX(deps->mtime_s, st->st_mtime);
}

void deps_add_changed(struct dependencies *deps, const char *source, const char *path)
{
    add(deps, (struct dependency){ source, path, .kind = DEPENDS_ON_CHANGED });
}

void deps_add_lookup(struct dependencies *deps, const char *source, const char *question,
                     uint64_t digest)
{
    add(deps, (struct dependency){ source, question, .kind = DEPENDS_ON_LOOKUP, .digest = digest });
}

void deps_expire_in(struct dependencies *deps, int64_t ms)
{
    const int64_t expires_ms = clock_wall_ms() + ms;
    deps->expires_ms = MIN(deps->expires_ms, expires_ms);
}

void deps_retry_in(struct dependencies *deps, int64_t ms)
{
    const int64_t retry_ms = clock_wall_ms() + ms;
    deps->retry_ms = MIN(deps->retry_ms, retry_ms);
    deps->expires_ms = MIN(deps->expires_ms, retry_ms);
}

void deps_keep_briefly(struct request *req)
{
    deps_retry_in(req->deps, MIN(req->config->live_ttl_ms, BRIEFLY_MS));
}

void deps_merge(struct dependencies *into, const struct dependencies *from)
{
    vec_each(const struct dependency, dependency, &from->dependencies)
        add(into, *dependency);
    into->expires_ms = MIN(into->expires_ms, from->expires_ms);
    into->retry_ms = MIN(into->retry_ms, from->retry_ms);
    into->recheck_ms = MIN(into->recheck_ms, from->recheck_ms);
    into->mtime_s = MAX(into->mtime_s, from->mtime_s);
    into->is_uncacheable |= from->is_uncacheable;
}

void deps_drop(struct dependencies *deps, bool (*test)(const struct dependency *))
{
    size_t kept = 0;
    vec_each(const struct dependency, dependency, &deps->dependencies)
        if (!test(dependency))
            deps->dependencies.items[kept++] = *dependency;
    deps->dependencies.count = kept;
}

static enum deps_state check_one(struct request *req, const struct dependency *dependency)
{
    if (dependency->kind != DEPENDS_ON_PATH)
        return dependency->kind == DEPENDS_ON_CHANGED ? DEPS_CHANGED : DEPS_SAME;
    struct error ignored;
    recorder_add_path(req, dependency->path);
    if (req->on_enter &&
        req->on_enter(req->enter_context, dependency->source, dependency->path, &ignored) < 0)
        return DEPS_CHANGED;
    struct stat st;
    const bool is_there = stat(dependency->path, &st) == 0;
    if (!is_there && !path_is_absent(errno))
        return DEPS_CHANGED;

    const struct fingerprint then = dependency->fingerprint;
    const struct fingerprint now = fingerprint_of(is_there ? &st : NULL);
    if (memcmp(&then, &now, sizeof now) == 0)
        return DEPS_SAME;
    const bool is_same_file = then.device == now.device && then.inode == now.inode;
    if (!then.mode || (is_same_file && (S_ISDIR(now.mode) || now.size > then.size)))
        return DEPS_GREW;
    return DEPS_CHANGED;
}

enum deps_state deps_check(struct request *req, const struct dependencies *deps,
                           const char **culprit)
{
    enum deps_state worst = DEPS_SAME;
    vec_each(const struct dependency, dependency, &deps->dependencies) {
        const enum deps_state state = check_one(req, dependency);
        if (state > worst && culprit)
            *culprit = dependency->path;
        worst = MAX(worst, state);
        if (worst == DEPS_CHANGED)
            break;
    }
    return worst;
}

bool deps_fit_config(const struct dependencies *deps, const struct config *config)
{
    return deps->config.digest == config_digest_of(config, deps->config.consulted);
}

/* An expiry that was set under a longer `live_ttl` may be too late for this one. */
static bool has_expired(const struct dependencies *deps, const struct config *config)
{
    return deps->expires_ms != INT64_MAX &&
           (clock_wall_ms() >= deps->expires_ms || deps->config.live_ttl_ms > config->live_ttl_ms);
}

bool deps_is_current(struct request *req, const struct dependencies *deps)
{
    if (!deps_fit_config(deps, req->config) || has_expired(deps, req->config) ||
        deps_check(req, deps, NULL) != DEPS_SAME)
        return false;
    vec_each(const struct dependency, dependency, &deps->dependencies)
        if (dependency->kind == DEPENDS_ON_LOOKUP && !lookup_is_current(req, dependency))
            return false;
    return true;
}

static void put_string(struct out *label, const char *text)
{
    out_bytes(label, text, strlen(text) + 1);
}

void deps_encode(const struct request *req, const struct dependencies *deps, struct out *label)
{
    const struct names *notes = &req->notes.lines;
    const source_set consulted = config_consulted();
    const struct config_stamp config = { consulted, config_digest_of(req->config, consulted),
                                         req->config->live_ttl_ms };
    const struct label_head head = { deps->expires_ms,         deps->retry_ms, deps->mtime_s,
                                     deps->dependencies.count, notes->count,   config };
    out_bytes(label, &head, sizeof head);
    vec_each(const struct dependency, dependency, &deps->dependencies) {
        out_bytes(label, &dependency->fingerprint, sizeof dependency->fingerprint);
        out_bytes(label, &dependency->kind, sizeof dependency->kind);
        out_bytes(label, &dependency->digest, sizeof dependency->digest);
        put_string(label, dependency->source);
        put_string(label, dependency->path);
    }
    for (size_t i = 0; i < notes->count; i++)
        put_string(label, notes->items[i]);
}

static bool take_bytes(struct slice *label, void *to, size_t size)
{
    if (label->size < size)
        return false;
    memcpy(to, label->data, size);
    *label = slice_from(*label, size);
    return true;
}

static bool take_string(struct slice *label, const char **text)
{
    struct slice field;
    *text = label->data;
    return slice_field(label, '\0', &field) && label->data;
}

bool deps_decode(struct arena *arena, struct slice label, struct dependencies *deps,
                 struct names *notes)
{
    struct label_head head;
    if (!take_bytes(&label, &head, sizeof head))
        return false;
    *deps = (struct dependencies){ arena,
                                   .expires_ms = head.expires_ms,
                                   .retry_ms = head.retry_ms,
                                   .recheck_ms = INT64_MAX,
                                   .mtime_s = head.mtime_s,
                                   .config = head.config };
    for (uint64_t i = 0; i < head.dependencies; i++) {
        struct dependency *dependency = vec_push(arena, &deps->dependencies);
        if (!take_bytes(&label, &dependency->fingerprint, sizeof dependency->fingerprint) ||
            !take_bytes(&label, &dependency->kind, sizeof dependency->kind) ||
            !take_bytes(&label, &dependency->digest, sizeof dependency->digest) ||
            !take_string(&label, &dependency->source) || !take_string(&label, &dependency->path))
            return false;
    }
    for (uint64_t i = 0; i < head.notes; i++)
        if (!take_string(&label, vec_push(arena, notes)))
            return false;
    return true;
}
