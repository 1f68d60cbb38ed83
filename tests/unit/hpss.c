#include "tests/unit/unit.h"

#include "common/out.h"
#include "connectors/hpss/log.h"
#include "connectors/hpss/report.h"

#include <inttypes.h>

enum {
    TRANSFERS = 2000
};

struct written {
    const char *path;
    int64_t bytes, milliseconds;
};

/* Made of the very words that stand around a path. */
static const char *random_path(struct arena *arena, uint64_t *state)
{
    static const char *const words[] = { "b", "i", "r", "ftp", "fd", "0", "STOR_Cmd", " x", "1.5" };
    const char *path = "/a";
    for (uint64_t left = random_below(state, 9); left > 0; left--)
        path = arena_printf(arena, "%s %s", path, words[random_below(state, COUNT_OF(words))]);
    return path;
}

static int expect_next(void *context, const struct hpss_record *record, UNUSED struct error *err)
{
    const struct written *want = (*(const struct written **)context)++;
    assert_true(slice_is(record->hpss_path, want->path));
    assert_true(slice_is(record->user, "user01"));
    assert_int_equal(record->bytes, want->bytes);
    assert_true(record->duration_s.value == (double)want->milliseconds / 1000);
    return 0;
}

static void any_ftp_path_survives(UNUSED void **unused)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct written *written = arena_array(&arena, struct written, TRANSFERS), *next = written;
    struct out log = out_to_memory(&arena);
    uint64_t state = 1;
    for (struct written *w = written; w < written + TRANSFERS; w++) {
        w->path = random_path(&arena, &state);
        w->bytes = (int64_t)random_below(&state, INT64_MAX);
        w->milliseconds = (int64_t)random_below(&state, 100000000);
        out_printf(&log, "Tue Mar  5 09:00:00 2024 %" PRId64 ".%03d dtn01 %" PRId64 " %s ",
                   w->milliseconds / 1000, (int)(w->milliseconds % 1000), w->bytes, w->path);
        out_printf(&log, "b o RETR_Cmd r ftp user01%s\n", random_below(&state, 2) ? " fd 0" : "");
    }

    struct error err;
    AUTO_INPUT struct input *in = input_from_memory(out_contents(&log), "log", NULL, &err);
    const struct hpss_sink sink = { expect_next, (void *)&next };
    assert_int_equal(hpss_read_log(in, HPSS_FTP_LOG, &sink, &err), 0);
    assert_ptr_equal(next, written + TRANSFERS);
}

static void assert_too_big(struct out *report, const char *reason)
{
    struct error err;
    struct hpss_reports reports = { 0 };
    AUTO_INPUT struct input *in = input_from_memory(out_contents(report), "report", NULL, &err);
    assert_int_equal(hpss_read_reports(report->arena, in, NULL, &reports, &err), -1);
    assert_error(&err, EFBIG, reason);
}

static void a_report_has_limits(UNUSED void **unused)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct out wide = out_to_memory(&arena), many = out_to_memory(&arena);
    out_str(&wide, "HPSS Report for Date 2024-03-05\nA: B\nC\n");
    for (int i = 0; i <= HPSS_TABLE_MAX_COLUMNS; i++)
        out_str(&wide, "= ");
    assert_too_big(&wide, "over 64 columns");

    out_str(&many, "HPSS Report for Date 2024-03-05\n");
    for (int i = 0; i <= HPSS_REPORT_MAX_TABLES; i++)
        out_printf(&many, "A: %d\nC\n=\n1\n\n", i);
    assert_too_big(&many, "over 256 tables");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_ftp_path_survives),
        cmocka_unit_test(a_report_has_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
