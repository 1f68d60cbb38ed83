#include "resolvers/sources/prometheus/dataset.h"

#include "common/grid.h"
#include "connectors/prometheus.h"
#include "resolvers/analysis/scrapes.h"
#include "resolvers/sources/prometheus/zeros.h"

#include <inttypes.h>
#include <math.h>

/* With this many samples and no two close together, the scrape interval is long. Fewer could be a
 * run of failed scrapes. */
#define MIN_SPACING_SAMPLES 10

/* What the series of one column add up to in one row. */
struct cell {
    double sum;
    uint32_t count;
    bool has_gap; /* a series has a gap here, so the sum would be too small */
};

struct column {
    const char *name;
    struct cell *cells[2]; /* of the metric, and of the one to subtract */
};

struct table {
    const struct mapping *mapping;
    struct arena *arena;
    struct scrape_rows rows; /* its cells are those of the current series */
    size_t side;             /* which of a column's cells are being filled */

    struct map by_name;
    VEC(struct column) columns;
    size_t first_row, end_row; /* that lie among the samples */
    int64_t spacing_ms;        /* the least in any series */
    size_t most_samples;
    struct scraped_counters counters; /* kept only if zeros may be left out of them */
};

static int name_column(const struct table *table, const struct prometheus_samples *samples,
                       const char **name, struct error *err)
{
    const struct names *labels = &table->mapping->columns;
    struct names parts = { 0 };
    for (size_t i = 0; i < labels->count; i++) {
        const char *part = prometheus_label(samples, labels->items[i]);
        if (!part)
            return fail(err, EIO, "a series for %s has no label '%s' to name its column",
                        series_datasets[table->mapping->id].path, labels->items[i]);
        names_add(table->arena, &parts, part);
    }
    *name = names_join(table->arena, &parts, ":");
    return 0;
}

static struct cell *cells_for(struct table *table, const char *name, struct error *err)
{
    const size_t at =
        map_intern(table->arena, &table->by_name, slice_of(name), table->columns.count);
    if (at == SERIES_MAX_COLUMNS) {
        error_set(err, EFBIG, "%s has over %d columns; narrow its labels",
                  series_datasets[table->mapping->id].path, SERIES_MAX_COLUMNS);
        return NULL;
    }
    if (at == table->columns.count)
        vec_push(table->arena, &table->columns)->name = name;
    struct cell **cells = &table->columns.items[at].cells[table->side];
    if (!*cells)
        *cells = arena_array(table->arena, struct cell, table->rows.count);
    return *cells;
}

static void make_rows(const struct table *table, const struct scrapes *scrapes)
{
    static const enum scrapes_reduction by_kind[] = {
        [SERIES_COUNT] = SCRAPES_SUM, [SERIES_RATE] = SCRAPES_MEAN, [SERIES_GAUGE] = SCRAPES_FIRST
    };
    if (table->mapping->is_counter)
        scrapes_growth(scrapes, &table->rows);
    else
        scrapes_reduce(scrapes, &table->rows, by_kind[series_datasets[table->mapping->id].kind]);
}

/* The row that covers `at_ms`, or the nearest end of the rows. */
static size_t row_at(const struct scrape_rows *rows, int64_t at_ms)
{
    return MIN((size_t)(MAX(at_ms - rows->start_ms, 0) / rows->step_ms), rows->count);
}

/* What each count of a series stands for. A bucket holds what is over half its bound, and the
 * first holds everything up to 1. Lustre writes 1024 as 1K. */
static int find_weight(const struct mapping *mapping, const struct prometheus_samples *samples,
                       double *weight, struct error *err)
{
    *weight = 1;
    if (!mapping->bucket_label)
        return 0;
    struct slice text = slice_of(prometheus_label(samples, mapping->bucket_label));
    const double unit = slice_eat_end(&text, "K") ? KIB : slice_eat_end(&text, "M") ? MIB : 1;
    uint64_t bound;
    if (!slice_to_u64(text, &bound))
        return fail(err, EIO, "a series for %s has no number in its label '%s'",
                    series_datasets[mapping->id].path, mapping->bucket_label);
    *weight = (double)bound * unit > 1 ? (double)bound * unit * 0.75 : 0.5;
    return 0;
}

static void add_rows(struct table *table, const struct scrapes *scrapes, double weight,
                     struct cell *cells)
{
    /* A counter gives only the rows that lie wholly between its first sample and its last. */
    const struct scrape_rows *rows = &table->rows;
    const bool is_counter = table->mapping->is_counter;
    const size_t first = row_at(rows, scrapes->at_ms[0] + (is_counter ? rows->step_ms - 1 : 0));
    const size_t end =
        row_at(rows, scrapes->at_ms[scrapes->count - 1] + (is_counter ? 0 : rows->step_ms));
    for (size_t row = first; row < end; row++) {
        struct cell *cell = &cells[row];
        if (isnan(rows->cells[row])) {
            cell->has_gap = true;
        } else if (!cell->count || table->mapping->combine != COMBINE_ANY) {
            cell->sum += rows->cells[row] * weight;
            cell->count++;
        }
        table->first_row = MIN(table->first_row, row);
        table->end_row = MAX(table->end_row, row + 1);
    }
}

static int take_series(void *context, const struct prometheus_samples *samples, struct error *err)
{
    struct table *table = context;
    const char *name;
    double weight;
    if (name_column(table, samples, &name, err) < 0 ||
        find_weight(table->mapping, samples, &weight, err) < 0)
        return -1;
    struct cell *cells = cells_for(table, name, err);
    if (!cells)
        return -1;
    const struct scrapes scrapes = { samples->count, samples->at_ms, samples->values };
    make_rows(table, &scrapes);
    add_rows(table, &scrapes, weight, cells);
    table->spacing_ms = MIN(table->spacing_ms, scrapes_spacing_ms(&scrapes));
    table->most_samples = MAX(table->most_samples, scrapes.count);
    return 0;
}

static int take_and_keep(void *context, const struct prometheus_samples *samples, struct error *err)
{
    struct table *table = context;
    if (table->mapping->max_per_s > 0)
        zeros_keep(table->arena, &table->counters, samples);
    return take_series(table, samples, err);
}

static double combined(const struct mapping *mapping, const struct cell *cells, size_t row)
{
    if (!cells || !cells[row].count || (mapping->combine == COMBINE_SUM && cells[row].has_gap))
        return (double)NAN;
    return mapping->combine == COMBINE_MEAN ? cells[row].sum / cells[row].count : cells[row].sum;
}

static double cell_at(const struct table *table, const struct column *column, size_t row)
{
    const struct mapping *mapping = table->mapping;
    double value = combined(mapping, column->cells[0], row);
    if (mapping->shows_presence && !isnan(value))
        return 1;
    if (mapping->minus)
        value -= combined(mapping, column->cells[1], row);
    if (mapping->is_counter && series_datasets[mapping->id].kind != SERIES_COUNT)
        value /= (double)table->rows.step_ms / 1000;
    value = value * mapping->scale + mapping->offset;
    return isfinite(value) ? value : (double)NAN;
}

static int compare_columns(const void *a, const void *b)
{
    return strcmp(((const struct column *)a)->name, ((const struct column *)b)->name);
}

static int put_table(struct table *table, struct series_builder *builder, struct error *err)
{
    const int64_t start_s = table->rows.start_ms / 1000, step_s = table->rows.step_ms / 1000;
    if (table->first_row >= table->end_row)
        return 0;

    /* Targets are numbered in hexadecimal, which the natural order would shuffle. */
    vec_sort(&table->columns, compare_columns);
    builder->sorts_columns = !table->mapping->target_kind;
    vec_each(const struct column, column, &table->columns) {
        struct series_column *to =
            series_builder_column(builder, table->mapping->id, step_s, slice_of(column->name), err);
        if (!to)
            return -1;
        for (size_t row = table->first_row; row < table->end_row; row++)
            series_put(to, start_s + (int64_t)row * step_s, cell_at(table, column, row));
    }
    return 0;
}

static int read_table(struct request *req, const struct endpoint *endpoint, struct window rows,
                      struct table *table, struct error *err)
{
    const int64_t margin_s = scrapes_max_spacing_ms(endpoint->step_ms) / 1000 + 1;
    const struct window wide = { rows.start_s - margin_s, rows.end_s + margin_s };
    struct http *http = endpoint_open(req, endpoint, wide.end_s, err);
    if (!http)
        return -1;
    const char *metrics[] = { table->mapping->metric, table->mapping->minus };
    for (table->side = 0; table->side < COUNT_OF(metrics) && metrics[table->side]; table->side++) {
        const char *selector = endpoint_selector(req->config, endpoint, table->mapping,
                                                 metrics[table->side], NULL, table->arena);
        if (prometheus_read(http, selector, wide, take_and_keep, table, err) < 0)
            return -1;
    }

    /* Every row would be missing, and nothing would say why. */
    if (table->mapping->is_counter && table->most_samples >= MIN_SPACING_SAMPLES &&
        table->spacing_ms > scrapes_max_spacing_ms(endpoint->step_ms))
        return fail(err, EIO,
                    "prometheus_servers.%s: samples are %" PRId64 " s apart, but \"step\" is "
                    "%" PRId64 " s; set it to the scrape interval",
                    endpoint->name, (table->spacing_ms + 500) / 1000, endpoint->step_ms / 1000);
    if (!(table->mapping->max_per_s > 0))
        return 0;

    /* A cell takes the first figure that it is given, so these only fill what is still missing. */
    const struct zeros_query zeros = { req->config, endpoint,         http,        table->mapping,
                                       wide,        &table->counters, take_series, table };
    table->side = 0;
    return zeros_restore(&zeros, err);
}

int prometheus_fill(struct request *req, const struct endpoint *endpoint,
                    const struct mapping *mapping, struct series_builder *builder,
                    struct error *err)
{
    const int64_t step_s = endpoint->step_ms / 1000;
    const struct window all = grid_rows(builder->window, step_s);
    int64_t at_once = (all.end_s - all.start_s) / step_s;
    for (int64_t at_s = all.start_s; at_s < all.end_s;) {
        AUTO_ARENA struct arena arena = { 0 };
        const struct window rows = { at_s, MIN(at_s + at_once * step_s, all.end_s) };
        const size_t count = (size_t)((rows.end_s - rows.start_s) / step_s);
        struct table table = {
            mapping,
            &arena,
            { at_s * 1000, endpoint->step_ms, count, arena_array(&arena, double, count) },
            .first_row = SIZE_MAX,
            .spacing_ms = INT64_MAX,
        };
        if (read_table(req, endpoint, rows, &table, err) == 0) {
            if (put_table(&table, builder, err) < 0)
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
