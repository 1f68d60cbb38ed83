/* scalar.h: a value from a source that does not declare its types. A zeroed one is missing. */
#pragma once

#include "common/slice.h"

enum scalar_kind {
    SCALAR_MISSING,
    SCALAR_TEXT,
    SCALAR_BOOL,
    SCALAR_INT,
    SCALAR_REAL,
};

struct scalar {
    enum scalar_kind kind;
    union {
        const char *text;
        int64_t integer; /* 0 or 1 for a bool */
        double real;
    };
};

struct scalar scalar_text(const char *text); /* not copied; NULL is missing */
struct scalar scalar_bool(bool value);
struct scalar scalar_int(int64_t value); /* MISSING is missing */
struct scalar scalar_real(double value); /* and so is what is not finite */

/* A decimal integer, or digits around a point; else missing. There are no exponents, which a name
 * like 8E10 would pass for. */
struct scalar scalar_parse_number(struct slice text);

bool scalar_is_number(struct scalar value); /* bools count */
double scalar_to_real(struct scalar value); /* NAN unless it is a number */
int64_t scalar_to_int(struct scalar value); /* MISSING unless it is an integer */

/* These take numbers. Integers stay exact, unless the result is too large for one. */
int scalar_compare(struct scalar a, struct scalar b);
struct scalar scalar_add(struct scalar a, struct scalar b);
struct scalar scalar_subtract(struct scalar a, struct scalar b);
