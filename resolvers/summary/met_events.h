/* met_events.h: the events of a file system that a job's diagnosis points to. */
#pragma once

#include "resolvers/analysis/diagnosis/input.h"
#include "resolvers/request/request.h"

/* Adds to a finished diagnosis the events behind its findings, and the surges of other jobs' load
 * during the run. It reads nothing for a job that had neither a finding nor heavy neighbours. */
void diagnosis_add_events(struct request *req, const struct conditions *conditions,
                          struct diagnosis *diagnosis);
