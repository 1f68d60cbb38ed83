#include "resolvers/jobstats/deltas.h"

#include "resolvers/jobstats/packing.h"

#include <inttypes.h>

/* An entry as it was last seen. */
struct stored_entry {
    const char *key;
    struct job_stats_entry entry;
    uint64_t reading; /* the number of that reading */
    uint64_t repeats; /* later entries in it with the same id */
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
    const char *name;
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
    *tracker = (struct delta_tracker){ 0 };
}

/* Whether both are known, and `a` is the smaller. */
static bool is_below(int64_t a, int64_t b)
{
    return a != MISSING && a < b;
}

/* How many counters there are up to the last that differs. Mostly only reads and writes do, which
 * come first. */
static size_t counters_to_compare(const struct job_stats_entry *old,
                                  const struct job_stats_entry *now)
{
    const size_t bytes = (JOB_STATS_COUNTERS - JOB_STATS_FIRST_OP) * sizeof *now->counters;
    const bool has_same_ops =
        memcmp(&old->counters[JOB_STATS_FIRST_OP], &now->counters[JOB_STATS_FIRST_OP], bytes) == 0;
    return has_same_ops ? JOB_STATS_FIRST_OP : JOB_STATS_COUNTERS;
}

/* Whether no amount of further work could have turned `old` into `now`. */
static bool went_back(const struct job_stats_entry *old, const struct job_stats_entry *now,
                      size_t counters)
{
    for (size_t i = 0; i < counters; i++)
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
static bool restore_lost_lines(const struct job_stats_entry *old, struct job_stats_entry *now,
                               size_t counters)
{
    bool has_lost = false;
    for (size_t i = 0; i < counters; i++)
        if (now->counters[i] == MISSING && old->counters[i] != MISSING) {
            now->counters[i] = old->counters[i];
            has_lost = true;
        }
    if (now->start_s == MISSING)
        now->start_s = old->start_s;
    return has_lost;
}

static bool measure(const struct job_stats_entry *base, const struct job_stats_entry *now,
                    size_t counters, struct target_delta *delta, struct job_load *load)
{
    int64_t *const transfers[] = {
        [JOB_STATS_READ_BYTES] = &load->read_bytes,
        [JOB_STATS_WRITE_BYTES] = &load->write_bytes,
        [JOB_STATS_READ_OPS] = &load->read_ops,
        [JOB_STATS_WRITE_OPS] = &load->write_ops,
    };
    const bool is_mdt = delta->role == TARGET_METADATA;
    int64_t *const operations = is_mdt ? &load->metadata_ops : &load->other_ops;
    bool has_grown = false;
    for (size_t i = 0; i < counters; i++) {
        if (now->counters[i] == MISSING)
            continue;
        const int64_t growth = now->counters[i] - (base ? MAX(base->counters[i], 0) : 0);
        count_add(i < JOB_STATS_FIRST_OP ? transfers[i] : operations, growth);
        if (is_mdt && i >= JOB_STATS_FIRST_OP)
            count_add(&delta->operations[i - JOB_STATS_FIRST_OP], growth);
        has_grown |= growth > 0;
        const bool is_request = i == JOB_STATS_READ_OPS || i == JOB_STATS_WRITE_OPS;
        if (is_request && now->counters[i - JOB_STATS_READ_OPS] == MISSING)
            count_add(&load->unsized_ops, growth);
    }
    return has_grown;
}

/* Times decide nothing about an entry. One that fell has lost a line, and one that grew alone is
 * ahead of its counter. Either keeps its old value, so that no growth is lost or counted twice. */
static void measure_times(const struct job_stats_entry *base, struct job_stats_entry *now,
                          enum target_role role, bool has_grown, struct job_load *load)
{
    struct operation_time on_ost;
    struct operation_time *const growth[] = {
        [JOB_STATS_TIME_READ] = &load->read_time,
        [JOB_STATS_TIME_WRITE] = &load->write_time,
        [JOB_STATS_TIME_OPS] = role == TARGET_METADATA ? &load->metadata_time : &on_ost,
    };
    for (size_t i = 0; i < JOB_STATS_TIMES; i++) {
        const struct operation_time old = base ? base->times[i] : (struct operation_time){ 0 };
        struct operation_time *time = &now->times[i];
        if (!has_grown || time->samples < old.samples || time->sum_us < old.sum_us)
            *time = old;
        *growth[i] =
            (struct operation_time){ time->samples - old.samples, time->sum_us - old.sum_us };
    }
}

/* Replaces the stored entry by `now`, and says whether it has done anything since. */
static bool advance(const struct target_counters *target, struct stored_entry *stored,
                    struct job_stats_entry now, struct target_delta *delta, struct job_load *load)
{
    const int64_t at_s = delta->at_s;
    const struct job_stats_entry *base = continues(target, stored, &now) ? &stored->entry : NULL;
    const size_t counters = base ? counters_to_compare(base, &now) : JOB_STATS_COUNTERS;
    if (base && went_back(base, &now, counters)) {
        if (is_below(now.snapshot_s, base->snapshot_s))
            now = *base; /* the readings came out of order, and `now` is the older */
        else
            base = NULL;
    }
    if (!base || stored->complete_s + DELTAS_KEEP_S < target->at_s ||
        !restore_lost_lines(base, &now, counters))
        stored->complete_s = at_s;
    const bool has_grown = measure(base, &now, base ? counters : JOB_STATS_COUNTERS, delta, load);
    measure_times(base, &now, delta->role, has_grown, load);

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
                                       const char *id, size_t guess)
{
    struct stored_entries *entries = &target->entries;
    const bool is_guessed =
        guess < entries->list.count && strcmp(entries->list.items[guess].key, id) == 0;
    struct stored_entry *first =
        is_guessed ? &entries->list.items[guess] : intern_entry(entries, id);
    if (first->reading != target->readings)
        return first;
    return intern_entry(&target->entries,
                        arena_printf(scratch, "%s\n%" PRIu64, id, ++first->repeats));
}

static void drop_forgotten(struct target_counters *target)
{
    bool has_forgotten = false;
    vec_each(const struct stored_entry, stored, &target->entries.list)
        has_forgotten |= !is_remembered(target, stored);
    target->pruned_s = target->at_s;
    if (!has_forgotten)
        return;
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
}

static struct target_counters *find_target(struct delta_tracker *tracker, const char *name)
{
    const size_t count = tracker->targets.count;
    const size_t i = map_intern(&tracker->arena, &tracker->names, slice_of(name), count);
    if (i == count) {
        struct target_counters *target = arena_new(&tracker->arena, struct target_counters);
        target->name = arena_strdup(&tracker->arena, name);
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
        *target = (struct target_counters){ target->name, 0, MISSING, MISSING, .pruned_s = at_s };
    }
    arena_free(&tracker->result);
    target->readings++;

    struct target_delta delta = { target->at_s, at_s, reading->id.role, reading->id.index };
    size_t next = 0; /* the entries mostly come in the same order as before */
    vec_each(const struct job_stats_entry, entry, &reading->entries) {
        struct job_load load = { 0 };
        struct stored_entry *stored = find_entry(target, &tracker->result, entry->id, next);
        next = (size_t)(stored - target->entries.list.items) + 1;
        if (!advance(target, stored, *entry, &delta, &load))
            continue;
        *vec_push(&tracker->result, &delta.jobs) = (struct job_delta){ entry->id, load };
        job_load_add(&delta.total, &load);
        delta.has_grown = true;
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

/* What is saved of a target and of an entry, besides their names. It is all 64-bit numbers. */
#define TARGET_START offsetof(struct target_counters, readings)
#define TARGET_BYTES (offsetof(struct target_counters, entries) - TARGET_START)
#define ENTRY_START offsetof(struct stored_entry, entry.start_s)
#define ENTRY_BYTES (sizeof(struct stored_entry) - ENTRY_START)

void delta_tracker_save(const struct delta_tracker *tracker, int64_t since_s, struct out *out)
{
    for (size_t i = 0; i < tracker->targets.count; i++) {
        const struct target_counters *target = tracker->targets.items[i];
        if (target->at_s < since_s)
            continue;
        pack_number(out, 1 + target->entries.list.count);
        pack_text(out, target->name);
        pack_words(out, (const char *)target + TARGET_START, TARGET_BYTES);
        vec_each(const struct stored_entry, stored, &target->entries.list) {
            pack_text(out, stored->key);
            pack_words(out, (const char *)stored + ENTRY_START, ENTRY_BYTES);
        }
    }
    pack_number(out, 0);
}

void delta_tracker_load(struct delta_tracker *tracker, struct slice *bytes)
{
    for (uint64_t count; (count = unpack_number(bytes)) > 0;) {
        struct target_counters *target = find_target(tracker, unpack_text(bytes));
        unpack_words(bytes, (char *)target + TARGET_START, TARGET_BYTES);
        while (--count && bytes->size) {
            struct stored_entry *stored = intern_entry(&target->entries, unpack_text(bytes));
            unpack_words(bytes, (char *)stored + ENTRY_START, ENTRY_BYTES);
        }
    }
}
