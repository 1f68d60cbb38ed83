/* assemble.h: makes jobs from records, which may repeat and outdate each other. */
#pragma once

#include "resolvers/jobs/provider.h"

/* strcmp() for the texts of records. NULL comes first. */
static inline int job_texts_compare(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : COMPARE(a != NULL, b != NULL);
}

/* When it started or, failing that, was submitted or ended; MISSING if it has no time at all. */
int64_t job_record_moment_s(const struct job_record *record);

/* For a record with a start: its end, or just after `now_s` if it is still going. One that ended at
 * an unknown time lasts a second. */
int64_t job_record_until_s(const struct job_record *record, int64_t now_s);

/* Whether it was running at some time in `window`. */
bool job_record_overlaps(const struct job_record *record, struct window window, int64_t now_s);

/* Adds the days from `start_s` to `end_s`, or to a year after it should that be sooner. */
void job_days_add(struct arena *arena, struct days *days, int64_t start_s, int64_t end_s);

/* What all the records of one task have in common, through requeues. */
struct slice job_record_key(const struct job_record *record);

/* Leaves one record of each run and step: the one that got furthest, and of those the last. A
 * run that was cut into parts becomes whole again, and one that is still going has no end. */
void job_records_deduplicate(struct arena *arena, struct job_records *records);

/* By start, and then by id in natural order (9 before 10). For vec_sort(). */
int job_records_by_start(const void *left, const void *right);

/* The newest job in `records` that fits `query`, or NULL. Records that name no system belong to
 * `default_system`, which may be NULL too. */
struct job *job_assemble(struct arena *arena, const struct job_query *query,
                         const struct job_records *records, const char *default_system,
                         int64_t now_s);

/* A run that ended before this time is no part of the job. MISSING if any run may be. */
int64_t job_earliest_s(const struct job *job);

/* Whether all of it is over. */
bool job_is_over(const struct job *job);

/* How long its runs were suspended, in all; MISSING if that is not known, or if none has run. */
int64_t job_suspended_s(const struct job *job);

/* The distinct nodes of its runs and steps, in natural order. */
int job_own_nodes(struct arena *arena, const struct job *job, struct names *nodes,
                  struct error *err);
