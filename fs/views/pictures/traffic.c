/* fs/{fs}/{when}/: traffic over time, in sum and target by target. */
#include "fs/views/pictures/event_marks.h"
#include "fs/views/pictures/pictures.h"
#include "fs/views/storage/series_files.h"
#include "resolvers/jobstats/series.h"

#include <math.h>

#define PEAK_OPACITY 0.3
#define FLAGGED_SHARE 0.01 /* of a bin's figures; servers drop the odd sample all the time */

static const struct {
    const char *title, *colour;
} flow_styles[FLOWS] = {
    [FLOW_READ] = { "Read", SVG_BLUE },
    [FLOW_WRITE] = { "Written", SVG_VERMILION },
    [FLOW_METADATA] = { "Metadata operations", SVG_GREEN },
};

const char *rate_text(struct arena *arena, double bytes_per_s)
{
    return isnan(bytes_per_s) ? NULL : arena_printf(arena, "%s/s", human_bytes(bytes_per_s).text);
}

const char *lacking_ops_text(struct arena *arena, const char *lacking)
{
    return arena_printf(arena, "The source has no figures for these operations: %s.", lacking);
}

struct svg *plot_picture(struct arena *arena, const char *id, const char *fs, const char *subject,
                         const struct plot_frame *frame)
{
    return svg_new(arena, id, arena_printf(arena, "%s: %s", fs, subject),
                   arena_printf(arena, "%s%s", window_text(arena, frame->window),
                                frame->is_narrowed ? ". The rest of the window has no data." : ""));
}

static struct human amount_text(enum flow kind, double amount)
{
    if (kind != FLOW_METADATA)
        return human_bytes(amount);
    return human_count(fabs(amount) < 1e18 ? llround(amount) : MISSING);
}

static const char *flow_remark(struct arena *arena, enum flow kind, const struct flow_plot *flow)
{
    if (isnan(flow->total))
        return "no data";
    if (flow->highest == 0)
        return "none";
    return arena_printf(arena, "%s in all; peak %s/s at %s", amount_text(kind, flow->total).text,
                        amount_text(kind, flow->highest).text,
                        time_text(flow->highest_s, TIME_LOCAL).text);
}

static bool is_binned(const struct plot_frame *frame)
{
    return frame->bins.step_s > (double)frame->sample_s;
}

static struct human sample_text(const struct plot_frame *frame)
{
    return frame->sample_s ? round_duration((double)frame->sample_s) : (struct human){ "sample" };
}

/* What the panels turned out to need in the legend. */
struct marks {
    bool has_gaps, has_flags;
};

static struct panel draw_flow(struct svg *svg, const struct traffic_plot *plot, enum flow kind,
                              struct marks *marks)
{
    const struct flow_plot *flow = &plot->flows[kind];
    const struct timeline *bins = &plot->frame.bins;
    const bool is_bytes = kind != FLOW_METADATA;
    struct panel panel =
        panel_over_time(svg, flow_styles[kind].title, flow_remark(svg->arena, kind, flow),
                        is_bytes ? 120 : 80, plot->frame.window);
    panel.y_axis = axis_from_zero(flow->highest, is_bytes ? AXIS_BYTES_PER_S : AXIS_COUNT_PER_S);

    panel_grid(&panel);
    marks->has_gaps |= panel_gaps(&panel, bins, flow->mean);
    marks->has_flags |= panel_flags(&panel, bins, flow->missing, FLAGGED_SHARE, SVG_GREY);
    if (is_binned(&plot->frame))
        panel_area(&panel, bins, flow->peak, flow_styles[kind].colour, PEAK_OPACITY);
    panel_area(&panel, bins, flow->mean, flow_styles[kind].colour, 1);
    return panel;
}

static void put_io_legend(struct svg *svg, const struct plot_frame *frame, struct marks marks)
{
    const char *mean =
        arena_printf(svg->arena, "mean over %s", round_duration(frame->bins.step_s).text);
    const char *peak = arena_printf(svg->arena, "busiest %s", sample_text(frame).text);
    const struct legend_key keys[] = {
        { mean, SVG_GREY, 1 },
        { is_binned(frame) ? peak : NULL, SVG_GREY, PEAK_OPACITY },
        { marks.has_gaps ? "no data" : NULL, svg->hatching, 1 },
        { marks.has_flags ? "some figures missing" : NULL, SVG_GREY, 1, .is_line = true },
    };
    svg_legend(svg, keys, COUNT_OF(keys));
}

static void put_captions(struct svg *svg, const struct traffic_plot *plot, const struct window *job)
{
    if (plot->job_stats)
        svg_caption(svg, JOB_STATS_SERIES_SENTENCE);
    if (job)
        svg_caption(svg, "The dashed lines mark the job. The figures are of all users, and of all "
                         "the time shown.");
}

static struct svg *draw_io(struct arena *arena, const char *fs, const struct traffic_plot *plot,
                           const struct window *job, const struct events *events)
{
    struct svg *svg = plot_picture(arena, "io", fs, "traffic", &plot->frame);
    events_draw_lanes(svg, events, plot->frame.window);
    const enum flow last = isnan(plot->flows[FLOW_METADATA].total) ? FLOW_WRITE : FLOW_METADATA;
    struct marks marks = { 0 };
    for (enum flow kind = FLOW_READ; kind <= last; kind++) {
        const struct panel panel = draw_flow(svg, plot, kind, &marks);
        events_shade_surges(&panel, events,
                            kind == FLOW_METADATA ? EVENT_METADATA_STORM : EVENT_TRAFFIC_SURGE);
        if (job)
            panel_mark_window(&panel, *job);
        if (kind == last)
            panel_label_x_axis(&panel);
    }
    put_io_legend(svg, &plot->frame, marks);
    if (last == FLOW_METADATA && plot->lacking_ops)
        svg_caption(svg, lacking_ops_text(arena, plot->lacking_ops));
    put_captions(svg, plot, job);
    return svg;
}

struct svg *io_picture(struct arena *arena, const char *fs, const struct traffic_plot *plot,
                       const struct window *job)
{
    return draw_io(arena, fs, plot, job, &(struct events){ 0 });
}

struct svg *io_picture_with_events(struct arena *arena, const char *fs,
                                   const struct traffic_plot *plot, const struct events *events)
{
    return draw_io(arena, fs, plot, NULL, events);
}

static struct heat heat_of(struct arena *arena, const struct traffic_plot *plot, enum flow kind)
{
    const struct flow_plot *flow = &plot->flows[kind];
    const char **labels = arena_array(arena, const char *, flow->rows);
    for (size_t row = 0; row < flow->rows; row++)
        labels[row] = flow->targets.items[row * flow->targets_per_row];
    return (struct heat){ plot->frame.bins, flow->rows, flow->target_peaks, labels };
}

static const char *targets_remark(struct arena *arena, const struct flow_plot *flow)
{
    const size_t count = flow->targets.count;
    if (flow->targets_per_row > 1)
        return arena_printf(arena, "%zu targets; a row is the busiest of %zu", count,
                            flow->targets_per_row);
    return count ? arena_printf(arena, "%zu target%s", count, count == 1 ? "" : "s") : "no data";
}

struct svg *targets_picture(struct arena *arena, const char *fs, const struct traffic_plot *plot,
                            const struct window *job)
{
    const struct plot_frame *frame = &plot->frame;
    struct svg *svg = plot_picture(arena, "targets", fs, "traffic by target", frame);
    struct heat heats[] = { heat_of(arena, plot, FLOW_READ), heat_of(arena, plot, FLOW_WRITE) };
    const double indent = fmax(heat_indent(&heats[FLOW_READ]), heat_indent(&heats[FLOW_WRITE]));
    struct heat_scale scale = { 0 };
    for (size_t i = 0; i < COUNT_OF(heats); i++) {
        heat_fit_width(arena, &heats[i], SVG_PLOT_WIDTH - indent);
        heat_scale_fit(&scale, &heats[i]);
    }

    for (enum flow kind = FLOW_READ; kind <= FLOW_WRITE; kind++) {
        struct panel panel =
            panel_over_time(svg, flow_styles[kind].title, targets_remark(arena, &plot->flows[kind]),
                            heat_height(heats[kind].rows), frame->window);
        panel_indent(&panel, indent);
        heat_draw(&panel, &heats[kind], scale);
        if (job)
            panel_mark_window(&panel, *job);
        if (kind == FLOW_WRITE)
            panel_label_x_axis(&panel);
    }
    heat_legend(svg, scale);
    if (heats->bins.step_s > (double)frame->sample_s)
        svg_caption(svg,
                    arena_printf(arena, "A column is %s, and shows its busiest %s.",
                                 round_duration(heats->bins.step_s).text, sample_text(frame).text));
    put_captions(svg, plot, job);
    return svg;
}

static int io_svg(struct view *view, struct out *out, struct error *err)
{
    struct plot_query query = picture_query(view_arg(view, "fs"), view->window);
    query.max_rows = 0;
    struct traffic_plot plot;
    if (traffic_plot_load(view->req, &query, true, &plot, err) < 0)
        return -1;
    struct events events = { 0 };
    const char *no_events = events_to_show(view->req, query.fs, plot.frame.window, &events);
    struct svg *svg = io_picture_with_events(view->arena, query.fs, &plot, &events);
    if (no_events)
        svg_caption(svg, arena_printf(view->arena, "Events are not marked, as %s.", no_events));
    return svg_finish(svg, out, err);
}

static int heatmap_svg(struct view *view, struct out *out, struct error *err)
{
    const struct plot_query query = picture_query(view_arg(view, "fs"), view->window);
    struct traffic_plot plot;
    if (traffic_plot_load(view->req, &query, false, &plot, err) < 0)
        return -1;
    return svg_finish(targets_picture(view->arena, query.fs, &plot, NULL), out, err);
}

const struct route traffic_picture_routes[] = {
    { "fs/{fs}/{when}/io.svg", "a picture of reads, writes and metadata operations",
      .exists = series_view_has_traffic, .text = io_svg },
    { "fs/{fs}/{when}/heatmap.svg", "a picture of each target's traffic over time",
      .exists = series_view_has_traffic, .text = heatmap_svg },
    { 0 },
};
