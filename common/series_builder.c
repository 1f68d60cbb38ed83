#include "common/series_builder.h"

#include "common/number.h"
#include "common/out.h"

#include <math.h>

/* One dataset at one step, with room for every row of the builder's window. */
struct series_sheet {
    struct arena *arena;
    enum series_id id;
    int64_t start_s, step_s;
    size_t rows;
    size_t first, end; /* the rows that were put; none if first >= end */
    struct map by_name;
    VEC(struct series_column *) columns;
};

struct series_column {
    struct series_sheet *sheet;
    const char *name;
    double *cells;
    uint32_t *samples; /* in each cell, once series_put_mean() has been used */
};

static struct series_sheet *sheet_for(struct series_builder *builder, enum series_id id,
                                      int64_t step_s)
{
    vec_each(struct series_sheet *, sheet, &builder->sheets)
        if ((*sheet)->id == id && (*sheet)->step_s == step_s)
            return *sheet;

    const int64_t start_s = series_round_up(builder->window.start_s, 0, step_s);
    const int64_t end_s = series_round_up(builder->window.end_s, 0, step_s);
    struct series_sheet *sheet = arena_new(builder->arena, struct series_sheet);
    *sheet = (struct series_sheet){
        .arena = builder->arena,
        .id = id,
        .start_s = start_s,
        .step_s = step_s,
        .rows = (size_t)(MAX(end_s - start_s, 0) / step_s),
        .first = SIZE_MAX,
    };
    return *vec_push(builder->arena, &builder->sheets) = sheet;
}

static int add_column(struct series_builder *builder, struct series_sheet *sheet, struct slice name,
                      struct error *err)
{
    const char *path = series_datasets[sheet->id].path;
    if (sheet->columns.count == SERIES_MAX_COLUMNS)
        return fail(err, EFBIG, "%s has more than %d components", path, SERIES_MAX_COLUMNS);
    if ((int64_t)sheet->rows > SERIES_BUILDER_MAX_CELLS - builder->cells)
        return fail(err, EFBIG, "%s: more than %s cells between %s and %s", path,
                    human_count(SERIES_BUILDER_MAX_CELLS).text,
                    time_text(builder->window.start_s, TIME_ISO).text,
                    time_text(builder->window.end_s, TIME_ISO).text);
    builder->cells += (int64_t)sheet->rows;

    struct series_column *column = arena_new(builder->arena, struct series_column);
    column->sheet = sheet;
    column->name = slice_dup(builder->arena, name);
    column->cells = arena_alloc_raw(builder->arena, sheet->rows, sizeof(double));
    series_fill(column->cells, sheet->rows, NAN);
    map_intern(builder->arena, &sheet->by_name, name, sheet->columns.count);
    *vec_push(builder->arena, &sheet->columns) = column;
    return 0;
}

struct series_column *series_builder_column(struct series_builder *builder, enum series_id id,
                                            int64_t step_s, struct slice name, struct error *err)
{
    if (step_s < 1 || step_s > SERIES_MAX_STEP_S) {
        error_set(err, EIO, "%s: %lld seconds cannot be a time step", series_datasets[id].path,
                  (long long)step_s);
        return NULL;
    }
    name.size = name.size ? strnlen(name.data, name.size) : 0;

    struct series_sheet *sheet = sheet_for(builder, id, step_s);
    const size_t known = map_find(&sheet->by_name, name);
    if (known < sheet->columns.count)
        return sheet->columns.items[known];
    if (add_column(builder, sheet, name, err) < 0)
        return NULL;
    return sheet->columns.items[sheet->columns.count - 1];
}

/* Notes that the row of `at_s` exists. True, with its number, if there is a value to store. */
static bool touch_row(struct series_sheet *sheet, int64_t at_s, double value, size_t *row)
{
    if (at_s < sheet->start_s || at_s >= sheet->start_s + (int64_t)sheet->rows * sheet->step_s)
        return false;
    *row = (size_t)((at_s - sheet->start_s) / sheet->step_s);
    sheet->first = MIN(sheet->first, *row);
    sheet->end = MAX(sheet->end, *row + 1);
    return isfinite(value);
}

void series_put(struct series_column *column, int64_t at_s, double value)
{
    size_t row;
    if (!touch_row(column->sheet, at_s, value, &row))
        return;
    column->cells[row] = value;
    if (column->samples)
        column->samples[row] = 1;
}

static void add_to_cell(double *cell, double value)
{
    *cell = isnan(*cell) ? value : *cell + value;
}

void series_put_sum(struct series_column *column, int64_t at_s, double value)
{
    size_t row;
    if (touch_row(column->sheet, at_s, value, &row))
        add_to_cell(&column->cells[row], value);
}

void series_put_mean(struct series_column *column, int64_t at_s, double value)
{
    size_t row;
    if (!touch_row(column->sheet, at_s, value, &row))
        return;
    if (!column->samples)
        column->samples = arena_array(column->sheet->arena, uint32_t, column->sheet->rows);
    add_to_cell(&column->cells[row], value);
    column->samples[row]++;
}

/* Each packed table is this, then its names with their NULs, padded to 8 bytes, then its cells. */
struct packed_head {
    uint32_t id;
    uint32_t has_cells;
    int64_t start_s, step_s;
    uint64_t rows, columns, names_size;
};

static size_t cells_size(const struct packed_head *head)
{
    return head->has_cells ? head->rows * head->columns * sizeof(double) : 0;
}

/* A sheet that has columns and no samples takes the rows of its neighbours: its components are
 * known, and known to be missing then. */
static void rows_to_pack(const struct series_builder *builder, const struct series_sheet *sheet,
                         size_t *first, size_t *end)
{
    *first = sheet->first;
    *end = sheet->end;
    if (*first < *end)
        return;
    vec_each(struct series_sheet *, other, &builder->sheets) {
        if ((*other)->step_s == sheet->step_s) {
            *first = MIN(*first, (*other)->first);
            *end = MAX(*end, (*other)->end);
        }
    }
}

static bool head_of(const struct series_builder *builder, const struct series_sheet *sheet,
                    struct packed_head *head)
{
    size_t first, end;
    rows_to_pack(builder, sheet, &first, &end);
    if (first >= end || sheet->columns.count == 0)
        return false;

    size_t names_size = 0;
    vec_each(struct series_column *, column, &sheet->columns)
        names_size += strlen((*column)->name) + 1;
    *head = (struct packed_head){
        .id = sheet->id,
        .has_cells = true,
        .start_s = sheet->start_s + (int64_t)first * sheet->step_s,
        .step_s = sheet->step_s,
        .rows = end - first,
        .columns = sheet->columns.count,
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
                       const struct packed_head *head)
{
    for (size_t row = 0; row < head->rows; row++) {
        const uint32_t samples = column->samples ? column->samples[first + row] : 1;
        const double cell = column->cells[first + row];
        to[row * head->columns] = samples > 1 ? cell / samples : cell;
    }
}

static char *pack_sheet(char *to, const struct series_builder *builder,
                        const struct series_sheet *sheet, const struct packed_head *head)
{
    const size_t count = sheet->columns.count;
    struct series_column **columns =
        arena_copy(builder->arena, sheet->columns.items, count * sizeof *columns);
    if (builder->sorts_columns)
        sort_items(columns, count, sizeof *columns, compare_columns);

    char *name = mempcpy(to, head, sizeof *head);
    char *cells = name + head->names_size;
    const size_t first = (size_t)((head->start_s - sheet->start_s) / sheet->step_s);
    memset(name, 0, head->names_size);
    for (size_t i = 0; i < count; i++) {
        name = stpcpy(name, columns[i]->name) + 1;
        pack_cells((double *)(void *)cells + i, columns[i], first, head);
    }
    return cells + cells_size(head);
}

struct slice series_builder_pack(const struct series_builder *builder, struct arena *arena)
{
    struct packed_head head;
    size_t size = 0;
    vec_each(struct series_sheet *, sheet, &builder->sheets)
        if (head_of(builder, *sheet, &head))
            size += sizeof head + head.names_size + cells_size(&head);

    char *bytes = arena_alloc_raw(arena, size, 1), *next = bytes;
    vec_each(struct series_sheet *, sheet, &builder->sheets)
        if (head_of(builder, *sheet, &head))
            next = pack_sheet(next, builder, *sheet, &head);
    return (struct slice){ bytes, size };
}

/* Takes the next table's three parts. */
static bool take_table(struct slice *packed, struct packed_head *head, struct slice *names,
                       struct slice *cells)
{
    if (packed->size < sizeof *head)
        return false;
    memcpy(head, packed->data, sizeof *head);
    const struct slice rest = slice_from(*packed, sizeof *head);
    if (head->id >= SERIES_IDS || head->step_s < 1 || head->step_s > SERIES_MAX_STEP_S ||
        head->columns > SERIES_MAX_COLUMNS || head->rows > SERIES_BUILDER_MAX_CELLS ||
        head->names_size % 8 || head->names_size > rest.size ||
        cells_size(head) > rest.size - head->names_size)
        return false;

    *names = slice_head(rest, head->names_size);
    *cells = slice_head(slice_from(rest, names->size), cells_size(head));
    *packed = slice_from(rest, names->size + cells->size);
    return true;
}

struct slice series_pack_outline(struct slice packed, struct arena *arena)
{
    struct out outline = out_to_memory(arena);
    struct packed_head head;
    struct slice names, cells;
    while (take_table(&packed, &head, &names, &cells)) {
        head.has_cells = false;
        out_bytes(&outline, &head, sizeof head);
        out_bytes(&outline, names.data, names.size);
    }
    return out_contents(&outline);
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
        struct packed_head head;
        struct slice names, cells;
        if (!take_table(&packed, &head, &names, &cells))
            return false;

        struct series_table *table = vec_push(arena, tables);
        table->id = head.id;
        table->band = (struct series_band){ head.start_s, head.step_s, head.rows, head.columns };
        table->band.cells = head.has_cells ? (const void *)cells.data : NULL;
        if (!unpack_names(names, head.columns, arena, &table->columns))
            return false;
    }
    return true;
}
