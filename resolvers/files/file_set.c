#include "resolvers/files/file_set.h"

#include "resolvers/files/dated_name.h"

#define MAX_DAYS_IN_FILE 36600

void file_scan_add(struct file_scan *scan, struct window time, struct series_set datasets)
{
    *vec_push(scan->arena, &scan->result.periods) = (struct file_period){ time, datasets };
}

struct series_set *file_scan_mark(struct file_scan *scan, int64_t at_s)
{
    const size_t count = scan->result.periods.count;
    if (count == 0 || !window_holds(scan->result.periods.items[scan->last].time, at_s)) {
        const int32_t day = day_of(at_s);
        scan->last = map_intern(scan->arena, &scan->days, SLICE_OF_OBJECT(day), count);
        if (scan->last == count)
            file_scan_add(scan, day_window(day), (struct series_set){ 0 });
    }
    return &scan->result.periods.items[scan->last].datasets;
}

static struct window days_in_name(const struct dated_file *file)
{
    return file->start_s == MISSING ? ANY_TIME
                                    : whole_days((struct window){ file->start_s, file->end_s });
}

static bool is_named_for(const struct dated_file *file, struct window window)
{
    return window_overlaps(days_in_name(file), window);
}

static int read_file(struct request *req, const struct file_set *set, const char *path,
                     file_read_fn *read, void *context, struct error *err)
{
    AUTO_INPUT struct input *in = request_input(req, set->files.source, path, err);
    return in ? read(req, in, context, err) : -1;
}

static int make_periods(struct request *req, const void *context, struct slice *bytes,
                        struct error *err)
{
    struct file_scan scan = *(const struct file_scan *)context;
    const struct file_set *set = scan.set;
    if ((set->scan ? set->scan(req, &scan, err)
                   : read_file(req, set, scan.result.file->path, set->scan_log, &scan, err)) < 0)
        return -1;
    *bytes = (struct slice){ (const char *)scan.result.periods.items,
                             scan.result.periods.count * sizeof(struct file_period) };
    return 0;
}

/* Fills in the periods or the damage; only an outage fails. Each dataset of a summary asks about
 * the same files, so a request keeps the results. */
static int scan_once(struct request *req, const struct file_set *set, struct scanned_file *scanned,
                     struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct names words = { 0 };
    names_add(&scratch, &words, set->name);
    names_add(&scratch, &words, set->files.key ? set->files.key : "");
    for (size_t i = 0; i < scanned->parts; i++)
        names_add(&scratch, &words, scanned->file[i].path);
    const char *key = names_join(&scratch, &words, "\n");

    void **slot = request_local(req, key);
    if (!*slot) {
        struct file_scan scan = { req->arena, set, *scanned };
        size_t count = 0;
        const struct file_period *periods =
            request_memo_array(req, key, make_periods, &scan, sizeof *periods, &count, err);
        if (!periods && error_is_outage(err))
            return -1;
        if (!periods) {
            scan.result.damage = arena_copy(req->arena, err, sizeof *err);
            file_scan_add(&scan, days_in_name(scanned->file), (struct series_set){ 0 });
        }
        for (size_t i = 0; periods && i < count; i++)
            file_scan_add(&scan, periods[i].time, periods[i].datasets);
        *slot = arena_copy(req->arena, &scan.result, sizeof scan.result);
    }
    const struct scanned_file *known = *slot;
    scanned->periods = known->periods;
    scanned->damage = known->damage;
    return 0;
}

/* Lists the files that have no date or one in `dates`, without scanning them. */
static int list_files(struct request *req, const struct file_set *set, struct window dates,
                      struct scanned_files *listed, struct error *err)
{
    struct dated_files files = { 0 };
    if (template_find(req, &set->files, dates, &files, err) < 0)
        return -1;
    vec_each(const struct dated_file, file, &files) {
        if (set->joins_parts && listed->count && file->start_s != MISSING &&
            file->start_s == file[-1].start_s)
            listed->items[listed->count - 1].parts++;
        else
            *vec_push(req->arena, listed) = (struct scanned_file){ file, 1 };
    }
    return 0;
}

int file_set_scan(struct request *req, const struct file_set *set, struct scanned_file *scanned,
                  struct window window, struct error *err)
{
    if (scan_once(req, set, scanned, err) < 0)
        return -1;
    bool overlaps = false;
    vec_each(const struct file_period, period, &scanned->periods)
        overlaps |= window_overlaps(period->time, window);

    if (scanned->damage && !overlaps) {
        request_do_without(req, scanned->damage);
    } else if (scanned->damage && (!set->defers_damage || scanned->file->start_s == MISSING)) {
        *err = *scanned->damage;
        return -1;
    }
    return overlaps;
}

static bool is_own_log(const struct file_set *set, const struct dated_file *file,
                       struct window window)
{
    return set->scan_log && dated_file_names_day(file) && is_named_for(file, window);
}

struct window file_set_margins(const struct file_set *set, struct window window)
{
    if (set->has_exact_margins)
        return (struct window){ window.start_s - set->before_s, window.end_s + set->after_s };

    /* Whole days are counted on the calendar, where some have 23 or 25 hours. */
    const int64_t first = day_of(window.start_s - set->before_s % DAY_S) - set->before_s / DAY_S;
    const int64_t last = day_of(window.end_s - 1 + set->after_s % DAY_S) + set->after_s / DAY_S;
    return (struct window){ day_start_s((int32_t)first), day_start_s((int32_t)last + 1) };
}

int file_set_find_among(struct request *req, const struct file_set *set, struct window dates,
                        struct window window, struct scanned_files *found, struct error *err)
{
    struct scanned_files listed = { 0 };
    if (list_files(req, set, dates, &listed, err) < 0)
        return -1;
    vec_each(struct scanned_file, scanned, &listed) {
        if (!window_overlaps(dates, window) && is_named_for(scanned->file, window))
            continue; /* it is no neighbour, and was found with the window's own files */
        const int is_wanted = is_own_log(set, scanned->file, window)
                                  ? 1
                                  : file_set_scan(req, set, scanned, window, err);
        if (is_wanted < 0)
            return -1;
        if (is_wanted)
            *vec_push(req->arena, found) = *scanned;
    }
    return 0;
}

/* From the start of the files' first period to the end of their last. */
static struct window extent_of(const struct scanned_files *files)
{
    struct window extent = { INT64_MAX, INT64_MIN };
    vec_each(const struct scanned_file, scanned, files)
        vec_each(const struct file_period, period, &scanned->periods)
            extent = (struct window){ MIN(extent.start_s, period->time.start_s),
                                      MAX(extent.end_s, period->time.end_s) };
    return extent;
}

int file_set_find(struct request *req, const struct file_set *set, struct window window,
                  struct scanned_files *found, struct error *err)
{
    const struct window all = file_set_margins(set, window);
    const struct window own = set->skips_neighbours ? whole_days(window) : all;
    const struct window before = { all.start_s, own.start_s }, after = { own.end_s, all.end_s };
    if (file_set_find_among(req, set, own, window, found, err) < 0)
        return -1;
    if (set->skips_neighbours && extent_of(found).start_s > window.start_s &&
        file_set_find_among(req, set, before, window, found, err) < 0)
        return -1;
    if (set->skips_neighbours && extent_of(found).end_s < window.end_s)
        return file_set_find_among(req, set, after, window, found, err);
    return 0;
}

/* file_set_find() for listings of logs, which pass over the neighbours of a day that has a log of
 * its own. Returns 1, without scanning anything, if that log is too large to scan. */
static int find_small_logs(struct request *req, const struct file_set *set, struct window window,
                           struct scanned_files *found, struct error *err)
{
    struct scanned_files listed = { 0 };
    if (list_files(req, set, file_set_margins(set, window), &listed, err) < 0)
        return -1;
    bool has_own = false;
    vec_each(const struct scanned_file, log, &listed) {
        if (!is_own_log(set, log->file, window))
            continue;
        if (!set->listing_bytes || log->file->status.st_size > set->listing_bytes)
            return 1;
        has_own = true;
    }
    vec_each(struct scanned_file, log, &listed) {
        const int is_wanted = has_own && !is_named_for(log->file, window)
                                  ? 0
                                  : file_set_scan(req, set, log, window, err);
        if (is_wanted < 0)
            return -1;
        if (is_wanted)
            *vec_push(req->arena, found) = *log;
    }
    return 0;
}

int file_set_exists(struct request *req, const struct file_set *set, struct window window,
                    struct series_set *datasets, struct error *err)
{
    struct scanned_files found = { 0 };
    const int has_large_log =
        (set->scan_log ? find_small_logs : file_set_find)(req, set, window, &found, err);
    if (has_large_log < 0)
        return -1;
    for (size_t i = 0; datasets && i < COUNT_OF(datasets->bits); i++) {
        datasets->bits[i] |= has_large_log ? UINT64_MAX : 0;
        vec_each(const struct scanned_file, scanned, &found)
            vec_each(const struct file_period, period, &scanned->periods)
                if (window_overlaps(period->time, window))
                    datasets->bits[i] |= period->datasets.bits[i];
    }
    return has_large_log || found.count;
}

int file_set_read(struct request *req, const struct file_set *set, struct window window,
                  file_read_fn *read, void *context, struct error *err)
{
    struct scanned_files found = { 0 };
    if (file_set_find(req, set, window, &found, err) < 0)
        return -1;
    bool has_own = false;
    vec_each(const struct scanned_file, scanned, &found) {
        if (read_file(req, set, scanned->file->path, read, context, err) < 0)
            return -1;
        has_own |= is_named_for(scanned->file, window);
    }
    return has_own;
}

static int add_scanned_days(struct request *req, const struct file_set *set,
                            struct scanned_file *scanned, struct days *days, struct error *err)
{
    if (file_set_scan(req, set, scanned, ANY_TIME, err) < 0)
        return -1;
    vec_each(const struct file_period, period, &scanned->periods) {
        const int32_t first = day_of(period->time.start_s), last = day_of(period->time.end_s - 1);
        if (last - first > MAX_DAYS_IN_FILE)
            return fail(err, EFBIG, "%s: covers more than %d days", scanned->file->path,
                        MAX_DAYS_IN_FILE);
        for (int32_t day = first; day <= last; day++)
            days_add(req->arena, days, day);
    }
    return 0;
}

int file_set_days(struct request *req, const struct file_set *set, struct days *days,
                  struct error *err)
{
    struct file_set for_listing = *set;
    for_listing.files.is_for_listing = true;
    struct scanned_files listed = { 0 };
    if (list_files(req, &for_listing, ANY_TIME, &listed, err) < 0)
        return -1;
    for (size_t i = 0; i < listed.count; i++) {
        const struct dated_file *file = listed.items[i].file;
        if (!dated_file_names_day(file) || i + set->listing_scans >= listed.count) {
            if (add_scanned_days(req, set, &listed.items[i], days, err) == 0)
                continue;
            if (file->start_s == MISSING || error_is_outage(err))
                return -1;
            request_do_without(req, err);
        }
        days_add(req->arena, days, day_of(file->start_s));
    }
    days_sort_unique(days);
    return 0;
}

static int report_days(struct checkup *checkup, const struct template_query *query,
                       const struct dated_file *newest, const void *context, struct error *err)
{
    if (!newest)
        return checkup_no_file(checkup, query);
    struct file_set set = *(const struct file_set *)context;
    set.files.key = query->key;
    struct scanned_file scanned = { newest, 1 };
    const int has_records = file_set_scan(checkup->req, &set, &scanned, ANY_TIME, err);
    checkup_file_age(checkup, MISSING, ACTIVITY_LIMIT_S);
    if (has_records == 0)
        checkup_report(checkup, query->key, SOURCE_OK, "%s: no records", newest->path);
    if (has_records <= 0)
        return has_records;

    const struct window extent = extent_of(&(struct scanned_files){ &scanned, 1, 1 });
    checkup_file_age(checkup, extent.end_s - 1, ACTIVITY_LIMIT_S);
    const int32_t first = day_of(extent.start_s), last = day_of(extent.end_s - 1);
    checkup_report(checkup, query->key, SOURCE_OK, "%s: records of %s%s%s", newest->path,
                   day_text(first).text, last > first ? " to " : "",
                   last > first ? day_text(last).text : "");
    return 0;
}

void file_set_check(struct checkup *checkup, const struct file_set *set)
{
    checkup_newest_files(checkup, set->files.templates, report_days, set);
}
