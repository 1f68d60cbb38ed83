/* The issues that take all of a file's records, or all of a group's ranks, to see. */
#include "resolvers/analysis/diagnosis/costs.h"

#define AGGREGATED_SHARE 0.75 /* of the ranks, or fewer, make all the requests */
#define MAX_WAITING_FACTOR 4
#define BUSY_STRIPE_BYTES_PER_S (10.0 * MIB)
#define STRAGGLER_FACTOR 2
#define IMBALANCE_FACTOR 3
#define FEW_RANKS 16

/* Among how many ranks the bytes below MPI-IO are spread: n if n have equal parts. */
static double busy_ranks(const struct file_totals *file)
{
    const double bytes = file_bytes_moved(file), squares = file->details->squared_bytes;
    return squares > 0 ? fmax(bytes * bytes / squares, 1) : 1;
}

struct io_issue_example file_example(const struct priced_file *file, bool is_write, double cost_s)
{
    const struct file_totals *totals = file->totals;
    const struct file_details *details = totals->details;
    const bool is_collective =
        details && details->collective_calls[is_write] > details->independent_calls[is_write];
    return (struct io_issue_example){
        .cost_s = cost_s,
        .rank_cost_s = cost_s,
        .name = file->name,
        .ranks = file_ranks(totals),
        .stripes = totals->stripes,
        .file_bytes = fmin(totals->extent, file_bytes_moved(totals)), /* it may be sparse */
        .layer = totals->layer,
        .has_mpiio = file_has_mpiio(totals),
        .is_written = totals->write_bytes > 0,
        .is_collective = is_collective,
        .is_aggregated =
            is_collective && busy_ranks(totals) <= AGGREGATED_SHARE * details->mpiio_ranks,
    };
}

static void add_to_issue(struct io_issue *issue, double count, double bytes,
                         const struct io_issue_example *example)
{
    if (example->rank_cost_s > issue->example.rank_cost_s || issue->example.ranks == 0)
        issue->example = *example;
    issue->cost_s += example->cost_s;
    issue->count += count;
    issue->bytes += bytes;
}

void file_charge(const struct priced_file *file, enum io_issue_id id, double count, double bytes,
                 const struct io_issue_example *example)
{
    struct io_issue *issue = &file->fs->issues[id];
    struct file_details *details = file->totals->details;
    add_to_issue(issue, count, bytes, example);
    if (details)
        details->costs_s[id] += (float)example->cost_s;
    costly_files_offer(&issue->files, file->name,
                       details ? (double)details->costs_s[id] : example->cost_s);
}

/* Collective I/O first sends the data to its aggregators, which takes time however well it is
 * tuned. */
static double exchange_s(const struct file_totals *file)
{
    const double bytes = file->details->mpiio_bytes[0] + file->details->mpiio_bytes[1];
    return file_has_collectives(file) ? bytes / busy_ranks(file) / PROCESS_BYTES_PER_S : 0;
}

/* It goes in rounds, each of which waits for its slowest aggregator. So the wait shrinks with the
 * file system's time, unless it is so much longer that it must have another cause. */
double file_waiting_factor(const struct file_totals *file)
{
    if (!file_has_collectives(file) || file->details->has_lost_posix || file->slowest_s == 0)
        return 1;
    const double factor = (file->details->mpiio_slowest_s - exchange_s(file)) / file->slowest_s;
    return fmin(fmax(factor, 1), MAX_WAITING_FACTOR);
}

static void charge_waiting(const struct priced_file *file)
{
    const struct file_totals *totals = file->totals;
    const struct file_details *details = totals->details;
    const double waiting_s = details->mpiio_slowest_s - totals->slowest_s - exchange_s(totals);
    if (waiting_s <= 0 || totals->slowest_s == 0 || details->has_lost_posix)
        return;
    struct io_issue_example example = file_example(
        file, totals->write_bytes > 0, details->mpiio_s * waiting_s / details->mpiio_slowest_s);
    example.rank_s = details->mpiio_slowest_s;
    example.usual_s = totals->slowest_s;
    file_charge(file, file_has_collectives(totals) ? ISSUE_COLLECTIVE_WAIT : ISSUE_INDEPENDENT_WAIT,
                1, 0, &example);
}

/* The stripes set the time that better requests would leave. They do not hold a file back if they
 * are nearly idle, or if enough files like it are in use at once to keep many OSTs busy. */
static void charge_narrow(const struct priced_file *file, size_t mount_size)
{
    const struct file_totals *totals = file->totals;
    const struct file_details *details = totals->details;
    const double elapsed_s = fmax(details->mpiio_s, details->lower_s);
    const double slowest_s = fmax(details->mpiio_slowest_s, totals->slowest_s);
    if (totals->stripes == 0 || elapsed_s == 0)
        return;
    struct io_issue_example example =
        file_example(file, totals->write_bytes > 0, fmax(elapsed_s - details->requests_s, 0));
    example.mount_size = mount_size;
    const double at_once = fmax(slowest_s / elapsed_s, 1);
    const double left_s = totals->slowest_s * example.cost_s / elapsed_s;
    if (4 * (int64_t)totals->stripes <= model_advised_stripes(example.file_bytes, example.ranks) &&
        4 * totals->stripes * round(at_once) <= ADVISED_MAX_STRIPES &&
        file_bytes_moved(totals) / totals->stripes >= BUSY_STRIPE_BYTES_PER_S * left_s)
        file_charge(file, ISSUE_NARROW, 1, file_bytes_moved(totals), &example);
}

void costs_of_file(const struct priced_file *file, size_t mount_size)
{
    charge_waiting(file);
    charge_narrow(file, mount_size);
}

static void charge_group(struct io_issue *issue, const struct rank_group *group,
                         const struct io_issue_example *example)
{
    add_to_issue(issue, 1, group->bytes, example);
    costly_files_merge(NULL, &issue->files, &group->files, NULL);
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
        charge_group(&fs->issues[ISSUE_IMBALANCE], group, &example);
        return;
    }
    example.usual_s = group->time_s * fmax(share, 1 / (double)MAX(group->busy_ranks, 1));
    example.rank_cost_s = example.cost_s = group->slowest_s - example.usual_s;
    if (group->slowest_s >= STRAGGLER_FACTOR * example.usual_s)
        charge_group(&fs->issues[ISSUE_STRAGGLER], group, &example);
}
