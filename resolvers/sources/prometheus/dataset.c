#include "resolvers/sources/prometheus/dataset.h"

#include "common/grid.h"
#include "connectors/prometheus.h"
#include "resolvers/analysis/scrapes.h"

#include <inttypes.h>
#include <math.h>

/* So many samples with no two close together are a slow scrape, not a run of failed ones. */
#define TELLING_SAMPLES 10

/* What the series of one column add up to in one row. */
struct cell {
    double sum;
    uint32_t count;
    bool is_spoilt; /* a series has a gap here, so the sum would be too small */
};

struct column {
    const char *name;
    struct cell *cells[2]; /* of the metric, and of the one to subtract */
};

struct sheet {
    const struct mapping *mapping;
    struct arena *arena;
    struct scrape_rows rows; /* its cells are those of the series in hand */
    size_t side;             /* which of a column's cells are being filled */

    struct map by_name;
    VEC(struct column) columns;
    size_t first_row, end_row; /* that lie among the samples */
    int64_t spacing_ms;        /* the least in any series */
    size_t most_samples;
};

static int name_column(const struct sheet *sheet, const struct prometheus_samples *samples,
                       const char **name, struct error *err)
{
    const struct names *labels = &sheet->mapping->columns;
    struct names parts = { 0 };
    for (size_t i = 0; i < labels->count; i++) {
        const char *part = prometheus_label(samples, labels->items[i]);
        if (!part)
            return fail(err, EIO, "a series for %s has no label '%s' to name its column",
                        series_datasets[sheet->mapping->id].path, labels->items[i]);
        names_add(sheet->arena, &parts, part);
    }
    *name = names_join(sheet->arena, &parts, ":");
    return 0;
}

static struct cell *cells_for(struct sheet *sheet, const char *name, struct error *err)
{
    const size_t at =
        map_intern(sheet->arena, &sheet->by_name, slice_of(name), sheet->columns.count);
    if (at == SERIES_MAX_COLUMNS) {
        error_set(err, EFBIG, "%s has over %d columns; narrow its labels",
                  series_datasets[sheet->mapping->id].path, SERIES_MAX_COLUMNS);
        return NULL;
    }
    if (at == sheet->columns.count)
        vec_push(sheet->arena, &sheet->columns)->name = name;
    struct cell **cells = &sheet->columns.items[at].cells[sheet->side];
    if (!*cells)
        *cells = arena_array(sheet->arena, struct cell, sheet->rows.count);
    return *cells;
}

static void make_rows(const struct sheet *sheet, const struct scrapes *scrapes)
{
    static const enum scrapes_reduction by_kind[] = {
        [SERIES_COUNT] = SCRAPES_SUM, [SERIES_RATE] = SCRAPES_MEAN, [SERIES_GAUGE] = SCRAPES_FIRST
    };
    if (sheet->mapping->is_counter)
        scrapes_growth(scrapes, &sheet->rows);
    else
        scrapes_reduce(scrapes, &sheet->rows, by_kind[series_datasets[sheet->mapping->id].kind]);
}

/* The row that covers `at_ms`, or the nearest end of the sheet. */
static size_t row_at(const struct scrape_rows *rows, int64_t at_ms)
{
    return MIN((size_t)(MAX(at_ms - rows->start_ms, 0) / rows->step_ms), rows->count);
}

static void add_rows(struct sheet *sheet, const struct scrapes *scrapes, struct cell *cells)
{
    /* A counter tells only of the rows that lie wholly between its first sample and its last. */
    const struct scrape_rows *rows = &sheet->rows;
    const bool is_counter = sheet->mapping->is_counter;
    const size_t first = row_at(rows, scrapes->at_ms[0] + (is_counter ? rows->step_ms - 1 : 0));
    const size_t end =
        row_at(rows, scrapes->at_ms[scrapes->count - 1] + (is_counter ? 0 : rows->step_ms));
    for (size_t row = first; row < end; row++) {
        struct cell *cell = &cells[row];
        if (isnan(rows->cells[row])) {
            cell->is_spoilt = true;
        } else if (!cell->count || sheet->mapping->combine != COMBINE_ANY) {
            cell->sum += rows->cells[row];
            cell->count++;
        }
        sheet->first_row = MIN(sheet->first_row, row);
        sheet->end_row = MAX(sheet->end_row, row + 1);
    }
}

static int take_series(void *context, const struct prometheus_samples *samples, struct error *err)
{
    struct sheet *sheet = context;
    const char *name;
    if (name_column(sheet, samples, &name, err) < 0)
        return -1;
    struct cell *cells = cells_for(sheet, name, err);
    if (!cells)
        return -1;
    const struct scrapes scrapes = { samples->count, samples->at_ms, samples->values };
    make_rows(sheet, &scrapes);
    add_rows(sheet, &scrapes, cells);
    sheet->spacing_ms = MIN(sheet->spacing_ms, scrapes_spacing_ms(&scrapes));
    sheet->most_samples = MAX(sheet->most_samples, scrapes.count);
    return 0;
}

static double combined(const struct mapping *mapping, const struct cell *cells, size_t row)
{
    if (!cells || !cells[row].count || (mapping->combine == COMBINE_SUM && cells[row].is_spoilt))
        return (double)NAN;
    return mapping->combine == COMBINE_MEAN ? cells[row].sum / cells[row].count : cells[row].sum;
}

static double cell_at(const struct sheet *sheet, const struct column *column, size_t row)
{
    const struct mapping *mapping = sheet->mapping;
    double value = combined(mapping, column->cells[0], row);
    if (mapping->minus)
        value -= combined(mapping, column->cells[1], row);
    if (mapping->is_counter && series_datasets[mapping->id].kind != SERIES_COUNT)
        value /= (double)sheet->rows.step_ms / 1000;
    value = value * mapping->scale + mapping->offset;
    return isfinite(value) ? value : (double)NAN;
}

static int compare_columns(const void *a, const void *b)
{
    return strcmp(((const struct column *)a)->name, ((const struct column *)b)->name);
}

static int put_sheet(struct sheet *sheet, struct series_builder *builder, struct error *err)
{
    const int64_t start_s = sheet->rows.start_ms / 1000, step_s = sheet->rows.step_ms / 1000;
    if (sheet->first_row >= sheet->end_row)
        return 0;

    /* Targets are numbered in hexadecimal, which the natural order would shuffle. */
    vec_sort(&sheet->columns, compare_columns);
    builder->sorts_columns = !sheet->mapping->target_kind;
    vec_each(const struct column, column, &sheet->columns) {
        struct series_column *to =
            series_builder_column(builder, sheet->mapping->id, step_s, slice_of(column->name), err);
        if (!to)
            return -1;
        for (size_t row = sheet->first_row; row < sheet->end_row; row++)
            series_put(to, start_s + (int64_t)row * step_s, cell_at(sheet, column, row));
    }
    return 0;
}

static int read_sheet(struct request *req, const struct site *site, struct window rows,
                      struct sheet *sheet, struct error *err)
{
    const int64_t margin_s = scrapes_max_spacing_ms(site->step_ms) / 1000 + 1;
    const struct window wide = { rows.start_s - margin_s, rows.end_s + margin_s };
    struct http *http = site_open(req, site, wide.end_s, err);
    if (!http)
        return -1;
    const char *metrics[] = { sheet->mapping->metric, sheet->mapping->minus };
    for (sheet->side = 0; sheet->side < COUNT_OF(metrics) && metrics[sheet->side]; sheet->side++) {
        const char *selector = site_selector(req->config, site, sheet->mapping,
                                             metrics[sheet->side], NULL, sheet->arena);
        if (prometheus_read(http, selector, wide, take_series, sheet, err) < 0)
            return -1;
    }

    /* Every row would be missing, and nothing would say why. */
    if (sheet->mapping->is_counter && sheet->most_samples >= TELLING_SAMPLES &&
        sheet->spacing_ms > scrapes_max_spacing_ms(site->step_ms))
        return fail(err, EIO,
                    "prometheus_servers.%s: samples are %" PRId64 " s apart, but \"step\" is "
                    "%" PRId64 " s; set it to the scrape interval",
                    site->name, (sheet->spacing_ms + 500) / 1000, site->step_ms / 1000);
    return 0;
}

int prometheus_fill(struct request *req, const struct site *site, const struct mapping *mapping,
                    struct series_builder *builder, struct error *err)
{
    const int64_t step_s = site->step_ms / 1000;
    const struct window all = grid_rows(builder->window, step_s);
    int64_t at_once = (all.end_s - all.start_s) / step_s;
    for (int64_t at_s = all.start_s; at_s < all.end_s;) {
        AUTO_ARENA struct arena arena = { 0 };
        const struct window rows = { at_s, MIN(at_s + at_once * step_s, all.end_s) };
        const size_t count = (size_t)((rows.end_s - rows.start_s) / step_s);
        struct sheet sheet = {
            mapping,
            &arena,
            { at_s * 1000, site->step_ms, count, arena_array(&arena, double, count) },
            .first_row = SIZE_MAX,
            .spacing_ms = INT64_MAX,
        };
        if (read_sheet(req, site, rows, &sheet, err) == 0) {
            if (put_sheet(&sheet, builder, err) < 0)
                return -1;
            at_s = rows.end_s;
        } else if (err->code == EFBIG && at_once > 1) {
            at_once = (at_once + 1) / 2;
        } else {
            return -1;
        }
    }
    return 0;
}
