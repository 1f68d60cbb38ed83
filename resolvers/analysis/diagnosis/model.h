/* model.h: the model of I/O time from which every cost of a program's habits comes.
 *
 *     time = (bytes + 64 KiB * calls + 1 MiB * jumps + 8 MiB * syncs) / rate
 *
 * Each kind of event takes as long as moving a fixed number of bytes. The rate is fitted, so that
 * the model gives the time that the log measured. A remedy saves the time of the events and bytes
 * that it removes, but the time cannot fall below a floor that the processes and the stripes set.
 */
#pragma once

#include "common/base.h"

/* The most that one process, and one OST, are expected to move. */
#define PROCESS_BYTES_PER_S (500.0 * MIB)
#define OST_BYTES_PER_S (1.0 * GIB)

struct workload {
    double bytes;
    double calls; /* which the client's cache can serve */
    double jumps; /* requests that it cannot serve or merge, and that wait for a server */
    double syncs; /* which wait for the disks too */
};

struct fitted_model {
    struct workload all;
    double time_s;  /* that it took */
    double floor_s; /* the least that it could take */
};

/* How much sooner it would be done without `removed`. */
double model_saving_s(const struct fitted_model *model, struct workload removed);

/* The rate at which a file is served well. Better requests may or may not raise it further, and a
 * log cannot tell which. `stripes` is 0 if it is unknown. */
double model_good_bytes_per_s(int64_t ranks, int64_t stripes);

/* How many stripes to advise for a file of that size that so many ranks use. */
#define ADVISED_MAX_STRIPES 64
int64_t model_advised_stripes(double file_bytes, int64_t ranks);
