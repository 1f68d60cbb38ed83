#include "tests/unit/unit.h"

#include "connectors/json_read.h"
#include "fs/render/json.h"
#include "fs/render/table.h"

#include <math.h>

static void assert_cell(const char *text, const char *cell)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out out = out_to_memory(&arena);
    csv_text(&(struct csv){ &out }, text);
    assert_string_equal(out_contents(&out).data, cell);
}

static void text_stays_text_in_csv(UNUSED void **state)
{
    assert_cell("plain größe", "plain größe");
    assert_cell("fit \"b\", c", "\"fit \"\"b\"\", c\"");
    assert_cell("two\nlines", "\"two\nlines\"");
    assert_cell("=1+1", "'=1+1");
    assert_cell("  @SUM(A1,A2)", "\"'  @SUM(A1,A2)\"");
    assert_cell("-rf", "'-rf");
    assert_cell("+1", "'+1");
    assert_cell("-1", "-1");
    assert_cell("\x1b[31m\r\xff\xc2\x9b", "\\x1b[31m\\x0d\\xff\\xc2\\x9b");
}

static void missing_is_never_zero(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out out = out_to_memory(&arena);
    struct csv csv = { &out };
    csv_int(&csv, MISSING);
    csv_real(&csv, NAN);
    csv_fixed(&csv, INFINITY, 2);
    csv_time(&csv, MISSING);
    csv_text(&csv, NULL);
    csv_int(&csv, 0);
    csv_end_row(&csv);

    struct json json = { &out };
    json_object(&json, NULL);
    json_int(&json, "a", MISSING);
    json_real(&json, "b", NAN);
    json_time(&json, "c", MISSING);
    json_names(&json, "d", &(struct names){ 0 });
    json_u64(&json, "e", UINT64_MAX);
    json_end(&json);
    assert_string_equal(out_contents(&out).data,
                        ",,,,,0\n{\n  \"a\": null,\n  \"b\": null,\n  \"c\": null,\n  \"d\": [],\n"
                        "  \"e\": 18446744073709551615\n}\n");
}

static bool is_plain(struct slice text)
{
    while (text.size && plain_length(text))
        text = slice_from(text, plain_length(text));
    return text.size == 0;
}

static void any_bytes_make_valid_json_and_good_text_survives(UNUSED void **state)
{
    static const char *const good[] = { "a", "\"",       "\\", "\n", "\x1b", "\x7f",
                                        "ö", "\xc2\x9b", "€",  "😀",  "</" };
    static const char *const bad[] = { "\xff", "\xc0\xaf", "\xed\xa0\x80", "\xe2\x82",
                                       "\xf4\x90\x80\x80" };
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct out text = out_to_memory(&arena), out = out_to_memory(&arena);
        for (uint64_t count = random_below(&seed, 12); count > 0; count--)
            out_str(&text, i % 2 && count % 2 ? bad[random_below(&seed, COUNT_OF(bad))]
                                              : good[random_below(&seed, COUNT_OF(good))]);
        json_slice(&(struct json){ &out }, NULL, out_contents(&text));
        assert_true(is_plain(out_contents(&out)));
        assert_true(is_plain(slice_of(plain_text(&arena, out_contents(&text).data))));

        struct error err;
        const struct json_value *parsed = json_parse(&arena, out_contents(&out), &err);
        assert_non_null(json_as_text(parsed));
        if (i % 2 == 0)
            assert_string_equal(json_as_text(parsed), out_contents(&text).data);
    }
}

struct row {
    const char *name;
    int64_t bytes;
    double used_pct;
    bool is_up;
    const char *remark;
};

static void one_list_of_columns_gives_every_format(UNUSED void **state)
{
    static const struct column columns[] = {
        { "name", NULL, CELL(PLAIN, struct row, name), .width = 8 },
        { "bytes", NULL, CELL(GIBIBYTES, struct row, bytes), .width = 7 },
        { "pct", NULL, CELL(PERCENT, struct row, used_pct), .width = 4 },
        { "up", NULL, CELL(PLAIN, struct row, is_up), .width = 5 },
        { "", NULL, CELL(PROSE, struct row, remark) },
        { 0 },
    };
    static const struct row rows[] = {
        { "größenwahn", 3 * GIB / 2, 100, true, "<b>\n" },
        { NULL, MISSING, NAN, false, "" },
        { "=1", 0, 0, true, "" },
    };
    AUTO_ARENA struct arena arena = { 0 };
    struct out csv = out_to_memory(&arena), text = out_to_memory(&arena),
               html = out_to_memory(&arena);
    table_csv(&(struct csv){ &csv }, columns, ROWS(rows, COUNT_OF(rows)));
    table_text(&text, columns, ROWS(rows, COUNT_OF(rows)));
    table_html(&html, columns, ROWS(rows, COUNT_OF(rows)));

    assert_string_equal(out_contents(&csv).data, "größenwahn,1610612736,100,true,\"<b>\n\"\n"
                                                 ",,,false,\n"
                                                 "'=1,0,0,true,\n");
    assert_string_equal(out_contents(&text).data, "    name   bytes  pct    up\n"
                                                  "===========================\n"
                                                  "grö...hn     1.5 100.0%  true <b>\\x0a\n"
                                                  " unknown unknown unknown false\n"
                                                  "      =1     0.0 0.0%  true\n");
    assert_non_null(strstr(out_contents(&html).data, "<td class='prose'>&lt;b&gt;\\x0a</td>"));
    assert_non_null(
        strstr(out_contents(&html).data, "<tr><td class='text'>–</td><td class='number'>–</td>"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_stays_text_in_csv),
        cmocka_unit_test(missing_is_never_zero),
        cmocka_unit_test(one_list_of_columns_gives_every_format),
        cmocka_unit_test(any_bytes_make_valid_json_and_good_text_survives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
