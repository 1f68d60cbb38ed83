#include "tests/unit/unit.h"

#include "common/number.h"
#include "common/slice.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const char *real_text(double value)
{
    static char text[NUMBER_MAX + 1];
    *number_real(text, value) = '\0';
    return text;
}

static void integers_are_as_printf_has_them(UNUSED void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        const uint64_t bits = random_next(&seed) >> random_below(&seed, 64);
        char ours[NUMBER_MAX], theirs[32];
        *number_u64(ours, bits) = '\0';
        snprintf(theirs, sizeof theirs, "%" PRIu64, bits);
        assert_string_equal(ours, theirs);
        *number_i64(ours, (int64_t)~bits) = '\0';
        snprintf(theirs, sizeof theirs, "%" PRId64, (int64_t)~bits);
        assert_string_equal(ours, theirs);
    }
}

static void reals_look_as_people_expect(UNUSED void **state)
{
    assert_string_equal(real_text(0.1), "0.1");
    assert_string_equal(real_text(0.1 + 0.2), "0.30000000000000004");
    assert_string_equal(real_text(-1234.6), "-1234.6");
    assert_string_equal(real_text(-0.0), "0");
    assert_string_equal(real_text(2473901162496.0), "2473901162496");
    assert_string_equal(real_text(1e22), "10000000000000000000000");
    assert_string_equal(real_text(0.000017), "0.000017");
    assert_string_equal(real_text(2.5e-305), "2.5e-305");
}

static int significant_digits(const char *text)
{
    int count = 0;
    for (text += strspn(text, "-0."); *text; text++)
        count += *text != '.';
    return count;
}

static void reals_read_back_and_are_shortest(UNUSED void **state)
{
    uint64_t seed = 2;
    for (int i = 0; i < 60000; i++) {
        const uint64_t bits = random_next(&seed);
        double value;
        memcpy(&value, &bits, sizeof value);
        if (i % 3 == 1)
            value = ldexp((double)(bits >> 11), (int)random_below(&seed, 80) - 76);
        if (i % 3 == 2)
            value = (double)(bits >> 30) / (double)(1 + random_below(&seed, 60));
        if (!isfinite(value))
            continue;
        const char *text = real_text(value);
        if (strtod(text, NULL) != value)
            fail_msg("%s is not %a", text, value);
        if (strchr(text, 'e') || !strchr(text, '.') || significant_digits(text) < 2)
            continue;
        char shorter[NUMBER_MAX];
        snprintf(shorter, sizeof shorter, "%.*g", significant_digits(text) - 1, value);
        if (strtod(shorter, NULL) == value)
            fail_msg("%s would do for %s", shorter, text);
    }
}

static void fixed_decimals_are_as_printf_has_them(UNUSED void **state)
{
    uint64_t seed = 3;
    for (int i = 0; i < 60000; i++) {
        const double value = (double)(random_next(&seed) >> (10 + i % 50)) / (i % 2 ? 8 : 1000);
        const int decimals = (int)random_below(&seed, 10);
        char ours[NUMBER_MAX], theirs[NUMBER_MAX];
        *number_fixed(ours, value, decimals) = '\0';
        snprintf(theirs, sizeof theirs, "%.*f", decimals, value);
        assert_string_equal(ours, theirs);
    }
}

static void parsing_takes_the_whole_slice_or_nothing(UNUSED void **state)
{
    uint64_t whole = 0;
    int64_t integer = 0;
    double real = 0;
    assert_true(slice_to_u64(slice_of("18446744073709551615"), &whole) && whole == UINT64_MAX);
    assert_true(slice_to_hex(slice_of("00fF"), &whole) && whole == 255);
    assert_true(slice_to_double(slice_of("6.4E9"), &real) && real == 6.4e9);
    assert_false(slice_to_u64(slice_of("18446744073709551616"), &whole));
    assert_false(slice_to_i64(slice_of("-9223372036854775808"), &integer)); /* that is MISSING */
    const char *const bad[] = {
        "", "-", "5451x", " 1", "1 ", "1,5", "nan", "inf", "0x10", "1e999"
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(slice_to_i64(slice_of(bad[i]), &integer) ||
                     slice_to_double(slice_of(bad[i]), &real));
}

static void figures_for_people(UNUSED void **state)
{
    assert_string_equal(human_bytes(1023).text, "1023 B");
    assert_string_equal(human_bytes(1.5 * GIB).text, "1.50 GiB");
    assert_string_equal(human_bytes((double)MIB - 1).text, "1.00 MiB");
    assert_string_equal(human_bytes(NAN).text, "unknown");
    assert_string_equal(human_duration(12.34).text, "12.3 s");
    assert_string_equal(human_duration(7500).text, "2h 05m");
    assert_string_equal(human_count(-1234567).text, "-1,234,567");
    assert_string_equal(human_count(100).text, "100");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_as_printf_has_them),
        cmocka_unit_test(reals_look_as_people_expect),
        cmocka_unit_test(reals_read_back_and_are_shortest),
        cmocka_unit_test(fixed_decimals_are_as_printf_has_them),
        cmocka_unit_test(parsing_takes_the_whole_slice_or_nothing),
        cmocka_unit_test(figures_for_people),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
