/* HPSS's daily report.
 * Seeds: daily_rpt_* */
#include "connectors/hpss/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void inspect(const struct hpss_table *table)
{
    size_t totals = 0;
    for (size_t row = 0; row < table->rows.count; row++) {
        totals += hpss_row_is_total(table, row);
        if (hpss_cell(table, row, "ops").kind == SCALAR_TEXT)
            abort();
    }
    if (!table->rows.count || totals > 1)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct hpss_reports reports = { 0 };
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_INPUT struct input *in =
        input_from_memory((struct slice){ (const char *)data, size }, "fuzz", NULL, &err);
    if (!in || hpss_read_reports(&arena, in, NULL, &reports, &err) < 0)
        return 0;
    vec_each(const struct hpss_report, report, &reports)
        vec_each(const struct hpss_table, table, &report->tables)
            inspect(table);
    return 0;
}
