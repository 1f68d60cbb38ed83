#include "fs/render/bars.h"

#include "fs/render/markup.h"

static double full_scale(const struct bars *bars, enum column_type type)
{
    double most = 0;
    for (size_t i = 0; i < BARS_MAX_COLUMNS; i++)
        if (bars->columns[i].name && bars->columns[i].colour && bars->columns[i].type == type)
            vec_each(const struct bar_row, row, &bars->rows)
                most = fmax(most, row->values[i]);
    return most;
}

static void put_cell(struct out *out, const struct bars *bars, const struct bar_column *column,
                     double value)
{
    static const char *const classes[] = {
        [BAR_GREY] = "other", [BAR_READ] = "read", [BAR_WRITE] = "write"
    };
    AUTO_ARENA struct arena arena = { 0 };
    const char *text = figure_text(&arena, column->type, value);
    markup(out, "<td class='number'>");
    if (text && column->colour && value > 0)
        markup(out, "<span class='%s' style='width:%g%%'></span>", classes[column->colour],
               96 * value / full_scale(bars, column->type));
    markup(out, "%s</td>", text ? text : "unknown");
}

/* The columns of figures are equally wide, so that their bars can be compared. */
static double column_pct(const struct bars *bars)
{
    double count = 0;
    for (size_t i = 0; i < BARS_MAX_COLUMNS; i++)
        count += bars->columns[i].name != NULL;
    return 90 / (count + 1);
}

void bars_html(struct out *out, const struct bars *bars)
{
    if (bars->rows.count == 0)
        return;
    markup(out, "<div class='scroll'><table class='bars'>\n<thead><tr><th>%s</th>", bars->heading);
    for (size_t i = 0; i < BARS_MAX_COLUMNS; i++)
        if (bars->columns[i].name)
            markup(out, "<th class='number' style='width:%g%%'>%s</th>", column_pct(bars),
                   bars->columns[i].name);
    markup(out, "</tr></thead>\n<tbody>\n");
    vec_each(const struct bar_row, row, &bars->rows) {
        markup(out, "<tr><td>%s</td>", row->label);
        for (size_t i = 0; i < BARS_MAX_COLUMNS; i++)
            if (bars->columns[i].name)
                put_cell(out, bars, &bars->columns[i], row->values[i]);
        markup(out, "</tr>\n");
    }
    markup(out, "</tbody>\n</table></div>\n");
}
