/* The links between the HTML pages. They are relative, so they work wherever the tree is mounted.
 */
#include "fs/router.h"
#include "fs/views/pictures/report.h"
#include "resolvers/jobs/job.h"
#include "resolvers/site/workload.h"
#include "resolvers/storage/filesystems.h"

/* `exists` is 1, 0 or -1. A source that is down must not fail a page over a link. */
static struct link link_if(const struct view *view, int exists, const struct error *cause,
                           struct link link)
{
    struct match match;
    struct error ignored;
    if (exists < 0)
        request_do_without(view->req, cause);
    if (exists <= 0 || router_match(link.path, view->req->now_s, &match, &ignored) < 0)
        return (struct link){ link.text };
    for (const char *slash = view->path; (slash = strchr(slash, '/')); slash++)
        link.path = arena_printf(view->arena, "../%s", link.path);
    return link;
}

struct link link_to_index(const struct view *view)
{
    return link_if(view, 1, NULL, (struct link){ "All file systems", "fs/index.html" });
}

struct link link_to_fs(const struct view *view, const char *text, const char *fs, const char *when)
{
    struct error err;
    const char *path = arena_printf(view->arena, "fs/%s/%s/report.html", fs, when);
    return link_if(view, filesystem_exists(view->req, fs, &err), &err, (struct link){ text, path });
}

struct link link_to_site(const struct view *view, const char *text, const char *when)
{
    struct when parsed;
    struct error err;
    const int exists = when_parse(slice_of(when), view->req->now_s, &parsed, &err) < 0
                           ? 0
                           : workload_exists(view->req, parsed.window, NULL, &err);
    const char *path = arena_printf(view->arena, "days/%s/report.html", when);
    return link_if(view, exists, &err, (struct link){ text, path });
}

/* Ids are used again, so the id alone may mean a later job. */
struct link link_to_job(const struct view *view, const char *id, struct window during)
{
    const char *name = id;
    const struct job *job;
    struct window ran;
    struct error err;
    during.end_s = MAX(during.end_s, during.start_s + 1);
    int exists = job_lookup(view->req, name, &job, &err);
    if (exists > 0 && job_window(view->req, job, &ran) && ran.start_s >= during.end_s) {
        during.start_s -= DAY_S; /* a trouble can show after its cause has ended */
        name = arena_printf(view->arena, "%s@%s", id, when_name(view->arena, during));
        exists = job_lookup(view->req, name, &job, &err);
    }
    const char *path = arena_printf(view->arena, "jobs/%s/report.html", name);
    return link_if(view, exists, &err, (struct link){ id, path });
}

const char *period_at(struct arena *arena, bool is_month, int64_t at_s, struct window *window)
{
    const struct when_alias period = { .is_month = is_month };
    const char *name = arena_strdup(arena, when_alias_period(&period, at_s).text);
    struct when when = { 0 };
    struct error ignored; /* before 1970, which leaves the window empty */
    when_parse(slice_of(name), at_s, &when, &ignored);
    if (window)
        *window = when.window;
    return name;
}

const char *period_around(struct arena *arena, bool is_month, struct window window)
{
    struct window period;
    const char *name = period_at(arena, is_month, window.start_s, &period);
    const bool is_within = window.end_s <= period.end_s &&
                           window.end_s - window.start_s < period.end_s - period.start_s;
    return is_within ? name : NULL;
}

void report_fs_links(const struct report *report, const struct view *view)
{
    const char *fs = view_arg(view, "fs");
    const char *day = period_around(view->arena, false, view->window);
    const char *month = period_around(view->arena, true, view->window);
    struct link links[3] = { link_to_index(view) };
    if (day)
        links[1] = link_to_fs(view, "The whole day", fs, day);
    if (month)
        links[2] = link_to_fs(view, "The whole month", fs, month);
    html_links(report->out, links, COUNT_OF(links));
}
