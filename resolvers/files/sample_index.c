#include "resolvers/files/sample_index.h"

#include "common/out.h"

#define COMMAND_MAX_BYTES (64 * MIB)

/* The samples of a file that cannot be read. */
struct unread_samples {
    struct window time; /* from the first to the last */
    struct error why;   /* of the first; its code is 0 if there are none */
};

struct sample_indexer {
    struct arena arena;
    VEC(int64_t) stamps;
    VEC(struct sample_range) ranges;
    VEC(struct sample_range) current; /* of the current block */
    VEC(size_t) open, still_open;     /* the ranges that reach the previous block, and this one */
    struct window span;               /* of the stamps so far */
    int64_t after_stamp_s; /* a second after the last stamp, or the start of the file's period */
    bool awaits_stamp;     /* a block without a time was left unread since then */
    struct unread_samples unread;
};

static void indexer_free(struct sample_indexer *indexer)
{
    arena_free(&indexer->arena);
}

void sample_indexer_add(struct sample_indexer *indexer, const char *fs, unsigned holds,
                        uint64_t target_set)
{
    size_t i = indexer->current.count;
    while (i > 0 && strcmp(indexer->current.items[i - 1].fs, fs) != 0)
        i--;
    if (i == 0) {
        if (indexer->current.count > INDEX_MAX_FILESYSTEMS)
            return;
        struct sample_range *range = vec_push(&indexer->arena, &indexer->current);
        *range = (struct sample_range){ .first = (uint32_t)indexer->stamps.count, .count = 1 };
        memcpy(range->fs, fs, strnlen(fs, FS_NAME_MAX));
        i = indexer->current.count;
    }
    indexer->current.items[i - 1].holds |= holds;
    indexer->current.items[i - 1].target_set += target_set;
}

/* Returns the position of the range that `current` continued or began. */
static size_t extend_range(struct sample_indexer *indexer, const struct sample_range *current)
{
    vec_each(const size_t, position, &indexer->open) {
        struct sample_range *range = &indexer->ranges.items[*position];
        if (range->holds == current->holds && range->target_set == current->target_set &&
            strcmp(range->fs, current->fs) == 0) {
            range->count++;
            return *position;
        }
    }
    *vec_push(&indexer->arena, &indexer->ranges) = *current;
    return indexer->ranges.count - 1;
}

static void end_block(struct sample_indexer *indexer, int64_t at_s)
{
    *vec_push(&indexer->arena, &indexer->stamps) = at_s;
    indexer->still_open.count = 0;
    vec_each(const struct sample_range, current, &indexer->current) {
        const size_t position = extend_range(indexer, current);
        *vec_push(&indexer->arena, &indexer->still_open) = position;
    }
    indexer->open.count = indexer->current.count = 0;
    vec_each(const size_t, position, &indexer->still_open)
        *vec_push(&indexer->arena, &indexer->open) = *position;
}

static struct window window_around(struct window a, struct window b)
{
    return (struct window){ MIN(a.start_s, b.start_s), MAX(a.end_s, b.end_s) };
}

/* A block without a time lies somewhere between the stamps before and after it. */
static void leave_unread(struct sample_indexer *indexer, int64_t at_s, const struct error *why)
{
    const int64_t start_s = at_s == MISSING ? indexer->after_stamp_s : at_s;
    const struct window time = { start_s, start_s + 1 };
    if (!indexer->unread.why.code)
        indexer->unread = (struct unread_samples){ time, *why };
    indexer->unread.time = window_around(indexer->unread.time, time);
    indexer->awaits_stamp = at_s == MISSING;
    indexer->current.count = 0;
}

/* Notes the next stamp, or the end of the file's period. */
static void reach_time(struct sample_indexer *indexer, int64_t at_s)
{
    if (indexer->awaits_stamp)
        indexer->unread.time =
            window_around(indexer->unread.time, (struct window){ at_s - 1, at_s });
    indexer->awaits_stamp = false;
}

/* Fails a block that has records and no time, or a time and text but no records. */
static int check_block(const struct sample_indexer *indexer, const struct sample_format *format,
                       const struct stamped_log *log, struct error *err)
{
    const bool is_only_block = log->blocks == 1 && log->has_ended;
    if (log->at_s == MISSING && !is_only_block && indexer->current.count)
        return fail_at(err, EIO, log->in->name, MAX(log->stamp_line, 1),
                       "the time of the sample that starts here is missing or ambiguous; start "
                       "each with a line `BEGIN <epoch seconds>`, as from `date '+BEGIN %%s'`");
    if (log->at_s != MISSING && log->unexplained && indexer->current.count == 0)
        return fail_at(err, EIO, log->in->name, log->stamp_line,
                       "the sample that starts here holds no %s; mend or remove it", format->what);
    return 0;
}

static int index_block(struct sample_indexer *indexer, const struct sample_format *format,
                       struct stamped_log *log, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    if (log->at_s != MISSING) {
        indexer->span = window_around(indexer->span, (struct window){ log->at_s, log->at_s + 1 });
        indexer->after_stamp_s = log->at_s + 1;
        reach_time(indexer, log->at_s);
    }
    const int status = format->index(log, &scratch, indexer, err);
    if (status < 0 && !log->is_refused)
        return -1;
    if (indexer->current.count > INDEX_MAX_FILESYSTEMS ||
        indexer->ranges.count > INDEX_MAX_RANGES || log->blocks > INDEX_MAX_BLOCKS)
        return fail_at(err, EFBIG, log->in->name, log->in->line,
                       "too many samples or file systems for one log; keep a file a day");

    if (status < 0 || check_block(indexer, format, log, err) < 0)
        leave_unread(indexer, log->at_s, err);
    end_block(indexer, log->at_s);
    return 0;
}

/* In the cache, an index is this header, then the stamps, then the ranges. */
struct index_header {
    uint64_t blocks;
    uint64_t range_count;
    struct unread_samples unread;
};

static struct slice pack(struct arena *arena, const struct sample_indexer *indexer)
{
    const struct index_header counts = { indexer->stamps.count, indexer->ranges.count,
                                         indexer->unread };
    const size_t stamps_size = indexer->stamps.count * sizeof *indexer->stamps.items;
    const size_t ranges_size = indexer->ranges.count * sizeof *indexer->ranges.items;
    char *bytes = arena_alloc_raw(arena, 1, sizeof counts + stamps_size + ranges_size);
    char *end = mempcpy(bytes, &counts, sizeof counts);
    end = mempcpy(end, indexer->stamps.items, stamps_size);
    end = mempcpy(end, indexer->ranges.items, ranges_size);
    return (struct slice){ bytes, (size_t)(end - bytes) };
}

static void unpack(struct slice bytes, struct log_file *file)
{
    const struct index_header *header = (const void *)bytes.data;
    const int64_t *stamps = (const void *)(header + 1);
    file->index =
        (struct sample_index){ stamps, header->blocks, (const void *)(stamps + header->blocks),
                               header->range_count };
    if (header->unread.why.code) {
        file->damage = &header->unread.why;
        file->lost_time = header->unread.time;
    }
}

struct index_task {
    const struct sample_format *format;
    const struct log_file *file;
    bool stops_early;
    int64_t written_s;   /* the file's mtime */
    struct window *span; /* takes the times that were seen, also on failure */
};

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

static int make_index(struct request *req, const void *context, struct slice *bytes,
                      struct error *err)
{
    const struct index_task *task = context;
    AUTO_INPUT struct input *in = log_file_open(req, task->format, task->file, err);
    if (!in)
        return -1;

    const struct window period = *task->span;
    CLEANUP(indexer_free)
    struct sample_indexer indexer = { .span = period, .after_stamp_s = period.start_s };
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    int more;
    while ((more = stamped_log_next(&log, err)) > 0) {
        more = index_block(&indexer, task->format, &log, err);
        /* The hosts of one sample may each have a block. */
        if (more < 0 || (task->stops_early && indexer.ranges.count && log.next_s != log.at_s))
            break;
    }
    reach_time(&indexer, period.end_s);
    *task->span = indexer.span;
    if (more < 0)
        return -1;
    if (indexer.ranges.count == 0 && indexer.unread.why.code) {
        *err = indexer.unread.why;
        return -1;
    }
    if (indexer.ranges.count == 0 || indexer.stamps.count == 0) {
        input_fail_empty(in, task->format->what, err);
        return -1;
    }
    if (indexer.stamps.count == 1)
        indexer.stamps.items[0] = unstamped_time(&log, task->written_s, period);
    if (in->unfinished.size)
        request_note(req, "%s: the last line has no end yet, and is withheld", in->name);
    if (task->format->is_large)
        in->rejected = 0;
    *bytes = pack(req->arena, &indexer);
    return 0;
}

/* The times that a file's name stands for. An hourly file is taken for the rest of its day. */
static struct window period_in_name(const struct dated_file *file)
{
    if (file->start_s == MISSING)
        return (struct window){ INT64_MIN, INT64_MAX };
    return (struct window){ file->start_s, day_window(day_of(file->end_s - 1)).end_s };
}

/* Targets without names belong to the file system that their template stands under. */
static void check_names(struct arena *arena, struct log_file *file)
{
    for (size_t i = 0; i < file->index.range_count && !file->key && !file->damage; i++) {
        if (*file->index.ranges[i].fs)
            continue;
        struct error *why = arena_new(arena, struct error);
        error_set(why, EIO,
                  "%s: names no file system for some targets; log `lctl get_param` without -n, or "
                  "put the template under the file system's name",
                  file->path);
        file->damage = why;
    }
}

const struct log_file *sample_index_file(struct request *req, const struct sample_format *format,
                                         const struct dated_file *file, enum index_depth depth,
                                         struct error *err)
{
    const bool stops_early = depth == INDEX_FIRST_SAMPLE && format->is_large;
    AUTO_ARENA struct arena scratch = { 0 };
    const char *key = arena_printf(&scratch, "%s %s %s", format->source->name,
                                   stops_early ? "first sample" : "index", file->path);
    const struct log_file *known = *request_local(req, key);
    if (known)
        return known;

    struct log_file *result = arena_new(req->arena, struct log_file);
    *result = (struct log_file){ file->path, file->key, file->start_s,
                                 .lost_time = period_in_name(file) };

    const struct index_task task = { format, result, stops_early, file->status.st_mtime,
                                     &result->lost_time };
    struct slice bytes;
    if (request_memo(req, key, make_index, &task, &bytes, err) == 0)
        unpack(bytes, result);
    else if (error_is_outage(err))
        return NULL;
    else if (err->code != ENOENT) /* it was compressed or removed a moment ago */
        result->damage = arena_copy(req->arena, err, sizeof *err);
    check_names(req->arena, result);
    *request_local(req, key) = result;
    return result;
}

struct command_task {
    const struct sample_format *format;
    const struct names *argv;
    const char *name;
};

static int index_text(struct request *req, const struct sample_format *format,
                      struct log_file *file, struct error *err)
{
    const struct index_task task = { format, file, .written_s = req->now_s,
                                     .span = &file->lost_time };
    struct slice bytes;
    if (make_index(req, &task, &bytes, err) < 0)
        return -1;
    unpack(bytes, file);
    if (file->damage)
        *err = *file->damage;
    return file->damage ? -1 : 0;
}

/* `lfs df` exits non-zero when a target does not answer, which is just when its table matters. */
static bool explains_failure(struct request *req, const struct command_task *task,
                             struct slice text)
{
    struct log_file file = { task->name, .text = text };
    struct error ignored;
    if (index_text(req, task->format, &file, &ignored) < 0)
        return false;
    for (size_t i = 0; i < file.index.range_count; i++)
        if (file.index.ranges[i].holds & HOLDS_FAULT)
            return true;
    return false;
}

static int run_command(struct request *req, const void *context, struct slice *bytes,
                       struct error *err)
{
    const struct command_task *task = context;
    const char **argv = arena_array(req->arena, const char *, task->argv->count + 1);
    memcpy(argv, task->argv->items, task->argv->count * sizeof *argv);
    struct subprocess run = { argv, .limit_bytes = COMMAND_MAX_BYTES, .any_status = true };
    if (request_command(req, task->format->source, "live", task->name, &run, err) < 0)
        return -1;

    struct out out = out_to_memory(req->arena);
    out_printf(&out, "BEGIN %lld\n", (long long)req->now_s);
    out_bytes(&out, run.output.data, run.output.size);
    *bytes = out_contents(&out);
    if (run.status != 0 && !explains_failure(req, task, *bytes))
        return fail(err, EIO, "%s: exited with status %d: %s", task->name, run.status,
                    error_private(slice_dup(req->arena, slice_trim(run.stderr_text))).text);
    return 0;
}

const struct log_file *sample_index_command(struct request *req, const struct sample_format *format,
                                            const struct names *argv, struct error *err)
{
    const struct command_task task = { format, argv, names_join(req->arena, argv, " ") };
    const char *key = arena_printf(req->arena, "%s output %s", format->source->name, task.name);
    const struct log_file *known = *request_local(req, key);
    if (known)
        return known;

    struct log_file *file = arena_new(req->arena, struct log_file);
    file->path = task.name;
    if (request_memo(req, key, run_command, &task, &file->text, err) < 0 ||
        index_text(req, format, file, err) < 0)
        return NULL;
    *request_local(req, key) = file;
    return file;
}

struct input *log_file_open(struct request *req, const struct sample_format *format,
                            const struct log_file *file, struct error *err)
{
    if (file->text.size)
        return input_from_memory(file->text, file->path, &req->notes, err);
    return request_input(req, format->source, file->path, err);
}
