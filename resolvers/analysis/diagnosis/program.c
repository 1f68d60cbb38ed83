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

/* Thresholds for a job without a log. */
#define SMALL_RPC_BYTES (64.0 * KIB)
#define BUSY_CALLS_PER_S 1000

/* For an issue that both reads and writes can have, the direction that cost more. The finding gets
 * the cost of both. */
struct direction {
    const struct io_issue *issue;
    bool is_write;
    const char *noun;
    double calls;
};

static struct direction worse_direction(struct check_run *run, enum io_issue_id reads)
{
    const struct io_issue *pair = &run->fs->issues[reads];
    const bool is_write = pair[1].cost_s > pair[0].cost_s;
    run->finding.cost_s = pair[0].cost_s + pair[1].cost_s;
    const double calls = fmax(run->fs->calls[CALL_READ + is_write], pair[is_write].count);
    return (struct direction){ &pair[is_write], is_write, is_write ? "writes" : "reads", calls };
}

static bool has_module(const struct check_run *run, enum darshan_module module)
{
    return run->input->profile->modules & DARSHAN_BIT(module);
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static const char *collective_call(const struct check_run *run, bool is_write)
{
    if (has_module(run, DARSHAN_H5F) || has_module(run, DARSHAN_H5D))
        return "H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE);";
    if (has_module(run, DARSHAN_PNETCDF_FILE))
        return phrase(run, "ncmpi_%s_vara_all(...);", is_write ? "put" : "get");
    return phrase(run, "MPI_File_%s_at_all(...);", is_write ? "write" : "read");
}

static void advise_larger_requests(struct check_run *run, struct direction worse)
{
    const struct io_issue_example *example = &worse.issue->example;
    if (example->has_mpiio && example->alternates && !worse.is_write) {
        run->finding.remedy = "They alternate with writes, as when MPI-IO reads around the gaps in "
                              "what it writes. Leave no gaps, or turn that off:";
        run->finding.command = "MPI_Info_set(info, \"romio_ds_write\", \"disable\");";
    } else if (example->is_collective) {
        run->finding.remedy = "MPI-IO passed them on without merging them. Make every call on the "
                              "file collective, and turn collective buffering on:";
        run->finding.command = phrase(run, "MPI_Info_set(info, \"romio_cb_%s\", \"enable\");",
                                      worse.is_write ? "write" : "read");
    } else if (example->has_mpiio && example->ranks > 1) {
        run->finding.remedy = "Use collective calls, which merge the ranks' pieces:";
        run->finding.command = collective_call(run, worse.is_write);
    } else {
        const char *batch = !example->is_upper_bound
                                ? phrase(run, ", in place of about %s of these",
                                         human_whole(4 * MIB / example->request_bytes).text)
                                : "";
        run->finding.remedy =
            worse.is_write
                ? phrase(run, "Gather the data in memory and write 4 MiB at a time%s.", batch)
                : phrase(run, "Read 4 MiB at a time%s, and take the pieces from memory.", batch);
    }
}

static enum outcome small_requests(struct check_run *run)
{
    const struct direction worse = worse_direction(run, ISSUE_SMALL_READS);
    const struct io_issue *small = worse.issue;
    if (small->count < MANY_CALLS || small->count < SMALL_SHARE * worse.calls)
        return CHECK_PASSED;
    const double bytes = small->example.request_bytes;
    run->finding.title = phrase(run, "Small %s", worse.noun);
    run->finding.evidence =
        phrase(run, "%s %s (%.0f%% of all) were under 1 MiB, typically %s%s.",
               human_whole(small->count).text, worse.noun, 100 * small->count / worse.calls,
               small->example.is_upper_bound ? "up to " : "", human_bytes(round(bytes)).text);
    advise_larger_requests(run, worse);
    check_run_name(run, "direction", worse.noun);
    check_run_figure(run, "requests", round(small->count));
    check_run_figure(run, "requests_pct", 100 * small->count / worse.calls);
    check_run_figure(run, "request_bytes", round(bytes));
    return CHECK_FOUND;
}

static enum outcome small_files(struct check_run *run)
{
    const struct io_issue *small = &run->fs->issues[ISSUE_SMALL_FILES];
    if (small->count < MANY_CALLS)
        return CHECK_PASSED;
    const double mean_bytes = round(small->bytes / small->count);
    run->finding.title = "Many small files";
    run->finding.cost_s = small->cost_s;
    run->finding.evidence = phrase(run, "%s files were under 1 MiB, %s on average.",
                                   human_whole(small->count).text, human_bytes(mean_bytes).text);
    run->finding.remedy = phrase(run,
                                 "Pack their %s into a few large files (HDF5, tar or SquashFS), or "
                                 "keep them on a node's own disk.",
                                 human_bytes(small->bytes).text);
    check_run_figure(run, "files", small->count);
    check_run_figure(run, "file_bytes", mean_bytes);
    return CHECK_FOUND;
}

static enum outcome random_access(struct check_run *run)
{
    const struct direction worse = worse_direction(run, ISSUE_RANDOM_READS);
    const struct io_issue *random = worse.issue;
    if (random->count < MANY_CALLS || random->count < RANDOM_SHARE * worse.calls)
        return CHECK_PASSED;
    run->finding.title = phrase(run, "Random %s", worse.noun);
    run->finding.evidence = phrase(
        run, "%s %s (%.0f%% of all, about %s each) jumped backwards in the file, which defeats %s.",
        human_whole(random->count).text, worse.noun, 100 * random->count / worse.calls,
        human_bytes(round(random->example.request_bytes)).text,
        worse.is_write ? "the merging of writes" : "read-ahead");
    run->finding.remedy = worse.is_write
                              ? "Sort the pieces by offset in memory, and write them in that order."
                              : "Read in order of offset. If the order must be random, read blocks "
                                "of 64 MiB and shuffle within them in memory.";
    check_run_name(run, "direction", worse.noun);
    check_run_figure(run, "requests", random->count);
    check_run_figure(run, "requests_pct", 100 * random->count / worse.calls);
    return CHECK_FOUND;
}

static enum outcome misaligned_writes(struct check_run *run)
{
    const struct io_issue *off = &run->fs->issues[ISSUE_MISALIGNED];
    if (off->count < MANY_CALLS)
        return CHECK_PASSED;
    const double block = off->example.alignment_bytes, bytes = round(off->example.request_bytes);
    run->finding.title = "Misaligned writes";
    run->finding.cost_s = off->cost_s;
    run->finding.evidence =
        phrase(run,
               "%s writes of about %s to a shared file did not start on a %s "
               "boundary, so processes contend for the blocks between them.",
               human_whole(off->count).text, human_bytes(bytes).text, human_bytes(block).text);
    if (has_module(run, DARSHAN_H5F) || has_module(run, DARSHAN_H5D)) {
        run->finding.remedy = "Have HDF5 start large objects on a boundary:";
        run->finding.command = phrase(run, "H5Pset_alignment(fapl, %.0f, %.0f);", block / 2, block);
    } else if (off->example.has_mpiio) {
        run->finding.remedy = "Write collectively, and tell MPI-IO where the boundaries are:";
        run->finding.command =
            phrase(run, "MPI_Info_set(info, \"striping_unit\", \"%.0f\");", block);
    } else {
        run->finding.remedy =
            phrase(run,
                   "Make every offset and length a multiple of %.0f bytes: pad the "
                   "header, and write %s at a time.",
                   block, human_bytes(fmax(round(bytes / block), 1) * block).text);
    }
    check_run_figure(run, "requests", round(off->count));
    check_run_figure(run, "request_bytes", bytes);
    check_run_figure(run, "alignment_bytes", block);
    return CHECK_FOUND;
}

static enum outcome repeated_reads(struct check_run *run)
{
    const struct io_issue *again = &run->fs->issues[ISSUE_REREADS];
    const struct io_issue_example *file = &again->example;
    if (again->cost_s == 0)
        return CHECK_PASSED;
    const double times = file->request_bytes / file->file_bytes;
    run->finding.title = "The same data read again";
    run->finding.cost_s = again->cost_s;
    run->finding.evidence =
        phrase(run, "%s had been read before. One file's %s were read %s times over.",
               human_bytes(round(again->bytes)).text, human_bytes(file->file_bytes).text,
               human_whole(times).text);
    run->finding.remedy = file->ranks > 1 ? "Read it on one rank, and hand it round with MPI_Bcast."
                                          : "Keep it in memory, or copy it to the node's own disk.";
    check_run_figure(run, "repeated_bytes", round(again->bytes));
    check_run_figure(run, "times_read", times);
    return CHECK_FOUND;
}

static enum outcome frequent_syncs(struct check_run *run)
{
    const struct io_issue *syncs = &run->fs->issues[ISSUE_SYNCS];
    if (syncs->count < MANY_CALLS)
        return CHECK_PASSED;
    run->finding.title = "Frequent syncs";
    run->finding.cost_s = syncs->cost_s;
    run->finding.evidence = phrase(
        run, "%s calls of fsync, one for every %s, each waited for the disks.",
        human_whole(syncs->count).text, human_bytes(round(syncs->bytes / syncs->count)).text);
    run->finding.remedy = "Sync once, when a checkpoint is complete.";
    check_run_figure(run, "syncs", syncs->count);
    return CHECK_FOUND;
}

static const char *metadata_remedy(struct check_run *run, double call_s)
{
    const double *calls = run->fs->calls;
    const double opens = calls[CALL_OPEN], first_opens = fmax(calls[CALL_FIRST_OPEN], 1);
    const double ranks_per_file = first_opens / fmax(run->fs->files, 1);
    if (calls[CALL_SEEK] > OFTEN * (opens + calls[CALL_STAT]) && call_s < SLOW_CALL_S)
        return "Most were seeks: use pread and pwrite, with larger requests.";
    if (opens >= OFTEN * first_opens)
        return phrase(run,
                      "Each file was opened about %s times by the same process: open it once and "
                      "keep it open.",
                      human_whole(opens / first_opens).text);
    if (calls[CALL_STAT] >= OFTEN * first_opens)
        return "Most were stats: ask once and remember the answer, and do not poll.";
    if (ranks_per_file >= OFTEN)
        return phrase(
            run,
            "Each file was opened by about %s processes: open it on one and broadcast, or "
            "use MPI_File_open.",
            human_whole(ranks_per_file).text);
    if (run->fs->files >= MANY_CALLS)
        return "Use fewer, larger files, and spread those that remain over several folders.";
    return "The calls were few but slow, which points to the servers, or to data being flushed on "
           "close. If it recurs, tell the storage administrators.";
}

static enum outcome metadata_time(struct check_run *run)
{
    const struct fs_profile *fs = run->fs;
    const double calls = fs->calls[CALL_OPEN] + fs->calls[CALL_STAT] + fs->calls[CALL_SEEK];
    const double call_s = fs->summed_meta_s / fmax(calls, 1);
    if (fs->meta_s < METADATA_SHARE * fs->io_s)
        return CHECK_PASSED;
    if (check_run_has_found(run, "busy_mds") && call_s >= SLOW_CALL_S)
        return CHECK_NOT_APPLICABLE;
    run->finding.title = "Time spent on metadata";
    run->finding.cost_s = fs->meta_s;
    run->finding.evidence = phrase(
        run, "%s opens, %s stats and %s seeks on %s file%s took %.0f%% of the I/O time, %s a call.",
        human_whole(fs->calls[CALL_OPEN]).text, human_whole(fs->calls[CALL_STAT]).text,
        human_whole(fs->calls[CALL_SEEK]).text, human_whole(fs->files).text, plural(fs->files),
        100 * fmin(fs->meta_s / fs->io_s, 1), human_duration(call_s).text);
    run->finding.remedy = metadata_remedy(run, call_s);
    check_run_figure(run, "opens", fs->calls[CALL_OPEN]);
    check_run_figure(run, "stats", fs->calls[CALL_STAT]);
    check_run_figure(run, "seeks", fs->calls[CALL_SEEK]);
    check_run_figure(run, "files", fs->files);
    check_run_figure(run, "call_s", call_s);
    return CHECK_FOUND;
}

static enum outcome straggler(struct check_run *run)
{
    const struct io_issue *late = &run->fs->issues[ISSUE_STRAGGLER];
    const struct io_issue_example *worst = &late->example;
    if (late->count == 0)
        return CHECK_PASSED;
    if (check_run_has_found(run, "slow_ost"))
        return CHECK_NOT_APPLICABLE;
    run->finding.title = "A straggler";
    run->finding.cost_s = late->cost_s;
    run->finding.evidence =
        phrase(run,
               "Rank %" PRId64 " spent %s reading and writing, where %s was "
               "usual for its share of the data.",
               worst->rank, human_roughly(worst->rank_s).text, human_roughly(worst->usual_s).text);
    run->finding.remedy =
        "If it is the same rank in every run, look at what else that rank does. If "
        "not, suspect its node or a server, and give the administrators this job's id.";
    check_run_figure(run, "rank", (double)worst->rank);
    check_run_figure(run, "rank_s", worst->rank_s);
    check_run_figure(run, "usual_s", worst->usual_s);
    return CHECK_FOUND;
}

static enum outcome imbalance(struct check_run *run)
{
    const struct io_issue *uneven = &run->fs->issues[ISSUE_IMBALANCE];
    const struct io_issue_example *worst = &uneven->example;
    if (uneven->count == 0)
        return CHECK_PASSED;
    run->finding.title = "One rank does much of the I/O";
    run->finding.cost_s = uneven->cost_s;
    run->finding.evidence =
        phrase(run, "Rank %" PRId64 " of %s moved %.0f%% of %s, which took it %s.", worst->rank,
               human_count(worst->ranks).text, 100 * worst->rank_share,
               human_bytes(worst->file_bytes).text, human_roughly(worst->rank_s).text);
    run->finding.remedy =
        phrase(run,
               "Let each rank move its own part, about %s, with collective MPI-IO "
               "or parallel HDF5.",
               human_bytes(round(worst->file_bytes / (double)worst->ranks)).text);
    check_run_figure(run, "rank", (double)worst->rank);
    check_run_figure(run, "rank_s", worst->rank_s);
    check_run_figure(run, "rank_bytes_pct", 100 * worst->rank_share);
    return CHECK_FOUND;
}

static enum outcome stdio_streams(struct check_run *run)
{
    const struct io_issue *streams = &run->fs->issues[ISSUE_STREAMS];
    const double flushes = run->fs->calls[CALL_FLUSH];
    if (streams->count < MANY_CALLS)
        return CHECK_PASSED;
    run->finding.title = "Data moved through STDIO";
    run->finding.cost_s = streams->cost_s;
    run->finding.evidence =
        phrase(run,
               "%s went through %s calls of fread, fwrite, fprintf and the like, "
               "whose buffer is a few KiB by default.",
               human_bytes(streams->bytes).text, human_whole(streams->count).text);
    if (flushes >= MANY_CALLS && flushes >= SMALL_SHARE * streams->count) {
        run->finding.remedy =
            phrase(run, "Drop most of the %s calls of fflush: flush once a minute at most.",
                   human_whole(flushes).text);
    } else {
        run->finding.remedy = "Move bulk data with read and write, MPI-IO or HDF5, or give each "
                              "stream a large buffer straight after fopen:";
        run->finding.command = "setvbuf(stream, malloc(4 << 20), _IOFBF, 4 << 20);";
    }
    check_run_figure(run, "calls", streams->count);
    check_run_figure(run, "bytes", streams->bytes);
    check_run_figure(run, "flushes", flushes);
    return CHECK_FOUND;
}

static int64_t stripes_to_advise(const struct check_run *run, const struct io_issue_example *file)
{
    const struct conditions *conditions = &run->input->conditions;
    const int64_t stripes = advised_stripes_for(file->file_bytes, file->ranks);
    const bool knows_osts =
        conditions->ost_count > 0 && is_same_name(conditions->filesystem, run->fs->filesystem);
    return knows_osts ? MIN(stripes, conditions->ost_count) : stripes;
}

static enum outcome narrow_striping(struct check_run *run)
{
    const struct io_issue *narrow = &run->fs->issues[ISSUE_NARROW];
    const struct io_issue_example *file = &narrow->example;
    if (!run->fs->is_lustre && narrow->count == 0)
        return CHECK_NOT_APPLICABLE;
    if (!has_module(run, DARSHAN_LUSTRE))
        return check_run_skip(run, "the log does not say which OSTs the files are on");
    const int64_t stripes = stripes_to_advise(run, file);
    if (narrow->cost_s == 0 || 4 * file->stripes > stripes)
        return CHECK_PASSED;

    run->finding.title = "Too few stripes";
    run->finding.cost_s =
        fmin(narrow->cost_s, run->fs->io_s) * (1 - ((double)file->stripes / (double)stripes));
    run->finding.evidence = phrase(
        run, "%s processes shared a file of %s that lies on %" PRId64 " OST%s%s.",
        human_count(file->ranks).text, human_bytes(file->file_bytes).text, file->stripes,
        plural((double)file->stripes),
        narrow->count > 1 ? phrase(run, ", one of %s such files", human_whole(narrow->count).text)
                          : "");
    run->finding.remedy = file->is_written
                              ? "Stripe the folder before the next run creates its files:"
                              : "Spread the file over more OSTs:";
    run->finding.command = file->is_written
                               ? phrase(run, "lfs setstripe -c %" PRId64 " %s", stripes,
                                        *run->fs->narrow_folder ? run->fs->narrow_folder : "FOLDER")
                               : phrase(run, "lfs migrate -c %" PRId64 " FILE", stripes);
    check_run_figure(run, "stripes", (double)file->stripes);
    check_run_figure(run, "advised_stripes", (double)stripes);
    check_run_figure(run, "file_bytes", file->file_bytes);
    check_run_figure(run, "processes", (double)file->ranks);
    return CHECK_FOUND;
}

static enum outcome no_collectives(struct check_run *run)
{
    const struct direction worse = worse_direction(run, ISSUE_INDEPENDENT_READS);
    const struct io_issue *alone = worse.issue;
    if (!has_module(run, DARSHAN_MPIIO))
        return CHECK_NOT_APPLICABLE;
    if (alone->count < MANY_CALLS)
        return CHECK_PASSED;
    run->finding.title = phrase(run, "No collective %s", worse.noun);
    run->finding.evidence =
        phrase(run,
               "%s processes made %s independent MPI-IO %s of about %s on a "
               "shared file, and no collective one.",
               human_count(alone->example.ranks).text, human_whole(alone->count).text, worse.noun,
               human_bytes(round(alone->bytes / alone->count)).text);
    run->finding.remedy = alone->example.stripes > 1
                              ? phrase(run,
                                       "Use collective calls, with the hint cb_nodes=%" PRId64
                                       " for one aggregator to each OST:",
                                       alone->example.stripes)
                              : "Use collective calls, so that MPI-IO can merge and order them:";
    run->finding.command = collective_call(run, worse.is_write);
    check_run_name(run, "direction", worse.noun);
    check_run_figure(run, "requests", alone->count);
    check_run_figure(run, "request_bytes", round(alone->bytes / alone->count));
    return CHECK_FOUND;
}

static void advise_on_mpiio(struct check_run *run)
{
    if (run->fs->calls[CALL_COLLECTIVE] == 0) {
        run->finding.remedy =
            "Independent calls may each take a lock. Make sure that atomic mode is "
            "off, and use collective calls:";
        run->finding.command = collective_call(run, run->input->profile->write_bytes > 0);
    } else if (check_run_has_found(run, "narrow_striping")) {
        run->finding.remedy = "Add stripes first: on Lustre, MPI-IO funnels the data through about "
                              "one process for each stripe.";
    } else {
        run->finding.remedy = "Make fewer, larger collective calls, and check that the ranks reach "
                              "them together. A larger buffer needs fewer rounds of exchange:";
        run->finding.command = "MPI_Info_set(info, \"cb_buffer_size\", \"67108864\");";
    }
}

static enum outcome mpiio_overhead(struct check_run *run)
{
    const struct fs_profile *fs = run->fs;
    if (!has_module(run, DARSHAN_MPIIO))
        return CHECK_NOT_APPLICABLE;
    if (run->input->profile->partial & DARSHAN_BIT(DARSHAN_POSIX))
        return check_run_skip(run, "that needs all of the POSIX records");
    if (fs->mpiio_s < MPIIO_SHARE * fs->io_s)
        return CHECK_PASSED;
    run->finding.title = "Time inside MPI-IO";
    run->finding.cost_s = fs->mpiio_s;
    run->finding.evidence =
        phrase(run, "Of the %s spent in I/O calls, the file system accounts for only %s.%s",
               human_roughly(fs->io_s).text, human_roughly(fs->io_s - fs->mpiio_s).text,
               fs->calls[CALL_COLLECTIVE] > 0
                   ? " The rest went on exchanging data and waiting for other ranks."
                   : "");
    advise_on_mpiio(run);
    check_run_figure(run, "filesystem_s", fs->io_s - fs->mpiio_s);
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

static enum outcome small_rpcs(struct check_run *run)
{
    const struct server_totals *totals = run->totals;
    const double bytes = round((totals->read_bytes + totals->write_bytes) / totals->requests);
    if (isnan(totals->requests))
        return check_run_skip(run, "job_stats has no count of requests");
    if (totals->requests < BUSY_CALLS_PER_S * run->input->job_s || !(bytes < SMALL_RPC_BYTES))
        return CHECK_PASSED;
    run->is_unproven = true;
    run->finding.title = "Small requests";
    run->finding.evidence =
        phrase(run, "The servers got %s requests from this job, of %s on average.",
               human_whole(totals->requests).text, human_bytes(bytes).text);
    run->finding.remedy = "Read and write 4 MiB at a time, in order of offset.";
    check_run_figure(run, "requests", totals->requests);
    check_run_figure(run, "request_bytes", bytes);
    return CHECK_FOUND;
}

static enum outcome metadata_rpcs(struct check_run *run)
{
    const double ops = run->totals->metadata_ops, per_s = ops / run->input->job_s;
    if (isnan(ops))
        return check_run_skip(run, "job_stats was not collected from the metadata servers");
    if (per_s < BUSY_CALLS_PER_S)
        return CHECK_PASSED;
    run->is_unproven = true;
    run->finding.title = "Many metadata operations";
    run->finding.evidence = phrase(run, "This job made %s opens, stats and the like, %s a second.",
                                   human_whole(ops).text, human_whole(per_s).text);
    run->finding.remedy =
        "Open each file once, do not poll or walk large trees, and pack small files "
        "into large ones.";
    check_run_figure(run, "metadata_ops", ops);
    check_run_figure(run, "metadata_ops_per_s", per_s);
    return CHECK_FOUND;
}

const struct check server_total_checks[] = {
    { "small_requests", small_rpcs },
    { "metadata_time", metadata_rpcs },
    { 0 },
};
