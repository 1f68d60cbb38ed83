/* job_ids.h: what each scheduler calls a job, and what Darshan and Lustre make of that. */
#pragma once

#include "demo/scenario.h"

/* It is long enough for Lustre to cut the ids that end in it. */
#define PBS_SERVER CLUSTER_NAME "-pbs-01.hsn.cm.example.org"

/* The id in tokiofs's paths: 4100123, 4100123_2, or Flux's in decimal. */
struct label job_id_in_paths(const struct scenario *scenario, const struct scenario_job *job);

/* The same without a task's index, so that it names the whole of an array. */
int64_t job_number(const struct scenario *scenario, const struct scenario_job *job);

/* The id in the job's environment: 4100123, 4100123[2].SERVER, or Flux's in F58. */
struct label job_id_in_environment(const struct scenario *scenario, const struct scenario_job *job);

/* The first 31 bytes of that, which is what Lustre keeps. */
struct label job_id_in_lustre(const struct scenario *scenario, const struct scenario_job *job);

/* The number at the start of that id or, where there is none, `pid`. */
int64_t job_id_in_darshan(const struct scenario *scenario, const struct scenario_job *job,
                          int64_t pid);
