#include "connectors/darshan/perf.h"

#include <math.h>

/* Where a module keeps each figure. A list of fields to add ends with 0, which is never one. */
struct io_fields {
    uint8_t bytes_read, bytes_written, fastest_bytes, slowest_bytes;
    uint8_t read_time, write_time, meta_time, slowest_time;
    uint8_t first_start, last_end; /* of the eight timestamps: four starts, then four ends */
    uint8_t reads[5], writes[5], opens[4], offsets[3];
};

#define USUAL_FIELDS(M)                                                                \
    M##_BYTES_READ, M##_BYTES_WRITTEN, M##_FASTEST_RANK_BYTES, M##_SLOWEST_RANK_BYTES, \
        M##_F_READ_TIME, M##_F_WRITE_TIME, M##_F_META_TIME, M##_F_SLOWEST_RANK_TIME,   \
        M##_F_OPEN_START_TIMESTAMP, M##_F_OPEN_END_TIMESTAMP + 3

/* clang-format off */
static const struct io_fields io_fields[DARSHAN_MODULE_COUNT] = {
    [DARSHAN_POSIX] = { USUAL_FIELDS(POSIX),
        .reads = { POSIX_READS }, .writes = { POSIX_WRITES }, .opens = { POSIX_OPENS },
        .offsets = { POSIX_MAX_BYTE_READ, POSIX_MAX_BYTE_WRITTEN } },
    [DARSHAN_STDIO] = { USUAL_FIELDS(STDIO),
        .reads = { STDIO_READS }, .writes = { STDIO_WRITES }, .opens = { STDIO_OPENS },
        .offsets = { STDIO_MAX_BYTE_READ, STDIO_MAX_BYTE_WRITTEN } },
    [DARSHAN_MPIIO] = { USUAL_FIELDS(MPIIO),
        .reads = { MPIIO_INDEP_READS, MPIIO_COLL_READS, MPIIO_SPLIT_READS, MPIIO_NB_READS },
        .writes = { MPIIO_INDEP_WRITES, MPIIO_COLL_WRITES, MPIIO_SPLIT_WRITES, MPIIO_NB_WRITES },
        .opens = { MPIIO_INDEP_OPENS, MPIIO_COLL_OPENS } },
    [DARSHAN_DFS] = { USUAL_FIELDS(DFS),
        .reads = { DFS_READS, DFS_READXS }, .writes = { DFS_WRITES, DFS_WRITEXS },
        .opens = { DFS_OPENS, DFS_GLOBAL_OPENS, DFS_LOOKUPS } },
    [DARSHAN_DAOS] = { USUAL_FIELDS(DAOS),
        .reads = { DAOS_OBJ_FETCHES, DAOS_ARRAY_READS, DAOS_KV_GETS },
        .writes = { DAOS_OBJ_UPDATES, DAOS_ARRAY_WRITES, DAOS_KV_PUTS },
        .opens = { DAOS_OBJ_OPENS, DAOS_ARRAY_OPENS, DAOS_KV_OPENS } },
};
/* clang-format on */

struct darshan_rank_time {
    int64_t rank;
    double io_s, meta_s, rw_s;
};

static int64_t sum_of(const union darshan_value *values, const uint8_t *fields)
{
    int64_t sum = 0;
    for (; *fields; fields++)
        sum = darshan_add(sum, darshan_count(values[*fields].i));
    return sum;
}

static int64_t max_offset(const union darshan_value *values, const uint8_t *fields)
{
    int64_t max = *fields ? 0 : -1;
    for (; *fields; fields++)
        max = MAX(max, values[*fields].i);
    return max;
}

static void find_span(const struct darshan_record *record, const struct io_fields *at,
                      struct darshan_io *io)
{
    io->first_s = io->last_s = NAN;
    for (size_t i = at->first_start; i <= at->last_end; i++) {
        const double at_s = darshan_time(record, record->values[i].f);
        if (at_s > 0 && !(io->first_s <= at_s))
            io->first_s = at_s;
        if (at_s > 0 && !(io->last_s >= at_s))
            io->last_s = at_s;
    }
}

/* One rank's negative bytes can hide in the sum of a shared record, unless it was the fastest or
 * the slowest. Those two have one figure for both directions. */
static int64_t bytes_of(const struct darshan_record *record, const struct io_fields *at,
                        size_t field)
{
    const union darshan_value *values = record->values;
    const bool has_negative_rank =
        record->rank == DARSHAN_SHARED &&
        (values[at->fastest_bytes].i < -1 || values[at->slowest_bytes].i < -1);
    return has_negative_rank && values[field].i != 0 ? MISSING : darshan_count(values[field].i);
}

struct darshan_io darshan_io_of(const struct darshan_record *record)
{
    const struct io_fields *at = &io_fields[record->module];
    const union darshan_value *values = record->values;
    struct darshan_io io = {
        .rank = record->rank,
        .read_bytes = bytes_of(record, at, at->bytes_read),
        .write_bytes = bytes_of(record, at, at->bytes_written),
        .reads = sum_of(values, at->reads),
        .writes = sum_of(values, at->writes),
        .opens = sum_of(values, at->opens),
        .max_offset = max_offset(values, at->offsets),
        .read_time_s = darshan_time(record, values[at->read_time].f),
        .write_time_s = darshan_time(record, values[at->write_time].f),
        .meta_time_s = darshan_time(record, values[at->meta_time].f),
    };
    io.time_s = record->rank == DARSHAN_SHARED ? darshan_time(record, values[at->slowest_time].f)
                                               : io.meta_time_s + io.read_time_s + io.write_time_s;
    find_span(record, at, &io);
    if (io.read_bytes < 0 || io.write_bytes < 0 || io.reads < 0 || io.writes < 0 || io.opens < 0)
        io.caveats |= DARSHAN_BAD_COUNTS;
    if (isnan(io.read_time_s + io.write_time_s + io.meta_time_s + io.time_s))
        io.caveats |= DARSHAN_BAD_TIMES;
    return io;
}

static int raise_last(void *context, const struct darshan_record *record, UNUSED struct error *err)
{
    double *last_s = context;
    *last_s = fmax(*last_s, darshan_io_of(record).last_s);
    return 0;
}

double darshan_last_activity_s(const struct darshan_log *log)
{
    double last_s = 0;
    struct error ignored; /* damage fails the files that show the records */
    for (uint32_t left = log->modules & DARSHAN_IO_MODULES; left;)
        darshan_each(log, darshan_take(&left), raise_last, &last_s, &ignored);
    return last_s;
}

/* A rank's records follow each other, so it is nearly always the one from last time. */
static struct darshan_rank_time *find_rank(struct arena *arena, struct darshan_perf_sum *sum,
                                           int64_t rank)
{
    if (sum->ranks.count == 0 || sum->ranks.items[sum->current].rank != rank) {
        sum->current = id_map_intern(arena, &sum->by_rank, (uint64_t)rank, sum->ranks.count);
        if (sum->current == sum->ranks.count)
            vec_push(arena, &sum->ranks)->rank = rank;
    }
    return &sum->ranks.items[sum->current];
}

int darshan_perf_add(struct arena *arena, struct darshan_perf_sum *sum, const struct darshan_io *io,
                     struct error *err)
{
    struct darshan_perf *perf = &sum->perf;
    perf->caveats |= io->caveats;
    perf->read_bytes = darshan_add(perf->read_bytes, io->read_bytes);
    perf->write_bytes = darshan_add(perf->write_bytes, io->write_bytes);
    if (io->rank == DARSHAN_SHARED) {
        perf->shared_time_s += io->time_s;
        return 0;
    }
    struct darshan_rank_time *rank = find_rank(arena, sum, io->rank);
    rank->io_s += io->time_s;
    rank->meta_s += io->meta_time_s;
    rank->rw_s += io->read_time_s + io->write_time_s;
    if (sum->ranks.count > DARSHAN_MAX_RANKS)
        return fail(err, EFBIG, "is past the limit of %d ranks", DARSHAN_MAX_RANKS);
    return 0;
}

double darshan_mib_per_s(int64_t bytes, double time_s)
{
    if (bytes == 0)
        return 0;
    return time_s > 0 ? real_of(bytes) / (double)MIB / time_s : (double)NAN;
}

struct darshan_perf darshan_perf_finish(const struct darshan_perf_sum *sum)
{
    struct darshan_rank_time slowest = { 0 };
    vec_each(const struct darshan_rank_time, rank, &sum->ranks)
        if (isnan(rank->io_s))
            slowest = (struct darshan_rank_time){ MISSING, NAN, NAN, NAN };
        else if (rank->io_s > slowest.io_s ||
                 (rank->io_s == slowest.io_s && rank->rank < slowest.rank))
            slowest = *rank;

    struct darshan_perf perf = sum->perf;
    perf.total_bytes = darshan_add(perf.read_bytes, perf.write_bytes);
    perf.slowest_rank = slowest.rank;
    perf.slowest_rank_io_time_s = slowest.io_s;
    perf.slowest_rank_meta_time_s = slowest.meta_s;
    perf.slowest_rank_rw_time_s = slowest.rw_s;
    perf.time_s = slowest.io_s + perf.shared_time_s;
    perf.mib_per_s = darshan_mib_per_s(perf.total_bytes, perf.time_s);
    return perf;
}

int darshan_perf_load(const struct darshan_log *log, enum darshan_module module,
                      struct darshan_perf *perf, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_RECORDS struct darshan_records *records = darshan_records_open(log, module, err);
    struct darshan_perf_sum sum = { 0 };
    const struct darshan_record *record;
    int more;
    while ((more = darshan_next(records, &record, err)) > 0) {
        const struct darshan_io io = darshan_io_of(record);
        if (darshan_perf_add(&arena, &sum, &io, err) < 0)
            return fail_within(err, "%s", log->name);
    }
    *perf = darshan_perf_finish(&sum);
    return more;
}
