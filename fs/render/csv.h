/* csv.h: tables as RFC 4180 text with LF. Write a row's cells in order, then csv_end_row().
 * MISSING, NAN, infinities and NULL all give an empty cell. */
#pragma once

#include "common/calendar.h"
#include "common/out.h"

struct csv {
    struct out *out;
    enum time_style time_style; /* chosen by the file's name: NAME.csv, .epoch.csv or .local.csv */
    size_t cells;               /* in the row so far */
    size_t rows;                /* so far, with the header */
    size_t width;               /* of the first row */
    const char *last_cell;      /* if set, csv_end_row() adds it to each row */
    bool is_ragged;             /* some row had another width, which fails the render */
};

void csv_empty(struct csv *csv);
void csv_int(struct csv *csv, int64_t value);
void csv_u64(struct csv *csv, uint64_t value);
void csv_real(struct csv *csv, double value);
void csv_fixed(struct csv *csv, double value, int decimals);
void csv_bool(struct csv *csv, bool value); /* true or false */
void csv_time(struct csv *csv, int64_t at_s);

/* Quoted if need be. Text that a spreadsheet would run as a formula gets a leading apostrophe;
 * terminal controls and malformed UTF-8 are shown as \xNN. */
void csv_text(struct csv *csv, const char *text);
void csv_slice(struct csv *csv, struct slice text);

void csv_end_row(struct csv *csv);
