/* figures.h: a job's logs in the few dozen figures that are its summary's darshan_ keys. */
#pragma once

#include "connectors/darshan/io_time.h"
#include "resolvers/darshan/job.h"

#define DARSHAN_SUMMED_COUNTERS 13

struct darshan_summed_counter {
    const char *key; /* bytes_read */
    size_t field;    /* of a POSIX record */
};

extern const struct darshan_summed_counter darshan_summed_counters[DARSHAN_SUMMED_COUNTERS];

static inline bool darshan_counter_is_time(const struct darshan_summed_counter *counter)
{
    return darshan_modules[DARSHAN_POSIX].fields[counter->field].type == DARSHAN_REAL;
}

/* One counter over the POSIX records that measured it. If one is impossible, all three values
 * are MISSING or NAN; so is a sum that overflowed. */
struct darshan_spread {
    int64_t records;
    union darshan_value sum, min, max;
};

/* Where most was read, or most was written. `api` and `mount` are NULL if nothing was, and
 * bytes that are unknown count as the most. */
struct darshan_biggest {
    const char *api; /* a module's key */
    int64_t api_bytes;
    int64_t api_records; /* that moved any */
    const char *mount;   /* by POSIX and STDIO bytes; CATALOG_NO_MOUNT for <STDOUT> and the like */
    int64_t mount_bytes;
};

struct darshan_figures {
    /* Of the log that moved the most; its `nprocs`, `exe` and `jobid` stand for the job's. */
    const struct catalog_log *main_log;
    int64_t start_s, end_s, walltime_s; /* over all logs */
    uint32_t caveats;                   /* those that bear on these figures */

    bool has_io_module, has_posix;
    int64_t posix_bytes;
    double posix_time_s; /* over several logs, as overlap.h says */
    struct darshan_spread counters[DARSHAN_SUMMED_COUNTERS];

    struct darshan_biggest read, written;
};

/* The logs must have their `summary`, from catalog_summarize(), and there must be one at least. */
int darshan_figures_load(const struct darshan_job *job, struct darshan_figures *figures,
                         struct error *err);

/* The first of the readable logs that moved the most bytes; NULL if none has a `summary`. */
const struct catalog_log *darshan_main_log(const struct darshan_job *job);

/* Fills `read` and `written` as far as the mount goes, which needs only the logs' `summary`. */
void darshan_biggest_mounts(const struct darshan_job *job, struct darshan_biggest *read,
                            struct darshan_biggest *written);

/* The job's one I/O time and its bytes. The times of its logs combine as overlap.h says. */
int darshan_job_io_time(const struct darshan_job *job, struct darshan_io_time *io,
                        struct error *err);

/* The most processes that the job's logs had running at once, or MISSING. Opens nothing. A program
 * without MPI leaves a log for each process, so no one log has this number. */
int64_t darshan_job_processes(const struct darshan_job *job);
