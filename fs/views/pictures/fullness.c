/* fs/{fs}/{when}/fullness.svg: how the OSTs filled, and how full each was at the end. */
#include "fs/route.h"
#include "fs/views/pictures/pictures.h"

#include <math.h>

#define MAX_BARS (SVG_PLOT_WIDTH / 2)
#define MAX_BAR_LABELS 10
#define MAX_LABELS_BYTES 90 /* in all, so that long names do not run into each other */

static struct axis percent_axis(void)
{
    return axis_from_zero(100, AXIS_PERCENT);
}

static void draw_history(struct svg *svg, const struct fullness_plot *plot,
                         const struct fullness_summary *last)
{
    const char *remark = last->most
                             ? arena_printf(svg->arena, "%s of %s (%.1f%%) at the end",
                                            human_bytes((double)last->used).text,
                                            human_bytes((double)last->total).text, last->used_pct)
                             : NULL;
    const struct timeline *bins = &plot->frame.bins;
    struct panel panel = panel_over_time(svg, "Space used", remark, 180, plot->frame.window);
    panel.y_axis = percent_axis();
    panel_grid(&panel);
    const bool has_gaps = panel_gaps(&panel, bins, plot->overall);
    panel_line(&panel, bins, plot->emptiest, SVG_SKY);
    panel_line(&panel, bins, plot->fullest, SVG_VERMILION);
    panel_line(&panel, bins, plot->overall, SVG_INK);
    panel_label_x_axis(&panel);

    const struct legend_key keys[] = {
        { "fullest OST", SVG_VERMILION, 1, .is_line = true },
        { "all OSTs", SVG_INK, 1, .is_line = true },
        { "emptiest OST", SVG_SKY, 1, .is_line = true },
        { has_gaps ? "no data" : NULL, svg->hatching, 1 },
    };
    svg_legend(svg, keys, COUNT_OF(keys));
}

/* The OSTs of a sample, in bars of one or more. */
struct bars {
    const struct fullness_target *osts;
    size_t ost_count, per_bar, count;
};

static struct bars bars_of(const struct fullness_sample *sample)
{
    struct bars bars = { sample->targets.items, sample->targets.count };
    for (; bars.ost_count > 1 && bars.osts->id.role != TARGET_DATA; bars.ost_count--)
        bars.osts++;
    bars.per_bar = (bars.ost_count - 1) / MAX_BARS + 1;
    bars.count = (bars.ost_count - 1) / bars.per_bar + 1;
    return bars;
}

static struct axis axis_of_bars(const struct bars *bars)
{
    struct axis axis = { 0, (double)bars->count };
    size_t longest = 1, stride = 1;
    for (size_t i = 0; i < bars->ost_count; i++)
        longest = MAX(longest, strlen(bars->osts[i].id.name));
    while (stride * MIN(MAX_BAR_LABELS, MAX_LABELS_BYTES / longest) < bars->count)
        stride *= 2;
    for (size_t bar = 0; bar < bars->count; bar += stride) {
        const struct target *id = &bars->osts[bar * bars->per_bar].id;
        struct tick *tick = &axis.ticks[axis.count++];
        tick->at = (double)bar + 0.5;
        memcpy(tick->label, id->name, sizeof id->name);
    }
    return axis;
}

/* An OST without figures is hatched to the top, behind those that share its bar. */
static void draw_bar(const struct panel *panel, const struct bars *bars, size_t bar,
                     const struct fullness_target *fullest)
{
    const double slot = panel->box.width / (double)bars->count;
    const double width = slot < 4 ? slot : fmin(slot * 0.8, 60);
    struct box box = { panel_x(panel, (double)bar + 0.5) - width / 2, panel->box.y, width,
                       panel->box.height };
    double pct = NAN;
    bool has_fullest = false, has_gap = false;
    for (size_t i = bar * bars->per_bar; i < MIN((bar + 1) * bars->per_bar, bars->ost_count); i++) {
        pct = fmax(pct, fullness_pct(&bars->osts[i]));
        has_gap |= isnan(fullness_pct(&bars->osts[i]));
        has_fullest |= &bars->osts[i] == fullest;
    }
    if (has_gap)
        svg_box(panel->svg, box, panel->svg->hatching, 1);
    if (isnan(pct))
        return;
    box.height = fmax(panel->box.y + panel->box.height - panel_y(panel, pct), 1);
    box.y += panel->box.height - box.height;
    svg_box(panel->svg, box, has_fullest ? SVG_VERMILION : SVG_BLUE, 1);
}

static void draw_last_sample(struct svg *svg, const struct fullness_sample *sample,
                             const struct fullness_summary *last)
{
    const struct bars bars = bars_of(sample);
    const char *title =
        arena_printf(svg->arena, "Each OST at %s", time_text(sample->at_s, TIME_LOCAL).text);
    const char *remark = last->most
                             ? arena_printf(svg->arena, "fullest %s, %.1f%%; emptiest %s, %.1f%%",
                                            last->most->id.name, fullness_pct(last->most),
                                            last->least->id.name, fullness_pct(last->least))
                             : "no data";
    struct panel panel = panel_add(svg, title, remark, 120);
    panel.y_axis = percent_axis();
    panel_grid(&panel);
    panel.x_axis = axis_of_bars(&bars);
    for (size_t bar = 0; bar < bars.count; bar++)
        draw_bar(&panel, &bars, bar, last->most);
    panel_label_x_axis(&panel);

    if (bars.per_bar > 1)
        svg_caption(svg,
                    arena_printf(svg->arena, "A bar is the fullest of %zu OSTs.", bars.per_bar));
    if ((size_t)last->count < bars.ost_count)
        svg_caption(svg, arena_printf(svg->arena, "Hatched: no figures from %zu of the %zu OSTs.",
                                      bars.ost_count - (size_t)last->count, bars.ost_count));
}

struct svg *fullness_picture(struct arena *arena, const char *fs, const struct fullness_plot *plot)
{
    struct svg *svg = plot_picture(arena, "fullness", fs, "fullness", &plot->frame);
    const struct fullness_summary last = fullness_summarize(&plot->last, TARGET_DATA);
    draw_history(svg, plot, &last);
    draw_last_sample(svg, &plot->last, &last);
    return svg;
}

static int has_fullness(struct view *view, struct error *err)
{
    return fullness_exists(view->req, view_arg(view, "fs"), FULLNESS_BYTES, TARGET_DATA,
                           view->window, err);
}

static int fullness_svg(struct view *view, struct out *out, struct error *err)
{
    const struct plot_query query = picture_query(view_arg(view, "fs"), view->window);
    struct fullness_plot plot;
    if (fullness_plot_load(view->req, &query, &plot, err) < 0)
        return -1;
    return svg_finish(fullness_picture(view->arena, query.fs, &plot), out, err);
}

const struct route fullness_picture_routes[] = {
    { "fs/{fs}/{when}/fullness.svg", "a picture of how full the OSTs were", .exists = has_fullness,
      .text = fullness_svg },
    { 0 },
};
