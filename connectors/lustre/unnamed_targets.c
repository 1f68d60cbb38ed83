#include "connectors/lustre/unnamed_targets.h"

struct placed_entry {
    size_t position;
    struct job_stats_entry entry;
};
struct placed_entries VEC_OF(struct placed_entry);

struct unnamed_sample {
    struct arena arena;
    size_t block;
    size_t targets;
    uint64_t hosts; /* a hash of each target's host, in order */
    struct map ids;
    VEC(struct placed_entries) by_id; /* each in order of position */
};

struct unnamed_samples {
    struct unnamed_sample old, now;
};

static void free_samples(void *state)
{
    struct unnamed_samples *samples = state;
    arena_free(&samples->old.arena);
    arena_free(&samples->now.arena);
}

void unnamed_targets_add(struct stamped_log *log, uint64_t host,
                         const struct job_stats_target *target)
{
    if (!log->parser_state) {
        log->parser_state = arena_new(&log->arena, struct unnamed_samples);
        arena_defer(&log->arena, free_samples, log->parser_state);
    }
    struct unnamed_samples *samples = log->parser_state;
    struct unnamed_sample *now = &samples->now;
    if (now->block != log->blocks) {
        arena_free(&samples->old.arena);
        *samples = (struct unnamed_samples){ *now, { .block = log->blocks } };
    }
    vec_each(const struct job_stats_entry, entry, &target->entries) {
        const size_t i = map_intern(&now->arena, &now->ids, slice_of(entry->id), now->by_id.count);
        if (i == now->by_id.count)
            *vec_push(&now->arena, &now->by_id) = (struct placed_entries){ 0 };
        struct placed_entries *same_id = &now->by_id.items[i];
        if (same_id->count && same_id->items[same_id->count - 1].position == now->targets)
            continue; /* two ids that only look alike */
        struct placed_entry *placed = vec_push(&now->arena, same_id);
        *placed = (struct placed_entry){ now->targets, *entry };
        placed->entry.id = arena_strdup(&now->arena, entry->id);
    }
    now->hosts = hash_bytes(SLICE_OF_OBJECT(host), now->hosts);
    now->targets++;
}

static bool can_become(const struct job_stats_entry *old, const struct job_stats_entry *now)
{
    for (size_t i = 0; i < JOB_STATS_COUNTERS; i++)
        if (now->counters[i] != MISSING && now->counters[i] < old->counters[i])
            return false;
    return old->start_s == now->start_s || now->start_s == MISSING || old->start_s == MISSING;
}

/* An exchange of positions does harm only where it makes an entry look new, since that entry's
 * totals are then counted again. The sign is that one of the id's entries is lost, while one that
 * looks new could have grown from an entry elsewhere, or is no newer than the one it replaced. */
static bool may_have_moved(const struct placed_entries *olds, const struct placed_entries *nows)
{
    size_t continued = 0, next_old = 0;
    bool has_other_origin = false;
    vec_each(const struct placed_entry, now, nows) {
        while (next_old + 1 < olds->count && olds->items[next_old].position < now->position)
            next_old++;
        const struct placed_entry *own = &olds->items[next_old];
        if (own->position == now->position && can_become(&own->entry, &now->entry)) {
            continued++;
            continue;
        }
        has_other_origin |= own->position == now->position && now->entry.snapshot_s != MISSING &&
                            now->entry.snapshot_s <= own->entry.snapshot_s;
        for (size_t i = 0; i < olds->count && !has_other_origin; i++)
            has_other_origin = can_become(&olds->items[i].entry, &now->entry);
    }
    return has_other_origin && continued < olds->count;
}

static bool keeps_positions(const struct unnamed_sample *old, const struct unnamed_sample *now)
{
    if (old->targets != now->targets || old->hosts != now->hosts)
        return false;
    vec_each(const struct placed_entries, nows, &now->by_id) {
        const size_t i = map_find(&old->ids, slice_of(nows->items[0].entry.id));
        if (i < old->by_id.count && may_have_moved(&old->by_id.items[i], nows))
            return false;
    }
    return true;
}

int unnamed_targets_check(struct stamped_log *log, struct error *err)
{
    const struct unnamed_samples *samples = log->parser_state;
    if (!samples || samples->now.block != log->blocks || samples->old.targets == 0 ||
        keeps_positions(&samples->old, &samples->now))
        return 0;
    return fail_at(err, EIO, log->in->name, log->stamp_line,
                   "the targets have no names, and seem to differ in number or order from those of "
                   "the sample before; log `lctl get_param` without -n");
}
