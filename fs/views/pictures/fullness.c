/* fs/{fs}/{when}/fullness.svg: how the targets and pools filled, and how full each was at the end.
 */
#include "fs/route.h"
#include "fs/views/pictures/pictures.h"
#include "resolvers/fullness/pools.h"
#include "resolvers/storage/kind.h"

#include <math.h>

#define MAX_BARS (SVG_PLOT_WIDTH / 2)
#define MAX_BAR_LABELS 10
#define MAX_KEY_CHARACTERS 14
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
    const bool has_targets = plot->last.parts != PARTS_WHOLE;
    if (has_targets) {
        panel_line(&panel, bins, plot->emptiest, SVG_SKY);
        panel_line(&panel, bins, plot->fullest, SVG_VERMILION);
    }
    panel_line(&panel, bins, plot->overall, SVG_INK);
    panel_label_x_axis(&panel);

    struct legend_key keys[] = {
        { has_targets ? "fullest OST" : NULL, SVG_VERMILION, 1, .is_line = true },
        { has_targets ? "all OSTs" : "the whole file system", SVG_INK, 1, .is_line = true },
        { has_targets ? "emptiest OST" : NULL, SVG_SKY, 1, .is_line = true },
        { has_gaps ? "no data" : NULL, svg->hatching, 1 },
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        keys[i].label = in_words_of(svg->arena, storage_kind_of_sample(&plot->last), keys[i].label);
    svg_legend(svg, keys, COUNT_OF(keys));
}

static void draw_pool_history(struct svg *svg, const struct fullness_plot *plot)
{
    static const char *const colours[] = { SVG_VERMILION, SVG_BLUE, SVG_GREEN, SVG_ORANGE,
                                           SVG_SKY };
    const size_t shown = MIN(plot->pools.count, COUNT_OF(colours));
    const char *remark = shown < plot->pools.count
                             ? arena_printf(svg->arena, "the %zu that were fullest", shown)
                             : NULL;
    struct panel panel = panel_over_time(svg, "Pools", remark, 140, plot->frame.window);
    panel.y_axis = percent_axis();
    panel_grid(&panel);

    const struct timeline *bins = &plot->frame.bins;
    double *known = timeline_values(svg->arena, bins, 1);
    for (size_t i = 0; i < shown; i++)
        for (size_t bin = 0; bin < bins->count; bin++)
            known[bin] = fmax(known[bin], plot->pools.items[i].pct[bin]);
    struct legend_key keys[COUNT_OF(colours) + 1];
    keys[shown] =
        (struct legend_key){ panel_gaps(&panel, bins, known) ? "no data" : NULL, svg->hatching, 1 };
    for (size_t i = shown; i-- > 0;) { /* the fullest lies on top */
        const struct pool_line *pool = &plot->pools.items[i];
        panel_line(&panel, bins, pool->pct, colours[i]);
        keys[i] = (struct legend_key){ shortened(svg->arena, pool->name,
                                                 MAX_KEY_CHARACTERS * COUNT_OF(colours) / shown),
                                       colours[i], 1, .is_line = true };
    }
    panel_label_x_axis(&panel);
    svg_legend(svg, keys, shown + 1);
}

/* The data targets or the pools of a sample, in bars of one or more. */
struct bars {
    const struct fullness_target *targets;
    size_t target_count, per_bar, count;
};

static struct bars bars_of(const struct fullness_sample *sample)
{
    struct bars bars = { sample->targets.items, sample->targets.count };
    for (; bars.target_count > 1 && bars.targets->id.role != TARGET_DATA; bars.target_count--)
        bars.targets++;
    bars.per_bar = (bars.target_count - 1) / MAX_BARS + 1;
    bars.count = (bars.target_count - 1) / bars.per_bar + 1;
    return bars;
}

static struct axis axis_of_bars(const struct bars *bars)
{
    struct axis axis = { 0, (double)bars->count };
    size_t longest = 1, stride = 1;
    for (size_t i = 0; i < bars->target_count; i++)
        longest = MAX(longest, strlen(bars->targets[i].id.name));
    while (stride * MIN(MAX_BAR_LABELS, MAX_LABELS_BYTES / longest) < bars->count)
        stride *= 2;
    for (size_t bar = 0; bar < bars->count; bar += stride) {
        const struct target *id = &bars->targets[bar * bars->per_bar].id;
        struct tick *tick = &axis.ticks[axis.count++];
        tick->at = (double)bar + 0.5;
        memcpy(tick->label, id->name, sizeof id->name);
    }
    return axis;
}

/* One without figures is hatched to the top, behind those that share its bar. */
static void draw_bar(const struct panel *panel, const struct bars *bars, size_t bar,
                     const struct fullness_target *fullest)
{
    const double slot = panel->box.width / (double)bars->count;
    const double width = slot < 4 ? slot : fmin(slot * 0.8, 60);
    struct box box = { panel_x(panel, (double)bar + 0.5) - width / 2, panel->box.y, width,
                       panel->box.height };
    double pct = NAN;
    bool has_fullest = false, has_gap = false;
    for (size_t i = bar * bars->per_bar; i < MIN((bar + 1) * bars->per_bar, bars->target_count);
         i++) {
        pct = fmax(pct, fullness_pct(&bars->targets[i]));
        has_gap |= isnan(fullness_pct(&bars->targets[i]));
        has_fullest |= &bars->targets[i] == fullest;
    }
    if (has_gap)
        svg_box(panel->svg, box, panel->svg->hatching, 1);
    if (isnan(pct))
        return;
    box.height = fmax(panel->box.y + panel->box.height - panel_y(panel, pct), 1);
    box.y += panel->box.height - box.height;
    svg_box(panel->svg, box, has_fullest ? SVG_VERMILION : SVG_BLUE, 1);
}

/* `noun` says what the sample's targets are. */
static void draw_last_sample(struct svg *svg, const struct fullness_sample *sample,
                             const char *noun)
{
    const struct fullness_summary summary = fullness_summarize(sample, TARGET_DATA),
                                  *last = &summary;
    const struct bars bars = bars_of(sample);
    const char *title =
        arena_printf(svg->arena, "Each %s at %s", noun, time_text(sample->at_s, TIME_LOCAL).text);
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
        svg_caption(
            svg, arena_printf(svg->arena, "A bar is the fullest of %zu %ss.", bars.per_bar, noun));
    size_t hatched = 0;
    for (size_t i = 0; i < bars.target_count; i++)
        if (isnan(fullness_pct(&bars.targets[i])))
            hatched++;
    if (hatched)
        svg_caption(svg, arena_printf(svg->arena, "Hatched: no figures from %zu of the %zu %ss.",
                                      hatched, bars.target_count, noun));
}

struct svg *fullness_picture(struct arena *arena, const char *fs, const struct fullness_plot *plot)
{
    struct svg *svg = plot_picture(arena, "fullness", fs, "fullness", &plot->frame);
    const struct fullness_summary last = fullness_summarize(&plot->last, TARGET_DATA);
    if (plot->last.targets.count > 0)
        draw_history(svg, plot, &last);
    if (plot->last.targets.count > 0 && plot->last.parts != PARTS_WHOLE)
        draw_last_sample(svg, &plot->last,
                         in_words_of(arena, storage_kind_of_sample(&plot->last), "OST"));
    if (plot->pools.count > 0)
        draw_pool_history(svg, plot);
    if (plot->pools.count > 0 && plot->last_pools.targets.count > 0)
        draw_last_sample(svg, &plot->last_pools, "pool");
    if (fullness_summarize(&plot->last_disks, TARGET_DATA).count > 0)
        draw_last_sample(svg, &plot->last_disks, "NSD");
    return svg;
}

static int has_fullness(struct view *view, struct error *err)
{
    const char *fs = view_arg(view, "fs");
    const int found =
        fullness_exists(view->req, fs, FULLNESS_BYTES, TARGET_DATA, view->window, err);
    return found ? found : pools_exist(view->req, fs, view->window, err);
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
    { "fs/{fs}/{when}/fullness.svg", "a picture of how full it was, and its targets or pools",
      .exists = has_fullness, .text = fullness_svg },
    { 0 },
};
