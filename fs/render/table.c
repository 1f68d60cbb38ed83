#include "fs/render/table.h"

#include "common/number.h"
#include "fs/render/markup.h"
#include "fs/render/scalar.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

static const void *member_at(struct table_rows rows, size_t row, const struct column *column)
{
    return (const char *)rows.items + row * rows.item_size + column->offset;
}

static struct scalar value_at(struct table_rows rows, size_t row, const struct column *column)
{
    const void *at = member_at(rows, row, column);
    assert(column->member != MEMBER_NONE);
    if (column->member == MEMBER_LINK)
        return scalar_text(((const struct link *)at)->text);
    if (column->member == MEMBER_TEXT)
        return scalar_text(*(const char *const *)at);
    if (column->member == MEMBER_INT)
        return scalar_int(*(const int64_t *)at);
    if (column->member == MEMBER_BOOL)
        return scalar_bool(*(const bool *)at);
    return scalar_real(*(const double *)at);
}

const char *figure_text(struct arena *arena, enum column_type type, double figure)
{
    if (!isfinite(figure))
        return NULL;
    const int64_t whole = fabs(figure) < 1e18 ? llround(figure) : MISSING;
    switch (type) {
    case COLUMN_TIME:
        return whole == MISSING ? NULL : arena_strdup(arena, time_text(whole, TIME_LOCAL).text);
    case COLUMN_COUNT:
        return arena_strdup(arena, human_count(whole).text);
    case COLUMN_BYTES:
        return arena_strdup(arena, human_bytes(figure).text);
    case COLUMN_GIBIBYTES:
        return arena_printf(arena, "%.1f", figure / (double)GIB);
    case COLUMN_SECONDS:
        return arena_strdup(arena, human_duration(figure).text);
    case COLUMN_PERCENT:
        return figure > 0 && figure < 0.05 ? "under 0.1%" : arena_printf(arena, "%.1f%%", figure);
    default:
        return arena_printf(arena, "%g", figure);
    }
}

/* A cell as people see it, or NULL if it is missing. */
static const char *cell_text(struct arena *arena, enum column_type type, struct scalar value)
{
    if (value.kind == SCALAR_TEXT)
        return type == COLUMN_PATH ? shortened(arena, value.text, LONGEST_PATH) : value.text;
    if (value.kind == SCALAR_BOOL)
        return value.integer ? "true" : "false";
    if (value.kind == SCALAR_INT && type == COLUMN_PLAIN)
        return arena_printf(arena, "%" PRId64, value.integer);
    return figure_text(arena, type, scalar_to_real(value));
}

void csv_names(struct csv *csv, const struct column *columns)
{
    for (; columns->name; columns++)
        csv_text(csv, columns->name);
}

void table_csv(struct csv *csv, const struct column *columns, struct table_rows rows)
{
    for (size_t row = 0; row < rows.count; row++) {
        for (const struct column *column = columns; column->name; column++) {
            const struct scalar value = value_at(rows, row, column);
            if (column->type == COLUMN_TIME && value.kind == SCALAR_INT)
                csv_time(csv, value.integer);
            else
                csv_scalar(csv, value);
        }
        csv_end_row(csv);
    }
}

static const char *html_class(enum column_type type, bool is_heading)
{
    if (type >= COLUMN_COUNT)
        return "number";
    if (is_heading)
        return "text";
    return type == COLUMN_PATH ? "path" : type == COLUMN_PROSE ? "prose" : "text";
}

void table_html(struct out *out, const struct column *columns, struct table_rows rows)
{
    AUTO_ARENA struct arena arena = { 0 };
    markup(out, "<div class='scroll'><table>\n<thead><tr>");
    for (const struct column *column = columns; column->name; column++)
        markup(out, "<th class='%s'>%s</th>", html_class(column->type, true), column->name);
    markup(out, "</tr></thead>\n<tbody>\n");
    for (size_t row = 0; row < rows.count; row++) {
        markup(out, "<tr>");
        for (const struct column *column = columns; column->name; column++) {
            const char *text = cell_text(&arena, column->type, value_at(rows, row, column));
            struct link cell = { text ? text : "–" };
            if (column->member == MEMBER_LINK)
                cell.path = ((const struct link *)member_at(rows, row, column))->path;
            markup(out, "<td class='%s'>", html_class(column->type, false));
            markup_link(out, cell);
            markup(out, "</td>");
        }
        markup(out, "</tr>\n");
    }
    markup(out, "</tbody>\n</table></div>\n");
}

/* Returns how many characters it wrote. */
static size_t put_aligned(struct out *out, const char *text, size_t width, bool is_first)
{
    const size_t length = character_count(text);
    const size_t blanks = width - MIN(length, width) + (!is_first && (width || length));
    out_printf(out, "%*s%s", (int)blanks, "", text);
    return blanks + length;
}

void table_text(struct out *out, const struct column *columns, struct table_rows rows)
{
    AUTO_ARENA struct arena arena = { 0 };
    size_t line_width = 0;
    for (const struct column *column = columns; column->name; column++)
        line_width += put_aligned(out, column->name, column->width, column == columns);
    out_char(out, '\n');
    for (size_t i = 0; i < line_width; i++)
        out_char(out, '=');
    out_char(out, '\n');

    for (size_t row = 0; row < rows.count; row++) {
        for (const struct column *column = columns; column->name; column++) {
            const char *text = cell_text(&arena, column->type, value_at(rows, row, column));
            const size_t most = column->member == MEMBER_TEXT ? column->width : 0;
            text = text ? elided(&arena, text, most ? most : SIZE_MAX, "...") : "unknown";
            put_aligned(out, text, column->width, column == columns);
        }
        out_char(out, '\n');
    }
}
