/* The rows of the samples that a selection has chosen. */
#include "connectors/quota/log.h"
#include "resolvers/files/stored.h"
#include "resolvers/sources/quota/selection.h"

#include <inttypes.h>

/* In the cache, a sample is this header, its rows, and then their strings. */
struct packed_sample {
    size_t count;
    struct error loss;
    size_t rejected;
    struct rejected_line first_rejected;
};

struct packed_row {
    uint64_t key;
    int64_t id;
    struct quota_use of[QUOTA_MEASURE_COUNT];
    uint32_t fs, name, fileset; /* offsets among the strings, where 0 is the empty one */
    bool is_rounded;
};

struct row_loader {
    struct quota_selection *selection;
    struct sample_reader reader;
    struct owner_hashes owners;

    struct arena arena; /* of the current sample */
    struct slice bytes;

    struct quotas rows;
    struct map positions; /* among those */
    struct arena keys;
};

static void row_loader_free(struct row_loader *loader)
{
    sample_reader_free(&loader->reader);
    arena_free(&loader->arena);
    arena_free(&loader->keys);
}

/* Parsing. */

static uint32_t pack_text(struct out *strings, const char *text)
{
    const size_t offset = out_contents(strings).size;
    if (text)
        out_bytes(strings, text, strlen(text) + 1);
    return text ? (uint32_t)offset : 0;
}

/* Of a quota that is printed twice, the first row counts. They are packed backwards for that. */
static int pack_sample(void *context, struct stamped_log *log, UNUSED const struct log_block *block,
                       struct error *err)
{
    struct row_loader *loader = context;
    AUTO_ARENA struct arena scratch = { 0 };
    struct quota_sample sample = { log, &scratch };
    if (quota_sample_read(&sample, err) < 0)
        return -1;

    struct out strings = out_to_memory(&scratch);
    out_char(&strings, 0);
    struct packed_sample header = { 0, sample.loss, log->in->rejected, log->in->first_rejected };
    struct packed_row *rows = arena_array(&scratch, struct packed_row, sample.rows.count + 1);
    const char *place = NULL;
    uint32_t fs = 0;
    for (size_t i = sample.rows.count; i-- > 0;) {
        const struct quota *row = &sample.rows.items[i];
        if (loader->selection->wants_only_blocked && !quota_state_blocks(quota_state(row)))
            continue;
        if (!place || strcmp(place, row->fs) != 0)
            fs = pack_text(&strings,
                           quota_indexed_name(loader->selection->req->config, &scratch, row->fs));
        place = row->fs;
        struct packed_row *packed = &rows[header.count++];
        *packed = (struct packed_row){
            quota_key(row), row->id, { row->of[0], row->of[1] }, fs, .is_rounded = row->is_rounded
        };
        packed->name = pack_text(&strings, row->name);
        packed->fileset = pack_text(&strings, row->fileset);
    }

    const struct slice text = out_contents(&strings);
    const size_t size = sizeof header + (header.count * sizeof *rows) + text.size;
    char *bytes = arena_alloc_raw(&loader->arena, size, 1);
    char *end = mempcpy(bytes, &header, sizeof header);
    memcpy(mempcpy(end, rows, header.count * sizeof *rows), text.data, text.size);
    loader->bytes = (struct slice){ bytes, size };
    return 0;
}

/* For a file of which only the start is indexed. */
static int read_from_start(struct row_loader *loader, const struct log_block *block,
                           struct error *err)
{
    AUTO_INPUT struct input *in =
        request_input(loader->selection->req, &quota_source, block->file->path, err);
    if (!in)
        return -1;
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    int more = 1;
    while (more > 0 && log.blocks <= block->number)
        more = stamped_log_next(&log, err);
    if (more == 0)
        return fail(err, EIO, "%s: was rewritten while it was being read; try again", in->name);
    return more < 0 ? -1 : pack_sample(loader, &log, block, err);
}

static bool is_packed_sample(struct slice bytes)
{
    const struct packed_sample *header = stored_take(&bytes, 1, sizeof *header);
    return header && stored_take(&bytes, header->count, sizeof(struct packed_row)) && bytes.size;
}

static int load_sample(struct row_loader *loader, const struct log_block *block, struct error *err)
{
    const struct quota_selection *selection = loader->selection;
    arena_free(&loader->arena);
    const char *key = arena_printf(
        &loader->arena, "quota rows %d %" PRIx64 " %" PRIu32 " %s", selection->wants_only_blocked,
        block->file->index.blocks[block->number].edition, block->number, block->file->path);
    if (stored_load(selection->req, &loader->arena, key, &loader->bytes) &&
        is_packed_sample(loader->bytes))
        return 0;
    if ((selection->files.items[block->rank].depth == INDEX_FIRST_SAMPLE
             ? read_from_start(loader, block, err)
             : sample_reader_visit(&loader->reader, block, pack_sample, loader, err)) < 0)
        return -1;
    stored_save(selection->req, &quota_source, key, loader->bytes);
    return 0;
}

/* Choosing among the rows. */

/* A row that has a name is never taken for someone else's because of its id. */
static bool find_owner(const struct quota_owners *owners, struct quota *row)
{
    int64_t number;
    const bool has_only_id =
        slice_to_i64(slice_of(row->name), &number) && number >= 0 && row->id == number;
    vec_each(const struct quota_owner, owner, owners) {
        if (owner->kind == row->kind &&
            (strcmp(owner->name, row->name) == 0 || (has_only_id && owner->id == row->id))) {
            row->name = owner->name;
            return true;
        }
    }
    return false;
}

/* A row replaces any that came before under the same key. */
static void keep_row(struct row_loader *loader, const struct quota *row, bool keeps_only_last)
{
    struct arena *arena = loader->selection->req->arena;
    const uint64_t key[] = { quota_key(row), hash_bytes(slice_of(row->fs), 0),
                             keeps_only_last ? 0 : (uint64_t)row->at_s };
    const size_t count = loader->rows.count;
    const size_t position =
        map_intern(&loader->keys, &loader->positions, SLICE_OF_OBJECT(key), count);
    *(position == count ? vec_push(arena, &loader->rows) : &loader->rows.items[position]) =
        quota_copy(arena, row);
}

static void take_rows(struct row_loader *loader, const struct quota_part *part,
                      bool keeps_only_last)
{
    struct quota_selection *selection = loader->selection;
    const struct packed_sample *header = (const void *)loader->bytes.data;
    const struct packed_row *rows = (const void *)(header + 1);
    const char *strings = (const char *)(rows + header->count);
    for (const struct packed_row *packed = rows; packed < rows + header->count; packed++) {
        const enum quota_kind kind = quota_key_kind(packed->key);
        if (!(part->kinds >> kind & 1) ||
            (selection->owners && !owner_hashes_have(&loader->owners, packed->key)) ||
            strcmp(strings + packed->fs, part->block.range->fs) != 0)
            continue;
        struct quota row = {
            .fs = part->fs,
            .name = strings + packed->name,
            .fileset = packed->fileset ? strings + packed->fileset : NULL,
            .kind = kind,
            .id = packed->id,
            .of = { packed->of[0], packed->of[1] },
            .is_rounded = packed->is_rounded,
            .is_beside_loss = header->loss.code != 0,
            .at_s = part->block.at_s,
        };
        if (!selection->owners || find_owner(selection->owners, &row))
            keep_row(loader, &row, keeps_only_last);
    }

    input_note_rejected(&selection->req->notes, part->block.file->path, header->rejected,
                        &header->first_rejected);
    if (header->loss.code)
        request_note(selection->req, "%s%c", header->loss.text, MARK_LOSS);
}

static bool may_have_owner(const struct row_loader *loader, const struct quota_part *part)
{
    for (size_t i = 0; loader->selection->owners && i < quota_part_size(part); i++)
        if (owner_hashes_have(&loader->owners, quota_part_key(part, i)))
            return true;
    return !loader->selection->owners;
}

static int compare_rows(const void *left, const void *right)
{
    const struct quota *a = left, *b = right;
    int order = strcmp(a->fs, b->fs);
    order = order ? order : COMPARE(a->kind, b->kind);
    order = order ? order : strcmp(a->name, b->name);
    order = order ? order : slice_compare(slice_of(a->fileset), slice_of(b->fileset));
    return order ? order : COMPARE(a->at_s, b->at_s);
}

struct quotas quota_selection_rows(struct quota_selection *selection, struct quota_parts parts,
                                   bool keeps_only_last)
{
    const struct sample_logs logs = quota_logs(selection->req, NULL);
    CLEANUP(row_loader_free)
    struct row_loader loader = { selection, { &logs }, quota_selection_owners(selection) };
    struct sample_reader *reader = &loader.reader;
    struct log_blocks blocks = { 0 };
    vec_sort(&parts, quota_parts_by_time);
    vec_each(const struct quota_file, file, &selection->files)
        *vec_push(&reader->arena, &reader->files) = file->log;
    vec_each(const struct quota_part, part, &parts)
        *vec_push(&reader->arena, &blocks) = part->block;
    sample_reader_expect(reader, &blocks);

    const struct log_block *loaded = NULL;
    vec_each(const struct quota_part, part, &parts) {
        const struct log_block *block = &part->block;
        selection->answer.has_lost_records |= (block->range->holds & HOLDS_FAULT) != 0;
        if (!may_have_owner(&loader, part))
            continue;
        struct error err;
        if ((!loaded || loaded->rank != block->rank || loaded->number != block->number) &&
            load_sample(&loader, block, &err) < 0) {
            quota_selection_fail(selection, part->fs, &err);
            loaded = NULL;
            continue;
        }
        loaded = block;
        take_rows(&loader, part, keeps_only_last);
    }
    vec_sort(&loader.rows, compare_rows);
    return loader.rows;
}
