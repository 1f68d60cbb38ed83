#include "connectors/stamp.h"

#include "common/calendar.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

/* The year 3000. A later stamp is probably in milliseconds, and is rejected. */
#define LAST_STAMP_S INT64_C(32503680000)

#define MAX_DATE_BYTES 63

/* Whether the site's clocks were called `zone`, such as CET, at that moment. */
static bool is_site_zone(const char *zone, int64_t at_s)
{
    struct tm local;
    return localtime_r(&(time_t){ at_s }, &local) && strcasecmp(local.tm_zone, zone) == 0;
}

/* Another zone's letters say nothing for certain: CST is in both America and China. */
static int64_t time_in_zone(const struct tm *tm, const char *zone, int64_t previous_s)
{
    char text[2 * MAX_DATE_BYTES];
    const bool is_utc = strcasecmp(zone, "UTC") == 0 || strcasecmp(zone, "GMT") == 0;
    const bool is_name = !is_utc && isalpha((unsigned char)*zone);
    snprintf(text, sizeof text, "%04d-%02d-%02dT%02d:%02d:%02d%s", tm->tm_year + 1900,
             tm->tm_mon + 1, tm->tm_mday, tm->tm_hour, tm->tm_min, tm->tm_sec,
             is_utc    ? "Z"
             : is_name ? ""
                       : zone);
    int64_t at_s;
    if (!time_parse(slice_of(text), is_name ? MISSING : previous_s, &at_s))
        return MISSING;
    if (is_name && !is_site_zone(zone, at_s))
        time_parse(slice_of(text), at_s + 1, &at_s); /* the autumn hour's second pass */
    return !is_name || is_site_zone(zone, at_s) ? at_s : MISSING;
}

/* The forms with English names, or with the year first. In 03/05/24 the month is not known. */
static int64_t read_date(struct slice line, int64_t previous_s)
{
    static const char *const forms[] = {
        "%a %b %d %I:%M:%S %p",    /* Tue Mar  5 01:00:00 PM UTC 2024 */
        "%a %b %d %H:%M:%S",       /* Tue Mar  5 13:00:00 UTC 2024 */
        "%a %d %b %Y %I:%M:%S %p", /* Tue 05 Mar 2024 01:00:00 PM UTC */
        "%a %d %b %Y %H:%M:%S",    /* Tue 05 Mar 2024 13:00:00 UTC */
        "%a %d %b %H:%M:%S",       /* Tue  5 Mar 13:00:00 GMT 2024 */
        "%a, %d %b %Y %H:%M:%S",   /* Tue, 05 Mar 2024 13:00:00 +0000 */
        "%Y-%m-%d %H:%M:%S",       /* 2024-03-05 13:00:00 UTC */
    };
    char text[MAX_DATE_BYTES + 1];
    snprintf(text, sizeof text, "%.*s", SLICE_ARG(line));
    for (size_t i = 0; i < COUNT_OF(forms) && line.size <= MAX_DATE_BYTES; i++) {
        struct tm tm = { 0 };
        const char *end = strptime(text, forms[i], &tm);
        if (!end)
            continue;
        struct slice rest = slice_of(end);
        uint64_t year;
        if (!strstr(forms[i], "%Y")) {
            if (!slice_to_u64(slice_last_word(&rest), &year) || year > 9999)
                continue;
            tm.tm_year = (int)year - 1900;
        }
        char zone[MAX_DATE_BYTES + 1];
        rest = slice_trim(rest);
        snprintf(zone, sizeof zone, "%.*s", SLICE_ARG(rest));
        return time_in_zone(&tm, zone, previous_s);
    }
    return MISSING;
}

/* 1709640000, 1709640000.25, 2024-03-05T12:00:00Z or Tue Mar  5 12:00:00 UTC 2024 */
static int64_t read_time(struct slice text, int64_t previous_s)
{
    double seconds;
    int64_t at_s = MISSING;
    if (slice_to_double(text, &seconds))
        at_s = seconds >= 1 && seconds < (double)LAST_STAMP_S ? (int64_t)seconds : MISSING;
    else if (!time_parse(text, previous_s, &at_s))
        at_s = read_date(text, previous_s);
    return at_s > 0 && at_s < LAST_STAMP_S ? at_s : MISSING;
}

/* Whether it is ten digits, or is short and has a time of day. A message has ": " in it. */
static bool looks_like_date(struct slice line)
{
    uint64_t seconds;
    if (line.size == strlen("1709640000") && slice_to_u64(line, &seconds))
        return true;
    struct slice before, after;
    return line.size <= MAX_DATE_BYTES && slice_cut(line, ":", &before, &after) && before.size &&
           isdigit((unsigned char)before.data[before.size - 1]) && after.size >= 2 &&
           isdigit((unsigned char)after.data[0]) && !slice_cut(after, ": ", NULL, NULL);
}

struct stamp stamp_parse(struct slice line, int64_t previous_s)
{
    struct slice rest = slice_from(line, strlen("BEGIN"));
    if (slice_is_nocase(slice_head(line, strlen("BEGIN")), "BEGIN") &&
        (rest.size == 0 || strchr(" \t:=,;", rest.data[0])))
        return (struct stamp){ STAMP_BEGIN,
                               read_time(slice_trim(slice_from(rest, 1)), previous_s) };
    if (looks_like_date(line))
        return (struct stamp){ STAMP_DATE, read_time(line, previous_s) };
    return (struct stamp){ STAMP_NONE, MISSING };
}
