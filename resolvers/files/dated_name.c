#include "resolvers/files/dated_name.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>
#include <time.h>

/* Takes "%d" or "%-d" from the front, and returns its letter; 0 if there is no field there. */
static char take_field(struct slice *pattern)
{
    if (pattern->size < 2 || pattern->data[0] != '%')
        return 0;
    const size_t letter = pattern->size > 2 && strchr("-_0^", pattern->data[1]) ? 2 : 1;
    const char field = pattern->data[letter];
    *pattern = slice_from(*pattern, letter + 1);
    return field;
}

enum grain dated_name_grain(struct slice pattern)
{
    enum grain grain = GRAIN_NONE;
    while (pattern.size) {
        const char field = take_field(&pattern);
        if (!field) {
            pattern = slice_from(pattern, 1);
            continue;
        }
        const enum grain own = strchr("HkIRT", field)           ? GRAIN_HOUR
                               : strchr("deFjDaAuwsUVW", field) ? GRAIN_DAY
                               : strchr("mbBh", field)          ? GRAIN_MONTH
                               : strchr("YyGC", field)          ? GRAIN_YEAR
                                                                : GRAIN_NONE;
        grain = MAX(grain, own);
    }
    return grain;
}

bool dated_name_has_wildcard(struct slice pattern)
{
    for (size_t i = 0; i < pattern.size; i += pattern.data[i] == '\\' ? 2 : 1)
        if (strchr("*?[", pattern.data[i]))
            return true;
    return false;
}

struct window grain_period(enum grain grain, struct civil civil)
{
    if (grain == GRAIN_NONE)
        return (struct window){ MISSING, INT64_MAX };
    const struct civil first = { civil.year, grain >= GRAIN_MONTH ? civil.month : 1,
                                 grain >= GRAIN_DAY ? civil.day : 1,
                                 grain >= GRAIN_HOUR ? civil.hour : 0 };
    struct civil next = first;
    next.year += grain == GRAIN_YEAR;
    next.month += grain == GRAIN_MONTH;
    next.day += grain == GRAIN_DAY;
    next.hour += grain == GRAIN_HOUR;
    return (struct window){ civil_to_time(first, MISSING), civil_to_time(next, MISSING) };
}

struct window whole_days(struct window window)
{
    return (struct window){ day_start_s(day_of(window.start_s)),
                            day_start_s(day_of(window.end_s - 1) + 1) };
}

char *dated_name_fill(struct arena *arena, const char *pattern, int64_t at_s)
{
    const time_t at = at_s;
    struct tm local = { 0 };
    localtime_r(&at, &local);
    char filled[PATH_MAX];
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    const size_t size = strftime(filled, sizeof filled, pattern, &local);
#pragma GCC diagnostic pop
    return arena_copy(arena, filled, size);
}

char *dated_name_unquote(char *filled)
{
    char *to = filled;
    for (const char *from = filled; *from; from++) {
        from += from[0] == '\\' && from[1];
        *to++ = *from;
    }
    *to = '\0';
    return filled;
}

struct matcher {
    struct date_fields *result;
    size_t steps_left; /* several stars can try the same thing for ever */
};

static bool match(struct matcher *m, struct slice pattern, const char *name,
                  struct date_fields fields);

static bool agree(int *field, int value)
{
    const bool agrees = *field < 0 || *field == value;
    *field = value;
    return agrees;
}

static int *numeric_field(char letter, struct date_fields *fields)
{
    switch (letter) {
    case 'Y':
    case 'y':
        return &fields->year;
    case 'm':
        return &fields->month;
    case 'd':
    case 'e':
        return &fields->day;
    case 'H':
    case 'k':
        return &fields->hour;
    case 'j':
        return &fields->day_of_year;
    default:
        return NULL;
    }
}

/* Tries the field's full width first, and then narrower, for %-m and its kin. */
static bool match_number(struct matcher *m, char letter, struct slice rest, const char *name,
                         struct date_fields fields)
{
    name += *name == ' ';
    const size_t widest = letter == 'Y' ? 4 : letter == 'j' ? 3 : 2;
    const size_t narrowest = tolower(letter) == 'y' ? widest : 1;
    for (size_t width = MIN(strspn(name, "0123456789"), widest); width >= narrowest; width--) {
        uint64_t value = 0;
        slice_to_u64((struct slice){ name, width }, &value);
        if (letter == 'y')
            value += value < 69 ? 2000 : 1900;
        struct date_fields tried = fields;
        if (agree(numeric_field(letter, &tried), (int)value) && tried.month <= 12 &&
            match(m, rest, name + width, tried))
            return true;
    }
    return false;
}

static bool match_any_run(struct matcher *m, struct slice rest, const char *name,
                          struct date_fields fields)
{
    do {
        if (match(m, rest, name, fields))
            return true;
    } while (*name++);
    return false;
}

static bool match_field(struct matcher *m, char letter, struct slice rest, const char *name,
                        struct date_fields fields)
{
    if (letter == '%')
        return *name == '%' && match(m, rest, name + 1, fields);
    if (numeric_field(letter, &fields))
        return match_number(m, letter, rest, name, fields);

    struct civil date;
    if (letter == 'F')
        return civil_parse(slice_head(slice_of(name), 10), &date) &&
               agree(&fields.year, date.year) && agree(&fields.month, date.month) &&
               agree(&fields.day, date.day) && match(m, rest, name + 10, fields);
    if (strchr("bBh", letter)) {
        static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
        int month = 0;
        while (month < 12 && strncasecmp(name, months + 3 * month, 3) != 0)
            month++;
        if (month == 12 || !agree(&fields.month, month + 1))
            return false;
    }
    return match_any_run(m, rest, name, fields);
}

static bool match(struct matcher *m, struct slice pattern, const char *name,
                  struct date_fields fields)
{
    for (; pattern.size && m->steps_left; name++) {
        m->steps_left--;
        const char letter = take_field(&pattern);
        if (letter)
            return match_field(m, letter, pattern, name, fields);
        if (slice_eat(&pattern, "*"))
            return match_any_run(m, pattern, name, fields);
        if (!*name)
            return false;
        if (slice_eat(&pattern, "?") ||
            (pattern.data[0] == '[' && slice_cut(slice_from(pattern, 2), "]", NULL, &pattern)))
            continue;
        slice_eat(&pattern, "\\");
        if (!pattern.size || pattern.data[0] != *name)
            return false;
        pattern = slice_from(pattern, 1);
    }
    *m->result = fields;
    return !pattern.size && !*name;
}

bool dated_name_match(const char *pattern, const char *name, struct date_fields *fields)
{
    struct matcher m = { fields, .steps_left = 100000 };
    return match(&m, slice_of(pattern), name, *fields);
}

bool date_fields_period(struct date_fields fields, struct window *period)
{
    if (fields.year >= 0 && fields.day_of_year >= 0) {
        const struct civil new_year = { fields.year, 1, 1 };
        const struct civil date = day_to_civil(day_from_civil(new_year) + fields.day_of_year - 1);
        fields.month = date.month;
        fields.day = date.day;
    }
    const enum grain grain = fields.year < 0    ? GRAIN_NONE
                             : fields.month < 0 ? GRAIN_YEAR
                             : fields.day < 0   ? GRAIN_MONTH
                             : fields.hour < 0  ? GRAIN_DAY
                                                : GRAIN_HOUR;
    const struct civil civil = { fields.year, abs(fields.month), abs(fields.day),
                                 MAX(fields.hour, 0) };
    if (grain != GRAIN_NONE && (!civil_is_valid(civil) || civil.year < 1970))
        return false;
    *period = grain_period(grain, civil);
    return true;
}
