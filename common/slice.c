#include "common/slice.h"

#include <endian.h>
#include <math.h>

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

bool slice_is_upper(struct slice s)
{
    for (size_t i = 0; i < s.size; i++)
        if (s.data[i] < 'A' || s.data[i] > 'Z')
            return false;
    return s.size > 0;
}

bool slice_has_only(struct slice text, const char *alphabet)
{
    for (size_t i = 0; i < text.size; i++)
        if (!text.data[i] || !strchr(alphabet, text.data[i]))
            return false;
    return true;
}

int slice_compare(struct slice a, struct slice b)
{
    const size_t shared = MIN(a.size, b.size);
    const int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline struct slice trim_front(struct slice s)
{
    size_t blanks = 0;
    while (blanks < s.size && is_blank(s.data[blanks]))
        blanks++;
    return slice_from(s, blanks);
}

static struct slice trim_back(struct slice s)
{
    while (s.size && is_blank(s.data[s.size - 1]))
        s.size--;
    return s;
}

struct slice slice_trim(struct slice s)
{
    return trim_back(trim_front(s));
}

/* The next eight bytes, with the first in the lowest. */
static uint64_t load_eight(const char *bytes)
{
    uint64_t eight;
    memcpy(&eight, bytes, sizeof eight);
    return le64toh(eight);
}

/* A lower bound on the first word's length, found eight bytes at a time. No blank is above ' '. */
static size_t min_word_size(struct slice s)
{
    size_t size = 0;
    for (; size + 8 <= s.size; size += 8) {
        const uint64_t eight = load_eight(s.data + size);
        const uint64_t low_bytes = (eight - EACH_BYTE(' ' + 1)) & ~eight & EACH_BYTE(0x80);
        if (low_bytes)
            return size + (size_t)__builtin_ctzll(low_bytes) / 8;
    }
    return size;
}

struct slice slice_word(struct slice *s)
{
    const struct slice rest = trim_front(*s);
    size_t size = min_word_size(rest);
    while (size < rest.size && !is_blank(rest.data[size]))
        size++;
    *s = slice_from(rest, size);
    return slice_head(rest, size);
}

struct slice slice_last_word(struct slice *s)
{
    const struct slice rest = trim_back(*s);
    size_t start = rest.size;
    while (start && !is_blank(rest.data[start - 1]))
        start--;
    *s = slice_head(rest, start);
    return slice_from(rest, start);
}

bool slice_field(struct slice *s, char separator, struct slice *field)
{
    if (!s->data)
        return false;
    const char *found = memchr(s->data, separator, s->size);
    *field = found ? slice_head(*s, (size_t)(found - s->data)) : *s;
    *s = found ? slice_from(*s, field->size + 1) : (struct slice){ 0 };
    return true;
}

static bool cut_at(struct slice s, size_t at, size_t gap, struct slice *before, struct slice *after)
{
    if (before)
        *before = slice_head(s, at);
    if (after)
        *after = slice_from(s, at + gap);
    return true;
}

bool slice_cut(struct slice s, const char *separator, struct slice *before, struct slice *after)
{
    const size_t gap = strlen(separator);
    const char *found = s.size ? memmem(s.data, s.size, separator, gap) : NULL;
    return found && cut_at(s, (size_t)(found - s.data), gap, before, after);
}

bool slice_cut_last(struct slice s, const char *separator, struct slice *before,
                    struct slice *after)
{
    const size_t gap = strlen(separator);
    for (size_t end = s.size; end >= gap && end > 0; end--)
        if ((gap == 0 || s.data[end - gap] == *separator) &&
            memcmp(s.data + end - gap, separator, gap) == 0)
            return cut_at(s, end - gap, gap, before, after);
    return false;
}

static unsigned digit_value(char c)
{
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    const char lower = (char)(c | 0x20);
    return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a' + 10) : 16;
}

/* Eight decimal digits at once, by joining neighbours: 8 x 1 digit, 4 x 2, 2 x 4, 1 x 8. */
static inline bool eight_digits(const char *text, uint64_t *value)
{
    const uint64_t ones = load_eight(text) ^ EACH_BYTE('0');
    const uint64_t twos = (ones * 10 + (ones >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    const uint64_t fours = (twos * 100 + (twos >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *value = (uint32_t)(fours * 10000 + (fours >> 32));
    return ((ones | (ones + EACH_BYTE(6))) & EACH_BYTE(0xf0)) == 0;
}

static inline bool to_unsigned(struct slice s, unsigned base, uint64_t *value)
{
    uint64_t sum = 0, eight;
    size_t i = 0;
    /* The first sixteen cannot overflow. */
    for (; base == 10 && i + 8 <= MIN(s.size, 16) && eight_digits(s.data + i, &eight); i += 8)
        sum = sum * 100000000 + eight;
    for (; i < s.size; i++) {
        const unsigned digit = digit_value(s.data[i]);
        if (digit >= base || __builtin_mul_overflow(sum, base, &sum) ||
            __builtin_add_overflow(sum, digit, &sum))
            return false;
    }
    if (s.size)
        *value = sum;
    return s.size > 0;
}

bool slice_to_u64(struct slice s, uint64_t *value)
{
    return to_unsigned(s, 10, value);
}

bool slice_to_hex(struct slice s, uint64_t *value)
{
    return to_unsigned(s, 16, value);
}

bool slice_to_i64(struct slice s, int64_t *value)
{
    const bool is_negative = s.size && s.data[0] == '-';
    const bool is_signed = is_negative || (s.size && s.data[0] == '+');
    uint64_t magnitude;
    if (!to_unsigned(slice_from(s, is_signed), 10, &magnitude) || magnitude > INT64_MAX)
        return false; /* INT64_MIN too, which would pass for MISSING */
    *value = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

bool slice_to_double(struct slice s, double *value)
{
    int64_t whole;
    if (slice_to_i64(s, &whole)) {
        *value = (double)whole;
        return true;
    }
    char text[400];
    if (s.size == 0 || s.size >= sizeof text)
        return false;
    memcpy(text, s.data, s.size);
    text[s.size] = '\0';
    if (strspn(text, "0123456789+-.eE") != s.size)
        return false;

    char *end;
    const double parsed = strtod(text, &end);
    if (end != text + s.size || !isfinite(parsed))
        return false;
    *value = parsed;
    return true;
}

size_t slice_utf8_length(struct slice s)
{
    if (s.size == 0)
        return 0;
    const unsigned char *bytes = (const unsigned char *)s.data;
    if (bytes[0] < 0x80)
        return 1;
    const size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > s.size)
        return 0;

    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}
