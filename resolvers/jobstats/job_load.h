/* job_load.h: the work that a file system's servers did for somebody. */
#pragma once

#include "common/out.h"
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

/* The rest are for loads in which nothing is MISSING. */

/* Adds, stopping at the largest number there is. */
void job_load_add(struct job_load *sum, const struct job_load *load);

/* Takes away a part of what was added. A sum that has reached the largest number stays there. */
void job_load_subtract(struct job_load *sum, const struct job_load *part);

/* In a few bytes, as in packing.h. */
void job_load_pack(struct out *out, const struct job_load *load);
struct job_load job_load_unpack(struct slice *bytes);
