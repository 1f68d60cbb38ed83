/* recorder.h: hears what requests take from their sources, so that a snapshot can save just that.
 *
 * A witness is a request's gate, and so is told of each file. What comes from a server, or through
 * an index, is told by the functions below, which do nothing for a request without a witness. What
 * a memo recalls goes unheard: give the requests a config digest that the cache has not met. */
#pragma once

#include "connectors/job_record.h"
#include "resolvers/catalog/catalog.h"

struct series_provider;

/* A stretch of one file system's series or, with no provider, of Prometheus's per-job counters. */
struct recorded_span {
    const struct series_provider *provider;
    const char *fs;
    struct window window;
};

struct recorded_job {
    const char *provider;
    bool was_looked_up; /* its job was asked for by id, and did not merely run at some time */
    struct job_record record;
};

/* Start one as `{ arena }`. Nothing is in it twice. */
struct recorder {
    struct arena *arena;
    struct names paths; /* of files and folders, present or absent */
    VEC(struct recorded_span) spans;
    VEC(struct recorded_job) records;
    struct catalog_logs logs; /* without their summaries */
    struct names gaps;        /* why sources were done without */
    struct map recorded, listed, sought;
};

request_enter_hook recorder_enter; /* its context is the witness */

/* A template has led to `path`: in a search of all time, as for a list of days, or of less. */
void recorder_add_dated_file(struct request *req, const char *path, bool is_of_all_time);

/* Whether searches of all time alone led to it, so that nothing rests on its content. */
bool recorder_only_listed(const struct recorder *recorder, const char *path);

void recorder_add_span(struct request *req, struct recorded_span span);
void recorder_add_jobs(struct request *req, const char *provider, bool were_looked_up,
                       const struct job_records *records);
void recorder_add_logs(struct request *req, const struct catalog_logs *logs);
void recorder_add_gap(struct request *req, const struct error *cause);
