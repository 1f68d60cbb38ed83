#include "common/number.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

__extension__ typedef unsigned __int128 uint128;

#define TEN_TO_8 UINT64_C(100000000)
#define ASCII_ZEROS UINT64_C(0x3030303030303030)

/* The eight digits of a value below 10^8, one to a byte, the first in the lowest. Each step halves
 * all groups at once, dividing by multiplication: 1 x 8 digits, 2 x 4, 4 x 2, 8 x 1. */
static inline uint64_t spread_digits(uint64_t value)
{
    const uint64_t fours = value / 10000 | (value % 10000) << 32;
    const uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (twos - 10 * tens) << 8;
}

/* Always stores eight bytes, of which all but `skipped` count. */
static inline char *put_digits(char *to, uint64_t digits, unsigned skipped)
{
    const uint64_t text = htole64((digits | ASCII_ZEROS) >> 8 * skipped);
    memcpy(to, &text, sizeof text);
    return to + 8 - skipped;
}

static inline char *put_leading(char *to, uint64_t value)
{
    const uint64_t digits = spread_digits(value);
    return put_digits(to, digits, (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8);
}

char *number_u64(char *to, uint64_t value)
{
    if (value < 10) { /* most counters, and every idle target */
        *to = (char)('0' + value);
        return to + 1;
    }
    if (value < TEN_TO_8)
        return put_leading(to, value);
    const uint64_t high = value / TEN_TO_8;
    if (high < TEN_TO_8)
        to = put_leading(to, high);
    else
        to = put_digits(put_leading(to, high / TEN_TO_8), spread_digits(high % TEN_TO_8), 0);
    return put_digits(to, spread_digits(value % TEN_TO_8), 0);
}

char *number_i64(char *to, int64_t value)
{
    if (value >= 0)
        return number_u64(to, (uint64_t)value);
    *to = '-';
    return number_u64(to + 1, -(uint64_t)value);
}

/* Steele and White's method: give digits of fraction / 2^bits until no other double is as near.
 * `up` and `down` are half the distance to the neighbouring doubles. Being exact, it needs no table
 * of powers, and a rate such as 1234.6 takes one iteration. */
static char *put_shortest_fraction(char *to, uint128 fraction, unsigned bits, bool is_power_of_two)
{
    const uint128 one = (uint128)1 << (bits + 2);
    uint128 rest = fraction << 2, up = 2, down = is_power_of_two ? 1 : 2;
    for (;;) {
        rest *= 10, up *= 10, down *= 10;
        unsigned digit = (unsigned)(rest >> (bits + 2));
        rest &= one - 1;
        const bool may_round_down = rest<down, may_round_up = rest + up> one;
        if (may_round_up && (!may_round_down || 2 * rest + (digit & 1) > one))
            digit++;
        *to++ = (char)('0' + digit);
        if (may_round_down || may_round_up)
            return to;
    }
}

/* Below about 1e-7 an exponent reads better, and such values are rare enough for printf. */
static char *put_tiny(char *to, double value)
{
    for (int digits = 15;; digits++) {
        const int length = snprintf(to, NUMBER_MAX - 1, "%.*g", digits, value);
        if (digits == 17 || strtod(to, NULL) == value)
            return to + length;
    }
}

char *number_real(char *to, double value)
{
    if (value < 0) {
        *to++ = '-';
        value = -value;
    }
    if (!(value < 0x1p63))
        return to + snprintf(to, NUMBER_MAX - 1, "%.0f", value);
    const int64_t whole = (int64_t)value;
    if ((double)whole == value)
        return number_u64(to, (uint64_t)whole);
    if (value < 0x1p-23)
        return put_tiny(to, value);

    uint64_t raw;
    memcpy(&raw, &value, sizeof raw);
    const uint64_t leading_one = UINT64_C(1) << 52;
    const uint128 mantissa = (raw & (leading_one - 1)) | leading_one;
    const unsigned bits = 1075 - (unsigned)(raw >> 52); /* value = mantissa / 2^bits */

    to = number_u64(to, (uint64_t)whole);
    *to++ = '.';
    return put_shortest_fraction(to, mantissa & (((uint128)1 << bits) - 1), bits,
                                 mantissa == leading_one);
}

char *number_fixed(char *to, double value, int decimals)
{
    static const uint64_t scales[] = { 1,      10,      100,      1000,      10000,
                                       100000, 1000000, 10000000, 100000000, 1000000000 };
    const uint64_t scale = scales[decimals];
    const double scaled = fabs(value) * (double)scale;

    /* The product was rounded, so only printf can round an apparent tie correctly. */
    if (!(scaled < 0x1p40) || fabs(scaled - floor(scaled) - 0.5) < 0x1p-10) {
        const int length = snprintf(to, NUMBER_MAX, "%.*f", decimals, value);
        return to + MIN(length, NUMBER_MAX - 1);
    }
    const uint64_t units = (uint64_t)llround(scaled);
    if (value < 0 && units)
        *to++ = '-';
    to = number_u64(to, units / scale);
    if (decimals == 0)
        return to;
    char *end = number_u64(to, scale + units % scale); /* the point replaces its leading 1 */
    *to = '.';
    return end;
}

static const struct human unknown = { "unknown" };

static int decimals_for_three_digits(double value)
{
    return fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0;
}

struct human human_bytes(double bytes)
{
    static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
    if (!isfinite(bytes))
        return unknown;
    size_t unit = 0;
    for (; fabs(bytes) >= 1023.5 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;

    struct human human;
    snprintf(human.text, sizeof human.text, "%.*f %s", unit ? decimals_for_three_digits(bytes) : 0,
             bytes, units[unit]);
    return human;
}

struct human human_duration(double seconds)
{
    if (!(fabs(seconds) < 1e12))
        return unknown;
    struct human human;
    const char *sign = seconds < 0 ? "-" : "";
    const int64_t whole = llround(fabs(seconds));
    if (whole < 120 && seconds == floor(seconds))
        snprintf(human.text, sizeof human.text, "%.0f s", seconds);
    else if (fabs(seconds) < 0.1)
        snprintf(human.text, sizeof human.text, "%.2g ms", seconds * 1000);
    else if (whole < 120)
        snprintf(human.text, sizeof human.text, "%.*f s", decimals_for_three_digits(seconds),
                 seconds);
    else if (whole < 3600)
        snprintf(human.text, sizeof human.text, "%s%dm %02ds", sign, (int)(whole / 60),
                 (int)(whole % 60));
    else if (whole < 2 * 86400)
        snprintf(human.text, sizeof human.text, "%s%dh %02dm", sign, (int)(whole / 3600),
                 (int)(whole / 60 % 60));
    else
        snprintf(human.text, sizeof human.text, "%s%dd %02dh", sign, (int)(whole / 86400),
                 (int)(whole / 3600 % 24));
    return human;
}

struct human human_count(int64_t count)
{
    if (count == MISSING)
        return unknown;
    char digits[NUMBER_MAX];
    const char *end = number_i64(digits, count);

    struct human human = { { 0 } };
    char *to = human.text;
    for (const char *digit = digits; digit < end; digit++) {
        *to++ = *digit;
        if (*digit != '-' && end - digit > 1 && (end - digit) % 3 == 1)
            *to++ = ',';
    }
    return human;
}
