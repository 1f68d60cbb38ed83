#include "tests/unit/unit.h"

#include "fs/render/heat.h"

#include <math.h>

/* Bytes that are likely to matter: markup, controls, and whole and broken UTF-8. */
static const char *random_text(struct arena *arena, uint64_t *seed)
{
    static const char *const pieces[] = {
        "<",
        ">",
        "&",
        "\"",
        "'",
        "</title>",
        "]]>",
        "<!--",
        "&lt;",
        "%s",
        "\033[31m",
        "\n",
        " ",
        "é",
        "漢",
        "\xe2\x80\xae",
        "\xef\xbf\xbf",
        "\xed\xa0\x80",
        "\xc3",
        "\xe2\x80",
        "a",
        "\x7f",
    };
    struct out out = out_to_memory(arena);
    for (uint64_t left = random_below(seed, 40); left > 0; left--) {
        if (random_below(seed, 4))
            out_str(&out, pieces[random_below(seed, COUNT_OF(pieces))]);
        else
            out_char(&out, (char)(1 + random_below(seed, 255)));
    }
    return out_contents(&out).data;
}

/* What a browser would show. Fails on anything that it could take for markup. */
static const char *shown(struct arena *arena, struct slice text)
{
    static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;", "&#39;" };
    static const char special[] = "&<>\"'";
    struct out out = out_to_memory(arena);
    while (text.size) {
        size_t i = 0;
        while (i < COUNT_OF(entities) && !slice_eat(&text, entities[i]))
            i++;
        if (i < COUNT_OF(entities)) {
            out_char(&out, special[i]);
            continue;
        }
        const size_t length = plain_length(text);
        assert_true(length > 0 && !strchr(special, text.data[0]));
        out_bytes(&out, text.data, length);
        text = slice_from(text, length);
    }
    return out_contents(&out).data;
}

static void any_text_stays_text(UNUSED void **state)
{
    uint64_t seed = 6;
    for (int turn = 0; turn < 5000; turn++) {
        AUTO_ARENA struct arena arena = { 0 };
        const char *text = random_text(&arena, &seed);
        struct out out = out_to_memory(&arena);
        markup(&out, "%s", text);
        assert_string_equal(shown(&arena, out_contents(&out)), plain_text(&arena, text));
    }
}

static void shortening_never_splits_a_character(UNUSED void **state)
{
    uint64_t seed = 7;
    for (int turn = 0; turn < 5000; turn++) {
        AUTO_ARENA struct arena arena = { 0 };
        const char *text = random_text(&arena, &seed);
        const size_t most = 1 + random_below(&seed, 60);
        const char *cut = shortened(&arena, text, most);
        assert_string_equal(plain_text(&arena, cut), cut);
        assert_int_equal(character_count(cut),
                         MIN(most, character_count(plain_text(&arena, text))));
    }
}

static void numbers_are_short_and_always_numbers(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out out = out_to_memory(&arena);
    markup(&out, "%g %g %g %g %g %d%%", 1.0 / 3, 720.0, -0.001, (double)NAN, (double)INFINITY, -5);
    assert_string_equal(out_contents(&out).data, "0.33 720 0 0 0 -5%");
}

static struct window window_of(const char *start, const char *end)
{
    struct window window;
    assert_true(time_parse(slice_of(start), MISSING, &window.start_s));
    assert_true(time_parse(slice_of(end), MISSING, &window.end_s));
    return window;
}

static void assert_ticks(struct axis axis, const char *expected)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out out = out_to_memory(&arena);
    for (const struct tick *tick = axis.ticks; tick < axis.ticks + axis.count; tick++)
        out_printf(&out, "%s%s%s%s", tick == axis.ticks ? "" : "|", tick->label,
                   *tick->detail ? " " : "", tick->detail);
    assert_string_equal(out_contents(&out).data, expected);
}

static void time_ticks_suit_five_minutes_or_a_year(UNUSED void **state)
{
    zone_use("America/Los_Angeles");
    assert_ticks(axis_of_time(window_of("2024-03-05T23:58", "2024-03-06T00:03"), 5),
                 "23:58 Mar 5|23:59|00:00 Mar 6|00:01|00:02|00:03");
    assert_ticks(axis_of_time(window_of("2024-03-05T10:00:07", "2024-03-05T10:00:09"), 10),
                 "10:00:07 Mar 5|10:00:08|10:00:09");
    assert_ticks(axis_of_time(window_of("2024-01-01", "2025-01-01"), 10),
                 "Jan 2024|Mar|May|Jul|Sep|Nov|Jan 2025");
    assert_ticks(axis_of_time(window_of("2010-06-01", "2025-01-01"), 5),
                 "2013|2016|2019|2022|2025");
}

static void time_ticks_follow_the_clock_through_its_changes(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    zone_use("America/Los_Angeles");
    assert_ticks(axis_of_time(window_of("2024-03-10", "2024-03-10T05:00"), 5),
                 "00:00 Mar 10|01:00|03:00 UTC-07:00|04:00|05:00");
    assert_ticks(axis_of_time(window_of("2024-11-03", "2024-11-03T03:00"), 5),
                 "00:00 Nov 3|01:00|01:00 UTC-08:00|02:00|03:00");

    const struct window long_day = window_of("2024-11-03", "2024-11-04");
    const struct axis axis = axis_of_time(long_day, 5);
    assert_ticks(axis, "00:00 Nov 3|06:00 UTC-08:00|12:00|18:00|00:00 Nov 4");
    assert_true(axis.ticks[1].at - axis.ticks[0].at == 7 * HOUR_S);
    assert_string_equal(window_text(&arena, long_day),
                        "2024-11-03 00:00 to 24:00 (UTC-07:00, then UTC-08:00)");
}

static void any_window_has_ticks_and_fits_its_bins(UNUSED void **state)
{
    static const char *const zones[] = { "UTC", "Asia/Kathmandu", "Australia/Lord_Howe",
                                         "America/Santiago" };
    uint64_t seed = 8;
    for (size_t turn = 0; turn < 400; turn++) {
        if (turn % 100 == 0)
            zone_use(zones[turn / 100]);
        const int64_t start_s = 1500000000 + (int64_t)random_below(&seed, 200000000);
        const uint64_t longest_s = UINT64_C(2) << random_below(&seed, 29);
        const struct window window = { start_s,
                                       start_s + 1 + (int64_t)random_below(&seed, longest_s) };
        const struct axis axis = axis_of_time(window, 10);
        assert_in_range(axis.count, 2, 12);
        for (size_t i = 0; i < axis.count; i++)
            assert_true(axis.ticks[i].at >= (i ? axis.ticks[i - 1].at + 1 : axis.low) &&
                        axis.ticks[i].at <= axis.high);

        const int64_t unit_s = 1 + (int64_t)random_below(&seed, 300);
        const struct timeline bins = timeline_over(window, unit_s, SVG_PLOT_WIDTH);
        assert_in_range(bins.count, 1, SVG_PLOT_WIDTH);
        assert_int_equal((int64_t)bins.step_s % unit_s, 0);
        assert_true(timeline_at(&bins, bins.count) >= (double)window.end_s);
        assert_int_equal(timeline_bin(&bins, window.end_s - 1), bins.count - 1);
    }
}

static void value_axes_have_units_and_hold_their_values(UNUSED void **state)
{
    assert_ticks(axis_from_zero(7.3 * GIB, AXIS_BYTES_PER_S), "0|2 GiB/s|4 GiB/s|6 GiB/s|8 GiB/s");
    assert_ticks(axis_from_zero(2900, AXIS_COUNT_PER_S), "0|1k/s|2k/s|3k/s");
    assert_ticks(axis_between(0, 3, AXIS_BYTES, 8), "0|1 B|2 B|3 B");
    assert_ticks(axis_between(0, 2.1 * GIB, AXIS_BYTES, 3), "0|1 GiB|2 GiB");
    assert_ticks(axis_between(5000.00005, 5000.00025, AXIS_SECONDS, 3), "5000.0001 s|5000.0002 s");
    assert_ticks(axis_from_zero(100, AXIS_PERCENT), "0|25%|50%|75%|100%");

    uint64_t seed = 9;
    for (int turn = 0; turn < 2000; turn++) {
        const double size = ldexp(1, (int)random_below(&seed, 80) - 30);
        const double low = size * ((double)random_below(&seed, 2000) - 1000);
        const double high = low + size * (double)random_below(&seed, 3) * 50;
        const struct axis around = axis_around(low, high, AXIS_PLAIN);
        assert_true(around.low < low && high < around.high);
        assert_in_range(around.count, 2, 6);
        const struct axis from_zero = axis_from_zero(fabs(high), AXIS_BYTES_PER_S);
        assert_true(from_zero.high >= fabs(high) * (1 - 1e-12));
        assert_in_range(from_zero.count, 2, 6);
    }
}

/* Noise cannot be compressed, so no two heat maps are larger than these. */
static void the_largest_heat_maps_stay_under_a_megabyte(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    uint64_t seed = 10;
    const struct timeline bins = { 0, 1, SVG_PLOT_WIDTH };
    double *cells = timeline_values(&arena, &bins, HEAT_MAX_ROWS);
    for (size_t i = 0; i < HEAT_MAX_ROWS * bins.count; i++)
        cells[i] = exp2((double)random_below(&seed, 1200) / 100);
    const struct heat heat = { bins, HEAT_MAX_ROWS, cells,
                               arena_array(&arena, const char *, HEAT_MAX_ROWS) };
    struct heat_scale scale = { 0 };
    heat_scale_fit(&scale, &heat);

    struct svg *svg = svg_new(&arena, "noise", "Noise", NULL);
    for (int i = 0; i < 2; i++) {
        const struct panel panel = panel_over_time(svg, NULL, NULL, heat_height(heat.rows),
                                                   (struct window){ 0, SVG_PLOT_WIDTH });
        heat_draw(&panel, &heat, scale);
    }
    struct out out = out_to_memory(&arena);
    struct error err;
    assert_int_equal(svg_finish(svg, &out, &err), 0);
    assert_in_range(out_contents(&out).size, 300000, 500000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_stays_text),
        cmocka_unit_test(shortening_never_splits_a_character),
        cmocka_unit_test(numbers_are_short_and_always_numbers),
        cmocka_unit_test(time_ticks_suit_five_minutes_or_a_year),
        cmocka_unit_test(time_ticks_follow_the_clock_through_its_changes),
        cmocka_unit_test(any_window_has_ticks_and_fits_its_bins),
        cmocka_unit_test(value_axes_have_units_and_hold_their_values),
        cmocka_unit_test(the_largest_heat_maps_stay_under_a_megabyte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
