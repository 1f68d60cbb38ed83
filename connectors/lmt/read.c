/* Turns the rows of a data table, which come in any order, into datasets. */
#include "connectors/lmt/stamps.h"

#include "common/grid.h"

#include <math.h>

#define NOT_FOUND SIZE_MAX
#define MAX_FIELDS SERIES_OPS
#define MAX_OPERATIONS 4096

enum conversion {
    DELTA,   /* of a counter, up to the next step */
    GAUGE,   /* the field as it is */
    TOTAL,   /* the field and the one after it: used and free */
    PERCENT, /* of the server, so the column is named for the host */
};

struct output {
    enum series_id id;
    enum conversion conversion;
    size_t field;
    double scale;
};

static const struct table_layout {
    const char *table;
    const char *component;
    const char *name_column;
    const char *columns; /* two keys, then the fields: first the real ones, then the integers */
    size_t reals, fields;
    struct output outputs[MAX_FIELDS]; /* as many as there are fields */
} layouts[LMT_TABLES] = {
    /* clang-format off */
    [LMT_OST_DATA] = {
        "OST_DATA", "OST", "OST_NAME",
        "OST_ID, TS_ID, READ_BYTES, WRITE_BYTES, "
        "KBYTES_USED, KBYTES_FREE, INODES_USED, INODES_FREE", 0, 6,
        { { SERIES_READ_BYTES, DELTA, 0, 1 }, { SERIES_WRITE_BYTES, DELTA, 1, 1 },
          { SERIES_BYTES_USED, GAUGE, 2, 1024 }, { SERIES_BYTES_TOTAL, TOTAL, 2, 1024 },
          { SERIES_INODES_USED, GAUGE, 4, 1 }, { SERIES_INODES_TOTAL, TOTAL, 4, 1 } },
    },
    [LMT_OSS_DATA] = {
        "OSS_DATA", "OSS", "HOSTNAME", "OSS_ID, TS_ID, PCT_CPU, PCT_MEMORY", 2, 2,
        { { SERIES_CPU_LOAD, PERCENT, 0, 1 }, { SERIES_MEM_USED, PERCENT, 1, 1 } },
    },
    [LMT_MDS_DATA] = {
        "MDS_DATA", "MDS", "MDS_NAME",
        "MDS_ID, TS_ID, PCT_CPU, KBYTES_USED, KBYTES_FREE, INODES_USED, INODES_FREE", 1, 5,
        { { SERIES_MD_CPU_LOAD, PERCENT, 0, 1 },
          { SERIES_MD_BYTES_USED, GAUGE, 1, 1024 }, { SERIES_MD_BYTES_TOTAL, TOTAL, 1, 1024 },
          { SERIES_MD_INODES_USED, GAUGE, 3, 1 }, { SERIES_MD_INODES_TOTAL, TOTAL, 3, 1 } },
    },
    /* Here a row has one field, and says which. */
    [LMT_MDS_OPS_DATA] = {
        "MDS_OPS_DATA", "MDS", "MDS_NAME", "MDS_ID, TS_ID, OPERATION_ID, SAMPLES", 0, SERIES_OPS,
    },
    /* clang-format on */
};

static struct output output_of(enum lmt_table table, size_t index)
{
    if (table == LMT_MDS_OPS_DATA)
        return (struct output){ series_op_counts(index), DELTA, index, 1 };
    return layouts[table].outputs[index];
}

enum lmt_table lmt_table_of(enum series_id id)
{
    for (enum lmt_table table = 0; table < LMT_TABLES; table++)
        for (size_t i = 0; i < layouts[table].fields; i++)
            if (output_of(table, i).id == id)
                return table;
    return LMT_TABLES;
}

/* An INFO table, by rising id. */
struct info_table {
    VEC(int64_t) ids;
    struct names names, hosts;
};

union field {
    int64_t integer;
    double real;
};

/* One component's values in one step. If the step has several timestamps, the first counts. */
struct sample {
    size_t stamp; /* its position among the stamps, plus one; 0 if there is no sample */
    union field fields[];
};

struct table_reader {
    const struct lmt *lmt;
    enum lmt_table table;
    const struct table_layout *layout;
    struct lmt_stamps stamps;
    struct info_table components, operations;

    int64_t start_s;
    size_t steps;          /* one more than the rows, for the sample that closes the last */
    size_t *step_of_stamp; /* or NOWHERE */
    size_t *op_of_operation;
    size_t first_step, last_step; /* that have a sample */
    char *samples;
    size_t sample_size;
};

/* Ids nearly always run without a break, which makes the first guess right. */
static size_t find_id(const int64_t *ids, size_t count, int64_t id)
{
    const uint64_t guess = count ? (uint64_t)id - (uint64_t)ids[0] : 0;
    if (guess < count && ids[guess] == id)
        return guess;
    const int64_t *found = count ? bsearch(&id, ids, count, sizeof id, compare_int64) : NULL;
    return found ? (size_t)(found - ids) : NOT_FOUND;
}

static const char *name_in(struct sql *db, size_t column, struct arena *arena)
{
    const struct slice text = sql_text(db, column);
    return text.size ? slice_dup(arena, text)
                     : arena_printf(arena, "id%.*s", SLICE_ARG(sql_text(db, 0)));
}

/* `query` gives an id, a name and a host. */
static int read_info_table(struct sql *db, const char *query, size_t limit, struct arena *arena,
                           struct info_table *info, struct error *err)
{
    if (sql_query(db, query, SQL_NO_ARGS, err) < 0)
        return -1;
    int status;
    for (int64_t id, previous = MISSING; (status = sql_next(db, err)) > 0; previous = id) {
        if (sql_integer(db, 0, &id, err) < 0)
            return -1;
        if (id == MISSING || id == previous)
            continue;
        if (info->ids.count == limit)
            return fail(err, EFBIG, "%s: over %zu rows answer %s", sql_name(db), limit, query);
        *vec_push(arena, &info->ids) = id;
        names_add(arena, &info->names, name_in(db, 1, arena));
        names_add(arena, &info->hosts, name_in(db, 2, arena));
    }
    return status;
}

static size_t op_named(const char *name)
{
    for (size_t op = 0; op < SERIES_OPS; op++)
        if (strcmp(name, series_op_names[op]) == 0)
            return op;
    return NOT_FOUND;
}

static int read_info_tables(struct table_reader *r, struct arena *arena, struct error *err)
{
    const char *query =
        arena_printf(arena, "SELECT %s_ID, %s, HOSTNAME FROM %s_INFO ORDER BY 1, 2",
                     r->layout->component, r->layout->name_column, r->layout->component);
    if (read_info_table(r->lmt->db, query, SERIES_MAX_COLUMNS, arena, &r->components, err) < 0)
        return -1;
    if (r->table != LMT_MDS_OPS_DATA)
        return 0;
    if (read_info_table(r->lmt->db,
                        "SELECT OPERATION_ID, OPERATION_NAME, NULL FROM OPERATION_INFO ORDER BY 1",
                        MAX_OPERATIONS, arena, &r->operations, err) < 0)
        return -1;
    r->op_of_operation = arena_array(arena, size_t, r->operations.names.count);
    for (size_t i = 0; i < r->operations.names.count; i++)
        r->op_of_operation[i] = op_named(r->operations.names.items[i]);
    return 0;
}

static int allocate_samples(struct table_reader *r, struct window span, struct arena *arena,
                            struct error *err)
{
    const size_t count = r->steps * r->components.ids.count;
    if (count * r->layout->fields > LMT_MAX_CELLS)
        return fail(err, EFBIG, "%s: %zu components over %zu steps are too much for one query",
                    sql_name(r->lmt->db), r->components.ids.count, r->steps);
    r->sample_size = sizeof(struct sample) + r->layout->fields * sizeof(union field);
    r->samples = arena_alloc(arena, count, r->sample_size);
    r->step_of_stamp = arena_array(arena, size_t, r->stamps.times.count);
    for (size_t i = 0; i < r->stamps.times.count; i++) {
        const int64_t at_s = r->stamps.times.items[i].at_s;
        r->step_of_stamp[i] =
            window_holds(span, at_s) ? (size_t)((at_s - r->start_s) / r->lmt->step_s) : NOT_FOUND;
    }
    return 0;
}

static struct sample *sample_at(const struct table_reader *r, size_t step, size_t component)
{
    void *at = r->samples + (step * r->components.ids.count + component) * r->sample_size;
    return at;
}

/* The sample that a row adds to, or NULL if the row is not wanted. */
static struct sample *sample_for_row(struct table_reader *r, int64_t component_id, int64_t stamp_id)
{
    const size_t component =
        find_id(r->components.ids.items, r->components.ids.count, component_id);
    const size_t stamp = find_id(r->stamps.ids.items, r->stamps.ids.count, stamp_id);
    if (component == NOT_FOUND || stamp == NOT_FOUND || r->step_of_stamp[stamp] == NOT_FOUND)
        return NULL;

    const size_t step = r->step_of_stamp[stamp];
    struct sample *sample = sample_at(r, step, component);
    if (sample->stamp && sample->stamp <= stamp + 1)
        return sample->stamp == stamp + 1 ? sample : NULL;
    sample->stamp = stamp + 1;
    for (size_t i = 0; i < r->layout->fields; i++)
        sample->fields[i] = i < r->layout->reals ? (union field){ .real = (double)NAN }
                                                 : (union field){ .integer = MISSING };
    r->first_step = MIN(r->first_step, step);
    r->last_step = MAX(r->last_step, step);
    return sample;
}

static int take_fields(const struct table_reader *r, struct sample *sample, struct error *err)
{
    struct sql *db = r->lmt->db;
    for (size_t i = 0; i < r->layout->fields; i++)
        if ((i < r->layout->reals ? sql_real(db, 2 + i, &sample->fields[i].real, err)
                                  : sql_integer(db, 2 + i, &sample->fields[i].integer, err)) < 0)
            return -1;
    return 0;
}

/* On a server this table has no primary key, so rows can repeat. Of two rows for one counter, the
 * higher was read later. */
static int take_operation(const struct table_reader *r, struct sample *sample, struct error *err)
{
    int64_t id, count;
    if (sql_integer(r->lmt->db, 2, &id, err) < 0 || sql_integer(r->lmt->db, 3, &count, err) < 0)
        return -1;
    const size_t operation = find_id(r->operations.ids.items, r->operations.ids.count, id);
    const size_t op = operation == NOT_FOUND ? NOT_FOUND : r->op_of_operation[operation];
    if (op != NOT_FOUND)
        sample->fields[op].integer = MAX(sample->fields[op].integer, count);
    return 0;
}

static int read_samples(struct table_reader *r, struct error *err)
{
    const struct table_layout *layout = r->layout;
    struct sql *db = r->lmt->db;
    if (lmt_query_range(r->lmt, layout->columns, layout->table, layout->component, &r->stamps,
                        err) < 0)
        return -1;
    int status;
    while ((status = sql_next(db, err)) > 0) {
        int64_t component_id, stamp_id;
        if (sql_integer(db, 0, &component_id, err) < 0 || sql_integer(db, 1, &stamp_id, err) < 0)
            return -1;
        struct sample *sample = sample_for_row(r, component_id, stamp_id);
        if (sample && (r->table == LMT_MDS_OPS_DATA ? take_operation(r, sample, err)
                                                    : take_fields(r, sample, err)) < 0)
            return -1;
    }
    return status;
}

/* Counters pass 2^53, so they are subtracted as integers. They restart from zero when a target is
 * mounted again, so a fall is a gap in the data, not negative traffic. */
static double counter_delta(int64_t before, int64_t after)
{
    return before >= 0 && after >= before ? (double)(after - before) : (double)NAN;
}

static double gauge_value(int64_t value)
{
    return value >= 0 ? (double)value : (double)NAN;
}

static double cell_at(const struct table_reader *r, const struct output *output, size_t step,
                      size_t component)
{
    const struct sample *sample = sample_at(r, step, component), *next;
    if (!sample->stamp)
        return (double)NAN;
    const union field *field = &sample->fields[output->field];
    switch (output->conversion) {
    case DELTA:
        next = sample_at(r, step + 1, component);
        return counter_delta(field->integer,
                             next->stamp ? next->fields[output->field].integer : MISSING);
    case GAUGE:
        return gauge_value(field->integer) * output->scale;
    case TOTAL:
        return (gauge_value(field[0].integer) + gauge_value(field[1].integer)) * output->scale;
    default:
        return field->real;
    }
}

static int put_dataset(const struct table_reader *r, struct output output,
                       struct series_builder *builder, struct arena *arena, struct error *err)
{
    const size_t end = MIN(r->last_step + (output.conversion != DELTA), r->steps - 1);
    if (r->first_step >= end)
        return 0;
    const struct names *names =
        output.conversion == PERCENT ? &r->components.hosts : &r->components.names;
    struct series_column **columns = arena_array(arena, struct series_column *, names->count);
    for (size_t i = 0; i < names->count; i++) {
        columns[i] = series_builder_column(builder, output.id, r->lmt->step_s,
                                           slice_of(names->items[i]), err);
        if (!columns[i])
            return -1;
    }
    for (size_t step = r->first_step; step < end; step++)
        for (size_t i = 0; i < names->count; i++)
            series_put(columns[i], r->start_s + (int64_t)step * r->lmt->step_s,
                       cell_at(r, &output, step, i));
    return 0;
}

int lmt_read(const struct lmt *lmt, enum lmt_table table, struct series_builder *builder,
             struct arena *scratch, struct error *err)
{
    const struct window rows = grid_rows(builder->window, lmt->step_s);
    const struct window span = { rows.start_s, rows.end_s + lmt->step_s };
    struct table_reader r = {
        .lmt = lmt,
        .table = table,
        .layout = &layouts[table],
        .start_s = span.start_s,
        .steps = (size_t)((span.end_s - span.start_s) / lmt->step_s),
        .first_step = NOT_FOUND,
    };
    const int found = lmt_read_stamps(lmt, span, scratch, &r.stamps, err);
    if (found <= 0)
        return found;
    if (read_info_tables(&r, scratch, err) < 0 || allocate_samples(&r, span, scratch, err) < 0 ||
        read_samples(&r, err) < 0)
        return -1;
    for (size_t i = 0; i < r.layout->fields; i++)
        if (put_dataset(&r, output_of(table, i), builder, scratch, err) < 0)
            return -1;
    return 0;
}
