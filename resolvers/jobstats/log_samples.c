#include "resolvers/jobstats/log_samples.h"

#include "resolvers/jobstats/growth.h"

/* A target that is not in the days before a window is looked for this many times further back.
 * Each step covers two days with logs. */
#define MAX_STEPS_BACK 16

struct logged_target {
    struct target id;
    int64_t before_s; /* its last sample before a run, or MISSING */
    int64_t start_s;  /* its last one more than DELTAS_REPLAY_S before that, or MISSING */
    bool is_wanted;   /* it has a sample in the run */
    bool is_after;    /* its first one after the window has been chosen */
};

/* The targets that some blocks have. There are few such sets and many targets in each, so a pass
 * over the blocks skips those whose set has nothing more to tell it. */
struct target_set {
    struct positions targets;
    bool is_done;
    size_t readings; /* how many different times were seen */
    int64_t last_s;
};

static struct target_set *set_of(const struct log_samples *samples, size_t block)
{
    return &samples->sets.items[samples->set_of_block[block]];
}

static void start_pass(const struct log_samples *samples)
{
    vec_each(struct target_set, set, &samples->sets)
        *set = (struct target_set){ set->targets, .last_s = MISSING };
}

static void add_set(struct log_samples *samples, const struct log_block *block)
{
    struct arena *arena = &samples->reader->arena;
    struct target_set *set = vec_push(arena, &samples->sets);
    const uint32_t *numbers = block->file->index.targets + block->range->first_target;
    for (uint32_t i = 0; i < block->range->target_count; i++) {
        const uint16_t position = numbers[i] & TARGET_UNNAMED ? (uint16_t)(i + 1) : 0;
        const struct target id = target_of_number(numbers[i] | position);
        if (map_add(arena, &samples->names, slice_of(id.name)))
            vec_push(arena, &samples->targets)->id = id;
        *vec_push(arena, &set->targets) = map_find(&samples->names, slice_of(id.name));
    }
}

/* The number of blocks that are no later than `at_s`. */
static size_t count_until(const struct log_blocks *blocks, int64_t at_s)
{
    size_t count = blocks->count;
    while (count && blocks->items[count - 1].at_s > at_s)
        count--;
    return count;
}

/* Takes the reader's blocks from `start_s` on. */
static void take_blocks(struct log_samples *samples, const struct delta_query *query,
                        int64_t start_s)
{
    struct arena *arena = &samples->reader->arena;
    struct log_blocks *blocks = &samples->blocks;
    const int64_t until_s = query->window.end_s + query->lookahead_s;
    *blocks = sample_reader_blocks(samples->reader, (struct window){ start_s, INT64_MAX });
    const size_t count = count_until(blocks, hour_start_s(until_s) + HOUR_S - 1);
    samples->has_later = count < blocks->count;
    blocks->count = count;
    samples->wanted = (struct block_run){ count_until(blocks, query->window.start_s),
                                          count_until(blocks, until_s) };

    samples->set_of_block = arena_array(arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        const struct log_block *block = &blocks->items[i];
        const size_t sets = samples->sets.count;
        samples->set_of_block[i] =
            map_intern(arena, &samples->hashes, SLICE_OF_OBJECT(block->range->target_set), sets);
        if (samples->set_of_block[i] == sets)
            add_set(samples, block);
    }
}

/* Returns how many targets the run has. */
static size_t want_targets(const struct log_samples *samples, struct block_run run)
{
    size_t count = 0;
    vec_each(struct logged_target, target, &samples->targets)
        *target = (struct logged_target){ target->id, MISSING, MISSING };
    start_pass(samples);
    for (size_t i = run.first; i < run.end; i++) {
        struct target_set *set = set_of(samples, i);
        for (size_t j = 0; !set->is_done && j < set->targets.count; j++) {
            struct logged_target *target = &samples->targets.items[set->targets.items[j]];
            count += !target->is_wanted;
            target->is_wanted = true;
        }
        set->is_done = true;
    }
    return count;
}

/* Goes back over a block, and says whether any wanted target needs it. */
static bool reach_back(const struct log_samples *samples, size_t block, size_t *unstarted)
{
    const int64_t at_s = samples->blocks.items[block].at_s;
    struct target_set *set = set_of(samples, block);
    bool is_needed = false;
    for (size_t i = 0; !set->is_done && i < set->targets.count; i++) {
        struct logged_target *target = &samples->targets.items[set->targets.items[i]];
        if (!target->is_wanted || target->start_s != MISSING)
            continue;
        is_needed = true;
        if (target->before_s == MISSING) {
            target->before_s = at_s;
        } else if (at_s < target->before_s - DELTAS_REPLAY_S) {
            target->start_s = at_s;
            --*unstarted;
        }
    }
    set->is_done = !is_needed;
    return is_needed;
}

static int compare_positions(const void *left, const void *right)
{
    return COMPARE(*(const size_t *)left, *(const size_t *)right);
}

bool log_samples_lead_in(const struct log_samples *samples, struct block_run run,
                         struct arena *arena, struct positions *lead_in)
{
    size_t unstarted = want_targets(samples, run);
    start_pass(samples);
    *lead_in = (struct positions){ 0 };
    for (size_t i = run.first; unstarted && i-- > 0;)
        if (reach_back(samples, i, &unstarted))
            *vec_push(arena, lead_in) = i;
    vec_sort(lead_in, compare_positions);
    return unstarted == 0;
}

/* Warns of damage beside the window, and fails for damage within it. The window's last second is
 * the first of the next day, whose damage must not fail this one. */
static int check_damage(struct log_samples *samples, const struct delta_query *query,
                        struct error *err)
{
    const struct window inside = { query->window.start_s + 1, query->window.end_s };
    samples->damaged_until_s = MISSING;
    for (size_t i = 0; i < samples->reader->files.count; i++) {
        const struct log_file *file = samples->reader->files.items[i];
        if (file->damage && file->lost_time.end_s <= inside.start_s)
            samples->damaged_until_s = MAX(samples->damaged_until_s, file->lost_time.end_s);
        else if (file->damage && file->lost_time.start_s <= query->gaps->until_s)
            query->gaps->damaged_from_s = file->lost_time.start_s;
    }
    return sample_reader_check(samples->reader, inside, err);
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

/* Returns whether the block has a target that had not yet been read after the window. */
static bool add_readings(const struct log_samples *samples, size_t block, struct gap_finder *gaps)
{
    const int64_t at_s = samples->blocks.items[block].at_s;
    const struct target_set *set = set_of(samples, block);
    bool is_needed = false;
    vec_each(const size_t, position, &set->targets) {
        struct logged_target *target = &samples->targets.items[*position];
        gap_finder_add(gaps, target->id, at_s);
        is_needed |= !target->is_after;
        target->is_after = at_s > gaps->window.end_s;
    }
    return is_needed;
}

/* Of the days before the window, the gap finder needs only each set's first block and last few. */
static void add_earlier_readings(const struct log_samples *samples, struct gap_finder *gaps)
{
    AUTO_ARENA struct arena scratch = { 0 };
    bool *is_recent = arena_array(&scratch, bool, samples->wanted.first);
    start_pass(samples);
    for (size_t i = samples->wanted.first; i-- > 0;) {
        struct target_set *set = set_of(samples, i);
        set->readings += samples->blocks.items[i].at_s != set->last_s;
        set->last_s = samples->blocks.items[i].at_s;
        is_recent[i] = set->readings <= GAPS_INTERVALS + 1;
    }
    for (size_t i = 0; i < samples->wanted.first; i++) {
        if (is_recent[i] || !set_of(samples, i)->is_done)
            add_readings(samples, i, gaps);
        set_of(samples, i)->is_done = true;
    }
}

static void choose_blocks(struct log_samples *samples, const struct delta_query *query)
{
    struct block_run *wanted = &samples->wanted;
    samples->is_surplus = arena_array(&samples->reader->arena, bool, samples->blocks.count);
    add_earlier_readings(samples, query->gaps);
    start_pass(samples);
    for (size_t i = wanted->first; i < wanted->end; i++) {
        struct target_set *set = set_of(samples, i);
        samples->is_surplus[i] = set->is_done || !add_readings(samples, i, query->gaps);
        set->is_done = samples->blocks.items[i].at_s > query->window.end_s;
    }
    while (wanted->end > wanted->first && samples->is_surplus[wanted->end - 1])
        wanted->end--;
}

/* Without a file near the window no target is missed, however long the search back would be. */
static int has_files_near(const struct sample_logs *logs, struct window window, struct error *err)
{
    const struct template_query query = sample_reader_query(logs);
    const struct window dates = { window.start_s - GAPS_MEMORY_S - DAY_S, window.end_s + DAY_S };
    struct dated_files files = { 0 };
    return template_find(logs->req, &query, dates, &files, err) < 0 ? -1 : files.count > 0;
}

int log_samples_find(struct sample_reader *reader, const struct delta_query *query,
                     struct log_samples *samples, struct error *err)
{
    *samples = (struct log_samples){ reader };
    struct window wider = { query->window.start_s + 1,
                            query->window.end_s + query->lookahead_s + 1 };
    const int has_files = query->visit ? 1 : has_files_near(reader->logs, wider, err);
    if (has_files <= 0)
        return has_files;
    for (int step = 0; step < MAX_STEPS_BACK; step++) {
        const int has_earlier = step_back(reader->logs, &wider.start_s, err);
        if (has_earlier == 0 && step > 0)
            break;
        reader->files.count = 0;
        if (has_earlier < 0 ||
            sample_reader_add_window(reader, wider, INDEX_ALL_SAMPLES, err) < 0 ||
            check_damage(samples, query, err) < 0)
            return -1;

        /* The reader has the files of a further day, for what they hold past midnight. */
        take_blocks(samples, query, MAX(wider.start_s - DAY_S, samples->damaged_until_s));
        struct positions lead_in;
        if (!query->visit || samples->damaged_until_s != MISSING ||
            log_samples_lead_in(samples, samples->wanted, &reader->arena, &lead_in))
            break;
    }
    choose_blocks(samples, query);
    return 0;
}
