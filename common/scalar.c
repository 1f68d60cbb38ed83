#include "common/scalar.h"

#include "common/vec.h"

#include <math.h>

struct scalar scalar_text(const char *text)
{
    return (struct scalar){ text ? SCALAR_TEXT : SCALAR_MISSING, .text = text };
}

struct scalar scalar_bool(bool value)
{
    return (struct scalar){ SCALAR_BOOL, .integer = value };
}

struct scalar scalar_int(int64_t value)
{
    return (struct scalar){ value == MISSING ? SCALAR_MISSING : SCALAR_INT, .integer = value };
}

struct scalar scalar_real(double value)
{
    return (struct scalar){ isfinite(value) ? SCALAR_REAL : SCALAR_MISSING, .real = value };
}

struct scalar scalar_parse_number(struct slice text)
{
    int64_t integer;
    double real;
    if (slice_to_i64(text, &integer))
        return scalar_int(integer);
    if (slice_to_double(text, &real) && memchr(text.data, '.', text.size) &&
        !memchr(text.data, 'e', text.size) && !memchr(text.data, 'E', text.size))
        return scalar_real(real);
    return (struct scalar){ 0 };
}

static bool is_whole(struct scalar value)
{
    return value.kind == SCALAR_INT || value.kind == SCALAR_BOOL;
}

bool scalar_is_number(struct scalar value)
{
    return is_whole(value) || value.kind == SCALAR_REAL;
}

double scalar_to_real(struct scalar value)
{
    if (is_whole(value))
        return (double)value.integer;
    return value.kind == SCALAR_REAL ? value.real : NAN;
}

int64_t scalar_to_int(struct scalar value)
{
    return value.kind == SCALAR_INT ? value.integer : MISSING;
}

int scalar_compare(struct scalar a, struct scalar b)
{
    if (is_whole(a) && is_whole(b))
        return COMPARE(a.integer, b.integer);
    return COMPARE(scalar_to_real(a), scalar_to_real(b));
}

struct scalar scalar_add(struct scalar a, struct scalar b)
{
    int64_t sum;
    if (is_whole(a) && is_whole(b) && !__builtin_add_overflow(a.integer, b.integer, &sum))
        return scalar_int(sum);
    return scalar_real(scalar_to_real(a) + scalar_to_real(b));
}

struct scalar scalar_subtract(struct scalar a, struct scalar b)
{
    int64_t difference;
    if (is_whole(a) && is_whole(b) && !__builtin_sub_overflow(a.integer, b.integer, &difference))
        return scalar_int(difference);
    return scalar_real(scalar_to_real(a) - scalar_to_real(b));
}
