#include "common/series_builder.h"

#include "common/number.h"
#include "common/out.h"

#include <math.h>

/* One dataset at one step, with a cell for every row of the builder's window. */
struct series_matrix {
    struct arena *arena;
    enum series_id id;
    const char *extra, *unit; /* of SERIES_EXTRA; else NULL */
    int64_t start_s, step_s;
    size_t rows;
    size_t first, end; /* the rows that were put; none if first >= end */
    struct map by_name;
    VEC(struct series_column *) columns;
};

struct series_column {
    struct series_matrix *matrix;
    const char *name;
    double *cells;
    uint32_t *samples; /* in each cell, once series_put_mean() has been used */
};

static struct series_matrix *add_matrix(struct series_builder *builder, enum series_id id,
                                        int64_t step_s, struct error *err)
{
    if (step_s < 1 || step_s > SERIES_MAX_STEP_S) {
        error_set(err, EIO, "%s: %lld seconds cannot be a time step", series_datasets[id].path,
                  (long long)step_s);
        return NULL;
    }
    const int64_t start_s = series_round_up(builder->window.start_s, 0, step_s);
    const int64_t end_s = series_round_up(builder->window.end_s, 0, step_s);
    struct series_matrix *matrix = arena_new(builder->arena, struct series_matrix);
    *matrix = (struct series_matrix){
        .arena = builder->arena,
        .id = id,
        .start_s = start_s,
        .step_s = step_s,
        .rows = (size_t)(MAX(end_s - start_s, 0) / step_s),
        .first = SIZE_MAX,
    };
    return *vec_push(builder->arena, &builder->matrices) = matrix;
}

static int add_column(struct series_builder *builder, struct series_matrix *matrix,
                      struct slice name, struct error *err)
{
    const char *path = series_name(matrix->id, matrix->extra);
    if (matrix->columns.count == SERIES_MAX_COLUMNS)
        return fail(err, EFBIG, "%s has more than %d components", path, SERIES_MAX_COLUMNS);
    if ((int64_t)matrix->rows > SERIES_BUILDER_MAX_CELLS - builder->cells)
        return fail(err, EFBIG, "%s: more than %s cells between %s and %s", path,
                    human_count(SERIES_BUILDER_MAX_CELLS).text,
                    time_text(builder->window.start_s, TIME_ISO).text,
                    time_text(builder->window.end_s, TIME_ISO).text);
    builder->cells += (int64_t)matrix->rows;

    struct series_column *column = arena_new(builder->arena, struct series_column);
    column->matrix = matrix;
    column->name = slice_dup(builder->arena, name);
    column->cells = arena_alloc_raw(builder->arena, matrix->rows, sizeof(double));
    series_fill(column->cells, matrix->rows, NAN);
    map_add(builder->arena, &matrix->by_name, name);
    *vec_push(builder->arena, &matrix->columns) = column;
    return 0;
}

static struct series_column *column_of(struct series_builder *builder, struct series_matrix *matrix,
                                       struct slice name, struct error *err)
{
    name.size = name.size ? strnlen(name.data, name.size) : 0;
    const size_t index = MIN(map_find(&matrix->by_name, name), matrix->columns.count);
    if (index == matrix->columns.count && add_column(builder, matrix, name, err) < 0)
        return NULL;
    return matrix->columns.items[index];
}

struct series_column *series_builder_column(struct series_builder *builder, enum series_id id,
                                            int64_t step_s, struct slice name, struct error *err)
{
    vec_each(struct series_matrix *, matrix, &builder->matrices)
        if ((*matrix)->id == id && (*matrix)->step_s == step_s)
            return column_of(builder, *matrix, name, err);
    struct series_matrix *matrix = add_matrix(builder, id, step_s, err);
    return matrix ? column_of(builder, matrix, name, err) : NULL;
}

struct series_column *series_builder_extra_column(struct series_builder *builder, const char *extra,
                                                  const char *unit, int64_t step_s,
                                                  struct slice name, struct error *err)
{
    const struct slice key =
        slice_of(arena_printf(builder->arena, "%lld %s", (long long)step_s, extra));
    const size_t known = map_find(&builder->extras, key);
    if (known != MAP_ABSENT)
        return column_of(builder, builder->matrices.items[known], name, err);
    if (builder->extras.count == SERIES_MAX_EXTRAS) {
        error_set(err, EFBIG, "there are more than %d extra datasets", SERIES_MAX_EXTRAS);
        return NULL;
    }

    struct series_matrix *matrix = add_matrix(builder, SERIES_EXTRA, step_s, err);
    if (!matrix)
        return NULL;
    matrix->extra = arena_strdup(builder->arena, extra);
    matrix->unit = arena_strdup(builder->arena, unit);
    map_intern(builder->arena, &builder->extras, key, builder->matrices.count - 1);
    return column_of(builder, matrix, name, err);
}

/* Notes that the row of `at_s` exists. True, with its number, if there is a value to store. */
static bool touch_row(struct series_matrix *matrix, int64_t at_s, double value, size_t *row)
{
    if (at_s < matrix->start_s || at_s >= matrix->start_s + (int64_t)matrix->rows * matrix->step_s)
        return false;
    *row = (size_t)((at_s - matrix->start_s) / matrix->step_s);
    matrix->first = MIN(matrix->first, *row);
    matrix->end = MAX(matrix->end, *row + 1);
    return isfinite(value);
}

void series_put(struct series_column *column, int64_t at_s, double value)
{
    size_t row;
    if (!touch_row(column->matrix, at_s, value, &row))
        return;
    column->cells[row] = value;
    if (column->samples)
        column->samples[row] = 1;
}

void series_put_mean(struct series_column *column, int64_t at_s, double value)
{
    size_t row;
    if (!touch_row(column->matrix, at_s, value, &row))
        return;
    if (!column->samples)
        column->samples = arena_array(column->matrix->arena, uint32_t, column->matrix->rows);
    column->cells[row] = isnan(column->cells[row]) ? value : column->cells[row] + value;
    column->samples[row]++;
}

/* Each packed table is this header, then its names with their NULs, padded to 8 bytes, then its
 * cells. The names of an extra dataset's columns are followed by its own name and its unit. */
struct packed_header {
    uint32_t id;
    uint32_t has_cells;
    int64_t start_s, step_s;
    uint64_t rows, columns, names_size;
};

static size_t cells_size(const struct packed_header *header)
{
    return header->has_cells ? header->rows * header->columns * sizeof(double) : 0;
}

/* A matrix that has columns but no samples takes its rows from the other matrices of the same step,
 * because its components are known to have no values at those times. */
static bool make_header(const struct series_builder *builder, const struct series_matrix *matrix,
                        struct packed_header *header)
{
    size_t first = matrix->first, end = matrix->end;
    for (size_t i = 0; matrix->first >= matrix->end && i < builder->matrices.count; i++) {
        const struct series_matrix *other = builder->matrices.items[i];
        if (other->step_s == matrix->step_s) {
            first = MIN(first, other->first);
            end = MAX(end, other->end);
        }
    }
    if (first >= end || matrix->columns.count == 0)
        return false;

    size_t names_size = matrix->extra ? strlen(matrix->extra) + strlen(matrix->unit) + 2 : 0;
    vec_each(struct series_column *, column, &matrix->columns)
        names_size += strlen((*column)->name) + 1;
    *header = (struct packed_header){
        .id = matrix->id,
        .has_cells = true,
        .start_s = matrix->start_s + (int64_t)first * matrix->step_s,
        .step_s = matrix->step_s,
        .rows = end - first,
        .columns = matrix->columns.count,
        .names_size = (names_size + 7) / 8 * 8,
    };
    return true;
}

static int compare_columns(const void *a, const void *b)
{
    return series_compare_names((*(struct series_column *const *)a)->name,
                                (*(struct series_column *const *)b)->name);
}

static void pack_cells(double *to, const struct series_column *column, size_t first,
                       const struct packed_header *header)
{
    for (size_t row = 0; row < header->rows; row++) {
        const uint32_t samples = column->samples ? column->samples[first + row] : 1;
        const double cell = column->cells[first + row];
        to[row * header->columns] = samples > 1 ? cell / samples : cell;
    }
}

static char *pack_matrix(char *to, const struct series_builder *builder,
                         const struct series_matrix *matrix, const struct packed_header *header)
{
    const size_t count = matrix->columns.count;
    struct series_column **columns =
        arena_copy(builder->arena, matrix->columns.items, count * sizeof *columns);
    if (builder->sorts_columns)
        sort_items(columns, count, sizeof *columns, compare_columns);

    char *name = mempcpy(to, header, sizeof *header);
    char *cells = name + header->names_size;
    const size_t first = (size_t)((header->start_s - matrix->start_s) / matrix->step_s);
    memset(name, 0, header->names_size);
    for (size_t i = 0; i < count; i++) {
        name = stpcpy(name, columns[i]->name) + 1;
        pack_cells((double *)(void *)cells + i, columns[i], first, header);
    }
    if (matrix->extra)
        stpcpy(stpcpy(name, matrix->extra) + 1, matrix->unit);
    return cells + cells_size(header);
}

struct slice series_builder_pack(const struct series_builder *builder, struct arena *arena)
{
    struct packed_header header;
    size_t size = 0;
    vec_each(struct series_matrix *, matrix, &builder->matrices)
        if (make_header(builder, *matrix, &header))
            size += sizeof header + header.names_size + cells_size(&header);

    char *bytes = arena_alloc_raw(arena, size, 1), *next = bytes;
    vec_each(struct series_matrix *, matrix, &builder->matrices)
        if (make_header(builder, *matrix, &header))
            next = pack_matrix(next, builder, *matrix, &header);
    return (struct slice){ bytes, size };
}

/* Takes the next table's three parts. */
static bool take_table(struct slice *packed, struct packed_header *header, struct slice *names,
                       struct slice *cells)
{
    if (packed->size < sizeof *header)
        return false;
    memcpy(header, packed->data, sizeof *header);
    const struct slice rest = slice_from(*packed, sizeof *header);
    if (header->id > SERIES_EXTRA || header->step_s < 1 || header->step_s > SERIES_MAX_STEP_S ||
        header->columns > SERIES_MAX_COLUMNS || header->rows > SERIES_BUILDER_MAX_CELLS ||
        header->names_size % 8 || header->names_size > rest.size ||
        cells_size(header) > rest.size - header->names_size)
        return false;

    *names = slice_head(rest, header->names_size);
    *cells = slice_head(slice_from(rest, names->size), cells_size(header));
    *packed = slice_from(rest, names->size + cells->size);
    return true;
}

struct slice series_pack_headers(struct slice packed, struct arena *arena)
{
    struct out headers = out_to_memory(arena);
    struct packed_header header;
    struct slice names, cells;
    while (take_table(&packed, &header, &names, &cells)) {
        header.has_cells = false;
        out_bytes(&headers, &header, sizeof header);
        out_bytes(&headers, names.data, names.size);
    }
    return out_contents(&headers);
}

static bool unpack_names(struct slice bytes, size_t count, struct arena *arena, struct names *names)
{
    while (names->count < count) {
        const char *end = bytes.size ? memchr(bytes.data, '\0', bytes.size) : NULL;
        if (!end)
            return false;
        names_add(arena, names, bytes.data);
        bytes = slice_from(bytes, (size_t)(end - bytes.data) + 1);
    }
    return true;
}

bool series_unpack(struct slice packed, struct arena *arena, struct series_tables *tables)
{
    while (packed.size) {
        struct packed_header header;
        struct slice names, cells;
        if (!take_table(&packed, &header, &names, &cells))
            return false;

        struct series_table *table = vec_push(arena, tables);
        table->id = header.id;
        table->band =
            (struct series_band){ header.start_s, header.step_s, header.rows, header.columns };
        table->band.cells = header.has_cells ? (const void *)cells.data : NULL;
        const bool is_extra = table->id == SERIES_EXTRA;
        if (!unpack_names(names, header.columns + (is_extra ? 2 : 0), arena, &table->columns))
            return false;
        if (is_extra) {
            table->unit = table->columns.items[--table->columns.count];
            table->extra = table->columns.items[--table->columns.count];
        }
    }
    return true;
}
