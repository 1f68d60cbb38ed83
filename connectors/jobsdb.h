/* jobsdb.h: NERSC's jobs database, whose table `summary` has a row for each job that has ended:
 *
 *     stepid          hostname  start       completion  numnodes
 *     4478544.edison  edison    1490000342  1490001098  128
 *
 * `host` selects one system's rows, and NULL everyone's. */
#pragma once

#include "connectors/job_record.h"
#include "connectors/sql/sql.h"

/* The jobs with that number, the last to complete first. */
int jobsdb_find(struct sql *db, const char *host, int64_t number, struct job_sink sink,
                struct error *err);

/* Those that ran during `window`, or ended as it began. */
int jobsdb_overlapping(struct sql *db, const char *host, struct window window, struct job_sink sink,
                       struct error *err);

/* The `limit` that started last, newest first. */
int jobsdb_newest(struct sql *db, const char *host, int64_t limit, struct job_sink sink,
                  struct error *err);

/* For the jobs that completed during `window`: one record for each quarter of an hour in which any
 * started, from the first start to the last end. Days begin on such quarters in every zone. */
int jobsdb_busy_periods(struct sql *db, const char *host, struct window window,
                        struct job_sink sink, struct error *err);

/* Writes the records as a new SQLite file that the functions above read. Repeats are left out. */
int jobsdb_write(const char *path, const struct job_records *records, struct error *err);
