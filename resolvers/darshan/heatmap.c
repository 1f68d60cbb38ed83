#include "resolvers/darshan/heatmap.h"

#include <math.h>

/* A trace gets the bins that Darshan's own heatmap would have had. */
#define FIRST_BIN_S 0.1
#define MAX_BINS 200

/* The logs are read twice: to find the grid's extent, and then to fill it. */
struct pass {
    struct darshan_grid *grid;
    const char *layer;
    void (*take)(struct pass *pass, int64_t rank, const struct darshan_heatmap *map);

    const struct darshan_part *part;
    struct darshan_names names;
    bool has_bins;        /* this log */
    int64_t ranks_before; /* in earlier logs */
    double end_s, finest_s;
};

const char *darshan_heatmap_layer(const struct darshan_names *names, uint64_t id)
{
    static const char prefix[] = "heatmap:";
    const char *name = darshan_name(names, id);
    return slice_starts(slice_of(name), prefix) ? name + strlen(prefix) : name;
}

static bool is_wanted(const struct pass *pass, const struct darshan_record *record)
{
    const struct slice layer = slice_of(darshan_heatmap_layer(&pass->names, record->id));
    if (pass->layer)
        return slice_is(layer, pass->layer);
    return slice_is(layer, "POSIX") || slice_is(layer, "STDIO") || slice_is(layer, "DFS");
}

static void measure(struct pass *pass, UNUSED int64_t rank, const struct darshan_heatmap *map)
{
    const double start_s = pass->part->interval.start_s;
    pass->grid->start_s = fmin(pass->grid->start_s, start_s);
    pass->end_s = fmax(pass->end_s, start_s + (double)map->bin_count * map->bin_width_s);
    pass->finest_s = fmin(pass->finest_s, map->bin_width_s);
}

/* `from` and `width` are in columns. */
static void spread(double *row, size_t columns, double from, double width, int64_t bytes)
{
    double left = 1;
    for (size_t i = (size_t)fmin(from + 1e-6, (double)(columns - 1)); bytes && left > 0; i++) {
        const double fits = ((double)(i + 1) - fmax(from, (double)i)) / width;
        const double share = i + 1 == columns || fits > left - 1e-6 ? left : fits;
        row[i] += bytes < 0 ? (double)NAN : share * (double)bytes;
        left -= share;
    }
}

static void raise_peaks(double *row, size_t columns, double from, double width, double rate)
{
    const size_t last = (size_t)fmin(fmax(from + width - 1e-6, from), (double)(columns - 1));
    for (size_t i = MIN((size_t)fmin(from + 1e-6, (double)columns), last); i <= last; i++)
        if (rate < 0 || rate > row[i])
            row[i] = rate < 0 ? (double)NAN : rate;
}

static void add_bin(const struct darshan_grid *grid, const struct darshan_grid_flow *flow,
                    size_t row, double from, double width_s, int64_t bytes)
{
    const double width = width_s / grid->column_s;
    if (bytes == 0)
        return;
    spread(flow->bytes + row * grid->columns, grid->columns, from, width, bytes);
    raise_peaks(flow->peaks + row * grid->columns, grid->columns, from, width,
                (double)bytes / width_s);
}

static void fill(struct pass *pass, int64_t rank, const struct darshan_heatmap *map)
{
    const struct darshan_grid *grid = pass->grid;
    const size_t row =
        MIN((size_t)((pass->ranks_before + rank) / grid->ranks_per_row), grid->rows - 1);
    const double delay = fmax(pass->part->interval.start_s - grid->start_s, 0) / grid->column_s;
    const double width = map->bin_width_s / grid->column_s;
    for (size_t i = 0; i < map->bin_count; i++) {
        const double from = delay + (double)i * width;
        add_bin(grid, &grid->read, row, from, map->bin_width_s, map->read_bytes[i]);
        add_bin(grid, &grid->write, row, from, map->bin_width_s, map->write_bytes[i]);
    }
}

static int visit_record(void *context, const struct darshan_record *record,
                        UNUSED struct error *err)
{
    struct pass *pass = context;
    if (record->heatmap.bin_count > 0 && is_wanted(pass, record)) {
        pass->has_bins = true;
        pass->take(pass, darshan_own_rank(pass->part->log, record), &record->heatmap);
    }
    return 0;
}

/* Makes a heatmap record of each rank's traced requests, which follow each other in a log. */
struct binner {
    struct pass *pass;
    int64_t rank; /* MISSING before the first request */
    size_t bin_count;
    double bin_s;
    double bytes[2][MAX_BINS]; /* by `is_write` */
};

/* Each bin's fraction of a byte goes to the next, so that the sum is kept. */
static void round_bins(const double *bytes, size_t count, int64_t *bins)
{
    double carried = 0;
    for (size_t i = 0; i < count; i++) {
        bins[i] = bytes[i] < 9e18 ? (int64_t)(bytes[i] + carried + 0.5) : -1;
        carried = bins[i] < 0 ? 0 : bytes[i] + carried - (double)bins[i];
    }
}

static void end_rank(struct binner *binner)
{
    if (binner->rank == MISSING)
        return;
    int64_t reads[MAX_BINS], writes[MAX_BINS];
    round_bins(binner->bytes[false], binner->bin_count, reads);
    round_bins(binner->bytes[true], binner->bin_count, writes);
    memset(binner->bytes, 0, sizeof binner->bytes);
    binner->pass->has_bins = true;
    binner->pass->take(
        binner->pass, binner->rank,
        &(struct darshan_heatmap){ binner->bin_s, binner->bin_count, reads, writes });
}

static void bin_request(void *context, const struct darshan_request *request)
{
    struct binner *binner = context;
    if (request->rank != binner->rank)
        end_rank(binner);
    binner->rank = request->rank;
    spread(binner->bytes[request->is_write], binner->bin_count, request->start_s / binner->bin_s,
           MAX((request->end_s - request->start_s) / binner->bin_s, 1e-9), request->bytes);
}

static int bin_trace(struct pass *pass, enum darshan_module module, struct error *err)
{
    const struct darshan_part *part = pass->part;
    const double run_s = fmax(part->log->run_time_s, part->interval.end_s - part->interval.start_s);
    struct binner binner = { pass, MISSING, .bin_s = FIRST_BIN_S };
    while (binner.bin_s * MAX_BINS < run_s)
        binner.bin_s *= 2;
    binner.bin_count = (size_t)fmin(fmax(ceil(run_s / binner.bin_s), 1), MAX_BINS);
    if (darshan_each_request(part->log, module, bin_request, &binner, &pass->grid->caveats, err) <
        0)
        return -1;
    end_rank(&binner);
    pass->grid->traced_logs += pass->has_bins;
    return 0;
}

static int visit_log(void *context, const struct darshan_part *part, struct error *err)
{
    struct pass *pass = context;
    const struct darshan_log *log = part->log;
    pass->part = part;
    pass->has_bins = false;
    if (darshan_has(log, DARSHAN_HEATMAP) &&
        (darshan_names_load(log, part->arena, &pass->names, err) < 0 ||
         darshan_each(log, DARSHAN_HEATMAP, visit_record, pass, err) < 0))
        return -1;

    const bool is_posix = !pass->layer || strcmp(pass->layer, "POSIX") == 0;
    if (!pass->has_bins && (is_posix || strcmp(pass->layer, "MPIIO") == 0) &&
        bin_trace(pass, is_posix ? DARSHAN_DXT_POSIX : DARSHAN_DXT_MPIIO, err) < 0)
        return -1;
    pass->grid->caveats |= log->regions[DARSHAN_HEATMAP].caveats;
    pass->grid->logs++;
    pass->ranks_before += MAX(log->nprocs, 1);
    return 0;
}

static int make_pass(const struct darshan_job *job, struct pass *pass, struct error *err)
{
    pass->grid->logs = pass->grid->traced_logs = 0;
    return darshan_job_each(job, DARSHAN_GRID_MODULES, visit_log, pass, err);
}

static struct darshan_grid_flow new_flow(struct arena *arena, const struct darshan_grid *grid)
{
    return (struct darshan_grid_flow){ arena_array(arena, double, grid->rows * grid->columns),
                                       arena_array(arena, double, grid->rows * grid->columns),
                                       arena_array(arena, double, grid->columns) };
}

static void lay_out(struct arena *arena, const struct pass *measured, size_t max_rows,
                    size_t max_columns)
{
    struct darshan_grid *grid = measured->grid;
    grid->rank_count = measured->ranks_before;
    grid->ranks_per_row = (grid->rank_count - 1) / (int64_t)max_rows + 1;
    grid->rows = (size_t)((grid->rank_count - 1) / grid->ranks_per_row + 1);

    /* A whole number of the finest bins to a column, so that one log's bins are never split. */
    const double bins =
        fmax(ceil((measured->end_s - grid->start_s) / measured->finest_s - 1e-3), 1);
    const double bins_per_column = ceil(bins / (double)max_columns);
    grid->column_s = bins_per_column * measured->finest_s;
    grid->columns = MIN((size_t)ceil(bins / bins_per_column), max_columns);
    grid->read = new_flow(arena, grid);
    grid->write = new_flow(arena, grid);
}

static void add_up(const struct darshan_grid *grid, struct darshan_grid_flow *flow)
{
    for (size_t i = 0; i < grid->rows * grid->columns; i++) {
        flow->rates[i % grid->columns] += flow->bytes[i] / grid->column_s;
        flow->total_bytes += isnan(flow->bytes[i]) ? 0 : flow->bytes[i];
    }
}

/* Where neither direction has anything, the missing records may have had. */
static void doubt_zeroes(double *reads, double *writes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (reads[i] == 0 && writes[i] == 0)
            reads[i] = writes[i] = NAN;
}

int darshan_job_heatmap(const struct darshan_job *job, const char *layer, size_t max_rows,
                        size_t max_columns, struct darshan_grid *grid, struct error *err)
{
    *grid = (struct darshan_grid){ .start_s = NAN };
    struct pass pass = { grid, layer, measure, .end_s = NAN, .finest_s = NAN };
    if (make_pass(job, &pass, err) < 0)
        return -1;
    if (isnan(grid->start_s))
        return 0;
    lay_out(job->req->arena, &pass, max_rows, max_columns);
    pass = (struct pass){ grid, layer, fill };
    if (make_pass(job, &pass, err) < 0)
        return -1;
    add_up(grid, &grid->read);
    add_up(grid, &grid->write);
    if (grid->caveats & DARSHAN_BIT(DARSHAN_CAVEAT_PARTIAL)) {
        doubt_zeroes(grid->read.peaks, grid->write.peaks, grid->rows * grid->columns);
        doubt_zeroes(grid->read.rates, grid->write.rates, grid->columns);
    }
    return 1;
}
