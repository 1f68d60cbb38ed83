/* report.h: HPSS's daily report, a text of fixed-width tables for each of a site's systems.
 * Systems, titles, headings and cells all come in lower case. */
#pragma once

#include "common/calendar.h"
#include "common/input.h"
#include "common/scalar.h"

/* Input that exceeds one of these limits fails with EFBIG. */
#define HPSS_REPORT_MAX_BYTES (64 * MIB) /* of a file, which may hold many reports */
#define HPSS_REPORT_MAX_TABLES 256
#define HPSS_TABLE_MAX_COLUMNS 64

#define HPSS_TOTAL "total" /* the key of the row that sums the others */

struct hpss_table {
    const char *system, *title;

    /* A column of durations, such as migtime, is followed by their seconds, as migtimesecs. */
    struct names headings;
    size_t key;                /* the column that names the rows; SIZE_MAX if they are a list */
    VEC(struct scalar *) rows; /* at least one, each with a cell for each heading */
};

struct hpss_report {
    int32_t day;
    VEC(struct hpss_table) tables; /* at least one; those of one system are together */
};
struct hpss_reports VEC_OF(struct hpss_report);

/* Appends the reports in `in`. Bad rows are rejected, and a bad duration adds a warning to `notes`
 * and leaves its seconds missing. EIO if there is no report with a date and a row. */
int hpss_read_reports(struct arena *arena, struct input *in, struct notes *notes,
                      struct hpss_reports *reports, struct error *err);

/* Missing if the table has no such column. */
struct scalar hpss_cell(const struct hpss_table *table, size_t row, const char *heading);

bool hpss_row_is_total(const struct hpss_table *table, size_t row);
