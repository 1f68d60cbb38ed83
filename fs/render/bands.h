/* bands.h: rows of a time series as CSV, formatted on all cores. */
#pragma once

#include "common/parallel.h"
#include "common/series.h"
#include "fs/render/csv.h"

#define BAND_MAX_CHUNKS PARALLEL_MAX_THREADS

/* A band as text, in chunks of rows that threads format independently. */
struct band_text {
    struct band_chunk {
        _Alignas(64) struct arena arena; /* no two threads write to one cache line */
        struct out text;
    } chunks[BAND_MAX_CHUNKS];
    size_t count;
};

/* One band is written out while the next is formatted. Start one as `{ csv }`. */
struct band_writer {
    struct csv *csv;
    size_t bands; /* so far */
    struct band_text texts[2];
};

/* Adds a row for each of the band's: its time, then its cells. */
int band_writer_put(struct band_writer *writer, const struct series_band *band, struct error *err);

/* Writes the last band. */
void band_writer_finish(struct band_writer *writer);

void band_writer_free(struct band_writer *writer);
