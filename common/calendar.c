#include "common/calendar.h"

#include "common/number.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

/* Instants from a damaged source are clamped to the years 1 to 9999 before any arithmetic. */
#define EARLIEST_S (INT64_C(-62135596800) + DAY_S)
#define LATEST_S (INT64_C(253402300799) - DAY_S)

static int64_t clamped(int64_t at_s)
{
    return MIN(MAX(at_s, EARLIEST_S), LATEST_S);
}

static int64_t floor_divide(int64_t value, int64_t by)
{
    return value / by - (value % by < 0);
}

/* The zone. */

static unsigned zone_generation = 1;

int zone_check(const char *name, struct error *err)
{
    if (!name || strcmp(name, "UTC") == 0)
        return 0;
    /* The C library takes a name that it does not know for UTC, and says nothing. */
    const char *folder = getenv("TZDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder ? folder : "/usr/share/zoneinfo", name);
    struct stat st;
    if (stat(path, &st) < 0 || !S_ISREG(st.st_mode))
        return fail(err, EINVAL,
                    "unknown time zone '%s'; use an IANA name such as America/Chicago, and see "
                    "that tzdata is installed",
                    name);
    return 0;
}

void zone_use(const char *name)
{
    if (name)
        setenv("TZ", name, 1);
    tzset();
    zone_generation++;
}

/* localtime_r takes a lock, and clocks change only on a quarter of an hour, so each thread caches
 * the offsets of the last few quarters. */
int32_t zone_offset_s(int64_t at_s)
{
    static _Thread_local struct {
        int64_t quarter;
        int32_t offset_s;
        unsigned generation;
    } cache[31];

    const int64_t quarter = floor_divide(clamped(at_s), 15 * MINUTE_S);
    const size_t slot = (uint64_t)quarter % COUNT_OF(cache);
    if (cache[slot].generation != zone_generation || cache[slot].quarter != quarter) {
        const time_t start = quarter * 15 * MINUTE_S;
        struct tm local = { 0 };
        localtime_r(&start, &local);
        cache[slot].quarter = quarter;
        cache[slot].offset_s = (int32_t)local.tm_gmtoff;
        cache[slot].generation = zone_generation;
    }
    return cache[slot].offset_s;
}

static int64_t clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_now_s(void)
{
    return clock_wall_ms() / 1000; /* time() lags a little, and could precede a new file's mtime */
}

int64_t clock_wall_ms(void)
{
    return clock_ms(CLOCK_REALTIME);
}

int64_t clock_steady_ms(void)
{
    return clock_ms(CLOCK_MONOTONIC);
}

/* Dates. */

static bool is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int32_t first_day_of_year(int year)
{
    const int past = year - 1;
    return past * 365 + past / 4 - past / 100 + past / 400 - 719162;
}

/* `month` may be 13, for the length of the year. */
static int days_before_month(int year, int month)
{
    static const int before[] = { 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365 };
    return before[MIN(MAX(month, 1), 13) - 1] + (month > 2 && is_leap(year));
}

bool civil_is_valid(struct civil c)
{
    return c.year >= 1 && c.year <= 9999 && c.month >= 1 && c.month <= 12 && c.day >= 1 &&
           c.day <= days_before_month(c.year, c.month + 1) - days_before_month(c.year, c.month) &&
           c.hour >= 0 && c.hour < 24 && c.minute >= 0 && c.minute < 60 && c.second >= 0 &&
           c.second <= 60;
}

int32_t day_from_civil(struct civil civil)
{
    return first_day_of_year(civil.year) + days_before_month(civil.year, civil.month) + civil.day -
           1;
}

struct civil day_to_civil(int32_t day)
{
    day = MIN(MAX(day, first_day_of_year(1)), first_day_of_year(10000) - 1);
    struct civil civil = { .year = 1971 + (int)floor_divide((int64_t)day * 400, 146097) };
    while (first_day_of_year(civil.year) > day)
        civil.year--;

    const int in_year = day - first_day_of_year(civil.year);
    civil.month = in_year / 32 + 1;
    if (in_year >= days_before_month(civil.year, civil.month + 1))
        civil.month++;
    civil.day = in_year - days_before_month(civil.year, civil.month) + 1;
    return civil;
}

static struct civil civil_at_offset(int64_t at_s, int32_t offset_s)
{
    const int64_t shifted_s = clamped(at_s) + offset_s;
    const int64_t day = floor_divide(shifted_s, DAY_S);
    const int second = (int)(shifted_s - day * DAY_S);
    struct civil civil = day_to_civil((int32_t)day);
    civil.hour = second / HOUR_S;
    civil.minute = second / MINUTE_S % 60;
    civil.second = second % 60;
    return civil;
}

struct civil civil_of_utc(int64_t at_s)
{
    return civil_at_offset(at_s, 0);
}

struct civil civil_of(int64_t at_s)
{
    return civil_at_offset(at_s, zone_offset_s(at_s));
}

int64_t civil_to_utc(struct civil civil)
{
    return (int64_t)day_from_civil(civil) * DAY_S + civil.hour * HOUR_S + civil.minute * MINUTE_S +
           civil.second;
}

int64_t civil_to_time(struct civil civil, int64_t not_before_s)
{
    const int64_t wall_s = civil_to_utc(civil);
    const int32_t old_offset_s = zone_offset_s(wall_s - DAY_S);
    const int32_t new_offset_s = zone_offset_s(wall_s + DAY_S);
    const int64_t by_old_s = wall_s - old_offset_s, by_new_s = wall_s - new_offset_s;

    if (by_old_s == by_new_s || zone_offset_s(by_new_s) != new_offset_s)
        return by_old_s;
    if (zone_offset_s(by_old_s) != old_offset_s)
        return by_new_s;
    return by_old_s < not_before_s ? by_new_s : by_old_s;
}

int32_t day_of(int64_t at_s)
{
    return (int32_t)floor_divide(clamped(at_s) + zone_offset_s(at_s), DAY_S);
}

int64_t day_start_s(int32_t day)
{
    return civil_to_time(day_to_civil(day), MISSING);
}

struct window day_window(int32_t day)
{
    return (struct window){ day_start_s(day), day_start_s(day + 1) };
}

void days_add(struct arena *arena, struct days *days, int32_t day)
{
    if (days->count == 0 || days->items[days->count - 1] != day)
        *vec_push(arena, days) = day;
}

static int compare_days(const void *a, const void *b)
{
    return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

void days_sort_unique(struct days *days)
{
    vec_sort(days, compare_days);
    vec_unique(days, compare_days);
}

/* Writing. */

static char *put_two(char *to, char before, int value)
{
    if (before)
        *to++ = before;
    *to++ = (char)('0' + value / 10);
    *to++ = (char)('0' + value % 10);
    return to;
}

static char *put_date(char *to, struct civil civil)
{
    to = put_two(put_two(to, 0, civil.year / 100), 0, civil.year % 100);
    return put_two(put_two(to, '-', civil.month), '-', civil.day);
}

char *time_format(char *to, int64_t at_s, enum time_style style)
{
    if (style == TIME_EPOCH)
        return number_i64(to, at_s);

    const int32_t offset_min = zone_offset_s(at_s) / MINUTE_S;
    const struct civil civil = civil_at_offset(at_s, offset_min * MINUTE_S);
    to = put_two(put_date(to, civil), style == TIME_ISO ? 'T' : ' ', civil.hour);
    to = put_two(put_two(to, ':', civil.minute), ':', civil.second);
    if (style == TIME_LOCAL)
        return to;
    if (offset_min == 0) {
        *to = 'Z';
        return to + 1;
    }
    to = put_two(to, offset_min < 0 ? '-' : '+', abs(offset_min) / 60);
    return put_two(to, ':', abs(offset_min) % 60);
}

struct time_text time_text(int64_t at_s, enum time_style style)
{
    struct time_text result = { "unknown" };
    if (at_s != MISSING)
        *time_format(result.text, at_s, style) = '\0';
    return result;
}

struct time_text day_text(int32_t day)
{
    struct time_text result;
    *put_date(result.text, day_to_civil(day)) = '\0';
    return result;
}

/* Reading. */

static bool eat_digits(struct slice *text, size_t count, int *value)
{
    uint64_t parsed;
    if (text->size < count || !slice_to_u64(slice_head(*text, count), &parsed))
        return false;
    *value = (int)parsed;
    *text = slice_from(*text, count);
    return true;
}

static bool eat_clock(struct slice *text, struct civil *civil)
{
    struct slice rest = *text;
    if (!(slice_eat(&rest, "T") || slice_eat(&rest, " ") || slice_eat(&rest, "-")))
        return true;
    *text = rest;
    return eat_digits(text, 2, &civil->hour) && slice_eat(text, ":") &&
           eat_digits(text, 2, &civil->minute) &&
           (!slice_eat(text, ":") || eat_digits(text, 2, &civil->second));
}

static bool eat_civil(struct slice *text, struct civil *civil)
{
    *civil = (struct civil){ 0 };
    return eat_digits(text, 4, &civil->year) && slice_eat(text, "-") &&
           eat_digits(text, 2, &civil->month) && slice_eat(text, "-") &&
           eat_digits(text, 2, &civil->day) && eat_clock(text, civil) && civil_is_valid(*civil);
}

bool civil_parse(struct slice text, struct civil *civil)
{
    return eat_civil(&text, civil) && text.size == 0;
}

/* Z, -08, -0800 or -08:00 */
static bool parse_offset(struct slice text, int *offset_s)
{
    int hours = 0, minutes = 0;
    const bool is_west = slice_eat(&text, "-");
    if (is_west || slice_eat(&text, "+")) {
        if (!eat_digits(&text, 2, &hours))
            return false;
        if ((slice_eat(&text, ":") || text.size) && !eat_digits(&text, 2, &minutes))
            return false;
    } else if (!slice_eat(&text, "Z")) {
        return false;
    }
    *offset_s = (is_west ? -1 : 1) * (hours * HOUR_S + minutes * MINUTE_S);
    return text.size == 0 && hours < 24 && minutes < 60;
}

bool time_parse(struct slice text, int64_t not_before_s, int64_t *at_s)
{
    struct civil civil;
    if (!eat_civil(&text, &civil))
        return false;
    if (slice_eat(&text, ".")) {
        int digit;
        if (!eat_digits(&text, 1, &digit))
            return false;
        while (eat_digits(&text, 1, &digit))
            continue;
    }
    int offset_s = 0;
    if (text.size && !parse_offset(text, &offset_s))
        return false;
    *at_s = text.size ? civil_to_utc(civil) - offset_s : civil_to_time(civil, not_before_s);
    return true;
}

int window_by_start(const void *a, const void *b)
{
    return COMPARE(((const struct window *)a)->start_s, ((const struct window *)b)->start_s);
}
