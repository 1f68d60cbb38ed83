/* darshan_records.h: Darshan's records as they are stored, and functions that make plausible ones
 * from a short description of what a program did with a file. Times are seconds, counted from the
 * job's start. */
#pragma once

#include "common/base.h"

#define DW_ALL_RANKS (-1)
#define DW_SIZE_BINS 10

/* The four commonest values, and how often each occurred. */
struct dw_top4 {
    int64_t values[4], counts[4];
};

struct dw_extreme_ranks {
    int64_t fastest, fastest_bytes, slowest, slowest_bytes;
};

struct dw_rank_spread {
    double fastest_s, slowest_s, time_variance, bytes_variance;
};

/* How POSIX and MPI-IO records both end. */
struct dw_timers {
    double open_start_s, read_start_s, write_start_s, close_start_s;
    double open_end_s, read_end_s, write_end_s, close_end_s;
    double read_s, write_s, meta_s, max_read_s, max_write_s;
    struct dw_rank_spread spread;
};

/* Version 4. */
struct dw_posix {
    uint64_t id;
    int64_t rank;
    int64_t opens, filenos, dups, reads, writes, seeks, stats, mmaps, fsyncs, fdsyncs;
    int64_t rename_sources, rename_targets;
    uint64_t renamed_from;
    int64_t mode, bytes_read, bytes_written, max_byte_read, max_byte_written;
    int64_t consec_reads, consec_writes, seq_reads, seq_writes, rw_switches;
    int64_t mem_not_aligned, mem_alignment, file_not_aligned, file_alignment;
    int64_t max_read_time_size, max_write_time_size;
    int64_t read_sizes[DW_SIZE_BINS], write_sizes[DW_SIZE_BINS];
    struct dw_top4 strides, accesses;
    struct dw_extreme_ranks ranks;
    struct dw_timers timers;
};

/* Version 3. */
struct dw_mpiio {
    uint64_t id;
    int64_t rank;
    int64_t indep_opens, coll_opens, indep_reads, indep_writes, coll_reads, coll_writes;
    int64_t split_reads, split_writes, nb_reads, nb_writes, syncs, hints, views, mode;
    int64_t bytes_read, bytes_written, rw_switches, max_read_time_size, max_write_time_size;
    int64_t read_sizes[DW_SIZE_BINS], write_sizes[DW_SIZE_BINS];
    struct dw_top4 accesses;
    struct dw_extreme_ranks ranks;
    struct dw_timers timers;
};

/* Version 2. */
struct dw_stdio {
    uint64_t id;
    int64_t rank;
    int64_t opens, fdopens, reads, writes, seeks, flushes;
    int64_t bytes_written, bytes_read, max_byte_read, max_byte_written;
    struct dw_extreme_ranks ranks;
    double meta_s, write_s, read_s;
    double open_start_s, close_start_s, write_start_s, read_start_s;
    double open_end_s, close_end_s, write_end_s, read_end_s;
    struct dw_rank_spread spread;
};

/* The head of a DXT record. */
struct dw_trace {
    uint64_t id;
    int64_t rank;
    int64_t is_shared;
    char host[64];
    int64_t write_count, read_count;
};

struct dw_segment {
    int64_t offset, length;
    double start_s, end_s;
};

_Static_assert(sizeof(struct dw_posix) == 704, "the stored size of POSIX version 4");
_Static_assert(sizeof(struct dw_mpiio) == 560, "the stored size of MPI-IO version 3");
_Static_assert(sizeof(struct dw_stdio) == 248, "the stored size of STDIO version 2");
_Static_assert(sizeof(struct dw_trace) == 104, "the stored size of a DXT record's head");

/* All the reading, or all the writing, of one record. Zero bytes means none. */
struct dw_transfer {
    int64_t bytes;         /* over all its ranks */
    int64_t request_bytes; /* what is left over makes one shorter request */
    double start_s, end_s;
    double busy_s; /* of one rank */
};

struct dw_activity {
    uint64_t id;
    int64_t rank;
    int64_t rank_count; /* how many a DW_ALL_RANKS record stands for */
    struct dw_transfer read, write;
    int64_t opens, stats; /* of one rank; a file is opened at least once */
    double meta_s;        /* of one rank */
    double straggler_s;   /* how much longer than the others the last rank writes */
    bool is_random;
    bool is_collective;
};

struct dw_posix dw_posix_of(const struct dw_activity *activity);
struct dw_mpiio dw_mpiio_of(const struct dw_activity *activity);
struct dw_stdio dw_stdio_of(const struct dw_activity *activity);
