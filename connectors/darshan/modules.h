/* modules.h: what is known of each Darshan module, whichever log it is in. */
#pragma once

#include "common/base.h"
#include "connectors/darshan/counters.h"

/* In the order in which logs store them. */
enum darshan_module {
    DARSHAN_POSIX,
    DARSHAN_MPIIO,
    DARSHAN_H5F,
    DARSHAN_H5D,
    DARSHAN_PNETCDF_FILE,
    DARSHAN_PNETCDF_VAR,
    DARSHAN_BGQ,
    DARSHAN_LUSTRE,
    DARSHAN_STDIO,
    DARSHAN_DXT_POSIX,
    DARSHAN_DXT_MPIIO,
    DARSHAN_MDHIM,
    DARSHAN_APXC,
    DARSHAN_APMPI,
    DARSHAN_HEATMAP,
    DARSHAN_DFS,
    DARSHAN_DAOS,
    DARSHAN_MODULE_COUNT,
};

/* A set of modules is a uint32_t of these. */
#define DARSHAN_BIT(module) (UINT32_C(1) << (module))

/* The modules that have performance figures and totals. */
#define DARSHAN_IO_MODULES                                                                  \
    (DARSHAN_BIT(DARSHAN_POSIX) | DARSHAN_BIT(DARSHAN_MPIIO) | DARSHAN_BIT(DARSHAN_STDIO) | \
     DARSHAN_BIT(DARSHAN_DFS) | DARSHAN_BIT(DARSHAN_DAOS))

/* Takes the first module out of a set: `for (uint32_t left = set; left;) darshan_take(&left)`. */
static inline enum darshan_module darshan_take(uint32_t *modules)
{
    const int first = __builtin_ctz(*modules);
    *modules &= *modules - 1;
    return (enum darshan_module)first;
}

enum darshan_type {
    DARSHAN_INT,    /* `i`; -1 is "not measured" */
    DARSHAN_REAL,   /* `f`, in seconds; a timestamp counts from the start, and 0 is "never" */
    DARSHAN_ID,     /* `u`, the id of another record, or 0 */
    DARSHAN_OPAQUE, /* `u`, which is no counter */
    DARSHAN_BYTES,  /* half a UUID, which has no byte order and is no counter */
};

union darshan_value {
    int64_t i;
    uint64_t u;
    double f;
};

/* How a total takes in one more record. */
enum darshan_fold {
    DARSHAN_FOLD_NONE,
    DARSHAN_FOLD_SUM,
    DARSHAN_FOLD_COUNT, /* a sum that is -1 whenever it would be negative */
    DARSHAN_FOLD_LAST,
    DARSHAN_FOLD_MAX,
    DARSHAN_FOLD_EARLIEST, /* the least timestamp above 0 */
    DARSHAN_FOLD_LATEST,
    DARSHAN_FOLD_WITH_SLOWEST_READ, /* from the record with the greatest F_MAX_READ_TIME */
    DARSHAN_FOLD_WITH_SLOWEST_WRITE,
    DARSHAN_FOLD_BY_RANK,  /* of the fastest or the slowest rank, if there is just one file */
    DARSHAN_FOLD_TOP_FOUR, /* four common values, then how often each was seen */
};

struct darshan_field {
    const char *name;
    enum darshan_type type;
    enum darshan_fold fold;
    uint8_t since, until; /* the module versions that store it; 0 for no bound */
    bool is_pattern;      /* one of the ACCESS and STRIDE counters */
};

/* Whether darshan-parser lists the field. */
static inline bool darshan_is_counter(const struct darshan_field *field)
{
    return field->type <= DARSHAN_ID && field->until == 0;
}

struct darshan_module_info {
    const char *name;        /* Darshan's: "MPI-IO" */
    const char *key;         /* for paths and JSON: "mpiio" */
    uint32_t newest_version; /* 0 for a module that is not about I/O, and is not read */

    const struct darshan_field *fields; /* NULL for LUSTRE, HEATMAP and DXT */
    size_t field_count;
};

extern const struct darshan_module_info darshan_modules[DARSHAN_MODULE_COUNT];

/* Reasons to doubt a module's numbers in some log. A set of them is a uint32_t of DARSHAN_BITs. */
enum darshan_caveat {
    DARSHAN_CAVEAT_PARTIAL,
    DARSHAN_CAVEAT_GARBLED_PATTERNS, /* the `is_pattern` fields are given as -1 */
    DARSHAN_CAVEAT_SHARED_PATTERNS,
    DARSHAN_CAVEAT_WRITE_START,
    DARSHAN_CAVEAT_NEGATIVE_TIMERS,
    DARSHAN_CAVEAT_FIRST_VARIABLE,
    DARSHAN_CAVEAT_NO_OFFSETS,
    DARSHAN_CAVEAT_STREAMS_DROPPED,
    DARSHAN_CAVEAT_IMPOSSIBLE_COUNTS, /* these two are found in records; see impossible.h */
    DARSHAN_CAVEAT_IMPOSSIBLE_TIMES,
    DARSHAN_CAVEAT_COUNT,
};

#define DARSHAN_BAD_COUNTS DARSHAN_BIT(DARSHAN_CAVEAT_IMPOSSIBLE_COUNTS)
#define DARSHAN_BAD_TIMES DARSHAN_BIT(DARSHAN_CAVEAT_IMPOSSIBLE_TIMES)

struct darshan_caveat_info {
    const char *key; /* "partial" */
    const char *meaning;
};

extern const struct darshan_caveat_info darshan_caveats[DARSHAN_CAVEAT_COUNT];

/* Counters come from outside, so sum them with this: MISSING if either is, or on overflow. */
static inline int64_t darshan_add(int64_t a, int64_t b)
{
    int64_t sum;
    return a == MISSING || b == MISSING || __builtin_add_overflow(a, b, &sum) ? MISSING : sum;
}
