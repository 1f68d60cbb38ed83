#include "common/when.h"

const struct when_alias when_aliases[] = {
    { "today", false, 0 },
    { "yesterday", false, 1 },
    { "this-month", true, 0 },
    { "last-month", true, 1 },
    { 0 },
};

struct time_text when_alias_period(const struct when_alias *alias, int64_t now_s)
{
    int32_t day = day_of(now_s);
    for (int i = 0; i < alias->periods_back; i++)
        day -= alias->is_month ? day_to_civil(day).day : 1;
    struct time_text period = day_text(day);
    if (alias->is_month)
        period.text[sizeof "2018-01" - 1] = '\0';
    return period;
}

/* 2018, 2018-01 or 2018-01-28 */
static bool parse_date(struct slice text, struct window *window)
{
    char date[] = "0000-01-01";
    if (text.size != 4 && text.size != 7 && text.size != 10)
        return false;
    memcpy(date, text.data, text.size);
    struct civil first;
    if (!civil_parse((struct slice){ date, sizeof date - 1 }, &first) || first.year < 1970)
        return false;

    struct civil next = first;
    *(text.size == 4 ? &next.year : text.size == 7 ? &next.month : &next.day) += 1;
    *window = (struct window){ day_start_s(day_from_civil(first)), civil_to_time(next, MISSING) };
    return true;
}

/* A date, or an alias of one. */
static bool parse_period(struct slice text, int64_t now_s, struct when *when)
{
    for (const struct when_alias *alias = when_aliases; alias->name; alias++) {
        if (!slice_is(text, alias->name))
            continue;
        const struct time_text period = when_alias_period(alias, now_s);
        when->moves = true;
        return parse_date(slice_of(period.text), &when->window);
    }
    return parse_date(text, &when->window);
}

/* One end of a range: a period, or an instant as an empty window. */
static bool parse_end(struct slice text, int64_t now_s, int64_t not_before_s, struct when *end)
{
    if (parse_period(text, now_s, end))
        return true;
    struct window *window = &end->window;
    if (text.size <= 10 || text.data[10] != 'T' || !time_parse(text, not_before_s, &window->end_s))
        return false;
    window->start_s = window->end_s;
    return true;
}

static bool parse_range(struct slice from, struct slice to, int64_t now_s, struct when *when)
{
    struct when first = { 0 }, last = { { now_s, now_s }, .moves = slice_is(to, "now") };
    if (!parse_end(from, now_s, MISSING, &first))
        return false;
    if (!last.moves && !parse_end(to, now_s, first.window.start_s + 1, &last))
        return false;
    *when = (struct when){ { first.window.start_s, last.window.end_s }, first.moves || last.moves };
    return true;
}

/* The 15m of last-15m */
static bool parse_span(struct slice text, int64_t now_s, struct when *when)
{
    const int64_t unit_s = slice_eat_end(&text, "s")   ? 1
                           : slice_eat_end(&text, "m") ? MINUTE_S
                           : slice_eat_end(&text, "h") ? HOUR_S
                           : slice_eat_end(&text, "d") ? DAY_S
                           : slice_eat_end(&text, "w") ? 7 * DAY_S
                                                       : 0;
    uint64_t count;
    if (!unit_s || !slice_to_u64(text, &count))
        return false;
    const int64_t span_s = (int64_t)MIN(count, UINT32_MAX) * unit_s;
    *when = (struct when){ { now_s - span_s, now_s }, .moves = true };
    return true;
}

int when_parse(struct slice text, int64_t now_s, struct when *when, struct error *err)
{
    *when = (struct when){ 0 };
    struct slice from, to, span = text;
    const bool is_known = slice_cut(text, "..", &from, &to)
                              ? parse_range(from, to, now_s, when)
                              : parse_period(text, now_s, when) ||
                                    (slice_eat(&span, "last-") && parse_span(span, now_s, when));
    if (!is_known)
        return fail(err, ENOENT,
                    "'%.*s' is no time window; try 2018-01-28, 2018-01, 2018-01-28..2018-01-30, "
                    "2018-01-28T10:00..now, last-6h or last-month",
                    SLICE_ARG(text));
    if (when->window.end_s <= when->window.start_s)
        return fail(err, ENOENT, "'%.*s' does not end after it starts", SLICE_ARG(text));
    if (when->window.end_s - when->window.start_s > (int64_t)WHEN_MAX_DAYS * DAY_S)
        return fail(err, EFBIG, "'%.*s' is longer than the limit of %d days", SLICE_ARG(text),
                    WHEN_MAX_DAYS);
    return 0;
}

/* The offset is spelt out only where the clock's reading alone would mean another instant. */
static struct time_text instant_name(int64_t at_s)
{
    struct time_text name = time_text(at_s, TIME_ISO);
    if (civil_to_time(civil_of(at_s), MISSING) == at_s)
        name.text[sizeof "2018-01-28T10:00:00" - 1] = '\0';
    return name;
}

char *when_name(struct arena *arena, struct window window)
{
    const int32_t first = day_of(window.start_s), last = day_of(window.end_s - 1);
    if (window.start_s != day_start_s(first) || window.end_s != day_start_s(last + 1))
        return arena_printf(arena, "%s..%s", instant_name(window.start_s).text,
                            instant_name(window.end_s).text);
    if (first == last)
        return arena_printf(arena, "%s", day_text(first).text);
    return arena_printf(arena, "%s..%s", day_text(first).text, day_text(last).text);
}
