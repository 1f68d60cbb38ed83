#include "fs/commands/verify.h"

#include "common/files.h"
#include "resolvers/sources/esnet/esnet.h"

#include <fcntl.h>
#include <stdio.h>

/* A file marked with ~ is rendered but not compared, because it holds its sources' paths. */

static const char job_files[] =
    "info.json nodes.txt steps.csv tasks.csv concurrent.json topology.json summary.json "
    "diagnosis.json diagnosis.txt umami.csv umami.json lustre_jobstats.csv darshan/perf.json "
    "darshan/header.json darshan/totals.json darshan/osts.csv ambiguous_logs.csv";

/* A file system's files for the time that a job ran. These name no user. */
static const char job_filesystem_files[] =
    "io.csv metadata.csv summary.json targets.csv ost_fullness.csv failovers.csv";

static const char filesystem_files[] =
    "io.csv metadata.csv summary.json hourly.csv daily.csv targets.csv top_jobs.csv "
    "ost_fullness.csv mdt_fullness.csv ost_inodes.csv mdt_inodes.csv fullness.json ost_map.csv "
    "failovers.csv top_users.csv top_accounts.csv quotas.csv ~series/datasets.csv";

const struct pair verifier_parts[] = {
    { "days", "jobs.csv usage.csv scoreboard.txt bad_osts.csv top_accounts.csv "
              "~summaries.csv ~darshan_logs.csv" },
    { "globus", "transfers.csv summary.json" },
    { "hpss", "report.json hsi.csv htar.csv ftp.csv daily.csv" },
    { "network", "in.csv out.csv summary.json" },
    { "ssd", "devices.csv changes.json errors.txt" },
    { 0 },
};

static struct answer ask(struct arena *arena, const struct answer_context *context,
                         enum question_kind kind, const char *path)
{
    return answer_question(arena, context, kind, path, (struct file_version){ 0 });
}

/* As through a mount, where a file is there only if each of its folders is. */
static struct answer render(struct arena *arena, const struct answer_context *context,
                            const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        const struct answer folder =
            ask(arena, context, ASK_LOOKUP, arena_copy(arena, path, (size_t)(slash - path)));
        if (folder.status.err.code)
            return folder;
    }
    return ask(arena, context, ASK_RENDER, path);
}

static const char *copy_path(const struct snapshot_verifier *verifier, struct arena *arena,
                             size_t index)
{
    return arena_printf(arena, "%s/%zu", verifier->folder, index);
}

static int save_copy(struct snapshot_verifier *verifier, int content, int64_t size,
                     struct error *err)
{
    const char *path = copy_path(verifier, verifier->arena, verifier->files.count);
    if (make_folders_for(path, 0700, err) < 0)
        return -1;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || copy_bytes(content, fd, size) < 0)
        return fail_errno(err, "cannot write %s", path);
    return 0;
}

/* Returns 1 if the file exists and will be compared, or if it fails to render. */
static int verifier_add_file(struct snapshot_verifier *verifier, const char *folder,
                             struct slice name, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const bool is_compared = !slice_eat(&name, "~");
    const char *path = arena_printf(verifier->arena, "%s/%.*s", folder, SLICE_ARG(name));
    const struct answer answer = render(&scratch, &verifier->context, path);
    AUTO_CLOSE int fd = answer.fd;
    const int code = answer.status.err.code;
    if (code && code != ENOENT) {
        recorder_add_gap(verifier->recorder, answer.status.err.text);
        return 1;
    }
    if (is_compared && !code && save_copy(verifier, fd, answer.status.version.size, err) < 0)
        return -1;
    if (is_compared)
        *vec_push(verifier->arena, &verifier->files) = (struct verified_file){ path, !code };
    return is_compared && !code;
}

static int verifier_add_folder(struct snapshot_verifier *verifier, const char *folder,
                               const char *names, struct error *err)
{
    int count = 0;
    for (struct slice rest = slice_of(names), name; (name = slice_word(&rest)).size;) {
        const int is_there = verifier_add_file(verifier, folder, name, err);
        if (is_there < 0)
            return -1;
        count += is_there;
    }
    return count;
}

/* jobs/12/fs/scratch -> ../../../fs/scratch/2024-03-05T10:00..2024-03-05T11:00 */
static int follow_link(struct snapshot_verifier *verifier, const char *link, struct error *err)
{
    const struct answer answer = ask(verifier->arena, &verifier->context, ASK_LOOKUP, link);
    if (answer.status.err.code && answer.status.err.code != ENOENT)
        recorder_add_gap(verifier->recorder, answer.status.err.text);
    if (answer.status.err.code || !answer.target)
        return 0;
    struct slice target = slice_of(answer.target);
    while (slice_eat(&target, "../"))
        continue;
    return verifier_add_folder(verifier, target.data, job_filesystem_files, err);
}

int verifier_add_job(struct snapshot_verifier *verifier, const char *id,
                     const struct names *filesystems, struct error *err)
{
    const char *folder = arena_printf(verifier->arena, "jobs/%s", id);
    vec_each(const char *const, fs, filesystems)
        if (follow_link(verifier, arena_printf(verifier->arena, "%s/fs/%s", folder, *fs), err) < 0)
            return -1;
    return verifier_add_folder(verifier, folder, job_files, err);
}

int verifier_add_filesystem(struct snapshot_verifier *verifier, const char *fs, const char *when,
                            struct error *err)
{
    const char *folder = arena_printf(verifier->arena, "fs/%s/%s", fs, when);
    const int count = verifier_add_folder(verifier, folder, filesystem_files, err);

    /* There is a health report of any window at all, so it is no sign of data. */
    return count > 0 && verifier_add_folder(verifier, folder, "health.json", err) < 0 ? -1 : count;
}

int verifier_add_part(struct snapshot_verifier *verifier, const char *part, const char *when,
                      struct error *err)
{
    struct arena *arena = verifier->arena;
    const char *names = "";
    for (const struct pair *known = verifier_parts; known->key; known++)
        if (strcmp(known->key, part) == 0)
            names = known->text;
    if (strcmp(part, "network") != 0)
        return verifier_add_folder(verifier, arena_printf(arena, "%s/%s", part, when), names, err);

    struct names sites = { 0 };
    esnet_series.filesystems(verifier->context.config, arena, &sites);
    int count = 0;
    vec_each(const char *const, site, &sites) {
        const int found = verifier_add_folder(
            verifier, arena_printf(arena, "network/%s/%s", *site, when), names, err);
        if (found < 0)
            return -1;
        count += found;
    }
    return count;
}

/* Comparing. */

struct lines {
    FILE *file;
    char *buffer;
    size_t capacity;
    size_t number;
    struct slice text; /* without its newline; `data` is NULL at the end */
};

static void lines_close(struct lines *lines)
{
    if (lines->file)
        fclose(lines->file);
    free(lines->buffer);
}

static void read_line(struct lines *lines)
{
    const ssize_t size = lines->file ? getline(&lines->buffer, &lines->capacity, lines->file) : -1;
    lines->text = size < 0 ? (struct slice){ 0 } : (struct slice){ lines->buffer, (size_t)size };
    slice_eat_end(&lines->text, "\n");
    lines->number++;
}

/* In a snapshot the provider `slurm` becomes `sacct_files`, and logs have other paths. So these
 * lines are skipped:
 *     "provider": "slurm",
 *     "providers": [
 *     "path": "/logs/2024/3/5/user01_app_id41-7_3-5-100-1_1.darshan", */
static void next_line(struct lines *lines)
{
    for (read_line(lines); lines->text.data; read_line(lines)) {
        const struct slice line = slice_trim(lines->text);
        if (slice_is(line, "\"providers\": ["))
            while (lines->text.data && !slice_starts(slice_trim(lines->text), "]"))
                read_line(lines);
        else if (!slice_starts(line, "\"provider\":") && !slice_starts(line, "\"providers\":") &&
                 !slice_starts(line, "\"path\":"))
            return;
    }
}

static const char *quote(struct arena *arena, struct slice line)
{
    line = line.data ? slice_trim(line) : line;
    return line.data ? arena_printf(arena, "'%.*s'", SLICE_ARG(line)) : "the end";
}

/* `fd` is taken over. A cache file has more after the content. */
static const char *first_difference(struct arena *arena, const char *copy, int fd, int64_t size)
{
    AUTO_CLOSE int made = fd;
    CLEANUP(lines_close) struct lines site = { fopen(copy, "re") };
    CLEANUP(lines_close)
    struct lines snapshot = { fopen(arena_printf(arena, "%s.new", copy), "w+e") };
    if (!site.file || !snapshot.file || copy_bytes(made, fileno(snapshot.file), size) < 0 ||
        fseek(snapshot.file, 0, SEEK_SET) < 0)
        return arena_printf(arena, "could not be compared: %s", strerror(errno));
    do {
        next_line(&site);
        next_line(&snapshot);
        if (!site.text.data != !snapshot.text.data || !slice_equal(site.text, snapshot.text))
            return arena_printf(arena, "line %zu is %s at the site, and %s in the snapshot",
                                site.number, quote(arena, site.text), quote(arena, snapshot.text));
    } while (site.text.data);
    return NULL;
}

static const char *compare_file(const struct snapshot_verifier *verifier,
                                const struct answer_context *context, size_t index,
                                struct arena *arena)
{
    const struct verified_file *file = &verifier->files.items[index];
    const struct answer answer = render(arena, context, file->path);
    AUTO_CLOSE int fd = answer.fd;
    const struct error *err = &answer.status.err;
    if (err->code == ENOENT && !file->is_there)
        return NULL;
    if (err->code)
        return error_unmark(arena_printf(arena, "fails in the snapshot: %s", err->text));
    if (!file->is_there)
        return "is only in the snapshot";
    return first_difference(arena, copy_path(verifier, arena, index), take_fd(&fd),
                            answer.status.version.size);
}

size_t verifier_compare(const struct snapshot_verifier *verifier,
                        const struct answer_context *context, struct names *differences)
{
    size_t count = 0;
    for (size_t i = 0; i < verifier->files.count; i++) {
        AUTO_ARENA struct arena scratch = { 0 };
        const char *how = compare_file(verifier, context, i, &scratch);
        if (how)
            names_add(verifier->arena, differences,
                      arena_printf(verifier->arena, "%s: %s", verifier->files.items[i].path, how));
        count += how || verifier->files.items[i].is_there;
    }
    return count;
}
