/* bands.h: rows of a time series as CSV, formatted on all cores. */
#pragma once

#include "common/parallel.h"
#include "common/series.h"
#include "fs/render/csv.h"

/* Holds the buffers from band to band. Start one as `{ csv }`. */
struct band_writer {
    struct csv *csv;
    struct band_share {
        _Alignas(64) struct arena arena; /* no two threads write to one cache line */
        struct out text;
    } shares[PARALLEL_MAX_THREADS];
};

/* Writes a row for each of the band's: its time, then its cells. */
int band_writer_put(struct band_writer *writer, const struct series_band *band, struct error *err);

void band_writer_free(struct band_writer *writer);
