#include "resolvers/jobstats/log_samples.h"

#include <stdio.h>

/* A target that is not in the days before a window is looked for this many times further back.
 * Each step covers two days with logs. */
#define MAX_STEPS_BACK 16

struct positions VEC_OF(size_t);

struct target_search {
    struct target id;
    int64_t before_s; /* its last sample before the window, or MISSING */
    int64_t start_s;  /* its last one more than DELTAS_REPLAY_S before that, or MISSING */
    bool is_wanted;   /* it has a sample in the window or after it */
    bool is_after;    /* its first one after the window has been chosen */
};

/* An index has only a hash of each block's targets. One block with each hash gives their names. */
struct search {
    struct sample_reader *reader;
    const struct delta_query *query;
    struct map hashes;
    VEC(struct positions) sets; /* for each hash, its positions in `targets` */
    struct map names;
    VEC(struct target_search) targets;

    const struct log_block *block; /* whose names are being read */
    size_t unnamed;
};

struct target log_samples_target(const struct job_stats_target *reading, size_t *unnamed)
{
    struct target id = reading->id;
    if (!*reading->fs) {
        id.index = (uint16_t)++ * unnamed;
        snprintf(id.name, sizeof id.name, "#%zu", *unnamed);
    }
    return id;
}

static struct positions *set_of(const struct search *search, const struct log_block *block)
{
    return &search->sets.items[map_find(&search->hashes, SLICE_OF_OBJECT(block->target_set))];
}

static void add_name(void *context, const struct job_stats_target *reading)
{
    struct search *search = context;
    struct arena *arena = &search->reader->arena;
    if (!sample_logs_match_fs(search->reader->logs, search->block->file, reading->fs))
        return;
    const struct target id = log_samples_target(reading, &search->unnamed);
    if (map_add(arena, &search->names, slice_of(id.name)))
        vec_push(arena, &search->targets)->id = id;
    struct positions *set = set_of(search, search->block);
    *vec_push(arena, set) = map_find(&search->names, slice_of(id.name));
}

static int read_names(void *context, struct stamped_log *log, const struct log_block *block,
                      struct error *err)
{
    struct search *search = context;
    search->block = block;
    search->unnamed = 0;
    const int status =
        job_stats_read(log, &(struct job_stats_query){ NULL, true, add_name, search }, err);
    log->in->rejected = 0; /* bad lines are counted when the entries are read */
    return status;
}

static int compare_places(const void *left, const void *right)
{
    const struct log_block *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->number, b->number);
}

/* Of the blocks with one hash, it reads the one that is nearest to the start of its file. */
static int name_targets(struct search *search, const struct log_blocks *blocks, struct error *err)
{
    struct arena *arena = &search->reader->arena;
    const size_t named = search->sets.count;
    struct log_blocks chosen = { 0 };
    vec_each(const struct log_block, block, blocks) {
        const size_t count = search->sets.count;
        const size_t i =
            map_intern(arena, &search->hashes, SLICE_OF_OBJECT(block->target_set), count);
        if (i == count) {
            vec_push(arena, &search->sets)->count = 0;
            *vec_push(arena, &chosen) = *block;
        } else if (i >= named && i - named < chosen.count &&
                   block->number < chosen.items[i - named].number) {
            chosen.items[i - named] = *block;
        }
    }
    vec_sort(&chosen, compare_places);
    return sample_reader_read(search->reader, &chosen, read_names, search, err);
}

/* Finds where each target's replay starts. Returns whether that is known for all the targets that
 * have a sample in the window or after it. */
static bool find_starts(const struct search *search, const struct log_blocks *blocks)
{
    const int64_t start_s = search->query->window.start_s;
    vec_each(struct target_search, target, &search->targets)
        target->before_s = target->start_s = MISSING;
    for (size_t i = blocks->count; i-- > 0;) {
        const int64_t at_s = blocks->items[i].at_s;
        const struct positions *set = set_of(search, &blocks->items[i]);
        vec_each(const size_t, position, set) {
            struct target_search *target = &search->targets.items[*position];
            if (at_s > start_s)
                target->is_wanted = true;
            else if (target->before_s == MISSING)
                target->before_s = at_s;
            else if (target->start_s == MISSING && at_s < target->before_s - DELTAS_REPLAY_S)
                target->start_s = at_s;
        }
    }
    vec_each(const struct target_search, target, &search->targets)
        if (target->is_wanted && target->start_s == MISSING)
            return false;
    return true;
}

/* Warns of damage beside the window, and fails for damage within it. The window's last second is
 * the first of the next day, whose damage must not fail this one. */
static int check_damage(const struct search *search, struct log_samples *samples, struct error *err)
{
    const struct delta_query *query = search->query;
    const struct window inside = { query->window.start_s + 1, query->window.end_s };
    samples->damaged_until_s = MISSING;
    for (size_t i = 0; i < search->reader->files.count; i++) {
        const struct log_file *file = search->reader->files.items[i];
        if (file->damage && file->lost_time.end_s <= inside.start_s)
            samples->damaged_until_s = MAX(samples->damaged_until_s, file->lost_time.end_s);
        else if (file->damage && file->lost_time.start_s <= query->gaps->until_s)
            query->gaps->damaged_from_s = file->lost_time.start_s;
    }
    return sample_reader_check(search->reader, inside, err);
}

/* Moves `start_s` back to a day before the last sample that precedes it. Returns 0 if none does. */
static int step_back(const struct sample_logs *logs, int64_t *start_s, struct error *err)
{
    AUTO_SAMPLE_READER struct sample_reader reader = { logs };
    struct log_block last;
    const int found = sample_reader_last(&reader, *start_s, &last, err);
    if (found > 0)
        *start_s = last.at_s - DAY_S;
    return found;
}

static void choose_blocks(const struct search *search, struct log_blocks *blocks)
{
    const struct delta_query *query = search->query;
    size_t kept = 0;
    vec_each(const struct log_block, block, blocks) {
        const struct positions *set = set_of(search, block);
        const bool is_after = block->at_s > query->window.end_s;
        bool is_needed = false;
        vec_each(const size_t, position, set) {
            struct target_search *target = &search->targets.items[*position];
            gap_finder_add(query->gaps, target->id, block->at_s);
            is_needed |= target->is_wanted && !target->is_after && block->at_s >= target->start_s;
            target->is_after = is_after;
        }
        if (is_needed)
            blocks->items[kept++] = *block;
    }
    blocks->count = kept;
}

int log_samples_find(struct sample_reader *reader, const struct delta_query *query,
                     struct log_samples *samples, struct error *err)
{
    struct search search = { reader, query };
    struct window wider = { query->window.start_s + 1,
                            query->window.end_s + query->lookahead_s + 1 };
    for (int step = 0; step < MAX_STEPS_BACK; step++) {
        const int has_earlier = step_back(reader->logs, &wider.start_s, err);
        if (has_earlier == 0 && step > 0)
            break;
        reader->files.count = 0;
        if (has_earlier < 0 ||
            sample_reader_add_window(reader, wider, INDEX_ALL_SAMPLES, err) < 0 ||
            check_damage(&search, samples, err) < 0)
            return -1;

        /* The reader has the files of a further day, for what they hold past midnight. */
        const int64_t start_s = MAX(wider.start_s - DAY_S, samples->damaged_until_s);
        samples->blocks = sample_reader_blocks(reader, (struct window){ start_s, wider.end_s });
        if (name_targets(&search, &samples->blocks, err) < 0)
            return -1;
        if (find_starts(&search, &samples->blocks) || !query->visit ||
            samples->damaged_until_s != MISSING)
            break;
    }
    choose_blocks(&search, &samples->blocks);
    return 0;
}
