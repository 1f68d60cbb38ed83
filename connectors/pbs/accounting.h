/* accounting.h: the accounting log of PBS Professional, OpenPBS and Torque.
 *
 * A line tells of one event in a job's life, and a job's lines may lie in many files. So reading
 * gives *entries*, and joining all the entries that have one number gives that job's runs. An entry
 * is a `struct job_record` with what its line says:
 *
 *   Q         is pending.
 *   S         is running. Its `end_s` is the time by which it must have ended.
 *   E, R      is a whole run. Torque's R has only its `end_s`.
 *   D, A, M   has only its `end_s`, and one of the states below.
 *
 * The entries of a whole array have the id of a range, and never a start. */
#pragma once

#include "common/input.h"
#include "common/out.h"
#include "connectors/job_record.h"

#define PBS_DELETED "DELETED"
#define PBS_ABORTED "ABORTED"
#define PBS_MOVED "MOVED"

/* Gives entries, but not those that a later one repeats in full. Returns 1 if a later call may
 * start after the last whole line, and leaves in `state` what it will need. `state` is empty at the
 * start of a file. Text in which no line is a record is EIO. No message quotes the input. */
int pbs_accounting_read(struct input *in, struct job_sink sink, struct out *state,
                        struct error *err);

/* Whether `line` is the record of a run's end, whose stamp and epoch together show the server's
 * offset from UTC at `*at_s`. */
bool pbs_accounting_clock(struct slice line, int64_t *at_s, int64_t *offset_s);

/* Replaces the entries of one number, which are in the order of the log, with runs. `known_s` is
 * the time up to which the log has been written. A run that should have ended by then is over, at
 * an unknown time. Any other that has not ended keeps the `end_s` of its S. */
void pbs_accounting_join(struct arena *arena, struct job_records *records, int64_t known_s,
                         struct notes *notes);
