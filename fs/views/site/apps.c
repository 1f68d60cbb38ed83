/* apps/: the runs of each program, by anyone. */
#include "fs/views/site/apps.h"

#include "fs/views/site/days.h"
#include "resolvers/catalog/apps.h"
#include "resolvers/site/app_runs.h"

#include <inttypes.h>
#include <limits.h>

/* A program's name may hold any byte but a slash. In its folder's name, these are written as %XX:
 * percent signs, what a terminal must not get, a leading dot, and the dot of a last ".csv", which
 * the router would take for a table's. A name that is then too long is cut, and ends with CUT_MARK
 * and a hash. */
#define CUT_MARK "%~"
#define CUT_LENGTH 200

static const char *folder_name(struct arena *arena, const char *app)
{
    struct out out = out_to_memory(arena);
    size_t cut_at = 0;
    for (struct slice rest = slice_of(app); rest.size > 0;) {
        const bool is_special = *rest.data == '%' ||
                                (*rest.data == '.' && (rest.data == app || slice_is(rest, ".csv")));
        const size_t length = is_special ? 0 : plain_length(rest);
        if (length)
            out_bytes(&out, rest.data, length);
        else
            out_printf(&out, "%%%02X", (unsigned char)*rest.data);
        rest = slice_from(rest, MAX(length, 1));
        if (out_contents(&out).size <= CUT_LENGTH)
            cut_at = out_contents(&out).size;
    }
    const struct slice name = out_contents(&out);
    if (name.size <= NAME_MAX)
        return name.data;
    return arena_printf(arena, "%.*s%s%016" PRIx64, (int)cut_at, name.data, CUT_MARK,
                        hash_bytes(slice_of(app), 0));
}

static const char *unescaped(struct arena *arena, const char *folder)
{
    struct out out = out_to_memory(arena);
    for (struct slice rest = slice_of(folder); rest.size > 0;) {
        uint64_t byte;
        const bool is_escape = *rest.data == '%' && rest.size >= 3 &&
                               slice_to_hex((struct slice){ rest.data + 1, 2 }, &byte);
        out_char(&out, is_escape ? (char)byte : *rest.data);
        rest = slice_from(rest, is_escape ? 3 : 1);
    }
    return out_contents(&out).data;
}

const char *view_app(struct view *view, struct error *err)
{
    const char *folder = view_arg(view, "app");
    struct names candidates = { 0 };
    if (!strstr(folder, CUT_MARK))
        names_add(view->arena, &candidates, unescaped(view->arena, folder));
    else if (catalog_apps(view->req, &candidates, err) < 0)
        return NULL;
    vec_each(const char *const, app, &candidates)
        if (strcmp(folder_name(view->arena, *app), folder) == 0)
            return *app;
    error_set(err, ENOENT, "no program has that name; `ls apps` shows how each is written");
    return NULL;
}

/* Folders. */

static int has_logs(struct view *view, UNUSED struct error *err)
{
    return catalog_is_configured(view->req->config);
}

static int list_apps(struct view *view, struct names *folders, struct error *err)
{
    if (catalog_apps(view->req, folders, err) < 0)
        return -1;
    vec_each(const char *, name, folders)
        *name = folder_name(view->arena, *name);
    return 0;
}

static int app_exists(struct view *view, struct error *err)
{
    const char *app = view_app(view, err);
    return app ? catalog_has_app(view->req, app, err) : -1;
}

static int list_days(struct view *view, struct days *days, struct error *err)
{
    const char *app = view_app(view, err);
    return app ? catalog_app_days(view->req, app, days, err) : -1;
}

static int window_exists(struct view *view, struct error *err)
{
    const char *app = view_app(view, err);
    return app ? catalog_app_ran(view->req, app, view->window, err) : -1;
}

/* runs.csv */

struct run_row {
    struct app_run run;
    const char *notes;
};

#define RUN(type, field) CELL(type, struct run_row, run.field)

static const struct column columns[] = {
    { "jobid", "the job's id in jobs/ and jobs.csv; empty if that is unknown", RUN(PLAIN, jobid) },
    { "user", "who ran it", RUN(PLAIN, user) },
    { "start", "when the job first started the program", RUN(TIME, start_s) },
    { "end", "when the program last ended", RUN(TIME, end_s) },
    { "processes", "the most that it had at once", RUN(COUNT, processes) },
    { "logs", "how many logs it left", RUN(COUNT, logs) },
    { "read_bytes", "read at the highest layer that it used", RUN(BYTES, read_bytes) },
    { "write_bytes", "written likewise", RUN(BYTES, write_bytes) },
    { "io_time_s", "its slowest ranks' time at that layer", RUN(SECONDS, io_s) },
    { "mib_per_s", "those bytes over that time", RUN(PLAIN, mib_per_s) },
    { "filesystem", "where its heaviest log moved the most", RUN(PLAIN, filesystem) },
    { "darshan_jobid", "the job id in its logs", RUN(PLAIN, logged_jobid) },
    { "notes", "whether unreadable logs leave the figures empty, or partial ones make them low",
      CELL(PLAIN, struct run_row, notes) },
    { 0 },
};

static int put_run(void *context, const struct app_run *run, struct error *err)
{
    struct csv *csv = context;
    AUTO_ARENA struct arena scratch = { 0 };
    const struct run_row row = { *run,
                                 days_note(&scratch, run->unreadable_logs, run->partial_logs) };
    table_csv(csv, columns, ROWS(&row, 1));
    return out_check(csv->out, err);
}

static int runs_table(struct view *view, struct csv *csv, struct error *err)
{
    const char *app = view_app(view, err);
    return app ? app_runs_each(view->req, app, view->window, put_run, csv, err) : -1;
}

const struct route apps_routes[] = {
    { "apps/", "everyone's Darshan logs by program", .exists = has_logs,
      .audience = AUDIENCE_ADMIN },
    { "apps/{app}/", "one program or script; odd bytes in its name are written as %XX",
      .exists = app_exists, .list = list_apps },
    { "apps/{app}/{when}/", "the jobs that started it on one day, or in any window",
      .exists = window_exists, .days = list_days },
    { "apps/{app}/{when}/runs.csv", "a row for each, with its I/O time and rate",
      .table = runs_table, .columns = columns },
    { 0 },
};
