#include "demo/darshan_records.h"

#include <math.h>

#define FILE_ALIGNMENT MIB
#define MEMORY_ALIGNMENT 8

static int64_t rank_count(const struct dw_activity *a)
{
    return a->rank == DW_ALL_RANKS ? MAX(a->rank_count, 1) : 1;
}

static int64_t open_count(const struct dw_activity *a)
{
    return MAX(a->opens, 1) * rank_count(a);
}

static int64_t request_count(const struct dw_transfer *t)
{
    return t->bytes ? (t->bytes + t->request_bytes - 1) / t->request_bytes : 0;
}

static int64_t largest_request(const struct dw_transfer *t)
{
    return MIN(t->bytes, t->request_bytes);
}

static int64_t last_byte(const struct dw_transfer *t)
{
    return MAX(t->bytes - 1, 0);
}

static size_t size_bin(int64_t bytes)
{
    static const int64_t upper[DW_SIZE_BINS - 1] = {
        100, KIB, 10 * KIB, 100 * KIB, MIB, 4 * MIB, 10 * MIB, 100 * MIB, GIB,
    };
    size_t bin = 0;
    while (bin < COUNT_OF(upper) && bytes > upper[bin])
        bin++;
    return bin;
}

/* A record has at most four sizes of request, so a slot is always free. */
static void count_access(struct dw_top4 *top, int64_t bytes, int64_t count)
{
    size_t at = 0;
    while (at < 3 && top->counts[at] && top->values[at] != bytes)
        at++;
    count += top->counts[at];
    for (; at > 0 && top->counts[at - 1] < count; at--) {
        top->values[at] = top->values[at - 1];
        top->counts[at] = top->counts[at - 1];
    }
    top->values[at] = bytes;
    top->counts[at] = count;
}

static void count_sizes(const struct dw_transfer *t, int64_t *bins, struct dw_top4 *top)
{
    if (!t->bytes)
        return;
    const int64_t whole = t->bytes / t->request_bytes, rest = t->bytes % t->request_bytes;
    if (whole) {
        bins[size_bin(t->request_bytes)] += whole;
        count_access(top, t->request_bytes, whole);
    }
    if (rest) {
        bins[size_bin(rest)]++;
        count_access(top, rest, 1);
    }
}

/* Back-to-back requests meet a boundary as often as their lowest set bit allows. */
static int64_t misaligned_count(const struct dw_transfer *t)
{
    if (!t->bytes)
        return 0;
    const int64_t period = FILE_ALIGNMENT / MIN(t->request_bytes & -t->request_bytes, MIB);
    const int64_t count = request_count(t);
    return count - (count + period - 1) / period;
}

/* A rank's first request follows nothing. A random one lands further on half the time. */
static int64_t sequential_count(const struct dw_activity *a, const struct dw_transfer *t)
{
    const int64_t count = MAX(request_count(t) - rank_count(a), 0);
    return a->is_random ? count / 2 : count;
}

static int64_t consecutive_count(const struct dw_activity *a, const struct dw_transfer *t)
{
    return a->is_random ? 0 : sequential_count(a, t);
}

static struct dw_extreme_ranks extreme_ranks(const struct dw_activity *a)
{
    if (a->rank != DW_ALL_RANKS)
        return (struct dw_extreme_ranks){ 0 };
    const int64_t share = (a->read.bytes + a->write.bytes) / rank_count(a);
    return (struct dw_extreme_ranks){ 0, share, rank_count(a) - 1, share };
}

static struct dw_rank_spread rank_spread(const struct dw_activity *a)
{
    if (a->rank != DW_ALL_RANKS)
        return (struct dw_rank_spread){ 0 };
    const double ranks = (double)rank_count(a);
    const double usual_s = a->read.busy_s + a->write.busy_s + a->meta_s;
    const double jitter_s = ranks > 1 ? usual_s / 100 : 0;
    return (struct dw_rank_spread){
        .fastest_s = usual_s - jitter_s,
        .slowest_s = usual_s + jitter_s + a->straggler_s,
        .time_variance = (jitter_s * jitter_s / 3) +
                         (a->straggler_s * a->straggler_s * (ranks - 1) / ranks / ranks),
    };
}

static double longest_request_s(const struct dw_activity *a, const struct dw_transfer *t)
{
    if (!t->bytes)
        return 0;
    return fmin(t->busy_s, 6 * t->busy_s * (double)rank_count(a) / (double)request_count(t));
}

static struct dw_timers timers(const struct dw_activity *a)
{
    const double ranks = (double)rank_count(a);
    const double call_s = 0.0005;
    const bool reads_first =
        a->read.bytes && (!a->write.bytes || a->read.start_s < a->write.start_s);
    const double first_s = fmax(reads_first ? a->read.start_s : a->write.start_s, 2 * call_s);
    const double last_s = fmax(first_s, fmax(a->read.end_s, a->write.end_s));
    return (struct dw_timers){
        .open_start_s = first_s - call_s,
        .open_end_s = first_s,
        .read_start_s = a->read.start_s,
        .read_end_s = a->read.end_s,
        .write_start_s = a->write.start_s,
        .write_end_s = a->write.end_s,
        .close_start_s = last_s,
        .close_end_s = last_s + call_s,
        .read_s = a->read.busy_s * ranks,
        .write_s = (a->write.busy_s * ranks) + a->straggler_s,
        .meta_s = a->meta_s * ranks,
        .max_read_s = longest_request_s(a, &a->read),
        .max_write_s = longest_request_s(a, &a->write),
        .spread = rank_spread(a),
    };
}

struct dw_posix dw_posix_of(const struct dw_activity *a)
{
    struct dw_posix r = {
        .id = a->id,
        .rank = a->rank,
        .opens = open_count(a),
        .reads = request_count(&a->read),
        .writes = request_count(&a->write),
        .stats = a->stats * rank_count(a),
        .mmaps = -1,
        .mode = a->write.bytes ? 0644 : 0,
        .bytes_read = a->read.bytes,
        .bytes_written = a->write.bytes,
        .max_byte_read = last_byte(&a->read),
        .max_byte_written = last_byte(&a->write),
        .consec_reads = consecutive_count(a, &a->read),
        .consec_writes = consecutive_count(a, &a->write),
        .seq_reads = sequential_count(a, &a->read),
        .seq_writes = sequential_count(a, &a->write),
        .rw_switches = a->read.bytes && a->write.bytes ? rank_count(a) : 0,
        .mem_alignment = MEMORY_ALIGNMENT,
        .file_not_aligned = misaligned_count(&a->read) + misaligned_count(&a->write),
        .file_alignment = FILE_ALIGNMENT,
        .max_read_time_size = largest_request(&a->read),
        .max_write_time_size = largest_request(&a->write),
        .ranks = extreme_ranks(a),
        .timers = timers(a),
    };
    r.seeks = a->is_random ? r.reads + r.writes : 0;
    count_sizes(&a->read, r.read_sizes, &r.accesses);
    count_sizes(&a->write, r.write_sizes, &r.accesses);
    return r;
}

struct dw_mpiio dw_mpiio_of(const struct dw_activity *a)
{
    enum {
        MODE_CREATE = 1,
        MODE_RDONLY = 2,
        MODE_RDWR = 8
    };
    struct dw_mpiio r = {
        .id = a->id,
        .rank = a->rank,
        .views = a->is_collective ? rank_count(a) : 0,
        .mode = a->write.bytes ? MODE_CREATE | MODE_RDWR : MODE_RDONLY,
        .bytes_read = a->read.bytes,
        .bytes_written = a->write.bytes,
        .rw_switches = a->read.bytes && a->write.bytes ? rank_count(a) : 0,
        .max_read_time_size = largest_request(&a->read),
        .max_write_time_size = largest_request(&a->write),
        .ranks = extreme_ranks(a),
        .timers = timers(a),
    };
    *(a->rank == DW_ALL_RANKS ? &r.coll_opens : &r.indep_opens) = open_count(a);
    *(a->is_collective ? &r.coll_reads : &r.indep_reads) = request_count(&a->read);
    *(a->is_collective ? &r.coll_writes : &r.indep_writes) = request_count(&a->write);
    count_sizes(&a->read, r.read_sizes, &r.accesses);
    count_sizes(&a->write, r.write_sizes, &r.accesses);
    return r;
}

struct dw_stdio dw_stdio_of(const struct dw_activity *a)
{
    const struct dw_timers t = timers(a);
    return (struct dw_stdio){
        .id = a->id,
        .rank = a->rank,
        .opens = open_count(a),
        .reads = request_count(&a->read),
        .writes = request_count(&a->write),
        .bytes_written = a->write.bytes,
        .bytes_read = a->read.bytes,
        .max_byte_read = last_byte(&a->read),
        .max_byte_written = last_byte(&a->write),
        .ranks = extreme_ranks(a),
        .meta_s = t.meta_s,
        .write_s = t.write_s,
        .read_s = t.read_s,
        .open_start_s = t.open_start_s,
        .close_start_s = t.close_start_s,
        .write_start_s = t.write_start_s,
        .read_start_s = t.read_start_s,
        .open_end_s = t.open_end_s,
        .close_end_s = t.close_end_s,
        .write_end_s = t.write_end_s,
        .read_end_s = t.read_end_s,
        .spread = t.spread,
    };
}
