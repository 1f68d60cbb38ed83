/* system.h: what the checks of a file system's state have in common. */
#pragma once

#include "resolvers/analysis/diagnosis/checks.h"

#define FULL_PCT 90

/* With earlier runs, a problem's cost is the time that this run lost against them, up to
 * `exposed_s`. Without any, nothing tells how much of `exposed_s` it cost. */
enum outcome system_charge(struct check_run *run, double exposed_s);

/* Gives the finding the files of that issue, if the job has a log. */
void system_name_files(struct check_run *run, enum io_issue_id id);

/* The job's time in reads and writes, or NAN without a log. */
double system_data_s(const struct check_run *run);

/* "Tell the storage administrators that `what` of the file system `was` ...". `what` may be "". */
const char *system_advise_reporting(struct check_run *run, const char *what, const char *was);

/* Returns a sentence, and adds its figures to the finding. */
const char *system_report_latency(struct check_run *run, const struct slowed_target *target);
