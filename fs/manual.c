#include "fs/manual.h"

#include "fs/route.h"

struct page_row {
    const struct route *route;
    struct slice folder; /* the pattern up to its last slash */
    size_t position;
};
struct page_rows VEC_OF(struct page_row);

static size_t rank_of(const char *pattern)
{
    static const char *const order[] = { "README", "jobs/", "fs/", "days/", "users/" };
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (slice_starts(slice_of(pattern), order[i]))
            return i;
    return COUNT_OF(order) + slice_starts(slice_of(pattern), "status/");
}

static bool is_folder(const struct route *route)
{
    return slice_ends(slice_of(route->pattern), "/");
}

/* Each folder, then its files, then its subfolders. */
static int in_reading_order(const void *left, const void *right)
{
    const struct page_row *a = left, *b = right;
    const size_t a_rank = rank_of(a->route->pattern), b_rank = rank_of(b->route->pattern);
    if (a_rank != b_rank)
        return COMPARE(a_rank, b_rank);
    const int order = slice_compare(a->folder, b->folder);
    if (order || is_folder(a->route) != is_folder(b->route))
        return order ? order : is_folder(b->route) - is_folder(a->route);
    return COMPARE(a->position, b->position);
}

static struct page_rows all_rows(struct arena *arena)
{
    struct page_rows rows = { 0 };
    for (size_t i = 0; route_tables[i]; i++) {
        for (const struct route *route = route_tables[i]; route->pattern; route++) {
            const char *slash = strrchr(route->pattern, '/');
            const size_t length =
                slash ? (size_t)(slash - route->pattern) + 1 + (slash[1] == ']') : 0;
            const struct page_row row = { route, { route->pattern, length }, rows.count };
            *vec_push(arena, &rows) = row;
        }
    }
    vec_sort(&rows, in_reading_order);
    return rows;
}

/* {job} as <job> */
static const char *display_pattern(struct arena *arena, struct slice pattern)
{
    char *text = slice_dup(arena, pattern);
    for (char *c = text; (c = strpbrk(c, "{}")); c++)
        *c = *c == '{' ? '<' : '>';
    return text;
}

static const char *audience_note(const struct route *route)
{
    return route->audience == AUDIENCE_ADMIN     ? " (admins only on a shared mount)"
           : route->audience == AUDIENCE_SUPPORT ? " (support only on a shared mount)"
           : route->audience == AUDIENCE_OWNER   ? " (its owner only on a shared mount)"
                                                 : "";
}

static const char names_text[] =
    "<job>    4478544, an array task 12_3, a component 12+1. Where ids repeat the newest wins;\n"
    "         4478544@edison and 4478544@2017-03-20 choose. Any id resolves, listed or not.\n"
    "<fs>     a file system's name. Its backend name is a link to it.\n"
    "<when>   a day 2018-01-28, a month 2018-01, a year 2018, in the site's time zone;\n"
    "         whole days 2018-01-28..2018-01-30, both included;\n"
    "         times 2018-01-28T10:00..2018-01-28T10:30:15, the end left out; Z or an offset may\n"
    "         follow each, and the end may be now;\n"
    "         last-15m, last-6h, last-7d; the links today, yesterday, this-month, last-month\n"
    "         and latest.\n"
    "         Only days with data are listed; the rest resolve by name.\n"
    "[...]    the same file is there with and without the part in brackets.\n"
    "X.csv    also resolves as X.epoch.csv (times in epoch seconds) and X.local.csv\n"
    "         (2018-01-28 00:00:05). An empty cell or a null means missing, never zero.\n";

void manual_write_readme(struct out *out)
{
    out_str(out, "tokiofs " TOKIOFS_VERSION ": this site's I/O telemetry as ordinary files.\n\n"
                 "A file is made when it is first read, so `ls -l` shows size 0 until then. It is\n"
                 "whole and right, or reading it fails: status/errors.log, a job's errors.log and\n"
                 "`tokiofs cat PATH` say why. A file whose source is absent is not there.\n\n");
    out_str(out, names_text);

    AUTO_ARENA struct arena arena = { 0 };
    const struct page_rows rows = all_rows(&arena);
    struct slice folder = slice_of("-");
    vec_each(const struct page_row, row, &rows) {
        const struct route *route = row->route;
        const struct slice name = slice_from(slice_of(route->pattern), row->folder.size);
        if (!slice_equal(folder, row->folder)) {
            folder = row->folder;
            const char *heading = display_pattern(&arena, folder.size ? folder : slice_of("./"));
            if (name.size)
                out_printf(out, "\n%s\n", heading);
            else
                out_printf(out, "\n%-27s %s%s\n", heading, route->doc, audience_note(route));
        }
        if (name.size)
            out_printf(out, "    %-23s %s%s\n", display_pattern(&arena, name), route->doc,
                       audience_note(route));
    }
}

/* Text in a Markdown table. */
static void write_cell(struct out *out, const char *text)
{
    out_char(out, ' ');
    bool is_code = false;
    for (; text && *text; text++) {
        is_code ^= *text == '`';
        if (*text == '|' || (!is_code && strchr("<*", *text)))
            out_char(out, '\\');
        out_char(out, *text);
    }
    out_str(out, " |");
}

static void write_columns(struct out *out, struct arena *arena, const struct route *route)
{
    out_printf(out, "\n### `%s`\n\n| Column | Meaning |\n| --- | --- |\n",
               display_pattern(arena, slice_of(route->pattern)));
    for (const struct column *column = route->columns; column->name; column++) {
        out_printf(out, "| `%s` |", column->name);
        write_cell(out, column->doc);
        out_char(out, '\n');
    }
    if (route->notes_loss)
        out_str(out, "| `notes` | empty, unless some of the source could not be read |\n");
}

void manual_write_tree(struct out *out)
{
    out_printf(out,
               "# The tree\n\nEvery path, and the columns of each table that has fixed ones. This "
               "page is the output of\n`tokiofs help tree`.\n\n## Names\n\n```\n%s```\n\n"
               "## Paths\n\n| Path | What it is |\n| --- | --- |\n",
               names_text);
    AUTO_ARENA struct arena arena = { 0 };
    const struct page_rows rows = all_rows(&arena);
    vec_each(const struct page_row, row, &rows) {
        out_printf(out, "| `%s` |", display_pattern(&arena, slice_of(row->route->pattern)));
        write_cell(out, arena_printf(&arena, "%s%s", row->route->doc, audience_note(row->route)));
        out_char(out, '\n');
    }

    out_str(out, "\n## Columns\n");
    vec_each(const struct page_row, row, &rows) {
        const struct page_row *first = rows.items;
        while (first->route->columns != row->route->columns)
            first++;
        if (row->route->columns && first == row)
            write_columns(out, &arena, row->route);
        else if (row->route->columns)
            out_printf(out, "\n### `%s`\n\nAs `%s`.\n",
                       display_pattern(&arena, slice_of(row->route->pattern)),
                       display_pattern(&arena, slice_of(first->route->pattern)));
    }
}

static void write_settings(struct out *out, const char *title, const char *doc,
                           const struct setting *settings)
{
    if (!settings || !settings->key)
        return;
    out_printf(out, "\n## %s\n\nFor %s.\n\n| Key | Default | Meaning |\n| --- | --- | --- |\n",
               title, doc);
    for (; settings->key; settings++) {
        out_printf(out, "| `%s` |", settings->key);
        write_cell(out,
                   settings->fallback ? arena_printf(out->arena, "`%s`", settings->fallback) : "");
        write_cell(out, settings->doc);
        out_char(out, '\n');
    }
}

void manual_write_keys(struct out *out)
{
    out_str(out, "# Config keys\n\nEvery key is optional. This page is the output of `tokiofs help "
                 "config`;\n[configuration.md](configuration.md) has the syntax.\n");
    AUTO_ARENA struct arena arena = { 0 };
    write_settings(out, "General", "the site and the mount as a whole", config_settings);
    for (size_t i = 0; sources[i]; i++)
        write_settings(out, sources[i]->name, provider_source_doc(&arena, sources[i]),
                       sources[i]->settings);
}
