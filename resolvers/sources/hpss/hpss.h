/* hpss.h: the tape archive's daily reports and gateway logs, by window. */
#pragma once

#include "connectors/hpss/log.h"
#include "connectors/hpss/report.h"
#include "resolvers/request/request.h"

bool hpss_is_configured(const struct config *config);

/* Appends the days that have a report or a log, and sorts them. */
int hpss_days(struct request *req, struct days *days, struct error *err);

/* Whether the days of `window` have such a log, a report, or any of them. */
int hpss_has_log(struct request *req, enum hpss_log log, struct window window, struct error *err);
int hpss_has_report(struct request *req, struct window window, struct error *err);
int hpss_exists(struct request *req, struct window window, struct error *err);

/* Gives `sink` the records that ended in `window`, by time. Lines that several files share come
 * once. Memory does not grow with their number. */
int hpss_records(struct request *req, enum hpss_log log, struct window window,
                 const struct hpss_sink *sink, struct error *err);

/* `report` lasts until the call returns. */
typedef void hpss_report_fn(void *context, const struct hpss_report *report);

/* Gives `take` the report of each day that `window` touches, oldest first. */
int hpss_each_report(struct request *req, struct window window, hpss_report_fn *take, void *context,
                     struct error *err);

/* The same for the last of them alone. ENOENT if there is none. */
int hpss_last_report(struct request *req, struct window window, hpss_report_fn *take, void *context,
                     struct error *err);

/* One client's operations on one day. PFTP counts as FTP. */
struct hpss_traffic {
    int64_t bytes[HPSS_NO_FLOW], operations[HPSS_NO_FLOW];
    int64_t failed;
};

struct hpss_day {
    int32_t day;
    bool has_records[HPSS_LOGS];
    struct hpss_traffic clients[HPSS_PFTP], all;
    double report_gb[HPSS_NO_FLOW]; /* over all systems; NAN without a report */
};
struct hpss_daily VEC_OF(struct hpss_day);

/* Appends each day in `window` that has a record or a report. */
int hpss_daily(struct request *req, struct window window, struct hpss_daily *daily,
               struct error *err);
