#include "fs/render/bands.h"

#include "common/number.h"

#include <math.h>

#define MIN_SHARE_CELLS 8192 /* fewer are not worth a thread */
#define CELLS_AT_ONCE 64     /* that room is reserved for */

struct job {
    struct band_writer *writer;
    const struct series_band *band;
    size_t shares;
};

static char *put_cells(char *to, const double *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        *to++ = ',';
        if (cells[i] == 0) /* most targets are idle most of the time */
            *to++ = '0';
        else if (isfinite(cells[i]))
            to = number_real(to, cells[i]);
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

static int format_share(void *context, size_t index, size_t thread UNUSED, struct error *err UNUSED)
{
    const struct job *job = context;
    struct band_share *share = &job->writer->shares[index];
    if (!share->text.arena)
        share->text = out_to_memory(&share->arena);
    share->text.next = share->text.buffer;

    const size_t end = job->band->rows * (index + 1) / job->shares;
    for (size_t row = job->band->rows * index / job->shares; row < end; row++)
        put_row(&share->text, job->band, row, job->writer->csv->time_style);
    return 0;
}

int band_writer_put(struct band_writer *writer, const struct series_band *band, struct error *err)
{
    const size_t worthwhile = band->rows * band->columns / MIN_SHARE_CELLS;
    struct job job = { writer, band, MAX(MIN(worthwhile, parallel_width()), 1) };
    if (parallel_for(job.shares, format_share, &job, err) < 0)
        return -1;

    for (size_t i = 0; i < job.shares; i++) {
        const struct slice text = out_contents(&writer->shares[i].text);
        out_bytes(writer->csv->out, text.data, text.size);
    }
    return out_check(writer->csv->out, err);
}

void band_writer_free(struct band_writer *writer)
{
    for (size_t i = 0; i < PARALLEL_MAX_THREADS; i++)
        arena_free(&writer->shares[i].arena);
}
