/* Files about the mount itself: /README.txt, /status, and each job's errors.log. */
#include "cache/entry.h"
#include "cache/trim.h"
#include "fs/manual.h"
#include "fs/mount/preflight.h"
#include "fs/route.h"
#include "fs/shared_state.h"
#include "resolvers/check/check.h"
#include "resolvers/jobs/redact.h"

static int readme(UNUSED struct view *view, struct out *out, UNUSED struct error *err)
{
    manual_write_readme(out);
    return 0;
}

static const struct source config_row = { "config" }, cache_row = { "cache" },
                           mount_row = { "mount" };

static void check_cache(struct checkup *checkup)
{
    const struct cache *cache = checkup->req->cache;
    AUTO_DRAFT struct draft draft = NO_DRAFT;
    struct error err;
    if (cache_prepare(cache, &err) < 0)
        checkup_report(checkup, NULL, SOURCE_WARNING, "%s; nothing will be kept", err.text);
    else if (access(cache->dir, W_OK) < 0)
        checkup_report(checkup, NULL, SOURCE_WARNING, "%s is read-only; nothing will be kept",
                       cache->dir);
    else if (draft_begin(cache, checkup->req->arena, false, &draft, &err) < 0 ||
             !draft.is_in_cache || draft_is_out_of_space(&draft))
        checkup_report(checkup, NULL, SOURCE_WARNING, "%s has no space left; nothing will be kept",
                       cache->dir);
    else
        checkup_report(checkup, NULL, SOURCE_OK, "%s", cache->dir);
}

static void check_own_parts(struct checkup *checkup)
{
    const struct config *config = checkup->req->config;
    checkup->source = &config_row;
    checkup_report(checkup, NULL, SOURCE_OK, "%s; times are in %s",
                   config->origin.path ? config->origin.path : "no file",
                   config->timezone ? config->timezone : "this machine's zone");
    for (size_t i = 0; i < config->warnings.count; i++)
        checkup_report(checkup, NULL, SOURCE_WARNING, "%s", config->warnings.items[i]);

    checkup->source = &cache_row;
    check_cache(checkup);

    checkup->source = &mount_row;
    preflight_check(checkup);
}

static struct checkup check_everything(struct request *req)
{
    struct checkup checkup = { req };
    check_own_parts(&checkup);
    const size_t own = checkup.findings.count;
    for (size_t i = 0; sources[i]; i++) {
        checkup.source = sources[i];
        if (sources[i]->check)
            sources[i]->check(&checkup);
    }
    checkup.source = &config_row;
    if (checkup.findings.count == own)
        checkup_report(&checkup, NULL, SOURCE_WARNING,
                       "names no source; see `tokiofs help config`");
    check_site(&checkup);
    return checkup;
}

static const char *const state_names[] = {
    [SOURCE_OK] = "ok",
    [SOURCE_WARNING] = "warning",
    [SOURCE_FAILED] = "failed",
};

static const struct column source_columns[] = {
    { "source", "its name in the manual, or config, cache or mount" },
    { "instance", "the file system, system or site, where a source has several" },
    { "state", "ok, warning or failed" },
    { "detail", "what was found, or what to fix" },
    { 0 },
};

static int sources_table(struct view *view, struct csv *csv, UNUSED struct error *err)
{
    const struct checkup checkup = check_everything(view->req);
    vec_each(const struct source_finding, finding, &checkup.findings) {
        csv_text(csv, finding->source->name);
        csv_text(csv, finding->instance);
        csv_text(csv, state_names[finding->state]);
        csv_text(csv, finding->detail);
        csv_end_row(csv);
    }
    return 0;
}

static int sources_text(struct view *view, struct out *out, UNUSED struct error *err)
{
    const struct checkup checkup = check_everything(view->req);
    vec_each(const struct source_finding, finding, &checkup.findings) {
        const char *name = arena_printf(view->arena, "%s %s", finding->source->name,
                                        plain_text(view->arena, finding->instance));
        out_printf(out, "%-8s %-24s %s\n", state_names[finding->state], name,
                   plain_text(view->arena, finding->detail));
    }
    return 0;
}

static int error_log(struct view *view, struct out *out, struct error *err)
{
    const char *id = view_arg(view, "job");
    const char *folder = id ? arena_printf(view->arena, "jobs/%s/", id) : "";
    const struct job *job = NULL; /* set if the lines are to be redacted for its owner */
    if (id && view->shared->is_restricted && !(job = job_find(view->req, id, err)))
        return -1;

    const uint64_t end = view->shared->lines_written;
    for (uint64_t number = end - MIN(end, SHARED_LOG_LINES); number < end; number++) {
        struct log_line line;
        if (!shared_state_read_line(view->shared, number, &line) ||
            !slice_starts(slice_of(line.path), folder) || (job && line.owner != view->owner))
            continue;
        out_printf(out, "%s /", time_text(line.at_s, TIME_ISO).text);
        out_plain(out, slice_of(line.path));
        out_printf(out, ": %s: ", error_code_name(line.err.code));
        out_plain(out, slice_of(job ? redact_message(view->req, job, line.err.text)
                                    : error_unmark(line.err.text)));
        out_char(out, '\n');
    }
    return 0;
}

static int stats(struct view *view, struct json *json, UNUSED struct error *err)
{
    static const char *const names[COUNTERS] = {
        [COUNT_LOOKUPS] = "lookups",
        [COUNT_LISTINGS] = "listings",
        [COUNT_RENDERS] = "renders",
        [COUNT_CACHE_HITS] = "cache_hits",
        [COUNT_ERRORS] = "errors",
        [COUNT_WARNINGS] = "warnings",
        [COUNT_TIMEOUTS] = "timeouts",
        [COUNT_WAITING] = "requests_in_flight",
        [COUNT_NODES] = "nodes",
        [COUNT_HELD_FILES] = "held_files",
        [COUNT_WORKERS] = "workers",
        [COUNT_WORKERS_LOST] = "workers_lost",
        [COUNT_RELOADS] = "reloads",
        [COUNT_HEAVY] = "heavy_requests",
        [COUNT_PUT_OFF] = "requests_put_off",
    };
    json_text(json, "version", TOKIOFS_VERSION);
    json_int(json, "pid", view->shared->daemon_pid);
    json_time(json, "started", view->shared->started_s);
    for (size_t i = 0; i < COUNTERS; i++)
        json_int(json, names[i], view->shared->counters[i]);
    json_int(json, "index_bytes", cache_index_bytes(view->req->cache));
    return 0;
}

const struct route status_routes[] = {
    { "README.txt", "every path and name form", .text = readme },
    { "status/", "the mount itself" },
    { "status/sources.csv", "each configured source, tried just now", .table = sources_table,
      .columns = source_columns, .audience = AUDIENCE_ADMIN, .is_volatile = true },
    { "status/sources.txt", "the same, as `tokiofs check` prints it", .text = sources_text,
      .audience = AUDIENCE_ADMIN, .is_volatile = true },
    { "status/errors.log", "the last 1,000 failures and warnings", .text = error_log,
      .audience = AUDIENCE_ADMIN, .is_volatile = true },
    { "status/stats.json", "counts of renders, cache hits, errors and workers", .document = stats,
      .is_volatile = true },
    { "jobs/{job}/errors.log", "why reading this job's files failed", .text = error_log,
      .is_volatile = true },
    { 0 },
};
