#include "fs/render/chart.h"

#include <math.h>

#define TIME_TICKS 10

struct panel panel_add(struct svg *svg, const char *title, const char *remark, double height)
{
    const double top = svg->bottom + 32;
    svg_text(svg, SVG_PLOT_LEFT, top - 9, TEXT_BOLD, title);
    svg_text(svg, SVG_PLOT_LEFT + SVG_PLOT_WIDTH, top - 9, TEXT_TO_LEFT | TEXT_FAINT, remark);
    svg->bottom = top + height;
    return (struct panel){ svg, { SVG_PLOT_LEFT, top, SVG_PLOT_WIDTH, height } };
}

struct panel panel_over_time(struct svg *svg, const char *title, const char *remark, double height,
                             struct window window)
{
    struct panel panel = panel_add(svg, title, remark, height);
    panel.x_axis = axis_of_time(window, TIME_TICKS);
    return panel;
}

void panel_indent(struct panel *panel, double indent)
{
    const struct window window = { (int64_t)panel->x_axis.low, (int64_t)panel->x_axis.high };
    panel->box.x += indent;
    panel->box.width -= indent;
    panel->x_axis = axis_of_time(window, (size_t)(TIME_TICKS * panel->box.width / SVG_PLOT_WIDTH));
}

static double share_of(const struct axis *axis, double value)
{
    return fmin(fmax((value - axis->low) / (axis->high - axis->low), 0), 1);
}

double panel_x(const struct panel *panel, double value)
{
    return panel->box.x + panel->box.width * share_of(&panel->x_axis, value);
}

double panel_y(const struct panel *panel, double value)
{
    return panel->box.y + panel->box.height * (1 - share_of(&panel->y_axis, value));
}

static double bottom_of(const struct panel *panel)
{
    return panel->box.y + panel->box.height;
}

void panel_grid(const struct panel *panel)
{
    const struct box box = panel->box;
    for (size_t i = 0; i < panel->x_axis.count; i++) {
        const double x = panel_x(panel, panel->x_axis.ticks[i].at);
        svg_line(panel->svg, x, box.y, x, bottom_of(panel), SVG_RULE);
    }
    for (size_t i = 0; i < panel->y_axis.count; i++) {
        const double y = panel_y(panel, panel->y_axis.ticks[i].at);
        svg_line(panel->svg, box.x, y, box.x + box.width, y, SVG_RULE);
        svg_text(panel->svg, box.x - 8, y + 4, TEXT_TO_LEFT | TEXT_FAINT,
                 panel->y_axis.ticks[i].label);
    }
}

void panel_label_x_axis(const struct panel *panel)
{
    struct svg *svg = panel->svg;
    const double y = bottom_of(panel);
    for (size_t i = 0; i < panel->x_axis.count; i++) {
        const struct tick *tick = &panel->x_axis.ticks[i];
        const double x = panel_x(panel, tick->at);
        svg_line(svg, x, y, x, y + 5, SVG_GREY);
        svg_text(svg, x, y + 18, TEXT_CENTRED, tick->label);
        svg_text(svg, x, y + 32, TEXT_CENTRED | TEXT_FAINT, tick->detail);
        svg->bottom = fmax(svg->bottom, y + (*tick->detail ? 34 : 20));
    }
}

static double bin_x(const struct panel *panel, const struct timeline *bins, size_t bin)
{
    return panel_x(panel, timeline_at(bins, bin));
}

/* One path with a box for each run of chosen bins, from the top of the panel down. */
static bool shade(const struct panel *panel, const struct timeline *bins, const bool *is_chosen,
                  double height, const char *fill)
{
    struct out *out = &panel->svg->body;
    bool has_any = false;
    for (size_t first = 0, end; first < bins->count; first = end + 1) {
        for (end = first; end < bins->count && is_chosen[end];)
            end++;
        if (end == first)
            continue;
        if (!has_any)
            markup(out, "<path fill='%s' d='", fill);
        has_any = true;
        markup(out, "M%g %gv%gH%gv%gz", bin_x(panel, bins, first), panel->box.y, height,
               bin_x(panel, bins, end), -height);
    }
    if (has_any)
        markup(out, "'/>\n");
    return has_any;
}

bool panel_gaps(const struct panel *panel, const struct timeline *bins, const double *values)
{
    bool *is_gap = arena_array(panel->svg->arena, bool, bins->count);
    for (size_t i = 0; i < bins->count; i++)
        is_gap[i] = isnan(values[i]);
    return shade(panel, bins, is_gap, panel->box.height, panel->svg->hatching);
}

bool panel_flags(const struct panel *panel, const struct timeline *bins, const double *values,
                 double least, const char *colour)
{
    bool *is_flagged = arena_array(panel->svg->arena, bool, bins->count);
    for (size_t i = 0; i < bins->count; i++)
        is_flagged[i] = values[i] > least && values[i] < 1;
    return shade(panel, bins, is_flagged, -4, colour);
}

/* Steps through the bins from `first` up to the next NAN, and returns where that is. */
static size_t put_steps(const struct panel *panel, const struct timeline *bins,
                        const double *values, size_t first, bool is_area)
{
    struct out *out = &panel->svg->body;
    double y = is_area ? bottom_of(panel) : round(panel_y(panel, values[first]) * 10) / 10;
    markup(out, "M%g %g", bin_x(panel, bins, first), y);
    size_t bin = first;
    for (; bin < bins->count && !isnan(values[bin]); bin++) {
        const double next_y = round(panel_y(panel, values[bin]) * 10) / 10;
        if (next_y != y)
            markup(out, "H%gV%g", bin_x(panel, bins, bin), next_y);
        y = next_y;
    }
    markup(out, "H%g", bin_x(panel, bins, bin));
    if (is_area)
        markup(out, "V%gz", bottom_of(panel));
    return bin;
}

static void put_path(const struct panel *panel, const struct timeline *bins, const double *values,
                     bool is_area)
{
    markup(&panel->svg->body, " d='");
    for (size_t bin = 0; bin < bins->count; bin++)
        if (!isnan(values[bin]))
            bin = put_steps(panel, bins, values, bin, is_area);
    markup(&panel->svg->body, "'/>\n");
}

void panel_line(const struct panel *panel, const struct timeline *bins, const double *values,
                const char *colour)
{
    markup(&panel->svg->body,
           "<path fill='none' stroke='%s' stroke-width='2' stroke-linejoin='round' "
           "stroke-linecap='round'",
           colour);
    put_path(panel, bins, values, false);
}

/* The outline keeps a measured zero in sight, as a line along the axis. */
void panel_area(const struct panel *panel, const struct timeline *bins, const double *values,
                const char *colour, double opacity)
{
    markup(&panel->svg->body, "<path fill='%s' stroke='%s' stroke-width='0.8' opacity='%g'", colour,
           colour, opacity);
    put_path(panel, bins, values, true);
}

static void put_marker(const struct panel *panel, double at)
{
    if (at >= panel->x_axis.low && at <= panel->x_axis.high)
        markup(&panel->svg->body,
               "<path d='M%g %gv%g' stroke='" SVG_INK "' stroke-dasharray='4 3'/>\n",
               panel_x(panel, at), panel->box.y, panel->box.height);
}

void panel_mark_window(const struct panel *panel, struct window window)
{
    put_marker(panel, (double)window.start_s);
    put_marker(panel, (double)window.end_s);
}
