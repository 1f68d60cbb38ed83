/* job_load.h: the work that a file system's servers did for somebody. */
#pragma once

#include "common/out.h"
#include "common/target.h"
#include "connectors/lustre/operation_time.h"

struct job_load {
    int64_t read_bytes;
    int64_t write_bytes;
    int64_t read_ops; /* requests that reached a server, not the program's calls */
    int64_t write_ops;
    int64_t metadata_ops; /* on MDTs */
    int64_t other_ops;    /* on OSTs: punch, sync and so on */
    int64_t unsized_ops;  /* the read and write requests whose bytes the source does not give */

    /* The time that the servers took over them. Only logs of Lustre 2.14 and later have it. */
    struct operation_time read_time, write_time, metadata_time;
};

/* Bytes read and written; MISSING if they are unknown. */
int64_t job_load_bytes(const struct job_load *load);

/* For sorting: by bytes, then by metadata operations, heaviest first. */
int job_load_compare(const struct job_load *a, const struct job_load *b);

/* The three ways in which a load can weigh on a file system. */
enum load_measure {
    MEASURE_BYTES,
    MEASURE_REQUESTS, /* reads, writes, and the other operations on OSTs */
    MEASURE_METADATA,
    LOAD_MEASURES,
};

/* MISSING if it is unknown. */
int64_t job_load_measure(const struct job_load *load, enum load_measure measure);

/* A share is NAN if the total is zero or unknown. */
struct load_shares {
    double bytes_pct, requests_pct, metadata_pct;
    double load_pct; /* the largest of them */
    enum load_measure largest;
};

struct load_shares job_load_shares(const struct job_load *load, const struct job_load *total);

/* Makes MISSING the figures that only unsampled servers could give. `roles` has a bit for each
 * target_role that was sampled. */
void job_load_mark_unsampled(struct job_load *load, unsigned roles);

/* Undoes that. */
struct job_load job_load_unmarked(struct job_load load);

/* The rest are for loads in which nothing is MISSING. */

/* Adds, stopping at the largest number there is. */
void job_load_add(struct job_load *sum, const struct job_load *load);

/* Takes away a part of what was added. A sum that has reached the largest number stays there. */
void job_load_subtract(struct job_load *sum, const struct job_load *part);

/* In a few bytes, as in packing.h. */
void job_load_pack(struct out *out, const struct job_load *load);
struct job_load job_load_unpack(struct slice *bytes);
