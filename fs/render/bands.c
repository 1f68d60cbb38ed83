#include "fs/render/bands.h"

#include "common/number.h"

#include <math.h>

#define MIN_CHUNK_CELLS 8192 /* fewer are not worth a thread */
#define CELLS_AT_ONCE 64     /* buffer space is reserved for this many at a time */

struct band_task {
    struct band_writer *writer;
    const struct series_band *band;
    struct band_text *text;
};

static char *put_cells(char *to, const double *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        *to++ = ',';
        const double cell = cells[i];
        if (cell >= 0 && cell < 0x1p53 && cell == (double)(int64_t)cell) /* as every count is */
            to = number_u64(to, (uint64_t)(int64_t)cell);
        else if (isfinite(cell))
            to = number_real(to, cell);
    }
    return to;
}

static void put_row(struct out *text, const struct series_band *band, size_t row,
                    enum time_style style)
{
    const double *cells = series_band_row(band, row);
    out_commit(text,
               time_format(out_reserve(text, NUMBER_MAX), series_band_time(band, row), style));
    for (size_t first = 0; first < band->columns; first += CELLS_AT_ONCE) {
        const size_t count = MIN(band->columns - first, CELLS_AT_ONCE);
        out_commit(text,
                   put_cells(out_reserve(text, count * (NUMBER_MAX + 1)), cells + first, count));
    }
    out_char(text, '\n');
}

static void format_chunk(const struct band_task *task, size_t index)
{
    struct band_chunk *chunk = &task->text->chunks[index];
    if (!chunk->text.arena)
        chunk->text = out_to_memory(&chunk->arena);
    chunk->text.next = chunk->text.buffer;

    const size_t end = task->band->rows * (index + 1) / task->text->count;
    for (size_t row = task->band->rows * index / task->text->count; row < end; row++)
        put_row(&chunk->text, task->band, row, task->writer->csv->time_style);
}

void band_writer_finish(struct band_writer *writer)
{
    struct band_text *last = &writer->texts[(writer->bands + 1) % 2];
    for (size_t i = 0; i < last->count; i++) {
        const struct slice text = out_contents(&last->chunks[i].text);
        out_bytes(writer->csv->out, text.data, text.size);
    }
    last->count = 0;
}

static int write_or_format(void *context, size_t index, size_t thread UNUSED,
                           struct error *err UNUSED)
{
    const struct band_task *task = context;
    if (index == 0)
        band_writer_finish(task->writer);
    else
        format_chunk(task, index - 1);
    return 0;
}

int band_writer_put(struct band_writer *writer, const struct series_band *band, struct error *err)
{
    struct band_task task = { writer, band, &writer->texts[writer->bands % 2] };

    /* There are more chunks than threads, so that the thread that writes can format fewer. */
    const size_t worthwhile = band->rows * band->columns / MIN_CHUNK_CELLS;
    task.text->count = MAX(MIN(MIN(worthwhile, 3 * parallel_width()), BAND_MAX_CHUNKS), 1);
    if (worthwhile < 2) {
        band_writer_finish(writer);
        format_chunk(&task, 0);
    } else if (parallel_for(1 + task.text->count, write_or_format, &task, err) < 0) {
        return -1;
    }
    writer->bands++;
    return out_check(writer->csv->out, err);
}

void band_writer_free(struct band_writer *writer)
{
    for (size_t i = 0; i < BAND_MAX_CHUNKS; i++) {
        arena_free(&writer->texts[0].chunks[i].arena);
        arena_free(&writer->texts[1].chunks[i].arena);
    }
}
