/* acct.h: LSF's accounting file, lsb.acct, and its spelling of an id. */
#pragma once

#include "common/input.h"
#include "common/out.h"
#include "connectors/job_record.h"

/* Gives a record for each JOB_FINISH, and passes over the other types. No record and no message
 * holds a job's command. Text without a record of any type is EIO. Returns 1 if a later call may
 * start after the last whole line. `state` is empty at the start of a file. */
int lsf_read_acct(struct input *in, struct job_sink sink, struct out *state, struct error *err);

/* 77[4], for a job_provider's `parse_id`. */
bool lsf_id_parse(struct arena *arena, struct slice text, struct job_id *id);

/* For acct.c. Takes the fields that it needs from those that follow "JOB_FINISH", and fails with
 * the reason if they make no sense. `*number` is the job's, or MISSING if not even that could be
 * read. */
int lsf_finish_record(struct arena *arena, struct slice *fields, struct job_record *record,
                      int64_t *number, struct error *err);
