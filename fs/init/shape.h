/* shape.h: from the paths of files to the templates that stand for them. It touches no file.
 *
 * A shape is a template in pieces. The first is a root, which is taken literally. Each of the rest
 * is a slash, a date field, a star, a word or one other character, written as in a template. */
#pragma once

#include "resolvers/files/dated_name.h"

struct shape {
    struct names pieces;
    enum grain grain;
    struct civil date; /* as far as the grain goes */

    /* For the month and for the day: 1 if it has a leading zero, -1 if it lacks one, and otherwise
     * 0. The pieces say %m and %d either way. */
    int padding[2];
};

/* Dates such as 2024-03-05 are found in every order. Only the data can confirm the others. */
enum date_order {
    YEAR_FIRST,
    YEAR_APART, /* 2024-03/osts-05 */
    MONTH_FIRST,
    DAY_FIRST,
    SHORT_YEAR, /* 240305 */
    DATE_ORDERS,
};

struct date_style {
    enum grain finest; /* the digits of a finer field become a star */
    enum date_order order;
};
#define USUAL_DATES ((struct date_style){ GRAIN_HOUR, YEAR_FIRST })

/* The shape of `path`, whose first `root_size` bytes are its root. */
struct shape shape_of(struct arena *arena, const char *path, size_t root_size,
                      struct date_style style);

/* Takes off an ending such as .gz, .1 or .2.gz, and says whether there was one. */
bool shape_drop_rotation(struct shape *shape);

/* Each of these gives a new shape. */
struct shape shape_with_star(struct arena *arena, const struct shape *shape);
struct shape shape_without_dates(struct arena *arena, const struct shape *shape);
struct shape shape_unpadded(struct arena *arena, const struct shape *shape, bool month, bool day);

/* A shape that covers both, with stars where they differ. False if they differ in their roots,
 * depths or date fields. */
bool shape_merge(struct arena *arena, const struct shape *a, const struct shape *b,
                 struct shape *merged);

char *shape_template(struct arena *arena, const struct shape *shape);

/* A pattern for fnmatch() that matches at least what a shape's template does. */
char *template_as_glob(struct arena *arena, const char *template);

/* `text` with # for each run of digits. */
char *mask_digits(struct arena *arena, const char *text);
