/* requests.h: the reads and writes that DXT traced in one log, as the pictures need them. */
#pragma once

#include "resolvers/darshan/job.h"

#define DARSHAN_DXT_MODULES (DARSHAN_BIT(DARSHAN_DXT_POSIX) | DARSHAN_BIT(DARSHAN_DXT_MPIIO))

struct darshan_request {
    uint64_t file; /* its record id */
    int64_t rank;  /* as darshan_own_rank() gives it */
    bool is_write;
    int64_t offset; /* MISSING if it was not traced */
    int64_t bytes;
    double start_s, end_s; /* since the start of the log, and in that order */
};

typedef void darshan_request_visit(void *context, const struct darshan_request *request);

/* Visits the requests of one DXT module, in bounded memory. Those with an impossible length or time
 * are left out, and add their caveat to `*caveats`. So does a trace that is partial. */
int darshan_each_request(const struct darshan_log *log, enum darshan_module module,
                         darshan_request_visit *visit, void *context, uint32_t *caveats,
                         struct error *err);

/* The record's rank, or the nearest that the log has. */
static inline int64_t darshan_own_rank(const struct darshan_log *log,
                                       const struct darshan_record *record)
{
    return MAX(MIN(record->rank, log->nprocs - 1), 0);
}
