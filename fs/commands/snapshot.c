/* snapshot: a self-contained site, to mount elsewhere. */
#include "resolvers/snapshot/snapshot.h"

#include "common/files.h"
#include "common/number.h"
#include "fs/commands/command.h"
#include "fs/commands/staging.h"
#include "fs/commands/verify.h"
#include "fs/views/storage/series_files.h"
#include "resolvers/catalog/catalog.h"
#include "resolvers/jobs/job.h"
#include "resolvers/request/accounts.h"
#include "resolvers/storage/filesystems.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>

#define WORK_FOLDER ".check" /* in the draft, until it is whole */

struct snapshot_task {
    struct invocation *call;
    struct names jobs, filesystems, parts;
    const char *when; /* the window's name in paths, with fixed times; or NULL */
    struct staging staging;

    struct snapshot snapshot;
    struct recorder recorder;
    struct snapshot_verifier verifier;
    struct names contents; /* the folders of the tree that the snapshot is of */
    struct names differences;
    size_t compared;
};

/* The command line. */

static int read_window(struct snapshot_task *task)
{
    const char *text = invocation_flag(task->call, "when");
    struct when when = { { MISSING, MISSING } };
    if (text && invocation_when(task->call, text, &when) != 0)
        return EXIT_MISUSE;

    /* Both sites must be asked the same question, so the window may not reach the present. */
    const int64_t last_s = clock_now_s() - 1;
    task->snapshot.has_present = when.window.end_s > last_s;
    if (task->snapshot.has_present)
        when.window = (struct window){ MIN(when.window.start_s, last_s - 1), last_s };
    task->snapshot.window = when.window;
    task->when =
        when.moves || task->snapshot.has_present ? when_name(task->call->arena, when.window) : text;
    return 0;
}

static int read_flags(struct snapshot_task *task)
{
    const struct invocation *call = task->call;
    task->jobs = invocation_flags(call, "job");
    task->filesystems = invocation_flags(call, "fs");
    task->parts = invocation_flags(call, "with");
    names_sort_unique(&task->jobs);
    names_sort_unique(&task->parts);
    if (read_window(task) != 0)
        return EXIT_MISUSE;
    if (!task->when && (task->filesystems.count || task->parts.count))
        return usage_error(call->command, "--fs and --with need --when");
    if (!task->when && !task->jobs.count)
        return usage_error(call->command, "snapshot needs --job or --when");

    struct names known = { 0 };
    for (const struct pair *part = verifier_parts; part->key; part++)
        names_add(call->arena, &known, part->key);
    vec_each(const char *const, part, &task->parts)
        if (!names_contain(&known, *part))
            return usage_error(call->command, "--with: '%s' is not one of: %s", *part,
                               names_join(call->arena, &known, ", "));
    task->snapshot.has_days = names_contain(&task->parts, "days");
    task->snapshot.has_globus = names_contain(&task->parts, "globus");
    return 0;
}

/* Recording. */

static void add_content(struct snapshot_task *task, const char *parent, const char *name)
{
    struct arena *arena = task->call->arena;
    names_add(arena, &task->contents, arena_printf(arena, "%s/%s/", parent, name));
}

static int record_job(struct snapshot_task *task, const char *id, const struct names *filesystems,
                      struct error *err)
{
    const struct job *job = job_find(task->snapshot.req, id, err);
    if (!job || verifier_add_job(&task->verifier, id, filesystems, err) < 0)
        return -1;
    if (job->end_s == MISSING && job->start_s != MISSING)
        cli_error("warning: job %s has not ended, and in the snapshot it never will", id);
    *vec_push(task->call->arena, &task->snapshot.jobs) = job;
    add_content(task, "jobs", id);
    return 0;
}

static int fail_for_no_data(const struct snapshot_task *task, const char *name, struct error *err)
{
    return fail(err, ENOENT, "no source has data of %s in %s", name, task->when);
}

static int choose_filesystems(struct snapshot_task *task, struct error *err)
{
    struct request *req = task->snapshot.req;
    vec_each(const char *, fs, &task->filesystems) {
        *fs = config_logical_name(req->config, *fs);
        const int exists = filesystem_exists(req, *fs, err);
        if (exists <= 0)
            return exists ? -1 : fail(err, ENOENT, "the site has no file system %s", *fs);
    }
    names_sort_unique(&task->filesystems);
    return 0;
}

static int record_window(struct snapshot_task *task, const struct names *all, struct error *err)
{
    const bool are_named = task->filesystems.count > 0;
    const bool has_commands = snapshot_asks_commands(&task->snapshot);
    if (choose_filesystems(task, err) < 0)
        return -1;
    vec_each(const char *const, fs, are_named ? &task->filesystems : all) {
        const int found = verifier_add_filesystem(&task->verifier, *fs, task->when, err);
        if (found < 0 || (!found && are_named && !has_commands))
            return found ? -1 : fail_for_no_data(task, *fs, err);
        if (found)
            add_content(task, arena_printf(task->call->arena, "fs/%s", *fs), task->when);
    }
    vec_each(const char *const, part, &task->parts) {
        const int found = verifier_add_part(&task->verifier, *part, task->when, err);
        if (found <= 0)
            return found ? -1 : fail_for_no_data(task, *part, err);
        add_content(task, strcmp(*part, "network") ? *part : "network/*", task->when);
    }
    if (has_commands)
        names_add(task->call->arena, &task->contents, "fs/*/latest/");
    return task->contents.count ? 0 : fail_for_no_data(task, "any file system", err);
}

/* The snapshot's own request is recorded too, because the other requests reuse its memos. */
static int record_all(struct snapshot_task *task, struct error *err)
{
    struct request *req = task->snapshot.req;
    req->recorder = &task->recorder;
    struct names filesystems = { 0 };
    if ((catalog_is_configured(req->config) && catalog_force_refresh(req, err) < 0) ||
        filesystems_list(req, &filesystems, err) < 0)
        return -1;
    accounts_start_recording();
    vec_each(const char *const, id, &task->jobs)
        if (record_job(task, *id, &filesystems, err) < 0)
            return -1;
    if (task->when && record_window(task, &filesystems, err) < 0)
        return -1;
    req->recorder = NULL;

    if (invocation_flag(task->call, "partial"))
        task->snapshot.gaps = &task->recorder;
    if (task->recorder.gaps.count == 0 || task->snapshot.gaps)
        return 0;
    vec_each(const char *const, gap, &task->recorder.gaps)
        cli_error("%s", *gap);
    return fail(err, EIO, "no snapshot was made, as it would lack that; --partial does without it");
}

/* Verifying. */

static int verify(struct snapshot_task *task, struct error *err)
{
    struct arena *arena = task->call->arena;
    const char *path = arena_printf(arena, "%s/" SNAPSHOT_CONFIG, task->staging.draft);
    struct config_origin origin;
    unset_site_variables(arena); /* the snapshot must work without them */
    if (config_locate(arena, path, &(struct names){ 0 }, &origin, err) < 0)
        return -1;
    CLEANUP(config_free) struct config *config = config_load(&origin, err);
    if (!config)
        return -1;
    CLEANUP(cache_close)
    struct cache *cache = cache_open(arena_printf(arena, "%s/cache", task->verifier.folder),
                                     config->cache_size_bytes, err);
    if (!cache)
        return -1;
    config_use(config);
    task->compared = verifier_compare(&task->verifier, &(struct answer_context){ config, cache },
                                      &task->differences);
    return 0;
}

/* Reporting. */

static void print_list(struct out *out, const char *heading, const struct names *lines)
{
    if (lines->count)
        out_printf(out, "\n%s\n", heading);
    vec_each(const char *const, line, lines) {
        out_str(out, "  ");
        out_plain(out, slice_of(*line));
        out_char(out, '\n');
    }
}

static void describe(const struct snapshot_task *task, struct out *out)
{
    const struct snapshot *snapshot = &task->snapshot;
    print_list(out, "It is a snapshot of these folders. Any other shows only a part of the site:",
               &task->contents);
    if (task->jobs.count && !snapshot->has_days)
        out_str(
            out,
            "\nThe only Darshan logs in it are those jobs' own, with their command lines and file\n"
            "names. Of their owners' earlier runs it has the totals.\n");
    print_list(out, "What it holds of other people:", &snapshot->people);
    if (snapshot->people.count == 0)
        out_printf(out, "\nIt names no %speople.\n", task->jobs.count ? "other " : "");
    print_list(out, "It was made WITHOUT what could not be read:", &task->recorder.gaps);
    print_list(out, "These files DIFFER from the site's:", &task->differences);
    if (task->differences.count == 0)
        out_printf(out, "\nChecked: %zu %s the same in the snapshot as at the site.\n",
                   task->compared, task->compared == 1 ? "file is" : "files are");
}

static int write_readme(const struct snapshot_task *task, struct error *err)
{
    struct arena *arena = task->call->arena;
    const char *path = arena_printf(arena, "%s/README.txt", task->staging.draft);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(err, "cannot write %s", path);
    struct out out = out_to_fd(arena, fd, INT64_MAX);
    out_printf(&out,
               "I/O telemetry, saved by tokiofs " TOKIOFS_VERSION " at %s (format %d).\n"
               "That release and any later one can show it, with no server:\n\n"
               "  mkdir /tmp/mnt && tokiofs mount -c " SNAPSHOT_CONFIG " /tmp/mnt\n",
               time_text(task->snapshot.req->now_s, TIME_ISO).text, SNAPSHOT_FORMAT);
    describe(task, &out);
    return out_flush(&out, err);
}

static int report(const struct snapshot_task *task)
{
    struct arena *arena = task->call->arena;
    const char *folder = plain_text(arena, task->call->operands.items[0]);
    struct out out = out_to_fd(arena, STDOUT_FILENO, INT64_MAX);
    out_printf(&out, "Wrote %s (%s). To use it: tokiofs mount -c %s/" SNAPSHOT_CONFIG " DIR\n",
               folder, human_bytes((double)task->snapshot.bytes).text, folder);
    describe(task, &out);
    struct error err;
    if (out_flush(&out, &err) < 0)
        return cli_error("%s", err.text);
    if (task->differences.count == 0)
        return EXIT_SUCCESS;
    return cli_error("%zu of %zu files differ in the snapshot, which was kept all the same",
                     task->differences.count, task->compared);
}

/* The command. */

static int make(struct snapshot_task *task, struct cache *cache, struct error *err)
{
    struct arena *arena = task->call->arena;
    const struct config *config = task->call->config;
    task->recorder = (struct recorder){ arena };
    task->verifier = (struct snapshot_verifier){
        arena,
        { config, cache, .recorder = &task->recorder },
        &task->recorder,
        arena_printf(arena, "%s/" WORK_FOLDER, task->staging.draft),
    };
    task->snapshot.req = request_new(arena, config, cache);
    task->snapshot.recorder = &task->recorder;
    task->snapshot.folder = task->staging.draft;
    task->snapshot.write_series = series_write_hdf5;

    if (snapshot_begin(&task->snapshot, err) < 0 || record_all(task, err) < 0 ||
        snapshot_write(&task->snapshot, err) < 0 || verify(task, err) < 0 ||
        write_readme(task, err) < 0)
        return -1;
    remove_tree(task->verifier.folder);
    return staging_publish(&task->staging, err);
}

static int work(void *context)
{
    struct snapshot_task *task = context;
    struct config *config = task->call->config;
    umask(077);
    signal(SIGPIPE, SIG_IGN);

    /* An answer from the cache reads no source, so nothing would be recorded for it. A new digest
     * hides the cached answers, and leaves the indexes usable. */
    if (getrandom(&config->digest, sizeof config->digest, 0) < 0)
        return cli_error("cannot get a random number: %s", strerror(errno));
    struct error err;
    CLEANUP(cache_close)
    struct cache *cache = cache_open(config->cache_dir, config->cache_size_bytes, &err);
    return !cache || make(task, cache, &err) < 0 ? cli_error("%s", err.text) : report(task);
}

static int snapshot(struct invocation *call)
{
    struct snapshot_task task = { call };
    struct error err;
    if (read_flags(&task) != 0)
        return EXIT_MISUSE;
    if (staging_begin(call->arena, call->operands.items[0], &task.staging, &err) < 0)
        return cli_error("%s", err.text);
    return staging_run(&task.staging, work, &task);
}

static const struct flag flags[] = {
    { "job", 'j', "ID", "a job, with what its summary, diagnosis and UMAMI rest on; repeatable" },
    { "when", 'w', "WHEN", "a window, as in the tree: 2024-03-05, 2024-03, A..B, last-6h" },
    { "fs", 0, "NAME", "a file system to take that window of; repeatable; by default all" },
    { "with", 0, "PART", "also days, globus, hpss, network or ssd of that window; repeatable" },
    { "partial", 0, NULL, "do without a source that is damaged or down, and say so" },
    { 0 },
};

const struct command snapshot_command = {
    "snapshot",
    "OUTDIR",
    "write jobs, or a window, as a site that mounts elsewhere with no server",
    flags,
    .least_operands = 1,
    .most_operands = 1,
    .run = snapshot,
};
