/* run_summary.h: a file system's series over the time of one run. The figures are kept in the
 * cache, since a day's summaries, UMAMI and the diagnosis all come back for the same runs. */
#pragma once

#include "resolvers/series/summary.h"

/* 1 with the summary of the rows that the run has a part in; 0 if there are none. */
int run_summary_load(struct request *req, const char *fs, struct window window,
                     struct series_summary *summary, struct error *err);
