#include "resolvers/site/consumers.h"

#include "resolvers/jobstats/groups.h"
#include "resolvers/jobstats/jobstats.h"
#include "resolvers/storage/filesystems.h"

#include <math.h>

/* MISSING only if both are. Like job_stats' own sums, it stops at the largest number. */
static int64_t add_known(int64_t a, int64_t b)
{
    int64_t sum;
    if (a == MISSING || b == MISSING)
        return a == MISSING ? b : a;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static int64_t bytes_of(const struct consumer *consumer)
{
    return add_known(consumer->read_bytes, consumer->write_bytes);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct consumer *a = left, *b = right;
    if (bytes_of(a) != bytes_of(b))
        return COMPARE(bytes_of(b), bytes_of(a));
    return a->metadata_ops != b->metadata_ops ? COMPARE(b->metadata_ops, a->metadata_ops)
                                              : strcmp(a->name, b->name);
}

static void rank(struct consumer_list *list)
{
    double total = 0;
    vec_each(const struct consumer, consumer, list)
        total += (double)MAX(bytes_of(consumer), 0);
    vec_each(struct consumer, consumer, list)
        consumer->bytes_pct = total > 0 ? 100 * real_of(bytes_of(consumer)) / total : (double)NAN;
    vec_sort(list, heaviest_first);
}

/* job_stats. */

int consumers_have_jobstats(struct request *req, struct window window, struct error *err)
{
    struct names filesystems = { 0 };
    int found = filesystems_list(req, &filesystems, err);
    for (size_t i = 0; i < filesystems.count && found == 0; i++)
        found = jobstats_exists(req, filesystems.items[i], window, err);
    return found;
}

static void add_groups(struct arena *arena, const struct load_groups *groups, struct map *positions,
                       struct consumer_list *list)
{
    vec_each(const struct load_group, group, groups) {
        const char *name = group->name ? group->name : SCORE_UNKNOWN;
        const size_t at = map_intern(arena, positions, slice_of(name), list->count);
        if (at == list->count)
            *vec_push(arena, list) = (struct consumer){ name, MISSING, MISSING, MISSING };
        struct consumer *sum = &list->items[at];
        sum->read_bytes = add_known(sum->read_bytes, group->load.read_bytes);
        sum->write_bytes = add_known(sum->write_bytes, group->load.write_bytes);
        sum->metadata_ops = add_known(sum->metadata_ops, group->load.metadata_ops);
    }
}

static void add_notes(struct arena *arena, const char *fs, const struct grouped_load *load,
                      struct names *notes)
{
    if (load->notes)
        names_add(arena, notes, arena_printf(arena, "on %s, %s", fs, load->notes));
    if (job_load_bytes(&load->total) == MISSING)
        names_add(arena, notes, arena_printf(arena, "the bytes on %s are unknown", fs));
    if (load->total.metadata_ops == MISSING)
        names_add(arena, notes,
                  arena_printf(arena, "the metadata operations on %s are unknown", fs));
}

int consumers_by_jobstats(struct request *req, struct window window, struct consumers *consumers,
                          struct error *err)
{
    static const enum load_grouping groupings[CONSUMER_KINDS] = {
        [CONSUMER_USERS] = LOAD_BY_USER,
        [CONSUMER_ACCOUNTS] = LOAD_BY_ACCOUNT,
        [CONSUMER_PROGRAMS] = LOAD_BY_PROGRAM,
    };
    struct arena *arena = req->arena;
    struct names filesystems = { 0 }, notes = { 0 };
    struct map positions[CONSUMER_KINDS] = { { 0 } };
    *consumers = (struct consumers){ 0 };
    if (filesystems_list(req, &filesystems, err) < 0)
        return -1;

    vec_each(const char *const, fs, &filesystems) {
        struct grouped_load load;
        const int found = jobstats_group(req, *fs, window, &load, err);
        if (found < 0)
            return -1;
        if (!found)
            continue;
        names_add(arena, &consumers->filesystems, *fs);
        add_notes(arena, *fs, &load, &notes);
        for (enum consumer_kind kind = 0; kind < CONSUMER_KINDS; kind++)
            add_groups(arena, &load.by[groupings[kind]], &positions[kind], &consumers->by[kind]);
    }
    if (consumers->filesystems.count == 0)
        return fail(err, ENOENT, "no file system has job_stats in that window");
    for (enum consumer_kind kind = 0; kind < CONSUMER_KINDS; kind++)
        rank(&consumers->by[kind]);
    consumers->notes = notes.count ? names_join(arena, &notes, "; ") : NULL;
    return 0;
}

/* Darshan. */

struct consumers consumers_by_darshan(struct arena *arena, const struct scoreboard *board)
{
    static const enum score_kind kinds[CONSUMER_KINDS] = {
        [CONSUMER_USERS] = SCORE_USERS,
        [CONSUMER_ACCOUNTS] = SCORE_ACCOUNTS,
        [CONSUMER_PROGRAMS] = SCORE_APPS,
    };
    struct consumers consumers = { 0 };
    for (enum consumer_kind kind = 0; kind < CONSUMER_KINDS; kind++) {
        vec_each(const struct score, score, &board->scores[kinds[kind]]) {
            const char *name = score->user ? score->user : score->app ? score->app : score->account;
            *vec_push(arena, &consumers.by[kind]) =
                (struct consumer){ name, score->read_bytes, score->write_bytes, MISSING };
        }
        rank(&consumers.by[kind]);
    }
    if (board->partial_logs || board->impossible_logs)
        consumers.notes = "some logs lack records or have impossible counts";
    return consumers;
}
