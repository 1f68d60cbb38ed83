#include "resolvers/series/span.h"

#include "connectors/hdf5/archive.h"

struct series_span span_clip(struct series_span span, struct window window)
{
    const struct window rows = { span.start_s, span_end_s(&span) };
    window = window_common(window, rows);
    const int64_t start_s = series_round_up(window.start_s, span.start_s, span.step_s);
    const int64_t end_s = series_round_up(window.end_s, span.start_s, span.step_s);
    span.start_s = start_s;
    span.rows = (size_t)(MAX(end_s - start_s, 0) / span.step_s);
    return span;
}

static int compare_spans(const void *a, const void *b)
{
    return COMPARE(((const struct series_span *)a)->start_s,
                   ((const struct series_span *)b)->start_s);
}

void spans_claim(struct arena *arena, struct series_spans *spans, struct series_span span,
                 struct window window)
{
    const size_t known = spans->count;
    for (size_t i = 0; i <= known; i++) {
        const struct window hole = {
            i > 0 ? span_end_s(&spans->items[i - 1]) : window.start_s,
            i < known ? spans->items[i].start_s : window.end_s,
        };
        const struct series_span part = span_clip(span, window_common(hole, window));
        if (part.rows)
            *vec_push(arena, spans) = part;
    }
    vec_sort(spans, compare_spans);
}

bool spans_cover(const struct series_spans *spans, struct window window)
{
    int64_t reached_s = window.start_s;
    vec_each(const struct series_span, span, spans) {
        if (span->start_s - reached_s >= span->step_s)
            return false;
        reached_s = span_end_s(span);
    }
    /* A window shorter than a step may hold no label at all, which the next provider can find out
     * for itself. */
    return reached_s >= window.end_s;
}

int span_list_extra(const struct span_search *search, const char *name, struct window extent,
                    struct error *err)
{
    struct arena *arena = search->buffers->req->arena;
    struct extra_names *listing = search->listing;
    if (!window_overlaps(extent, search->window) || !map_add(arena, &listing->seen, slice_of(name)))
        return 0;
    if (listing->names->count == SERIES_MAX_EXTRAS)
        return fail(err, EFBIG, "%s has more than %d extra datasets in this window", search->fs,
                    SERIES_MAX_EXTRAS);
    names_add(arena, listing->names, arena_strdup(arena, name));
    return 0;
}

void series_buffers_clear(struct series_buffers *buffers)
{
    archive_close(&buffers->archive);
    for (size_t i = 0; i < BUFFERED_PIECES; i++) {
        arena_free(&buffers->pieces[i].arena);
        buffers->pieces[i] = (struct buffered_piece){ 0 };
    }
    for (size_t id = 0; id < SERIES_IDS; id++) {
        arena_free(&buffers->bands[id].buffer.arena);
        buffers->bands[id] = (struct shared_band){ 0 };
    }
}

static void clear_buffers(void *buffers)
{
    series_buffers_clear(buffers);
}

struct series_buffers *series_buffers_of(struct request *req)
{
    void **slot = request_local(req, "series buffers");
    if (!*slot) {
        struct series_buffers *buffers = arena_new(req->arena, struct series_buffers);
        buffers->req = req;
        arena_defer(req->arena, clear_buffers, buffers);
        *slot = buffers;
    }
    return *slot;
}

static bool names_equal(const struct names *a, const struct names *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return true;
}

const struct names *series_buffers_keep_names(struct series_buffers *buffers,
                                              const struct names *names)
{
    for (size_t i = buffers->name_lists.count; i-- > 0;)
        if (names_equal(buffers->name_lists.items[i], names))
            return buffers->name_lists.items[i];

    struct arena *arena = buffers->req->arena;
    struct names *kept = arena_new(arena, struct names);
    vec_each(const char *, name, names)
        names_add(arena, kept, arena_strdup(arena, *name));
    return *vec_push(arena, &buffers->name_lists) = kept;
}

int span_fail_changed(const struct series_span *span, struct error *err)
{
    return fail(err, EIO, "%s: %s from %s on changed while it was being read; read it again",
                span->file ? span->file : span->provider->base.name,
                series_name(span->id, span->extra), time_text(span->start_s, TIME_ISO).text);
}

int span_locate(const struct series_span *span, size_t row, const struct series_band *stored,
                const struct names *columns, size_t *from, struct error *err)
{
    const int64_t offset_s = span->start_s - stored->start_s;
    if (stored->step_s != span->step_s || offset_s < 0 || offset_s % span->step_s != 0 ||
        span_end_s(span) > series_band_time(stored, stored->rows) ||
        !names_equal(columns, span->columns))
        return span_fail_changed(span, err);
    *from = (size_t)(offset_s / span->step_s) + row;
    return 0;
}
