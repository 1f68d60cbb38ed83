/* recorder.h: records the files, time ranges and jobs that a request reads, so that `tokiofs
 * snapshot` can copy only those. Set `req->recorder` to start; without it these functions do
 * nothing.
 *
 * A memo served from the cache reads no source, so nothing is recorded for it. To avoid that, give
 * the request a config digest that the cache has not seen. */
#pragma once

#include "resolvers/request/request.h"

/* A time range that was fetched for one file system or site. */
struct recorded_span {
    const char *provider;
    const char *fs;
    struct window window;
};
struct recorded_spans VEC_OF(struct recorded_span);

/* Start one as `{ arena }`. Nothing is in it twice. */
struct recorder {
    struct arena *arena;
    struct names paths; /* of files and folders, present or absent */
    struct recorded_spans spans;
    struct recorded_jobs *jobs;    /* kept by jobs/snapshot.c; NULL until there is one */
    struct job_losses *job_losses; /* see jobs/losses.h */
    struct catalog_logs *logs;     /* kept by the catalog, without their summaries; likewise */
    struct quotas *quotas;         /* kept by sources/quota/; likewise */
    struct names gaps;             /* why sources were done without */
    struct map keys, listed, sought;
};

/* Whether `key` has not been recorded before. The keys of different kinds of thing start
 * differently. */
bool recorder_add_key(struct recorder *recorder, struct slice key);

/* `place` is as for request_enter(), and counts only if it is a path. */
void recorder_add_path(struct request *req, const char *place);

/* A template has led to `path`, either in a search of all time, as for a list of days, or in a
 * narrower one. */
void recorder_add_dated_file(struct request *req, const char *path, bool is_of_all_time);

/* Whether only searches of all time led to `path`, so that no answer depends on its content. */
bool recorder_only_listed(const struct recorder *recorder, const char *path);

void recorder_add_span(struct request *req, struct recorded_span span);
void recorder_add_gap(struct recorder *recorder, const char *message); /* accepts NULL */
