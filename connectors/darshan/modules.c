#include "connectors/darshan/modules.h"

#define ROW(name, type, ...) { #name, DARSHAN_##type, DARSHAN_FOLD_##__VA_ARGS__ },

static const struct darshan_field posix[] = { DARSHAN_POSIX_FIELDS(ROW) };
static const struct darshan_field mpiio[] = { DARSHAN_MPIIO_FIELDS(ROW) };
static const struct darshan_field stdio[] = { DARSHAN_STDIO_FIELDS(ROW) };
static const struct darshan_field h5f[] = { DARSHAN_H5F_FIELDS(ROW) };
static const struct darshan_field h5d[] = { DARSHAN_H5D_FIELDS(ROW) };
static const struct darshan_field pnetcdf_file[] = { DARSHAN_PNETCDF_FILE_FIELDS(ROW) };
static const struct darshan_field pnetcdf_var[] = { DARSHAN_PNETCDF_VAR_FIELDS(ROW) };
static const struct darshan_field bgq[] = { DARSHAN_BGQ_FIELDS(ROW) };
static const struct darshan_field mdhim[] = { DARSHAN_MDHIM_FIELDS(ROW) };
static const struct darshan_field dfs[] = { DARSHAN_DFS_FIELDS(ROW) };
static const struct darshan_field daos[] = { DARSHAN_DAOS_FIELDS(ROW) };

#define FIELDS(table) (table), COUNT_OF(table)

const struct darshan_module_info darshan_modules[DARSHAN_MODULE_COUNT] = {
    [DARSHAN_POSIX] = { "POSIX", "posix", 4, FIELDS(posix) },
    [DARSHAN_MPIIO] = { "MPI-IO", "mpiio", 3, FIELDS(mpiio) },
    [DARSHAN_H5F] = { "H5F", "h5f", 3, FIELDS(h5f) },
    [DARSHAN_H5D] = { "H5D", "h5d", 2, FIELDS(h5d) },
    [DARSHAN_PNETCDF_FILE] = { "PNETCDF_FILE", "pnetcdffile", 3, FIELDS(pnetcdf_file) },
    [DARSHAN_PNETCDF_VAR] = { "PNETCDF_VAR", "pnetcdfvar", 1, FIELDS(pnetcdf_var) },
    [DARSHAN_BGQ] = { "BG/Q", "bgq", 2, FIELDS(bgq) },
    [DARSHAN_LUSTRE] = { "LUSTRE", "lustre", 2 },
    [DARSHAN_STDIO] = { "STDIO", "stdio", 2, FIELDS(stdio) },
    [DARSHAN_DXT_POSIX] = { "DXT_POSIX", "dxtposix", 2 },
    [DARSHAN_DXT_MPIIO] = { "DXT_MPIIO", "dxtmpiio", 3 },
    [DARSHAN_MDHIM] = { "MDHIM", "mdhim", 1, FIELDS(mdhim) },
    [DARSHAN_APXC] = { "APXC", "apxc" },
    [DARSHAN_APMPI] = { "APMPI", "apmpi" },
    [DARSHAN_HEATMAP] = { "HEATMAP", "heatmap", 1 },
    [DARSHAN_DFS] = { "DFS", "dfs", 1, FIELDS(dfs) },
    [DARSHAN_DAOS] = { "DAOS", "daos", 1, FIELDS(daos) },
};

const struct darshan_caveat_info darshan_caveats[DARSHAN_CAVEAT_COUNT] = {
    [DARSHAN_CAVEAT_PARTIAL] = { "partial", "Darshan ran out of record space, so records are "
                                            "missing and sums are lower bounds" },
    [DARSHAN_CAVEAT_GARBLED_PATTERNS] = { "garbled_patterns",
                                          "Darshan 3.2.0 garbled the ACCESS and STRIDE counters, "
                                          "which are left out, and perhaps those before them" },
    [DARSHAN_CAVEAT_SHARED_PATTERNS] = { "shared_patterns",
                                         "the ACCESS counters of shared records can be wrong" },
    [DARSHAN_CAVEAT_WRITE_START] = { "write_start", "MPIIO_F_WRITE_START_TIMESTAMP can be wrong" },
    [DARSHAN_CAVEAT_NEGATIVE_TIMERS] = { "negative_timers",
                                         "before Darshan 3.1.5, a timer can be negative" },
    [DARSHAN_CAVEAT_FIRST_VARIABLE] = { "first_variable",
                                        "Darshan 3.4.1 booked all activity on the first variable" },
    [DARSHAN_CAVEAT_NO_OFFSETS] = { "no_offsets", "offsets were not traced" },
    [DARSHAN_CAVEAT_STREAMS_DROPPED] = { "streams_dropped",
                                         "records of files opened with fopen() mix in stream I/O, "
                                         "and are left out" },
    [DARSHAN_CAVEAT_IMPOSSIBLE_COUNTS] = { "impossible_counts",
                                           "a counter is negative, so its sums are unknown" },
    [DARSHAN_CAVEAT_IMPOSSIBLE_TIMES] = { "impossible_times",
                                          "a time is negative or far longer than the run, so its "
                                          "sums are unknown" },
};
