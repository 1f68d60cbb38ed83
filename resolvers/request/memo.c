/* The memos of request.h: cache entries that hold a step of the work instead of a finished file. */
#include "cache/entry.h"
#include "resolvers/request/dependencies.h"

#include <inttypes.h>
#include <libdeflate.h>

struct memo {
    const char *key;
    memo_fn *make;
    const void *context;
    struct arena *into;
    bool may_be_stale;
};

static bool load_cached(struct request *req, const struct memo *memo, const char *key,
                        struct slice *bytes)
{
    AUTO_ARENA struct arena scratch = { 0 };
    AUTO_ENTRY struct entry entry = NO_ENTRY;
    struct dependencies deps;
    struct notes notes = { 0 };
    if (!entry_find(req->cache, &scratch, key, &entry) ||
        !deps_decode(&scratch, entry.label, &deps, &notes.lines) || !deps_is_current(req, &deps) ||
        !entry_load(&entry, memo->into, bytes))
        return false;
    entry_touch(&entry);
    deps_merge(req->deps, &deps);
    notes_merge(&req->notes, &notes);
    config_set_consulted(config_consulted() | deps.config.consulted);
    return true;
}

/* What `make` last gave under the same keys, whatever has become of its sources since. */
static bool load_stale(struct request *req, const struct memo *memo, const char *key,
                       struct slice *bytes)
{
    AUTO_ARENA struct arena scratch = { 0 };
    AUTO_ENTRY struct entry entry = NO_ENTRY;
    struct dependencies deps;
    struct names notes = { 0 };
    return entry_find(req->cache, &scratch, key, &entry) &&
           deps_decode(&scratch, entry.label, &deps, &notes) &&
           deps_fit_config(&deps, req->config) && entry_load(&entry, memo->into, bytes);
}

static void store_in_cache(struct request *req, const char *key, struct slice bytes)
{
    if (req->deps->is_uncacheable || req->cache->index_was_damaged ||
        deps_check(req, req->deps, NULL) != DEPS_SAME)
        return;
    AUTO_ARENA struct arena scratch = { 0 };
    struct out label = out_to_memory(&scratch);
    deps_encode(req, req->deps, &label);
    const struct entry entry = { -1, (int64_t)bytes.size,
                                 bytes.size ? libdeflate_crc32(0, bytes.data, bytes.size) : 0,
                                 out_contents(&label) };

    AUTO_DRAFT struct draft draft = NO_DRAFT;
    struct error ignored;
    if (draft_begin(req->cache, &scratch, false, &draft, &ignored) == 0 && draft.is_in_cache &&
        write_all(draft.fd, bytes.data, bytes.size) == 0)
        draft_keep(req->cache, &draft, key, &entry);
}

/* `make` runs with dependencies, notes, locals and consulted sources of its own. */
static int make_and_store(struct request *req, const struct memo *memo, const char *key,
                          struct slice *bytes, struct error *err)
{
    const struct request outer = *req;
    const source_set consulted_before = config_consulted();
    AUTO_ARENA struct arena scratch = { 0 };
    struct dependencies deps = NO_DEPS(&scratch);
    struct request_slots locals = { 0 };
    req->deps = &deps;
    req->notes = (struct notes){ req->arena };
    req->locals = &locals;
    config_set_consulted(0);
    const int result = memo->make(req, memo->context, bytes, err);
    /* If it consulted no source, it went by its context, which any of the caller's may have set. */
    if (!config_consulted())
        config_set_consulted(consulted_before);
    if (result >= 0)
        store_in_cache(req, key, *bytes);
    config_set_consulted(config_consulted() | consulted_before);

    const struct notes notes = req->notes;
    *req = outer;
    deps_merge(req->deps, &deps);
    notes_merge(&req->notes, &notes);
    return result < 0 ? -1 : 0;
}

static const char *full_key(const struct request *req, struct arena *arena, const char *key)
{
    return arena_printf(arena, "%016" PRIx64 " memo %s", req->config->digest, key);
}

static int load_or_make(struct request *req, const struct memo *memo, struct slice *bytes,
                        struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const char *key = full_key(req, &scratch, memo->key);
    if (load_cached(req, memo, key, bytes) || make_and_store(req, memo, key, bytes, err) == 0)
        return 0;
    if (!memo->may_be_stale || !load_stale(req, memo, key, bytes))
        return -1;
    request_do_without(req, err);
    return 0;
}

int request_memo_in(struct request *req, struct arena *into, const char *key, memo_fn *make,
                    const void *context, struct slice *bytes, struct error *err)
{
    return load_or_make(req, &(struct memo){ key, make, context, into }, bytes, err);
}

int request_memo(struct request *req, const char *key, memo_fn *make, const void *context,
                 struct slice *bytes, struct error *err)
{
    return request_memo_in(req, req->arena, key, make, context, bytes, err);
}

const void *request_memo_array(struct request *req, const char *key, memo_fn *make,
                               const void *context, size_t item_size, size_t *count,
                               struct error *err)
{
    struct slice bytes;
    if (request_memo(req, key, make, context, &bytes, err) < 0)
        return NULL;
    if (count ? bytes.size % item_size != 0 : bytes.size != item_size) {
        request_forget_memo(req, key);
        error_set(err, EIO, "the cache held a damaged entry, which is now gone; try again");
        return NULL;
    }
    if (count)
        *count = bytes.size / item_size;
    return bytes.size ? bytes.data : arena_alloc(req->arena, 1, item_size);
}

int request_memo_or_last(struct request *req, const char *key, memo_fn *make, const void *context,
                         struct slice *bytes, struct error *err)
{
    const struct memo memo = { key, make, context, req->arena, .may_be_stale = true };
    return load_or_make(req, &memo, bytes, err);
}

void request_forget_memo(struct request *req, const char *key)
{
    entry_remove(req->cache, full_key(req, req->arena, key));
}
