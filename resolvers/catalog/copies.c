#include "resolvers/catalog/copies.h"

#include "common/map.h"
#include "connectors/darshan/filename.h"
#include "resolvers/catalog/store.h"

static int compare_text(const char *a, const char *b)
{
    return slice_compare(slice_of(a), slice_of(b));
}

static const char *path_of(const struct catalog_log *log)
{
    return log->path ? log->path : log->indexed_path;
}

static int by_start(const void *a, const void *b)
{
    const struct catalog_log *x = a, *y = b;
    int order = COMPARE(x->filed_s, y->filed_s);
    if (!order)
        order = compare_text(x->name, y->name);
    return order ? order : compare_text(path_of(x), path_of(y));
}

void catalog_sort_by_start(struct catalog_logs *logs)
{
    vec_sort(logs, by_start);
}

static bool has_standard_name(const struct catalog_log *log)
{
    return darshan_filename_parse(slice_of(log->name), NULL).is_standard;
}

struct copy {
    struct catalog_log *log;
    bool is_standard;
    bool has_index_row; /* a row of a pytokio index was matched with this log */
};

/* Of several copies, the one with the highest value is kept. */
static int preference(const struct copy *copy)
{
    const struct catalog_log *log = copy->log;
    return 64 * !log->problem + 32 * !!log->path + 16 * !!log->digest + 8 * !log->is_compressed +
           4 * copy->is_standard + 2 * !log->is_link + !!log->system;
}

static int best_first(const void *a, const void *b)
{
    const struct copy *x = a, *y = b;
    return preference(x) != preference(y) ? COMPARE(preference(y), preference(x))
                                          : by_start(x->log, y->log);
}

/* The ways in which two rows can be the same log. Each has the owner in it, so that nobody can make
 * a log of someone else's pass for a copy. */
struct copy_index {
    struct arena arena;
    struct map by_contents;
    struct map by_name;
    struct map by_facts; /* for pytokio's rows, which have no digest, of files since renamed */
    struct map readable_names;
};

static void copy_index_free(struct copy_index *seen)
{
    arena_free(&seen->arena);
}

static struct slice join(struct arena *arena, struct slice numbers, const char *text)
{
    const size_t size = numbers.size + strlen(text);
    char *key = arena_alloc_raw(arena, size + 1, 1);
    memcpy(key, numbers.data, numbers.size);
    memcpy(key + numbers.size, text, strlen(text) + 1);
    return (struct slice){ key, size };
}

static size_t same_digest(struct copy_index *seen, const struct catalog_log *log, uint64_t digest,
                          size_t at)
{
    const int64_t key[] = { log->uid, log->jobid, log->start_s, (int64_t)digest };
    const bool is_known = digest && !log->problem;
    return is_known ? map_intern(&seen->arena, &seen->by_contents, SLICE_OF_OBJECT(key), at) : at;
}

/* Compressed copies come later, and a large one is known only by its start. */
static size_t same_contents(struct copy_index *seen, const struct catalog_log *log, size_t at)
{
    same_digest(seen, log, log->start_digest, at);
    return same_digest(seen, log, log->digest, at);
}

/* Two files may share a name that a user chose, but not one with Darshan's random number in it. */
static size_t same_name(struct copy_index *seen, const struct copy *copy, size_t at)
{
    const struct catalog_log *log = copy->log;
    const int64_t numbers[] = { log->uid, log->jobid, log->start_s };
    const struct slice key = join(&seen->arena, SLICE_OF_OBJECT(numbers), log->name);
    const size_t first = map_intern(&seen->arena, &seen->by_name, key, at);
    return copy->is_standard || !log->path || log->problem ? first : at;
}

static size_t same_facts(struct copy_index *seen, struct copy *copies, size_t at)
{
    const struct catalog_log *log = copies[at].log;
    const int64_t numbers[] = { log->uid, log->jobid, log->start_s, log->end_s, log->nprocs };
    const bool is_renamed = log->digest && !copies[at].is_standard;
    if (log->problem || !log->exe || (log->digest && !is_renamed))
        return at;

    const struct slice key =
        join(&seen->arena, SLICE_OF_OBJECT(numbers), catalog_base_name(log->exe));
    if (is_renamed) {
        map_intern(&seen->arena, &seen->by_facts, key, at);
        return at;
    }
    const size_t first = map_find(&seen->by_facts, key);
    return first == MAP_ABSENT || copies[first].has_index_row ? at : first;
}

/* A copy whose header is unreadable is dropped for a readable one of the same name, if the two
 * files have the same owner or both have trusted owners. */
static size_t undamaged_copy(struct copy_index *seen, const struct copy *copy, size_t at)
{
    const struct catalog_log *log = copy->log;
    if (!copy->is_standard || (log->problem && log->start_s != MISSING))
        return at;
    const int64_t owner = log->has_trusted_owner ? MISSING : log->uid;
    const struct slice key = join(&seen->arena, SLICE_OF_OBJECT(owner), log->name);
    const size_t first = map_intern(&seen->arena, &seen->readable_names, key, at);
    return log->problem ? first : at;
}

/* The position of the best copy of the log at `at`, given that all before it are better. */
static size_t find_original(struct copy_index *seen, struct copy *copies, size_t at)
{
    const size_t by_contents = same_contents(seen, copies[at].log, at);
    const size_t by_name = same_name(seen, &copies[at], at);
    const size_t by_damage = undamaged_copy(seen, &copies[at], at);
    const size_t first = MIN(MIN(by_contents, by_name), by_damage);
    return first < at ? first : same_facts(seen, copies, at);
}

void catalog_drop_copies(struct catalog_logs *logs)
{
    if (logs->count < 2)
        return;
    CLEANUP(copy_index_free) struct copy_index seen = { 0 };
    struct copy *copies = arena_array(&seen.arena, struct copy, logs->count);
    for (size_t i = 0; i < logs->count; i++)
        copies[i] = (struct copy){ &logs->items[i], has_standard_name(&logs->items[i]) };
    sort_items(copies, logs->count, sizeof *copies, best_first);

    for (size_t i = 0; i < logs->count; i++) {
        struct copy *original = &copies[find_original(&seen, copies, i)];
        struct catalog_log *log = copies[i].log;
        if (original->log == log)
            continue;
        original->has_index_row |= !log->digest;

        /* An index file of ours spares us reading the log's records. */
        if (!log->path && log->digest && log->digest == original->log->digest)
            original->log->row = log->row;
        log->row = MISSING;
    }

    size_t kept = 0;
    vec_each(const struct catalog_log, log, logs)
        if (log->row != MISSING)
            logs->items[kept++] = *log;
    logs->count = kept;
    catalog_sort_by_start(logs);
}
