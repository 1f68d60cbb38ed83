/* compare: two runs side by side, by their jobs' ids or by their logs. */
#include "fs/commands/client.h"
#include "fs/commands/command.h"
#include "fs/views/job/run_change.h"
#include "resolvers/catalog/catalog.h"

/* Two jobs of the site. */

static bool is_job_id(struct arena *arena, const char *operand)
{
    struct slice text = slice_of(operand);
    struct job_id id;
    slice_cut(text, "@", &text, NULL);
    return !strchr(operand, '/') && jobs_parse_id(NULL, arena, text, &id);
}

static int compare_jobs(struct invocation *call)
{
    const char *path =
        arena_printf(call->arena, "compare/%s/%s.%s", call->operands.items[0],
                     call->operands.items[1], invocation_flag(call, "json") ? "json" : "txt");
    AUTO_CLIENT struct client client;
    struct error err;
    if (client_open(&client, call->arena, call->config, &err) < 0 ||
        client_print(&client, path, &err) < 0)
        return cli_error("%s", err.text);
    return EXIT_SUCCESS;
}

/* Two logs. Each is read as a site of its own, so that they may have the same job id. */

struct log_site {
    struct arena arena;
    struct config *config;
    struct cache *cache;
};

static void log_site_close(struct log_site *site)
{
    arena_free(&site->arena);
    cache_close(&site->cache);
    config_free(&site->config);
}

static struct request *log_site_open(struct log_site *site, const char *path, struct error *err)
{
    struct config_origin origin;
    if (config_locate(&site->arena, NULL, &(struct names){ &path, 1 }, &origin, err) < 0 ||
        !(site->config = config_load(&origin, err)))
        return NULL;
    config_use(site->config);
    site->cache = cache_open(site->config->cache_dir, site->config->cache_size_bytes, err);
    return site->cache ? request_new(&site->arena, site->config, site->cache) : NULL;
}

static int read_only_job(struct request *req, const char *path, struct run_figures *run,
                         struct error *err)
{
    struct names ids = { 0 };
    if (catalog_newest_jobs(req, 2, &ids, err) < 0)
        return -1;
    if (ids.count > 1)
        return fail(err, EINVAL, "%s: has the logs of several jobs; give it with --darshan", path);
    if (ids.count == 1) {
        const struct job *job = job_find(req, ids.items[0], err);
        if (!job)
            return -1;
        *run = run_figures_load(req, job);
        run->file = path;
        if (run->logs > 0)
            return 0;
    }
    return fail(err, EIO, "%s: has no Darshan log that can be read", path);
}

static int read_run(struct log_site *site, const char *path, struct run_figures *run,
                    struct error *err)
{
    struct request *req = log_site_open(site, path, err);
    if (!req)
        return -1;
    const int result = read_only_job(req, path, run, err);
    vec_each(const char *const, note, &req->notes.lines)
        cli_error("warning: %s", *note);
    return result;
}

/* The config's messages name the flag by which a log is usually given. */
static int print_log_error(const struct error *err)
{
    struct slice text = slice_of(err->text);
    slice_eat(&text, "--darshan: ");
    return cli_error("%s", text.data);
}

static int compare_logs(struct invocation *call)
{
    CLEANUP(log_site_close) struct log_site site_a = { 0 };
    CLEANUP(log_site_close) struct log_site site_b = { 0 };
    struct run_figures a, b;
    struct error err;
    unset_site_variables(call->arena);
    if (read_run(&site_a, call->operands.items[0], &a, &err) < 0 ||
        read_run(&site_b, call->operands.items[1], &b, &err) < 0)
        return print_log_error(&err);

    const struct run_change change = run_change_between(call->arena, &a, &b);
    struct out out = out_to_fd(call->arena, STDOUT_FILENO, INT64_MAX);
    if (invocation_flag(call, "json")) {
        struct json json = { &out };
        json_object(&json, NULL);
        run_change_json(&json, &change);
        json_end(&json);
    } else {
        run_change_text(&out, &change);
    }
    return out_flush(&out, &err) < 0 ? cli_error("%s", err.text) : EXIT_SUCCESS;
}

static int compare(struct invocation *call)
{
    const bool are_ids = is_job_id(call->arena, call->operands.items[0]);
    if (are_ids != is_job_id(call->arena, call->operands.items[1]))
        return usage_error(call->command,
                           "give two ids or two logs; write ./12 for a file that is called 12");
    return are_ids ? invocation_run_at_site(call, compare_jobs) : compare_logs(call);
}

static const struct flag flags[] = {
    { "json", 0, NULL, "print JSON in place of text" },
    { 0 },
};

const struct command compare_command = {
    "compare",
    "JOB|FILE JOB|FILE",
    "put two runs side by side; logs, or folders of them, need no config",
    flags,
    .least_operands = 2,
    .most_operands = 2,
    .run = compare,
    .loads_own_site = true,
};
