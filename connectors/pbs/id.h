/* id.h: job ids as PBS and Torque spell them. */
#pragma once

#include "connectors/job_record.h"

/* What stands for the tasks in the id of a whole array, where they are not known: 123_[all]. */
#define PBS_ALL_TASKS "all"

/* For a provider's `parse_id`. Reads 1234.server, 123[4], 123-4.server and 123[], which is 123. The
 * server may be missing, or be cut anywhere. */
bool pbs_id_parse(struct arena *arena, struct slice text, struct job_id *id);

/* Sets the record's id, server and system. A whole array, 123[], and a part of one, 123[2-5], get
 * the id of a range. False if `text` is not a job's id. */
bool pbs_id_set(struct arena *arena, struct slice text, struct job_record *record);

/* Gives the record of a whole array the tasks in `indices`, as in 0-99:3, if that can be read. */
void pbs_id_set_tasks(struct arena *arena, struct slice indices, struct job_record *record);

/* Whether it is the id of an array whose tasks are not known. */
bool pbs_id_lacks_tasks(const char *id);
