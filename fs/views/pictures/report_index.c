/* fs/index.html. It is public on a shared mount, so it links only to other public pages. */
#include "common/number.h"
#include "fs/views/pictures/report.h"
#include "resolvers/health/health.h"

/* The day of its newest sample comes first, unless that is today. */
static void put_links(const struct report *report, const struct view *view,
                      const struct health_report *health)
{
    static const struct pair windows[] = {
        { "last-1h", "Last hour" },     { "today", "Today" },
        { "yesterday", "Yesterday" },   { "this-month", "This month" },
        { "last-month", "Last month" },
    };
    int64_t newest_s = MISSING;
    for (enum health_input input = 0; input < HEALTH_INPUTS; input++)
        newest_s = MAX(newest_s, health->newest_s[input]);

    struct link links[1 + COUNT_OF(windows)] = { { 0 } };
    if (newest_s != MISSING && day_of(newest_s) != day_of(report->req->now_s)) {
        const struct time_text day = day_text(day_of(newest_s));
        links[0] = link_to_fs(view, arena_printf(report->arena, "Newest data (%s)", day.text),
                              health->fs, day.text);
    }
    for (size_t i = 0; i < COUNT_OF(windows); i++)
        links[1 + i] = link_to_fs(view, windows[i].text, health->fs, windows[i].key);
    html_links(report->out, links, COUNT_OF(links));
}

static void put_filesystem(const struct report *report, const struct view *view,
                           const struct health_report *health)
{
    struct arena *arena = report->arena;
    report_status_card(report, health->status, health->fs);
    vec_each(const struct health_finding, finding, &health->findings)
        html_labelled(
            report->out,
            arena_printf(arena, "%s %s:", health_status_name(finding->status), finding->code),
            finding->evidence);
    if (health->findings.count)
        html_advice(report->out, health->findings.items->remedy);

    const char *space = health->used_bytes == MISSING || health->total_bytes == MISSING
                            ? ""
                            : arena_printf(arena, "%s of %s used at the last sample. ",
                                           human_bytes((double)health->used_bytes).text,
                                           human_bytes((double)health->total_bytes).text);
    html_aside(report->out, arena_printf(arena, "%sChecks passed: %zu. Not made: %zu.", space,
                                         health->passed.count, health->unchecked.count));
    put_links(report, view, health);
    html_card_end(report->out);
}

static int index_page(struct view *view, struct out *out, struct error *err)
{
    const struct report report = { view->req, view->arena, out };
    struct health_reports all = { 0 };
    if (health_of_all(view->req, &all, err) < 0)
        return -1;
    html_begin(out, "All file systems",
               arena_printf(view->arena, "Their health as of %s, the worst first.",
                            time_text(view->req->now_s, TIME_LOCAL).text));
    if (all.count == 0)
        html_paragraph(out,
                       "No file system is known. status/sources.txt shows what each source has.");
    for (int status = HEALTH_STATUSES - 1; status >= 0; status--)
        vec_each(const struct health_report, health, &all)
            if ((int)health->status == status)
                put_filesystem(&report, view, health);
    report_end(&report, view->path);
    return 0;
}

const struct route fs_index_routes[] = {
    { "fs/index.html", "every file system's health for a browser, with links to its reports",
      .text = index_page },
    { 0 },
};
