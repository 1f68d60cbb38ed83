#include "resolvers/darshan/figures.h"

#include <math.h>

const struct darshan_summed_counter darshan_summed_counters[DARSHAN_SUMMED_COUNTERS] = {
    { "bytes_read", POSIX_BYTES_READ },
    { "bytes_written", POSIX_BYTES_WRITTEN },
    { "reads", POSIX_READS },
    { "writes", POSIX_WRITES },
    { "opens", POSIX_OPENS },
    { "stats", POSIX_STATS },
    { "seq_reads", POSIX_SEQ_READS },
    { "seq_writes", POSIX_SEQ_WRITES },
    { "file_not_aligned", POSIX_FILE_NOT_ALIGNED },
    { "mem_not_aligned", POSIX_MEM_NOT_ALIGNED },
    { "f_read_time", POSIX_F_READ_TIME },
    { "f_write_time", POSIX_F_WRITE_TIME },
    { "f_meta_time", POSIX_F_META_TIME },
};

/* For ranking, where a count that overflowed or is unknown should not win. */
static double weight_of(int64_t bytes)
{
    return (double)MAX(bytes, 0);
}

const struct catalog_log *darshan_main_log(const struct darshan_job *job)
{
    const struct catalog_log *main_log = NULL;
    double most = -1;
    for (const struct catalog_log *log = job->logs; log && log < job->logs + job->log_count;
         log++) {
        const struct catalog_summary *summary = log->summary;
        const double bytes =
            summary ? weight_of(summary->read_bytes) + weight_of(summary->write_bytes) : -1;
        if (bytes > most) {
            main_log = log;
            most = bytes;
        }
    }
    return main_log;
}

static void find_biggest_mount(const struct darshan_job *job, enum catalog_count direction,
                               struct darshan_biggest *biggest)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct map by_mount = { 0 };
    VEC(int64_t) sums = { 0 };
    biggest->mount = NULL;
    biggest->mount_bytes = 0;
    for (const struct catalog_log *log = job->logs; log && log < job->logs + job->log_count;
         log++) {
        for (size_t i = 0; log->summary && i < log->summary->usage.count; i++) {
            const struct catalog_usage *usage = &log->summary->usage.items[i];
            const size_t at = map_intern(&scratch, &by_mount, slice_of(usage->mount), sums.count);
            int64_t *sum = at < sums.count ? &sums.items[at] : vec_push(&scratch, &sums);
            *sum = darshan_add(*sum, usage->counts[direction]);

            /* As unsigned, a sum that is unknown is the greatest. */
            if ((uint64_t)*sum > (uint64_t)biggest->mount_bytes) {
                biggest->mount = usage->mount;
                biggest->mount_bytes = *sum;
            }
        }
    }
}

void darshan_biggest_mounts(const struct darshan_job *job, struct darshan_biggest *read,
                            struct darshan_biggest *written)
{
    find_biggest_mount(job, CATALOG_BYTES_READ, read);
    find_biggest_mount(job, CATALOG_BYTES_WRITTEN, written);
}

/* One module's traffic in one direction. */
struct flow {
    int64_t bytes, records;
};

struct loader {
    struct darshan_figures *figures;
    struct flow read[DARSHAN_MODULE_COUNT], written[DARSHAN_MODULE_COUNT];
    struct arena *arena;
    VEC(struct run_interval) intervals; /* of the logs with POSIX records */

    const struct darshan_part *part;
    struct darshan_perf_sum perf; /* of that log */
};

static void spread_count(struct darshan_spread *spread, int64_t count)
{
    if (count == -1) /* not measured */
        return;
    const bool is_first = spread->records++ == 0;
    spread->sum.i = darshan_add(spread->sum.i, count);
    spread->min.i = is_first ? count : MIN(spread->min.i, count);
    spread->max.i = spread->min.i == MISSING ? MISSING : MAX(spread->max.i, count);
}

static void spread_time(struct darshan_spread *spread, double time_s)
{
    const bool is_first = spread->records++ == 0;
    spread->sum.f += time_s;
    spread->min.f = is_first ? time_s : fmin(spread->min.f, time_s);
    spread->max.f = is_first ? time_s : fmax(spread->max.f, time_s);
    if (isnan(spread->sum.f))
        spread->min.f = spread->max.f = NAN;
}

static void add_flow(struct flow *flow, int64_t bytes)
{
    flow->bytes = darshan_add(flow->bytes, bytes);
    flow->records += bytes != 0;
}

static int add_record(void *context, const struct darshan_record *record, struct error *err)
{
    struct loader *loader = context;
    const struct darshan_io io = darshan_io_of(record);
    add_flow(&loader->read[record->module], io.read_bytes);
    add_flow(&loader->written[record->module], io.write_bytes);
    loader->figures->has_io_module = true;
    loader->figures->caveats |= io.caveats & DARSHAN_BAD_COUNTS;
    if (record->module != DARSHAN_POSIX)
        return 0;

    for (size_t i = 0; i < DARSHAN_SUMMED_COUNTERS; i++) {
        const size_t field = darshan_summed_counters[i].field;
        struct darshan_spread *spread = &loader->figures->counters[i];
        if (darshan_counter_is_time(&darshan_summed_counters[i]))
            spread_time(spread, darshan_time(record, record->values[field].f));
        else
            spread_count(spread, field == POSIX_BYTES_READ      ? io.read_bytes
                                 : field == POSIX_BYTES_WRITTEN ? io.write_bytes
                                                                : darshan_checked(record, field).i);
    }
    loader->figures->caveats |= io.caveats;
    return darshan_perf_add(loader->part->arena, &loader->perf, &io, err);
}

static int add_log(void *context, const struct darshan_part *part, struct error *err)
{
    struct loader *loader = context;
    loader->part = part;
    loader->perf = (struct darshan_perf_sum){ 0 };
    for (uint32_t left = DARSHAN_IO_MODULES; left;) {
        const enum darshan_module module = darshan_take(&left);
        loader->figures->caveats |= part->log->regions[module].caveats;
        if (darshan_has(part->log, module) &&
            darshan_each(part->log, module, add_record, loader, err) < 0)
            return -1;
    }
    if (darshan_has(part->log, DARSHAN_POSIX))
        *vec_push(loader->arena, &loader->intervals) =
            (struct run_interval){ part->interval.start_s, part->interval.end_s,
                                   darshan_perf_finish(&loader->perf).time_s };
    return 0;
}

/* The earliest module wins a tie, so POSIX beats the MPI-IO above it. It also stands in for
 * MPI-IO's bytes if those are unknown. */
static void find_biggest_api(const struct flow *flows, struct darshan_biggest *biggest)
{
    for (size_t module = 0; module < DARSHAN_MODULE_COUNT; module++) {
        if (module == DARSHAN_MPIIO && flows[module].bytes == MISSING && biggest->api)
            continue;
        if ((uint64_t)flows[module].bytes > (uint64_t)biggest->api_bytes) {
            biggest->api = darshan_modules[module].key;
            biggest->api_bytes = flows[module].bytes;
            biggest->api_records = flows[module].records;
        }
    }
}

/* Darshan's own wall time counts both the first second and the last. */
static void find_times(const struct darshan_job *job, struct darshan_figures *figures)
{
    const struct catalog_log *last = job->logs;
    for (const struct catalog_log *log = job->logs; log < job->logs + job->log_count; log++)
        if (last->end_s != MISSING && (log->end_s == MISSING || log->end_s > last->end_s))
            last = log;
    figures->start_s = job->logs->start_s;
    figures->end_s = last->end_s;
    figures->walltime_s = darshan_add(last->walltime_s, last->start_s - figures->start_s);
}

/* Of the logs' caveats, those that bear on these figures. */
static uint32_t caveats_of(const struct darshan_figures *figures)
{
    uint32_t caveats = figures->caveats, relevant = DARSHAN_BAD_COUNTS | DARSHAN_BAD_TIMES |
                                                    DARSHAN_BIT(DARSHAN_CAVEAT_PARTIAL) |
                                                    DARSHAN_BIT(DARSHAN_CAVEAT_STREAMS_DROPPED);
    if (caveats & DARSHAN_BAD_TIMES)
        relevant |= DARSHAN_BIT(DARSHAN_CAVEAT_NEGATIVE_TIMERS);
    for (size_t i = 0; i < DARSHAN_SUMMED_COUNTERS; i++)
        if (!darshan_counter_is_time(&darshan_summed_counters[i]) &&
            figures->counters[i].min.i == MISSING)
            caveats |= DARSHAN_BAD_COUNTS;
    return caveats & relevant;
}

int darshan_figures_load(const struct darshan_job *job, struct darshan_figures *figures,
                         struct error *err)
{
    *figures = (struct darshan_figures){ .main_log = darshan_main_log(job) };
    struct loader loader = { figures, .arena = job->req->arena };
    if (darshan_job_each(job, DARSHAN_IO_MODULES, add_log, &loader, err) < 0)
        return -1;

    find_times(job, figures);
    figures->caveats = caveats_of(figures);
    figures->has_posix = loader.intervals.count > 0;
    figures->posix_bytes =
        darshan_add(loader.read[DARSHAN_POSIX].bytes, loader.written[DARSHAN_POSIX].bytes);
    figures->posix_time_s = overlap_combine(loader.intervals.items, loader.intervals.count);
    find_biggest_api(loader.read, &figures->read);
    find_biggest_api(loader.written, &figures->written);
    darshan_biggest_mounts(job, &figures->read, &figures->written);
    return 0;
}

/* The one I/O time. */

struct time_loader {
    struct arena *arena;
    struct darshan_io_time *io;
    VEC(struct run_interval) intervals;
    bool is_unknown;
};

static int add_log_time(void *context, const struct darshan_part *part, struct error *err)
{
    struct time_loader *loader = context;
    struct darshan_io_time own;
    if (darshan_io_time_load(part->log, &own, err) < 0)
        return -1;
    loader->io->read_bytes = darshan_add(loader->io->read_bytes, own.read_bytes);
    loader->io->write_bytes = darshan_add(loader->io->write_bytes, own.write_bytes);
    loader->is_unknown |= isnan(own.time_s);
    *vec_push(loader->arena, &loader->intervals) =
        (struct run_interval){ part->interval.start_s, part->interval.end_s, own.least_time_s };
    return 0;
}

int darshan_job_io_time(const struct darshan_job *job, struct darshan_io_time *io,
                        struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct time_loader loader = { &scratch, io };
    *io = (struct darshan_io_time){ 0 };
    if (darshan_job_each(job, DARSHAN_ALL_LOGS, add_log_time, &loader, err) < 0)
        return -1;
    io->least_time_s = overlap_combine(loader.intervals.items, loader.intervals.count);
    io->time_s = loader.is_unknown ? (double)NAN : io->least_time_s;
    return 0;
}

/* The processes. */

struct process_change {
    int64_t at_s, processes; /* negative when they end */
};

static int earliest_and_ends_first(const void *left, const void *right)
{
    const struct process_change *a = left, *b = right;
    return a->at_s != b->at_s ? COMPARE(a->at_s, b->at_s) : COMPARE(a->processes, b->processes);
}

/* Times are whole seconds, so a program that ends as the next one starts did not run beside it,
 * and one that ends as it starts, or never, counts only by itself. */
int64_t darshan_job_processes(const struct darshan_job *job)
{
    AUTO_ARENA struct arena scratch = { 0 };
    VEC(struct process_change) changes = { 0 };
    int64_t most = MISSING, running = 0;
    for (size_t i = 0; i < job->log_count; i++) {
        const struct catalog_log *log = &job->logs[i];
        most = MAX(most, log->nprocs);
        if (log->nprocs <= 0 || log->start_s == MISSING || log->end_s <= log->start_s)
            continue;
        const int64_t processes = MIN(log->nprocs, INT32_MAX);
        *vec_push(&scratch, &changes) = (struct process_change){ log->start_s, processes };
        *vec_push(&scratch, &changes) = (struct process_change){ log->end_s, -processes };
    }
    vec_sort(&changes, earliest_and_ends_first);
    vec_each(const struct process_change, change, &changes) {
        running += change->processes;
        most = MAX(most, running);
    }
    return most;
}
