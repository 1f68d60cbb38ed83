/* dump_log.h: what differs for a format with a `join`, whose dumps are the parts of one log. A
 * record there tells of a single event, so a run is known only from all that have its number. For
 * dump_provider.c and dump_runs.c. */
#pragma once

#include "resolvers/jobs/dump_index.h"
#include "resolvers/jobs/provider.h"

/* A run without an end is looked for in the dumps of this long before the time in question. */
#define DUMP_LOG_REACH_S ((int64_t)DUMP_LONGEST_RUN_DAYS * DAY_S)

/* Replaces the records of one number with their runs. */
int dump_log_join(struct dump_index *dumps, struct arena *arena, struct job_records *records,
                  struct error *err);

/* Moves `*from_s` back to a dump from before the number was given out, but by DUMP_LOG_REACH_S at
 * most. A later record then cannot pass for the first of its job. */
int dump_log_reach_first(struct dump_index *dumps, int64_t number, int64_t *from_s,
                         struct error *err);

/* Gives the runs in `window` of the jobs that have those numbers, from the dumps in `dates`. The
 * end of a run that has none there is looked for in all later dumps. */
int dump_log_give_runs(struct dump_index *dumps, const struct job_numbers *numbers,
                       struct window dates, struct window window, struct job_sink sink,
                       struct error *err);

/* Adds the days of the runs that are still going where the log ends, as no record spans those. With
 * `only_last`, it does nothing if `days` has the log's last day already. */
int dump_log_add_open_days(const struct job_provider *provider, struct dump_index *dumps,
                           bool only_last, struct days *days, struct error *err);
