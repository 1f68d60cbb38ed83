/* The parts of the site's report that give its events, and the node hours that were lost. */
#include "common/number.h"
#include "fs/views/pictures/event_marks.h"
#include "fs/views/pictures/report_site.h"
#include "fs/views/site/coverage.h"
#include "resolvers/site/losses.h"

#define EVENTS_SHOWN 30

static const char *hours_text(struct arena *arena, double hours)
{
    if (isnan(hours))
        return NULL;
    if (hours > 0 && hours < 0.05)
        return "under 0.1";
    return hours < 100 ? arena_printf(arena, "%.1f", hours)
                       : figure_text(arena, COLUMN_COUNT, hours);
}

/* Events. */

struct event_row {
    const char *start, *length, *what, *node_hours;
    struct link fs, job;
    int64_t jobs;
};

static const char *describe(struct arena *arena, const struct event *event)
{
    struct names parts = { 0 };
    names_add(arena, &parts,
              arena_printf(arena, "%s %s", health_status_name(event->status), event->code));
    if (event->subjects.count)
        names_add(arena, &parts, event_subjects_text(arena, event));
    if (!isnan(event->peak))
        names_add(arena, &parts, event_peak_text(arena, event));
    return names_join(arena, &parts, ", ");
}

static struct event_row row_of(const struct view *view, const struct event *event)
{
    struct arena *arena = view->arena;
    const struct window during = event->during;
    const struct time_text day = day_text(day_of(MAX(during.start_s, view->window.start_s)));
    struct event_row row = {
        .start = arena_printf(arena, "%.16s", time_text(during.start_s, TIME_LOCAL).text),
        .length = arena_printf(arena, "%s%s",
                               human_duration((double)(during.end_s - during.start_s)).text,
                               event->is_ongoing || event->began_earlier ? "+" : ""),
        .what = describe(arena, event),
        .node_hours = hours_text(arena, event->node_hours),
        .fs = link_to_fs(view, event->fs, event->fs, day.text),
        .jobs = event->jobs_affected,
    };
    if (event->began_earlier)
        row.start = "earlier";
    if (event->user && !event->jobid)
        row.job.text = arena_printf(arena, "jobs of %s", event->user);
    if (event->jobid)
        row.job = link_to_job(view, event->jobid, during);
    if (event->jobid && event->user)
        row.job.text = arena_printf(arena, "%s (%s)", event->jobid, event->user);
    return row;
}

static void put_events(const struct report *report, const struct view *view,
                       const struct events *all)
{
    static const struct column columns[] = {
        { "Start", NULL, CELL(PLAIN, struct event_row, start) },
        { "For", NULL, CELL(PLAIN, struct event_row, length) },
        { "Where", NULL, CELL(PLAIN, struct event_row, fs) },
        { "What", NULL, CELL(PROSE, struct event_row, what) },
        { "Caused by", NULL, CELL(PLAIN, struct event_row, job) },
        { "Jobs", NULL, CELL(COUNT, struct event_row, jobs) },
        { "Node hours", NULL, CELL(COUNT, struct event_row, node_hours) },
        { 0 },
    };
    struct arena *arena = report->arena;
    const struct events events = losses_worst_events(arena, all, EVENTS_SHOWN);
    if (events.count < all->count)
        html_paragraph(report->out,
                       arena_printf(arena, "Of %zu, the %zu that affected the most node hours:",
                                    all->count, events.count));
    struct event_row rows[EVENTS_SHOWN];
    for (size_t i = 0; i < events.count; i++)
        rows[i] = row_of(view, &events.items[i]);
    if (events.count)
        table_html(report->out, columns, ROWS(rows, events.count));
    else
        html_paragraph(report->out, "None was found.");
    vec_each(const char *const, note, &all->notes)
        html_aside(report->out, arena_printf(arena, "%s.", *note));
}

/* Node hours. */

struct loss_row {
    struct loss loss;
    const char *node_hours;
};

static void put_losses(const struct report *report, const char *heading, const char *hours,
                       const char *cases, const struct loss_list *list)
{
    const struct column columns[] = {
        { heading, NULL, CELL(PLAIN, struct loss_row, loss.code) },
        { hours, NULL, CELL(COUNT, struct loss_row, node_hours) },
        { cases, NULL, CELL(COUNT, struct loss_row, loss.cases) },
        { "Of those, with unknown hours", NULL, CELL(COUNT, struct loss_row, loss.unpriced_cases) },
        { 0 },
    };
    VEC(struct loss_row) rows = { 0 };
    vec_each(const struct loss, loss, list)
        *vec_push(report->arena, &rows) =
            (struct loss_row){ *loss, hours_text(report->arena, loss->node_hours) };
    table_html(report->out, columns, ROWS(rows.items, rows.count));
}

struct finding_row {
    struct link job;
    const char *user, *app, *title, *node_hours;
};

static void put_costliest(const struct report *report, const struct view *view,
                          const struct losses *losses)
{
    static const struct column columns[] = {
        { "Costliest jobs", NULL, CELL(PLAIN, struct finding_row, job) },
        { "User", NULL, CELL(PLAIN, struct finding_row, user) },
        { "Program", NULL, CELL(PLAIN, struct finding_row, app) },
        { "Finding", NULL, CELL(PROSE, struct finding_row, title) },
        { "Node hours lost", NULL, CELL(COUNT, struct finding_row, node_hours) },
        { 0 },
    };
    struct finding_row rows[LOSSES_FINDINGS_KEPT];
    size_t count = 0;
    vec_each(const struct waste_finding, finding, &losses->costliest) {
        const struct window at_start = { finding->start_s, finding->start_s + 1 };
        rows[count++] = (struct finding_row){
            link_to_job(view, finding->jobid,
                        finding->start_s == MISSING ? view->window : at_start),
            finding->user,
            finding->app ? shortened(report->arena, finding->app, 40) : NULL,
            finding->title,
            hours_text(report->arena, finding->node_hours),
        };
    }
    if (count)
        table_html(report->out, columns, ROWS(rows, count));
}

static int put_findings(const struct report *report, const struct view *view, struct error *err)
{
    AUTO_WASTE struct waste waste;
    struct losses losses;
    const struct workload_query query = { view->window };
    if (waste_load(report->req, &query, WASTE_BY_FINDING, &waste, err) < 0 ||
        losses_of_findings(report->arena, &waste, &losses, err) < 0)
        return -1;
    const char *coverage = coverage_of_waste(report->arena, &waste);
    html_aside(report->out,
               arena_printf(report->arena,
                            "From the diagnoses of the jobs' Darshan logs%s%s. The costs of one "
                            "job's findings can overlap.",
                            coverage ? ", " : "", coverage ? coverage : ""));
    if (losses.by_code.count)
        put_losses(report, "Cause", "Node hours lost", "Findings", &losses.by_code);
    else
        html_paragraph(report->out, "They found no cause of slow I/O.");
    put_costliest(report, view, &losses);
    return 0;
}

static void put_node_hours(const struct report *report, const struct view *view,
                           const struct events *events)
{
    const struct loss_list by_event = losses_of_events(report->arena, events);
    struct error err = { ENOENT };
    html_heading(report->out, "losses", "Node hours lost, by cause");
    if (catalog_has_logs(report->req, &(struct catalog_selection){ view->window }, &err) <= 0 ||
        put_findings(report, view, &err) < 0)
        report_do_without(report, "what the jobs' diagnoses found",
                          "no Darshan log started in this window", &err);
    if (by_event.count == 0)
        return;
    html_aside(report->out, "From the events: the time that the affected jobs spent in each kind. "
                            "Only a part of it was lost, and events can overlap.");
    put_losses(report, "Event", "Node hours affected", "Events", &by_event);
}

struct events report_troubles(const struct report *report, const struct view *view)
{
    struct events events = { 0 };
    struct error err;
    html_heading(report->out, "events", "Events");
    if (events_of_site(report->req, view->window, &events, &err) < 0) {
        events.count = 0;
        report_do_without(report, "the events", "no source tells of any file system", &err);
    } else {
        put_events(report, view, &events);
    }
    put_node_hours(report, view, &events);
    return events;
}
