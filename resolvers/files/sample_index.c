#include "resolvers/files/sample_index.h"

#include "common/out.h"

#define COMMAND_MAX_BYTES (64 * MIB)

struct sample_indexer {
    struct arena arena;
    VEC(int64_t) stamps;
    VEC(struct sample_range) ranges;
    VEC(struct sample_range) fresh; /* of the block in hand */
    VEC(size_t) open, still_open;   /* the runs that reach the block before it, and that block */
    struct window span;             /* of the stamps so far */
};

static void survey_free(struct sample_indexer *indexer)
{
    arena_free(&indexer->arena);
}

void sample_indexer_add(struct sample_indexer *indexer, const char *fs, unsigned holds,
                        uint64_t target_set)
{
    size_t i = indexer->fresh.count;
    while (i > 0 && strcmp(indexer->fresh.items[i - 1].fs, fs) != 0)
        i--;
    if (i == 0) {
        if (indexer->fresh.count > INDEX_MAX_FILESYSTEMS)
            return;
        struct sample_range *range = vec_push(&indexer->arena, &indexer->fresh);
        *range = (struct sample_range){ .first = (uint32_t)indexer->stamps.count, .count = 1 };
        memcpy(range->fs, fs, strnlen(fs, FS_NAME_MAX));
        i = indexer->fresh.count;
    }
    indexer->fresh.items[i - 1].holds |= holds;
    indexer->fresh.items[i - 1].target_set += target_set;
}

/* Returns the position of the run that `fresh` continued or began. */
static size_t extend_run(struct sample_indexer *indexer, const struct sample_range *fresh)
{
    vec_each(const size_t, position, &indexer->open) {
        struct sample_range *range = &indexer->ranges.items[*position];
        if (range->holds == fresh->holds && range->target_set == fresh->target_set &&
            strcmp(range->fs, fresh->fs) == 0) {
            range->count++;
            return *position;
        }
    }
    *vec_push(&indexer->arena, &indexer->ranges) = *fresh;
    return indexer->ranges.count - 1;
}

static void end_block(struct sample_indexer *indexer, int64_t at_s)
{
    *vec_push(&indexer->arena, &indexer->stamps) = at_s;
    indexer->still_open.count = 0;
    vec_each(const struct sample_range, fresh, &indexer->fresh) {
        const size_t position = extend_run(indexer, fresh);
        *vec_push(&indexer->arena, &indexer->still_open) = position;
    }
    indexer->open.count = indexer->fresh.count = 0;
    vec_each(const size_t, position, &indexer->still_open)
        *vec_push(&indexer->arena, &indexer->open) = *position;
}

static int index_block(struct sample_indexer *indexer, const struct sample_format *kind,
                       struct stamped_log *log, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    if (log->at_s != MISSING)
        indexer->span = (struct window){ MIN(indexer->span.start_s, log->at_s),
                                         MAX(indexer->span.end_s, log->at_s + 1) };
    if (kind->index(log, &scratch, indexer, err) < 0)
        return -1;
    if (indexer->fresh.count > INDEX_MAX_FILESYSTEMS || indexer->ranges.count > INDEX_MAX_RANGES ||
        log->blocks > INDEX_MAX_BLOCKS)
        return fail_at(err, EFBIG, log->in->name, log->in->line,
                       "too many samples or file systems for one log; keep a file a day");

    const bool is_bare = log->blocks == 1 && log->has_ended;
    if (log->at_s == MISSING && !is_bare && indexer->fresh.count) {
        input_reject(log->in, "the sample that ends here has no BEGIN line with a time");
        indexer->fresh.count = 0;
    }
    end_block(indexer, log->at_s);
    return 0;
}

/* A packed outline is these two counts, then the stamps, then the runs. */
struct packed {
    uint64_t blocks;
    uint64_t range_count;
};

static struct slice pack(struct arena *arena, const struct sample_indexer *indexer)
{
    const struct packed counts = { indexer->stamps.count, indexer->ranges.count };
    const size_t stamps_size = indexer->stamps.count * sizeof *indexer->stamps.items;
    const size_t runs_size = indexer->ranges.count * sizeof *indexer->ranges.items;
    char *bytes = arena_alloc_raw(arena, 1, sizeof counts + stamps_size + runs_size);
    char *end = mempcpy(bytes, &counts, sizeof counts);
    end = mempcpy(end, indexer->stamps.items, stamps_size);
    end = mempcpy(end, indexer->ranges.items, runs_size);
    return (struct slice){ bytes, (size_t)(end - bytes) };
}

static struct sample_index unpack(struct slice bytes)
{
    const struct packed *counts = (const void *)bytes.data;
    const int64_t *stamps = (const void *)(counts + 1);
    return (struct sample_index){ stamps, counts->blocks, (const void *)(stamps + counts->blocks),
                                  counts->range_count };
}

struct outline_order {
    const struct sample_format *kind;
    const struct log_file *file;
    bool stops_early;
    int64_t bare_s;      /* the time of an output without a BEGIN line */
    struct window *span; /* takes the times that were seen, also on failure */
};

static int make_outline(struct request *req, const void *context, struct slice *bytes,
                        struct error *err)
{
    const struct outline_order *order = context;
    AUTO_INPUT struct input *in = log_file_open(req, order->kind, order->file, err);
    if (!in)
        return -1;

    CLEANUP(survey_free) struct sample_indexer indexer = { .span = *order->span };
    struct stamped_log log = stamped_log_start(in);
    int more;
    while ((more = stamped_log_next(&log, err)) > 0) {
        more = index_block(&indexer, order->kind, &log, err);
        if (more < 0 || (order->stops_early && indexer.ranges.count))
            break;
    }
    *order->span = indexer.span;
    if (more < 0)
        return -1;
    if (indexer.ranges.count == 0 || indexer.stamps.count == 0) {
        input_fail_empty(in, order->kind->what, err);
        return -1;
    }
    if (indexer.stamps.count == 1)
        indexer.stamps.items[0] = order->bare_s;
    if (in->unfinished.size)
        request_note(req, "%s: the last line has no end yet, and is withheld", in->name);
    if (order->kind->is_large)
        in->rejected = 0;
    *bytes = pack(req->arena, &indexer);
    return 0;
}

/* The times that a file's name stands for. An hourly file is taken for the rest of its day. */
static struct window step_of(const struct dated_file *file)
{
    if (file->start_s == MISSING)
        return (struct window){ INT64_MIN, INT64_MAX };
    return (struct window){ file->start_s, day_window(day_of(file->end_s - 1)).end_s };
}

const struct log_file *sample_index_file(struct request *req, const struct sample_format *kind,
                                         const struct dated_file *file, enum index_depth depth,
                                         struct error *err)
{
    const bool stops_early = depth == INDEX_FIRST_SAMPLE && kind->is_large;
    AUTO_ARENA struct arena scratch = { 0 };
    const char *key = arena_printf(&scratch, "%s %s %s", kind->source->name,
                                   stops_early ? "glance" : "outline", file->path);
    const struct log_file *known = *request_local(req, key);
    if (known)
        return known;

    struct log_file *result = arena_new(req->arena, struct log_file);
    *result = (struct log_file){ file->path, file->key, file->start_s, .doubt = step_of(file) };

    /* A copy has a new mtime, and then the date in the path is the better witness. */
    const int64_t mtime_s = file->status.st_mtime;
    const int64_t bare_s = window_holds(result->doubt, mtime_s) ? mtime_s : file->start_s;
    const struct outline_order order = { kind, result, stops_early, bare_s, &result->doubt };
    struct slice bytes;
    if (request_memo(req, key, make_outline, &order, &bytes, err) == 0)
        result->index = unpack(bytes);
    else if (error_is_outage(err))
        return NULL;
    else if (err->code != ENOENT) /* it was compressed or removed a moment ago */
        result->damage = arena_copy(req->arena, err, sizeof *err);
    *request_local(req, key) = result;
    return result;
}

struct command_order {
    const struct sample_format *kind;
    const struct names *argv;
    const char *name;
};

static int outline_text(struct request *req, const struct sample_format *kind,
                        struct log_file *file, struct error *err)
{
    const struct outline_order order = { kind, file, .bare_s = req->now_s, .span = &file->doubt };
    struct slice bytes;
    if (make_outline(req, &order, &bytes, err) < 0)
        return -1;
    file->index = unpack(bytes);
    return 0;
}

/* `lfs df` exits non-zero when a target does not answer, which is just when its table matters. */
static bool explains_failure(struct request *req, const struct command_order *order,
                             struct slice text)
{
    struct log_file file = { order->name, .text = text };
    struct error ignored;
    if (outline_text(req, order->kind, &file, &ignored) < 0)
        return false;
    for (size_t i = 0; i < file.index.range_count; i++)
        if (file.index.ranges[i].holds & HOLDS_FAULT)
            return true;
    return false;
}

static int run_command(struct request *req, const void *context, struct slice *bytes,
                       struct error *err)
{
    const struct command_order *order = context;
    const char **argv = arena_array(req->arena, const char *, order->argv->count + 1);
    memcpy(argv, order->argv->items, order->argv->count * sizeof *argv);
    struct subprocess run = { argv, .limit_bytes = COMMAND_MAX_BYTES, .any_status = true };
    if (request_command(req, order->kind->source, "live", order->name, &run, err) < 0)
        return -1;

    struct out out = out_to_memory(req->arena);
    out_printf(&out, "BEGIN %lld\n", (long long)req->now_s);
    out_bytes(&out, run.output.data, run.output.size);
    *bytes = out_contents(&out);
    if (run.status != 0 && !explains_failure(req, order, *bytes))
        return fail(err, EIO, "%s: exited with status %d: %.*s", order->name, run.status,
                    SLICE_ARG(slice_trim(run.complaints)));
    return 0;
}

const struct log_file *sample_index_command(struct request *req, const struct sample_format *kind,
                                            const struct names *argv, struct error *err)
{
    const struct command_order order = { kind, argv, names_join(req->arena, argv, " ") };
    const char *key = arena_printf(req->arena, "%s output %s", kind->source->name, order.name);
    const struct log_file *known = *request_local(req, key);
    if (known)
        return known;

    struct log_file *file = arena_new(req->arena, struct log_file);
    file->path = order.name;
    if (request_memo(req, key, run_command, &order, &file->text, err) < 0 ||
        outline_text(req, kind, file, err) < 0)
        return NULL;
    *request_local(req, key) = file;
    return file;
}

struct input *log_file_open(struct request *req, const struct sample_format *kind,
                            const struct log_file *file, struct error *err)
{
    if (file->text.size)
        return input_from_memory(file->text, file->path, &req->notes, err);
    return request_input(req, kind->source, file->path, err);
}
