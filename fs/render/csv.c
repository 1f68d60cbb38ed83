#include "fs/render/csv.h"

#include "common/number.h"

#include <math.h>

/* Starts a cell that has room for any number or time. */
static char *start_cell(struct csv *csv)
{
    char *to = out_reserve(csv->out, 1 + NUMBER_MAX);
    *to = ',';
    return to + (csv->cells++ > 0);
}

void csv_empty(struct csv *csv)
{
    out_commit(csv->out, start_cell(csv));
}

void csv_int(struct csv *csv, int64_t value)
{
    char *to = start_cell(csv);
    out_commit(csv->out, value == MISSING ? to : number_i64(to, value));
}

void csv_u64(struct csv *csv, uint64_t value)
{
    out_commit(csv->out, number_u64(start_cell(csv), value));
}

void csv_real(struct csv *csv, double value)
{
    char *to = start_cell(csv);
    out_commit(csv->out, isfinite(value) ? number_real(to, value) : to);
}

void csv_fixed(struct csv *csv, double value, int decimals)
{
    char *to = start_cell(csv);
    out_commit(csv->out, isfinite(value) ? number_fixed(to, value, decimals) : to);
}

void csv_bool(struct csv *csv, bool value)
{
    csv_text(csv, value ? "true" : "false");
}

void csv_time(struct csv *csv, int64_t at_s)
{
    char *to = start_cell(csv);
    out_commit(csv->out, at_s == MISSING ? to : time_format(to, at_s, csv->time_style));
}

void csv_text(struct csv *csv, const char *text)
{
    csv_slice(csv, slice_of(text));
}

/* Spreadsheets look past leading blanks. A plain negative number is no formula. */
static bool looks_like_formula(struct slice text)
{
    if (text.data[0] == '\t')
        return true;
    text = slice_trim(text);
    double number;
    return text.size && text.data[0] && strchr("=+-@", text.data[0]) &&
           !(text.data[0] == '-' && slice_to_double(text, &number));
}

static bool is_ordinary(struct slice text)
{
    bool is_odd = false;
    for (size_t i = 0; i < text.size; i++) {
        const unsigned char c = (unsigned char)text.data[i];
        is_odd |= (c < ' ') | (c > '~') | (c == ',') | (c == '"');
    }
    return !is_odd;
}

static void put_escaped(struct out *out, struct slice text)
{
    while (text.size) {
        const char c = text.data[0];
        const size_t length = MAX(plain_length(text), 1);
        if (c == '"')
            out_str(out, "\"\"");
        else if (c == '\n' || c == '\t')
            out_char(out, c);
        else
            out_plain(out, slice_head(text, length));
        text = slice_from(text, length);
    }
}

void csv_slice(struct csv *csv, struct slice text)
{
    csv_empty(csv);
    if (text.size == 0)
        return;
    const bool is_simple = is_ordinary(text);
    const bool needs_quotes =
        !is_simple && (memchr(text.data, ',', text.size) || memchr(text.data, '"', text.size) ||
                       memchr(text.data, '\n', text.size));
    if (needs_quotes)
        out_char(csv->out, '"');
    if (text.data[0] <= '@' && looks_like_formula(text))
        out_char(csv->out, '\'');
    if (is_simple)
        out_bytes(csv->out, text.data, text.size);
    else
        put_escaped(csv->out, text);
    if (needs_quotes)
        out_char(csv->out, '"');
}

void csv_end_row(struct csv *csv)
{
    if (csv->last_cell)
        csv_text(csv, csv->last_cell);
    if (csv->width == 0)
        csv->width = csv->cells;
    csv->is_ragged |= csv->cells != csv->width;
    csv->cells = 0;
    csv->rows++;
    out_char(csv->out, '\n');
}
