/* stream.h: the runs of a window from all providers, one task at a time. They are sorted on disk,
 * so memory does not grow with their number.
 *
 *     AUTO_JOB_STREAM struct job_stream stream = { 0 };
 *     int more = job_stream_open(&stream, req, &selection, err);
 *     while (more >= 0 && (more = job_stream_next(&stream, err)) > 0)
 *         use(&stream.runs);
 */
#pragma once

#include "cache/spill.h"
#include "resolvers/jobs/provider.h"
#include "resolvers/request/fallback.h"

struct job_stream {
    /* The runs of one raw id that overlap the window, valid until the next call. Raw ids come in
     * the order of strcmp(). Each run's `raw_id` is set, if only to `id`. */
    struct job_records runs;

    /* For the stream's own use. */
    struct job_providers providers;
    struct job_selection selection;
    struct fallback fallback;
    bool *has_failed;              /* for each provider */
    struct last_found *last_found; /* likewise */
    struct spill spill;
    struct arena arena;
    bool has_row, had_runs;
};

int job_stream_open(struct job_stream *stream, struct request *req,
                    const struct job_selection *selection, struct error *err);

/* The same for some of the providers. */
int job_stream_open_among(struct job_stream *stream, struct request *req,
                          struct job_providers providers, const struct job_selection *selection,
                          struct error *err);

/* 1 with the next task, or 0 at the end. One provider's failure is passed over only if another had
 * some runs, so it is reported in place of the end. */
int job_stream_next(struct job_stream *stream, struct error *err);

void job_stream_close(struct job_stream *stream); /* accepts one that did not open */
#define AUTO_JOB_STREAM CLEANUP(job_stream_close)
