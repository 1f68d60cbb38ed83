/* jobs/{job}/report.html. Its owner reads it, so it names no other user's job. */
#include "fs/views/pictures/report.h"
#include "resolvers/darshan/files.h"
#include "resolvers/summary/diagnosis.h"
#include "resolvers/summary/job_summary.h"
#include "resolvers/summary/progress.h"

#define HEAVIEST_SHOWN 10
#define SLOWEST_SHOWN 5
#define NO_LOG "the job has no Darshan log"

/* The diagnosis. */

static void put_verdict(const struct report *report, const struct diagnosis *diagnosis)
{
    const struct slice verdict = slice_of(diagnosis->verdict);
    const bool is_fine = slice_is(verdict, "no_cause_found") || slice_is(verdict, "little_io");
    if (diagnosis->findings.count > 0) {
        html_lead(report->out, diagnosis->headline);
    } else {
        html_card(report->out, is_fine ? TONE_GOOD : TONE_NEUTRAL, is_fine ? "OK" : "Unknown",
                  diagnosis->headline);
        html_card_end(report->out);
    }
    html_paragraph(report->out, diagnosis->overview);
    if (diagnosis->comparison.runs > 0)
        html_paragraph(report->out, diagnosis->comparison.text);
}

static void put_finding(const struct report *report, const struct finding *finding)
{
    const struct slice severity = slice_of(finding->severity);
    const char *title = finding->title;
    if (!isnan(finding->cost_s))
        title = arena_printf(
            report->arena, "%s: %s %s", title, slice_is(severity, "possible") ? "perhaps" : "about",
            human_duration(finding->cost_s < 10 ? finding->cost_s : round(finding->cost_s)).text);
    if (!isnan(finding->cost_pct))
        title = arena_printf(report->arena, "%s, %.0f%% of the run", title, finding->cost_pct);

    html_card(report->out,
              slice_is(severity, "major")   ? TONE_BAD
              : slice_is(severity, "minor") ? TONE_WARNING
                                            : TONE_NEUTRAL,
              finding->severity, title);
    html_paragraph(report->out, finding->evidence);
    html_advice(report->out, finding->remedy);
    html_command(report->out, finding->command);
    html_card_end(report->out);
}

static void put_diagnosis(const struct report *report, const struct diagnosis *diagnosis)
{
    html_heading(report->out, "diagnosis", "Diagnosis");
    put_verdict(report, diagnosis);
    vec_each(const struct finding, finding, &diagnosis->findings)
        put_finding(report, finding);
    vec_each(const struct remark, caveat, &diagnosis->caveats)
        html_labelled(report->out, "Caution:", caveat->text);
    if (diagnosis->passed.count > 0)
        html_aside(report->out, arena_printf(report->arena, "Checked, and not found: %s.",
                                             names_join(report->arena, &diagnosis->passed, ", ")));
    vec_each(const struct remark, omission, &diagnosis->unchecked)
        html_aside(report->out, arena_printf(report->arena, "Not checked (%s): %s", omission->code,
                                             omission->text));
}

/* What the scheduler and the job's logs say. */

static const char *command_of(const struct report *report, const struct darshan_job *logs)
{
    const struct catalog_log *main_log = darshan_main_log(logs);
    if (!main_log)
        return NULL;
    const struct darshan_job one = darshan_job_of_log(report->req, main_log);
    struct darshan_job_perf perf;
    struct error err;
    if (darshan_job_perf(&one, &perf, &err) < 0) {
        request_do_without(report->req, &err);
        return NULL;
    }
    return perf.logs.count ? shortened(report->arena, perf.logs.items->exe, LONGEST_PATH) : NULL;
}

static void put_facts(const struct report *report, const struct job_summary *summary,
                      const struct diagnosis *diagnosis)
{
    struct arena *arena = report->arena;
    const struct job *job = summary->job;
    const struct job_identity identity = job_identify(report->req, job);
    const char *io_time = figure_text(arena, COLUMN_SECONDS, diagnosis->io_s);
    if (io_time && !isnan(diagnosis->io_pct))
        io_time = arena_printf(arena, "%s (%s)", io_time,
                               figure_text(arena, COLUMN_PERCENT, diagnosis->io_pct));
    const struct fact facts[] = {
        { "User", identity.user },
        { "Account", job->account },
        { "System", job->system },
        { "State", job->state },
        { "Start", figure_text(arena, COLUMN_TIME, real_of(job->start_s)) },
        { "End", figure_text(arena, COLUMN_TIME, real_of(job->end_s)) },
        { "Run time", figure_text(arena, COLUMN_SECONDS, real_of(job->runtime_s)) },
        { "Nodes", figure_text(arena, COLUMN_COUNT, real_of(job->node_count)) },
        { "Processes", figure_text(arena, COLUMN_COUNT, real_of(diagnosis->processes)) },
        { "Read", figure_text(arena, COLUMN_BYTES, real_of(diagnosis->read_bytes)) },
        { "Written", figure_text(arena, COLUMN_BYTES, real_of(diagnosis->write_bytes)) },
        { "Time in I/O", io_time },
        { "Name", identity.name ? shortened(arena, identity.name, LONGEST_PATH) : NULL,
          .is_wide = true },
        { summary->logs.log_count > 1
              ? arena_printf(arena, "Command of the heaviest of its %zu Darshan logs",
                             summary->logs.log_count)
              : "Command",
          command_of(report, &summary->logs), .is_wide = true },
    };
    html_heading(report->out, "job", "The job");
    html_facts(report->out, facts, COUNT_OF(facts));
}

static void put_ranks(const struct report *report, const struct darshan_job *logs)
{
    if (!darshan_job_has(logs, DARSHAN_BIT(DARSHAN_HEATMAP))) {
        report_omit(report, "I/O by rank",
                    "the log has no heatmap; Darshan records one from version 3.4 on");
        return;
    }
    struct error err;
    struct svg *picture = ranks_picture(logs, &err);
    if (picture)
        report_picture(report, picture);
    else
        report_do_without(report, "I/O by rank", NO_LOG, &err);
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

static void put_file_table(const struct report *report, struct darshan_used_file *const *files,
                           size_t count)
{
    static const struct column columns[] = {
        { "File", NULL, CELL(PATH, struct darshan_used_file, name) },
        { "Read", NULL, CELL(BYTES, struct darshan_used_file, traffic.read_bytes) },
        { "Written", NULL, CELL(BYTES, struct darshan_used_file, traffic.write_bytes) },
        { "Time", NULL, CELL(SECONDS, struct darshan_used_file, traffic.time_s) },
        { "Ranks", NULL, CELL(COUNT, struct darshan_used_file, ranks) },
        { "Stripes", NULL, CELL(COUNT, struct darshan_used_file, stripe_count) },
        { 0 },
    };
    struct darshan_used_file *rows = arena_array(report->arena, struct darshan_used_file, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = *files[i];
    table_html(report->out, columns, ROWS(rows, count));
}

static int compare_times(const void *left, const void *right)
{
    const struct darshan_used_file *const *a = left, *const *b = right;
    const int order = COMPARE((*b)->traffic.time_s, (*a)->traffic.time_s);
    return order ? order : COMPARE((*a)->id, (*b)->id);
}

/* A file on a slow OST is no larger than the others, so it may not be among the heaviest. */
static void put_slower_files(const struct report *report, const struct darshan_files *files,
                             size_t shown)
{
    double longest_s = 0;
    VEC(struct darshan_used_file *) slower = { 0 };
    for (size_t i = 0; i < files->files.count; i++) {
        struct darshan_used_file *file = files->files.items[i];
        if (i < shown)
            longest_s = fmax(longest_s, file->traffic.time_s);
        else if (file->traffic.time_s > 2 * longest_s)
            *vec_push(report->arena, &slower) = file;
    }
    if (slower.count == 0)
        return;
    vec_sort(&slower, compare_times);
    const size_t count = MIN(slower.count, SLOWEST_SHOWN);
    html_paragraph(report->out,
                   arena_printf(report->arena,
                                "Files that took over twice as long as any of those (%zu of %zu):",
                                count, slower.count));
    put_file_table(report, slower.items, count);
}

static void put_files(const struct report *report, const struct darshan_job *logs)
{
    struct error err;
    struct darshan_files files;
    html_heading(report->out, "files", "Heaviest files");
    if (darshan_job_files(logs, &files, &err) < 0) {
        report_do_without(report, "the files", NO_LOG, &err);
        return;
    }
    if (files.files.count == 0) {
        html_paragraph(report->out, "Darshan recorded no files.");
        return;
    }
    const size_t shown = MIN(files.files.count, HEAVIEST_SHOWN);
    put_file_table(report, files.files.items, shown);
    html_aside(report->out,
               arena_printf(report->arena,
                            "%zu of %s in darshan/files.csv. A file's time is its slowest rank's.",
                            shown, human_count((int64_t)files.files.count).text));
    put_slower_files(report, &files, shown);
}

static void put_logs(const struct report *report, const struct job_summary *summary)
{
    struct error err;
    html_heading(report->out, "own-io", "Its I/O");
    if (!job_logs(report->req, summary->job, &err)) {
        report_do_without(report, "its pictures and files", NO_LOG, &err);
    } else if (summary->logs.log_count == 0) {
        report_omit(report, "its pictures and files", NO_LOG);
    } else {
        put_ranks(report, &summary->logs);
        put_history(report, summary->job);
        put_files(report, &summary->logs);
    }
}

/* What the servers measured. */

static void put_share(const struct report *report, const struct coverage *coverage)
{
    if (isnan(coverage->factor))
        return;
    html_paragraph(
        report->out,
        arena_printf(report->arena, "This job moved %s of the %s that %s (%s).",
                     human_bytes(coverage->own_bytes).text, human_bytes(coverage->all_bytes).text,
                     coverage->is_from_jobstats ? "job_stats counted for all jobs"
                                                : "the servers counted",
                     figure_text(report->arena, COLUMN_PERCENT, 100 * coverage->factor)));
}

static void put_fullness(const struct report *report, const struct job_summary *summary)
{
    const struct fullness_summary osts = fullness_summarize(&summary->fullness, TARGET_DATA);
    if (!osts.most) {
        const char *gap = summary->gaps[SUMMARY_FULLNESS];
        report_omit(report, "its fullness", gap ? gap : "no OST gave figures");
        return;
    }
    html_paragraph(
        report->out,
        arena_printf(
            report->arena, "The OSTs were %.1f%% full at %s; the fullest, %s, was at %.1f%%.",
            osts.used_pct, figure_text(report->arena, COLUMN_TIME, real_of(summary->fullness.at_s)),
            osts.most->id.name, fullness_pct(osts.most)));
}

/* A little of the time before and after shows what the job changed. */
static struct window with_margins(struct window window)
{
    const int64_t margin_s = MAX((window.end_s - window.start_s) / 4, 2 * MINUTE_S);
    return (struct window){ window.start_s - margin_s, window.end_s + margin_s };
}

static void put_traffic(const struct report *report, const struct job_summary *summary)
{
    const struct plot_query query = picture_query(summary->fs, with_margins(summary->window));
    struct error err;
    struct traffic_plot plot;
    if (traffic_plot_load(report->req, &query, true, &plot, &err) < 0) {
        report_do_without(report, "its traffic", "no time series covers the job", &err);
        return;
    }
    if (summary_has(summary, SUMMARY_SERIES))
        report_series_facts(report, &summary->series);
    else
        report_omit(report, "its totals", summary->gaps[SUMMARY_SERIES]);
    report_picture(report, io_picture(report->arena, summary->fs, &plot, &summary->window));
    report_picture(report, targets_picture(report->arena, summary->fs, &plot, &summary->window));
}

static void put_filesystem(const struct report *report, const struct job_summary *summary)
{
    html_heading(report->out, "filesystem",
                 arena_printf(report->arena, "The file system%s%s during the job",
                              summary->fs ? " " : "", summary->fs ? summary->fs : ""));
    if (summary->no_window || !summary->fs) {
        report_omit(report, "this part",
                    summary->no_window
                        ? summary->no_window
                        : "nothing tells which of the site's file systems the job used");
        return;
    }
    put_share(report, &summary->coverage);
    put_fullness(report, summary);
    put_traffic(report, summary);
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
    put_diagnosis(&report, diagnosis);
    put_facts(&report, summary, diagnosis);
    put_logs(&report, summary);
    put_filesystem(&report, summary);
    report_end(&report, view->path);
    return 0;
}

const struct route job_report_routes[] = {
    { "jobs/{job}/report.html", "its diagnosis, facts and pictures on one page",
      .text = job_report },
    { 0 },
};
