/* qstat_job.h: a job's attributes in a reply of qstat, and the record that they give. For qstat.c.
 */
#pragma once

#include "connectors/job_record.h"

/* The times that qstat prints as its clock reads. */
enum qstat_time {
    QSTAT_CTIME,
    QSTAT_MTIME,
    QSTAT_STIME,
    QSTAT_OBITTIME,
    QSTAT_TIMES
};

/* Lasts until its reply ends, since only then is the zone of its times known. */
struct qstat_job {
    struct job_record record;        /* without those times */
    struct civil times[QSTAT_TIMES]; /* with the year 0 if absent */
    int64_t history_s;
};

struct qstat_jobs VEC_OF(struct qstat_job);

#define QSTAT_FIELDS 17

/* The attributes that are wanted, as far as they have been read. A zeroed one has none. */
struct qstat_attributes {
    struct slice values[QSTAT_FIELDS];
    bool was_seen[QSTAT_FIELDS];
};

/* Keeps the value if its key is wanted. `list` is the attribute that holds it, or empty. False if
 * the key has come before. Of two owners or names the first counts, as no user's text comes before
 * those. Of any other two values neither does. */
bool qstat_attributes_add(struct arena *arena, struct qstat_attributes *attributes,
                          struct slice list, struct slice key, struct slice value);

/* Completes a job whose record has its id. False if it lacks an owner or a state. */
bool qstat_job_read(struct arena *arena, const struct qstat_attributes *attributes,
                    struct qstat_job *job);

/* Sets the times in the records of one reply, which was made at `made_s` (or MISSING). They are in
 * UTC if `is_utc`, and otherwise in the site's zone, unless the epoch times show another. False if
 * those show only that it is not the site's. */
bool qstat_jobs_set_times(struct qstat_jobs *jobs, int64_t made_s, bool is_utc);
