#include "resolvers/darshan/heatmap.h"

#include <math.h>

/* The logs are read twice: to find the grid's extent, and then to fill it. */
struct pass {
    struct darshan_grid *grid;
    const char *layer;
    void (*take)(struct pass *pass, const struct darshan_record *record);

    const struct darshan_part *part;
    struct darshan_names names;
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

static void measure(struct pass *pass, const struct darshan_record *record)
{
    const struct darshan_heatmap *map = &record->heatmap;
    const double start_s = pass->part->interval.start_s;
    pass->grid->start_s = fmin(pass->grid->start_s, start_s);
    pass->grid->caveats |= pass->part->log->regions[DARSHAN_HEATMAP].caveats;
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

static void fill(struct pass *pass, const struct darshan_record *record)
{
    const struct darshan_grid *grid = pass->grid;
    const struct darshan_heatmap *map = &record->heatmap;
    const int64_t rank = MAX(MIN(record->rank, pass->part->log->nprocs - 1), 0);
    const size_t row = (size_t)((pass->ranks_before + rank) / grid->ranks_per_row);
    const size_t at = MIN(row, grid->rows - 1) * grid->columns;
    const double delay = fmax(pass->part->interval.start_s - grid->start_s, 0) / grid->column_s;
    const double width = map->bin_width_s / grid->column_s;
    for (size_t i = 0; i < map->bin_count; i++) {
        const double from = delay + (double)i * width;
        spread(grid->read_bytes + at, grid->columns, from, width, map->read_bytes[i]);
        spread(grid->write_bytes + at, grid->columns, from, width, map->write_bytes[i]);
        raise_peaks(grid->read_peaks + at, grid->columns, from, width,
                    (double)map->read_bytes[i] / map->bin_width_s);
        raise_peaks(grid->write_peaks + at, grid->columns, from, width,
                    (double)map->write_bytes[i] / map->bin_width_s);
    }
}

static int visit_record(void *context, const struct darshan_record *record,
                        UNUSED struct error *err)
{
    struct pass *pass = context;
    if (record->heatmap.bin_count > 0 && is_wanted(pass, record))
        pass->take(pass, record);
    return 0;
}

static int visit_log(void *context, const struct darshan_part *part, struct error *err)
{
    struct pass *pass = context;
    pass->part = part;
    if (darshan_names_load(part->log, part->arena, &pass->names, err) < 0 ||
        darshan_each(part->log, DARSHAN_HEATMAP, visit_record, pass, err) < 0)
        return -1;
    pass->ranks_before += MAX(part->log->nprocs, 1);
    return 0;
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
    grid->read_bytes = arena_array(arena, double, grid->rows * grid->columns);
    grid->write_bytes = arena_array(arena, double, grid->rows * grid->columns);
    grid->read_peaks = arena_array(arena, double, grid->rows * grid->columns);
    grid->write_peaks = arena_array(arena, double, grid->rows * grid->columns);
}

int darshan_job_heatmap(const struct darshan_job *job, const char *layer, size_t max_rows,
                        size_t max_columns, struct darshan_grid *grid, struct error *err)
{
    *grid = (struct darshan_grid){ .start_s = NAN };
    struct pass pass = { grid, layer, measure, .end_s = NAN, .finest_s = NAN };
    if (darshan_job_each(job, DARSHAN_BIT(DARSHAN_HEATMAP), visit_log, &pass, err) < 0)
        return -1;
    if (isnan(grid->start_s))
        return 0;
    lay_out(job->req->arena, &pass, max_rows, max_columns);
    pass = (struct pass){ grid, layer, fill };
    return darshan_job_each(job, DARSHAN_BIT(DARSHAN_HEATMAP), visit_log, &pass, err) < 0 ? -1 : 1;
}
