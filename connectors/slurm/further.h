/* further.h: the columns of a row that have no field in a record, as the one text `further`.
 *
 *     qos=normal;comment=a%7Cb;workdir;
 *
 * A name is in lower case. One without a value is a column whose value is not known. The text has
 * no control character and none of sacct_write()'s delimiters, so it can be a cell itself. */
#pragma once

#include "common/out.h"

#define SACCT_MAX_FURTHER_VALUE (4 * KIB)
#define SACCT_MAX_FURTHER (16 * KIB) /* of one row's values together */

/* Appends a column, unless its value is empty. `value` is NULL if it is not known, and so is a
 * value past either limit taken to be. */
void further_add(struct out *text, struct slice name, const struct slice *value);

/* Takes the next column from `text`, or returns false. `*value` may be NULL. */
bool further_next(struct arena *arena, struct slice *text, const char **name, const char **value);
