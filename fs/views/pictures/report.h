/* report.h: what the two kinds of report.html share. A report never fails because a source does:
 * the part is left out, with a line that says so. */
#pragma once

#include "fs/render/html.h"
#include "fs/route.h"
#include "fs/views/pictures/pictures.h"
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

/* Totals, peaks and server load. */
void report_series_facts(const struct report *report, const struct series_summary *summary);

/* Ends the page with its own path in the tree. */
void report_end(const struct report *report, const char *path);
