#include "connectors/slurm/table.h"

#include "connectors/slurm/further.h"

#include <ctype.h>
#include <stdio.h>

#define MAX_PIECES 4096
#define MAX_TRIES 100000 /* cells examined for one row */

bool sacct_is_name(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum((unsigned char)text.data[i]) && text.data[i] != '_')
            return false;
    return true;
}

static struct slice bare_name(struct slice cell)
{
    cell = slice_trim(cell);
    if (slice_eat(&cell, "\""))
        slice_eat_end(&cell, "\"");
    return cell;
}

bool sacct_table_has_id(const struct sacct_table *table)
{
    for (size_t i = 0; i < table->width; i++)
        if (sacct_column_is_id(table->columns[i]))
            return true;
    return false;
}

void sacct_table_set_column(struct sacct_table *table, size_t index,
                            const struct sacct_column *column, struct slice name)
{
    char *own = table->further[index];
    name = column->name ? slice_of(column->name) : name;
    snprintf(own, sizeof *table->further, "%.*s", SLICE_ARG(name));
    if (!sacct_column_is_further(column))
        *own = '\0';
    for (size_t i = 0; *own && i < index; i++)
        if (strcasecmp(table->further[i], own) == 0)
            *own = '\0';
    table->has_further = *own || (index > 0 && table->has_further);
    table->columns[index] = column;
}

void sacct_row_set_further(struct arena *arena, const struct sacct_table *table,
                           const struct further_cell *cells, struct sacct_row *row)
{
    struct out text = out_to_memory(arena);
    for (size_t i = 0; i < table->width; i++)
        if (*table->further[i])
            further_add(&text, slice_of(table->further[i]),
                        cells[i].is_unknown ? NULL : &cells[i].text);
    row->cells[SACCT_FURTHER] = out_contents(&text);
}

static bool read_names(struct slice line, struct sacct_table *table)
{
    size_t known = 0;
    table->width = 0;
    table->has_trailer = slice_eat_end(&line, table->delimiter);
    for (bool more = true; more;) {
        struct slice cell = line;
        more = slice_cut(line, table->delimiter, &cell, &line);
        if (table->width == SACCT_MAX_COLUMNS || !sacct_is_name(bare_name(cell)))
            return false;
        const struct sacct_column *column = sacct_column(bare_name(cell));
        known += column->name != NULL;
        sacct_table_set_column(table, table->width++, column, bare_name(cell));
    }
    return known > 1 || sacct_table_has_id(table);
}

/* Cut at each @, the line JobID@x@User@x@State seems to have the unknown column x twice. */
static bool may_cut_delimiters(const struct sacct_table *table)
{
    return table->width > 3 && !table->columns[1]->name && *table->further[1] &&
           !table->columns[3]->name && !*table->further[3];
}

/* The delimiter is the shortest text after the first name that cuts the whole line into names,
 * unless that is only the end of a longer one. */
bool sacct_table_parse(struct slice line, struct sacct_table *table)
{
    size_t at = 0;
    while (at < line.size && (sacct_is_name(slice_head(slice_from(line, at), 1)) ||
                              line.data[at] == ' ' || line.data[at] == '"'))
        at++;
    const struct slice rest = at < line.size ? slice_from(line, at) : slice_of("|");

    struct sacct_table found = { 0 };
    bool is_found = false;
    for (size_t size = 1; size <= MIN(rest.size, SACCT_MAX_DELIMITER); size++) {
        if (!(found.delimiter[size - 1] = rest.data[size - 1]))
            break;
        if (read_names(line, &found)) {
            found.has_quotes =
                memchr(line.data, '"', line.size) || (size == 1 && strchr(",;\t", rest.data[0]));
            found.has_blanks = memchr(line.data, ' ', slice_trim(line).size);
            *table = found;
            is_found = true;
            if (!may_cut_delimiters(table))
                break;
        }
    }
    return is_found;
}

struct piece {
    struct slice text; /* as it stands in the line */
    bool is_quoted;
};

struct row_splitter {
    struct arena *arena;
    const struct sacct_table *table;
    struct piece *pieces;
    size_t count;
    size_t tries;

    struct sacct_row trial, row;
    struct further_cell *trial_further, *further; /* NULL if the table has no such columns */
    size_t readings;                              /* 2 for any number that differ */

    size_t misfit_column; /* the furthest that any reading got */
    struct slice misfit;
};

/* The length of the "quoted ""cell""" that `text` starts with, or 0. */
static size_t quoted_size(struct slice text, const char *delimiter)
{
    for (size_t i = 1; i < text.size && text.data[0] == '"'; i++) {
        if (text.data[i] != '"')
            continue;
        const struct slice rest = slice_from(text, ++i);
        if (!slice_starts(rest, "\""))
            return rest.size == 0 || slice_starts(rest, delimiter) ? i : 0;
    }
    return 0;
}

static bool split(struct row_splitter *c, struct slice text)
{
    const char *delimiter = c->table->delimiter;
    for (bool more = true; more;) {
        if (c->count == MAX_PIECES)
            return false;
        const size_t quoted = c->table->has_quotes ? quoted_size(text, delimiter) : 0;
        struct slice tail = slice_from(text, quoted), rest = { 0 };
        more = slice_cut(tail, delimiter, &tail, &rest);
        c->pieces[c->count++] = (struct piece){ slice_head(text, quoted + tail.size), quoted > 0 };
        text = rest;
    }
    return true;
}

static struct slice unquote(struct arena *arena, struct slice quoted)
{
    char *text = arena_alloc_raw(arena, quoted.size, 1);
    size_t size = 0;
    for (size_t i = 1; i + 1 < quoted.size; i += quoted.data[i] == '"' ? 2 : 1)
        text[size++] = quoted.data[i];
    return (struct slice){ text, size };
}

static struct slice join(const struct row_splitter *c, size_t first, size_t last)
{
    const struct slice from = c->pieces[first].text, to = c->pieces[last].text;
    if (first == last && c->pieces[first].is_quoted)
        return unquote(c->arena, from);
    return (struct slice){ from.data, (size_t)(to.data - from.data) + to.size };
}

static bool try_cell(struct row_splitter *c, size_t index, struct slice cell)
{
    const struct sacct_column *column = c->table->columns[index];
    if (!sacct_cell_fits(column, cell)) {
        if (!c->misfit.data || index > c->misfit_column) {
            c->misfit_column = index;
            c->misfit = cell;
        }
        return false;
    }
    if (column->field != SACCT_UNUSED)
        c->trial.cells[column->field] = c->table->has_blanks ? slice_trim(cell) : cell;
    if (c->further)
        c->trial_further[index].text = cell;
    return true;
}

static void add_reading(struct row_splitter *c)
{
    for (size_t i = 0; c->further && i < c->table->width; i++) {
        if (c->readings == 0)
            c->further[i] = c->trial_further[i];
        else if (!slice_equal(c->further[i].text, c->trial_further[i].text))
            c->further[i].is_unknown = true;
    }
    if (c->readings == 0) {
        c->row = c->trial;
        c->readings = 1;
    }
    for (size_t i = 0; i < SACCT_FIELDS; i++) {
        if (slice_equal(c->row.cells[i], c->trial.cells[i]))
            continue;
        if (i == SACCT_SUSPENDED || i == SACCT_TRES) /* these are not worth losing the row for */
            c->row.cells[i] = (struct slice){ 0 };
        else
            c->readings = 2;
    }
}

/* Tries every way of giving the pieces from `piece` on to the columns from `index` on. */
static void distribute(struct row_splitter *c, size_t index, size_t piece)
{
    const size_t width = MIN(c->table->width, c->count);
    if (index == width) {
        if (piece == c->count)
            add_reading(c);
        return;
    }
    const struct sacct_column *column = c->table->columns[index];
    const bool may_span =
        column->is_free_text || (column->has_commas && strcmp(c->table->delimiter, ",") == 0);
    const size_t spare = may_span ? (c->count - piece) - (width - index) : 0;
    for (size_t last = piece; last <= piece + spare && c->readings < 2; last++) {
        if (++c->tries > MAX_TRIES)
            c->readings = 2;
        else if (try_cell(c, index, join(c, piece, last)))
            distribute(c, index + 1, last + 1);
    }
}

enum sacct_shape sacct_reject_cell(const struct sacct_column *column, struct slice cell,
                                   struct error *why)
{
    error_set(why, EIO, "%s is %s, not %s", column->name, error_quote(cell).text, column->expected);
    return SACCT_BAD;
}

static enum sacct_shape reject_row(const struct row_splitter *c, struct error *why)
{
    const struct sacct_column *column = c->table->columns[c->misfit_column];
    if (c->readings == 0 && c->misfit.data && c->count > 1 && c->count <= c->table->width)
        return sacct_reject_cell(column, c->misfit, why);
    error_set(why, EIO,
              "%zu cells under %zu names; should a job's name hold a '%s' or a newline, dump "
              "with sacct -p --delimiter='<|>'",
              c->count, c->table->width, c->table->delimiter);
    return SACCT_BAD;
}

enum sacct_shape sacct_table_cut(struct arena *arena, const struct sacct_table *table,
                                 struct slice text, struct sacct_row *row, struct error *why)
{
    struct piece pieces[MAX_PIECES];
    struct row_splitter c = { arena, table, pieces };
    if (!split(&c, text))
        return reject_row(&c, why);

    const bool lacks_trailer =
        table->has_trailer &&
        (c.count <= table->width || slice_trim(pieces[c.count - 1].text).size > 0);
    if (table->has_trailer && !lacks_trailer)
        c.count--;
    if (table->has_further) {
        c.trial_further = arena_array(arena, struct further_cell, table->width);
        c.further = arena_array(arena, struct further_cell, table->width);
    }
    distribute(&c, 0, 0);
    if (c.readings != 1)
        return reject_row(&c, why);

    *row = c.row;
    if (c.further)
        sacct_row_set_further(arena, table, c.further, row);
    if (c.count >= table->width && !lacks_trailer)
        return SACCT_WHOLE;
    if (table->columns[MIN(c.count, table->width) - 1]->is_free_text)
        return SACCT_OPEN;
    return c.count > 1 ? SACCT_SHORT : reject_row(&c, why);
}

int sacct_skip_row(struct input *in, struct job_sink sink, struct slice id, const char *why,
                   struct error *err)
{
    input_reject(in, "%s", why);
    in->has_lost_records = true;
    struct job_id parts;
    id = slice_trim(id);
    job_id_take(&id, &parts);
    return sink.skip && parts.number > 0 ? sink.skip(sink.context, parts.number, err) : 0;
}
