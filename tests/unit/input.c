#include "tests/unit/unit.h"

#include "common/input.h"
#include "common/out.h"

#include <archive.h>
#include <archive_entry.h>

static int (*const compressors[])(struct archive *) = {
    archive_write_add_filter_gzip,
    archive_write_add_filter_bzip2,
    archive_write_add_filter_xz,
    archive_write_add_filter_zstd,
};

static struct slice compress(struct arena *arena, size_t kind, struct slice text)
{
    const size_t room = text.size + 4096;
    char *bytes = arena_alloc(arena, room, 1);
    size_t size = 0;
    struct archive *archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    compressors[kind](archive);
    archive_write_set_format_raw(archive);
    archive_write_set_bytes_in_last_block(archive, 1);
    archive_write_open_memory(archive, bytes, room, &size);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_write_header(archive, entry);
    archive_write_data(archive, text.data, text.size);
    archive_write_free(archive);
    archive_entry_free(entry);
    return (struct slice){ bytes, size };
}

/* The lines, each ended by LF; or NULL. */
static const char *read_lines(struct arena *arena, struct slice bytes, struct error *err)
{
    AUTO_INPUT struct input *in = input_from_memory(bytes, "log", NULL, err);
    struct out out = out_to_memory(arena);
    struct slice line;
    int result = -1;
    while (in && (result = input_line(in, &line, err)) > 0) {
        out_bytes(&out, line.data, line.size);
        out_char(&out, '\n');
    }
    return result < 0 ? NULL : out_contents(&out).data;
}

static struct slice random_lines(struct arena *arena, uint64_t *seed, size_t count, size_t longest)
{
    struct out out = out_to_memory(arena);
    while (count--) {
        for (size_t length = random_below(seed, longest); length > 0; length--)
            out_char(&out, (char)('a' + random_below(seed, 4)));
        out_char(&out, '\n');
    }
    return out_contents(&out);
}

static void marks_and_carriage_returns_go_and_an_unfinished_line_is_withheld(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    const struct slice text = slice_of("\357\273\277a\r\n\r\n\357\273\277b\nunfinish");
    assert_string_equal(read_lines(&arena, text, &err), "a\n\nb\n");
    assert_string_equal(read_lines(&arena, compress(&arena, 0, text), &err), "a\n\nb\nunfinish\n");
    assert_string_equal(read_lines(&arena, slice_of(""), &err), "");
    assert_null(read_lines(&arena, slice_of("\377\376a\n"), &err));
    assert_error(&err, EIO, "UTF-16");
}

static void every_compression_gives_the_same_lines_also_when_appended_to(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    uint64_t seed = 1;
    struct error err;
    const struct slice text = random_lines(&arena, &seed, 4, 150000);
    assert_string_equal(read_lines(&arena, text, &err), text.data);
    for (size_t kind = 0; kind < COUNT_OF(compressors); kind++) {
        struct out both = out_to_memory(&arena);
        const struct slice parts[] = { slice_head(text, 1000), slice_from(text, 1000) };
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            const struct slice packed = compress(&arena, kind, parts[i]);
            out_bytes(&both, packed.data, packed.size);
        }
        assert_string_equal(read_lines(&arena, out_contents(&both), &err), text.data);
    }
}

static void a_cut_or_flipped_stream_is_never_taken_for_other_text(UNUSED void **state)
{
    uint64_t seed = 2;
    for (size_t kind = 0; kind < COUNT_OF(compressors); kind++) {
        AUTO_ARENA struct arena arena = { 0 };
        const struct slice text = random_lines(&arena, &seed, 40, 80);
        const struct slice packed = compress(&arena, kind, text);
        for (size_t at = 8; at < packed.size; at += 1 + random_below(&seed, 12)) {
            struct error err;
            if (read_lines(&arena, slice_head(packed, at), &err))
                fail_msg("kind %zu, cut at %zu of %zu, was read", kind, at, packed.size);
            assert_error(&err, EIO, "log: damaged");

            char *flipped = slice_dup(&arena, packed);
            flipped[at] ^= 0x10;
            const char *got = read_lines(&arena, (struct slice){ flipped, packed.size }, &err);
            const bool has_checksum = compressors[kind] != archive_write_add_filter_zstd;
            if (got && has_checksum)
                assert_string_equal(got, text.data);
        }
    }
}

static void an_endless_line_is_refused(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    const size_t size = INPUT_MAX_LINE + 1;
    assert_null(read_lines(&arena, (struct slice){ arena_alloc(&arena, size, 1), size }, &err));
    assert_error(&err, EFBIG, "log:1: the line is longer than 16.0 MiB");
}

static void rejected_lines_are_counted_in_one_note(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct notes notes = { &arena };
    struct error err;
    struct input *in = input_from_memory(slice_of("good\nbad\nworse\n"), "log", &notes, &err);
    for (struct slice line; input_line(in, &line, &err) > 0;)
        if (!slice_is(line, "good"))
            input_reject(in, "'%.*s'", SLICE_ARG(line));
    input_close(&in);
    assert_string_equal(names_join(&arena, &notes.lines, "|"),
                        "log:2: 'bad'; skipped 2 lines in all");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marks_and_carriage_returns_go_and_an_unfinished_line_is_withheld),
        cmocka_unit_test(every_compression_gives_the_same_lines_also_when_appended_to),
        cmocka_unit_test(a_cut_or_flipped_stream_is_never_taken_for_other_text),
        cmocka_unit_test(an_endless_line_is_refused),
        cmocka_unit_test(rejected_lines_are_counted_in_one_note),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
