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
    if (exists > 0 && job_window(view->req, job, &ran) && !window_overlaps(ran, during)) {
        name = arena_printf(view->arena, "%s@%s", id, when_name(view->arena, during));
        exists = job_lookup(view->req, name, &job, &err);
    }
    const char *path = arena_printf(view->arena, "jobs/%s/report.html", name);
    return link_if(view, exists, &err, (struct link){ id, path });
}

const char *month_around(struct arena *arena, struct window window)
{
    const struct when_alias this_month = { .is_month = true };
    const char *name = arena_strdup(arena, when_alias_period(&this_month, window.start_s).text);
    struct when month;
    struct error ignored;
    if (when_parse(slice_of(name), window.start_s, &month, &ignored) < 0 ||
        window.end_s > month.window.end_s ||
        (window.start_s == month.window.start_s && window.end_s == month.window.end_s))
        return NULL;
    return name;
}

void report_fs_links(const struct report *report, const struct view *view)
{
    struct arena *arena = view->arena;
    const char *fs = view_arg(view, "fs"), *month = month_around(arena, view->window);
    const int32_t day = day_of(view->window.start_s);
    const struct window whole = day_window(day);
    struct link links[3] = { link_to_index(view) };
    if (view->window.end_s <= whole.end_s &&
        view->window.end_s - view->window.start_s < whole.end_s - whole.start_s)
        links[1] = link_to_fs(view, "The whole day", fs, day_text(day).text);
    if (month)
        links[2] = link_to_fs(view, "The whole month", fs, month);
    html_links(report->out, links, COUNT_OF(links));
}
