/* health.h: whether a file system needs attention, from whichever sources the site has of it.
 *
 * A source that is down or damaged becomes a finding with the status UNKNOWN,
 * and the answer is then kept only briefly. Reports live in the request's arena. */
#pragma once

#include "resolvers/analysis/health/report.h"
#include "resolvers/request/request.h"

/* The latest state. */
struct health_report health_now(struct request *req, const char *fs);

/* The worst that happened in `window`, in memory that does not grow with its length. */
struct health_report health_during(struct request *req, const char *fs, struct window window);

struct health_reports VEC_OF(struct health_report);

/* Appends the latest state of each file system, by name. Fails only if they cannot be listed. */
int health_of_all(struct request *req, struct health_reports *reports, struct error *err);
