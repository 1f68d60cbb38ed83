#include "resolvers/files/sample_reader.h"

/* Files are open from their first block to their last, so many are open at once only where every
 * server writes its own. Past this number they are opened afresh for each block. */
#define MAX_OPEN_FILES 512

#define MAX_REWINDS 2000 /* of one file */

void shelf_free(struct shelf *shelf)
{
    arena_free(&shelf->arena);
}

struct template_query shelf_query(const struct lustre_logs *logs)
{
    struct template_query query = { logs->kind->source, logs->templates, NULL, TEMPLATE_FIRST };
    vec_each(const struct template, template, logs->templates)
        if (logs->fs && template->key && strcmp(template->key, logs->fs) == 0)
            query.key = logs->fs;
    return query;
}

static int add_file(struct shelf *shelf, const struct dated_file *dated, enum outline_depth depth,
                    struct error *err)
{
    const struct log_file *file =
        outline_file(shelf->logs->req, shelf->logs->kind, dated, depth, err);
    if (!file)
        return -1;
    *vec_push(&shelf->arena, &shelf->files) = file;
    return 0;
}

int shelf_add(struct shelf *shelf, const struct dated_files *files, enum outline_depth depth,
              struct error *err)
{
    vec_each(const struct dated_file, dated, files)
        if (add_file(shelf, dated, depth, err) < 0)
            return -1;
    return 0;
}

/* Whether a glance shows that a file starts at `end_s` or later, which spares reading it. */
static bool starts_after(const struct lustre_logs *logs, const struct dated_file *dated,
                         int64_t end_s)
{
    if (!logs->kind->is_large || dated->start_s < end_s)
        return false;
    struct error ignored;
    const struct log_file *file =
        outline_file(logs->req, logs->kind, dated, OUTLINE_GLANCE, &ignored);
    return file && file->outline.blocks && file->outline.stamps[file->outline.blocks - 1] >= end_s;
}

int shelf_gather(struct shelf *shelf, struct window window, enum outline_depth depth,
                 struct error *err)
{
    /* A day's log runs past midnight, and one that is named in another zone starts early. */
    const struct window wider = { window.start_s - DAY_S, window.end_s + DAY_S };
    const struct template_query query = shelf_query(shelf->logs);
    struct dated_files files = { 0 };
    if (template_find(shelf->logs->req, &query, wider, &files, err) < 0)
        return -1;
    vec_each(const struct dated_file, dated, &files)
        if (!starts_after(shelf->logs, dated, window.end_s) &&
            add_file(shelf, dated, depth, err) < 0)
            return -1;
    return 0;
}

int shelf_add_command(struct shelf *shelf, struct error *err)
{
    const struct lustre_logs *logs = shelf->logs;
    const struct log_file *file = outline_command(logs->req, logs->kind, &logs->command, err);
    if (!file)
        return -1;
    *vec_push(&shelf->arena, &shelf->files) = file;
    return 0;
}

int shelf_vouch(const struct shelf *shelf, struct window window, struct error *err)
{
    for (size_t i = 0; i < shelf->files.count; i++) {
        const struct log_file *file = shelf->files.items[i];
        if (file->damage && window_overlaps(file->doubt, window)) {
            *err = *file->damage;
            return -1;
        }
    }
    return 0;
}

bool logs_mean_fs(const struct lustre_logs *logs, const struct log_file *file, const char *backend)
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

struct log_blocks shelf_blocks(struct shelf *shelf, struct window window)
{
    struct log_blocks blocks = { 0 };
    for (uint32_t rank = 0; rank < shelf->files.count; rank++) {
        const struct log_file *file = shelf->files.items[rank];
        for (size_t i = 0; i < file->outline.run_count; i++) {
            const struct outline_run *run = &file->outline.runs[i];
            if (!(run->holds & shelf->logs->wanted) || !logs_mean_fs(shelf->logs, file, run->fs))
                continue;
            for (uint32_t number = run->first; number < run->first + run->count; number++) {
                const int64_t at_s = file->outline.stamps[number];
                if (file->text.size || window_holds(window, at_s))
                    *vec_push(&shelf->arena, &blocks) =
                        (struct log_block){ at_s, file, run->roster, number, rank };
            }
        }
    }
    vec_sort(&blocks, compare_blocks);
    return blocks;
}

struct reader {
    struct stamped_log log; /* `in` is NULL while the file is closed */
    size_t blocks_left;
    size_t rewinds;
};

struct reading {
    const struct lustre_logs *logs;
    struct reader *readers; /* one for each file */
    size_t count;
    size_t open;
};

static void close_reader(struct reading *reading, struct reader *reader)
{
    if (!reader->log.in)
        return;
    if (!reading->logs->kind->is_large)
        reader->log.in->rejected = 0; /* the outline has counted them */
    input_close(&reader->log.in);
    reading->open--;
}

static void end_reading(struct reading *reading)
{
    for (size_t i = 0; i < reading->count; i++)
        close_reader(reading, &reading->readers[i]);
}

/* Streams cannot be rewound, so a clock that was set back costs another pass. */
static int seek_block(struct reading *reading, struct reader *reader, const struct log_block *block,
                      struct error *err)
{
    if (reader->log.blocks > block->number) {
        close_reader(reading, reader);
        if (++reader->rewinds > MAX_REWINDS)
            return fail(err, EFBIG, "%s: time runs backwards in it more than %d times; sort it",
                        block->file->path, MAX_REWINDS);
    }
    if (!reader->log.in) {
        struct input *in = log_file_open(reading->logs->req, reading->logs->kind, block->file, err);
        if (!in)
            return -1;
        reader->log = stamped_log_start(in);
        reading->open++;
    }
    int more = 1;
    while (more > 0 && reader->log.blocks <= block->number)
        more = stamped_log_next(&reader->log, err);
    if (more < 0)
        return -1;
    if (more == 0 || (block->number > 0 && reader->log.at_s != block->at_s))
        return fail(err, EIO, "%s: was rewritten while it was being read; try again",
                    block->file->path);
    return 0;
}

int shelf_read(struct shelf *shelf, const struct log_blocks *blocks, log_block_fn *visit,
               void *context, struct error *err)
{
    CLEANUP(end_reading)
    struct reading reading = { shelf->logs,
                               arena_array(&shelf->arena, struct reader, shelf->files.count),
                               shelf->files.count };
    vec_each(const struct log_block, block, blocks)
        reading.readers[block->rank].blocks_left++;

    vec_each(const struct log_block, block, blocks) {
        struct reader *reader = &reading.readers[block->rank];
        if (seek_block(&reading, reader, block, err) < 0 ||
            visit(context, &reader->log, block, err) < 0)
            return -1;
        if (--reader->blocks_left == 0 || reading.open > MAX_OPEN_FILES)
            close_reader(&reading, reader);
    }
    return 0;
}
