/* chart.h: panels with axes, and what is plotted in them. Draw the background first (gaps, grid),
 * then the data. Whatever lies beyond an axis is drawn at its end. */
#pragma once

#include "common/timeline.h"
#include "fs/render/axis.h"
#include "fs/render/svg.h"

struct panel {
    struct svg *svg;
    struct box box;
    struct axis x_axis, y_axis;
};

/* A panel at the bottom of the picture, under a title on the left and a remark on the right. Either
 * may be NULL. The caller then sets the axes. */
struct panel panel_add(struct svg *svg, const char *title, const char *remark, double height);

/* The same with `window` as its x axis. */
struct panel panel_over_time(struct svg *svg, const char *title, const char *remark, double height,
                             struct window window);

/* Narrows a new panel over time from the left, to make room for long labels. */
void panel_indent(struct panel *panel, double indent);

double panel_x(const struct panel *panel, double value);
double panel_y(const struct panel *panel, double value);

/* Lines at the ticks of both axes, and labels for the y axis. */
void panel_grid(const struct panel *panel);

/* When several panels share an x axis, only the lowest needs these labels. */
void panel_label_x_axis(const struct panel *panel);

/* Hatches the bins that are NAN, and says whether there were any. */
bool panel_gaps(const struct panel *panel, const struct timeline *bins, const double *values);

/* A strip along the top of the panel, over the bins whose value is above `least` and below 1. Says
 * whether there were any. */
bool panel_flags(const struct panel *panel, const struct timeline *bins, const double *values,
                 double least, const char *colour);

/* A value holds for its whole bin, and NAN breaks the line. */
void panel_line(const struct panel *panel, const struct timeline *bins, const double *values,
                const char *colour);
void panel_area(const struct panel *panel, const struct timeline *bins, const double *values,
                const char *colour, double opacity);

/* Draws dashed lines at the ends of `window`, if they lie within the x axis. */
void panel_mark_window(const struct panel *panel, struct window window);
