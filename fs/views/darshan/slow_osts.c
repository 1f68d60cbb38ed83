/* Which OSTs were slow, going by Darshan logs, and who had files on one. */
#include "resolvers/darshan/slow_osts.h"

#include "connectors/lustre/target.h"
#include "fs/views/darshan/darshan.h"
#include "fs/views/site/days.h"
#include "resolvers/jobs/log_ids.h"

#include <math.h>

/* clang-format off */
#define FINDING_COLUMNS                                                                           \
    { "filesystem", "its name, or its mount point if it has none" },                              \
    { "ost", "such as OST000e; slow ones come first, and then the lowest correlation" },          \
    { "correlation", "Pearson's r between a file's speed and its share on this OST" },            \
    { "p_value", "two-sided, and not corrected for the number of OSTs" },                         \
    { "bytes", "read and written; a file's are shared equally among its OSTs" },                  \
    { "verdict", "slow, fast or ok; go by this and not by p_value" },                             \
    { "relative_speed", "of the files on it, where that of the other files is 1" },               \
    { "log10_p_value", "exact also where p_value is too small for a double" },                    \
    { "files", "on it" },                                                                         \
    { "logs", "that the figures are from" },                                                      \
    { "witness", "a log that alone shows it to be slow; the figures are then that log's" }
/* clang-format on */

static const struct column job_columns[] = { FINDING_COLUMNS, { 0 } };

static const struct column day_columns[] = {
    FINDING_COLUMNS,
    { "notes", "how many logs could not be read" },
    { 0 },
};

static void write_finding(struct csv *csv, const struct ost_finding *finding)
{
    csv_text(csv, finding->filesystem);
    csv_text(csv, lustre_target_of(TARGET_DATA, finding->index).name);
    csv_real(csv, finding->correlation);
    csv_real(csv, exp(finding->log_p));
    csv_real(csv, round(finding->bytes));
    csv_text(csv, ost_verdict_key(finding->verdict));
    csv_fixed(csv, finding->relative_speed, 3);
    csv_real(csv, finding->log_p / M_LN10);
    csv_int(csv, finding->files);
    csv_int(csv, finding->runs);
    csv_text(csv, finding->witness);
}

static int has_layouts(struct view *view, struct error *err)
{
    struct darshan_job job;
    if (darshan_view_job(view, &job, err) < 0)
        return err->code == ENOENT ? 0 : -1;
    return slow_osts_has_records(&job);
}

static int job_table(struct view *view, struct csv *csv, struct error *err)
{
    struct darshan_job job;
    struct ost_findings findings;
    if (darshan_view_job(view, &job, err) < 0 || slow_osts_of_job(&job, &findings, err) < 0)
        return -1;
    vec_each(const struct ost_finding, finding, &findings) {
        write_finding(csv, finding);
        csv_end_row(csv);
    }
    return 0;
}

static int day_table(struct view *view, struct csv *csv, struct error *err)
{
    const struct catalog_selection selection = days_selection(view);
    struct ost_findings findings;
    int64_t unreadable_logs;
    if (slow_osts_of_logs(view->req, &selection, &findings, &unreadable_logs, err) < 0)
        return -1;
    vec_each(const struct ost_finding, finding, &findings) {
        write_finding(csv, finding);
        csv_text(csv, days_note(view->arena, unreadable_logs, 0));
        csv_end_row(csv);
    }
    return 0;
}

/* The jobs on one OST. */

static bool find_ost(const struct view *view, struct target *target)
{
    struct slice fs;
    return lustre_target_parse(slice_of(view_arg(view, "target")), &fs, target) &&
           target->role == TARGET_DATA;
}

static int is_ost(struct view *view, UNUSED struct error *err)
{
    struct target target;
    return catalog_is_configured(view->req->config) && find_ost(view, &target);
}

static const struct column use_columns[] = {
    { "jobid", "as Darshan has it; a job has a row for each such log" },
    { "user", "who ran it" },
    { "start", "of the log" },
    { "end", "of the log" },
    { "nprocs", "its processes" },
    { "files", "that it opened, with a stripe on this OST" },
    { "read_bytes", "in its whole run; a file's are shared equally among its OSTs" },
    { "write_bytes", "likewise" },
    { "app", "the program's base name" },
    DARSHAN_LOG_COLUMN,
    { DAYS_SCHEDULER_JOBID },
    { 0 },
};

static int uses_table(struct view *view, struct csv *csv, struct error *err)
{
    struct target target;
    struct catalog_ost_uses uses = { 0 };
    if (!find_ost(view, &target))
        return fail(err, ENOENT, "%s is not an OST", view_arg(view, "target"));
    if (catalog_logs_on_ost(view->req, view_arg(view, "fs"), target.index, view->window, &uses,
                            err) < 0)
        return -1;

    struct catalog_logs logs = { 0 };
    vec_each(const struct catalog_ost_use, use, &uses)
        *vec_push(view->arena, &logs) = use->log;
    const char **ids = log_scheduler_ids(view->req, view->arena, &logs);
    vec_each(const struct catalog_ost_use, use, &uses) {
        csv_int(csv, use->log.jobid);
        csv_text(csv, use->log.user);
        csv_time(csv, use->log.start_s);
        csv_time(csv, use->log.end_s);
        csv_int(csv, use->log.nprocs);
        csv_int(csv, use->files);
        csv_int(csv, use->read_bytes);
        csv_int(csv, use->write_bytes);
        csv_text(csv, use->log.app);
        csv_text(csv, use->log.name);
        csv_text(csv, ids[use - uses.items]);
        csv_end_row(csv);
    }
    return 0;
}

const struct route slow_ost_routes[] = {
    { DARSHAN_FOLDER "osts.csv", "whether the files on some OST were slower than the rest",
      .exists = has_layouts, .table = job_table, .columns = job_columns },
    { "days/{when}/bad_osts.csv", "the OSTs that its logs show to be slow, worst first",
      .exists = days_have_logs, .table = day_table, .columns = day_columns },
    { "fs/{fs}/{when}/targets/{target}/jobs.csv", "the jobs that had files on this OST",
      .exists = is_ost, .table = uses_table, .columns = use_columns, .audience = AUDIENCE_ADMIN },
    { 0 },
};
