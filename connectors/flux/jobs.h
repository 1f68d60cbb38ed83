/* jobs.h: Flux's jobs, as `flux jobs --json` and `flux job list-inactive` print them.
 *
 * Only the plain values of each top-level job are read. So annotations and the jobs of nested
 * instances, which users control, never reach a record. */
#pragma once

#include "common/input.h"
#include "connectors/job_record.h"
#include "connectors/json_read.h"

#define FLUX_MAX_JOB_BYTES (16 * MIB) /* of one job's plain values */

/* Reads any number of replies, lists of jobs and single jobs, compact or indented, from a file that
 * may grow. Damage costs the rest of its reply, and text that yields no job or reply is EIO.
 * Returns 1, since a later call may start where `in->unfinished` does. `state` is empty at the
 * start of a file. */
int flux_read_saved(struct input *in, struct job_sink sink, struct out *state, struct error *err);

/* Reads what the command has just printed. Any damage to the JSON is EIO. */
int flux_read_reply(struct input *in, struct job_sink sink, struct error *err);

/* For jobs.c. Fails with the reason if `job` is not one. `record->id` is set if it could be read.
 * `*has_exact_ids` is set once an id shows that its file has not passed through doubles. */
int flux_job_record(struct arena *arena, const struct json_value *job, bool *has_exact_ids,
                    struct job_record *record, struct error *err);
