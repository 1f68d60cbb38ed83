/* number.h: numbers as text, without printf and whatever the locale. Each function writes at most
 * NUMBER_MAX bytes at `to`, adds no NUL, and returns the end of what it wrote. */
#pragma once

#include "common/base.h"

#define NUMBER_MAX 320 /* the largest double, written out in full */

char *number_u64(char *to, uint64_t value);
char *number_i64(char *to, int64_t value);

/* The shortest text that reads back as the same finite double. A whole number has neither a point
 * nor an exponent. */
char *number_real(char *to, double value);

/* A finite double with exactly `decimals` (0 to 9) decimals. */
char *number_fixed(char *to, double value, int decimals);

/* Rounded for people, as in "1.50 GiB", "12.3 s", "2h 05m" and "1,234,567". Returned by value, to
 * be used in place: `printf("%s", human_bytes(n).text)`. NAN and MISSING give "unknown". */
struct human {
    char text[32];
};

struct human human_bytes(double bytes);
struct human human_duration(double seconds);
struct human human_count(int64_t count);
