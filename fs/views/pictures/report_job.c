/* jobs/{job}/report.html. Its owner reads it, so it names no other user's job. */
#include "fs/views/pictures/report_job.h"

#include "common/when.h"
#include "resolvers/darshan/heatmap.h"
#include "resolvers/summary/diagnosis.h"
#include "resolvers/summary/progress.h"
#include "resolvers/summary/umami.h"

/* What the header of the job's heaviest log says. Each is NULL if it is unknown. */
struct main_log {
    struct arena *arena;
    const char *name, *command, *release, *format;
};

static int copy_header(void *context, const struct darshan_part *part, UNUSED struct error *err)
{
    struct main_log *log = context;
    log->name = shortened(log->arena, part->entry->name, LONGEST_PATH);
    log->command = shortened(log->arena, part->log->exe, LONGEST_PATH);
    log->release = part->log->release ? shortened(log->arena, part->log->release, 40) : NULL;
    log->format = arena_strdup(log->arena, part->log->format);
    return 0;
}

static struct main_log main_log_of(const struct report *report, const struct darshan_job *logs)
{
    struct main_log log = { report->arena };
    const struct catalog_log *entry = darshan_main_log(logs);
    const struct darshan_job one = { logs->req, logs->id, entry, 1 };
    struct error err;
    if (entry && darshan_job_each(&one, DARSHAN_ALL_LOGS, copy_header, &log, &err) < 0)
        request_do_without(report->req, &err);
    return log;
}

/* The diagnosis counts only the time in which a program with a log ran. Darshan's whole seconds
 * make that differ a little from the job's in any case. */
static const char *run_time_of(const struct report *report, const struct job *job,
                               const struct diagnosis *diagnosis)
{
    const char *text = report_time_text(report, diagnosis->run_s);
    const double span_s = real_of(job->end_s) - real_of(job->start_s);
    if (text && diagnosis->logs > 0 && fabs(span_s - diagnosis->run_s) > 2)
        return arena_printf(report->arena, "%s (as Darshan saw it)", text);
    return text;
}

/* Bad timers make the time a lower bound, unless they matter so little that there is a rate. */
static const char *io_time_of(const struct report *report, const struct diagnosis *diagnosis)
{
    const char *text = report_time_text(report, diagnosis->io_s);
    vec_each(const struct remark, caveat, &diagnosis->caveats)
        if (text && isnan(diagnosis->mib_per_s) && strcmp(caveat->code, "bad_timers") == 0)
            return arena_printf(report->arena, "at least %s", text);
    return text;
}

static void put_facts(const struct report *report, const struct job_summary *summary,
                      const struct diagnosis *diagnosis, const struct main_log *main_log)
{
    struct arena *arena = report->arena;
    const struct job *job = summary->job;
    const struct job_identity identity = job_identify(report->req, job);
    const struct fact facts[] = {
        { "User", identity.user },
        { "Account", job->account },
        { "System", job->system },
        { "State", job->state },
        { "Start", figure_text(arena, COLUMN_TIME, real_of(job->start_s)) },
        { "End", figure_text(arena, COLUMN_TIME, real_of(job->end_s)) },
        { "Run time", run_time_of(report, job, diagnosis) },
        { "Nodes", figure_text(arena, COLUMN_COUNT, real_of(job->node_count)) },
        { "Processes", figure_text(arena, COLUMN_COUNT, real_of(diagnosis->processes)) },
        { "Read", figure_text(arena, COLUMN_BYTES, real_of(diagnosis->read_bytes)) },
        { "Written", figure_text(arena, COLUMN_BYTES, real_of(diagnosis->write_bytes)) },
        { "Time in I/O", io_time_of(report, diagnosis) },
        { "I/O rate", rate_text(arena, diagnosis->mib_per_s * MIB) },
        { "Name", identity.name ? shortened(arena, identity.name, LONGEST_PATH) : NULL,
          .is_wide = true },
        { summary->logs.log_count > 1
              ? arena_printf(arena, "Command of the heaviest of its %zu Darshan logs",
                             summary->logs.log_count)
              : "Command",
          main_log->command, .is_wide = true },
    };
    html_heading(report->out, "job", "The job");
    html_facts(report->out, facts, COUNT_OF(facts));
}

static void put_modules(const struct report *report, const struct main_log *main_log,
                        const struct job_usage *usage)
{
    static const struct column columns[] = {
        { "Module", NULL, CELL(PLAIN, struct module_usage, name) },
        { "Version", NULL, CELL(COUNT, struct module_usage, version) },
        { "Stored", NULL, CELL(BYTES, struct module_usage, stored_bytes) },
        { "Logs that have it", NULL, CELL(COUNT, struct module_usage, logs) },
        { "Logs where it is partial", NULL, CELL(COUNT, struct module_usage, partial_logs) },
        { 0 },
    };
    const struct fact facts[] = {
        { "Darshan's release", main_log->release },
        { "Log format", main_log->format },
        { "Heaviest log", main_log->name, .is_wide = true },
    };
    html_fold(report->out, "Darshan's logs and modules");
    html_facts(report->out, facts, COUNT_OF(facts));
    if (usage->modules.count)
        table_html(report->out, columns, ROWS(usage->modules.items, usage->modules.count));
    html_fold_end(report->out);
}

static void put_picture(const struct report *report, const struct darshan_job *logs,
                        const char *part,
                        struct svg *(*draw)(const struct darshan_job *, struct error *))
{
    struct error err;
    struct svg *picture = draw(logs, &err);
    if (picture)
        report_picture(report, picture);
    else
        report_do_without(report, part, NO_LOG, &err);
}

static void put_history(const struct report *report, const struct job *job)
{
    const char *part = "the comparison with earlier runs";
    struct error err;
    struct umami umami;
    if (umami_load(report->req, job, &umami, &err) < 0)
        report_do_without(report, part, NO_LOG, &err);
    else if (umami.runs.count < 2)
        report_omit(report, part, "there are none of this user, program and size");
    else
        report_picture(report, umami_picture(report->arena, &umami));
}

static void put_pictures(const struct report *report, const struct job_summary *summary)
{
    const struct darshan_job *logs = &summary->logs;
    if (darshan_job_has(logs, DARSHAN_GRID_MODULES))
        put_picture(report, logs, "I/O by rank", ranks_picture);
    else
        report_omit(report, "I/O by rank",
                    "the log has no heatmap and no trace; Darshan records a heatmap from version "
                    "3.4 on");
    if (darshan_job_has(logs, DARSHAN_DXT_MODULES))
        put_picture(report, logs, "the traced requests", trace_picture);
    put_history(report, summary->job);
}

/* The files come after the layers, whose working memory has been given back by then. */
static void put_figures(const struct report *report, const struct darshan_job *logs,
                        const struct main_log *main_log)
{
    struct error err;
    struct job_usage usage;
    if (darshan_job_usage(logs, &usage, &err) < 0) {
        report_do_without(report, "its layers, files and requests", NO_LOG, &err);
        return;
    }
    report_layers(report, &usage);
    put_modules(report, main_log, &usage);
    report_files(report, logs);
    report_requests(report, &usage);
}

static void put_logs(const struct report *report, const struct job_summary *summary,
                     const struct main_log *main_log)
{
    struct error err;
    html_heading(report->out, "own-io", "Its I/O");
    if (!job_logs(report->req, summary->job, &err)) {
        report_do_without(report, "its pictures and files", NO_LOG, &err);
    } else if (summary->logs.log_count == 0) {
        report_omit(report, "its pictures and files", NO_LOG);
    } else {
        put_pictures(report, summary);
        put_figures(report, &summary->logs, main_log);
    }
}

static void put_links(const struct report *report, const struct view *view,
                      const struct job_summary *summary)
{
    struct arena *arena = report->arena;
    struct link links[3] = { link_to_index(view) };
    if (summary->fs && !summary->no_window) {
        const struct time_text day = day_text(day_of(summary->window.start_s));
        links[1] = link_to_fs(view, arena_printf(arena, "%s during the job", summary->fs),
                              summary->fs, when_name(arena, summary->window));
        links[2] = link_to_fs(view, arena_printf(arena, "%s on %s", summary->fs, day.text),
                              summary->fs, day.text);
    }
    html_links(report->out, links, COUNT_OF(links));
}

static int job_report(struct view *view, struct out *out, struct error *err)
{
    const struct job *job = job_find(view->req, view_arg(view, "job"), err);
    if (!job)
        return -1;
    const struct report report = { view->req, view->arena, out };
    const struct diagnosis *diagnosis = diagnosis_of_job(view->req, job);
    const struct job_summary *summary =
        job_summary_load(view->req, job,
                         SUMMARY_BIT(SUMMARY_JOBSTATS) | SUMMARY_BIT(SUMMARY_SERIES) |
                             SUMMARY_BIT(SUMMARY_FULLNESS));

    const char *title =
        arena_printf(view->arena, "Job %s%s%s", job->id, diagnosis->program ? ": " : "",
                     shortened(view->arena, diagnosis->program, 60));
    const struct job_progress progress = job_progress_of(view->req, job);
    html_begin(out, title,
               job_progress_gap(&progress) ? NULL : window_text(view->arena, progress.window));
    put_links(&report, view, summary);
    const struct main_log main_log = main_log_of(&report, &summary->logs);
    report_diagnosis(&report, diagnosis);
    put_facts(&report, summary, diagnosis, &main_log);
    put_logs(&report, summary, &main_log);
    report_servers(&report, summary);
    report_end(&report, view->path);
    return 0;
}

/* A browser takes `..` off the path without following symlinks. So where a job's folder is reached
 * through one, the report's links to ../../fs/ need another. The variant is its depth. */
static int link_to_filesystems(struct view *view, const char **target, UNUSED struct error *err)
{
    *target = "fs";
    for (int depth = 0; depth < view->route->variant; depth++)
        *target = arena_printf(view->arena, "../%s", *target);
    return 1;
}

const struct route job_report_routes[] = {
    { "jobs/{job}/report.html", "its diagnosis, facts and pictures on one page",
      .text = job_report },
    { "jobs/fs", "a link to fs/, for the links in a running job's report",
      .link = link_to_filesystems, .variant = 1, .is_unlisted = true },
    { "users/{user}/{when}/fs", "a link to fs/, for the links in their jobs' reports",
      .link = link_to_filesystems, .variant = 3, .is_unlisted = true },
    { 0 },
};
