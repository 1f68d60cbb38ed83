/* job.h: the Darshan logs of one job, or one of them, read as a whole.
 *
 * Logs are opened one at a time, so a job may have thousands. If any cannot be read, neither can
 * the job: the error names it. Results live in the request's arena. files.h and heatmap.h load
 * more. */
#pragma once

#include "connectors/darshan/names.h"
#include "connectors/darshan/totals.h"
#include "resolvers/analysis/overlap.h"
#include "resolvers/catalog/catalog.h"

#define DARSHAN_ALL_LOGS 0

struct darshan_job {
    struct request *req;
    const char *id;
    const struct catalog_log *logs; /* oldest first */
    size_t log_count;
};

/* 1 with the logs of the job called `id`, or just the one called `log_name` if that is not NULL;
 * 0 if there are none. Opens nothing. */
int darshan_job_find(struct request *req, const char *id, const char *log_name,
                     struct darshan_job *job, struct error *err);

/* A log that was found some other way, as a job of its own. */
struct darshan_job darshan_job_of_log(struct request *req, const struct catalog_log *log);

/* Whether some log has one of `modules`, going by the index. One that cannot be read may have. */
bool darshan_job_has(const struct darshan_job *job, uint32_t modules);

/* One open log. It and its arena last until the visitor returns. */
struct darshan_part {
    const struct catalog_log *entry;
    const struct darshan_log *log;
    struct arena *arena;
    struct run_interval interval; /* when it ran or, without an end, did I/O; the rest is zero */
};

typedef int darshan_part_visit(void *context, const struct darshan_part *part, struct error *err);

/* Visits each log that has any of `modules` or ran out of space for one, or DARSHAN_ALL_LOGS. */
int darshan_job_each(const struct darshan_job *job, uint32_t modules, darshan_part_visit *visit,
                     void *context, struct error *err);

/* The figures of `darshan-parser --perf`. The arrays are indexed by module. */

struct darshan_log_perf {
    const char *name;
    const char *exe; /* the whole command line */
    int64_t nprocs;
    int64_t start_s, end_s;
    bool is_partial; /* in any module, of I/O or not */
    struct names skipped;

    uint32_t modules; /* those of the DARSHAN_IO_MODULES that it has */
    uint32_t caveats[DARSHAN_MODULE_COUNT];
    struct darshan_perf perf[DARSHAN_MODULE_COUNT];
};

struct darshan_job_perf {
    bool is_partial;
    uint32_t modules;
    uint32_t caveats[DARSHAN_MODULE_COUNT];

    /* Bytes add up, and times combine as overlap.h says. */
    struct darshan_combined_perf {
        int64_t read_bytes, write_bytes, total_bytes;
        double time_s;
        double mib_per_s;
    } perf[DARSHAN_MODULE_COUNT];

    VEC(struct darshan_log_perf) logs;
};

int darshan_job_perf(const struct darshan_job *job, struct darshan_job_perf *perf,
                     struct error *err);

/* The figures of `darshan-parser --total` and `--file`, over the records of all logs in turn. A
 * timestamp counts from the start of the first log. */

struct darshan_job_totals {
    bool is_partial;
    uint32_t modules;
    uint32_t caveats[DARSHAN_MODULE_COUNT];
    struct darshan_totals *totals[DARSHAN_MODULE_COUNT]; /* NULL for a module that no log has */
};

int darshan_job_totals(const struct darshan_job *job, struct darshan_job_totals *totals,
                       struct error *err);
