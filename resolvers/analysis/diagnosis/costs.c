#include "resolvers/analysis/diagnosis/costs.h"

#include <math.h>

/* What one process gets from a good file system. No issue is charged for the time that the bytes
 * would take even at this rate. */
#define GOOD_BYTES_PER_S (500.0 * MIB)

/* Making a request takes as long as moving this much; but one that took over a tenth of a second
 * was not slow for being small. */
#define REQUEST_OVERHEAD_BYTES (256.0 * KIB)
#define REQUEST_OVERHEAD_MAX_S 0.1

/* What fixing an issue is taken to save, where the counters allow no better guess. */
#define LIKELY_SAVING 0.5

#define LARGE_REQUEST_BYTES (16.0 * MIB) /* from here on, random or independent access is cheap */
#define BUSY_STRIPE_BYTES_PER_S (50.0 * MIB)
#define SYNCS_PER_WRITE 0.1
#define REREAD_FACTOR 2
#define STRAGGLER_FACTOR 2
#define IMBALANCE_FACTOR 3
#define FEW_RANKS 16
#define FEW_CALLS 16 /* of one rank on one file */

enum {
    BIN_UP_TO_1M = POSIX_SIZE_READ_100K_1M - POSIX_SIZE_READ_0_100,
    BINS = POSIX_SIZE_READ_1G_PLUS - POSIX_SIZE_READ_0_100 + 1,
};

/* A record's reads, or its writes. */
struct direction {
    bool is_write;
    double calls, bytes, time_s;
    double avoidable_s; /* in the job's elapsed time */
    double small;       /* calls of less than 1 MiB */
};

static double counter(const struct weighted_record *r, size_t field)
{
    return (double)MAX(r->record->values[field].i, 0);
}

static struct direction direction_of(const struct weighted_record *r, bool is_write)
{
    struct direction d = {
        .is_write = is_write,
        .calls = fmax((double)(is_write ? r->io.writes : r->io.reads), 0),
        .bytes = (double)(is_write ? r->io.write_bytes : r->io.read_bytes),
        .time_s = is_write ? r->io.write_time_s : r->io.read_time_s,
    };
    d.avoidable_s = r->weight * fmax(d.time_s - (d.bytes / GOOD_BYTES_PER_S), 0);
    return d;
}

static struct io_issue_example file_example(const struct file_totals *file, double cost_s)
{
    return (struct io_issue_example){
        .cost_s = cost_s,
        .rank_cost_s = cost_s,
        .ranks = MAX(file->ranks, file->mpiio_ranks),
        .stripes = file->stripes,
        .has_mpiio = file->mpiio_ranks > 0,
        .is_collective = file_is_collective(file),
        .is_written = file->write_bytes > 0,
        .file_bytes = file->extent,
    };
}

static struct io_issue_example example_of(const struct weighted_record *r, double cost_s)
{
    struct io_issue_example example = file_example(r->file, cost_s);
    if (r->record->rank != DARSHAN_SHARED && r->weight > 0)
        example.rank_cost_s /= r->weight;
    return example;
}

static bool charge(struct io_issue *issue, double count, double bytes,
                   struct io_issue_example example)
{
    issue->cost_s += example.cost_s;
    issue->count += count;
    issue->bytes += bytes;
    if (example.rank_cost_s <= issue->example.rank_cost_s)
        return false;
    issue->example = example;
    return true;
}

/* Darshan's fifth bin takes in requests of exactly 1 MiB, which are not small. The commonest sizes
 * tell them apart, though not by direction; where those are garbled, the mean size still does. */
static double count_small(const struct weighted_record *r, const struct direction *d)
{
    const size_t first = d->is_write ? POSIX_SIZE_WRITE_0_100 : POSIX_SIZE_READ_0_100;
    double below = 0, above = 0, exact = 0;
    for (size_t bin = 0; bin < BINS; bin++)
        if (bin != BIN_UP_TO_1M)
            *(bin < BIN_UP_TO_1M ? &below : &above) += counter(r, first + bin);
    for (size_t i = 0; i < 4; i++)
        if (r->record->values[POSIX_ACCESS1_ACCESS + i].i == MIB)
            exact += counter(r, POSIX_ACCESS1_COUNT + i);

    const double edge = counter(r, first + BIN_UP_TO_1M);
    if (edge == 0 || (above == 0 && d->bytes >= edge * MIB))
        return below;
    const double both = counter(r, POSIX_SIZE_READ_100K_1M) + counter(r, POSIX_SIZE_WRITE_100K_1M);
    return below + (edge * (1 - fmin(exact / both, 1)));
}

/* The commonest size within the fullest of the small bins. Failing that, the mean, if it lies in
 * that bin, or else the bin's upper edge. */
static void find_typical_size(const struct weighted_record *r, const struct direction *d,
                              struct io_issue_example *example)
{
    static const double edges[] = { 0, 100, KIB, 10 * KIB, 100 * KIB, MIB };
    const size_t first = d->is_write ? POSIX_SIZE_WRITE_0_100 : POSIX_SIZE_READ_0_100;
    size_t fullest = 0;
    double most = 0, left = d->small;
    for (size_t bin = 0; bin <= BIN_UP_TO_1M; bin++) {
        const double count = fmin(counter(r, first + bin), left);
        left -= count;
        fullest = count > most ? bin : fullest;
        most = fmax(most, count);
    }
    for (size_t i = 0; i <= 4; i++) {
        const double bytes = i < 4 ? counter(r, POSIX_ACCESS1_ACCESS + i) : d->bytes / d->small;
        const double count = i < 4 ? counter(r, POSIX_ACCESS1_COUNT + i) : most;
        example->request_bytes = bytes;
        if (bytes > edges[fullest] && bytes <= edges[fullest + 1] && bytes < MIB &&
            count >= most / 4)
            return;
    }
    example->request_bytes = edges[fullest + 1];
    example->is_upper_bound = true;
}

static void charge_small(struct fs_profile *fs, const struct weighted_record *r,
                         const struct direction *d)
{
    if (d->small == 0)
        return;
    const double share =
        d->small / (fmax(d->calls, d->small) + (d->bytes / REQUEST_OVERHEAD_BYTES));
    struct io_issue_example example =
        example_of(r, fmin(d->avoidable_s * share, r->weight * d->small * REQUEST_OVERHEAD_MAX_S));
    find_typical_size(r, d, &example);
    example.alternates = counter(r, POSIX_RW_SWITCHES) >= d->small;

    /* No buffer makes the requests to a tiny file large. */
    if (r->file->extent < MIB && d->small <= FEW_CALLS * (double)r->ranks)
        charge(&fs->issues[ISSUE_SMALL_FILES], 0, 0, example);
    else
        charge(&fs->issues[ISSUE_SMALL_READS + d->is_write], d->small, 0, example);
}

/* The first request after an open follows nothing, and a random one lands further on half the
 * time, which Darshan takes for sequential. The order of collective I/O is not the program's. */
static void charge_random(struct fs_profile *fs, const struct weighted_record *r,
                          const struct direction *d)
{
    const double in_order = counter(r, d->is_write ? POSIX_SEQ_WRITES : POSIX_SEQ_READS);
    const double backward = d->calls - in_order - counter(r, POSIX_OPENS);
    if (backward <= 0 || file_is_collective(r->file) || d->bytes / d->calls >= LARGE_REQUEST_BYTES)
        return;
    const double share = fmin(2 * backward / d->calls, 1);
    struct io_issue_example example = example_of(r, d->avoidable_s * share * LIKELY_SAVING);
    example.request_bytes = d->bytes / d->calls;
    charge(&fs->issues[ISSUE_RANDOM_READS + d->is_write], backward, 0, example);
}

/* Writers that share a block contend for its lock. The client's cache absorbs the misalignment of
 * reads and of a file with one writer, and small requests are charged as such. */
static void charge_misaligned(struct fs_profile *fs, const struct weighted_record *r,
                              const struct direction *reads, const struct direction *writes)
{
    const double alignment = counter(r, POSIX_FILE_ALIGNMENT);
    const double large = writes->calls - writes->small;
    const double all_large = large + fmax(reads->calls - reads->small, 0);
    const double off = counter(r, POSIX_FILE_NOT_ALIGNED) - reads->small - writes->small;
    if (r->file->ranks < 2 || alignment == 0 || large <= 0 || off <= 0)
        return;
    const double share = fmin(off / all_large, 1);
    const double in_large =
        1 - (writes->small / (writes->calls + (writes->bytes / REQUEST_OVERHEAD_BYTES)));
    const double request_bytes = writes->bytes / large;
    const double split_share = fmin(2 / (1 + (request_bytes / alignment)), LIKELY_SAVING);
    struct io_issue_example example =
        example_of(r, writes->avoidable_s * in_large * share * split_share);
    example.request_bytes = request_bytes;
    example.alignment_bytes = alignment;
    charge(&fs->issues[ISSUE_MISALIGNED], large * share, 0, example);
}

/* More bytes read than lie below the highest offset. (Fewer would be sparse access.) */
static void charge_rereads(struct fs_profile *fs, const struct weighted_record *r,
                           const struct direction *reads)
{
    const struct file_totals *file = r->file;
    if (reads->bytes == 0 || file->read_extent <= 1 ||
        file->read_bytes < REREAD_FACTOR * file->read_extent)
        return;
    const double share = 1 - (file->read_extent / file->read_bytes);
    struct io_issue_example example = example_of(r, reads->avoidable_s * share);
    example.file_bytes = file->read_extent;
    example.request_bytes = file->read_bytes;
    charge(&fs->issues[ISSUE_REREADS], reads->calls, reads->bytes * share, example);
}

static void charge_syncs(struct fs_profile *fs, const struct weighted_record *r,
                         const struct direction *writes)
{
    const double syncs = counter(r, POSIX_FSYNCS) + counter(r, POSIX_FDSYNCS);
    if (syncs > counter(r, POSIX_OPENS) && syncs >= SYNCS_PER_WRITE * writes->calls)
        charge(&fs->issues[ISSUE_SYNCS], syncs, writes->bytes,
               example_of(r, writes->avoidable_s * LIKELY_SAVING));
}

void costs_of_posix(struct fs_profile *fs, const struct weighted_record *r)
{
    struct direction reads = direction_of(r, false), writes = direction_of(r, true);
    reads.small = count_small(r, &reads);
    writes.small = count_small(r, &writes);
    fs->calls[CALL_READ] += reads.calls;
    fs->calls[CALL_WRITE] += writes.calls;
    fs->calls[CALL_STAT] += counter(r, POSIX_STATS);
    fs->calls[CALL_SEEK] += counter(r, POSIX_SEEKS);

    charge_small(fs, r, &reads);
    charge_small(fs, r, &writes);
    charge_random(fs, r, &reads);
    charge_random(fs, r, &writes);
    charge_misaligned(fs, r, &reads, &writes);
    charge_rereads(fs, r, &reads);
    charge_syncs(fs, r, &writes);
}

void costs_of_stdio(struct fs_profile *fs, const struct weighted_record *r)
{
    const struct direction reads = direction_of(r, false), writes = direction_of(r, true);
    fs->calls[CALL_SEEK] += counter(r, STDIO_SEEKS);
    fs->calls[CALL_FLUSH] += counter(r, STDIO_FLUSHES);
    charge(&fs->issues[ISSUE_STREAMS], reads.calls + writes.calls, reads.bytes + writes.bytes,
           example_of(r, reads.avoidable_s + writes.avoidable_s));
}

static void charge_independent(struct fs_profile *fs, const struct weighted_record *r,
                               bool is_write)
{
    const struct direction d = direction_of(r, is_write);
    const double calls = counter(r, is_write ? MPIIO_INDEP_WRITES : MPIIO_INDEP_READS);
    const bool is_collective =
        is_write ? r->file->writes_collectively : r->file->reads_collectively;
    if (calls == 0 || is_collective || r->file->mpiio_ranks < 2 ||
        d.bytes / calls >= LARGE_REQUEST_BYTES)
        return;
    struct io_issue_example example = example_of(r, d.avoidable_s * LIKELY_SAVING);
    example.request_bytes = d.bytes / calls;
    charge(&fs->issues[ISSUE_INDEPENDENT_READS + is_write], calls, d.bytes, example);
}

void costs_of_mpiio(struct fs_profile *fs, const struct weighted_record *r)
{
    fs->calls[CALL_COLLECTIVE] += counter(r, MPIIO_COLL_READS) + counter(r, MPIIO_COLL_WRITES);
    charge_independent(fs, r, false);
    charge_independent(fs, r, true);
}

/* A rank is slow either for having more to do than the others, or for doing its part slowly.
 * Leaving the I/O to one rank of each node is deliberate, so imbalance needs one rank to move at
 * least 1/FEW_RANKS of the bytes. */
void costs_of_rank_group(struct fs_profile *fs, const struct rank_group *group)
{
    if (group->ranks < 2 || group->bytes <= 0)
        return;
    const double share = fmin(group->slowest_bytes / group->bytes, 1);
    const double fair_share = 1 / (double)group->ranks;
    struct io_issue_example example = { .ranks = group->ranks,
                                        .file_bytes = group->bytes,
                                        .rank = group->slowest_rank,
                                        .rank_s = group->slowest_s,
                                        .rank_share = share };
    if (share >= IMBALANCE_FACTOR * fair_share && share >= 1.0 / FEW_RANKS) {
        example.rank_cost_s = example.cost_s = group->slowest_s * (1 - (fair_share / share));
        charge(&fs->issues[ISSUE_IMBALANCE], 1, group->bytes, example);
        return;
    }
    example.usual_s = group->time_s * fmax(share, 1 / (double)MAX(group->busy_ranks, 1));
    example.rank_cost_s = example.cost_s = group->slowest_s - example.usual_s;
    if (group->slowest_s >= STRAGGLER_FACTOR * example.usual_s)
        charge(&fs->issues[ISSUE_STRAGGLER], 1, group->bytes, example);
}

int64_t advised_stripes_for(double file_bytes, int64_t ranks)
{
    int64_t stripes = ADVISED_MAX_STRIPES;
    while (stripes > 1 && (stripes > ranks || (double)(stripes * GIB) > file_bytes))
        stripes /= 2;
    return stripes;
}

/* Stripes that are nearly idle are not what holds a file back. */
bool costs_of_layout(struct fs_profile *fs, const struct file_totals *file)
{
    const double bytes = file->read_bytes + file->write_bytes;
    if (bytes > 0 && file->extent < MIB) {
        fs->issues[ISSUE_SMALL_FILES].count++;
        fs->issues[ISSUE_SMALL_FILES].bytes += file->extent;
    }
    const struct io_issue_example example = file_example(file, file->slowest_s);
    return file->stripes > 0 &&
           4 * (int64_t)file->stripes <= advised_stripes_for(file->extent, example.ranks) &&
           bytes / file->stripes >= BUSY_STRIPE_BYTES_PER_S * file->slowest_s &&
           charge(&fs->issues[ISSUE_NARROW], 1, bytes, example);
}
