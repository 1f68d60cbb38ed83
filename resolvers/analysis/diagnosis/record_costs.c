/* Turns a record's counters into the workload of model.h, and charges each issue with what mending
 * it alone would remove from that workload. */
#include "resolvers/analysis/diagnosis/costs.h"

#define ADVISED_REQUEST_BYTES (4.0 * MIB)
#define LARGE_REQUEST_BYTES                                                                        \
    (16.0 * MIB)                           /* from here on, collective calls have nothing to merge \
                                            */
#define FAST_RANK_BYTES_PER_S (20.0 * MIB) /* more than ranks get through a few aggregators */
#define READ_THROUGH_BYTES KIB             /* read-ahead does not notice a smaller gap */
#define JUMP_SHARE 0.2                     /* of the requests */
#define RANDOM_SHARE 0.2                   /* of the jumps go backwards */
#define SAME_SIZE_SHARE 0.8
#define LOCAL_CALL_S 20e-6 /* a call that is quicker reached no server */
#define REREAD_FACTOR 2
#define OFTEN 10
#define FEW_CALLS 16 /* of one rank on one file */

/* Darshan's bins of sizes, each named by its upper edge. */
enum {
    BIN_10K = POSIX_SIZE_READ_1K_10K - POSIX_SIZE_READ_0_100,
    BIN_100K,
    BIN_1M,
};

/* A record's reads, or its writes. */
struct direction {
    bool is_write;
    struct io_issue_example example; /* without a cost */
    struct fitted_model model;
    double process_floor_s; /* the part of the model's floor that the processes set */
    double waiting_factor;  /* that is in its times */

    /* The requests that no issue has yet accounted for. */
    double small; /* of under 1 MiB or, from MPI-IO's aggregators, of up to 100 KiB */
    double tiny;  /* of up to 10 KiB */
    double jumps;
    double backward; /* of the jumps */
};

static double counter(const struct weighted_record *r, size_t field)
{
    return (double)MAX(r->record->values[field].i, 0);
}

static void charge(const struct weighted_record *r, enum io_issue_id id, double count, double bytes,
                   struct io_issue_example example, double cost_s)
{
    const bool is_own = r->record->rank != DARSHAN_SHARED && r->weight > 0;
    example.cost_s = cost_s;
    example.rank_cost_s = is_own ? cost_s / r->weight : cost_s;
    file_charge(&r->file, id, count, bytes, &example);
}

/* Requests of 100 KiB and more are promised no better than a good rate, and smaller ones no more
 * than the file's OSTs can give. */
static struct direction direction_of(const struct weighted_record *r, bool is_write, double seek_s,
                                     bool has_tiny_requests)
{
    const struct file_totals *file = r->file.totals;
    const double calls = fmax((double)(is_write ? r->io.writes : r->io.reads), 0);
    const double bytes = (double)(is_write ? r->io.write_bytes : r->io.read_bytes);
    const struct io_issue_example example = file_example(&r->file, is_write, 0);
    const double factor = example.is_collective ? file_waiting_factor(file) : 1;
    double time_s = r->weight * (is_write ? r->io.write_time_s : r->io.read_time_s);
    if (calls > 0)
        time_s += seek_s * calls / ((double)MAX(r->io.reads, 0) + (double)MAX(r->io.writes, 0));

    const double most_bytes_per_s = !has_tiny_requests
                                        ? model_good_bytes_per_s(file_ranks(file), file->stripes)
                                    : file->stripes ? file->stripes * OST_BYTES_PER_S
                                                    : HUGE_VAL;
    const double busy_share = fmin(file_bytes_moved(file) / most_bytes_per_s / file->slowest_s, 1);
    const double process_floor_s = factor * r->weight * bytes / PROCESS_BYTES_PER_S;
    struct direction d = {
        is_write,
        example,
        { { bytes, calls }, factor * time_s, fmax(process_floor_s, factor * time_s * busy_share) },
        process_floor_s,
        factor,
    };
    d.example.request_bytes = calls > 0 ? bytes / calls : 0;
    return d;
}

/* POSIX. */

static double count_up_to(const struct weighted_record *r, bool is_write, size_t last_bin)
{
    double count = 0;
    for (size_t bin = 0; bin <= last_bin; bin++)
        count += counter(r, (is_write ? POSIX_SIZE_WRITE_0_100 : POSIX_SIZE_READ_0_100) + bin);
    return count;
}

/* Darshan's fifth bin takes in requests of exactly 1 MiB, which are not small. The commonest sizes
 * tell them apart, though not by direction; where those are garbled, the mean size still does. */
static double count_small(const struct weighted_record *r, const struct direction *d)
{
    const double below = count_up_to(r, d->is_write, BIN_100K);
    const double edge = count_up_to(r, d->is_write, BIN_1M) - below;
    const double above = count_up_to(r, d->is_write, DARSHAN_SIZE_BIN_COUNT - 1) - below - edge;
    if (edge == 0 || d->example.is_aggregated || (above == 0 && d->model.all.bytes >= edge * MIB))
        return below;

    double exact = 0;
    for (size_t i = 0; i < 4; i++)
        if (r->record->values[POSIX_ACCESS1_ACCESS + i].i == MIB)
            exact += counter(r, POSIX_ACCESS1_COUNT + i);
    const double both = counter(r, POSIX_SIZE_READ_100K_1M) + counter(r, POSIX_SIZE_WRITE_100K_1M);
    return below + (edge * (1 - fmin(exact / both, 1)));
}

/* The commonest size within the fullest of the small bins. Failing that, the mean, if it lies in
 * that bin, or else the bin's upper edge. */
static struct io_issue_example small_example(const struct weighted_record *r,
                                             const struct direction *d)
{
    static const double edges[] = { 0, 100, KIB, 10 * KIB, 100 * KIB, MIB };
    const size_t first = d->is_write ? POSIX_SIZE_WRITE_0_100 : POSIX_SIZE_READ_0_100;
    struct io_issue_example example = d->example;
    size_t fullest = 0;
    double most = 0, left = d->small;
    for (size_t bin = 0; bin <= BIN_1M; bin++) {
        const double count = fmin(counter(r, first + bin), left);
        left -= count;
        fullest = count > most ? bin : fullest;
        most = fmax(most, count);
    }
    for (size_t i = 0; i <= 4; i++) {
        const double bytes =
            i < 4 ? counter(r, POSIX_ACCESS1_ACCESS + i) : d->model.all.bytes / d->small;
        const double count = i < 4 ? counter(r, POSIX_ACCESS1_COUNT + i) : most;
        example.request_bytes = bytes;
        if (bytes > edges[fullest] && bytes <= edges[fullest + 1] && bytes < MIB &&
            count >= most / 4)
            return example;
    }
    example.request_bytes = edges[fullest + 1];
    example.is_upper_bound = true;
    return example;
}

/* The first request after an open follows nothing. A file of under 1 MiB is cached whole, and a
 * buffer also covers a jump that comes only now and then. */
static void count_jumps(const struct weighted_record *r, struct direction *d)
{
    const double later = d->model.all.calls - counter(r, POSIX_OPENS);
    const double adjacent = counter(r, d->is_write ? POSIX_CONSEC_WRITES : POSIX_CONSEC_READS);
    const double forward = counter(r, d->is_write ? POSIX_SEQ_WRITES : POSIX_SEQ_READS);
    if (r->file.totals->extent < MIB || later - adjacent <= JUMP_SHARE * d->model.all.calls)
        return;
    d->jumps = later - adjacent;
    d->backward = fmin(fmax(later - forward, 0), d->jumps);

    const double gap = counter(r, POSIX_STRIDE1_STRIDE), gaps = counter(r, POSIX_STRIDE1_COUNT);
    if (OFTEN * gaps >= d->jumps)
        d->example.gap_bytes = gap;
    if (!d->is_write && gap > 0 && gap < READ_THROUGH_BYTES)
        d->jumps = fmax(d->jumps - gaps, d->backward);
    d->model.all.jumps = d->jumps;
}

static struct direction posix_direction(const struct weighted_record *r, bool is_write,
                                        double seek_s)
{
    const double calls = (double)(is_write ? r->io.writes : r->io.reads);
    struct direction d =
        direction_of(r, is_write, seek_s, 2 * count_up_to(r, is_write, BIN_100K) > calls);
    d.small = fmin(count_small(r, &d), d.model.all.calls);
    d.tiny = fmin(count_up_to(r, is_write, BIN_10K), d.small);
    count_jumps(r, &d);
    return d;
}

/* Takes that many requests, the smallest first, from those that other issues may claim. */
static struct workload take_requests(struct direction *d, double calls)
{
    const double jumps = fmin(calls, d->jumps);
    d->backward -= d->jumps > 0 ? d->backward * jumps / d->jumps : 0;
    d->jumps -= jumps;
    d->small = fmax(d->small - calls, 0);
    d->tiny = fmax(d->tiny - calls, 0);
    return (struct workload){ .calls = calls, .jumps = jumps };
}

/* To write pieces that have gaps between them, a library reads the whole range, fills in the pieces
 * and writes it all back. Each such read is two switches between reading and writing. Without
 * MPI-IO to say what the program asked for, nearly every request must be one of a pair. */
static double charge_read_modify_write(const struct weighted_record *r, struct direction *reads,
                                       const struct direction *writes)
{
    const struct file_totals *file = r->file.totals;
    const double asked_bytes = file_has_mpiio(file) ? file->details->mpiio_bytes[1] : 0;
    const double own_switches =
        asked_bytes > 0 ? file->details->mpiio_switches * (double)r->ranks / file->ranks : 0;
    const double pairs = fmin(ceil((counter(r, POSIX_RW_SWITCHES) - own_switches) / 2),
                              fmin(reads->model.all.calls, writes->model.all.calls));
    const bool is_sieved = asked_bytes > 0 || (layer_is_hdf5(file->layer) && pairs > FEW_CALLS &&
                                               pairs >= SAME_SIZE_SHARE * writes->model.all.calls);
    if (pairs <= 0 || !is_sieved)
        return 0;

    struct workload read = take_requests(reads, pairs);
    read.bytes = fmin(pairs * writes->example.request_bytes, reads->model.all.bytes);
    struct workload gaps = { 0 };
    if (asked_bytes > 0 && file->write_bytes > asked_bytes) {
        const double share = 1 - (asked_bytes / file->write_bytes);
        const struct workload *all = &writes->model.all;
        gaps = (struct workload){ share * all->bytes, share * all->calls, share * writes->jumps };
    }

    /* The floors are for bytes that must be moved, which these need not be. The program waits for
     * the reads as it does for its writes. */
    const double read_s = reads->model.time_s * writes->waiting_factor / reads->waiting_factor;
    const double cost_s =
        model_saving_s(&(struct fitted_model){ reads->model.all, read_s }, read) +
        model_saving_s(&(struct fitted_model){ writes->model.all, writes->model.time_s }, gaps);
    struct io_issue_example example = writes->example;
    example.asked_bytes = asked_bytes;
    example.moved_bytes = file->write_bytes;
    charge(r, ISSUE_READ_MODIFY_WRITE, pairs, read.bytes, example, cost_s);
    return cost_s;
}

/* HDF5's headers, heaps and tree nodes are tiny and of many sizes, while the pieces of a dataset
 * are mostly of one. Where the log counts the calls on datasets, they must also be too few to be
 * these. */
static double charge_hdf5_metadata(const struct weighted_record *r, struct direction *d)
{
    const struct file_totals *file = r->file.totals;
    const double dataset_calls =
        file->details ? file->details->dataset_calls * (double)r->ranks / file->ranks : 0;
    double commonest = 0;
    for (size_t i = 0; i < 4; i++)
        if (counter(r, POSIX_ACCESS1_ACCESS + i) <= 10 * KIB)
            commonest = fmax(commonest, counter(r, POSIX_ACCESS1_COUNT + i));
    if (!layer_is_hdf5(file->layer) || commonest == 0 || commonest >= SAME_SIZE_SHARE * d->tiny ||
        d->tiny < 2 * dataset_calls)
        return 0;

    const struct io_issue_example example = small_example(r, d);
    const struct workload metadata = take_requests(d, d->tiny);
    const double cost_s = model_saving_s(&d->model, metadata);
    charge(r, ISSUE_HDF5_READS + d->is_write, metadata.calls, 0, example, cost_s);
    return cost_s;
}

/* A random request lands further on half the time. Large requests and those of MPI-IO's aggregators
 * skip over each other's parts by design, and the order of an aggregator's is not the program's. */
static struct workload charge_order(const struct weighted_record *r, const struct direction *d)
{
    const bool is_random = d->backward >= RANDOM_SHARE * d->jumps && !d->example.is_aggregated;
    const struct workload removed = { .jumps = is_random ? d->jumps : fmin(d->jumps, d->small) };
    if (removed.jumps == 0)
        return removed;
    const double cost_s = model_saving_s(&d->model, removed);
    if (is_random)
        charge(r, ISSUE_RANDOM_READS + d->is_write, d->backward, 0, d->example, cost_s);
    else
        charge(r, ISSUE_STRIDED_READS + d->is_write, removed.jumps, 0, small_example(r, d), cost_s);
    return removed;
}

/* A buffer merges calls, and with them the syncs that follow each. It leaves the jumps. */
static struct workload charge_small(const struct weighted_record *r, const struct direction *d)
{
    if (d->small == 0)
        return (struct workload){ 0 };
    const struct io_issue_example example = small_example(r, d);
    const double merged =
        fmax(d->small * example.request_bytes / ADVISED_REQUEST_BYTES, (double)r->ranks);
    struct workload removed = { .calls = fmax(d->small - merged, 0) };
    removed.syncs = fmax(d->model.all.syncs - (d->model.all.calls - removed.calls), 0);
    charge(r, ISSUE_SMALL_READS + d->is_write, d->small, 0, example,
           model_saving_s(&d->model, removed));
    return removed;
}

/* Returns what mending all the issues of the requests' size and order would save. */
static double charge_requests(const struct weighted_record *r, struct direction *d)
{
    if (d->model.all.calls == 0)
        return 0;
    const double metadata_s = charge_hdf5_metadata(r, d);
    struct workload removed = charge_small(r, d);
    removed.jumps = charge_order(r, d).jumps;
    return metadata_s + model_saving_s(&d->model, removed);
}

/* The client's cache absorbs the misalignment of reads and of a file with one writer, and that of
 * small requests is a part of their smallness. */
static double count_misaligned(const struct weighted_record *r, const struct direction *reads,
                               const struct direction *writes)
{
    const double off = counter(r, POSIX_FILE_NOT_ALIGNED);
    const double small = reads->small + writes->small;
    const double calls = reads->model.all.calls + writes->model.all.calls;
    r->file.fs->calls[CALL_UNALIGNED_WRITE] +=
        calls > 0 ? off * writes->model.all.calls / calls : 0;
    if (r->file.totals->ranks < 2 || counter(r, POSIX_FILE_ALIGNMENT) == 0 || off <= small ||
        calls <= small)
        return 0;
    return (writes->model.all.calls - writes->small) * fmin((off - small) / (calls - small), 1);
}

/* Writers that share a block wait for its lock, at both ends of a request. */
static struct workload misalignment_of(double writes)
{
    return (struct workload){ .jumps = 2 * writes };
}

static void charge_misaligned(const struct weighted_record *r, const struct direction *writes,
                              double count)
{
    struct io_issue_example example = writes->example;
    example.request_bytes = writes->model.all.bytes / (writes->model.all.calls - writes->small);
    example.alignment_bytes = counter(r, POSIX_FILE_ALIGNMENT);
    charge(r, ISSUE_MISALIGNED, count, 0, example,
           model_saving_s(&writes->model, misalignment_of(count)));
}

/* Only reads beyond both the file's size and what was written to it can be repeats. What MPI-IO
 * reads around the program's pieces is none. */
static void charge_rereads(const struct weighted_record *r, const struct direction *reads)
{
    const struct file_totals *file = r->file.totals;
    const double fresh_bytes = fmax(file->read_extent, file->write_bytes);
    const double read_bytes = file_has_mpiio(file)
                                  ? fmin(file->read_bytes, file->details->mpiio_bytes[0])
                                  : file->read_bytes;
    const struct workload *all = &reads->model.all;
    if (all->bytes == 0 || file->read_extent <= 1 || read_bytes < REREAD_FACTOR * fresh_bytes)
        return;
    const double share = 1 - (fresh_bytes / read_bytes);
    const struct workload repeats = { share * all->bytes, share * all->calls, share * all->jumps };
    struct io_issue_example example = reads->example;
    example.asked_bytes = fresh_bytes;
    example.moved_bytes = read_bytes;
    charge(
        r, ISSUE_REREADS, all->calls, repeats.bytes, example,
        model_saving_s(&(struct fitted_model){ *all, reads->model.time_s, reads->process_floor_s },
                       repeats));
}

/* One sync for each time that the file is opened is what a checkpoint needs. */
static void charge_syncs(const struct weighted_record *r, const struct direction *writes)
{
    const struct workload extra = { .syncs = writes->model.all.syncs - counter(r, POSIX_OPENS) };
    if (extra.syncs > 0)
        charge(r, ISSUE_SYNCS, writes->model.all.syncs, writes->model.all.bytes, writes->example,
               model_saving_s(&writes->model, extra));
}

static void costs_of_posix(const struct weighted_record *r, double seek_s)
{
    struct direction reads = posix_direction(r, false, seek_s),
                     writes = posix_direction(r, true, seek_s);
    const double misaligned = count_misaligned(r, &reads, &writes);
    writes.model.all.jumps += misalignment_of(misaligned).jumps;
    writes.model.all.syncs = counter(r, POSIX_FSYNCS) + counter(r, POSIX_FDSYNCS);
    if (misaligned > 0)
        charge_misaligned(r, &writes, misaligned);
    charge_syncs(r, &writes);
    charge_rereads(r, &reads);

    double requests_s = charge_read_modify_write(r, &reads, &writes);
    requests_s += charge_requests(r, &reads);
    requests_s += charge_requests(r, &writes);
    if (r->file.totals->details)
        r->file.totals->details->requests_s += requests_s;
}

/* STDIO. A seek empties the stream's buffer, and so does a flush. */

static void costs_of_stream(const struct weighted_record *r, bool is_write, double seek_s)
{
    const double calls = (double)(is_write ? r->io.writes : r->io.reads);
    const double bytes = (double)(is_write ? r->io.write_bytes : r->io.read_bytes);
    if (calls <= 0)
        return;
    struct direction d = direction_of(r, is_write, seek_s, bytes < calls * 100 * KIB);
    d.model.all.calls +=
        fmin(counter(r, STDIO_SEEKS), calls) + (is_write ? counter(r, STDIO_FLUSHES) : 0);
    const double merged = fmax(bytes / ADVISED_REQUEST_BYTES, (double)r->ranks);
    const struct workload removed = { .calls = fmax(d.model.all.calls - merged, 0) };
    charge(r, ISSUE_STREAM_READS + is_write, calls, bytes, d.example,
           model_saving_s(&d.model, removed));
}

/* Any record below MPI-IO. */

/* Darshan times seeks as metadata, but they are a part of the requests that follow them. Returns
 * whether they are what that timer holds. */
static bool has_only_seeks(const struct weighted_record *r, double seeks, double stats)
{
    return seeks > OFTEN * ((double)r->io.opens + stats) && (r->io.reads > 0 || r->io.writes > 0) &&
           (r->record->module == DARSHAN_STDIO || r->io.meta_time_s < LOCAL_CALL_S * seeks);
}

/* No buffer makes the requests to a tiny file large, and only packing it saves its open. */
static bool is_small_file(const struct weighted_record *r)
{
    const struct file_totals *file = r->file.totals;
    return r->record->module != DARSHAN_DFS && file->extent < MIB && file_bytes_moved(file) > 0 &&
           (double)r->io.reads + (double)r->io.writes <= FEW_CALLS * (double)r->ranks;
}

void costs_of_system_record(const struct weighted_record *r)
{
    struct fs_profile *fs = r->file.fs;
    const bool is_posix = r->record->module == DARSHAN_POSIX;
    const bool is_stream = r->record->module == DARSHAN_STDIO;
    const struct io_issue_example example = file_example(&r->file, false, 0);
    const double bytes = (double)r->io.read_bytes + (double)r->io.write_bytes;
    if (r->file.totals->is_import) {
        charge(r, ISSUE_IMPORTS, 0, bytes, example, weighted_s(r));
        return;
    }

    const double stats = is_posix ? counter(r, POSIX_STATS) : 0;
    const double seeks = is_posix    ? counter(r, POSIX_SEEKS)
                         : is_stream ? counter(r, STDIO_SEEKS)
                                     : 0;
    const double meta_s = r->meta_weight * r->io.meta_time_s;
    const double seek_s = has_only_seeks(r, seeks, stats) ? meta_s : 0;
    fs->calls[CALL_OPEN] += (double)r->io.opens;
    fs->calls[CALL_FIRST_OPEN] += (double)r->ranks;
    fs->calls[CALL_STAT] += stats;
    if (seek_s == 0) {
        fs->calls[CALL_SEEK] += seeks;
        fs->summed_meta_s += r->io.meta_time_s;
        charge(r, ISSUE_METADATA, 0, 0, example, meta_s);
    }
    if (is_posix) {
        fs->calls[CALL_READ] += (double)r->io.reads;
        fs->calls[CALL_WRITE] += (double)r->io.writes;
    } else if (is_stream) {
        fs->calls[CALL_STREAM_SEEK] += seeks;
        fs->calls[CALL_FLUSH] += counter(r, STDIO_FLUSHES);
    }

    if (is_small_file(r)) {
        charge(r, ISSUE_SMALL_FILES, 0, 0, example,
               fmax(weighted_s(r) - (r->weight * bytes / PROCESS_BYTES_PER_S), 0));
    } else if (is_posix) {
        costs_of_posix(r, seek_s);
    } else if (is_stream) {
        costs_of_stream(r, false, seek_s);
        costs_of_stream(r, true, seek_s);
    }
}

/* MPI-IO. Collective calls can be slower than independent ones, so this is only the most that they
 * could save: the time beyond a good rate. */

static void charge_independent(const struct weighted_record *r, bool is_write)
{
    const struct file_details *file = r->file.totals->details;
    const double calls = counter(r, is_write ? MPIIO_INDEP_WRITES : MPIIO_INDEP_READS);
    const double bytes = (double)(is_write ? r->io.write_bytes : r->io.read_bytes);
    if (calls == 0 || file->collective_calls[is_write] > 0 || file->mpiio_ranks < 2 ||
        bytes / calls >= LARGE_REQUEST_BYTES)
        return;
    const double good_bytes_per_s =
        fmin(model_good_bytes_per_s(file->mpiio_ranks, r->file.totals->stripes),
             file->mpiio_ranks * FAST_RANK_BYTES_PER_S);
    const double good_s = (file->mpiio_bytes[0] + file->mpiio_bytes[1]) / good_bytes_per_s;
    const double time_s = r->weight * (is_write ? r->io.write_time_s : r->io.read_time_s);
    charge(r, ISSUE_INDEPENDENT_READS + is_write, calls, bytes, file_example(&r->file, is_write, 0),
           time_s * (1 - fmin(good_s / file->mpiio_slowest_s, 1)));
}

void costs_of_mpiio_record(const struct weighted_record *r)
{
    r->file.fs->calls[CALL_MPIIO] += (double)r->io.reads + (double)r->io.writes;
    r->file.fs->calls[CALL_COLLECTIVE] +=
        counter(r, MPIIO_COLL_READS) + counter(r, MPIIO_COLL_WRITES);
    charge_independent(r, false);
    charge_independent(r, true);
}
