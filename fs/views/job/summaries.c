/* summary.json and summaries.csv, and the links from a job to its file systems. */
#include "common/when.h"
#include "fs/views/darshan/darshan.h"
#include "fs/views/site/days.h"
#include "resolvers/jobs/log_ids.h"
#include "resolvers/storage/filesystems.h"
#include "resolvers/summary/batch.h"
#include "resolvers/summary/keys.h"

static void write_member(struct json *json, const struct summary_field *field)
{
    if (!field->is_known)
        json_null(json, field->key);
    else if (field->type == SUMMARY_INT || field->type == SUMMARY_TIME)
        json_int(json, field->key, field->integer);
    else if (field->type == SUMMARY_REAL)
        json_real(json, field->key, field->real);
    else
        json_text(json, field->key, field->text);
}

static void write_summary(struct view *view, struct json *json, const struct job_summary *summary)
{
    const struct summary_fields fields = summary_fields_of(view->arena, summary);
    vec_each(const struct summary_field, field, &fields)
        if (field->is_known || field->is_permanent)
            write_member(json, field);
    json_names(json, "notes", &summary->notes);
}

static int job_summary_json(struct view *view, struct json *json, struct error *err)
{
    const struct job *job = job_find(view->req, view_arg(view, "job"), err);
    if (!job)
        return -1;
    write_summary(view, json, job_summary_load(view->req, job, SUMMARY_ALL));
    return 0;
}

/* A job has more to it than its logs, but a log that cannot be read has no summary. */
static int log_summary_json(struct view *view, struct json *json, struct error *err)
{
    const struct job *job = job_find(view->req, view_arg(view, "job"), err);
    struct darshan_job logs;
    if (!job || darshan_view_job(view, &logs, err) < 0)
        return -1;
    const struct job_summary *summary = job_summary_of_log(view->req, job, logs.logs, SUMMARY_ALL);
    if (!summary_has(summary, SUMMARY_DARSHAN)) {
        const struct catalog_log *log = summary->logs.logs;
        return log->problem ? fail(err, log->problem_code, "%s", log->problem)
                            : fail(err, EIO, "%s", summary->gaps[SUMMARY_DARSHAN]);
    }
    write_summary(view, json, summary);
    return 0;
}

/* summaries.csv */

static void write_name(struct csv *csv, const struct summary_field *field)
{
    csv_text(csv, field->key);
}

static void write_value(struct csv *csv, const struct summary_field *field)
{
    if (!field->is_known)
        csv_empty(csv);
    else if (field->type == SUMMARY_INT)
        csv_int(csv, field->integer);
    else if (field->type == SUMMARY_TIME)
        csv_time(csv, field->integer);
    else if (field->type == SUMMARY_REAL)
        csv_real(csv, field->real);
    else
        csv_text(csv, field->text);
}

static void write_cells(struct csv *csv, const struct job_summary *summary,
                        void (*write_cell)(struct csv *, const struct summary_field *))
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct summary_fields fields = summary_fields_of(&scratch, summary);
    vec_each(const struct summary_field, field, &fields)
        if (field->type != SUMMARY_FREE_TEXT)
            write_cell(csv, field);
    vec_each(const struct summary_field, field, &fields)
        if (field->type == SUMMARY_FREE_TEXT)
            write_cell(csv, field);
}

static const struct column last_columns[] = {
    { "user", "whose log it is" },
    { "log", "its name" },
    { "notes", "what was left out, and why" },
    { DAYS_SCHEDULER_JOBID },
    { 0 },
};

struct table {
    struct request *req;
    struct csv *csv;
    int64_t rows;
    const char **scheduler_ids; /* of the day's logs */
};

static int write_row(void *context, size_t position, const struct job_summary *summary,
                     struct error *err)
{
    struct table *table = context;
    const struct catalog_log *log = summary->logs.logs;
    csv_int(table->csv, table->rows++);
    write_cells(table->csv, summary, write_value);
    csv_text(table->csv, log->user);
    csv_text(table->csv, log->name);
    csv_text(table->csv, names_join(summary->logs.req->arena, &summary->notes, "; "));
    csv_text(table->csv, table->scheduler_ids[position]);
    csv_end_row(table->csv);
    return out_check(table->csv->out, err);
}

static int write_day(void *context, struct arena *scratch, const struct catalog_logs *logs,
                     struct error *err)
{
    struct table *table = context;
    table->scheduler_ids = log_scheduler_ids(table->req, scratch, logs);
    return summaries_each(table->req, logs, SUMMARY_ALL, write_row, table, err);
}

static int summaries_table(struct view *view, struct csv *csv, struct error *err)
{
    csv_text(csv, "index");
    write_cells(csv, NULL, write_name);
    csv_names(csv, last_columns);
    csv_end_row(csv);

    struct catalog_selection selection = days_selection(view);
    selection.with_summaries = true;
    return catalog_each_day(view->req, &selection, write_day, &(struct table){ view->req, csv },
                            err);
}

/* jobs/{job}/fs/ */

/* 1 with the job and its window; 0 if it has not started. */
static int find_window(struct view *view, const struct job **job, struct window *window,
                       struct error *err)
{
    *job = job_find(view->req, view_arg(view, "job"), err);
    return *job ? job_window(view->req, *job, window) : -1;
}

static int has_started(struct view *view, struct error *err)
{
    const struct job *job;
    struct window window;
    return find_window(view, &job, &window, err);
}

static int list_used(struct view *view, struct names *names, struct error *err)
{
    const struct job *job = job_find(view->req, view_arg(view, "job"), err);
    if (!job)
        return -1;
    const struct job_summary *summary = job_summary_load(view->req, job, 0);
    if (summary->filesystems.count == 0)
        return filesystems_list(view->req, names, err);
    vec_each(const struct summary_filesystem, filesystem, &summary->filesystems)
        names_add(view->arena, names, filesystem->name);
    return 0;
}

static int link_to_window(struct view *view, const char **target, struct error *err)
{
    const char *fs = view_arg(view, "fs");
    const struct job *job;
    struct window window;
    struct names used = { 0 };
    const int found = find_window(view, &job, &window, err);
    if (found <= 0)
        return found;
    if (list_used(view, &used, err) < 0)
        return -1;
    *target = arena_printf(view->arena, "../../../fs/%s/%s", fs, when_name(view->arena, window));
    return names_contain(&used, fs);
}

const struct route summary_routes[] = {
    { "jobs/{job}/summary.json", "its I/O, and the state of the system meanwhile",
      .document = job_summary_json },
    { "jobs/{job}/darshan/logs/{log}/summary.json", "the job's summary.json, for this log alone",
      .document = log_summary_json },
    { "jobs/{job}/fs/", "the file systems that it used; all, if that is not known",
      .exists = has_started },
    { "jobs/{job}/fs/{fs}", "a link to that file system while the job ran", .list = list_used,
      .link = link_to_window },
    { "days/{when}/summaries.csv", "each log's summary.json as a row", .exists = days_have_logs,
      .table = summaries_table },
    { "users/{user}/{when}/summaries.csv", "each of their logs' summary.json as a row",
      .exists = days_have_logs, .table = summaries_table },
    { 0 },
};
