/* report.h: what the HTML pages share. A report never fails because a source does:
 * the part is left out, with a line that says so. */
#pragma once

#include "fs/render/html.h"
#include "fs/route.h"
#include "fs/views/pictures/pictures.h"
#include "resolvers/analysis/health/report.h"
#include "resolvers/series/summary.h"

#include <math.h>

struct report {
    struct request *req;
    struct arena *arena;
    struct out *out;
};

/* Writes "Left out: `part`, as `reason`." */
void report_omit(const struct report *report, const char *part, const char *reason);

/* The same for a part that could not be loaded; `if_absent` is the reason for ENOENT. The error's
 * text goes only to errors.log, as it may quote what the page's readers must not see. */
void report_do_without(const struct report *report, const char *part, const char *if_absent,
                       const struct error *cause);

void report_picture(const struct report *report, struct svg *picture);

/* Starts a card whose badge is a status of health. */
void report_status_card(const struct report *report, enum health_status status, const char *title);

/* Totals, peaks and server load. */
void report_series_facts(const struct report *report, const char *fs,
                         const struct series_summary *summary);

/* Ends the page with its own path in the tree. */
void report_end(const struct report *report, const char *path);

/* Links, in report_links.c. Each is relative to the view's page, and has no path if the page that
 * it would lead to is not there. */

struct link link_to_index(const struct view *view);

/* `when` is the window's name in a path. */
struct link link_to_fs(const struct view *view, const char *text, const char *fs, const char *when);

/* These two pages name people, so no public page may link to them. */
struct link link_to_site(const struct view *view, const char *text, const char *when);
struct link link_to_job(const struct view *view, const char *id, struct window during);

/* The name of the day or month that holds `at_s`. Its extent goes to `window`, unless that is NULL.
 */
const char *period_at(struct arena *arena, bool is_month, int64_t at_s, struct window *window);

/* The name of the day or month that holds `window` and more, or else NULL. */
const char *period_around(struct arena *arena, bool is_month, struct window window);

/* The row of links at the top of a file system's report. */
void report_fs_links(const struct report *report, const struct view *view);
