/* The Darshan reader, on logs made by hand. */
#include "tests/unit/unit.h"

#include "common/parallel.h"
#include "tests/unit/darshan_handmade.h"

#include <bzlib.h>
#include <sys/mman.h>
#include <zlib.h>

/* Slots of format 3.41. */
enum {
    POSIX = 1,
    PNETCDF_FILE = 5,
    LUSTRE = 8,
    STDIO = 9,
    DXT_POSIX,
    DXT_MPIIO,
    MDHIM,
    APMPI = 14,
    HEATMAP
};

static struct arena memory;
static struct error err;

static int forget(UNUSED void **state)
{
    arena_free(&memory);
    return 0;
}

static void put_words(struct out *out, bool is_big_endian, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_number(out, is_big_endian, (uint64_t)values[i], 8);
}

static struct slice words(const int64_t *values, size_t count)
{
    struct out out = out_to_memory(&memory);
    put_words(&out, false, values, count);
    return out_contents(&out);
}

#define LIST(...) (const int64_t[]){ __VA_ARGS__ }, COUNT_OF(((const int64_t[]){ __VA_ARGS__ }))
#define WORDS(...) words(LIST(__VA_ARGS__))
#define NO_HOST 0, 0, 0, 0, 0, 0, 0, 0

static int64_t real(double value)
{
    return (union darshan_value){ .f = value }.i;
}

static void assert_numbers(const int64_t *got, size_t got_count, const int64_t *values,
                           size_t count)
{
    assert_int_equal(got_count, count);
    assert_memory_equal(got, values, count * sizeof *values);
}

static struct slice zlib_stream(struct arena *arena, struct slice content)
{
    uLongf size = compressBound(content.size);
    Bytef *to = arena_alloc_raw(arena, size, 1);
    assert_int_equal(compress(to, &size, (const Bytef *)content.data, content.size), Z_OK);
    return (struct slice){ (const char *)to, size };
}

static struct slice bzip2_stream(struct arena *arena, struct slice content)
{
    unsigned size = (unsigned)content.size * 2 + 600;
    char *to = arena_alloc_raw(arena, size, 1);
    char *from = slice_dup(arena, content);
    assert_int_equal(BZ2_bzBuffToBuffCompress(to, &size, from, (unsigned)content.size, 1, 0, 0), 0);
    return (struct slice){ to, size };
}

/* Streams of sizes that pay no heed to records, some of them empty. */
static struct slice zlib_streams(struct arena *arena, struct slice content)
{
    struct out out = out_to_memory(arena);
    for (uint64_t seed = 5; content.size > 0;) {
        const size_t size = random_below(&seed, 4) ? random_below(&seed, 9000) : 0;
        const struct slice stream = zlib_stream(arena, slice_head(content, size));
        out_bytes(&out, stream.data, stream.size);
        content = slice_from(content, size);
    }
    return out_contents(&out);
}

static void close_log(void *log)
{
    darshan_close(&(struct darshan_log *){ log });
}

static void close_records(void *records)
{
    darshan_records_close(&(struct darshan_records *){ records });
}

static const struct darshan_log *open_log(struct handmade made)
{
    struct darshan_log *log = darshan_open_memory(&memory, handmade_log(&memory, made), "t", &err);
    assert_non_null(log);
    arena_defer(&memory, close_log, log);
    return log;
}

static struct darshan_records *open_records(struct handmade made)
{
    const struct darshan_log *log = open_log(made);
    assert_int_not_equal(log->modules, 0);
    struct darshan_records *records =
        darshan_records_open(log, darshan_take(&(uint32_t){ log->modules }), &err);
    arena_defer(&memory, close_records, records);
    return records;
}

static const struct darshan_record *next(struct darshan_records *records)
{
    const struct darshan_record *record;
    assert_int_equal(darshan_next(records, &record, &err), 1);
    return record;
}

static void assert_ends(struct darshan_records *records)
{
    assert_int_equal(darshan_next(records, &(const struct darshan_record *){ 0 }, &err), 0);
}

static void assert_refused(struct handmade made, int code, const char *cause)
{
    assert_int_equal(walk_bytes(handmade_log(&memory, made), &(uint64_t){ 0 }, &err), -1);
    assert_error(&err, code, cause);
}

static void every_format_gives_the_facts_of_the_run(UNUSED void **state)
{
    static const char *const formats[] = { "3.00", "3.10", "3.20", "3.21", "3.41" };
    for (size_t i = 0; i < 2 * COUNT_OF(formats); i++) {
        const struct darshan_log *log = open_log(
            (struct handmade){ formats[i / 2], i % 2, "lib_ver=3.1.0-pre1\nodd\nh=a=b\n" });
        assert_numbers(LIST(log->uid, log->jobid, log->nprocs, log->start_s, log->end_s),
                       LIST(1000, 77, 4, 1700000000, 1700000060));
        assert_true(log->run_time_s == (i / 2 == 4 ? 60.5 : 61));
        assert_int_equal(log->release_number, DARSHAN_RELEASE(3, 1, 0));
        assert_int_equal(log->metadata.count, 2);
        assert_string_equal(log->metadata.items[1].value, "a=b");
    }
    assert_refused((struct handmade){ "2.06" }, EIO, error_quote(slice_of("2.06")).text);
}

static void a_newline_in_the_command_invents_no_mount(UNUSED void **state)
{
    const struct darshan_log *log = open_log((struct handmade){
        .command = "sh -c a\nb c \nrootfs\t/\nnfs\t/my home\nstray\nlustre\t/scratch1\n" });
    assert_string_equal(log->exe, "sh -c a\nb c ");
    assert_int_equal(log->mounts.count, 3);
    assert_string_equal(darshan_mount_of(log, "/my home/x")->type, "nfs");
    assert_string_equal(darshan_mount_of(log, "/scratch1/x")->path, "/scratch1");
    assert_string_equal(darshan_mount_of(log, "/scratch10/x")->path, "/");
    assert_string_equal(darshan_mount_by_prefix(log, "/scratch10/x")->path, "/scratch1");
    assert_null(darshan_mount_of(log, "<STDOUT>"));
    assert_string_equal(open_log((struct handmade){ .command = "alone" })->exe, "alone");
}

static void the_first_name_of_an_id_wins(UNUSED void **state)
{
    static const char ended[] = "\1\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0/a\0\1\0\0\0\0\0\0\0/b";
    static const char counted[] = "\0\0\0\0\0\0\0\1\0\0\0\2/a";
    const struct handmade logs[] = { { .names = { ended, sizeof ended } },
                                     { "3.00", true, .names = { counted, sizeof counted - 1 } } };
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        struct darshan_names names;
        assert_int_equal(darshan_names_load(open_log(logs[i]), &memory, &names, &err), 0);
        assert_string_equal(darshan_name(&names, 1), "/a");
        assert_null(darshan_name(&names, 2));
    }
}

static void what_is_unknown_is_skipped_and_named(UNUSED void **state)
{
    const struct darshan_log *log =
        open_log((struct handmade){ .slot = 40, 1, .content = WORDS(1) });
    assert_string_equal(log->skipped.items[0].name, "slot 40");
    log = open_log((struct handmade){ .slot = POSIX, 5, .content = WORDS(1) });
    assert_int_equal(log->modules, 0);
    assert_string_equal(log->skipped.items[0].name, "POSIX");
    assert_true(log->skipped.items[0].is_unknown);
    log = open_log((struct handmade){ .slot = APMPI, 1, .content = WORDS(1) });
    assert_false(log->skipped.items[0].is_unknown);
}

static void partial_flags_have_a_byte_order_and_need_no_records(UNUSED void **state)
{
    const struct darshan_log *log = open_log((struct handmade){ "3.10", true, .slot = 7, 1, true });
    assert_int_equal(log->partial, DARSHAN_BIT(DARSHAN_STDIO));
    assert_int_equal(log->regions[DARSHAN_STDIO].caveats, DARSHAN_BIT(DARSHAN_CAVEAT_PARTIAL));
    assert_int_equal(log->modules, 0);
}

/* A record of `count` fields, each of which holds its own position. */
static struct slice numbered_record(bool is_big_endian, int64_t count)
{
    struct out out = out_to_memory(&memory);
    for (int64_t i = 0; i < count; i++)
        put_words(&out, is_big_endian, &i, 1);
    return out_contents(&out);
}

static void old_records_are_brought_up_to_date(UNUSED void **state)
{
    const union darshan_value *v =
        next(open_records((struct handmade){ "3.10", true, .slot = POSIX, 2,
                                             .content = numbered_record(true, 81) }))
            ->values;
    assert_numbers(LIST(v[POSIX_OPENS].i, v[POSIX_DUPS].i, v[POSIX_READS].i,
                        v[POSIX_RENAMED_FROM].i, v[POSIX_F_OPEN_END_TIMESTAMP].i,
                        v[POSIX_F_VARIANCE_RANK_BYTES].i),
                   LIST(2, -1, 3, 0, real(-1), 80));
    v = next(open_records((struct handmade){
                 .slot = PNETCDF_FILE, 1, .content = numbered_record(false, 6) }))
            ->values;
    assert_int_equal(v[PNETCDF_FILE_OPENS].i, 2 + 3);

    /* Its count of fopen() calls is not 0. */
    assert_ends(
        open_records((struct handmade){ .slot = POSIX, 1, .content = numbered_record(false, 85) }));
}

static void the_garbage_of_3_2_0_is_masked(UNUSED void **state)
{
    const union darshan_value *v =
        next(open_records((struct handmade){ "3.20", .slot = POSIX, 4,
                                             .content = numbered_record(false, 88) }))
            ->values;
    assert_numbers(LIST(v[POSIX_OPENS].i, v[POSIX_STRIDE1_STRIDE].i, v[POSIX_ACCESS4_COUNT].i),
                   LIST(2, -1, -1));
}

static void mdhim_has_a_count_for_each_server(UNUSED void **state)
{
    struct darshan_records *records =
        open_records((struct handmade){ .slot = MDHIM,
                                        1,
                                        .content = WORDS(1, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 7, 8, 2,
                                                         0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9) });
    const struct darshan_record *record = next(records);
    assert_numbers(record->servers, record->server_count, LIST(7, 8));
    record = next(records);
    assert_numbers(record->servers, record->server_count, LIST(9));
    assert_ends(records);
}

#define COMPONENT(size, count, start, end) size, count, 0, 16, start, end, 0, 'p', 0

static struct slice progressive_layouts(void)
{
    return WORDS(1, 0, 4, 6, COMPONENT(100, 1, 0, 100), COMPONENT(100, 3, 100, -1),
                 COMPONENT(-1, 1, 0, 0), COMPONENT(100, 1, 0, -1), 10, 20, 21, 22, 98, 99, 2, 0, 0,
                 5);
}

static void a_progressive_layout_ends_at_its_first_unused_component(UNUSED void **state)
{
    struct darshan_records *records =
        open_records((struct handmade){ .slot = LUSTRE, 2, .content = progressive_layouts() });
    const struct darshan_layout *layout = &next(records)->layout;
    assert_int_equal(layout->component_count, 2);
    assert_numbers(layout->osts, layout->ost_count, LIST(10, 20, 21, 22));
    assert_string_equal(layout->components[1].pool, "p");

    int64_t osts[4];
    assert_numbers(osts, darshan_osts_at(layout, 50, 200, osts), LIST(10, 21, 22));
    assert_numbers(osts, darshan_osts_at(layout, 300, 100, osts), LIST(20));
    assert_numbers(osts, darshan_osts_at(layout, 200, GIB, osts), LIST(22, 20, 21));
    assert_int_equal(darshan_osts_at(layout, 5, 0, osts), 0);
    assert_int_equal(darshan_osts_at(layout, 5, INT64_MAX, osts), 0);

    assert_int_equal(next(records)->layout.component_count, 0);
    assert_ends(records);
}

static struct slice uneven_heatmaps(void)
{
    const int64_t width = real(0.1);
    return WORDS(1, 0, width, 2, 0, 0, 1, 2, 3, 4, 1, 1, width, 1, 0, 0, 5, 6, 1, 2, width, 3, 0, 0,
                 7, 8, 9, 10, 11, 12);
}

static void uneven_heatmaps_are_evened_out(UNUSED void **state)
{
    struct darshan_records *records = open_records((struct handmade){
        .metadata = "lib_ver=3.4.0", .slot = HEATMAP, 1, .content = uneven_heatmaps() });
    const struct darshan_heatmap *map = &next(records)->heatmap;
    assert_numbers(map->write_bytes, map->bin_count, LIST(1, 2));
    map = &next(records)->heatmap;
    assert_numbers(map->read_bytes, map->bin_count, LIST(6, 0));
    map = &next(records)->heatmap;
    assert_numbers(map->read_bytes, map->bin_count, LIST(10, 11));
}

static struct slice threaded_traces(void)
{
    return WORDS(1, 0, 0, NO_HOST, 1, 0, 9, 9, 9, 9, 9, 2, 3, 0, NO_HOST, 0, 1, 4096, 512, real(1),
                 real(2), 42);
}

static void segments_can_be_passed_over(UNUSED void **state)
{
    struct darshan_records *records =
        open_records((struct handmade){ .slot = DXT_POSIX, 2, .content = threaded_traces() });
    next(records);
    assert_int_equal(next(records)->rank, 3);
    struct darshan_segment s;
    assert_int_equal(darshan_next_segment(records, &s, &err), 1);
    assert_numbers(LIST(s.is_write, s.index, s.offset, s.length, real(s.end_s), (int64_t)s.thread),
                   LIST(false, 0, 4096, 512, real(2), 42));
    assert_int_equal(darshan_next_segment(records, &s, &err), 0);

    records = open_records((struct handmade){
        .slot = DXT_MPIIO, 1, .content = WORDS(1, 0, 0, NO_HOST, 1, 0, 12345, 512, 0, 0) });
    next(records);
    assert_int_equal(darshan_next_segment(records, &s, &err), 1);
    assert_int_equal(s.offset, -1);
}

static void counts_and_ranks_are_not_trusted(UNUSED void **state)
{
    const int64_t huge = INT64_C(1) << 60, width = real(1);
    const struct {
        size_t slot;
        uint32_t version;
        struct slice content;
        int code;
        const char *cause;
    } cases[] = {
        { LUSTRE, 1, WORDS(1, 0, 0, 0, 0, 1, huge), EFBIG, "stripes in record 1; the limit is" },
        { LUSTRE, 1, WORDS(1, 0, 0, 0, 0, 1, -3), EIO, "claims -3 stripes" },
        { LUSTRE, 2, WORDS(1, 0, huge, 0), EFBIG, "components" },
        { LUSTRE, 2, WORDS(1, 0, 1, 1, COMPONENT(1, 2, 0, -1), 5), EIO, "too few OSTs" },
        { HEATMAP, 1, WORDS(1, 0, width, huge, 0, 0), EFBIG, "bins" },
        { HEATMAP, 1, WORDS(1, 0, real(-1), 1, 0, 0, 0, 0), EIO, "bins of -1 s" },
        { DXT_POSIX, 1, WORDS(1, 0, 0, NO_HOST, huge, 0), EFBIG, "writes" },
        { DXT_POSIX, 1, WORDS(1, 0, 0, NO_HOST, 0, 1000), EIO, "middle of a record" },
        { MDHIM, 1, WORDS(1, 0, 0, 0, 0, 0, huge, 0, 0, 0, 0), EFBIG, "servers" },
        { POSIX, 4, WORDS(1, huge), EIO, "claims rank" },
        { POSIX, 4, WORDS(1, -2), EIO, "claims rank -2" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused((struct handmade){ .slot = cases[i].slot,
                                          cases[i].version,
                                          .content = cases[i].content },
                       cases[i].code, cases[i].cause);

    const size_t size = 2 * DARSHAN_MAX_NAME_BYTES;
    const struct slice endless = { memset(arena_alloc(&memory, size, 1), 'x', size), size };
    assert_refused((struct handmade){ .names = endless }, EFBIG, "name past the limit");
    assert_refused((struct handmade){ .names = slice_head(endless, 99) }, EIO,
                   "middle of a record");
}

/* Makes any content but the job's into 200 MiB of zeroes. */
static struct slice bomb(struct arena *arena, struct slice content)
{
    if (content.size != 8)
        return zlib_stream(arena, content);
    const struct slice one = zlib_stream(arena, (struct slice){ arena_alloc(arena, MIB, 1), MIB });
    struct out out = out_to_memory(arena);
    for (int i = 0; i < 200; i++)
        out_bytes(&out, one.data, one.size);
    return out_contents(&out);
}

static void a_region_may_not_inflate_without_end(UNUSED void **state)
{
    struct darshan_records *records =
        open_records((struct handmade){ .slot = POSIX, 4, .content = WORDS(0), .compress = bomb });
    while (darshan_next(records, &(const struct darshan_record *){ 0 }, &err) > 0)
        err.code = 0;
    assert_error(&err, EFBIG, "POSIX region inflates past the limit");
}

static void put_stdio(struct out *out, int64_t id, int64_t rank, int64_t bytes, double time_s)
{
    int64_t fields[STDIO_FIELD_COUNT] = { id, rank };
    fields[STDIO_BYTES_WRITTEN] = bytes;
    fields[rank == DARSHAN_SHARED ? STDIO_F_SLOWEST_RANK_TIME : STDIO_F_WRITE_TIME] = real(time_s);
    put_words(out, false, fields, COUNT_OF(fields));
}

static struct darshan_perf perf_of(struct out *stdio)
{
    struct darshan_perf perf;
    const struct handmade made = { .slot = STDIO, 2, .content = out_contents(stdio) };
    assert_int_equal(darshan_perf_load(open_log(made), DARSHAN_STDIO, &perf, &err), 0);
    return perf;
}

static void perf_goes_by_the_slowest_rank(UNUSED void **state)
{
    struct out out = out_to_memory(&memory);
    put_stdio(&out, 1, INT32_MAX, MIB, 3); /* far past the log's four processes */
    put_stdio(&out, 2, 2, MIB, 1);
    put_stdio(&out, 3, DARSHAN_SHARED, 5 * MIB, 1);
    put_stdio(&out, 4, 2, MIB, 2);
    const struct darshan_perf perf = perf_of(&out);
    assert_numbers(
        LIST(perf.slowest_rank, perf.total_bytes, real(perf.time_s), real(perf.mib_per_s)),
        LIST(2, 8 * MIB, real(4), real(2)));

    put_stdio(&out, 5, 0, INT64_MAX, 1);
    assert_true(perf_of(&out).total_bytes == MISSING);
}

static void an_impossible_value_in_any_record_spoils_only_its_own_sums(UNUSED void **state)
{
    for (uint64_t round = 1; round <= 200; round++) {
        uint64_t seed = round;
        struct out out = out_to_memory(&memory);
        int64_t sum = 0;
        uint32_t caveats = 0;
        for (int64_t id = 1; id <= 6; id++) {
            const bool bad_bytes = random_below(&seed, 8) == 0,
                       bad_time = random_below(&seed, 8) == 0;
            const int64_t bytes = 1 + (int64_t)random_below(&seed, 1000);
            const double wrong_s[] = { -3, NAN, HUGE_VAL, 1.7e9 };
            put_stdio(&out, id, (int64_t)random_below(&seed, 5) - 1, bad_bytes ? -bytes : bytes,
                      bad_time ? wrong_s[random_below(&seed, COUNT_OF(wrong_s))] : 1);
            sum += bytes;
            caveats |= (bad_bytes ? DARSHAN_BAD_COUNTS : 0) | (bad_time ? DARSHAN_BAD_TIMES : 0);
        }
        const struct darshan_perf perf = perf_of(&out);
        assert_numbers(LIST(perf.caveats, perf.read_bytes, perf.write_bytes, !!isnan(perf.time_s),
                            !!isnan(perf.mib_per_s)),
                       LIST(caveats, 0, caveats & DARSHAN_BAD_COUNTS ? MISSING : sum,
                            !!(caveats & DARSHAN_BAD_TIMES), !!caveats));
    }
}

static void a_negative_rank_shows_through_the_sum_of_a_shared_record(UNUSED void **state)
{
    int64_t fields[STDIO_FIELD_COUNT] = { 1, DARSHAN_SHARED };
    fields[STDIO_BYTES_WRITTEN] = MIB;
    fields[STDIO_SLOWEST_RANK_BYTES] = -4096;
    struct out out = out_to_memory(&memory);
    put_words(&out, false, fields, COUNT_OF(fields));
    const struct darshan_perf perf = perf_of(&out);
    assert_numbers(LIST(perf.read_bytes, perf.write_bytes), LIST(0, MISSING));
}

static struct slice random_stdio(int count)
{
    struct out out = out_to_memory(&memory);
    uint64_t seed = 9;
    for (int i = 0; i < count; i++) {
        put_words(&out, false, LIST(i, i % 4));
        for (int field = 2; field < STDIO_FIELD_COUNT; field++)
            put_words(&out, false, LIST((int64_t)(random_next(&seed) >> 20)));
    }
    return out_contents(&out);
}

struct race {
    struct slice logs[3];
    uint64_t digests[3];
};

/* Through a file, so that the stored bytes come in pieces too. */
static int walk_file(void *context, size_t index, UNUSED size_t thread, struct error *error)
{
    struct race *race = context;
    const int fd = memfd_create("log", MFD_CLOEXEC);
    if (write_all(fd, race->logs[index].data, race->logs[index].size) < 0)
        return fail_errno(error, "cannot write");
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_DARSHAN struct darshan_log *log = darshan_open(&arena, fd, "t", error);
    return walk_log(log, &race->digests[index], error);
}

static void how_a_region_is_packed_changes_nothing(UNUSED void **state)
{
    struct handmade made = { .slot = STDIO, 2, .content = random_stdio(6000) };
    uint64_t expected;
    assert_int_equal(walk_bytes(handmade_log(&memory, made), &expected, &err), 0);

    struct race race;
    struct slice (*const packers[])(struct arena *, struct slice) = { zlib_stream, zlib_streams,
                                                                      bzip2_stream };
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        made.compress = packers[i];
        made.compression = packers[i] == bzip2_stream ? DARSHAN_BZIP2 : DARSHAN_ZLIB;
        race.logs[i] = handmade_log(&memory, made);
    }
    assert_int_equal(parallel_for(COUNT_OF(packers), walk_file, &race, &err), 0);
    for (size_t i = 0; i < COUNT_OF(packers); i++)
        assert_int_equal(race.digests[i], expected);
}

/* A cut is always noticed. So is a flip that a checksum covers, unless it changes nothing. */
static void damage(struct handmade made, uint64_t *seed)
{
    const struct slice good = handmade_log(&memory, made);
    uint64_t expected, digest;
    assert_int_equal(walk_bytes(good, &expected, &err), 0);
    for (int round = 0; round < 150; round++) {
        const size_t at = round % 2 ? random_below(seed, good.size)
                                    : good.size - 1 - random_below(seed, made.content.size / 8);
        AUTO_FREE char *copy = malloc(good.size);
        assert_non_null(copy);
        memcpy(copy, good.data, good.size);
        assert_int_equal(walk_bytes((struct slice){ copy, at }, &digest, &err), -1);
        assert_error(&err, EIO, "t.darshan: ");

        copy[at] = (char)(copy[at] ^ (char)(1 + random_below(seed, 255)));
        if (walk_bytes((struct slice){ copy, good.size }, &digest, &err) < 0)
            assert_error(&err, err.code == EFBIG ? EFBIG : EIO, "t.darshan: ");
        else if (made.compress && at >= 1328)
            assert_int_equal(digest, expected);
    }
}

static void cut_and_flipped_logs_fail_cleanly(UNUSED void **state)
{
    struct handmade logs[] = {
        { .slot = STDIO, 2, .content = random_stdio(5) },
        { .slot = POSIX, 4, .content = numbered_record(false, 88) },
        { .slot = LUSTRE, 2, .content = progressive_layouts() },
        { .slot = HEATMAP, 1, .content = uneven_heatmaps() },
        { .slot = DXT_POSIX, 2, .content = threaded_traces() },
    };
    uint64_t seed = 2024;
    for (struct handmade *made = logs; made < logs + COUNT_OF(logs); made++) {
        made->names = (struct slice){ "\1\0\0\0\0\0\0\0/scratch/a", 19 };
        damage(*made, &seed);
        made->compress = zlib_stream;
        damage(*made, &seed);
        made->compress = bzip2_stream;
        made->compression = DARSHAN_BZIP2;
        damage(*made, &seed);
    }
}

#define TEST(name) cmocka_unit_test_teardown(name, forget)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_format_gives_the_facts_of_the_run),
        TEST(a_newline_in_the_command_invents_no_mount),
        TEST(the_first_name_of_an_id_wins),
        TEST(what_is_unknown_is_skipped_and_named),
        TEST(partial_flags_have_a_byte_order_and_need_no_records),
        TEST(old_records_are_brought_up_to_date),
        TEST(the_garbage_of_3_2_0_is_masked),
        TEST(mdhim_has_a_count_for_each_server),
        TEST(a_progressive_layout_ends_at_its_first_unused_component),
        TEST(uneven_heatmaps_are_evened_out),
        TEST(segments_can_be_passed_over),
        TEST(counts_and_ranks_are_not_trusted),
        TEST(a_region_may_not_inflate_without_end),
        TEST(perf_goes_by_the_slowest_rank),
        TEST(an_impossible_value_in_any_record_spoils_only_its_own_sums),
        TEST(a_negative_rank_shows_through_the_sum_of_a_shared_record),
        TEST(how_a_region_is_packed_changes_nothing),
        TEST(cut_and_flipped_logs_fail_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
