/* Words and numbers are read eight bytes at a time, and must come out as they do byte by byte. */
#include "common/slice.h"
#include "tests/unit/unit.h"

#include <ctype.h>

/* Mostly of `common`, and ending where its memory does, so that ASan sees a read past it. */
static struct slice random_text(struct arena *arena, uint64_t *state, const char *common)
{
    const size_t size = 1 + random_below(state, 40);
    char *text = arena_alloc_raw(arena, size, 1);
    for (size_t i = 0; i < size; i++) {
        const char usual = common[random_below(state, strlen(common))];
        text[i] = (char)(random_below(state, 16) ? usual : (char)random_next(state));
    }
    return (struct slice){ text, size };
}

static void a_word_ends_at_the_first_blank(UNUSED void **unused)
{
    uint64_t state = 1;
    for (int round = 0; round < 20000; round++) {
        AUTO_ARENA struct arena arena = { 0 };
        const struct slice text = random_text(&arena, &state, "abcdefghijklmnop!\x01\xa0 \t");
        size_t start = 0;
        while (start < text.size && isspace((unsigned char)text.data[start]))
            start++;
        size_t end = start;
        while (end < text.size && !isspace((unsigned char)text.data[end]))
            end++;

        struct slice rest = text;
        const struct slice word = slice_word(&rest);
        assert_ptr_equal(word.data, text.data + start);
        assert_int_equal(word.size, end - start);
        assert_int_equal(rest.size, text.size - end);
    }
}

static void a_number_is_all_digits_and_fits(UNUSED void **unused)
{
    uint64_t state = 2;
    for (int round = 0; round < 50000; round++) {
        AUTO_ARENA struct arena arena = { 0 };
        const struct slice text = random_text(&arena, &state, "00123456789");
        const char *copy = slice_dup(&arena, text);
        errno = 0;
        const uint64_t expected = strtoull(copy, NULL, 10);
        const bool is_number = errno == 0 && strspn(copy, "0123456789") == text.size;

        uint64_t value = 0;
        assert_int_equal(slice_to_u64(text, &value), is_number);
        assert_int_equal(value, is_number ? expected : 0);
    }
}

static void upper_case_is_capital_letters_alone(UNUSED void **unused)
{
    static const char *const others[] = { "", "Lh", "L H", "L1", "@", "[", "\xc3\x89" };
    assert_true(slice_is_upper(slice_of("AZ")));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(slice_is_upper(slice_of(others[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_word_ends_at_the_first_blank),
        cmocka_unit_test(a_number_is_all_digits_and_fits),
        cmocka_unit_test(upper_case_is_capital_letters_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
