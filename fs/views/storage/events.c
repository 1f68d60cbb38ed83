/* events.csv: of one file system for anyone, and of all with their jobs for admins. */
#include "resolvers/events/events.h"
#include "fs/route.h"

/* clang-format off */
#define EVENT_COLUMNS \
    { "start", "when the episode began, even before the window; empty if over a month before" }, \
    { "end", "when it was last seen, even after the window" }, \
    { "code", "a code of health, or traffic_surge or metadata_storm" }, \
    { "status", "the worst that it reached: WARN, UNKNOWN or CRIT" }, \
    { "subjects", "the targets, servers or kinds of data, separated by spaces" }, \
    { "peak", "its worst figure" }, \
    { "unit", "of the peak: bytes_per_s, ops_per_s, pct, ratio, days, targets or servers" }, \
    { "peak_time", "when that was" }, \
    { "usual", "for a surge or storm, the usual figure at that time of day" }, \
    { "ongoing", "true if it had not ended at `end`" }
#define NOTES_COLUMN { "notes", "what the row's figures lack, such as enough history; or empty" }
/* clang-format on */

static const struct column fs_columns[] = { EVENT_COLUMNS, NOTES_COLUMN, { 0 } };

static const struct column site_columns[] = {
    EVENT_COLUMNS,
    { "filesystem", "its logical name" },
    { "jobid", "the job that caused it, if one did; or Lustre's id, as in dd.1000" },
    { "user", "that job's owner, or the user whose jobs caused it together" },
    { "share_pct", "that job's or user's share of the load" },
    { "jobs_affected", "the other jobs that used the file system, or the targets at fault, in it" },
    { "node_hours", "what those jobs ran for in it, which is more than they lost" },
    NOTES_COLUMN,
    { 0 },
};

static void write_episode(struct arena *arena, struct csv *csv, const struct event *event)
{
    csv_time(csv, event->began_earlier ? MISSING : event->during.start_s);
    csv_time(csv, event->during.end_s);
    csv_text(csv, event->code);
    csv_text(csv, health_status_name(event->status));
    csv_text(csv, names_join(arena, &event->subjects, " "));
    csv_real(csv, event->peak < 1000 ? round(event->peak * 100) / 100 : round(event->peak));
    csv_text(csv, event->unit);
    csv_time(csv, event->peak_s);
    csv_real(csv, round(event->usual));
    csv_bool(csv, event->is_ongoing);
}

static int fs_table(struct view *view, struct csv *csv, struct error *err)
{
    struct events events = { 0 };
    if (events_of_fs(view->req, view_arg(view, "fs"), view->window, &events, err) < 0)
        return -1;
    vec_each(const struct event, event, &events) {
        write_episode(view->arena, csv, event);
        csv_text(csv, event->note);
        csv_end_row(csv);
    }
    return 0;
}

static int site_table(struct view *view, struct csv *csv, struct error *err)
{
    struct events events = { 0 };
    if (events_of_site(view->req, view->window, &events, err) < 0)
        return -1;
    vec_each(const struct event, event, &events) {
        write_episode(view->arena, csv, event);
        csv_text(csv, event->fs);
        csv_text(csv, event->jobid);
        csv_text(csv, event->user);
        csv_fixed(csv, event->share_pct, 2);
        csv_int(csv, event->jobs_affected);
        csv_fixed(csv, event->node_hours, 2);
        csv_text(csv, event->note);
        csv_end_row(csv);
    }
    return 0;
}

const struct route fs_event_routes[] = {
    { "fs/{fs}/{when}/events.csv", "what happened to it, a row for each episode", .table = fs_table,
      .columns = fs_columns },
    { 0 },
};

const struct route site_event_routes[] = {
    { "days/{when}/events.csv", "every file system's episodes, with who caused them and who paid",
      .table = site_table, .columns = site_columns },
    { 0 },
};
