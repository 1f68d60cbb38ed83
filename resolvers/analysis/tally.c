#include "resolvers/analysis/tally.h"

#include "connectors/darshan/id_map.h"

struct candidate {
    struct tally_entry entry;
    double credit; /* its sum, less what each dropping has taken off */
};

struct tally {
    struct arena arena; /* replaced at each dropping */
    struct id_map by_key;
    VEC(struct candidate) candidates;
    bool has_dropped;
};

static void free_tally(void *tally)
{
    arena_free(&((struct tally *)tally)->arena);
}

struct tally *tally_new(struct arena *arena)
{
    struct tally *tally = arena_new(arena, struct tally);
    arena_defer(arena, free_tally, tally);
    return tally;
}

static struct candidate *intern(struct tally *tally, uint64_t key)
{
    const size_t count = tally->candidates.count;
    const size_t at = id_map_intern(&tally->arena, &tally->by_key, key, count);
    if (at == count)
        vec_push(&tally->arena, &tally->candidates)->entry.key = key;
    return &tally->candidates.items[at];
}

static int most_credit_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->credit != b->credit ? COMPARE(b->credit, a->credit)
                                  : COMPARE(a->entry.key, b->entry.key);
}

static void drop_lighter_half(struct tally *tally)
{
    struct tally old = *tally;
    *tally = (struct tally){ .has_dropped = true };
    vec_sort(&old.candidates, most_credit_first);
    const struct candidate *median = &old.candidates.items[TALLY_MAX_KEYS / 2];
    for (const struct candidate *kept = old.candidates.items; kept < median; kept++)
        *intern(tally, kept->entry.key) =
            (struct candidate){ kept->entry, kept->credit - median->credit };
    arena_free(&old.arena);
}

void tally_add(struct tally *tally, uint64_t key, double weight)
{
    struct candidate *candidate = intern(tally, key);
    candidate->entry.sum += weight;
    candidate->credit += weight;
    if (tally->candidates.count > TALLY_MAX_KEYS)
        drop_lighter_half(tally);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct tally_entry *a = &((const struct candidate *)left)->entry;
    const struct tally_entry *b = &((const struct candidate *)right)->entry;
    return a->sum != b->sum ? COMPARE(b->sum, a->sum) : COMPARE(a->key, b->key);
}

size_t tally_top(struct tally *tally, struct tally_entry *top, size_t wanted)
{
    vec_sort(&tally->candidates, heaviest_first);
    const size_t count = MIN(wanted, tally->candidates.count);
    for (size_t i = 0; i < count; i++)
        top[i] = tally->candidates.items[i].entry;
    return count;
}

bool tally_is_exact(const struct tally *tally)
{
    return !tally->has_dropped;
}
