/* Loads the cells of a span. */
#include "resolvers/series/span.h"

double *cell_buffer_reserve(struct cell_buffer *buffer, size_t count)
{
    if (!buffer->cells || buffer->capacity < count) {
        arena_free(&buffer->arena);
        buffer->cells = arena_alloc_raw(&buffer->arena, count, sizeof(double));
        buffer->capacity = count;
    }
    return buffer->cells;
}

void loading_copy(struct series_loading *loading, const struct series_band *stored, size_t from)
{
    const size_t count = loading->rows * loading_width(loading);
    double *cells = cell_buffer_reserve(loading->buffer, count);
    if (loading->column == ALL_COLUMNS)
        memcpy(cells, series_band_row(stored, from), count * sizeof *cells);
    else
        for (size_t row = 0; row < loading->rows; row++)
            cells[row] = series_band_row(stored, from + row)[loading->column];
}

static bool has_row(const struct series_span *kept, const struct series_span *span, int64_t at_s)
{
    return kept->provider == span->provider && kept->columns == span->columns &&
           kept->step_s == span->step_s && strcmp(kept->file, span->file) == 0 &&
           at_s >= kept->start_s && at_s < span_end_s(kept) &&
           (at_s - kept->start_s) % kept->step_s == 0;
}

static int load_shared(struct series_loading *loading, struct error *err)
{
    const struct series_span *span = loading->span;
    struct shared_band *shared = &loading->buffers->bands[span->id];
    struct series_span *kept = &shared->span;
    const int64_t at_s = span_row_s(span, loading->row);
    if (!has_row(kept, span, at_s)) {
        struct series_loading fresh = { loading->buffers, span, loading->row, ALL_COLUMNS,
                                        &shared->buffer };
        *kept = (struct series_span){ 0 };
        if (span->provider->load(&fresh, err) < 0)
            return -1;
        *kept = *span;
        kept->start_s = at_s;
        kept->rows = fresh.rows;
    }
    const struct series_band stored = { kept->start_s, kept->step_s, kept->rows,
                                        kept->columns->count, shared->buffer.cells };
    const size_t from = (size_t)((at_s - kept->start_s) / kept->step_s);
    loading->rows = MIN(kept->rows - from, span->rows - loading->row);
    loading_copy(loading, &stored, from);
    return 0;
}

static void derive(double *cells, size_t count, enum series_kind wanted, double step_s)
{
    if (wanted == SERIES_RATE)
        for (size_t i = 0; i < count; i++)
            cells[i] /= step_s;
    else
        for (size_t i = 0; i < count; i++)
            cells[i] *= step_s;
}

int span_load(struct series_loading *loading, enum series_id id, struct series_band *band,
              struct error *err)
{
    const struct series_span *span = loading->span;
    const bool is_shared = loading->buffers->shares_bands && span->id != SERIES_EXTRA;
    const int status = span->provider->fetch ? fetched_load(loading, err)
                       : is_shared           ? load_shared(loading, err)
                                             : span->provider->load(loading, err);
    if (status < 0)
        return -1;
    *band = (struct series_band){ span_row_s(span, loading->row), span->step_s, loading->rows,
                                  loading_width(loading), loading->buffer->cells };
    if (span->id != id)
        derive(loading->buffer->cells, band->rows * band->columns, series_datasets[id].kind,
               (double)span->step_s);
    return 0;
}
