/* jobs/{job}/darshan/dxt.svg: the requests that DXT traced. */
#include "fs/views/darshan/darshan.h"
#include "fs/views/pictures/pictures.h"
#include "resolvers/darshan/trace_plot.h"

#include <inttypes.h>

/* A cell is two pixels wide, so that a lone request can be seen. */
#define COLUMNS (SVG_PLOT_WIDTH / 2)
#define MAX_RANK_ROWS 128
#define OFFSET_ROWS 80
#define OFFSET_HEIGHT (2 * OFFSET_ROWS)
#define NAME_CHARACTERS 80

/* By the flags of a cell. */
static const struct rgb palette[] = {
    [TRACE_READ] = { 150, 203, 235 },
    [TRACE_WRITE] = { 244, 184, 140 },
    [TRACE_READ | TRACE_WRITE] = { 160, 150, 175 },
    [TRACE_START | TRACE_READ] = { 0, 114, 178 },
    [TRACE_START | TRACE_WRITE] = { 213, 94, 0 },
    [TRACE_START | TRACE_READ | TRACE_WRITE] = { 40, 20, 60 },
};

static bool is_partial(const struct trace_layer *layer)
{
    return layer->caveats & DARSHAN_BIT(DARSHAN_CAVEAT_PARTIAL);
}

static const char *flow_text(struct arena *arena, int64_t count, const char *noun, double bytes)
{
    if (count == 0)
        return arena_printf(arena, "no %ss", noun);
    return arena_printf(arena, "%s %s%s (%s)", human_count(count).text, noun, count == 1 ? "" : "s",
                        human_bytes(bytes).text);
}

static const char *totals_text(struct arena *arena, const struct trace_layer *layer,
                               const struct trace_totals *totals)
{
    return arena_printf(arena, "%s%s, %s", is_partial(layer) ? "partial trace: " : "",
                        flow_text(arena, totals->reads, "read", totals->read_bytes),
                        flow_text(arena, totals->writes, "write", totals->write_bytes));
}

static double rank_height(size_t rows)
{
    return (double)(rows * MIN(MAX(128 / rows, 2), 16));
}

/* Ranks count down from the top, as in the heat map, and offsets count up. */
static const uint8_t *upside_down(struct arena *arena, const struct trace_grid *grid)
{
    const size_t columns = grid->x.cells, rows = grid->y.cells;
    uint8_t *cells = arena_array(arena, uint8_t, rows * columns);
    for (size_t row = 0; row < rows; row++)
        memcpy(cells + row * columns, grid->cells + (rows - 1 - row) * columns, columns);
    return cells;
}

static struct panel draw_grid(struct svg *svg, const struct trace_plot *plot,
                              const struct trace_layer *layer, enum trace_view view)
{
    static const char *const titles[TRACE_VIEW_COUNT] = { "rank against time",
                                                          "offset against time",
                                                          "rank against offset" };
    const struct trace_grid *grid = &layer->grids[view];
    const bool has_ranks = view != TRACE_OFFSET_BY_TIME;
    const struct trace_totals *totals = view == TRACE_RANK_BY_TIME ? &layer->all : &layer->of_file;
    struct panel panel =
        panel_add(svg, arena_printf(svg->arena, "%s: %s", layer->name, titles[view]),
                  view == TRACE_RANK_BY_OFFSET ? NULL : totals_text(svg->arena, layer, totals),
                  has_ranks ? rank_height(grid->y.cells) : OFFSET_HEIGHT);
    panel.x_axis = axis_between(grid->x.low, grid->x.high,
                                view == TRACE_RANK_BY_OFFSET ? AXIS_BYTES : AXIS_SECONDS, 8);
    if (has_ranks)
        heat_label_rows(&panel, rank_labels(svg->arena, grid->y.cells, plot->ranks_per_row),
                        grid->y.cells);
    else
        panel.y_axis = axis_between(grid->y.low, grid->y.high, AXIS_BYTES, 5);

    if (is_partial(layer))
        svg_box(svg, panel.box, svg->hatching, 1);
    panel_grid(&panel);
    if (grid->cells)
        svg_bitmap(svg, panel.box,
                   &(struct bitmap){ grid->x.cells, grid->y.cells,
                                     has_ranks ? grid->cells : upside_down(svg->arena, grid),
                                     palette, COUNT_OF(palette) });
    svg_frame(svg, panel.box);
    return panel;
}

/* The layers stand one above the other, and share an axis. */
static void draw_view(struct svg *svg, const struct trace_plot *plot, enum trace_view view)
{
    struct panel lowest = { 0 };
    for (const struct trace_layer *layer = plot->layers; layer < plot->layers + TRACE_LAYER_COUNT;
         layer++)
        if (layer->grids[view].cells || (view == TRACE_RANK_BY_TIME && is_partial(layer)))
            lowest = draw_grid(svg, plot, layer, view);
    if (lowest.svg)
        panel_label_x_axis(&lowest);
}

static void draw_legend(struct svg *svg, const struct trace_plot *plot)
{
    static const char *const labels[COUNT_OF(palette)] = {
        [TRACE_START | TRACE_READ] = "read starts",
        [TRACE_START | TRACE_WRITE] = "write starts",
        [TRACE_START | TRACE_READ | TRACE_WRITE] = "both",
        [TRACE_READ] = "read goes on",
        [TRACE_WRITE] = "write goes on",
        [TRACE_READ | TRACE_WRITE] = "both",
    };
    struct legend_key keys[COUNT_OF(palette) + 1];
    for (size_t i = 0; i < COUNT_OF(palette); i++) {
        const size_t flags = i ^ TRACE_START;
        const struct rgb rgb = palette[flags];
        const char *fill = arena_printf(svg->arena, "#%02x%02x%02x", rgb.red, rgb.green, rgb.blue);
        keys[i] = (struct legend_key){ labels[flags], fill, 1 };
    }
    const bool has_hatching = is_partial(&plot->layers[0]) || is_partial(&plot->layers[1]);
    keys[COUNT_OF(palette)] =
        (struct legend_key){ has_hatching ? "unknown" : NULL, svg->hatching, 1 };
    svg_legend(svg, keys, COUNT_OF(keys));
}

static void draw_file(struct svg *svg, const struct trace_plot *plot)
{
    svg->bottom += 30;
    svg_text(svg, SVG_MARGIN, svg->bottom, TEXT_BOLD,
             arena_printf(svg->arena, "Heaviest file: %s",
                          plot->file ? shortened(svg->arena, plot->file, NAME_CHARACTERS)
                                     : "one without a name"));
    if (plot->is_file_zoomed)
        svg_caption(svg, "Its time axis covers only the short while in which it was used.");
    if (!plot->is_file_certain)
        svg_caption(svg, "There are too many files to weigh exactly, so another may be heavier.");
    for (const struct trace_layer *layer = plot->layers; layer < plot->layers + TRACE_LAYER_COUNT;
         layer++)
        if (layer->without_offset)
            svg_caption(
                svg, arena_printf(svg->arena, "No offset was traced for %s of its %s %s requests.",
                                  human_count(layer->without_offset).text,
                                  human_count(layer->of_file.reads + layer->of_file.writes).text,
                                  layer->name));
    draw_view(svg, plot, TRACE_OFFSET_BY_TIME);
    if (plot->rank_count > 1)
        draw_view(svg, plot, TRACE_RANK_BY_OFFSET);
}

static void put_scale(struct svg *svg, const struct darshan_job *job, const struct trace_plot *plot)
{
    const double column_s = (plot->time.high - plot->time.low) / (double)plot->time.cells;
    struct out text = out_to_memory(svg->arena);
    out_printf(&text, "%s A column is %s",
               ranks_text(svg->arena, job, plot->rank_count, plot->logs),
               human_duration(column_s).text);
    if (plot->ranks_per_row > 1)
        out_printf(&text, ", and a row is %" PRId64 " ranks", plot->ranks_per_row);
    out_printf(&text, ". %s",
               plot->is_merged ? "Requests that fall in the same cell are merged."
                               : "Each dark mark is the start of one request.");
    svg_caption(svg, out_contents(&text).data);
}

static void put_cautions(struct svg *svg, const struct trace_layer *layer)
{
    if (is_partial(layer))
        svg_caption(svg, arena_printf(svg->arena,
                                      "Caution: the %s trace is partial. Darshan ran out of room "
                                      "for it, so there were more requests than these.",
                                      layer->name));
    if (layer->caveats & (DARSHAN_BAD_COUNTS | DARSHAN_BAD_TIMES))
        svg_caption(svg, arena_printf(svg->arena,
                                      "Caution: %s requests with an impossible length or time are "
                                      "left out.",
                                      layer->name));
}

struct svg *trace_picture(const struct darshan_job *job, struct error *err)
{
    struct arena *arena = job->req->arena;
    struct trace_plot plot;
    if (trace_plot_load(job, &(struct trace_query){ COLUMNS, MAX_RANK_ROWS, OFFSET_ROWS }, &plot,
                        err) < 0)
        return NULL;

    struct svg *svg =
        svg_new(arena, "trace", arena_printf(arena, "Job %s: traced requests", job->id), NULL);
    const char *start = figure_text(arena, COLUMN_TIME, floor(plot.start_s));
    if (!plot.has_requests)
        svg_caption(svg, "The trace has no request that can be drawn.");
    else if (start)
        svg_caption(svg, arena_printf(arena, "Times count from the start of the %s, at %s.",
                                      job->log_count > 1 ? "first traced log" : "log", start));
    for (size_t layer = 0; layer < TRACE_LAYER_COUNT; layer++)
        put_cautions(svg, &plot.layers[layer]);
    if (plot.has_requests) {
        put_scale(svg, job, &plot);
        draw_legend(svg, &plot);
        draw_view(svg, &plot, TRACE_RANK_BY_TIME);
        draw_file(svg, &plot);
    }
    return svg;
}

static int dxt_svg(struct view *view, struct out *out, struct error *err)
{
    struct darshan_job job;
    struct svg *svg = darshan_view_job(view, &job, err) < 0 ? NULL : trace_picture(&job, err);
    return svg ? svg_finish(svg, out, err) : -1;
}

const struct route trace_picture_routes[] = {
    { DARSHAN_FOLDER "dxt.svg", "a picture of the traced requests, by rank, time and offset",
      .exists = darshan_view_exists, .text = dxt_svg, .variant = DARSHAN_DXT_MODULES },
    { 0 },
};
