/* values.h: the values that the accounting log and qstat write in the same way. */
#pragma once

#include "connectors/job_record.h"

bool pbs_is_host(struct slice text);

/* A copy, or NULL if it is empty. */
const char *pbs_text(struct arena *arena, struct slice text);

/* Each is MISSING if `text` is not one. PBS writes 0 for a time that has not come. */
int64_t pbs_count(struct slice text);
int64_t pbs_epoch_s(struct slice text);

/* Compares a reading of a clock with the instant at which it was taken, give or take a few minutes.
 * Gives the clock's offset from UTC, or MISSING if no zone has such an offset. */
int64_t pbs_clock_offset_s(struct civil reading, int64_t at_s);

/* Sets `nodes` and `node_count` from an exec_host, such as a/0*64+a/1*64+b/0-3,7. They stay unknown
 * if it cannot be read. */
void pbs_set_nodes(struct arena *arena, struct slice exec_host, struct job_record *record);

/* Says that the job was given no nodes. */
void pbs_set_no_nodes(struct job_record *record);

void pbs_set_state(struct job_record *record, const char *state, enum job_phase phase);

/* Sets `state`, `phase` and `exit_code` from an Exit_status, which may be empty. */
void pbs_set_exit(struct arena *arena, struct slice status, bool is_torque,
                  struct job_record *record);

/* For a job that ended after somebody asked for its deletion. */
void pbs_set_deleted(struct job_record *record);
