/* The checks of the size, order and number of a program's reads and writes. */
#include "resolvers/analysis/diagnosis/checks.h"

#define SMALL_SHARE 0.1
#define RANDOM_SHARE 0.1
#define STRIDED_SHARE 0.2
#define TINY_BYTES (100.0 * KIB) /* larger requests may well be faster alone than collectively */

static const char *typical_size(struct check_run *run, const struct io_issue_example *example)
{
    return phrase(run, "%s%s", example->is_upper_bound ? "up to " : "",
                  human_bytes(round(example->request_bytes)).text);
}

/* A clause about the chunks of a layer that has them. */
static const char *about_chunks(struct check_run *run, enum io_layer layer, const char *clause)
{
    const char *call = layer_calls[layer].sets_chunks;
    return call ? phrase(run, ", %s (%s)", clause, call) : "";
}

static void add_request_figures(struct check_run *run, struct worse_direction worse)
{
    check_run_name(run, "direction", worse.noun);
    check_run_figure(run, "requests", round(worse.issue->count));
    check_run_figure(run, "requests_pct", 100 * worse.issue->count / worse.calls);
    check_run_figure(run, "request_bytes", round(worse.issue->example.request_bytes));
}

static void advise_hint(struct check_run *run, const struct io_issue_example *file,
                        const char *remedy, const char *key, const char *value)
{
    run->finding.remedy =
        phrase(run, "%s, in the hints for %s:", remedy, layer_calls[file->layer].takes_hints);
    run->finding.command = phrase(run, "MPI_Info_set(info, \"%s\", \"%s\");", key, value);
}

static void advise_collective_buffering(struct check_run *run, const struct io_issue_example *file,
                                        bool is_write)
{
    advise_hint(run, file,
                "The calls are collective, but every rank still made its own requests. Turn "
                "collective buffering on",
                is_write ? "romio_cb_write" : "romio_cb_read", "enable");
}

/* Returns false if MPI-IO cannot merge the ranks' pieces, or merges them already. */
static bool advise_merging(struct check_run *run, struct worse_direction worse)
{
    const struct io_issue_example *file = &worse.issue->example;
    if (!file->has_mpiio || file->ranks < 2 || file->is_aggregated ||
        file->request_bytes > TINY_BYTES)
        return false;
    if (file->is_collective) {
        advise_collective_buffering(run, file, worse.is_write);
    } else {
        run->finding.remedy = "Use collective calls, which merge the ranks' pieces:";
        run->finding.command = layer_calls[file->layer].collective[worse.is_write];
    }
    return true;
}

static enum outcome read_modify_write(struct check_run *run)
{
    const struct io_issue *sieved = check_run_charge(run, ISSUE_READ_MODIFY_WRITE);
    const struct io_issue_example *file = &sieved->example;
    if (sieved->count < MANY_CALLS)
        return CHECK_PASSED;
    const bool has_grown = file->asked_bytes > 0 && file->moved_bytes >= 1.5 * file->asked_bytes;
    run->finding.title = "Gaps read and written back";
    run->finding.evidence = phrase(
        run,
        "Before %s writes, %s first read the same range, to fill the gaps between the program's "
        "pieces.%s",
        human_whole(sieved->count).text, file->has_mpiio ? "MPI-IO" : "HDF5",
        has_grown ? phrase(run, " For one file's %s it wrote %s, %.1f times as much.",
                           human_bytes(file->asked_bytes).text, human_bytes(file->moved_bytes).text,
                           file->moved_bytes / file->asked_bytes)
                  : "");
    if (!file->has_mpiio)
        run->finding.remedy = phrase(run, "Let each %s cover whole chunks or one contiguous range.",
                                     layer_calls[file->layer].transfer[1]);
    else if (file->is_collective && !file->is_aggregated && file->ranks > 1)
        advise_collective_buffering(run, file, true);
    else
        advise_hint(
            run, file,
            "Leave no gaps in what one call writes. Failing that, try it without data sieving",
            "romio_ds_write", "disable");
    check_run_figure(run, "reads", sieved->count);
    check_run_figure(run, "asked_bytes", file->asked_bytes > 0 ? file->asked_bytes : (double)NAN);
    check_run_figure(run, "written_bytes", file->moved_bytes);
    return CHECK_FOUND;
}

static enum outcome hdf5_metadata(struct check_run *run)
{
    const struct worse_direction worse = check_run_charge_both(run, ISSUE_HDF5_READS);
    const struct io_issue_example *file = &worse.issue->example;
    if (!run->fs->has_hdf5)
        return check_run_end(run, CHECK_NOT_APPLICABLE, "the job used no HDF5 file");
    if (worse.issue->count < MANY_CALLS)
        return CHECK_PASSED;
    run->finding.title = phrase(run, "HDF5 metadata %s", worse.noun);
    run->finding.evidence = phrase(run,
                                   "%s %s in HDF5 files were of up to 10 KiB and of many sizes, as "
                                   "those of HDF5's own headers and indexes are.",
                                   human_whole(worse.issue->count).text, worse.noun);
    if (file->layer == LAYER_NETCDF4) {
        run->finding.remedy = "Use fewer and larger variables, chunks and attributes, and define "
                              "them all before nc_enddef.";
    } else if (file->has_mpiio && file->ranks > 1 && !file->is_collective) {
        run->finding.remedy = worse.is_write
                                  ? "Have HDF5 write its metadata in one collective call:"
                                  : "Have one rank read the metadata for all:";
        run->finding.command = worse.is_write ? "H5Pset_coll_metadata_write(fapl, true);"
                                              : "H5Pset_all_coll_metadata_ops(fapl, true);";
    } else {
        run->finding.remedy = "Use fewer and larger datasets, chunks and attributes. When the file "
                              "is created, keep its metadata together:";
        run->finding.command = "H5Pset_meta_block_size(fapl, 4 << 20);";
    }
    add_request_figures(run, worse);
    return CHECK_FOUND;
}

static void advise_on_strides(struct check_run *run, struct worse_direction worse)
{
    const struct io_issue_example *file = &worse.issue->example;
    const char *call = layer_calls[file->layer].transfer[worse.is_write];
    if (advise_merging(run, worse))
        return;
    if (file->is_aggregated)
        run->finding.remedy = phrase(
            run,
            "MPI-IO already gathers the pieces, but cannot close the gaps. Lay the data out so "
            "that the ranks together cover one contiguous range in each %s%s.",
            call, about_chunks(run, file->layer, "as with chunks of that shape"));
    else if (worse.is_write)
        run->finding.remedy = phrase(run,
                                     "Lay the file out so that each process has a contiguous part, "
                                     "and give that to %s in order.",
                                     call);
    else
        run->finding.remedy = phrase(run,
                                     "Give each process a contiguous part of the file, or take the "
                                     "whole range with one %s and pick the pieces from memory.",
                                     call);
}

static enum outcome strided(struct check_run *run)
{
    const struct worse_direction worse = check_run_charge_both(run, ISSUE_STRIDED_READS);
    const struct io_issue *apart = worse.issue;
    const double gap_bytes = apart->example.gap_bytes;
    if (apart->count < MANY_CALLS || apart->count < STRIDED_SHARE * worse.calls)
        return CHECK_PASSED;
    run->finding.title = phrase(run, "Strided %s", worse.noun);
    run->finding.evidence = phrase(
        run, "%s %s (%.0f%% of all, typically %s) each skipped forwards%s, which defeats %s.",
        human_whole(apart->count).text, worse.noun, 100 * apart->count / worse.calls,
        typical_size(run, &apart->example),
        gap_bytes > 0 ? phrase(run, ", most often by %s", human_bytes(gap_bytes).text) : "",
        worse.is_write ? "the merging of writes" : "read-ahead");
    advise_on_strides(run, worse);
    add_request_figures(run, worse);
    check_run_figure(run, "gap_bytes", gap_bytes > 0 ? gap_bytes : (double)NAN);
    return CHECK_FOUND;
}

static enum outcome random_access(struct check_run *run)
{
    const struct worse_direction worse = check_run_charge_both(run, ISSUE_RANDOM_READS);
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
    add_request_figures(run, worse);
    return CHECK_FOUND;
}

static void advise_larger_requests(struct check_run *run, struct worse_direction worse)
{
    const struct io_issue_example *example = &worse.issue->example;
    const char *batch = !example->is_upper_bound
                            ? phrase(run, ", in place of about %s of these",
                                     human_whole(4 * MIB / example->request_bytes).text)
                            : "";
    if (advise_merging(run, worse))
        return;
    if (example->layer != LAYER_POSIX)
        run->finding.remedy =
            phrase(run, "Move at least 4 MiB with each %s%s.",
                   layer_calls[example->layer].transfer[worse.is_write],
                   about_chunks(run, example->layer, "and make any chunks as large"));
    else if (worse.is_write)
        run->finding.remedy =
            phrase(run, "Gather the data in memory and write 4 MiB at a time%s.", batch);
    else
        run->finding.remedy =
            phrase(run, "Read 4 MiB at a time%s, and take the pieces from memory.", batch);
}

static enum outcome small_requests(struct check_run *run)
{
    const struct worse_direction worse = check_run_charge_both(run, ISSUE_SMALL_READS);
    const struct io_issue *small = worse.issue;
    const struct io_issue *issues = run->fs->issues;
    const double claimed = issues[ISSUE_HDF5_READS].count + issues[ISSUE_HDF5_WRITES].count;
    if (small->count < MANY_CALLS || small->count < SMALL_SHARE * worse.calls)
        return claimed >= MANY_CALLS
                   ? check_run_end(run, CHECK_EXPLAINED, "they are counted under hdf5_metadata")
                   : CHECK_PASSED;
    run->finding.title = phrase(run, "Small %s", worse.noun);
    run->finding.evidence =
        phrase(run, "%s %s (%.0f%% of all) were under 1 MiB, typically %s.",
               human_whole(small->count).text, worse.noun, 100 * small->count / worse.calls,
               typical_size(run, &small->example));
    advise_larger_requests(run, worse);
    add_request_figures(run, worse);
    return CHECK_FOUND;
}

static enum outcome misaligned_writes(struct check_run *run)
{
    const struct io_issue *off = check_run_charge(run, ISSUE_MISALIGNED);
    const struct io_issue_example *file = &off->example;
    const double all_off = run->fs->calls[CALL_UNALIGNED_WRITE];
    if (all_off < MANY_CALLS && off->count < MANY_CALLS)
        return CHECK_PASSED;
    if (off->count < MANY_CALLS) {
        run->finding.evidence = phrase(run,
                                       "About %s writes did not start on a block boundary, but "
                                       "they were small or their file had one writer.",
                                       human_whole(all_off).text);
        return CHECK_CHEAP;
    }
    const double block = file->alignment_bytes, bytes = round(file->request_bytes);
    run->finding.title = "Misaligned writes";
    run->finding.evidence =
        phrase(run,
               "%s writes of about %s to a shared file did not start on a %s "
               "boundary, so processes contend for the blocks between them.",
               human_whole(off->count).text, human_bytes(bytes).text, human_bytes(block).text);
    if (file->layer == LAYER_HDF5) {
        run->finding.remedy = "Have HDF5 start large objects on a boundary:";
        run->finding.command = phrase(run, "H5Pset_alignment(fapl, %.0f, %.0f);", block / 2, block);
    } else if (file->layer == LAYER_PNETCDF && file->has_mpiio) {
        advise_hint(run, file, "Have PnetCDF start each variable on a boundary",
                    "nc_var_align_size", phrase(run, "%.0f", block));
    } else if (file->is_collective) {
        advise_hint(run, file, "Tell MPI-IO where the boundaries are", "striping_unit",
                    phrase(run, "%.0f", block));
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
    const struct io_issue *again = check_run_charge(run, ISSUE_REREADS);
    const struct io_issue_example *file = &again->example;
    if (again->count == 0)
        return CHECK_PASSED;
    const double times = file->moved_bytes / file->asked_bytes;
    const bool is_once_a_rank =
        file->ranks > 1 && times < 2 * (double)file->ranks && !file->is_collective;
    run->finding.title = "The same data read again";
    run->finding.evidence =
        phrase(run, "%s had been read before. One file's %s were read %s times over.",
               human_bytes(round(again->bytes)).text, human_bytes(file->asked_bytes).text,
               human_whole(times).text);
    run->finding.remedy = is_once_a_rank ? "Read it on one rank, and hand it round with MPI_Bcast."
                                         : "Keep it in memory, or copy it to the node's own disk.";
    check_run_figure(run, "repeated_bytes", round(again->bytes));
    check_run_figure(run, "times_read", times);
    return CHECK_FOUND;
}

static enum outcome frequent_syncs(struct check_run *run)
{
    const struct io_issue *syncs = check_run_charge(run, ISSUE_SYNCS);
    if (syncs->count < MANY_CALLS)
        return CHECK_PASSED;
    run->finding.title = "Frequent syncs";
    run->finding.evidence = phrase(
        run, "%s calls of fsync, one for every %s, each waited for the disks.",
        human_whole(syncs->count).text, human_bytes(round(syncs->bytes / syncs->count)).text);
    run->finding.remedy = phrase(run, "Call %s once, when a checkpoint is complete.",
                                 layer_calls[syncs->example.layer].sync);
    check_run_figure(run, "syncs", syncs->count);
    return CHECK_FOUND;
}

static void advise_on_streams(struct check_run *run, struct worse_direction worse)
{
    const double flushes = run->fs->calls[CALL_FLUSH], seeks = run->fs->calls[CALL_STREAM_SEEK];
    const double often = fmax(MANY_CALLS, SMALL_SHARE * worse.issue->count);
    if (worse.is_write && flushes >= often) {
        run->finding.remedy =
            phrase(run, "Drop most of the %s calls of fflush: flush once a minute at most.",
                   human_whole(flushes).text);
    } else if (seeks >= often) {
        run->finding.remedy =
            worse.is_write
                ? "Put the file together in memory, and write it in one piece with a single fwrite."
                : "Read the file in one piece with a single fread, and take the pieces from "
                  "memory.";
    } else {
        run->finding.remedy = phrase(
            run,
            "Move 4 MiB with each %s, or give each stream a large buffer straight after fopen:",
            worse.is_write ? "fwrite" : "fread");
        run->finding.command = "setvbuf(stream, malloc(4 << 20), _IOFBF, 4 << 20);";
    }
}

static enum outcome stdio_streams(struct check_run *run)
{
    const struct worse_direction worse = check_run_charge_both(run, ISSUE_STREAM_READS);
    const struct io_issue *pair = &run->fs->issues[ISSUE_STREAM_READS];
    const double calls = pair[0].count + pair[1].count, bytes = pair[0].bytes + pair[1].bytes;
    const double seeks = run->fs->calls[CALL_STREAM_SEEK];
    if (calls < MANY_CALLS)
        return CHECK_PASSED;
    run->finding.title = "Data moved through STDIO";
    run->finding.evidence =
        phrase(run, "%s went through %s calls of fread, fwrite, fprintf and the like, %s.",
               human_bytes(bytes).text, human_whole(calls).text,
               seeks >= SMALL_SHARE * calls
                   ? phrase(run, "with %s calls of fseek", human_whole(seeks).text)
                   : "whose buffer is a few KiB by default");
    advise_on_streams(run, worse);
    check_run_figure(run, "calls", calls);
    check_run_figure(run, "bytes", bytes);
    check_run_figure(run, "flushes", run->fs->calls[CALL_FLUSH]);
    check_run_figure(run, "seeks", seeks);
    return CHECK_FOUND;
}

const struct check request_checks[] = {
    { "read_modify_write", read_modify_write },
    { "hdf5_metadata", hdf5_metadata },
    { "strided", strided },
    { "random_access", random_access },
    { "small_requests", small_requests },
    { "misaligned_writes", misaligned_writes },
    { "repeated_reads", repeated_reads },
    { "frequent_syncs", frequent_syncs },
    { "stdio", stdio_streams },
    { 0 },
};
