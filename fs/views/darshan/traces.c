/* A job's I/O over time: Darshan's heatmap bins, and its trace of single operations. Both can be
 * very long, so they go straight from the log to the file. */
#include "connectors/darshan/layouts.h"
#include "fs/render/csv_run.h"
#include "fs/views/darshan/darshan.h"
#include "resolvers/darshan/heatmap.h"

#include <math.h>

struct table {
    struct arena *arena;
    struct csv *csv;
    struct csv_run head, tail; /* what a record's rows start and end with */

    const struct darshan_part *part;
    struct darshan_names names;
    struct darshan_layouts layouts;
    int64_t *osts; /* scratch space for the OSTs of the widest layout */
};

/* heatmap.csv */

static void put_bin(const struct table *table, const struct darshan_heatmap *map, size_t i)
{
    struct csv *csv = table->csv;
    const double start_s = (double)i * map->bin_width_s;
    const double at_s = table->part->interval.start_s + start_s;
    csv_time(csv, at_s < 1e11 ? (int64_t)floor(at_s) : MISSING);
    csv_run_put(csv, &table->head);
    csv_u64(csv, i);
    csv_real(csv, round(start_s * 1e6) / 1e6); /* or the fourth bin starts at 0.30000000000000004 */
    csv_int(csv, map->read_bytes[i] < 0 ? MISSING : map->read_bytes[i]);
    csv_int(csv, map->write_bytes[i] < 0 ? MISSING : map->write_bytes[i]);
    csv_run_put(csv, &table->tail);
    csv_end_row(csv);
}

static int put_bins(void *context, const struct darshan_record *record, struct error *err)
{
    struct table *table = context;
    struct csv *head = csv_run_start(&table->head, table->arena);
    csv_text(head, darshan_heatmap_layer(&table->names, record->id));
    csv_int(head, record->rank);
    struct csv *tail = csv_run_start(&table->tail, table->arena);
    csv_real(tail, record->heatmap.bin_width_s);
    darshan_csv_caveats(tail, table->part->log->regions[DARSHAN_HEATMAP].caveats);
    csv_text(tail, table->part->entry->name);

    for (size_t i = 0; i < record->heatmap.bin_count; i++)
        put_bin(table, &record->heatmap, i);
    return out_check(table->csv->out, err);
}

static int put_heatmap(void *context, const struct darshan_part *part, struct error *err)
{
    struct table *table = context;
    table->part = part;
    if (darshan_names_load(part->log, part->arena, &table->names, err) < 0)
        return -1;
    return darshan_each(part->log, DARSHAN_HEATMAP, put_bins, table, err);
}

static int heatmap_csv(struct view *view, struct csv *csv, struct error *err)
{
    return darshan_view_each(view, put_heatmap, &(struct table){ view->arena, csv }, err);
}

/* dxt.csv */

static uint32_t caveats_of(const struct table *table, const struct darshan_record *record,
                           const struct darshan_segment *segment)
{
    const double start_s = darshan_time(record, segment->start_s);
    const double length_s = darshan_time(record, segment->end_s - start_s);
    return table->part->log->regions[record->module].caveats |
           (segment->length < 0 || segment->offset < -1 ? DARSHAN_BAD_COUNTS : 0) |
           (isnan(length_s) ? DARSHAN_BAD_TIMES : 0);
}

static void put_segment(const struct table *table, const struct darshan_record *record,
                        const struct darshan_layout *layout, const struct darshan_segment *segment)
{
    struct csv *csv = table->csv;
    csv_run_put(csv, &table->head);
    csv_empty(csv);
    out_str(csv->out, segment->is_write ? "write" : "read");
    csv_int(csv, segment->index);
    csv_int(csv, segment->offset == -1 ? MISSING : segment->offset);
    csv_int(csv, segment->length);
    csv_real(csv, segment->start_s);
    csv_real(csv, segment->end_s);
    if (segment->has_thread)
        csv_u64(csv, segment->thread);
    else
        csv_empty(csv);
    darshan_csv_numbers(
        csv, table->osts,
        layout ? darshan_osts_at(layout, segment->offset, segment->length, table->osts) : 0);
    darshan_csv_caveats(csv, caveats_of(table, record, segment));
    csv_run_put(csv, &table->tail);
    csv_end_row(csv);
}

static void start_trace(struct table *table, const struct darshan_record *record)
{
    struct csv *head = csv_run_start(&table->head, table->arena);
    csv_text(head, darshan_modules[record->module].name);
    csv_int(head, record->rank);
    csv_u64(head, record->id);
    struct csv *tail = csv_run_start(&table->tail, table->arena);
    csv_text(tail, record->trace.host);
    csv_text(tail, table->part->entry->name);
    csv_text(tail, darshan_name(&table->names, record->id));
}

static int put_trace(struct table *table, struct darshan_records *records,
                     const struct darshan_record *record, struct error *err)
{
    /* An MPI-IO offset counts within the rank's view of the file, so it does not identify an
     * OST. */
    const struct darshan_layout *layout =
        record->module == DARSHAN_DXT_POSIX ? darshan_layout_of(&table->layouts, record->id) : NULL;
    start_trace(table, record);
    struct darshan_segment segment;
    int more;
    while ((more = darshan_next_segment(records, &segment, err)) > 0) {
        put_segment(table, record, layout, &segment);
        if (out_check(table->csv->out, err) < 0)
            return -1;
    }
    return more;
}

static int put_module_traces(struct table *table, enum darshan_module module, struct error *err)
{
    AUTO_RECORDS struct darshan_records *records =
        darshan_records_open(table->part->log, module, err);
    const struct darshan_record *record;
    int more;
    while ((more = darshan_next(records, &record, err)) > 0)
        if (put_trace(table, records, record, err) < 0)
            return -1;
    return more;
}

static int put_traces(void *context, const struct darshan_part *part, struct error *err)
{
    struct table *table = context;
    table->part = part;
    if (darshan_names_load(part->log, part->arena, &table->names, err) < 0 ||
        darshan_layouts_load(part->log, part->arena, &table->layouts, err) < 0 ||
        put_module_traces(table, DARSHAN_DXT_POSIX, err) < 0)
        return -1;
    return put_module_traces(table, DARSHAN_DXT_MPIIO, err);
}

static int dxt_csv(struct view *view, struct csv *csv, struct error *err)
{
    struct table table = { view->arena, csv };
    table.osts = arena_alloc_raw(view->arena, DARSHAN_MAX_STRIPES, sizeof *table.osts);
    return darshan_view_each(view, put_traces, &table, err);
}

static const struct column heatmap_columns[] = {
    { "timestamp", "the second in which the bin starts" },
    { "layer", "`POSIX`, `MPIIO`, `STDIO`, `DFS` or `DAOS`; never add one to another" },
    { "rank", "a rank that did no I/O in a layer has no rows there" },
    { "bin", "from 0" },
    { "start_s", "of the bin, since the start of the log" },
    { "read_bytes", "in the bin" },
    { "write_bytes", "in the bin" },
    { "width_s", "of the bin" },
    DARSHAN_CAVEATS_COLUMN,
    DARSHAN_LOG_COLUMN,
    { 0 },
};

static const struct column dxt_columns[] = {
    { "module", "`DXT_POSIX` or `DXT_MPIIO`" },
    { "rank", "the rank" },
    DARSHAN_RECORD_COLUMN,
    { "operation", "`write` or `read`" },
    { "segment", "its place among this rank's writes, or reads, of the file, from 0" },
    { "offset", "in bytes; empty if it was not traced" },
    { "length", "in bytes" },
    { "start_s", "since the start of the log" },
    { "end_s", "likewise" },
    { "thread", "its id, in logs written after Darshan 3.5.0" },
    { "osts", "those that a POSIX operation fell on, separated by blanks" },
    DARSHAN_CAVEATS_COLUMN,
    { "host", "where the rank ran" },
    DARSHAN_LOG_COLUMN,
    DARSHAN_FILE_COLUMN,
    { 0 },
};

const struct route darshan_trace_routes[] = {
    { DARSHAN_FOLDER "heatmap.csv", "bytes by layer, rank and time bin",
      .exists = darshan_view_exists, .table = heatmap_csv, .columns = heatmap_columns,
      .variant = DARSHAN_BIT(DARSHAN_HEATMAP) },
    { DARSHAN_FOLDER "dxt.csv", "every traced read and write, as `darshan-dxt-parser`",
      .exists = darshan_view_exists, .table = dxt_csv, .columns = dxt_columns,
      .variant = DARSHAN_DXT_MODULES },
    { 0 },
};
