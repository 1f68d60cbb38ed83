/* From a window to its daily reports. A report is of the day that it states, and its file may be
 * named for the day after, when it was written. */
#include "resolvers/sources/hpss/files.h"

/* Where a day's report is to be found. */
struct listing {
    int32_t day;
    const char *path;
    size_t order;
};
struct listings VEC_OF(struct listing);

static int read_file(struct request *req, struct arena *arena, const char *path,
                     struct hpss_reports *reports, struct error *err)
{
    AUTO_INPUT struct input *in = request_input(req, &hpss_source, path, err);
    return in ? hpss_read_reports(arena, in, &req->notes, reports, err) : -1;
}

static int make_days(struct request *req, const void *path, struct slice *bytes, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct hpss_reports reports = { 0 };
    struct days days = { 0 };
    if (read_file(req, &scratch, path, &reports, err) < 0)
        return -1;
    vec_each(const struct hpss_report, report, &reports)
        days_add(req->arena, &days, report->day);
    days_sort_unique(&days);
    *bytes = (struct slice){ (const char *)days.items, days.count * sizeof *days.items };
    return 0;
}

static void add_listing(struct request *req, struct window window, int32_t day, const char *path,
                        struct listings *listings)
{
    const struct listing listing = { day, path, listings->count };
    if (window_overlaps(window, day_window(day)))
        *vec_push(req->arena, listings) = listing;
}

/* A damaged file is listed under the days of its name, so that reading them says why. */
static int list_file(struct request *req, const struct dated_file *file, struct window window,
                     struct listings *listings, struct error *err)
{
    const char *key = arena_printf(req->arena, "hpss report days %s", file->path);
    struct slice bytes;
    if (request_memo(req, key, make_days, file->path, &bytes, err) < 0) {
        if (error_is_outage(err) || file->start_s == MISSING)
            return -1;
        for (int32_t day = day_of(file->start_s); day <= day_of(file->end_s - 1); day++)
            add_listing(req, window, day, file->path, listings);
        return 0;
    }
    const int32_t *days = (const void *)bytes.data;
    for (size_t i = 0; i < bytes.size / sizeof *days; i++)
        add_listing(req, window, days[i], file->path, listings);
    return 0;
}

static int by_day(const void *left, const void *right)
{
    const struct listing *a = left, *b = right;
    return a->day != b->day ? COMPARE(a->day, b->day) : COMPARE(a->order, b->order);
}

/* Of two reports for one day, the later file's stands. */
static int list_reports(struct request *req, struct window window, struct listings *listings,
                        struct error *err)
{
    const struct template_query query = hpss_report_query(req->config);
    const struct window wider = { day_start_s(day_of(window.start_s) - 1),
                                  day_start_s(day_of(window.end_s - 1) + 2) };
    struct dated_files files = { 0 };
    if (template_find(req, &query, wider, &files, err) < 0)
        return -1;
    vec_each(const struct dated_file, file, &files)
        if (list_file(req, file, window, listings, err) < 0)
            return -1;

    vec_sort(listings, by_day);
    size_t kept = 0;
    for (size_t i = 0; i < listings->count; i++)
        if (i + 1 == listings->count || listings->items[i + 1].day != listings->items[i].day)
            listings->items[kept++] = listings->items[i];
    listings->count = kept;
    return 0;
}

int hpss_report_days(struct request *req, struct days *days, struct error *err)
{
    const struct template_query query = hpss_report_query(req->config);
    struct dated_files files = { 0 };
    struct listings listings = { 0 };
    if (template_find_all(req, &query, &files, err) < 0)
        return -1;
    vec_each(const struct dated_file, file, &files) {
        struct window reach = { MISSING, INT64_MAX };
        if (file->start_s != MISSING)
            reach = (struct window){ day_start_s(day_of(file->start_s) - 1),
                                     day_start_s(day_of(file->end_s) + 1) };
        const size_t known = listings.count;
        if (list_file(req, file, reach, &listings, err) < 0)
            return -1;
        if (listings.count == known)
            request_note(req, "%s: holds no report of the date in its name, or of a day beside it",
                         file->path);
    }
    vec_each(const struct listing, listing, &listings)
        days_add(req->arena, days, listing->day);
    return 0;
}

int hpss_has_report(struct request *req, struct window window, struct error *err)
{
    struct listings listings = { 0 };
    return list_reports(req, window, &listings, err) < 0 ? -1 : listings.count > 0;
}

/* Holds one file in memory at a time. */
static int visit(struct request *req, const struct listing *listings, size_t count,
                 hpss_report_fn *take, void *context, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct hpss_reports reports = { 0 };
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || listings[i].path != listings[i - 1].path) {
            arena_free(&scratch);
            reports = (struct hpss_reports){ 0 };
            if (read_file(req, &scratch, listings[i].path, &reports, err) < 0)
                return -1;
        }
        const struct hpss_report *last = NULL;
        vec_each(const struct hpss_report, report, &reports)
            last = report->day == listings[i].day ? report : last;
        if (last)
            take(context, last);
    }
    return 0;
}

int hpss_each_report(struct request *req, struct window window, hpss_report_fn *take, void *context,
                     struct error *err)
{
    struct listings listings = { 0 };
    if (list_reports(req, window, &listings, err) < 0)
        return -1;
    return visit(req, listings.items, listings.count, take, context, err);
}

int hpss_last_report(struct request *req, struct window window, hpss_report_fn *take, void *context,
                     struct error *err)
{
    struct listings listings = { 0 };
    if (list_reports(req, window, &listings, err) < 0)
        return -1;
    if (!listings.count)
        return fail(err, ENOENT, "hpss_report_files has no report of these days");
    return visit(req, &listings.items[listings.count - 1], 1, take, context, err);
}

int hpss_probe_report(struct request *req, const char *path, const char **found, struct error *err)
{
    struct hpss_reports reports = { 0 };
    if (read_file(req, req->arena, path, &reports, err) < 0)
        return -1;
    const struct hpss_report *last = &reports.items[reports.count - 1];
    *found = arena_printf(req->arena, "%zu table%s of %s", last->tables.count,
                          last->tables.count == 1 ? "" : "s", day_text(last->day).text);
    return 0;
}
