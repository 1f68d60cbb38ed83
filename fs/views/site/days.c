/* days/ and users/: the jobs and the Darshan logs of a window. */
#include "fs/views/site/days.h"

#include "resolvers/jobs/log_ids.h"
#include "resolvers/jobs/pack.h"
#include "resolvers/site/workload.h"
#include "resolvers/sources/quota/quotas.h"

#include <inttypes.h>
#include <math.h>

/* A user's folder lists every day with a log, but only the scheduler's most recent days. */
enum {
    SCHEDULED_DAYS_LISTED = 31,
};

struct catalog_selection days_selection(const struct view *view)
{
    return (struct catalog_selection){ view->window, view_arg(view, "user") };
}

int days_have_logs(struct view *view, struct error *err)
{
    const struct catalog_selection selection = days_selection(view);
    return catalog_has_logs(view->req, &selection, err);
}

const char *days_note(struct arena *arena, int64_t unreadable_logs, int64_t partial_logs)
{
    const int64_t count = unreadable_logs ? unreadable_logs : partial_logs;
    const char *kind = unreadable_logs ? "unreadable" : "partial";
    return count ? arena_printf(arena, "%" PRId64 " %s log%s", count, kind, count == 1 ? "" : "s")
                 : NULL;
}

/* Folders. */

static int has_any_source(struct view *view, UNUSED struct error *err)
{
    return catalog_is_configured(view->req->config) || jobs_have_scheduler(view->req);
}

static int has_users(struct view *view, struct error *err)
{
    return has_any_source(view, err) || quotas_are_configured(view->req->config);
}

static int window_exists(struct view *view, struct error *err)
{
    return workload_exists(view->req, view->window, view_arg(view, "user"), err);
}

/* If a source fails, the folder is taken to exist, since the site's report does without it. The
 * files that need the source report the cause. */
static int site_window_exists(struct view *view, struct error *err)
{
    const int found = window_exists(view, err);
    if (found < 0)
        request_do_without(view->req, err);
    return found != 0;
}

static int list_days(struct view *view, struct days *days, struct error *err)
{
    if (jobs_days(view->req, days, err) < 0)
        return -1;
    return catalog_days(view->req, NULL, days, err);
}

static int list_users(struct view *view, struct names *users, struct error *err)
{
    if (jobs_users(view->req, users, err) < 0)
        return -1;
    quotas_users(view->req, users);
    return catalog_users(view->req, users, err);
}

static int user_exists(struct view *view, struct error *err)
{
    const char *user = view_arg(view, "user");
    int64_t uid;
    int found = catalog_find_user(view->req, user, &uid, err);
    if (found == 0)
        found = jobs_have_user(view->req, user);
    if (found == 0)
        found = quotas_have_user(view->req, user, &uid, err);
    if (uid >= 0 && uid < NO_OWNER)
        view->owner = (uid_t)uid;
    return found;
}

static int list_user_days(struct view *view, struct days *days, struct error *err)
{
    const char *user = view_arg(view, "user");
    if (jobs_user_days(view->req, user, SCHEDULED_DAYS_LISTED, days, err) < 0)
        request_do_without(view->req, err);
    days_sort_unique(days);
    return catalog_days(view->req, user, days, err);
}

/* jobs.csv */

struct job_row {
    struct workload_job job;
    bool has_darshan;
    const char *notes;
    double total_mib_per_s;
};

static const struct column job_columns[] = {
    { "jobid", "the job's id; a requeued job has a row for each run",
      CELL(PLAIN, struct job_row, job.record.id) },
    { "user", "its owner", CELL(PLAIN, struct job_row, job.record.user) },
    { "account", "the account that it was charged to",
      CELL(PLAIN, struct job_row, job.record.account) },
    { "state", "as the scheduler gives it; empty for a job that only its logs tell of",
      CELL(PLAIN, struct job_row, job.record.state) },
    { "start", "when it started", CELL(TIME, struct job_row, job.record.start_s) },
    { "end", "when it ended", CELL(TIME, struct job_row, job.record.end_s) },
    { "node_count", "how many nodes it had", CELL(COUNT, struct job_row, job.record.node_count) },
    { "read_bytes", "read through POSIX and STDIO, by the whole job",
      CELL(BYTES, struct job_row, job.read_bytes) },
    { "write_bytes", "written likewise", CELL(BYTES, struct job_row, job.write_bytes) },
    { "io_time_s", "the slowest ranks' time in POSIX or, where that is longer, in STDIO",
      CELL(SECONDS, struct job_row, job.io_time_s) },
    { "has_darshan", "whether it has any Darshan log", CELL(PLAIN, struct job_row, has_darshan) },
    { "name", "the job's name, or else its first program's",
      CELL(PLAIN, struct job_row, job.record.name) },
    { "notes",
      "whether unreadable logs leave the figures empty or partial ones make them low, and whether "
      "the scheduler's records lack any job",
      CELL(PLAIN, struct job_row, notes) },
    { "darshan_jobid", "the number that its Darshan logs have",
      CELL(PLAIN, struct job_row, job.logged_jobid) },
    { "total_io_time_s",
      "the slowest rank's time at the highest layer that the job used, as in diagnosis.json",
      CELL(SECONDS, struct job_row, job.total.time_s) },
    { "total_mib_per_s", "the bytes at that layer over that time",
      CELL(PLAIN, struct job_row, total_mib_per_s) },
    { 0 },
};

/* `loss` may be NULL. */
static const char *job_notes(struct arena *arena, const struct workload_job *job, const char *loss)
{
    const char *const parts[] = {
        workload_job_note(arena, job),
        job->follows_leader ? NULL : days_note(arena, job->unreadable_logs, job->partial_logs),
        loss,
    };
    struct names notes = { 0 };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i])
            names_add(arena, &notes, parts[i]);
    return notes.count ? names_join(arena, &notes, "; ") : NULL;
}

struct table {
    struct request *req;
    struct csv *csv;
};

static int job_rows(void *context, struct request *req, const struct workload *jobs,
                    struct error *err)
{
    const struct table *table = context;
    const char *loss = notes_loss(&table->req->notes);
    vec_each(const struct workload_job, job, jobs) {
        const struct job_row row = {
            .job = *job,
            .has_darshan = job->log_count > 0,
            .notes = job_notes(req->arena, job, loss),
            .total_mib_per_s = darshan_io_mib_per_s(&job->total),
        };
        table_csv(table->csv, job_columns, ROWS(&row, 1));
    }
    return out_check(table->csv->out, err);
}

static int jobs_table(struct view *view, struct csv *csv, struct error *err)
{
    const struct workload_query query = { view->window, view_arg(view, "user"), .with_io = true };
    return workload_each_by_start(view->req, &query, job_rows, &(struct table){ view->req, csv },
                                  err);
}

/* darshan_logs.csv */

struct log_row {
    struct catalog_log log;
    int64_t read_bytes, write_bytes;
    double posix_time_s;
    const char *status, *modules, *path, *problem, *scheduler_jobid, *notes;
};

static const struct column log_columns[] = {
    { "jobid", "the job id in the log's header", CELL(PLAIN, struct log_row, log.jobid) },
    { "user", "the uid's account, else the user in the file's name, else the uid",
      CELL(PLAIN, struct log_row, log.user) },
    { "uid", "the uid in its header", CELL(PLAIN, struct log_row, log.uid) },
    { "system", "its key in darshan_log_dirs", CELL(PLAIN, struct log_row, log.system) },
    { "start", "when the program started", CELL(TIME, struct log_row, log.start_s) },
    { "end", "when it ended", CELL(TIME, struct log_row, log.end_s) },
    { "nprocs", "how many processes it had", CELL(COUNT, struct log_row, log.nprocs) },
    { "read_bytes", "read through POSIX and STDIO", CELL(BYTES, struct log_row, read_bytes) },
    { "write_bytes", "written likewise", CELL(BYTES, struct log_row, write_bytes) },
    { "posix_time_s", "POSIX's agg_time_by_slowest", CELL(SECONDS, struct log_row, posix_time_s) },
    { "size_bytes", "of the log's file", CELL(BYTES, struct log_row, log.size_bytes) },
    { "status", "ok; partial, if Darshan ran out of record space in any module; or unreadable",
      CELL(PLAIN, struct log_row, status) },
    { "modules", "those that it has, with blanks between", CELL(PLAIN, struct log_row, modules) },
    { "app", "the program's base name; for an interpreter, its script or module",
      CELL(PLAIN, struct log_row, log.app) },
    { "log", "the file's name", CELL(PLAIN, struct log_row, log.name) },
    { "path", "where the file is, or was when an index file took it in",
      CELL(PATH, struct log_row, path) },
    { "problem", "why it is unreadable", CELL(PROSE, struct log_row, problem) },
    { DAYS_SCHEDULER_JOBID, CELL(PLAIN, struct log_row, scheduler_jobid) },
    { "exe", "the first word of its command line", CELL(PLAIN, struct log_row, log.exe) },
    { "notes", "why it is attached to no one job or task", CELL(PLAIN, struct log_row, notes) },
    { 0 },
};

static int log_rows(void *context, struct arena *scratch, const struct catalog_logs *logs,
                    struct error *err)
{
    const struct table *table = context;
    const char **notes, **ids = log_scheduler_ids_with_notes(table->req, scratch, logs, &notes);
    vec_each(const struct catalog_log, log, logs) {
        const struct catalog_summary *summary = log->summary;
        const struct log_row row = {
            .log = *log,
            .read_bytes = summary ? summary->read_bytes : MISSING,
            .write_bytes = summary ? summary->write_bytes : MISSING,
            .posix_time_s = summary ? summary->posix_time_s : (double)NAN,
            .status = log->problem   ? "unreadable"
                      : log->partial ? "partial"
                                     : "ok",
            .modules = catalog_module_keys(scratch, log->modules),
            .path = log->path ? log->path : log->indexed_path,
            .problem = error_unmark(arena_strdup(scratch, log->problem)),
            .scheduler_jobid = ids[log - logs->items],
            .notes = notes[log - logs->items],
        };
        table_csv(table->csv, log_columns, ROWS(&row, 1));
    }
    return out_check(table->csv->out, err);
}

static int logs_table(struct view *view, struct csv *csv, struct error *err)
{
    struct catalog_selection selection = days_selection(view);
    selection.with_summaries = true;
    return catalog_each_day(view->req, &selection, log_rows, &(struct table){ view->req, csv },
                            err);
}

static int build_index(struct view *view, const char *file, struct error *err)
{
    return catalog_export(view->req, view->window, file, err);
}

/* A user's jobs, as links. */

struct id_list {
    struct arena *arena;
    struct names *ids;
};

static int add_ids(void *context, UNUSED struct request *req, const struct workload *jobs,
                   UNUSED struct error *err)
{
    const struct id_list *list = context;
    vec_each(const struct workload_job, job, jobs)
        names_add(list->arena, list->ids, arena_strdup(list->arena, job->record.id));
    return 0;
}

static int list_user_jobs(struct view *view, struct names *ids, struct error *err)
{
    const struct workload_query query = { view->window, view_arg(view, "user") };
    if (workload_each(view->req, &query, add_ids, &(struct id_list){ view->arena, ids }, err) < 0)
        return -1;
    names_sort_unique(ids);
    return 0;
}

struct last_run {
    struct arena *arena;
    const char *id;
    struct job_record run; /* without an id until one is found */
};

static int keep_last_run(void *context, UNUSED struct request *req, const struct workload *jobs,
                         UNUSED struct error *err)
{
    struct last_run *last = context;
    vec_each(const struct workload_job, job, jobs)
        if (strcmp(job->record.id, last->id) == 0 &&
            (!last->run.id || job->record.start_s >= last->run.start_s))
            last->run = job_record_copy(last->arena, &job->record);
    return 0;
}

/* 1 with the name of the user's last job in the window that has the id `*name`. */
static int find_name(struct view *view, const char **name, struct error *err)
{
    const struct workload_query query = { view->window, view_arg(view, "user") };
    const int is_plain = workload_has_job(view->req, *name, query.user, query.window, err);
    if (is_plain != 0)
        return is_plain;
    struct last_run last = { view->arena, *name };
    if (workload_each(view->req, &query, keep_last_run, &last, err) < 0 ||
        (last.run.id && workload_job_name(view->req, &last.run, name, err) < 0))
        return -1;
    return last.run.id != NULL;
}

static int link_to_job(struct view *view, const char **target, struct error *err)
{
    const char *name = view_arg(view, "job");
    const int found = find_name(view, &name, err);
    *target = arena_printf(view->arena, "../../../../jobs/%s", name);
    return found;
}

const struct route days_routes[] = {
    { "days/", "everyone's jobs and Darshan logs", .exists = has_any_source,
      .audience = AUDIENCE_ADMIN },
    { "days/{when}/", "those of one day, or of any window", .exists = site_window_exists,
      .days = list_days },
    { "days/{when}/jobs.csv", "the jobs that ran in it, with their I/O", .table = jobs_table,
      .columns = job_columns },
    { "days/{when}/darshan_logs.csv", "the logs that started in it, unreadable ones too",
      .exists = days_have_logs, .table = logs_table, .columns = log_columns },
    { "days/{when}/darshan_index.sqlite3", "their counters by file system, in pytokio's schema",
      .exists = days_have_logs, .build = build_index },

    { "users/", "jobs, Darshan logs and quotas by user", .exists = has_users },
    { "users/{user}/", "one user", .exists = user_exists, .list = list_users,
      .audience = AUDIENCE_OWNER },
    { "users/{user}/{when}/", "one day of theirs, or any window", .exists = window_exists,
      .days = list_user_days },
    { "users/{user}/{when}/jobs.csv", "their jobs that ran in it, with their I/O",
      .table = jobs_table, .columns = job_columns },
    { "users/{user}/{when}/darshan_logs.csv", "their logs that started in it",
      .exists = days_have_logs, .table = logs_table, .columns = log_columns },
    { "users/{user}/{when}/jobs/", "the same jobs, as links" },
    { "users/{user}/{when}/jobs/{job}", "a link to jobs/<id>", .list = list_user_jobs,
      .link = link_to_job },
    { 0 },
};
