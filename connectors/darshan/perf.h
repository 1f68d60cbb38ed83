/* perf.h: what the DARSHAN_IO_MODULES have in common, and the figures of `darshan-parser --perf`.
 * Never add one module's figures to another's: MPI-IO's bytes are counted again in POSIX. */
#pragma once

#include "connectors/darshan/id_map.h"
#include "connectors/darshan/impossible.h"

#define DARSHAN_MAX_RANKS 10000000 /* that have records of their own in one module */

/* One record's traffic. A count or a time that is impossible is MISSING or NAN. */
struct darshan_io {
    int64_t rank;
    uint32_t caveats; /* DARSHAN_BAD_COUNTS and DARSHAN_BAD_TIMES, for these figures */
    int64_t read_bytes, write_bytes;
    int64_t reads, writes, opens;
    int64_t max_offset; /* the highest byte read or written; -1 if the module does not track it */

    /* In a shared record these three are sums over the ranks. */
    double read_time_s, write_time_s, meta_time_s;
    double time_s; /* all three for one rank: the record's own or, if it is shared, the slowest */

    double first_s, last_s; /* of any open, read, write or close, from the start; NAN if none */
};

struct darshan_io darshan_io_of(const struct darshan_record *record);

/* The time from the log's start to its last open, read, write or close, as far as it can be read.
 * It stands in for the length of a run whose end is unknown. */
double darshan_last_activity_s(const struct darshan_log *log);

/* A sum of anything that is unknown is unknown too. */
struct darshan_perf {
    uint32_t caveats; /* of its records' figures */
    int64_t read_bytes, write_bytes, total_bytes;

    /* The rank that spent longest on files of its own. */
    int64_t slowest_rank;
    double slowest_rank_io_time_s;
    double slowest_rank_meta_time_s;
    double slowest_rank_rw_time_s;

    double shared_time_s; /* over the shared files, each by its slowest rank */
    double time_s;        /* agg_time_by_slowest */
    double mib_per_s;     /* agg_perf_by_slowest; 0 without bytes, else NAN without time */
};

/* All zero if the log does not have the module. */
int darshan_perf_load(const struct darshan_log *log, enum darshan_module module,
                      struct darshan_perf *perf, struct error *err);

/* The same in steps, for a caller that goes through the records anyway. Start from zeroes. */
struct darshan_perf_sum {
    struct darshan_perf perf;
    struct id_map by_rank;
    VEC(struct darshan_rank_time) ranks;
    size_t current;
};

int darshan_perf_add(struct arena *arena, struct darshan_perf_sum *sum, const struct darshan_io *io,
                     struct error *err);
struct darshan_perf darshan_perf_finish(const struct darshan_perf_sum *sum);

double darshan_mib_per_s(int64_t bytes, double time_s);
