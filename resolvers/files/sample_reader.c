#include "resolvers/files/sample_reader.h"

#include "resolvers/files/file_set.h"

/* Files are open from their first block to their last, so many are open at once only where every
 * server writes its own. Past this number they are opened afresh for each block. */
#define MAX_OPEN_FILES 512

#define MAX_REWINDS 2000 /* of one file */

void sample_reader_free(struct sample_reader *reader)
{
    arena_free(&reader->arena);
}

struct template_query sample_reader_query(const struct sample_logs *logs)
{
    struct template_query query = { logs->kind->source, logs->templates, NULL, TEMPLATE_FIRST };
    vec_each(const struct template, template, logs->templates)
        if (logs->fs && template->key && strcmp(template->key, logs->fs) == 0)
            query.key = logs->fs;
    return query;
}

static int add_file(struct sample_reader *reader, const struct dated_file *dated,
                    enum index_depth depth, struct error *err)
{
    const struct log_file *file =
        sample_index_file(reader->logs->req, reader->logs->kind, dated, depth, err);
    if (!file)
        return -1;
    *vec_push(&reader->arena, &reader->files) = file;
    return 0;
}

int sample_reader_add(struct sample_reader *reader, const struct dated_files *files,
                      enum index_depth depth, struct error *err)
{
    vec_each(const struct dated_file, dated, files)
        if (add_file(reader, dated, depth, err) < 0)
            return -1;
    return 0;
}

/* Whether a file's first sample shows that it starts at `end_s` or later, which spares reading it.
 */
static bool starts_after(const struct sample_logs *logs, const struct dated_file *dated,
                         int64_t end_s)
{
    if (!logs->kind->is_large || dated->start_s < end_s)
        return false;
    struct error ignored;
    const struct log_file *file =
        sample_index_file(logs->req, logs->kind, dated, INDEX_FIRST_SAMPLE, &ignored);
    return file && file->index.blocks && file->index.stamps[file->index.blocks - 1] >= end_s;
}

int sample_reader_add_window(struct sample_reader *reader, struct window window,
                             enum index_depth depth, struct error *err)
{
    /* A day's log runs past midnight, and one that is named in another zone starts early. */
    const struct file_set set = { .files = sample_reader_query(reader->logs),
                                  .before_s = DAY_S,
                                  .after_s = DAY_S,
                                  .has_exact_margins = true };
    struct dated_files files = { 0 };
    if (template_find(reader->logs->req, &set.files, file_set_margins(&set, window), &files, err) <
        0)
        return -1;
    vec_each(const struct dated_file, dated, &files)
        if (!starts_after(reader->logs, dated, window.end_s) &&
            add_file(reader, dated, depth, err) < 0)
            return -1;
    return 0;
}

int sample_reader_add_command(struct sample_reader *reader, struct error *err)
{
    const struct sample_logs *logs = reader->logs;
    const struct log_file *file = sample_index_command(logs->req, logs->kind, &logs->command, err);
    if (!file)
        return -1;
    *vec_push(&reader->arena, &reader->files) = file;
    return 0;
}

int sample_reader_check(const struct sample_reader *reader, struct window window, struct error *err)
{
    for (size_t i = 0; i < reader->files.count; i++) {
        const struct log_file *file = reader->files.items[i];
        if (!file->damage)
            continue;
        if (window_overlaps(file->lost_time, window)) {
            *err = *file->damage;
            return -1;
        }
        if (file->index.blocks > 0) /* only some samples are lost, and none of this window */
            continue;
        request_note(reader->logs->req, "%s; whatever it held %s midnight is left out",
                     file->damage->text,
                     file->lost_time.end_s <= window.start_s ? "past" : "before");
    }
    return 0;
}

bool sample_logs_match_fs(const struct sample_logs *logs, const struct log_file *file,
                          const char *backend)
{
    const struct config *config = logs->req->config;
    if (!*backend)
        backend = file->key ? config_backend_name(config, file->key) : "";
    return strcmp(backend, config_backend_name(config, logs->fs)) == 0;
}

static int compare_blocks(const void *left, const void *right)
{
    const struct log_block *a = left, *b = right;
    if (a->at_s != b->at_s)
        return COMPARE(a->at_s, b->at_s);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->number, b->number);
}

struct log_blocks sample_reader_blocks(struct sample_reader *reader, struct window window)
{
    struct log_blocks blocks = { 0 };
    for (uint32_t rank = 0; rank < reader->files.count; rank++) {
        const struct log_file *file = reader->files.items[rank];
        for (size_t i = 0; i < file->index.range_count; i++) {
            const struct sample_range *range = &file->index.ranges[i];
            if (!(range->holds & reader->logs->wanted) ||
                !sample_logs_match_fs(reader->logs, file, range->fs))
                continue;
            for (uint32_t number = range->first; number < range->first + range->count; number++) {
                const int64_t at_s = file->index.stamps[number];
                if (file->text.size || window_holds(window, at_s))
                    *vec_push(&reader->arena, &blocks) =
                        (struct log_block){ at_s, file, range->target_set, number, rank };
            }
        }
    }
    vec_sort(&blocks, compare_blocks);
    return blocks;
}

int sample_reader_last(struct sample_reader *reader, int64_t end_s, struct log_block *last,
                       struct error *err)
{
    const struct template_query query = sample_reader_query(reader->logs);
    int64_t before_s = end_s;
    for (int step = 0; step < SAMPLE_LOGS_MAX_STEPS_BACK && before_s != MISSING; step++) {
        struct dated_file newest;
        const int found = template_newest(reader->logs->req, &query, before_s, &newest, err);
        if (found <= 0)
            return found;
        before_s = newest.start_s;
        const int64_t start_s = before_s == MISSING ? reader->logs->req->now_s : before_s;
        if (sample_reader_add_window(reader, (struct window){ start_s, start_s + 1 },
                                     INDEX_ALL_SAMPLES, err) < 0)
            return -1;
        const struct log_blocks blocks = sample_reader_blocks(reader, (struct window){ 0, end_s });
        if (blocks.count) {
            *last = blocks.items[blocks.count - 1];
            return 1;
        }
    }
    return 0;
}

struct stream {
    struct stamped_log log; /* `in` is NULL while the file is closed */
    size_t blocks_left;
    size_t rewinds;
};

struct open_logs {
    const struct sample_logs *logs;
    struct stream *streams; /* one for each file */
    size_t count;
    size_t open;
};

static void close_stream(struct open_logs *open_logs, struct stream *stream)
{
    if (!stream->log.in)
        return;
    if (!open_logs->logs->kind->is_large)
        stream->log.in->rejected = 0; /* the index has counted them */
    input_close(&stream->log.in);
    open_logs->open--;
}

static void close_streams(struct open_logs *open_logs)
{
    for (size_t i = 0; i < open_logs->count; i++)
        close_stream(open_logs, &open_logs->streams[i]);
}

/* Streams cannot be rewound, so a clock that was set back costs another pass. */
static int seek_block(struct open_logs *open_logs, struct stream *stream,
                      const struct log_block *block, struct error *err)
{
    if (stream->log.blocks > block->number) {
        close_stream(open_logs, stream);
        if (++stream->rewinds > MAX_REWINDS)
            return fail(err, EFBIG, "%s: time runs backwards in it more than %d times; sort it",
                        block->file->path, MAX_REWINDS);
    }
    if (!stream->log.in) {
        struct input *in =
            log_file_open(open_logs->logs->req, open_logs->logs->kind, block->file, err);
        if (!in)
            return -1;
        stream->log = stamped_log_start(in);
        open_logs->open++;
    }
    int more = 1;
    while (more > 0 && stream->log.blocks <= block->number)
        more = stamped_log_next(&stream->log, err);
    if (more < 0)
        return -1;
    if (more == 0 || (block->number > 0 && stream->log.at_s != block->at_s))
        return fail(err, EIO, "%s: was rewritten while it was being read; try again",
                    block->file->path);
    return 0;
}

int sample_reader_read(struct sample_reader *reader, const struct log_blocks *blocks,
                       log_block_fn *visit, void *context, struct error *err)
{
    CLEANUP(close_streams)
    struct open_logs open_logs = { reader->logs,
                                   arena_array(&reader->arena, struct stream, reader->files.count),
                                   reader->files.count };
    vec_each(const struct log_block, block, blocks)
        open_logs.streams[block->rank].blocks_left++;

    vec_each(const struct log_block, block, blocks) {
        struct stream *stream = &open_logs.streams[block->rank];
        if (seek_block(&open_logs, stream, block, err) < 0 ||
            visit(context, &stream->log, block, err) < 0)
            return -1;
        if (--stream->blocks_left == 0 || open_logs.open > MAX_OPEN_FILES)
            close_stream(&open_logs, stream);
    }
    return 0;
}
