/* Saved pages of hits. */
#include "tests/unit/unit.h"

#include "connectors/elasticsearch/hits.h"

static int add_up(void *sum, const struct json_value *document, UNUSED struct error *err)
{
    *(int64_t *)sum += json_as_int(json_get(document, "n"));
    return 1;
}

/* The sum of the documents' `n`, or -1. */
static int64_t read_sum(struct slice text, struct error *err)
{
    int64_t sum = 0;
    AUTO_INPUT struct input *in = input_from_memory(text, "pages", NULL, err);
    return in && es_read_saved(in, &(struct es_reader){ add_up, &sum }, NULL, err) == 0 ? sum : -1;
}

/* Strings are full of what the splitter looks for. */
static int64_t write_random_pages(struct out *out, uint64_t *seed)
{
    static const char *const bits[] = { "{", "}", "[", "]", ",", "\\\"", "\\\\", " " };
    int64_t sum = 0;
    out_char(out, '[');
    for (uint64_t pages = random_below(seed, 4); pages--;) {
        out_char(out, '[');
        for (uint64_t hits = random_below(seed, 4); hits--;) {
            const int n = (int)random_below(seed, 1000);
            out_printf(out, "{\"_source\":{\"n\":%d,\"in\":[{}],\"text\":\"", n);
            for (uint64_t size = random_below(seed, 6); size--;)
                out_str(out, bits[random_below(seed, COUNT_OF(bits))]);
            out_str(out, hits ? "\"}},\n" : "\"}}");
            sum += n;
        }
        out_str(out, pages ? "], " : "]");
    }
    out_char(out, ']');
    return sum;
}

static void pages_are_read_whole_or_not_at_all(UNUSED void **state)
{
    uint64_t seed = 2;
    for (int i = 0; i < 100; i++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct out out = out_to_memory(&arena);
        const int64_t sum = write_random_pages(&out, &seed);
        const struct slice text = out_contents(&out);
        struct error err;
        assert_int_equal(read_sum(text, &err), sum);
        for (size_t size = 0; size < text.size; size++) {
            assert_true(read_sum(slice_head(text, size), &err) == -1);
            assert_int_equal(err.code, EIO);
        }
    }
}

static void a_hit_has_a_limit(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    const char *text = arena_printf(&arena, "[[{\"_source\":{%*s}}]]", (int)ES_MAX_HIT, "");
    assert_true(read_sum(slice_of(text), &err) == -1);
    assert_error(&err, EFBIG, "a hit is larger");
}

static void dates_are_read_as_the_server_reads_them(UNUSED void **state)
{
    static const struct {
        const char *json;
        int64_t at_us;
    } cases[] = {
        { "\"2024-03-05T12:00:00.25Z\"", 1709640000250000 },
        { "\"2024-03-05T12:00:00.123456789Z\"", 1709640000123456 },
        { "\"2024-03-05T12:00:00\"", 1709640000000000 },
        { "\"2024-03-05T13:00:00.5+01:00\"", 1709640000500000 },
        { "1709640000250", 1709640000250000 },
        { "1.70964E12", 1709640000000000 },
        { "\"yesterday\"", MISSING },
        { "\"1969-12-31T23:59:59Z\"", MISSING },
        { "9223372036854775807", MISSING },
    };
    zone_use("America/Los_Angeles");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        AUTO_ARENA struct arena arena = { 0 };
        const struct json_value *field = json_parse(&arena, slice_of(cases[i].json), &err);
        if (!field || es_time_us(field) != cases[i].at_us)
            fail_msg("misread %s", cases[i].json);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_are_read_whole_or_not_at_all),
        cmocka_unit_test(a_hit_has_a_limit),
        cmocka_unit_test(dates_are_read_as_the_server_reads_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
