/* fs/index.html. It is public on a shared mount, so it links only to other public pages. */
#include "common/number.h"
#include "common/when.h"
#include "fs/views/pictures/report.h"
#include "resolvers/health/health.h"
#include "resolvers/storage/filesystems.h"

/* A time on the last day with data, or MISSING. The check of health looks back only so far. */
static int64_t newest_data_s(const struct report *report, const struct health_report *health)
{
    int64_t newest_s = MISSING;
    for (enum health_input input = 0; input < HEALTH_INPUTS; input++)
        newest_s = MAX(newest_s, health->newest_s[input]);
    if (newest_s != MISSING)
        return newest_s;
    struct days days = { 0 };
    struct error err;
    if (filesystem_days(report->req, health->fs, &days, &err) < 0)
        request_do_without(report->req, &err);
    return days.count ? day_start_s(days.items[days.count - 1]) : MISSING;
}

/* The day of its newest sample comes first, unless that is today. */
static void put_links(const struct report *report, const struct view *view,
                      const struct health_report *health)
{
    static const struct when_alias periods[] = {
        { "Today", false, 0 },
        { "Yesterday", false, 1 },
        { "This month", true, 0 },
        { "Last month", true, 1 },
    };
    const int64_t now_s = report->req->now_s;
    const int64_t newest_s = newest_data_s(report, health);
    struct link links[2 + COUNT_OF(periods)] = { { 0 } };
    if (newest_s != MISSING && day_of(newest_s) != day_of(now_s)) {
        const struct time_text day = day_text(day_of(newest_s));
        links[0] = link_to_fs(view, arena_printf(report->arena, "Newest data (%s)", day.text),
                              health->fs, day.text);
    }
    links[1] = link_to_fs(view, "Last hour", health->fs, "last-1h");
    for (size_t i = 0; i < COUNT_OF(periods); i++)
        links[2 + i] = link_to_fs(view, periods[i].name, health->fs,
                                  when_alias_period(&periods[i], now_s).text);
    html_links(report->out, links, COUNT_OF(links));
}

static void put_filesystem(const struct report *report, const struct view *view,
                           const struct health_report *health)
{
    struct arena *arena = report->arena;
    report_status_card(report, health->status, health->fs);
    vec_each(const struct health_finding, finding, &health->findings) {
        html_labelled(
            report->out,
            arena_printf(arena, "%s %s:", health_status_name(finding->status), finding->code),
            finding->evidence);
        html_advice(report->out, finding->remedy);
    }

    const char *space = health->used_bytes == MISSING || health->total_bytes == MISSING
                            ? ""
                            : arena_printf(arena, "%s of %s used at the last sample. ",
                                           human_bytes((double)health->used_bytes).text,
                                           human_bytes((double)health->total_bytes).text);
    html_aside(report->out, arena_printf(arena, "%sChecks passed: %zu. Not made: %zu.", space,
                                         health->passed.count, health->unchecked_count));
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
