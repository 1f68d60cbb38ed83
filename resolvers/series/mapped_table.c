#include "resolvers/series/mapped_table.h"

#include "common/grid.h"
#include "resolvers/series/mapped_parts.h"

#include <inttypes.h>
#include <math.h>

/* With this many samples and no two close together, the scrape interval is long. Fewer could be a
 * run of failed scrapes. */
#define MIN_SPACING_SAMPLES 10

/* A part that has no sample for longer than this has gone. Before that, its scrapes have failed. */
#define PART_GONE_MS (INT64_C(5) * MINUTE_S * 1000)

struct column {
    const char *name;
    struct mapped_cell *cells[2]; /* by operand */
};

struct mapped_table {
    const struct mapping *mapping;
    struct arena *arena;
    struct scrape_rows rows, estimates, levels; /* their cells are those of the current series */

    struct pairs renamed;
    struct map by_name;
    VEC(struct column) columns;
    struct mapped_parts parts; /* of the current batch; its arena is also for scratch */
    struct map factors_by_key;
    VEC(struct scrapes) factors; /* the series that multiply */
    const char *cluster;

    size_t first_row, end_row; /* that lie among the samples */
    int64_t spacing_ms;        /* the least in any series */
    size_t most_samples;
};

struct mapped_table *mapped_table_new(struct arena *arena, const struct mapping *mapping,
                                      struct window rows, int64_t step_ms)
{
    const size_t count = (size_t)((rows.end_s - rows.start_s) * 1000 / step_ms);
    struct mapped_table *table = arena_new(arena, struct mapped_table);
    *table = (struct mapped_table){
        mapping,
        arena,
        { rows.start_s * 1000, step_ms, count, arena_array(arena, double, count) },
        { rows.start_s * 1000, step_ms, count, arena_array(arena, double, count) },
        { rows.start_s * 1000, step_ms, count, arena_array(arena, double, count) },
        .first_row = SIZE_MAX,
        .spacing_ms = INT64_MAX,
    };
    arena_defer(arena, mapped_parts_free, &table->parts);
    return table;
}

static bool has_parts(const struct mapping *mapping)
{
    return mapping->combine == COMBINE_PARTS || mapping->combine == COMBINE_CLIENTS;
}

/* Samples that are further apart than this say nothing of the time between them. */
static int64_t reach_ms(const struct mapped_table *table)
{
    return MAX(scrapes_max_spacing_ms(table->rows.step_ms),
               has_parts(table->mapping) ? PART_GONE_MS : 0);
}

struct window mapped_table_window(const struct mapped_table *table)
{
    const struct scrape_rows *rows = &table->rows;
    const int64_t margin_s = reach_ms(table) / 1000 + 1;
    const int64_t end_ms = rows->start_ms + (int64_t)rows->count * rows->step_ms;
    return (struct window){ rows->start_ms / 1000 - margin_s, end_ms / 1000 + margin_s };
}

void mapped_table_rename(struct mapped_table *table, struct pair pair)
{
    *vec_push(table->arena, &table->renamed) = pair;
}

static int name_column(struct mapped_table *table, const struct json_value *labels,
                       const char **name, struct error *err)
{
    const struct mapping *mapping = table->mapping;
    struct arena *arena = &table->parts.arena;
    struct names words = { 0 };
    vec_each(const char *const, label, &mapping->columns) {
        const char *word = json_get_text(labels, *label);
        if (!word)
            return fail(err, EIO, "a series for %s has no label '%s' to name its column",
                        series_datasets[mapping->id].path, *label);
        const char *better = pairs_find(&table->renamed, word);
        names_add(arena, &words, better ? better : word);
    }
    if (mapping->column_suffix)
        names_add(arena, &words, mapping->column_suffix);
    *name = words.count ? names_join(arena, &words, ":") : SERIES_WHOLE;
    return 0;
}

static struct mapped_cell *cells_for(struct mapped_table *table, const char *name,
                                     enum operand operand, struct error *err)
{
    const size_t at =
        map_intern(table->arena, &table->by_name, slice_of(name), table->columns.count);
    if (at == SERIES_MAX_COLUMNS) {
        error_set(err, EFBIG, "%s has over %d columns; narrow its labels",
                  series_datasets[table->mapping->id].path, SERIES_MAX_COLUMNS);
        return NULL;
    }
    if (at == table->columns.count)
        vec_push(table->arena, &table->columns)->name = arena_strdup(table->arena, name);
    struct mapped_cell **cells = &table->columns.items[at].cells[operand];
    if (!*cells)
        *cells = arena_array(table->arena, struct mapped_cell, table->rows.count);
    return *cells;
}

static int check_cluster(struct mapped_table *table, const struct json_value *labels,
                         struct error *err)
{
    const char *label = table->mapping->cluster_label;
    const char *cluster = label ? json_get_text(labels, label) : NULL;
    if (!table->cluster)
        table->cluster = arena_strdup(table->arena, cluster);
    else if (cluster && strcmp(cluster, table->cluster) != 0)
        return fail(err, EIO,
                    "%s has series of two clusters, %s and %s; choose one with "
                    "\"labels\": {\"%s\": NAME}",
                    series_datasets[table->mapping->id].path, table->cluster, cluster, label);
    return 0;
}

/* What each count of a series stands for. A bucket holds what is over half its bound, and the
 * first holds everything up to 1. Lustre writes 1024 as 1K. */
static int find_weight(const struct mapping *mapping, const struct json_value *labels,
                       double *weight, struct error *err)
{
    *weight = 1;
    if (!mapping->bucket_label)
        return 0;
    struct slice text = slice_of(json_get_text(labels, mapping->bucket_label));
    const double unit = slice_eat_end(&text, "K") ? KIB : slice_eat_end(&text, "M") ? MIB : 1;
    uint64_t bound;
    if (!slice_to_u64(text, &bound))
        return fail(err, EIO, "a series for %s has no number in its label '%s'",
                    series_datasets[mapping->id].path, mapping->bucket_label);
    *weight = (double)bound * unit > 1 ? (double)bound * unit * 0.75 : 0.5;
    return 0;
}

/* The values of some labels, after `prefix`. A label that is absent counts as empty. */
static struct slice key_of(struct arena *arena, const char *prefix, const struct json_value *labels,
                           const struct names *names)
{
    struct names words = { 0 };
    names_add(arena, &words, prefix);
    vec_each(const char *const, name, names) {
        const char *word = json_get_text(labels, *name);
        names_add(arena, &words, word ? word : "");
    }
    return slice_of(names_join(arena, &words, "\n"));
}

/* Keeps a series of the second operand. Gives one of the first back, multiplied by the series that
 * came from the same scrapes. */
static struct scrapes multiply(struct mapped_table *table, enum operand operand, const char *column,
                               const struct json_value *labels, const struct scrapes *scrapes)
{
    struct arena *arena = table->arena;
    const struct names scraper = { (const char *[]){ "job", "instance" }, 2 };
    const struct slice key = key_of(arena, column, labels, &scraper);
    const size_t count = scrapes->count;
    const size_t at = map_intern(arena, &table->factors_by_key, key, table->factors.count);
    if (at == table->factors.count)
        vec_push(arena, &table->factors);
    if (operand == OPERAND_FIRST)
        return scrapes_product(scrapes, &table->factors.items[at],
                               arena_array(arena, int64_t, count),
                               arena_array(arena, double, count));
    table->factors.items[at] = (struct scrapes){
        count,
        arena_copy(arena, scrapes->at_ms, count * sizeof *scrapes->at_ms),
        arena_copy(arena, scrapes->values, count * sizeof *scrapes->values),
    };
    return (struct scrapes){ 0 };
}

static void make_rows(const struct mapped_table *table, const struct scrapes *scrapes)
{
    static const enum scrapes_reduction by_kind[] = {
        [SERIES_COUNT] = SCRAPES_SUM, [SERIES_RATE] = SCRAPES_MEAN, [SERIES_GAUGE] = SCRAPES_FIRST
    };
    const struct mapping *mapping = table->mapping;
    if (mapping->is_counter)
        scrapes_growth(scrapes, &table->rows);
    else
        scrapes_reduce(scrapes, &table->rows,
                       mapping->is_per_second ? SCRAPES_MEAN
                                              : by_kind[series_datasets[mapping->id].kind]);
}

/* The row that covers `at_ms`, or the nearest end of the rows. */
static size_t row_at(const struct scrape_rows *rows, int64_t at_ms)
{
    return MIN((size_t)(MAX(at_ms - rows->start_ms, 0) / rows->step_ms), rows->count);
}

static void add_rows(const struct mapped_table *table, size_t first, size_t end, double weight,
                     struct mapped_cell *cells)
{
    for (size_t row = first; row < end; row++) {
        struct mapped_cell *cell = &cells[row];
        if (isnan(table->rows.cells[row])) {
            cell->gaps++;
        } else if (!cell->count || table->mapping->combine != COMBINE_ANY) {
            cell->sum += table->rows.cells[row] * weight;
            cell->count++;
        }
    }
}

static void add_to_part(struct mapped_table *table, const char *prefix,
                        const struct json_value *labels, const struct scrapes *scrapes,
                        struct mapped_cell *cells)
{
    const struct mapping *mapping = table->mapping;
    const struct part_series series = {
        key_of(&table->parts.arena, prefix, labels, &mapping->parts),
        table->rows.cells,
        table->estimates.cells,
        mapping->alias_label ? json_get_text(labels, mapping->alias_label) : NULL,
        table->levels.cells,
    };
    if (mapping->is_counter)
        scrapes_estimate(scrapes, &table->estimates, reach_ms(table));
    else
        scrapes_expect(scrapes, &table->estimates, reach_ms(table));
    if (series.alias)
        scrapes_levels(scrapes, &table->levels);
    mapped_parts_add(&table->parts, &series, cells, table->rows.count);
}

int mapped_table_add(struct mapped_table *table, enum operand operand,
                     const struct json_value *labels, const struct scrapes *samples,
                     struct error *err)
{
    const struct mapping *mapping = table->mapping;
    const char *name;
    double weight;
    if (check_cluster(table, labels, err) < 0 || name_column(table, labels, &name, err) < 0 ||
        find_weight(mapping, labels, &weight, err) < 0)
        return -1;
    const struct scrapes scrapes = mapping->operation == OPERATION_MULTIPLY
                                       ? multiply(table, operand, name, labels, samples)
                                       : *samples;
    if (scrapes.count == 0)
        return 0;
    struct mapped_cell *cells = cells_for(table, name, operand, err);
    if (!cells)
        return -1;

    /* A counter gives only the rows that lie wholly between its first sample and its last. */
    const struct scrape_rows *rows = &table->rows;
    const bool is_counter = mapping->is_counter;
    const size_t first = row_at(rows, scrapes.at_ms[0] + (is_counter ? rows->step_ms - 1 : 0));
    const size_t end =
        row_at(rows, scrapes.at_ms[scrapes.count - 1] + (is_counter ? 0 : rows->step_ms));
    make_rows(table, &scrapes);
    if (has_parts(mapping))
        add_to_part(table, arena_printf(&table->parts.arena, "%d%s", operand, name), labels,
                    &scrapes, cells);
    else
        add_rows(table, first, end, weight, cells);
    if (first < end) {
        table->first_row = MIN(table->first_row, first);
        table->end_row = MAX(table->end_row, end);
    }
    table->spacing_ms = MIN(table->spacing_ms, scrapes_spacing_ms(&scrapes));
    table->most_samples = MAX(table->most_samples, scrapes.count);
    return 0;
}

void mapped_table_end_batch(struct mapped_table *table)
{
    mapped_parts_sum(&table->parts, table->rows.count);
}

int mapped_table_check_step(const struct mapped_table *table, const char *key, const char *fs,
                            struct error *err)
{
    const struct mapping *mapping = table->mapping;
    const bool is_flow = mapping->is_counter ||
                         (mapping->is_preset && series_datasets[mapping->id].kind == SERIES_RATE);
    if (!is_flow || table->most_samples < MIN_SPACING_SAMPLES ||
        table->spacing_ms <= scrapes_max_spacing_ms(table->rows.step_ms))
        return 0;
    return fail(err, EIO,
                "%s.%s: samples are %" PRId64 " s apart, but \"step\" is %" PRId64
                " s; set it to the scrape interval",
                key, fs, (table->spacing_ms + 500) / 1000, table->rows.step_ms / 1000);
}

static double combined(const struct mapping *mapping, const struct mapped_cell *cells, size_t row)
{
    if (!cells || !cells[row].count)
        return (double)NAN;
    const struct mapped_cell *cell = &cells[row];
    switch (mapping->combine) {
    case COMBINE_MEAN:
        return cell->sum / cell->count;
    case COMBINE_SUM:
    case COMBINE_PARTS:
        return cell->gaps ? (double)NAN : cell->sum;
    case COMBINE_CLIENTS:
        return cell->gaps > (cell->count + cell->gaps) / 10 ? (double)NAN : cell->sum;
    default:
        return cell->sum;
    }
}

static double cell_at(const struct mapped_table *table, const struct column *column, size_t row)
{
    const struct mapping *mapping = table->mapping;
    const double step_s = (double)table->rows.step_ms / 1000;
    double value = combined(mapping, column->cells[OPERAND_FIRST], row);
    const double second = combined(mapping, column->cells[OPERAND_SECOND], row);
    if (mapping->shows_presence && !isnan(value))
        return 1;
    if (mapping->second && mapping->operation != OPERATION_MULTIPLY)
        value += mapping->operation == OPERATION_ADD ? second : -second;
    if (mapping->is_preset && value < 0)
        value = 0; /* a file system that has used more than its size has no space left */
    if (mapping->is_counter && series_datasets[mapping->id].kind != SERIES_COUNT)
        value /= step_s;
    if (mapping->is_per_second)
        value *= step_s;
    value = value * mapping->scale + mapping->offset;
    return isfinite(value) ? value : (double)NAN;
}

static int compare_columns(const void *a, const void *b)
{
    return strcmp(((const struct column *)a)->name, ((const struct column *)b)->name);
}

/* Such a table has one column. */
static int put_clients(const struct mapped_table *table, struct series_builder *builder,
                       struct error *err)
{
    const enum series_id id = mapping_clients(table->mapping);
    if (id == SERIES_NONE)
        return 0;
    const int64_t start_s = table->rows.start_ms / 1000, step_s = table->rows.step_ms / 1000;
    struct series_column *exact, *estimated;
    if (!(exact = series_builder_column(builder, id, step_s, slice_of(SERIES_EXACT), err)) ||
        !(estimated = series_builder_column(builder, id, step_s, slice_of(SERIES_ESTIMATED), err)))
        return -1;
    const struct mapped_cell *cells = table->columns.items->cells[OPERAND_FIRST];
    for (size_t row = table->first_row; row < table->end_row; row++) {
        const int64_t at_s = start_s + (int64_t)row * step_s;
        const bool has_sum = !isnan(combined(table->mapping, cells, row));
        series_put(exact, at_s, has_sum ? cells[row].count : (double)NAN);
        series_put(estimated, at_s, has_sum ? cells[row].gaps : (double)NAN);
    }
    return 0;
}

int mapped_table_put(struct mapped_table *table, struct series_builder *builder, struct error *err)
{
    const int64_t start_s = table->rows.start_ms / 1000, step_s = table->rows.step_ms / 1000;
    mapped_table_end_batch(table);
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
    return put_clients(table, builder, err) < 0 ? -1 : 1;
}

int mapped_rows_each(struct window window, int64_t step_ms, mapped_rows_fn *fill, void *context,
                     struct error *err)
{
    const int64_t step_s = step_ms / 1000;
    const struct window all = grid_rows(window, step_s);
    int64_t at_once = (all.end_s - all.start_s) / step_s;
    int highest = 0;
    for (int64_t at_s = all.start_s; at_s < all.end_s;) {
        AUTO_ARENA struct arena arena = { 0 };
        const struct window rows = { at_s, MIN(at_s + at_once * step_s, all.end_s) };
        const int status = fill(context, rows, &arena, err);
        if (status >= 0) {
            highest = MAX(highest, status);
            at_s = rows.end_s;
        } else if (err->code == EFBIG && at_once > 1) {
            at_once = (at_once + 1) / 2;
        } else {
            return -1;
        }
    }
    return highest;
}
