/* days/{when}/report.html: the whole site on one page, for admins. */
#include "fs/views/pictures/report_site.h"

#include "common/number.h"
#include "common/when.h"
#include "resolvers/site/filesystem_use.h"
#include "resolvers/storage/filesystems.h"

#include <inttypes.h>

struct fs_row {
    struct link name;
    struct fs_traffic traffic;
    struct fs_growth growth;
    const char *growth_text;
    bool has_traffic, has_growth;
};
struct fs_rows VEC_OF(struct fs_row);

static const char *signed_bytes(struct arena *arena, double bytes)
{
    const char *sign = bytes > 0 ? "+" : bytes < 0 ? "-" : "";
    return isnan(bytes) ? NULL : arena_printf(arena, "%s%s", sign, human_bytes(fabs(bytes)).text);
}

/* What is left out is told to `remarks`, whose text goes below the table. */
static struct fs_row load_row(const struct report *remarks, const struct view *view, const char *fs)
{
    struct arena *arena = view->arena;
    struct plot_query query = picture_query(fs, view->window);
    query.max_rows = 0;
    struct fs_row row = { link_to_fs(view, fs, fs, when_name(arena, view->window)) };
    struct error err;

    row.has_traffic = fs_traffic_load(view->req, &query, &row.traffic, &err) == 0;
    if (!row.has_traffic) {
        row.traffic = (struct fs_traffic){ NAN, NAN, NAN, NAN };
        report_do_without(remarks, arena_printf(arena, "the traffic of %s", fs),
                          "no source has it for this window", &err);
    } else if (row.traffic.plot.lacking_ops && !isnan(row.traffic.metadata_ops)) {
        html_aside(remarks->out,
                   arena_printf(arena, "On %s: %s", fs,
                                lacking_ops_text(arena, row.traffic.plot.lacking_ops)));
    }

    row.has_growth = fs_growth_load(view->req, fs, view->window, &row.growth, &err) == 0;
    if (!row.has_growth) {
        row.growth = (struct fs_growth){ NAN, NAN, NAN, NAN, { MISSING, MISSING } };
        report_do_without(remarks, arena_printf(arena, "the growth of %s", fs),
                          "no source has it for this window", &err);
    } else if (row.growth.osts_left_out) {
        html_aside(remarks->out,
                   arena_printf(arena,
                                "The growth of %s leaves out the targets that only one of its two "
                                "samples has figures for: %" PRId64 ".",
                                fs, row.growth.osts_left_out));
    }
    row.growth_text = signed_bytes(arena, row.growth.growth_bytes);
    return row;
}

static void put_filesystems(const struct report *report, const struct view *view,
                            struct fs_rows *rows)
{
    static const struct column traffic_columns[] = {
        { "Traffic", NULL, CELL(PLAIN, struct fs_row, name) },
        { "Read", NULL, CELL(BYTES, struct fs_row, traffic.read_bytes) },
        { "Written", NULL, CELL(BYTES, struct fs_row, traffic.write_bytes) },
        { "Metadata operations", NULL, CELL(COUNT, struct fs_row, traffic.metadata_ops) },
        { "Samples missing", NULL, CELL(PERCENT, struct fs_row, traffic.missing_pct) },
        { "Source", NULL, CELL(PLAIN, struct fs_row, traffic.sources) },
        { 0 },
    };
    static const struct column space_columns[] = {
        { "Space", NULL, CELL(PLAIN, struct fs_row, name) },
        { "Used", NULL, CELL(BYTES, struct fs_row, growth.used_bytes) },
        { "Size", NULL, CELL(BYTES, struct fs_row, growth.total_bytes) },
        { "Full", NULL, CELL(PERCENT, struct fs_row, growth.used_pct) },
        { "Growth", NULL, CELL(BYTES, struct fs_row, growth_text) },
        { "From", NULL, CELL(TIME, struct fs_row, growth.between.start_s) },
        { "To", NULL, CELL(TIME, struct fs_row, growth.between.end_s) },
        { 0 },
    };
    struct names names = { 0 };
    struct error err = { ENOENT };
    html_heading(report->out, "filesystems", "Traffic and growth");
    if (filesystems_list(report->req, &names, &err) < 0 || names.count == 0) {
        report_do_without(report, "this part", "no source tells of any file system", &err);
        return;
    }
    struct out remarks = out_to_memory(report->arena);
    vec_each(const char *const, fs, &names) {
        const struct fs_row row =
            load_row(&(struct report){ report->req, report->arena, &remarks }, view, *fs);
        *vec_push(report->arena, rows) = row;
    }
    table_html(report->out, traffic_columns, ROWS(rows->items, rows->count));
    table_html(report->out, space_columns, ROWS(rows->items, rows->count));
    bool uses_job_stats = false;
    vec_each(const struct fs_row, row, rows)
        uses_job_stats |= row->traffic.plot.job_stats != NULL;
    if (uses_job_stats)
        html_aside(report->out, "job_stats count only the I/O that carries a job id.");
    out_str(report->out, out_contents(&remarks).data);
}

/* Ids must differ within a page. Later pictures of a kind use the hatching of the first. */
static void put_picture(const struct report *report, struct svg *picture, size_t *earlier)
{
    if (++*earlier > 1)
        picture->id = arena_printf(report->arena, "%s-%zu", picture->id, *earlier);
    report_picture(report, picture);
}

static void put_pictures(const struct report *report, struct window window,
                         const struct fs_rows *rows, const struct events *events)
{
    size_t of_traffic = 0, of_fullness = 0;
    bool has_any = false;
    vec_each(const struct fs_row, row, rows)
        has_any |= row->has_traffic || row->has_growth;
    if (has_any)
        html_heading(report->out, "pictures", "Over time");
    vec_each(const struct fs_row, row, rows) {
        const char *fs = row->name.text;
        const struct plot_query query = picture_query(fs, window);
        struct fullness_plot fullness;
        struct error err;
        struct events own = { 0 };
        vec_each(const struct event, event, events)
            if (strcmp(event->fs, fs) == 0)
                *vec_push(report->arena, &own) = *event;
        if (row->has_traffic)
            put_picture(report, io_picture_with_events(report->arena, fs, &row->traffic.plot, &own),
                        &of_traffic);
        if (!row->has_growth)
            continue;
        if (fullness_plot_load(report->req, &query, &fullness, &err) < 0)
            report_do_without(report, arena_printf(report->arena, "the fullness of %s", fs),
                              "no source gave figures", &err);
        else
            put_picture(report, fullness_picture(report->arena, fs, &fullness), &of_fullness);
    }
}

static bool is_period(struct arena *arena, bool is_month, struct window window)
{
    struct window period;
    period_at(arena, is_month, window.start_s, &period);
    return period.start_s == window.start_s && period.end_s == window.end_s;
}

static void put_links(const struct report *report, const struct view *view)
{
    struct arena *arena = report->arena;
    const struct window window = view->window;
    const char *month = period_around(arena, true, window);
    const bool is_month = is_period(arena, true, window);
    struct link links[4] = { link_to_index(view) };
    if (month)
        links[1] = link_to_site(view, "The whole month", month);
    if (is_month || is_period(arena, false, window)) {
        links[2] = link_to_site(view, is_month ? "The month before" : "The day before",
                                period_at(arena, is_month, window.start_s - 1, NULL));
        if (window.end_s <= report->req->now_s)
            links[3] = link_to_site(view, is_month ? "The month after" : "The day after",
                                    period_at(arena, is_month, window.end_s, NULL));
    }
    html_links(report->out, links, COUNT_OF(links));
}

static int site_report(struct view *view, struct out *out, UNUSED struct error *err)
{
    const struct report report = { view->req, view->arena, out };
    struct fs_rows filesystems = { 0 };
    if (view->window.end_s > view->req->now_s)
        request_is_live(view->req);
    html_begin(out, "The site's I/O", window_text(view->arena, view->window));
    put_links(&report, view);
    put_filesystems(&report, view, &filesystems);
    report_consumers(&report, view->window);
    const struct events events = report_troubles(&report, view);
    put_pictures(&report, view->window, &filesystems, &events);
    report_end(&report, view->path);
    return 0;
}

const struct route site_report_routes[] = {
    { "days/{when}/report.html", "traffic, growth, top users, events and losses on one page",
      .text = site_report },
    { 0 },
};
