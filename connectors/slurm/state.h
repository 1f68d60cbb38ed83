/* state.h: the states of Slurm's jobs and steps. For this folder only. */
#pragma once

#include "connectors/job_record.h"

/* The phase of COMPLETED, CANCELLED by 1001 or any other state, whatever the case. */
enum job_phase slurm_state_phase(struct slice state);

/* Slurm's spelling of the state that `word` is, whatever the case; NULL if it is none. */
const char *slurm_state_named(struct slice word);

/* The only state that starts with `start`, or NULL. */
const char *slurm_state_starting(struct slice start);
