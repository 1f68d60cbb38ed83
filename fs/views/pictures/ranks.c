/* jobs/{job}/darshan/heatmap.svg: when each rank read and wrote. */
#include "fs/views/darshan/darshan.h"
#include "fs/views/pictures/pictures.h"
#include "resolvers/darshan/heatmap.h"

#include <inttypes.h>
#include <math.h>

#define MAX_ROWS 256
#define LATEST_TIME_S 1e11 /* a damaged log can claim any time */

const char *const *rank_labels(struct arena *arena, size_t rows, int64_t ranks_per_row)
{
    const char **labels = arena_array(arena, const char *, rows);
    for (size_t row = 0; row < rows; row++)
        labels[row] = arena_printf(arena, "%" PRId64, (int64_t)row * ranks_per_row);
    return labels;
}

const char *ranks_text(struct arena *arena, const struct darshan_job *job, int64_t ranks,
                       size_t logs)
{
    struct out text = out_to_memory(arena);
    out_printf(&text, "%s rank%s", human_count(ranks).text, ranks == 1 ? "" : "s");
    if (job->log_count > 1)
        out_printf(&text, " from %zu of the job's %zu logs", logs, job->log_count);
    out_str(&text, logs > 1 ? ", numbered on from the oldest log." : ".");
    return out_contents(&text).data;
}

/* MPI-IO and DAOS are layered on other modules, and are shown only if there is nothing else. */
static int load_grid(const struct darshan_job *job, struct darshan_grid *grid, const char **layer,
                     struct error *err)
{
    static const char *const layers[] = { NULL, "MPIIO", "DAOS" };
    int found = 0;
    for (size_t i = 0; i < COUNT_OF(layers) && found == 0; i++) {
        *layer = layers[i];
        found = darshan_job_heatmap(job, *layer, MAX_ROWS, SVG_PLOT_WIDTH, grid, err);
    }
    return found;
}

static struct timeline bins_of(const struct darshan_grid *grid)
{
    return (struct timeline){ grid->start_s, grid->column_s, grid->columns };
}

static void draw_sums(struct svg *svg, const struct darshan_grid *grid, struct window window)
{
    const struct timeline bins = bins_of(grid);
    const double read = grid->read.total_bytes, written = grid->write.total_bytes;
    const double *reads = grid->read.rates, *writes = grid->write.rates;
    const bool is_partial = grid->caveats & DARSHAN_BIT(DARSHAN_CAVEAT_PARTIAL);
    const char *remark =
        arena_printf(svg->arena, "%s%s read, %s written", is_partial ? "at least " : "",
                     human_bytes(read).text, human_bytes(written).text);
    struct panel panel = panel_over_time(svg, "All ranks", remark, 90, window);
    panel.y_axis = axis_from_zero(
        fmax(largest_of(reads, bins.count), largest_of(writes, bins.count)), AXIS_BYTES_PER_S);
    panel_grid(&panel);
    panel_gaps(&panel, &bins, reads);
    panel_gaps(&panel, &bins, writes);
    if (written > 0 || read == 0)
        panel_area(&panel, &bins, writes, SVG_VERMILION, 0.85);
    if (read > 0)
        panel_line(&panel, &bins, reads, SVG_BLUE);

    const struct legend_key keys[] = {
        { read > 0 ? "read" : NULL, SVG_BLUE, 1, .is_line = true },
        { written > 0 ? "written" : NULL, SVG_VERMILION, 0.85 },
    };
    svg_legend(svg, keys, COUNT_OF(keys));
}

static bool is_all_zero(const struct heat *heat)
{
    for (size_t i = 0; i < heat->rows * heat->bins.count; i++)
        if (heat->cells[i] != 0)
            return false;
    return true;
}

static void draw_ranks(struct svg *svg, const struct darshan_grid *grid, struct window window)
{
    static const char *const titles[] = { "Read, by rank", "Written, by rank" };
    const char *const *labels = rank_labels(svg->arena, grid->rows, grid->ranks_per_row);
    const struct heat heats[] = { { bins_of(grid), grid->rows, grid->read.peaks, labels },
                                  { bins_of(grid), grid->rows, grid->write.peaks, labels } };
    struct heat_scale scale = { 0 };
    heat_scale_fit(&scale, &heats[0]);
    heat_scale_fit(&scale, &heats[1]);

    /* A direction without a byte would be a blank panel, and the sums above already show that. */
    const bool shows[] = { !is_all_zero(&heats[0]), !is_all_zero(&heats[1]) || !scale.is_set };
    for (size_t i = 0; i < COUNT_OF(heats); i++) {
        if (!shows[i])
            continue;
        const struct panel panel =
            panel_over_time(svg, titles[i], NULL, heat_height(grid->rows), window);
        heat_draw(&panel, &heats[i], scale);
        if (i == 1 || !shows[1])
            panel_label_x_axis(&panel);
    }
    heat_legend(svg, scale);
}

static void put_captions(struct svg *svg, const struct darshan_job *job,
                         const struct darshan_grid *grid, const char *layer)
{
    svg_caption(svg, layer ? arena_printf(svg->arena, "The bytes are those of the %s layer.", layer)
                           : "The bytes are those that reached the file system, below any library "
                             "such as MPI-IO.");
    struct out text = out_to_memory(svg->arena);
    out_printf(&text, "%s A column is %s.",
               ranks_text(svg->arena, job, grid->rank_count, grid->logs),
               human_duration(grid->column_s).text);
    if (grid->ranks_per_row > 1)
        out_printf(&text, " A row shows the busiest of %" PRId64 " ranks.", grid->ranks_per_row);
    if (grid->traced_logs)
        out_printf(&text, " %s drawn from the DXT trace%s, for want of a heatmap record.",
                   grid->traced_logs == grid->logs ? "It is" : "Some logs are",
                   layer ? "" : " of POSIX calls");
    svg_caption(svg, out_contents(&text).data);

    for (size_t i = 0; i < DARSHAN_CAVEAT_COUNT; i++)
        if (grid->caveats & DARSHAN_BIT(i))
            svg_caption(svg, arena_printf(svg->arena, "Caution: %s.", darshan_caveats[i].meaning));
}

struct svg *ranks_picture(const struct darshan_job *job, struct error *err)
{
    struct arena *arena = job->req->arena;
    const char *title = arena_printf(arena, "Job %s: I/O by rank", job->id), *layer;
    struct darshan_grid grid;
    const int found = load_grid(job, &grid, &layer, err);
    if (found <= 0)
        return found < 0 ? NULL
                         : svg_new(arena, "ranks", title,
                                   "The log has no heatmap bins and no traced requests.");

    const double end_s = grid.start_s + grid.column_s * (double)grid.columns;
    if (!(grid.start_s >= 0 && end_s < LATEST_TIME_S)) {
        error_set(err, EIO, "the heatmap of job %s has impossible times", job->id);
        return NULL;
    }
    const struct window window = { (int64_t)floor(grid.start_s), (int64_t)ceil(end_s) };
    struct svg *svg = svg_new(arena, "ranks", title, window_text(arena, window));
    draw_sums(svg, &grid, window);
    draw_ranks(svg, &grid, window);
    put_captions(svg, job, &grid, layer);
    return svg;
}

static int heatmap_svg(struct view *view, struct out *out, struct error *err)
{
    struct darshan_job job;
    struct svg *svg = darshan_view_job(view, &job, err) < 0 ? NULL : ranks_picture(&job, err);
    return svg ? svg_finish(svg, out, err) : -1;
}

const struct route rank_picture_routes[] = {
    { DARSHAN_FOLDER "heatmap.svg", "a picture of each rank's I/O over time",
      .exists = darshan_view_exists, .text = heatmap_svg, .variant = DARSHAN_GRID_MODULES },
    { 0 },
};
