/* From a window to its daily reports. A report is of the day that it states, and its file may be
 * named for the day after, when it was written. */
#include "resolvers/sources/hpss/files.h"

/* Where a day's report is to be found. */
struct report_location {
    int32_t day;
    const char *path;
    size_t order;
};
struct report_locations VEC_OF(struct report_location);

static int read_file(struct request *req, struct arena *arena, const char *path,
                     struct hpss_reports *reports, struct error *err)
{
    AUTO_INPUT struct input *in = request_input(req, &hpss_source, path, err);
    return in ? hpss_read_reports(arena, in, &req->notes, reports, err) : -1;
}

static int scan_reports(struct request *req, struct file_scan *scan, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct hpss_reports reports = { 0 };
    if (read_file(req, &scratch, scan->result.file->path, &reports, err) < 0)
        return -1;
    vec_each(const struct hpss_report, report, &reports)
        file_scan_mark(scan, day_start_s(report->day));
    return 0;
}

static struct file_set report_files(const struct config *config)
{
    return (
        struct file_set){ "hpss_report_files", hpss_report_query(config), .before_s = DAY_S,
                          .after_s = DAY_S,    .scan = scan_reports,      .defers_damage = true };
}

/* Appends the file's days in `window`. A damaged file has the days in its name. */
static void add_days(struct arena *arena, const struct scanned_file *scanned, struct window window,
                     struct report_locations *locations)
{
    vec_each(const struct file_period, period, &scanned->periods)
        for (int32_t day = day_of(period->time.start_s); day_start_s(day) < period->time.end_s;
             day++) {
            const struct report_location location = { day, scanned->file->path, locations->count };
            if (window_overlaps(window, day_window(day)))
                *vec_push(arena, locations) = location;
        }
}

static int by_day(const void *left, const void *right)
{
    const struct report_location *a = left, *b = right;
    return a->day != b->day ? COMPARE(a->day, b->day) : COMPARE(a->order, b->order);
}

/* Of two reports for one day, the one in the later file is used. */
static int list_reports(struct request *req, struct window window,
                        struct report_locations *locations, struct error *err)
{
    const struct file_set set = report_files(req->config);
    struct scanned_files found = { 0 };
    if (file_set_find(req, &set, window, &found, err) < 0)
        return -1;
    vec_each(const struct scanned_file, scanned, &found)
        add_days(req->arena, scanned, window, locations);

    vec_sort(locations, by_day);
    size_t kept = 0;
    for (size_t i = 0; i < locations->count; i++)
        if (i + 1 == locations->count || locations->items[i + 1].day != locations->items[i].day)
            locations->items[kept++] = locations->items[i];
    locations->count = kept;
    return 0;
}

int hpss_report_days(struct request *req, struct days *days, struct error *err)
{
    const struct file_set set = report_files(req->config);
    struct scanned_files found = { 0 };
    struct report_locations locations = { 0 };
    if (file_set_find_among(req, &set, ANY_TIME, ANY_TIME, &found, err) < 0)
        return -1;
    vec_each(const struct scanned_file, scanned, &found) {
        const struct dated_file *file = scanned->file;
        const struct window named = { file->start_s, file->end_s };
        const size_t known = locations.count;
        add_days(req->arena, scanned,
                 file->start_s == MISSING ? ANY_TIME : file_set_margins(&set, named), &locations);
        if (locations.count == known)
            request_note(req, "%s: holds no report of the date in its name, or of a day beside it",
                         file->path);
    }
    vec_each(const struct report_location, location, &locations)
        days_add(req->arena, days, location->day);
    return 0;
}

int hpss_has_report(struct request *req, struct window window, struct error *err)
{
    struct report_locations locations = { 0 };
    return list_reports(req, window, &locations, err) < 0 ? -1 : locations.count > 0;
}

/* Holds one file in memory at a time. */
static int read_reports(struct request *req, const struct report_location *locations, size_t count,
                        hpss_report_fn *take, void *context, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct hpss_reports reports = { 0 };
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || locations[i].path != locations[i - 1].path) {
            arena_free(&scratch);
            reports = (struct hpss_reports){ 0 };
            if (read_file(req, &scratch, locations[i].path, &reports, err) < 0)
                return -1;
        }
        const struct hpss_report *last = NULL;
        vec_each(const struct hpss_report, report, &reports)
            last = report->day == locations[i].day ? report : last;
        if (last)
            take(context, last);
    }
    return 0;
}

int hpss_each_report(struct request *req, struct window window, hpss_report_fn *take, void *context,
                     struct error *err)
{
    struct report_locations locations = { 0 };
    if (list_reports(req, window, &locations, err) < 0)
        return -1;
    return read_reports(req, locations.items, locations.count, take, context, err);
}

int hpss_last_report(struct request *req, struct window window, hpss_report_fn *take, void *context,
                     struct error *err)
{
    struct report_locations locations = { 0 };
    if (list_reports(req, window, &locations, err) < 0)
        return -1;
    if (!locations.count)
        return fail(err, ENOENT, "hpss_report_files has no report of these days");
    return read_reports(req, &locations.items[locations.count - 1], 1, take, context, err);
}

int hpss_probe_report(struct request *req, const char *path, const char **found, int64_t *newest_s,
                      struct error *err)
{
    struct hpss_reports reports = { 0 };
    if (read_file(req, req->arena, path, &reports, err) < 0)
        return -1;
    const struct hpss_report *last = &reports.items[reports.count - 1];
    *newest_s = day_window(last->day).end_s - 1;
    *found = arena_printf(req->arena, "%zu table%s of %s", last->tables.count,
                          last->tables.count == 1 ? "" : "s", day_text(last->day).text);
    return 0;
}
