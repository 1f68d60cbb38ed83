#include "common/zone.h"

#include <stdio.h>
#include <time.h>

#define YEAR_2100_S INT64_C(4102444800)
#define PROBE_STEP_S (5 * DAY_S) /* no zone has changed and changed back in less */

struct offset_period {
    int64_t start_s;
    int64_t offset_s;
};

struct zone VEC_OF(struct offset_period);

static int64_t libc_offset_s(int64_t at_s)
{
    struct tm fields = { 0 };
    localtime_r(&(time_t){ at_s }, &fields);
    return fields.tm_gmtoff;
}

/* The first instant after `low_s` that has another offset, given that `high_s` has. */
static int64_t find_change(int64_t low_s, int64_t high_s)
{
    const int64_t offset_s = libc_offset_s(low_s);
    while (high_s - low_s > 1) {
        const int64_t middle_s = low_s + (high_s - low_s) / 2;
        *(libc_offset_s(middle_s) == offset_s ? &low_s : &high_s) = middle_s;
    }
    return high_s;
}

static void switch_zone(const char *name)
{
    if (name)
        setenv("TZ", name, 1);
    else
        unsetenv("TZ");
    tzset();
}

const struct zone *zone_load(struct arena *arena, const char *name, struct error *err)
{
    if (zone_check(name, err) < 0)
        return NULL;
    const char *own = arena_strdup(arena, getenv("TZ"));
    switch_zone(name);

    struct zone *zone = arena_new(arena, struct zone);
    struct offset_period period = { INT64_MIN, libc_offset_s(0) };
    *vec_push(arena, zone) = period;
    for (int64_t at_s = PROBE_STEP_S; at_s < YEAR_2100_S; at_s += PROBE_STEP_S) {
        const int64_t offset_s = libc_offset_s(at_s);
        if (offset_s == period.offset_s)
            continue;
        period = (struct offset_period){ find_change(at_s - PROBE_STEP_S, at_s), offset_s };
        *vec_push(arena, zone) = period;
    }
    switch_zone(own);
    return zone;
}

/* US	+415100-0873900	America/Chicago	Central (most areas) */
static void add_listed_zones(struct arena *arena, struct names *names)
{
    const char *folder = getenv("TZDIR");
    FILE *table =
        fopen(arena_printf(arena, "%s/zone.tab", folder ? folder : "/usr/share/zoneinfo"), "re");
    if (!table)
        return;
    for (char line[512], name[128]; fgets(line, sizeof line, table);)
        if (*line != '#' && sscanf(line, "%*s %*s %127s", name) == 1 && !names_contain(names, name))
            names_add(arena, names, arena_strdup(arena, name));
    fclose(table);
}

void zone_try_each(struct arena *arena, zone_fn *try_zone, void *context)
{
    struct slice usual = slice_of(
        "UTC America/Los_Angeles America/Denver America/Chicago America/New_York Europe/London "
        "Europe/Berlin Europe/Helsinki Asia/Tokyo Asia/Shanghai Asia/Kolkata Asia/Riyadh "
        "Australia/Sydney Australia/Brisbane Australia/Adelaide Pacific/Auckland America/Sao_Paulo "
        "America/Phoenix Pacific/Honolulu America/Anchorage");
    const char *own = arena_strdup(arena, getenv("TZ"));
    struct names names = { 0 };
    for (struct slice word; (word = slice_word(&usual)).size;)
        names_add(arena, &names, slice_dup(arena, word));
    add_listed_zones(arena, &names);
    vec_each(const char *const, name, &names) {
        struct error ignored;
        if (zone_check(*name, &ignored) < 0)
            continue;
        zone_use(*name);
        try_zone(context, *name);
    }
    switch_zone(own);
    zone_use(own);
}

static int64_t offset_at(const struct zone *zone, int64_t at_s)
{
    size_t low = 0, high = zone->count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(zone->items[middle].start_s <= at_s ? &low : &high) = middle;
    }
    return zone->items[low].offset_s;
}

struct civil zone_civil_of(const struct zone *zone, int64_t at_s)
{
    return zone ? civil_of_utc(at_s + offset_at(zone, at_s)) : civil_of(at_s);
}

int64_t zone_civil_to_time(const struct zone *zone, struct civil civil, int64_t not_before_s)
{
    if (!zone)
        return civil_to_time(civil, not_before_s);
    const int64_t wall_s = civil_to_utc(civil);
    const int64_t old_s = wall_s - offset_at(zone, wall_s - DAY_S);
    const int64_t new_s = wall_s - offset_at(zone, wall_s + DAY_S);
    const bool old_fits = old_s + offset_at(zone, old_s) == wall_s;
    const bool new_fits = new_s + offset_at(zone, new_s) == wall_s;
    return new_fits && (!old_fits || old_s < not_before_s) ? new_s : old_s;
}

static void resolve_reading(const struct zone *zone, struct clock_reading *reading,
                            int64_t not_before_s)
{
    reading->at_s = zone_civil_to_time(zone, civil_of_utc(reading->wall_s), not_before_s);
}

void zone_resolve_readings(const struct zone *zone, struct clock_reading *readings, size_t count,
                           int64_t step_s)
{
    for (size_t i = 0; i < count; i++) {
        /* A clock that is set back by a few seconds has not begun the hour again. */
        const int64_t back_s = i ? readings[i - 1].wall_s - readings[i].wall_s : 0;
        const int64_t slack_s = back_s > 0 && back_s <= MINUTE_S ? back_s : 0;
        resolve_reading(zone, &readings[i], i ? readings[i - 1].at_s - slack_s : MISSING);
    }
    for (size_t i = count; i-- > 1;) {
        const int64_t ahead_s = readings[i].wall_s - readings[i - 1].wall_s;
        const int64_t expected_s = readings[i].at_s - ahead_s;
        if (ahead_s > 0 && ahead_s <= MAX(step_s, MINUTE_S) && readings[i - 1].at_s < expected_s)
            resolve_reading(zone, &readings[i - 1], expected_s);
    }
}
