/* run_summary.h: a file system's series over the time of one run. The figures are kept in the
 * cache, since a job's summary, UMAMI and the diagnosis all come back for the same runs. */
#pragma once

#include "resolvers/series/summary.h"

/* LMT's step. Rows as short as this are chosen by their labels, as pytokio chooses them. */
#define RUN_FINE_STEP_S 5
#define RUN_LONGEST_STEP_S HOUR_S /* of a row that began before the job and is still sought */

/* 1 with the summary of the rows that the run has a part in; 0 if there are none. */
int run_summary_load(struct request *req, const char *fs, struct window window,
                     struct series_summary *summary, struct error *err);

struct run_summary {
    struct window window;
    bool is_done; /* else ask run_summary_load() */
    bool has_rows;
    struct series_summary summary;
};

/* Gives many runs what run_summary_load() would, in one pass over the time that they cover. It
 * leaves out a run in which a source fails, or in which the step, the columns or the provider
 * change. The names of the providers are put in `arena`. */
void run_summaries_load(struct request *req, struct arena *arena, const char *fs,
                        struct run_summary *const *runs, size_t count);
