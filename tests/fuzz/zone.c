/* Time zones: the first line names one, and the rest is clock readings to place in it. */
#include "common/zone.h"

#define MAX_READINGS 64
#define MAX_STEP_S HOUR_S

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int64_t take(struct slice *input, size_t size)
{
    int64_t value = 0;
    for (size_t i = 0; i < MIN(size, input->size); i++)
        value = value << 8 | (uint8_t)input->data[i];
    *input = slice_from(*input, size);
    return value;
}

static int64_t wall_s_of(const struct zone *zone, int64_t at_s)
{
    return civil_to_utc(zone_civil_of(zone, at_s));
}

/* Whatever a clock really showed must be placed at an instant when it showed that. */
static void try_readings(const struct zone *zone, struct slice input)
{
    struct clock_reading readings[MAX_READINGS];
    size_t count = 0;
    int64_t at_s = take(&input, 4);
    const int64_t step_s = take(&input, 2) % MAX_STEP_S + 1;
    for (; count < MAX_READINGS && input.size > 0; count++) {
        readings[count].wall_s = wall_s_of(zone, at_s);
        if (zone_civil_to_time(zone, zone_civil_of(zone, at_s), at_s) != at_s)
            abort();
        at_s += take(&input, 2) - HOUR_S;
    }
    zone_resolve_readings(zone, readings, count, step_s);
    for (size_t i = 0; i < count; i++)
        if (wall_s_of(zone, readings[i].at_s) != readings[i].wall_s)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct slice input = { (const char *)data, size }, name;
    if (!slice_field(&input, '\n', &name))
        return 0;
    const struct zone *zone = zone_load(&arena, slice_dup(&arena, name), &(struct error){ 0 });
    if (zone)
        try_readings(zone, input);
    return 0;
}
