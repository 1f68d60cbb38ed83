/* conditions.h: the state of one file system while a job ran, as a diagnosis needs it. */
#pragma once

#include "resolvers/analysis/diagnosis/input.h"
#include "resolvers/summary/job_summary.h"

/* Cannot fail: a source that is absent, damaged or down leaves a `no_` clause. Those never quote
 * an error, which could name anything. `own_opens` is by the job's logs, or NAN. */
struct conditions conditions_load(struct request *req, const struct job *job, const char *fs,
                                  double own_opens);

/* Notes that the request goes on without a source that failed, and returns a clause that says so.
 * `what` names the source. */
const char *conditions_source_failed(struct request *req, const char *what,
                                     const struct error *cause);

/* Adds the targets that were slow, to conditions that conditions_load() gave for `job`. */
void conditions_add_latency(struct request *req, const struct job *job, struct conditions *c);

/* Whether they have a time, and a file system that the site knows by name. */
static inline bool conditions_are_of_servers(const struct conditions *c)
{
    return c->filesystem && *c->filesystem != '/' && c->window.start_s != MISSING &&
           c->window.start_s < c->window.end_s;
}
