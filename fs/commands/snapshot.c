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

struct order {
    struct invocation *call;
    struct names jobs, filesystems, parts;
    const char *when; /* a name for paths, which does not move; or NULL */
    struct staging staging;

    struct snapshot snapshot;
    struct recorder recorder;
    struct snapshot_verifier verifier;
    struct names contents; /* the folders of the tree that the snapshot is of */
    struct names differences;
    size_t compared;
};

/* The command line. */

static int read_window(struct order *order)
{
    const char *text = invocation_flag(order->call, "when");
    struct when when = { { MISSING, MISSING } };
    if (text && invocation_when(order->call, text, &when) != 0)
        return EXIT_MISUSE;

    /* Both sites must be asked the same question, so it is about the past alone. */
    const int64_t last_s = clock_now_s() - 1;
    order->snapshot.has_present = when.window.end_s > last_s;
    if (order->snapshot.has_present)
        when.window = (struct window){ MIN(when.window.start_s, last_s - 1), last_s };
    order->snapshot.window = when.window;
    order->when = when.moves || order->snapshot.has_present
                      ? when_name(order->call->arena, when.window)
                      : text;
    return 0;
}

static int read_order(struct order *order)
{
    const struct invocation *call = order->call;
    order->jobs = invocation_flags(call, "job");
    order->filesystems = invocation_flags(call, "fs");
    order->parts = invocation_flags(call, "with");
    names_sort_unique(&order->jobs);
    names_sort_unique(&order->parts);
    if (read_window(order) != 0)
        return EXIT_MISUSE;
    if (!order->when && (order->filesystems.count || order->parts.count))
        return complain_of_misuse(call->command, "--fs and --with need --when");
    if (!order->when && !order->jobs.count)
        return complain_of_misuse(call->command, "snapshot needs --job or --when");

    struct names known = { 0 };
    for (size_t i = 0; verifier_parts[i]; i++)
        names_add(call->arena, &known, verifier_parts[i]);
    vec_each(const char *const, part, &order->parts)
        if (!names_contain(&known, *part))
            return complain_of_misuse(call->command, "--with: '%s' is not one of: %s", *part,
                                      names_join(call->arena, &known, ", "));
    order->snapshot.has_days = names_contain(&order->parts, "days");
    order->snapshot.has_globus = names_contain(&order->parts, "globus");
    return 0;
}

/* Listening. */

static void add_content(struct order *order, const char *parent, const char *name)
{
    struct arena *arena = order->call->arena;
    names_add(arena, &order->contents, arena_printf(arena, "%s/%s/", parent, name));
}

static int record_job(struct order *order, const char *id, const struct names *filesystems,
                      struct error *err)
{
    const struct job *job = job_find(order->snapshot.req, id, err);
    if (!job || verifier_add_job(&order->verifier, id, filesystems, err) < 0)
        return -1;
    if (job->end_s == MISSING && job->start_s != MISSING)
        complain("warning: job %s has not ended, and in the snapshot it never will", id);
    *vec_push(order->call->arena, &order->snapshot.jobs) = job;
    add_content(order, "jobs", id);
    return 0;
}

static int fail_for_no_data(const struct order *order, const char *name, struct error *err)
{
    return fail(err, ENOENT, "no source has data of %s in %s", name, order->when);
}

static int choose_filesystems(struct order *order, struct error *err)
{
    struct request *req = order->snapshot.req;
    vec_each(const char *, fs, &order->filesystems) {
        *fs = config_logical_name(req->config, *fs);
        const int exists = filesystem_exists(req, *fs, err);
        if (exists <= 0)
            return exists ? -1 : fail(err, ENOENT, "the site has no file system %s", *fs);
    }
    names_sort_unique(&order->filesystems);
    return 0;
}

static int record_window(struct order *order, const struct names *all, struct error *err)
{
    const bool are_named = order->filesystems.count > 0;
    const bool has_commands = snapshot_asks_commands(&order->snapshot);
    if (choose_filesystems(order, err) < 0)
        return -1;
    vec_each(const char *const, fs, are_named ? &order->filesystems : all) {
        const int found = verifier_add_filesystem(&order->verifier, *fs, order->when, err);
        if (found < 0 || (!found && are_named && !has_commands))
            return found ? -1 : fail_for_no_data(order, *fs, err);
        if (found)
            add_content(order, arena_printf(order->call->arena, "fs/%s", *fs), order->when);
    }
    vec_each(const char *const, part, &order->parts) {
        const int found = verifier_add_part(&order->verifier, *part, order->when, err);
        if (found <= 0)
            return found ? -1 : fail_for_no_data(order, *part, err);
        add_content(order, strcmp(*part, "network") ? *part : "network/*", order->when);
    }
    if (has_commands)
        names_add(order->call->arena, &order->contents, "fs/*/latest/");
    return order->contents.count ? 0 : fail_for_no_data(order, "any file system", err);
}

/* The snapshot's own request listens too meanwhile, since its memos serve the others. */
static int record_all(struct order *order, struct error *err)
{
    struct request *req = order->snapshot.req;
    req->recorder = &order->recorder;
    struct names filesystems = { 0 };
    if ((catalog_is_configured(req->config) && catalog_look_again(req, err) < 0) ||
        filesystems_list(req, &filesystems, err) < 0)
        return -1;
    accounts_listen();
    vec_each(const char *const, id, &order->jobs)
        if (record_job(order, *id, &filesystems, err) < 0)
            return -1;
    if (order->when && record_window(order, &filesystems, err) < 0)
        return -1;
    req->recorder = NULL;

    if (invocation_flag(order->call, "partial"))
        order->snapshot.gaps = &order->recorder;
    if (order->recorder.gaps.count == 0 || order->snapshot.gaps)
        return 0;
    vec_each(const char *const, gap, &order->recorder.gaps)
        complain("%s", *gap);
    return fail(err, EIO, "no snapshot was made, as it would lack that; --partial does without it");
}

/* Checking. */

/* The snapshot must stand without the variables that describe the site. */
static void forget_site_variables(struct arena *arena)
{
    struct names names = { 0 };
    for (char **setting = environ; *setting; setting++)
        if (slice_starts(slice_of(*setting), "PYTOKIO_") ||
            slice_starts(slice_of(*setting), "NERSC_"))
            names_add(arena, &names, arena_copy(arena, *setting, strcspn(*setting, "=")));
    vec_each(const char *const, name, &names)
        unsetenv(*name);
}

static int check(struct order *order, struct error *err)
{
    struct arena *arena = order->call->arena;
    const char *path = arena_printf(arena, "%s/" SNAPSHOT_CONFIG, order->staging.draft);
    struct config_origin origin;
    forget_site_variables(arena);
    if (config_locate(arena, path, &(struct names){ 0 }, &origin, err) < 0)
        return -1;
    CLEANUP(config_free) struct config *config = config_load(&origin, err);
    if (!config)
        return -1;
    CLEANUP(cache_close)
    struct cache *cache = cache_open(arena_printf(arena, "%s/cache", order->verifier.folder),
                                     config->cache_size_bytes, err);
    if (!cache)
        return -1;
    config_use(config);
    order->compared = verifier_compare(&order->verifier, &(struct answer_context){ config, cache },
                                       &order->differences);
    return 0;
}

/* Telling. */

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

static void describe(const struct order *order, struct out *out)
{
    const struct snapshot *snapshot = &order->snapshot;
    print_list(out, "It is a snapshot of these folders. Any other shows only a part of the site:",
               &order->contents);
    if (order->jobs.count && !snapshot->has_days)
        out_str(
            out,
            "\nThe only Darshan logs in it are those jobs' own, with their command lines and file\n"
            "names. Of their owners' earlier runs it has the totals.\n");
    print_list(out, "What it holds of other people:", &snapshot->people);
    if (snapshot->people.count == 0)
        out_printf(out, "\nIt names no %speople.\n", order->jobs.count ? "other " : "");
    print_list(out, "It was made WITHOUT what could not be read:", &order->recorder.gaps);
    print_list(out, "These files DIFFER from the site's:", &order->differences);
    if (order->differences.count == 0)
        out_printf(out, "\nChecked: %zu %s the same in the snapshot as at the site.\n",
                   order->compared, order->compared == 1 ? "file is" : "files are");
}

static int write_readme(const struct order *order, struct error *err)
{
    struct arena *arena = order->call->arena;
    const char *path = arena_printf(arena, "%s/README.txt", order->staging.draft);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(err, "cannot write %s", path);
    struct out out = out_to_fd(arena, fd, INT64_MAX);
    out_printf(&out,
               "I/O telemetry, saved by tokiofs " TOKIOFS_VERSION " at %s (format %d).\n"
               "That release and any later one can show it, with no server:\n\n"
               "  mkdir /tmp/mnt && tokiofs mount -c " SNAPSHOT_CONFIG " /tmp/mnt\n",
               time_text(order->snapshot.req->now_s, TIME_ISO).text, SNAPSHOT_FORMAT);
    describe(order, &out);
    return out_flush(&out, err);
}

static int report(const struct order *order)
{
    struct arena *arena = order->call->arena;
    const char *folder = plain_text(arena, order->call->operands.items[0]);
    struct out out = out_to_fd(arena, STDOUT_FILENO, INT64_MAX);
    out_printf(&out, "Wrote %s (%s). To use it: tokiofs mount -c %s/" SNAPSHOT_CONFIG " DIR\n",
               folder, human_bytes((double)order->snapshot.bytes).text, folder);
    describe(order, &out);
    struct error err;
    if (out_flush(&out, &err) < 0)
        return complain("%s", err.text);
    if (order->differences.count == 0)
        return EXIT_SUCCESS;
    return complain("%zu of %zu files differ in the snapshot, which was kept all the same",
                    order->differences.count, order->compared);
}

/* The whole. */

static int make(struct order *order, struct cache *cache, struct error *err)
{
    struct arena *arena = order->call->arena;
    const struct config *config = order->call->config;
    order->recorder = (struct recorder){ arena };
    order->verifier = (struct snapshot_verifier){
        arena,
        { config, cache, .recorder = &order->recorder },
        &order->recorder,
        arena_printf(arena, "%s/" WORK_FOLDER, order->staging.draft),
    };
    order->snapshot.req = request_new(arena, config, cache);
    order->snapshot.recorder = &order->recorder;
    order->snapshot.folder = order->staging.draft;
    order->snapshot.write_series = series_write_hdf5;

    if (snapshot_begin(&order->snapshot, err) < 0 || record_all(order, err) < 0 ||
        snapshot_write(&order->snapshot, err) < 0 || check(order, err) < 0 ||
        write_readme(order, err) < 0)
        return -1;
    remove_tree(order->verifier.folder);
    return staging_publish(&order->staging, err);
}

static int work(void *context)
{
    struct order *order = context;
    struct config *config = order->call->config;
    umask(077);
    signal(SIGPIPE, SIG_IGN);

    /* The cache's indexes are of use, but whatever it recalled would go unheard. */
    if (getrandom(&config->digest, sizeof config->digest, 0) < 0)
        return complain("cannot get a random number: %s", strerror(errno));
    struct error err;
    CLEANUP(cache_close)
    struct cache *cache = cache_open(config->cache_dir, config->cache_size_bytes, &err);
    return !cache || make(order, cache, &err) < 0 ? complain("%s", err.text) : report(order);
}

static int snapshot(struct invocation *call)
{
    struct order order = { call };
    struct error err;
    if (read_order(&order) != 0)
        return EXIT_MISUSE;
    if (staging_begin(call->arena, call->operands.items[0], &order.staging, &err) < 0)
        return complain("%s", err.text);
    return staging_run(&order.staging, work, &order);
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
