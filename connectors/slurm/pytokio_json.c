/* pytokio's cache of a job: an object of record key -> lower-case column -> text. */
#include "connectors/slurm/further.h"
#include "connectors/slurm/json.h"
#include "connectors/slurm/table.h"

/* "nodelist": ["nid05398", "nid05399"] becomes a host list again. */
static struct slice cell_of(struct arena *arena, const struct json_value *value)
{
    if (json_is_integer(value))
        return slice_of(value->text);
    if (json_is(value, JSON_NUMBER))
        return slice_of(arena_printf(arena, "%.17g", json_as_real(value)));
    if (!json_is(value, JSON_ARRAY))
        return slice_of(json_as_text(value));

    struct names items = { 0 };
    json_each(item, value)
        names_add(arena, &items, json_is(item, JSON_STRING) ? item->text : "?");
    return slice_of(items.count > 0 ? names_join(arena, &items, ",") : "None assigned");
}

static bool read_entry(struct arena *arena, const struct json_value *entry, struct input *in,
                       struct job_record *record)
{
    struct sacct_row row = { .cells[SACCT_ID] = slice_of(entry->key) };
    struct out further = out_to_memory(arena);
    json_each(value, json_is(entry, JSON_OBJECT) ? entry : NULL) {
        const struct sacct_column *column = sacct_column(slice_of(value->key));
        const struct slice cell = cell_of(arena, value);
        if (sacct_column_is_further(column) && *value->key && sacct_is_name(slice_of(value->key)))
            further_add(&further, slice_head(slice_of(value->key), SACCT_MAX_NAME), &cell);
        if (column->field == SACCT_UNUSED)
            continue;
        row.cells[column->field] = cell;
        if (!sacct_cell_fits(column, row.cells[column->field])) {
            input_reject(in, "%s of %s is not %s", value->key,
                         error_quote(slice_of(entry->key)).text, column->expected);
            return false;
        }
    }
    row.cells[SACCT_FURTHER] = out_contents(&further);
    if (json_is(entry, JSON_OBJECT) && sacct_row_to_record(arena, &row, record))
        return true;
    input_reject(in, "%s is not a job's record", error_quote(slice_of(entry->key)).text);
    return false;
}

int sacct_read_pytokio(const struct json_value *root, struct input *in, struct job_sink sink,
                       struct error *err)
{
    size_t records = 0;
    json_each(entry, root) {
        AUTO_ARENA struct arena arena = { 0 };
        struct job_record record;
        if (!read_entry(&arena, entry, in, &record)) {
            in->has_lost_records = true;
            continue;
        }
        if (sink.take(sink.context, &record, err) < 0)
            return -1;
        records++;
    }
    return records > 0 ? 0 : input_fail_empty(in, "sacct records", err);
}
