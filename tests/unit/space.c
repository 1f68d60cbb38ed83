/* The parsers of df, of GPFS's -Y output and of ceph df. */
#include "tests/unit/unit.h"

#include "common/out.h"
#include "connectors/ceph_df.h"
#include "connectors/df.h"
#include "connectors/gpfs/mmdf.h"
#include "connectors/gpfs/records.h"

#include <inttypes.h>

#define KIB_HEADING "Filesystem 1024-blocks Used Available Capacity Mounted on\n"
#define INODE_HEADING "Filesystem Inodes IUsed IFree IUse% Mounted on\n"

typedef int describe_fn(struct stamped_log *log, struct arena *arena, struct out *out,
                        struct error *err);

/* What `describe` makes of a bare output, or the error. */
static const char *outcome(struct arena *arena, describe_fn *describe, const char *text)
{
    struct error err;
    AUTO_INPUT struct input *in = input_from_memory(slice_of(text), "log", NULL, &err);
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    struct out out = out_to_memory(arena);
    assert_int_equal(stamped_log_next(&log, &err), 1);
    if (describe(&log, arena, &out, &err) < 0)
        return arena_printf(arena, "error: %s", error_unmark(err.text));
    return out_contents(&out).data;
}

/* An expected error need only be part of the message. */
static void assert_outcome(describe_fn *describe, const char *text, const char *expected)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *got = outcome(&arena, describe, text);
    struct slice part = slice_of(expected);
    if (slice_eat(&part, "error: ")
            ? !slice_starts(slice_of(got), "error: ") || !strstr(got, part.data)
            : strcmp(got, expected) != 0)
        fail_msg("%s\nexpected %s\n     got %s", text, expected, got);
}

static void print_figures(struct out *out, const char *name, struct space_figures figures)
{
    if (figures.total == MISSING)
        out_printf(out, "%s=none;", name);
    else
        out_printf(out, "%s=%" PRId64 ",%" PRId64 ",%" PRId64 ";", name, figures.total,
                   figures.used, figures.avail);
}

static const char *name_under_home(UNUSED const void *context, struct slice mount)
{
    return slice_starts(mount, "/home") ? "home" : NULL;
}

static int describe_df(struct stamped_log *log, struct arena *arena, struct out *out,
                       struct error *err)
{
    struct df_rows rows = { 0 };
    if (df_read(log, arena, name_under_home, NULL, &rows, err) < 0)
        return -1;
    vec_each(const struct df_row, row, &rows) {
        out_printf(out, "%s%s%s@", row->counts_inodes ? "#" : "", row->is_rounded ? "~" : "",
                   row->device);
        print_figures(out, row->mount, row->figures);
    }
    return 0;
}

static void df_is_read_in_each_form(UNUSED void **state)
{
    static const char *const cases[][2] = {
        { KIB_HEADING "my 2 dev 10 6 3 67% /home/a b 1% /c\n",
          "my 2 dev@/home/a b 1% /c=10240,6144,3072;" },
        { KIB_HEADING "d 10 11 -1 110% /home\n", "d@/home=10240,11264,0;" },
        { KIB_HEADING "nas:/long\n   10 6 4 60% /home\n", "nas:/long@/home=10240,6144,4096;" },
        { KIB_HEADING "auto - - - - /home\nd 0 0 0 - /home\ntotal 1 1 0 100% -\n",
          "d@/home=0,0,0;" },
        { "Filesystem 512-blocks Used Available Capacity Mounted on\nd 4 2 2 50% /home\n",
          "d@/home=2048,1024,1024;" },
        { "Filesystem 1MB-blocks Used Available Use% Mounted on\nd 4MB 1MB 3MB 25% /home\n",
          "~d@/home=4000000,1000000,3000000;" },
        { "Filesystem Type Size Used Avail Use% Mounted on\nd nfs 1.5K 0 1,5K 0% /home\n",
          "~d nfs@/home=1536,0,1536;" },
        { INODE_HEADING "d 2.0K 48 2000 3% /home\n", "#~d@/home=2048,48,2000;" },
        { INODE_HEADING "ceph 77 - - - /home\nd 0 0 0 - /home\nv 18446744073709551615 1 "
                        "18446744073709551614 1% /home\n",
          "" },
        { "n1: " KIB_HEADING "n2: df: /home: Stale file handle\nn1: d 2 1 1 50% /home\n",
          "d@/home=2048,1024,1024;@/home=none;" },
        { "df: '/home/a: b': Input/output error\n" INODE_HEADING, "#@/home/a: b=none;" },
        { "Dateisystem 1024-Blöcke Benutzt Verfügbar Kapazität Eingehängt auf\nd 2 1 1 50% /home\n",
          "error: LC_ALL=C" },
        { KIB_HEADING "Sys. de fichiers Inœuds IUtil. ILibre IUti% Monté sur\nd 2 1 1 50% /home\n",
          "error: LC_ALL=C" },
        { "Filesystem 1K-blocks Avail Used Use% Mounted on\nd 2 1 1 50% /home\n",
          "error: heading" },
        { KIB_HEADING "d 2000 1 1 50% /home\nd 70 1 1 50% /home\n", "error: another size" },
        { KIB_HEADING "d 2,000 1 1 50% /home\n", "error: three plain numbers" },
        { KIB_HEADING "d 9007199254740992 1 1 50% /home\n", "error: three plain numbers" },
        { KIB_HEADING "d x y z 50% /other\n", "" },
        { "Filesystem Size Used Avail Use% Mounted on\nt 1.1G 4.1k 1.1G 1% /run\n",
          "error: df -H" },
        { "Filesystem Size Used Avail Use% Mounted on\nt 66k 0 66k 0% /run\n", "error: df -H" },
        { KIB_HEADING "d 2 1 1 50% /home\n" KIB_HEADING, "error: a second sample" },

        /* Without the last LF, where /home may be what is left of /home2. */
        { KIB_HEADING "d 2 1 1 50% /home", "d@/home=2048,1024,1024;" },
        { KIB_HEADING "d 2 1 1 50% /home\ne 4 1 3 25% /home", "d@/home=2048,1024,1024;" },
        { KIB_HEADING "e 4 1 3 25% /home2\n" INODE_HEADING "e 4 1 3 25% /home",
          "e@/home2=4096,1024,3072;" },
        { KIB_HEADING "d 2 1 1 50% /home\ne 4 1 3 25% /home2\n" INODE_HEADING "e 4 1 3 25% /home2",
          "d@/home=2048,1024,1024;e@/home2=4096,1024,3072;#e@/home2=4,1,3;" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_outcome(describe_df, cases[i][0], cases[i][1]);
}

static int describe_records(struct stamped_log *log, struct arena *arena, struct out *out,
                            struct error *err)
{
    struct gpfs_reader reader = { log, arena };
    int more;
    while ((more = gpfs_next(&reader, err)) > 0)
        out_printf(out, "%.*s/%.*s/%.*s%s;", SLICE_ARG(reader.section),
                   SLICE_ARG(gpfs_field(&reader, "a")), SLICE_ARG(gpfs_field(&reader, "b")),
                   reader.is_short ? " short" : "");
    return more;
}

#define HEADER ":HEADER:version:reserved:reserved:"

static void gpfs_fields_go_by_their_latest_header(UNUSED void **state)
{
    static const char *const cases[][2] = {
        { "mmx:s" HEADER "a:b:\nmmx:t" HEADER "b:a:\nmmx:s:0:1:::1:2:3:\nmmx:t:0:1:::1:2:\n"
          "*** Report\nmmx:s" HEADER "b:a:\nmmx:s:0:1:::1:2:",
          "s/1/2;t/2/1;s/2/1;" },
        { "mmx:" HEADER "a:b:\nmmx::0:1:::%3A%2f%253A:5% %00 %4:\n", "/:/%3A/5% %00 %4;" },
        { "mmx:" HEADER "a:b:mmx::0:1:::mmx:2:mmx::0:1:::3:4mmx::0:1:::5:6:\n",
          "/mmx/2;/3/ short;/5/6;" },
        { "mmx:s" HEADER "a:\nmmy:s:0:1:::1:\n", "error: log:2: expected a HEADER line" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_outcome(describe_records, cases[i][0], cases[i][1]);
}

static int describe_report(int status, const struct space_report *report, struct out *out)
{
    if (status < 0 || report->is_cut) {
        out_str(out, "cut");
        return status;
    }
    print_figures(out, "bytes", report->bytes);
    vec_each(const struct space_part, pool, &report->pools)
        print_figures(out, pool->name, pool->bytes);
    return 0;
}

static int describe_mmdf(struct stamped_log *log, struct arena *arena, struct out *out,
                         struct error *err)
{
    struct space_report report;
    return describe_report(mmdf_read(log, arena, &report, err), &report, out);
}

static int describe_ceph(struct stamped_log *log, struct arena *arena, struct out *out,
                         struct error *err)
{
    struct space_report report;
    return describe_report(ceph_df_read(log, arena, &report, err), &report, out);
}

#define FS_HEADER "mmdf:fsTotal" HEADER "fsSize:freeBlocks:\n"
#define MMDF                                                            \
    FS_HEADER "mmdf:poolTotal" HEADER "poolName:poolSize:freeBlocks:\n" \
              "mmdf:poolTotal:0:1:::p:10:4:\nmmdf:fsTotal:0:1:::20:14:\n"
#define CEPH                                                                                 \
    "{\"stats\": {\"total_bytes\": 9, \"total_used_bytes\": 3, \"total_avail_bytes\": 6},\n" \
    "\"pools\": [{\"name\": \"\\\"}\", \"stats\": {\"bytes_used\": 1, \"max_avail\": 2}}]\n}\n"

static void what_cannot_be_one_sample_is_an_error(UNUSED void **state)
{
    assert_outcome(describe_mmdf, MMDF MMDF, "error: a log for each file system");
    assert_outcome(describe_mmdf, FS_HEADER "mmdf:fsTotal:0:1:::20:21:\n", "error: sizes in KiB");
    assert_outcome(describe_mmdf,
                   "a: " FS_HEADER "b: " FS_HEADER
                   "a: mmdf:fsTotal:0:1:::2:1:\nb: mmdf:fsTotal:0:1:::2:1:\n",
                   "bytes=2048,1024,1024;");
    assert_outcome(describe_ceph, "a warning\n" CEPH, "bytes=9,3,6;\"}=3,1,2;");
    assert_outcome(describe_ceph, CEPH CEPH, "error: one run");
    assert_outcome(describe_ceph, "{\"nodes\": []}\n", "error: log:1: expected the total");
    assert_outcome(describe_ceph, "{\"stats\": {\nBEGIN 1709640000\n", "error: has no end");
}

static void an_output_that_is_cut_anywhere_gives_all_or_nothing(UNUSED void **state)
{
    const struct {
        describe_fn *describe;
        const char *text;
    } outputs[] = { { describe_mmdf, MMDF }, { describe_ceph, CEPH } };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        const char *whole = outcome(&arena, outputs[i].describe, outputs[i].text);
        for (size_t size = 1; outputs[i].text[size]; size++) {
            const char *got =
                outcome(&arena, outputs[i].describe, arena_copy(&arena, outputs[i].text, size));
            if (strcmp(got, "cut") != 0 && strcmp(got, "bytes=none;") != 0)
                assert_string_equal(got, whole);
        }
    }
}

static void df_gives_back_any_figures_and_names(UNUSED void **state)
{
    static const char *const words[] = { "a", "7", "-", "50%", "x:y", "1 2 3", "df", "Filesystem" };
    uint64_t seed = 18;
    for (int round = 0; round < 2000; round++) {
        AUTO_ARENA struct arena arena = { 0 };
        const char *device =
            arena_printf(&arena, "%s %s", words[random_below(&seed, COUNT_OF(words))],
                         words[random_below(&seed, COUNT_OF(words))]);
        const char *mount =
            arena_printf(&arena, "/home/%s %s", words[random_below(&seed, COUNT_OF(words))],
                         words[random_below(&seed, COUNT_OF(words))]);
        const uint64_t total = random_next(&seed) >> (11 + random_below(&seed, 53));
        const uint64_t used = random_below(&seed, total + 1);
        assert_outcome(describe_df,
                       arena_printf(&arena, "%s%s %*" PRIu64 " %" PRIu64 " 0 9%% %s\n", KIB_HEADING,
                                    device, (int)random_below(&seed, 20), total, used, mount),
                       arena_printf(&arena, "%s@%s=%" PRIu64 ",%" PRIu64 ",0;", device, mount,
                                    total * 1024, used * 1024));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(df_is_read_in_each_form),
        cmocka_unit_test(df_gives_back_any_figures_and_names),
        cmocka_unit_test(gpfs_fields_go_by_their_latest_header),
        cmocka_unit_test(what_cannot_be_one_sample_is_an_error),
        cmocka_unit_test(an_output_that_is_cut_anywhere_gives_all_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
