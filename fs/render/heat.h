/* heat.h: byte rates by row and time, as colours. Zero is white, a missing cell is hatched, and
 * the rest go from light to dark on a logarithmic scale, so they can be read without hue. */
#pragma once

#include "fs/render/chart.h"

#define HEAT_MAX_ROWS 320 /* each gets a pixel at least */

struct heat {
    struct timeline bins; /* at most SVG_PLOT_WIDTH */
    size_t rows;
    const double *cells;       /* row after row */
    const char *const *labels; /* one a row; as many are shown as fit */
};

/* The powers of two at which the colours start and end. A zeroed scale is empty. */
struct heat_scale {
    int low, high;
    bool is_set;
};

/* Widens the scale to hold these cells too, so that several panels can share it. */
void heat_scale_fit(struct heat_scale *scale, const struct heat *heat);

/* How tall a panel with that many rows should be. */
double heat_height(size_t rows);

/* How far the panel must be indented for the labels to fit. */
double heat_indent(const struct heat *heat);

/* Joins the columns in pairs, keeping the higher, if an indented panel has no pixel for each. */
void heat_fit_width(struct arena *arena, struct heat *heat, double width);

/* Labels the rows of a panel from the top down, as many as fit. heat_draw() does this itself. */
void heat_label_rows(const struct panel *panel, const char *const *labels, size_t rows);

void heat_draw(const struct panel *panel, const struct heat *heat, struct heat_scale scale);
void heat_legend(struct svg *svg, struct heat_scale scale);
