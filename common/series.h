/* series.h: time series, whatever their source: the catalogue of datasets, and bands of rows.
 *
 * A dataset is a matrix with time down and named components across. The row labelled t covers
 * [t, t + step). A missing cell is NAN. Sizes are always bytes, whatever the source stores. */
#pragma once

#include "common/calendar.h"

#define SERIES_MAX_COLUMNS 65536
#define SERIES_MAX_STEP_S (INT64_C(366) * DAY_S)

/* The only column of a dataset whose source has one figure for the whole file system. */
#define SERIES_WHOLE "all"

/* The columns of the datasets of clients. */
#define SERIES_EXACT "exact"
#define SERIES_ESTIMATED "estimated"

/* A count and its rate are neighbours, count first. The data and metadata groups list their
 * datasets in the same order, which series_for_metadata() relies on. */
enum series_id {
    /* clang-format off */
    SERIES_READ_BYTES, SERIES_READ_RATES, SERIES_WRITE_BYTES, SERIES_WRITE_RATES,
    SERIES_READ_OPS, SERIES_READ_OP_RATES, SERIES_WRITE_OPS, SERIES_WRITE_OP_RATES,

    SERIES_MD_READ_BYTES, SERIES_MD_READ_RATES, SERIES_MD_WRITE_BYTES, SERIES_MD_WRITE_RATES,
    SERIES_MD_READ_OPS, SERIES_MD_READ_OP_RATES, SERIES_MD_WRITE_OPS, SERIES_MD_WRITE_OP_RATES,

    SERIES_OPENS, SERIES_OPEN_RATES, SERIES_CLOSES, SERIES_CLOSE_RATES,
    SERIES_MKNODS, SERIES_MKNOD_RATES, SERIES_LINKS, SERIES_LINK_RATES,
    SERIES_UNLINKS, SERIES_UNLINK_RATES, SERIES_MKDIRS, SERIES_MKDIR_RATES,
    SERIES_RMDIRS, SERIES_RMDIR_RATES, SERIES_RENAMES, SERIES_RENAME_RATES,
    SERIES_GETXATTRS, SERIES_GETXATTR_RATES, SERIES_STATFSS, SERIES_STATFS_RATES,
    SERIES_SETATTRS, SERIES_SETATTR_RATES, SERIES_GETATTRS, SERIES_GETATTR_RATES,

    SERIES_CPU_LOAD, SERIES_CPU_USER, SERIES_CPU_SYS, SERIES_CPU_IDLE,
    SERIES_MEM_USED, SERIES_MEM_FREE, SERIES_MEM_TOTAL, SERIES_MEM_CACHED, SERIES_MEM_BUFFERED,
    SERIES_MEM_SLAB, SERIES_MEM_SLAB_UNRECL, SERIES_NET_IN_BYTES, SERIES_NET_OUT_BYTES,

    SERIES_MD_CPU_LOAD, SERIES_MD_CPU_USER, SERIES_MD_CPU_SYS, SERIES_MD_CPU_IDLE,
    SERIES_MD_MEM_USED, SERIES_MD_MEM_FREE, SERIES_MD_MEM_TOTAL, SERIES_MD_MEM_CACHED,
    SERIES_MD_MEM_BUFFERED, SERIES_MD_MEM_SLAB, SERIES_MD_MEM_SLAB_UNRECL,
    SERIES_MD_NET_IN_BYTES, SERIES_MD_NET_OUT_BYTES,

    SERIES_BYTES_USED, SERIES_BYTES_TOTAL, SERIES_INODES_USED, SERIES_INODES_TOTAL,
    SERIES_BYTES_AVAIL,
    SERIES_MD_BYTES_USED, SERIES_MD_BYTES_TOTAL, SERIES_MD_INODES_USED, SERIES_MD_INODES_TOTAL,
    SERIES_MD_BYTES_AVAIL,

    SERIES_FAILOVER, SERIES_MD_FAILOVER, SERIES_MDT_SERVERS,

    /* The time that requests took, and how many requests that is for. */
    SERIES_READ_SECONDS, SERIES_TIMED_READS, SERIES_WRITE_SECONDS, SERIES_TIMED_WRITES,
    SERIES_MD_SECONDS, SERIES_TIMED_MD_OPS,

    /* Metadata operations of every kind together, from sources that have such a total. */
    SERIES_ALL_MD_OPS, SERIES_ALL_MD_OP_RATES,

    /* A column for each pool. Pools may share their free space, so never add them up. */
    SERIES_POOL_BYTES_USED, SERIES_POOL_BYTES_TOTAL, SERIES_POOL_BYTES_AVAIL,

    /* Where the bytes read or written are a sum over clients, how many those are. */
    SERIES_READ_CLIENTS, SERIES_WRITE_CLIENTS,
    /* clang-format on */

    SERIES_IDS,
    SERIES_EXTRA = SERIES_IDS, /* any dataset that is not listed here; a name says which */
    SERIES_NONE,
};

enum series_kind {
    SERIES_COUNT, /* an amount within the row, which can be summed over time */
    SERIES_RATE,  /* a count per second */
    SERIES_GAUGE, /* a level */
};

struct series_dataset {
    const char *group; /* datatargets */
    const char *name;  /* readbytes */
    const char *path;  /* datatargets/readbytes */
    enum series_kind kind;
    const char *unit;
    enum series_id twin; /* the rate of a count and the count of a rate, or SERIES_NONE */
};

extern const struct series_dataset series_datasets[SERIES_EXTRA + 1];

/* By path, or SERIES_NONE. */
enum series_id series_find(struct slice path);

/* An extra dataset is one that a source has and the catalogue lacks. Its cells and its unit are the
 * source's own, and nothing is derived from it. Its name is GROUP/NAME like a known dataset's, and
 * is made from its path in an HDF5 file by percent-encoding, so that it is safe in paths and
 * messages: racks/7/power.max is racks%2F7/power%2Emax, and a dataset at the root is in %2F. */
#define SERIES_MAX_EXTRAS 10000
#define SERIES_MAX_EXTRA_NAME 230 /* for each half, which leaves room for .missing.epoch.csv */

const char *series_extra_name(struct arena *arena, const char *path); /* NULL if it is too long */
const char *series_extra_path(struct arena *arena, const char *name);

/* What to call a dataset in a message. */
static inline const char *series_name(enum series_id id, const char *extra)
{
    return id == SERIES_EXTRA && extra ? extra : series_datasets[id].path;
}

/* The same dataset for metadata targets or servers: SERIES_CPU_LOAD gives SERIES_MD_CPU_LOAD. */
enum series_id series_for_metadata(enum series_id id);

/* The unit of a dataset that was collected by `origin` (a file's `source` attribute, or NULL). */
const char *series_unit(enum series_id id, const char *origin);

/* The metadata operations: open, close and so on. */
#define SERIES_OPS 12
extern const char *const series_op_names[SERIES_OPS];

static inline enum series_id series_op_counts(size_t op)
{
    return (enum series_id)(SERIES_OPENS + 2 * op);
}

static inline enum series_id series_op_rates(size_t op)
{
    return (enum series_id)(SERIES_OPEN_RATES + 2 * op);
}

/* A zeroed set is empty. */
struct series_set {
    uint64_t bits[SERIES_EXTRA / 64 + 1];
};

static inline void series_set_add(struct series_set *set, enum series_id id)
{
    set->bits[id / 64] |= UINT64_C(1) << (id % 64);
}

static inline void series_set_remove(struct series_set *set, enum series_id id)
{
    set->bits[id / 64] &= ~(UINT64_C(1) << (id % 64));
}

static inline bool series_set_has(const struct series_set *set, enum series_id id)
{
    return id != SERIES_NONE && (set->bits[id / 64] >> (id % 64) & 1);
}

/* Whether the set has `id` or its twin. */
static inline bool series_set_has_or_twin(const struct series_set *set, enum series_id id)
{
    return series_set_has(set, id) || series_set_has(set, series_datasets[id].twin);
}

bool series_set_is_empty(const struct series_set *set);

/* Evenly spaced rows of one dataset. The names of the columns are kept separately. */
struct series_band {
    int64_t start_s; /* the label of the first row */
    int64_t step_s;
    size_t rows;
    size_t columns;
    const double *cells; /* row after row */
};

static inline const double *series_band_row(const struct series_band *band, size_t row)
{
    return band->cells + row * band->columns;
}

static inline int64_t series_band_time(const struct series_band *band, size_t row)
{
    return band->start_s + (int64_t)row * band->step_s;
}

/* The sum of the cells of a row that are there, or NAN if none is. `present` may be NULL. */
double series_band_sum(const struct series_band *band, size_t row, size_t *present);

void series_fill(double *cells, size_t count, double value);

/* The nearest label at or before, or at or after, `at_s` among rows of `step_s`
 * through `origin_s`. */
int64_t series_round_down(int64_t at_s, int64_t origin_s, int64_t step_s);
int64_t series_round_up(int64_t at_s, int64_t origin_s, int64_t step_s);

/* Orders names as people do: runs of digits compare as numbers, so nsd2 comes before nsd10. */
int series_compare_names(const char *a, const char *b);
