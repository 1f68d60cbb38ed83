/* id.h: what Slurm adds to the forms of job_id.h. */
#pragma once

#include "connectors/job_id.h"

/* An id as sacct prints it. `step` is what follows the dot in 12.batch or 12_3.0, or is empty. */
bool slurm_id_parse(struct slice text, struct job_id *id, struct slice *step);

/* SLURM_JOB12 or slurm_job_12, as sites have Lustre write it. For a job_provider's `parse_id`. */
bool slurm_id_parse_prefixed(struct arena *arena, struct slice text, struct job_id *id);
