/* waste.h: the findings of all the jobs that ran in a window, and the machine time that they cost.
 *
 *     AUTO_WASTE struct waste waste;
 *     if (waste_load(req, &query, WASTE_BY_FINDING, &waste, err) < 0) ...
 *     while ((more = waste_next_finding(&waste, &finding, err)) > 0) ...
 *
 * Every job's logs are diagnosed, and its quotas checked. The checks of the servers' state cost far
 * more, so they are made only for the WASTE_FULL_JOBS jobs that spent the most node time in I/O. */
#pragma once

#include "cache/spill.h"
#include "resolvers/site/log_gaps.h"
#include "resolvers/site/workload.h"

#define WASTE_FULL_JOBS 20

/* Whatever is unknown is NULL, MISSING or NAN. Strings last until the next row is taken. */
struct waste_finding {
    const char *jobid, *user, *code;
    double cost_s, node_hours;
    const char *app; /* whose log shows it */
    const char *severity, *area, *title, *filesystem;
    int64_t node_count, processes, start_s;
    int64_t unreadable_logs, partial_logs; /* of the job */
};

/* All the findings of one program and code. A sum is NAN if none of its parts is known. */
struct waste_total {
    const char *app, *code;
    double cost_s, node_hours;
    int64_t jobs, users;
    int64_t unpriced_findings; /* whose cost or nodes are unknown */
};

enum waste_rows {
    WASTE_BY_FINDING,
    WASTE_BY_APP,
};

struct waste {
    struct log_gaps gaps;
    int64_t jobs_without_logs;
    int64_t jobs_by_logs_alone; /* that did much I/O, and were not checked against the servers */
    bool lacks_quotas;          /* some job was not checked, since a source of them failed */
    struct spill spill;
};

/* Its memory does not grow with the window. Close `waste` even if this fails. */
int waste_load(struct request *req, const struct workload_query *query, enum waste_rows rows,
               struct waste *waste, struct error *err);

void waste_close(struct waste *waste);
#define AUTO_WASTE CLEANUP(waste_close)

/* 1 with the next row, or 0. The most node hours come first, and then the most seconds. */
int waste_next_finding(struct waste *waste, struct waste_finding *finding, struct error *err);
int waste_next_total(struct waste *waste, struct waste_total *total, struct error *err);
