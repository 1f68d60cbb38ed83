/* qstat.h: the replies of `qstat -x -f -t -F json`, valid JSON or not.
 *
 * Nothing of a job's environment or of its qsub arguments is kept, and no message quotes the input.
 * A job that cannot be told from another user's text is left out, and counts as a lost record. */
#pragma once

#include "common/input.h"
#include "common/out.h"
#include "connectors/job_record.h"

#define QSTAT_MAX_JOBS 3000000 /* in one reply; more is EFBIG */

/* Reads a file of replies. Times are in the site's zone, unless a reply shows another. Returns 1 if
 * a later call may start where this one ended. `state` is empty at the start of a file. */
int qstat_read_saved(struct input *in, struct job_sink sink, struct out *state, struct error *err);

/* Reads one reply of a qstat that ran with TZ=UTC. A reply that is cut short is EIO. */
int qstat_read_live(struct input *in, struct job_sink sink, struct error *err);
