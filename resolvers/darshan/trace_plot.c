/* The logs are read three times: for the time axis and the heaviest file, then for that file's
 * size, and then to fill the grids. */
#include "resolvers/darshan/trace_plot.h"

#include "resolvers/analysis/tally.h"

#define SHORTEST_AXIS_S 1e-6
#define ZOOM_BELOW 0.25 /* of the time axis */

/* Counting rectangles. Each is noted at its four corners, and running sums then give every cell. */

enum plane {
    PLANE_READS,
    PLANE_WRITES,
    PLANE_STARTS,
    PLANE_COUNT,
};

struct counts {
    struct trace_grid *grid;
    int64_t (*corners)[PLANE_COUNT]; /* a row and a column more than the grid; NULL while empty */
};

/* The cells from `first` up to `end`. */
struct cell_range {
    size_t first, end;
};

/* At least one cell, however short the stretch. */
static struct cell_range range_of(const struct trace_scale *scale, double from, double to)
{
    const double cells = (double)scale->cells, length = scale->high - scale->low;
    const double first = (from - scale->low) * cells / length;
    const double end = ceil((to - scale->low) * cells / length);
    const size_t at = (size_t)MIN(MAX(first, 0), cells - 1);
    return (struct cell_range){ at, (size_t)MIN(MAX(end, (double)at + 1), cells) };
}

static void add_rectangle(struct counts *counts, enum plane plane, struct cell_range x,
                          struct cell_range y)
{
    const size_t stride = counts->grid->x.cells + 1;
    counts->corners[y.first * stride + x.first][plane]++;
    counts->corners[y.first * stride + x.end][plane]--;
    counts->corners[y.end * stride + x.first][plane]--;
    counts->corners[y.end * stride + x.end][plane]++;
}

static void count_request(struct arena *arena, struct counts *counts, bool is_write,
                          struct cell_range x, struct cell_range y)
{
    if (!counts->corners)
        counts->corners =
            arena_alloc(arena, (counts->grid->x.cells + 1) * (counts->grid->y.cells + 1),
                        sizeof *counts->corners);
    add_rectangle(counts, is_write ? PLANE_WRITES : PLANE_READS, x, y);
    add_rectangle(counts, PLANE_STARTS, (struct cell_range){ x.first, x.first + 1 }, y);
}

/* Fills in the grid, and says whether several requests begin in one of its cells. */
static bool finish_grid(struct arena *arena, const struct counts *counts)
{
    static const uint8_t flags[PLANE_COUNT] = { TRACE_READ, TRACE_WRITE, TRACE_START };
    struct trace_grid *grid = counts->grid;
    const size_t columns = grid->x.cells, stride = columns + 1;
    bool is_merged = false;
    grid->cells = arena_array(arena, uint8_t, grid->y.cells * columns);
    for (size_t y = 0; y < grid->y.cells; y++) {
        int64_t sums[PLANE_COUNT] = { 0 };
        for (size_t x = 0, at = y * stride; x < columns; x++, at++) {
            for (size_t plane = 0; plane < PLANE_COUNT; plane++) {
                counts->corners[at + stride][plane] += counts->corners[at][plane];
                sums[plane] += counts->corners[at][plane];
                if (sums[plane])
                    grid->cells[y * columns + x] |= flags[plane];
            }
            is_merged |= sums[PLANE_STARTS] > 1;
        }
    }
    return is_merged;
}

/* Going through the logs. */

struct loader {
    const struct darshan_job *job;
    struct trace_plot *plot;
    struct arena *scratch;
    struct tally *file_bytes[TRACE_LAYER_COUNT];
    uint64_t file; /* the heaviest */
    double file_size;
    struct trace_scale file_time;
    struct counts counts[TRACE_LAYER_COUNT][TRACE_VIEW_COUNT];

    darshan_request_visit *visit; /* of this pass */
    size_t layer;
    double delay_s;  /* of this log's start */
    bool lacks_name; /* this log has the heaviest file, whose name is not yet known */
};

static int visit_log(void *context, const struct darshan_part *part, struct error *err)
{
    struct loader *loader = context;
    struct trace_plot *plot = loader->plot;
    if (plot->logs++ == 0)
        plot->start_s = part->interval.start_s;
    loader->delay_s = part->interval.start_s - plot->start_s;
    loader->lacks_name = false;
    for (loader->layer = 0; loader->layer < TRACE_LAYER_COUNT; loader->layer++) {
        struct trace_layer *layer = &plot->layers[loader->layer];
        if (darshan_each_request(part->log, layer->module, loader->visit, loader, &layer->caveats,
                                 err) < 0)
            return -1;
    }
    plot->rank_count += MAX(part->log->nprocs, 1);
    if (!loader->lacks_name)
        return 0;
    return darshan_name_find(part->log, loader->job->req->arena, loader->file, &plot->file, err);
}

static int make_pass(struct loader *loader, darshan_request_visit *visit, struct error *err)
{
    loader->visit = visit;
    loader->plot->logs = 0;
    loader->plot->rank_count = 0;
    return darshan_job_each(loader->job, DARSHAN_DXT_MODULES, visit_log, loader, err);
}

static void add_to_totals(struct trace_totals *totals, const struct darshan_request *request)
{
    *(request->is_write ? &totals->writes : &totals->reads) += 1;
    *(request->is_write ? &totals->write_bytes : &totals->read_bytes) += (double)request->bytes;
}

static void widen(struct trace_scale *time, double delay_s, const struct darshan_request *request)
{
    time->low = MIN(time->low, delay_s + request->start_s);
    time->high = MAX(time->high, delay_s + request->end_s);
}

static void measure_all(void *context, const struct darshan_request *request)
{
    struct loader *loader = context;
    struct trace_plot *plot = loader->plot;
    plot->has_requests = true;
    widen(&plot->time, loader->delay_s, request);
    add_to_totals(&plot->layers[loader->layer].all, request);
    tally_add(loader->file_bytes[loader->layer], request->file, (double)request->bytes);
}

/* Either layer may have lost records, so a file weighs as much as the layer with more says. */
static void choose_file(struct loader *loader)
{
    double most = -1;
    loader->plot->is_file_certain = true;
    for (size_t layer = 0; layer < TRACE_LAYER_COUNT; layer++) {
        struct tally_entry top;
        loader->plot->is_file_certain &= tally_is_exact(loader->file_bytes[layer]);
        if (tally_top(loader->file_bytes[layer], &top, 1) && top.sum > most) {
            loader->file = top.key;
            most = top.sum;
        }
    }
}

static double end_of(const struct darshan_request *request)
{
    return (double)request->offset + (double)request->bytes;
}

static void measure_file(void *context, const struct darshan_request *request)
{
    struct loader *loader = context;
    struct trace_layer *layer = &loader->plot->layers[loader->layer];
    if (request->file != loader->file)
        return;
    loader->lacks_name = !loader->plot->file;
    widen(&loader->file_time, loader->delay_s, request);
    add_to_totals(&layer->of_file, request);
    if (request->offset == MISSING)
        layer->without_offset++;
    else
        loader->file_size = MAX(loader->file_size, end_of(request));
}

/* Returns the length of the axis, which it makes long enough for its ticks to differ. */
static double settle(struct trace_scale *time)
{
    time->high = fmax(time->high, time->low + fmax(SHORTEST_AXIS_S, fabs(time->low) * 1e-8));
    return time->high - time->low;
}

static void lay_out(struct loader *loader, const struct trace_query *query)
{
    struct trace_plot *plot = loader->plot;
    plot->is_file_zoomed = settle(&loader->file_time) < ZOOM_BELOW * settle(&plot->time);
    const struct trace_scale file_time = plot->is_file_zoomed ? loader->file_time : plot->time;
    plot->ranks_per_row = (plot->rank_count - 1) / (int64_t)query->max_rank_rows + 1;
    const int64_t rows = (plot->rank_count - 1) / plot->ranks_per_row + 1;
    const struct trace_scale ranks = { 0, (double)(rows * plot->ranks_per_row), (size_t)rows };
    const double size = fmax(loader->file_size, 1);

    for (size_t layer = 0; layer < TRACE_LAYER_COUNT; layer++) {
        struct trace_grid *grids = plot->layers[layer].grids;
        grids[TRACE_RANK_BY_TIME] = (struct trace_grid){ plot->time, ranks };
        grids[TRACE_OFFSET_BY_TIME] =
            (struct trace_grid){ file_time, { 0, size, query->offset_rows } };
        grids[TRACE_RANK_BY_OFFSET] = (struct trace_grid){ { 0, size, query->columns }, ranks };
        for (size_t view = 0; view < TRACE_VIEW_COUNT; view++)
            loader->counts[layer][view].grid = &grids[view];
    }
}

static void place(void *context, const struct darshan_request *request)
{
    struct loader *loader = context;
    const struct trace_plot *plot = loader->plot;
    const struct trace_grid *grids = plot->layers[loader->layer].grids;
    struct counts *counts = loader->counts[loader->layer];
    const double rank = (double)(plot->rank_count + request->rank);
    const struct cell_range row = range_of(&grids[TRACE_RANK_BY_TIME].y, rank, rank);
    const double start_s = loader->delay_s + request->start_s;
    const double end_s = loader->delay_s + request->end_s;
    count_request(loader->scratch, &counts[TRACE_RANK_BY_TIME], request->is_write,
                  range_of(&grids[TRACE_RANK_BY_TIME].x, start_s, end_s), row);
    if (request->file != loader->file || request->offset == MISSING)
        return;

    const double from = (double)request->offset, to = end_of(request);
    count_request(loader->scratch, &counts[TRACE_OFFSET_BY_TIME], request->is_write,
                  range_of(&grids[TRACE_OFFSET_BY_TIME].x, start_s, end_s),
                  range_of(&grids[TRACE_OFFSET_BY_TIME].y, from, to));
    count_request(loader->scratch, &counts[TRACE_RANK_BY_OFFSET], request->is_write,
                  range_of(&grids[TRACE_RANK_BY_OFFSET].x, from, to), row);
}

int trace_plot_load(const struct darshan_job *job, const struct trace_query *query,
                    struct trace_plot *plot, struct error *err)
{
    *plot = (struct trace_plot){
        .time = { INFINITY, -INFINITY, query->columns },
        .layers = { { DARSHAN_DXT_MPIIO, "MPI-IO" }, { DARSHAN_DXT_POSIX, "POSIX" } },
    };
    AUTO_ARENA struct arena scratch = { 0 };
    struct loader loader = {
        job, plot, &scratch, { tally_new(&scratch), tally_new(&scratch) }, .file_time = plot->time
    };
    if (make_pass(&loader, measure_all, err) < 0)
        return -1;
    if (!plot->has_requests)
        return 0;
    choose_file(&loader);
    if (make_pass(&loader, measure_file, err) < 0)
        return -1;
    lay_out(&loader, query);
    if (make_pass(&loader, place, err) < 0)
        return -1;

    for (size_t layer = 0; layer < TRACE_LAYER_COUNT; layer++)
        for (size_t view = 0; view < TRACE_VIEW_COUNT; view++)
            if (loader.counts[layer][view].corners)
                plot->is_merged |= finish_grid(job->req->arena, &loader.counts[layer][view]);
    return 0;
}
