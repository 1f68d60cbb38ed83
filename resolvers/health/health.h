/* health.h: whether a file system needs attention, from whichever sources the site has of it.
 *
 * A source that is down or damaged becomes a finding with the status UNKNOWN,
 * and the answer is then kept only briefly. Reports live in the request's arena. */
#pragma once

#include "common/target.h"
#include "resolvers/analysis/health/report.h"
#include "resolvers/request/request.h"

/* The latest state. */
struct health_report health_now(struct request *req, const char *fs);

/* The worst that happened in `window`, and its episodes. Memory grows only with their number. */
struct health_report health_during(struct request *req, const char *fs, struct window window);

/* The episodes that one input shows, without reading any other. Those of the inodes come with the
 * space too, where they are logged together. */
struct health_episodes health_episodes_of(struct request *req, const char *fs,
                                          enum health_input input, struct window window);

/* One episode in which a target was far slower than its peers. */
struct slow_target {
    const char *name;
    enum target_role role;
    uint16_t index; /* UINT16_MAX if its name is not one of Lustre's */
    struct window during;
    double ratio;                     /* at the peak: the first of the next two over the second */
    double latency_s, peer_latency_s; /* for one request */
};
struct slow_targets VEC_OF(struct slow_target);

/* 1 with those past the threshold of `slow_target` in the intervals that overlap `window`, slowest
 * first; 0 if latency is unknown or could not be judged. It reads nothing but latency. */
int health_slow_targets(struct request *req, const char *fs, struct window window,
                        struct slow_targets *slow, struct error *err);

struct health_reports VEC_OF(struct health_report);

/* Appends the latest state of each file system, by name. Fails only if they cannot be listed. */
int health_of_all(struct request *req, struct health_reports *reports, struct error *err);
