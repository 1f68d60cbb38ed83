#include "resolvers/files/sample_reader.h"

#include "resolvers/files/file_set.h"

/* Files are open from their first block to their last, so many are open at once only where every
 * server writes its own. Past this number they are opened afresh for each fill of their buffer. */
#define MAX_OPEN_FILES 256

#define ALL_BUFFERS_BYTES (64 * MIB)
#define LEAST_BUFFER_BYTES (16 * KIB)

#define MAX_REWINDS 2000 /* of one file that must be read from its start */

/* The reading of one file. */
struct log_stream {
    struct stamped_log log; /* `in` is NULL while the file is closed */
    uint32_t last;          /* the number of its last expected block */
    size_t rewinds;
};

static void close_stream(struct sample_reader *reader, struct log_stream *stream)
{
    reader->open_streams -= stream->log.in != NULL;
    input_close(&stream->log.in);
    stamped_log_free(&stream->log);
}

void sample_reader_free(struct sample_reader *reader)
{
    for (size_t i = 0; reader->streams && i < reader->files.count; i++)
        close_stream(reader, &reader->streams[i]);
    arena_free(&reader->arena);
}

struct template_query sample_reader_query(const struct sample_logs *logs)
{
    struct template_query query = { logs->kind->source, logs->templates, NULL,
                                    logs->kind->reads_all_templates ? TEMPLATE_ALL
                                                                    : TEMPLATE_FIRST };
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
    return file && file->index.block_count &&
           file->index.blocks[file->index.block_count - 1].mark.at_s >= end_s;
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
        if (file->index.block_count > 0) /* only some samples are lost, and none of this window */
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
    if (!sample_is_named(backend))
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
                const int64_t at_s = file->index.blocks[number].mark.at_s;
                if (file->text.size || window_holds(window, at_s))
                    *vec_push(&reader->arena, &blocks) =
                        (struct log_block){ at_s, file, range, number, rank };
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

static size_t most_files_of_one_date(const struct sample_reader *reader)
{
    const struct log_file *const *files = reader->files.items;
    size_t most = 1, run = 1;
    for (size_t i = 1; i < reader->files.count; i++) {
        run = files[i]->start_s == files[i - 1]->start_s ? run + 1 : 1;
        most = MAX(most, run);
    }
    return most;
}

void sample_reader_expect(struct sample_reader *reader, const struct log_blocks *blocks)
{
    reader->streams = arena_array(&reader->arena, struct log_stream, reader->files.count);
    reader->busiest = most_files_of_one_date(reader);
    vec_each(const struct log_block, block, blocks)
        reader->streams[block->rank].last = MAX(reader->streams[block->rank].last, block->number);
}

/* An offset by which block `number` and the stamp after it have ended. */
static int64_t end_of_block(const struct sample_index *index, size_t number)
{
    const int64_t next =
        number + 1 < index->block_count ? index->blocks[number + 1].mark.place.offset : 0;
    return next ? next : index->size_bytes;
}

static struct input *open_file(const struct sample_reader *reader, const struct log_file *file,
                               struct input_part part, struct error *err)
{
    const struct sample_logs *logs = reader->logs;
    if (file->text.size)
        return input_from_memory(file->text, file->path, NULL, err);
    const int fd = request_open(logs->req, logs->kind->source, file->path, err);
    if (fd < 0)
        return NULL;
    const int64_t share = ALL_BUFFERS_BYTES / (int64_t)reader->busiest;
    const int64_t wanted = MIN(MIN(share, SAMPLE_BUFFER_BYTES), part.end - part.start.offset);
    part.buffer_bytes = (size_t)MAX(wanted, LEAST_BUFFER_BYTES);
    struct input *in = input_from_part(fd, file->path, part, NULL, err);
    if (in && reader->open_streams >= MAX_OPEN_FILES)
        input_release_file(in);
    return in;
}

/* Brings the stream to the start of `block` if that has a mark, and otherwise to before it. */
static int approach(struct sample_reader *reader, struct log_stream *stream,
                    const struct log_block *block, struct error *err)
{
    const struct sample_index *index = &block->file->index;
    const struct log_mark *mark = &index->blocks[block->number].mark;
    const bool is_behind = stream->log.in && stream->log.blocks > block->number;
    if (is_behind && !mark->place.offset) {
        close_stream(reader, stream);
        if (++stream->rewinds > MAX_REWINDS)
            return fail(err, EFBIG, "%s: time runs backwards in it more than %d times; sort it",
                        block->file->path, MAX_REWINDS);
    }

    /* Where time runs backwards, what follows a block is not likely to be wanted next. */
    const int64_t end =
        end_of_block(index, is_behind && mark->place.offset ? block->number : stream->last);
    struct input *in = stream->log.in;
    if (!in) {
        in = open_file(reader, block->file, (struct input_part){ mark->place, end }, err);
        if (!in)
            return -1;
        stream->log = stamped_log_start(in);
        reader->open_streams++;
    }
    if (mark->place.offset) {
        input_seek(in, mark->place, end);
        stamped_log_free(&stream->log);
        stream->log = stamped_log_resume(in, mark, block->number);
    }
    return 0;
}

/* Whether the block that has just been read ended as the index says. */
static bool ends_as_indexed(const struct stamped_log *log, const struct log_block *block)
{
    const struct sample_index *index = &block->file->index;
    const bool is_last = block->number + 1 == index->block_count;
    return log->blocks == block->number + 1 &&
           log->next_s == (is_last ? MISSING : index->blocks[block->number + 1].mark.at_s);
}

int sample_reader_visit(struct sample_reader *reader, const struct log_block *block,
                        log_block_fn *visit, void *context, struct error *err)
{
    struct log_stream *stream = &reader->streams[block->rank];
    if (approach(reader, stream, block, err) < 0)
        return -1;
    int more = 1;
    while (more > 0 && stream->log.blocks <= block->number)
        more = stamped_log_next(&stream->log, err);
    stream->log.in->rejected = 0; /* so that `visit` sees this block's alone */
    int status = more > 0 ? visit(context, &stream->log, block, err) : more;
    if (status >= 0 && (!more || !ends_as_indexed(&stream->log, block)))
        status = fail(err, EIO, "%s: was rewritten while it was being read; try again",
                      block->file->path);
    if (status < 0 || block->number == stream->last)
        close_stream(reader, stream);
    return MIN(status, 0);
}
