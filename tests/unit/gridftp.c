/* GridFTP logs, and the sorting of their transfers. */
#include "tests/unit/unit.h"

#include "resolvers/sources/globus/sorter.h"

enum {
    TRANSFERS = 2000
};

struct written {
    const char *path;
    int64_t bytes;
};

static const char *random_path(struct arena *arena, uint64_t *seed)
{
    static const char *const bits[] = {
        "/", "a", " ", "=", " FILE=", " BUFFER=1", " NBYTES=2 ", " TYPE=NLST", "\t", "\xff", "\"",
    };
    struct out path = out_to_memory(arena);
    for (uint64_t size = random_below(seed, 8); size--;)
        out_str(&path, bits[random_below(seed, COUNT_OF(bits))]);
    return out_contents(&path).data;
}

static int sort(void *sorter, const struct transfer *transfer, struct error *err)
{
    return transfer_sorter_add(sorter, transfer, err);
}

static int expect_next(void *context, const struct transfer *transfer, UNUSED struct error *err)
{
    const struct written **next = context;
    assert_true(slice_is(transfer->texts[TRANSFER_FILE], (*next)->path));
    assert_true(transfer->numbers[TRANSFER_NBYTES] == (*next)->bytes);
    assert_true(slice_is(transfer->texts[TRANSFER_TYPE], "RETR"));
    assert_true(slice_is(transfer->texts[TRANSFER_VOLUME], "/my volume"));
    assert_true(slice_is(transfer->texts[TRANSFER_DEST], "192.0.2.1,192.0.2.2"));
    ++*next;
    return 0;
}

/* Every transfer is logged twice, and out of order. Its number is the microsecond of its end. */
static void any_path_survives_and_repeats_count_once(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct written *written = arena_array(&arena, struct written, TRANSFERS);
    uint64_t seed = 3;
    for (size_t i = 0; i < TRANSFERS; i++) {
        written[i].path = random_path(&arena, &seed);
        written[i].bytes = (int64_t)(random_next(&seed) >> 1);
    }
    struct out log = out_to_memory(&arena);
    for (size_t line = 0; line < 2 * TRANSFERS; line++) {
        const size_t i = line * 7919 % TRANSFERS;
        out_printf(&log,
                   "DATE=20240305120000.%zu HOST=h START=20240305110000.0 USER=u FILE=%s BUFFER=0 "
                   "NBYTES=%lld VOLUME=/my volume DEST=[192.0.2.1,192.0.2.2] TYPE=RETR retrans=0\n",
                   i, written[i].path, (long long)written[i].bytes);
    }

    struct error err;
    const struct written *next = written;
    AUTO_SPILL struct spill spill = { &transfer_table };
    assert_int_equal(spill_open(&spill, &err), 0);
    AUTO_INPUT struct input *in = input_from_memory(out_contents(&log), "log", NULL, &err);
    const struct transfer_sink to_sorter = { sort, &spill }, to_check = { expect_next, &next };
    assert_int_equal(gridftp_read_log(in, &to_sorter, &err), 0);
    assert_int_equal(in->rejected, 0);
    assert_int_equal(transfer_sorter_drain(&spill, &to_check, &err), 0);
    assert_ptr_equal(next, written + TRANSFERS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_path_survives_and_repeats_count_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
