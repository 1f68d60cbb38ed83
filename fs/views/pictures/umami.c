/* jobs/{job}/umami.svg: a row for each metric, with the runs over time on the left and a box plot
 * of the earlier ones on the right, both on one scale. */
#include "fs/route.h"
#include "fs/views/pictures/pictures.h"

#include <math.h>

#define ROW_HEIGHT 76
#define RUNS_WIDTH (SVG_PLOT_WIDTH * 0.8)
#define HISTORY_COLOUR "#853692"

/* UMAMI's red, orange, green and blue, in shades that colour-blind readers can tell apart. */
static const struct {
    const char *colour, *words;
} grade_styles[] = {
    [GRADE_NONE] = { SVG_GREY, "no verdict" },
    [GRADE_WORST] = { SVG_VERMILION, "in the worst quarter" },
    [GRADE_POOR] = { SVG_ORANGE, "in the worse half" },
    [GRADE_GOOD] = { SVG_GREEN, "in the better half" },
    [GRADE_BEST] = { SVG_BLUE, "in the best quarter" },
};

struct row {
    const struct umami *umami;
    size_t metric;
    struct panel panel;
    const char *colour;
};

static const struct umami_run *this_run(const struct umami *umami)
{
    return &umami->runs.items[umami->runs.count - 1];
}

static struct window window_of(const struct umami *umami)
{
    const int64_t first_s = umami->runs.items[0].start_s, last_s = this_run(umami)->start_s;
    const int64_t margin_s = MAX((last_s - first_s) / 25, 5 * MINUTE_S);
    return (struct window){ first_s - margin_s, last_s + margin_s };
}

static const char *value_text(struct arena *arena, const char *unit, double value)
{
    return arena_printf(arena, fabs(value) < 999.5 ? "%.3g%s%s" : "%.0f%s%s", value,
                        *unit && *unit != '%' ? " " : "", unit);
}

static const char *remark_of(struct arena *arena, const struct umami *umami, size_t metric)
{
    const struct quartiles *quartiles = &umami->standings[metric];
    const double value = this_run(umami)->values[metric];
    const char *unit = umami->metrics.all.items[metric].unit;
    const char *now = isnan(value) ? "unknown" : value_text(arena, unit, value);
    if (quartiles->count == 0)
        return arena_printf(arena, "this run %s: no verdict", now);
    return arena_printf(arena, "median %s; this run %s: %s",
                        value_text(arena, unit, quartiles->median), now,
                        grade_styles[quartiles->grade].words);
}

static void put_star(struct out *out, double x, double y, const char *colour)
{
    markup(out, "<path fill='%s' stroke='#fff' d='", colour);
    for (int corner = 0; corner < 10; corner++) {
        const double radius = corner % 2 ? 4 : 9.5, angle = M_PI * corner / 5;
        markup(out, "%s%g %g", corner ? "L" : "M", x + radius * sin(angle),
               y - radius * cos(angle));
    }
    markup(out, "z'/>\n");
}

/* A run without the figure breaks the line. */
static void draw_runs(const struct row *row)
{
    struct out *out = &row->panel.svg->body;
    double x = NAN, y = NAN;
    vec_each(const struct umami_run, run, &row->umami->runs) {
        const double value = run->values[row->metric], from_x = x, from_y = y;
        const bool is_this = run == this_run(row->umami);
        x = panel_x(&row->panel, (double)run->start_s);
        y = isnan(value) ? NAN : panel_y(&row->panel, value);
        if (!isnan(y) && !isnan(from_y))
            markup(out, "<path d='M%g %gL%g %g' stroke='%s' stroke-width='%g'/>", from_x, from_y, x,
                   y, is_this ? row->colour : HISTORY_COLOUR, is_this ? 2.0 : 1.2);
        if (isnan(y))
            svg_box(row->panel.svg, (struct box){ x - 3, row->panel.box.y, 6, ROW_HEIGHT },
                    row->panel.svg->hatching, 1);
        else if (is_this)
            put_star(out, x, y, row->colour);
        else
            markup(out, "<path d='M%g %gl6 6m0-6l-6 6' stroke='" HISTORY_COLOUR "'/>\n", x - 3,
                   y - 3);
    }
}

static void draw_box_plot(const struct row *row)
{
    const struct quartiles *q = &row->umami->standings[row->metric];
    const struct panel *panel = &row->panel;
    struct out *out = &panel->svg->body;
    const double left = SVG_PLOT_LEFT + RUNS_WIDTH + 16, right = SVG_PLOT_LEFT + SVG_PLOT_WIDTH;
    const double middle = (left + right) / 2, value = this_run(row->umami)->values[row->metric];
    svg_box(panel->svg, (struct box){ left, panel->box.y, right - left, ROW_HEIGHT }, "#f4f6f8", 1);
    if (q->count > 0) {
        markup(out, "<path d='M%g %gh24m-12 0V%gm-12 0h24' fill='none' stroke='" SVG_INK "'/>",
               middle - 12, panel_y(panel, q->p5), panel_y(panel, q->p95));
        markup(out, "<path d='M%g %gh48V%gh-48z' fill='#fff' stroke='" SVG_INK "'/>", middle - 24,
               panel_y(panel, q->p25), panel_y(panel, q->p75));
        markup(out, "<path d='M%g %gh48' stroke='" HISTORY_COLOUR "' stroke-width='2'/>\n",
               middle - 24, panel_y(panel, q->median));
    }
    if (!isnan(value))
        markup(out, "<path d='M%g %gH%g' stroke='%s' stroke-width='2' stroke-dasharray='5 3'/>\n",
               left, panel_y(panel, value), right, row->colour);
}

static struct panel draw_row(struct svg *svg, const struct umami *umami, size_t metric)
{
    const struct umami_metric_info *info = &umami->metrics.all.items[metric];
    const struct quartiles *quartiles = &umami->standings[metric];
    const double value = this_run(umami)->values[metric];
    const char *label = in_words_of(svg->arena, umami->kind, info->label);
    const char *title =
        *info->unit ? arena_printf(svg->arena, "%s (%s)", label, info->unit) : label;
    struct row row = { umami, metric,
                       panel_add(svg, title, remark_of(svg->arena, umami, metric), ROW_HEIGHT),
                       grade_styles[quartiles->grade].colour };
    row.panel.box.width = RUNS_WIDTH;
    row.panel.x_axis = axis_of_time(window_of(umami), 8);
    row.panel.y_axis =
        axis_around(fmin(quartiles->min, value), fmax(quartiles->max, value), AXIS_PLAIN);
    panel_grid(&row.panel);
    draw_box_plot(&row);
    draw_runs(&row);
    return row.panel;
}

static const char *subtitle_of(struct arena *arena, const struct umami *umami)
{
    const size_t earlier = umami->runs.count - 1;
    return arena_printf(arena, "%s with %s process%s%s%s: this run and %zu earlier run%s by %s",
                        shortened(arena, umami->app, 40), human_count(umami->nprocs).text,
                        umami->nprocs == 1 ? "" : "es", umami->fs ? " on " : "",
                        umami->fs ? umami->fs : "", earlier, earlier == 1 ? "" : "s",
                        shortened(arena, umami->user, 32));
}

struct svg *umami_picture(struct arena *arena, const struct umami *umami)
{
    const char *title = arena_printf(arena, "Job %s against earlier runs", this_run(umami)->jobid);
    struct svg *svg = svg_new(arena, "umami", title, subtitle_of(arena, umami));
    struct names unknown = { 0 };
    struct panel last = { 0 };
    vec_each(const size_t, shown, &umami->metrics.shown) {
        const size_t metric = *shown;
        if (umami->standings[metric].count == 0 && isnan(this_run(umami)->values[metric]))
            names_add(arena, &unknown,
                      in_words_of(arena, umami->kind, umami->metrics.all.items[metric].label));
        else
            last = draw_row(svg, umami, metric);
    }
    if (last.svg) {
        panel_label_x_axis(&last);
        svg->bottom += 6;
        svg_caption(svg, "The star and the dashed line are this run. The box is the middle half of "
                         "the earlier runs, and its whiskers reach the 5th and 95th percentiles. "
                         "A run without the figure is hatched. Times are local.");
    }
    if (unknown.count)
        svg_caption(svg, arena_printf(arena, "Known for none of these runs: %s.",
                                      names_join(arena, &unknown, ", ")));
    return svg;
}

static int has_umami(struct view *view, struct error *err)
{
    const struct job *job = job_find(view->req, view_arg(view, "job"), err);
    return job ? umami_exists(view->req, job, err) : -1;
}

static int umami_svg(struct view *view, struct out *out, struct error *err)
{
    const struct job *job = job_find(view->req, view_arg(view, "job"), err);
    struct umami umami;
    if (!job || umami_load(view->req, job, &umami, err) < 0)
        return -1;
    return svg_finish(umami_picture(view->arena, &umami), out, err);
}

const struct route umami_picture_routes[] = {
    { "jobs/{job}/umami.svg", "a picture of this run against earlier ones like it",
      .exists = has_umami, .text = umami_svg },
    { 0 },
};
