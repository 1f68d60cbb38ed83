#include "resolvers/jobstats/deltas.h"

/* An entry as it was last seen. */
struct stored_entry {
    const char *key;
    struct job_stats_entry entry;
    uint64_t reading; /* the number of that reading */
    size_t repeats;   /* later entries in it with the same id */
    int64_t seen_s;
    int64_t absent_s;   /* the first reading that has lacked it since, or MISSING */
    int64_t worked_s;   /* the latest time at which it is known to have worked */
    int64_t complete_s; /* when it last had all its counters */
};

struct stored_entries {
    struct arena arena;
    struct map keys;
    VEC(struct stored_entry) list;
};

struct target_counters {
    uint64_t readings;
    int64_t at_s;       /* of the last reading */
    int64_t complete_s; /* of the last that was not cut short */
    int64_t pruned_s;
    struct stored_entries entries;
};

void delta_tracker_free(struct delta_tracker *tracker)
{
    for (size_t i = 0; i < tracker->targets.count; i++)
        arena_free(&tracker->targets.items[i]->entries.arena);
    arena_free(&tracker->result);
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
    add_count(&sum->unsized_ops, load->unsized_ops);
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

static bool differ(int64_t a, int64_t b)
{
    return is_below(a, b) || is_below(b, a);
}

static bool has_changed(const struct job_stats_entry *old, const struct job_stats_entry *now)
{
    for (size_t i = 0; i < JOB_STATS_COUNTERS; i++)
        if (now->counters[i] > MAX(old->counters[i], 0))
            return true;
    return differ(old->snapshot_s, now->snapshot_s);
}

static bool is_remembered(const struct target_counters *target, const struct stored_entry *stored)
{
    return stored->reading &&
           (stored->absent_s == MISSING || stored->absent_s >= target->at_s - DELTAS_KEEP_S);
}

/* Whether `now` is the stored entry, and not a new one with the same id. Without a start_time, an
 * absence is taken for expiry only if the server could have dropped the entry by then. */
static bool continues(const struct target_counters *target, const struct stored_entry *stored,
                      const struct job_stats_entry *now)
{
    const struct job_stats_entry *old = &stored->entry;
    if (!is_remembered(target, stored))
        return false;
    if (old->start_s != MISSING && now->start_s != MISSING)
        return old->start_s == now->start_s;
    const bool may_have_expired = target->complete_s > stored->seen_s &&
                                  target->complete_s - stored->worked_s >= DELTAS_CLEANUP_S;
    return !may_have_expired || !has_changed(old, now);
}

/* A counter whose line was lost keeps its last value, and does not fall to zero. Returns whether
 * there was one. */
static bool restore_lost_lines(const struct job_stats_entry *old, struct job_stats_entry *now)
{
    bool has_lost = false;
    for (size_t i = 0; i < JOB_STATS_COUNTERS; i++)
        if (now->counters[i] == MISSING && old->counters[i] != MISSING) {
            now->counters[i] = old->counters[i];
            has_lost = true;
        }
    if (now->start_s == MISSING)
        now->start_s = old->start_s;
    return has_lost;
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
        if (now->counters[i] == MISSING)
            continue;
        const int64_t growth = now->counters[i] - (base ? MAX(base->counters[i], 0) : 0);
        add_count(i < JOB_STATS_FIRST_OP ? transfers[i] : operations, growth);
        has_grown |= growth > 0;
        const bool is_request = i == JOB_STATS_READ_OPS || i == JOB_STATS_WRITE_OPS;
        if (is_request && now->counters[i - JOB_STATS_READ_OPS] == MISSING)
            add_count(&load->unsized_ops, growth);
    }
    return has_grown;
}

/* Replaces the stored entry by `now`, and says whether it has done anything since. */
static bool advance(const struct target_counters *target, struct stored_entry *stored,
                    struct job_stats_entry now, const struct target_delta *delta,
                    struct job_load *load)
{
    const int64_t at_s = delta->at_s;
    const struct job_stats_entry *base = continues(target, stored, &now) ? &stored->entry : NULL;
    if (base && went_back(base, &now)) {
        if (is_below(now.snapshot_s, base->snapshot_s))
            now = *base; /* the readings came out of order, and `now` is the older */
        else
            base = NULL;
    }
    if (!base || stored->complete_s + DELTAS_KEEP_S < target->at_s ||
        !restore_lost_lines(base, &now))
        stored->complete_s = at_s;
    const bool has_grown = measure(base, &now, delta->role, load);

    /* Some releases count snapshot_time from the server's boot, and that is of no use here. */
    if (now.snapshot_s > at_s - DAY_S)
        stored->worked_s = MIN(now.snapshot_s, at_s);
    else if (has_grown || !base || at_s - stored->seen_s > DELTAS_CLEANUP_S)
        stored->worked_s = at_s;
    stored->entry = now;
    stored->entry.id = NULL;
    stored->seen_s = at_s;
    stored->absent_s = MISSING;
    stored->reading = target->readings;
    stored->repeats = 0;
    return has_grown;
}

static struct stored_entry *intern_entry(struct stored_entries *entries, const char *key)
{
    const size_t i =
        map_intern(&entries->arena, &entries->keys, slice_of(key), entries->list.count);
    if (i == entries->list.count)
        vec_push(&entries->arena, &entries->list)->key = arena_strdup(&entries->arena, key);
    return &entries->list.items[i];
}

/* Old servers print ? for any odd byte, so that two ids can look alike. They are told apart by the
 * order in which they come. */
static struct stored_entry *find_entry(struct target_counters *target, struct arena *scratch,
                                       const char *id)
{
    struct stored_entry *first = intern_entry(&target->entries, id);
    if (first->reading != target->readings)
        return first;
    return intern_entry(&target->entries, arena_printf(scratch, "%s\n%zu", id, ++first->repeats));
}

static void drop_forgotten(struct target_counters *target)
{
    struct stored_entries kept = { 0 };
    vec_each(const struct stored_entry, stored, &target->entries.list)
        if (is_remembered(target, stored)) {
            struct stored_entry *copy = intern_entry(&kept, stored->key);
            const char *key = copy->key;
            *copy = *stored;
            copy->key = key;
        }
    arena_free(&target->entries.arena);
    target->entries = kept;
    target->pruned_s = target->at_s;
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
    if (target->at_s == MISSING || at_s < target->at_s) {
        arena_free(&target->entries.arena);
        *target = (struct target_counters){ 0, MISSING, MISSING, .pruned_s = at_s };
    }
    arena_free(&tracker->result);
    target->readings++;

    struct target_delta delta = { target->at_s, at_s, reading->id.role };
    vec_each(const struct job_stats_entry, entry, &reading->entries) {
        struct job_load load = { 0 };
        if (advance(target, find_entry(target, &tracker->result, entry->id), *entry, &delta, &load))
            *vec_push(&tracker->result, &delta.jobs) =
                (struct job_delta){ arena_strdup(&tracker->result, entry->id), load };
    }

    vec_each(struct stored_entry, stored, &target->entries.list)
        if (stored->reading + 1 == target->readings)
            stored->absent_s = at_s;
    target->at_s = at_s;
    if (!reading->is_cut)
        target->complete_s = at_s;
    if (at_s - target->pruned_s > DELTAS_KEEP_S / 2)
        drop_forgotten(target);
    return delta;
}
