/* fs/{fs}/{when}/report.html. It is public on a shared mount, so it names no job and no user. */
#include "fs/render/markup.h"
#include "fs/views/pictures/event_marks.h"
#include "fs/views/pictures/report.h"
#include "resolvers/health/health.h"
#include "resolvers/jobstats/series.h"
#include "resolvers/storage/targets.h"

#define TARGETS_SHOWN 8
#define EVENTS_SHOWN 100
#define NO_SERIES "no time series covers this window"

static void put_finding(const struct report *report, const struct health_finding *finding)
{
    const struct window during = finding->during;
    report_status_card(report, finding->status, finding->evidence);
    if (during.start_s != MISSING)
        html_aside(report->out,
                   during.start_s < during.end_s
                       ? window_text(report->arena, during)
                       : figure_text(report->arena, COLUMN_TIME, real_of(during.start_s)));
    html_advice(report->out, finding->remedy);
    html_card_end(report->out);
}

struct check_row {
    const char *code, *result;
};

static void put_checks(const struct report *report, const struct health_report *health)
{
    static const struct column columns[] = {
        { "Check", NULL, CELL(PLAIN, struct check_row, code) },
        { "Result", NULL, CELL(PROSE, struct check_row, result) },
        { 0 },
    };
    VEC(struct check_row) rows = { 0 };
    vec_each(const struct health_finding, check, &health->passed)
        *vec_push(report->arena, &rows) = (struct check_row){ check->code, check->evidence };
    vec_each(const struct health_skipped_check, check, &health->unchecked) {
        if (!check->applies)
            continue;
        const char *result = arena_printf(report->arena, "Not checked: %s.", check->reason);
        *vec_push(report->arena, &rows) = (struct check_row){ check->code, result };
    }
    html_fold(report->out, arena_printf(report->arena, "Checks passed: %zu. Not made: %zu.",
                                        health->passed.count, health->unchecked_count));
    table_html(report->out, columns, ROWS(rows.items, rows.count));
    html_fold_end(report->out);
}

static void put_health(const struct report *report, const struct plot_query *query)
{
    const struct health_report health = health_during(report->req, query->fs, query->window);
    html_heading(report->out, "health", "Health");
    if (health.findings.count == 0) {
        report_status_card(report, health.status,
                           health.status == HEALTH_OK ? "Nothing needed attention."
                                                      : "There is nothing to judge by.");
        html_card_end(report->out);
    }
    vec_each(const struct health_finding, finding, &health.findings)
        put_finding(report, finding);
    put_checks(report, &health);
}

struct event_row {
    int64_t start_s, end_s;
    const char *status, *code, *subjects, *peak;
};

static struct events put_events(const struct report *report, const struct plot_query *query)
{
    static const struct column columns[] = {
        { "Start", NULL, CELL(TIME, struct event_row, start_s) },
        { "End", NULL, CELL(TIME, struct event_row, end_s) },
        { "Status", NULL, CELL(PLAIN, struct event_row, status) },
        { "Event", NULL, CELL(PLAIN, struct event_row, code) },
        { "Peak", NULL, CELL(PLAIN, struct event_row, peak) },
        { "Subjects", NULL, CELL(PLAIN, struct event_row, subjects) },
        { 0 },
    };
    struct events events = { 0 };
    const char *no_events = events_to_show(report->req, query->fs, query->window, &events);
    html_heading(report->out, "events", "Events");
    VEC(struct event_row) rows = { 0 };
    vec_each(const struct event, event, &events)
        *vec_push(report->arena, &rows) = (struct event_row){
            event->began_earlier ? MISSING : event->during.start_s,
            event->is_ongoing ? MISSING : event->during.end_s,
            health_status_name(event->status),
            event->code,
            event_subjects_text(report->arena, event),
            event_peak_text(report->arena, event),
        };
    if (no_events)
        report_omit(report, "the events", no_events);
    else if (rows.count == 0)
        html_paragraph(report->out, "There were none.");
    else
        table_html(report->out, columns, ROWS(rows.items, MIN(rows.count, EVENTS_SHOWN)));
    if (rows.count > EVENTS_SHOWN)
        html_aside(report->out, arena_printf(report->arena, "events.csv has all %zu.", rows.count));
    vec_each(const char *const, note, &events.notes)
        html_aside(report->out, arena_printf(report->arena, "%s.", *note));
    return events;
}

struct pool_row {
    struct fullness_target pool;
    const char *name;
    double used_pct;
};

static int fullest_pool_first(const void *left, const void *right)
{
    const struct pool_row *a = left, *b = right;
    const int order = COMPARE(fmax(b->used_pct, -1), fmax(a->used_pct, -1));
    return order ? order : strcmp(a->name, b->name);
}

static void put_pools(const struct report *report, const struct fullness_sample *sample)
{
    static const struct column columns[] = {
        { "Pool", NULL, CELL(PLAIN, struct pool_row, name) },
        { "Full", NULL, CELL(PERCENT, struct pool_row, used_pct) },
        { "Size", NULL, CELL(BYTES, struct pool_row, pool.total) },
        { "Used", NULL, CELL(BYTES, struct pool_row, pool.used) },
        { "Available", NULL, CELL(BYTES, struct pool_row, pool.avail) },
        { 0 },
    };
    VEC(struct pool_row) rows = { 0 };
    vec_each(const struct fullness_target, pool, &sample->targets)
        *vec_push(report->arena, &rows) =
            (struct pool_row){ *pool, pool->id.name, fullness_pct(pool) };
    if (rows.count == 0)
        return;
    vec_sort(&rows, fullest_pool_first);
    const size_t shown = MIN(rows.count, TARGETS_SHOWN);
    html_paragraph(report->out,
                   arena_printf(report->arena, "The fullest pools at the end (%zu of %zu):", shown,
                                rows.count));
    table_html(report->out, columns, ROWS(rows.items, shown));
}

static void put_pictures(const struct report *report, const struct plot_query *query,
                         struct traffic_pass *pass, const struct events *events)
{
    struct error err;
    struct traffic_plot traffic;
    struct fullness_plot fullness;
    html_heading(report->out, "pictures", "Traffic and fullness");
    if (traffic_plot_finish(pass, true, &traffic, &err) < 0) {
        report_do_without(report, "the pictures of traffic", NO_SERIES, &err);
    } else {
        report_picture(report, io_picture_with_events(report->arena, query->fs, &traffic, events));
        report_picture(report, targets_picture(report->arena, query->fs, &traffic, NULL));
    }
    if (fullness_plot_load(report->req, query, &fullness, &err) < 0) {
        report_do_without(report, "the picture of fullness", "no source has it for this window",
                          &err);
    } else {
        report_picture(report, fullness_picture(report->arena, query->fs, &fullness));
        put_pools(report, &fullness.last_pools);
    }
}

static void put_totals(const struct report *report, const char *fs, struct summary_passes *passes)
{
    struct error err;
    struct series_summary summary;
    html_heading(report->out, "totals", "Totals");
    if (series_summary_finish(passes, &summary, &err) < 0)
        report_do_without(report, "the totals", NO_SERIES, &err);
    else
        report_series_facts(report, fs, &summary);
}

static double fullness_of(const struct target_report *target)
{
    return target->used_pct;
}

static double traffic_of(const struct target_report *target)
{
    if (isnan(target->read_bytes) || isnan(target->write_bytes))
        return fmax(target->read_bytes, target->write_bytes);
    return target->read_bytes + target->write_bytes;
}

struct target_row {
    double figure; /* by which the rows are ranked */
    size_t position;
    struct target_report target;
    const char *state;
};

static int compare_rows(const void *left, const void *right)
{
    const struct target_row *a = left, *b = right;
    return a->figure != b->figure ? COMPARE(b->figure, a->figure)
                                  : COMPARE(a->position, b->position);
}

static const struct column target_columns[] = {
    { "Target", NULL, CELL(PLAIN, struct target_row, target.name) },
    { "Server", NULL, CELL(PLAIN, struct target_row, target.server) },
    { "State", NULL, CELL(PLAIN, struct target_row, state) },
    { "Space used", NULL, CELL(PERCENT, struct target_row, target.used_pct) },
    { "Inodes used", NULL, CELL(PERCENT, struct target_row, target.inodes_pct) },
    { "Read", NULL, CELL(BYTES, struct target_row, target.read_bytes) },
    { "Written", NULL, CELL(BYTES, struct target_row, target.write_bytes) },
    { 0 },
};

static void put_top_targets(const struct report *report, const struct target_reports *targets,
                            const char *title, double (*figure_of)(const struct target_report *))
{
    VEC(struct target_row) ranking = { 0 };
    vec_each(const struct target_report, target, targets) {
        struct target_row row = { figure_of(target), ranking.count, *target };
        if (target->has_state)
            row.state = arena_strdup(report->arena, target_state_text(target->state).text);
        if (!isnan(row.figure))
            *vec_push(report->arena, &ranking) = row;
    }
    if (ranking.count == 0) {
        report_omit(report, arena_printf(report->arena, "the %s targets", title),
                    "no source has their figures for this window");
        return;
    }
    vec_sort(&ranking, compare_rows);
    const size_t shown = MIN(ranking.count, TARGETS_SHOWN);
    html_paragraph(report->out, arena_printf(report->arena, "The %s (%zu of %zu):", title, shown,
                                             ranking.count));
    table_html(report->out, target_columns, ROWS(ranking.items, shown));
}

static void put_targets(const struct report *report, struct targets_pass *pass)
{
    struct error err;
    struct target_reports targets;
    html_heading(report->out, "by-target", "Targets");
    if (targets_report_finish(pass, &targets, &err) < 0) {
        report_do_without(report, "the targets", "no source tells of any in this window", &err);
        return;
    }
    put_top_targets(report, &targets, "fullest", fullness_of);
    put_top_targets(report, &targets, "busiest", traffic_of);
}

static int fs_report(struct view *view, struct out *out, UNUSED struct error *err)
{
    const struct report report = { view->req, view->arena, out };
    const struct plot_query query = picture_query(view_arg(view, "fs"), view->window);
    html_begin(out, arena_printf(view->arena, "File system %s", query.fs),
               window_text(view->arena, view->window));
    report_fs_links(&report, view);

    /* The check of health reads the series first, and takes these passes along. */
    struct traffic_pass *traffic = traffic_plot_begin(view->req, &query);
    const struct series_query summed = { query.fs, query.window,
                                         .provider = traffic_provider(view->req, query.fs,
                                                                      query.window, TRAFFIC_ANY) };
    struct summary_passes *totals = series_summary_begin(view->req, &summed);
    struct targets_pass *targets = targets_report_begin(view->req, query.fs, query.window);
    put_health(&report, &query);
    const struct events events = put_events(&report, &query);
    put_pictures(&report, &query, traffic, &events);
    put_totals(&report, query.fs, totals);
    if (summed.provider)
        markup(out, "<p>%s</p>\n", JOB_STATS_SERIES_SENTENCE);
    put_targets(&report, targets);
    report_end(&report, view->path);
    return 0;
}

const struct route fs_report_routes[] = {
    { "fs/{fs}/{when}/report.html", "health, pictures and totals on one page", .text = fs_report },
    { 0 },
};
