/* runs.h: sorts the logs that claim one job id into jobs, and chooses among those. Ids wrap, are
 * shared between systems, and can be claimed by anyone. Touches no source. */
#pragma once

#include "resolvers/catalog/catalog.h"

/* Logs of one owner with a longer pause between them are of different jobs. */
#define CATALOG_JOB_GAP_S (INT64_C(3) * DAY_S)

/* How far outside the scheduler's times a job's log may start: as a rule, and if none is that near,
 * as happens when a time zone is wrong. */
#define CATALOG_SKEW_S (INT64_C(10) * MINUTE_S)
#define CATALOG_FAR_SKEW_S ((int64_t)DAY_S)

struct catalog_jobs VEC_OF(struct catalog_job);

struct run_filter {
    const struct catalog_query *query;
    bool is_exact;       /* allow no skew, since other runs of a requeued job are near */
    struct notes *notes; /* gets a warning for each rejected log; may be NULL */
};

/* Whether two systems can be the same one. A log or job of no known system may be of any. */
bool runs_systems_agree(const char *a, const char *b);

/* Darshan keeps a job's number in a signed 32-bit int. This gives the least number that a log with
 * that `jobid` can have seen, under which a job that only logs tell of is known. */
static inline int64_t runs_number(int64_t jobid)
{
    return jobid < 0 && jobid >= INT32_MIN ? (uint32_t)jobid : jobid;
}

/* What a log has for `number`. Only a weak id is taken to have lost its higher bits. */
static inline int64_t runs_truncated(int64_t number, bool is_id_weak)
{
    return is_id_weak || number <= UINT32_MAX ? (int32_t)(uint32_t)number : number;
}

static inline bool runs_log_has_number(const struct catalog_log *log, int64_t number,
                                       bool is_id_weak)
{
    return log->jobid == number || log->jobid == runs_truncated(number, is_id_weak);
}

/* Whether the log's name shows that it was written outside a job, with its pid for a job id. Such
 * a log is a run of its own, unless its owner and its time are those of the job of that id. */
bool runs_id_is_pid(const struct catalog_log *log);

/* Whether the log, which has the query's id, can be of the job that the query describes. */
bool runs_log_fits(const struct catalog_query *query, const struct catalog_log *log);

/* Whether the log is surely of the query's owner, by uid or else by name. */
bool runs_owner_is_proven(const struct catalog_query *query, const struct catalog_log *log);

/* The job that has these logs, which are in order of start. */
struct catalog_job runs_job_of(struct arena *arena, const struct catalog_logs *logs);

/* Appends the jobs that fit the query, of logs that all have one id. Reorders `logs`. */
void runs_split(struct arena *arena, const struct run_filter *filter, struct catalog_logs *logs,
                struct catalog_jobs *jobs);

/* The job that the bare id stands for, or NULL if there are none. */
struct catalog_job *runs_choose(const struct catalog_jobs *jobs, struct notes *notes);

/* From the start of the first log to the end of the last, going by guesses for unreadable ones. */
struct window runs_span(const struct catalog_job *job);

/* Adds "~2", "~3" and so on to repeated names. */
void runs_name_logs(struct arena *arena, struct catalog_logs *logs);
