/* bars.h: an HTML table of figures, each with a bar behind it. Columns of one type share a scale.
 * NAN is shown as "unknown", and has no bar. */
#pragma once

#include "fs/render/table.h"

#define BARS_MAX_COLUMNS 5

enum bar_colour {
    BAR_NONE,
    BAR_GREY,
    BAR_READ,
    BAR_WRITE,
};

struct bar_column {
    const char *name; /* NULL leaves the column out */
    enum column_type type;
    enum bar_colour colour;
};

struct bar_row {
    const char *label;
    double values[BARS_MAX_COLUMNS];
};

struct bars {
    const char *heading; /* of the labels */
    struct bar_column columns[BARS_MAX_COLUMNS];
    VEC(struct bar_row) rows;
};

/* Writes nothing if there are no rows. */
void bars_html(struct out *out, const struct bars *bars);
