/* table.h: writes row structs as CSV, HTML or aligned text, as a list of columns describes them.
 *
 *     static const struct column columns[] = {
 *         { "user", "who ran the job", CELL(PLAIN, struct row, user) },
 *         { "read_bytes", "what it read", CELL(BYTES, struct row, io.read_bytes) },
 *         { 0 },
 *     };
 *
 * A member is a `const char *`, an int64_t, a double, a bool or a `struct link`, which is only text
 * outside HTML. NULL, MISSING, NAN and infinities are missing: an empty cell in CSV, a dash in HTML
 * and "unknown" in aligned text. */
#pragma once

#include "fs/render/csv.h"
#include "fs/render/link.h"

/* What a cell means, which decides how people see it. CSV always has the exact value. */
enum column_type {
    COLUMN_PLAIN,
    COLUMN_PATH,      /* in HTML, wrapped, in a fixed-width font and cut to LONGEST_PATH */
    COLUMN_PROSE,     /* in HTML, wrapped */
    COLUMN_TIME,      /* epoch seconds, shown as 2018-01-28 00:00:05 */
    COLUMN_COUNT,     /* 1,234. HTML aligns this type and those below it to the right. */
    COLUMN_BYTES,     /* 1.50 GiB */
    COLUMN_GIBIBYTES, /* bytes, shown as 1.5 under a heading that names the unit */
    COLUMN_SECONDS,
    COLUMN_PERCENT,
};

#define LONGEST_PATH 600 /* in characters */

enum member_type {
    MEMBER_NONE, /* the view writes this column's cells itself */
    MEMBER_TEXT,
    MEMBER_INT,
    MEMBER_REAL,
    MEMBER_BOOL,
    MEMBER_LINK,
};

/* A list of these ends with { 0 }. The header row and the manual both come from it. */
struct column {
    const char *name;
    const char *doc;
    enum column_type type;
    size_t offset;
    enum member_type member;
    size_t width; /* in characters, for aligned text */
};

/* Sets `type`, `offset` and `member`. A member of any other C type does not compile. */
/* clang-format off */
#define CELL(type, row, field)                                                     \
    COLUMN_##type, offsetof(row, field),                                           \
    _Generic(((row *)0)->field, const char *: MEMBER_TEXT, int64_t: MEMBER_INT,    \
             double: MEMBER_REAL, bool: MEMBER_BOOL, struct link: MEMBER_LINK)
/* clang-format on */

struct table_rows {
    const void *items;
    size_t count, item_size;
};
#define ROWS(items, count) ((struct table_rows){ items, count, sizeof *(items) })

/* Writes the names as cells. The caller may add more, and ends the row. */
void csv_names(struct csv *csv, const struct column *columns);

/* Writes no header, so a long table can be written in parts. */
void table_csv(struct csv *csv, const struct column *columns, struct table_rows rows);

void table_html(struct out *out, const struct column *columns, struct table_rows rows);

/* Cells are aligned to the right. Text that is too wide loses its middle; a number is never cut. A
 * column without a width is a remark: it is not padded, and is left out where it is empty. */
void table_text(struct out *out, const struct column *columns, struct table_rows rows);

/* A number as people see it in a column of this type, or NULL if it is not finite. */
const char *figure_text(struct arena *arena, enum column_type type, double figure);
