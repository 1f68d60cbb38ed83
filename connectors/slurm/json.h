/* json.h: Slurm's records as JSON. For this folder only. */
#pragma once

#include "connectors/json_read.h"
#include "connectors/slurm/sacct.h"
#include "connectors/slurm/table.h"

/* Reads any number of documents, from `start` and then from the rest of `in`. Each is sacct's, or a
 * job or list of jobs taken from it, or pytokio's cache of a job. */
int sacct_read_json(struct slice start, struct input *in, struct job_sink sink, struct error *err);

/* The row that `sacct -P` would print for a member of "jobs". Its cells are in `arena`. */
struct sacct_row sacct_json_job(struct arena *arena, const struct json_value *job);

/* The same for a member of "steps", but with only the step's own part of the id. */
struct sacct_row sacct_json_step(struct arena *arena, const struct json_value *step);

/* { "12.batch": { "start": "...", "nodelist": ["cn01"] }, ... } */
int sacct_read_pytokio(const struct json_value *root, struct input *in, struct job_sink sink,
                       struct error *err);
