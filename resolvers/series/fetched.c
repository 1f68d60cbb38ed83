/* The cache for providers that have `fetch`. Each fetched piece is kept as two memos: its tables,
 * and their shapes without the cells, which are all that a search for spans has to read. */
#include "resolvers/request/recorder.h"
#include "resolvers/series/span.h"

#define BAND_CELLS ((size_t)(128 * KIB))

struct piece {
    struct series_buffers *buffers;
    const struct series_provider *provider;
    const char *fs;
    struct window window;
    int part;
    struct arena *arena; /* for the bytes of the memo being made */
};

static int part_of(const struct series_provider *provider, enum series_id id)
{
    return provider->part_of ? provider->part_of(id) : 0;
}

static const char *key_of(const struct piece *piece, const char *what, struct arena *arena)
{
    return arena_printf(arena, "series %s %s %lld %lld %d %s", what, piece->provider->base.name,
                        (long long)piece->window.start_s, (long long)piece->window.end_s,
                        piece->part, piece->fs);
}

static int unpack(const struct piece *piece, struct slice bytes, struct arena *arena,
                  struct series_tables *tables, struct error *err)
{
    if (!series_unpack(bytes, arena, tables))
        return fail(err, EIO, "the cache's copy of what %s gave is damaged; delete the cache",
                    piece->provider->base.name);
    return 0;
}

static int fetch_tables(struct request *req, const void *context, struct slice *bytes,
                        struct error *err)
{
    const struct piece *piece = context;
    AUTO_ARENA struct arena scratch = { 0 };
    struct series_builder builder = { &scratch, piece->window };
    const struct series_fetch fetch = { piece->fs, piece->window, piece->part, &builder, &scratch };
    recorder_add_span(
        req, (struct recorded_span){ piece->provider->base.name, piece->fs, piece->window });
    if (piece->provider->fetch(req, &fetch, err) < 0)
        return -1;
    *bytes = series_builder_pack(&builder, piece->arena);
    return 0;
}

static struct buffered_piece *slot_for(const struct piece *piece)
{
    return &piece->buffers->pieces[(unsigned)piece->part % BUFFERED_PIECES];
}

/* Puts the piece in the buffers, in place of the last one of its part. */
static int buffer_piece(struct piece piece, struct slice *bytes, struct error *err)
{
    struct buffered_piece *slot = slot_for(&piece);
    arena_free(&slot->arena);
    *slot = (struct buffered_piece){ 0 };
    piece.arena = &slot->arena;

    struct request *req = piece.buffers->req;
    const char *key = key_of(&piece, "tables", piece.arena);
    if (request_memo_in(req, piece.arena, key, fetch_tables, &piece, bytes, err) < 0 ||
        unpack(&piece, *bytes, piece.arena, &slot->tables, err) < 0)
        return -1;
    slot->key = key;
    return 0;
}

static int make_shapes(struct request *req UNUSED, const void *context, struct slice *bytes,
                       struct error *err)
{
    const struct piece *piece = context;
    struct slice tables;
    if (buffer_piece(*piece, &tables, err) < 0)
        return -1;
    *bytes = series_pack_headers(tables, piece->arena);
    return 0;
}

static bool is_dataset(const struct series_table *table, enum series_id id, const char *extra)
{
    return table->id == id && (id != SERIES_EXTRA || slice_is(slice_of(extra), table->extra));
}

static int search_piece(const struct span_search *search, struct window window, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct request *req = search->buffers->req;
    const struct series_provider *provider = search->provider;
    const struct piece piece = {
        search->buffers, provider, search->fs, window, part_of(provider, search->id), &scratch,
    };

    struct slice bytes;
    struct series_tables tables = { 0 };
    const char *key = key_of(&piece, "shapes", &scratch);
    if (request_memo_in(req, &scratch, key, make_shapes, &piece, &bytes, err) < 0 ||
        unpack(&piece, bytes, &scratch, &tables, err) < 0)
        return -1;

    vec_each(const struct series_table, table, &tables) {
        const struct window extent = { table->band.start_s,
                                       series_band_time(&table->band, table->band.rows) };
        if (search->listing && table->extra &&
            span_list_extra(search, table->extra, extent, err) < 0)
            return -1;
        if (!is_dataset(table, search->id, search->extra))
            continue;
        const struct series_span span = {
            .provider = provider,
            .fs = search->fs,
            .piece = window,
            .id = table->id,
            .start_s = table->band.start_s,
            .step_s = table->band.step_s,
            .rows = table->band.rows,
            .columns = series_buffers_keep_names(search->buffers, &table->columns),
            .origin = provider->origin,
            .extra = search->extra,
            .unit = arena_strdup(req->arena, table->unit),
        };
        spans_claim(req->arena, search->spans, span, search->window);
    }
    return 0;
}

/* Whether an earlier provider has all of the piece that is wanted. */
static bool is_claimed(const struct span_search *search, struct window piece)
{
    piece = window_common(piece, search->window);
    vec_each(const struct series_span, span, search->spans)
        if (span->start_s <= piece.start_s && span_end_s(span) >= piece.end_s)
            return true;
    return false;
}

int fetched_search(const struct span_search *search, struct error *err)
{
    struct request *req = search->buffers->req;
    const struct window day = day_window(day_of(search->window.start_s));
    const int64_t piece_s = search->provider->piece_s;
    if (piece_s == 0)
        return search_piece(search, day, err);

    int64_t start_s = series_round_down(search->window.start_s, day.start_s, piece_s);
    for (; start_s < search->window.end_s; start_s += piece_s) {
        /* Allow for a source whose clock runs ahead, but do not ask for all of tomorrow. */
        if (start_s > req->now_s + HOUR_S) {
            request_is_live(req);
            break;
        }
        const struct window piece = { start_s, MIN(start_s + piece_s, day.end_s) };
        if (!is_claimed(search, piece) && search_piece(search, piece, err) < 0)
            return -1;
    }
    return 0;
}

/* The piece's table of the span, and where in it the rows to be loaded start. */
static const struct series_table *locate(const struct piece *piece,
                                         const struct series_loading *loading, size_t *from,
                                         struct error *err)
{
    const struct series_span *span = loading->span;
    vec_each(const struct series_table, table, &slot_for(piece)->tables)
        if (is_dataset(table, span->id, span->extra) && table->band.step_s == span->step_s &&
            table->band.cells)
            return span_locate(span, loading->row, &table->band, &table->columns, from, err) < 0
                       ? NULL
                       : table;
    span_fail_changed(span, err);
    return NULL;
}

int fetched_load(struct series_loading *loading, struct error *err)
{
    const struct series_span *span = loading->span;
    const struct piece piece = {
        loading->buffers, span->provider, span->fs, span->piece, part_of(span->provider, span->id),
    };
    AUTO_ARENA struct arena scratch = { 0 };
    struct slice bytes;
    if (!slice_is(slice_of(slot_for(&piece)->key), key_of(&piece, "tables", &scratch)) &&
        buffer_piece(piece, &bytes, err) < 0)
        return -1;

    size_t from;
    const struct series_table *table = locate(&piece, loading, &from, err);
    if (!table) {
        /* The tables left the cache and the source has changed since, so the shapes are stale. */
        request_forget_memo(loading->buffers->req, key_of(&piece, "shapes", &scratch));
        return -1;
    }

    loading->rows = MIN(loading->span->rows - loading->row, BAND_CELLS / table->band.columns);
    loading_copy(loading, &table->band, from);
    return 0;
}
