/* days.h: what the files of days/<when>/ and users/<user>/<when>/ have in common. */
#pragma once

#include "fs/route.h"
#include "resolvers/catalog/catalog.h"

/* The name and meaning of the column by which a table of logs is joined with tables of jobs. */
#define DAYS_SCHEDULER_JOBID                                                                 \
    "scheduler_jobid", "the job's id in jobs/ and jobs.csv, such as 12_3; empty if that is " \
                       "unknown"

/* The logs that started in the view's window, and that belong to its {user} if it has one. */
struct catalog_selection days_selection(const struct view *view);

/* An `exists` for files that are made from those. */
int days_have_logs(struct view *view, struct error *err);

/* The `notes` cell of a row whose figures come from that many faulty logs: "2 partial logs", or
 * NULL if there are none. */
const char *days_note(struct arena *arena, int64_t unreadable_logs, int64_t partial_logs);
