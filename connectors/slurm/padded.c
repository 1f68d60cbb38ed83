#include "connectors/slurm/padded.h"

#include "connectors/slurm/state.h"

#include <ctype.h>

#define SHORTEST_NAME 4 /* a column's name that is cut shorter is too easily mistaken */

/* How many of the first bytes of `text` are in `alphabet`. */
static size_t span_of(struct slice text, const char *alphabet)
{
    size_t size = 0;
    while (size < text.size && text.data[size] && strchr(alphabet, text.data[size]))
        size++;
    return size;
}

static bool is_start_of(struct slice start, const char *whole)
{
    return slice_equal(slice_head(slice_of(whole), start.size), start);
}

bool sacct_is_padded_header(struct slice line)
{
    size_t known = 0, words = 0;
    bool has_id = false;
    for (struct slice word; (word = slice_word(&line)).size > 0; words++) {
        if (!sacct_is_name(word))
            return false;
        known += sacct_column(word)->name != NULL;
        has_id |= sacct_column_is_id(sacct_column(word));
    }
    return has_id || known > 1;
}

/* A name is cut to its column's width too, and without a plus. */
static const struct sacct_column *column_named(struct slice name, size_t width)
{
    const struct sacct_column *exact = sacct_column(name), *found = NULL;
    if (exact->name || name.size < MAX(width, SHORTEST_NAME))
        return exact;
    for (const struct sacct_column *column = sacct_columns; column->name; column++) {
        if (!is_start_of(name, column->name))
            continue;
        if (found && found->field != column->field)
            return exact;
        found = column;
    }
    return found ? found : exact;
}

bool sacct_padded_parse(struct slice header, struct slice dashes, struct sacct_table *table)
{
    if (span_of(dashes, "- ") < dashes.size || slice_trim(dashes).size == 0)
        return false;
    struct sacct_table found = { .is_padded = true, .indent = span_of(dashes, " ") };
    for (struct slice rest = dashes, run; (run = slice_word(&rest)).size > 0; found.width++) {
        const size_t at = (size_t)(run.data - dashes.data);
        const struct slice name = slice_trim(slice_head(slice_from(header, at), run.size));
        if (found.width == SACCT_MAX_COLUMNS || name.size == 0 || !sacct_is_name(name))
            return false;
        sacct_table_set_column(&found, found.width, column_named(name, run.size), name);
        found.sizes[found.width] = run.size;
    }
    *table = found;
    return true;
}

/* What can be known of 12_[3-9,2+, of 12.ba+, and of 12_3+, which may be any task from 30 on. */
static struct slice restore_id(struct arena *arena, struct slice start)
{
    static const char *const steps[] = { "batch", "extern", "interactive" };
    struct slice job, rest;
    if (slice_cut(start, "[", &job, &rest) && !memchr(rest.data, ']', rest.size))
        return slice_of(arena_printf(arena, "%.*s...]", (int)start.size, start.data));
    const bool has_step = slice_cut(start, ".", &job, &rest) && rest.size > 0;
    for (size_t i = 0; has_step && i < COUNT_OF(steps); i++)
        if (is_start_of(rest, steps[i]))
            return slice_of(arena_printf(arena, "%.*s.%s", (int)job.size, job.data, steps[i]));
    return (struct slice){ 0 };
}

/* What can be known of a cell from its start. */
static struct slice restore(struct arena *arena, enum sacct_field field, struct slice start)
{
    struct slice whole = { 0 };
    if (field == SACCT_ID || field == SACCT_RAW_ID)
        return restore_id(arena, start);
    if (field == SACCT_STATE)
        return slice_of(slurm_state_starting(slice_word(&start)));
    if (field == SACCT_NODES && start.size > strlen("None") && is_start_of(start, SACCT_NO_NODES))
        return slice_of(SACCT_NO_NODES);
    if (field == SACCT_TRES)
        slice_cut_last(start, ",", &whole, NULL);
    return whole;
}

/* A time that does not fit has no plus. It becomes ###, or simply stops. */
static bool is_cut_time(const struct sacct_column *column, struct slice cell, size_t width)
{
    const bool is_epoch = cell.size >= 10 && span_of(cell, "0123456789") == cell.size;
    return column->is_time && (slice_starts(cell, "#") ||
                               (cell.size == width && width < strlen("2024-03-05T09:00:04") &&
                                !is_epoch && isdigit((unsigned char)cell.data[0])));
}

/* Takes a cell and the blank after it. A number or duration is never cut: one that is too long,
 * such as 10-00:00:00, pushes the rest of its row to the right. */
static bool take_cell(struct slice *text, size_t width, struct slice *cell)
{
    *cell = slice_head(*text, MAX(width, span_of(*text, "0123456789:-")));
    *text = slice_from(*text, cell->size);
    return text->size == 0 || slice_eat(text, " ");
}

enum sacct_shape sacct_padded_cut(struct arena *arena, const struct sacct_table *table,
                                  struct slice text, struct sacct_row *row, struct error *why)
{
    *row = (struct sacct_row){ 0 };
    struct further_cell *further = arena_array(arena, struct further_cell, table->width);
    text = slice_from(text, table->indent);
    for (size_t i = 0; i < table->width; i++) {
        const struct sacct_column *column = table->columns[i];
        const size_t width = table->sizes[i];
        if (column->is_free_text && i + 1 < table->width && text.size > 0 && text.size < width)
            return SACCT_OPEN;
        struct slice cell;
        if (!take_cell(&text, width, &cell))
            break;

        cell = slice_trim(cell);
        const struct slice printed = cell;
        if (cell.size == width && slice_eat_end(&cell, "+"))
            cell = restore(arena, column->field, cell);
        else if (is_cut_time(column, cell, width))
            cell = slice_of("Unknown");
        if (column->field == SACCT_ID && cell.size == 0 && printed.size > 0) {
            error_set(why, EIO, "JobID %s is cut short; dump with sacct -P",
                      error_quote(printed).text);
            return SACCT_BAD;
        }
        if (!sacct_cell_fits(column, cell))
            return sacct_reject_cell(column, printed, why);

        if (column->field != SACCT_UNUSED && cell.size > 0)
            row->cells[column->field] = cell;
        further[i] = (struct further_cell){ cell, .is_unknown = !slice_equal(cell, printed) };
        if (i + 1 < table->width || slice_trim(text).size > 0)
            continue;
        if (table->has_further)
            sacct_row_set_further(arena, table, further, row);
        return SACCT_WHOLE;
    }
    error_set(why, EIO, "the row does not line up with the dashes of its header");
    return SACCT_BAD;
}
