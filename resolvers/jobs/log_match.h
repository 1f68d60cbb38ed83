/* log_match.h: decides which run wrote each of some Darshan logs. Every question about logs and
 * jobs that an id cannot settle comes here, so that all answers agree. docs/jobs.md has the rules.
 *
 * A log's match depends only on that log and on the runs near its start. Offer at least those of
 * its owner and those with its number. Touches no source but the user database. */
#pragma once

#include "connectors/job_record.h"
#include "resolvers/catalog/runs.h"

/* The number by which Darshan knows a run, if it knows any: its raw id or, where several runs share
 * one, the number in its id. */
const char *run_logged_id(struct arena *arena, const struct job_record *run);

/* Whether that number is not enough to find the run's logs. */
bool run_is_matched_by_time(const struct job_record *run);

/* Asks for the logs that have the run's number, and fit its owner and times. */
struct catalog_query run_log_query(struct request *req, const struct job_record *run);

/* How well a run fits a log of its owner, from worst to best. */
enum log_fit {
    LOG_FITS_NOT,
    LOG_FITS_ARRAY,         /* it has the array's number, but lies outside this task's times */
    LOG_FITS_NUMBER_SKEWED, /* it has the run's number, and lies within CATALOG_SKEW_S of it */
    LOG_FITS_TIME_NEARLY,   /* it overlaps the run, and lies within a minute of it */
    LOG_FITS_TIME,          /* it lies within the run */
    LOG_FITS_NUMBER_NEARLY, /* the same two, with the run's number */
    LOG_FITS_NUMBER,
    LOG_FITS_ID, /* it has a number that no other job or task has */
};

struct log_match {
    const struct job_record *run; /* one of those that fit best, or NULL */
    enum log_fit fit;
    bool is_ambiguous; /* a run of another job or task fits as well */
    bool is_taken;     /* its number is that of a job to which it does not belong */
};

/* The run that wrote the log, or NULL if that is not known. */
const struct job_record *log_match_run(const struct log_match *match);

/* Whether it is known to be of a scheduler's job, if only of an array as a whole. */
bool log_match_has_job(const struct log_match *match);

struct log_matcher {
    struct log_match *matches; /* one for each log */

    /* If it is set, this gets a copy of each run that is matched by time and may fit some log. */
    struct job_records *runs;

    /* For the matcher's own use. */
    struct request *req;
    const struct catalog_logs *logs;
    VEC(struct log_key) keys;
    struct map arrays; /* by number and day */
};

/* Everything is kept in the request's arena. */
struct log_matcher log_matcher_new(struct request *req, const struct catalog_logs *logs);

void log_matcher_offer(struct log_matcher *matcher, const struct job_record *run);

/* Once all runs have been offered: visits each log that `run` wrote or, with `is_ambiguous`, may
 * have written. */
typedef void log_match_visitor(void *context, const struct catalog_log *log, bool is_ambiguous);
void log_matcher_each_of(const struct log_matcher *matcher, const struct job_record *run,
                         log_match_visitor *visit, void *context);
