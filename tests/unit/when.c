#include "tests/unit/unit.h"

#include "common/when.h"

#include <time.h>

#define NOW INT64_C(1709640000) /* 2024-03-05T12:00:00Z */

static const char *const zones[] = { "UTC", "America/Los_Angeles", "Australia/Lord_Howe",
                                     "America/Sao_Paulo", "Asia/Kathmandu" };

static void assert_window(const char *name, const char *start, const char *end)
{
    struct when when;
    struct error err;
    if (when_parse(slice_of(name), NOW, &when, &err) < 0)
        fail_msg("%s", err.text);
    assert_string_equal(time_text(when.window.start_s, TIME_ISO).text, start);
    assert_string_equal(time_text(when.window.end_s, TIME_ISO).text, end);
    assert_int_equal(when.moves, strpbrk(name, "abcdefghijklmnopqrstuvwxyz") != NULL);
}

static void every_form(UNUSED void **state)
{
    zone_use("America/Los_Angeles");
    assert_window("2018-01-28", "2018-01-28T00:00:00-08:00", "2018-01-29T00:00:00-08:00");
    assert_window("2018-03-11", "2018-03-11T00:00:00-08:00", "2018-03-12T00:00:00-07:00");
    assert_window("2018-12", "2018-12-01T00:00:00-08:00", "2019-01-01T00:00:00-08:00");
    assert_window("2020", "2020-01-01T00:00:00-08:00", "2021-01-01T00:00:00-08:00");
    assert_window("2020-02-28..2020-02-29", "2020-02-28T00:00:00-08:00",
                  "2020-03-01T00:00:00-08:00");
    assert_window("2018-01-28T10:00..2018-01-28T10:30:15", "2018-01-28T10:00:00-08:00",
                  "2018-01-28T10:30:15-08:00");
    assert_window("2018-01-28T10:00Z..2018-01-28T20:00+05:30", "2018-01-28T02:00:00-08:00",
                  "2018-01-28T06:30:00-08:00");
    assert_window("2018-11-04T01:30..2018-11-04T01:10", "2018-11-04T01:30:00-07:00",
                  "2018-11-04T01:10:00-08:00");
    assert_window("2024-03-05..now", "2024-03-05T00:00:00-08:00", "2024-03-05T04:00:00-08:00");
    assert_window("last-15m", "2024-03-05T03:45:00-08:00", "2024-03-05T04:00:00-08:00");
    assert_window("last-7d", "2024-02-27T04:00:00-08:00", "2024-03-05T04:00:00-08:00");
}

static void aliases(UNUSED void **state)
{
    zone_use("America/Los_Angeles");
    assert_window("this-month", "2024-03-01T00:00:00-08:00", "2024-04-01T00:00:00-07:00");
    assert_window("last-month", "2024-02-01T00:00:00-08:00", "2024-03-01T00:00:00-08:00");
    assert_window("last-month..yesterday", "2024-02-01T00:00:00-08:00",
                  "2024-03-05T00:00:00-08:00");
    assert_window("2024..today", "2024-01-01T00:00:00-08:00", "2024-03-06T00:00:00-08:00");

    /* It is already February in UTC, but still January at the site. */
    const int64_t now_s = civil_to_utc((struct civil){ 2024, 2, 1, 3 });
    assert_string_equal(when_alias_period(&(struct when_alias){ "", true, 1 }, now_s).text,
                        "2023-12");
}

static void what_is_no_window(UNUSED void **state)
{
    const char *const names[] = { "",
                                  "2018-02-30",
                                  "2018-1-5",
                                  "2018-13",
                                  "18",
                                  "last-0m",
                                  "last-5",
                                  "last--5m",
                                  "2018..",
                                  "..2018",
                                  "now..2030",
                                  "2018-01-28T10:00",
                                  "2019..2018",
                                  "2018-01-28T24:00..now",
                                  "2018..2019..2020" };
    struct when when;
    struct error err;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_int_equal(when_parse(slice_of(names[i]), NOW, &when, &err), -1);
        assert_error(&err, ENOENT, names[i]);
    }
    assert_int_equal(when_parse(slice_of("last-99999999999999d"), NOW, &when, &err), -1);
    assert_error(&err, EFBIG, "limit");
}

/* Mostly in the months when clocks change. */
static int64_t random_instant(uint64_t *seed)
{
    static const int months[] = { 2, 3, 4, 10, 11 };
    const struct civil first = { 2005 + (int)random_below(seed, 30), months[random_below(seed, 5)],
                                 1 };
    return civil_to_utc(first) + (int64_t)random_below(seed, 31 * DAY_S);
}

static void the_calendar_agrees_with_the_c_library(UNUSED void **state)
{
    uint64_t seed = 1;
    for (size_t zone = 0; zone < COUNT_OF(zones); zone++) {
        zone_use(zones[zone]);
        for (int i = 0; i < 10000; i++) {
            const time_t at = random_instant(&seed);
            struct tm local;
            char theirs[TIME_TEXT_MAX];
            strftime(theirs, sizeof theirs, "%F %T", localtime_r(&at, &local));
            assert_string_equal(time_text(at, TIME_LOCAL).text, theirs);

            int64_t back = 0;
            assert_true(time_parse(slice_of(time_text(at, TIME_ISO).text), MISSING, &back));
            assert_int_equal(back, at);
            assert_int_equal(civil_to_time(civil_of(at), at), at);
            assert_true(window_holds(day_window(day_of(at)), at));
        }
    }
}

static void a_windows_name_reads_back(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    uint64_t seed = 2;
    for (size_t zone = 0; zone < COUNT_OF(zones); zone++) {
        zone_use(zones[zone]);
        for (int i = 0; i < 10000; i++) {
            const int64_t start_s = random_instant(&seed);
            const struct window window =
                i % 4
                    ? (struct window){ start_s, start_s + 1 + (int64_t)random_below(&seed, DAY_S) }
                    : day_window(day_of(start_s));
            struct when when;
            struct error err;
            assert_int_equal(when_parse(slice_of(when_name(&arena, window)), NOW, &when, &err), 0);
            assert_memory_equal(&when.window, &window, sizeof window);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form),
        cmocka_unit_test(aliases),
        cmocka_unit_test(what_is_no_window),
        cmocka_unit_test(the_calendar_agrees_with_the_c_library),
        cmocka_unit_test(a_windows_name_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
