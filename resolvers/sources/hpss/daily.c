/* Each day's traffic. It is worked out a month at a time and kept, so that years are cheap. */
#include "resolvers/sources/hpss/hpss.h"

#include <inttypes.h>
#include <math.h>

#define MAX_MONTH_DAYS 31

struct month {
    struct window window;
    int32_t first_day;
    struct hpss_day days[MAX_MONTH_DAYS];
};

static int count_record(void *context, const struct hpss_record *record, struct error *err)
{
    struct month *month = context;
    const int32_t offset = day_of(record->end_s) - month->first_day;
    struct hpss_day *day = &month->days[MIN(MAX(offset, 0), MAX_MONTH_DAYS - 1)];
    const enum hpss_flow flow = hpss_flow_of(record);
    day->has_records[record->client < HPSS_FTP ? HPSS_HSI_LOG : HPSS_FTP_LOG] = true;
    if (flow == HPSS_NO_FLOW)
        return 0;

    struct hpss_traffic *const sums[] = { &day->all, &day->clients[MIN(record->client, HPSS_FTP)] };
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        if (__builtin_add_overflow(sums[i]->bytes[flow], record->bytes, &sums[i]->bytes[flow]))
            return fail(err, EFBIG, "HPSS's logs of %s add up to over 2^63 bytes",
                        day_text(day->day).text);
        sums[i]->operations[flow]++;
        sums[i]->failed += record->return_code != MISSING && record->return_code != 0;
    }
    return 0;
}

/* The three tables of totals each account for all of a system's traffic, so one is taken. */
static void count_report(void *context, const struct hpss_report *report)
{
    static const char *const headings[HPSS_NO_FLOW] = {
        [HPSS_READ] = "read_gb", [HPSS_WRITE] = "write_gb", [HPSS_COPY] = "copy_gb"
    };
    struct month *month = context;
    double *sums = month->days[MIN(report->day - month->first_day, MAX_MONTH_DAYS - 1)].report_gb;
    const char *counted = NULL;
    vec_each(const struct hpss_table, table, &report->tables) {
        const size_t last = table->rows.count - 1;
        if (!slice_starts(slice_of(table->title), "io totals by") ||
            !hpss_row_is_total(table, last) || (counted && strcmp(counted, table->system) == 0))
            continue;
        for (size_t flow = 0; flow < HPSS_NO_FLOW; flow++)
            sums[flow] =
                (counted ? sums[flow] : 0) + scalar_to_real(hpss_cell(table, last, headings[flow]));
        counted = table->system;
    }
}

static int make_month(struct request *req, const void *window, struct slice *bytes,
                      struct error *err)
{
    struct month *month = arena_new(req->arena, struct month);
    month->window = *(const struct window *)window;
    month->first_day = day_of(month->window.start_s);
    for (int32_t i = 0; i < MAX_MONTH_DAYS; i++) {
        month->days[i].day = month->first_day + i;
        for (size_t flow = 0; flow < HPSS_NO_FLOW; flow++)
            month->days[i].report_gb[flow] = NAN;
    }
    const struct hpss_sink sink = { count_record, month };
    for (enum hpss_log log = 0; log < HPSS_LOGS; log++)
        if (hpss_records(req, log, month->window, &sink, err) < 0)
            return -1;
    *bytes = SLICE_OF_OBJECT(*month);
    return hpss_each_report(req, month->window, count_report, month, err);
}

static int64_t next_month_s(int64_t at_s)
{
    const struct civil now = civil_of(at_s);
    const struct civil first = { now.year + (now.month / 12), (now.month % 12) + 1, 1 };
    return day_start_s(day_from_civil(first));
}

int hpss_daily(struct request *req, struct window window, struct hpss_daily *daily,
               struct error *err)
{
    for (struct window part = window; part.start_s < window.end_s; part.start_s = part.end_s) {
        part.end_s = MIN(window.end_s, MAX(next_month_s(part.start_s), part.start_s + 1));
        const char *key =
            arena_printf(req->arena, "hpss daily %" PRId64 " %" PRId64, part.start_s, part.end_s);
        const struct month *month =
            request_memo_array(req, key, make_month, &part, sizeof *month, NULL, err);
        if (!month)
            return -1;
        for (const struct hpss_day *day = month->days; day < month->days + MAX_MONTH_DAYS; day++)
            if (day->has_records[HPSS_HSI_LOG] || day->has_records[HPSS_FTP_LOG] ||
                !isnan(day->report_gb[HPSS_READ]))
                *vec_push(req->arena, daily) = *day;
    }
    return 0;
}
