#include "resolvers/jobstats/deltas.h"

struct stored_entry {
    const char *key;
    struct job_stats_entry entry;
    size_t repeats; /* later entries with the same id */
};

/* The last reading of one target. */
struct target_counters {
    struct arena arena;
    int64_t at_s;
    struct map keys;
    VEC(struct stored_entry) entries;
};

void delta_tracker_free(struct delta_tracker *tracker)
{
    for (size_t i = 0; i < tracker->targets.count; i++)
        arena_free(&tracker->targets.items[i]->arena);
    arena_free(&tracker->arena);
}

static void add_count(int64_t *sum, int64_t count)
{
    if (__builtin_add_overflow(*sum, count, sum))
        *sum = INT64_MAX;
}

void job_load_add(struct job_load *sum, const struct job_load *load)
{
    add_count(&sum->read_bytes, load->read_bytes);
    add_count(&sum->write_bytes, load->write_bytes);
    add_count(&sum->read_ops, load->read_ops);
    add_count(&sum->write_ops, load->write_ops);
    add_count(&sum->metadata_ops, load->metadata_ops);
    add_count(&sum->other_ops, load->other_ops);
}

int64_t job_load_bytes(const struct job_load *load)
{
    int64_t bytes = load->read_bytes;
    if (bytes == MISSING || load->write_bytes == MISSING)
        return MISSING;
    add_count(&bytes, load->write_bytes);
    return bytes;
}

/* Whether both are known, and `a` is the smaller. */
static bool is_below(int64_t a, int64_t b)
{
    return a != MISSING && a < b;
}

/* Whether no amount of further work could have turned `old` into `now`. */
static bool went_back(const struct job_stats_entry *old, const struct job_stats_entry *now)
{
    for (size_t i = 0; i < JOB_STATS_COUNTERS; i++)
        if (is_below(now->counters[i], old->counters[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(now->most_bytes); i++)
        if (is_below(now->most_bytes[i], old->most_bytes[i]) ||
            is_below(old->least_bytes[i], now->least_bytes[i]))
            return true;
    return false;
}

/* The totals that `now` grew from, or NULL if it started from zero. */
static const struct job_stats_entry *base_of(const struct job_stats_entry *old,
                                             struct job_stats_entry *now)
{
    if (is_below(old->start_s, now->start_s) || is_below(now->start_s, old->start_s))
        return NULL;
    if (went_back(old, now)) {
        if (!is_below(now->snapshot_s, old->snapshot_s))
            return NULL;
        *now = *old; /* the readings came out of order, and `now` is the older */
    }

    /* A counter whose line was lost keeps its last value, and does not fall to zero. */
    for (size_t i = 0; i < JOB_STATS_COUNTERS; i++)
        if (now->counters[i] == MISSING)
            now->counters[i] = old->counters[i];
    if (now->start_s == MISSING)
        now->start_s = old->start_s;
    return old;
}

static bool measure(const struct job_stats_entry *base, const struct job_stats_entry *now,
                    enum target_role role, struct job_load *load)
{
    int64_t *const transfers[] = {
        [JOB_STATS_READ_BYTES] = &load->read_bytes,
        [JOB_STATS_WRITE_BYTES] = &load->write_bytes,
        [JOB_STATS_READ_OPS] = &load->read_ops,
        [JOB_STATS_WRITE_OPS] = &load->write_ops,
    };
    int64_t *const operations = role == TARGET_METADATA ? &load->metadata_ops : &load->other_ops;
    bool has_grown = false;
    for (size_t i = 0; i < JOB_STATS_COUNTERS; i++) {
        const int64_t growth = MAX(now->counters[i], 0) - (base ? MAX(base->counters[i], 0) : 0);
        add_count(i < JOB_STATS_FIRST_OP ? transfers[i] : operations, growth);
        has_grown |= growth > 0;
    }
    return has_grown;
}

static struct stored_entry *store_entry(struct target_counters *target, const char *key,
                                        const struct job_stats_entry *entry)
{
    map_intern(&target->arena, &target->keys, slice_of(key), target->entries.count);
    struct stored_entry *stored = vec_push(&target->arena, &target->entries);
    *stored = (struct stored_entry){ arena_strdup(&target->arena, key), *entry };
    stored->entry.id = NULL;
    return stored;
}

/* Old servers print ? for any odd byte, so that two ids can look alike. They are told apart by the
 * order in which they come. */
static const char *key_of(struct target_counters *target, const char *id)
{
    const size_t first = map_find(&target->keys, slice_of(id));
    if (first == MAP_ABSENT)
        return id;
    return arena_printf(&target->arena, "%s\n%zu", id, ++target->entries.items[first].repeats);
}

static struct target_counters *find_target(struct delta_tracker *tracker, const char *name)
{
    const size_t count = tracker->targets.count;
    const size_t i = map_intern(&tracker->arena, &tracker->names, slice_of(name), count);
    if (i == count) {
        struct target_counters *target = arena_new(&tracker->arena, struct target_counters);
        target->at_s = MISSING;
        *vec_push(&tracker->arena, &tracker->targets) = target;
    }
    return tracker->targets.items[i];
}

struct target_delta delta_tracker_update(struct delta_tracker *tracker, const char *name,
                                         int64_t at_s, const struct job_stats_target *reading)
{
    struct target_counters *target = find_target(tracker, name);
    struct target_counters old = *target;
    *target = (struct target_counters){ .at_s = at_s };

    struct target_delta delta = { old.at_s, at_s, reading->id.role };
    vec_each(const struct job_stats_entry, entry, &reading->entries) {
        struct stored_entry *stored = store_entry(target, key_of(target, entry->id), entry);
        const size_t i = map_find(&old.keys, slice_of(stored->key));
        const struct job_stats_entry *base =
            i < old.entries.count ? base_of(&old.entries.items[i].entry, &stored->entry) : NULL;
        struct job_load load = { 0 };
        if (measure(base, &stored->entry, delta.role, &load))
            *vec_push(&target->arena, &delta.jobs) =
                (struct job_delta){ arena_strdup(&target->arena, entry->id), load };
    }

    /* What a reading that was cut short leaves out has not expired. */
    vec_each(const struct stored_entry, stored, &old.entries)
        if (reading->is_cut && map_find(&target->keys, slice_of(stored->key)) == MAP_ABSENT)
            store_entry(target, stored->key, &stored->entry);
    arena_free(&old.arena);
    return delta;
}
