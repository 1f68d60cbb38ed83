/* The layouts of `lfs quota` and of GPFS's quotas. */
#include "tests/unit/unit.h"

#include "connectors/quota/gpfs.h"

#include <inttypes.h>

#define TITLE "Disk quotas for usr ada (uid 1001):\n"
#define HEADER "     Filesystem  kbytes   quota   limit   grace   files   quota   limit   grace\n"
#define ROW "       /scratch       1       2       3       -       4       5       6       -\n"
#define READ_ROW "/scratch user ada 1/2/3 4/5/6;"
#define MM_HEADER                                                                       \
    "mmlsquota:user:HEADER:version:reserved:reserved:filesystemName:quotaType:id:name:" \
    "blockUsage:blockQuota:blockLimit:blockInDoubt:blockGrace:filesUsage:filesQuota:"   \
    "filesLimit:filesInDoubt:filesGrace:remarks:filesetname:\n"
#define MM "mmlsquota:user:0:1:::gpfs0:USR:7:"

/* Reads the last block of `text`. */
static int parse(struct arena *arena, struct slice text, struct quota_sample *sample,
                 struct error *err)
{
    AUTO_INPUT struct input *in = input_from_memory(text, "log", NULL, err);
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    *sample = (struct quota_sample){ 0 };
    while (stamped_log_next(&log, err) > 0) {
        *sample = (struct quota_sample){ &log, arena };
        const int status = quota_sample_read(sample, err);
        sample->log = NULL;
        if (status < 0)
            return -1;
    }
    return 0;
}

static void print_use(struct out *out, const struct quota_use *use, int64_t unit)
{
    const int64_t figures[] = { use->used, use->soft, use->hard };
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        out_char(out, i ? '/' : ' ');
        out_printf(out, figures[i] == MISSING ? "?" : "%" PRId64, figures[i] / unit);
    }
    if (use->grace_s != MISSING)
        out_printf(out, "+%" PRId64, use->grace_s);
}

/* `expected` has each row's KiB and files as used/soft/hard+grace, and "lost" if anything was. */
static void expect(const char *text, const char *expected)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct quota_sample sample;
    struct error err;
    assert_int_equal(
        parse(&arena, slice_of(arena_printf(&arena, "BEGIN 1709640000\n%s", text)), &sample, &err),
        0);
    struct out out = out_to_memory(&arena);
    vec_each(const struct quota, row, &sample.rows) {
        out_printf(&out, "%s %s %s", row->fs, quota_kind_names[row->kind], row->name);
        print_use(&out, &row->of[QUOTA_BYTES], KIB);
        print_use(&out, &row->of[QUOTA_FILES], 1);
        out_char(&out, ';');
    }
    out_str(&out, sample.loss.code ? "lost" : "");
    assert_string_equal(out_contents(&out).data, expected);
}

static void targets_defaults_and_pools_are_left_out(UNUSED void **state)
{
    expect(TITLE HEADER ROW "lfs01-MDT0000_UUID\n"
                            "       0       -       0       -       4       -    1024       -\n"
                            "lfs01-OST0001_UUID[inact]\n"
                            "     [0]       -     [0]       -       -       -       -       -\n"
                            "   lfs01-OST0002       1*      -       1       -   -   -   -   -\n"
                            "quotactl ost3 failed.\n"
                            "Total allocated inode limit: 1024, total allocated block limit: 1\n"
                            "uid 1001 is using default block quota setting\n"
                            "1 Some errors happened when getting quota info. Some devices\n",
           READ_ROW);
    expect("Disk default usr quota:\n"
           "     Filesystem   bquota  blimit  bgrace   iquota  ilimit  igrace\n"
           "       /scratch      10      20  604800       0       0  604800\n" TITLE HEADER ROW
           "Block grace time: 1w; Inode grace time: 1w\nprj quotas are not enabled.\n",
           READ_ROW);
    expect("Quotas for pool: flash\n" TITLE HEADER "/scratch 9 9 9 - 9 9 9 -\n" TITLE HEADER ROW,
           READ_ROW);
    expect(TITLE HEADER ROW TITLE HEADER "Quotas for pool: flash\n/scratch 9 9 9 - 9 9 9 -\n",
           READ_ROW);
}

static void figures_are_read_in_every_spelling(UNUSED void **state)
{
    expect(TITLE "Filesystem used quota limit grace files quota limit grace\n"
                 "/scratch 1.205T*    1T      0k 1w2d3s      12*     10      20    none\n"
                 "/work [    8M]  [0k]   1000M       -     [3]       0       0       -\n",
           "/scratch user ada 1293858898/1073741824/0+777603 12/10/20+0;"
           "/work user ada ?/?/1024000 ?/0/0;");
    expect(TITLE HEADER "/lustre/a long path\n   1** 2 3 expired 4 5 6 -\n",
           "/lustre/a long path user ada 1/2/3+0 4/5/6;");
    expect("Disk quotas for grp domain users (gid 9):\n" ROW
           "Disk quotas for prj <unknown> (pid 77):\n" ROW
           "Disk grp quotas\n/scratch domain users 1 2 3 - 4 5 6 -\n",
           "/scratch group domain users 1/2/3 4/5/6;/scratch project 77 1/2/3 4/5/6;"
           "/scratch group domain users 1/2/3 4/5/6;");
}

static void the_header_gives_the_columns_and_the_delimiter(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    for (const char *delimiter = ",;|:\t"; *delimiter; delimiter++) {
        char *text = arena_strdup(
            &arena, "Disk usr quotas\n"
                    "      Filesystem@  quota_id@  kbytes@  bquota@  blimit@  bgrace@   files@"
                    "  iquota@  ilimit@  igrace@\n"
                    "        /scratch@       ada@       1@  2@  3@  -@  4@  5@  6@       -@\n");
        for (char *at; (at = strchr(text, '@'));)
            *at = *delimiter;
        expect(text, READ_ROW);
    }
    expect(TITLE "Filesystem  kbytes  blimit  ilimit\n/scratch 1 3 6\n",
           "/scratch user ada 1/?/3 ?/?/6;");
    expect(TITLE "kbytes  blimit\n1 3\n", "lost");
}

static void a_row_is_never_given_to_someone_else(UNUSED void **state)
{
    expect(ROW, "lost");
    expect(TITLE HEADER ROW ROW, READ_ROW "lost");
    expect(TITLE HEADER ROW "Disk quotas for usr bob (uid\n/work 1 2 3 - 4 5 6 -\n",
           READ_ROW "lost");
    expect("Disk usr quotas\n" ROW, "lost");
}

static void errors_and_cut_lines_cost_only_their_own_rows(UNUSED void **state)
{
    expect("Quotas of the night\n" TITLE HEADER ROW, READ_ROW);
    expect("lfs quota: invalid id 'gone'\n" TITLE HEADER ROW, READ_ROW "lost");
    expect(TITLE HEADER TITLE HEADER ROW, READ_ROW "lost");
    expect(TITLE HEADER "/work 1 2 3\n" TITLE HEADER ROW, READ_ROW "lost");
    expect(TITLE HEADER "/work 1 2 99999999999999999999 - 4 5 6 -\n", "lost");
    expect(MM "ada:1:2:3:0:none:4:5:6:0:none:::\n" TITLE HEADER ROW, READ_ROW "lost");
    expect(MM_HEADER MM "ada:1:2:3:0:none:4:5\n" MM "ada:1G:2:3:0:none:4:5:6:0:none:::\n", "lost");
    expect(MM_HEADER, "");
    expect(TITLE HEADER "/scratch 1 2 3 - 4 5 6 -", READ_ROW);
}

static void gpfs_graces_and_negative_figures(UNUSED void **state)
{
    expect(MM_HEADER MM "a%3Ab:1:2:3:-8:1day:4:5:6:0:20 minutes:::" MM
                        ":-1:2:3:0:2hours:4:5:6:0:expired:::\n",
           "gpfs0 user a:b 1/2/3+86400 4/5/6+1200;gpfs0 user 7 ?/2/3+7200 4/5/6+0;");
}

static void two_samples_without_stamps_are_refused(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct quota_sample sample;
    struct error err;
    assert_int_equal(parse(&arena, slice_of(TITLE ROW TITLE ROW), &sample, &err), 0);
    assert_int_equal(
        parse(&arena, slice_of(TITLE ROW TITLE "/scratch 2 2 3 - 4 5 6 -\n"), &sample, &err), -1);
    assert_error(&err, EIO, "a second sample");
}

static void states_come_from_the_figures(UNUSED void **state)
{
    static const struct {
        struct quota_use use;
        enum quota_state state;
    } cases[] = {
        { { 10, 10, 20, MISSING, MISSING }, QUOTA_OK },
        { { 11, 10, 20, MISSING, MISSING }, QUOTA_OVER_SOFT },
        { { 11, 10, 0, 0, 0 }, QUOTA_GRACE_EXPIRED },
        { { 8, 10, 20, 3, 0 }, QUOTA_GRACE_EXPIRED },
        { { 8, 10, 20, 0, 0 }, QUOTA_OK },
        { { 15, 0, 20, 5, MISSING }, QUOTA_AT_HARD },
        { { 20, 0, 20, -5, MISSING }, QUOTA_AT_HARD },
        { { INT64_MAX, 0, 20, INT64_MAX, MISSING }, QUOTA_AT_HARD },
        { { MISSING, 0, 0, MISSING, MISSING }, QUOTA_OK },
        { { MISSING, 10, 20, MISSING, 5 }, QUOTA_UNKNOWN },
        { { 5, MISSING, MISSING, MISSING, MISSING }, QUOTA_UNKNOWN },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (quota_use_state(&cases[i].use) != cases[i].state)
            fail_msg("case %zu is %s", i, quota_state_names[quota_use_state(&cases[i].use)]);
}

/* Wherever a log is cut, each row that it gives is one of the whole log's. */
static void a_cut_log_gives_no_wrong_row(UNUSED void **state)
{
    const struct slice whole =
        slice_of("BEGIN 1709640000\n" TITLE HEADER
                 "/lustre/projects01\n 10* 2 30 1d2h 44 55 66 -\n" MM_HEADER MM
                 "ada:11:22:33:0:none:44:55:66:0:3 days::work:\n");
    AUTO_ARENA struct arena arena = { 0 };
    struct quota_sample all, part;
    struct error err;
    assert_int_equal(parse(&arena, whole, &all, &err), 0);
    assert_int_equal(all.rows.count, 2);
    for (size_t size = 1; size < whole.size; size++) {
        assert_int_equal(parse(&arena, slice_head(whole, size), &part, &err), 0);
        for (size_t i = 0; all.rows.items && i < part.rows.count; i++) {
            assert_true(quota_is_same(&part.rows.items[i], &all.rows.items[i]));
            assert_memory_equal(part.rows.items[i].of, all.rows.items[i].of,
                                sizeof all.rows.items->of);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(targets_defaults_and_pools_are_left_out),
        cmocka_unit_test(figures_are_read_in_every_spelling),
        cmocka_unit_test(the_header_gives_the_columns_and_the_delimiter),
        cmocka_unit_test(a_row_is_never_given_to_someone_else),
        cmocka_unit_test(errors_and_cut_lines_cost_only_their_own_rows),
        cmocka_unit_test(gpfs_graces_and_negative_figures),
        cmocka_unit_test(two_samples_without_stamps_are_refused),
        cmocka_unit_test(states_come_from_the_figures),
        cmocka_unit_test(a_cut_log_gives_no_wrong_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
