/* The checks of a program's files, of its ranks, and of how it uses MPI-IO. */
#include "resolvers/analysis/diagnosis/checks.h"
#include "resolvers/analysis/diagnosis/model.h"

#include <inttypes.h>

#define METADATA_SHARE 0.2 /* of the I/O time */
#define RANK_SHARE 0.1
#define MPIIO_SHARE 0.4
#define SLOW_CALL_S 0.01
#define OFTEN 10 /* times for each rank and file */
#define MANY_IMPORTS 100

/* On shared servers, one rank or one call is now and then this late for no lasting reason. */
#define CHANCE_DELAY_S 5

static const char no_mpiio[] = "the job made no MPI-IO reads or writes";

static bool has_lost_records(const struct check_run *run, enum darshan_module module)
{
    return run->input->profile->partial & DARSHAN_BIT(module);
}

static enum outcome small_files(struct check_run *run)
{
    const struct io_issue *small = check_run_charge(run, ISSUE_SMALL_FILES);
    if (small->count < MANY_CALLS)
        return has_lost_records(run, DARSHAN_POSIX) || has_lost_records(run, DARSHAN_STDIO)
                   ? check_run_skip(run, "the log lacks the records of some files")
                   : CHECK_PASSED;
    const double mean_bytes = round(small->bytes / small->count);
    run->finding.title = "Many small files";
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

/* NULL if the program's calls were few. */
static const char *metadata_remedy(struct check_run *run, const struct io_issue_example *file)
{
    const double *calls = run->fs->calls;
    const double opens = calls[CALL_OPEN], first_opens = fmax(calls[CALL_FIRST_OPEN], 1);
    const double ranks_per_file = first_opens / fmax(run->fs->files, 1);
    if (opens >= OFTEN * first_opens)
        return phrase(run,
                      "Each file was opened about %s times by the same process: open it once and "
                      "keep it open.",
                      human_whole(opens / first_opens).text);
    if (calls[CALL_STAT] >= OFTEN * first_opens)
        return "Most were stats: ask once and remember the answer, and do not poll.";
    if (ranks_per_file >= OFTEN && !file->has_mpiio)
        return phrase(run,
                      "Each file was opened by about %s processes: open it on one and broadcast, "
                      "or use MPI_File_open.",
                      human_whole(ranks_per_file).text);
    if (run->fs->files >= MANY_CALLS)
        return "Use fewer, larger files, and spread those that remain over several folders.";
    return NULL;
}

static enum outcome metadata_time(struct check_run *run)
{
    const struct fs_profile *fs = run->fs;
    const struct io_issue *meta = check_run_charge(run, ISSUE_METADATA);
    const double calls = fs->calls[CALL_OPEN] + fs->calls[CALL_STAT] + fs->calls[CALL_SEEK];
    const double call_s = fs->summed_meta_s / fmax(calls, 1);
    const struct finding *busy = check_run_found(run, "busy_mds");
    if (meta->cost_s <= METADATA_SHARE * fs->io_s)
        return CHECK_PASSED;
    if (busy && call_s >= SLOW_CALL_S)
        return check_run_follows(run, busy);
    run->finding.title = "Time spent on metadata";
    run->finding.evidence = phrase(
        run, "%s opens, %s stats and %s seeks on %s file%s took %.0f%% of the I/O time, %s a call.",
        human_whole(fs->calls[CALL_OPEN]).text, human_whole(fs->calls[CALL_STAT]).text,
        human_whole(fs->calls[CALL_SEEK]).text, human_whole(fs->files).text, plural(fs->files),
        100 * fmin(meta->cost_s / fs->io_s, 1), human_duration(call_s).text);
    run->finding.remedy = metadata_remedy(run, &meta->example);
    if (!run->finding.remedy) {
        run->least_s = CHANCE_DELAY_S;
        run->finding.remedy =
            "The calls were few but slow, which points to the servers, or to data being flushed on "
            "close. If it recurs, tell the storage administrators.";
    }
    check_run_figure(run, "opens", fs->calls[CALL_OPEN]);
    check_run_figure(run, "stats", fs->calls[CALL_STAT]);
    check_run_figure(run, "seeks", fs->calls[CALL_SEEK]);
    check_run_figure(run, "files", fs->files);
    check_run_figure(run, "call_s", call_s);
    return CHECK_FOUND;
}

/* The time goes into looking for modules and opening them, so it counts as metadata. */
static enum outcome imports(struct check_run *run)
{
    const struct io_issue *code = check_run_charge(run, ISSUE_IMPORTS);
    if (code->count < MANY_IMPORTS)
        return CHECK_PASSED;
    run->finding.title = "Importing code";
    run->finding.evidence = phrase(run,
                                   "The processes looked for %s modules and libraries, and read %s "
                                   "of them. None of that is the job's data.",
                                   human_whole(code->count).text, human_bytes(code->bytes).text);
    run->finding.remedy = "Pack the environment into one image (a container or SquashFS), or copy "
                          "it to each node's own disk.";
    check_run_figure(run, "imports", code->count);
    check_run_figure(run, "bytes", code->bytes);
    return CHECK_FOUND;
}

/* CHECK_FOUND if some rank stands out. Where most of the time is in collective I/O, it takes more
 * than a rank that prints the job's output. */
static enum outcome compare_ranks(struct check_run *run, const struct io_issue *issue)
{
    if (run->fs->issues[ISSUE_ANY].example.is_aggregated &&
        issue->cost_s < RANK_SHARE * run->fs->io_s)
        return check_run_end(run, CHECK_EXPLAINED, "MPI-IO leaves collective I/O to a few ranks");
    if (!run->input->profile->has_ranks)
        return check_run_end(run, CHECK_NOT_APPLICABLE, "each log is of one process");
    return issue->count > 0 ? CHECK_FOUND : CHECK_PASSED;
}

static enum outcome straggler(struct check_run *run)
{
    const struct io_issue *late = check_run_charge(run, ISSUE_STRAGGLER);
    const struct io_issue_example *worst = &late->example;
    const enum outcome outcome = compare_ranks(run, late);
    if (outcome != CHECK_FOUND)
        return outcome;
    const struct finding *slow_ost = check_run_found(run, "slow_ost");
    if (slow_ost)
        return check_run_follows(run, slow_ost);
    run->finding.title = "A straggler";
    run->least_s = CHANCE_DELAY_S;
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
    const struct io_issue *uneven = check_run_charge(run, ISSUE_IMBALANCE);
    const struct io_issue_example *worst = &uneven->example;
    const enum outcome outcome = compare_ranks(run, uneven);
    if (outcome != CHECK_FOUND)
        return outcome;
    run->finding.title = "One rank does much of the I/O";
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

/* The first `size` bytes of the name, if no shell would take them for anything else. */
static const char *safe_path(struct check_run *run, const char *name, size_t size,
                             const char *otherwise)
{
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                   "0123456789/._+-";
    return size > 0 && size < 200 && *name == '/' && strspn(name, harmless) >= size
               ? phrase(run, "%.*s", (int)size, name)
               : otherwise;
}

/* Users cannot restripe the top folder of a file system, so that one is never named. */
static void advise_stripes(struct check_run *run, const struct io_issue_example *file,
                           int64_t stripes)
{
    const char *name = file->name ? file->name : "", *slash = strrchr(name, '/');
    const size_t folder_size =
        slash && (size_t)(slash - name) > file->mount_size ? (size_t)(slash - name) : 0;
    run->finding.remedy = file->is_written
                              ? "Stripe the folder before the next run creates its files:"
                              : "Spread the file over more OSTs:";
    run->finding.command = file->is_written
                               ? phrase(run, "lfs setstripe -c %" PRId64 " %s", stripes,
                                        safe_path(run, name, folder_size, "FOLDER"))
                               : phrase(run, "lfs migrate -c %" PRId64 " %s", stripes,
                                        safe_path(run, name, strlen(name), "FILE"));
}

/* While its requests set a file's pace, more stripes do not. */
static void rank_after_requests(struct check_run *run)
{
    const struct finding *cause = check_run_request_cause(run);
    struct finding *own = &run->finding;
    if (!cause || 4 * cause->cost_s < own->cost_s || own->files.count == 0 ||
        !names_contain(&cause->files, own->files.items[0]))
        return;
    own->after = cause->code;
    own->evidence =
        phrase(run, "%s That sets the pace once %s is mended.", own->evidence, cause->code);
}

static enum outcome narrow_striping(struct check_run *run)
{
    const struct conditions *conditions = &run->input->conditions;
    const struct io_issue *narrow = check_run_charge(run, ISSUE_NARROW);
    const struct io_issue_example *file = &narrow->example;
    if (!run->fs->is_lustre)
        return check_run_end(run, CHECK_NOT_APPLICABLE, "the files are not on Lustre");
    if (!(run->input->profile->modules & DARSHAN_BIT(DARSHAN_LUSTRE)))
        return check_run_skip(run, "the log does not say which OSTs the files are on");
    const int64_t wanted = model_advised_stripes(file->file_bytes, file->ranks);
    const bool knows_osts =
        conditions->ost_count > 0 && is_same_name(conditions->filesystem, run->fs->filesystem);
    const int64_t stripes = knows_osts ? MIN(wanted, conditions->ost_count) : wanted;
    if (narrow->count == 0 || 4 * file->stripes > stripes)
        return CHECK_PASSED;

    run->finding.title = "Too few stripes";
    run->finding.cost_s =
        fmin(narrow->cost_s, run->fs->io_s) * (1 - ((double)file->stripes / (double)wanted));
    run->finding.evidence = phrase(
        run, "%s processes shared a file of %s that lies on %" PRId64 " OST%s%s.%s",
        human_count(file->ranks).text, human_bytes(file->file_bytes).text, file->stripes,
        plural((double)file->stripes),
        narrow->count > 1 ? phrase(run, ", one of %s such files", human_whole(narrow->count).text)
                          : "",
        file->is_aggregated
            ? " MPI-IO leaves the work to about one process for each OST, and the others wait."
            : "");
    rank_after_requests(run);
    advise_stripes(run, file, stripes);
    check_run_figure(run, "stripes", (double)file->stripes);
    check_run_figure(run, "advised_stripes", (double)stripes);
    check_run_figure(run, "file_bytes", file->file_bytes);
    check_run_figure(run, "processes", (double)file->ranks);
    return CHECK_FOUND;
}

static enum outcome no_collectives(struct check_run *run)
{
    const struct worse_direction worse = check_run_charge_both(run, ISSUE_INDEPENDENT_READS);
    const struct io_issue *alone = worse.issue;
    const struct finding *cause = check_run_request_cause(run);
    if (run->fs->calls[CALL_MPIIO] == 0)
        return check_run_end(run, CHECK_NOT_APPLICABLE, no_mpiio);
    if (alone->count < MANY_CALLS)
        return CHECK_PASSED;
    cause = cause ? cause : check_run_found(run, "narrow_striping");
    if (cause)
        return check_run_follows(run, cause);
    run->is_unpriced = true;
    run->finding.title = phrase(run, "No collective %s", worse.noun);
    run->finding.evidence =
        phrase(run,
               "%s processes made %s independent MPI-IO %s of about %s on a shared file, and no "
               "collective one.",
               human_count(alone->example.ranks).text, human_whole(alone->count).text, worse.noun,
               human_bytes(round(alone->bytes / alone->count)).text);
    run->finding.remedy = "Time a run with collective calls. They can be faster or slower, and a "
                          "log cannot tell which:";
    run->finding.command = layer_calls[alone->example.layer].collective[worse.is_write];
    check_run_name(run, "direction", worse.noun);
    check_run_figure(run, "requests", alone->count);
    check_run_figure(run, "request_bytes", round(alone->bytes / alone->count));
    return CHECK_FOUND;
}

/* The wait of collective I/O shrinks with the time below it, and is in the cost of what slows that.
 */
static const struct finding *cause_of_waiting(const struct check_run *run)
{
    const struct finding *causes[] = { check_run_found(run, "narrow_striping"),
                                       check_run_request_cause(run) };
    const struct finding *own = &run->finding;
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (causes[i] && 2 * causes[i]->cost_s >= own->cost_s &&
            (own->files.count == 0 || names_contain(&causes[i]->files, own->files.items[0])))
            return causes[i];
    return NULL;
}

static enum outcome mpiio_overhead(struct check_run *run)
{
    const struct fs_profile *fs = run->fs;
    const bool is_collective =
        fs->issues[ISSUE_COLLECTIVE_WAIT].cost_s > fs->issues[ISSUE_INDEPENDENT_WAIT].cost_s;
    const struct io_issue *wait =
        check_run_charge(run, is_collective ? ISSUE_COLLECTIVE_WAIT : ISSUE_INDEPENDENT_WAIT);
    if (fs->calls[CALL_MPIIO] == 0)
        return check_run_end(run, CHECK_NOT_APPLICABLE, no_mpiio);
    if (wait->cost_s <= MPIIO_SHARE * fs->io_s)
        return has_lost_records(run, DARSHAN_POSIX)
                   ? check_run_skip(run, "that needs all of the POSIX records")
                   : CHECK_PASSED;
    const struct finding *cause = is_collective ? cause_of_waiting(run) : NULL;
    if (cause)
        return check_run_follows(run, cause);

    run->is_unpriced = is_collective;
    run->finding.title = "Time inside MPI-IO";
    run->finding.evidence = phrase(
        run, "Of the %s that one file took in MPI-IO, the file system accounts for only %s.%s",
        human_roughly(wait->example.rank_s).text, human_roughly(wait->example.usual_s).text,
        is_collective ? " The log cannot tell whether the ranks waited for late arrivals, for the "
                        "exchange of data or for the slowest server."
                      : "");
    if (is_collective)
        run->finding.remedy = "Time a barrier before each collective call. If the ranks arrive "
                              "together, move more data in each call.";
    else if (fs->is_nfs)
        run->finding.remedy =
            "On NFS, MPI-IO takes a lock for each request. Put the file on a parallel file system.";
    else
        run->finding.remedy =
            "Independent calls wait for locks in atomic mode, and when a view has gaps. Leave out "
            "MPI_File_set_atomicity, and give each rank a contiguous part.";
    check_run_figure(run, "filesystem_s", fs->io_s - wait->cost_s);
    return CHECK_FOUND;
}

const struct check program_checks[] = {
    { "small_files", small_files },
    { "metadata_time", metadata_time },
    { "metadata_time", imports },
    { "straggler", straggler },
    { "imbalance", imbalance },
    { "narrow_striping", narrow_striping },
    { "no_collectives", no_collectives },
    { "mpiio_overhead", mpiio_overhead },
    { 0 },
};
