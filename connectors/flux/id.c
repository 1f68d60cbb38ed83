#include "connectors/flux/id.h"

#include <inttypes.h>

#define F58_PREFIX "\xc6\x92" /* ƒ */
#define F58_BASE 58U

static bool read_f58(struct slice text, uint64_t *value)
{
    static const char digits[] = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
    *value = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = text.data[i] ? strchr(digits, text.data[i]) : NULL;
        if (!digit || __builtin_mul_overflow(*value, F58_BASE, value) ||
            __builtin_add_overflow(*value, (uint64_t)(digit - digits), value))
            return false;
    }
    return text.size > 0;
}

static bool read_dotted(struct slice text, uint64_t *value)
{
    size_t count = 0;
    *value = 0;
    for (struct slice digits; slice_field(&text, '.', &digits); count++) {
        uint64_t group;
        if (digits.size != 4 || !slice_to_hex(digits, &group))
            return false;
        *value = *value << 16 | group;
    }
    return count == 4;
}

static bool read_any(struct slice text, uint64_t *value)
{
    if (slice_cut(text, ".", NULL, NULL))
        return read_dotted(text, value);
    if (slice_eat(&text, F58_PREFIX) || slice_eat(&text, "f"))
        return read_f58(text, value);
    if (slice_eat(&text, "0x"))
        return slice_to_hex(text, value);
    return !slice_starts(text, "+") && (text.size == 1 || !slice_starts(text, "0")) &&
           slice_to_u64(text, value);
}

bool flux_id_number(struct slice text, int64_t *number)
{
    uint64_t value;
    if (!read_any(text, &value) || value > INT64_MAX)
        return false;
    *number = (int64_t)value;
    return true;
}

bool flux_id_parse(struct arena *arena, struct slice text, struct job_id *id)
{
    int64_t number;
    return flux_id_number(text, &number) &&
           job_id_parse(slice_of(arena_printf(arena, "%" PRId64, number)), id);
}
