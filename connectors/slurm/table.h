/* table.h: cutting sacct's lines into cells. For this folder only.
 *
 * sacct escapes nothing, so a row with a delimiter in a job's name has too many pieces. They are
 * distributed among the columns of free text in every way that leaves the other cells well formed,
 * and the row is taken only if all those ways agree on the record's fields. A further column on
 * which they differ is unknown. */
#pragma once

#include "common/input.h"
#include "connectors/slurm/columns.h"
#include "connectors/slurm/sacct.h"

#define SACCT_MAX_COLUMNS 512
#define SACCT_MAX_DELIMITER 64
#define SACCT_MAX_NAME 31

/* What a header line says. */
struct sacct_table {
    char delimiter[SACCT_MAX_DELIMITER + 1];
    bool has_trailer; /* -p rather than -P: every cell is followed by the delimiter */
    bool has_quotes;  /* it may have been through a spreadsheet */
    bool has_blanks;  /* around its delimiters, as from `column -t -o` */
    size_t width;
    const struct sacct_column *columns[SACCT_MAX_COLUMNS];

    /* The names of the columns that are passed on; empty for the others, and for a repeat. */
    bool has_further;
    char further[SACCT_MAX_COLUMNS][SACCT_MAX_NAME + 1];

    bool is_padded; /* it has no delimiter, but these; see padded.h */
    size_t indent;
    size_t sizes[SACCT_MAX_COLUMNS];
};

/* Sets the column at `index`, which the header calls `name`, after those before it. */
void sacct_table_set_column(struct sacct_table *table, size_t index,
                            const struct sacct_column *column, struct slice name);

/* A row's cell for one of those columns. */
struct further_cell {
    struct slice text;
    bool is_unknown;
};

/* Gives the row its SACCT_FURTHER, from a cell for each of the table's columns. */
void sacct_row_set_further(struct arena *arena, const struct sacct_table *table,
                           const struct further_cell *cells, struct sacct_row *row);

bool sacct_table_has_id(const struct sacct_table *table);

/* JobID|JobIDRaw|Start|End|NodeList. False, with `table` untouched, for any other line. */
bool sacct_table_parse(struct slice line, struct sacct_table *table);

enum sacct_shape {
    SACCT_WHOLE,
    SACCT_SHORT, /* its last cells are absent */
    SACCT_OPEN,  /* the same, but it stops within free text, so the next line may carry on */
    SACCT_BAD,
};

/* Says in `why` what the cell should have been, and returns SACCT_BAD. */
enum sacct_shape sacct_reject_cell(const struct sacct_column *column, struct slice cell,
                                   struct error *why);

/* Fills `row` or, for SACCT_BAD, `why`. Cells point into `text` or `arena`. */
enum sacct_shape sacct_table_cut(struct arena *arena, const struct sacct_table *table,
                                 struct slice text, struct sacct_row *row, struct error *why);

/* Leaves out a row that cannot be read, and tells `sink` whose it is if `id` starts with a number.
 */
int sacct_skip_row(struct input *in, struct job_sink sink, struct slice id, const char *why,
                   struct error *err);
