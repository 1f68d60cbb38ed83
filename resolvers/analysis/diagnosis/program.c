/* The checks of what the program itself does. */
#include "resolvers/analysis/diagnosis/checks.h"
#include "resolvers/analysis/diagnosis/costs.h"

#include <inttypes.h>

#define SMALL_SHARE 0.1
#define RANDOM_SHARE 0.2
#define METADATA_SHARE 0.2 /* of the I/O time */
#define MPIIO_SHARE 0.4
#define SLOW_CALL_S 0.01
#define OFTEN 10 /* times for each rank and file */

/* Without a log. */
#define SMALL_RPC_BYTES (64.0 * KIB)
#define BUSY_CALLS_PER_S 1000

/* Of a habit that has reads and writes, the side that cost more, with the cost of both. */
struct side {
    const struct io_issue *habit;
    bool is_write;
    const char *noun;
    double calls;
};

static struct side worse_side(struct check_run *t, enum io_issue_id reads)
{
    const struct io_issue *pair = &t->habits->habits[reads];
    const bool is_write = pair[1].cost_s > pair[0].cost_s;
    t->finding.cost_s = pair[0].cost_s + pair[1].cost_s;
    return (struct side){ &pair[is_write], is_write, is_write ? "writes" : "reads",
                          fmax(t->habits->calls[CALL_READ + is_write], pair[is_write].count) };
}

static bool has_module(const struct check_run *t, enum darshan_module module)
{
    return t->input->profile->modules & DARSHAN_BIT(module);
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static const char *collective_call(const struct check_run *t, bool is_write)
{
    if (has_module(t, DARSHAN_H5F) || has_module(t, DARSHAN_H5D))
        return "H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE);";
    if (has_module(t, DARSHAN_PNETCDF_FILE))
        return say(t, "ncmpi_%s_vara_all(...);", is_write ? "put" : "get");
    return say(t, "MPI_File_%s_at_all(...);", is_write ? "write" : "read");
}

static void advise_larger_requests(struct check_run *t, struct side side)
{
    const struct io_issue_example *example = &side.habit->example;
    if (example->has_mpiio && example->alternates && !side.is_write) {
        t->finding.remedy = "They alternate with writes, as when MPI-IO reads around the gaps in "
                            "what it writes. Leave no gaps, or turn that off:";
        t->finding.command = "MPI_Info_set(info, \"romio_ds_write\", \"disable\");";
    } else if (example->is_collective) {
        t->finding.remedy = "MPI-IO passed them on without merging them. Make every call on the "
                            "file collective, and turn collective buffering on:";
        t->finding.command = say(t, "MPI_Info_set(info, \"romio_cb_%s\", \"enable\");",
                                 side.is_write ? "write" : "read");
    } else if (example->has_mpiio && example->ranks > 1) {
        t->finding.remedy = "Use collective calls, which merge the ranks' pieces:";
        t->finding.command = collective_call(t, side.is_write);
    } else {
        const char *batch = !example->is_upper_bound
                                ? say(t, ", in place of about %s of these",
                                      human_tally(4 * MIB / example->request_bytes).text)
                                : "";
        t->finding.remedy =
            side.is_write
                ? say(t, "Gather the data in memory and write 4 MiB at a time%s.", batch)
                : say(t, "Read 4 MiB at a time%s, and take the pieces from memory.", batch);
    }
}

static enum outcome small_requests(struct check_run *t)
{
    const struct side side = worse_side(t, ISSUE_SMALL_READS);
    const struct io_issue *small = side.habit;
    if (small->count < MANY_CALLS || small->count < SMALL_SHARE * side.calls)
        return CHECK_PASSED;
    const double bytes = small->example.request_bytes;
    t->finding.title = say(t, "Small %s", side.noun);
    t->finding.evidence =
        say(t, "%s %s (%.0f%% of all) were under 1 MiB, typically %s%s.",
            human_tally(small->count).text, side.noun, 100 * small->count / side.calls,
            small->example.is_upper_bound ? "up to " : "", human_bytes(round(bytes)).text);
    advise_larger_requests(t, side);
    check_run_name(t, "direction", side.noun);
    check_run_figure(t, "requests", round(small->count));
    check_run_figure(t, "requests_pct", 100 * small->count / side.calls);
    check_run_figure(t, "request_bytes", round(bytes));
    return CHECK_FOUND;
}

static enum outcome small_files(struct check_run *t)
{
    const struct io_issue *small = &t->habits->habits[ISSUE_SMALL_FILES];
    if (small->count < MANY_CALLS)
        return CHECK_PASSED;
    const double mean_bytes = round(small->bytes / small->count);
    t->finding.title = "Many small files";
    t->finding.cost_s = small->cost_s;
    t->finding.evidence = say(t, "%s files were under 1 MiB, %s on average.",
                              human_tally(small->count).text, human_bytes(mean_bytes).text);
    t->finding.remedy = say(t,
                            "Pack their %s into a few large files (HDF5, tar or SquashFS), or "
                            "keep them on a node's own disk.",
                            human_bytes(small->bytes).text);
    check_run_figure(t, "files", small->count);
    check_run_figure(t, "file_bytes", mean_bytes);
    return CHECK_FOUND;
}

static enum outcome random_access(struct check_run *t)
{
    const struct side side = worse_side(t, ISSUE_RANDOM_READS);
    const struct io_issue *random = side.habit;
    if (random->count < MANY_CALLS || random->count < RANDOM_SHARE * side.calls)
        return CHECK_PASSED;
    t->finding.title = say(t, "Random %s", side.noun);
    t->finding.evidence = say(
        t, "%s %s (%.0f%% of all, about %s each) jumped backwards in the file, which defeats %s.",
        human_tally(random->count).text, side.noun, 100 * random->count / side.calls,
        human_bytes(round(random->example.request_bytes)).text,
        side.is_write ? "the merging of writes" : "read-ahead");
    t->finding.remedy = side.is_write
                            ? "Sort the pieces by offset in memory, and write them in that order."
                            : "Read in order of offset. If the order must be random, read blocks "
                              "of 64 MiB and shuffle within them in memory.";
    check_run_name(t, "direction", side.noun);
    check_run_figure(t, "requests", random->count);
    check_run_figure(t, "requests_pct", 100 * random->count / side.calls);
    return CHECK_FOUND;
}

static enum outcome misaligned_writes(struct check_run *t)
{
    const struct io_issue *off = &t->habits->habits[ISSUE_MISALIGNED];
    if (off->count < MANY_CALLS)
        return CHECK_PASSED;
    const double block = off->example.alignment_bytes, bytes = round(off->example.request_bytes);
    t->finding.title = "Misaligned writes";
    t->finding.cost_s = off->cost_s;
    t->finding.evidence =
        say(t,
            "%s writes of about %s to a shared file did not start on a %s "
            "boundary, so processes contend for the blocks between them.",
            human_tally(off->count).text, human_bytes(bytes).text, human_bytes(block).text);
    if (has_module(t, DARSHAN_H5F) || has_module(t, DARSHAN_H5D)) {
        t->finding.remedy = "Have HDF5 start large objects on a boundary:";
        t->finding.command = say(t, "H5Pset_alignment(fapl, %.0f, %.0f);", block / 2, block);
    } else if (off->example.has_mpiio) {
        t->finding.remedy = "Write collectively, and tell MPI-IO where the boundaries are:";
        t->finding.command = say(t, "MPI_Info_set(info, \"striping_unit\", \"%.0f\");", block);
    } else {
        t->finding.remedy = say(t,
                                "Make every offset and length a multiple of %.0f bytes: pad the "
                                "header, and write %s at a time.",
                                block, human_bytes(fmax(round(bytes / block), 1) * block).text);
    }
    check_run_figure(t, "requests", round(off->count));
    check_run_figure(t, "request_bytes", bytes);
    check_run_figure(t, "alignment_bytes", block);
    return CHECK_FOUND;
}

static enum outcome repeated_reads(struct check_run *t)
{
    const struct io_issue *again = &t->habits->habits[ISSUE_REREADS];
    const struct io_issue_example *file = &again->example;
    if (again->cost_s == 0)
        return CHECK_PASSED;
    const double times = file->request_bytes / file->file_bytes;
    t->finding.title = "The same data read again";
    t->finding.cost_s = again->cost_s;
    t->finding.evidence = say(t, "%s had been read before. One file's %s were read %s times over.",
                              human_bytes(round(again->bytes)).text,
                              human_bytes(file->file_bytes).text, human_tally(times).text);
    t->finding.remedy = file->ranks > 1 ? "Read it on one rank, and hand it round with MPI_Bcast."
                                        : "Keep it in memory, or copy it to the node's own disk.";
    check_run_figure(t, "repeated_bytes", round(again->bytes));
    check_run_figure(t, "times_read", times);
    return CHECK_FOUND;
}

static enum outcome frequent_syncs(struct check_run *t)
{
    const struct io_issue *syncs = &t->habits->habits[ISSUE_SYNCS];
    if (syncs->count < MANY_CALLS)
        return CHECK_PASSED;
    t->finding.title = "Frequent syncs";
    t->finding.cost_s = syncs->cost_s;
    t->finding.evidence =
        say(t, "%s calls of fsync, one for every %s, each waited for the disks.",
            human_tally(syncs->count).text, human_bytes(round(syncs->bytes / syncs->count)).text);
    t->finding.remedy = "Sync once, when a checkpoint is complete.";
    check_run_figure(t, "syncs", syncs->count);
    return CHECK_FOUND;
}

static const char *metadata_remedy(struct check_run *t, double call_s)
{
    const double *calls = t->habits->calls;
    const double opens = calls[CALL_OPEN], visits = fmax(calls[CALL_FIRST_OPEN], 1);
    const double ranks_per_file = visits / fmax(t->habits->files, 1);
    if (calls[CALL_SEEK] > OFTEN * (opens + calls[CALL_STAT]) && call_s < SLOW_CALL_S)
        return "Most were seeks: use pread and pwrite, with larger requests.";
    if (opens >= OFTEN * visits)
        return say(t,
                   "Each file was opened about %s times by the same process: open it once and "
                   "keep it open.",
                   human_tally(opens / visits).text);
    if (calls[CALL_STAT] >= OFTEN * visits)
        return "Most were stats: ask once and remember the answer, and do not poll.";
    if (ranks_per_file >= OFTEN)
        return say(t,
                   "Each file was opened by about %s processes: open it on one and broadcast, or "
                   "use MPI_File_open.",
                   human_tally(ranks_per_file).text);
    if (t->habits->files >= MANY_CALLS)
        return "Use fewer, larger files, and spread those that remain over several folders.";
    return "The calls were few but slow, which points to the servers, or to data being flushed on "
           "close. If it recurs, tell the storage administrators.";
}

static enum outcome metadata_time(struct check_run *t)
{
    const struct fs_profile *h = t->habits;
    const double calls = h->calls[CALL_OPEN] + h->calls[CALL_STAT] + h->calls[CALL_SEEK];
    const double call_s = h->summed_meta_s / fmax(calls, 1);
    if (h->meta_s < METADATA_SHARE * h->io_s)
        return CHECK_PASSED;
    if (check_run_has_found(t, "busy_mds") && call_s >= SLOW_CALL_S)
        return CHECK_POINTLESS;
    t->finding.title = "Time spent on metadata";
    t->finding.cost_s = h->meta_s;
    t->finding.evidence = say(
        t, "%s opens, %s stats and %s seeks on %s file%s took %.0f%% of the I/O time, %s a call.",
        human_tally(h->calls[CALL_OPEN]).text, human_tally(h->calls[CALL_STAT]).text,
        human_tally(h->calls[CALL_SEEK]).text, human_tally(h->files).text, plural(h->files),
        100 * fmin(h->meta_s / h->io_s, 1), human_duration(call_s).text);
    t->finding.remedy = metadata_remedy(t, call_s);
    check_run_figure(t, "opens", h->calls[CALL_OPEN]);
    check_run_figure(t, "stats", h->calls[CALL_STAT]);
    check_run_figure(t, "seeks", h->calls[CALL_SEEK]);
    check_run_figure(t, "files", h->files);
    check_run_figure(t, "call_s", call_s);
    return CHECK_FOUND;
}

static enum outcome straggler(struct check_run *t)
{
    const struct io_issue *late = &t->habits->habits[ISSUE_STRAGGLER];
    const struct io_issue_example *worst = &late->example;
    if (late->count == 0)
        return CHECK_PASSED;
    if (check_run_has_found(t, "slow_ost"))
        return CHECK_POINTLESS;
    t->finding.title = "A straggler";
    t->finding.cost_s = late->cost_s;
    t->finding.evidence =
        say(t,
            "Rank %" PRId64 " spent %s reading and writing, where %s was "
            "usual for its share of the data.",
            worst->rank, human_roughly(worst->rank_s).text, human_roughly(worst->usual_s).text);
    t->finding.remedy =
        "If it is the same rank in every run, look at what else that rank does. If "
        "not, suspect its node or a server, and give the administrators this job's id.";
    check_run_figure(t, "rank", (double)worst->rank);
    check_run_figure(t, "rank_s", worst->rank_s);
    check_run_figure(t, "usual_s", worst->usual_s);
    return CHECK_FOUND;
}

static enum outcome imbalance(struct check_run *t)
{
    const struct io_issue *uneven = &t->habits->habits[ISSUE_IMBALANCE];
    const struct io_issue_example *worst = &uneven->example;
    if (uneven->count == 0)
        return CHECK_PASSED;
    t->finding.title = "One rank does much of the I/O";
    t->finding.cost_s = uneven->cost_s;
    t->finding.evidence =
        say(t, "Rank %" PRId64 " of %s moved %.0f%% of %s, which took it %s.", worst->rank,
            human_count(worst->ranks).text, 100 * worst->rank_share,
            human_bytes(worst->file_bytes).text, human_roughly(worst->rank_s).text);
    t->finding.remedy = say(t,
                            "Let each rank move its own part, about %s, with collective MPI-IO "
                            "or parallel HDF5.",
                            human_bytes(round(worst->file_bytes / (double)worst->ranks)).text);
    check_run_figure(t, "rank", (double)worst->rank);
    check_run_figure(t, "rank_s", worst->rank_s);
    check_run_figure(t, "rank_bytes_pct", 100 * worst->rank_share);
    return CHECK_FOUND;
}

static enum outcome stdio_streams(struct check_run *t)
{
    const struct io_issue *streams = &t->habits->habits[ISSUE_STREAMS];
    const double flushes = t->habits->calls[CALL_FLUSH];
    if (streams->count < MANY_CALLS)
        return CHECK_PASSED;
    t->finding.title = "Data moved through STDIO";
    t->finding.cost_s = streams->cost_s;
    t->finding.evidence = say(t,
                              "%s went through %s calls of fread, fwrite, fprintf and the like, "
                              "whose buffer is a few KiB by default.",
                              human_bytes(streams->bytes).text, human_tally(streams->count).text);
    if (flushes >= MANY_CALLS && flushes >= SMALL_SHARE * streams->count) {
        t->finding.remedy =
            say(t, "Drop most of the %s calls of fflush: flush once a minute at most.",
                human_tally(flushes).text);
    } else {
        t->finding.remedy = "Move bulk data with read and write, MPI-IO or HDF5, or give each "
                            "stream a large buffer straight after fopen:";
        t->finding.command = "setvbuf(stream, malloc(4 << 20), _IOFBF, 4 << 20);";
    }
    check_run_figure(t, "calls", streams->count);
    check_run_figure(t, "bytes", streams->bytes);
    check_run_figure(t, "flushes", flushes);
    return CHECK_FOUND;
}

static int64_t stripes_to_advise(const struct check_run *t, const struct io_issue_example *file)
{
    const struct conditions *conditions = &t->input->conditions;
    const int64_t stripes = advised_stripes_for(file->file_bytes, file->ranks);
    const bool knows_osts =
        conditions->ost_count > 0 && is_same_name(conditions->filesystem, t->habits->filesystem);
    return knows_osts ? MIN(stripes, conditions->ost_count) : stripes;
}

static enum outcome narrow_striping(struct check_run *t)
{
    const struct io_issue *narrow = &t->habits->habits[ISSUE_NARROW];
    const struct io_issue_example *file = &narrow->example;
    if (!t->habits->is_lustre && narrow->count == 0)
        return CHECK_POINTLESS;
    if (!has_module(t, DARSHAN_LUSTRE))
        return check_run_impossible(t, "the log does not say which OSTs the files are on");
    const int64_t stripes = stripes_to_advise(t, file);
    if (narrow->cost_s == 0 || 4 * file->stripes > stripes)
        return CHECK_PASSED;

    t->finding.title = "Too few stripes";
    t->finding.cost_s =
        fmin(narrow->cost_s, t->habits->io_s) * (1 - ((double)file->stripes / (double)stripes));
    t->finding.evidence = say(
        t, "%s processes shared a file of %s that lies on %" PRId64 " OST%s%s.",
        human_count(file->ranks).text, human_bytes(file->file_bytes).text, file->stripes,
        plural((double)file->stripes),
        narrow->count > 1 ? say(t, ", one of %s such files", human_tally(narrow->count).text) : "");
    t->finding.remedy = file->is_written
                            ? "Stripe the folder before the next run creates its files:"
                            : "Spread the file over more OSTs:";
    t->finding.command = file->is_written
                             ? say(t, "lfs setstripe -c %" PRId64 " %s", stripes,
                                   *t->habits->narrow_folder ? t->habits->narrow_folder : "FOLDER")
                             : say(t, "lfs migrate -c %" PRId64 " FILE", stripes);
    check_run_figure(t, "stripes", (double)file->stripes);
    check_run_figure(t, "advised_stripes", (double)stripes);
    check_run_figure(t, "file_bytes", file->file_bytes);
    check_run_figure(t, "processes", (double)file->ranks);
    return CHECK_FOUND;
}

static enum outcome no_collectives(struct check_run *t)
{
    const struct side side = worse_side(t, ISSUE_INDEPENDENT_READS);
    const struct io_issue *alone = side.habit;
    if (!has_module(t, DARSHAN_MPIIO))
        return CHECK_POINTLESS;
    if (alone->count < MANY_CALLS)
        return CHECK_PASSED;
    t->finding.title = say(t, "No collective %s", side.noun);
    t->finding.evidence =
        say(t,
            "%s processes made %s independent MPI-IO %s of about %s on a "
            "shared file, and no collective one.",
            human_count(alone->example.ranks).text, human_tally(alone->count).text, side.noun,
            human_bytes(round(alone->bytes / alone->count)).text);
    t->finding.remedy = alone->example.stripes > 1
                            ? say(t,
                                  "Use collective calls, with the hint cb_nodes=%" PRId64
                                  " for one aggregator to each OST:",
                                  alone->example.stripes)
                            : "Use collective calls, so that MPI-IO can merge and order them:";
    t->finding.command = collective_call(t, side.is_write);
    check_run_name(t, "direction", side.noun);
    check_run_figure(t, "requests", alone->count);
    check_run_figure(t, "request_bytes", round(alone->bytes / alone->count));
    return CHECK_FOUND;
}

static void advise_on_mpiio(struct check_run *t)
{
    if (t->habits->calls[CALL_COLLECTIVE] == 0) {
        t->finding.remedy = "Independent calls may each take a lock. Make sure that atomic mode is "
                            "off, and use collective calls:";
        t->finding.command = collective_call(t, t->input->profile->write_bytes > 0);
    } else if (check_run_has_found(t, "narrow_striping")) {
        t->finding.remedy = "Add stripes first: on Lustre, MPI-IO funnels the data through about "
                            "one process for each stripe.";
    } else {
        t->finding.remedy = "Make fewer, larger collective calls, and check that the ranks reach "
                            "them together. A larger buffer needs fewer rounds of exchange:";
        t->finding.command = "MPI_Info_set(info, \"cb_buffer_size\", \"67108864\");";
    }
}

static enum outcome mpiio_overhead(struct check_run *t)
{
    const struct fs_profile *h = t->habits;
    if (!has_module(t, DARSHAN_MPIIO))
        return CHECK_POINTLESS;
    if (t->input->profile->partial & DARSHAN_BIT(DARSHAN_POSIX))
        return check_run_impossible(t, "that needs all of the POSIX records");
    if (h->mpiio_s < MPIIO_SHARE * h->io_s)
        return CHECK_PASSED;
    t->finding.title = "Time inside MPI-IO";
    t->finding.cost_s = h->mpiio_s;
    t->finding.evidence =
        say(t, "Of the %s spent in I/O calls, the file system accounts for only %s.%s",
            human_roughly(h->io_s).text, human_roughly(h->io_s - h->mpiio_s).text,
            h->calls[CALL_COLLECTIVE] > 0
                ? " The rest went on exchanging data and waiting for other ranks."
                : "");
    advise_on_mpiio(t);
    check_run_figure(t, "filesystem_s", h->io_s - h->mpiio_s);
    return CHECK_FOUND;
}

const struct check program_checks[] = {
    { "small_requests", small_requests },
    { "small_files", small_files },
    { "random_access", random_access },
    { "misaligned_writes", misaligned_writes },
    { "repeated_reads", repeated_reads },
    { "frequent_syncs", frequent_syncs },
    { "metadata_time", metadata_time },
    { "straggler", straggler },
    { "imbalance", imbalance },
    { "stdio", stdio_streams },
    { "narrow_striping", narrow_striping },
    { "no_collectives", no_collectives },
    { "mpiio_overhead", mpiio_overhead },
    { 0 },
};

/* The servers count a job's requests, but do not time them. */

static enum outcome small_rpcs(struct check_run *t)
{
    const struct server_totals *a = t->account;
    const double bytes = round((a->read_bytes + a->write_bytes) / a->requests);
    if (isnan(a->requests))
        return check_run_impossible(t, "job_stats has no count of requests");
    if (a->requests < BUSY_CALLS_PER_S * t->input->job_s || !(bytes < SMALL_RPC_BYTES))
        return CHECK_PASSED;
    t->is_unproven = true;
    t->finding.title = "Small requests";
    t->finding.evidence = say(t, "The servers got %s requests from this job, of %s on average.",
                              human_tally(a->requests).text, human_bytes(bytes).text);
    t->finding.remedy = "Read and write 4 MiB at a time, in order of offset.";
    check_run_figure(t, "requests", a->requests);
    check_run_figure(t, "request_bytes", bytes);
    return CHECK_FOUND;
}

static enum outcome metadata_rpcs(struct check_run *t)
{
    const double ops = t->account->metadata_ops, per_s = ops / t->input->job_s;
    if (isnan(ops))
        return check_run_impossible(t, "job_stats was not collected from the metadata servers");
    if (per_s < BUSY_CALLS_PER_S)
        return CHECK_PASSED;
    t->is_unproven = true;
    t->finding.title = "Many metadata operations";
    t->finding.evidence = say(t, "This job made %s opens, stats and the like, %s a second.",
                              human_tally(ops).text, human_tally(per_s).text);
    t->finding.remedy =
        "Open each file once, do not poll or walk large trees, and pack small files "
        "into large ones.";
    check_run_figure(t, "metadata_ops", ops);
    check_run_figure(t, "metadata_ops_per_s", per_s);
    return CHECK_FOUND;
}

const struct check account_checks[] = {
    { "small_requests", small_rpcs },
    { "metadata_time", metadata_rpcs },
    { 0 },
};
