/* summed_io.h: a job's one I/O time from the index, for tables of many jobs. */
#pragma once

#include "resolvers/darshan/job.h"

/* What darshan_job_io_time() gives, but from each log's `summary`, and with the logs' starts and
 * ends in whole seconds. Everything is unknown if a log has no summary. Opens nothing. */
struct darshan_io_time darshan_summed_io_time(const struct darshan_job *job);
