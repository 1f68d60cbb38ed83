/* JSON from sources and from configs. */
#include "tests/unit/unit.h"

#include "connectors/json_read.h"

#include <math.h>

static void numbers_keep_every_digit(UNUSED void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        AUTO_ARENA struct arena arena = { 0 };
        const int64_t whole = (int64_t)(random_next(&seed) >> (1 + random_below(&seed, 63)));
        const double real = ldexp((double)random_next(&seed), (int)random_below(&seed, 160) - 140);
        struct error err;
        const struct json_value *first =
            json_parse(&arena,
                       slice_of(arena_printf(&arena, "{\"i\":%lld,\"n\":-%lld,\"r\":%.17g}",
                                             (long long)whole, (long long)whole, real)),
                       &err);
        struct out printed = out_to_memory(&arena);
        json_print(&printed, first);
        const struct json_value *second = json_parse(&arena, out_contents(&printed), &err);
        assert_true(json_as_int(json_get(second, "i")) == whole);
        assert_true(json_as_int(json_get(second, "n")) == -whole);
        assert_true(json_as_real(json_get(second, "r")) == real);
    }
}

static void odd_json_is_read_or_refused(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    const struct json_value *root = json_parse(
        &arena,
        slice_of("{\"a\":NaN,\"b\":\"x\\u0000y\",\"c\":\"NaN 12345678901234567\",\"d\":1.5,"
                 "\"e\":9223372036854775808}"),
        &err);
    assert_non_null(root);
    assert_null(json_get(root, "a"));
    assert_string_equal(json_as_text(json_get(root, "b")), "x\xef\xbf\xbdy");
    assert_string_equal(json_as_text(json_get(root, "c")), "NaN 12345678901234567");
    assert_true(json_as_int(json_get(root, "d")) == MISSING);
    assert_true(json_as_int(json_get(root, "e")) == MISSING);

    assert_null(json_parse(&arena, slice_of("{} {}"), &err));
    assert_error(&err, EIO, "not JSON");
    char deep[JSON_READ_MAX_DEPTH + 1];
    memset(deep, '[', sizeof deep);
    assert_null(json_parse(&arena, (struct slice){ deep, sizeof deep }, &err));
    assert_error(&err, EFBIG, "nested");
}

static void values_are_printed_as_they_were_read(UNUSED void **state)
{
    static const char *const cases[][2] = {
        { "\xef\xbb\xbf [ true,\r\n\tfalse , null, -Infinity ] ", "[true,false,null,null]" },
        { "[123456789012345678901234567890,1.5E+3,-2e-1]",
          "[123456789012345678901234567890,1500,-0.2]" },
        { "{\"a\":{},\"a\":[],\"\\u0000\":0}", "{\"a\":{},\"a\":[],\"\xef\xbf\xbd\":0}" },
        { "\"caf\xe9 \xff\"", "\"caf\xe9 \xff\"" },
        { "\"\\u0041\\u00f6\\u20AC\\ud83d\\ude00\\/\\\\\\n\"", "\"Aö€😀/\\\\\\u000a\"" },
        { "\"\\ud83d\\u0041\\udce9\"", "\"\xef\xbf\xbd"
                                       "A\xef\xbf\xbd\"" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct error err;
        struct out printed = out_to_memory(&arena);
        json_print(&printed, json_parse(&arena, slice_of(cases[i][0]), &err));
        assert_string_equal(out_contents(&printed).data, cases[i][1]);
    }
}

static void damage_is_refused_with_its_place(UNUSED void **state)
{
    static const char *const cases[][2] = {
        { "", "byte 0" },          { "[1,]", "byte 3" },      { "[1 2]", "byte 3" },
        { "{\"a\" 1}", "byte 5" }, { "{a:1}", "byte 1" },     { "[1e]", "byte 1" },
        { "[-]", "byte 1" },       { "\"a\\x\"", "byte 2" },  { "\"\\u12\"", "byte 1" },
        { "\"a\\", "byte 1" },     { "[1] // no", "byte 4" }, { "[1}", "byte 2" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct error err;
        assert_null(json_parse(&arena, slice_of(cases[i][0]), &err));
        assert_error(&err, EIO, cases[i][1]);
    }
}

static void a_config_keeps_repeated_keys_and_their_lines(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    const char *text = "# one\n{\"a\": // two\n \"/* # */\", /* three\n */ \"a\": [007,],}//";
    const struct json_value *root = json_parse_config(&arena, slice_of(text), "f", 2, &err);
    assert_non_null(root);
    assert_int_equal(root->first->line, 2);
    assert_string_equal(root->first->text, "/* # */");
    assert_int_equal(root->first->next->line, 4);
    assert_string_equal(root->first->next->first->text, "007");

    assert_null(json_parse_config(&arena, slice_of("{\n\"a\": NaN}"), "f", 2, &err));
    assert_error(&err, EINVAL, ":2: after a: not valid JSON at 'NaN}'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_keep_every_digit),
        cmocka_unit_test(odd_json_is_read_or_refused),
        cmocka_unit_test(values_are_printed_as_they_were_read),
        cmocka_unit_test(damage_is_refused_with_its_place),
        cmocka_unit_test(a_config_keeps_repeated_keys_and_their_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
