#include "resolvers/files/sample_indexer.h"

/* What the current block says of one file system. */
struct current_range {
    struct sample_range range;
    VEC(uint32_t) targets; /* its memory is used again for later blocks */
};

void sample_indexer_free(struct sample_indexer *indexer)
{
    arena_free(&indexer->arena);
}

/* NULL past the limit on file systems, which index_block() then reports. */
static struct current_range *find_current(struct sample_indexer *indexer, const char *fs)
{
    for (size_t i = indexer->current_count; i-- > 0;)
        if (strcmp(indexer->current.items[i].range.fs, fs) == 0)
            return &indexer->current.items[i];
    if (indexer->current_count > INDEX_MAX_FILESYSTEMS)
        return NULL;
    if (indexer->current_count == indexer->current.count)
        vec_push(&indexer->arena, &indexer->current)->targets.count = 0;
    struct current_range *current = &indexer->current.items[indexer->current_count++];
    current->range = (struct sample_range){ .first = (uint32_t)indexer->blocks.count, .count = 1 };
    memcpy(current->range.fs, fs, strnlen(fs, FS_NAME_MAX));
    current->targets.count = 0;
    return current;
}

void sample_indexer_add(struct sample_indexer *indexer, const char *fs, unsigned holds)
{
    struct current_range *current = find_current(indexer, fs);
    if (current)
        current->range.holds |= holds;
}

void sample_indexer_add_target(struct sample_indexer *indexer, const char *fs, unsigned holds,
                               uint32_t target)
{
    struct current_range *current = find_current(indexer, fs);
    if (!current)
        return;
    current->range.holds |= holds;
    current->range.target_set += hash_bytes(SLICE_OF_OBJECT(target), 0);
    current->range.target_count++;
    *vec_push(&indexer->arena, &current->targets) = target;
}

const struct config *sample_indexer_config(const struct sample_indexer *indexer)
{
    return indexer->config;
}

void sample_indexer_withhold(struct sample_indexer *indexer)
{
    indexer->summary.has_withheld = true;
}

/* Ranges with the same targets share one list of them. */
static void begin_range(struct sample_indexer *indexer, struct sample_range range,
                        const uint32_t *targets)
{
    const size_t count = indexer->targets.count;
    range.first_target = (uint32_t)map_intern(&indexer->arena, &indexer->target_sets,
                                              SLICE_OF_OBJECT(range.target_set), count);
    for (size_t i = 0; range.first_target == count && i < range.target_count; i++)
        *vec_push(&indexer->arena, &indexer->targets) = targets[i];
    *vec_push(&indexer->arena, &indexer->ranges) = range;
}

/* Returns the position of the range that `current` continued or began. */
static size_t extend_range(struct sample_indexer *indexer, const struct current_range *current)
{
    vec_each(const size_t, position, &indexer->open) {
        struct sample_range *range = &indexer->ranges.items[*position];
        if (range->holds == current->range.holds &&
            range->target_set == current->range.target_set &&
            strcmp(range->fs, current->range.fs) == 0) {
            range->count++;
            return *position;
        }
    }
    begin_range(indexer, current->range, current->targets.items);
    return indexer->ranges.count - 1;
}

static void end_block(struct sample_indexer *indexer, struct log_mark mark)
{
    *vec_push(&indexer->arena, &indexer->blocks) = (struct indexed_block){ mark, indexer->edition };
    indexer->summary.end.blocks = indexer->blocks.count;
    indexer->still_open.count = 0;
    for (size_t i = 0; i < indexer->current_count; i++) {
        const size_t position = extend_range(indexer, &indexer->current.items[i]);
        *vec_push(&indexer->arena, &indexer->still_open) = position;
    }
    indexer->open.count = indexer->current_count = 0;
    vec_each(const size_t, position, &indexer->still_open)
        *vec_push(&indexer->arena, &indexer->open) = *position;
}

static struct window window_around(struct window a, struct window b)
{
    return (struct window){ MIN(a.start_s, b.start_s), MAX(a.end_s, b.end_s) };
}

/* A block without a time lies somewhere between the stamps before and after it. */
static void leave_unread(struct index_progress *progress, int64_t at_s, const struct error *why)
{
    const int64_t start_s = at_s == MISSING ? progress->after_stamp_s : at_s;
    const struct window time = { start_s, start_s + 1 };
    if (!progress->unread.why.code)
        progress->unread = (struct unread_samples){ time, *why };
    progress->unread.time = window_around(progress->unread.time, time);
    progress->awaits_stamp = at_s == MISSING;
}

/* The time of the unread samples, given the next stamp or the end of the file's period. */
static struct window unread_until(const struct index_progress *progress, int64_t at_s)
{
    const struct window time = progress->unread.time;
    return progress->awaits_stamp ? window_around(time, (struct window){ at_s - 1, at_s }) : time;
}

static void reach_stamp(struct index_progress *progress, int64_t at_s)
{
    progress->span = window_around(progress->span, (struct window){ at_s, at_s + 1 });
    progress->after_stamp_s = at_s + 1;
    progress->unread.time = unread_until(progress, at_s);
    progress->awaits_stamp = false;
}

struct unread_samples index_summary_unread(const struct index_summary *summary,
                                           struct window period)
{
    return (struct unread_samples){ unread_until(&summary->end, period.end_s),
                                    summary->end.unread.why };
}

/* Fails a block that has records and no time, or a time and text but no records. */
static int check_block(const struct sample_indexer *indexer, const struct stamped_log *log,
                       struct error *err)
{
    const bool is_only_block = log->blocks == 1 && log->has_ended;
    if (log->at_s == MISSING && !is_only_block && indexer->current_count)
        return fail_at(err, EIO, log->in->name, MAX(log->stamp_line, 1),
                       "the time of the sample that starts here is missing or ambiguous; start "
                       "each with a line `BEGIN <epoch seconds>`, as from `date '+BEGIN %%s'`");
    if (log->at_s != MISSING && log->unexplained && indexer->current_count == 0)
        return fail_at(err, EIO, log->in->name, log->stamp_line,
                       "the sample that starts here holds no %s; mend or remove it",
                       indexer->format->what);
    return 0;
}

static void count_rejected(struct sample_indexer *indexer, const struct input *in)
{
    indexer->summary.end.rejected = in->rejected;
    indexer->summary.end.first_rejected = in->first_rejected;
}

static int index_block(struct sample_indexer *indexer, struct stamped_log *log, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct index_summary *summary = &indexer->summary;
    const struct log_mark mark = stamped_log_mark(log);
    if (mark.place.offset) {
        count_rejected(indexer, log->in);
        indexer->earlier_restart = summary->restart;
        summary->restart = summary->end;
    }
    if (log->at_s != MISSING)
        reach_stamp(&summary->end, log->at_s);
    const int status = indexer->format->index(log, &scratch, indexer, err);
    if (status < 0 && !log->is_refused)
        return -1;
    if (indexer->current_count > INDEX_MAX_FILESYSTEMS ||
        indexer->ranges.count > INDEX_MAX_RANGES || log->blocks > INDEX_MAX_BLOCKS)
        return fail_at(err, EFBIG, log->in->name, log->in->line,
                       "too many samples or file systems for one log; keep a file a day");

    const bool is_unread = status < 0 || check_block(indexer, log, err) < 0;
    if (is_unread)
        leave_unread(&summary->end, log->at_s, err);
    summary->has_withheld &= log->blocks > 2 || log->at_s >= indexer->unsettled_s;
    if (is_unread || summary->has_withheld)
        indexer->current_count = 0;
    end_block(indexer, mark);
    return 0;
}

/* The time of an output without a BEGIN line. A copy has a new mtime, and then the times in the
 * text and the date in the path are more reliable. Totals count for the second before their sample,
 * so theirs is never at the very start of that date. */
static int64_t unstamped_time(const struct stamped_log *log, int64_t written_s,
                              struct window period)
{
    period.start_s += log->last_work_s != MISSING;
    if (window_holds(period, written_s))
        return written_s;
    return window_holds(period, log->last_work_s) ? log->last_work_s : period.start_s;
}

static int finish(struct sample_indexer *indexer, const struct stamped_log *log, struct error *err)
{
    struct index_summary *summary = &indexer->summary;
    if (indexer->ranges.count == 0 && summary->end.unread.why.code) {
        *err = summary->end.unread.why;
        return -1;
    }
    if (indexer->ranges.count == 0 && !summary->has_withheld)
        return input_fail_empty(log->in, indexer->format->what, err);
    struct log_mark *last = &indexer->blocks.items[indexer->blocks.count - 1].mark;
    if (indexer->blocks.count == 1)
        last->at_s = unstamped_time(log, indexer->written_s, indexer->period);

    /* A parser that looks at the block before must see that one again too. */
    if (log->parser_state)
        summary->restart = indexer->earlier_restart;
    else if (indexer->format->is_large && last->place.offset)
        summary->end_place = stamped_log_tell(log);
    count_rejected(indexer, log->in);
    summary->is_partial = !log->has_ended;
    summary->has_unfinished = log->has_ended && log->in->unfinished.size;
    summary->range_count = indexer->ranges.count;
    summary->target_count = indexer->targets.count;
    return 0;
}

/* Indexes the blocks after the current one. */
static int index_rest(struct sample_indexer *indexer, struct stamped_log *log, struct error *err)
{
    int more;
    while ((more = stamped_log_next(log, err)) > 0) {
        if (index_block(indexer, log, err) < 0)
            return -1;
        /* The hosts of one sample may each have a block. */
        if (indexer->depth == INDEX_FIRST_SAMPLE && indexer->ranges.count &&
            log->next_s != log->at_s)
            break;
    }
    return more < 0 ? -1 : finish(indexer, log, err);
}

int sample_indexer_read(struct sample_indexer *indexer, struct input *in, struct error *err)
{
    indexer->summary.end.span = indexer->period;
    indexer->summary.end.after_stamp_s = indexer->period.start_s;
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    return index_rest(indexer, &log, err);
}

/* Takes over as much of `index` as `progress` has blocks. */
static void take_over(struct sample_indexer *indexer, const struct sample_index *index,
                      const struct index_progress *progress, struct input *in)
{
    const size_t blocks = progress->blocks;
    indexer->summary.end = *progress;
    in->rejected = progress->rejected;
    in->first_rejected = progress->first_rejected;
    for (size_t i = 0; i < blocks; i++)
        *vec_push(&indexer->arena, &indexer->blocks) = index->blocks[i];
    for (size_t i = 0; i < index->range_count && index->ranges[i].first < blocks; i++) {
        struct sample_range range = index->ranges[i];
        if (range.first + range.count >= blocks) {
            range.count = (uint32_t)blocks - range.first;
            *vec_push(&indexer->arena, &indexer->open) = i;
        }
        begin_range(indexer, range, index->targets + range.first_target);
    }
}

struct input_place sample_indexer_next_place(const struct index_summary *summary,
                                             const struct sample_index *index)
{
    return summary->end_place.offset ? summary->end_place
                                     : index->blocks[summary->restart.blocks].mark.place;
}

int sample_indexer_extend(struct sample_indexer *indexer, const struct index_summary *summary,
                          const struct sample_index *index, struct input *in, int64_t end,
                          struct error *err)
{
    AUTO_STAMPED_LOG struct stamped_log log = { 0 };
    if (summary->end_place.offset) {
        const size_t last = index->block_count - 1;
        struct slice line;
        log = stamped_log_resume(in, &index->blocks[last].mark, last);
        const int has_grown = stamped_log_line(&log, &line, err);
        if (has_grown < 0)
            return -1;
        if (!has_grown && !log.is_holding && !in->rejected) {
            take_over(indexer, index, &summary->end, in);
            indexer->summary.restart = summary->restart;
            return index_rest(indexer, &log, err);
        }
        stamped_log_free(&log);
    }
    const struct log_mark *mark = &index->blocks[summary->restart.blocks].mark;
    input_seek(in, mark->place, end);
    take_over(indexer, index, &summary->restart, in);
    log = stamped_log_resume(in, mark, summary->restart.blocks);
    return index_block(indexer, &log, err) < 0 ? -1 : index_rest(indexer, &log, err);
}
